"""Training the network, by Adam with dropout."""

import functools
import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from hvparse.lattice.moves import PARTS
from hvparse.ml.layers import add_rows, dropout_noise, padded
from hvparse.ml.optimisers import Adam, AdamConfig
from hvparse.runtime.kernel import Flags, Floats, Ints, kernel
from hvparse.runtime.matmul import pair_up
from hvparse.runtime.simd import ONE
from hvparse.semantic.crf.loss import Loss
from hvparse.semantic.crf.network import (
    EMBEDDING_STEP,
    Network,
    backward,
    batch_of,
    embed,
    forward,
)
from hvparse.semantic.features.training_features import Epoch

_EMBEDDING_RATE_SCALE = 2
_EMBEDDING_DECAY = 0.1


class NetworkConfig(NamedTuple):
    layers: int
    channels: int
    gates: int
    reach: int
    """The channels that a window takes from each neighbour."""
    dropout: float
    weight_decay: float
    rate: float


class NetworkGradients(NamedTuple):
    """Those that some sentences give."""

    numbers: Ints
    """[feature]"""
    rows: Ints
    """[feature]: its row of `of_rows`, which is the gradient of its embedding."""
    of_rows: Floats
    units: Ints | None
    """Those that were scored, if not all."""
    of_matrices: Floats
    """End to end, as `laid_out` cuts them for that many units."""


class NetworkLearner:
    def __init__(
        self,
        features: int,
        dimensions: int,
        units: int,
        config: NetworkConfig,
        random: np.random.Generator,
    ) -> None:
        """The first `features` get embeddings. `dimensions` are those of the dense inputs."""
        channels = config.channels
        window = channels + 2 * config.reach
        self._config = config
        self._dimensions = dimensions
        self._units = units

        self.embeddings = random.normal(0, 0.1, (features, channels)).astype(np.float32)
        matrices = self._zeros(units)
        self.weights = self.laid_out(matrices, units)
        self.weights.layers[:] = random.normal(0, window**-0.5, self.weights.layers.shape)
        # Some forget gates start nearly open, so that they remember long.
        self.weights.biases[:, channels:] = np.tile(np.linspace(0, 4, config.gates // 2), 2)
        self._noise = dropout_noise(config.dropout, random)

        self._matrix_adam = Adam(
            matrices, AdamConfig(config.rate, weight_decay=config.weight_decay)
        )
        self._embedding_adam = Adam(
            self.embeddings,
            AdamConfig(_EMBEDDING_RATE_SCALE * config.rate, beta1=0, weight_decay=_EMBEDDING_DECAY),
        )
        self._touched = np.zeros(features, np.bool_)

    def _zeros(self, units: int) -> Floats:
        return np.zeros(_layout(self._config, self._dimensions, units)[-1].end, np.float32)

    def laid_out(self, matrices: Floats, units: int) -> Network:
        """Views of the matrices that lie end to end in this array."""
        layout = _layout(self._config, self._dimensions, units)
        return Network._make([matrices[start:end].reshape(shape) for start, end, shape in layout])

    def backward(self, epoch: Epoch, first: int, last: int, loss: Loss) -> NetworkGradients:
        weights = self.weights if loss.units is None else _only(self.weights, loss.units)
        units = len(weights.by_word) // PARTS
        network = rounded(weights)
        seed = (self._matrix_adam.steps << 32) + (first << 4)
        batch = batch_of(epoch.features, epoch.dense, first, last)
        states = embed(network, self.embeddings, ONE, batch)
        emissions = np.zeros((len(states), units, PARTS), np.float32)
        activations = forward(network, states, batch.starts, self._noise, seed, emissions)
        of_emissions = loss.gradients(emissions)
        of_matrices = self._zeros(units)
        gradients = self.laid_out(of_matrices, units)
        of_rows = backward(weights, batch, activations, self._noise, seed, of_emissions, gradients)
        return NetworkGradients(batch.numbers, batch.rows, of_rows, loss.units, of_matrices)

    def step(self, shards: Sequence[NetworkGradients], rate_scale: float) -> None:
        for shard in shards:
            if shard.units is None:
                self._matrix_adam.gradients += shard.of_matrices
            else:
                gradients = self.laid_out(self._matrix_adam.gradients, self._units)
                own = self.laid_out(shard.of_matrices, len(shard.units))
                _add_at_units(gradients, shard.units, own)
            _add_embedding_gradients(
                shard.numbers,
                shard.rows,
                shard.of_rows,
                self._embedding_adam.gradients,
                self._touched,
            )
        self._matrix_adam.step(rate_scale)
        self._embedding_adam.step(rate_scale, self._touched)

    def model(self, scale: float) -> tuple[Ints, Network]:
        """The embeddings in bytes; and the rest, with its emissions scaled."""
        weights = self.weights
        embeddings = (self.embeddings / EMBEDDING_STEP).round().clip(-127, 127).astype(np.int8)
        scaled = weights._replace(
            biases=weights.biases.copy(),
            by_word=weights.by_word * scale,
            by_sentence=weights.by_sentence * scale,
        )
        return embeddings, rounded(scaled)


class _Place(NamedTuple):
    """Of a matrix, in a flat array."""

    start: int
    end: int
    shape: tuple[int, ...]


@functools.lru_cache(maxsize=256)
def _layout(config: NetworkConfig, dimensions: int, units: int) -> list[_Place]:
    """For each field of a `Network`."""
    channels = config.channels
    shapes = {
        "layers": (config.layers, channels + 2 * config.reach, channels + config.gates),
        "biases": (config.layers, channels + config.gates),
        "by_word": (units * PARTS, channels),
        "by_sentence": (padded(units), channels),
        "word_projection": (dimensions, channels),
    }
    cuts = np.cumsum([0, *map(math.prod, shapes.values())]).tolist()
    return list(map(_Place, cuts, cuts[1:], shapes.values()))


def _part_rows(units: Ints) -> Ints:
    """Their rows of `by_word`."""
    return (units[:, None] * PARTS + np.arange(PARTS)).ravel()


def _only(weights: Network, units: Ints) -> Network:
    """The network that scores these `units` alone."""
    return weights._replace(
        by_word=weights.by_word[_part_rows(units)],
        by_sentence=weights.by_sentence[np.resize(units, padded(len(units)))],
    )


def _add_at_units(gradients: Network, units: Ints, own: Network) -> None:
    """The backward pass of `_only`."""
    gradients.by_word[_part_rows(units)] += own.by_word
    gradients.by_sentence[units] += own.by_sentence[: len(units)]
    gradients.layers[:] += own.layers
    gradients.biases[:] += own.biases
    gradients.word_projection[:] += own.word_projection


def rounded(weights: Network) -> Network:
    """As the forward pass takes it."""
    return Network(
        layers=_paired(weights.layers),
        biases=weights.biases,
        by_word=_paired(weights.by_word.T.copy()),
        by_sentence=_paired(weights.by_sentence.T.copy()),
        word_projection=_paired(weights.word_projection),
    )


def _paired(matrices: Floats) -> Ints:
    *outer, rows, columns = matrices.shape
    paired = np.empty((*outer, rows // 2, columns), np.int32)
    if rows:
        pair_up(matrices.reshape(-1, columns), paired.reshape(-1, columns))
    return paired


@kernel
def _add_embedding_gradients(
    numbers: Ints, rows: Ints, of_rows: Floats, gradients: Floats, touched: Flags
) -> None:
    add_rows(gradients, numbers, of_rows, rows, ONE)
    for number in numbers:
        if number < len(touched):
            touched[number] = True
