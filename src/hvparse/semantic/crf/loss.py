"""The loss, log Z(free) - log Z(constrained), as slopes that any scorer can learn from."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from hvparse.lattice.graph import STATE
from hvparse.lattice.moves import Lattice, credit_move, move_score
from hvparse.lattice.trellis import CUT, STEP, arc_probabilities, running_probabilities, search
from hvparse.work.kernel import Floats, Ints, kernel, signed

_NEGLIGIBLE = 1e-4
_MOST_WORDS_LOST = 30  # Or a long text would be learnt a few words a pass.

Loss = Callable[[Floats], Floats]
"""From a batch's scores [word, unit, part] to their slopes."""


class Aim(NamedTuple):
    beam: float
    foresight: float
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
    states: Ints, cells: Cells, examples: Ints, steps: Floats, concepts: Floats, weights: Floats
) -> None:
    """Fill in the `weights` [cell] of some examples, from their scores."""
    origin = 0
    for example in examples:
        for cell in range(cells.starts[example], cells.starts[example + 1]):
            step, state = cells.steps[cell], cells.states[cell]
            score = move_score(states, concepts, origin + step // 2, state, step % 2 == 1)
            weights[cell] = np.exp(min(max(score + steps[step % 2, state], -200), 200))
        origin += cells.word_starts[example + 1] - cells.word_starts[example]


@kernel
def find_slopes(
    lattice: Lattice,
    cells: Cells,
    wanted: Floats,
    examples: Ints,
    steps: Floats,
    concepts: Floats,
    aim: Aim,
    step_slopes: Floats,
) -> Floats:
    """Return the slopes of `concepts`, and add to those of `steps`. `wanted` is [cell].

    Where the wanted paths fall out of the beam, only the words up to there are learnt from. That,
    and `foresight`, teach a scorer to show its evidence early, so that a narrow beam is enough.
    """
    slopes, states = np.zeros(concepts.shape, np.float32), lattice.states
    beam, foresight, idle = aim
    last = 0
    for example in examples:
        first, last = last, last + cells.word_starts[example + 1] - cells.word_starts[example]
        own, own_slopes = concepts[first:last], slopes[first:last]
        own_cells = range(cells.starts[example], cells.starts[example + 1])
        aims = np.zeros(2 * (last - first))
        for cell in own_cells:
            step, state = cells.steps[cell], cells.states[cell]
            if wanted[cell] > _NEGLIGIBLE:
                score = move_score(states, own, step // 2, state, step % 2 == 1)
                aims[step] += wanted[cell] * (score + steps[step % 2, state])
        for step in range(1, len(aims)):
            aims[step] += aims[step - 1]
        for step in range(len(aims) - 2 * _MOST_WORDS_LOST):
            aims[step] = np.inf

        trellis = search(lattice, steps, own, np.empty((len(own), 0), np.float32), beam, aims)
        probabilities, reached = arc_probabilities(trellis), -1
        running = running_probabilities(trellis)
        for arc in range(len(probabilities)):
            step, state = signed(trellis.arcs[arc, STEP]), signed(trellis.arcs[arc, STATE])
            if state != CUT:
                slope = probabilities[arc] + foresight * running[arc]
                credit_move(states, own_slopes, step // 2, state, step % 2 == 1, slope)
                step_slopes[step % 2, state] += slope
                reached = step
        for cell in own_cells:
            step, state = signed(cells.steps[cell]), signed(cells.states[cell])
            if wanted[cell] > _NEGLIGIBLE and step <= reached:
                slope = -wanted[cell] * (1 + foresight)
                credit_move(states, own_slopes, step // 2, state, step % 2 == 1, slope)
                step_slopes[step % 2, state] += slope
    by_word = slopes.reshape(len(slopes), concepts.shape[1] * concepts.shape[2])
    for word in range(len(by_word)):
        for place in idle:
            by_word[word, place] = 0
    return slopes
