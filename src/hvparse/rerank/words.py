"""What features can see of one tagged word."""

import functools
import itertools
import struct

from hvparse.ml.hashing import text_key
from hvparse.rerank.supersenses import MOST_SENSES, supersenses

SENSES = tuple(f"sense{rank}" for rank in range(1, MOST_SENSES + 1))
WORD_ATTRIBUTES = ("word", "tag", "stem", "suffix", "shape", "mark", *SENSES)


def word_attributes(word: str, tag: str) -> dict[str, str]:
    """Each attribute as text. A word with no supersense has its tag as `sense1`."""
    lower = word.lower()
    senses = [*(supersenses(lower, tag) or [tag]), *[""] * MOST_SENSES]
    return {
        "word": lower,
        "tag": tag,
        "stem": lower[:5],
        "suffix": lower[-3:],
        "shape": "".join(kind for kind, _ in itertools.groupby(map(_character_kind, word)))[:4],
        "mark": "" if any(map(str.isalnum, word)) else word,
        **dict(zip(SENSES, senses, strict=False)),
    }


@functools.lru_cache(maxsize=1 << 16)
def packed_attributes(word: str, tag: str) -> bytes:
    """The keys of `WORD_ATTRIBUTES`, as 64-bit integers. An empty attribute is 0."""
    keys = [text_key(text) if text else 0 for text in word_attributes(word, tag).values()]
    return struct.pack(f"{len(keys)}q", *keys)


def _character_kind(character: str) -> str:
    if character.isalpha():
        return "A" if character.isupper() else "a"
    return "0" if character.isdigit() else character
