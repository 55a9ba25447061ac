import numpy as np
import pytest

from hvparse.rerank import network
from hvparse.rerank.mixing import fit_mixture

WORDS = np.arange(14).reshape(7, 2)
BOUNDS = np.array([[0, 5]] * 5 + [[5, 7]] * 2)
SPANS = np.array([[0, 5], [1, 3], [4, 5], [5, 6], [5, 7]], np.int32)


@pytest.fixture
def parameters():
    return network.initial_parameters(14, 3, 16, np.random.default_rng(0))


def test_the_gradient_equals_finite_differences(parameters):
    random = np.random.default_rng(1)
    score_gradients = random.standard_normal((len(SPANS), 3), np.float32)

    def run(changed):
        same_dropout = np.random.default_rng(2)
        return network.forward(
            parameters | changed, network.Batch(WORDS, BOUNDS, SPANS), same_dropout
        )

    gradient = run({})[1](score_gradients)
    gradient["embeddings"] = np.repeat(gradient["embeddings"], 2, axis=0)
    for name, weights in parameters.items():
        step = 3e-4 * random.standard_normal(weights.shape, np.float32)
        change = run({name: weights + step})[0] - run({name: weights - step})[0]
        expected = (change * score_gradients).sum() / 2
        assert (gradient[name] * step).sum() == pytest.approx(expected, rel=0.02, abs=2e-6), name


def test_a_sentence_does_not_see_its_neighbour_in_a_batch(parameters):
    together, _ = network.forward(parameters, network.Batch(WORDS, BOUNDS, SPANS))
    alone, _ = network.forward(parameters, network.Batch(WORDS[5:], BOUNDS[5:] - 5, SPANS[3:] - 5))
    np.testing.assert_allclose(together[3:], alone, atol=1e-5)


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
