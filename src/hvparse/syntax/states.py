"""Expected counts of latent states: the grammar that they give, and splitting and merging them."""

from dataclasses import dataclass, replace

import numpy as np

from hvparse.runtime.kernel import Flags, Floats, Ints, kernel
from hvparse.runtime.simd import total
from hvparse.syntax.inside_outside import MAX_STATES, Grammar, load, spread, store
from hvparse.syntax.lexicon import Backoff, estimate_emissions
from hvparse.syntax.rules import ROOT, Rules

_NOISE = 0.8  # Twins that start far apart need fewer steps of EM.
_PRIOR = 0.5  # How many occurrences of a state its symbol's own distribution is worth.
_SMOOTHING = 0.003  # The share of every rule that ignores its parent's state.
_LEAST_COUNT = 0.02


@dataclass(frozen=True, eq=False)
class Counts:
    rules: Rules
    backoff: Backoff
    sizes: Ints  # [symbol]: how many states it has.
    column_rules: Ints  # [column], ascending.
    pairs: Ints  # [column, (left state, right state)]
    of_rules: Floats  # [column, parent state]
    of_words: Floats  # [entry, state]

    @classmethod
    def unsplit(cls, rules: Rules, backoff: Backoff, entries: Ints) -> "Counts":
        of_rules = np.zeros((len(rules.counts), MAX_STATES), np.float32)
        of_words = np.zeros((len(backoff.tags), MAX_STATES), np.float32)
        of_rules[:, 0] = rules.counts
        of_words[:, 0] = np.bincount(entries, minlength=len(of_words))
        sizes = np.ones(len(rules.labels), np.int64)
        pairs = np.zeros((len(of_rules), 2), np.uint8)
        return cls(rules, backoff, sizes, np.arange(len(of_rules)), pairs, of_rules, of_words)

    @property
    def parents(self) -> Ints:
        """[column]"""
        return self.rules.symbols[:, 0][self.column_rules]

    def of_states(self) -> Floats:
        """[symbol, state]; above 0 for every state that exists."""
        totals = ((np.arange(MAX_STATES) < self.sizes[:, None]) * 1e-3).astype(np.float32)
        _add_rows(self.of_rules, self.parents, totals)
        _add_rows(self.of_words, self.backoff.tags, totals)
        return totals

    def grammar(self) -> Grammar:
        totals = self.of_states()
        shares = totals / totals.sum(axis=1, keepdims=True)
        starts = self.column_rules.searchsorted(np.arange(len(self.rules.counts) + 1))
        weights = _estimate_rules(self.of_rules, self.parents, totals)
        emissions = estimate_emissions(self.of_words, self.backoff, shares)
        return Grammar(starts.astype(np.uint32), self.pairs, weights, emissions)

    def split(self, random: np.random.Generator) -> tuple["Counts", Ints]:
        """Give each state a twin, or the commonest where not all fit.

        Also returns [symbol, state]: the number of its twin, or its own if it has none.
        """
        ranks = np.argsort(-self.of_states(), axis=1, kind="stable").argsort(axis=1)
        added = np.minimum(self.sizes, MAX_STATES - self.sizes)
        added[ROOT] = 0
        twins = np.where(ranks < added[:, None], self.sizes[:, None] + ranks, np.arange(MAX_STATES))
        # Each count goes in four parts to the children's states and their twins.
        children = self._moved_pairs(twins)
        pairs = np.concatenate(
            [
                np.column_stack([left[:, 0], right[:, 1]])
                for left in (self.pairs, children)
                for right in (self.pairs, children)
            ]
        )
        parts = replace(
            self,
            sizes=self.sizes + added,
            column_rules=np.tile(self.column_rules, 4),
            pairs=pairs,
            of_rules=np.tile(self.of_rules / 4, (4, 1)),
        )._pooled()

        def halve(counts: Floats, symbols: Ints) -> Floats:
            moved = counts * (0.5 + _NOISE * (random.random(counts.shape, np.float32) - 0.5))
            return counts - moved + _move_states(moved, symbols, twins)

        of_rules = halve(parts.of_rules, parts.parents)
        of_words = halve(self.of_words, self.backoff.tags)
        return replace(parts, of_rules=of_rules, of_words=of_words), twins

    def merge(self, twins: Ints, merging: Flags) -> "Counts":
        """merging: [symbol, state], whether it takes its twin back."""
        targets = np.tile(np.arange(MAX_STATES), (len(twins), 1))
        symbols, states = np.nonzero(merging)
        targets[symbols, twins[symbols, states]] = states
        numbers = np.cumsum(targets == np.arange(MAX_STATES), axis=1) - 1
        targets = np.take_along_axis(numbers, targets, axis=1)
        return replace(
            self,
            sizes=self.sizes - merging.sum(axis=1),
            pairs=self._moved_pairs(targets),
            of_rules=_move_states(self.of_rules, self.parents, targets),
            of_words=_move_states(self.of_words, self.backoff.tags, targets),
        )._pooled()

    def pruned(self) -> "Counts":
        """Without the columns that the corpus hardly uses. Every rule keeps some."""
        masses = self.of_rules.sum(axis=1)
        of_rule = np.bincount(self.column_rules, masses)[self.column_rules]
        kept = masses >= np.minimum(_LEAST_COUNT, of_rule / (2 * MAX_STATES**2))
        return replace(
            self,
            column_rules=self.column_rules[kept],
            pairs=self.pairs[kept],
            of_rules=self.of_rules[kept],
        )

    def _moved_pairs(self, targets: Ints) -> Ints:
        with_nothing = np.vstack([targets, np.arange(MAX_STATES)]).astype(np.uint8)
        return np.asarray(with_nothing[self.rules.symbols[self.column_rules, 1:], self.pairs])

    def _pooled(self) -> "Counts":
        """With equal columns added up, in order."""
        left, right = self.pairs.T.astype(np.int64)
        # Along the diagonals, so that a kernel's successive sums do not wait for each other.
        keys = (self.column_rules * MAX_STATES + (right - left) % MAX_STATES) * MAX_STATES + left
        _, first, places = np.unique(keys, return_index=True, return_inverse=True)
        of_rules = np.zeros((len(first), MAX_STATES), np.float32)
        _add_rows(self.of_rules, places, of_rules)
        return replace(
            self, column_rules=self.column_rules[first], pairs=self.pairs[first], of_rules=of_rules
        )


