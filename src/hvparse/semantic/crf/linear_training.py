"""Training the linear scorer, by AdaGrad on a set of weights that grows.

A feature gets a weight for a cell only once the gradient there is large, so the model holds a
small part of all the pairs of feature and cell.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from hvparse.lattice.moves import OPENS, PARTS
from hvparse.ml.optimisers import adagrad_step
from hvparse.runtime.kernel import Flags, Floats, Ints, kernel, signed, subroutine
from hvparse.runtime.simd import load_four, store
from hvparse.semantic.crf.linear import (
    ALL_SCOPES,
    EARLIER,
    HERE,
    LATER,
    SENTENCE,
    WINDOW,
    Linear,
    add_linear_scores,
    anchor_word,
    wide_scope_scale,
)
from hvparse.semantic.crf.loss import Loss
from hvparse.semantic.data.sentences import SHAPE, STEM, WORD
from hvparse.semantic.features import word_features as kinds
from hvparse.semantic.features.training_features import Epoch
from hvparse.semantic.features.word_features import KINDS, Features


class _Reach(NamedTuple):
    """Where a kind of feature may have weights."""

    offsets: Sequence[int] = (0,)
    wide_scopes: Sequence[int] = ()


_REACHES = {
    WORD: _Reach(range(-2, 3), [LATER, EARLIER, SENTENCE]),
    SHAPE: _Reach(range(-1, 2)),
    STEM: _Reach(range(-1, 2), [SENTENCE]),
    kinds.BIGRAM: _Reach(range(-2, 2), [SENTENCE]),
    kinds.MATCH: _Reach(range(-1, 2), [SENTENCE]),
    kinds.EXTRA_OF_WORD: _Reach(range(-1, 2), [SENTENCE]),
    kinds.EXTRA_OF_UTTERANCE: _Reach((), [SENTENCE]),
}
_INITIAL_SQUARE = 0.1
_LEAST_TO_UPDATE = 0.01  # A smaller gradient moves no weight.
_LEAST_TO_CREATE = 0.2


class LinearConfig(NamedTuple):
    scopes: int
    rate: float
    sentence_rate_scale: float
    """With few examples, the few weights of the sentence scope would be drowned by the rest."""
    least_weight: float
    """Smaller weights are pruned."""


class LinearGradients(NamedTuple):
    """Of sentences `first` to `last`."""

    features: Features
    first: int
    last: int
    emissions: Floats


class LinearLearner:
    """A feature's weights lie together, and move to the end when they outgrow their room."""

    def __init__(self, keys: Ints, unit_groups: Ints, units: int, config: LinearConfig) -> None:
        scopes = config.scopes
        groups = int(unit_groups.max()) + 1
        self._least_weight = config.least_weight
        self._kinds = keys & (KINDS - 1)
        self._units = units
        self._reaches = np.full((KINDS, 2 * WINDOW + scopes + 1), -1)
        """[kind, reach]: flat indices in [offset + WINDOW, scope], and then -1."""
        for kind in range(KINDS):
            reach = _REACHES.get(kind, _Reach())
            reached = [(WINDOW + offset) * scopes for offset in reach.offsets]
            reached += [WINDOW * scopes + scope for scope in reach.wide_scopes if scope < scopes]
            self._reaches[kind, : len(reached)] = reached
        scope_rates = np.full(scopes, config.rate, np.float32)
        scope_rates[SENTENCE] *= config.sentence_rate_scale
        self._rates = np.tile(np.repeat(scope_rates, groups), 2 * WINDOW + 1)
        self._model = Linear(
            bounds=np.zeros((len(keys), 2), np.uint32),
            cells=np.zeros(0, np.uint32),
            weights=np.zeros((0, PARTS), np.float32),
            unit_groups=unit_groups,
            groups=groups,
            scopes=scopes,
        )
        self._squares = self._model.weights
        self._used = 0

    def emissions(self, features: Features, first: int, last: int) -> Floats:
        words = features.word_starts[last] - features.word_starts[first]
        emissions = np.zeros((words, self._units, PARTS), np.float32)
        add_linear_scores(self._model, features, first, last, emissions)
        return emissions

    def backward(self, epoch: Epoch, first: int, last: int, loss: Loss) -> LinearGradients:
        emissions = self.emissions(epoch.features, first, last)
        return LinearGradients(epoch.features, first, last, loss(emissions))

    def step(self, shards: Sequence[LinearGradients], rate_scale: float) -> None:
        rates = self._rates * np.float32(rate_scale)
        for shard in shards:
            self._make_room()
            self._used = _update(
                self._model, self._squares, self._used, self._kinds, self._reaches, rates, *shard
            )

    def _make_room(self) -> None:
        spare = 2 * self._used + 200_000 - len(self._squares)
        if spare > self._used // 2:
            more = np.zeros((spare, PARTS), np.float32)
            self._squares = np.concatenate([self._squares, more + _INITIAL_SQUARE])
            self._model = self._model._replace(
                cells=np.concatenate([self._model.cells, np.zeros(spare, np.uint32)]),
                weights=np.concatenate([self._model.weights, more]),
            )

    def used_features(self) -> Flags:
        """[feature]: whether it has a weight that survives pruning."""
        features, _ = self._surviving_weights()
        return np.bincount(features, minlength=len(self._kinds)) > 0

    def _surviving_weights(self) -> tuple[Ints, Ints]:
        """Their features, in order, and their positions."""
        starts, ends = self._model.bounds.astype(np.int64).T
        features = np.repeat(np.arange(len(starts)), ends - starts)
        entries = np.arange(len(features)) + (ends - np.cumsum(ends - starts))[features]
        large = abs(self._model.weights[entries]).max(axis=1, initial=0) >= self._least_weight
        return features[large], entries[large]

    def model(self, kept: Ints, scale: float) -> Linear:
        """For the `kept` features, with no room to spare, and rounded as the model file rounds."""
        features, entries = self._surviving_weights()
        bounds = [np.searchsorted(features, kept, side) for side in ("left", "right")]
        return self._model._replace(
            bounds=np.column_stack(bounds).astype(np.uint32),
            cells=self._model.cells[entries],
            weights=(self._model.weights[entries] * scale).astype(np.float16).astype(np.float32),
        )


