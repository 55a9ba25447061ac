"""Training the network, by Adam with dropout."""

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
from hvparse.semantic.features.dense import DenseInputs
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
    of_matrices: Floats
    """End to end."""


class NetworkLearner:
    def __init__(
        self,
        features: int,
        dense: DenseInputs,
        units: int,
        config: NetworkConfig,
        random: np.random.Generator,
    ) -> None:
        """The first `features` get embeddings. `dense` gives the sizes of the dense inputs."""
        channels = config.channels
        window = channels + 2 * config.reach
        self._units = units
        self._shapes = {
            "layers": (config.layers, window, channels + config.gates),
            "biases": (config.layers, channels + config.gates),
            "by_word": (channels, units * PARTS),
            "by_sentence": (channels, padded(units)),
            "word_projection": (dense.words.shape[1], channels),
            "utterance_projection": (dense.utterances.shape[1], channels),
        }
        self._cuts = np.cumsum([0, *map(math.prod, self._shapes.values())]).tolist()

        self.embeddings = random.normal(0, 0.1, (features, channels)).astype(np.float32)
        matrices = np.zeros(self._cuts[-1], np.float32)
        self.weights = self.laid_out(matrices)
        self.weights.layers[:] = random.normal(0, window**-0.5, self._shapes["layers"])
        # Some forget gates start nearly open, so that they remember long.
        self.weights.biases[:, channels:] = np.tile(np.linspace(0, 4, config.gates // 2), 2)
        self.network = rounded(self.weights)
        self._pairings = [
            (full.reshape(-1, full.shape[-1]), paired.reshape(-1, paired.shape[-1]))
            for full, paired in zip(self.weights, self.network, strict=True)
            if paired is not full and paired.size
        ]
        self._noise = dropout_noise(config.dropout, random)

        self._matrix_adam = Adam(
            matrices, AdamConfig(config.rate, weight_decay=config.weight_decay)
        )
        self._embedding_adam = Adam(
            self.embeddings,
            AdamConfig(_EMBEDDING_RATE_SCALE * config.rate, beta1=0, weight_decay=_EMBEDDING_DECAY),
        )
        self._touched = np.zeros(features, np.bool_)

    def laid_out(self, matrices: Floats) -> Network:
        """Views of the matrices that lie end to end in this array."""
        parts = zip(self._shapes.values(), self._cuts, self._cuts[1:], strict=False)
        return Network._make([matrices[start:end].reshape(shape) for shape, start, end in parts])

    def backward(self, epoch: Epoch, first: int, last: int, loss: Loss) -> NetworkGradients:
        seed = (self._matrix_adam.steps << 32) + (first << 4)
        batch = batch_of(epoch.features, epoch.dense, first, last)
        states = embed(self.network, self.embeddings, ONE, batch)
        emissions = np.zeros((len(states), self._units, PARTS), np.float32)
        activations = forward(self.network, states, batch.starts, self._noise, seed, emissions)
        of_matrices = np.zeros(self._cuts[-1], np.float32)
        gradients = self.laid_out(of_matrices)
        of_rows = backward(
            self.weights, batch, activations, self._noise, seed, loss(emissions), gradients
        )
        return NetworkGradients(batch.numbers, batch.rows, of_rows, of_matrices)

    def step(self, shards: Sequence[NetworkGradients], rate_scale: float) -> None:
        for shard in shards:
            self._matrix_adam.gradients += shard.of_matrices
            _add_embedding_gradients(
                shard.numbers,
                shard.rows,
                shard.of_rows,
                self._embedding_adam.gradients,
                self._touched,
            )
        self._matrix_adam.step(rate_scale)
        self._embedding_adam.step(rate_scale, self._touched)
        for full, paired in self._pairings:
            pair_up(full, paired)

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


def rounded(weights: Network) -> Network:
    return Network(
        layers=_paired(weights.layers),
        biases=weights.biases,
        by_word=_paired(weights.by_word),
        by_sentence=_paired(weights.by_sentence),
        word_projection=_paired(weights.word_projection),
        utterance_projection=_paired(weights.utterance_projection),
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
