"""The catalog's arrays and the search for slips, against plain loops over what was listed."""

import itertools
import pickle
import random
from pathlib import Path

import numpy as np
import pytest
from corpora import lamps

import hvparse
from hvparse.runtime.memo import Memo
from hvparse.semantic.crf.penalties import charge_unlisted
from hvparse.semantic.data.gazetteer import Gazetteer
from hvparse.semantic.data.phrases import in_order, merged_matches
from hvparse.semantic.data.sentences import Sentences
from hvparse.semantic.hvs.classes import NONE, SILENT, UNKNOWN, longest
from hvparse.semantic.hvs.lexicon import Lexicon, Stream
from hvparse.text.catalog import Catalog
from hvparse.text.numbers import Numbers
from hvparse.text.spelling import Vocabulary, is_typo, is_variant
from hvparse.text.tokens import words_of

PIECES = ["a", "B", "é", "½", "-5", "上海", "\n", "\0", "-$7"]


def random_catalog(draw):
    def name():
        return " ".join(draw.choices(PIECES, k=draw.randint(0, 2)))

    def values():
        return {name(): [name() for _ in range(draw.randint(0, 2))] for _ in range(6)}

    return Catalog({label: values() for label in draw.sample("XYZ", 2)})


def listed(catalog, words):
    """For each label, the values that have a name with these words, the first choice first."""
    found = {}
    for label, values in catalog.entries.items():
        own = [value for value in sorted(values) if words_of(value) == words]
        aliased = [v for v in sorted(values) if words in map(words_of, values[v])]
        if own or aliased:
            found[label] = list(dict.fromkeys(own + aliased))
    return found


@pytest.mark.parametrize("seed", range(10))
def test_a_merged_and_stored_gazetteer_says_what_its_catalogs_do(seed, monkeypatch):
    monkeypatch.setattr("hvparse.semantic.data.gazetteer._NAMES_AT_ONCE", 4)
    draw = random.Random(seed)
    old = random_catalog(draw)
    new = random_catalog(draw)
    merged = Gazetteer.of(old).merged_with(Gazetteer.of(new))
    gazetteer = Gazetteer.from_stored(*merged.to_stored())
    catalog = old.merged_with(new)
    text = " ".join(draw.choices(PIECES, k=25))
    words = words_of(text)
    expected = []
    for first, last in itertools.combinations(range(len(words) + 1), 2):
        meant = listed(catalog, words[first:last]) if last - first < 6 else {}
        found = gazetteer.meanings[tuple(words[first:last])]
        assert {label: list(dict.fromkeys(own)) for label, own in found.items()} == meant
        expected += sorted([first, last, gazetteer.labels.index(label)] for label in meant)
    sentences = Sentences.of([text])
    assert gazetteer.find(sentences).tolist() == expected != []
    assert gazetteer.spans(words) == {(first, last) for first, last, _ in expected}
    rest = gazetteer.without(gazetteer.labels[:1])
    assert rest.find(sentences).tolist() == [match for match in expected if match[2]]


def test_the_longest_phrase_wins():
    catalog = Catalog({"X": ["new", "new york", "york road"], "Y": ["new", "new york"]})
    found = Gazetteer.of(catalog).find(Sentences.of(["new york road new"]))
    assert longest(found).tolist() == [[0, 2, 0], [0, 2, 1], [3, 4, 0], [3, 4, 1]]


def test_a_word_is_observed_with_its_class_and_its_neighbours():
    def gazetteer(**entries):
        return Gazetteer.of(Catalog(entries))

    catalog = gazetteer(X=["a", "b c"], Y=["a"], Z=["z"])
    training = Sentences.of(["a b c"])
    numbers = Numbers.of_language("en")
    lexicon = Lexicon.learn(training, numbers, catalog, gazetteer(), neighbours=True)
    added = gazetteer(Y=["y"])
    lexicon = lexicon.with_catalog(catalog.merged_with(added), added)
    outcomes, new = lexicon.observe(Sentences.of(["b c a b", "c y z q 7"]))
    x, in_x, x_and_y = (2, 3, 4)
    a, b, c = (2, 3, 4)
    classes = [x, in_x, x_and_y, NONE, NONE, x_and_y, SILENT, NONE, NONE]
    assert outcomes[:, Stream.CATALOG].tolist() == classes
    assert outcomes[:, Stream.WORD].tolist() == [b, c, a, b, c, SILENT, *[UNKNOWN] * 3]
    assert outcomes[:6, Stream.PREVIOUS].tolist() == [NONE, b, c, a, NONE, c]
    assert outcomes[:5, Stream.NEXT].tolist() == [c, a, b, NONE, UNKNOWN]
    assert new.nonzero()[0].tolist() == [6, 7]


def test_a_memo_is_bounded_and_travels_empty():
    memo = Memo(str.upper, len)
    for number in range(300):
        assert memo[f"{number}a" * 9000] == f"{number}A" * 9000
    assert 0 < len(memo) < 100
    copy = pickle.loads(pickle.dumps(memo))
    assert (len(copy), copy["a"]) == (0, "A")


@pytest.mark.parametrize("alike", [is_typo, is_variant])
def test_the_vocabulary_finds_every_word_that_is_near(alike):
    draw = random.Random(0)
    found = 0
    words = ["".join(draw.choices("abé", k=draw.randint(1, 9))) for _ in range(400)]
    vocabulary = Vocabulary(words[:100], words[100:300])
    for word in words[250:]:
        expected = {other for other in words[:300] if other != word and alike(word, other)}
        assert set(vocabulary.others_near(word, inflected=alike is is_variant)) == expected
        found += len(expected)
    assert found > 100


def test_the_rest_of_a_misspelt_entry_is_not_charged():
    concepts = np.zeros((7, 1, 4), np.float32)
    new = np.arange(7) == 3
    matches = np.array([[6, 7, 9]])
    starts = np.array([0, 4, 7])
    listed = np.array([[0, 8, 0]])
    charge_unlisted(concepts, matches, new, starts, listed)
    assert concepts.any(axis=(1, 2)).nonzero()[0].tolist() == [0, 1, 4, 5]


def test_a_word_model_that_is_not_mixed_in_is_not_kept(tmp_path, monkeypatch):
    examples = lamps()[:20]
    catalog = {"room": {"hall": ["lobby"]}}
    whole = hvparse.train(examples, catalog=catalog)
    monkeypatch.setattr("hvparse.semantic.hvs.training._MOST_WORDS_TO_MIX", 0)
    for parser in (whole, hvparse.train(examples, catalog=catalog)):
        parser.save(tmp_path / "model")
        opened = hvparse.load(tmp_path / "model")
        assert opened._model.hvs.word_model is None
        assert opened.likeliest_words() == whole.likeliest_words()
        assert opened.parse("turn on the lobby lamp") == whole.parse("turn on the lobby lamp")


def test_the_first_format_can_still_be_inspected():
    parser = hvparse.load(Path(__file__).with_name("format-1.hvp"))
    assert parser.likeliest_words(1)["TO"] == [("to", pytest.approx(0.94, abs=0.01))]
    assert parser.negative_examples()["to=1"] == ["to", "dim", "2"]


def test_merging_two_lists_of_matches_is_sorting_them():
    generator = np.random.default_rng(0)
    for _ in range(100):
        parts = [in_order([generator.integers(3, size=(generator.integers(6), 3))]) for _ in "ab"]
        assert merged_matches(*parts).tolist() == in_order(parts).tolist()
