"""One example's constrained lattice: the graph of the paths that agree with its meaning.

The meaning gives a tree of concepts, but no alignment to the words. A path must visit each node of
the tree once, siblings in any order that is not ruled out. So a vertex is a node with the set of
siblings visited so far, and unordered siblings make the graph grow as 2^n.

A node's pins are the spans of words at which its value was found. They fix the order of siblings
here; `corpus.py` removes the moves that would put the node elsewhere.
"""

import functools
import itertools
import math
from collections.abc import Hashable, Sequence
from typing import NamedTuple

from hvparse.lattice.graph import END, START, Arc, Graph, make_graph
from hvparse.lattice.stacks import EMPTY, Stacks
from hvparse.text.tokens import Span

# A graph that passes this size is relaxed; see `_shape`.
MAX_ARCS = 12_000


class Shape(NamedTuple):
    """What examples with the same tree and the same known order share."""

    tree: Stacks
    graph: Graph
    relaxed: bool
    """Whether the graph also has paths that leave out or repeat some siblings."""


class Constraint(NamedTuple):
    """Nodes are the concepts of one meaning, below node 0, which is the empty stack."""

    shape: Shape
    length: int
    pins: Sequence[Sequence[Span]]
    """For each node, the spans of words that it may have; none means any."""


def constrain(
    length: int,
    parents: Sequence[int],
    symbols: Sequence[Hashable],
    pins: Sequence[Sequence[Span]],
    *,
    ranks: Sequence[float] | None,
    max_pushes: int,
    fillers: bool,
) -> Constraint:
    """Siblings go in the order of their `ranks`, or in any order if there are none."""
    # Only the order of the pins matters, and which symbols are equal. Many examples share those.
    edges = sorted({edge for spans in pins for span in spans for edge in span})
    place = dict(zip(edges, itertools.count())).__getitem__
    order = tuple([tuple([(place(start), place(end)) for start, end in spans]) for spans in pins])
    first_equal = tuple(map(symbols.index, symbols))
    ranks = None if ranks is None else tuple(ranks)
    return Constraint(
        _ordered_shape(tuple(parents), first_equal, order, ranks, max_pushes, fillers), length, pins
    )


@functools.lru_cache(maxsize=4096)
def _ordered_shape(
    parents: tuple[int, ...],
    symbols: tuple[int, ...],
    pins: tuple[tuple[Span, ...], ...],
    ranks: tuple[float, ...] | None,
    max_pushes: int,
    fillers: bool,
) -> Shape:
    nodes = range(len(parents))
    children: list[list[int]] = [[] for _ in nodes]
    for node in nodes[1:]:
        children[parents[node]].append(node)

    # A node cannot start after `latest_start`, nor end before `earliest_end`.
    latest_start = [max(spans)[0] if spans else math.inf for spans in pins]
    earliest_end = [min([end for _, end in spans]) if spans else 0 for spans in pins]
    identities = [0] * len(nodes)
    seen: dict[object, int] = {}
    after = [0] * len(nodes)
    for node in reversed(nodes):
        for child in children[node]:
            latest_start[node] = min(latest_start[node], latest_start[child])
            earliest_end[node] = max(earliest_end[node], earliest_end[child])
            for other in children[node]:
                if ranks is not None:
                    precedes = (ranks[other], other) < (ranks[child], child)
                elif identities[other] == identities[child]:  # Their order makes no new path.
                    precedes = other < child
                else:
                    precedes = earliest_end[child] > latest_start[other]
                after[child] |= precedes << other
        below = tuple(sorted([identities[child] for child in children[node]]))
        identities[node] = seen.setdefault((symbols[node], pins[node], below), len(seen))

    placed = sum(1 << node for node in nodes if ranks or latest_start[node] < earliest_end[node])
    return _shape(parents, tuple(after), placed, max_pushes, fillers)


@functools.lru_cache(maxsize=4096)
def _shape(
    parents: tuple[int, ...], after: tuple[int, ...], placed: int, max_pushes: int, fillers: bool
) -> Shape:
    """Sets of nodes are bit masks: `after[node]` is the siblings that must precede it.

    While the graph is too large, the widest group of siblings with no certain place is
    relaxed: each of those may then occur any number of times. So no true path is ever lost.
    """
    tree = Stacks(parents)
    groups = [0] * len(parents)
    for node in range(1, len(parents)):
        groups[parents[node]] |= (1 << node) & ~placed
    groups = sorted(filter(None, groups), key=int.bit_count)
    relaxed = 0
    while True:
        builder = _GraphBuilder(tree, after, relaxed, max_pushes, fillers)
        if graph := builder.build(MAX_ARCS if groups else None):
            return Shape(tree, graph, bool(relaxed))
        relaxed |= groups.pop()


class _GraphBuilder:
    """A vertex is a node and the set of nodes visited so far beside it and its ancestors."""

    def __init__(
        self, tree: Stacks, after: Sequence[int], relaxed: int, max_pushes: int, fillers: bool
    ) -> None:
        self.tree = tree
        self.max_pushes = max_pushes
        self.fillers = fillers
        self.after = [
            0 if relaxed >> node & 1 else mask & ~relaxed for node, mask in enumerate(after)
        ]
        self.bits = [(1 << node) & ~relaxed for node in range(len(tree))]
        self.children: list[list[int]] = [[] for _ in tree.paths]
        for *_, parent, node in tree.paths[1:]:
            self.children[parent].append(node)
        self.required = [sum(self.bits[child] for child in family) for family in self.children]
        self.prefixes = {(EMPTY, 0): START, (-1, 0): END}
        self.stacks: dict[tuple[int, int], int] = {}
        self.waiting = [(EMPTY, 0)]
        self.pushes: list[Arc] = []
        self.pops: list[Arc] = []

    def build(self, max_arcs: int | None) -> Graph | None:
        while self.waiting:
            if max_arcs is not None and len(self.pushes) + len(self.pops) > max_arcs:
                return None
            node, visited = prefix = self.waiting.pop()
            self.add_pushes(self.prefixes[prefix], len(self.tree.paths[node]) - 1, node, visited)
        return make_graph(self.pushes, self.pops)

    def add_pushes(self, source: int, kept: int, node: int, visited: int) -> None:
        if node != EMPTY or self.fillers:
            if (node, visited) not in self.stacks:
                self.stacks[node, visited] = len(self.stacks)
                self.add_pops(node, visited)
            self.pushes.append((source, self.stacks[node, visited], self.tree.state(node, kept)))
        if len(self.tree.paths[node]) - kept <= self.max_pushes:
            for child in self.children[node]:
                if not visited & self.bits[child] and not self.after[child] & ~visited:
                    self.add_pushes(source, kept, child, visited | self.bits[child])

    def add_pops(self, node: int, visited: int) -> None:
        source = self.stacks[node, visited]
        for kept, survivor in reversed(list(enumerate(self.tree.paths[node]))):
            if (survivor, visited) not in self.prefixes:
                self.prefixes[survivor, visited] = len(self.prefixes)
                self.waiting.append((survivor, visited))
            self.pops.append(
                (source, self.prefixes[survivor, visited], self.tree.state(node, kept))
            )
            if self.required[survivor] & ~visited:
                return
            visited &= ~self.required[survivor]
        self.pops.append((source, END, self.tree.final_state(node)))
