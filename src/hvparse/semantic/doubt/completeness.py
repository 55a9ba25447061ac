"""The probability that a parse is in scope and leaves out nothing, by logistic regression.

Its weights are the same for every corpus: the features are already relative to how varied the
corpus is. `benchmarks/doubt_weights.py` fits them, on corpora with some intents left out and on
texts with foreign words put in. Training moves only the bias.
"""

import numpy as np

from hvparse.ml.hashing import mix
from hvparse.runtime.kernel import Floats, Ints, signed, subroutine
from hvparse.semantic.decode import scored_parses
from hvparse.semantic.doubt import words
from hvparse.semantic.doubt.roles import BOUNDARY, CONTENT, FUNCTION, HARMLESS, ROLE
from hvparse.semantic.doubt.rows import BIGRAM, COPIES, VALUE
from hvparse.semantic.doubt.tables import Tables, Text, has_context
from hvparse.semantic.rescore.calibration import logit

WEIGHTS = {
    "bias": 0.3,
    "log_odds": 0.2,
    "novelty": -0.26,
    "cost": -1.7,
    "best_support": 1.65,
    "support": 0.78,
    "usualness": 0.42,
    "cosine": 1.6,
    "new_bigrams": -0.3,
    "regularity": -0.4,
    "length": 0.6,
    "value_share": 0.0,
    "first_cost": 0.0,
}
FEATURES = len(WEIGHTS)
BIAS = 0
_LOG_ODDS = 1  # Of the parse against its rivals.
_NOVELTY = 2  # The rescorer's, which also sees values.
_COST = 3  # Of all the words.
BEST_SUPPORT = 4
_SUPPORT = 5
_USUALNESS = 6
_COSINE = 7  # Between the text outside its values and the root's examples.
_NEW_BIGRAMS = 8
_REGULARITY = 9  # How seldom the root's examples have a new word.
_LENGTH = 10
_VALUE_SHARE = 11
_FIRST_COST = 12
_USUAL_COSINE = 0.6


@subroutine
def write_features(
    tables: Tables,
    text: Text,
    weights: Floats,
    best: Floats,
    roots: Ints,
    first: int,
    last: int,
    total: Floats,
    features: Floats,
) -> None:
    """For one sentence, given its row of `ScoredParses.best`. `total` is room for a vector."""
    cost = support = usualness = 0.0
    length = in_values = new_bigrams = 0
    previous = BOUNDARY
    opened = False
    for word in range(first, last):
        cost += weights[word, words.COST]
        support += weights[word, words.SUPPORT]
        usualness += weights[word, words.USUALNESS]
        features[BEST_SUPPORT] = max(features[BEST_SUPPORT], weights[word, words.SUPPORT])
        if text.roles[ROLE, word] == HARMLESS:
            continue
        if not opened and text.roles[ROLE, word] != FUNCTION:
            features[_FIRST_COST] = weights[word, words.COST]
            opened = True
        length += 1
        key = VALUE if tables.stacks[text.tops[word], COPIES] else signed(text.keys[word])
        in_values += key == VALUE
        if not key == previous == VALUE:
            new_bigrams += _is_new_bigram(tables, roots, previous, key)
        previous = key
    new_bigrams += _is_new_bigram(tables, roots, previous, BOUNDARY) if length else 0

    features[BIAS] = 1.0
    features[_LOG_ODDS] = min(max(logit(best[scored_parses.PROBABILITY]), -3.0), 7.0)
    features[_NOVELTY] = min(max(best[scored_parses.NOVELTY], -3.0), 12.0)
    features[_COST] = np.log1p(cost)
    features[_SUPPORT] = np.log1p(support)
    features[_USUALNESS] = np.log1p(usualness)
    features[_COSINE] = _cosine(tables, text, weights, roots, first, last, total)
    features[_NEW_BIGRAMS] = np.log1p(new_bigrams * -np.log(tables.rates[roots[0], BIGRAM]))
    features[_REGULARITY] = -np.log(tables.rates[roots[0], CONTENT])
    features[_LENGTH] = np.log1p(length)
    features[_VALUE_SHARE] = in_values / max(length, 1)


@subroutine
def _is_new_bigram(tables: Tables, roots: Ints, one: int, other: int) -> bool:
    had = 0
    for row in roots:
        had += has_context(tables, row, BIGRAM, mix(one, other))
    return had == 0


@subroutine
def _cosine(
    tables: Tables, text: Text, weights: Floats, roots: Ints, first: int, last: int, total: Floats
) -> float:
    """Less the usual one, so that it is zero where there are no vectors."""
    for dimension in range(len(total)):
        total[dimension] = 0
    for word in range(first, last):
        if weights[word, words.IMPORTANCE] > 0:
            for dimension in range(len(total)):
                total[dimension] += text.vectors[word, dimension]
    squares = 0.0
    for value in total:
        squares += value * value
    nearest = 0.0
    for row in roots:
        product = 0.0
        for dimension in range(len(total)):
            product += total[dimension] * tables.centroids[row, dimension]
        nearest = max(nearest, product)
    return float(nearest / np.sqrt(squares) - _USUAL_COSINE) if squares else 0.0
