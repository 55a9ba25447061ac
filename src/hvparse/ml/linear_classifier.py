"""A linear classifier on sparse rows, fitted by stochastic dual coordinate ascent.

It minimises  Σ_i importance_i loss(x_i W, y_i) + λ/2 ‖W‖².  The optimum is W = Σ_i x_iᵀ α_i, where

    λ α_i / importance_i = y_i - prediction(x_i W)

SDCA (Shalev-Shwartz and Zhang 2013) visits one example at a time, and moves its α_i towards that
condition by a Newton step. It needs no learning rate, and ends at the same optimum from any seed.

For exclusive classes, the prediction is a softmax. For independent ones it is the score itself,
which is ridge regression: from few examples, that finds more labels than a logistic loss does.
"""

from typing import NamedTuple

import numpy as np

from hvparse.ml.layers import padded
from hvparse.runtime.kernel import Floats, Ints, kernel, signed, subroutine, unsigned
from hvparse.runtime.simd import WIDE, add_to, load_wide, spread_wide, store

_NEGLIGIBLE = 0.02  # A step that moves no score this far is not taken.


class SparseRows(NamedTuple):
    """A matrix [row, column] in compressed sparse rows."""

    starts: Ints
    """[row + 1]"""
    columns: Ints
    """[entry]"""
    values: Floats
    """[entry]"""


class QuantisedWeights(NamedTuple):
    codes: Ints
    """[column, class], in bytes. Spare classes fill the last SIMD register."""
    scales: Floats
    """[column]"""


def fit_classifier(
    rows: SparseRows,
    columns: int,
    targets: Floats,
    penalties: Floats,
    exclusive: bool,
    epochs: int,
    random: np.random.Generator,
) -> QuantisedWeights:
    """`targets` is [row, class], and `penalties` [row] is λ over each row's importance."""
    weights = np.zeros((columns, padded(targets.shape[1])), np.float32)
    duals = np.zeros(targets.shape, np.float32)
    for _ in range(epochs):
        order = random.permutation(len(targets))
        _dual_epoch(rows, targets, penalties, exclusive, order, duals, weights)
    scales = np.maximum(weights.max(axis=1), -weights.min(axis=1)) / np.float32(127)
    weights /= np.maximum(scales, 1e-20)[:, None]
    return QuantisedWeights(np.rint(weights).astype(np.int8), scales)


@kernel
def class_scores(weights: QuantisedWeights, rows: SparseRows) -> Floats:
    """[row, class], with the spare classes."""
    scores = np.empty((len(rows.starts) - 1, weights.codes.shape[1]), np.float32)
    values = np.empty(len(rows.values), np.float32)
    for entry in range(len(values)):
        values[entry] = rows.values[entry] * weights.scales[rows.columns[entry]]
    scaled = SparseRows(rows.starts, rows.columns, values)
    for row in range(len(scores)):
        _row_times(scaled, row, weights.codes, scores[row])
    return scores


@subroutine
def log_softmax(scores: Floats) -> None:
    """In place."""
    highest = scores[0]
    for score in scores:
        highest = max(highest, score)
    total = np.float32(0)
    for score in scores:
        if score > highest - 16:  # The rest are lost in rounding.
            total += np.exp(score - highest)
    log_total = highest + np.log(total)
    for at in range(len(scores)):
        scores[at] -= log_total


@subroutine
def _row_times(rows: SparseRows, row: int, weights: Floats | Ints, scores: Floats) -> None:
    """Set `scores` to one row times the `weights`."""
    width = weights.shape[1]
    for first in range(0, width, WIDE):
        total = spread_wide(0)
        for entry in range(unsigned(rows.starts[row]), unsigned(rows.starts[row + 1])):
            at = signed(rows.columns[entry]) * width + first
            total += rows.values[entry] * load_wide(weights, at)
        store(scores, first, total)


@kernel
def _dual_epoch(
    rows: SparseRows,
    targets: Floats,
    penalties: Floats,
    exclusive: bool,
    order: Ints,
    duals: Floats,
    weights: Floats,
) -> None:
    classes = targets.shape[1]
    width = weights.shape[1]
    scores = np.empty(width, np.float32)
    steps = np.zeros(width, np.float32)
    for row in order:
        entries = range(rows.starts[row], rows.starts[row + 1])
        squared_norm = np.float32(0)
        for entry in entries:
            squared_norm += rows.values[entry] * rows.values[entry]
        _row_times(rows, row, weights, scores)
        if exclusive:
            log_softmax(scores[:classes])
        for label in range(classes):
            prediction = np.exp(scores[label]) if exclusive else scores[label]
            residual = targets[row, label] - prediction - penalties[row] * duals[row, label]
            curvature = 1.0
            if exclusive:
                # Doubled, as a rival's score moves too. Far from its target, a softmax is flatter
                # than the way there will be.
                curvature = max(2 * prediction * (1 - prediction), abs(residual) / 3)
            steps[label] = residual / (penalties[row] + squared_norm * curvature)
        for first in range(0, width, WIDE):
            labels = range(first, min(first + WIDE, classes))
            largest = 0.0
            for label in labels:
                largest = max(largest, abs(steps[label]))
            if largest * squared_norm < (_NEGLIGIBLE if exclusive else _NEGLIGIBLE / 10):
                continue
            for label in labels:
                duals[row, label] += steps[label]
            step = load_wide(steps, first)
            for entry in entries:
                at = signed(rows.columns[entry]) * width + first
                add_to(weights, at, rows.values[entry] * step)
