"""A small network that scores each word in the light of the whole sentence.

A word starts as the sum of its features' vectors. Each layer looks through a window: the word's own
channels, between the last few of the word before and the first few of the word after. Some of
what it adds is carried along the sentence through a gate: half forwards, half back.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from hvparse.lattice.moves import OPENS
from hvparse.ml.hashing import mix
from hvparse.runtime.kernel import Floats, Ints, kernel, signed, subroutine, unsigned
from hvparse.runtime.matmul import add_rounded_product
from hvparse.runtime.prefetch import prefetch
from hvparse.runtime.simd import HALF, ONE, WIDE, ZERO, add_to, load_wide, spread_wide, store
from hvparse.semantic.features.word_features import Features

GRAIN = np.float32(1 / 32)  # Trained vectors are bytes, which count these.
_AHEAD = 24  # Features.

Matrix = NDArray[Any]


class Network(NamedTuple):
    """All but the vectors [feature, channel], which only the commonest features have.

    To be run, its matrices are rounded and have their rows in pairs, which halves their number.
    """

    layers: Matrix
    """[layer, window, channel + gate]"""
    biases: Floats
    """[layer, channel + gate]"""
    by_word: Matrix
    """[channel, unit x part]"""
    by_sentence: Matrix
    """[channel, unit]: from each channel's peak, to the concepts that open anywhere."""


class Activity(NamedTuple):
    """What a pass leaves behind, for its gradients."""

    starts: Ints
    """[sentence + 1]"""
    windows: Floats
    """[layer, word, window], after dropout."""
    sums: Floats
    """[layer, word, channel + gate]; gates are squashed."""
    carried: Floats
    """[layer, word, gate]"""
    final: Floats
    """[word, channel], after dropout."""
    peaks: Floats
    """[sentence, channel]"""


@kernel
def embed(
    vectors: Floats | Ints, grain: np.float32, features: Features, first: int, last: int
) -> Floats:
    """[word, channel]: the sums of the features' vectors, times their `grain`."""
    channels, origin = vectors.shape[1], features.word_starts[first]
    stream = np.zeros((features.word_starts[last] - origin, channels), np.float32)
    for sentence in range(first, last):
        top = features.word_starts[sentence] - origin
        for feature in range(
            unsigned(features.starts[sentence]), unsigned(features.starts[sentence + 1])
        ):
            later = features.keys[min(signed(feature) + _AHEAD, len(features.keys) - 1)] * channels
            prefetch(vectors, later)
            prefetch(vectors, later + channels - 1)
            if features.keys[feature] < len(vectors):
                at, source = (
                    (top + features.words[feature]) * channels,
                    features.keys[feature] * channels,
                )
                for channel in range(0, channels, WIDE):
                    add_to(stream, at + channel, grain * load_wide(vectors, source + channel))
    return stream


@kernel
def run_network(
    network: Network, stream: Floats, word_starts: Ints, noise: Floats, seed: int, scores: Floats
) -> Activity:
    """Add to `scores` [word, unit, part], from the embedded words. No `noise` means no dropout."""
    layers, biases, by_word, by_sentence = network
    (depth, pairs, outputs), (words, channels) = layers.shape, stream.shape
    starts, sentences = np.empty(len(word_starts), np.int64), len(word_starts) - 1
    for sentence in range(len(starts)):
        starts[sentence] = word_starts[sentence] - word_starts[0]

    windows = np.zeros((depth, words, 2 * pairs), np.float32)
    sums = np.empty((depth, words, outputs), np.float32)
    carried = np.empty((depth, words, outputs - channels), np.float32)
    for layer in range(depth):
        window, own = windows[layer], sums[layer]
        pass_through_windows(stream, window, starts, False)
        drop_out(window, noise, seed + layer)
        for word in range(words):
            for output in range(0, outputs, WIDE):
                store(own, word * outputs + output, load_wide(biases, layer * outputs + output))
        add_rounded_product(own, window, layers[layer])
        _activate(own, carried[layer], stream, starts)

    drop_out(stream, noise, seed + depth)
    peaks = np.zeros((sentences, channels), np.float32)
    for sentence in range(sentences):
        for channel in range(0, channels, WIDE):
            peak = load_wide(peaks, sentence * channels + channel)
            for word in range(starts[sentence], starts[sentence + 1]):
                peak = max(peak, load_wide(stream, word * channels + channel))
            store(peaks, sentence * channels + channel, peak)
    add_rounded_product(scores.reshape(words, by_word.shape[1]), stream, by_word)
    anywhere = np.zeros((sentences, by_sentence.shape[1]), np.float32)
    add_rounded_product(anywhere, peaks, by_sentence)
    for sentence in range(sentences):
        for word in range(starts[sentence], starts[sentence + 1]):
            for unit in range(scores.shape[1]):
                scores[unsigned(word), unit, OPENS] += anywhere[unsigned(sentence), unit]
    return Activity(starts, windows, sums, carried, stream, peaks)


