"""The HVS parser refuses a text if too many of its words are new."""

import itertools
from collections import Counter
from collections.abc import Sequence

import numpy as np

from hvparse.text.tokens import Span

_LOWEST_LIMIT = 0.5
_IN_SCOPE_KEPT = 0.995


def novelty_limit(sentences: Sequence[Sequence[str]]) -> float:
    """A share of new words that almost no in-scope text exceeds, each held out in its turn."""
    holders = Counter(itertools.chain.from_iterable(map(set, sentences)))
    shares = [sum([holders[word] == 1 for word in words]) / len(words) for words in sentences]
    return max(_LOWEST_LIMIT, float(np.quantile(shares, _IN_SCOPE_KEPT, method="higher")))


def novelty(new: Sequence[bool], open_values: Sequence[Span]) -> float:
    """The share of new words. Beside a known word, those inside an open slot's value are normal."""
    excused = 0 if all(new) else sum(sum(new[start:end]) for start, end in open_values)
    return (sum(new) - excused) / (len(new) - excused)
