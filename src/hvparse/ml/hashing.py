"""64-bit keys for strings and tuples, the same in every process, and tables that number them."""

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


def find_keys(ascending: Ints, keys: Ints) -> Ints:
    """The position of each key, or -1."""
    if not len(ascending):
        return np.full(keys.shape, -1)
    found = ascending.searchsorted(keys)
    return np.where(ascending.take(found, mode="clip") == keys, found, -1)


@kernel
def mix(key: Whole, value: Whole) -> np.int64:
    """Extend a key by one more value."""
    key = (key * 0x2545F4914F6CDD1D + value + 1) * 0x5851F42D4C957F2D
    return np.int64(key ^ ((key >> 32) & 0xFFFFFFFF))


@kernel
def new_table(capacity: Whole) -> Ints:
    """[slot, (key, number)]: an empty table with room for `capacity` keys."""
    size = 4
    while 2 * size < 3 * capacity + 2:
        size *= 2
    table = np.empty((size, 2), np.int64)
    for slot in range(size):
        table[slot, 1] = -1
    return table


@kernel
def number_of(table: Ints, key: Whole, fresh: Whole) -> np.int64:
    """The number that `key` has in the table; a new key gets `fresh`."""
    mask = len(table) - 1
    slot = np.uint32(key & mask)
    while table[slot, 1] >= 0:
        if table[slot, 0] == key:
            return np.int64(table[slot, 1])
        slot = np.uint32((slot + 1) & mask)
    table[slot, 0] = key
    table[slot, 1] = fresh
    return np.int64(fresh)
