"""The linear scorer: each clue votes for a few concepts, at its own word and at others.

A vote is cast only where training needed it, so the model holds a small part of all the pairs.
"""

from typing import NamedTuple

import numpy as np

from hvparse.lattice.moves import OPENS, PARTS
from hvparse.semantic.crf import clues as kinds
from hvparse.semantic.crf.clues import KINDS, Clues
from hvparse.semantic.sentences import SHAPE, STEM, WORD
from hvparse.work.kernel import Flags, Floats, Ints, kernel, signed, unsigned
from hvparse.work.lanes import add_scaled, load_four, store

# A word's row of a tally has four planes: for itself, for all later words, for all earlier ones,
# and for the concepts that open anywhere in the sentence.
_HERE, _LATER, _EARLIER, _SENTENCE = range(4)
_PLANES = 4
_WINDOW = 2
_SENTENCE_GAIN = np.float32(3)  # Its few votes would be drowned by those of every word.
_ONE = np.float32(1)


# For each kind of clue: the words that it speaks of, by distance, and its other planes.
_REACHES = {
    WORD: (range(-2, 3), [_LATER, _EARLIER, _SENTENCE]),
    SHAPE: (range(-1, 2), []),
    STEM: (range(-1, 2), [_SENTENCE]),
    kinds.PAIR: (range(-2, 2), [_SENTENCE]),
    kinds.MARK: (range(-1, 2), [_SENTENCE]),
}
_ITS_OWN_WORD: tuple[range, list[int]] = range(1), []
_RATE = 0.045
_DAMPING = np.float32(0.1)
# A slope this small moves no vote, and one this large casts a new one.
_FAINT, _TELLING = 0.01, 0.2
_WEAKEST = 0.03  # Smaller votes are not kept.


class Linear(NamedTuple):
    """Votes go to groups: each unit alone, then the units of one label, and those of one kind."""

    rows: Ints
    """[clue, 2]: where its votes start and end."""
    places: Ints
    """[vote]: where it lands in a tally, from the row `_WINDOW` words before the clue's."""
    weights: Floats
    """[vote, part]"""
    shared: Ints
    """[unit, 2]: its other groups."""
    groups: int


def tally_size(groups: int) -> int:
    """The places that a clue can reach."""
    return (2 * _WINDOW + 1) * _PLANES * groups


@kernel
def add_linear_scores(model: Linear, clues: Clues, first: int, last: int, scores: Floats) -> None:
    """`scores` [word, unit, part] starts at the first word of sentence `first`."""
    rows, places, weights, shared, groups = model
    row_size, plane = _PLANES * groups, groups * PARTS
    longest = 0
    for sentence in range(first, last):
        longest = max(longest, clues.word_starts[sentence + 1] - clues.word_starts[sentence])
    tally = np.empty((longest + 2 * _WINDOW, _PLANES * plane), np.float32)
    running = np.empty(plane, np.float32)
    for sentence in range(first, last):
        start = clues.word_starts[sentence] - clues.word_starts[first]
        length = clues.word_starts[sentence + 1] - clues.word_starts[sentence]
        for row in range(length + 2 * _WINDOW):
            for place in range(_PLANES * plane):
                tally[row, place] = 0
        for clue in range(clues.starts[sentence], clues.starts[sentence + 1]):
            base, number = clues.words[clue] * row_size, clues.keys[clue]
            for vote in range(rows[number, 0], rows[number, 1]):
                at = (base + places[vote]) * PARTS
                store(
                    tally, at, add_scaled(load_four(tally, at), _ONE, load_four(weights, vote * 4))
                )

        for place in range(plane):
            running[place] = 0
        for row in range(_WINDOW + length - 1, _WINDOW - 1, -1):
            _carry(tally, row, _EARLIER * plane, running)
        for place in range(plane):
            running[place] = 0
        for row in range(_WINDOW, _WINDOW + length):
            for place in range(plane):
                running[place] += _SENTENCE_GAIN * tally[row, unsigned(_SENTENCE * plane + place)]
        for word in range(length):
            _carry(tally, word + _WINDOW, _LATER * plane, running)
            here = (word + _WINDOW) * _PLANES * plane
            for unit in range(len(shared)):
                total = load_four(tally, here + unit * PARTS)
                total = add_scaled(total, _ONE, load_four(tally, here + shared[unit, 0] * PARTS))
                total = add_scaled(total, _ONE, load_four(tally, here + shared[unit, 1] * PARTS))
                at = ((start + word) * scores.shape[1] + unit) * PARTS
                store(scores, at, add_scaled(load_four(scores, at), _ONE, total))


