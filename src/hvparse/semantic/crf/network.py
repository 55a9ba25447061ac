"""A small network that scores each word in the light of the whole sentence.

A word starts as the sum of its clues' vectors. Each layer adds a convolution over three words,
some channels of which are carried along the sentence through a gate: half forwards, half back.
Sentences are laid end to end, with a row of zeros around each.
"""

from typing import NamedTuple

import numpy as np

from hvparse.lattice.moves import OPENS
from hvparse.semantic.crf.clues import Clues
from hvparse.work.kernel import Floats, kernel, subroutine, unsigned
from hvparse.work.lanes import ONE, WIDE, add_product, add_scaled, load_wide, store

ZERO, HALF = np.float32(0), np.float32(0.5)


class Network(NamedTuple):
    vectors: Floats
    """[clue, channel], for the commonest clues, which come first."""
    layers: Floats
    """[layer, 3 x channel, channel + gate]"""
    biases: Floats
    """[layer, channel + gate]"""
    by_word: Floats
    """[channel, unit x part]"""
    by_sentence: Floats
    """[channel, unit]: from each channel's peak, to the concepts that open anywhere."""


class Activity(NamedTuple):
    """What a pass leaves behind, for its slopes."""

    inputs: Floats
    """[layer + 1, row, channel], after dropout; the last are the output layer's."""
    sums: Floats
    """[layer, row, channel + gate]; gates are squashed."""
    carried: Floats
    """[layer, row, gate]"""
    peaks: Floats
    """[sentence, channel]"""


@kernel
def run_network(
    network: Network, clues: Clues, first: int, last: int, masks: Floats, scores: Floats
) -> Activity:
    """Add to `scores` [word, unit, part]. `masks` [layer + 1, row, channel] may have no rows."""
    vectors, layers, biases, by_word, by_sentence = network
    depth, channels, gates = len(layers), vectors.shape[1], layers.shape[2] - vectors.shape[1]
    starts, origin = clues.word_starts, clues.word_starts[first] + first
    rows = starts[last] + last - origin + 1
    stream = np.zeros((rows, channels), np.float32)
    for sentence in range(first, last):
        top = starts[sentence] + sentence - origin + 1
        for clue in range(clues.starts[sentence], clues.starts[sentence + 1]):
            if clues.keys[clue] < len(vectors):
                for channel in range(0, channels, WIDE):
                    at = (top + clues.words[clue]) * channels + channel
                    vector = load_wide(vectors, clues.keys[clue] * channels + channel)
                    store(stream, at, add_scaled(load_wide(stream, at), ONE, vector))

    inputs = np.empty((depth + 1, rows, channels), np.float32)
    sums = np.empty((depth, rows, channels + gates), np.float32)
    carried = np.zeros((depth, rows, gates), np.float32)
    for layer in range(depth + 1):
        seen, whole = inputs[layer].reshape(-1), stream.reshape(-1)
        for at in range(len(whole)):
            seen[at] = whole[at]
        if masks.shape[1]:
            mask = masks[layer].reshape(-1)
            for at in range(len(whole)):
                seen[at] *= mask[at]
        if layer == depth:
            break
        own, memory = sums[layer], carried[layer]
        for row in range(rows):
            for channel in range(channels + gates):
                own[row, channel] = biases[layer, channel]
        add_product(own[1 : rows - 1], seen, channels, 1, layers[layer])
        for sentence in range(first, last):
            top = starts[sentence] + sentence - origin + 1
            _activate(own, memory, stream, top, top + starts[sentence + 1] - starts[sentence])

    final, peaks = inputs[depth], np.zeros((last - first, channels), np.float32)
    words = np.empty((len(scores), channels), np.float32)
    for sentence in range(first, last):
        for word in range(starts[sentence] - starts[first], starts[sentence + 1] - starts[first]):
            row, peak = unsigned(word + sentence - first + 1), unsigned(sentence - first)
            for channel in range(channels):
                words[unsigned(word), channel] = final[row, channel]
                peaks[peak, channel] = max(peaks[peak, channel], final[row, channel])
    add_product(
        scores.reshape(len(scores), by_word.shape[1]), words.reshape(-1), channels, 1, by_word
    )
    anywhere = np.zeros((last - first, by_sentence.shape[1]), np.float32)
    add_product(anywhere, peaks.reshape(-1), channels, 1, by_sentence)
    for sentence in range(first, last):
        for word in range(starts[sentence] - starts[first], starts[sentence + 1] - starts[first]):
            for unit in range(scores.shape[1]):
                scores[unsigned(word), unit, OPENS] += anywhere[unsigned(sentence - first), unit]
    return Activity(inputs, sums, carried, peaks)


@subroutine
def _activate(sums: Floats, carried: Floats, stream: Floats, top: int, bottom: int) -> None:
    """Add one layer's output to the `stream`, for the sentence in these rows."""
    channels, gates = unsigned(stream.shape[1]), unsigned(carried.shape[1])
    half = gates >> unsigned(1)
    for row in range(unsigned(top), unsigned(bottom)):
        for gate in range(channels, channels + gates):
            sums[row, gate] = HALF + HALF * sums[row, gate] / (ONE + abs(sums[row, gate]))
        for channel in range(gates, channels):
            stream[row, channel] += max(sums[row, channel], ZERO)
    for step in range(bottom - top):
        for at, toward, low in ((top + step, -1, unsigned(0)), (bottom - 1 - step, 1, half)):
            row, earlier = unsigned(at), unsigned(at + toward)
            for channel in range(low, low + half):
                fresh, gate = sums[row, channel], sums[row, channels + channel]
                carried[row, channel] = fresh + gate * (carried[earlier, channel] - fresh)
                stream[row, channel] += carried[row, channel]


def padded(size: int, multiple: int = WIDE) -> int:
    return -(-size // multiple) * multiple
