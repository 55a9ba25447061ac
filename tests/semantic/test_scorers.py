"""The CRF's kernels against their definitions, and its gradients against finite differences."""

import functools

import numpy as np
import pytest
from corpora import lamps, trips
from hypothesis import given
from hypothesis import strategies as st

from hvparse import Progress
from hvparse.lattice.moves import OPENS, move_score
from hvparse.lattice.trellis import beam_search, forward_scores
from hvparse.ml.layers import drop_out
from hvparse.runtime.matmul import add_product, add_rounded_product, pair_up
from hvparse.semantic.crf.linear import SENTENCE, Linear, add_linear_scores, cell_count
from hvparse.semantic.crf.linear_training import LinearConfig, LinearLearner
from hvparse.semantic.crf.loss import Cells, Loss, LossConfig, loss_gradients, weigh_cells
from hvparse.semantic.crf.network import EMBEDDING_STEP, batch_of, embed
from hvparse.semantic.crf.network_training import NetworkConfig, NetworkLearner, rounded
from hvparse.semantic.data.phrases import KNOWN, Phrases, entries_of, find_phrases, known_values
from hvparse.semantic.data.sentences import Sentences
from hvparse.semantic.data.settings import Settings
from hvparse.semantic.data.training_set import TrainingSet
from hvparse.semantic.features.training_features import Epoch
from hvparse.semantic.features.word_features import KINDS, Features
from hvparse.text.catalog import Catalog
from hvparse.text.numbers import Numbers
from hvparse.text.tokens import tokenize
from hvparse.trees.examples import as_examples

FEATURES = 7
UNITS = 4
NO_DENSE_INPUTS = np.empty((0, 0), np.float32)


def random_features(random):
    lengths = random.integers(1, 6, 3)
    counts = random.integers(4, 9, 3)
    words = np.concatenate(
        [random.integers(-1, n, size=k) for n, k in zip(lengths, counts, strict=True)]
    )
    keys = random.integers(FEATURES, size=len(words))
    return Features(
        np.cumsum([0, *lengths]),
        np.cumsum([0, *counts]),
        words.astype(np.int32),
        keys.astype(np.int32),
    )


def sentences_of(features):
    """For each sentence: its first word, its length, and its (word, feature) pairs."""
    for number, first in enumerate(features.word_starts[:-1]):
        own = slice(*features.starts[number : number + 2])
        yield (
            first,
            features.word_starts[number + 1] - first,
            zip(features.words[own], features.keys[own], strict=True),
        )


@pytest.mark.parametrize("rows", [1, 4, 7])
def test_the_product_takes_any_strides(rows):
    random = np.random.default_rng(rows)
    left, right, start = (
        random.random(shape, np.float32) for shape in [(rows, 5), (5, 32), (rows, 32)]
    )
    for flat, strides in [(left, (5, 1)), (left.T.copy(), (1, rows))]:
        out = start.copy()
        add_product(out, flat, *strides, right)
        assert out == pytest.approx(start + left @ right, rel=1e-5)


def test_the_rounded_product_is_close_and_does_not_wrap_around():
    random = np.random.default_rng(0)
    left, right = (random.standard_normal(shape, np.float32) for shape in [(7, 10), (10, 32)])
    left[0, :2] = (900, -900)
    right[4, 0] = 20
    paired = np.empty((5, 32), np.int32)
    out = np.ones((7, 32), np.float32)
    pair_up(right, paired)
    add_rounded_product(out, left, paired)
    assert out == pytest.approx(1 + left.clip(-128, 128) @ right.clip(-8, 8), abs=0.05)


@pytest.mark.parametrize("scopes", [2, 4])
@pytest.mark.parametrize("seed", range(10))
def test_linear_scores_equal_the_definition(seed, scopes):
    random = np.random.default_rng(seed)
    groups = 6
    features = random_features(random)
    shared = random.integers(UNITS, groups, (UNITS, 2))
    rows = (np.arange(FEATURES)[:, None] * 9 + [0, 9]).astype(np.uint32)
    places = random.integers(cell_count(groups, scopes), size=9 * FEATURES).astype(np.uint32)
    weights = random.normal(size=(len(places), 4)).astype(np.float32)
    expected = np.zeros((features.word_starts[-1], UNITS, 4))
    for first, length, pairs in sentences_of(features):
        for word, feature in pairs:
            for entry in range(*rows[feature]):
                row, plane, group = np.unravel_index(places[entry], (5, scopes, groups))
                at = max(word, 0) + row - 2
                reached = [[at], range(length), range(at + 1, length), range(at)][plane]
                for target in reached if 0 <= at < length else []:
                    times = (np.arange(UNITS) == group) + (shared == group).sum(axis=1)
                    expected[first + target] += times[:, None] * weights[entry]
    found = np.zeros(expected.shape, np.float32)
    add_linear_scores(Linear(rows, places, weights, shared, groups, scopes), features, 0, 3, found)
    assert found == pytest.approx(expected, abs=1e-4)


