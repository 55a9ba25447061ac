"""Selective backpropagation (Jiang et al. 2019): an epoch skips examples that are well learnt.

    P(an epoch has the example) = clip(its error / the error of a hard example, least chance, 1)

An example's error is the most by which any of its emissions should rise, averaged over its last few
visits. So a regular corpus trains quickly, and a hard one keeps nearly all its steps.
"""

import numpy as np

from hvparse.runtime.kernel import Floats, Ints
from hvparse.semantic.crf.configs import TINY

_LEAST_CHANCE = 0.2


class ExampleSelector:
    def __init__(self, word_starts: Ints, hard_error: float) -> None:
        """`word_starts` is [example + 1]."""
        self._lengths = np.diff(word_starts)
        self._hard_error = hard_error
        self._errors = np.ones(len(self._lengths))

    def select(self, examples: Ints, random: np.random.Generator) -> Ints:
        """The places of those `examples` that the next epoch has."""
        least = max(_LEAST_CHANCE, TINY / len(examples))
        if least >= 1:
            return np.arange(len(examples))
        chances = np.maximum(self._errors[examples] / self._hard_error, least)
        return np.flatnonzero(random.random(len(examples)) < chances)

    def record(self, examples: Ints, gradients: Floats) -> None:
        """`gradients` [word, unit, part] are those of the `examples`' emissions."""
        sizes = self._lengths[examples] * gradients[0].size
        errors = -np.minimum.reduceat(gradients.ravel(), sizes.cumsum() - sizes)
        self._errors[examples] = (self._errors[examples] + errors) / 2
