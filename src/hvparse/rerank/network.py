"""A small convolutional network that gives each span or arc of a sentence a logit for each label.

    states  = the sum of each word's embeddings, + any encoder's states @ projection   [word, width]
    states += relu(dilated convolution of rms_norm(states)), four times
    hidden  = relu(the projections of the four words beside a span's two ends, and its length),
              or relu(the projections of an arc's head and modifier, and its side and length)
    logits  = hidden @ output                                                          [part, label]

Spans are scored from their ends, as by Stern, Andreas and Klein (2017, "A minimal span-based
neural constituency parser"), and arcs as by Kiperwasser and Goldberg (2016, "Simple and accurate
dependency parsing using bidirectional LSTM feature representations"). The layers are those of
`ml/layers.py`.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from hvparse.ml.layers import add_rows, drop_out, dropout_noise, rms_norm, rms_norm_backward
from hvparse.rerank.parts import SPAN
from hvparse.runtime.kernel import Floats, Ints

_DILATIONS = (1, 2, 4, 1)  # How far to each side each layer looks.
_LENGTHS = np.array([1, 2, 3, 4, 5, 7, 10, 15, 23])  # Parts are bucketed at these lengths.
_CORNERS = 4  # A span is seen through the words on both sides of its two ends.
_ARC_ENDS = 2
_SPAN_EXTRAS = 2 + len(_LENGTHS)  # The two ends of the sentence, and the lengths.
_ARC_EXTRAS = 2 * (1 + len(_LENGTHS))  # The lengths to each side.
_DROPOUT = 0.2
_LAYER_DROPOUT = 0.1

Parameters = dict[str, Floats]


class Batch(NamedTuple):
    """Sentences end to end."""

    words: Ints  # [word, attribute]: rows of the embeddings.
    bounds: Ints  # [word, (start, end)] of its sentence.
    parts: Ints  # [part, 3], as in `parts.py`.
    encoded: Floats | None = None  # [word, encoder's width]; dropout changes it in place.


class _Layer(NamedTuple):
    """What a convolution's backward pass needs."""

    neighbours: Ints
    normalised: Floats
    scales: Floats
    windows: Floats
    mask: Floats  # The ReLU's and the dropout's.


class Architecture(NamedTuple):
    embeddings: int
    labels: int
    width: int
    has_arcs: bool
    encoder_width: int  # 0 with no encoder.

    def shapes(self) -> dict[str, tuple[int, ...]]:
        width = self.width
        shapes: dict[str, tuple[int, ...]] = {"embeddings": (self.embeddings, width)}
        if self.encoder_width:
            shapes["projection"] = (self.encoder_width, width)
        for layer in range(len(_DILATIONS)):
            shapes |= {f"filters{layer}": (3 * width, width), f"bias{layer}": (width,)}
        return shapes | {
            "corners": (width, (_CORNERS + self.has_arcs * _ARC_ENDS) * width),
            "extras": (_SPAN_EXTRAS + self.has_arcs * _ARC_EXTRAS, width),
            "output": (width, self.labels),
            "output_bias": (self.labels,),
        }


def initial_parameters(
    architecture: Architecture, embedding_scale: float, random: np.random.Generator
) -> Parameters:
    parameters: Parameters = {}
    for name, shape in architecture.shapes().items():
        scale = embedding_scale if name == "embeddings" else 0.5 / shape[0] ** 0.5
        is_offset = "bias" in name or name == "extras"
        parameters[name] = random.standard_normal(shape, np.float32) * (0 if is_offset else scale)
    parameters["output_bias"] -= 3  # Most parts have no label.
    return parameters


