"""The weights with which the first stage's and the experts' scores are summed."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from hvparse.runtime.kernel import Floats

PREFERENCE = 5.0  # Each error makes a candidate this much less of a target, in log-odds.
_SOFTNESS = 0.02  # Keeps the expected errors smooth, where sharp choices would fit noise.
ENOUGH_LISTS = 250
# Pull towards the first stage alone. With too few lists, an expert's gain is mostly chance.
_DOUBT, _DOUBT_OF_FEW = 0.2, 10.0
_STEPS = 20


class Mixture(NamedTuple):
    weights: Floats  # [column]
    loss: float  # Expected errors in a list, with the penalties. Lower is better.


def softmax(scores: Floats) -> Floats:
    odds = np.exp(scores - scores.max())
    return np.asarray(odds / odds.sum())


class _Lists:
    """The candidates of many lists, end to end."""

    def __init__(self, evidence: Sequence[Floats], errors: Sequence[Floats]) -> None:
        self.sizes = np.array([len(each) for each in errors])
        self.starts = np.cumsum(self.sizes) - self.sizes
        self.evidence, self.errors = np.concatenate(evidence), np.concatenate(errors)

    def spread_out(self, reduce: np.ufunc, values: Floats) -> Floats:
        """Reduce within each list, and give the outcome to each of its candidates."""
        return np.repeat(reduce.reduceat(values, self.starts), self.sizes, axis=0)

    def softmax(self, scores: Floats) -> Floats:
        odds = np.exp(scores - self.spread_out(np.maximum, scores))
        return np.asarray(odds / self.spread_out(np.add, odds))

    def centre(self, values: Floats, shares: Floats) -> Floats:
        return np.asarray(values - self.spread_out(np.add, (values.T * shares).T))

    def moments(self, centred: Floats, shares: Floats) -> Floats:
        return np.asarray((centred.T * shares) @ centred / len(self.sizes))


def fit_mixture(evidence: Sequence[Floats], errors: Sequence[Floats]) -> Mixture:
    """evidence: for each list, [candidate, column] with the first stage's score in column 0.

    The weights' direction minimises the expected errors. Their size then makes the best
    candidates likeliest, which calibrates the probabilities.
    """
    lists = _Lists(evidence, errors)
    even = lists.softmax(np.zeros(len(lists.errors)))
    covariance = lists.moments(lists.centre(lists.evidence, even), even)
    strength = _DOUBT + _DOUBT_OF_FEW * max(1 - len(errors) / ENOUGH_LISTS, 0) ** 2
    doubt = np.diag(covariance.diagonal() + 1e-6) * strength / len(errors)
    home = np.eye(len(covariance))[0]

    def loss(weights: Floats) -> float:
        expected = lists.softmax(lists.evidence @ weights) @ lists.errors / len(errors)
        away = weights - home
        return float(
            expected + (_SOFTNESS * weights @ covariance @ weights + away @ doubt @ away) / 2
        )

    weights = home
    for _ in range(_STEPS):
        shares = lists.softmax(lists.evidence @ weights)
        centred, regret = lists.centre(lists.evidence, shares), lists.centre(lists.errors, shares)
        slope = (shares * regret) @ centred / len(errors)
        slope += _SOFTNESS * covariance @ weights + doubt @ (weights - home)
        # The loss is not convex; absolute values bound its curvature.
        curvature = lists.moments(centred, shares * np.abs(regret)) + _SOFTNESS * covariance + doubt
        step = np.linalg.solve(curvature, slope)
        weights = min((weights - size * step for size in (0.25, 1, 3)), key=loss)
    return Mixture(weights * _sharpness(lists, lists.evidence @ weights), loss(weights))


def _sharpness(lists: _Lists, scores: Floats) -> float:
    """The factor on `scores` that gives the best candidates the most likelihood."""

    def likelihood(factor: float) -> float:
        best = np.add.reduceat(lists.softmax(factor * scores) * (lists.errors == 0), lists.starts)
        return float(np.log(best + 1e-9).sum() - np.log(factor) ** 2)

    factors = np.geomspace(1 / 8, 8, 37)
    return float(factors[np.argmax([likelihood(factor) for factor in factors])])
