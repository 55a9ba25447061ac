"""A model's readings of held-out examples, each marked right or wrong."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from hvparse.lattice.parses import Parses
from hvparse.ml.listwise import Lists
from hvparse.runtime.kernel import Flags, Ints
from hvparse.semantic.data.sentences import Sentences
from hvparse.semantic.data.symbols import Inventory


class Batch(NamedTuple):
    sentences: Sentences
    parses: Parses


class HeldOutLists(NamedTuple):
    """Texts with no reading, such as blank ones, are left out."""

    hvs_share: float
    lists: Lists
    twins: Ints
    """[candidate]: the first of its list that has the same meaning, counted in that list."""
    lengths: Ints
    """[list]: words."""
    in_scope: Flags
    """[list]: its meaning has roots, and training had them."""
    jackknifed: Flags
    """[list]: from a fold of the training examples. Dev examples are never trained on."""
    inventory: Inventory
    batches: list[Batch]

    @classmethod
    def joined(cls, fold_lists: Sequence["HeldOutLists"]) -> "HeldOutLists":
        shares, lists, *arrays, inventories, batches = zip(*fold_lists, strict=True)
        twins, lengths, in_scope, jackknifed = map(np.concatenate, arrays)
        joined = Lists(*map(np.concatenate, zip(*lists, strict=True)))
        every = [batch for own in batches for batch in own]
        return cls(shares[0], joined, twins, lengths, in_scope, jackknifed, inventories[0], every)