@subroutine
def pass_through_windows(stream: Floats, windows: Floats, starts: Ints, backwards: bool) -> None:
    """Add to each word's window what it sees of the stream; or `backwards`, the other way."""
    channels, width = stream.shape[1], windows.shape[1]
    for sentence in range(len(starts) - 1):
        top, bottom = starts[sentence] * channels, starts[sentence + 1] * channels
        for word in range(starts[sentence], starts[sentence + 1]):
            edge = word * channels - (width - channels) // 2
            for at in range(max(edge, top), min(edge + width, bottom), WIDE):
                if backwards:
                    add_to(stream, at, load_wide(windows, word * width + at - edge))
                else:
                    store(windows, word * width + at - edge, load_wide(stream, at))


@subroutine
def drop_out(rows: Floats, noise: Floats, seed: int) -> None:
    """Scale each row by a stretch of `noise`, as drawing anew would take longer than the rest."""
    width = rows.shape[1]
    for row in range(len(rows) if len(noise) else 0):
        start = (mix(seed, row) & 0xFFFFFFFF) * (len(noise) - width) >> 32
        for at in range(0, width, WIDE):
            kept = load_wide(rows, row * width + at) * load_wide(noise, start + at)
            store(rows, row * width + at, kept)


@subroutine
def scan_range(starts: Ints, sentence: int, forwards: bool) -> tuple[int, int, int]:
    """The start, stop and step that go through a sentence's words."""
    first, last = starts[sentence], starts[sentence + 1]
    return (first, last, 1) if forwards else (last - 1, first - 1, -1)


@subroutine
def _activate(sums: Floats, carried: Floats, stream: Floats, starts: Ints) -> None:
    """Add one layer's output to the `stream`."""
    channels, gates, outputs = stream.shape[1], carried.shape[1], sums.shape[1]
    for word in range(len(stream)):
        for gate in range(word * outputs + channels, (word + 1) * outputs, WIDE):
            raw = load_wide(sums, gate)
            store(sums, gate, HALF + HALF * raw / (ONE + max(raw, ZERO - raw)))
        for channel in range(gates, channels, WIDE):
            fresh = load_wide(sums, word * outputs + channel)
            add_to(stream, word * channels + channel, max(fresh, ZERO))
    for sentence in range(len(starts) - 1):
        for channel in range(0, gates, WIDE):
            memory = spread_wide(0)
            start, stop, step = scan_range(starts, sentence, 2 * channel < gates)
            for word in range(start, stop, step):
                fresh = load_wide(sums, word * outputs + channel)
                gate = load_wide(sums, word * outputs + channels + channel)
                memory = fresh + gate * (memory - fresh)
                store(carried, word * gates + channel, memory)
                add_to(stream, word * channels + channel, memory)


def padded(size: int) -> int:
    return -(-size // WIDE) * WIDE
