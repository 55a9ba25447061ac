"""One sentence's part of the free lattice: the moves that were ever in the running.

A trained scorer leaves a few of thousands of stacks in the running at each word. A beam finds
those, and sums and k-best lists then cost next to nothing.
"""

from typing import NamedTuple

import numpy as np

from hvparse.lattice.graph import END, SOURCE, START, STATE, TARGET
from hvparse.lattice.moves import (
    COLUMN,
    HOLDS,
    OPENS,
    PUSHED,
    PUSHED_ON,
    PUSHED_UNIT,
    SAYS,
    STACK,
    Lattice,
    pop_score,
    stack_score,
)
from hvparse.ml.hashing import Whole
from hvparse.runtime.kernel import Floats, Ints, kernel, signed, subroutine, unsigned

STEP = 3  # A trellis's arcs have this column beside those of a graph's.
CUT = 2**32 - 1
_USUAL_ROOM = 512


class Trellis(NamedTuple):
    """Nodes are numbered from 0, the start, to `last`, the end. With no path there are no arcs."""

    arcs: Ints
    """[arc, (source, target, state, step)], by step."""
    slacks: Floats
    """[arc]: how much less it scores than the best way to its target."""
    lags: Floats
    """[arc]: how far the best path through it is, so far, behind the best of all."""
    last: int


@kernel
def search(
    lattice: Lattice,
    transitions: Floats,
    emissions: Floats,
    columns: Floats,
    beam: float,
    aims: Floats,
) -> Trellis:
    """Keep the moves that, when they are made, are within `beam` of the best.

    In training, `aims` [step] are the right path's scores so far. If it falls out of the beam,
    the trellis ends at that step, with arcs that have the state `CUT`.
    """
    room = _USUAL_ROOM + 2 * len(lattice.resting)
    while True:
        arcs, numbers = np.empty((room, 4), np.uint32), np.empty((4, room))
        nodes = np.empty((2, room), np.uint32)
        count, last = _sweep(
            lattice, transitions, emissions, columns, beam, aims, arcs, numbers, nodes
        )
        if count < 0:
            room *= 8
        elif count == 0 and beam < np.inf:
            beam = np.inf  # Every path in the beam was a dead end.
        else:
            return Trellis(arcs[:count], numbers[0, :count], numbers[1, :count], last)


@subroutine
def _sweep(
    lattice: Lattice,
    transitions: Floats,
    emissions: Floats,
    columns: Floats,
    beam: float,
    aims: Floats,
    arcs: Ints,
    numbers: Floats,
    nodes: Ints,
) -> tuple[int, int]:
    """Fill `arcs`, and return their number, or -1 if out of room; and the last node."""
    # For each arc; each node's best score; and each stack's score, as it is built.
    scores, lags, best, below = numbers[0], numbers[1], numbers[2], numbers[3]
    vertices, node_at = nodes[0], nodes[1]  # Each node's vertex, and each vertex's latest node.
    for vertex in range(len(lattice.resting)):
        node_at[vertex] = 0
    vertices[0], best[0] = START, 0.0
    first_node = count = leader = 0
    next_node = 1
    for step in range(2 * len(emissions)):
        word, first_arc, top = step // 2, count, -np.inf
        for turn in range(first_node, next_node):
            # The leader goes first, so that the others are soon seen to be behind.
            node = leader if turn == first_node else first_node if turn == leader else turn
            if count + len(lattice.resting) >= len(arcs):
                return -1, 0
            start = node, vertices[node], best[node]
            if step % 2:
                count, top = _pop(
                    lattice, transitions, emissions, word, start, arcs, scores, count, top
                )
            else:
                scored, found = (transitions, emissions, columns), (arcs, scores, below)
                count, top = _push(lattice, scored, word, start, beam, found, count, top)

        first_node, end, count = next_node, count, first_arc
        for arc in range(first_arc, end):
            if scores[arc] > top - beam:
                vertex = arcs[arc, TARGET]
                if node_at[vertex] < first_node:
                    node_at[vertex], vertices[next_node] = next_node, vertex
                    best[next_node] = scores[arc]
                    next_node += 1
                target = signed(node_at[vertex])
                best[target] = max(best[target], scores[arc])
                leader = target if scores[arc] == top else leader
                _write(arcs, count, arcs[arc, SOURCE], target, arcs[arc, STATE])
                arcs[count, STEP], scores[count], lags[count] = step, scores[arc], top - scores[arc]
                count += 1
        if count == first_arc:
            return 0, 0
        for arc in range(first_arc, count):
            scores[arc] = best[arcs[arc, TARGET]] - scores[arc]
        if step < len(aims) and aims[step] < top - beam:
            if count + next_node - first_node > len(arcs):
                return -1, 0
            for node in range(first_node, next_node):
                _write(arcs, count, node, next_node, CUT)
                arcs[count, STEP] = step + 1
                scores[count] = lags[count] = top - best[node]
                count += 1
            return count, next_node
    return count, next_node - 1


