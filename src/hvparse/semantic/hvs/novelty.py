"""The HVS parser refuses a text if too many of its words are new."""

from collections.abc import Sequence

import numpy as np

from hvparse.runtime.kernel import Ints
from hvparse.text.tokens import Span

_LOWEST_LIMIT = 0.5
_IN_SCOPE_KEPT = 0.995


def novelty_limit(words: Ints, sentences: Ints) -> float:
    """A share of new words that almost no in-scope text exceeds, each held out in its turn.

    Both arrays are [word]: its number in the lexicon, and its sentence's.
    """
    a_holder = np.zeros(words.max() + 1, np.int64)
    a_holder[words] = sentences
    is_alone = np.bincount(words, sentences != a_holder[words]) == 0
    shares = np.bincount(sentences, is_alone[words]) / np.bincount(sentences)
    return max(_LOWEST_LIMIT, float(np.quantile(shares, _IN_SCOPE_KEPT, method="higher")))


def novelty(new: Sequence[bool], open_values: Sequence[Span]) -> float:
    """The share of new words. Beside a known word, those inside an open slot's value are normal."""
    excused = 0 if all(new) else sum(sum(new[start:end]) for start, end in open_values)
    return (sum(new) - excused) / (len(new) - excused)