@kernel
def _carry(tally: Floats, row: int, plane_start: int, running: Floats) -> None:
    """Give a word what the words before it passed on, and take up what it passes on."""
    here = row * tally.shape[1]
    for place in range(0, len(running), PARTS):
        carried = load_four(running, place)
        store(tally, here + place, add_scaled(load_four(tally, here + place), _ONE, carried))
        passed = load_four(tally, here + plane_start + place)
        store(running, place, add_scaled(carried, _ONE, passed))


class LinearLearner:
    """AdaGrad. A clue's votes lie together, and move to the end when they outgrow their room."""

    def __init__(self, keys: Ints, shared: Ints, units: int) -> None:
        self._kinds, self._units = keys & (KINDS - 1), units
        groups = int(shared.max()) + 1
        self._reaches = np.full((KINDS, 2 * _WINDOW + _PLANES + 1), -1)
        for kind in range(KINDS):
            distances, planes = _REACHES.get(kind, _ITS_OWN_WORD)
            reached = [(_WINDOW + distance) * _PLANES for distance in distances]
            reached += [_WINDOW * _PLANES + plane for plane in planes]
            self._reaches[kind, : len(reached)] = reached
        self._rows = np.zeros((len(keys), 2), np.uint32)
        self._model = Linear(
            self._rows, np.zeros(0, np.uint32), np.zeros((0, PARTS), np.float32), shared, groups
        )
        self._squares, self._used = self._model.weights, 0

    def scores(self, clues: Clues, first: int, last: int) -> Floats:
        self._batch = clues, first, last
        words = clues.word_starts[last] - clues.word_starts[first]
        scores = np.zeros((words, self._units, PARTS), np.float32)
        add_linear_scores(self._model, clues, first, last, scores)
        return scores

    def learn(self, slopes: Floats, pace: float) -> None:
        if (spare := 2 * self._used + 200_000 - len(self._squares)) > self._used // 2:
            places, weights = self._model.places, self._model.weights
            more = np.zeros((spare, PARTS), np.float32)
            self._squares = np.concatenate([self._squares, more])
            self._model = self._model._replace(
                places=np.concatenate([places, np.zeros(spare, np.uint32)]),
                weights=np.concatenate([weights, more]),
            )
        self._used = _descend(
            self._model,
            self._squares,
            self._used,
            self._kinds,
            self._reaches,
            *self._batch,
            slopes,
            _RATE * pace,
        )

    def voters(self) -> Flags:
        """[clue]: whether it has a vote that matters."""
        return np.bincount(self._strong_votes()[0], minlength=len(self._rows)) > 0

    def _strong_votes(self) -> tuple[Ints, Ints]:
        """Their clues, in order, and their positions."""
        starts, ends = self._rows.astype(np.int64).T
        clues = np.repeat(np.arange(len(starts)), ends - starts)
        votes = np.arange(len(clues)) + (ends - np.cumsum(ends - starts))[clues]
        strong = abs(self._model.weights[votes]).max(axis=1, initial=0) >= _WEAKEST
        return clues[strong], votes[strong]

    def model(self, kept: Ints, scale: float) -> Linear:
        """For the `kept` clues, with no room to spare, and rounded as the model file rounds."""
        clues, votes = self._strong_votes()
        bounds = [np.searchsorted(clues, kept, side) for side in ("left", "right")]
        return self._model._replace(
            rows=np.column_stack(bounds).astype(np.uint32),
            places=self._model.places[votes],
            weights=(self._model.weights[votes] * scale).astype(np.float16).astype(np.float32),
        )


