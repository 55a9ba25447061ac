"""Each word's likely tags, by logistic regression on its spelling and its neighbours."""

import functools
import math
from dataclasses import dataclass

import numpy as np

from hvparse.ml.hash_table import index_of, positions_of, replace_by_positions
from hvparse.ml.hashing import mix
from hvparse.ml.optimisers import adagrad_rate
from hvparse.runtime.kernel import Floats, Ints, kernel
from hvparse.syntax.spelling import COLUMNS

# An attribute is of the word itself, or of the word at an offset.
_FEATURES = """word, lower, shape, kind, tail, length kind, prefix1, prefix2, prefix3, prefix5,
    suffix1, suffix2, suffix3, suffix4, suffix5, suffix2 kind, noun, verb, noun verb, kind kind@-1,
    lower@-1, lower@1, lower@-2, lower@2, suffix3@-1, suffix3@1, suffix2@-1, suffix2@1, shape@-1,
    shape@1, lower lower@-1, lower lower@1, suffix2 lower@-1, suffix2 lower@1, verb@1 noun@1,
    verb@-1 noun@-1"""
_LOWER = 1  # This feature is kept even for a word that occurs once.
_EPOCHS = 5
_RATE = 0.4
_DROPOUT = 0.3
_LEAST_WEIGHT = 0.1  # Most features never reach this, and are not kept.
_CONFIDENT = -0.002  # A word whose tag has a higher log-probability takes no step.


def _compile(features: str) -> Ints:
    """[feature, 2, (column, offset)]. A feature of one attribute has it twice."""
    parts = [[name.partition("@") for name in each.split()] for each in features.split(",")]
    pairs = [[(COLUMNS[name], int(offset or 0)) for name, _, offset in own] for own in parts]
    return np.array([(own[0], own[-1]) for own in pairs])


_TEMPLATES = _compile(_FEATURES)


@dataclass(frozen=True, eq=False)
class Tagger:
    keys: Ints  # [feature], ascending.
    weights: Floats  # [feature, tag]

    @functools.cached_property
    def _table(self) -> Ints:
        return index_of(self.keys)

    def log_probabilities(self, spellings: Ints) -> Floats:
        """[word, tag] for one sentence."""
        keys = _feature_keys(spellings, np.array([0, len(spellings)]), _TEMPLATES)
        return _predict(positions_of(self._table, keys).astype(np.int32), self.weights)


def train_tagger(
    spellings: Ints, starts: Ints, tags: Ints, tag_count: int, random: np.random.Generator
) -> Tagger:
    """spellings and tags are of the words of sentences that begin at `starts`."""
    kept, features = _number_features(spellings, starts)
    weights = np.zeros((len(kept), tag_count), np.float32)
    squares = np.ones(len(weights), np.float32)
    for _ in range(_EPOCHS):
        dropped = random.random(features.shape, np.float32) < _DROPOUT
        order = random.permutation(len(tags))
        _fit_epoch(np.where(dropped, -1, features), tags, order, weights, squares)
    useful = np.maximum(weights.max(axis=1), -weights.min(axis=1)) > _LEAST_WEIGHT  # With no copy.
    return Tagger(kept[useful], weights[useful] * np.float32(1 - _DROPOUT))


def _number_features(spellings: Ints, starts: Ints) -> tuple[Ints, Ints]:
    """The keys that get weights, ascending, and [word, feature]: each one's place there, or -1."""
    keys = _feature_keys(spellings, starts, _TEMPLATES)
    # A template at a time, which takes far less memory.
    counted = (np.unique(of_template, return_counts=True) for of_template in keys.T)
    repeated = [distinct[counts > 1] for distinct, counts in counted]
    kept = np.union1d(np.concatenate(repeated), keys[:, _LOWER])
    replace_by_positions(index_of(kept), keys.reshape(-1))
    return kept, keys.astype(np.int32)


@kernel
def _feature_keys(spellings: Ints, starts: Ints, templates: Ints) -> Ints:
    """[word, feature]"""
    keys = np.empty((len(spellings), len(templates)), np.int64)
    for sentence in range(len(starts) - 1):
        start = starts[sentence]
        end = starts[sentence + 1]
        for word in range(start, end):
            for feature in range(len(templates)):
                key = np.int64(feature)
                for part in range(2):
                    column = templates[feature, part, 0]
                    other = word + templates[feature, part, 1]
                    value = spellings[other, column] if start <= other < end else np.int64(0)
                    key = mix(key, value)
                keys[word, feature] = key
    return keys


@kernel
def _log_softmax(features: Ints, weights: Floats, scores: Floats) -> None:
    """features: one word's rows of `weights`, or -1; scores: [tag], overwritten."""
    scores[:] = 0
    for feature in features:
        if feature >= 0:
            for tag in range(len(scores)):
                scores[tag] += weights[feature, tag]
    peak = scores.max()
    mass = 0.0
    for score in scores:
        mass += math.exp(score - peak)
    scores -= peak + np.float32(math.log(mass))


@kernel
def _predict(features: Ints, weights: Floats) -> Floats:
    scores = np.empty((len(features), weights.shape[1]), np.float32)
    for word in range(len(features)):
        _log_softmax(features[word], weights, scores[word])
    return scores


@kernel
def _fit_epoch(features: Ints, tags: Ints, order: Ints, weights: Floats, squares: Floats) -> None:
    """One epoch of AdaGrad, with one rate for all of a feature's weights."""
    gradients = np.empty(weights.shape[1], np.float32)
    for word in order:
        _log_softmax(features[word], weights, gradients)
        if gradients[tags[word]] > _CONFIDENT:
            continue
        squared_norm = 0.0
        for tag in range(len(gradients)):
            gradients[tag] = math.exp(gradients[tag]) - (tag == tags[word])
            squared_norm += gradients[tag] ** 2
        for feature in features[word]:
            if feature >= 0:
                rate = adagrad_rate(squares, feature, squared_norm, _RATE)
                for tag in range(len(gradients)):
                    weights[feature, tag] -= rate * gradients[tag]
