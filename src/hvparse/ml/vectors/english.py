"""The English table that comes with the package. scripts/make_vectors.py makes it."""

import functools
from collections.abc import Sequence
from pathlib import Path

import safetensors.numpy

from hvparse.ml.vectors.table import WordVectors

TABLE = Path(__file__).with_name("english.safetensors")
_LEAST_COVERAGE = 0.7


@functools.cache
def english() -> WordVectors:
    return WordVectors.from_arrays(safetensors.numpy.load_file(TABLE))


def default_vectors(words: Sequence[str]) -> WordVectors | None:
    """The English table if these folded words, as they occur in training, are mostly in it.

    Short words are left out of the count, as the table has most of them by chance.
    """
    known = set(english().pieces.split("\n"))
    found = [word in known for word in words if word.isalpha() and not _is_short(word)]
    return english() if sum(found) >= _LEAST_COVERAGE * len(found) else None


def _is_short(word: str) -> bool:
    return len(word) < 4 and word.isascii()
