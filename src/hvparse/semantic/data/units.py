"""Parameter tying: which stacks share their emission scores."""

from collections import Counter
from collections.abc import Hashable
from typing import NamedTuple

import numpy as np

from hvparse.runtime.kernel import Ints
from hvparse.semantic.data.symbols import Inventory, Kind, Symbol

UNITS_A_REGISTER = 4  # Each has four parts, and a SIMD register holds 16 floats.


class _Unit(NamedTuple):
    symbol: Symbol
    is_root: bool


class Units:
    """An output unit is a symbol, as a root or below one. Stacks with one unit on top are tied."""

    def __init__(self, inventory: Inventory) -> None:
        at_depth_one = (inventory.stacks.depths == 1).tolist()
        of_stacks = list(map(_Unit, inventory.tops, at_depth_one))
        units = list(dict.fromkeys(of_stacks))
        numbers: dict[Hashable, int] = {unit: number for number, unit in enumerate(units)}
        self.of_stack: Ints = np.array([numbers[unit] for unit in of_stacks])
        self.count = len(units) + -len(units) % UNITS_A_REGISTER
        """Padded, so that a row of scores fills whole SIMD registers."""
        self.roots = np.flatnonzero([unit.is_root for unit in units])

        labels = Counter(unit.symbol.label for unit in units)
        shared = []
        for symbol, is_root in units:
            by_label = symbol.label if labels[symbol.label] > 1 else None
            by_kind = symbol.kind == Kind.PLAIN, is_root
            shared.append([numbers.setdefault(key, len(numbers)) for key in (by_label, by_kind)])
        self.shared: Ints = np.array(shared)
        """[unit, 2]: the groups whose weights it also shares: its label's, and its kind's.

        Groups are numbered after the units.
        """
        self.groups = len(numbers)
