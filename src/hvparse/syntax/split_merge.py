"""Learn latent states for a treebank's symbols by split-merge EM.

From Petrov, Barrett, Thibaux and Klein (2006, "Learning accurate, compact, and interpretable tree
annotation"). Each round splits every state into twins, runs EM, and merges the twins whose split
adds least to the likelihood. EM is stepwise (Liang and Klein 2009):

    counts = (1 - rate) * counts + rate * the expected counts of a batch, scaled up to the corpus
"""

import math
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from hvparse.runtime.kernel import Floats, Ints, kernel
from hvparse.syntax.inside_outside import MAX_STATES, Grammar, inside, outside
from hvparse.syntax.rules import Derivations
from hvparse.syntax.states import Counts

_STEPS_AFTER_SPLIT = 72
_STEPS_AFTER_MERGE = 18
_MERGED = 0.35  # The share of each round's splits that is undone.
_BATCH = 700
_USUAL_BATCHES = 6
_LARGE_BATCH = 1700  # A larger one takes longer, and gives no better a step.
# The steps of one epoch over the trees add up to the turnover.
_TURNOVER = 4
_LOWEST_RATE = 1 / 3
_HIGHEST_RATE = 0.8


def split_merge(
    counts: Counts, trees: Derivations, random: np.random.Generator
) -> Iterator[Counts]:
    """Yield the counts after each round."""
    while True:
        counts, twins = counts.split(random)
        counts = _stepwise_em(counts, trees, _STEPS_AFTER_SPLIT, random)
        gains = _split_gains(trees, counts.grammar(), twins, counts.of_states())
        is_split = twins != np.arange(MAX_STATES)
        least_gain = np.quantile(gains[is_split], _MERGED) if is_split.any() else 0
        counts = counts.merge(twins, is_split & (gains <= least_gain))
        counts = _stepwise_em(counts, trees, _STEPS_AFTER_MERGE, random)
        counts = expected_counts(counts, trees, np.arange(len(trees.starts) - 1)).pruned()
        yield counts


def expected_counts(counts: Counts, trees: Derivations, chosen: Ints) -> Counts:
    """One step of EM on the chosen trees."""
    of_rules = np.zeros_like(counts.of_rules)
    of_words = np.zeros_like(counts.of_words)
    _count(trees, chosen, counts.grammar(), of_rules, of_words)
    return replace(counts, of_rules=of_rules, of_words=of_words)


def _stepwise_em(
    counts: Counts, trees: Derivations, steps: int, random: np.random.Generator
) -> Counts:
    """Each step moves the counts part of the way towards those of one batch."""
    size = len(trees.starts) - 1
    parts = max(min(math.ceil(size / _BATCH), _USUAL_BATCHES), size // _LARGE_BATCH)
    rate = min(max(_TURNOVER / parts, _LOWEST_RATE), _HIGHEST_RATE)
    epochs = [random.permutation(size) for _ in range(math.ceil(steps / parts))]
    batches = [batch for epoch in epochs for batch in np.array_split(epoch, parts)]
    for batch in batches[:steps]:
        fresh = expected_counts(counts, trees, np.sort(batch))
        for new, old in (fresh.of_rules, counts.of_rules), (fresh.of_words, counts.of_words):
            new *= rate * parts
            new += (1 - rate) * old
        counts = fresh
    return counts


@kernel
def _count(
    trees: Derivations, chosen: Ints, grammar: Grammar, of_rules: Floats, of_words: Floats
) -> None:
    for tree in chosen:
        edges = trees.edges[trees.starts[tree] : trees.starts[tree + 1]]
        inside_scores, factors, _ = inside(edges, np.zeros(1), grammar)
        outside(edges, grammar, inside_scores, factors, of_rules, of_words)


@kernel
def _split_gains(trees: Derivations, grammar: Grammar, twins: Ints, totals: Floats) -> Floats:
    """[symbol, state]: the log-likelihood lost if it took its twin back, one node at a time."""
    gains = np.zeros(twins.shape)
    no_counts = np.empty((0, MAX_STATES), np.float32)
    for tree in range(len(trees.starts) - 1):
        first = trees.starts[tree]
        edges = trees.edges[first : trees.starts[tree + 1]]
        inside_scores, factors, _ = inside(edges, np.zeros(1), grammar)
        _, outside_scores = outside(edges, grammar, inside_scores, factors, no_counts, no_counts)
        for item in range(1, len(edges) + 1):
            symbol = trees.symbols[first + item - 1]
            for state in range(MAX_STATES):
                twin = twins[symbol, state]
                if twin != state:
                    share = totals[symbol, state] / (totals[symbol, state] + totals[symbol, twin])
                    own = inside_scores[item, state]
                    other = inside_scores[item, twin]
                    apart = own * outside_scores[item, state] + other * outside_scores[item, twin]
                    merged = share * own + (1 - share) * other
                    merged *= outside_scores[item, state] + outside_scores[item, twin]
                    gains[symbol, state] -= math.log(max(1 - apart + merged, 1e-6))
    return gains