def forward(
    parameters: Parameters, batch: Batch, random: np.random.Generator | None = None
) -> tuple[Floats, Callable[[Floats], Parameters]]:
    """Returns the logits, and the backward pass: from their gradients to the parameters'.

    `random` turns on dropout. The embeddings' gradient has a row for each word of the batch, and so
    has `encoded`, the gradient of any encoder's states.
    """
    count = len(batch.words)
    width = parameters["embeddings"].shape[1]
    drop_inputs = _dropout(_DROPOUT, random)
    states = _embedding_bag(parameters["embeddings"], batch.words)
    if batch.encoded is not None:
        drop_encoded = _dropout(_DROPOUT, random)
        states += drop_encoded(batch.encoded) @ parameters["projection"]
    states = drop_inputs(states)
    layers = []
    for number, dilation in enumerate(_DILATIONS):
        neighbours = _neighbours(batch.bounds, dilation)
        normalised, scales = rms_norm(states)
        windows = _embedding_bag(normalised, neighbours).reshape(count, -1)
        outputs = windows @ parameters[f"filters{number}"] + parameters[f"bias{number}"]
        mask = _dropout(_LAYER_DROPOUT, random)((outputs > 0).astype(np.float32))
        states += outputs * mask
        layers.append(_Layer(neighbours, normalised, scales, windows, mask))
    top, top_scales = rms_norm(states)
    drop_top = _dropout(_DROPOUT, random)
    kept = drop_top(top.copy())
    projected = (kept @ parameters["corners"]).reshape(-1, width)
    table = np.concatenate([projected, parameters["extras"]])
    corners = _rows_of_parts(batch, len(projected) // count)
    hidden = np.maximum(_embedding_bag(table, corners), 0)

    def backward(d_logits: Floats) -> Parameters:
        """Each `d_x` is the gradient of x."""
        gradients = {"output": hidden.T @ d_logits, "output_bias": d_logits.sum(axis=0)}
        d_hidden = (d_logits @ parameters["output"].T) * (hidden > 0)
        d_table = embedding_bag_backward(d_hidden, corners, len(table))
        d_projected = d_table[: len(projected)].reshape(count, -1)
        gradients["extras"] = d_table[len(projected) :]
        gradients["corners"] = kept.T @ d_projected
        d_top = drop_top(d_projected @ parameters["corners"].T)
        d_states = rms_norm_backward(d_top, top, top_scales)
        for number, layer in reversed(list(enumerate(layers))):
            d_outputs = d_states * layer.mask
            gradients[f"filters{number}"] = layer.windows.T @ d_outputs
            gradients[f"bias{number}"] = d_outputs.sum(axis=0)
            d_windows = (d_outputs @ parameters[f"filters{number}"].T).reshape(-1, width)
            d_normalised = embedding_bag_backward(d_windows, layer.neighbours, count)
            d_states += rms_norm_backward(d_normalised, layer.normalised, layer.scales)
        gradients["embeddings"] = drop_inputs(d_states)
        if batch.encoded is not None:
            gradients["projection"] = batch.encoded.T @ gradients["embeddings"]
            d_encoded = gradients["embeddings"] @ parameters["projection"].T
            gradients["encoded"] = drop_encoded(d_encoded)
        return gradients

    return hidden @ parameters["output"] + parameters["output_bias"], backward


def _dropout(rate: float, random: np.random.Generator | None) -> Callable[[Floats], Floats]:
    """Applies one mask, in place: to the values, and later to their gradients."""
    if random is None:
        return lambda rows: rows
    noise = dropout_noise(rate, random)

    def apply(rows: Floats) -> Floats:
        drop_out(rows, noise, 0)
        return rows

    return apply


def _rows_of_parts(batch: Batch, per_word: int) -> Ints:
    """[part, 5]: the rows that describe it, among the words' projections and then the extras."""
    extras = per_word * len(batch.words)
    is_span = batch.parts[:, 0] == SPAN
    rows = np.full((len(batch.parts), _CORNERS + 1), -1)

    starts, ends = batch.parts[is_span, 1:].T
    first, last = batch.bounds[starts].T
    rows[is_span] = np.column_stack(
        [
            np.where(starts > first, per_word * (starts - 1), extras),
            per_word * starts + 1,
            per_word * (ends - 1) + 2,
            np.where(ends < last, per_word * ends + 3, extras + 1),
            extras + 1 + _LENGTHS.searchsorted(ends - starts, "right"),
        ]
    )

    heads, modifiers = batch.parts[~is_span, 1:].T
    lengths = _LENGTHS.searchsorted(abs(heads - modifiers), "right")
    rows[~is_span, : _ARC_ENDS + 1] = np.column_stack(
        [
            per_word * heads + _CORNERS,
            per_word * modifiers + _CORNERS + 1,
            extras + _SPAN_EXTRAS + 2 * lengths + (heads < modifiers),
        ]
    )
    return rows


def _neighbours(bounds: Ints, dilation: int) -> Ints:
    """[3 * word, 1]: each word between its two neighbours; -1 outside its sentence."""
    others = np.arange(len(bounds))[:, None] + [-dilation, 0, dilation]
    inside = (bounds[:, :1] <= others) & (others < bounds[:, 1:])
    return np.where(inside, others, -1).reshape(-1, 1)


def _embedding_bag(table: Floats, rows: Ints) -> Floats:
    """[sum, column]. `rows` is [sum, term], each a row of `table` or -1 for none."""
    sums = np.zeros((len(rows), table.shape[1]), np.float32)
    add_rows(sums, _sum_of_each_term(rows), table, rows.ravel(), np.float32(1))
    return sums


def embedding_bag_backward(gradients: Floats, rows: Ints, row_count: int) -> Floats:
    """The table's gradients, from those of the sums."""
    table = np.zeros((row_count, gradients.shape[1]), np.float32)
    add_rows(table, rows.ravel(), gradients, _sum_of_each_term(rows), np.float32(1))
    return table


def _sum_of_each_term(rows: Ints) -> Ints:
    return np.arange(len(rows)).repeat(rows.shape[1])
