"""Viterbi, and the exact k best paths of a graph."""

import heapq
from typing import NamedTuple

import numpy as np

from hvparse.lattice.graph import END, SOURCE, START, STATE, TARGET, Graph
from hvparse.trees.hashing import Whole
from hvparse.work.kernel import Floats, Ints, kernel


class Chart(NamedTuple):
    best: Floats
    """[step + 1, vertex]: the weight of the best path so far, each row on its own scale."""
    probability: float
    """Of the best complete path; zero if there is none."""


@kernel
def viterbi(graph: Graph, weights: Floats) -> Chart:
    """The sum over all paths rides along, since reading the arcs is most of the cost."""
    best = np.zeros((len(weights) + 1, graph.width))
    sums, next_sums = np.zeros(graph.width), np.zeros(graph.width)
    best[0, START] = sums[START] = 1.0
    share = 1.0  # The scale of `best` over the scale of `sums`.
    for step in range(len(weights)):
        arcs = graph.pops if step % 2 else graph.pushes
        before, after, row = best[step], best[step + 1], weights[step]
        for arc in range(len(arcs)):
            source, target, weight = arcs[arc, SOURCE], arcs[arc, TARGET], row[arcs[arc, STATE]]
            after[target] = max(after[target], before[source] * weight)
            next_sums[target] += sums[source] * weight
        best_total, total = 0.0, 0.0
        for vertex in range(len(after)):
            best_total += after[vertex]
            total += next_sums[vertex]
        if best_total == 0.0:
            break
        for vertex in range(len(after)):
            after[vertex] *= 1.0 / best_total
            sums[vertex], next_sums[vertex] = next_sums[vertex] * (1.0 / total), 0.0
        share *= best_total / total
    return Chart(best, share * best[-1, END] / sums[END] if best[-1, END] else 0.0)


@kernel
def best_paths(
    incoming: Graph, weights: Floats, chart: Chart, count: int, least: float
) -> tuple[Ints, Floats]:
    """The states [path, word] and probabilities [path] of the `count` best paths, best first.

    `incoming` is `by_target(graph)`. No path has less than `least` times the first one's weight.

    Every path after the first leaves an earlier one at some step, reading from the end, by the
    next best arc into the same vertex, and goes back from there by best arcs.
    """
    steps, best = len(weights), chart.best
    states, ratios = np.empty((count, steps // 2), dtype=np.int64), np.empty(count)
    if best[steps, END] == 0.0:
        return states[:0], ratios[:0]
    taken = np.empty((count, steps), dtype=np.int64)
    # Each entry: minus the weight against the best path's, the path left, where, the arc taken.
    waiting = [(-1.0, 0, steps, 0)]
    found = 0
    while waiting and found < count:
        cost, parent, fork, fork_arc = heapq.heappop(waiting)
        vertex = np.int64(END)
        for step in range(steps - 1, -1, -1):
            arcs = incoming.pops if step % 2 else incoming.pushes
            arc = taken[parent, step] if step > fork else fork_arc if step == fork else -1
            if step <= fork:
                arc, other, gain = _rank_arcs(arcs, best[step], weights[step], vertex, arc)
                if gain > 0.0 and -cost * gain >= least:
                    heapq.heappush(waiting, (cost * gain, found, step, other))
            taken[found, step], vertex = arc, np.int64(arcs[arc, SOURCE])
            states[found, step // 2] = arcs[arc, STATE]  # The push comes last, so it stays.
        ratios[found] = -cost
        found += 1
    return states[:found], ratios[:found] * chart.probability


@kernel
def _rank_arcs(
    arcs: Ints, before: Floats, row: Floats, vertex: Whole, chosen: int
) -> tuple[int, int, float]:
    """The `chosen` arc into `vertex` (the best, if -1), the next best, and their weights' ratio."""
    first, high = 0, len(arcs)
    while first < high:
        middle = (first + high) // 2
        first, high = (middle + 1, high) if arcs[middle, TARGET] < vertex else (first, middle)
    fixed = chosen >= 0
    ceiling = before[arcs[chosen, SOURCE]] * row[arcs[chosen, STATE]] if fixed else 0.0
    runner_up, runner_up_weight = -1, 0.0
    for arc in range(first, len(arcs)):
        if arcs[arc, TARGET] != vertex:
            break
        weight = before[arcs[arc, SOURCE]] * row[arcs[arc, STATE]]
        if weight <= runner_up_weight:
            continue
        if weight < ceiling or (weight == ceiling and arc > chosen):
            runner_up, runner_up_weight = arc, weight
        elif not fixed:
            runner_up, runner_up_weight, chosen, ceiling = chosen, ceiling, arc, weight
    return chosen, runner_up, runner_up_weight / ceiling
