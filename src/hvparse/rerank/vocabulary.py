"""Which features have weights, and where those weights lie.

A feature's key is 32 bits: 30 of a hash, and 2 for its scope, which says whose hidden values it
sees. Its address is four times the position of its first weight, plus the scope.
"""

from collections.abc import Iterable, Sequence

import numpy as np

from hvparse.ml.hash_table import NUMBER, index_of, replace_by_positions
from hvparse.ml.hashing import Whole
from hvparse.runtime.kernel import Ints, kernel

NEITHER, MODIFIER, GOVERNOR, BOTH = range(4)


class Vocabulary:
    def __init__(self, keys: Ints, widths: Sequence[int]) -> None:
        """keys: [feature], ascending; widths: how many weights a feature of each scope has."""
        if keys.dtype != np.int32 or keys.ndim != 1 or (keys[1:] <= keys[:-1]).any():
            raise ValueError("the feature keys are not ascending 32-bit integers")
        self.keys = keys
        self.widths = np.array(widths, np.int64)
        self.size = int(self.widths[keys & 3].sum())
        addresses = self.starts * 4 + (keys & 3)
        self._addresses = index_of(keys)
        positions = self._addresses[:, NUMBER]
        positions[positions >= 0] = addresses[positions[positions >= 0]]

    @property
    def starts(self) -> Ints:
        """[feature]: the position of its first weight."""
        own_widths = self.widths[self.keys & 3]
        return np.asarray(np.cumsum(own_widths) - own_widths)

    def look_up(self, keys: Ints) -> None:
        """Replace each key by its address, or by -1 if it has no weights."""
        replace_by_positions(self._addresses, keys.reshape(-1))


def common_keys(lists: Iterable[Ints], at_least: int) -> Ints:
    """The keys that occur in `at_least` of the lists, ascending.

    Exact counts would take more memory than training does. Keys that share a counter can let a
    rare one in, or keep one out that barely qualifies.
    """
    counts = np.zeros(1 << 26, np.uint8)
    found: list[Ints] = [np.empty(0, np.int32)]
    for keys in lists:
        counters = keys.view(np.uint32) >> 6
        seen = counts[counters] + 1
        enough = seen == at_least
        counts[counters] = seen * ~enough  # Starting again gives the counter's other keys a turn.
        found.append(keys[enough])
        if len(found) > 1000:
            found = [_distinct(found)]
    return _distinct(found)


def _distinct(parts: list[Ints]) -> Ints:
    """Sorting is several times as fast as `np.unique` here."""
    keys = np.sort(np.concatenate(parts))
    return np.delete(keys, np.flatnonzero(keys[1:] == keys[:-1]))


@kernel
def feature_key(long_key: Whole, scope: Whole) -> np.int32:
    return np.int32((long_key >> 32) & ~3 | scope)
