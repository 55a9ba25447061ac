"""Sparse features that Python works out, for a whole utterance.

To add some, write a function that lists them, and name it in `SOURCES`. Training calls every
source. A model keeps the names of those that gave it a feature, and calls only those to parse.
"""

import itertools
from collections.abc import Callable, Collection, Iterable
from typing import NamedTuple

import numpy as np

from hvparse.runtime.kernel import Ints
from hvparse.semantic.data.sentences import Sentences
from hvparse.semantic.features import dialogue
from hvparse.trees.utterance import Utterance

SENTENCE, KEY = range(2)  # Columns of an extra feature. Its key is any hash.
NO_EXTRAS = np.empty((0, 2), np.int64)


class Source(NamedTuple):
    keys_of: Callable[[Utterance], list[int]]
    dropout: float
    """The share of training sentences that lose all of them, so that a model can do without."""

    def find(self, sentences: Sentences) -> Ints:
        """[feature, (sentence, key)]"""
        keys = list(map(self.keys_of, sentences.utterances))
        rows = np.empty((sum(map(len, keys)), 2), np.int64)
        rows[:, SENTENCE] = np.arange(len(keys)).repeat(list(map(len, keys)))
        rows[:, KEY] = list(itertools.chain.from_iterable(keys))
        return rows


SOURCES: dict[str, Source] = {
    "context": Source(dialogue.context_keys, dropout=0.15),
    "prompt": Source(dialogue.prompt_keys, dropout=0.25),
    "hypotheses": Source(dialogue.other_hypothesis_keys, dropout=0.25),
}
"""Saved models hold these names and the features' keys, so neither may change."""


def find_extras(names: Collection[str], sentences: Sentences) -> Ints:
    """The features of these sources, by sentence."""
    if not names:
        return NO_EXTRAS
    return by_sentence([SOURCES[name].find(sentences) for name in names])


def by_sentence(parts: Iterable[Ints]) -> Ints:
    rows = np.concatenate([NO_EXTRAS, *parts])
    return rows.take(rows[:, SENTENCE].argsort(kind="stable"), axis=0)
