"""Evidence for roots from the whole utterance, and the labels that have no word of their own."""

import itertools

import numpy as np
import pytest

import hvparse
from hvparse.lattice.parses import BeamSettings, Parses
from hvparse.ml.linear_classifier import SparseRows, class_scores, fit_classifier
from hvparse.semantic.data.roots import name_in_words, utterance_labels
from hvparse.semantic.data.sentences import Sentences
from hvparse.semantic.decode.utterance_labels import (
    UtteranceLabels,
    likeliest_sets,
    with_utterance_labels,
)
from hvparse.semantic.features.extra import NO_EXTRAS
from hvparse.semantic.features.utterance_features import Vocabulary, bags_of, vectorise
from hvparse.trees.notation import parse_meaning
from hvparse.trees.schema import Schema

SHOP = {
    "opening_hours": ["when do you open", "are you open on sundays", "what time do you close"],
    "invoice": ["send me the invoice", "i need a receipt", "where is my bill"],
    "complaint": ["this is terrible", "i am very unhappy", "i want to complain"],
    "discount": ["any offers today", "can i get it cheaper", "do you have a voucher"],
}
GYM = [
    ("book a class", "booking, lesson"),
    ("book a yoga class for 3 people", "booking, lesson, people=3"),
    ("cancel my class", "cancel, lesson"),
    ("cancel the sauna", "cancel, sauna"),
    ("book the sauna for 2 people", "booking, people=2, sauna"),
    ("how much is a class", "lesson, price"),
    ("how much is it", "price"),
    ("we are 5 people", "people=5"),
    ("is the sauna free to book", "booking, sauna"),
    ("rebook", "booking, cancel, change"),
    ("rebook please", "booking, cancel, change"),
]


@pytest.mark.parametrize("exclusive", [True, False])
def test_the_classifier_ends_where_its_gradient_is_zero(exclusive):
    random = np.random.default_rng(0)
    inputs = random.normal(size=(40, 12)).astype(np.float32) * (random.random((40, 12)) < 0.4)
    targets = np.eye(18, dtype=np.float32)[random.integers(18, size=40)]
    penalties = random.uniform(0.5, 2, 40).astype(np.float32)
    starts = np.append(0, np.cumsum((inputs != 0).sum(axis=1)))
    rows = SparseRows(starts, inputs.nonzero()[1].astype(np.int32), inputs[inputs != 0])
    fitted = fit_classifier(rows, 12, targets, penalties, exclusive, 200, random)
    weights = fitted.codes[:, :18] * fitted.scales[:, None]
    scores = inputs @ weights
    assert class_scores(fitted, rows)[:, :18] == pytest.approx(scores, abs=1e-4)
    if exclusive:
        scores = np.exp(scores) / np.exp(scores).sum(axis=1, keepdims=True)
    gradient = inputs.T @ ((scores - targets) / penalties[:, None]) + weights
    assert abs(gradient).max() < 0.1 * abs(weights).max()


def test_utterance_vectors_equal_the_definition():
    def blocks(text):
        words = text.split()
        letters = {f"<{word}>"[at : at + 3] for word in words for at in range(len(word))}
        return {*words, *itertools.pairwise(["", *words, ""])}, letters

    def by_definition(text):
        vector = {}
        for number, block in enumerate(blocks(text)):
            counts = {each: sum(each in blocks(own)[number] for own in known) for each in block}
            idf = {each: 1 + np.log(4 / (1 + count)) for each, count in counts.items()}
            length = np.linalg.norm(list(idf.values()))
            vector |= {(number, each): idf[each] / length for each in block if counts[each]}
        return vector

    known = ["a banana", "an anagram an", "é"]
    texts = [*known, "bananas an", ""]
    vocabulary = Vocabulary.learn(bags_of(Sentences.of(known), NO_EXTRAS), 1000)
    bags = bags_of(Sentences.of(texts), NO_EXTRAS)
    rows = vectorise(vocabulary, bags, np.empty((len(texts), 0), np.float32))
    found = np.zeros((len(texts), vocabulary.columns(0)))
    found[np.arange(len(texts)).repeat(np.diff(rows.starts)), rows.columns] = rows.values
    vectors = list(map(by_definition, texts))
    products = [[sum(x * b.get(key, 0) for key, x in a.items()) for b in vectors] for a in vectors]
    assert found[:, :-1] @ found[:, :-1].T == pytest.approx(np.array(products), abs=2e-3)


@pytest.mark.parametrize("labels", [0, 1, 3, 6])
def test_the_likeliest_sets_are_those_of_enumeration(labels):
    chances = np.random.default_rng(labels).random(labels)
    every = sorted(
        (np.where(own, chances, 1 - chances).prod(), list(own))
        for own in itertools.product([False, True], repeat=labels)
    )[:-11:-1]
    sets, probabilities = likeliest_sets(chances, 10)
    assert sets.tolist() == [own for _, own in every]
    assert probabilities == pytest.approx([probability for probability, _ in every])