@pytest.mark.parametrize("scopes", [2, 4])
def test_the_linear_scorer_learns_what_its_features_can_tell(scopes):
    """A word says unit 1, and the fourth after it unit 2: only a wide scope reaches that."""
    features = Features(np.array([0, 6]), np.array([0, 1]), *np.zeros((2, 1), np.int32))
    learner = LinearLearner(
        np.array([KINDS]), np.full((UNITS, 2), 4), UNITS, LinearConfig(scopes, 0.3, 1, 0)
    )
    wanted = np.zeros((6, UNITS, 4), np.float32)
    wanted[0, 1, 3] = wanted[1:, 2, 3] = 1
    says = np.array([0, 0, 0, 1], np.float32)
    loss = Loss(lambda scores: (scores - wanted) * says)
    for _ in range(300):
        learner.step([learner.backward(Epoch(features, NO_DENSE_INPUTS), 0, 1, loss)], 1.0)
    said = learner.emissions(features, 0, 1)[..., 3]
    assert said[0] == pytest.approx([0, 1, 0, 0], abs=0.25)
    assert (said[4].argmax() == 2 and said[4, 2] > 0.7) == (scopes == 4)


def test_a_linear_step_is_adagrad_on_the_gradient_of_each_weight():
    """Two sentences of four words, each with a feature of its own and gradients for other units."""
    features = Features(np.array([0, 4, 8]), np.arange(3), *np.array([[1, 2], [0, 1]], np.int32))
    shared = np.array([[4, 6], [4, 6], [5, 6], [5, 7]])
    gradients = np.zeros((8, UNITS, 4), np.float32)
    gradients[:4, 1] = np.random.default_rng(0).uniform(0.3, 1, (4, 4))
    gradients[4:, 2:] = np.random.default_rng(1).uniform(0.3, 1, (4, 2, 4))
    learner = LinearLearner(np.array([KINDS, KINDS]), shared, UNITS, LinearConfig(4, 0.5, 1, 0))
    for _ in range(2):
        loss = Loss(lambda _: gradients)
        learner.step([learner.backward(Epoch(features, NO_DENSE_INPUTS), 0, 2, loss)], 1.0)
    model = learner.model(np.arange(2), 1.0)
    assert np.diff(model.bounds).ravel().tolist() == [7 * 3, 7 * 5]  # Reaches times groups.
    for entry, part in np.ndindex(model.weights.shape):
        alone = np.zeros_like(model.weights)
        alone[entry, part] = 1
        emissions = np.zeros_like(gradients)
        add_linear_scores(model._replace(weights=alone), features, 0, 2, emissions)
        is_frozen = model.cells[entry] // model.groups % 4 == SENTENCE and part != OPENS
        gradient = 0 if is_frozen else (emissions * gradients).sum()
        steps = [0.5 * gradient / np.sqrt(0.1 + times * gradient**2) for times in (1, 2)]
        assert model.weights[entry, part] == pytest.approx(-sum(steps), abs=1e-3)


def network_by_definition(vectors, network, features, dense, masks, errors):
    """`errors` keeps what rounding first added to each product's input, so that gradients exist."""
    scores = []
    channels = vectors.shape[1]
    reach = (network.layers.shape[1] - channels) // 2

    def product(left, right, *place):
        return (left + errors.setdefault(place, (left * 256).round() / 256 - left)) @ right

    for first, length, pairs in sentences_of(features):
        words = slice(first, first + length)
        pairs = list(pairs)
        stream = product(dense[words], network.word_projection, first, "dense")
        of_utterance = sum(word < 0 for word, _ in pairs)
        for word, feature in pairs:
            if feature < len(vectors) and word < 0:
                stream += vectors[feature] / of_utterance**0.5
            elif feature < len(vectors):
                stream[word] += vectors[feature]
        for layer, (weights, biases) in enumerate(zip(network.layers, network.biases, strict=True)):
            wide = np.pad(stream, [(1, 1), (0, 0)])
            window = np.hstack([wide[:-2, -reach:], stream, wide[2:, :reach]]) * masks[layer][words]
            sums = product(window, weights, first, layer) + biases
            gates = 0.5 + 0.5 * sums[:, channels:] / (1 + abs(sums[:, channels:]))
            added = np.maximum(sums[:, :channels], 0)
            for channel in range(gates.shape[1]):
                carried = 0
                for word in range(length)[:: 1 if 2 * channel < gates.shape[1] else -1]:
                    gate = gates[word, channel]
                    carried = gate * carried + (1 - gate) * sums[word, channel]
                    added[word, channel] = carried
            stream = stream + added
        stream = stream * masks[-1][words]
        own = product(stream, network.by_word.T, first, "words").reshape(length, UNITS, 4)
        peaks = np.maximum(stream.max(axis=0), 0)
        own[:, :, 0] += product(peaks, network.by_sentence.T, first, "peaks")[:UNITS]
        scores.append(own)
    return np.concatenate(scores)


