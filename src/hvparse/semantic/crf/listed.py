"""A slot whose values are all in its catalog pays for each word that is in none of its entries.

Training cannot teach this: it never meets one label's unseen entries in another's place.
"""

import numpy as np

from hvparse.lattice.moves import SAYS
from hvparse.runtime.kernel import Flags, Floats, Ints, kernel
from hvparse.semantic.data.phrases import CLASS, FIRST, LAST, class_of
from hvparse.semantic.data.symbols import Inventory, Kind
from hvparse.semantic.slots.values import Values

_COST = 6.0


def listed_units(inventory: Inventory, units: Ints, values: Values) -> Ints:
    """[row, (unit, class)], by unit: the labels whose phrases each such slot may take."""
    rows: set[tuple[int, int]] = set()
    for top, path, unit in zip(inventory.tops, inventory.label_paths, units.tolist(), strict=True):
        if top.kind == Kind.COPIED and not top.literal and top.label in values.tolerance.labels:
            slot = values.slot_at(path)
            is_listed = values.is_listed(slot)
            if is_listed and not slot.number_form and slot.label not in values.tolerance.written:
                rows.update((unit, class_of(label, 0)) for label in slot.catalogs)
    return np.array(sorted(rows), np.int64).reshape(-1, 2)


@kernel
def charge_unlisted(
    emissions: Floats, matches: Ints, new: Flags, starts: Ints, listed: Ints
) -> None:
    """A `new` word may be a slip in an entry, so it is free, and so are the words beside it."""
    covered, free = np.zeros(len(new), np.bool_), new.copy()
    for sentence in range(len(starts) - 1):
        for word in range(starts[sentence] + 1, starts[sentence + 1]):
            free[word - 1] |= new[word]
            free[word] |= new[word - 1]
    for row in range(len(listed)):
        for match in range(len(matches)):
            if matches[match, CLASS] & ~7 == listed[row, 1]:
                for word in range(matches[match, FIRST], matches[match, LAST]):
                    covered[word] = True
        if row + 1 == len(listed) or listed[row + 1, 0] != listed[row, 0]:
            for word in range(len(emissions)):
                if not (covered[word] or free[word]):
                    emissions[word, listed[row, 0], SAYS] -= _COST
                covered[word] = False
