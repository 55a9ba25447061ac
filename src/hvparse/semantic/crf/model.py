"""A trained CRF, as a scorer of the lattice."""

import functools
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from hvparse.lattice.moves import PARTS
from hvparse.semantic.crf.clues import known_clues
from hvparse.semantic.crf.linear import Linear, add_linear_scores
from hvparse.semantic.crf.listings import Listings
from hvparse.semantic.crf.network import Network, run_network
from hvparse.semantic.crf.phrases import Phrases
from hvparse.semantic.keys import index_of
from hvparse.semantic.sentences import Sentences
from hvparse.work.kernel import Flags, Floats, Ints, kernel, signed

_WORDS_AT_ONCE = 96  # The network's rows then stay in the cache.


class Sighting(NamedTuple):
    """What the CRF made of some sentences."""

    concepts: Floats
    matches: Ints
    new: Flags
    """[word]: not met in training, not listed, and not a number."""


@dataclass(frozen=True)
class Crf:
    """Its scorers were trained apart, and their weights scaled so that it takes their mean."""

    keys: Ints
    """[clue]"""
    known_values: Ints
    """Phrase entries."""
    listings: Listings
    linear: Linear
    networks: Network
    """Each array has one more axis in front, for the several networks."""
    steps: Floats

    @functools.cached_property
    def _lookups(self) -> tuple[Ints, Phrases]:
        return index_of(self.keys), Phrases.of_entries(self.known_values, self.listings.entries)

    def score(self, sentences: Sentences) -> Sighting:
        index, phrases = self._lookups
        matches = self.listings.matches(phrases, sentences)
        seen = sentences.forms, sentences.starts, matches
        concepts, new = _score(self.linear, self.networks, index, *seen)
        return Sighting(concepts, matches, new)


@kernel
def _score(
    linear: Linear, networks: Network, index: Ints, forms: Ints, starts: Ints, matches: Ints
) -> tuple[Floats, Flags]:
    (clues, new), first = known_clues(index, forms, starts, matches), 0
    scores = np.zeros((starts[-1], networks.by_word.shape[2] // PARTS, PARTS), np.float32)
    no_masks = np.empty((0, 0, 0), np.float32)
    for last in range(1, len(starts)):
        if starts[last] - starts[first] >= _WORDS_AT_ONCE or last == len(starts) - 1:
            own = scores[starts[first] : starts[last]]
            add_linear_scores(linear, clues, signed(first), last, own)
            vectors, layers, biases, by_word, by_sentence = networks
            for n in range(len(layers)):
                network = Network(vectors[n], layers[n], biases[n], by_word[n], by_sentence[n])
                run_network(network, clues, signed(first), last, no_masks, own)
            first = last
    return scores, new
