"""A trained HVS model, as a scorer of the lattice."""

import dataclasses
import functools
from dataclasses import dataclass

import numpy as np

from hvparse.runtime.kernel import Flags, Floats
from hvparse.semantic.data.gazetteer import Gazetteer
from hvparse.semantic.data.sentences import Sentences
from hvparse.semantic.hvs.glossary import Glossary
from hvparse.semantic.hvs.lexicon import Lexicon
from hvparse.semantic.hvs.word_model import CachedWeights, WordModel, word_weights

_LEAST_WEIGHT = np.float32(1e-37)


@dataclass(frozen=True)
class Hvs:
    """Beside a CRF that does not mix it in, it needs no lexicon and no word model."""

    glossary: Glossary
    transition_weights: Floats
    """[2, state]: for pushes, then for pops."""
    novelty_limit: float
    lexicon: Lexicon | None = None
    word_model: WordModel | None = None

    @functools.cached_property
    def transitions(self) -> Floats:
        """[2, state]"""
        return _logarithms(self.transition_weights.astype(np.float32))

    def score(self, sentences: Sentences) -> tuple[Floats, Flags]:
        """The scores [word, column], and which words are new."""
        assert self.lexicon and self.word_model
        outcomes, new = self.lexicon.observe(sentences)
        return _logarithms(word_weights(self.word_model, self._cached_weights, outcomes)), new

    def with_catalog(self, whole: Gazetteer, added: Gazetteer) -> "Hvs":
        lexicon = self.lexicon and self.lexicon.with_catalog(whole, added)
        return dataclasses.replace(self, lexicon=lexicon)

    @functools.cached_property
    def _cached_weights(self) -> CachedWeights:
        assert self.word_model
        return CachedWeights.of(self.word_model)


def _logarithms(weights: Floats) -> Floats:
    return np.asarray(np.log(np.maximum(weights, _LEAST_WEIGHT, out=weights), out=weights))
