"""The network run backwards: the gradients of its weights, worked out by hand."""

import numpy as np

from hvparse.lattice.moves import OPENS
from hvparse.runtime.kernel import Floats, Ints, kernel, subroutine, unsigned
from hvparse.runtime.matmul import add_product
from hvparse.runtime.simd import HALF, ONE, WIDE, ZERO, add_to, load_wide, spread_wide, store
from hvparse.semantic.crf.network import (
    Activity,
    Network,
    drop_out,
    pass_through_windows,
    scan_range,
)


@kernel
def find_network_gradients(
    network: Network,
    activity: Activity,
    noise: Floats,
    seed: int,
    gradients: Floats,
    found: Network,
) -> Floats:
    """Add to `found`, from the `gradients` of the scores. Return those of the embedded words."""
    starts, windows, sums, carried, final, peaks = activity
    (depth, words, width), channels = windows.shape, final.shape[1]
    stream: Floats = np.zeros((words, channels), np.float32)
    by_word = gradients.reshape(words, network.by_word.shape[1])
    anywhere = np.zeros((len(peaks), network.by_sentence.shape[1]), np.float32)
    for sentence in range(len(peaks)):
        for word in range(starts[sentence], starts[sentence + 1]):
            for unit in range(gradients.shape[1]):
                anywhere[unsigned(sentence), unit] += gradients[unsigned(word), unit, OPENS]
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
                gradient = load_wide(own, word * own.shape[1] + output)
                add_to(found.biases, layer * own.shape[1] + output, gradient)
        window = np.zeros((words, width), np.float32)
        _back_through(network.layers[layer], windows[layer], own, found.layers[layer], window)
        drop_out(window, noise, seed + layer)
        pass_through_windows(stream, window, starts, True)
    return stream


@kernel
def _back_through(
    weights: Floats, inputs: Floats, gradients: Floats, of_weights: Floats, of_inputs: Floats
) -> None:
    """From the `gradients` of `inputs @ weights`, add to those of each factor."""
    turned = np.empty((weights.shape[1], len(weights)), np.float32)
    for column in range(len(turned)):
        for row in range(len(weights)):
            turned[column, row] = weights[row, column]
    add_product(of_weights, inputs, 1, len(weights), gradients)
    add_product(of_inputs, gradients, len(turned), 1, turned)


@subroutine
def _back_through_activation(
    sums: Floats, carried: Floats, stream: Floats, starts: Ints, gradients: Floats
) -> None:
    """Fill in the `gradients` of a layer's sums. `stream` holds those of its output."""
    channels, gates, outputs = stream.shape[1], carried.shape[1], sums.shape[1]
    for word in range(len(stream)):
        for channel in range(unsigned(gates), unsigned(channels)):
            gradients[word, channel] = stream[word, channel] * np.float32(sums[word, channel] > 0)
    for sentence in range(len(starts) - 1):
        for channel in range(0, gates, WIDE):
            passed = spread_wide(0)
            start, stop, step = scan_range(starts, sentence, 2 * channel >= gates)
            for word in range(start, stop, step):
                at = word * outputs + channel
                gradient = load_wide(stream, word * channels + channel) + passed
                gate, earlier = load_wide(sums, at + channels), spread_wide(0)
                if word + step != stop:
                    earlier = load_wide(carried, (word + step) * gates + channel)
                passed, flatness = gradient * gate, ONE - max(gate + gate - ONE, ONE - gate - gate)
                change = earlier - load_wide(sums, at)
                store(gradients, at, gradient - passed)
                store(gradients, at + channels, gradient * change * HALF * flatness * flatness)
