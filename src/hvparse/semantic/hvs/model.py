"""A trained HVS model, as a scorer of the lattice."""

import functools
from dataclasses import dataclass

import numpy as np

from hvparse.semantic.hvs.classes import FIRST_LISTED
from hvparse.semantic.hvs.em import Estimates
from hvparse.semantic.hvs.lexicon import Lexicon, Observations
from hvparse.semantic.hvs.word_model import word_probabilities, word_weights
from hvparse.semantic.symbols import BOTTOM, Inventory
from hvparse.work.kernel import Flags, Floats

_LEAST = np.float32(1e-37)


@dataclass(frozen=True)
class Hvs:
    lexicon: Lexicon
    estimates: Estimates
    negatives: Flags
    """[symbol, word]: the negative examples that training started from."""
    novelty_limit: float

    @functools.cached_property
    def steps(self) -> Floats:
        """[2, state]"""
        return _logarithms(self.estimates.step_weights.astype(np.float32))

    def columns(self, observed: Observations) -> Floats:
        """[word, column]"""
        return _logarithms(word_weights(self.estimates.words, observed.outcomes))

    def likeliest_words(
        self, inventory: Inventory, count: int
    ) -> dict[str, list[tuple[str, float]]]:
        likeliest = {}
        for symbol in inventory.symbols:
            if symbol != BOTTOM:
                column = 2 * inventory.tops.index(symbol)
                chances = word_probabilities(self.estimates.words, column)[FIRST_LISTED:]
                best = np.argsort(-chances, kind="stable")[:count]
                likeliest[str(symbol)] = [
                    (self.lexicon.words[word], float(chances[word]))
                    for word in best
                    if chances[word]
                ]
        return likeliest

    def negative_examples(self, inventory: Inventory) -> dict[str, list[str]]:
        return {
            str(symbol): [self.lexicon.words[word] for word in np.flatnonzero(row[FIRST_LISTED:])]
            for symbol, row in zip(inventory.symbols, self.negatives, strict=True)
            if row.any()
        }


def _logarithms(weights: Floats) -> Floats:
    return np.asarray(np.log(np.maximum(weights, _LEAST, out=weights), out=weights))
