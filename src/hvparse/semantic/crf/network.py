"""The CRF's neural scorer: a small residual network, and its backward pass.

    h[t]  = Σ embeddings of word t's features + its dense input @ word_projection + u
    u     = Σ embeddings of the utterance's n features / √n
    h[t] += gated recurrence(window(h, t) @ layers[l] + biases[l]),  for each layer l
    emissions[t, unit, part]   = h[t] @ by_word
    emissions[t, unit, OPENS] += (max over t of h[t]) @ by_sentence

The layers are those of `hvparse.ml.layers`. Products run in 16 bits, in training too.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from hvparse.lattice.moves import OPENS
from hvparse.ml.layers import (
    add_gated_recurrence,
    add_rows,
    copy_windows,
    drop_out,
    gated_recurrence_backward,
    linear_backward,
    max_pool,
    max_pool_backward,
    sparse_linear_backward,
)
from hvparse.runtime.kernel import Floats, Ints, kernel, unsigned
from hvparse.runtime.matmul import add_product, add_rounded_product
from hvparse.runtime.simd import WIDE, add_to, load_wide, store
from hvparse.semantic.features.word_features import WHOLE_UTTERANCE, Features

EMBEDDING_STEP = np.float32(1 / 32)  # Trained embeddings are bytes, which count these.

Matrix = NDArray[Any]


class Network(NamedTuple):
    """All but the embeddings [feature, channel].

    For the forward pass, each matrix is rounded to 16 bits and has its rows in pairs (`pair_up`).
    At full precision, `by_word` and `by_sentence` are transposed, so a unit's weights lie together.
    """

    layers: Matrix
    """[layer, window, channel + gate]"""
    biases: Floats
    """[layer, channel + gate]"""
    by_word: Matrix
    """[channel, unit x part]"""
    by_sentence: Matrix
    """[channel, unit]"""
    word_projection: Matrix
    """[dimension, channel]"""


class Batch(NamedTuple):
    """Some consecutive sentences, as the network reads them.

    Inputs are summed in rows: one for each word, and then one for each utterance.
    """

    starts: Ints
    """[sentence + 1]"""
    numbers: Ints
    """[feature]"""
    rows: Ints
    """[feature]"""
    utterance_scales: Floats
    """[sentence]: 1 / √n, so that many features of the utterance do not drown a word's own."""
    dense: Floats
    """[word, dimension]"""


class Activations(NamedTuple):
    """What the forward pass leaves for the backward pass."""

    windows: Floats
    """[layer, word, window], after dropout."""
    outputs: Floats
    """[layer, word, channel + gate]"""
    memories: Floats
    """[layer, word, gate]"""
    final: Floats
    """[word, channel], after dropout."""
    maxima: Floats
    """[sentence, channel]"""


@kernel
def batch_of(features: Features, dense: Floats, first: int, last: int) -> Batch:
    """Sentences `first` to `last`."""
    first_word = features.word_starts[first]
    last_word = features.word_starts[last]
    origin = features.starts[first]
    numbers = features.keys[origin : features.starts[last]]
    rows = np.empty(len(numbers), np.int32)
    starts = np.zeros(last - first + 1, np.int64)
    scales = np.empty(last - first, np.float32)
    for sentence in range(last - first):
        starts[sentence + 1] = features.word_starts[first + sentence + 1] - first_word
        utterance_row = last_word - first_word + sentence
        count = 0
        for feature in range(
            unsigned(features.starts[first + sentence]),
            unsigned(features.starts[first + sentence + 1]),
        ):
            word = features.words[feature]
            is_whole = word == WHOLE_UTTERANCE
            rows[feature - unsigned(origin)] = (
                utterance_row if is_whole else starts[sentence] + word
            )
            count += is_whole
        scales[sentence] = 1 / np.sqrt(max(count, 1))
    return Batch(starts, numbers, rows, scales, dense[first_word:last_word])


@kernel
def embed(network: Network, embeddings: Floats | Ints, step: np.float32, batch: Batch) -> Floats:
    """[word, channel]: the input to the first layer. The `embeddings` are multiplied by `step`."""
    starts = batch.starts
    channels = embeddings.shape[1]
    sums = np.zeros((starts[-1] + len(starts) - 1, channels), np.float32)
    add_rows(sums, batch.rows, embeddings, batch.numbers, step)
    states = sums[: starts[-1]]
    utterances = sums[starts[-1] :]
    if len(network.word_projection):
        add_rounded_product(states, batch.dense, network.word_projection)
    for sentence in range(len(utterances)):
        scale = batch.utterance_scales[sentence]
        for channel in range(0, channels, WIDE):
            shared = scale * load_wide(utterances, sentence * channels + channel)
            for word in range(starts[sentence], starts[sentence + 1]):
                add_to(states, word * channels + channel, shared)
    return states


