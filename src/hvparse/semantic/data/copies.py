"""Where a value is said in a text, so that training can pin its concept to those words."""

import itertools
from collections import defaultdict
from collections.abc import Iterable, Iterator

from hvparse.runtime.memo import Memo, letters_in
from hvparse.semantic.data.gazetteer import Gazetteer
from hvparse.text.numbers import LONGEST_NUMBER, Numbers
from hvparse.text.spelling import is_variant
from hvparse.text.tokens import Span, words_of
from hvparse.trees.meaning import Value, as_text, comparable


class CopyFinder:
    """A copy is a span that equals a value, is a catalog alias of it, or spells its number."""

    def __init__(self, catalog: Gazetteer, numbers: Numbers) -> None:
        self._catalog = catalog
        self._numbers = numbers
        self._listed = Memo(self._listed_values, letters_in)

    def copies(self, value: Value, words: list[str], *, fuzzy: bool) -> tuple[Span, ...]:
        """With `fuzzy`, inflected or mistyped words count where there is no exact copy."""
        spelling = words_of(as_text(value))
        spans = _equal_spans("".join(spelling), words) if isinstance(value, str) else []
        if self._catalog.labels:
            spans += self._listed[tuple(words)].get(comparable(value), ())
        spans += self._numeral_spans(value, spelling, words)
        if fuzzy and not spans and isinstance(value, str):
            spans += _variant_spans(spelling, words)
        return tuple(sorted(set(spans)) if len(spans) > 1 else spans)

    def _listed_values(self, words: tuple[str, ...]) -> dict[str, list[Span]]:
        named = defaultdict(list)
        for start, end in self._catalog.spans(words):
            for value in itertools.chain(*self._catalog.meanings[words[start:end]].values()):
                named[comparable(value)].append((start, end))
        return named

    def _numeral_spans(self, value: Value, spelling: list[str], words: list[str]) -> Iterable[Span]:
        if not isinstance(value, str):
            return self._spans_of_number(value, words) if type(value) in (int, float) else ()
        if len(spelling) == 1 and spelling[0][-1].isdecimal() and spelling[0] not in words:
            return self._spans_of_number(self._numbers.read(spelling), words)
        return ()

    def _spans_of_number(self, number: object, words: list[str]) -> Iterator[Span]:
        for start, word in enumerate(words if number is not None else ()):
            if self._numbers.is_part(word):
                for end in range(start + 1, min(start + LONGEST_NUMBER, len(words)) + 1):
                    if self._numbers.read(words[start:end]) == number:
                        yield start, end


def _equal_spans(spelling: str, words: list[str]) -> list[Span]:
    """The runs of words that make up `spelling` when they are run together."""
    spans = []
    for start in itertools.compress(itertools.count(), map(spelling.startswith, words)):
        matched = len(words[start])
        end = start + 1
        while matched < len(spelling) and end < len(words):
            if spelling.startswith(words[end], matched):
                matched += len(words[end])
            elif words[end].isalnum() or words_of(words[end]):  # A mark that is a word is skipped.
                break
            end += 1
        if matched == len(spelling):
            spans.append((start, end))
    return spans


def _variant_spans(spelling: list[str], words: list[str]) -> Iterator[Span]:
    for start in range(len(words) - len(spelling) + 1 if spelling else 0):
        pairs = zip(words[start:], spelling, strict=False)
        if all(said == meant or is_variant(said, meant) for said, meant in pairs):
            yield start, start + len(spelling)
