"""The network's dense inputs, from pretrained word vectors."""

from typing import NamedTuple

import numpy as np

from hvparse.ml.vectors.table import WordVectors, sentence_vectors
from hvparse.runtime.kernel import Floats, Ints, kernel
from hvparse.semantic.data.sentences import Sentences

_INPUT_LENGTH = 4.0


class DenseInputs(NamedTuple):
    """Either may have no columns, and then need have no rows. Columns come in pairs."""

    words: Floats
    """[word, dimension]"""
    utterances: Floats
    """[sentence, dimension]"""

    def reordered(self, order: Ints, starts: Ints) -> "DenseInputs":
        """For the sentences in this `order`. `starts` [sentence + 1] are those of their words."""
        lengths = np.diff(starts)[order]
        shifts = starts[order] - (np.cumsum(lengths) - lengths)
        words = np.arange(lengths.sum()) + np.repeat(shifts, lengths)
        return DenseInputs(
            self.words[words] if self.words.size else self.words,
            self.utterances[order] if self.utterances.size else self.utterances,
        )


def word_vectors(table: WordVectors | None, sentences: Sentences) -> Floats:
    """[word, dimension], with no dimensions if there is no table."""
    if table is None:
        return np.empty((sentences.forms.shape[1], 0), np.float32)
    return table.embed(sentences.spelling)


@kernel
def dense_inputs(words: Floats, starts: Ints, of_word: int, of_utterance: int) -> DenseInputs:
    """The first `of_word` dimensions of each word's vector, and the first of each text's."""
    pooled = sentence_vectors(words, starts) if of_utterance else words[:0]
    return DenseInputs(_first_dimensions(words, of_word), _first_dimensions(pooled, of_utterance))


@kernel
def _first_dimensions(vectors: Floats, count: int) -> Floats:
    """Scaled to one length. A table's first dimensions are its principal ones."""
    inputs = np.empty((len(vectors) if count else 0, count), np.float32)
    for row in range(len(inputs)):
        squares = np.float32(1e-12)
        for dimension in range(count):
            squares += vectors[row, dimension] * vectors[row, dimension]
        scale = np.float32(_INPUT_LENGTH) / np.sqrt(squares)
        for dimension in range(count):
            inputs[row, dimension] = scale * vectors[row, dimension]
    return inputs