@kernel
def _slopes_of_tally(model: Linear, slopes: Floats) -> Floats:
    """[row, plane, group, part], for one sentence: `add_linear_scores` run backwards."""
    length, shared = len(slopes), model.shared
    tally = np.zeros((length + 2 * _WINDOW, _PLANES, model.groups, PARTS), np.float32)
    plane = model.groups * PARTS
    row_size = _PLANES * plane
    for word in range(length):
        for unit in range(len(shared)):
            slope = load_four(slopes, (word * slopes.shape[1] + unit) * PARTS)
            for group in (signed(unit), signed(shared[unit, 0]), signed(shared[unit, 1])):
                at = (word + _WINDOW) * row_size + group * PARTS
                store(tally, at, add_scaled(load_four(tally, at), _ONE, slope))
    for word in range(1, length):
        for place in range(0, plane, PARTS):
            for row, toward, bag in ((word, -1, _EARLIER), (length - 1 - word, 1, _LATER)):
                source = (row + toward + _WINDOW) * row_size + place
                carried = load_four(tally, source + bag * plane)
                at = (row + _WINDOW) * row_size + bag * plane + place
                store(tally, at, add_scaled(carried, _ONE, load_four(tally, source)))
    for group in range(model.groups):
        total = np.float32(0)
        for row in range(_WINDOW, _WINDOW + length):
            total += tally[row, _HERE, group, OPENS]
        for row in range(_WINDOW, _WINDOW + length):
            tally[row, _SENTENCE, group, OPENS] = _SENTENCE_GAIN * total
    return tally


@kernel
def _descend(
    model: Linear,
    squares: Floats,
    used: int,
    clue_kinds: Ints,
    reaches: Ints,
    clues: Clues,
    first: int,
    last: int,
    slopes: Floats,
    rate: float,
) -> int:
    """Step every vote whose slope is not faint, and cast new ones where it is telling."""
    rows, places, weights, _, groups = model
    for sentence in range(first, last):
        start = clues.word_starts[sentence] - clues.word_starts[first]
        length = clues.word_starts[sentence + 1] - clues.word_starts[sentence]
        tally = _slopes_of_tally(model, slopes[start : start + length]).reshape(-1, PARTS)
        sizes = np.zeros(len(tally), np.float32)
        listed, firsts = (
            np.empty(len(tally), np.int64),
            np.empty(len(tally) // groups + 1, np.int64),
        )
        count = 0
        for plane in range(len(firsts) - 1):
            firsts[plane] = count
            if _WINDOW <= plane // _PLANES < _WINDOW + length:
                for at in range(plane * groups, (plane + 1) * groups):
                    sizes[at] = max(
                        max(abs(tally[at, 0]), abs(tally[at, 1])),
                        max(abs(tally[at, 2]), abs(tally[at, 3])),
                    )
                    listed[count] = at
                    count += sizes[at] > _TELLING
        firsts[-1] = count
        met = np.zeros(len(tally), np.int64)
        for clue in range(clues.starts[sentence], clues.starts[sentence + 1]):
            word, number = clues.words[clue], clues.keys[clue]
            base = word * _PLANES * groups
            if count:
                for vote in range(rows[number, 0], rows[number, 1]):
                    met[base + places[vote]] = clue + 1
                for reach in range(reaches.shape[1]):
                    plane = reaches[clue_kinds[number], reach]
                    if plane < 0:
                        break
                    plane += word * _PLANES
                    for entry in range(firsts[plane], firsts[plane + 1]):
                        if met[listed[entry]] != clue + 1:
                            used = _cast(model, squares, used, number, listed[entry] - base)
            for vote in range(rows[number, 0], rows[number, 1]):
                at = base + places[vote]
                if sizes[at] > _FAINT:
                    for part in range(PARTS):
                        squares[vote, part] += tally[at, part] * tally[at, part]
                        weights[vote, part] -= (
                            np.float32(rate)
                            * tally[at, part]
                            / np.sqrt(squares[vote, part] + _DAMPING)
                        )
    return used


@kernel
def _cast(model: Linear, squares: Floats, used: int, clue: int, place: int) -> int:
    """Give a clue one more vote, if there is room. Return how many places are now taken."""
    rows, places, weights, _, _ = model
    start, count = signed(rows[clue, 0]), signed(rows[clue, 1]) - signed(rows[clue, 0])
    if count == 0 or (count >= 4 and count & (count - 1) == 0):
        if used + max(2 * count, 4) > len(places):
            return used
        for vote in range(count):
            places[used + vote] = places[start + vote]
            store(weights, (used + vote) * PARTS, load_four(weights, (start + vote) * PARTS))
            store(squares, (used + vote) * PARTS, load_four(squares, (start + vote) * PARTS))
        start, used = used, used + max(2 * count, 4)
    places[start + count] = place
    rows[clue, 0], rows[clue, 1] = start, start + count + 1
    return used
