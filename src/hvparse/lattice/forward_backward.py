"""Exact forward-backward and Viterbi over a `Graph`.

Both follow Rabiner (1989, "A tutorial on hidden Markov models"), scaled at each step.
`weights[step, state]` are factors, not logs. Over the arcs (u, v, state) of step t:

    forward   alpha[t + 1, v] = sum of alpha[t, u] * weights[t, state]     alpha[0, START] = 1
    Viterbi   delta[t + 1, v] = max of delta[t, u] * weights[t, state]     Z = alpha[steps, END]

The backward pass carries posteriors gamma in place of beta, so no number passes one:

    P(arc) = gamma[t + 1, v] * alpha[t, u] * weights[t, state] / alpha[t + 1, v]
    gamma[t, u] = sum of P(arc)                                            gamma[steps, END] = 1
"""

import numpy as np

from hvparse.lattice.graph import END, SOURCE, START, STATE, TARGET, Graph
from hvparse.runtime.kernel import Floats, Ints, kernel, signed

_NEGLIGIBLE = 1e-300  # Dividing by less would overflow.


@kernel
def _forward(graph: Graph, weights: Floats) -> tuple[float, Floats, Floats]:
    """log Z; alpha [step + 1, vertex], with rows scaled to sum to one; and the scales [step]."""
    steps = len(weights)
    alpha = np.zeros((steps + 1, graph.width))
    scales = np.zeros(steps)
    alpha[0, START] = 1.0
    log_scale = 0.0
    for step in range(steps):
        arcs = graph.pops if step % 2 else graph.pushes
        before = alpha[step]
        after = alpha[step + 1]
        row = weights[step]
        for arc in range(len(arcs)):
            after[arcs[arc, TARGET]] += before[arcs[arc, SOURCE]] * row[arcs[arc, STATE]]
        total = 0.0
        for vertex in range(graph.width):
            total += after[vertex]
        if total < _NEGLIGIBLE:
            return -np.inf, alpha, scales
        for vertex in range(graph.width):
            after[vertex] *= 1.0 / total
        scales[step] = total
        log_scale += np.log(total)
    if alpha[steps, END] < _NEGLIGIBLE:
        return -np.inf, alpha, scales
    return log_scale + np.log(alpha[steps, END]), alpha, scales


@kernel
def forward_backward(graph: Graph, weights: Floats) -> tuple[float, Floats]:
    """log Z, and the marginal probability [step, state] of each move. With no path: -inf and 0."""
    log_z, alpha, scales = _forward(graph, weights)
    marginals = np.zeros(weights.shape)
    if log_z == -np.inf:
        return log_z, marginals
    gamma = np.zeros(graph.width)
    gamma_per_alpha = np.zeros(graph.width)
    gamma[END] = 1.0
    for step in range(len(weights) - 1, -1, -1):
        for vertex in range(graph.width):
            arrived = alpha[step + 1, vertex]
            gamma_per_alpha[vertex] = gamma[vertex] / arrived if arrived >= _NEGLIGIBLE else 0.0
            gamma[vertex] = 0.0
        arcs = graph.pops if step % 2 else graph.pushes
        before = alpha[step]
        row = weights[step]
        found = marginals[step]
        unscale = 1.0 / scales[step]
        for arc in range(len(arcs)):
            source = arcs[arc, SOURCE]
            state = arcs[arc, STATE]
            probability = before[source] * row[state] * unscale * gamma_per_alpha[arcs[arc, TARGET]]
            gamma[source] += probability
            found[state] += probability
    return log_z, marginals


@kernel
def viterbi(graph: Graph, weights: Floats) -> Ints:
    """[step]: the states of the best path; none if there is no path."""
    back_pointers = np.empty((len(weights), graph.width), np.int64)
    delta = np.zeros(graph.width)
    delta[START] = 1.0
    for step in range(len(weights)):
        arcs = graph.pops if step % 2 else graph.pushes
        before = delta
        delta = np.zeros(graph.width)
        largest = _NEGLIGIBLE
        for arc in range(len(arcs)):
            weight = before[arcs[arc, SOURCE]] * weights[step, arcs[arc, STATE]]
            if weight > delta[arcs[arc, TARGET]]:
                delta[arcs[arc, TARGET]] = weight
                back_pointers[step, arcs[arc, TARGET]] = arc
                largest = max(largest, weight)
        for vertex in range(graph.width):
            delta[vertex] /= largest
    states = np.empty(len(weights) if delta[END] else 0, np.int64)
    vertex = END
    for step in range(len(states) - 1, -1, -1):
        arcs = graph.pops if step % 2 else graph.pushes
        arc = back_pointers[step, vertex]
        states[step] = arcs[arc, STATE]
        vertex = signed(arcs[arc, SOURCE])
    return states
