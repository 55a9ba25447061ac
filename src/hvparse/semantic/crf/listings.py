"""The phrases that are given rather than learnt: a catalog, and a language's number words."""

import functools
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from hvparse.semantic.crf.phrases import (
    GRADES,
    KNOWN,
    LISTED,
    NUMBER,
    Phrases,
    class_of,
    entries_of,
    find_phrases,
    in_order,
)
from hvparse.semantic.sentences import Sentences
from hvparse.text.catalog import Catalog, Phrase, PhraseFinder
from hvparse.text.numbers import Numbers
from hvparse.work.kernel import Ints


@dataclass(frozen=True)
class Listings:
    catalog: Catalog
    numbers: Numbers
    trained: Sequence[str]
    """The labels whose entries training met. Others' entries pass for well-known values."""

    @functools.cached_property
    def entries(self) -> Ints:
        numbers = [(word, class_of("", NUMBER)) for word in sorted(self.numbers.parts)]
        listed = [
            (" ".join(phrase), self._class(label))
            for phrase, by_label in self.catalog.phrases.items()
            for label, values in by_label.items()
            if values
        ]
        return entries_of(numbers + listed)

    def matches(self, phrases: Phrases, sentences: Sentences) -> Ints:
        """Of these `phrases`, and of the catalog's regular expressions."""
        matches = find_phrases(phrases, sentences.forms, sentences.starts)[0]
        if not self._patterns:
            return matches
        found = [
            (first + start, first + start + len(phrase), self._class(label))
            for first, words in zip(sentences.starts.tolist(), sentences.words(), strict=False)
            for start, phrase in self._finder.every(words)
            for label in self._patterns[phrase]
        ]
        return in_order([matches, np.array(found, np.int64).reshape(-1, 3)])

    def _class(self, label: str) -> int:
        return class_of(label, LISTED if label in self.trained else KNOWN + GRADES - 1)

    @functools.cached_property
    def _patterns(self) -> dict[Phrase, dict[str, list[str]]]:
        phrases = self.catalog.phrases.items()
        return {phrase: by_label for phrase, by_label in phrases if not any(by_label.values())}

    @functools.cached_property
    def _finder(self) -> PhraseFinder:
        return PhraseFinder(self._patterns)
