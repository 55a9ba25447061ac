"""The linear scorer: each feature votes for a few concepts, at its own word and at others."""

from typing import NamedTuple

import numpy as np

from hvparse.lattice.moves import PARTS
from hvparse.runtime.kernel import Floats, Ints, kernel, signed, subroutine, unsigned
from hvparse.runtime.simd import ONE, load_four, store
from hvparse.semantic.features.word_features import Features

# A word's row of a tally has planes: for itself, and for the concepts that open anywhere in the
# sentence. A model that is far-sighted also has one for all later words, and one for all earlier.
HERE, SENTENCE, LATER, EARLIER = range(4)
NEAR_SIGHTED, FAR_SIGHTED = 2, 4
WINDOW = 2
_SHORT = 20  # Words.


class Linear(NamedTuple):
    """Votes go to groups: each unit alone, then the units of one label, and those of one kind."""

    rows: Ints
    """[feature, 2]: where its votes start and end."""
    places: Ints
    """[vote]: where it lands in a tally, from the row `WINDOW` words before the feature's."""
    weights: Floats
    """[vote, part]"""
    shared: Ints
    """[unit, 2]: its other groups."""
    groups: int
    planes: int


def tally_size(groups: int, planes: int) -> int:
    """The places that a feature can reach."""
    return (2 * WINDOW + 1) * planes * groups


@kernel
def add_linear_scores(
    model: Linear, features: Features, first: int, last: int, scores: Floats
) -> None:
    """`scores` [word, unit, part] starts at the first word of sentence `first`."""
    rows, places, weights, shared, groups, planes = model
    plane, longest = groups * PARTS, 0
    row_size = planes * plane
    for sentence in range(first, last):
        longest = max(longest, features.word_starts[sentence + 1] - features.word_starts[sentence])
    tally = np.empty((longest + 2 * WINDOW) * row_size + plane, np.float32)
    for sentence in range(first, last):
        start = features.word_starts[sentence] - features.word_starts[first]
        length = features.word_starts[sentence + 1] - features.word_starts[sentence]
        top, bottom = WINDOW * row_size, (WINDOW + length) * row_size
        everywhere = bottom + WINDOW * row_size
        for place in range(everywhere + plane):
            tally[place] = 0
        for feature in range(features.starts[sentence], features.starts[sentence + 1]):
            base, number = features.words[feature] * row_size, unsigned(features.keys[feature])
            for vote in range(unsigned(rows[number, 0]), unsigned(rows[number, 1])):
                at, weight = base + places[vote] * PARTS, load_four(weights, signed(vote) * PARTS)
                store(tally, at, load_four(tally, at) + weight)

        far = weight_of_far_votes(length)
        for row in range(top, bottom, row_size):
            _add(tally, everywhere, row + SENTENCE * plane, plane, far)
        if planes == FAR_SIGHTED:
            for passed in range(0, (length - 1) * row_size, row_size):
                for row, onward, bag in (
                    (top + passed, row_size, LATER * plane),
                    (bottom - row_size - passed, -row_size, EARLIER * plane),
                ):
                    _add(tally, row + onward, row + bag, plane, far)
                    _add(tally, row + onward + bag, row + bag, plane, ONE)
        for word in range(length):
            here = top + word * row_size
            _add(tally, here, everywhere, plane, ONE)
            for unit in range(len(shared)):
                at = ((start + word) * scores.shape[1] + unit) * PARTS
                total = load_four(scores, at)
                for group in (unit, signed(shared[unit, 0]), signed(shared[unit, 1])):
                    total += load_four(tally, here + group * PARTS)
                store(scores, at, total)


@subroutine
def weight_of_far_votes(length: int) -> np.float32:
    """At full weight, a long text's many votes from afar would drown the few from nearby."""
    return np.float32(min(_SHORT / max(length, 1), 1) ** 2)


@subroutine
def _add(tally: Floats, target: int, source: int, size: int, weight: np.float32) -> None:
    for place in range(0, size, PARTS):
        total = load_four(tally, target + place) + weight * load_four(tally, source + place)
        store(tally, target + place, total)
