"""Values that are a frame around spoken numbers: -20, "07:30" or "between 5 and 9 Kč".

A template is the value's literal with a run of # for each number, as wide as it is padded.
"""

import re
from collections.abc import Iterator, Sequence

from hvparse.text.numbers import LONGEST_NUMBER, Numbers
from hvparse.text.tokens import Span
from hvparse.trees.meaning import Value, from_literal, literal

_DIGITS = re.compile(r"\d+")
_BLANK = re.compile("#+")
_MOST_WORDS = 10


def template_of(value: Value) -> tuple[str, list[int]]:
    """Its template and numbers. Zeros that only pad, as in "7:00", are part of the frame."""
    written, numbers = literal(value), []
    if "#" in written or "\\" in written or isinstance(value, float) or len(written) > 200:
        return "", []

    def blank(digits: re.Match[str]) -> str:
        if digits[0] == "00":
            return digits[0]
        numbers.append(int(digits[0]))
        clock = ":" in written[max(digits.start() - 1, 0) : digits.end() + 1]
        return "#" * (len(digits[0]) if clock or digits[0].startswith("0") else 1)

    return _DIGITS.sub(blank, written), numbers


def template_spans(wanted: list[int], words: Sequence[str], numbers: Numbers) -> tuple[Span, ...]:
    """The spans that start and end with a number, and hold these and no others."""
    said = list(_spoken_numbers(words, numbers))
    runs = (said[first : first + len(wanted)] for first in range(len(said)) if wanted)
    spans = {(run[0][1], run[-1][2]) for run in runs if [number for number, *_ in run] == wanted}
    return tuple(sorted(span for span in spans if span[1] - span[0] <= _MOST_WORDS))


def fill(template: str, words: Sequence[str], numbers: Numbers) -> Value | None:
    """None unless the words hold a number for each blank."""
    said = [number for number, *_ in _spoken_numbers(words, numbers)]
    if len(said) != len(_BLANK.findall(template)):
        return None
    return from_literal(_BLANK.sub(lambda blank: str(said.pop(0)).zfill(len(blank[0])), template))


def _spoken_numbers(words: Sequence[str], numbers: Numbers) -> Iterator[tuple[int, int, int]]:
    """Each whole number, with its first word and the word after its last."""
    end = 0
    for start, word in enumerate(words):
        if word[-1:].isdecimal():
            yield from ((int(run[:200]), start, start + 1) for run in _DIGITS.findall(word))
        elif start >= end and word not in numbers.minus and numbers.is_part(word):
            for end in range(min(start + LONGEST_NUMBER, len(words)), start, -1):
                spelt = not any(part[-1:].isdecimal() for part in words[start:end])
                if spelt and isinstance(number := numbers.read(words[start:end]), int):
                    yield number, start, end
                    break
