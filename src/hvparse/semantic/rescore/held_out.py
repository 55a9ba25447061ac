"""A model's n-best lists for held-out examples, with each parse marked right or wrong."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from hvparse.lattice.parses import Parses
from hvparse.ml.listwise import Lists
from hvparse.runtime.kernel import Flags, Floats, Ints
from hvparse.semantic.data.sentences import Sentences
from hvparse.semantic.data.symbols import Inventory


class Batch(NamedTuple):
    sentences: Sentences
    parses: Parses


class HeldOutLists(NamedTuple):
    """Texts with no parse, such as blank ones, have no list."""

    hvs_share: float
    lists: Lists
    first_with_meaning: Ints
    """[parse]: the first of its list that has the same meaning, counted in that list."""
    lengths: Ints
    """[list]: words."""
    jackknifed: Flags
    """[list]: from a fold of the training examples. Dev examples are never trained on."""
    completeness: Floats
    """[list]: the log-odds that its best parse accounts for the text, which confidence includes."""
    inventory: Inventory
    batches: list[Batch]

    @classmethod
    def joined(cls, parts: Sequence["HeldOutLists"]) -> "HeldOutLists":
        return cls(
            parts[0].hvs_share,
            Lists(*map(np.concatenate, zip(*(part.lists for part in parts), strict=True))),
            np.concatenate([part.first_with_meaning for part in parts]),
            np.concatenate([part.lengths for part in parts]),
            np.concatenate([part.jackknifed for part in parts]),
            np.concatenate([part.completeness for part in parts]),
            parts[0].inventory,
            [batch for part in parts for batch in part.batches],
        )
