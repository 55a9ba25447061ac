"""A batch's k-best parses with their probabilities, and the best parse of each sentence."""

from typing import NamedTuple

import numpy as np

from hvparse.lattice.parses import COARSE_KEY, Parses
from hvparse.runtime.kernel import Floats, Ints, kernel

# Columns of `ScoredParses.best`.
PROBABILITY = 0  # Of the best parse, or -1 if the sentence has none.
NOVELTY = 1
CONFIDENCE = 2
NEAR_DUPLICATES = 3  # How many other parses may turn out to have its meaning, once that is built.
BRACKETS_END = 4
_COLUMNS = 5

LEAST_DUPLICATE = 0.01
"""A parse that is less probable than this is not worth building to see if it is a duplicate."""


class ScoredParses(NamedTuple):
    best: Floats
    """[sentence, column]"""
    brackets: Ints
    """Those of each sentence's best parse, for Python to fetch in one go."""
    probabilities: Floats
    """[parse]: after rescoring, and before calibration."""
    features: Floats
    """[parse, feature]: what the rescorer went by."""
    parses: Parses


@kernel
def find_best(parses: Parses, probabilities: Floats, novelties: Floats) -> tuple[Floats, Ints]:
    """The first two fields of `ScoredParses`, with confidences that are not calibrated."""
    rows = np.empty((len(novelties), _COLUMNS))
    brackets = np.empty(parses.brackets.shape, np.int32)
    end = 0
    for sentence in range(len(rows)):
        own = range(parses.starts[sentence], parses.starts[sentence + 1])
        best = -1
        probability = -1.0
        for parse in own:
            if probabilities[parse] > probability:
                best = parse
                probability = probabilities[parse]
        near_duplicates = 0
        if best >= 0:
            for parse in own:
                alike = parses.keys[parse, COARSE_KEY] == parses.keys[best, COARSE_KEY]
                near_duplicates += (
                    alike and parse != best and probabilities[parse] >= LEAST_DUPLICATE
                )
            for bracket in range(parses.bracket_starts[best], parses.bracket_starts[best + 1]):
                for column in range(parses.brackets.shape[1]):
                    brackets[end, column] = parses.brackets[bracket, column]
                end += 1
        rows[sentence, PROBABILITY] = probability
        rows[sentence, NOVELTY] = novelties[sentence]
        rows[sentence, CONFIDENCE] = min(probability, 1.0)
        rows[sentence, NEAR_DUPLICATES] = near_duplicates
        rows[sentence, BRACKETS_END] = end
    return rows, brackets[:end]
