"""From a parse's probability to the probability that it is right: Platt scaling (Platt 1999).

    confidence = sigmoid(odds_weight * logit(probability) + novelty_weight * novelty + bias)
                 * exp(-max(novelty - doubted_novelty, 0))

Novelty is how surprising the text is under the count features' trigram model, per word.
"""

import math
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from hvparse.ml.listwise import Lists, fit_listwise
from hvparse.runtime.kernel import Flags, Floats, Ints, kernel, subroutine
from hvparse.semantic.rescore import count_features, events
from hvparse.trees.meaning import Meaning, outline

_SMOOTHING = 1e-4  # Keeps the logit of a probability of one finite.
_NEW_CARRIER_COST = 8  # In nats.
_NEW_VALUE_WORD_COST = 4
_LENGTH_POWER = 0.75
_PRIOR_DEVIATIONS = np.array([0.3, 0.1, 0.7, 1e-6])
_LEAST_ODDS_WEIGHT = 0.1
_NEVER = 1000.0  # More than any text's novelty.


class Calibrator(NamedTuple):
    """The defaults are the prior of `fit_calibrator`."""

    odds_weight: float = 0.9
    novelty_weight: float = -0.05
    bias: float = 0.0
    doubted_novelty: float = _NEVER
    novelty_limit: float = _NEVER
    """Past the first, confidence falls away; past the second, a text is refused. Only models of
    format 2 set them: later ones decide scope by the coverage check."""


@subroutine
def confidence(calibrator: Calibrator, probability: float, novelty: float) -> float:
    score = (
        calibrator.odds_weight * logit(probability)
        + calibrator.novelty_weight * novelty
        + calibrator.bias
    )
    in_scope = math.exp(min(calibrator.doubted_novelty - novelty, 0.0))
    return in_scope / (1 + math.exp(min(-score, 700.0)))


@subroutine
def logit(probability: float) -> float:
    return math.log((probability + _SMOOTHING) / (abs(1 - probability) + _SMOOTHING))


@kernel
def novelties_of(
    features: Floats, probabilities: Floats, starts: Ints, word_starts: Ints
) -> Floats:
    """[sentence]: by the `features` of its likeliest parse, or zero if it has none."""
    novelties = np.zeros(len(starts) - 1)
    for sentence in range(len(novelties)):
        best = starts[sentence]
        for parse in range(starts[sentence], starts[sentence + 1]):
            best = parse if probabilities[parse] > probabilities[best] else best
        if best == starts[sentence + 1]:
            continue
        surprise = (
            _NEW_CARRIER_COST * features[best, count_features.NEW_CARRIERS]
            + _NEW_VALUE_WORD_COST * features[best, count_features.NEW_VALUE_WORDS]
            + features[best, count_features.CARRIER_COUNT]
            - features[best, events.CARRIER_WORDS]
            - features[best, events.VALUE_WORDS]
            - features[best, events.SLOTS_IN_CONTEXT]
        )
        words = word_starts[sentence + 1] - word_starts[sentence]
        novelties[sentence] = surprise / (words + 1) ** _LENGTH_POWER
    return novelties


def prior_calibrator(meanings: Sequence[Meaning]) -> Calibrator:
    """For a corpus that is too small to hold examples out.

    The share of its meanings whose shape occurs once estimates how often a new text has a shape
    that it lacks (Good 1953). The parser's odds say nothing of those, so novelty counts for more.
    The coefficients were fitted on fifteen samples of 10 to 50 examples, from seven corpora.
    """
    shapes = Counter(outline(meaning, values=False) for meaning in meanings)
    unseen = math.sqrt(list(shapes.values()).count(1) / len(meanings))
    usual = Calibrator()
    return Calibrator(
        usual.odds_weight - 0.75 * unseen,
        usual.novelty_weight - 0.2 * unseen,
        usual.bias - 0.6 * unseen,  # So that a text as familiar as an example gains nothing.
    )


def fit_calibrator(
    probabilities: Floats, novelties: Floats, completeness: Floats, right: Flags
) -> Calibrator:
    """From the best parses of held-out texts. Each argument is [text].

    Confidence is later multiplied by sigmoid(`completeness`), so it is that product whose
    likelihood is maximised: as a choice among three outcomes, of which only the first is right.
    """
    features = np.zeros((len(right), 3, 4))  # The last feature is an offset, whose weight stays 1.
    logits = [logit(probability) for probability in probabilities]
    features[:, :2, :3] = np.column_stack([logits, novelties, np.ones(len(right))])[:, None]
    features[:, 0, 3] = -np.logaddexp(0, -completeness)  # The parse is the best one, and complete.
    features[:, 1, 3] = -np.logaddexp(0, completeness)  # It is the best one, but incomplete.
    outcomes = np.column_stack([right, ~right, ~right])
    choices = Lists(np.full(len(right), 3), features.reshape(-1, 4), outcomes.ravel())
    prior = np.array([*Calibrator()[:3], 1.0])
    odds_weight, novelty_weight, bias, _ = fit_listwise(choices, prior, _PRIOR_DEVIATIONS).tolist()
    return Calibrator(max(odds_weight, _LEAST_ODDS_WEIGHT), min(novelty_weight, 0.0), bias)
