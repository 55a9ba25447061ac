"""Listwise learning to rank: the weights of a linear model that chooses among candidates.

Within each list, p = softmax(features @ weights), as in a conditional logit model or ListNet (Cao
et al. 2007). `fit_listwise` minimises a loss on p plus a Gaussian prior, by Newton's method:

    log loss       -log of the sum of p over the list's right candidates
    expected cost  the sum of p * cost, which is minimum-risk training (Smith and Eisner 2006)
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from hvparse.runtime.kernel import Flags, Floats, Ints

_NEWTON_STEPS = 20
_STEP_SIZES = (0.1, 0.4, 1, 3)
_TOLERANCE = 1e-6  # Of the loss, summed over the lists.


def softmax(scores: Floats) -> Floats:
    odds = np.exp(scores - scores.max())
    return np.asarray(odds / odds.sum())


class Lists(NamedTuple):
    """Candidates end to end. No list is empty."""

    sizes: Ints
    """[list]"""
    features: Floats
    """[candidate, column]"""
    right: Flags
    """[candidate]"""

    def only(self, chosen: Flags) -> "Lists":
        kept = np.repeat(chosen, self.sizes)
        return Lists(self.sizes[chosen], self.features[kept], self.right[kept])

    def totals(self, values: NDArray[Any], reduce: np.ufunc = np.add) -> NDArray[Any]:
        """[list]"""
        return np.asarray(reduce.reduceat(values, np.cumsum(self.sizes) - self.sizes))

    def probabilities(self, scores: Floats) -> Floats:
        """A softmax within each list."""
        odds = np.exp(scores - np.repeat(self.totals(scores, np.maximum), self.sizes))
        return np.asarray(odds / np.repeat(self.totals(odds), self.sizes))

    def centred(self, values: Floats, probabilities: Floats) -> Floats:
        """`values` [candidate, ...], less their expectation within each list."""
        means = self.totals((values.T * probabilities).T)
        return np.asarray(values - np.repeat(means, self.sizes, axis=0))

    def right_probabilities(self, scores: Floats) -> Floats:
        """[list]: the probability of its right candidates."""
        return self.totals(self.probabilities(scores) * self.right)

    def wins(self, scores: NDArray[Any]) -> Flags:
        """[list]: whether a right candidate comes first."""
        best_right = self.totals(np.where(self.right, scores, -np.inf), np.maximum)
        return np.asarray(best_right == self.totals(scores, np.maximum))


class LossTerms(NamedTuple):
    value: float
    gradients: Floats
    """[candidate]: by its score."""
    curvatures: Floats
    """[candidate]: its weight in the Hessian, or in a bound on it."""


Loss = Callable[[Lists, Floats], LossTerms]


def log_loss(lists: Lists, scores: Floats) -> LossTerms:
    """A list with no right candidate counts for nothing."""
    counts = lists.totals(lists.right, np.logical_or)
    counted = np.repeat(counts, lists.sizes)
    probabilities = lists.probabilities(scores)
    targets = lists.probabilities(np.where(lists.right | ~counted, scores, -np.inf))
    value = -np.log(lists.totals(probabilities * lists.right)[counts] + 1e-300).sum()
    return LossTerms(float(value), probabilities - targets, probabilities * counted)


def expected_cost(costs: Floats) -> Loss:
    """`costs` is [candidate]. This loss is not convex; absolute values bound its curvature."""

    def loss(lists: Lists, scores: Floats) -> LossTerms:
        probabilities = lists.probabilities(scores)
        gradients = probabilities * lists.centred(costs, probabilities)
        return LossTerms(float(probabilities @ costs), gradients, np.abs(gradients))

    return loss


def fit_listwise(
    lists: Lists, mean: Floats, spread: Floats, loss: Loss = log_loss, start: Floats | None = None
) -> Floats:
    """[column]: the MAP weights under a Gaussian prior, searching from its `mean` or from `start`.

    `spread` is the prior's standard deviations [column], or its covariance [column, column].
    """
    precision = np.diag(spread**-2.0) if spread.ndim == 1 else np.linalg.inv(spread)
    weights = mean if start is None else start
    if not len(lists.sizes):
        return weights.round(4)

    def objective(weights: Floats) -> LossTerms:
        terms = loss(lists, lists.features @ weights)
        penalty = (weights - mean) @ precision @ (weights - mean) / 2
        return terms._replace(value=terms.value + float(penalty))

    terms = objective(weights)
    for _ in range(_NEWTON_STEPS):
        centred = lists.centred(lists.features, lists.probabilities(lists.features @ weights))
        gradient = terms.gradients @ centred + precision @ (weights - mean)
        hessian = (centred.T * terms.curvatures) @ centred + precision
        step = np.linalg.solve(hessian, gradient)
        trials = [(objective(weights - size * step), size) for size in _STEP_SIZES]
        best, size = min(trials, key=lambda trial: trial[0].value)
        if not best.value < terms.value - _TOLERANCE:
            break
        terms = best
        weights = weights - size * step
    return weights.round(4)  # The last digits depend on the BLAS.


def cross_fitted_scores(lists: Lists, mean: Floats, spread: Floats, parts: int = 4) -> Floats:
    """[candidate]: its score under weights that were fitted without its list."""
    part_of = np.arange(len(lists.sizes)) % parts
    scores = np.empty(len(lists.right))
    for part in range(parts):
        own = np.repeat(part_of == part, lists.sizes)
        scores[own] = lists.features[own] @ fit_listwise(lists.only(part_of != part), mean, spread)
    return scores