@kernel
def forward(
    network: Network, states: Floats, starts: Ints, noise: Floats, seed: int, emissions: Floats
) -> Activations:
    """Add to `emissions` [word, unit, part], from the embedded words. `noise` is for dropout."""
    depth, pairs, width = network.layers.shape
    words, channels = states.shape
    windows = np.zeros((depth, words, 2 * pairs), np.float32)
    outputs = np.empty((depth, words, width), np.float32)
    memories = np.empty((depth, words, width - channels), np.float32)
    for layer in range(depth):
        window = windows[layer]
        output = outputs[layer]
        copy_windows(states, window, starts, False)
        drop_out(window, noise, seed + layer)
        for word in range(words):
            for at in range(0, width, WIDE):
                store(output, word * width + at, load_wide(network.biases, layer * width + at))
        add_rounded_product(output, window, network.layers[layer])
        add_gated_recurrence(output, memories[layer], states, starts)

    drop_out(states, noise, seed + depth)
    add_rounded_product(emissions.reshape(words, network.by_word.shape[1]), states, network.by_word)
    maxima = np.empty((len(starts) - 1, channels), np.float32)
    max_pool(states, starts, maxima)
    anywhere = np.zeros((len(maxima), network.by_sentence.shape[1]), np.float32)
    add_rounded_product(anywhere, maxima, network.by_sentence)
    for sentence in range(len(maxima)):
        for word in range(starts[sentence], starts[sentence + 1]):
            for unit in range(emissions.shape[1]):
                emissions[unsigned(word), unit, OPENS] += anywhere[unsigned(sentence), unit]
    return Activations(windows, outputs, memories, states, maxima)


@kernel
def backward(
    weights: Network,
    batch: Batch,
    activations: Activations,
    noise: Floats,
    seed: int,
    emission_gradients: Floats,
    gradients: Network,
) -> Floats:
    """Add to `gradients`; and return those of the batch's rows of embeddings [row, channel].

    `weights` and `gradients` are at full precision.
    """
    starts = batch.starts
    final = activations.final
    maxima = activations.maxima
    depth, words, window_width = activations.windows.shape
    channels = final.shape[1]
    of_rows: Floats = np.zeros((words + len(maxima), channels), np.float32)
    of_states = of_rows[:words]

    of_anywhere = np.zeros((len(maxima), len(weights.by_sentence)), np.float32)
    for sentence in range(len(maxima)):
        for word in range(unsigned(starts[sentence]), unsigned(starts[sentence + 1])):
            for unit in range(emission_gradients.shape[1]):
                of_anywhere[unsigned(sentence), unit] += emission_gradients[word, unit, OPENS]
    of_maxima = np.zeros(maxima.shape, np.float32)
    sparse_linear_backward(
        weights.by_sentence, maxima, of_anywhere, gradients.by_sentence, of_maxima
    )
    of_emissions = emission_gradients.reshape(words, len(weights.by_word))
    sparse_linear_backward(weights.by_word, final, of_emissions, gradients.by_word, of_states)
    max_pool_backward(final, starts, maxima, of_maxima, of_states)
    drop_out(of_states, noise, seed + depth)

    width = activations.outputs.shape[2]
    of_outputs = np.empty((words, width), np.float32)
    for layer in range(depth - 1, -1, -1):
        gated_recurrence_backward(
            activations.outputs[layer], activations.memories[layer], of_states, starts, of_outputs
        )
        for word in range(words):
            for at in range(0, width, WIDE):
                gradient = load_wide(of_outputs, word * width + at)
                add_to(gradients.biases, layer * width + at, gradient)
        of_windows = np.zeros((words, window_width), np.float32)
        windows = activations.windows[layer]
        linear_backward(
            weights.layers[layer], windows, of_outputs, gradients.layers[layer], of_windows
        )
        drop_out(of_windows, noise, seed + layer)
        copy_windows(of_states, of_windows, starts, True)

    add_product(gradients.word_projection, batch.dense, 1, batch.dense.shape[1], of_states)
    for sentence in range(len(maxima)):
        scale = batch.utterance_scales[sentence]
        for word in range(starts[sentence], starts[sentence + 1]):
            for channel in range(0, channels, WIDE):
                gradient = scale * load_wide(of_states, word * channels + channel)
                add_to(of_rows, (words + sentence) * channels + channel, gradient)
    return of_rows
