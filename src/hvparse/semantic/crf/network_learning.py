"""Training the network: its slopes, worked out by hand, and Adam."""

from typing import NamedTuple

import numpy as np

from hvparse.lattice.moves import OPENS, PARTS
from hvparse.semantic.crf.clues import Clues
from hvparse.semantic.crf.network import HALF, ZERO, Network, padded, run_network
from hvparse.work.kernel import Floats, Ints, kernel, unsigned
from hvparse.work.lanes import ONE, WIDE, add_product, add_scaled, load_wide, store

_RATE = 0.004
_DECAY_OF_VECTORS = 0.1
_ONLY_ROW = np.zeros(1, np.int64)


class Size(NamedTuple):
    layers: int
    channels: int
    gates: int
    dropout: float
    decay: float


class NetworkLearner:
    """Adam, with dropout."""

    def __init__(self, clues: int, units: int, size: Size, random: np.random.Generator) -> None:
        depth, channels, gates, self._dropout, self._decay = size

        def normal(scale: float, *shape: int) -> Floats:
            return random.standard_normal(shape, np.float32) * np.float32(scale)

        biases = np.zeros((depth, channels + gates), np.float32)
        biases[:, channels:] = np.tile(np.linspace(0, 4, gates // 2), 2)  # Some remember long.
        self.network = Network(
            normal(0.1, clues, channels),
            normal((3 * channels) ** -0.5, depth, 3 * channels, channels + gates),
            biases,
            np.zeros((channels, units * PARTS), np.float32),
            np.zeros((channels, padded(units)), np.float32),
        )
        self.slopes, self._means, self._squares = (
            Network(*map(np.zeros_like, self.network)) for _ in range(3)
        )
        self._random, self._noise, self._steps = random, np.zeros(0, np.float32), 0

    def scores(self, clues: Clues, first: int, last: int) -> Floats:
        words = clues.word_starts[last] - clues.word_starts[first]
        shape = (
            len(self.network.layers) + 1,
            words + last - first + 1,
            self.network.vectors.shape[1],
        )
        size, kept = shape[0] * shape[1] * shape[2], 1 - self._dropout
        if len(self._noise) < 2 * size:  # Drawing is slow, so masks are cut from one long draw.
            self._noise = (self._random.random(4 * size, np.float32) < kept) / np.float32(kept)
        masks = self._noise[self._random.integers(len(self._noise) - size) :][:size].reshape(shape)
        scores = np.zeros((words, self.network.by_word.shape[1] // PARTS, PARTS), np.float32)
        activity = run_network(self.network, clues, first, last, masks, scores)
        self._batch = clues, first, last, masks, activity
        return scores

    def learn(self, slopes: Floats, pace: float) -> None:
        touched = self.find_slopes(slopes)
        self._steps += 1
        rate = _RATE * pace * min(1.0, self._steps / 30) * (1 - 0.99**self._steps) ** 0.5
        for number, arrays in enumerate(
            zip(self.network, self.slopes, self._means, self._squares, strict=True)
        ):
            if number:
                weights, slopes, means, squares = (array.reshape(1, -1) for array in arrays)
                _adam(weights, slopes, means, squares, _ONLY_ROW, rate, 0.9, self._decay)
            else:
                _adam(*arrays, touched, 2 * rate, 0.0, _DECAY_OF_VECTORS)

    def find_slopes(self, slopes: Floats) -> Ints:
        """Add to the weights' slopes, from those of the last scores. Return the vectors used."""
        clues, first, last, masks, (inputs, sums, carried, peaks) = self._batch
        network, found = self.network, self.slopes
        starts = clues.word_starts[first : last + 1] - clues.word_starts[first]
        rows, channels = inputs.shape[1:]
        places = np.arange(len(slopes)) + np.repeat(np.arange(1, len(starts)), np.diff(starts))
        flat = slopes.reshape(len(slopes), -1)
        anywhere = np.zeros((len(peaks), found.by_sentence.shape[1]), np.float32)
        anywhere[:, : slopes.shape[1]] = np.add.reduceat(slopes[:, :, OPENS], starts[:-1])
        final = inputs[-1, places]
        add_product(found.by_word, final.ravel(), 1, channels, flat)
        add_product(found.by_sentence, peaks.ravel(), 1, channels, anywhere)
        at_peaks = np.repeat(_product(anywhere, network.by_sentence.T), np.diff(starts), axis=0)
        at_peaks *= (final == np.repeat(peaks, np.diff(starts), axis=0)) & (final > 0)
        stream = np.zeros((rows, channels), np.float32)
        stream[places] = _product(flat, network.by_word.T) + at_peaks
        stream *= masks[-1]
        for layer in reversed(range(len(network.layers))):
            own = _slopes_of_sums(sums[layer], carried[layer], stream, starts)
            found.biases[layer] += own.sum(axis=0)
            add_product(found.layers[layer], inputs[layer].ravel(), 1, channels, own[1:-1])
            # The slope of a convolution is one with the taps reversed and each transposed.
            taps = network.layers[layer].reshape(3, channels, -1)[::-1].transpose(0, 2, 1)
            through = np.zeros_like(stream)
            add_product(through[1:-1], own.ravel(), own.shape[1], 1, taps.reshape(-1, channels))
            through *= masks[layer]
            stream += through
        return _slopes_of_vectors(found.vectors, clues, first, last, stream)

    def model(self, scale: float) -> Network:
        """With its scores scaled, and rounded as the model file rounds it."""
        *inner, by_word, by_sentence = self.network
        arrays = *inner, by_word * scale, by_sentence * scale
        return Network(*(array.astype(np.float16).astype(np.float32) for array in arrays))


def _product(left: Floats, right: Floats) -> Floats:
    out = np.zeros((len(left), right.shape[1]), np.float32)
    add_product(out, left.ravel(), left.shape[1], 1, np.ascontiguousarray(right))
    return out


@kernel
def _slopes_of_sums(sums: Floats, carried: Floats, stream: Floats, starts: Ints) -> Floats:
    """`_activate` run backwards, for every sentence. `stream` holds the slopes of its output."""
    channels, gates = unsigned(stream.shape[1]), unsigned(carried.shape[1])
    half = gates >> unsigned(1)
    slopes, passed = np.zeros(sums.shape, np.float32), np.zeros(carried.shape, np.float32)
    for sentence in range(len(starts) - 1):
        top, bottom = starts[sentence] + sentence + 1, starts[sentence + 1] + sentence + 1
        for row in range(unsigned(top), unsigned(bottom)):
            for channel in range(gates, channels):
                slopes[row, channel] = stream[row, channel] if sums[row, channel] > 0 else ZERO
        for step in range(bottom - top - 1, -1, -1):
            for at, toward, low in ((top + step, -1, unsigned(0)), (bottom - 1 - step, 1, half)):
                row, earlier = unsigned(at), unsigned(at + toward)
                for channel in range(low, low + half):
                    slope, gate = (
                        stream[row, channel] + passed[row, channel],
                        sums[row, channels + channel],
                    )
                    slopes[row, channel], passed[earlier, channel] = (
                        slope * (ONE - gate),
                        slope * gate,
                    )
                    flatness = ONE - abs(gate + gate - ONE)
                    change = carried[earlier, channel] - sums[row, channel]
                    slopes[row, channels + channel] = slope * change * HALF * flatness * flatness
    return slopes


@kernel
def _slopes_of_vectors(slopes: Floats, clues: Clues, first: int, last: int, stream: Floats) -> Ints:
    touched, count = np.empty(clues.starts[last] - clues.starts[first], np.int64), 0
    listed, channels = np.zeros(len(slopes), np.bool_), slopes.shape[1]
    for sentence in range(first, last):
        top = clues.word_starts[sentence] - clues.word_starts[first] + sentence - first + 1
        for clue in range(clues.starts[sentence], clues.starts[sentence + 1]):
            number = clues.keys[clue]
            if number < len(slopes):
                touched[count], count = number, count + (not listed[number])
                listed[number] = True
                for channel in range(0, channels, WIDE):
                    at = number * channels + channel
                    slope = load_wide(stream, (top + clues.words[clue]) * channels + channel)
                    store(slopes, at, add_scaled(load_wide(slopes, at), ONE, slope))
    return touched[:count]


@kernel
def _adam(
    weights: Floats,
    slopes: Floats,
    means: Floats,
    squares: Floats,
    rows: Ints,
    rate: float,
    momentum: float,
    decay: float,
) -> None:
    """Step these rows, and clear their slopes."""
    step, kept, fresh = np.float32(rate), np.float32(1 - rate * decay), np.float32(1 - momentum)
    for listed in rows:
        row = unsigned(listed)
        for at in range(weights.shape[1]):
            slope = slopes[row, at] + np.float32(1e-15)  # Tiny floats are very slow.
            mean = means[row, at] + fresh * (slope - means[row, at])
            square = squares[row, at] + np.float32(0.01) * (slope * slope - squares[row, at])
            weights[row, at] = kept * weights[row, at] - step * mean / (
                np.sqrt(square) + np.float32(1e-3)
            )
            slopes[row, at], means[row, at], squares[row, at] = ZERO, mean, square
