"""From a batch of texts to their weighed readings. All of it happens in kernels."""

from collections.abc import Collection
from typing import NamedTuple

import numpy as np

from hvparse.errors import InputError, excerpt
from hvparse.lattice.moves import PARTS
from hvparse.lattice.readings import Effort, Readings, decode, path_scores
from hvparse.semantic.building import MeaningBuilder
from hvparse.semantic.crf.listed import charge_unlisted, listed_units
from hvparse.semantic.crf.units import Units
from hvparse.semantic.hvs.novelty import novelty
from hvparse.semantic.hvs.repeats import charge_repeats
from hvparse.semantic.judging.census import consult
from hvparse.semantic.judging.judge import COLUMNS, HIDDEN, HVS, Judge, weigh
from hvparse.semantic.model import Model
from hvparse.semantic.sentences import WORD, Sentences
from hvparse.semantic.symbols import Kind, Path
from hvparse.work.kernel import Flags, Floats, Ints

# The CRF is trained to suit a narrow beam; the HVS model often changes its mind late.
_CRF_EFFORT, _HVS_EFFORT = Effort(8.0, 5.0, 24), Effort(20.0, 7.0, 24)
_PATHS_AN_ALTERNATIVE = 8
_SELDOM_REPEATED = 0.05


class Scores(NamedTuple):
    """The three arrays that the lattice reads, and what was seen on the way."""

    steps: Floats
    concepts: Floats
    columns: Floats
    matches: Ints
    new: Flags
    """[word]"""


class Weighed(NamedTuple):
    readings: Readings
    shares: Floats
    """[reading]: its probability, before calibration."""
    novelties: Floats
    """[sentence]"""
    evidence: Floats
    """[reading, column], if there is a judge."""


class Reader:
    def __init__(self, model: Model) -> None:
        self.model, inventory = model, model.inventory
        weights = zip(inventory.label_paths, model.habits.repeat_weights, strict=True)
        once = {path for path, weight in weights if weight < _SELDOM_REPEATED and model.crf}
        self.builder = MeaningBuilder(inventory, model.values, model.defaults, once)
        units = Units(inventory).of_stack * (model.crf is not None)
        self.lattice = model.habits.lattice(inventory, model.settings, units)
        self._listed = listed_units(inventory, units, model.values)
        self.novelty_limit = (model.judge or model.hvs).novelty_limit
        self._hvs_share = np.float32(model.judge.hvs_share if model.judge else 1)
        self.steps: Floats = model.hvs.steps * self._hvs_share
        if model.crf:
            share = model.encoder.share if model.encoder else 0
            self.steps += model.crf.steps * (1 - share)
        if model.encoder:
            self.steps += model.encoder.steps * share
        roles: dict[Path, int] = {}
        self._roles = np.array([roles.setdefault(p, len(roles)) for p in inventory.label_paths])
        self._repeat_weights = np.array(model.habits.repeat_weights, np.float64)

    def effort(self, alternatives: int = 0) -> Effort:
        usual = _CRF_EFFORT if self.model.crf else _HVS_EFFORT
        if not alternatives:
            return usual
        beam = min(usual.beam + 8 + alternatives, 40.0)
        return Effort(beam, beam, usual.paths + alternatives * _PATHS_AN_ALTERNATIVE)

    def steps_within(self, roots: Collection[str]) -> Floats:
        """The steps with which only these labels, or nothing in scope, can be roots."""
        inventory = self.model.inventory
        root_of = [inventory.tops[path[min(1, len(path) - 1)]] for path in inventory.stacks.paths]
        known = sorted({root.label for root in root_of if root.kind != Kind.NOTHING})
        if unknown := [root for root in roots or [""] if root not in known]:
            raise InputError(f"{excerpt(unknown[0])} is not a root; choose from {', '.join(known)}")
        allowed = np.array([root.kind == Kind.NOTHING or root.label in roots for root in root_of])
        return np.where(allowed[inventory.stacks.stack_of_state], self.steps, np.float32(-np.inf))

    def score(self, sentences: Sentences, steps: Floats | None = None) -> Scores:
        crf, hvs, words = self.model.crf, self.model.hvs, sentences.forms.shape[1]
        steps = self.steps if steps is None else steps
        columns = np.empty((words, 0), np.float32)
        if self._hvs_share:
            columns, new = hvs.score(sentences)
            columns *= self._hvs_share
        if crf is None:
            nothing = np.zeros((words, 1, PARTS), np.float32)
            return Scores(steps, nothing, columns, np.empty((0, 3), np.int64), new)
        concepts, matches, new = crf.score(sentences)
        if self.model.encoder:
            self.model.encoder.mix_into(concepts, sentences)
        if len(self._listed):
            charge_unlisted(concepts, matches, new, sentences.starts, self._listed)
        return Scores(steps, concepts, columns, matches, new)

    def weigh(self, sentences: Sentences, scores: Scores, effort: Effort) -> Weighed:
        model, keys = self.model, sentences.forms[WORD]
        manner = self.builder.wordings, model.settings.ordered, effort
        readings = decode(
            self.lattice, *scores[:3], keys, sentences.offsets, sentences.starts, *manner
        )
        if model.judge is None:
            depths = model.inventory.stacks.depths
            shares = charge_repeats(readings, depths, self._roles, self._repeat_weights)
            novelties = self._shares_of_new_words(sentences, readings, scores.new)
            return Weighed(readings, shares, novelties, np.empty((0, COLUMNS)))
        return self._judged(model.judge, sentences, scores, readings)

    def _judged(
        self, judge: Judge, sentences: Sentences, scores: Scores, readings: Readings
    ) -> Weighed:
        states, starts = self.lattice.states, sentences.starts
        paths = readings.starts, readings.path_starts, readings.paths
        seen = sentences.forms[WORD], starts, scores.matches
        evidence = consult(judge.census, states, *paths, *seen, scores.new, COLUMNS)
        if self._hvs_share:
            steps = self.model.hvs.steps * self._hvs_share
            evidence[:, HVS] = path_scores(states, steps, scores.columns, starts, readings)
        if judge.hidden is not None:
            evidence[:, HIDDEN] = judge.hidden.score(self.model.inventory, sentences, readings)
        weighed = weigh(evidence, judge.weights, readings.starts, readings.probabilities, starts)
        return Weighed(readings, *weighed, evidence)

    def _shares_of_new_words(self, sentences: Sentences, readings: Readings, new: Flags) -> Floats:
        shares, slots, starts = (
            np.zeros(len(sentences.starts) - 1),
            self.builder.slots,
            sentences.starts,
        )
        for number in np.unique(np.searchsorted(starts, np.flatnonzero(new), "right") - 1):
            if (best := readings.starts[number]) < readings.starts[number + 1]:
                brackets = readings.brackets[slice(*readings.bracket_starts[best : best + 2])]
                spans = [
                    (a, b)
                    for s, a, b in brackets[:, :3].tolist()
                    if slots[s] and not slots[s].closed
                ]
                shares[number] = novelty(new[starts[number] : starts[number + 1]].tolist(), spans)
        return shares
