"""The exact k best paths of a trellis."""

import numpy as np

from hvparse.lattice.graph import SOURCE, STATE, TARGET
from hvparse.lattice.trellis import STEP, Trellis
from hvparse.runtime.kernel import Floats, Ints, kernel, signed


@kernel
def best_paths(trellis: Trellis, count: int, beam: float) -> tuple[Ints, Floats]:
    """The states [path, word] and regrets [path] of up to `count` paths within `beam`, best first.

    Every path after the first leaves an earlier one at some step, reading from the end, by the
    next best arc into the same node, and goes back from there by best arcs.
    """
    arcs, slacks, _, last = trellis
    steps = signed(arcs[len(arcs) - 1, STEP]) + 1 if len(arcs) else 0
    states, costs = np.empty((count, steps // 2), np.uint32), np.empty(count)
    best_arc, next_arc = np.empty(last + 1, np.int64), np.empty(len(arcs), np.int64)
    for node in range(last + 1):
        best_arc[node] = -1
    for arc in range(len(arcs)):  # Link the arcs into each node, best first.
        before, after = -1, best_arc[arcs[arc, TARGET]]
        while after >= 0 and slacks[after] <= slacks[arc]:
            before, after = after, next_arc[after]
        next_arc[arc] = after
        if before < 0:
            best_arc[arcs[arc, TARGET]] = arc
        else:
            next_arc[before] = arc

    # Row p of `taken` is path p, whether found or waiting. Those waiting stay in order of cost.
    taken, forks = np.empty((count, steps), np.int64), np.empty((count, 2), np.int64)
    costs[0], forks[0, 0], forks[0, 1] = 0.0, 0, best_arc[last]
    found, listed = 0, 1 if steps else 0
    while found < listed:
        parent, arc = forks[found, 0], forks[found, 1]
        fork = signed(arcs[arc, STEP])
        for step in range(fork + 1, steps):
            taken[found, step] = taken[parent, step]
        for step in range(fork, -1, -1):
            taken[found, step], other = arc, next_arc[arc]
            cost = costs[found] + (slacks[other] - slacks[arc]) if other >= 0 else np.inf
            if cost < beam and (listed < count or cost < costs[count - 1]):
                place, listed = min(listed, count - 1), min(listed + 1, count)
                while costs[place - 1] > cost:
                    costs[place] = costs[place - 1]
                    forks[place, 0], forks[place, 1] = forks[place - 1, 0], forks[place - 1, 1]
                    place -= 1
                costs[place], forks[place, 0], forks[place, 1] = cost, found, other
            arc = best_arc[arcs[arc, SOURCE]]
        for word in range(steps // 2):
            states[found, word] = arcs[taken[found, 2 * word], STATE]
        found += 1
    return states[:found], costs[:found]
