"""The probability that a parse is in scope and leaves out nothing, by logistic regression.

All corpora of a kind share its weights, as the features are already relative to how varied a corpus
is. `benchmarks/doubt_weights.py` fits them, on corpora with some intents left out and on texts with
foreign words put in. Training moves only the bias.
"""

from typing import NamedTuple

import numpy as np

from hvparse.ml.hashing import mix
from hvparse.runtime.kernel import Floats, Ints, signed, subroutine
from hvparse.semantic.decode import scored_parses
from hvparse.semantic.doubt import words
from hvparse.semantic.doubt.roles import BOUNDARY, CONTENT, HARMLESS, ROLE
from hvparse.semantic.doubt.rows import BIGRAM, COPIES, VALUE
from hvparse.semantic.doubt.tables import Tables, Text, has_context
from hvparse.semantic.rescore.calibration import logit


class Weight(NamedTuple):
    """Where meanings have values; and where they are bare intents, so any name is a new word."""

    with_values: float
    bare_intents: float


WEIGHTS = {
    "bias": Weight(2.1, 1.5),
    "parse_odds": Weight(0.42, 0.37),
    "root_odds": Weight(0.16, 0.56),
    "value_novelty": Weight(-0.29, 0.0),
    "cost": Weight(-2.04, -1.91),
    "support": Weight(1.13, 0.08),
    "usualness": Weight(0.22, 0.87),
    "cosine": Weight(0.99, 1.61),
    "new_bigrams": Weight(-0.7, 0.19),
    "regularity": Weight(-0.33, -0.07),
}
FEATURES = len(WEIGHTS)
BIAS = 0
_PARSE_ODDS = 1  # The log-odds of the parse against its rivals.
ROOT_ODDS = 2  # Those of the root classifier's first choice.
_VALUE_NOVELTY = 3  # The rescorer's novelty, by the share of the words that are in values.
_COST = 4  # This and the next two are log(1 + the sum over the words).
SUPPORT = 5
_USUALNESS = 6
_COSINE = 7  # Between the text outside its values and the root's examples.
_NEW_BIGRAMS = 8
_REGULARITY = 9  # How seldom the root's examples have a new word.

_USUAL_COSINE = 0.6
_USUAL_ROOT_ODDS = 4.0  # Where there is only one root, and so no classifier.


@subroutine
def write_features(
    tables: Tables,
    text: Text,
    weights: Floats,
    best: Floats,
    root_log_probabilities: Floats,
    sentence: int,
    total: Floats,
    features: Floats,
) -> None:
    """For one sentence, given its row of `ScoredParses.best`. `total` is room for a vector."""
    first = text.starts[sentence]
    last = text.starts[sentence + 1]
    roots = text.roots.rows[text.roots.starts[sentence] : text.roots.starts[sentence + 1]]
    cost = support = usualness = 0.0
    length = in_values = new_bigrams = 0
    previous = BOUNDARY
    for word in range(first, last):
        cost += weights[word, words.COST]
        support += weights[word, words.SUPPORT]
        usualness += weights[word, words.USUALNESS]
        if text.roles[ROLE, word] == HARMLESS:
            continue
        length += 1
        key = VALUE if tables.stacks[text.tops[word], COPIES] else signed(text.keys[word])
        in_values += key == VALUE
        if not key == previous == VALUE:
            new_bigrams += _is_new_bigram(tables, roots, previous, key)
        previous = key
    new_bigrams += _is_new_bigram(tables, roots, previous, BOUNDARY) if length else 0

    root_odds = _USUAL_ROOT_ODDS
    if root_log_probabilities.size:
        highest = -np.inf
        for value in root_log_probabilities[sentence]:
            highest = max(highest, value)
        root_odds = logit(np.exp(highest))
    novelty = _clipped(best[scored_parses.NOVELTY], -3.0, 12.0)

    features[BIAS] = 1.0
    features[_PARSE_ODDS] = _clipped(logit(best[scored_parses.PROBABILITY]), -3.0, 3.0)
    features[ROOT_ODDS] = _clipped(root_odds, -3.0, 8.0)
    features[_VALUE_NOVELTY] = novelty * in_values / max(length, 1)
    features[_COST] = np.log1p(cost)
    features[SUPPORT] = np.log1p(support)
    features[_USUALNESS] = np.log1p(usualness)
    features[_COSINE] = _cosine(tables, text, weights, roots, first, last, total)
    features[_NEW_BIGRAMS] = np.log1p(new_bigrams * -np.log(tables.rates[roots[0], BIGRAM]))
    features[_REGULARITY] = -np.log(tables.rates[roots[0], CONTENT])


@subroutine
def _clipped(value: float, least: float, most: float) -> float:
    return min(max(value, least), most)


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
