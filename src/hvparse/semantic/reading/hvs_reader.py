"""Reading with the HVS model alone."""

import numpy as np

from hvparse.lattice.moves import PARTS
from hvparse.lattice.readings import Effort, Readings, decode
from hvparse.semantic.hvs.novelty import novelty
from hvparse.semantic.hvs.repeats import charge_repeats
from hvparse.semantic.model import Model
from hvparse.semantic.reading.candidates import Weighed, find_leaders
from hvparse.semantic.reading.reader import Reader
from hvparse.semantic.sentences import WORD, Sentences
from hvparse.semantic.symbols import Path
from hvparse.work.kernel import Flags, Floats


class HvsReader(Reader[tuple[Floats, Flags]]):
    effort = Effort(20.0, 7.0, 24)  # Wide, as this model often changes its mind late.

    def __init__(self, model: Model) -> None:
        paths = model.inventory.label_paths
        super().__init__(model, np.zeros(len(paths), np.int64))
        self.steps, self.novelty_limit = model.hvs.steps, model.hvs.novelty_limit
        roles: dict[Path, int] = {}
        self._roles = np.array([roles.setdefault(path, len(roles)) for path in paths])
        self._repeat_weights = np.array(model.habits.repeat_weights, np.float64)

    def observe(self, sentences: Sentences) -> tuple[Floats, Flags]:
        return self.model.hvs.score(sentences)

    def score(self, sentences: Sentences) -> tuple[Floats, Floats]:
        columns, _ = self.observe(sentences)
        return _no_concepts(columns), columns

    def read(
        self, sentences: Sentences, observed: tuple[Floats, Flags], steps: Floats, effort: Effort
    ) -> Weighed:
        (columns, new), (starts, offsets, forms, _), model = observed, sentences, self.model
        scores, words = (steps, _no_concepts(columns), columns), (forms[WORD], offsets, starts)
        manner = self.builder.wordings, model.settings.ordered, effort
        readings = decode(self.lattice, *scores, *words, *manner)
        depths = model.inventory.stacks.depths
        shares = charge_repeats(readings, depths, self._roles, self._repeat_weights)
        novelties = self._shares_of_new_words(sentences, readings, new)
        leaders = find_leaders(readings, shares, novelties)
        return Weighed(*leaders, shares, np.empty((len(shares), 0)), readings)

    def confidence(self, share: float, novelty: float) -> float:
        return min(share, 1.0)

    def _shares_of_new_words(self, sentences: Sentences, readings: Readings, new: Flags) -> Floats:
        slots, starts = self.builder.slots, sentences.starts
        shares = np.zeros(len(starts) - 1)
        for number in np.unique(np.searchsorted(starts, np.flatnonzero(new), "right") - 1):
            if (best := readings.starts[number]) < readings.starts[number + 1]:
                brackets = readings.brackets[slice(*readings.bracket_starts[best : best + 2])]
                spans = [
                    (first, last)
                    for stack, first, last in brackets[:, :3].tolist()
                    if slots[stack] and not slots[stack].closed
                ]
                shares[number] = novelty(new[starts[number] : starts[number + 1]].tolist(), spans)
        return shares


def _no_concepts(columns: Floats) -> Floats:
    return np.zeros((len(columns), 1, PARTS), np.float32)
