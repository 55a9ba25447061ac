"""The layers that networks are made of, each with its backward pass.

A batch is its sentences end to end: an array is [word, channel], and `starts` [sentence + 1] says
where each sentence begins. Arrays are contiguous float32, and channels come in multiples of `WIDE`.
"""

import numpy as np

from hvparse.ml.hashing import mix
from hvparse.runtime.kernel import Floats, Ints, kernel, signed, subroutine, unsigned
from hvparse.runtime.matmul import add_product
from hvparse.runtime.simd import (
    HALF,
    ONE,
    WIDE,
    ZERO,
    add_to,
    load_wide,
    prefetch,
    spread_wide,
    store,
    total,
)

_PREFETCH_DISTANCE = 24  # Rows.
_NOISE_LENGTH = 4096


@subroutine
def add_rows(
    sums: Floats, targets: Ints, table: Floats | Ints, sources: Ints, scale: np.float32
) -> None:
    """An embedding bag: sums[targets[i]] += scale * table[sources[i]]. The table may be int8.

    A pair with an index out of range, such as -1, is skipped. The backward pass is the same call
    the other way round: `add_rows(table_gradients, sources, sum_gradients, targets, scale)`.
    """
    channels = table.shape[1]
    for pair in range(len(sources)):
        later = sources[min(pair + _PREFETCH_DISTANCE, len(sources) - 1)] * channels
        prefetch(table, later)
        prefetch(table, later + channels - 1)
        source = signed(sources[pair])
        target = signed(targets[pair])
        if 0 <= source < len(table) and 0 <= target < len(sums):
            for channel in range(0, channels, WIDE):
                row = load_wide(table, source * channels + channel)
                add_to(sums, target * channels + channel, scale * row)


def dropout_noise(rate: float, random: np.random.Generator) -> Floats:
    """A long mask for `drop_out`, scaled so that its mean is one."""
    return np.asarray((random.random(_NOISE_LENGTH) >= rate) / np.float32(1 - rate))


@subroutine
def drop_out(rows: Floats, noise: Floats, seed: int) -> None:
    """Dropout (Srivastava et al. 2014), in place. Empty `noise` turns it off.

    Each row's mask is a slice of `noise` that `seed` picks, as drawing new masks would take longer
    than the layers do. The backward pass is the same call on the gradients.
    """
    width = rows.shape[1]
    for row in range(len(rows) if len(noise) else 0):
        start = (mix(seed, row) & 0xFFFFFFFF) * (len(noise) - width) >> 32
        for at in range(0, width, WIDE):
            kept = load_wide(rows, row * width + at) * load_wide(noise, start + at)
            store(rows, row * width + at, kept)


@kernel
def linear_backward(
    weights: Floats,
    inputs: Floats,
    gradients: Floats,
    weight_gradients: Floats,
    input_gradients: Floats,
) -> None:
    """From the `gradients` of `inputs @ weights`, add to those of both factors."""
    transposed = np.empty((weights.shape[1], len(weights)), np.float32)
    for column in range(len(transposed)):
        for row in range(len(weights)):
            transposed[column, row] = weights[row, column]
    add_product(weight_gradients, inputs, 1, len(weights), gradients)
    add_product(input_gradients, gradients, len(transposed), 1, transposed)


@subroutine
def sparse_linear_backward(
    transposed: Floats,
    inputs: Floats,
    gradients: Floats,
    transposed_gradients: Floats,
    input_gradients: Floats,
) -> None:
    """As `linear_backward`, for `gradients` that are mostly zero, and weights [output, input]."""
    outputs, width = transposed.shape
    for row in range(len(inputs)):
        for first in range(0, outputs, WIDE):
            some = load_wide(gradients, row * outputs + first)
            for output in range(first, first + WIDE if total(some * some) else first):
                gradient = gradients[row, unsigned(output)]
                for at in range(0, width if gradient else 0, WIDE):
                    of_weights = gradient * load_wide(inputs, row * width + at)
                    add_to(transposed_gradients, output * width + at, of_weights)
                    of_inputs = gradient * load_wide(transposed, output * width + at)
                    add_to(input_gradients, row * width + at, of_inputs)


def rms_norm(states: Floats) -> tuple[Floats, Floats]:
    """RMS normalisation (Zhang and Sennrich 2019), with no gain. Also returns each row's scale."""
    scales = (np.einsum("ij,ij->i", states, states)[:, None] / states.shape[1] + 1e-5) ** -0.5
    return states * scales, scales


def rms_norm_backward(gradients: Floats, normalised: Floats, scales: Floats) -> Floats:
    along = np.einsum("ij,ij->i", gradients, normalised)[:, None] / normalised.shape[1]
    return np.asarray((gradients - normalised * along) * scales)


