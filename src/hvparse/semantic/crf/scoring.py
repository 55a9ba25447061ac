"""The emissions of a trained CRF: the sum of its scorers'."""

from typing import NamedTuple

import numpy as np

from hvparse.lattice.moves import OPENS, PARTS
from hvparse.ml.hash_table import index_of
from hvparse.runtime.kernel import Flags, Floats, Ints, kernel
from hvparse.semantic.crf.linear import Linear, add_linear_scores
from hvparse.semantic.crf.model import Crf
from hvparse.semantic.crf.network import EMBEDDING_STEP, Network, batch_of, embed, forward
from hvparse.semantic.crf.penalties import charge_split_numbers, charge_unlisted
from hvparse.semantic.data.phrases import Phrases, find_phrases, merged_matches
from hvparse.semantic.data.roots import root_stacks
from hvparse.semantic.data.sentences import Sentences
from hvparse.semantic.data.symbols import Inventory
from hvparse.semantic.data.units import Units
from hvparse.semantic.features.dense import dense_inputs, word_vectors
from hvparse.semantic.features.extra import find_extras
from hvparse.semantic.features.word_features import KINDS, known_features

_NO_CLASSES = np.empty((0, 0), np.float32)
_WORDS_AT_ONCE = 48  # The network's activations then stay in the cache.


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
    extras = find_extras(crf.extra_sources, sentences, crf.listings)
    words = word_vectors(crf.vectors, sentences)
    roots = _NO_CLASSES
    if crf.classifier:
        roots = crf.classifier.log_probabilities(sentences, extras, words)
    return CrfInputs(matches, extras, words, roots)


@kernel
def score_words(
    scorer: Scorer, forms: Ints, starts: Ints, inputs: CrfInputs, encoded: Floats
) -> tuple[Floats, Ints, Flags]:
    """The emissions [word, unit, part], the phrase matches, and the new words.

    An encoder's emissions are mixed in, if `encoded` has any.
    """
    matches = find_phrases(scorer.phrases, forms, starts)[0]
    if len(inputs.matches):
        matches = merged_matches(matches, inputs.matches)
    features, new = known_features(
        scorer.feature_index, scorer.kinds, forms, starts, matches, inputs.extras
    )
    network = scorer.network
    emissions = np.zeros((starts[-1], network.by_word.shape[1] // PARTS, PARTS), np.float32)
    no_noise = np.empty(0, np.float32)
    dense = dense_inputs(
        inputs.word_vectors,
        starts,
        2 * len(network.word_projection),
        2 * len(network.utterance_projection),
    )
    first = 0
    for last in range(1, len(starts) if len(network.layers) else 0):
        if starts[last] - starts[first] >= _WORDS_AT_ONCE or last == len(starts) - 1:
            own = emissions[starts[first] : starts[last]]
            if len(scorer.linear.weights):
                add_linear_scores(scorer.linear, features, first, last, own)
            batch = batch_of(features, dense, first, last)
            states = embed(network, scorer.embeddings, EMBEDDING_STEP, batch)
            forward(network, states, batch.starts, no_noise, 0, own)
            first = last
    flat = emissions.reshape(-1)
    for at, score in enumerate(encoded.reshape(-1)):
        flat[at] += scorer.encoder_share * (score - flat[at])
    for sentence in range(len(inputs.root_log_probabilities)):
        log_probabilities = inputs.root_log_probabilities[sentence]
        for root in range(len(scorer.root_classes)):
            unit = scorer.root_classes[root, 0]
            score = scorer.classifier_weight * log_probabilities[scorer.root_classes[root, 1]]
            for word in range(starts[sentence], starts[sentence + 1]):
                emissions[word, unit, OPENS] += score
    charge_split_numbers(emissions, inputs.matches)
    if len(scorer.listed):
        charge_unlisted(emissions, matches, new, starts, scorer.listed)
    return emissions, matches, new
