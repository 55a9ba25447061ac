"""One sentence's part of the free lattice: the moves that lie on some good path.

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
from hvparse.work.kernel import Floats, Ints, kernel, subroutine, unsigned

STEP = 3  # A trellis's arcs have this column beside those of a graph's.
CUT = 2**32 - 1
_USUAL_ROOM = 2048


class Trellis(NamedTuple):
    """Nodes are numbered from 0, the start, to `last`, the end. With no path there are no arcs."""

    arcs: Ints
    """[arc, (source, target, state, step)], by step."""
    regrets: Floats
    """[arc]: how much less it scores than the best way to its target."""
    last: int


@kernel
def search(
    lattice: Lattice, steps: Floats, concepts: Floats, columns: Floats, beam: float, aims: Floats
) -> Trellis:
    """Keep the paths that, after each word and at the end, are within `beam` of the best.

    In training, `aims` [word] are the right path's scores so far. If it falls out of the beam,
    the trellis ends at that word, with arcs that have the state `CUT`.
    """
    room = _USUAL_ROOM + len(lattice.resting)
    while True:
        arcs, regrets = np.empty((room, 4), np.uint32), np.empty(room)
        vertices, best = np.empty(room + 1, np.uint32), np.empty(room + 1)
        node_at = np.zeros(len(lattice.resting), np.uint32)
        scratch = vertices, best, node_at, np.empty(len(lattice.resting), np.float32)
        count, last = _sweep(lattice, steps, concepts, columns, beam, aims, arcs, regrets, scratch)
        if count < 0:
            room *= 8
        elif count == 0 and beam < np.inf:
            beam = np.inf  # Every path in the beam was a dead end.
        else:
            first = _prune(arcs, regrets, count, last, beam, best)
            return Trellis(arcs[first:count], regrets[first:count], last)


@subroutine
def _sweep(
    lattice: Lattice,
    steps: Floats,
    concepts: Floats,
    columns: Floats,
    beam: float,
    aims: Floats,
    arcs: Ints,
    scores: Floats,
    scratch: tuple[Ints, Floats, Ints, Floats],
) -> tuple[int, int]:
    """Fill `arcs` and their regrets. Return their number, -1 if out of room, and the last node."""
    pushes, pops, arc_starts, resting, states = lattice
    # For each node, its vertex and best score; each vertex's latest node; each stack's score.
    vertices, best, node_at, below = scratch
    vertices[0], best[0] = START, 0.0
    first_node, nodes, count, has_columns = 0, 1, 0, columns.shape[1] > 0
    for step in range(2 * len(concepts)):
        word, popping, first_arc, top = step // 2, step % 2, count, -np.inf
        ending, parts = word == len(concepts) - 1, concepts[word]
        for node in range(first_node, nodes):
            vertex = vertices[node]
            leaving, next_leaving = arc_starts[popping, vertex], arc_starts[popping, vertex + 1]
            if count + next_leaving - leaving > len(arcs):
                return -1, 0
            if popping:
                for arc in range(leaving, next_leaving):
                    target, state = pops[arc, TARGET], pops[arc, STATE]
                    if (target == END) == ending:
                        arcs[count, SOURCE], arcs[count, TARGET], arcs[count, STATE] = (
                            node,
                            target,
                            state,
                        )
                        popped = pop_score(states, concepts, word, state)
                        scores[count] = best[node] + steps[1, state] + popped
                        count += 1
                continue
            prefix, so_far = states[resting[vertex], STACK], best[node]
            below[prefix] = stack_score(states, concepts, word, resting[vertex])
            for arc in range(unsigned(leaving), unsigned(next_leaving)):
                state, stack, unit = (
                    pushes[arc, STATE],
                    pushes[arc, PUSHED],
                    pushes[arc, PUSHED_UNIT],
                )
                held = below[prefix]
                if stack != prefix:
                    held = below[pushes[arc, PUSHED_ON]] + (parts[unit, OPENS] + parts[unit, HOLDS])
                    below[stack] = held
                score = so_far + (held + parts[unit, SAYS] + steps[0, state])
                if has_columns:
                    score += columns[word, states[state, COLUMN]]
                if score > top - beam:
                    target = pushes[arc, TARGET]
                    if not ending or pops[arc_starts[1, target + 1] - 1, TARGET] == END:
                        arcs[count, SOURCE], arcs[count, TARGET], arcs[count, STATE] = (
                            node,
                            target,
                            state,
                        )
                        scores[count], top = score, max(top, score)
                        count += 1

        first_node, found, count = nodes, count, first_arc
        for arc in range(first_arc, found):
            if scores[arc] > top - beam:  # Pops all stay: the next word may make up for them.
                vertex = arcs[arc, TARGET]
                if node_at[vertex] < first_node:
                    node_at[vertex], vertices[nodes], best[nodes] = nodes, vertex, scores[arc]
                    nodes += 1
                best[node_at[vertex]] = max(best[node_at[vertex]], scores[arc])
                arcs[count, SOURCE], arcs[count, STATE] = arcs[arc, SOURCE], arcs[arc, STATE]
                arcs[count, TARGET], arcs[count, STEP] = node_at[vertex], step
                scores[count] = scores[arc]
                count += 1
        if count == first_arc:
            return 0, 0
        for arc in range(first_arc, count):
            scores[arc] = best[arcs[arc, TARGET]] - scores[arc]
        if not popping and word < len(aims) and aims[word] < top - beam:
            if count + nodes - first_node > len(arcs):
                return -1, 0
            for node in range(first_node, nodes):
                arcs[count, SOURCE], arcs[count, TARGET], arcs[count, STATE] = node, nodes, CUT
                arcs[count, STEP], scores[count] = step + 1, top - best[node]
                count += 1
            return count, nodes
    return count, nodes - 1


@subroutine
def _prune(arcs: Ints, regrets: Floats, count: int, last: int, beam: float, to_end: Floats) -> int:
    """Move to the back the arcs on a whole path within the beam; return where they start."""
    for node in range(last):
        to_end[node] = np.inf
    to_end[last], first = 0.0, count
    for arc in range(count - 1, -1, -1):
        regret = regrets[arc] + to_end[arcs[arc, TARGET]]
        if regret < beam:
            to_end[arcs[arc, SOURCE]] = min(to_end[arcs[arc, SOURCE]], regret)
            first -= 1
            regrets[first] = regrets[arc]
            for column in range(4):
                arcs[first, column] = arcs[arc, column]
    return first


@kernel
def arrivals(trellis: Trellis) -> tuple[float, Floats]:
    """The log of all paths' weight over the best one's; and each arc's share of its target's."""
    arcs, regrets, last = trellis
    mass, shares = np.zeros(last + 1), np.empty(len(arcs))
    mass[0], scale, log_scale, most = 1.0, 1.0, 0.0, 1.0
    for arc in range(len(arcs)):
        if arc and arcs[arc, STEP] != arcs[arc - 1, STEP]:
            scale, most = 1e-100 if most > 1e100 else 1.0, 0.0
            log_scale += 0.0 if scale == 1.0 else -np.log(scale)
        weight = np.exp(-regrets[arc]) if regrets[arc] else 1.0
        shares[arc] = mass[arcs[arc, SOURCE]] * scale * weight
        mass[arcs[arc, TARGET]] += shares[arc]
        most = max(most, shares[arc])
    for arc in range(len(arcs)):
        shares[arc] = shares[arc] / mass[arcs[arc, TARGET]] if shares[arc] else 0.0
    return np.log(mass[last]) + log_scale, shares


@kernel
def arc_probabilities(trellis: Trellis) -> Floats:
    arcs, shares = trellis.arcs, arrivals(trellis)[1]
    visits = np.zeros(trellis.last + 1)
    visits[trellis.last] = 1.0
    for arc in range(len(arcs) - 1, -1, -1):
        shares[arc] *= visits[arcs[arc, TARGET]]
        visits[arcs[arc, SOURCE]] += shares[arc]
    return shares