@subroutine
def copy_windows(states: Floats, windows: Floats, starts: Ints, backward: bool) -> None:
    """The input of a narrow convolution. `windows` [word, width] must start as zeros.

    A window is a word's channels, between the last few of the word before and the first few of the
    word after. With `backward`, both hold gradients, and the windows' are added to the states'.
    """
    channels = states.shape[1]
    width = windows.shape[1]
    for sentence in range(len(starts) - 1):
        top = starts[sentence] * channels
        bottom = starts[sentence + 1] * channels
        for word in range(starts[sentence], starts[sentence + 1]):
            edge = word * channels - (width - channels) // 2
            for at in range(max(edge, top), min(edge + width, bottom), WIDE):
                if backward:
                    add_to(states, at, load_wide(windows, word * width + at - edge))
                else:
                    store(windows, word * width + at - edge, load_wide(states, at))


@subroutine
def add_gated_recurrence(outputs: Floats, memories: Floats, states: Floats, starts: Ints) -> None:
    """Add a quasi-recurrent layer (Bradbury et al. 2017, f-pooling) to the residual `states`.

    `outputs` [word, channel + gate] is a convolution's: candidates z, and then the logits of the
    forget gates f, which are squashed in place. Each of the first channels has a gate, and adds

        memory[t] = f[t] * memory[t - 1] + (1 - f[t]) * z[t]

    which `memories` [word, gate] keeps; half of them run right to left. The rest add max(z, 0).
    """
    channels = states.shape[1]
    gates = memories.shape[1]
    width = outputs.shape[1]
    for word in range(len(states)):
        for at in range(word * width + channels, (word + 1) * width, WIDE):
            logit = load_wide(outputs, at)
            store(outputs, at, HALF + HALF * logit / (ONE + max(logit, ZERO - logit)))  # Softsign.
        for channel in range(gates, channels, WIDE):
            candidate = load_wide(outputs, word * width + channel)
            add_to(states, word * channels + channel, max(candidate, ZERO))
    for sentence in range(len(starts) - 1):
        for channel in range(0, gates, WIDE):
            memory = spread_wide(0)
            start, stop, step = _scan_range(starts, sentence, 2 * channel < gates)
            for word in range(start, stop, step):
                candidate = load_wide(outputs, word * width + channel)
                gate = load_wide(outputs, word * width + channels + channel)
                memory = candidate + gate * (memory - candidate)
                store(memories, word * gates + channel, memory)
                add_to(states, word * channels + channel, memory)


@subroutine
def gated_recurrence_backward(
    outputs: Floats, memories: Floats, gradients: Floats, starts: Ints, output_gradients: Floats
) -> None:
    """Fill in `output_gradients`, from the `gradients` of the states."""
    channels = gradients.shape[1]
    gates = memories.shape[1]
    width = outputs.shape[1]
    for word in range(len(gradients)):
        for channel in range(unsigned(gates), unsigned(channels)):
            is_active = np.float32(outputs[word, channel] > 0)
            output_gradients[word, channel] = gradients[word, channel] * is_active
    for sentence in range(len(starts) - 1):
        for channel in range(0, gates, WIDE):
            carried = spread_wide(0)
            start, stop, step = _scan_range(starts, sentence, 2 * channel >= gates)
            for word in range(start, stop, step):
                at = word * width + channel
                gradient = load_wide(gradients, word * channels + channel) + carried
                gate = load_wide(outputs, at + channels)
                previous = spread_wide(0)
                if word + step != stop:
                    previous = load_wide(memories, (word + step) * gates + channel)
                carried = gradient * gate
                store(output_gradients, at, gradient - carried)
                # The softsign's derivative is (1 - |2f - 1|)² / 2.
                root = ONE - max(gate + gate - ONE, ONE - gate - gate)
                change = previous - load_wide(outputs, at)
                store(output_gradients, at + channels, gradient * change * HALF * root * root)


@subroutine
def _scan_range(starts: Ints, sentence: int, forwards: bool) -> tuple[int, int, int]:
    """The start, stop and step that go through a sentence's words."""
    first = starts[sentence]
    last = starts[sentence + 1]
    return (first, last, 1) if forwards else (last - 1, first - 1, -1)


@subroutine
def max_pool(states: Floats, starts: Ints, maxima: Floats) -> None:
    """Each channel's maximum over a sentence, or zero. `maxima` is [sentence, channel]."""
    channels = states.shape[1]
    for sentence in range(len(maxima)):
        for channel in range(0, channels, WIDE):
            maximum = spread_wide(0)
            for word in range(starts[sentence], starts[sentence + 1]):
                maximum = max(maximum, load_wide(states, word * channels + channel))
            store(maxima, sentence * channels + channel, maximum)


@subroutine
def max_pool_backward(
    states: Floats, starts: Ints, maxima: Floats, gradients: Floats, state_gradients: Floats
) -> None:
    """Add to `state_gradients`, from the `gradients` of the maxima."""
    for sentence in range(len(maxima)):
        for word in range(unsigned(starts[sentence]), unsigned(starts[sentence + 1])):
            for channel in range(states.shape[1]):
                state = states[word, channel]
                is_maximum = (state == maxima[sentence, channel]) & (state > 0)
                state_gradients[word, channel] += (
                    gradients[sentence, channel] if is_maximum else ZERO
                )


def padded(size: int) -> int:
    """Rounded up to whole SIMD registers."""
    return -(-size // WIDE) * WIDE
