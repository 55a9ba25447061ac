"""Conditional distributions, smoothed by interpolation through ever coarser contexts.

    P(outcome | context) = weight * relative frequency + (1 - weight) * P(outcome | coarser context)

A context's weight is seen / (seen + smoothing * novelty), where an outcome seen n times adds 1/n
to novelty. So the weight is high for a closed class of words and low for an open one.
This is Witten-Bell smoothing (1991) with a soft count of types. `smoothing` is one number a level,
fitted on held-out counts, as in the deleted interpolation of Jelinek and Mercer (1980).
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from hvparse.runtime.kernel import Floats, Ints

_FITTING_ROUNDS = 8
_OVER_RELAXATION = 1.5  # EM's own steps fall short.


class Contexts:
    """Level 0 is no context; each of `keys` [condition] splits the level before it."""

    def __init__(self, keys: Sequence[Ints]) -> None:
        current = np.zeros(len(keys[0]), dtype=np.int64)
        chains = [current]
        coarser = [0]
        levels = [0]
        for level, key in enumerate(keys, start=1):
            size = int(key.max()) + 1
            parts, part_of = np.unique(current * size + key, return_inverse=True)
            wholes = parts // size
            # A context that splits nothing would only count the same data twice.
            splits = np.bincount(wholes)[wholes] > 1
            numbers = np.where(splits, len(coarser) + np.cumsum(splits) - 1, wholes)
            coarser += wholes[splits].tolist()
            levels += [level] * int(splits.sum())
            current = numbers[part_of]
            chains.append(np.where(splits[part_of], current, -1))
        self.chains: Ints = np.array(chains)
        """[level, condition]: its context, or -1 where that level adds nothing."""
        self.finest: Ints = current
        self.coarser: Ints = np.array(coarser)
        self.levels: Ints = np.array(levels)


class Estimate(NamedTuple):
    own: Floats
    """[pair]: the weighted relative frequency of an outcome in a context."""
    passed: Floats
    """[context]: the back-off weight, which goes to the coarser context."""


class Distribution:
    """P(outcome | condition) for a fixed list of observations, whose counts may change."""

    def __init__(
        self,
        contexts: Contexts,
        conditions: Ints,
        outcomes: Ints,
        choices: int,
        levels: int | None = None,
    ) -> None:
        """Only the coarsest `levels` are used, if that is given."""
        self._contexts = contexts
        self._choices = choices
        events, self._event_of = np.unique(conditions * choices + outcomes, return_inverse=True)
        self._unit_smoothing = np.ones(len(contexts.chains))
        self._event_count = len(events)
        conditions, outcomes = np.divmod(events, choices)
        # A link joins an event to one of its contexts. Links are listed by level.
        chains = contexts.chains[:levels, conditions]
        link_levels, self._link_events = np.nonzero(chains >= 0)
        self._link_contexts = chains[link_levels, self._link_events]
        bounds = np.searchsorted(link_levels, np.arange(link_levels.max(initial=-1) + 2))
        self._by_level = list(map(slice, bounds[:-1], bounds[1:]))
        size = len(contexts.coarser)
        pairs, self._link_pairs = np.unique(
            outcomes[self._link_events] * size + self._link_contexts, return_inverse=True
        )
        self.pair_outcomes, self.pair_contexts = np.divmod(pairs, size)

    def tally(self, counts: Floats) -> Floats:
        """[event]: the summed counts of equal observations."""
        return sum_by(self._event_of, counts, self._event_count)

    def estimate(self, tally: Floats, smoothing: Floats | float) -> Estimate:
        size = len(self._contexts.coarser)
        counts = sum_by(self._link_pairs, tally[self._link_events], len(self.pair_contexts))
        novelty = sum_by(self.pair_contexts, np.minimum(counts, 1 / np.maximum(counts, 1)), size)
        spare = (smoothing * self._unit_smoothing)[self._contexts.levels] * novelty
        totals = sum_by(self.pair_contexts, counts, size) + spare
        unseen = totals == 0
        totals[unseen] = 1.0
        spare[unseen] = 1.0
        return Estimate(counts / totals[self.pair_contexts], spare / totals)

    def probabilities(self, estimate: Estimate) -> Floats:
        """One for each observation."""
        return self._interpolate(estimate)[0][self._event_of]

    def fit_smoothing(self, splits: Sequence[tuple[Floats, Floats]]) -> Floats:
        """The smoothing [level] that best predicts each pair's second tally from its first."""
        smoothing = self._unit_smoothing.copy()
        for _ in range(_FITTING_ROUNDS):
            # EM, with a Newton step on log smoothing. The prior is one observation that a level
            # kept and one that it passed on, which holds it near 1 while held-out data is scarce.
            prior = smoothing / (1 + smoothing)
            gradient = 1 - 2 * prior
            curvature = 2 * prior * (1 - prior)
            for training, held_out in splits:
                estimate = self.estimate(training, smoothing)
                total, own = self._interpolate(estimate)
                reaching = held_out.copy()
                share = held_out / total
                for level, links in reversed(list(enumerate(self._by_level))):
                    events = self._link_events[links]
                    passed = estimate.passed[self._link_contexts[links]]
                    kept = share[events] * own[links]
                    expected = reaching[events] * (1 - passed)
                    gradient[level] += (expected - kept).sum()
                    curvature[level] += (expected * passed).sum()
                    reaching[events] -= kept
                    share[events] *= passed
            smoothing *= np.exp(np.clip(_OVER_RELAXATION * gradient / curvature, -1.5, 1.5))
        return smoothing

    def _interpolate(self, estimate: Estimate) -> tuple[Floats, Floats]:
        """The probability [event], and each context's own part of it [link]."""
        total = np.full(self._event_count, 1.0 / self._choices)
        own = estimate.own[self._link_pairs]
        passed = estimate.passed[self._link_contexts]
        for links in self._by_level:
            events = self._link_events[links]
            total[events] = own[links] + passed[links] * total[events]
        return total, own


def sum_by(groups: Ints, amounts: Floats, size: int) -> Floats:
    return np.bincount(groups, amounts, size).astype(np.float64, copy=False)  # Empty gives ints.
