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


def neighbours_slowly(word, pieces):
    def deletions(word):
        return [word[:at] + word[at + 1 :] for at in range(1, len(word))] if len(word) > 4 else []

    if len(word) < 4:
        return []
    longer = [piece for piece in pieces if not piece.startswith("##")]
    found = [short for short in deletions(word) if short in pieces]
    for short in [word, *deletions(word)]:
        found += [piece for piece in longer if short in deletions(piece)][:1]
    return found


def test_a_word_is_its_row_or_a_blend_of_its_pieces_and_neighbours():
    draw = random.Random(0)

    def some_word(longest):
        return "".join(draw.choices("abcж😀", k=draw.randint(1, longest)))

    pieces = {draw.choice(["", "##"]) + some_word(3) for _ in range(30)}
    pieces = sorted(pieces | {"a" + some_word(5) for _ in range(60)})
    table, _ = random_table(pieces)
    halves = np.hstack([table.codes & 15, table.codes >> 4])
    rows = (halves - 7.5) * table.piece_scales[:, None] * table.dimension_scales
    words = [draw.choice(["", "a"]) + some_word(7) for _ in range(400)]
    blended = 0
    for word, found in zip(words, table.embed("\n".join(words)), strict=True):
        expected = rows[list(map(pieces.index, cut_slowly(word, pieces)))].sum(axis=0)
        if word not in pieces and (near := neighbours_slowly(word, pieces)):
            expected = 0.3 * expected + 0.7 * rows[list(map(pieces.index, near))].mean(axis=0)
            blended += 1
        assert found == pytest.approx(expected, abs=1e-5), word
    assert blended > 30
    assert table.embed("").shape == (0, 8)
    assert (table.embed("a" * 5000) == table.embed("a" * 64)).all()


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


def test_the_english_table_knows_which_words_are_alike_even_if_mistyped():
    words = ["sofa", "couhc", "refund", "reimbursement", "rainy", "wether"]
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
