"""The root classifier: evidence for each root from the whole utterance.

It is a linear model on the vectors of `utterance_features`, trained apart from the CRF's scorers.
A root in the lattice pays for the classifier's doubt where it opens, as in a product of experts:

    emissions[t, root, OPENS] += weight * log P(root | utterance)

Exclusive roots share a softmax. Independent labels each have a ridge regression, whose score also
rises if some word is close to the label's name:

    logit = slope * (x · w + name weight * max(0, max_t cos(word t, name) - floor) - threshold)
"""

import functools
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from hvparse.formats.model_file import Arrays, Fields, require
from hvparse.formats.typed_json import typed
from hvparse.ml.layers import padded
from hvparse.ml.linear_classifier import (
    QuantisedWeights,
    SparseRows,
    class_scores,
    log_softmax,
)
from hvparse.ml.vectors.table import sentence_vectors
from hvparse.runtime.kernel import Floats, Ints, Pinned, kernel
from hvparse.runtime.matmul import add_product
from hvparse.semantic.data.sentences import Sentences
from hvparse.semantic.features.utterance_features import (
    Bags,
    Vocabulary,
    bounded_letters,
    find_bags,
    vectorise,
)

_POOLED_LENGTH = 1.5  # Beside the TF-IDF blocks, whose length is 1.
_USUAL_WORDS = 10
_MOST_WORDS = 40
_SLOPE = 14.0
_THRESHOLD = 0.37
_NAME_WEIGHT = 0.2
_NAME_FLOOR = 0.3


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
    names: Floats
    """[dimension, class], with spare classes: the vectors of independent labels' names."""

    def log_probabilities(self, sentences: Sentences, extras: Ints, words: Floats) -> Floats:
        """[sentence, class]. `words` [word, dimension] are their pretrained vectors."""
        letters = bounded_letters(sentences)
        found: Floats = self._classify(letters, sentences.forms, sentences.starts, extras, words)
        return found

    @functools.cached_property
    def _classify(self) -> Pinned:
        tables = self.vocabulary, self.weights, self.names, len(self.labels), self.exclusive
        return Pinned(_log_probabilities, *tables)

    def to_stored(self) -> tuple[Fields, Arrays]:
        arrays = {
            "keys": self.vocabulary.keys,
            "idf": self.vocabulary.idf.astype(np.float16),
            "codes": self.weights.codes[:, : len(self.labels)],
            "scales": self.weights.scales,
            "names": self.names.astype(np.float16),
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
        exclusive = typed(bool, fields["exclusive"])
        names = require(
            arrays["names"], np.float16, (0 if exclusive else dimensions, codes.shape[1])
        )
        return cls(
            labels=labels,
            exclusive=exclusive,
            utterance_labels=typed(list[str], fields["utterance_labels"]),
            may_be_empty=typed(bool, fields["may_be_empty"]),
            vocabulary=vocabulary,
            weights=weights,
            names=names.astype(np.float32),
        )


@kernel
def utterance_rows(
    vocabulary: Vocabulary, bags: Bags, words: Floats, starts: Ints, exclusive: bool
) -> SparseRows:
    """The classifier's inputs. `starts` [sentence + 1] cuts the `words` into sentences.

    For independent labels a longer text has a longer vector, as its other words take nothing from
    the one that names a label.
    """
    pooled = sentence_vectors(words, starts)
    flat = pooled.reshape(-1)
    for at in range(len(flat)):
        flat[at] *= np.float32(_POOLED_LENGTH)
    rows = vectorise(vocabulary, bags, pooled)
    for sentence in range(0 if exclusive else len(pooled)):
        length = min(starts[sentence + 1] - starts[sentence], _MOST_WORDS)
        scale = (length / _USUAL_WORDS) ** 0.25
        bias = rows.starts[sentence + 1] - 1
        for entry in range(rows.starts[sentence], bias):
            rows.values[entry] *= scale
    return rows


@kernel
def _log_probabilities(
    vocabulary: Vocabulary,
    weights: QuantisedWeights,
    names: Floats,
    classes: int,
    exclusive: bool,
    letters: Ints,
    forms: Ints,
    starts: Ints,
    extras: Ints,
    words: Floats,
) -> Floats:
    bags = find_bags(letters, forms, starts, extras)
    scores = class_scores(weights, utterance_rows(vocabulary, bags, words, starts, exclusive))
    found = np.empty((len(scores), classes), np.float32)
    for sentence in range(len(found)):
        if exclusive:
            for label in range(classes):
                found[sentence, label] = scores[sentence, label]
            log_softmax(found[sentence])
            continue
        cosines = _highest_cosines(words[starts[sentence] : starts[sentence + 1]], names)
        for label in range(classes):
            score = scores[sentence, label] + _NAME_WEIGHT * max(cosines[label] - _NAME_FLOOR, 0.0)
            found[sentence, label] = -np.logaddexp(0.0, _SLOPE * (_THRESHOLD - score))
    return found


@kernel
def _highest_cosines(words: Floats, names: Floats) -> Floats:
    """[class]: between its name and any of the `words`; or zero."""
    products = np.zeros((len(words), names.shape[1]), np.float32)
    add_product(products, words, words.shape[1], 1, names)
    highest = np.zeros(names.shape[1], np.float32)
    for word in range(len(words)):
        squares = 1e-12
        for value in words[word]:
            squares += value * value
        for label in range(len(highest)):
            highest[label] = max(highest[label], products[word, label] / np.sqrt(squares))
    return highest