@pytest.mark.parametrize(("reach", "dropout"), [(16, 0), (16, 0.3), (48, 0.3)])
@pytest.mark.parametrize("seed", range(3))
def test_the_network_and_its_gradients_equal_the_definition(seed, reach, dropout):
    random = np.random.default_rng(seed)
    features = random_features(random)
    dense = random.standard_normal((features.word_starts[-1], 6), np.float32)
    learner = NetworkLearner(
        FEATURES - 1, 6, UNITS, NetworkConfig(2, 48, 32, reach, dropout, 0, 0), random
    )
    for array in learner.weights:
        array[:] = ((array + random.normal(0, 0.1, array.shape)) * 4096).round() / 4096
    vectors = learner.embeddings.astype(float)
    words = features.word_starts[-1]
    exact = learner.weights._make(array.astype(float) for array in learner.weights)
    masks = [np.ones((words, width), np.float32) for width in (48 + 2 * reach,) * 2 + (48,)]
    for layer, mask in enumerate(masks):
        drop_out(mask, learner._noise, layer)
        assert (mask == 0).mean() == pytest.approx(dropout, abs=0.1)
    by_definition = functools.partial(
        network_by_definition, vectors, exact, features, dense, masks, {}
    )
    gradients = random.normal(size=(words, UNITS, 4)).astype(np.float32)

    def loss(scores):
        assert scores == pytest.approx(by_definition(), abs=2e-3)
        return gradients

    shard = learner.backward(Epoch(features, dense), 0, 3, Loss(loss))
    of_vectors = np.zeros((FEATURES, 48))
    np.add.at(of_vectors, shard.numbers, shard.of_rows[shard.rows])
    found = of_vectors[:-1], *learner.laid_out(shard.of_matrices, UNITS)
    for weights, own in zip((vectors, *exact), found, strict=True):
        direction = random.normal(0, 1e-7, weights.shape)
        losses = []
        for step in (1, -2):
            weights += step * direction
            losses.append((by_definition() * gradients).sum())
        allowed = 0.01 * 1e-7 * float(np.linalg.norm(own))
        assert (own * direction).sum() == pytest.approx((losses[0] - losses[1]) / 2, abs=allowed)


def test_scoring_only_some_units_equals_giving_the_others_no_gradient():
    some = np.array([1, 2, 5, 7])
    features = random_features(np.random.default_rng(0))
    epoch = Epoch(features, np.ones((features.word_starts[-1], 2), np.float32))
    wanted = np.random.default_rng(1).standard_normal((len(epoch.dense), 8, 4), np.float32)
    mask = np.isin(np.arange(8), some)[:, None]
    seen = []

    def of_some(scores):
        seen.append(scores)
        return scores - wanted.take(some, axis=1)

    def of_all(scores):
        seen.append(scores[:, some])
        return (scores - wanted) * mask

    for loss in (Loss(of_some, some), Loss(of_all)):
        config = NetworkConfig(1, 32, 32, 16, 0, 0, 0.3)
        learner = NetworkLearner(FEATURES, 2, 8, config, np.random.default_rng(0))
        for _ in range(4):
            learner.step([learner.backward(epoch, 0, 3, loss)], 1.0)
    assert abs(seen[3]).max() > 0.1
    assert seen[3] == pytest.approx(seen[7], abs=1e-4)


def test_vectors_in_bytes_embed_as_they_did_in_training():
    random = np.random.default_rng(0)
    features = random_features(random)
    learner = NetworkLearner(FEATURES, 0, UNITS, NetworkConfig(1, 32, 32, 16, 0, 0, 0), random)
    batch = batch_of(features, NO_DENSE_INPUTS, 1, 3)
    network = rounded(learner.weights)
    exact = embed(network, learner.embeddings, np.float32(1), batch)
    assert embed(network, learner.model(1)[0], EMBEDDING_STEP, batch) == pytest.approx(
        exact, abs=0.07
    )
    assert abs(exact).max() > 8 * EMBEDDING_STEP


