"""The Viterbi path of a trellis, and the exact k best paths after it.

Paths are enumerated as deviations, after Eppstein (1998, "Finding the k shortest paths"). An arc's
slack is what a path loses by entering the arc's target that way, so

    score(Viterbi path) - score(path) = sum of the slacks of the path's arcs.

Read from the end, each path follows an earlier one, deviates by the next best arc into the same
node, and goes back from there by arcs of no slack. After the arcs are sorted, a path costs
O(steps), and the queue of deviations never holds more than k.
"""

import numpy as np

from hvparse.lattice.graph import SOURCE, STATE, TARGET
from hvparse.lattice.trellis import STEP, Trellis
from hvparse.runtime.kernel import Floats, Ints, kernel, signed, subroutine


@kernel
def best_paths(trellis: Trellis, count: int, max_slack: float) -> tuple[Ints, Floats]:
    """The states [path, word] and total slacks [path] of up to `count` paths, best first."""
    arcs = trellis.arcs
    slacks = trellis.slacks
    steps = signed(arcs[len(arcs) - 1, STEP]) + 1 if len(arcs) else 0
    best_arc = np.empty(trellis.last + 1, np.int64)
    next_arc = np.empty(len(arcs), np.int64)
    _sort_incoming(arcs, slacks, best_arc, next_arc)

    # Rows before `found` are finished paths. The rest, up to `queued`, are the queue, best first.
    states = np.empty((count, steps // 2), np.uint32)
    path_arcs = np.empty((count, steps), np.int64)
    path_slacks = np.empty(count)
    parents = np.empty(count, np.int64)
    deviations = np.empty(count, np.int64)
    path_slacks[0] = 0.0
    parents[0] = 0
    deviations[0] = best_arc[trellis.last]
    found = 0
    queued = 1 if steps else 0
    while found < queued:
        arc = deviations[found]
        fork = signed(arcs[arc, STEP])
        for step in range(fork + 1, steps):
            path_arcs[found, step] = path_arcs[parents[found], step]
        for step in range(fork, -1, -1):
            path_arcs[found, step] = arc
            other = next_arc[arc]
            slack = path_slacks[found] + (slacks[other] - slacks[arc]) if other >= 0 else np.inf
            if slack < max_slack and (queued < count or slack < path_slacks[count - 1]):
                place = min(queued, count - 1)
                queued = min(queued + 1, count)
                while path_slacks[place - 1] > slack:
                    path_slacks[place] = path_slacks[place - 1]
                    parents[place] = parents[place - 1]
                    deviations[place] = deviations[place - 1]
                    place -= 1
                path_slacks[place] = slack
                parents[place] = found
                deviations[place] = other
            arc = best_arc[arcs[arc, SOURCE]]
        for word in range(steps // 2):
            states[found, word] = arcs[path_arcs[found, 2 * word], STATE]
        found += 1
    return states[:found], path_slacks[:found]


@subroutine
def _sort_incoming(arcs: Ints, slacks: Floats, best_arc: Ints, next_arc: Ints) -> None:
    """Link the arcs into each node, best first: `best_arc` [node], then `next_arc` [arc] or -1."""
    for node in range(len(best_arc)):
        best_arc[node] = -1
    for arc in range(len(arcs)):
        before = -1
        after = best_arc[arcs[arc, TARGET]]
        while after >= 0 and slacks[after] <= slacks[arc]:
            before = after
            after = next_arc[after]
        next_arc[arc] = after
        if before < 0:
            best_arc[arcs[arc, TARGET]] = arc
        else:
            next_arc[before] = arc
