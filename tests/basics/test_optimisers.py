"""The optimisers and the embedding bag against their definitions."""

import numpy as np
import pytest

from hvparse.ml.layers import add_rows
from hvparse.ml.optimisers import Adam, AdamConfig, adagrad_step


def test_adagrad_divides_by_the_root_of_the_summed_squares():
    weights = np.zeros(2, np.float32)
    squares = np.full(2, 7, np.float32)
    adagrad_step(weights, squares, 1, 3.0, 0.5)
    adagrad_step(weights, squares, 1, -3.0, 0.5)
    assert weights == pytest.approx([0, 0.5 * (-3 / 4 + 3 / 5)])


def test_adam_follows_its_recurrence_on_the_touched_rows():
    random = np.random.default_rng(0)
    config = AdamConfig(0.1, weight_decay=0.2, warm_up=2)
    adam = Adam(random.standard_normal((3, 5), np.float32), config)
    expected = adam.weights.copy()
    mean = square = 0
    for step in range(1, 5):
        gradient = random.standard_normal(5)
        adam.gradients[1] += gradient
        adam.step(0.5, np.array([False, True, False]))
        mean = 0.9 * mean + 0.1 * gradient
        square = 0.99 * square + 0.01 * gradient**2
        rate = 0.05 * min(step / 2, 1) * (1 - 0.99**step) ** 0.5
        expected[1] = (1 - 0.2 * rate) * expected[1] - rate * mean / (square**0.5 + 1e-3)
    assert adam.weights == pytest.approx(expected, abs=1e-5)


def test_the_embedding_bag_skips_rows_that_are_not_there():
    table = np.arange(48, dtype=np.float32).reshape(3, 16)
    sums = np.zeros((2, 16), np.float32)
    targets = np.array([0, 0, 1, 1, -1, 1], np.int32)
    sources = np.array([0, 2, 1, -1, 1, 3], np.int32)
    add_rows(sums, targets, table, sources, np.float32(2))
    assert sums.tolist() == (2 * np.array([table[0] + table[2], table[1]])).tolist()