@kernel
def _add_rows(rows: Floats, places: Ints, sums: Floats) -> None:
    for row in range(len(rows)):
        store(sums, places[row], load(sums, places[row]) + load(rows, row))


@kernel
def _move_states(counts: Floats, symbols: Ints, targets: Ints) -> Floats:
    """counts: [row, state]; symbols: [row]; targets: [symbol, state], where its count goes."""
    moved = np.zeros_like(counts)
    for row in range(len(counts)):
        for state in range(MAX_STATES):
            moved[row, targets[symbols[row], state]] += counts[row, state]
    return moved


@kernel
def _estimate_rules(counts: Floats, parents: Ints, totals: Floats) -> Floats:
    """P(column | parent state), smoothed towards P(column | parent)."""
    weights = np.empty_like(counts)
    for column in range(len(counts)):
        own = load(counts, column) + spread(1e-12)
        of_parent = load(totals, parents[column])
        pooled = total(own) / total(of_parent)
        row = (own + spread(_PRIOR * pooled)) / (of_parent + spread(_PRIOR))
        exists = of_parent / (of_parent + spread(1e-20))  # 1, or 0 for a state that is not in use.
        store(
            weights, column, (row * spread(1 - _SMOOTHING) + spread(_SMOOTHING * pooled)) * exists
        )
    return weights
