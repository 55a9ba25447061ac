"""The two optimisers that every learner uses. All arrays are float32.

AdaGrad (Duchi, Hazan and Singer 2011) serves sparse linear models, one weight at a time:

    square += gradient²
    weight -= rate * gradient / sqrt(square)

Adam (Kingma and Ba 2015), with decoupled weight decay (Loshchilov and Hutter 2019), serves
networks:

    mean   += (1 - beta1) * (gradient - mean)
    square += (1 - beta2) * (gradient² - square)
    weight  = (1 - rate * weight_decay) * weight - rate * mean / (sqrt(square) + epsilon)
"""

from typing import NamedTuple

import numpy as np

from hvparse.runtime.kernel import Flags, Floats, subroutine


@subroutine
def adagrad_rate(squares: Floats, index: int, squared_gradient: float, rate: float) -> np.float32:
    """Add to the accumulator `squares[index]`, and return the learning rate that it now gives.

    Accumulators must start above zero; a larger start damps the first steps. Several weights may
    share one, such as an embedding's.
    """
    square = squares[index] + np.float32(squared_gradient)
    squares[index] = square
    return np.float32(np.float32(rate) / np.sqrt(square))


@subroutine
def adagrad_step(
    weights: Floats, squares: Floats, index: int, gradient: float, rate: float
) -> None:
    """Update one weight. `weights` and `squares` are [weight]."""
    weights[index] -= adagrad_rate(squares, index, gradient * gradient, rate) * np.float32(gradient)


class AdamConfig(NamedTuple):
    rate: float
    beta1: float = 0.9
    beta2: float = 0.99
    epsilon: float = 1e-3
    weight_decay: float = 0.0
    warm_up: int = 30
    """Steps over which the rate rises from zero, in place of the mean's bias correction."""


class Adam:
    """Updates `weights` in place, from what the caller has added to `gradients`."""

    def __init__(self, weights: Floats, config: AdamConfig) -> None:
        """`weights` is contiguous, and of any shape."""
        self.weights = weights
        self.gradients = np.zeros_like(weights)
        self.steps = 0
        self._config = config
        self._means = np.zeros_like(weights)
        self._squares = np.zeros_like(weights)

    def step(self, rate_scale: float = 1.0, touched: Flags | None = None) -> None:
        """Take one step, and clear the gradients.

        With `touched` [row], only those rows move (lazy Adam, for embeddings), and it is cleared.
        """
        config = self._config
        self.steps += 1
        rate = config.rate * rate_scale * min(1.0, self.steps / config.warm_up)
        rate *= (1 - config.beta2**self.steps) ** 0.5
        rows = np.ones(1, np.bool_) if touched is None else touched
        if self.weights.size:
            arrays = self.weights, self.gradients, self._means, self._squares
            weights, gradients, means, squares = (each.reshape(len(rows), -1) for each in arrays)
            _adam_step(
                weights,
                gradients,
                means,
                squares,
                rows,
                np.float32(rate),
                np.float32(1 - config.beta1),
                np.float32(1 - config.beta2),
                np.float32(config.epsilon),
                np.float32(1 - rate * config.weight_decay),
            )


@subroutine
def _adam_step(
    weights: Floats,
    gradients: Floats,
    means: Floats,
    squares: Floats,
    touched: Flags,
    rate: np.float32,
    mean_rate: np.float32,
    square_rate: np.float32,
    epsilon: np.float32,
    shrinkage: np.float32,
) -> None:
    """The first four are [row, column]."""
    for row in range(len(touched)):
        if not touched[row]:
            continue
        touched[row] = False
        for column in range(weights.shape[1]):
            # The offset keeps the averages from decaying to subnormal floats, which are very slow.
            gradient = gradients[row, column] + np.float32(1e-15)
            mean = means[row, column]
            mean += mean_rate * (gradient - mean)
            square = squares[row, column]
            square += square_rate * (gradient * gradient - square)
            change = rate * mean / (np.sqrt(square) + epsilon)
            weights[row, column] = shrinkage * weights[row, column] - change
            gradients[row, column] = 0
            means[row, column] = mean
            squares[row, column] = square
