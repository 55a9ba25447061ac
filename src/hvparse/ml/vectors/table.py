"""A table of static vectors for words and word pieces.

A vector's length is its weight, so the sum over a text's words, scaled to length 1, is a sentence
vector. Each number is stored in four bits:

    vector[piece, d] = (code[piece, d] - 7.5) * piece_scales[piece] * dimension_scales[d]
"""

import functools
import zlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields
from typing import Any

import numpy as np
from numpy.typing import NDArray

from hvparse.ml.hashing import code_points
from hvparse.ml.vectors.lookup import (
    LONGEST_PIECE,
    MIDDLE_CODE,
    Indexes,
    build_indexes,
    embed_lines,
)
from hvparse.runtime.kernel import Floats, Ints, Pinned, kernel

CONTINUATION = "##"
"""Starts a piece that can only follow another one of the same word."""

_LARGEST_SCALE = 1e3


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
        vectors: Floats = self._embed_lines(code_points(spelling))
        return vectors

    def __getstate__(self) -> dict[str, Any]:
        return {field.name: getattr(self, field.name) for field in fields(self)}

    @functools.cached_property
    def indexes(self) -> Indexes:
        return build_indexes(code_points(self.pieces), len(self.codes))

    @functools.cached_property
    def _embed_lines(self) -> Pinned:
        scales = self.piece_scales, self.dimension_scales
        return Pinned(embed_lines, *self.indexes, self.codes, *scales)

    @classmethod
    def quantised(cls, name: str, pieces: Sequence[str], vectors: Floats) -> "WordVectors":
        """From vectors [piece, dimension] at full precision."""
        vectors = np.pad(vectors, ((0, 0), (0, vectors.shape[1] % 2))).astype(np.float32)
        dimension_scales = np.maximum(_root_mean_square(vectors, axis=0), 1e-9)
        vectors = vectors / dimension_scales
        # The step with the least squared error for 16 levels on a normal variable (Max 1960).
        piece_scales = np.maximum(0.335 * _root_mean_square(vectors, axis=1), 1e-9)
        levels = np.rint(vectors / piece_scales[:, None] + MIDDLE_CODE).clip(0, 15)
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
