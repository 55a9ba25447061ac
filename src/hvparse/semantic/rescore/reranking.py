"""Reranking a sentence's n-best parses with a log-linear model (Charniak and Johnson 2005).

    P(parse | list) = softmax over the list of (weights . features(parse))

The features are the count features, the first stage's log-probability, and the scores of the HVS
model and the hidden-variable model where those are used.
"""

from typing import NamedTuple

import numpy as np

from hvparse.runtime.kernel import Floats, Ints, kernel
from hvparse.semantic.rescore import count_features, events

FIRST_STAGE, HVS, HIDDEN = range(count_features.COLUMNS, count_features.COLUMNS + 3)
COLUMNS = HIDDEN + 1


class Prior(NamedTuple):
    """A weight's normal prior: its value on most corpora, and by how much one may differ."""

    mean: float
    deviation: float


_PRIORS = {
    events.CARRIER_WORDS: Prior(0.07, 0.05),
    events.VALUE_WORDS: Prior(0.1, 0.1),
    events.SLOTS_IN_CONTEXT: Prior(0.03, 0.05),
    events.SIBLING_ORDER: Prior(0.0, 0.1),
    events.SIBLING_SETS: Prior(0.3, 0.15),
    events.SIBLING_PAIRS: Prior(0.08, 0.15),
    events.REPEATED_SLOTS: Prior(0.3, 0.15),
    events.MISSING_SLOTS: Prior(0.15, 0.2),
    events.KNOWN_VALUES: Prior(0.2, 0.2),
    count_features.CONCEPT_COUNT: Prior(0.0, 0.2),
    count_features.CARRIER_COUNT: Prior(-0.1, 0.2),
    count_features.NEW_CARRIERS: Prior(-0.1, 0.1),
    count_features.NEW_VALUE_WORDS: Prior(0.0, 0.1),
    FIRST_STAGE: Prior(0.6, 0.2),
    HVS: Prior(0.0, 0.2),
    HIDDEN: Prior(0.0, 0.4),
}
PRIOR_WEIGHTS = np.array([_PRIORS[column].mean for column in range(COLUMNS)])
PRIOR_DEVIATIONS = np.array([_PRIORS[column].deviation for column in range(COLUMNS)])


@kernel
def rerank(features: Floats, weights: Floats, starts: Ints, probabilities: Floats) -> Floats:
    """[parse]: the first stage's `probabilities`, shared out anew within each sentence's list.

    What the first stage left to unlisted parses stays theirs. Fills in `FIRST_STAGE` of `features`.
    """
    shares = np.zeros(len(features))
    for sentence in range(len(starts) - 1):
        parses = range(starts[sentence], starts[sentence + 1])
        listed = total = 0.0
        best_score = -np.inf
        for parse in parses:
            listed += probabilities[parse]
            features[parse, FIRST_STAGE] = np.log(probabilities[parse] + 1e-300)
            for column in range(COLUMNS):
                shares[parse] += features[parse, column] * weights[column]
            best_score = max(best_score, shares[parse])
        for parse in parses:
            shares[parse] = np.exp(shares[parse] - best_score)
            total += shares[parse]
        for parse in parses:
            shares[parse] *= listed / total
    return shares
