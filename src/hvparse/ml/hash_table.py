"""The hash table in which kernels look keys up: open addressing, with linear probing.

A table is an array [slot, (KEY, NUMBER)] of its keys' type, 32 or 64 bits. Its length is a power
of two, and an empty slot has the number -1. Keys must be hashes already (see `hashing.py`).
"""

import numpy as np

from hvparse.ml.hashing import Whole
from hvparse.runtime.kernel import Ints, kernel, subroutine
from hvparse.runtime.simd import prefetch

KEY, NUMBER = range(2)


@kernel
def short_key(key: Whole) -> np.int32:
    """The 32 bits of a key that a model stores."""
    return np.int32(key >> 32)


@kernel
def index_of(keys: Ints) -> Ints:
    """A table that gives each key the first position that it has among these."""
    table = np.empty((_length(2 * len(keys)), 2), keys.dtype)  # Roomy, as many look-ups fail.
    _clear(table)
    for position in range(len(keys)):
        number_of(table, keys[position], position)
    return table


@kernel
def new_table(capacity: Whole) -> Ints:
    """An empty table with room for `capacity` 64-bit keys."""
    table = np.empty((_length(3 * capacity // 2 + 1), 2), np.int64)
    _clear(table)
    return table


@subroutine
def number_of(table: Ints, key: Whole, fresh: Whole) -> np.int64:
    """The number that `key` has in the table. A new key is entered with the number `fresh`."""
    slot = _slot(table, key)
    if table[slot, NUMBER] < 0:
        table[slot, KEY] = key
        table[slot, NUMBER] = fresh
    return np.int64(table[slot, NUMBER])


@subroutine
def position_of(table: Ints, key: Whole) -> np.int64:
    """The number that `key` has in the table, or -1."""
    return np.int64(table[_slot(table, key), NUMBER])


@subroutine
def prefetch_key(table: Ints, key: Whole) -> None:
    """Start to load the slot of a key that will soon be looked up."""
    prefetch(table, 2 * np.int64(_first_slot(table, key)))


def positions_of(table: Ints, keys: Ints) -> Ints:
    """`position_of` for each of an array of keys, of any shape."""
    positions = np.array(keys, table.dtype, order="C")
    replace_by_positions(table, positions.reshape(-1))
    return positions


@subroutine
def replace_by_positions(table: Ints, keys: Ints) -> None:
    """`position_of` in place, with loads from memory overlapped."""
    ahead = 16
    for at in range(len(keys)):
        if at + ahead < len(keys):
            prefetch_key(table, keys[at + ahead])
        keys[at] = position_of(table, keys[at])


@subroutine
def _length(at_least: Whole) -> int:
    length = 4
    while length < at_least:
        length *= 2
    return length


@subroutine
def _clear(table: Ints) -> None:
    for slot in range(len(table)):
        table[slot, NUMBER] = -1


@subroutine
def _first_slot(table: Ints, key: Whole) -> np.uint32:
    return np.uint32(key >> 4 & len(table) - 1)  # The low bits may be flags.


@subroutine
def _slot(table: Ints, key: Whole) -> np.uint32:
    """The slot that holds the key, or else the empty one where it belongs."""
    slot = _first_slot(table, key)
    while table[slot, NUMBER] >= 0 and table[slot, KEY] != key:
        slot = np.uint32((slot + 1) & len(table) - 1)
    return slot