@subroutine
def _push(
    lattice: Lattice,
    scored: tuple[Floats, Floats, Floats],
    word: int,
    start: tuple[int, int, float],
    beam: float,
    found: tuple[Ints, Floats, Floats],
    count: int,
    top: float,
) -> tuple[int, float]:
    """List the pushes from a node that come within the beam of the `top` score so far."""
    pushes, pops, arc_starts, resting, states = lattice
    (transitions, emissions, columns), (node, vertex, so_far), (arcs, scores, below) = (
        scored,
        start,
        found,
    )
    prefix, parts = states[resting[vertex], STACK], emissions[word]
    below[prefix] = so_far + stack_score(states, emissions, word, signed(resting[vertex]))
    for arc in range(unsigned(arc_starts[0, vertex]), unsigned(arc_starts[0, vertex + 1])):
        state, stack, unit = pushes[arc, STATE], pushes[arc, PUSHED], pushes[arc, PUSHED_UNIT]
        held = below[prefix]
        if stack != prefix:
            held = below[pushes[arc, PUSHED_ON]] + (parts[unit, OPENS] + parts[unit, HOLDS])
            below[stack] = held
        score = held + (parts[unit, SAYS] + transitions[0, state])
        if columns.shape[1]:
            score += columns[word, states[state, COLUMN]]
        if score > top - beam:
            target = pushes[arc, TARGET]
            if word + 1 < len(emissions) or pops[arc_starts[1, target + 1] - 1, TARGET] == END:
                _write(arcs, count, node, target, state)
                scores[count], top = score, max(top, score)
                count += 1
    return count, top


@subroutine
def _pop(
    lattice: Lattice,
    transitions: Floats,
    emissions: Floats,
    word: int,
    start: tuple[int, int, float],
    arcs: Ints,
    scores: Floats,
    count: int,
    top: float,
) -> tuple[int, float]:
    """List the pops from a node."""
    (node, vertex, so_far), pops = start, lattice.pops
    for arc in range(lattice.arc_starts[1, vertex], lattice.arc_starts[1, vertex + 1]):
        target, state = pops[arc, TARGET], signed(pops[arc, STATE])
        if (target == END) == (word + 1 == len(emissions)):
            _write(arcs, count, node, target, state)
            scores[count] = (
                so_far + transitions[1, state] + pop_score(lattice.states, emissions, word, state)
            )
            top = max(top, scores[count])
            count += 1
    return count, top


@subroutine
def _write(arcs: Ints, arc: int, source: Whole, target: Whole, state: Whole) -> None:
    arcs[arc, SOURCE], arcs[arc, TARGET], arcs[arc, STATE] = source, target, state


@kernel
def forward_scores(trellis: Trellis) -> tuple[float, Floats]:
    """The log of all paths' weight over the best one's; and each arc's share of its target's."""
    arcs, slacks, _, last = trellis
    mass, shares = np.zeros(last + 1), np.empty(len(arcs))
    mass[0], scale, log_scale, most = 1.0, 1.0, 0.0, 1.0
    for arc in range(len(arcs)):
        if arc and arcs[arc, STEP] != arcs[arc - 1, STEP]:
            scale, most = 1e-100 if most > 1e100 else 1.0, 0.0
            log_scale += 0.0 if scale == 1.0 else -np.log(scale)
        weight = np.exp(-slacks[arc]) if slacks[arc] else 1.0
        shares[arc] = mass[arcs[arc, SOURCE]] * scale * weight
        mass[arcs[arc, TARGET]] += shares[arc]
        most = max(most, shares[arc])
    for arc in range(len(arcs)):
        shares[arc] = shares[arc] / mass[arcs[arc, TARGET]] if shares[arc] else 0.0
    return np.log(mass[last]) + log_scale, shares


@kernel
def arc_probabilities(trellis: Trellis) -> Floats:
    arcs, shares = trellis.arcs, forward_scores(trellis)[1]
    visits = np.zeros(trellis.last + 1)
    visits[trellis.last] = 1.0
    for arc in range(len(arcs) - 1, -1, -1):
        shares[arc] *= visits[arcs[arc, TARGET]]
        visits[arcs[arc, SOURCE]] += shares[arc]
    return shares


@kernel
def running_probabilities(trellis: Trellis) -> Floats:
    """[arc]: its share among those of its step, going by their `lags` alone."""
    arcs, first = trellis.arcs, 0
    shares, total = np.empty(len(arcs)), 0.0
    for arc in range(len(arcs)):
        shares[arc] = np.exp(-trellis.lags[arc])
        total += shares[arc]
        if arc + 1 == len(arcs) or arcs[arc + 1, STEP] != arcs[arc, STEP]:
            for own in range(first, arc + 1):
                shares[own] /= total
            first, total = arc + 1, 0.0
    return shares
