"""Fitting the weights with which one of several candidates is chosen."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from hvparse.runtime.kernel import Flags, Floats, Ints

_NEWTON_STEPS = 12


class Lists(NamedTuple):
    """Candidates end to end. No list is empty."""

    sizes: Ints
    """[list]"""
    evidence: Floats
    """[candidate, column]"""
    right: Flags

    def only(self, chosen: Flags) -> "Lists":
        kept = np.repeat(chosen, self.sizes)
        return Lists(self.sizes[chosen], self.evidence[kept], self.right[kept])

    def totals(self, values: NDArray[Any], reduce: np.ufunc = np.add) -> NDArray[Any]:
        """[list]"""
        return np.asarray(reduce.reduceat(values, np.cumsum(self.sizes) - self.sizes))

    def shares(self, scores: Floats) -> Floats:
        """A softmax within each list."""
        odds = np.exp(scores - np.repeat(self.totals(scores, np.maximum), self.sizes))
        return np.asarray(odds / np.repeat(self.totals(odds), self.sizes))

    def chances(self, scores: Floats) -> Floats:
        """[list]: how much goes to its right candidates."""
        return self.totals(self.shares(scores) * self.right)

    def wins(self, scores: NDArray[Any]) -> Flags:
        """[list]: whether a right candidate comes first."""
        best_right = self.totals(np.where(self.right, scores, -np.inf), np.maximum)
        return np.asarray(best_right == self.totals(scores, np.maximum))


def fit_listwise(lists: Lists, usual: Floats, spread: Floats) -> Floats:
    """[column]: the likeliest weights, under a normal prior around the `usual` ones."""
    lists = lists.only(lists.totals(lists.right, np.logical_or))
    weights, evidence = usual, lists.evidence

    def loss(weights: Floats) -> float:
        away = (weights - usual) / spread
        return float(away @ away / 2 - np.log(lists.chances(evidence @ weights) + 1e-300).sum())

    for _ in range(_NEWTON_STEPS if len(evidence) else 0):
        scores = evidence @ weights
        shares, wanted = lists.shares(scores), lists.shares(np.where(lists.right, scores, -np.inf))
        centred = evidence - np.repeat(
            lists.totals(evidence * shares[:, None]), lists.sizes, axis=0
        )
        gradient = (weights - usual) / spread**2 - wanted @ centred
        step = np.linalg.solve((centred.T * shares) @ centred + np.diag(spread**-2.0), gradient)
        weights = min((weights - size * step for size in (0, 0.1, 0.4, 1)), key=loss)
    return weights.round(4)  # The last digits depend on the BLAS.


def cross_fitted_scores(lists: Lists, usual: Floats, spread: Floats, parts: int = 4) -> Floats:
    """[candidate]: its score under weights that were fitted without its list."""
    part_of, scores = np.arange(len(lists.sizes)) % parts, np.empty(len(lists.right))
    for part in range(parts):
        own = np.repeat(part_of == part, lists.sizes)
        scores[own] = lists.evidence[own] @ fit_listwise(lists.only(part_of != part), usual, spread)
    return scores
