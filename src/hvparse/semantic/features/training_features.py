"""The features of a training corpus, and feature dropout that prepares a scorer for new text."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from hvparse.ml.hash_table import index_of
from hvparse.runtime.kernel import Flags, Floats, Ints
from hvparse.semantic.data.phrases import (
    CLASS,
    FIRST,
    KNOWN,
    LAST,
    LISTED,
    Phrases,
    class_of,
    in_order,
    known_values,
)
from hvparse.semantic.data.sentences import PREFIX, STEM, WORD
from hvparse.semantic.data.training_set import TrainingSet
from hvparse.semantic.features.listings import Listings
from hvparse.semantic.features.word_features import JOINT, KINDS, Features, find_features, numbered

_MANY_WORDS = 30_000


class FeatureDropout(NamedTuple):
    """The shares of values and of words that are made to look new, and of features dropped."""

    values: float
    words: float
    rarity: float
    """A word that was seen this many times is made to look new half the time."""
    features: float


class TrainingFeatures:
    def __init__(self, training_set: TrainingSet, chosen: Flags, embedded: Sequence[int]) -> None:
        """The network has vectors for the common features of the `embedded` kinds."""
        annotations = training_set.annotations(chosen)
        self.sentences = sentences = training_set.sentences.only(chosen)
        values = [
            (first + start, first + end, class_of(node.concept.label, KNOWN))
            for first, annotation in zip(sentences.starts.tolist(), annotations, strict=False)
            for node in annotation.nodes
            for start, end in node.copies
        ]
        self.values = np.array(values, np.int64).reshape(-1, 3)
        """[value, (first word, the word after the last, class)]"""
        self.known_values, known = known_values(sentences, self.values)
        labels = sorted(training_set.catalog.labels)
        everything = Listings(training_set.catalog, training_set.numbers, labels)
        listed = everything.matches(Phrases.of_entries(everything.entries), sentences)
        met = set(listed[:, CLASS].tolist())
        trained = [label for label in labels if class_of(label, LISTED) in met]
        self.listings = Listings(training_set.catalog, training_set.numbers, trained)
        self.matches = in_order([known, listed])

        forms, every = sentences.forms, np.arange(len(annotations))
        _, word_of, counts = np.unique(forms[WORD], return_inverse=True, return_counts=True)
        self._counts = counts[word_of]
        plain, if_new = (
            find_features(forms, sentences.starts, self.matches, every, self._counts <= rare).keys
            for rare in (0, 2)
        )
        keys, counts = np.unique(
            np.concatenate([plain, if_new[if_new != plain]]), return_counts=True
        )
        kinds = keys & (KINDS - 1)
        common = np.isin(kinds, embedded) & (counts > 1 + (len(word_of) > _MANY_WORDS))
        kept = (counts > 1) | ~np.isin(kinds, JOINT) | (len(word_of) < _MANY_WORDS)
        self.keys: Ints = np.concatenate([keys[common], keys[kept & ~common]])
        """[feature]; those that the network has vectors for come first."""
        self.common_count = int(common.sum())
        self._index = index_of(self.keys)

    def worth_keeping(self, used: Flags) -> Ints:
        """The `used` features, the common ones, and every word: to have met one is evidence too."""
        common = np.arange(len(self.keys)) < self.common_count
        return np.flatnonzero(used | common | (self.keys & (KINDS - 1) == WORD))

    def with_dropout(
        self, order: Ints, random: np.random.Generator, dropout: FeatureDropout
    ) -> Features:
        """The sentences in this order, with rare words and some whole values made to look new."""

        def by_chance(count: int, chance: float | Floats) -> Flags:
            return np.asarray(random.random(count, np.float32) < chance)

        forms, matches, length = self.sentences.forms.copy(), self.matches, len(self._counts)
        veiled = self.values[by_chance(len(self.values), dropout.values)]
        opened, closed = (
            np.bincount(veiled[:, end], minlength=length + 1) for end in (FIRST, LAST)
        )
        new = by_chance(length, dropout.words + dropout.rarity / (dropout.rarity + self._counts))
        new |= np.cumsum(opened - closed)[:-1] > 0
        forms[STEM, new] = 0
        forms[PREFIX:, new & by_chance(length, 0.5)] = 0
        # A value with a new word is seldom known; but a later catalog may list it.
        new_before = np.concatenate([[0], np.cumsum(new)])
        holds_new = new_before[matches[:, LAST]] > new_before[matches[:, FIRST]]
        forgotten = by_chance(len(matches), np.where(holds_new, 0.8, 0.1)) & (
            matches[:, CLASS] & 7 >= KNOWN
        )
        features = find_features(forms, self.sentences.starts, matches[~forgotten], order, new)
        features.keys[by_chance(len(features.keys), dropout.features)] = (
            KINDS - 1
        )  # No feature is of that kind.
        return numbered(self._index, 2 ** (KINDS - 1) - 1, features)
