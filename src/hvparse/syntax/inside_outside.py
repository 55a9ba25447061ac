"""Inside-outside (Baker 1979) over a hypergraph, for a PCFG with latent annotations.

Each symbol A has latent states x (Matsuzaki, Miyao and Tsujii 2005). Over an item's edges:

    inside[A, x]   = sum of P(A_x -> B_y C_z) * inside[B, y] * inside[C, z]
    outside[B, y] += P(A_x -> B_y C_z) * outside[A, x] * inside[C, z]

The hypergraph is one gold tree in training, and a pruned chart in parsing. An item's scores are
one SIMD vector, scaled to sum to one.
"""

import math
from typing import NamedTuple

import numpy as np

from hvparse.runtime.kernel import Floats, Ints, kernel
from hvparse.runtime.simd import loader, spreader, storer, total
from hvparse.syntax.hypergraph import LEAF, LEFT, NOTHING, PARENT, RIGHT, RULE, SAME, item_count

MAX_STATES = 32  # Part of the model format.
# These move a row of states, and count in rows.
load = loader(MAX_STATES, stride=MAX_STATES)
store = storer(stride=MAX_STATES)
spread = spreader(MAX_STATES)

_NEGLIGIBLE = 1e-14  # Smaller shares are dropped, before they turn subnormal and slow.


class Grammar(NamedTuple):
    """A PCFG whose symbols have up to `MAX_STATES` latent states.

    A rule has a column for each pair of its children's states that it can rewrite to.
    """

    starts: Ints  # [rule + 1]: its first column.
    pairs: Ints  # [column, (left state, right state)]; a unary rule's right state is 0.
    weights: Floats  # [column, parent state]
    emissions: Floats  # [entry, state]: how much likelier the word is in this state of its tag.


@kernel
def inside(edges: Ints, leaf_scores: Floats, grammar: Grammar) -> tuple[Floats, Floats, float]:
    """The inside pass. The root is in state 0.

    Returns the scaled inside scores [item, state], the factor [edge] by which each edge went into
    them, and the log of the sum over all parses.
    """
    starts, pairs, weights, emissions = grammar
    inside_scores = np.empty((item_count(edges), MAX_STATES), np.float32)
    log_scales = np.zeros(len(inside_scores))  # The scale of each item's row.
    factors = np.empty(len(edges))
    store(inside_scores, NOTHING, spread(1))
    first = item = 0
    while first < len(edges):
        item = edges[first, PARENT]
        end = first
        peak = -np.inf
        while end < len(edges) and edges[end, PARENT] == item:
            if edges[end, RULE] == LEAF:
                factors[end] = leaf_scores[edges[end, RIGHT]]
            else:
                factors[end] = log_scales[edges[end, LEFT]] + log_scales[edges[end, RIGHT]]
            peak = max(peak, factors[end])
            end += 1
        sums = spread(0)
        for edge in range(first, end):
            rule = edges[edge, RULE]
            left = np.uint32(edges[edge, LEFT])
            right = np.uint32(edges[edge, RIGHT])
            if rule == LEAF:
                row = load(emissions, left)
            elif rule == SAME:
                row = load(inside_scores, left)
            else:
                row = spread(0)
                for column in range(starts[rule], starts[rule + 1]):
                    children = (
                        inside_scores[left, pairs[column, 0]]
                        * inside_scores[right, pairs[column, 1]]
                    )
                    row += load(weights, column) * spread(children)
            factors[edge] = 1.0 if factors[edge] == peak else math.exp(factors[edge] - peak)
            sums += row * spread(factors[edge])
        size = max(total(sums), 1e-30)
        store(inside_scores, item, sums * spread(1 / size))
        log_scales[item] = peak + math.log(size)
        for edge in range(first, end):
            factors[edge] /= size
        first = end
    return inside_scores, factors, log_scales[item] + np.log(inside_scores[item, 0])


@kernel
def outside(
    edges: Ints,
    grammar: Grammar,
    inside_scores: Floats,
    factors: Floats,
    rule_counts: Floats,
    word_counts: Floats,
) -> tuple[Floats, Floats]:
    """The outside pass. Expected counts are added to the last two arrays, unless they are empty.

    Returns each edge's posterior, and outside scores [item, state], scaled so that their product
    with the inside scores is the state's posterior.
    """
    starts, pairs, weights, emissions = grammar
    counting = len(word_counts) > 0
    outside_scores = np.zeros_like(inside_scores)
    posteriors = np.zeros(len(edges), np.float32)
    root = edges[-1, PARENT]
    outside_scores[root, 0] = 1 / max(inside_scores[root, 0], 1e-30)
    for edge in range(len(edges) - 1, -1, -1):
        rule = edges[edge, RULE]
        left = np.uint32(edges[edge, LEFT])
        right = np.uint32(edges[edge, RIGHT])
        above = load(outside_scores, edges[edge, PARENT]) * spread(factors[edge])
        if total(above) < _NEGLIGIBLE:
            continue
        if rule == LEAF:
            shares = above * load(emissions, left)
            posteriors[edge] = total(shares)
            if counting:
                store(word_counts, left, load(word_counts, left) + shares)
        elif rule == SAME:
            posteriors[edge] = total(above * load(inside_scores, left))
            store(outside_scores, left, load(outside_scores, left) + above)
        else:
            posterior = np.float32(0)
            for column in range(starts[rule], starts[rule + 1]):
                left_state = pairs[column, 0]
                right_state = pairs[column, 1]
                of_left = inside_scores[left, left_state]
                of_right = inside_scores[right, right_state]
                shares = above * load(weights, column)
                reaching = total(shares)
                outside_scores[left, left_state] += reaching * of_right
                outside_scores[right, right_state] += reaching * of_left
                posterior += reaching * of_right * of_left
                if counting:
                    shares = shares * spread(of_left * of_right)
                    store(rule_counts, column, load(rule_counts, column) + shares)
            posteriors[edge] = posterior
    return posteriors, outside_scores


@kernel
def edge_posteriors(edges: Ints, leaf_scores: Floats, grammar: Grammar) -> Floats:
    """[edge]: the probability that the parse has it."""
    inside_scores, factors, _ = inside(edges, leaf_scores, grammar)
    no_counts = np.empty((0, MAX_STATES), np.float32)
    return outside(edges, grammar, inside_scores, factors, no_counts, no_counts)[0]
