"""Training the linear scorer.

A vote is cast only where training needed it, so the model holds a small part of all the pairs.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from hvparse.lattice.moves import OPENS, PARTS
from hvparse.runtime.kernel import Flags, Floats, Ints, kernel, signed, subroutine
from hvparse.runtime.simd import load_four, store
from hvparse.semantic.crf.linear import (
    EARLIER,
    FAR_SIGHTED,
    HERE,
    LATER,
    SENTENCE,
    WINDOW,
    Linear,
    add_linear_scores,
    weight_of_far_votes,
)
from hvparse.semantic.crf.loss import Loss
from hvparse.semantic.data.sentences import SHAPE, STEM, WORD
from hvparse.semantic.features import word_features as kinds
from hvparse.semantic.features.word_features import KINDS, Features

# For each kind of feature: the words that it speaks of, by distance, and its other planes.
_REACHES = {
    WORD: (range(-2, 3), [LATER, EARLIER, SENTENCE]),
    SHAPE: (range(-1, 2), []),
    STEM: (range(-1, 2), [SENTENCE]),
    kinds.PAIR: (range(-2, 2), [SENTENCE]),
    kinds.MARK: (range(-1, 2), [SENTENCE]),
}
_ITS_OWN_WORD: tuple[range, list[int]] = range(1), []
_DAMPING = np.float32(0.1)
# A gradient this small moves no vote, and one this large casts a new one.
_FAINT, _TELLING = 0.01, 0.2

_Lesson = tuple[Features, int, int, Floats]


class LinearConfig(NamedTuple):
    planes: int
    rate: float
    sentence_rate_scale: float
    """With few examples, a sentence's few votes would be drowned by those of every word."""
    weakest: float
    """Smaller votes are not kept."""


class LinearLearner:
    """AdaGrad. A feature's votes lie together, and move to the end when they outgrow their room."""

    def __init__(self, keys: Ints, shared: Ints, units: int, manner: LinearConfig) -> None:
        planes, self._weakest = manner.planes, manner.weakest
        self._kinds, self._units = keys & (KINDS - 1), units
        groups = int(shared.max()) + 1
        self._reaches = np.full((KINDS, 2 * WINDOW + planes + 1), -1)
        for kind in range(KINDS):
            distances, others = _REACHES.get(kind, _ITS_OWN_WORD)
            reached = [(WINDOW + distance) * planes for distance in distances]
            reached += [WINDOW * planes + plane for plane in others if plane < planes]
            self._reaches[kind, : len(reached)] = reached
        by_plane = np.full(planes, manner.rate, np.float32)
        by_plane[SENTENCE] *= manner.sentence_rate_scale
        self._rates = np.tile(np.repeat(by_plane, groups), 2 * WINDOW + 1)
        self._rows = np.zeros((len(keys), 2), np.uint32)
        self._model = Linear(
            self._rows,
            np.zeros(0, np.uint32),
            np.zeros((0, PARTS), np.float32),
            shared,
            groups,
            planes,
        )
        self._squares, self._used = self._model.weights, 0

    def scores(self, features: Features, first: int, last: int) -> Floats:
        words = features.word_starts[last] - features.word_starts[first]
        scores = np.zeros((words, self._units, PARTS), np.float32)
        add_linear_scores(self._model, features, first, last, scores)
        return scores

    def backward(self, features: Features, first: int, last: int, loss: Loss) -> _Lesson:
        return features, first, last, loss(self.scores(features, first, last))

    def learn(self, lessons: Sequence[_Lesson], rate_scale: float) -> None:
        rates = self._rates * np.float32(rate_scale)
        for features, first, last, gradients in lessons:
            self._make_room()
            votes = self._model, self._squares, self._used
            self._used = _descend(
                *votes, self._kinds, self._reaches, features, first, last, gradients, rates
            )

    def _make_room(self) -> None:
        if (spare := 2 * self._used + 200_000 - len(self._squares)) > self._used // 2:
            places, weights = self._model.places, self._model.weights
            more = np.zeros((spare, PARTS), np.float32)
            self._squares = np.concatenate([self._squares, more])
            self._model = self._model._replace(
                places=np.concatenate([places, np.zeros(spare, np.uint32)]),
                weights=np.concatenate([weights, more]),
            )

    def voters(self) -> Flags:
        """[feature]: whether it has a vote that matters."""
        return np.bincount(self._strong_votes()[0], minlength=len(self._rows)) > 0

    def _strong_votes(self) -> tuple[Ints, Ints]:
        """Their features, in order, and their positions."""
        starts, ends = self._rows.astype(np.int64).T
        features = np.repeat(np.arange(len(starts)), ends - starts)
        votes = np.arange(len(features)) + (ends - np.cumsum(ends - starts))[features]
        strong = abs(self._model.weights[votes]).max(axis=1, initial=0) >= self._weakest
        return features[strong], votes[strong]

    def model(self, kept: Ints, scale: float) -> Linear:
        """For the `kept` features, with no room to spare, and rounded as the model file rounds."""
        features, votes = self._strong_votes()
        bounds = [np.searchsorted(features, kept, side) for side in ("left", "right")]
        return self._model._replace(
            rows=np.column_stack(bounds).astype(np.uint32),
            places=self._model.places[votes],
            weights=(self._model.weights[votes] * scale).astype(np.float16).astype(np.float32),
        )


