"""A table of static vectors for words and word pieces, and its look-up.

A word is cut into pieces by greedy longest match, as in WordPiece (Wu et al. 2016), and its
vector is the sum of theirs. A vector's length is its weight, so the sum over a text's words,
scaled to length 1, is a sentence vector.

Each number is stored in four bits:

    vector[piece, d] = (code[piece, d] - 7.5) * piece_scales[piece] * dimension_scales[d]
"""

import functools
import zlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields
from typing import Any

import numpy as np
from numpy.typing import NDArray

from hvparse.ml.hash_table import index_of, position_of, short_key
from hvparse.ml.hashing import mix
from hvparse.runtime.kernel import Floats, Ints, kernel, signed, subroutine, unsigned

CONTINUATION = "##"
"""Starts a piece that can only follow another one of the same word."""
LONGEST_PIECE = 32

_LONGEST_WORD = 64  # Letters after these are not read, which bounds a vector's length.
_MIDDLE_CODE = 7.5
_LARGEST_SCALE = 1e3
_NEW_LINE = ord("\n")
_HASH_SIGN = ord("#")


@dataclass(frozen=True, eq=False)
class WordVectors:
    """Maps folded words to vectors. A model keeps its own copy, so that its answers never move."""

    name: str
    """Where the vectors came from."""
    pieces: str
    """A folded word or piece on each line."""
    codes: NDArray[np.uint8]
    """[piece, dimension / 2]: the low four bits hold the first half of a vector."""
    piece_scales: Floats
    dimension_scales: Floats

    @property
    def dimensions(self) -> int:
        return len(self.dimension_scales)

    def embed(self, spelling: str) -> Floats:
        """[word, dimension], from a folded word on each line. A word with no piece gets zeros."""
        arrays = self._index, self.codes, self.piece_scales, self.dimension_scales
        return _embed(_code_points(spelling), *arrays)

    def __getstate__(self) -> dict[str, Any]:
        return {field.name: getattr(self, field.name) for field in fields(self)}

    @functools.cached_property
    def _index(self) -> Ints:
        return index_of(_line_keys(_code_points(self.pieces), len(self.codes)))

    @classmethod
    def quantised(cls, name: str, pieces: Sequence[str], vectors: Floats) -> "WordVectors":
        """From vectors [piece, dimension] at full precision."""
        vectors = np.pad(vectors, ((0, 0), (0, vectors.shape[1] % 2))).astype(np.float32)
        dimension_scales = np.maximum(_root_mean_square(vectors, axis=0), 1e-9)
        vectors = vectors / dimension_scales
        # The step with the least squared error for 16 levels on a normal variable (Max 1960).
        piece_scales = np.maximum(0.335 * _root_mean_square(vectors, axis=1), 1e-9)
        levels = np.rint(vectors / piece_scales[:, None] + _MIDDLE_CODE).clip(0, 15)
        low, high = np.hsplit(levels.astype(np.uint8), 2)
        piece_scales = piece_scales.astype(np.float16).astype(np.float32)  # As they are stored.
        return cls(name, "\n".join(pieces), low | high << 4, piece_scales, dimension_scales)

    def to_arrays(self) -> dict[str, NDArray[Any]]:
        return {
            "name": np.frombuffer(self.name.encode(errors="replace"), np.uint8),
            "pieces": np.frombuffer(zlib.compress(self.pieces.encode()), np.uint8),
            "codes": self.codes,
            "piece_scales": self.piece_scales.astype(np.float16),
            "dimension_scales": self.dimension_scales,
        }

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, NDArray[Any]]) -> "WordVectors":
        """Raises `ValueError` or `KeyError` unless they make a table that kernels can trust."""
        codes = arrays["codes"]
        piece_scales = arrays["piece_scales"].astype(np.float32)
        dimension_scales = arrays["dimension_scales"].astype(np.float32)
        count, half = codes.shape
        most_bytes = count * 4 * (LONGEST_PIECE + len(CONTINUATION) + 1)
        try:
            pieces = zlib.decompressobj().decompress(arrays["pieces"].tobytes(), most_bytes + 1)
        except zlib.error as error:
            raise ValueError("the pieces of the word vectors cannot be read") from error
        if (
            codes.dtype != np.uint8
            or pieces.count(b"\n") + 1 != count
            or piece_scales.shape != (count,)
            or dimension_scales.shape != (2 * half,)
            or not (abs(piece_scales) <= _LARGEST_SCALE).all()
            or not (abs(dimension_scales) <= _LARGEST_SCALE).all()
        ):
            raise ValueError("the word vectors have the wrong type, shape or range")
        name = arrays["name"].tobytes().decode()
        return cls(name, pieces.decode(), codes, piece_scales, dimension_scales)


