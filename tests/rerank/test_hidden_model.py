"""Belief propagation against enumeration, and the gradient against finite differences."""

import itertools
import math
from collections import defaultdict
from random import Random

import numpy as np
import pytest
from random_trees import parts_of, random_tree

from hvparse.formats.head_rules import collins_head_rules
from hvparse.rerank.contexts import find_contexts
from hvparse.rerank.features import DOMAINS
from hvparse.rerank.hidden import HiddenModel
from hvparse.rerank.parts import ARC
from hvparse.rerank.sparse import PREFERENCE, SparseExpert, first_weights, loss_gradients
from hvparse.rerank.supersenses import supersenses
from hvparse.rerank.usage import word_posteriors
from hvparse.rerank.vocabulary import Vocabulary
from hvparse.trees.forest import Forest
from hvparse.trees.nbest import NBestList
from hvparse.trees.tree import Tree

WORDS = ["chair", "of", "run", "zzz"]


def contexts_of(trees):
    return find_contexts(Forest.of(trees), collins_head_rules())


def random_expert(domain, trees, seed, scale=0.3):
    model = HiddenModel(DOMAINS[domain])
    keys = np.unique(model.encode(contexts_of(trees)).features)
    vocabulary = Vocabulary(np.delete(keys, slice(None, None, 7)), model.widths)  # Some unknown.
    weights = scale * np.random.default_rng(seed).standard_normal(vocabulary.size)
    return SparseExpert(model, vocabulary, weights.astype(np.float32))


def random_list(seed, count=4):
    random = Random(seed)
    words = random.choices(WORDS, k=random.randint(1, 4))
    return [random_tree(random, words) for _ in range(count)]


def domain_of(domain, leaf):
    """Each hidden value, as (which class, its name, which value of it)."""
    senses = supersenses(leaf.word, leaf.label) if domain == "supersense" else ()
    classes, size = (
        ([leaf.word], 3) if domain == "lexical" else (senses, 3) if senses else ([leaf.label], 5)
    )
    return [(rank, name, value) for rank, name in enumerate(classes) for value in range(size)]


def enumerate_assignments(expert, domain, tree):
    """The log of the sum over every assignment of hidden values, and each word's posterior."""
    factors = expert.encode(contexts_of([tree]))  # Only to learn which features each arc has.
    root, parts = parts_of(tree)
    arcs = [(governor, modifier) for kind, governor, modifier, _ in parts if kind == ARC]
    domains = [domain_of(domain, leaf) for leaf in tree.leaves()]
    side = 3 if domain == "lexical" else 5
    weights = expert.weights.tolist()
    tables = []
    for (governor, modifier), factor in zip(
        [*arcs, (None, root)], factors.steps[:, 2], strict=True
    ):
        tiles = factors.features[factors.tiles[:, 0] == factor].tolist()
        table = {}
        above = [(0, "", 0)] if governor is None else domains[governor]
        for upper, lower in itertools.product(above, domains[modifier]):
            offsets = {1: lower[2], 2: upper[2], 3: upper[2] * side + lower[2]}
            tile = tiles[upper[0] * (domains[modifier][-1][0] + 1) + lower[0]]
            known = (divmod(address, 4) for address in tile if address >= 0)
            table[upper, lower] = sum(
                weights[start] + weights[start + 1 + offsets[scope]] for start, scope in known
            )
        tables.append((governor, modifier, table))
    masses = [defaultdict(float) for _ in domains]
    for values in itertools.product(*domains):
        score = sum(
            table[(0, "", 0) if governor is None else values[governor], values[modifier]]
            for governor, modifier, table in tables
        )
        for mass, (_, name, value) in zip(masses, values, strict=True):
            mass[name, value + 1] += math.exp(score)
    total = sum(masses[0].values())
    return math.log(total), [{key: part / total for key, part in mass.items()} for mass in masses]


