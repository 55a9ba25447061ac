"""The emissions of a trained CRF: the sum of its scorers'."""

from typing import NamedTuple

import numpy as np

from hvparse.lattice.moves import OPENS, PARTS
from hvparse.ml.hash_table import index_of
from hvparse.runtime.kernel import Flags, Floats, Ints, kernel, subroutine
from hvparse.semantic.crf.linear import Linear, add_linear_scores
from hvparse.semantic.crf.model import Crf
from hvparse.semantic.crf.network import EMBEDDING_STEP, Network, batch_of, embed, forward
from hvparse.semantic.crf.penalties import charge_split_numbers, charge_unlisted
from hvparse.semantic.data.phrases import (
    CLASS,
    FIRST,
    LAST,
    Phrases,
    find_phrases,
    matches_between,
    merged_matches,
)
from hvparse.semantic.data.roots import root_stacks
from hvparse.semantic.data.sentences import Sentences
from hvparse.semantic.data.symbols import Inventory
from hvparse.semantic.data.units import Units
from hvparse.semantic.features.dense import dense_inputs, word_vectors
from hvparse.semantic.features.extra import find_extras
from hvparse.semantic.features.word_features import KINDS, Features, known_features

_NO_CLASSES = np.empty((0, 0), np.float32)
_WORDS_AT_ONCE = 48  # The network's activations and emissions then stay in the cache.


class Scorer(NamedTuple):
    """A CRF as kernels read it."""

    phrases: Phrases
    feature_index: Ints
    kinds: int
    """A bit for each kind of feature that it has."""
    linear: Linear
    embeddings: Ints
    network: Network
    listed: Ints
    """See `charge_unlisted`."""
    encoder_share: float
    root_classes: Ints
    """[root, (its unit, its class in the root classifier)]"""
    classifier_weight: float

    @classmethod
    def of(cls, crf: Crf, inventory: Inventory, listed: Ints, encoder_share: float) -> "Scorer":
        classes = {
            label: at for at, label in enumerate(crf.classifier.labels if crf.classifier else ())
        }
        units = Units(inventory).of_stack
        root_classes = [
            (units[stack], classes[label])
            for label, stack in root_stacks(inventory)
            if label in classes
        ]
        return cls(
            phrases=Phrases.of_entries(crf.known_values, crf.listings.entries),
            feature_index=index_of(crf.keys),
            kinds=int(np.bitwise_or.reduce(1 << (crf.keys & KINDS - 1))),
            linear=crf.linear,
            embeddings=crf.embeddings,
            network=crf.network,
            listed=listed,
            encoder_share=encoder_share,
            root_classes=np.array(root_classes, np.int64).reshape(-1, 2),
            classifier_weight=float(crf.classifier_weight),
        )


class CrfInputs(NamedTuple):
    """What Python works out for a batch. Each is empty unless the model needs it."""

    matches: Ints
    """Of typed values, and of the catalog's regular expressions."""
    extras: Ints
    word_vectors: Floats
    """[word, dimension], from the pretrained table."""
    root_log_probabilities: Floats
    """[sentence, class], from the root classifier."""


def find_inputs(crf: Crf, sentences: Sentences) -> CrfInputs:
    matches = crf.listings.other_matches(sentences)
    extras = find_extras(crf.extra_sources, sentences)
    words = word_vectors(crf.vectors, sentences)
    roots = _NO_CLASSES
    if crf.classifier:
        roots = crf.classifier.log_probabilities(sentences, extras, words)
    return CrfInputs(matches, extras, words, roots)


class BatchFeatures(NamedTuple):
    """All that the scorers read of a batch's words."""

    sparse: Features
    dense: Floats
    matches: Ints
    """Of phrases, and those of `CrfInputs`."""
    new_words: Flags


@kernel
def batch_features(scorer: Scorer, forms: Ints, starts: Ints, inputs: CrfInputs) -> BatchFeatures:
    matches = find_phrases(scorer.phrases, forms, starts)[0]
    if len(inputs.matches):
        matches = merged_matches(matches, inputs.matches)
    sparse, new_words = known_features(
        scorer.feature_index, scorer.kinds, forms, starts, matches, inputs.extras
    )
    dense = dense_inputs(inputs.word_vectors, 2 * len(scorer.network.word_projection))
    return BatchFeatures(sparse, dense, matches, new_words)


@subroutine
def end_of_group(starts: Ints, first: int) -> int:
    """Sentences are scored a few at a time. This is the one after those that go with `first`."""
    last = first + 1
    while last < len(starts) - 1 and starts[last] - starts[first] < _WORDS_AT_ONCE:
        last += 1
    return last


@kernel
def score_words(
    scorer: Scorer, forms: Ints, starts: Ints, inputs: CrfInputs, encoded: Floats
) -> Floats:
    """The emissions [word, unit, part] of a whole batch."""
    features = batch_features(scorer, forms, starts, inputs)
    emissions = zero_emissions(scorer, starts[-1])
    first = 0
    while first < len(starts) - 1:
        last = end_of_group(starts, first)
        own = emissions[starts[first] : starts[last]]
        score_group(scorer, features, inputs, encoded, first, last, own)
        first = last
    return emissions


@kernel
def zero_emissions(scorer: Scorer, words: int) -> Floats:
    return np.zeros((words, scorer.network.by_word.shape[1] // PARTS, PARTS), np.float32)


@kernel
def score_group(
    scorer: Scorer,
    features: BatchFeatures,
    inputs: CrfInputs,
    encoded: Floats,
    first: int,
    last: int,
    emissions: Floats,
) -> None:
    """Fill in the `zero_emissions` of sentences `first` to `last`.

    An encoder's emissions are mixed in, if `encoded` has any.
    """
    network = scorer.network
    first_word = features.sparse.word_starts[first]
    last_word = features.sparse.word_starts[last]
    batch = batch_of(features.sparse, features.dense, first, last)
    if len(network.layers):
        if len(scorer.linear.weights):
            add_linear_scores(scorer.linear, features.sparse, first, last, emissions)
        states = embed(network, scorer.embeddings, EMBEDDING_STEP, batch)
        no_noise = np.empty(0, np.float32)
        forward(network, states, batch.starts, no_noise, 0, emissions)

    flat = emissions.reshape(-1)
    for at, score in enumerate(encoded[first_word:last_word].reshape(-1)):
        flat[at] += scorer.encoder_share * (score - flat[at])
    for sentence in range(last - first):
        for root in range(len(scorer.root_classes)):
            unit = scorer.root_classes[root, 0]
            label = scorer.root_classes[root, 1]
            score = (
                scorer.classifier_weight * inputs.root_log_probabilities[first + sentence, label]
            )
            for word in range(batch.starts[sentence], batch.starts[sentence + 1]):
                emissions[word, unit, OPENS] += score

    if len(inputs.matches):
        charge_split_numbers(emissions, _matches_from(inputs.matches, first_word, last_word))
    if len(scorer.listed):
        matches = _matches_from(features.matches, first_word, last_word)
        new_words = features.new_words[first_word:last_word]
        charge_unlisted(emissions, matches, new_words, batch.starts, scorer.listed)


@kernel
def _matches_from(matches: Ints, first: int, last: int) -> Ints:
    """Those among words `first` to `last`, with their words counted from `first`."""
    own = matches_between(matches, first, last)
    shifted = np.empty((len(own), 3), np.int64)
    for match in range(len(own)):
        shifted[match, FIRST] = own[match, FIRST] - first
        shifted[match, LAST] = own[match, LAST] - first
        shifted[match, CLASS] = own[match, CLASS]
    return shifted
