"""Reading with the HVS model alone."""

import numpy as np

from hvparse.lattice.moves import PARTS
from hvparse.lattice.parses import BeamSettings, Parses, decode
from hvparse.runtime.kernel import Flags, Floats
from hvparse.semantic.data.sentences import WORD, Sentences
from hvparse.semantic.data.symbols import Path
from hvparse.semantic.decode.decoder import Decoder
from hvparse.semantic.hvs.novelty import novelty
from hvparse.semantic.hvs.repeats import charge_repeats
from hvparse.semantic.model import Model
from hvparse.semantic.results.candidates import ScoredParses, find_leaders


class HvsDecoder(Decoder[tuple[Floats, Flags]]):
    beam_settings = BeamSettings(20.0, 7.0, 24)  # Wide, as this model often changes its mind late.

    def __init__(self, model: Model) -> None:
        paths = model.inventory.label_paths
        super().__init__(model, np.zeros(len(paths), np.int64))
        self.transitions, self.novelty_limit = model.hvs.transitions, model.hvs.novelty_limit
        roles: dict[Path, int] = {}
        self._roles = np.array([roles.setdefault(path, len(roles)) for path in paths])
        self._repeat_weights = np.array(model.output_constraints.repeat_weights, np.float64)

    def observe(self, sentences: Sentences) -> tuple[Floats, Flags]:
        return self.model.hvs.score(sentences)

    def score(self, sentences: Sentences) -> tuple[Floats, Floats]:
        columns, _ = self.observe(sentences)
        return _no_emissions(columns), columns

    def read(
        self,
        sentences: Sentences,
        observed: tuple[Floats, Flags],
        transitions: Floats,
        beam_settings: BeamSettings,
    ) -> ScoredParses:
        (columns, new), (starts, offsets, forms, _, _), model = observed, sentences, self.model
        scores, words = (
            (transitions, _no_emissions(columns), columns),
            (forms[WORD], offsets, starts),
        )
        manner = self.builder.wordings, model.settings.ordered, beam_settings
        parses = decode(self.lattice, *scores, *words, *manner)
        depths = model.inventory.stacks.depths
        shares = charge_repeats(parses, depths, self._roles, self._repeat_weights)
        novelties = self._shares_of_new_words(sentences, parses, new)
        leaders = find_leaders(parses, shares, novelties)
        return ScoredParses(*leaders, shares, np.empty((len(shares), 0)), parses)

    def confidence(self, share: float, novelty: float) -> float:
        return min(share, 1.0)

    def _shares_of_new_words(self, sentences: Sentences, parses: Parses, new: Flags) -> Floats:
        slots, starts = self.builder.slots, sentences.starts
        shares = np.zeros(len(starts) - 1)
        for number in np.unique(np.searchsorted(starts, np.flatnonzero(new), "right") - 1):
            if (best := parses.starts[number]) < parses.starts[number + 1]:
                brackets = parses.brackets[slice(*parses.bracket_starts[best : best + 2])]
                spans = [
                    (first, last)
                    for stack, first, last in brackets[:, :3].tolist()
                    if slots[stack] and not slots[stack].closed
                ]
                shares[number] = novelty(new[starts[number] : starts[number + 1]].tolist(), spans)
        return shares


def _no_emissions(columns: Floats) -> Floats:
    return np.zeros((len(columns), 1, PARTS), np.float32)
