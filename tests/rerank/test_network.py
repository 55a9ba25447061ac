import copy
from collections import defaultdict
from random import Random

import numpy as np
import pytest
from random_trees import parts_of, random_tree

from hvparse.formats.head_rules import collins_head_rules
from hvparse.rerank import network
from hvparse.rerank.contexts import find_contexts
from hvparse.rerank.mixing import fit_mixture
from hvparse.rerank.parts import ARC, SPAN, find_parts, shifted
from hvparse.trees.forest import LABEL, Forest

WORDS = np.arange(14).reshape(7, 2)
BOUNDS = np.array([[0, 5]] * 5 + [[5, 7]] * 2)
SPANS = [(SPAN, 0, 5), (SPAN, 1, 3), (SPAN, 4, 5), (SPAN, 5, 6), (SPAN, 5, 7)]
ARCS = [(ARC, 0, 4), (ARC, 4, 0), (ARC, 6, 5)]


@pytest.fixture(params=[0, 32], ids=["alone", "with an encoder"])
def case(request):
    """Parameters, and a batch of two sentences."""
    random = np.random.default_rng(0)
    width = request.param
    architecture = network.Architecture(14, 3, 16, has_arcs=bool(width), encoder_width=width)
    encoded = random.standard_normal((7, width), np.float32) if width else None
    batch = network.Batch(WORDS, BOUNDS, np.array(SPANS + ARCS * bool(width)), encoded)
    return network.initial_parameters(architecture, 0.5, random), batch


def test_the_gradient_equals_finite_differences(case):
    parameters, batch = case
    random = np.random.default_rng(1)
    score_gradients = random.standard_normal((len(batch.parts), 3), np.float32)

    def run(changed):
        same_dropout = np.random.default_rng(2)
        return network.forward(parameters | changed, copy.deepcopy(batch), same_dropout)

    gradient = run({})[1](score_gradients)
    gradient["embeddings"] = np.repeat(gradient["embeddings"], 2, axis=0)
    for name, weights in parameters.items():
        step = 1e-4 * random.standard_normal(weights.shape, np.float32)
        change = run({name: weights + step})[0] - run({name: weights - step})[0]
        expected = (change * score_gradients).sum() / 2
        assert (gradient[name] * step).sum() == pytest.approx(expected, rel=0.02, abs=2e-6), name


@pytest.mark.parametrize("case", [32], indirect=True)
def test_the_gradient_that_fine_tunes_an_encoder_equals_finite_differences(case):
    parameters, batch = case
    random = np.random.default_rng(1)
    score_gradients = random.standard_normal((len(batch.parts), 3), np.float32)
    step = 1e-3 * random.standard_normal(batch.encoded.shape, np.float32)

    def run(change):
        changed = batch._replace(encoded=batch.encoded + change)
        return network.forward(parameters, changed, np.random.default_rng(2))

    expected = ((run(step)[0] - run(-step)[0]) * score_gradients).sum() / 2
    assert (run(0)[1](score_gradients)["encoded"] * step).sum() == pytest.approx(expected, rel=0.02)


def test_a_sentence_does_not_see_its_neighbour_in_a_batch(case):
    parameters, batch = case
    together, _ = network.forward(parameters, batch)
    own = batch.parts[:, 1] >= 5
    encoded = None if batch.encoded is None else batch.encoded[5:]
    second = network.Batch(WORDS[5:], BOUNDS[5:] - 5, shifted(batch.parts[own], -5), encoded)
    np.testing.assert_allclose(together[own], network.forward(parameters, second)[0], atol=1e-5)
    assert len(np.unique(together, axis=0)) == len(together)


@pytest.mark.parametrize("seed", range(10))
def test_a_candidate_scores_the_sum_over_its_own_spans_and_arcs(seed):
    random = Random(seed)
    words = random.choices("abc", k=random.randint(1, 6))
    trees = [random_tree(random, words) for _ in range(5)]
    forest = Forest.of(trees)
    contexts = find_contexts(forest, collins_head_rules())
    score_of = defaultdict(random.random)
    found = find_parts(contexts, with_arcs=True)
    labels = [forest.symbols[label] for label in forest.nodes[found.nodes, LABEL]]
    scores = [score_of[*row, label] for row, label in zip(found.rows.tolist(), labels, strict=True)]
    expected = [sum(score_of[part] for part in parts_of(tree)[1]) for tree in trees]
    assert found.totals(contexts, np.array(scores)) == pytest.approx(expected)


def test_a_mixture_finds_the_useful_column_and_calibrates_it():
    random = np.random.default_rng(0)
    evidence = random.standard_normal((1500, 4, 3))
    right = (evidence @ [0.5, 0, 2] + random.gumbel(size=(1500, 4))).argmax(axis=1)
    errors = 2.0 * (np.arange(4) != right[:, None])
    weights = fit_mixture(list(evidence), list(errors)).weights
    assert weights == pytest.approx([0.5, 0, 2], abs=0.2)


def test_a_few_lists_cannot_make_noise_outweigh_the_first_stage():
    random = np.random.default_rng(0)
    evidence = random.standard_normal((10, 4, 8))
    weights = fit_mixture(list(evidence), [2.0 * random.permutation(4) for _ in evidence]).weights
    assert np.abs(weights[1:]).max() < weights[0] / 2


def test_with_nothing_to_learn_a_mixture_follows_the_first_stage():
    evidence = np.random.default_rng(0).standard_normal((1, 4, 3))
    weights = fit_mixture(list(evidence), [np.zeros(4)]).weights
    assert weights[0] > 0 and (evidence[0] @ weights).argmax() == evidence[0, :, 0].argmax()
