"""The features of a training corpus, and the dropout that prepares a scorer for new text.

Word dropout (Iyyer et al. 2015) makes rare words and whole values look unknown, so that a scorer
learns from their context too.
"""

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
from hvparse.semantic.features.dense import dense_inputs, word_vectors
from hvparse.semantic.features.extra import SENTENCE, SOURCES, by_sentence
from hvparse.semantic.features.listings import Listings
from hvparse.semantic.features.word_features import (
    ALL_KINDS,
    CONJUNCTIONS,
    KINDS,
    Features,
    find_features,
    look_up,
)

_MANY_WORDS = 30_000  # A corpus this large does without its rarest features.
_RARE = 2  # The features that a word this rare would have if it were unknown are kept too.
_NO_KEY = 0


class FeatureDropout(NamedTuple):
    values: float
    """The share of values whose words are made to look unknown."""
    words: float
    """The same, of all words."""
    rarity: float
    """A word that was seen this many times is made to look unknown half the time."""
    features: float
    """The share of features that are dropped."""


class NetworkInputs(NamedTuple):
    embedded: tuple[int, ...]
    """The kinds of feature that get embeddings, if they are common."""
    word_dimensions: int
    """How many of a word's pretrained vector it sees."""


class Epoch(NamedTuple):
    """The inputs of every training sentence, in one epoch's order and after its dropout."""

    features: Features
    dense: Floats
    """[word, dimension]"""


