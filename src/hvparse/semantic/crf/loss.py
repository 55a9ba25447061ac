"""The loss, log Z(free) - log Z(constrained), as slopes that any scorer can learn from."""

from typing import NamedTuple

import numpy as np

from hvparse.lattice.graph import STATE
from hvparse.lattice.moves import Lattice, credit_move, move_score
from hvparse.lattice.trellis import CUT, STEP, arc_probabilities, search
from hvparse.work.kernel import Floats, Ints, kernel, signed

_NEGLIGIBLE = 1e-4


class Cells(NamedTuple):
    """The moves that agree with each example's meaning."""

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
    word_starts: Ints,
    steps: Floats,
    concepts: Floats,
    weights: Floats,
) -> None:
    """Fill in the `weights` [cell] of some examples, from their scores."""
    for number in range(len(examples)):
        origin = word_starts[number] - word_starts[0]
        for cell in range(cells.starts[examples[number]], cells.starts[examples[number] + 1]):
            step, state = cells.steps[cell], cells.states[cell]
            score = move_score(states, concepts, origin + step // 2, state, step % 2 == 1)
            weights[cell] = np.exp(min(max(score + steps[step % 2, state], -200), 200))


@kernel
def find_slopes(
    lattice: Lattice,
    cells: Cells,
    wanted: Floats,
    examples: Ints,
    word_starts: Ints,
    steps: Floats,
    concepts: Floats,
    beam: float,
    step_slopes: Floats,
) -> Floats:
    """Return the slopes of `concepts`, and add to those of `steps`. `wanted` is [cell].

    Where the wanted paths fall out of the beam, only the words up to there are learnt from. That
    teaches a scorer to show its evidence early, so that a narrow beam is enough.
    """
    slopes, states = np.zeros(concepts.shape, np.float32), lattice.states
    for number in range(len(examples)):
        first, last = word_starts[number] - word_starts[0], word_starts[number + 1] - word_starts[0]
        own, own_slopes = concepts[first:last], slopes[first:last]
        own_cells = range(cells.starts[examples[number]], cells.starts[examples[number] + 1])
        aims = np.zeros(last - first + 1)
        for cell in own_cells:
            step, state = cells.steps[cell], cells.states[cell]
            if wanted[cell] > _NEGLIGIBLE:
                score = (
                    move_score(states, own, step // 2, state, step % 2 == 1)
                    + steps[step % 2, state]
                )
                aims[(step + 1) // 2] += wanted[cell] * score
        for word in range(1, len(aims)):
            aims[word] += aims[word - 1]

        trellis = search(lattice, steps, own, np.empty((len(own), 0), np.float32), beam, aims)
        probabilities, reached = arc_probabilities(trellis), -1
        for arc in range(len(probabilities)):
            step, state = signed(trellis.arcs[arc, STEP]), signed(trellis.arcs[arc, STATE])
            if state != CUT:
                credit_move(states, own_slopes, step // 2, state, step % 2 == 1, probabilities[arc])
                step_slopes[step % 2, state] += probabilities[arc]
                reached = step
        for cell in own_cells:
            step, state = cells.steps[cell], cells.states[cell]
            if wanted[cell] > _NEGLIGIBLE and step <= reached:
                credit_move(states, own_slopes, step // 2, state, step % 2 == 1, -wanted[cell])
                step_slopes[step % 2, state] -= wanted[cell]
    return slopes
