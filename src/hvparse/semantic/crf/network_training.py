"""Training the network: Adam, with dropout."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from hvparse.lattice.moves import PARTS
from hvparse.runtime.kernel import Flags, Floats, Ints, kernel, subroutine
from hvparse.runtime.matmul import pair_up
from hvparse.runtime.simd import ONE, WIDE, ZERO, add_to, load_wide
from hvparse.semantic.crf.loss import Loss
from hvparse.semantic.crf.network import GRAIN, Network, embed, padded, run_network
from hvparse.semantic.crf.network_gradients import find_network_gradients
from hvparse.semantic.features.word_features import Features

_DECAY_OF_VECTORS = 0.1
_NOISE = 4096


class NetworkConfig(NamedTuple):
    layers: int
    channels: int
    gates: int
    reach: int
    """The channels that a window takes from each neighbour."""
    dropout: float
    decay: float
    rate: float


class Lesson(NamedTuple):
    """The gradients that some sentences give."""

    features: Features
    first: int
    last: int
    of_words: Floats
    of_matrices: Floats
    """End to end."""


class NetworkLearner:
    def __init__(
        self, features: int, units: int, size: NetworkConfig, random: np.random.Generator
    ) -> None:
        self._size, self._units, self._steps = size, units, 0
        depth, channels, gates, reach, dropout, *_ = size
        width = channels + 2 * reach
        self._shapes = (
            (depth, width, channels + gates),
            (depth, channels + gates),
            (channels, units * PARTS),
            (channels, padded(units)),
        )
        self._cuts = np.cumsum([0, *map(np.prod, self._shapes)]).tolist()
        # Each has its weights, their gradients, and Adam's running means and squares.
        self._matrices = np.zeros((4, 1, self._cuts[-1]), np.float32)
        self._vectors = np.zeros((4, features, channels), np.float32)
        self._touched = np.zeros(features, np.bool_)
        self.vectors, self.weights = self._vectors[0], self.laid_out(self._matrices[0, 0])
        layers, biases, *_ = self.weights
        self.vectors += random.normal(0, 0.1, self.vectors.shape)
        layers += random.normal(0, width**-0.5, layers.shape)
        biases[:, channels:] = np.tile(np.linspace(0, 4, gates // 2), 2)  # Some remember long.
        self.network = rounded(self.weights)
        self._noise = (random.random(_NOISE) >= dropout) / np.float32(1 - dropout)

    def laid_out(self, matrices: Floats) -> Network:
        parts = zip(self._cuts, self._cuts[1:], self._shapes, strict=False)
        return Network(*(matrices[start:end].reshape(shape) for start, end, shape in parts))

    def backward(self, features: Features, first: int, last: int, loss: Loss) -> Lesson:
        stream = embed(self.vectors, ONE, features, first, last)
        scores = np.zeros((len(stream), self._units, PARTS), np.float32)
        dropout = self._noise, (self._steps << 32) + (first << 4)
        starts, of_matrices = features.word_starts[first : last + 1], np.zeros(self._cuts[-1], "f4")
        activity = run_network(self.network, stream, starts, *dropout, scores)
        gradients, found = loss(scores), self.laid_out(of_matrices)
        of_words = find_network_gradients(self.weights, activity, *dropout, gradients, found)
        return Lesson(features, first, last, of_words, of_matrices)

    def learn(self, lessons: Sequence[Lesson], rate_scale: float) -> None:
        for features, first, last, of_words, of_matrices in lessons:
            self._matrices[1, 0] += of_matrices
            _credit_vectors(features, first, last, of_words, self._vectors[1], self._touched)
        self._steps += 1
        rate = (
            self._size.rate
            * rate_scale
            * min(1.0, self._steps / 30)
            * (1 - 0.99**self._steps) ** 0.5
        )
        _adam(self._matrices, np.ones(1, np.bool_), rate, 0.9, self._size.decay)
        _adam(self._vectors, self._touched, 2 * rate, 0.0, _DECAY_OF_VECTORS)
        self.network = rounded(self.weights)

    def model(self, scale: float) -> tuple[Ints, Network]:
        """The vectors in bytes; and the rest, with its scores scaled."""
        layers, biases, by_word, by_sentence = self.weights
        vectors = (self.vectors / GRAIN).round().clip(-127, 127).astype(np.int8)
        return vectors, rounded(
            Network(layers, biases.copy(), by_word * scale, by_sentence * scale)
        )


def rounded(weights: Network) -> Network:
    return Network(_paired(weights.layers), weights.biases, *map(_paired, weights[2:]))


def _paired(matrices: Floats) -> Ints:
    *outer, rows, columns = matrices.shape
    paired = np.empty((*outer, rows // 2, columns), np.int32)
    pair_up(matrices.reshape(-1, columns), paired.reshape(-1, columns))
    return paired


@kernel
def _credit_vectors(
    features: Features, first: int, last: int, of_words: Floats, gradients: Floats, touched: Flags
) -> None:
    channels = gradients.shape[1]
    for sentence in range(first, last):
        top = features.word_starts[sentence] - features.word_starts[first]
        for feature in range(features.starts[sentence], features.starts[sentence + 1]):
            number = features.keys[feature]
            if number < len(gradients):
                touched[number] = True
                for channel in range(0, channels, WIDE):
                    gradient = load_wide(
                        of_words, (top + features.words[feature]) * channels + channel
                    )
                    add_to(gradients, number * channels + channel, gradient)


@subroutine
def _adam(state: Floats, touched: Flags, rate: float, momentum: float, decay: float) -> None:
    """Step the `touched` rows of `state` [4, row, column], and clear them for the next time."""
    step, kept, fresh = np.float32(rate), np.float32(1 - rate * decay), np.float32(1 - momentum)
    for row in range(len(touched)):
        if not touched[row]:
            continue
        weights, gradients, means, squares = (
            state[0, row],
            state[1, row],
            state[2, row],
            state[3, row],
        )
        for at in range(len(weights)):
            gradient = gradients[at] + np.float32(1e-15)  # Tiny floats are very slow.
            mean = means[at] + fresh * (gradient - means[at])
            square = squares[at] + np.float32(0.01) * (gradient * gradient - squares[at])
            weights[at] = kept * weights[at] - step * mean / (np.sqrt(square) + np.float32(1e-3))
            gradients[at], means[at], squares[at] = ZERO, mean, square
        touched[row] = False