class TrainingFeatures:
    def __init__(self, training_set: TrainingSet, chosen: Flags, inputs: NetworkInputs) -> None:
        """For the `chosen` examples."""
        self.sentences = training_set.sentences.only(chosen)
        annotated = zip(
            self.sentences.starts.tolist(), training_set.annotations(chosen), strict=False
        )
        values = [
            (first + start, first + end, class_of(node.concept.label, KNOWN))
            for first, annotation in annotated
            for node in annotation.nodes
            for start, end in node.copies
        ]
        self.values = np.array(values, np.int64).reshape(-1, 3)
        """[value, (first word, the word after the last, class)]"""
        self.known_values, known = known_values(self.sentences, self.values)
        self.listings, listed = self._match_listings(training_set)
        self.matches = in_order([known, listed])
        extras = {name: source.find(self.sentences) for name, source in SOURCES.items()}
        self.extras = {name: rows for name, rows in extras.items() if len(rows)}
        """By source."""
        self.word_vectors = word_vectors(training_set.vectors, self.sentences)
        dimensions = min(inputs.word_dimensions, self.word_vectors.shape[1])
        self.dense = dense_inputs(self.word_vectors, dimensions)

        _, word_types, counts = np.unique(
            self.sentences.forms[WORD], return_inverse=True, return_counts=True
        )
        self._word_counts = counts[word_types]
        with_embeddings, others = self._choose_keys(inputs.embedded)
        self.keys: Ints = np.concatenate([with_embeddings, others])
        """[feature]; those with embeddings come first."""
        self.embedded_count = len(with_embeddings)
        self._index = index_of(self.keys)

    def _match_listings(self, training_set: TrainingSet) -> tuple[Listings, Ints]:
        labels = sorted(training_set.catalog.labels)
        everything = Listings(training_set.catalog, training_set.numbers, labels)
        matches = everything.matches(Phrases.of_entries(everything.entries), self.sentences)
        met = set(matches[:, CLASS].tolist())
        trained = [label for label in labels if class_of(label, LISTED) in met]
        return Listings(training_set.catalog, training_set.numbers, trained), matches

    def _choose_keys(self, embedded: Sequence[int]) -> tuple[Ints, Ints]:
        """The keys that get embeddings, and the others that are kept."""
        forms = self.sentences.forms
        starts = self.sentences.starts
        every = np.arange(len(starts) - 1)
        extras = by_sentence(self.extras.values())
        plain, if_unknown = (
            find_features(
                forms, starts, self.matches, extras, every, self._word_counts <= rare
            ).keys
            for rare in (0, _RARE)
        )
        found = np.concatenate([plain, if_unknown[if_unknown != plain]])
        keys, counts = np.unique(found, return_counts=True)
        kinds = keys & (KINDS - 1)
        is_large = len(self._word_counts) > _MANY_WORDS
        common = np.isin(kinds, embedded) & (counts > 1 + is_large)
        kept = (counts > 1) | ~np.isin(kinds, CONJUNCTIONS) | (not is_large)
        return keys[common], keys[kept & ~common]

    def worth_keeping(self, used: Flags) -> Ints:
        """The `used` features, the embedded ones, and every word: to know one is evidence too."""
        is_embedded = np.arange(len(self.keys)) < self.embedded_count
        return np.flatnonzero(used | is_embedded | (self.keys & (KINDS - 1) == WORD))

    def with_dropout(
        self, order: Ints, random: np.random.Generator, dropout: FeatureDropout
    ) -> Epoch:
        unknown = self._unknown_words(random, dropout)
        forms = self.sentences.forms.copy()
        forms[STEM, unknown] = 0
        forms[PREFIX:, unknown & _by_chance(random, len(unknown), 0.5)] = 0
        matches = self._surviving_matches(random, unknown)
        extras = self._surviving_extras(random)
        starts = self.sentences.starts
        features = find_features(forms, starts, matches, extras, order, unknown)
        features.keys[_by_chance(random, len(features.keys), dropout.features)] = _NO_KEY
        dense = self.dense[_words_in_order(order, starts)] if self.dense.size else self.dense
        return Epoch(look_up(self._index, ALL_KINDS, features), dense)

    def _unknown_words(self, random: np.random.Generator, dropout: FeatureDropout) -> Flags:
        length = len(self._word_counts)
        hidden = self.values[_by_chance(random, len(self.values), dropout.values)]
        opened = np.bincount(hidden[:, FIRST], minlength=length + 1)
        closed = np.bincount(hidden[:, LAST], minlength=length + 1)
        chances = dropout.words + dropout.rarity / (dropout.rarity + self._word_counts)
        return _by_chance(random, length, chances) | (np.cumsum(opened - closed)[:-1] > 0)

    def _surviving_matches(self, random: np.random.Generator, unknown: Flags) -> Ints:
        """A value with an unknown word is seldom a known one; but a later catalog may list it."""
        matches = self.matches
        unknown_before = np.concatenate([[0], np.cumsum(unknown)])
        holds_unknown = unknown_before[matches[:, LAST]] > unknown_before[matches[:, FIRST]]
        dropped = _by_chance(random, len(matches), np.where(holds_unknown, 0.8, 0.1))
        return matches.compress(~dropped | (matches[:, CLASS] & 7 < KNOWN), axis=0)

    def _surviving_extras(self, random: np.random.Generator) -> Ints:
        """Half of each source's dropout is shared, as a bare text lacks them all at once."""
        count = len(self.sentences.starts) - 1
        shared = random.random(count if self.extras else 0)
        parts = []
        for name, rows in self.extras.items():
            kept = np.minimum(shared, random.random(count)) >= SOURCES[name].dropout / 2
            parts.append(rows.compress(kept[rows[:, SENTENCE]], axis=0))
        return by_sentence(parts)


def _words_in_order(order: Ints, starts: Ints) -> Ints:
    """The words of the sentences in this `order`. `starts` [sentence + 1] are where they begin."""
    lengths = np.diff(starts)[order]
    shifts = starts[order] - (np.cumsum(lengths) - lengths)
    return np.asarray(np.arange(lengths.sum()) + np.repeat(shifts, lengths))


def _by_chance(random: np.random.Generator, count: int, chance: float | Floats) -> Flags:
    return np.asarray(random.random(count, np.float32) < chance)
