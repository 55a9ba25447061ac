"""Feature hashing: 64-bit keys for strings and tuples, the same in every process.

Models store these keys, so the functions must never change.
"""

import codecs
import functools
import hashlib
from typing import Any

import numpy as np

from hvparse.runtime.kernel import Ints, kernel

Whole = int | np.integer[Any]


@functools.lru_cache(maxsize=1 << 16)
def text_key(text: str) -> int:
    digest = hashlib.blake2b(text.encode(errors="surrogatepass"), digest_size=8).digest()
    return int.from_bytes(digest, "little", signed=True)


def code_points(text: str) -> Ints:
    """A text as kernels read and hash it."""
    encoded, _ = codecs.utf_32_le_encode(text, "surrogatepass")  # `str.encode` takes twice as long.
    return np.frombuffer(encoded, np.uint32)


@kernel
def mix(key: Whole, value: Whole) -> np.int64:
    """Extend a key by one more value."""
    key = (key * 0x2545F4914F6CDD1D + value + 1) * 0x5851F42D4C957F2D
    return np.int64(key ^ ((key >> 32) & 0xFFFFFFFF))
