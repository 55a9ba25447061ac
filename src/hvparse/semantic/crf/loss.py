"""The loss, log Z(free) - log Z(constrained), as gradients that any scorer can learn from."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from hvparse.lattice.graph import STATE
from hvparse.lattice.moves import Lattice, credit_move, move_score
from hvparse.lattice.trellis import CUT, STEP, arc_probabilities, running_probabilities, search
from hvparse.runtime.kernel import Floats, Ints, kernel, signed

_NEGLIGIBLE = 1e-4
_MOST_WORDS_LOST = 30  # Or a long text would be learnt a few words a pass.

Loss = Callable[[Floats], Floats]
"""From a batch's scores [word, unit, part] to their gradients."""


class LossConfig(NamedTuple):
    beam: float
    prefix_loss_weight: float
    """The weight of a second loss, at each step, for not being ahead there."""
    idle: Ints
    """The places in a word's scores that are left unlearnt."""


class Cells(NamedTuple):
    """The moves that agree with each example's meaning."""

    word_starts: Ints
    """[example + 1]"""
    starts: Ints
    """[example + 1]"""
    steps: Ints
    """[cell]: counted in its own example."""
    states: Ints


@kernel
def weigh_cells(
    states: Ints,
    cells: Cells,
    examples: Ints,
    transitions: Floats,
    emissions: Floats,
    weights: Floats,
) -> None:
    """Fill in the `weights` [cell] of some examples, from their scores."""
    origin = 0
    for example in examples:
        for cell in range(cells.starts[example], cells.starts[example + 1]):
            step, state = cells.steps[cell], cells.states[cell]
            score = move_score(states, emissions, origin + step // 2, state, step % 2 == 1)
            weights[cell] = np.exp(min(max(score + transitions[step % 2, state], -200), 200))
        origin += cells.word_starts[example + 1] - cells.word_starts[example]


@kernel
def loss_gradients(
    lattice: Lattice,
    cells: Cells,
    wanted: Floats,
    examples: Ints,
    transitions: Floats,
    emissions: Floats,
    loss_config: LossConfig,
    transition_gradients: Floats,
) -> Floats:
    """Return the gradients of `concepts`, and add to those of `steps`. `wanted` is [cell].

    Where the wanted paths fall out of the beam, only the words up to there are learnt from. That,
    and `foresight`, teach a scorer to show its evidence early, so that a narrow beam is enough.
    """
    gradients, states = np.zeros(emissions.shape, np.float32), lattice.states
    beam, prefix_loss_weight, idle = loss_config
    last = 0
    for example in examples:
        first, last = last, last + cells.word_starts[example + 1] - cells.word_starts[example]
        own, own_gradients = emissions[first:last], gradients[first:last]
        own_cells = range(cells.starts[example], cells.starts[example + 1])
        aims = np.zeros(2 * (last - first))
        for cell in own_cells:
            step, state = cells.steps[cell], cells.states[cell]
            if wanted[cell] > _NEGLIGIBLE:
                score = move_score(states, own, step // 2, state, step % 2 == 1)
                aims[step] += wanted[cell] * (score + transitions[step % 2, state])
        for step in range(1, len(aims)):
            aims[step] += aims[step - 1]
        for step in range(len(aims) - 2 * _MOST_WORDS_LOST):
            aims[step] = np.inf

        trellis = search(lattice, transitions, own, np.empty((len(own), 0), np.float32), beam, aims)
        probabilities, reached = arc_probabilities(trellis), -1
        running = running_probabilities(trellis)
        for arc in range(len(probabilities)):
            step, state = signed(trellis.arcs[arc, STEP]), signed(trellis.arcs[arc, STATE])
            if state != CUT:
                gradient = probabilities[arc] + prefix_loss_weight * running[arc]
                credit_move(states, own_gradients, step // 2, state, step % 2 == 1, gradient)
                transition_gradients[step % 2, state] += gradient
                reached = step
        for cell in own_cells:
            step, state = signed(cells.steps[cell]), signed(cells.states[cell])
            if wanted[cell] > _NEGLIGIBLE and step <= reached:
                gradient = -wanted[cell] * (1 + prefix_loss_weight)
                credit_move(states, own_gradients, step // 2, state, step % 2 == 1, gradient)
                transition_gradients[step % 2, state] += gradient
    by_word = gradients.reshape(len(gradients), emissions.shape[1] * emissions.shape[2])
    for word in range(len(by_word)):
        for place in idle:
            by_word[word, place] = 0
    return gradients
