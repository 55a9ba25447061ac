"""What the readers of both kinds of model share. Each turns a batch into weighed readings."""

import abc
import math
from collections.abc import Collection
from typing import Any, Generic, TypeVar

import numpy as np

from hvparse.errors import InputError, excerpt
from hvparse.lattice.parses import BeamSettings
from hvparse.runtime.kernel import Floats, Ints
from hvparse.semantic.data.sentences import Sentences
from hvparse.semantic.data.symbols import Kind, Path
from hvparse.semantic.model import Model
from hvparse.semantic.results.candidates import ScoredParses
from hvparse.semantic.slots.building import MeaningBuilder

_PATHS_AN_ALTERNATIVE = 5

Observed = TypeVar("Observed")


class Decoder(abc.ABC, Generic[Observed]):
    beam_settings: BeamSettings
    transitions: Floats
    novelty_limit: float

    def __init__(self, model: Model, units: Ints, once: Collection[Path] = ()) -> None:
        self.model = model
        self.builder = MeaningBuilder(model.inventory, model.values, model.defaults, once)
        self.lattice = model.output_constraints.lattice(model.inventory, model.settings, units)

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.model,)

    @abc.abstractmethod
    def observe(self, sentences: Sentences) -> Observed:
        """The work that need not be done again for a wider search."""

    @abc.abstractmethod
    def score(self, sentences: Sentences) -> tuple[Floats, Floats]:
        """The concepts and columns that the lattice reads."""

    @abc.abstractmethod
    def read(
        self,
        sentences: Sentences,
        observed: Observed,
        transitions: Floats,
        beam_settings: BeamSettings,
    ) -> ScoredParses:
        """Search, and weigh the readings that are found."""

    @abc.abstractmethod
    def confidence(self, share: float, novelty: float) -> float:
        """The chance that a reading with this share is right."""

    def beam_settings_for(self, alternatives: int) -> BeamSettings:
        beam = self.beam_settings.beam + 7 + 1.5 * math.log2(alternatives)
        return BeamSettings(beam, beam, (alternatives + 3) * _PATHS_AN_ALTERNATIVE)

    def transitions_within(self, roots: Collection[str]) -> Floats:
        """The steps with which only these labels, or nothing in scope, can be roots."""
        inventory = self.model.inventory
        root_of = [inventory.tops[path[min(1, len(path) - 1)]] for path in inventory.stacks.paths]
        known = sorted({root.label for root in root_of if root.kind != Kind.NOTHING})
        if unknown := [root for root in roots or [""] if root not in known]:
            raise InputError(f"{excerpt(unknown[0])} is not a root; choose from {', '.join(known)}")
        allowed = np.array([root.kind == Kind.NOTHING or root.label in roots for root in root_of])
        return np.where(
            allowed[inventory.stacks.stack_of_state], self.transitions, np.float32(-np.inf)
        )