def test_the_gradients_are_those_of_log_z_free_minus_log_z_constrained():
    examples = as_examples([trips()[8], lamps()[0], trips()[-2]])
    training_set = TrainingSet(
        examples, [], Catalog(), Numbers.of_language("en"), Settings(), 0, Progress()
    )
    corpus = training_set.corpus
    lattice = training_set.lattice
    random = np.random.default_rng(0)
    cells = Cells(
        corpus.word_starts, corpus.cell_starts, corpus.cell_steps, training_set.cell_states
    )
    every = np.arange(3)
    shapes = (2, len(lattice.states)), (corpus.word_starts[-1], training_set.units.count, 4)
    transitions, emissions = (random.normal(size=shape).astype(np.float32) for shape in shapes)

    def constrained(transitions, emissions):
        weights = np.zeros(len(cells.steps))
        weigh_cells(lattice.states, cells, every, transitions, emissions, weights)
        return corpus.posteriors(weights, 1)

    def loss(transitions, emissions):
        total = -constrained(transitions, emissions)[0].sum()
        for own in np.split(emissions, corpus.word_starts[1:-1]):
            trellis = beam_search(
                lattice, transitions, own, np.empty((len(own), 0), np.float32), np.inf, np.zeros(0)
            )
            node = trellis.last
            total = total + forward_scores(trellis)[0]
            for (source, target, state, step), slack in zip(
                trellis.arcs[::-1].tolist(), trellis.slacks[::-1], strict=True
            ):
                if target == node and slack == 0:  # Back along the best path.
                    node = source
                    total += transitions[step % 2, state] + move_score(
                        lattice.states, own, step // 2, state, step % 2 == 1
                    )
        return total

    transition_gradients = np.zeros_like(transitions)
    wanted = constrained(transitions, emissions)[1]
    gradients = loss_gradients(
        lattice,
        cells,
        wanted,
        every,
        transitions,
        emissions,
        LossConfig(1e9, 0.0, np.zeros(0, int)),
        transition_gradients,
    )
    a, b = (random.normal(0, 0.01, shape).astype(np.float32) for shape in shapes)
    change = (loss(transitions + a, emissions + b) - loss(transitions - a, emissions - b)) / 2
    assert (transition_gradients * a).sum() + (gradients * b).sum() == pytest.approx(
        change, rel=0.02
    )


def test_a_batch_has_the_words_that_each_text_has_alone():
    texts = ["", "Noor's 3pm, -5", " ?", "a\nb", "🎉 İpek", "明天去上海", "-", "$7", "ﬁn é", ""]
    texts += [
        "two  Spaces   apart ",
        "plain words café au lait",
        "a ¨ b ﷺ c",
        "x\ud800 y",
        "ab c\u0301",
    ]
    sentences = Sentences.of(texts)
    alone = list(map(tokenize, texts))
    assert sentences.words() == [tokens.words for tokens in alone]
    assert sentences.offsets.tolist() == [[at for t in alone for at in t[side]] for side in (1, 2)]
    assert sentences.tokens() == alone
    chosen = np.arange(len(texts)) % 3 != 1
    some = Sentences.of([text for text, kept in zip(texts, chosen, strict=True) if kept])
    for name in ("starts", "offsets", "forms", "spelling"):
        assert np.array_equal(getattr(sentences.only(chosen), name), getattr(some, name))
    assert sentences.only(chosen).utterances == some.utterances


@given(
    st.lists(
        st.text(st.sampled_from("aB  \n-.5é\u0301\u0600$'日ﷺ¨\u200d🎉"), max_size=8), max_size=5
    )
)
def test_no_mix_of_texts_changes_their_words(texts):
    assert Sentences.of(texts).tokens() == list(map(tokenize, texts))


def test_every_phrase_is_found_and_none_crosses_a_text():
    named = Sentences.of(["a", "a b", "a b", "a b", "b a b c"])
    phrases = Phrases.of_entries(entries_of(named, np.array([8, 24, 16, 24, 32])))
    sentences = Sentences.of(["A b a", "b a b c"])
    matches, _ = find_phrases(phrases, sentences.forms, sentences.starts)
    assert matches.tolist() == [
        *([0, 1, 8], [0, 2, 16], [0, 2, 24], [2, 3, 8]),
        *([3, 7, 32], [4, 5, 8], [4, 6, 16], [4, 6, 24]),
    ]


def test_a_value_does_not_vouch_for_itself():
    sentences = Sentences.of(["once", "twice", "twice", "once"])
    values = np.array([[0, 1, KNOWN], [1, 2, KNOWN], [2, 3, KNOWN]])
    assert known_values(sentences, values)[1][:, 0].tolist() == [1, 2, 3]
