import itertools

import numpy as np
import pytest
from corpora import lamps, trips

from hvparse import InputError, Progress, train
from hvparse.scoring.meanings import MeaningScores
from hvparse.semantic.data.settings import Settings
from hvparse.semantic.data.training_set import TrainingSet
from hvparse.semantic.hvs.em import epsilon_start
from hvparse.semantic.hvs.interpolation import Contexts, Distribution
from hvparse.semantic.hvs.lexicon import Stream
from hvparse.semantic.hvs.negatives import choose_targets
from hvparse.semantic.hvs.training import HvsTraining
from hvparse.semantic.hvs.word_model import CachedWeights, word_weights
from hvparse.text.catalog import Catalog
from hvparse.text.numbers import Numbers
from hvparse.trees.examples import as_examples


def training(examples, **settings):
    context = Catalog({"CITY": ["oslo"]}), Numbers.of_language("en"), Settings(**settings)
    return HvsTraining(
        TrainingSet(as_examples(examples), [], *context, 0, Progress()), None, 1, Progress()
    )


def hvs_of(examples, **settings):
    trained = training(examples, **settings)
    hvs, *_ = trained.fit([], np.ones(len(examples), dtype=bool))
    return trained.estimator.inventory.stacks, hvs.lexicon, hvs.transition_weights, hvs.word_model


@pytest.mark.parametrize("settings", [{}, {"ordered": True}, {"paper": True}])
def test_unsmoothed_em_never_lowers_the_likelihood(settings):
    mixed = [
        *trips(),
        *lamps(),
        ("hm", ""),
        ("a train a train", "GO, GO"),
        ("dim it", "set(to=10)"),
    ]
    estimator = training(mixed, **settings).estimator
    everything = np.ones(len(estimator.examples), dtype=bool)
    expectation = estimator.start()
    likelihoods = []
    for _ in range(15):
        expectation = estimator.iterate(expectation, everything, smoothing=0.0)
        likelihoods.append(expectation.log_likelihoods.sum())
    assert np.diff(likelihoods).min() > -1e-9
    assert 0 > likelihoods[-1] > likelihoods[0] + 10


@pytest.mark.parametrize("paper", [False, True])
def test_pops_and_pushes_are_distributions(paper):
    stacks, _, (pushes, pops), _ = hvs_of(trips(), paper=paper)
    assert np.bincount(stacks.stack_of_state, pops) == pytest.approx(1)
    possible = (stacks.moved_by_state >= 0) & (stacks.moved_by_state <= (1 if paper else 9))
    states = np.flatnonzero(possible)
    prefixes = [stacks.paths[stacks.stack_of_state[s]][stacks.kept_of_state[s]] for s in states]
    assert np.bincount(prefixes, pushes[states]) == pytest.approx(1)


def test_words_are_a_distribution_for_every_stack():
    _, lexicon, _, words = hvs_of(trips())
    for stream in Stream:
        outcomes = np.full((lexicon.choices[stream], len(Stream)), -1)
        outcomes[:, stream] = np.arange(len(outcomes))
        weights = word_weights(words, CachedWeights.of(words), outcomes).astype(float)
        probabilities = weights ** (2 ** words.square_roots[stream])
        assert probabilities.sum(axis=0) == pytest.approx(1, abs=1e-4)


@pytest.mark.parametrize("room", [0, 1000, 10**6])
def test_word_weights_equal_the_definition(room, monkeypatch):
    monkeypatch.setattr("hvparse.semantic.hvs.word_model._MOST_CACHED_WEIGHTS", room)
    _, lexicon, _, words = hvs_of([*trips(), *lamps()])
    choices = lexicon.choices

    def chance(stream, outcome, context):
        row = words.first_outcomes[stream] + outcome
        pairs = range(words.row_starts[row], words.row_starts[row + 1])
        own = sum(words.own[pair] for pair in pairs if words.contexts[pair] == context)
        coarser = (
            chance(stream, outcome, words.coarser[context]) if context else 1 / choices[stream]
        )
        return own + words.passed[stream, context] * coarser

    outcomes = np.random.default_rng(0).integers(-1, choices, (12, len(Stream)))
    expected = np.ones((len(outcomes), len(words.context_of_column)))
    for (word, stream), outcome in np.ndenumerate(outcomes):
        for column, context in enumerate(words.context_of_column if outcome >= 0 else []):
            expected[word, column] *= (
                chance(stream, outcome, context) ** 0.5 ** words.square_roots[stream]
            )
    assert word_weights(words, CachedWeights.of(words), outcomes) == pytest.approx(
        expected, rel=1e-4, abs=0
    )


