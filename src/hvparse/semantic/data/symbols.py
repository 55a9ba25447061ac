"""What the stacks of the lattice hold, and which stacks a model knows."""

import enum
import functools
import heapq
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

import numpy as np

from hvparse.lattice.stacks import EMPTY, Stacks
from hvparse.runtime.kernel import Ints
from hvparse.runtime.memo import Memo
from hvparse.trees.meaning import Concept

Path = tuple[str, ...]

# A stack that training lacked is allowed if its expected count under independence is at least this.
_LEAST_EXPECTED = 0.15


class Kind(enum.StrEnum):
    PLAIN = "plain"
    """A concept with no value."""
    COPIED = "copied"
    """Its value is read from its words."""
    EVOKED = "evoked"
    """One particular value, which any words may come to mean."""
    NOTHING = "nothing"
    """No concept: the bottom of the stack, or a text with nothing in scope."""


class Symbol(NamedTuple):
    label: str
    kind: Kind
    literal: str = ""
    """An evoked value, a copied one's template or written form, or the children that a plain
    concept implies."""

    @property
    def is_typed(self) -> bool:
        return self.kind == Kind.COPIED and self.literal.startswith("<")

    def __str__(self) -> str:
        name = str(Concept(self.label))
        if self.literal:
            return (
                f"{name}({self.literal})" if self.kind == Kind.PLAIN else f"{name}={self.literal}"
            )
        return {Kind.COPIED: f"{name}=…", Kind.NOTHING: "(nothing)"}.get(self.kind, name)


Tree = tuple[tuple[int, ...], tuple[Symbol, ...]]
"""Each node's parent, and its symbol."""

BOTTOM = Symbol("", Kind.NOTHING)
OUT_OF_SCOPE = Symbol("out of scope", Kind.NOTHING)


class Inventory:
    """A model's stacks. Each is given as its parent's number and the symbol on top."""

    def __init__(self, parents: Sequence[int], tops: Sequence[Symbol]) -> None:
        self.stacks = Stacks(parents)
        self.tops = list(tops)
        self._children = {pair: stack for stack, pair in enumerate(zip(parents, tops, strict=True))}
        self.symbols = sorted(set(tops))
        numbers = {symbol: number for number, symbol in enumerate(self.symbols)}
        self.symbol_of_stack: Ints = np.array([numbers[top] for top in tops])
        self.locate: Callable[[Tree], list[int]] = Memo(self._locate).__getitem__
        """The stack of each node of a tree; none if the model lacks one."""

    @classmethod
    def of_trees(cls, trees: Iterable[Tree]) -> "Inventory":
        """The stacks that occur in these trees."""
        found = {(EMPTY, BOTTOM): EMPTY}
        for parents, symbols in dict.fromkeys(trees):
            stacks = [EMPTY]
            for parent, symbol in zip(parents[1:], symbols[1:], strict=True):
                stacks.append(found.setdefault((stacks[parent], symbol), len(found)))
        return cls(*zip(*found, strict=True))

    def composed(self, counts: Ints) -> "Inventory":
        """With the likeliest stacks that training lacked, made of parents and children that it had.

        `counts` [stack] says how often training had each. The expected count of a new stack is its
        parent stack's count times P(child symbol | parent symbol). They are added best first.
        """
        parents = self.stacks.parents.tolist()
        tops = list(self.tops)
        times: Counter[Symbol] = Counter()
        children: dict[Symbol, Counter[Symbol]] = defaultdict(Counter)
        for stack in range(1, len(tops)):
            times[tops[stack]] += int(counts[stack])
            children[tops[parents[stack]]][tops[stack]] += int(counts[stack])

        waiting: list[tuple[float, int, Symbol]] = []

        def offer(stack: int, expected: float) -> None:
            for child, count in children[tops[stack]].items():
                if (stack, child) not in self._children:
                    heapq.heappush(waiting, (-expected * count / times[tops[stack]], stack, child))

        depths = self.stacks.depths.tolist()
        deepest = max(depths)
        for stack in range(1, len(tops)):
            offer(stack, float(counts[stack]))
        while waiting and -waiting[0][0] >= _LEAST_EXPECTED and len(tops) < 2 * len(self.tops):
            expected, parent, top = heapq.heappop(waiting)
            if depths[parent] < deepest:
                parents.append(parent)
                tops.append(top)
                depths.append(depths[parent] + 1)
                offer(len(tops) - 1, -expected)
        return Inventory(parents, tops)

    def _locate(self, tree: Tree) -> list[int]:
        parents, symbols = tree
        stacks = [EMPTY]
        for parent, symbol in zip(parents[1:], symbols[1:], strict=True):
            if (stack := self._children.get((stacks[parent], symbol))) is None:
                return []
            stacks.append(stack)
        return stacks

    @functools.cached_property
    def templates(self) -> set[tuple[str, str]]:
        """Each label that copies values, with each of its templates; "" is a plain copy."""
        return {(label, template) for label, kind, template in self.symbols if kind == Kind.COPIED}

    @functools.cached_property
    def label_paths(self) -> list[Path]:
        return [tuple(self.tops[stack].label for stack in path[1:]) for path in self.stacks.paths]

    def backoff_keys(self) -> list[Ints]:
        """[stack] each: its top symbol, its parent's, its grandparent's, and the stack itself."""
        parents = self.stacks.parents
        symbols = self.symbol_of_stack
        return [symbols, symbols[parents], symbols[parents[parents]], np.arange(len(parents))]