@kernel
def _buffer_gradients(model: Linear, gradients: Floats) -> Floats:
    """[row, scope, group, part], for one sentence: the backward pass of `add_linear_scores`.

    The sentence scope learns only which concepts open.
    """
    length = len(gradients)
    unit_groups = model.unit_groups
    buffer = np.zeros((length + 2 * WINDOW, model.scopes, model.groups, PARTS), np.float32)
    scope_size = model.groups * PARTS
    row_size = model.scopes * scope_size
    scale = wide_scope_scale(length)
    for word in range(length):
        for unit in range(len(unit_groups)):
            gradient = load_four(gradients, (word * gradients.shape[1] + unit) * PARTS)
            for group in (signed(unit), signed(unit_groups[unit, 0]), signed(unit_groups[unit, 1])):
                at = (word + WINDOW) * row_size + group * PARTS
                store(buffer, at, load_four(buffer, at) + gradient)
    for word in range(1, length if model.scopes == ALL_SCOPES else 0):
        for column in range(0, scope_size, PARTS):
            for row, toward, scope in ((word, -1, EARLIER), (length - 1 - word, 1, LATER)):
                source = (row + toward + WINDOW) * row_size + column
                carried = load_four(buffer, source + scope * scope_size)
                at = (row + WINDOW) * row_size + scope * scope_size + column
                store(buffer, at, carried + scale * load_four(buffer, source))
    for group in range(model.groups):
        total = np.float32(0)
        for row in range(WINDOW, WINDOW + length):
            total += buffer[row, HERE, group, OPENS]
        for row in range(WINDOW, WINDOW + length):
            buffer[row, SENTENCE, group, OPENS] = scale * total
    return buffer


