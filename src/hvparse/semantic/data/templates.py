"""Values that are a frame around spoken numbers: -20, "07:30" or "between 5 and 9 Kč".

A template is the value's literal with a run of # for each number, as wide as it is padded.
"""

import re
from collections.abc import Iterator, Sequence

from hvparse.text.numbers import LONGEST_NUMBER, Numbers
from hvparse.text.tokens import Span
from hvparse.trees.meaning import Value, from_literal, literal

_NUMBER = re.compile(r"[0-9]+(?:\.[0-9]+)?")
_PADDED = re.compile(r"\d+(?::\d\d)+|\d{4}-\d\d-\d\d|\b0\d+")  # Times, dates, and 007.
_BLANK = re.compile("#+")
_MOST_WORDS = 10
_LONGEST_VALUE = 200


def fit_template(
    value: Value, words: Sequence[str], numbers: Numbers
) -> tuple[str, tuple[Span, ...]]:
    """A template, and the spans that fill it to give the value; there may be none."""
    written = literal(value)
    if (
        not _NUMBER.search(written)
        or "#" in written
        or "\\" in written
        or len(written) > _LONGEST_VALUE
    ):
        return "", ()
    said = list(_spoken_numbers(words, numbers))
    for template in dict.fromkeys(_templates(written)):
        count = len(_BLANK.findall(template))
        runs = (said[first : first + count] for first in range(len(said)) if count)
        spans = {(run[0][1], run[-1][2]) for run in runs if run[-1][2] - run[0][1] <= _MOST_WORDS}
        if fitting := [s for s in sorted(spans) if _fill(template, said, s) == written]:
            return template, tuple(fitting)
    return "", ()


def fill(template: str, words: Sequence[str], span: Span, numbers: Numbers) -> Value | None:
    """None unless the span touches one number for each blank."""
    written = _fill(template, list(_spoken_numbers(words, numbers)), span)
    return None if written is None else from_literal(written)


def _templates(written: str) -> Iterator[str]:
    """With every number a blank; then with zeros that may go unsaid, as in "7:00", in the frame."""
    padded = {at for found in _PADDED.finditer(written) for at in range(*found.span())}

    def blank(number: re.Match[str]) -> str:
        return "#" * (len(number[0]) if number.start() in padded else 1)

    yield _NUMBER.sub(blank, written)
    yield _NUMBER.sub(lambda number: "00" if number[0] == "00" else blank(number), written)


def _fill(template: str, said: Sequence[tuple[str, int, int]], span: Span) -> str | None:
    own = [number for number, start, end in said if start < span[1] and span[0] < end]
    if len(own) != len(_BLANK.findall(template)):
        return None
    if not template.startswith('"'):  # A number, whose sign is the template's.
        return template.replace("#", own[0].lstrip("-")) if template.count("#") == 1 else None
    return _BLANK.sub(lambda blank: own.pop(0).zfill(len(blank[0])), template)


def _spoken_numbers(words: Sequence[str], numbers: Numbers) -> Iterator[tuple[str, int, int]]:
    """Each number in digits, with its first word and the word after its last."""
    end = 0
    for start, word in enumerate(words):
        if start < end or not numbers.is_part(word):
            continue
        for end in range(min(start + LONGEST_NUMBER, len(words)), start, -1):
            if (number := numbers.read(words[start:end])) is not None:
                is_typed = end == start + 1 and _NUMBER.fullmatch(word) and float(word) == number
                # Typed decimals keep their zeros: 3.50 is a price.
                yield re.sub(r"^0+(?=\d)", "", word) if is_typed else str(number), start, end
                break
        else:
            parts = word.split(":") if len(word) < _LONGEST_VALUE else []
            yield from ((str(int(part)), start, start + 1) for part in parts if part.isdecimal())
