"""What the decoders of both kinds of model share.

A decoder computes emission scores for a batch, runs Viterbi beam search over the stack lattice
(`lattice/`), and returns each sentence's k-best parses with their probabilities.
"""

import abc
import math
from collections.abc import Collection
from typing import Generic, NamedTuple, TypeVar

import numpy as np

from hvparse.errors import InputError, excerpt
from hvparse.lattice.moves import Lattice
from hvparse.lattice.parses import BeamSettings
from hvparse.runtime.kernel import Floats, Ints
from hvparse.semantic.data.sentences import Sentences
from hvparse.semantic.data.symbols import Inventory, Kind
from hvparse.semantic.decode.scored_parses import ScoredParses

_PATHS_AN_ALTERNATIVE = 5

Observed = TypeVar("Observed")


class SearchSpace(NamedTuple):
    """The paths that a decoder searches, and what makes two of them the same parse."""

    inventory: Inventory
    lattice: Lattice
    stack_flags: Ints
    """[stack, 2]: whether its words tell parses apart, as `lattice.parses.decode` takes them."""
    ordered: bool
    """Whether the order of siblings does."""


class Decoder(abc.ABC, Generic[Observed]):
    space: SearchSpace
    beam_settings: BeamSettings
    transitions: Floats
    """[2, state]: the scores of pushes, and then of pops."""
    novelty_limit: float
    """A text that is less like the training texts than this is out of scope."""

    @abc.abstractmethod
    def observe(self, sentences: Sentences) -> Observed:
        """The work that need not be done again for a wider search."""

    @abc.abstractmethod
    def score(self, sentences: Sentences) -> tuple[Floats, Floats]:
        """The CRF's emissions [word, unit, part], and the HVS model's [word, column]."""

    @abc.abstractmethod
    def decode(
        self,
        sentences: Sentences,
        observed: Observed,
        transitions: Floats,
        beam_settings: BeamSettings,
    ) -> ScoredParses:
        """Search, and give a probability to each parse that is found."""

    @abc.abstractmethod
    def confidence(self, probability: float, novelty: float) -> float:
        """The chance that a parse with this probability is right."""

    def beam_settings_for(self, alternatives: int) -> BeamSettings:
        """Wide enough to find this many other meanings."""
        beam = self.beam_settings.beam + 7 + 1.5 * math.log2(alternatives)
        return BeamSettings(beam, beam, (alternatives + 3) * _PATHS_AN_ALTERNATIVE)

    def transitions_within(self, roots: Collection[str]) -> Floats:
        """The transitions with which only these labels, or nothing in scope, can be roots."""
        inventory = self.space.inventory
        root_of = [inventory.tops[path[min(1, len(path) - 1)]] for path in inventory.stacks.paths]
        known = sorted({root.label for root in root_of if root.kind != Kind.NOTHING})
        if unknown := [root for root in roots or [""] if root not in known]:
            raise InputError(f"{excerpt(unknown[0])} is not a root; choose from {', '.join(known)}")
        allowed = np.array([root.kind == Kind.NOTHING or root.label in roots for root in root_of])
        allowed_states = allowed[inventory.stacks.stack_of_state]
        return np.where(allowed_states, self.transitions, np.float32(-np.inf))
