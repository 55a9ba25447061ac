"""Sparse features that Python works out, for a word or for a whole utterance.

To add some, write a function that lists them, and name it in `SOURCES`. Training calls every
source. A model keeps the names of those that gave it a feature, and calls only those to parse.
"""

from collections.abc import Callable, Collection, Iterable
from typing import NamedTuple

import numpy as np

from hvparse.ml.hashing import text_key
from hvparse.runtime.kernel import Ints
from hvparse.semantic.data.sentences import Sentences
from hvparse.semantic.features.listings import Listings

# Columns of an extra feature. Its word is counted in its own sentence, and its key is any hash.
SENTENCE, WORD_INDEX, KEY = range(3)
WHOLE_UTTERANCE = -1
"""In place of a word."""
NO_EXTRAS = np.empty((0, 3), np.int64)


class Source(NamedTuple):
    find: Callable[[Sentences, Listings], Ints]
    """Gives [feature, (sentence, word, key)] as int64, in any order. See `extra_rows`."""
    dropout: float
    """The share of training sentences that lose all of them, so that a model can do without."""


SOURCES: dict[str, Source] = {}
"""Saved models hold these names and the features' keys, so neither may change."""


def extra_rows(features: Iterable[tuple[int, int, str]]) -> Ints:
    """From (sentence, word or `WHOLE_UTTERANCE`, name). Features with one name share weights."""
    rows = [(sentence, word, text_key(name)) for sentence, word, name in features]
    return np.array(rows, np.int64) if rows else NO_EXTRAS


def find_extras(names: Collection[str], sentences: Sentences, listings: Listings) -> Ints:
    """The features of these sources, by sentence."""
    if not names:
        return NO_EXTRAS
    return by_sentence([SOURCES[name].find(sentences, listings) for name in names])


def by_sentence(parts: Iterable[Ints]) -> Ints:
    rows = np.concatenate([NO_EXTRAS, *parts])
    return rows.take(rows[:, SENTENCE].argsort(kind="stable"), axis=0)
