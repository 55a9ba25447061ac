"""Sums over the paths of a graph, and the best. `weights[step, state]` are factors, not logs."""

import numpy as np

from hvparse.lattice.graph import END, SOURCE, START, STATE, TARGET, Graph
from hvparse.runtime.kernel import Floats, Ints, kernel, signed

_NEGLIGIBLE = 1e-300  # Dividing by less would overflow.


@kernel
def forward(graph: Graph, weights: Floats) -> tuple[float, Floats, Floats]:
    """log Z; the mass [step + 1, vertex], with rows scaled to sum to one; and the scales [step]."""
    steps = len(weights)
    mass, scales = np.zeros((steps + 1, graph.width)), np.ones(steps)
    mass[0, START] = 1.0
    log_total = 0.0
    for step in range(steps):
        arcs = graph.pops if step % 2 else graph.pushes
        before, after, row = mass[step], mass[step + 1], weights[step]
        for arc in range(len(arcs)):
            after[arcs[arc, TARGET]] += before[arcs[arc, SOURCE]] * row[arcs[arc, STATE]]
        total = after.sum()
        if total < _NEGLIGIBLE:
            return -np.inf, mass, scales
        for vertex in range(graph.width):
            after[vertex] *= 1.0 / total
        scales[step] = total
        log_total += np.log(total)
    if mass[steps, END] < _NEGLIGIBLE:
        return -np.inf, mass, scales
    return log_total + np.log(mass[steps, END]), mass, scales


@kernel
def marginals(graph: Graph, weights: Floats) -> tuple[float, Floats]:
    """log Z, and the probability [step, state] of each move. With no path: -inf and zeros."""
    log_z, mass, scales = forward(graph, weights)
    moves = np.zeros(weights.shape)
    if log_z == -np.inf:
        return log_z, moves
    # Sharing out each vertex's probability among its incoming arcs keeps every number below one.
    probability, per_mass = np.zeros(graph.width), np.zeros(graph.width)
    probability[END] = 1.0
    for step in range(len(weights) - 1, -1, -1):
        for vertex in range(graph.width):
            arrived = mass[step + 1, vertex]
            per_mass[vertex] = probability[vertex] / arrived if arrived >= _NEGLIGIBLE else 0.0
            probability[vertex] = 0.0
        arcs = graph.pops if step % 2 else graph.pushes
        before, row, found, unscale = mass[step], weights[step], moves[step], 1.0 / scales[step]
        for arc in range(len(arcs)):
            source, state = arcs[arc, SOURCE], arcs[arc, STATE]
            share = before[source] * row[state] * unscale * per_mass[arcs[arc, TARGET]]
            probability[source] += share
            found[state] += share
    return log_z, moves


@kernel
def best_moves(graph: Graph, weights: Floats) -> Ints:
    """[step]: the states of the best path; none if there is no path."""
    best, taken = np.zeros(graph.width), np.empty((len(weights), graph.width), np.int64)
    best[START] = 1.0
    for step in range(len(weights)):
        arcs = graph.pops if step % 2 else graph.pushes
        before, best, top = best, np.zeros(graph.width), _NEGLIGIBLE
        for arc in range(len(arcs)):
            weight = before[arcs[arc, SOURCE]] * weights[step, arcs[arc, STATE]]
            if weight > best[arcs[arc, TARGET]]:
                best[arcs[arc, TARGET]], taken[step, arcs[arc, TARGET]] = weight, arc
                top = max(top, weight)
        for vertex in range(graph.width):
            best[vertex] /= top
    moves, vertex = np.empty(len(weights) if best[END] else 0, np.int64), END
    for step in range(len(moves) - 1, -1, -1):
        arcs, arc = graph.pops if step % 2 else graph.pushes, taken[step, vertex]
        moves[step], vertex = arcs[arc, STATE], signed(arcs[arc, SOURCE])
    return moves
