"""What training learnt from held-out parses: how to rerank, how sure to be, and when to refuse."""

import math
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from hvparse.runtime.kernel import Floats, Ints, kernel, subroutine
from hvparse.semantic.rescore import count_features as count_features
from hvparse.semantic.rescore import events
from hvparse.semantic.rescore.count_features import CountFeatures

if TYPE_CHECKING:
    from hvparse.semantic.rescore.hidden import HiddenExpert

# A reading's evidence is the census's columns, and then these.
FIRST_STAGE, HVS, HIDDEN = range(count_features.COLUMNS, count_features.COLUMNS + 3)
COLUMNS = HIDDEN + 1
_UNSURE = 1e-4

Scale = tuple[float, float, float, float]


@dataclass(frozen=True)
class Rescorer:
    count_features: CountFeatures
    weights: Floats
    """[column]"""
    hvs_share: float = 0.0
    """The HVS model's weight in the first stage. At zero it is not consulted at all."""
    hidden: "HiddenExpert | None" = None
    calibration: tuple[float, float, float] = (0.9, -0.05, 0.0)
    """The log-odds of being right, from those of the reading, the text's novelty, and one."""
    doubted_novelty: float = 5.5
    """Past this, confidence falls away, as the text may be out of scope."""
    novelty_limit: float = 8.0
    """Past this, a text is refused."""

    @property
    def scale(self) -> Scale:
        by_odds, by_novelty, bias = map(float, self.calibration)
        return by_odds, by_novelty, bias, float(self.doubted_novelty)


@subroutine
def confidence(scale: Scale, share: float, novelty: float) -> float:
    """The chance that a reading with this share is right."""
    by_odds, by_novelty, bias, doubted = scale
    odds = by_odds * log_odds(share) + by_novelty * novelty + bias
    return math.exp(min(doubted - novelty, 0.0)) / (1 + math.exp(min(-odds, 700.0)))


@subroutine
def log_odds(share: float) -> float:
    return math.log((share + _UNSURE) / (abs(1 - share) + _UNSURE))


@kernel
def novelty_of(evidence: Floats, words: int) -> float:
    """How unlike training a text is, given its best reading's evidence."""
    new = 8 * evidence[count_features.NEW_CARRIERS] + 4 * evidence[count_features.NEW_VALUE_WORDS]
    familiar = evidence[events.CARRIERS] + evidence[events.VALUES] + evidence[events.FRAMES]
    return float((new + evidence[count_features.CARRIER_COUNT] - familiar) / (words + 1) ** 0.75)


@kernel
def weigh(
    evidence: Floats, weights: Floats, starts: Ints, probabilities: Floats, word_starts: Ints
) -> tuple[Floats, Floats]:
    """The readings' `probabilities`, shared out anew within each sentence; and its novelty."""
    shares, novelties = np.zeros(len(evidence)), np.zeros(len(starts) - 1)
    for sentence in range(len(novelties)):
        best, listed, total = starts[sentence], 0.0, 0.0
        for parse in range(starts[sentence], starts[sentence + 1]):
            listed += probabilities[parse]
            evidence[parse, FIRST_STAGE] = np.log(probabilities[parse] + 1e-300)
            for column in range(COLUMNS):
                shares[parse] += evidence[parse, column] * weights[column]
            best = parse if shares[parse] > shares[best] else best
        if best < starts[sentence + 1]:
            top, words = shares[best], word_starts[sentence + 1] - word_starts[sentence]
            novelties[sentence] = novelty_of(evidence[best], words)
            for parse in range(starts[sentence], starts[sentence + 1]):
                shares[parse] = np.exp(shares[parse] - top)
                total += shares[parse]
            for parse in range(starts[sentence], starts[sentence + 1]):
                shares[parse] *= listed / total
    return shares, novelties