@kernel
def _gradients_of_tally(model: Linear, gradients: Floats) -> Floats:
    """[row, plane, group, part], for one sentence: `add_linear_scores` run backwards."""
    length, shared, planes = len(gradients), model.shared, model.planes
    tally = np.zeros((length + 2 * WINDOW, planes, model.groups, PARTS), np.float32)
    plane = model.groups * PARTS
    row_size, far = planes * plane, weight_of_far_votes(length)
    for word in range(length):
        for unit in range(len(shared)):
            gradient = load_four(gradients, (word * gradients.shape[1] + unit) * PARTS)
            for group in (signed(unit), signed(shared[unit, 0]), signed(shared[unit, 1])):
                at = (word + WINDOW) * row_size + group * PARTS
                store(tally, at, load_four(tally, at) + gradient)
    for word in range(1, length if planes == FAR_SIGHTED else 0):
        for place in range(0, plane, PARTS):
            for row, toward, bag in ((word, -1, EARLIER), (length - 1 - word, 1, LATER)):
                source = (row + toward + WINDOW) * row_size + place
                carried = load_four(tally, source + bag * plane)
                at = (row + WINDOW) * row_size + bag * plane + place
                store(tally, at, carried + far * load_four(tally, source))
    for group in range(model.groups):
        total = np.float32(0)
        for row in range(WINDOW, WINDOW + length):
            total += tally[row, HERE, group, OPENS]
        for row in range(WINDOW, WINDOW + length):
            tally[row, SENTENCE, group, OPENS] = far * total
    return tally


@kernel
def _descend(
    model: Linear,
    squares: Floats,
    used: int,
    feature_kinds: Ints,
    reaches: Ints,
    features: Features,
    first: int,
    last: int,
    gradients: Floats,
    rates: Floats,
) -> int:
    """Step every vote whose gradient is not faint, and cast new ones where it is telling."""
    rows, places, weights, _, groups, planes = model
    for sentence in range(first, last):
        start = features.word_starts[sentence] - features.word_starts[first]
        length = features.word_starts[sentence + 1] - features.word_starts[sentence]
        tally = _gradients_of_tally(model, gradients[start : start + length]).reshape(-1, PARTS)
        sizes = np.zeros(len(tally), np.float32)
        listed = np.empty(len(tally), np.int64)
        firsts = np.empty(len(tally) // groups + 1, np.int64)
        count = 0
        for plane in range(len(firsts) - 1):
            firsts[plane] = count
            if WINDOW <= plane // planes < WINDOW + length:
                for at in range(plane * groups, (plane + 1) * groups):
                    sizes[at] = max(
                        max(abs(tally[at, 0]), abs(tally[at, 1])),
                        max(abs(tally[at, 2]), abs(tally[at, 3])),
                    )
                    listed[count] = at
                    count += sizes[at] > _TELLING
        firsts[-1] = count
        met = np.zeros(len(tally), np.int64)
        for feature in range(features.starts[sentence], features.starts[sentence + 1]):
            word, number = features.words[feature], features.keys[feature]
            base = word * planes * groups
            if count:
                for vote in range(rows[number, 0], rows[number, 1]):
                    met[base + places[vote]] = feature + 1
                for reach in range(reaches.shape[1]):
                    plane = reaches[feature_kinds[number], reach]
                    if plane < 0:
                        break
                    plane += word * planes
                    for entry in range(firsts[plane], firsts[plane + 1]):
                        if met[listed[entry]] != feature + 1:
                            used = _cast(model, squares, used, number, listed[entry] - base)
            for vote in range(rows[number, 0], rows[number, 1]):
                at = base + places[vote]
                if sizes[at] > _FAINT:
                    for part in range(PARTS):
                        squares[vote, part] += tally[at, part] * tally[at, part]
                        weights[vote, part] -= (
                            rates[places[vote]]
                            * tally[at, part]
                            / np.sqrt(squares[vote, part] + _DAMPING)
                        )
    return used


@subroutine
def _cast(model: Linear, squares: Floats, used: int, feature: int, place: int) -> int:
    """Give a feature one more vote, if there is room. Return how many places are now taken."""
    rows, places, weights, _, _, _ = model
    start, count = signed(rows[feature, 0]), signed(rows[feature, 1]) - signed(rows[feature, 0])
    if count == 0 or (count >= 4 and count & (count - 1) == 0):
        if used + max(2 * count, 4) > len(places):
            return used
        for vote in range(count):
            places[used + vote] = places[start + vote]
            store(weights, (used + vote) * PARTS, load_four(weights, (start + vote) * PARTS))
            store(squares, (used + vote) * PARTS, load_four(squares, (start + vote) * PARTS))
        start, used = used, used + max(2 * count, 4)
    places[start + count] = place
    rows[feature, 0], rows[feature, 1] = start, start + count + 1
    return used