@pytest.mark.parametrize("seed", range(5))
def test_labels_join_the_parses_as_enumeration_would(seed):
    """Stacks 1 to 3 are parses, of which 1 means nothing; 4 to 7 are labels, and 7 is ruled out."""
    random = np.random.default_rng(seed)
    chances = random.random((1, 4), np.float32)
    of_parses = random.dirichlet(np.ones(3))
    brackets = np.array([[stack, 0, 1, 0, 2] for stack in (1, 2, 3)], np.int32)
    keys = np.arange(6).reshape(3, 2)
    each = np.arange(4)
    parses = Parses(np.array([0, 3]), of_parses, keys, each, brackets[:, 0].copy(), each, brackets)
    table = UtteranceLabels(np.column_stack([each + 4, each, each]), empty_stack=1)
    transitions = np.array([[0, 0, 0, -np.inf]] * 2, np.float32)
    words = np.array([0, 1]), np.array([[0], [2]])
    found = with_utterance_labels(
        parses, table, np.log(chances), transitions, *words, BeamSettings(99.0, 99.0, 8)
    )
    every = [
        (
            probability * np.where(own, chances[0, :3], 1 - chances[0, :3]).prod(),
            [*(4 + np.flatnonzero(own)), stack],
        )
        for stack, probability in enumerate(of_parses, start=1)
        for own in itertools.product([False, True], repeat=3)
        if stack != 1 or any(own)
    ]
    expected = sorted(every, reverse=True)[:8]
    stacks = np.split(found.brackets[:, 0], found.bracket_starts[1:-1])
    assert [own.tolist() for own in stacks] == [own for _, own in expected]
    assert found.probabilities == pytest.approx([joint for joint, _ in expected], rel=1e-4)
    assert found.paths.tolist() == [own[-1] for _, own in expected]
    assert len(set(found.keys[:, 0])) == 8


@pytest.fixture(scope="module")
def shop(tmp_path_factory):
    path = tmp_path_factory.mktemp("shop") / "shop.hvp"
    hvparse.train([(text, label) for label in SHOP for text in SHOP[label]], jobs=1).save(path)
    return hvparse.load(path)


@pytest.mark.parametrize(
    ("text", "label"),
    [
        ("invoce", "invoice"),
        ("i need a reciept", "invoice"),
        ("this is awful", "complaint"),
        ("do you have a coupon", "discount"),
        ("discounts", "discount"),
        ("hours", "opening_hours"),
    ],
)
def test_typos_synonyms_and_a_labels_own_name_find_the_root(shop, text, label):
    assert str(shop.parse(text).meaning) == label


def test_letters_serve_a_language_with_no_vectors():
    examples = [
        ("haluan peruuttaa tilaukseni", "a"),
        ("peruuta tilaus heti", "a"),
        ("missä pakettini viipyy", "b"),
        ("milloin paketti saapuu", "b"),
    ]
    parser = hvparse.train(examples, jobs=1)
    assert [str(parser.parse(text).meaning) for text in ("peruuttakaa", "pakettia")] == ["a", "b"]


def test_a_tools_description_counts_as_an_example():
    schema = Schema({"t1": {"description": "Dim the lamp"}, "t2": {"description": "Play a song"}})
    parser = hvparse.train(
        [("the lamp please", "t1"), ("a song please", "t2")], schema=schema, jobs=1
    )
    assert str(parser.parse("play please").meaning) == "t2"
    assert str(parser.parse("dim please").meaning) == "t1"


def test_several_intents_need_no_word_of_their_own(tmp_path):
    trained = hvparse.train(GYM, jobs=1)
    assert not trained.unaligned
    trained.save(tmp_path / "gym.hvp")
    parser = hvparse.load(tmp_path / "gym.hvp")

    def roots(text, **options):
        return sorted(map(str, parser.parse(text, **options).meaning))

    assert roots("rebook") == ["booking", "cancel", "change"]
    assert roots("how much is the sauna") == ["price", "sauna"]
    assert roots("book a class for 4 people") == ["booking", "lesson", "people=4"]
    assert roots("cancel the sauna", roots=["sauna", "price"]) == ["sauna"]
    (aligned,) = parser.align([GYM[4]])
    assert [(root.label, root.start) for root in aligned.meaning] == [
        ("booking", None),
        ("people", 19),
        ("sauna", None),
    ]


def test_only_a_root_that_is_always_bare_leaves_the_lattice():
    meanings = ["a, b, e", "b(x=1), c, c", "d=2, e", "e"]
    assert utterance_labels(list(map(parse_meaning, meanings))) == ["a", "e"]
    assert utterance_labels(list(map(parse_meaning, ["a, b", *"abc" * 9]))) == []


def test_a_labels_name_is_read_as_words():
    names = ["IN:GET_WEATHER", "getURLPath", "faq/ask-name", "zapni_světlo"]
    expected = ["GET WEATHER", "get URL Path", "faq ask name", "zapni světlo"]
    assert list(map(name_in_words, names)) == expected
    assert name_in_words("मौसम_बताओ") == "मौसम बताओ"
