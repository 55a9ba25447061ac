"""The word vectors that `train`'s option `vectors` asks for."""

import functools
import os
import string
import unicodedata
from collections.abc import Collection
from pathlib import Path

import numpy as np

from hvparse.errors import InputError, PathLike, needing_extra, place
from hvparse.formats.model_file import looks_like_model, read_model
from hvparse.formats.vectors_file import as_piece, read_vectors
from hvparse.ml.vectors.english import english
from hvparse.ml.vectors.making import table_from_ranked
from hvparse.ml.vectors.table import CONTINUATION, WordVectors
from hvparse.runtime.progress import Progress
from hvparse.semantic import storage
from hvparse.semantic.data.training_set import TrainingSet

_MOST_PIECES = 100_000
_FILE_SUFFIXES = {".vec", ".txt", ".gz", ".bz2", ".xz", ".zst", ".bin", ".hvp"}


def choose_vectors(
    source: PathLike, training_set: TrainingSet, progress: Progress
) -> WordVectors | None:
    """`source` is none, english, a file of vectors, a model, or an encoder."""
    if source in ("none", "english"):
        return english() if source == "english" else None

    said = training_set.sentences.only(training_set.training).spelling.split("\n")
    # A model must not hold its examples' secrets, such as a password.
    words = set(said) - training_set.unstored_words
    path = Path(source)
    if path.is_dir() or not (path.exists() or path.suffix in _FILE_SUFFIXES):
        return _from_encoder(os.fspath(source), words)
    if looks_like_model(path):
        return _from_model(path)
    vectors = read_vectors(path, words)
    found = sum(word in vectors for word in said)
    if found < len(said) / 2:
        progress.warn(
            f"{place(path)}: it has only {found / len(said):.0%} of the examples' words; "
            "check that it is for their language"
        )
    return table_from_ranked(path.name, list(vectors), np.stack(list(vectors.values())))


def _from_encoder(name: str, words: Collection[str]) -> WordVectors:
    """Its input embeddings: they classify as well as its outputs for each piece, and cost nothing.

    A multilingual vocabulary is large, so only pieces in the examples' alphabet are kept.
    """
    with needing_extra("encoder"):
        from hvparse.ml.encoder.pretrained import Pretrained
    pretrained = Pretrained(name)
    letters = {*"".join(words), *string.digits}
    scripts = set(map(_script, letters))

    @functools.cache
    def in_alphabet(letter: str) -> bool:
        is_accented = _script(letter) == "LATIN" and not letter.isascii()
        return letter in letters or (_script(letter) in scripts and not is_accented)

    numbers: dict[str, int] = {}
    for written, number in pretrained.wordpiece_vocabulary():
        piece = as_piece(written)
        if piece and all(map(in_alphabet, piece.removeprefix(CONTINUATION))):
            numbers.setdefault(piece, number)
    pieces = list(numbers)[:_MOST_PIECES]
    embeddings = pretrained.input_embeddings([numbers[piece] for piece in pieces])
    return table_from_ranked(name, pieces, embeddings)


def _script(letter: str) -> str:
    """Such as LATIN, CJK or DIGIT."""
    return unicodedata.name(letter, "").partition(" ")[0]


def _from_model(path: Path) -> WordVectors:
    crf = read_model(path, {storage.KIND: storage.from_stored}).crf
    if crf is None or crf.vectors is None:
        raise InputError(f"{place(path)}: this model has no word vectors; give one that has")
    return crf.vectors
