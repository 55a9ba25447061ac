"""The network's dense inputs, from pretrained word vectors."""

import numpy as np

from hvparse.ml.vectors.table import WordVectors
from hvparse.runtime.kernel import Floats, kernel
from hvparse.semantic.data.sentences import Sentences

_INPUT_LENGTH = 4.0


def word_vectors(table: WordVectors | None, sentences: Sentences) -> Floats:
    """[word, dimension], with no dimensions if there is no table."""
    if table is None:
        return np.empty((sentences.forms.shape[1], 0), np.float32)
    return table.embed(sentences.spelling)


@kernel
def dense_inputs(vectors: Floats, count: int) -> Floats:
    """[word, dimension]: the first `count` dimensions, which are the principal ones, at one length.

    With no dimensions it has no rows either.
    """
    inputs = np.empty((len(vectors) if count else 0, count), np.float32)
    for row in range(len(inputs)):
        squares = np.float32(1e-12)
        for dimension in range(count):
            squares += vectors[row, dimension] * vectors[row, dimension]
        scale = np.float32(_INPUT_LENGTH) / np.sqrt(squares)
        for dimension in range(count):
            inputs[row, dimension] = scale * vectors[row, dimension]
    return inputs
