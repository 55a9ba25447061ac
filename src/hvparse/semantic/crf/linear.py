"""The CRF's linear scorer: sparse weights from a word's features to the emissions around it.

    emissions[t, unit, part] = Σ weight[feature, offset, scope, group][part]

The sum is over every feature at every word w, the three groups that hold the unit, and the
weights that reach t. One in the scope `HERE` reaches t = w + offset, up to `WINDOW` words away. The
others reach every word of the sentence, every later word, or every earlier one.

Weights are first added to a buffer [word, scope, group, part]. Running sums then spread the wide
scopes, so a sentence costs time in proportion to its length.
"""

from typing import NamedTuple

import numpy as np

from hvparse.lattice.moves import PARTS
from hvparse.runtime.kernel import Floats, Ints, kernel, signed, subroutine, unsigned
from hvparse.runtime.simd import ONE, load_four, store
from hvparse.semantic.features.word_features import Features

HERE, SENTENCE, LATER, EARLIER = range(4)
# How many of these scopes a model has.
UNDIRECTED_SCOPES = 2
ALL_SCOPES = 4
WINDOW = 2
_SHORT = 20  # Words.


class Linear(NamedTuple):
    """A group is a unit alone, the units of one label, or those of one kind."""

    bounds: Ints
    """[feature, 2]: where its weights start and end."""
    cells: Ints
    """[weight]: its flat index in [offset + WINDOW, scope, group]."""
    weights: Floats
    """[weight, part]"""
    unit_groups: Ints
    """[unit, 2]: its groups, besides its own."""
    groups: int
    scopes: int


def cell_count(groups: int, scopes: int) -> int:
    """The most weights that one feature can have."""
    return (2 * WINDOW + 1) * scopes * groups


@kernel
def add_linear_scores(
    model: Linear, features: Features, first: int, last: int, emissions: Floats
) -> None:
    """Add to the `emissions` [word, unit, part] of sentences `first` to `last`."""
    scope_size = model.groups * PARTS
    row_size = model.scopes * scope_size
    longest = 0
    for sentence in range(first, last):
        longest = max(longest, features.word_starts[sentence + 1] - features.word_starts[sentence])
    # It has `WINDOW` spare rows at each end, and then the sum of the sentence scope.
    buffer = np.empty((longest + 2 * WINDOW) * row_size + scope_size, np.float32)
    for sentence in range(first, last):
        start = features.word_starts[sentence] - features.word_starts[first]
        length = features.word_starts[sentence + 1] - features.word_starts[sentence]
        top = WINDOW * row_size
        bottom = (WINDOW + length) * row_size
        everywhere = bottom + WINDOW * row_size
        for at in range(everywhere + scope_size):
            buffer[at] = 0
        for feature in range(features.starts[sentence], features.starts[sentence + 1]):
            base = anchor_word(features, feature) * row_size
            number = unsigned(features.keys[feature])
            for entry in range(
                unsigned(model.bounds[number, 0]), unsigned(model.bounds[number, 1])
            ):
                at = base + model.cells[entry] * PARTS
                weight = load_four(model.weights, signed(entry) * PARTS)
                store(buffer, at, load_four(buffer, at) + weight)

        scale = wide_scope_scale(length)
        for row in range(top, bottom, row_size):
            _add(buffer, everywhere, row + SENTENCE * scope_size, scope_size, scale)
        if model.scopes == ALL_SCOPES:
            for passed in range(0, (length - 1) * row_size, row_size):
                for row, onward, scope in (
                    (top + passed, row_size, LATER * scope_size),
                    (bottom - row_size - passed, -row_size, EARLIER * scope_size),
                ):
                    _add(buffer, row + onward, row + scope, scope_size, scale)
                    _add(buffer, row + onward + scope, row + scope, scope_size, ONE)
        unit_groups = model.unit_groups
        for word in range(length):
            here = top + word * row_size
            _add(buffer, here, everywhere, scope_size, ONE)
            for unit in range(len(unit_groups)):
                at = ((start + word) * emissions.shape[1] + unit) * PARTS
                total = load_four(emissions, at)
                for group in (unit, signed(unit_groups[unit, 0]), signed(unit_groups[unit, 1])):
                    total += load_four(buffer, here + group * PARTS)
                store(emissions, at, total)


@subroutine
def anchor_word(features: Features, feature: int) -> int:
    """A feature of the whole utterance stands at the first word, with the sentence scope."""
    return max(signed(features.words[feature]), 0)


@subroutine
def wide_scope_scale(length: int) -> np.float32:
    """At full scale, a long text's many distant features would drown the few nearby."""
    return np.float32(min(_SHORT / max(length, 1), 1) ** 2)


@subroutine
def _add(buffer: Floats, target: int, source: int, size: int, scale: np.float32) -> None:
    for at in range(0, size, PARTS):
        total = load_four(buffer, target + at) + scale * load_four(buffer, source + at)
        store(buffer, target + at, total)
