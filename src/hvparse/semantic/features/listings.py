"""The phrases that are given rather than learnt: a catalog, and a language's number words."""

import functools
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from hvparse.runtime.kernel import Ints
from hvparse.semantic.data.gazetteer import Gazetteer
from hvparse.semantic.data.phrases import (
    CLASS,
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
from hvparse.semantic.data.sentences import Sentences
from hvparse.text.numbers import Numbers


@dataclass(frozen=True)
class Listings:
    catalog: Gazetteer
    numbers: Numbers
    trained: Sequence[str]
    """The labels whose entries training met. Others' entries pass for well-known values."""

    @property
    def entries(self) -> Ints:
        words = sorted(self.numbers.parts)
        numbers = entries_of(Sentences.of(words), np.full(len(words), class_of("", NUMBER)))
        return np.concatenate([numbers, self.catalog.entries(self._classes)])

    def matches(self, phrases: Phrases, sentences: Sentences) -> Ints:
        """Of these `phrases`, of typed values, and of the catalog's regular expressions."""
        matches = find_phrases(phrases, sentences.forms, sentences.starts)[0]
        return in_order([matches, self.other_matches(sentences)])

    def other_matches(self, sentences: Sentences) -> Ints:
        """Those that are no phrases: of typed values, and of the regular expressions."""
        if not self.catalog.has_patterns:
            return sentences.matches
        found = self.catalog.find_patterns(sentences)
        found[:, CLASS] = self._classes[found[:, CLASS]]
        return in_order([sentences.matches, found])

    @functools.cached_property
    def _classes(self) -> Ints:
        labels = self.catalog.labels
        trained = set(self.trained)
        sources = (LISTED if label in trained else KNOWN + GRADES - 1 for label in labels)
        return np.array(list(map(class_of, labels, sources)), np.int64)