@pytest.mark.parametrize("domain", DOMAINS)
@pytest.mark.parametrize("seed", range(8))
def test_belief_propagation_equals_enumeration(domain, seed):
    trees = random_list(seed)
    expert = random_expert(domain, trees, seed)
    (scores,) = expert.score([NBestList.of(trees)], [contexts_of(trees)])
    for candidate, tree in enumerate(trees):
        log_sum, posteriors = enumerate_assignments(expert, domain, tree)
        assert scores[candidate] == pytest.approx(log_sum, abs=1e-9)
        found = word_posteriors(expert, Forest.of(trees), contexts_of(trees), candidate)
        assert found == [pytest.approx(posterior, abs=1e-9) for posterior in posteriors]


@pytest.mark.parametrize("domain", DOMAINS)
@pytest.mark.parametrize("seed", range(4))
def test_the_gradient_equals_finite_differences(domain, seed):
    trees = random_list(seed)
    expert = random_expert(domain, trees, seed)
    factors = expert.encode(contexts_of(trees))
    errors = np.array([1.0, 0, 0, 2])

    def loss(weights):
        scores, _ = expert.model.score(factors, weights)
        rivals = scores + errors
        targets = scores - PREFERENCE * errors
        return np.logaddexp.reduce(rivals) - np.logaddexp.reduce(targets)

    scores, backward = expert.model.score(factors, expert.weights)
    gradient = np.zeros_like(expert.weights)
    backward(loss_gradients(scores, errors), gradient)
    assert np.abs(gradient).max() > 0.01
    random = np.random.default_rng(seed)
    for _ in range(10):
        step = (1e-3 * random.standard_normal(len(gradient))).astype(np.float32)
        expected = (loss(expert.weights + step) - loss(expert.weights - step)) / 2
        assert gradient @ step == pytest.approx(expected, rel=2e-3, abs=2e-6)


def test_each_supersense_and_each_pair_of_them_has_its_own_features():
    verb = Tree("VB", word="run")
    noun = Tree("NN", word="chair")
    factors = HiddenModel(DOMAINS["supersense"]).encode(contexts_of([Tree("VP", (verb, noun))]))
    features = factors.features[factors.tiles[:, 0] == factors.steps[0, 2]]
    of_verb = len(supersenses("run", "VB"))
    of_noun = len(supersenses("chair", "NN"))
    assert min(of_verb, of_noun) > 1
    for keys in features.T:
        assert len(set(keys)) == {1: of_noun, 2: of_verb, 3: of_verb * of_noun}[keys[0] % 4]


@pytest.mark.parametrize("values", [1, 3])
def test_the_first_weights_part_the_values_and_have_no_bias(values):
    model = HiddenModel(DOMAINS["pos"]._replace(values=values, tag_values=values))
    vocabulary = Vocabulary(np.arange(40, dtype=np.int32), model.widths)
    by_feature = np.split(
        first_weights(vocabulary, np.random.default_rng(0)), vocabulary.starts[1:]
    )
    assert [own.sum() for own in by_feature] == pytest.approx([0] * 40, abs=1e-6)
    assert [len(set(own)) for own in by_feature] == [1, 1, 1, 1 if values == 1 else 10] * 10


def test_huge_weights_give_finite_scores():
    trees = random_list(5)
    expert = random_expert("supersense", trees, 0, scale=1e4)
    assert np.isfinite(expert.score([NBestList.of(trees)], [contexts_of(trees)])).all()


@pytest.mark.parametrize(
    ("word", "tag", "first"),
    [
        ("chairman", "NN", "noun.person"),
        ("chairmen", "NNS", "noun.person"),
        ("geese", "NNS", "noun.animal"),
        ("berries", "NNS", "noun.food"),
        ("ate", "VBD", "verb.consumption"),
        ("hoping", "VBG", "verb.emotion"),
        ("hopping", "VBG", "verb.motion"),
        ("saw", "VBD", "verb.perception"),
        ("saw", "VB", "verb.contact"),
        ("chairman", "NNP", None),
        ("zzz", "NN", None),
    ],
)
def test_words_are_lemmatised_before_their_supersenses_are_found(word, tag, first):
    assert next(iter(supersenses(word, tag)), None) == first
