"""Catalog entries as lexical classes."""

from collections.abc import Sequence

from hvparse.text.catalog import Catalog, Phrase, PhraseFinder
from hvparse.work.kernel import Ints

# Outcomes that every stream has: no evidence, an unseen outcome, and none of the listed ones.
SILENT, UNKNOWN, NONE = -1, 0, 1
FIRST_LISTED = 2


class Classes:
    """Lexical classes: a word's class is the labels that list its phrase, and if it opens it."""

    def __init__(self, catalog: Catalog, seen: Sequence[Sequence[str]]) -> None:
        self.catalog, self.seen = catalog, [tuple(labels) for labels in seen]
        self.count = FIRST_LISTED + 2 * len(self.seen)
        self._numbers = {
            labels: FIRST_LISTED + 2 * number for number, labels in enumerate(self.seen)
        }
        self._finder = PhraseFinder(catalog.phrases)

    @classmethod
    def learn(cls, catalog: Catalog, sentences: Sequence[Sequence[str]]) -> "Classes":
        finder = PhraseFinder(catalog.phrases)
        found = {phrase for words in sentences for _, phrase in finder.longest(words)}
        return cls(catalog, sorted({tuple(sorted(catalog.phrases[phrase])) for phrase in found}))

    def with_entries(self, extra: Catalog) -> "Classes":
        return Classes(self.catalog.merged_with(extra), self.seen)

    def mark(self, sentences: Sequence[Sequence[str]], starts: Ints) -> list[int]:
        marks = [NONE if self.seen else SILENT] * int(starts[-1])
        for first, words in zip(starts.tolist(), sentences if self.seen else (), strict=False):
            for start, phrase in self._finder.longest(words):
                opening = self._opening(phrase)
                later = [opening + (opening != SILENT)] * (len(phrase) - 1)
                marks[first + start : first + start + len(phrase)] = [opening, *later]
        return marks

    def _opening(self, phrase: Phrase) -> int:
        labels = tuple(sorted(self.catalog.phrases[phrase]))
        if number := self._numbers.get(labels):
            return number
        # A mix of labels that training never met is taken for the most alike that it did.
        overlaps = [(len({*labels} & {*seen}) / len({*labels, *seen}), seen) for seen in self.seen]
        likeness, nearest = max(overlaps)
        return self._numbers[nearest] if likeness else SILENT
