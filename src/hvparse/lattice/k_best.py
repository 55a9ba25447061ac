"""Viterbi, and the exact k best paths of a graph."""

import heapq

import numpy as np

from hvparse.lattice.graph import END, SOURCE, START, STATE, TARGET, Graph
from hvparse.trees.hashing import Whole
from hvparse.work.kernel import Floats, Ints, kernel


@kernel
def best_paths(graph: Graph, weights: Floats, count: int, enough: float) -> tuple[Ints, Floats]:
    """The states [path, word] and log weights [path] of the `count` best paths, best first.

    The search stops early once the log of the paths' summed weight reaches `enough`.

    Every path after the first leaves an earlier one at some step, reading from the end, by the
    next best arc into the same vertex, and goes back from there by best arcs.
    """
    steps = len(weights)
    best, log_scale = _viterbi(graph, weights)
    states, log_weights = np.empty((count, steps // 2), dtype=np.int64), np.empty(count)
    if best[steps, END] == 0.0:
        return states[:0], log_weights[:0]
    taken = np.empty((count, steps), dtype=np.int64)
    last_arc = _next_arc(graph, weights, best, steps - 1, END, -1)
    # Each entry: -log weight, the path that is left, the step where, and the arc taken instead.
    waiting = [(-(log_scale + np.log(best[steps, END])), 0, steps - 1, last_arc)]
    found, total = 0, -np.inf
    while waiting:
        cost, parent, fork, arc = heapq.heappop(waiting)
        for step in range(steps - 1, -1, -1):
            if step < fork:
                vertex = np.int64(_arcs(graph, step + 1)[arc, SOURCE])
                arc = _next_arc(graph, weights, best, step, vertex, -1)
            taken[found, step] = taken[parent, step] if step > fork else arc
        for word in range(steps // 2):
            states[found, word] = graph.pushes[taken[found, 2 * word], STATE]
        log_weights[found] = -cost
        total = np.logaddexp(total, -cost)
        found += 1
        if found == count or total >= enough:
            break
        for step in range(fork + 1):
            arcs, arc = _arcs(graph, step), taken[found - 1, step]
            other = _next_arc(graph, weights, best, step, np.int64(arcs[arc, TARGET]), arc)
            if other >= 0:
                gain = _via(arcs, weights, best, step, other) / _via(arcs, weights, best, step, arc)
                heapq.heappush(waiting, (cost - np.log(gain), found - 1, step, other))
    return states[:found], log_weights[:found]


@kernel
def _viterbi(graph: Graph, weights: Floats) -> tuple[Floats, float]:
    """The best weight [step + 1, vertex], with rows scaled to peak at one; and the log scale."""
    best = np.zeros((len(weights) + 1, graph.width))
    best[0, START] = 1.0
    log_scale = 0.0
    for step in range(len(weights)):
        arcs, before, after, row = _arcs(graph, step), best[step], best[step + 1], weights[step]
        peak = 0.0
        for arc in range(len(arcs)):
            weight = before[arcs[arc, SOURCE]] * row[arcs[arc, STATE]]
            if weight > after[arcs[arc, TARGET]]:
                after[arcs[arc, TARGET]] = weight
                peak = max(peak, weight)
        if peak == 0.0:
            break
        for vertex in range(graph.width):
            after[vertex] /= peak
        log_scale += np.log(peak)
    return best, log_scale


@kernel
def _next_arc(
    graph: Graph, weights: Floats, best: Floats, step: int, vertex: Whole, last: int
) -> int:
    """The best arc into `vertex` that ranks below `last` (if not -1); -1 if none is left."""
    arcs = _arcs(graph, step)
    ceiling = np.inf if last < 0 else _via(arcs, weights, best, step, last)
    low, high = 0, len(arcs)
    while low < high:
        middle = (low + high) // 2
        low, high = (middle + 1, high) if arcs[middle, TARGET] < vertex else (low, middle)
    chosen, chosen_weight = -1, 0.0
    for arc in range(low, len(arcs)):
        if arcs[arc, TARGET] != vertex:
            break
        weight = best[step, arcs[arc, SOURCE]] * weights[step, arcs[arc, STATE]]
        if weight > chosen_weight and (weight < ceiling or (weight == ceiling and arc > last)):
            chosen, chosen_weight = arc, weight
    return chosen


@kernel
def _via(arcs: Ints, weights: Floats, best: Floats, step: int, arc: int) -> float:
    return float(best[step, arcs[arc, SOURCE]] * weights[step, arcs[arc, STATE]])


@kernel
def _arcs(graph: Graph, step: int) -> Ints:
    return graph.pops if step % 2 else graph.pushes
