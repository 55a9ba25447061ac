"""Penalties that keep a slot to the entries of its catalog, and keep a number in one piece.

They are fixed, not learnt: training never meets one label's unseen entries in another's place,
and may have no number of several words.
"""

import numpy as np

from hvparse.lattice.moves import CLOSES, OPENS, SAYS
from hvparse.runtime.kernel import Flags, Floats, Ints, kernel
from hvparse.semantic.data.phrases import CLASS, FIRST, LAST, LISTED, SOURCE_MASK
from hvparse.semantic.data.preprocessing import mention_class

# Columns of the table of listed slots: an output unit; a class of phrase that it may take; and
# whether it takes only whole entries.
_UNIT, _CLASS, _WHOLE = range(3)
_UNLISTED_COST = 6.0
_CUT_COST = 30.0  # Enough to keep the uncut parse in the beam, however sure the scorers are.
_NUMBER = mention_class("number", latent=False)


@kernel
def charge_split_numbers(emissions: Floats, matches: Ints) -> None:
    """A concept pays to open or close inside a number, or "forty five" could be two values."""
    for match in range(len(matches)):
        if matches[match, CLASS] == _NUMBER:
            for word in range(matches[match, FIRST] + 1, matches[match, LAST]):
                for unit in range(emissions.shape[1]):
                    emissions[word - 1, unit, CLOSES] -= _CUT_COST
                    emissions[word, unit, OPENS] -= _CUT_COST


@kernel
def charge_unlisted(
    emissions: Floats, matches: Ints, new: Flags, starts: Ints, listed: Ints
) -> None:
    """Each `listed` [row, 3] slot pays for the words outside its entries, and for cutting one.

    A `new` word may be a typo in an entry, so it is free, and so are the words beside it.
    """
    free = new.copy()
    for sentence in range(len(starts) - 1):
        for word in range(starts[sentence] + 1, starts[sentence + 1]):
            free[word - 1] |= new[word]
            free[word] |= new[word - 1]
    cuts = _cuts(matches, len(new))
    costs = np.full(len(new), np.inf)  # [word]: the least that any of its entries costs the slot.
    for row in range(len(listed)):
        unit = listed[row, _UNIT]
        cut_cost = _CUT_COST * listed[row, _WHOLE]
        for match in range(len(matches)):
            if matches[match, CLASS] & ~SOURCE_MASK == listed[row, _CLASS]:
                first = matches[match, FIRST]
                last = matches[match, LAST]
                for word in range(first, last):
                    costs[word] = min(costs[word], cut_cost * (cuts[first] or cuts[last]))
        if row + 1 == len(listed) or listed[row + 1, _UNIT] != unit:
            for word in range(len(emissions)):
                if costs[word] == np.inf:
                    costs[word] = 0.0 if free[word] else _UNLISTED_COST
                emissions[word, unit, SAYS] -= costs[word]
                emissions[word, unit, OPENS] -= cut_cost * cuts[word]
                emissions[word, unit, CLOSES] -= cut_cost * cuts[word + 1]
                costs[word] = np.inf


@kernel
def _cuts(matches: Ints, length: int) -> Flags:
    """[word + 1]: whether the break before it is inside a listed entry.

    Where two entries overlap and neither holds the other, either may be meant, so the edges of
    both are left open.
    """
    cuts = np.zeros(length + 1, np.bool_)
    is_edge = np.zeros(length + 1, np.bool_)
    previous = -1
    reach = 0
    for match in range(len(matches)):
        first = matches[match, FIRST]
        last = matches[match, LAST]
        if matches[match, CLASS] & SOURCE_MASK == LISTED and last > reach:
            for word in range(first + 1, last):
                cuts[word] = True
            # Matches come from the left, shortest first, so the last one may be part of this one.
            if first == previous:
                is_edge[reach] = False
            is_edge[first] = is_edge[last] = True
            previous = first
            reach = last
    for word in range(length + 1):
        cuts[word] &= not is_edge[word]
    return cuts
