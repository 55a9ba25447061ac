"""Sparse features that Python works out, for a word or for a whole utterance.

To add some, write a function that lists them, and name it in `SOURCES`. Training calls every
source. A model keeps the names of those that gave it a feature, and calls only those to parse.
"""

import itertools
from collections.abc import Callable, Collection, Iterable
from functools import partial
from typing import NamedTuple

import numpy as np

from hvparse.ml.hashing import text_key
from hvparse.runtime.kernel import Ints
from hvparse.semantic.data.sentences import Sentences
from hvparse.semantic.features import dialogue
from hvparse.semantic.features.listings import Listings
from hvparse.trees.utterance import Utterance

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


def _whole_utterance(
    keys_of: Callable[[Utterance], list[int]], sentences: Sentences, _: Listings
) -> Ints:
    keys = list(map(keys_of, sentences.utterances))
    rows = np.full((sum(map(len, keys)), 3), WHOLE_UTTERANCE, np.int64)
    rows[:, SENTENCE] = np.arange(len(keys)).repeat(list(map(len, keys)))
    rows[:, KEY] = list(itertools.chain.from_iterable(keys))
    return rows


SOURCES: dict[str, Source] = {
    "context": Source(partial(_whole_utterance, dialogue.context_keys), dropout=0.15),
    "prompt": Source(partial(_whole_utterance, dialogue.prompt_keys), dropout=0.25),
    "hypotheses": Source(partial(_whole_utterance, dialogue.other_hypothesis_keys), dropout=0.25),
}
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
