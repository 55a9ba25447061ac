"""Decoding with the HVS model alone."""

from collections.abc import Sequence

import numpy as np

from hvparse.lattice.moves import PARTS
from hvparse.lattice.parses import BeamSettings, Parses, decode
from hvparse.runtime.kernel import Flags, Floats
from hvparse.semantic.data.sentences import LITERAL, Sentences
from hvparse.semantic.data.symbols import Path
from hvparse.semantic.decode.decoder import Decoder, SearchSpace
from hvparse.semantic.decode.scored_parses import ScoredParses, find_best
from hvparse.semantic.hvs.confidence import charge_repeats, novelty
from hvparse.semantic.hvs.model import Hvs


class HvsDecoder(Decoder[tuple[Floats, Flags]]):
    beam_settings = BeamSettings(20.0, 7.0, 24)  # Wide, as this model often changes its mind late.

    def __init__(
        self,
        space: SearchSpace,
        hvs: Hvs,
        repeat_weights: Sequence[float],
        is_open_slot: Sequence[bool],
    ) -> None:
        """The last two are [stack]. New words are expected in an open slot."""
        self.space = space
        self.transitions = hvs.transitions
        self.novelty_limit = hvs.novelty_limit
        self._hvs = hvs
        self._repeat_weights = np.array(repeat_weights, np.float64)
        self._is_open_slot = is_open_slot
        roles: dict[Path, int] = {}
        paths = space.inventory.label_paths
        self._roles = np.array([roles.setdefault(path, len(roles)) for path in paths])

    def observe(self, sentences: Sentences) -> tuple[Floats, Flags]:
        return self._hvs.score(sentences)

    def score(self, sentences: Sentences) -> tuple[Floats, Floats]:
        columns, _ = self.observe(sentences)
        return _no_emissions(columns), columns

    def decode(
        self,
        sentences: Sentences,
        observed: tuple[Floats, Flags],
        transitions: Floats,
        beam_settings: BeamSettings,
    ) -> ScoredParses:
        columns, new_words = observed
        space = self.space
        parses = decode(
            space.lattice,
            transitions,
            _no_emissions(columns),
            columns,
            sentences.forms[LITERAL],
            sentences.offsets,
            sentences.starts,
            space.stack_flags,
            space.ordered,
            beam_settings,
        )
        depths = space.inventory.stacks.depths
        probabilities = charge_repeats(parses, depths, self._roles, self._repeat_weights)
        novelties = self._novelties(sentences, parses, new_words)
        best, brackets = find_best(parses, probabilities, novelties)
        no_features = np.empty((len(probabilities), 0))
        return ScoredParses(best, brackets, probabilities, no_features, parses)

    def confidence(self, probability: float, novelty: float) -> float:
        return min(probability, 1.0)

    def _novelties(self, sentences: Sentences, parses: Parses, new_words: Flags) -> Floats:
        """[sentence]: the share of its words that are new."""
        starts = sentences.starts
        novelties = np.zeros(len(starts) - 1)
        for number in np.unique(np.searchsorted(starts, np.flatnonzero(new_words), "right") - 1):
            best = parses.starts[number]
            if best < parses.starts[number + 1]:
                brackets = parses.brackets[slice(*parses.bracket_starts[best : best + 2])]
                open_values = [
                    (first, last)
                    for stack, first, last in brackets[:, :3].tolist()
                    if self._is_open_slot[stack]
                ]
                own = new_words[starts[number] : starts[number + 1]]
                novelties[number] = novelty(own.tolist(), open_values)
        return novelties


def _no_emissions(columns: Floats) -> Floats:
    return np.zeros((len(columns), 1, PARTS), np.float32)