@kernel
def sentence_vectors(word_vectors: Floats, starts: Ints) -> Floats:
    """[sentence, dimension]: the sum of its words' vectors at length 1, or zeros.

    `starts` [sentence + 1] cuts `word_vectors` [word, dimension] into sentences.
    """
    sums = np.zeros((len(starts) - 1, word_vectors.shape[1]), np.float32)
    for sentence in range(len(sums)):
        total = sums[sentence]
        for word in range(starts[sentence], starts[sentence + 1]):
            vector = word_vectors[word]
            for dimension in range(len(total)):
                total[dimension] += vector[dimension]
        squares = np.float32(1e-20)
        for dimension in range(len(total)):
            squares += total[dimension] * total[dimension]
        scale = np.float32(1) / np.sqrt(squares)
        for dimension in range(len(total)):
            total[dimension] *= scale
    return sums


def _root_mean_square(vectors: Floats, axis: int) -> Floats:
    return np.asarray(np.sqrt(np.square(vectors).mean(axis=axis)))


def _code_points(text: str) -> Ints:
    return np.frombuffer(text.encode("utf-32-le", "surrogatepass"), np.uint32)


@kernel
def _line_keys(letters: Ints, count: int) -> Ints:
    keys = np.empty(count, np.int32)
    line = key = 0
    for letter in letters:
        if letter == _NEW_LINE:
            keys[line] = short_key(key)
            line += 1
            key = 0
        else:
            key = signed(mix(key, signed(letter)))
    keys[line] = short_key(key)
    return keys


@kernel
def _embed(
    letters: Ints, index: Ints, codes: Ints, piece_scales: Floats, dimension_scales: Floats
) -> Floats:
    count = signed(len(letters) > 0)
    for letter in letters:
        count += letter == _NEW_LINE
    vectors = np.zeros((count, len(dimension_scales)), np.float32)
    first = 0
    for word in range(count):
        last = first
        while last < len(letters) and letters[last] != _NEW_LINE:
            last += 1
        end = min(last, first + _LONGEST_WORD)
        continues = False
        while first < end:
            piece, length = _longest_piece(index, letters, first, end, continues)
            if piece < 0:  # A piece of the other kind says more than none.
                piece, length = _longest_piece(index, letters, first, end, not continues)
            if piece >= 0:
                _add_piece(vectors, word, codes, piece, piece_scales[piece], dimension_scales)
            continues = piece >= 0
            first += length
        first = last + 1
    return vectors


@subroutine
def _longest_piece(
    index: Ints, letters: Ints, first: int, end: int, continues: bool
) -> tuple[int, int]:
    """The longest piece that starts at `first`, and its length; or -1, and one letter to skip."""
    start_key = signed(mix(signed(mix(0, _HASH_SIGN)), _HASH_SIGN)) if continues else 0
    for length in range(min(end - first, LONGEST_PIECE), 0, -1):
        key = start_key
        for at in range(first, first + length):
            key = signed(mix(key, signed(letters[at])))
        piece = signed(position_of(index, short_key(key)))
        if piece >= 0:
            return piece, length
    return -1, 1


@subroutine
def _add_piece(
    vectors: Floats, word: int, codes: Ints, piece: int, scale: float, dimension_scales: Floats
) -> None:
    half = unsigned(codes.shape[1])
    middle = np.float32(_MIDDLE_CODE)
    for low in range(half):
        level = np.float32(codes[piece, low] & 15) - middle
        vectors[word, low] += level * scale * dimension_scales[low]
    for low in range(half):
        level = np.float32(codes[piece, low] >> 4) - middle
        vectors[word, half + low] += level * scale * dimension_scales[half + low]
