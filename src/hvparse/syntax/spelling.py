"""What the tagger and the lexicon see of a word."""

import functools
import struct
from collections.abc import Iterable

import numpy as np

from hvparse.ml.hashing import text_key
from hvparse.rerank.supersenses import supersenses
from hvparse.rerank.words import word_attributes
from hvparse.runtime.kernel import Ints
from hvparse.trees.normal_forms import normalised


def _describe(word: str) -> dict[str, str]:
    word = normalised("NFC", word)
    lower = word.lower()
    return {
        "word": word,
        "lower": lower,
        "shape": word_attributes(word, "")["shape"],
        "kind": f"{word[:1].isupper()}{word.islower()}{any(map(str.isdigit, word))}{'-' in word}",
        "length": str(min(len(word), 8)),
        "tail": lower.rpartition("-")[2],
        # Whether WordNet knows the word as a noun or a verb. In other languages they say nothing.
        "noun": "/".join("".join(supersenses(lower, tag)[:1]) for tag in ("NN", "NNS")),
        "verb": "".join(str(bool(supersenses(lower, tag))) for tag in ("VB", "VBZ", "VBD", "VBG")),
        **{f"prefix{size}": lower[:size] for size in (1, 2, 3, 5)},
        **{f"suffix{size}": lower[-size:] for size in (1, 2, 3, 4, 5)},
    }


COLUMNS = {name: column for column, name in enumerate(_describe(""))}


@functools.lru_cache(maxsize=1 << 16)
def _packed(word: str) -> bytes:
    return struct.pack(f"{len(COLUMNS)}q", *map(text_key, _describe(word).values()))


def spell(words: Iterable[str]) -> Ints:
    """[word, column]: the key of each attribute."""
    return np.frombuffer(bytearray().join(map(_packed, words)), np.int64).reshape(-1, len(COLUMNS))
