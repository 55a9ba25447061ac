"""The graph that every dynamic program walks, and the free lattice of all parses.

A sentence of n words takes 2n steps. An even step pushes, from a surviving prefix to the stack
that emits the word; an odd step pops, back to a prefix. So a word costs states x depth, where
going straight from stack to stack would cost states squared.
"""

import itertools
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from hvparse.lattice.stacks import EMPTY, Stacks
from hvparse.runtime.kernel import Ints

# Prefix vertices where every path starts and ends.
START = 0
END = 1
# Columns of an arc.
SOURCE = 0
TARGET = 1
STATE = 2

Arc = tuple[int, int, int]


class Graph(NamedTuple):
    """Arcs are rows, in order of source. Prefixes and stacks are each numbered below `width`."""

    pushes: Ints
    pops: Ints
    width: int


def make_graph(pushes: Iterable[Arc], pops: Iterable[Arc]) -> Graph:
    push_table, pop_table = (
        np.array(sorted(arcs), np.uint32).reshape(-1, 3) for arcs in (pushes, pops)
    )
    last = max(table[:, :STATE].max(initial=END) for table in (push_table, pop_table))
    return Graph(push_table, pop_table, int(last) + 1)


def free_graph(
    stacks: Stacks,
    needs_child: Sequence[bool],
    *,
    max_pushes: int,
    several_roots: bool,
    fillers: bool,
) -> Graph:
    """Every parse that has a root, and a child for each stack that `needs_child`.

    `fillers` lets words stand outside all roots.
    """
    # Each stack has a vertex, as a prefix and as a stack, from which it may be popped. One that
    # needs a child waits at a second until it has one. The empty stack waits at START.
    ready = range(END + 1, END + 1 + len(stacks))
    spare = itertools.count(ready.stop)
    opened = [START] + [next(spare) if needs_child[s] else ready[s] for s in range(1, len(stacks))]
    pushes: list[Arc] = []
    pops: list[Arc] = []
    for stack, path in enumerate(stacks.paths):
        if stack == EMPTY and not fillers:
            continue
        depth = len(path) - 1
        stay = stacks.state(stack, depth)
        pushes += [(vertex, vertex, stay) for vertex in {opened[stack], ready[stack]}]
        if opened[stack] != ready[stack]:
            pops.append((opened[stack], opened[stack], stay))
        pops.append((ready[stack], END, stacks.final_state(stack)))
        for kept, prefix in enumerate(path):
            state = stacks.state(stack, kept)
            if kept or several_roots or fillers:
                pops.append((ready[stack], ready[prefix], state))
            if 0 < depth - kept <= max_pushes:
                sources = {opened[prefix], ready[prefix]} if kept or several_roots else {START}
                pushes += [(source, opened[stack], state) for source in sources]
    return make_graph(pushes, pops)
