"""The root classifier: evidence for each root from the whole utterance.

It is a linear model on the vectors of `utterance_features`, trained apart from the CRF's scorers.
A root in the lattice pays for the classifier's doubt where it opens, as in a product of experts:

    emissions[t, root, OPENS] += weight * log P(root | utterance)

Each label's name, and what its schema says of it, count as examples of it.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from hvparse.formats.model_file import Arrays, Fields, require
from hvparse.formats.typed_json import typed
from hvparse.ml.layers import padded
from hvparse.ml.linear_classifier import (
    QuantisedWeights,
    class_scores,
    fit_classifier,
    log_softmax,
)
from hvparse.ml.vectors.table import sentence_vectors
from hvparse.runtime.kernel import Floats, Ints, kernel
from hvparse.semantic.data.roots import name_in_words, root_stacks, schema_texts
from hvparse.semantic.data.sentences import Sentences
from hvparse.semantic.data.settings import excess
from hvparse.semantic.data.symbols import OUT_OF_SCOPE
from hvparse.semantic.data.training_set import TrainingSet
from hvparse.semantic.features.dense import word_vectors
from hvparse.semantic.features.extra import NO_EXTRAS, SENTENCE, by_sentence
from hvparse.semantic.features.training_features import TrainingFeatures
from hvparse.semantic.features.utterance_features import Bags, Vocabulary, bags_of, vectorise
from hvparse.trees.meaning import Meaning

_SOFTMAX_PENALTY = 0.1
_RIDGE_PENALTY = 0.6
_NAME_IMPORTANCE = 3.0
_SCHEMA_IMPORTANCE = 1.0
_BARE_TEXT_IMPORTANCE = 0.25  # Of an example without its extra features.
_POOLED_LENGTH = 1.5  # Beside the TF-IDF blocks, whose length is 1.
_EPOCHS = 8
_MOST_WEIGHTS = 6_000_000
# A ridge regression's score becomes the log-odds of an independent label by these.
_RIDGE_THRESHOLD = 0.35
_RIDGE_SLOPE = 14.0


@dataclass(frozen=True)
class RootClassifier:
    labels: Sequence[str]
    """[class]"""
    exclusive: bool
    """Whether a text has one of them, or any number."""
    utterance_labels: Sequence[str]
    """Those that it alone finds, as they are not in the lattice."""
    may_be_empty: bool
    """Whether training had a text with no root."""
    vocabulary: Vocabulary
    weights: QuantisedWeights

    def log_probabilities(self, sentences: Sentences, extras: Ints, words: Floats) -> Floats:
        """[sentence, class]. `words` [word, dimension] are their pretrained vectors."""
        return _log_probabilities(
            self.vocabulary,
            self.weights,
            len(self.labels),
            self.exclusive,
            bags_of(sentences, extras),
            words,
            sentences.starts,
        )

    def to_stored(self) -> tuple[Fields, Arrays]:
        arrays = {
            "keys": self.vocabulary.keys,
            "idf": self.vocabulary.idf.astype(np.float16),
            "codes": self.weights.codes[:, : len(self.labels)],
            "scales": self.weights.scales,
        }
        fields = {
            "labels": self.labels,
            "exclusive": self.exclusive,
            "utterance_labels": self.utterance_labels,
            "may_be_empty": self.may_be_empty,
        }
        return fields, arrays

    @classmethod
    def from_stored(cls, fields: Fields, arrays: Arrays, dimensions: int) -> "RootClassifier":
        """`dimensions` are those of the model's word vectors."""
        labels = typed(list[str], fields["labels"])
        if not labels:
            raise ValueError("the classifier has no labels")
        features = len(arrays["keys"])
        vocabulary = Vocabulary.of(
            require(arrays["keys"], np.int32, (features,)),
            require(arrays["idf"], np.float16, (features + 1,)).astype(np.float32),
        )
        columns = vocabulary.columns(dimensions)
        codes = np.zeros((columns, padded(len(labels))), np.int8)
        codes[:, : len(labels)] = require(arrays["codes"], np.int8, (columns, len(labels)))
        weights = QuantisedWeights(codes, require(arrays["scales"], np.float32, (columns,)))
        return cls(
            labels=labels,
            exclusive=typed(bool, fields["exclusive"]),
            utterance_labels=typed(list[str], fields["utterance_labels"]),
            may_be_empty=typed(bool, fields["may_be_empty"]),
            vocabulary=vocabulary,
            weights=weights,
        )


@kernel
def _pooled(words: Floats, starts: Ints) -> Floats:
    pooled = sentence_vectors(words, starts)
    flat = pooled.reshape(-1)
    for at in range(len(flat)):
        flat[at] *= np.float32(_POOLED_LENGTH)
    return pooled


