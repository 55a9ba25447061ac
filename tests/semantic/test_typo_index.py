"""The index of deletions, against trying every training word."""

import random

import numpy as np

from hvparse.ml.hashing import code_points
from hvparse.ml.vectors.table import WordVectors
from hvparse.semantic.doubt.typos import Speller, may_be_typo
from hvparse.semantic.doubt.usage import Usage
from hvparse.text.spelling import is_typo


def speller_of(counts, vectors=None):
    entries = np.array([(0, number, count) for number, count in enumerate(counts.values())])
    return Speller(Usage(list(counts), entries, *[np.empty(0)] * 5), vectors)


def correction(speller, word):
    is_possible = may_be_typo(speller.index, code_points(word), 0, len(word))
    return speller.corrections[word] if is_possible else ""


def test_the_commonest_word_one_edit_away_is_found():
    chance = random.Random(0)
    words = ["".join(chance.choices("abcé", k=chance.randint(2, 8))) for _ in range(500)]
    counts = {word: chance.randint(1, 9) for word in words[:150]}
    speller = speller_of(counts)
    expected = {}
    for word in sorted(set(words) - set(counts)):
        near = [(count, meant) for meant, count in counts.items() if is_typo(word, meant)]
        expected[word] = max(near, default=(0, ""))[1]
    assert {word: correction(speller, word) for word in expected} == expected
    assert 30 < sum(map(bool, expected.values())) < len(expected) - 30


def test_a_word_that_has_a_vector_is_no_typo():
    vectors = WordVectors.quantised("tiny", ["lamb", "lamp"], np.eye(2))
    speller = speller_of({"lamp": 3}, vectors)
    assert [correction(speller, word) for word in ("lamb", "lmap", "door")] == ["", "lamp", ""]
