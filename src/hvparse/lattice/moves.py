"""The free lattice as kernels read it, and the emission score of each move on it.

A scorer fills three arrays of log-weights:

    transitions [2, state]          for pushes, and then for pops
    emissions   [word, unit, part]  shared by the stacks that have that unit on top, so that rare
                                    stacks borrow strength from common ones
    columns     [word, column]      emissions of whole stacks, as the HVS model has; may be empty

A push scores OPENS for each concept that it adds, HOLDS for each concept then on the stack, and
SAYS for the top one. A pop scores CLOSES for each concept that it removes.
"""

from typing import NamedTuple

import numpy as np

from hvparse.lattice.graph import SOURCE, STATE, TARGET, Graph
from hvparse.lattice.stacks import Stacks
from hvparse.runtime.kernel import Floats, Ints, subroutine

# The parts of an emission. A concept starts at the word (B, in BIO tagging), covers it (I), ends
# at it (E), or is the top of the stack and so emits it.
OPENS, HOLDS, CLOSES, SAYS = range(4)
PARTS = 4
# Columns of `Lattice.states`.
STACK, PARENT, UNIT, KEPT, MOVED, COLUMN = range(6)
# A push has these after its source, target and state, so that the search reads memory in order.
PUSHED, PUSHED_ON, PUSHED_UNIT = range(3, 6)


class Lattice(NamedTuple):
    pushes: Ints
    """[arc, (source, target, state, PUSHED...)], by source and state: parents come first."""
    pops: Ints
    """[arc, (source, target, state)]"""
    arc_starts: Ints
    """[2, vertex + 1]: where each vertex's arcs start, in `pushes` and in `pops`."""
    resting: Ints
    """[vertex]: the state in which its stack stays as it is."""
    states: Ints
    """[state, 6]. `PARENT` is the resting state of the stack below; `MOVED` counts concepts."""

    @classmethod
    def of_graph(cls, graph: Graph, stacks: Stacks, units: Ints) -> "Lattice":
        """`units` is [stack]."""
        pushes, pops = (
            arcs[np.lexsort((arcs[:, STATE], arcs[:, SOURCE]))]
            for arcs in (graph.pushes, graph.pops)
        )
        vertices = np.arange(graph.width + 1)
        stack = stacks.stack_of_state
        at_rest = stacks.first_states[:-1] + stacks.depths
        resting = np.zeros(graph.width, np.uint32)
        resting[pushes[:, TARGET]] = at_rest[stack[pushes[:, STATE]]]
        moved = np.where(stacks.moved_by_state < 0, stacks.depths[stack], stacks.moved_by_state)
        columns = stack, at_rest[stacks.parents[stack]], units[stack], stacks.kept_of_state, moved
        pushed = stack[pushes[:, STATE]]
        described = np.column_stack([pushes, pushed, stacks.parents[pushed], units[pushed]])
        return cls(
            described.astype(np.uint32),
            pops,
            np.array([np.searchsorted(a[:, SOURCE], vertices) for a in (pushes, pops)], np.uint32),
            resting,
            np.stack([*columns, stacks.column_of_state], axis=1).astype(np.uint32),
        )


@subroutine
def pop_score(states: Ints, emissions: Floats, word: int, state: int) -> float:
    """The emissions of the concepts that a pop closes."""
    total = 0.0
    for _ in range(states[state, MOVED]):
        total += emissions[word, states[state, UNIT], CLOSES]
        state = states[state, PARENT]
    return total


@subroutine
def stack_score(states: Ints, emissions: Floats, word: int, state: int) -> float:
    """The emissions of the concepts that a push opens and holds."""
    total = 0.0
    opened = states[state, MOVED]
    for level in range(opened + states[state, KEPT]):
        total += emissions[word, states[state, UNIT], HOLDS]
        if level < opened:
            total += emissions[word, states[state, UNIT], OPENS]
        state = states[state, PARENT]
    return total


@subroutine
def move_score(states: Ints, emissions: Floats, word: int, state: int, pops: bool) -> float:
    if pops:
        return pop_score(states, emissions, word, state)
    return float(
        stack_score(states, emissions, word, state) + emissions[word, states[state, UNIT], SAYS]
    )


@subroutine
def credit_move(
    states: Ints, emissions: Floats, word: int, state: int, pops: bool, amount: float
) -> None:
    """The backward pass of `move_score`: add `amount` to each of the entries that it sums."""
    moved = states[state, MOVED]
    if not pops:
        emissions[word, states[state, UNIT], SAYS] += amount
    for level in range(moved if pops else moved + states[state, KEPT]):
        if not pops:
            emissions[word, states[state, UNIT], HOLDS] += amount
        if level < moved:
            emissions[word, states[state, UNIT], CLOSES if pops else OPENS] += amount
        state = states[state, PARENT]
