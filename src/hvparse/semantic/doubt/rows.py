"""The concepts that word usage is counted for, as the rows of its tables.

A row is a label, or one evoked value. All the stacks with that concept on top share it.
"""

from typing import NamedTuple

import numpy as np

from hvparse.ml.hash_table import short_key
from hvparse.ml.hashing import Whole, mix
from hvparse.runtime.kernel import Ints, kernel, signed, subroutine
from hvparse.semantic.data.symbols import Inventory, Kind
from hvparse.semantic.doubt.roles import FUNCTION

# Columns of `rows_of_stacks`.
OWN_ROW, ROOT_ROW, COPIES, EVOKES, MEANS_NOTHING = range(5)
TYPED_IN = 5  # For a stack that holds a typed value, its parent. Otherwise -1.
# A context is a row, a role and a word's key. A bigram has this role, and a key for the pair.
BIGRAM = FUNCTION
VALUE = 2  # The key of any copied value, in a bigram.


class Roots(NamedTuple):
    """The distinct rows of each sentence's roots. One that means nothing has none."""

    starts: Ints
    """[sentence + 1]"""
    rows: Ints


def rows_of_stacks(inventory: Inventory) -> Ints:
    """[stack, column]"""
    numbers: dict[tuple[str, Kind, str], int] = {}
    table = np.zeros((len(inventory.tops), TYPED_IN + 1), np.int64)
    for stack, top in enumerate(inventory.tops):
        label, kind, literal = top
        concept = label, kind, literal if kind == Kind.EVOKED else ""
        table[stack, OWN_ROW] = numbers.setdefault(concept, len(numbers))
        table[stack, COPIES] = kind == Kind.COPIED
        table[stack, EVOKES] = kind == Kind.EVOKED
        table[stack, MEANS_NOTHING] = kind == Kind.NOTHING
        table[stack, TYPED_IN] = inventory.stacks.parents[stack] if top.is_typed else -1
    roots = [path[min(1, len(path) - 1)] for path in inventory.stacks.paths]
    table[:, ROOT_ROW] = table[roots, OWN_ROW]
    return table


def row_count(stacks: Ints) -> int:
    return int(stacks[:, OWN_ROW].max()) + 1


@subroutine
def context_key(row: Whole, role: Whole, word_key: Whole) -> np.int32:
    return short_key(mix(mix(mix(0, signed(row)), signed(role)), signed(word_key)))


@kernel
def context_keys(rows: Ints, role: int, word_keys: Ints) -> Ints:
    keys = np.empty(len(rows), np.int32)
    for at in range(len(rows)):
        keys[at] = context_key(rows[at], role, word_keys[at])
    return keys


@kernel
def find_roots(stacks: Ints, tops: Ints, starts: Ints, wordless: Ints) -> Roots:
    """`tops` [word] are stacks, or -1. `wordless` [root, (sentence, stack)] are further roots."""
    root_starts = np.zeros(len(starts), np.int64)
    rows = np.empty(len(tops) + len(wordless), np.int64)
    count = extra = 0
    for sentence in range(len(starts) - 1):
        for word in range(starts[sentence], starts[sentence + 1]):
            count = _with_root(stacks, tops[word], rows, root_starts[sentence], count)
        while extra < len(wordless) and wordless[extra, 0] == sentence:
            count = _with_root(stacks, wordless[extra, 1], rows, root_starts[sentence], count)
            extra += 1
        root_starts[sentence + 1] = count
    return Roots(root_starts, rows[:count])


@subroutine
def _with_root(stacks: Ints, stack: int, rows: Ints, first: int, count: int) -> int:
    if stack < 0 or stacks[stack, MEANS_NOTHING]:
        return count
    for earlier in range(first, count):
        if rows[earlier] == stacks[stack, ROOT_ROW]:
            return count
    rows[count] = stacks[stack, ROOT_ROW]
    return count + 1
