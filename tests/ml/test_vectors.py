import pickle
import random

import numpy as np
import pytest

from hvparse.ml.vectors.english import default_vectors, english
from hvparse.ml.vectors.table import WordVectors, sentence_vectors


def random_table(pieces, dimensions=8):
    vectors = np.random.default_rng(0).normal(size=(len(pieces), dimensions))
    return WordVectors.quantised("random", pieces, vectors), vectors


def cut_slowly(word, pieces):
    found = []
    continues = False
    while word:
        marks = ["##", ""] if continues else ["", "##"]
        heads = [(mark, word[:length]) for mark in marks for length in range(len(word), 0, -1)]
        match = next(((mark, head) for mark, head in heads if mark + head in pieces), None)
        continues = match is not None
        found += ["".join(match)] if match else []
        word = word[len(match[1]) if match else 1 :]
    return found


def test_a_word_is_the_sum_of_its_longest_pieces():
    draw = random.Random(0)

    def some_word(longest):
        return "".join(draw.choices("abcж😀", k=draw.randint(1, longest)))

    pieces = sorted({draw.choice(["", "##"]) + some_word(3) for _ in range(30)})
    table, _ = random_table(pieces)
    halves = np.hstack([table.codes & 15, table.codes >> 4])
    rows = (halves - 7.5) * table.piece_scales[:, None] * table.dimension_scales
    words = [some_word(9) for _ in range(300)]
    expected = [rows[[pieces.index(p) for p in cut_slowly(w, pieces)]].sum(axis=0) for w in words]
    assert table.embed("\n".join(words)) == pytest.approx(np.array(expected), abs=1e-5)
    assert table.embed("").shape == (0, 8)


def test_four_bits_keep_the_vectors_and_an_odd_size_is_padded():
    pieces = [f"w{number}" for number in range(200)]
    table, vectors = random_table(pieces, 63)
    found = table.embed("\n".join(pieces))
    assert np.square(found[:, :63] - vectors).mean() < 0.015
    assert abs(found[:, 63]).max() < 1e-6


def test_sentence_vectors_have_length_one_or_are_zero():
    words = np.array([[1, 0], [2, 4], [0, 0]], np.float32)
    found = sentence_vectors(words, np.array([0, 2, 2, 3]))
    assert found == pytest.approx(np.array([[0.6, 0.8], [0, 0], [0, 0]]))


def test_a_stored_or_pickled_table_gives_the_same_vectors():
    table, _ = random_table(["a", "##b", "жж"])
    expected = table.embed("ab\nжжb")
    for copy in WordVectors.from_arrays(table.to_arrays()), pickle.loads(pickle.dumps(table)):
        assert (copy.embed("ab\nжжb") == expected).all()


@pytest.mark.parametrize("name", ["pieces", "codes", "piece_scales", "dimension_scales"])
def test_a_table_with_a_short_array_is_refused(name):
    arrays = random_table([f"w{number}" for number in range(20)])[0].to_arrays()
    arrays[name] = arrays[name][: len(arrays[name]) // 2]
    with pytest.raises(ValueError):
        WordVectors.from_arrays(arrays)


def test_the_english_table_knows_which_words_are_alike():
    words = ["sofa", "couch", "cheap", "inexpensive", "rainy", "storm"]
    vectors = sentence_vectors(english().embed("\n".join(words)), np.arange(len(words) + 1))
    nearest = (vectors @ vectors.T - 2 * np.eye(len(words))).argmax(axis=1)
    assert nearest.tolist() == [1, 0, 3, 2, 5, 4]


@pytest.mark.parametrize(
    ("text", "is_english"),
    [
        ("please turn the kitchen lights off at 7", True),
        ("bitte mach das licht in der küche aus", False),
        ("关 掉 厨 房 的 灯", False),
    ],
)
def test_only_english_gets_the_english_table(text, is_english):
    assert default_vectors(text.split()) is (english() if is_english else None)
