"""Training the linear scorer, by AdaGrad on a set of weights that grows.

A feature gets a weight for a cell only once the gradient there is large, so the model holds a
small part of all the pairs of feature and cell. The beam leaves a sentence with gradients for only
a few groups, and an update works on those alone.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from hvparse.lattice.moves import OPENS, PARTS
from hvparse.ml.optimisers import adagrad_step
from hvparse.runtime.kernel import Flags, Floats, Ints, kernel, signed, subroutine, unsigned
from hvparse.runtime.simd import ZERO, load_four, store, total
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
    kinds.EXTRA: _Reach((), [SENTENCE]),
}
_INITIAL_SQUARE = 0.1
_LEAST_TO_UPDATE = 0.01  # A smaller gradient moves no weight.
_LEAST_TO_CREATE = 0.2
_SPARE_WEIGHTS = 100_000
_IDLE = -1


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
        own_groups = np.arange(len(unit_groups))
        padding = (0, units - len(unit_groups)), (0, 0)
        self._unit_groups = np.pad(np.column_stack([own_groups, unit_groups]), padding)
        """[unit, 3]: all its groups, its own first."""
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
        return LinearGradients(epoch.features, first, last, loss.gradients(emissions))

    def step(self, shards: Sequence[LinearGradients], rate_scale: float) -> None:
        rates = self._rates * np.float32(rate_scale)
        for shard in shards:
            self._make_room()
            self._used = _update(
                self._model,
                self._squares,
                self._used,
                self._kinds,
                self._reaches,
                rates,
                shard.features,
                shard.first,
                shard.last,
                self._unit_groups,
                shard.emissions,
            )

    def _make_room(self) -> None:
        """Spare entries cost next to nothing, as the system maps zeroed memory only on use."""
        used = self._used
        wanted = used // 2 + 2 * len(self._rates) + _SPARE_WEIGHTS
        if len(self._squares) < used + wanted:
            size = used + 4 * wanted
            self._squares = _enlarged(self._squares[:used], size)
            self._model = self._model._replace(
                cells=_enlarged(self._model.cells[:used], size),
                weights=_enlarged(self._model.weights[:used], size),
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


def _enlarged(array: NDArray[Any], rows: int) -> NDArray[Any]:
    larger = np.zeros((rows, *array.shape[1:]), array.dtype)
    larger[: len(array)] = array
    return larger


@subroutine
def _list_groups(unit_groups: Ints, gradients: Floats, columns: Ints, groups: Ints) -> int:
    """List the `groups` that have a gradient in one sentence, and return how many they are.

    `columns` [group] gets their places in that list, and must start as `_IDLE`.
    """
    count = 0
    for unit in range(gradients.shape[1]):
        squares = load_four(gradients, unit * PARTS) * ZERO
        for word in range(len(gradients)):
            gradient = load_four(gradients, (word * gradients.shape[1] + unit) * PARTS)
            squares += gradient * gradient
        for number in range(unit_groups.shape[1] if total(squares) else 0):
            group = unit_groups[unit, number]
            if columns[group] == _IDLE:
                columns[group] = count
                groups[count] = group
                count += 1
    return count


@subroutine
def _spread_gradients(unit_groups: Ints, gradients: Floats, columns: Ints, buffer: Floats) -> None:
    """The backward pass of `add_linear_scores`, for one sentence.

    `buffer` [row, scope, column, part] must start as zeros. The sentence scope learns only which
    concepts open.
    """
    length = len(gradients)
    _, scopes, width, _ = buffer.shape
    scope_size = width * PARTS
    row_size = scopes * scope_size
    scale = wide_scope_scale(length)
    for unit in range(gradients.shape[1]):
        for word in range(0 if columns[unit_groups[unit, 0]] == _IDLE else length):
            gradient = load_four(gradients, (word * gradients.shape[1] + unit) * PARTS)
            for number in range(unit_groups.shape[1]):
                at = (word + WINDOW) * row_size + columns[unit_groups[unit, number]] * PARTS
                store(buffer, at, load_four(buffer, at) + gradient)
    for word in range(1, length if scopes == ALL_SCOPES else 0):
        for column in range(0, scope_size, PARTS):
            for row, toward, scope in ((word, -1, EARLIER), (length - 1 - word, 1, LATER)):
                source = (row + toward + WINDOW) * row_size + column
                carried = load_four(buffer, source + scope * scope_size)
                at = (row + WINDOW) * row_size + scope * scope_size + column
                store(buffer, at, carried + scale * load_four(buffer, source))
    for column in range(width):
        opening = np.float32(0)
        for row in range(WINDOW, WINDOW + length):
            opening += buffer[row, HERE, column, OPENS]
        for row in range(WINDOW, WINDOW + length):
            buffer[row, SENTENCE, column, OPENS] = scale * opening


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
    unit_groups: Ints,
    gradients: Floats,
) -> int:
    """Update the weights whose gradient is not tiny, and create those whose gradient is large.

    `rates` is [cell]. Returns how many entries of `model.weights` are now `used`. A block is one
    scope of one row of the buffer, or of one offset of a feature's cells.
    """
    bounds = model.bounds
    cells = model.cells
    weights = model.weights.reshape(-1)
    flat_squares = squares.reshape(-1)
    blocks = (2 * WINDOW + 1) * model.scopes
    groups = np.empty(model.groups, np.int64)
    columns = np.full(model.groups, _IDLE)
    places = np.full(len(rates), _IDLE)  # [cell]: its place in the buffer, from a feature's row.
    for sentence in range(first, last):
        start = features.word_starts[sentence] - features.word_starts[first]
        length = features.word_starts[sentence + 1] - features.word_starts[sentence]
        own = gradients[start : start + length]
        width = _list_groups(unit_groups, own, columns, groups)
        buffer = np.zeros((length + 2 * WINDOW, model.scopes, width, PARTS), np.float32)
        _spread_gradients(unit_groups, own, columns, buffer)

        flat = buffer.reshape(len(buffer) * model.scopes * width, PARTS)
        sizes = np.empty(len(flat), np.float32)
        large = np.empty(len(sizes), np.int64)  # The columns with a large gradient, by block.
        block_starts = np.zeros(len(buffer) * model.scopes + 1, np.int64)
        count = 0
        is_moving = np.zeros(width, np.bool_)
        for block in range(len(block_starts) - 1):
            for column in range(width):
                at = block * width + column
                size = max(
                    max(abs(flat[at, 0]), abs(flat[at, 1])), max(abs(flat[at, 2]), abs(flat[at, 3]))
                )
                sizes[at] = size
                is_moving[column] |= size > _LEAST_TO_UPDATE
                large[count] = column
                count += size > _LEAST_TO_CREATE
            block_starts[block + 1] = count
        for column in range(width):
            for block in range(blocks if is_moving[column] else 0):
                places[block * model.groups + groups[column]] = block * width + column

        holders = np.zeros(len(sizes), np.int64)  # The last feature with a weight there, plus 1.
        for feature in range(features.starts[sentence], features.starts[sentence + 1]):
            number = features.keys[feature]
            first_block = anchor_word(features, feature) * model.scopes
            for entry in range(unsigned(bounds[number, 0]), unsigned(bounds[number, 1])):
                if places[cells[entry]] != _IDLE:
                    at = first_block * width + places[cells[entry]]
                    holders[at] = feature + 1
                    if sizes[at] > _LEAST_TO_UPDATE:
                        _step(weights, flat_squares, signed(entry), flat[at], rates[cells[entry]])
            for reach in range(reaches.shape[1] if count else 0):
                own_block = reaches[feature_kinds[number], reach]
                if own_block < 0:
                    break
                block = first_block + own_block
                for listed in range(block_starts[block], block_starts[block + 1]):
                    at = block * width + large[listed]
                    if holders[at] != feature + 1 and used + 2 * len(rates) <= len(squares):
                        cell = own_block * model.groups + groups[large[listed]]
                        used = _create(model, squares, used, number, cell)
                        newest = signed(bounds[number, 1]) - 1
                        _step(weights, flat_squares, newest, flat[at], rates[cell])

        for column in range(width):
            columns[groups[column]] = _IDLE
            for block in range(blocks):
                places[block * model.groups + groups[column]] = _IDLE
    return used


@subroutine
def _step(weights: Floats, squares: Floats, entry: int, gradients: Floats, rate: float) -> None:
    """Update one entry of the flat `weights` from its `gradients` [part]."""
    for part in range(PARTS):
        adagrad_step(weights, squares, unsigned(entry * PARTS + part), gradients[part], rate)


@subroutine
def _create(model: Linear, squares: Floats, used: int, feature: int, cell: int) -> int:
    """Give a feature one more weight, and return how many entries are now used."""
    weights = model.weights
    start = signed(model.bounds[feature, 0])
    count = signed(model.bounds[feature, 1]) - start
    if count == 0 or (count >= 4 and count & (count - 1) == 0):  # Its room is full: double it.
        for entry in range(count):
            model.cells[used + entry] = model.cells[start + entry]
            store(weights, (used + entry) * PARTS, load_four(weights, (start + entry) * PARTS))
            store(squares, (used + entry) * PARTS, load_four(squares, (start + entry) * PARTS))
        start = used
        used += max(2 * count, 4)
    model.cells[start + count] = cell
    for part in range(PARTS):
        squares[start + count, part] = _INITIAL_SQUARE
    model.bounds[feature, 0] = start
    model.bounds[feature, 1] = start + count + 1
    return used
