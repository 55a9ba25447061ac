"""Word vectors as text, as word2vec, fastText and GloVe write them: a word and its numbers a line.

The commonest words come first. A first line that holds only the two sizes is optional.
"""

import itertools
from collections.abc import Collection
from pathlib import Path

import numpy as np

from hvparse.errors import InputError, PathLike, excerpt, place
from hvparse.formats.files import checked, is_text, streamed_lines
from hvparse.ml.vectors.table import CONTINUATION
from hvparse.runtime.kernel import Floats
from hvparse.text.tokens import tokenize

_COMMONEST = 50_000
_MOST_LINES = 500_000
_MOST_DIMENSIONS = 4096
_LAYOUT = "each line must hold a word and its numbers, with spaces between"


def read_vectors(path: PathLike, wanted: Collection[str]) -> dict[str, Floats]:
    """By folded word: the commonest words' vectors, and those of any `wanted` words further on."""
    if ".bin" in Path(path).suffixes:
        raise InputError(f"{place(path)}: binary vectors cannot be read; give the text (.vec) file")
    vectors: dict[str, Floats] = {}
    dimensions = 0
    for number, line in itertools.islice(streamed_lines(path), _MOST_LINES):
        if not dimensions:
            fields = checked(line, path, number).split()
            if not fields or (len(fields) == 2 and all(map(str.isdigit, fields))):
                continue
            dimensions = len(fields) - 1
            if not 2 <= dimensions <= _MOST_DIMENSIONS:
                fault = f"a vector must have from 2 to {_MOST_DIMENSIONS:,} numbers"
                raise InputError(f"{place(path, number)}: {fault}; {_LAYOUT}")
        written, _, numbers = line.replace("\t", " ").lstrip(" ").partition(" ")
        word = as_piece(written)
        if word and word not in vectors and (len(vectors) < _COMMONEST or word in wanted):
            vectors[word] = _vector(numbers, dimensions, place(path, number))
    if not vectors:
        raise InputError(f"{place(path)}: it holds no word vectors; {_LAYOUT}")
    return vectors


def as_piece(written: str) -> str | None:
    """A word or `##piece` folded as a text's words are; None unless it is exactly one word."""
    bare = written.removeprefix(CONTINUATION)
    tokens = tokenize(bare)
    if tokens.starts != [0] or tokens.ends != [len(bare)] or not is_text(bare):
        return None
    return written.removesuffix(bare) + tokens.words[0]


def _vector(numbers: str, dimensions: int, where: str) -> Floats:
    try:
        vector = np.array(numbers.split(), np.float64)
    except ValueError:
        raise InputError(f"{where}: {excerpt(numbers)} is not only numbers; {_LAYOUT}") from None
    if len(vector) != dimensions:
        fault = f"the vector has {len(vector)} numbers, and the first has {dimensions}"
        raise InputError(f"{where}: {fault}; give them all as many")
    if not (abs(vector) < 1e9).all():
        raise InputError(f"{where}: a number is too large, or not a number; mend the vector")
    return vector.astype(np.float32)
