"""The network's dense inputs, from pretrained word vectors."""

from typing import NamedTuple

import numpy as np

from hvparse.runtime.kernel import Floats, Ints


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


NO_DENSE_INPUTS = DenseInputs(np.empty((0, 0), np.float32), np.empty((0, 0), np.float32))
