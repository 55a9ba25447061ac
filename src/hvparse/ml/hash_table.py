"""Fixed sets of keys, for kernels to look things up in. A model stores 32 bits of each."""

import numpy as np

from hvparse.ml.hashing import Whole
from hvparse.runtime.kernel import Ints, kernel, subroutine
from hvparse.runtime.prefetch import prefetch


@kernel
def short_key(key: Whole) -> np.int32:
    return np.int32(key >> 32)


@kernel
def index_of(keys: Ints) -> Ints:
    """[slot, (key, position)]: gives each key the first position that it has among these."""
    size = 4
    while size < 2 * len(keys):  # Roomy, as many look-ups fail.
        size *= 2
    index = np.empty((size, 2), np.int32)
    for slot in range(size):
        index[slot, 1] = -1
    for position in range(len(keys) - 1, -1, -1):
        own = _slot(index, keys[position])
        index[own, 0], index[own, 1] = keys[position], position
    return index


@subroutine
def position_of(index: Ints, key: Whole) -> np.int64:
    """-1 for a key that is not there."""
    return np.int64(index[_slot(index, key), 1])


@subroutine
def expect(index: Ints, key: Whole) -> None:
    """Say that a key will soon be looked up."""
    prefetch(index, 2 * np.int64(_home(index, key)))


@subroutine
def _home(index: Ints, key: Whole) -> np.uint32:
    return np.uint32(key >> 4 & len(index) - 1)  # The low bits may be flags.


@subroutine
def _slot(index: Ints, key: Whole) -> np.uint32:
    slot = _home(index, key)
    while index[slot, 1] >= 0 and index[slot, 0] != key:
        slot = np.uint32((slot + 1) & len(index) - 1)
    return slot
