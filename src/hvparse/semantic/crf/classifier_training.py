"""Training the root classifier.

Each label's name, and what its schema says of it, count as examples of it.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from hvparse.lattice.corpus import starts_of
from hvparse.ml.layers import padded
from hvparse.ml.linear_classifier import fit_classifier
from hvparse.ml.vectors.table import WordVectors, sentence_vectors
from hvparse.runtime.kernel import Floats, Ints
from hvparse.semantic.crf.classifier import RootClassifier, utterance_rows
from hvparse.semantic.data.roots import name_in_words, root_stacks, schema_texts
from hvparse.semantic.data.sentences import Sentences
from hvparse.semantic.data.settings import excess
from hvparse.semantic.data.symbols import OUT_OF_SCOPE
from hvparse.semantic.data.training_set import TrainingSet
from hvparse.semantic.features.dense import word_vectors
from hvparse.semantic.features.extra import NO_EXTRAS, SENTENCE, by_sentence
from hvparse.semantic.features.training_features import TrainingFeatures
from hvparse.semantic.features.utterance_features import Bags, Vocabulary, bags_of
from hvparse.trees.meaning import Meaning

# L2 penalties.
_SOFTMAX_PENALTY = 0.1
_RIDGE_PENALTY = 0.6
# Beside an ordinary example's, which is 1.
_NAME_IMPORTANCE = 3.0
_SCHEMA_IMPORTANCE = 1.0
_BARE_TEXT_IMPORTANCE = 0.25  # Of an example without its extra features.
_EPOCHS = 8
_FEWEST_STEPS = 2000  # Examples that contradict each other settle slowly.
_MOST_WEIGHTS = 12_000_000  # The rarest features are dropped to keep within this.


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
    if exclusive and len(labels) < 2:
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

    own_bags = [bags_of(part.sentences, part.extras) for part in parts]
    bags = Bags(
        _joined_starts([each.starts for each in own_bags]),
        np.concatenate([each.keys for each in own_bags]),
    )
    vocabulary = Vocabulary.learn(bags, _MOST_WEIGHTS // padded(len(labels)))
    words = np.concatenate([word_vectors(training_set.vectors, part.sentences) for part in parts])
    starts = _joined_starts([part.sentences.starts for part in parts])
    targets = root_targets([own for part in parts for own in part.labels], labels, exclusive)
    importances = np.concatenate([np.full(len(part.labels), part.importance) for part in parts])
    penalties = (_SOFTMAX_PENALTY if exclusive else _RIDGE_PENALTY) / importances
    weights = fit_classifier(
        utterance_rows(vocabulary, bags, words, starts, exclusive),
        vocabulary.columns(words.shape[1]),
        targets,
        penalties.astype(np.float32),
        exclusive,
        max(_EPOCHS, _FEWEST_STEPS // len(targets)),
        np.random.default_rng(training_set.seed),
    )
    return RootClassifier(
        labels=labels,
        exclusive=exclusive,
        utterance_labels=training_set.output_constraints.utterance_labels,
        may_be_empty=not all(meanings),
        vocabulary=vocabulary,
        weights=weights,
        names=_name_vectors(None if exclusive else training_set.vectors, labels),
    )


def _name_vectors(table: WordVectors | None, labels: Sequence[str]) -> Floats:
    """[dimension, class], rounded as the model file rounds them."""
    names = Sentences.of(list(map(name_in_words, labels)))
    vectors = sentence_vectors(word_vectors(table, names), names.starts)
    columns = np.zeros((vectors.shape[1], padded(len(labels))), np.float32)
    columns[:, : len(labels)] = vectors.T.astype(np.float16)
    return columns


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


def _joined_starts(parts: Sequence[Ints]) -> Ints:
    return starts_of(np.concatenate(list(map(np.diff, parts))))
