"""Parameter tying: which stacks share their emission scores."""

from collections import Counter
from collections.abc import Hashable

import numpy as np

from hvparse.runtime.kernel import Ints
from hvparse.semantic.data.symbols import Inventory, Kind

UNITS_A_REGISTER = 4  # Each has four parts, and a SIMD register holds 16 floats.


class Units:
    """An output unit is a symbol, as a root or below one. Stacks with one unit on top are tied."""

    def __init__(self, inventory: Inventory) -> None:
        numbers: dict[Hashable, int] = {}
        described = list(zip(inventory.tops, (inventory.stacks.depths == 1).tolist(), strict=True))
        self.of_stack: Ints = np.array([numbers.setdefault(u, len(numbers)) for u in described])
        units = list(dict.fromkeys(described))
        self.count = len(units) + -len(units) % UNITS_A_REGISTER
        """Padded, so that a row of scores fills whole SIMD registers."""
        self.roots = np.flatnonzero([is_root for _, is_root in units])
        labels = Counter(top.label for top, _ in units)
        self.shared: Ints = np.array(
            [
                [
                    numbers.setdefault(group, len(numbers))
                    for group in (
                        top.label if labels[top.label] > 1 else None,
                        (top.kind == Kind.PLAIN, is_root),
                    )
                ]
                for top, is_root in units
            ]
        )
        """[unit, 2]: the groups whose weights it also shares: its label's, and its kind's.

        Groups are numbered after the units.
        """
        self.groups = len(numbers)
