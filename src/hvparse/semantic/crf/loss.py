"""The CRF's loss, as gradients that any scorer can learn from.

A CRF (Lafferty, McCallum and Pereira 2001) with a latent alignment (Quattoni et al. 2007):

    loss = log Z(every path) - log Z(the paths that agree with the meaning)

Its gradient for a move is the move's posterior in the free lattice, less its posterior in the
constrained one. Forward-backward gives both; the first is taken within a beam. Two things fit the
scorers to that beam. Where the gold paths fall out of it, the later words are not learnt from (the
early update of Collins and Roark 2004). And a prefix loss is paid at every step, for not being
ahead there.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from hvparse.lattice.graph import STATE
from hvparse.lattice.moves import Lattice, credit_move, move_score
from hvparse.lattice.trellis import CUT, STEP, arc_probabilities, beam_search, prefix_probabilities
from hvparse.runtime.kernel import Floats, Ints, kernel, signed

_NEGLIGIBLE = 1e-4
_MOST_WORDS_LOST = 30  # To an early update. Or a long text would be learnt a few words an epoch.


class Loss(NamedTuple):
    """Of one batch."""

    gradients: Callable[[Floats], Floats]
    """From its emissions [word, unit, part] to their gradients."""
    units: Ints | None = None
    """Those that the emissions should have, if a shortlist leaves some out."""


class LossConfig(NamedTuple):
    beam: float
    prefix_loss_weight: float
    frozen: Ints
    """Flat indices in a word's emissions [unit, part], which get no gradient."""


class Cells(NamedTuple):
    """The moves that agree with each example's meaning."""

    word_starts: Ints
    """[example + 1]"""
    starts: Ints
    """[example + 1]"""
    steps: Ints
    """[cell]: counted in its own example. Word t is pushed at step 2t, and popped at 2t + 1."""
    states: Ints
    """[cell]"""


@kernel
def weigh_cells(
    states: Ints,
    cells: Cells,
    examples: Ints,
    transitions: Floats,
    emissions: Floats,
    weights: Floats,
) -> None:
    """Fill in the `weights` [cell] of some examples with the exponentials of their scores."""
    origin = 0
    for example in examples:
        for cell in range(cells.starts[example], cells.starts[example + 1]):
            step = cells.steps[cell]
            state = cells.states[cell]
            score = move_score(states, emissions, origin + step // 2, state, step % 2 == 1)
            weights[cell] = np.exp(min(max(score + transitions[step % 2, state], -200), 200))
        origin += cells.word_starts[example + 1] - cells.word_starts[example]


@kernel
def loss_gradients(
    lattice: Lattice,
    cells: Cells,
    posteriors: Floats,
    examples: Ints,
    transitions: Floats,
    emissions: Floats,
    config: LossConfig,
    transition_gradients: Floats,
) -> Floats:
    """Return the gradients of the `emissions`, and add to `transition_gradients`.

    `posteriors` [cell] are those of the constrained lattice.
    """
    gradients = np.zeros(emissions.shape, np.float32)
    states = lattice.states
    last = 0
    for example in examples:
        first = last
        last += cells.word_starts[example + 1] - cells.word_starts[example]
        own = emissions[first:last]
        own_gradients = gradients[first:last]
        own_cells = range(cells.starts[example], cells.starts[example + 1])
        gold_scores = np.zeros(2 * (last - first))  # Expected, up to each step.
        for cell in own_cells:
            if posteriors[cell] > _NEGLIGIBLE:
                step = cells.steps[cell]
                state = cells.states[cell]
                score = move_score(states, own, step // 2, state, step % 2 == 1)
                gold_scores[step] += posteriors[cell] * (score + transitions[step % 2, state])
        for step in range(1, len(gold_scores)):
            gold_scores[step] += gold_scores[step - 1]
        for step in range(len(gold_scores) - 2 * _MOST_WORDS_LOST):
            gold_scores[step] = np.inf

        no_columns = np.empty((len(own), 0), np.float32)
        trellis = beam_search(lattice, transitions, own, no_columns, config.beam, gold_scores)
        probabilities = arc_probabilities(trellis)
        of_prefixes = prefix_probabilities(trellis)
        last_step = -1
        for arc in range(len(probabilities)):
            step = signed(trellis.arcs[arc, STEP])
            state = signed(trellis.arcs[arc, STATE])
            if state != CUT:
                gradient = probabilities[arc] + config.prefix_loss_weight * of_prefixes[arc]
                credit_move(states, own_gradients, step // 2, state, step % 2 == 1, gradient)
                transition_gradients[step % 2, state] += gradient
                last_step = step
        for cell in own_cells:
            step = signed(cells.steps[cell])
            state = signed(cells.states[cell])
            if posteriors[cell] > _NEGLIGIBLE and step <= last_step:
                gradient = -posteriors[cell] * (1 + config.prefix_loss_weight)
                credit_move(states, own_gradients, step // 2, state, step % 2 == 1, gradient)
                transition_gradients[step % 2, state] += gradient
    by_word = gradients.reshape(len(gradients), emissions.shape[1] * emissions.shape[2])
    for word in range(len(by_word)):
        for index in config.frozen:
            by_word[word, index] = 0
    return gradients
