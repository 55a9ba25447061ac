"""Sums over the hidden states of a hypergraph, for training on trees and for parsing."""

import math
from typing import NamedTuple

import numpy as np

from hvparse.runtime.kernel import Floats, Ints, kernel
from hvparse.syntax.hypergraph import LEAF, LEFT, NOTHING, PARENT, RIGHT, RULE, SAME, item_count
from hvparse.syntax.lanes import LANES, load, spread, store, total

_NEGLIGIBLE = 1e-14  # Smaller shares are dropped, before they turn subnormal and slow.


class Grammar(NamedTuple):
    """A PCFG whose symbols have up to `LANES` hidden states.

    A rule has a column for each pair of its children's states that it can rewrite to.
    """

    starts: Ints  # [rule + 1]: its first column.
    pairs: Ints  # [column, (left state, right state)]; a unary rule's right state is 0.
    weights: Floats  # [column, parent state]
    emissions: Floats  # [entry, state]: how much likelier the word is in this state of its tag.


@kernel
def inside(edges: Ints, leaf_scores: Floats, grammar: Grammar) -> tuple[Floats, Floats, float]:
    """Returns [item, state] inside scores that sum to 1, the factor by which each edge went into
    them, and the logarithm of the sum over all parses. The root is in state 0.
    """
    starts, pairs, weights, emissions = grammar
    inner = np.empty((item_count(edges), LANES), np.float32)
    logs = np.zeros(len(inner))  # The scale of each item's row.
    factors = np.empty(len(edges))
    store(inner, NOTHING, spread(1))
    first = item = 0
    while first < len(edges):
        item, end, peak = edges[first, PARENT], first, -np.inf
        while end < len(edges) and edges[end, PARENT] == item:
            if edges[end, RULE] == LEAF:
                factors[end] = leaf_scores[edges[end, RIGHT]]
            else:
                factors[end] = logs[edges[end, LEFT]] + logs[edges[end, RIGHT]]
            peak = max(peak, factors[end])
            end += 1
        sums = spread(0)
        for edge in range(first, end):
            rule = edges[edge, RULE]
            left, right = np.uint32(edges[edge, LEFT]), np.uint32(edges[edge, RIGHT])
            if rule == LEAF:
                row = load(emissions, left)
            elif rule == SAME:
                row = load(inner, left)
            else:
                row = spread(0)
                for column in range(starts[rule], starts[rule + 1]):
                    children = inner[left, pairs[column, 0]] * inner[right, pairs[column, 1]]
                    row += load(weights, column) * spread(children)
            factors[edge] = 1.0 if factors[edge] == peak else math.exp(factors[edge] - peak)
            sums += row * spread(factors[edge])
        size = max(total(sums), 1e-30)
        store(inner, item, sums * spread(1 / size))
        logs[item] = peak + math.log(size)
        for edge in range(first, end):
            factors[edge] /= size
        first = end
    return inner, factors, logs[item] + np.log(inner[item, 0])


@kernel
def outside(
    edges: Ints,
    grammar: Grammar,
    inner: Floats,
    factors: Floats,
    rule_counts: Floats,
    word_counts: Floats,
) -> tuple[Floats, Floats]:
    """Returns each edge's posterior, and [item, state] scores whose product with `inner` is the
    state's. Expected counts are added to the last two arrays, unless they are empty.
    """
    starts, pairs, weights, emissions = grammar
    counting = len(word_counts) > 0
    outer = np.zeros_like(inner)
    posteriors = np.zeros(len(edges), np.float32)
    root = edges[-1, PARENT]
    outer[root, 0] = 1 / max(inner[root, 0], 1e-30)
    for edge in range(len(edges) - 1, -1, -1):
        rule = edges[edge, RULE]
        left, right = np.uint32(edges[edge, LEFT]), np.uint32(edges[edge, RIGHT])
        above = load(outer, edges[edge, PARENT]) * spread(factors[edge])
        if total(above) < _NEGLIGIBLE:
            continue
        if rule == LEAF:
            shares = above * load(emissions, left)
            posteriors[edge] = total(shares)
            if counting:
                store(word_counts, left, load(word_counts, left) + shares)
        elif rule == SAME:
            posteriors[edge] = total(above * load(inner, left))
            store(outer, left, load(outer, left) + above)
        else:
            posterior = np.float32(0)
            for column in range(starts[rule], starts[rule + 1]):
                left_state, right_state = pairs[column, 0], pairs[column, 1]
                of_left, of_right = inner[left, left_state], inner[right, right_state]
                shares = above * load(weights, column)
                reaching = total(shares)
                outer[left, left_state] += reaching * of_right
                outer[right, right_state] += reaching * of_left
                posterior += reaching * of_right * of_left
                if counting:
                    shares = shares * spread(of_left * of_right)
                    store(rule_counts, column, load(rule_counts, column) + shares)
            posteriors[edge] = posterior
    return posteriors, outer


@kernel
def edge_posteriors(edges: Ints, leaf_scores: Floats, grammar: Grammar) -> Floats:
    """[edge]: the probability that the parse has it."""
    inner, factors, _ = inside(edges, leaf_scores, grammar)
    no_counts = np.empty((0, LANES), np.float32)
    return outside(edges, grammar, inner, factors, no_counts, no_counts)[0]
