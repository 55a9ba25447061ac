"""The network run backwards: the slopes of its weights, worked out by hand."""

import numpy as np

from hvparse.lattice.moves import OPENS
from hvparse.semantic.crf.network import (
    Activity,
    Network,
    course_of,
    drop_out,
    pass_through_windows,
)
from hvparse.work.kernel import Floats, Ints, kernel, subroutine, unsigned
from hvparse.work.lanes import HALF, ONE, WIDE, ZERO, add_to, load_wide, spread_wide, store
from hvparse.work.products import add_product


@kernel
def find_network_slopes(
    network: Network, activity: Activity, noise: Floats, seed: int, slopes: Floats, found: Network
) -> Floats:
    """Add to `found`, from the `slopes` of the scores. Return those of the embedded words."""
    starts, windows, sums, carried, final, peaks = activity
    (depth, words, width), channels = windows.shape, final.shape[1]
    stream: Floats = np.zeros((words, channels), np.float32)
    by_word = slopes.reshape(words, network.by_word.shape[1])
    anywhere = np.zeros((len(peaks), network.by_sentence.shape[1]), np.float32)
    for sentence in range(len(peaks)):
        for word in range(starts[sentence], starts[sentence + 1]):
            for unit in range(slopes.shape[1]):
                anywhere[unsigned(sentence), unit] += slopes[unsigned(word), unit, OPENS]
    at_peaks = np.zeros(peaks.shape, np.float32)
    _back_through(network.by_sentence, peaks, anywhere, found.by_sentence, at_peaks)
    _back_through(network.by_word, final, by_word, found.by_word, stream)
    for sentence in range(len(peaks)):
        for word in range(unsigned(starts[sentence]), unsigned(starts[sentence + 1])):
            for channel in range(channels):
                is_peak = (final[word, channel] == peaks[sentence, channel]) & (
                    final[word, channel] > 0
                )
                stream[word, channel] += at_peaks[sentence, channel] if is_peak else ZERO
    drop_out(stream, noise, seed + depth)

    own = np.empty((words, sums.shape[2]), np.float32)
    for layer in range(depth - 1, -1, -1):
        _back_through_activation(sums[layer], carried[layer], stream, starts, own)
        for word in range(words):
            for output in range(0, own.shape[1], WIDE):
                slope = load_wide(own, word * own.shape[1] + output)
                add_to(found.biases, layer * own.shape[1] + output, slope)
        window = np.zeros((words, width), np.float32)
        _back_through(network.layers[layer], windows[layer], own, found.layers[layer], window)
        drop_out(window, noise, seed + layer)
        pass_through_windows(stream, window, starts, True)
    return stream


@kernel
def _back_through(
    weights: Floats, inputs: Floats, slopes: Floats, of_weights: Floats, of_inputs: Floats
) -> None:
    """From the `slopes` of `inputs @ weights`, add to those of each factor."""
    turned = np.empty((weights.shape[1], len(weights)), np.float32)
    for column in range(len(turned)):
        for row in range(len(weights)):
            turned[column, row] = weights[row, column]
    add_product(of_weights, inputs, 1, len(weights), slopes)
    add_product(of_inputs, slopes, len(turned), 1, turned)


@subroutine
def _back_through_activation(
    sums: Floats, carried: Floats, stream: Floats, starts: Ints, slopes: Floats
) -> None:
    """Fill in the `slopes` of a layer's sums. `stream` holds those of its output."""
    channels, gates, outputs = stream.shape[1], carried.shape[1], sums.shape[1]
    for word in range(len(stream)):
        for channel in range(unsigned(gates), unsigned(channels)):
            slopes[word, channel] = stream[word, channel] * np.float32(sums[word, channel] > 0)
    for sentence in range(len(starts) - 1):
        for channel in range(0, gates, WIDE):
            passed = spread_wide(0)
            start, stop, step = course_of(starts, sentence, 2 * channel >= gates)
            for word in range(start, stop, step):
                at = word * outputs + channel
                slope = load_wide(stream, word * channels + channel) + passed
                gate, earlier = load_wide(sums, at + channels), spread_wide(0)
                if word + step != stop:
                    earlier = load_wide(carried, (word + step) * gates + channel)
                passed, flatness = slope * gate, ONE - max(gate + gate - ONE, ONE - gate - gate)
                change = earlier - load_wide(sums, at)
                store(slopes, at, slope - passed)
                store(slopes, at + channels, slope * change * HALF * flatness * flatness)
