"""Making a table from other vectors, as Model2Vec does (Tulkens and van Dongen 2024).

The vectors are centred, projected on their first principal components, and scaled to a length
that falls with their word's frequency.
"""

from collections.abc import Sequence

import numpy as np

from hvparse.ml.vectors.table import WordVectors
from hvparse.runtime.kernel import Floats

DIMENSIONS = 128

_SMOOTHING = 2e-3
_LEAST_WEIGHT = 0.2  # "Not", "on" and "off" are common, and still decide an intent.


def table_from_ranked(name: str, pieces: Sequence[str], vectors: Floats) -> WordVectors:
    """The `pieces` come commonest first, so Zipf's law gives their probabilities."""
    vectors = unit_rows(vectors)
    vectors -= vectors.mean(axis=0)
    vectors = unit_rows(vectors @ principal_axes(vectors, DIMENSIONS))
    weights = frequency_weights(0.1 / np.arange(1, len(pieces) + 1))
    return WordVectors.quantised(name, pieces, vectors * weights[:, None])


def principal_axes(centred: Floats, count: int) -> Floats:
    """[width, count], the axis of most variance first."""
    _, axes = np.linalg.eigh(centred.T @ centred)
    return np.asarray(axes[:, ::-1][:, :count])


def frequency_weights(probabilities: Floats) -> Floats:
    """Smooth inverse frequency (Arora et al. 2017), with a floor."""
    return _LEAST_WEIGHT + (1 - _LEAST_WEIGHT) * _SMOOTHING / (_SMOOTHING + probabilities)


def unit_rows(vectors: Floats) -> Floats:
    """Each row at length 1, or zeros."""
    return np.asarray(vectors / np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), 1e-12))
