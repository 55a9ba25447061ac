"""A parse forest as a hypergraph: an array of edges. A gold tree is a forest of one parse.

An item is a symbol over a span. Each edge is one way to build its PARENT item. An item's edges
are consecutive and come before any edge that uses it, so the root's are last.
"""

import numpy as np

from hvparse.runtime.kernel import Flags, Ints, kernel

PARENT, RULE, LEFT, RIGHT = range(4)
# Values of RULE that are not rules.
SAME = -1  # No unary rule applies: PARENT is LEFT.
LEAF = -2  # PARENT is a tag. LEFT is its entry in the lexicon, and RIGHT the place of its score.
NOTHING = 0  # The item that stands for the missing RIGHT of a unary edge.


@kernel
def item_count(edges: Ints) -> int:
    count = NOTHING + 1
    for edge in range(len(edges)):
        count = max(count, edges[edge, PARENT] + 1)
    return count


@kernel
def trim(edges: Ints, wanted: Flags) -> Ints:
    """The `wanted` edges that still take part in a whole parse, with their items renumbered."""
    if not len(edges):
        return edges
    size = item_count(edges)
    built = np.zeros(size, np.bool_)
    kept = wanted.copy()
    built[NOTHING] = True
    for edge in range(len(edges)):
        left = edges[edge, LEFT]
        right = edges[edge, RIGHT]
        if edges[edge, RULE] != LEAF:
            kept[edge] &= max(left, right) < size and built[left] and built[right]
        built[edges[edge, PARENT]] |= kept[edge]
    used = np.zeros(size, np.bool_)
    used[edges[-1, PARENT]] = True
    for edge in range(len(edges) - 1, -1, -1):
        kept[edge] &= used[edges[edge, PARENT]]
        if kept[edge] and edges[edge, RULE] != LEAF:
            used[edges[edge, LEFT]] = used[edges[edge, RIGHT]] = True
    trimmed = np.empty((kept.sum(), 4), np.int32)
    numbers = np.zeros(size, np.int32)
    count = items = 0
    for edge in range(len(edges)):
        if kept[edge]:
            parent = edges[edge, PARENT]
            rule = edges[edge, RULE]
            if not numbers[parent]:
                items += 1
                numbers[parent] = items
            trimmed[count, PARENT] = numbers[parent]
            trimmed[count, RULE] = rule
            for side in (LEFT, RIGHT):
                child = edges[edge, side]
                trimmed[count, side] = child if rule == LEAF else numbers[child]
            count += 1
    return trimmed
