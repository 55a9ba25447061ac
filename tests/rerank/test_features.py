"""What contexts see, and the linear model's counts, against plain walks over single trees."""

from collections import Counter
from random import Random

import numpy as np
import pytest
from random_trees import random_tree

from hvparse.formats.head_rules import collins_head_rules
from hvparse.formats.penn import parse_tree
from hvparse.ml.hashing import text_key
from hvparse.rerank.contexts import ATTRIBUTES, find_contexts
from hvparse.rerank.features import TREE_FEATURES
from hvparse.rerank.linear import LinearModel
from hvparse.rerank.templates import compile_families, read_keys
from hvparse.rerank.vocabulary import Vocabulary, common_keys
from hvparse.trees.forest import Forest


def contexts_of(trees):
    return find_contexts(Forest.of(trees), collins_head_rules())


@pytest.mark.parametrize(
    ("attribute", "expected"),
    {
        "word": "in",
        "first.tag": "IN",
        "last.stem": "puddl",
        "object.suffix": "les",
        "before.word": "often",
        "before2.mark": ",",
        "after.word": "today",
        "after2.word": 0,
        "parent.label": "VP",
        "parent.first.word": "swim",
        "parent.before.shape": "Aa",
        "head.sense1": "verb.motion",
        "left.label": "ADVP",
        "left2.label": ",",
        "right.word": "today",
        "inner.word": "often",
        "outer.label": "NP",
        "length": 3,
        "rest": 1,
        "side": 2,
        "distance": 3,
        "siblings": 3,
        "marks": 1,
        "balance": 2,
    }.items(),
)
def test_what_a_context_sees(attribute, expected):
    tree = parse_tree(
        "(S (NP (NNS Ducks)) (VP (VBP swim) (, ,) (ADVP (RB often)) "
        "(PP (IN in) (NP (JJ deep) (NNS puddles))) (NP (NN today))))"
    )
    contexts = contexts_of([tree])
    (context,) = np.flatnonzero(contexts.labels()[contexts.links] == text_key("PP"))
    relative, column = ATTRIBUTES[attribute]
    seen = contexts.values[contexts.rows[context, relative] + column]
    assert seen == (text_key(expected) if isinstance(expected, str) else expected)


def count_features(contexts, candidate):
    """Every template at every context of one candidate, with nothing shared or left out."""
    families = compile_families(TREE_FEATURES)
    counts = Counter()
    pending = [(len(contexts.links) + candidate, contexts.roots[candidate])]
    for context, node in pending:
        arity, first = contexts.nodes[node, [2, 6]]
        pending += [(link, contexts.links[link]) for link in range(first, first + arity)]
        for family in np.flatnonzero(families.kinds & contexts.kinds[context]):
            bounds = families.starts[family : family + 2]
            keys = read_keys(contexts, np.array([context], np.int32), families.templates, *bounds)
            counts.update((keys.ravel() >> 32 & ~3).tolist())
    return counts


@pytest.mark.parametrize(
    ("seed", "length", "count"), [(0, 1, 3), (1, 4, 5), (2, 7, 9), (3, 8, 150)]
)
def test_linear_scores_and_gradients_equal_plain_counts(seed, length, count):
    random = Random(seed)
    numbers = np.random.default_rng(seed)
    words = random.choices(["a", "b", ","], k=length)
    contexts = contexts_of([random_tree(random, words) for _ in range(count)])
    counts = [count_features(contexts, candidate) for candidate in range(count)]
    keys = sorted(set().union(*counts))[::2]
    matrix = np.array([[own[key] for key in keys] for own in counts])
    weights = numbers.standard_normal(len(keys), np.float32)
    score_gradients = numbers.standard_normal(count)
    score_gradients -= score_gradients.mean()

    model = LinearModel(TREE_FEATURES)
    patterns = model.encode(contexts)
    Vocabulary(np.array(keys, np.int32), model.widths).look_up(patterns.features)
    scores, backward = model.score(patterns, weights)
    gradient = np.zeros_like(weights)
    backward(score_gradients, gradient)
    expected = matrix @ weights
    assert scores - scores[0] == pytest.approx(expected - expected[0], abs=1e-6)
    np.testing.assert_allclose(gradient, score_gradients @ matrix, atol=1e-4)


@pytest.mark.parametrize("spread", [1, 50, 2**31])
@pytest.mark.parametrize("count", [0, 1, 5, 300])
def test_the_vocabulary_finds_what_a_dictionary_finds(spread, count):
    asked = np.random.default_rng(count).integers(-spread, spread, 2 * count + 9, np.int32)
    keys = np.unique(asked[:count])
    widths = [1, 2, 3, 4]
    addresses = {}
    size = 0
    for key in keys.tolist():
        addresses[key] = 4 * size + key % 4
        size += widths[key % 4]
    expected = [addresses.get(key, -1) for key in asked.tolist()]
    Vocabulary(keys, widths).look_up(asked)
    assert asked.tolist() == expected


def test_common_keys_count_lists_not_occurrences():
    lists = [[1000, 1000, 2000], [2000, -3000], [-3000, 2000], []]
    assert common_keys((np.array(keys, np.int32) for keys in lists), 2).tolist() == [-3000, 2000]
