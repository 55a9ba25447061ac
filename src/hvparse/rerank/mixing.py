"""The weights with which the first stage's and the experts' scores are summed.

Their direction minimises the expected errors on held-out lists (minimum-risk training). Their size
then makes the best candidates likeliest (temperature scaling), which calibrates the probabilities.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from hvparse.ml.listwise import Lists, expected_cost, fit_listwise
from hvparse.runtime.kernel import Floats

ENOUGH_LISTS = 250
# A penalty on the variance of the scores keeps the risk smooth; sharp choices would fit noise.
_SMOOTHING = 0.02
# The pull towards the first stage alone. With too few lists, an expert's gain is mostly chance.
_SHRINKAGE = 0.2
_SHRINKAGE_OF_FEW = 10.0
_INVERSE_TEMPERATURES = np.geomspace(1 / 8, 8, 37)


class Mixture(NamedTuple):
    weights: Floats  # [column]
    loss: float  # Expected errors in a list, with the penalties. Lower is better.


def fit_mixture(evidence: Sequence[Floats], errors: Sequence[Floats]) -> Mixture:
    """For each list: its scores [candidate, column], the first stage's first; and its errors."""
    costs = np.concatenate(errors)
    lists = Lists(np.array([len(own) for own in errors]), np.concatenate(evidence), costs == 0)
    count = len(errors)
    uniform = lists.probabilities(np.zeros(len(costs)))
    centred = lists.centred(lists.features, uniform)
    covariance = (centred.T * uniform) @ centred / count

    # The two quadratic penalties make one Gaussian prior.
    smoothing = _SMOOTHING * count * covariance
    strength = _SHRINKAGE + _SHRINKAGE_OF_FEW * max(1 - count / ENOUGH_LISTS, 0) ** 2
    shrinkage = strength * np.diag(covariance.diagonal() + 1e-6)
    first_stage_alone = np.eye(len(covariance))[0]
    prior_covariance = np.linalg.inv(smoothing + shrinkage)
    prior_mean = prior_covariance @ shrinkage @ first_stage_alone
    risk = expected_cost(costs)
    weights = fit_listwise(lists, prior_mean, prior_covariance, risk, start=first_stage_alone)

    scores = lists.features @ weights
    away = weights - first_stage_alone
    penalty = (weights @ smoothing @ weights + away @ shrinkage @ away) / 2
    loss = (risk(lists, scores).value + penalty) / count
    return Mixture(weights * _inverse_temperature(lists, scores), float(loss))


def _inverse_temperature(lists: Lists, scores: Floats) -> float:
    def log_posterior(factor: float) -> float:
        return float(
            np.log(lists.right_probabilities(factor * scores) + 1e-9).sum() - np.log(factor) ** 2
        )

    return float(max(_INVERSE_TEMPERATURES, key=log_posterior))