@kernel
def _log_probabilities(
    vocabulary: Vocabulary,
    weights: QuantisedWeights,
    classes: int,
    exclusive: bool,
    bags: Bags,
    words: Floats,
    starts: Ints,
) -> Floats:
    scores = class_scores(weights, vectorise(vocabulary, bags, _pooled(words, starts)))
    found = np.empty((len(scores), classes), np.float32)
    for sentence in range(len(found)):
        for label in range(classes):
            found[sentence, label] = scores[sentence, label]
            if not exclusive:
                log_odds = _RIDGE_SLOPE * (scores[sentence, label] - _RIDGE_THRESHOLD)
                found[sentence, label] = -np.logaddexp(0.0, -min(log_odds, 30.0))
        if exclusive:
            log_softmax(found[sentence])
    return found


class RootExamples(NamedTuple):
    """Some of the classifier's examples."""

    sentences: Sentences
    extras: Ints
    labels: Sequence[Sequence[str]]
    importance: float


def train_classifier(
    training_set: TrainingSet, features: TrainingFeatures, meanings: Sequence[Meaning]
) -> RootClassifier | None:
    """On the examples that have these `features` and `meanings`. One root needs no classifier."""
    exclusive = not training_set.is_multi_label
    labels = sorted({label for label, _ in root_stacks(training_set.inventory)})
    if not exclusive:
        labels = [label for label in labels if label != OUT_OF_SCOPE.label]
    if len(labels) < 2:
        return None
    sentences = features.sentences
    extras = by_sentence(features.extras.values())
    gold = list(map(root_labels, meanings))
    parts = [RootExamples(sentences, extras, gold, 1.0), *descriptions(training_set, labels)]
    if len(extras):
        has_extras = np.isin(np.arange(len(gold)), extras[:, SENTENCE])
        own = [gold[at] for at in np.flatnonzero(has_extras)]
        parts.append(
            RootExamples(sentences.only(has_extras), NO_EXTRAS, own, _BARE_TEXT_IMPORTANCE)
        )

    bags = _joined([bags_of(part.sentences, part.extras) for part in parts])
    vocabulary = Vocabulary.learn(bags, _MOST_WEIGHTS // padded(len(labels)))
    dense = np.concatenate(
        [
            _pooled(word_vectors(training_set.vectors, part.sentences), part.sentences.starts)
            for part in parts
        ]
    )
    targets = root_targets([own for part in parts for own in part.labels], labels, exclusive)
    importances = np.concatenate([np.full(len(part.labels), part.importance) for part in parts])
    penalties = (_SOFTMAX_PENALTY if exclusive else _RIDGE_PENALTY) / importances
    weights = fit_classifier(
        vectorise(vocabulary, bags, dense),
        vocabulary.columns(dense.shape[1]),
        targets,
        penalties.astype(np.float32),
        exclusive,
        _EPOCHS,
        np.random.default_rng(training_set.seed),
    )
    return RootClassifier(
        labels=labels,
        exclusive=exclusive,
        utterance_labels=training_set.output_constraints.utterance_labels,
        may_be_empty=not all(meanings),
        vocabulary=vocabulary,
        weights=weights,
    )


def root_labels(meaning: Meaning) -> list[str]:
    return [root.label for root in meaning] or [OUT_OF_SCOPE.label]


def root_targets(gold: Sequence[Sequence[str]], labels: Sequence[str], exclusive: bool) -> Floats:
    """[example, class]: the probabilities to learn, from each example's `gold` labels."""
    numbers = {label: number for number, label in enumerate(labels)}
    targets = np.zeros((len(gold), len(labels)), np.float32)
    for row, own_labels in enumerate(gold):
        for label in own_labels:
            if label in numbers:
                targets[row, numbers[label]] = 1
    if exclusive:
        targets /= np.maximum(targets.sum(axis=1, keepdims=True), 1)
    return targets


def descriptions(training_set: TrainingSet, labels: Sequence[str]) -> list[RootExamples]:
    """The labels' names, and what their schemas say, as examples of them."""
    labels = [label for label in labels if label != OUT_OF_SCOPE.label]
    names = [(label, name_in_words(label)) for label in labels]
    described = [
        (label, text) for label in labels for text in schema_texts(label, training_set.schema)
    ]
    parts = []
    for pairs, importance in (names, _NAME_IMPORTANCE), (described, _SCHEMA_IMPORTANCE):
        usable = [(label, text) for label, text in pairs if text and not excess(text)]
        sentences = training_set.preprocessor([text for _, text in usable])
        parts.append(
            RootExamples(sentences, NO_EXTRAS, [[label] for label, _ in usable], importance)
        )
    return parts


def _joined(parts: Sequence[Bags]) -> Bags:
    sizes = np.concatenate([np.diff(part.starts) for part in parts])
    return Bags(np.append(0, np.cumsum(sizes)), np.concatenate([part.keys for part in parts]))
