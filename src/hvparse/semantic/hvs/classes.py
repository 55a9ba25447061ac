"""Catalog entries as lexical classes, as in a class-based language model."""

import functools
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from hvparse.runtime.kernel import Flags, Ints, kernel
from hvparse.semantic.data.gazetteer import Gazetteer
from hvparse.semantic.data.phrases import CLASS, FIRST, LAST
from hvparse.semantic.data.sentences import Sentences

# Outcomes that every stream has: none at this word, an unseen outcome, and none of the listed ones.
SILENT = -1
UNKNOWN = 0
NONE = 1
FIRST_LISTED = 2


@dataclass(frozen=True)
class Classes:
    """A word's class is the labels that list its phrase, and whether it opens that phrase."""

    catalog: Gazetteer
    seen: Sequence[Sequence[str]]
    """The mixes that training met. A mix is the set of labels that list one phrase."""

    @classmethod
    def learn(cls, catalog: Gazetteer, sentences: Sentences) -> "Classes":
        labels = defaultdict(set)
        for first, _, label in longest(catalog.find(sentences)).tolist() if catalog.labels else ():
            labels[first].add(catalog.labels[label])
        return cls(catalog, sorted({tuple(sorted(mix)) for mix in labels.values()}))

    @property
    def count(self) -> int:
        return FIRST_LISTED + 2 * len(self.seen)

    @property
    def labels(self) -> set[str]:
        """Those that training met."""
        return {label for mix in self.seen for label in mix}

    def mark(self, sentences: Sentences, outcomes: Ints, stream: int) -> None:
        """Fill in one stream of `outcomes` [word, stream], unless training met no entry."""
        if self.seen:
            _mark(self.catalog.find(sentences), *self._mixes, outcomes, int(stream))

    @functools.cached_property
    def _mixes(self) -> tuple[Flags, Ints]:
        numbers = {label: number for number, label in enumerate(self.catalog.labels)}
        holds = np.zeros((len(numbers), len(self.seen)), np.bool_)
        for mix, labels in enumerate(self.seen):
            holds[[numbers[label] for label in labels], mix] = True
        return holds, holds.sum(axis=0)


@kernel
def longest(matches: Ints) -> Ints:
    """The leftmost longest of these catalog matches, which do not overlap but may coincide."""
    kept = np.empty_like(matches)
    count = 0
    end = 0
    for match in range(len(matches)):
        first = matches[match, FIRST]
        last = matches[match, LAST]
        if count and first == kept[count - 1, FIRST]:
            while count and first == kept[count - 1, FIRST] and last > kept[count - 1, LAST]:
                count -= 1
        elif first < end:
            continue
        for column in range(3):
            kept[count, column] = matches[match, column]
        count += 1
        end = last
    return kept[:count]


@kernel
def _mark(matches: Ints, holds: Flags, sizes: Ints, outcomes: Ints, stream: int) -> None:
    """A mix that training never met is taken for the most similar. `holds` is [label, mix]."""
    for word in range(len(outcomes)):
        outcomes[word, stream] = NONE
    matches = longest(matches)
    shared = np.zeros(len(sizes))
    labels = 0
    for match in range(len(matches)):
        first = matches[match, FIRST]
        last = matches[match, LAST]
        labels += 1
        for mix in range(len(sizes)):
            shared[mix] += holds[matches[match, CLASS], mix]
        if match + 1 < len(matches) and matches[match + 1, FIRST] == first:
            continue
        opening = SILENT
        best = 0.0
        for mix in range(len(sizes)):
            jaccard = shared[mix] / (labels + sizes[mix] - shared[mix])
            if shared[mix] and jaccard >= best:
                opening = FIRST_LISTED + 2 * mix
                best = jaccard
            shared[mix] = 0.0
        for word in range(first, last):
            outcomes[word, stream] = opening + (word > first and opening != SILENT)
        labels = 0
