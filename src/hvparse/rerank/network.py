"""A small convolutional network that gives each span of a sentence log-odds for each label."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from hvparse.runtime.kernel import Floats, Ints, kernel

WIDTH = 128
_DILATIONS = (1, 2, 4, 1)  # How far to each side each layer looks.
_LENGTHS = np.array([1, 2, 3, 4, 5, 7, 10, 15, 23])  # Spans are bucketed at these lengths.
_CORNERS = 4  # A span is seen through the words on both sides of its two ends.
_DROPOUT, _LAYER_DROPOUT = 0.2, 0.1

Parameters = dict[str, Floats]


class Batch(NamedTuple):
    """Sentences end to end."""

    words: Ints  # [word, attribute]: rows of the embeddings.
    bounds: Ints  # [word, (start, end)] of its sentence.
    spans: Ints  # [span, (start, end)]


def parameter_shapes(embeddings: int, labels: int, width: int) -> dict[str, tuple[int, ...]]:
    shapes: dict[str, tuple[int, ...]] = {"embeddings": (embeddings, width)}
    for layer in range(len(_DILATIONS)):
        shapes |= {f"filters{layer}": (3 * width, width), f"bias{layer}": (width,)}
    return shapes | {
        "corners": (width, _CORNERS * width),
        "extras": (2 + len(_LENGTHS), width),  # The two ends of the sentence, and the lengths.
        "output": (width, labels),
        "output_bias": (labels,),
    }


def initial_parameters(
    embeddings: int, labels: int, width: int, random: np.random.Generator
) -> Parameters:
    parameters: Parameters = {}
    for name, shape in parameter_shapes(embeddings, labels, width).items():
        scale = 0.5 if name == "embeddings" else 0.5 / shape[0] ** 0.5
        is_offset = "bias" in name or name == "extras"
        parameters[name] = random.standard_normal(shape, np.float32) * (0 if is_offset else scale)
    parameters["output_bias"] -= 3  # Most spans have no label.
    return parameters


def forward(
    parameters: Parameters, batch: Batch, random: np.random.Generator | None = None
) -> tuple[Floats, Callable[[Floats], Parameters]]:
    """Returns log-odds [span, label], and a function from their slopes to the gradient.

    `random` turns on dropout. The embeddings' gradient has a row for each word of the batch.
    """
    count, width = len(batch.words), parameters["embeddings"].shape[1]
    input_mask = _dropout((count, width), _DROPOUT, random)
    states = _sum_rows(parameters["embeddings"], batch.words) * input_mask
    layers = []
    for layer, dilation in enumerate(_DILATIONS):
        neighbours = _neighbours(batch.bounds, dilation)
        normal, scales = _normalise(states)
        windows = _sum_rows(normal, neighbours).reshape(count, -1)
        raw = windows @ parameters[f"filters{layer}"] + parameters[f"bias{layer}"]
        gate = (raw > 0) * _dropout(raw.shape, _LAYER_DROPOUT, random)
        states = states + raw * gate
        layers.append((neighbours, normal, scales, windows, gate))
    top, top_scales = _normalise(states)
    top_mask = _dropout(top.shape, _DROPOUT, random)
    kept = top * top_mask
    table = np.concatenate(
        [(kept @ parameters["corners"]).reshape(-1, width), parameters["extras"]]
    )
    corners = _corners(batch)
    hidden = np.maximum(_sum_rows(table, corners), 0)

    def backward(slopes: Floats) -> Parameters:
        gradient = {"output": hidden.T @ slopes, "output_bias": slopes.sum(axis=0)}
        of_table = spread_rows(
            (slopes @ parameters["output"].T) * (hidden > 0), corners, len(table)
        )
        of_corners = of_table[: _CORNERS * count].reshape(count, -1)
        gradient |= {"extras": of_table[_CORNERS * count :], "corners": kept.T @ of_corners}
        of_states = _denormalise((of_corners @ parameters["corners"].T) * top_mask, top, top_scales)
        for layer, (neighbours, normal, scales, windows, gate) in reversed(list(enumerate(layers))):
            of_raw = of_states * gate
            gradient[f"filters{layer}"] = windows.T @ of_raw
            gradient[f"bias{layer}"] = of_raw.sum(axis=0)
            of_windows = (of_raw @ parameters[f"filters{layer}"].T).reshape(-1, width)
            of_states += _denormalise(spread_rows(of_windows, neighbours, count), normal, scales)
        return gradient | {"embeddings": of_states * input_mask}

    return hidden @ parameters["output"] + parameters["output_bias"], backward


def _dropout(
    shape: tuple[int, ...], rate: float, random: np.random.Generator | None
) -> Floats | np.float32:
    if random is None:
        return np.float32(1)
    noise = np.frombuffer(random.bytes(shape[0] * shape[1]), np.uint8).reshape(shape)
    return (noise >= round(256 * rate)) * np.float32(1 / (1 - rate))


def _corners(batch: Batch) -> Ints:
    """[span, 5]: the rows that describe it, among the words' corners and then the extras."""
    (starts, ends), extras = batch.spans.T, _CORNERS * len(batch.words)
    first, last = batch.bounds[starts].T
    columns = (
        np.where(starts > first, _CORNERS * (starts - 1), extras),
        _CORNERS * starts + 1,
        _CORNERS * (ends - 1) + 2,
        np.where(ends < last, _CORNERS * ends + 3, extras + 1),
        extras + 1 + _LENGTHS.searchsorted(ends - starts, "right"),
    )
    return np.stack(columns, axis=1)


def _normalise(states: Floats) -> tuple[Floats, Floats]:
    scales = (np.einsum("ij,ij->i", states, states)[:, None] / states.shape[1] + 1e-5) ** -0.5
    return states * scales, scales


def _denormalise(slopes: Floats, normal: Floats, scales: Floats) -> Floats:
    along = np.einsum("ij,ij->i", slopes, normal)[:, None] / normal.shape[1]
    return np.asarray((slopes - normal * along) * scales)


@kernel
def _neighbours(bounds: Ints, dilation: int) -> Ints:
    """[3 * word, 1]: each word between its two neighbours; -1 outside its sentence."""
    neighbours = np.empty((3 * len(bounds), 1), np.int64)
    for word in range(len(bounds)):
        for side in range(3):
            other = word + (side - 1) * dilation
            inside = bounds[word, 0] <= other < bounds[word, 1]
            neighbours[3 * word + side, 0] = other if inside else -1
    return neighbours


@kernel
def _sum_rows(table: Floats, rows: Ints) -> Floats:
    """rows: [sum, term], each a row of `table` or -1 for none. Returns [sum, column]."""
    sums = np.zeros((len(rows), table.shape[1]), table.dtype)
    for place in range(len(rows)):
        for row in rows[place]:
            if row >= 0:
                for column in range(table.shape[1]):
                    sums[place, column] += table[row, column]
    return sums


@kernel
def spread_rows(sums: Floats, rows: Ints, row_count: int) -> Floats:
    """The transpose of `_sum_rows`."""
    table = np.zeros((row_count, sums.shape[1]), sums.dtype)
    for place in range(len(rows)):
        for row in rows[place]:
            if row >= 0:
                for column in range(sums.shape[1]):
                    table[row, column] += sums[place, column]
    return table
