"""Which child heads each phrase."""

import functools
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from hvparse.errors import InputError
from hvparse.runtime.kernel import Flags, Ints, kernel
from hvparse.trees.forest import ARITY, END, FIRST_LINK, HEAD, LABEL, START, WORD, Forest
from hvparse.trees.tree import category

MAX_LABELS = 2000  # The rules become a table of labels by labels.
_UNLISTED = 1 << 20  # The rank of a child that no search finds.


class Search(NamedTuple):
    """Take the first child, from one end, that has any of these labels."""

    from_right: bool
    labels: Sequence[str]


class HeadRules:
    """For each phrase label, searches to try in turn.

    If all fail, the last one's direction finds a child with the phrase's own label, or else any
    child but punctuation and traces. A label with no searches does this from the left.
    """

    def __init__(self, searches: Mapping[str, Sequence[Search]]) -> None:
        self.searches = searches
        children = (label for rule in searches.values() for step in rule for label in step.labels)
        known = dict.fromkeys([*searches, *children])
        if len(known) > MAX_LABELS:
            raise InputError(f"the head rules name over {MAX_LABELS:,} labels; use fewer")
        self._numbers = {label: number for number, label in enumerate(known, start=1)}
        # [phrase, child]: twice the place of the search that finds it, plus 1 if from the right.
        self._ranks = np.full((len(known) + 1, len(known) + 1), _UNLISTED, np.int32)
        for parent, rule in searches.items():
            ranks = self._ranks[self._numbers[parent]]
            ranks += bool(rule[-1].from_right)
            for turn, (from_right, labels) in reversed(list(enumerate(rule))):
                ranks[[self._numbers[label] for label in labels]] = 2 * turn + bool(from_right)

    def heads(self, forest: Forest) -> Ints:
        """[node]: the head's position among the children, or -1 for a leaf.

        A head that the tree itself marks is kept.
        """
        number = self._numbers.get
        traits = [_traits(symbol) for symbol in forest.symbols]
        labels = [
            number(symbol) or number(plain, 0)
            for symbol, (plain, _) in zip(forest.symbols, traits, strict=True)
        ]
        marks = np.array([is_mark for _, is_mark in traits], np.bool_)
        return _find_heads(
            forest.nodes, forest.links, np.array(labels, np.int32), marks, self._ranks
        )


@functools.lru_cache(maxsize=1 << 16)
def _traits(symbol: str) -> tuple[str, bool]:
    """A symbol's category as a label, and whether as a word it is punctuation."""
    return category(symbol), not any(map(str.isalnum, symbol))


@kernel
def _find_heads(nodes: Ints, links: Ints, labels: Ints, marks: Flags, ranks: Ints) -> Ints:
    """labels, marks: [symbol]; ranks: [label, label]."""
    heads = np.empty(len(nodes), np.int32)
    for node in range(len(nodes)):
        heads[node] = nodes[node, HEAD]
        if heads[node] >= 0:
            continue
        best = 2**31
        for position in range(nodes[node, ARITY]):
            child = links[nodes[node, FIRST_LINK] + position]
            rank = ranks[labels[nodes[node, LABEL]], labels[nodes[child, LABEL]]]
            if nodes[child, START] == nodes[child, END]:
                rank = _UNLISTED + 6
            elif rank >= _UNLISTED and nodes[child, LABEL] != nodes[node, LABEL]:
                rank += 4 if nodes[child, WORD] >= 0 and marks[nodes[child, WORD]] else 2
            if rank < best or (rank == best and rank & 1):
                best = rank
                heads[node] = position
    return heads