def distribution(conditions, choices):
    grid = np.array(list(itertools.product(range(conditions), range(choices))))
    return Distribution(Contexts([np.arange(conditions)]), *grid.T, choices)


def test_interpolation_by_hand():
    table = distribution(2, 2)
    found = table.probabilities(table.estimate(np.array([4.0, 0.0, 1.0, 1.0]), 1.0))
    # No context: counts 5 and 1, so novelty is 1/5 + 1. The first context: 4, with novelty 1/4.
    pooled = (np.array([5, 1]) + 1.2 / 2) / 7.2
    expected = [*(np.array([4, 0]) + 0.25 * pooled) / 4.25, *(1 + 2 * pooled) / 4]
    assert found == pytest.approx(expected)


@pytest.mark.parametrize(("variety", "low", "high"), [(0.02, 0.3, 2), (1.0, 2, 10)])
def test_fitted_weights_predict_held_out_counts_best(variety, low, high):
    random = np.random.default_rng(0)
    table = distribution(20, 50)
    truth = random.dirichlet(np.full(50, variety), 20)
    seen, held_out = (random.multinomial(30, truth).ravel().astype(float) for _ in range(2))
    smoothing = table.fit_smoothing([(seen, held_out)])

    def likelihood(factor):
        return held_out @ np.log(table.probabilities(table.estimate(seen, smoothing * [1, factor])))

    assert low < smoothing[1] < high
    assert likelihood(1) > max(likelihood(1.5), likelihood(1 / 1.5))


def test_words_count_against_the_targets_that_are_absent():
    negatives = train(trips(), negatives="CITY").negative_examples()
    assert list(negatives) == ["CITY"]
    # "oslo" is spared: CHAT never stands above CITY, so its silence says nothing.
    assert set(negatives["CITY"]) == {"a", "train", "at", "noon", "dawn", "dusk", "to", "where"}


def test_dominating_concepts_can_be_named():
    negatives = train(trips(), negatives=["CITY"], dominating=["CHAT"]).negative_examples()
    assert set(negatives["CITY"]) == {"how", "lovely", "is", "oslo"}


def test_the_epsilon_start_is_the_papers():
    start = epsilon_start(np.argwhere(np.ones((2, 4))), np.array([[0, 0]]), 4).reshape(2, 4) / 4
    assert start == pytest.approx(np.array([np.array([0.01, 1, 1, 1]) / 3.01, [0.25] * 4]))


def test_negative_examples_move_words_out_of_a_concept():
    def share_of_cities(negatives):
        words = train(trips(), negatives=negatives).likeliest_words(99)["CITY"]
        return sum(chance for word, chance in words if word in "oslo bern riga kyiv nice".split())  # noqa: SIM905

    assert share_of_cities("CITY,TIME") > max(0.8, share_of_cities("none") + 0.05)


def test_auto_drops_the_targets_that_hurt_and_keeps_the_rest():
    gold = as_examples([("x", "R(A)"), ("x", "R(A)"), ("x", "R(B)"), ("x", "R(C)")])

    def scores(targets):
        a = "R(A)" if "A" in targets else "R"
        b = "R" if "B" in targets else "R(B)"
        return MeaningScores(gold, as_examples([("x", a), ("x", a), ("x", b), ("x", "R(C)")]))

    assert choose_targets(["A", "B", "C"], scores, Progress()) == ["A", "C"]


def test_auto_starts_from_the_leaves_with_hidden_words():
    assert {"CITY", "TIME"} <= set(train(trips()).negative_examples())
    assert train(lamps()).negative_examples() == {}


@pytest.mark.parametrize("option", ["negatives", "dominating"])
def test_an_unknown_concept_is_named(option):
    with pytest.raises(InputError, match="'TOWN'; choose from CHAT, CITY"):
        train(trips(), **{option: "TOWN"})
