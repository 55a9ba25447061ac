"""From a parse's probability to the probability that it is right: Platt scaling (Platt 1999).

    confidence = sigmoid(odds_weight * logit(probability) + novelty_weight * novelty + bias)
                 * exp(-max(novelty - doubted_novelty, 0))

Novelty is how surprising the text is under the count features' trigram model, per word.
"""

import math
from typing import NamedTuple

import numpy as np

from hvparse.ml.listwise import Lists, fit_listwise
from hvparse.runtime.kernel import Flags, Floats, Ints, kernel, subroutine
from hvparse.semantic.rescore import count_features, events

_SMOOTHING = 1e-4  # Keeps the logit of a probability of one finite.
_NEW_CARRIER_COST = 8  # In nats.
_NEW_VALUE_WORD_COST = 4
_LENGTH_POWER = 0.75
_PRIOR_DEVIATIONS = np.array([0.3, 0.2, 0.7])  # Of the first three fields of a calibrator.
_LEAST_ODDS_WEIGHT = 0.1
# In-scope text is doubted, or refused, only beyond these shares of held-out text.
_UNDOUBTED = 0.95
_KEPT = 0.997


class Calibrator(NamedTuple):
    """The defaults are the prior, and serve a corpus that is too small to hold examples out."""

    odds_weight: float = 0.9
    novelty_weight: float = -0.05
    bias: float = 0.0
    doubted_novelty: float = 5.5
    """Past this, confidence falls away, as the text may be out of scope."""
    novelty_limit: float = 8.0
    """Past this, a text is refused."""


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


def fit_calibrator(
    probabilities: Floats, novelties: Floats, right: Flags, in_scope: Flags
) -> Calibrator:
    """From the best parses of held-out texts. Each argument is [text]."""
    prior = Calibrator()
    usual = novelties[in_scope] if in_scope.any() else np.zeros(1)
    doubted = max(prior.doubted_novelty, float(np.quantile(usual, _UNDOUBTED)))
    limit = max(doubted + 2, prior.novelty_limit, float(np.quantile(usual, _KEPT, method="higher")))

    # Logistic regression is a choice between a candidate with the features and one with none.
    features = np.zeros((len(right), 2, 3))
    features[:, 0] = np.column_stack(
        [list(map(logit, probabilities)), novelties, np.ones(len(right))]
    )
    outcomes = np.column_stack([right, ~right]).ravel()
    pairs = Lists(np.full(len(right), 2), features.reshape(-1, 3), outcomes)
    fitted = fit_listwise(pairs.only(novelties < doubted), np.array(prior[:3]), _PRIOR_DEVIATIONS)
    odds_weight, novelty_weight, bias = fitted.tolist()
    odds_weight = max(odds_weight, _LEAST_ODDS_WEIGHT)
    return Calibrator(odds_weight, novelty_weight, bias, round(doubted, 3), round(limit, 3))