@kernel
def _update(
    model: Linear,
    squares: Floats,
    used: int,
    feature_kinds: Ints,
    reaches: Ints,
    rates: Floats,
    features: Features,
    first: int,
    last: int,
    gradients: Floats,
) -> int:
    """Create weights where the gradient is large, and update those where it is not tiny.

    `rates` is [cell]. Returns how many entries of `model.weights` are now `used`.
    """
    bounds = model.bounds
    cells = model.cells
    groups = model.groups
    flat_weights = model.weights.reshape(-1)
    flat_squares = squares.reshape(-1)
    for sentence in range(first, last):
        start = features.word_starts[sentence] - features.word_starts[first]
        length = features.word_starts[sentence + 1] - features.word_starts[sentence]
        buffer = _buffer_gradients(model, gradients[start : start + length]).reshape(-1, PARTS)
        # List the buffer's cells with a large gradient, by block: a block is a row's scope.
        sizes = np.zeros(len(buffer), np.float32)
        large = np.empty(len(buffer), np.int64)
        block_starts = np.empty(len(buffer) // groups + 1, np.int64)
        count = 0
        for block in range(len(block_starts) - 1):
            block_starts[block] = count
            if WINDOW <= block // model.scopes < WINDOW + length:
                for at in range(block * groups, (block + 1) * groups):
                    sizes[at] = max(
                        max(abs(buffer[at, 0]), abs(buffer[at, 1])),
                        max(abs(buffer[at, 2]), abs(buffer[at, 3])),
                    )
                    large[count] = at
                    count += sizes[at] > _LEAST_TO_CREATE
        block_starts[-1] = count
        holders = np.zeros(len(buffer), np.int64)  # The last feature with a weight there, plus 1.
        for feature in range(features.starts[sentence], features.starts[sentence + 1]):
            number = features.keys[feature]
            first_block = anchor_word(features, feature) * model.scopes
            base = first_block * groups
            if count:
                for entry in range(bounds[number, 0], bounds[number, 1]):
                    holders[base + cells[entry]] = feature + 1
                for reach in range(reaches.shape[1]):
                    block = reaches[feature_kinds[number], reach]
                    if block < 0:
                        break
                    block += first_block
                    for listed in range(block_starts[block], block_starts[block + 1]):
                        if holders[large[listed]] != feature + 1:
                            used = _create(model, squares, used, number, large[listed] - base)
            for entry in range(bounds[number, 0], bounds[number, 1]):
                at = base + cells[entry]
                if sizes[at] > _LEAST_TO_UPDATE:
                    rate = rates[cells[entry]]
                    for part in range(PARTS):
                        if buffer[at, part]:
                            index = signed(entry) * PARTS + part
                            adagrad_step(flat_weights, flat_squares, index, buffer[at, part], rate)
    return used


@subroutine
def _create(model: Linear, squares: Floats, used: int, feature: int, cell: int) -> int:
    """Give a feature one more weight, if there is room. Return how many entries are now used."""
    weights = model.weights
    start = signed(model.bounds[feature, 0])
    count = signed(model.bounds[feature, 1]) - start
    if count == 0 or (count >= 4 and count & (count - 1) == 0):  # Its room is full: double it.
        if used + max(2 * count, 4) > len(weights):
            return used
        for entry in range(count):
            model.cells[used + entry] = model.cells[start + entry]
            store(weights, (used + entry) * PARTS, load_four(weights, (start + entry) * PARTS))
            store(squares, (used + entry) * PARTS, load_four(squares, (start + entry) * PARTS))
        start = used
        used += max(2 * count, 4)
    model.cells[start + count] = cell
    model.bounds[feature, 0] = start
    model.bounds[feature, 1] = start + count + 1
    return used
