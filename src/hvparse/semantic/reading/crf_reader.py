"""Reading with a CRF and its judge. It is one kernel, as calls cost a short text more than work."""

from typing import NamedTuple

import numpy as np

from hvparse.lattice.moves import PARTS, Lattice
from hvparse.lattice.readings import Effort, Readings, decode, path_scores
from hvparse.semantic.crf.clues import KINDS
from hvparse.semantic.crf.listed import listed_units
from hvparse.semantic.crf.scoring import Scorer, score_words
from hvparse.semantic.crf.units import Units
from hvparse.semantic.judging.census import consult
from hvparse.semantic.judging.judge import COLUMNS, HIDDEN, HVS, Scale, confidence, weigh
from hvparse.semantic.keys import index_of
from hvparse.semantic.model import Model
from hvparse.semantic.phrases import Phrases
from hvparse.semantic.reading.candidates import CONFIDENCE, NOVELTY, SHARE, Weighed, find_leaders
from hvparse.semantic.reading.reader import Reader
from hvparse.semantic.sentences import WORD, Sentences
from hvparse.work.kernel import Floats, Ints, Pinned, kernel

_SELDOM_REPEATED = 0.05
# A network that has had a large corpus to itself shows its evidence early enough for a narrow beam.
_NARROW, _WIDE = Effort(5.5, 4.0, 24), Effort(8.0, 5.0, 24)


class Observed(NamedTuple):
    """What only Python can work out. Each is empty unless the model has that part."""

    matches: Ints
    """If the catalog has regular expressions."""
    encoded: Floats
    """[word, unit, part], from an encoder."""
    columns: Floats
    """[word, column], from the HVS model."""


_NOTHING = Observed(
    np.empty((0, 3), np.int64), np.empty((0, 0, PARTS), "f4"), np.empty((0, 0), "f4")
)


class _Tables(NamedTuple):
    lattice: Lattice
    wordings: Ints
    ordered: bool
    hvs_steps: Floats
    census_stacks: Ints
    census_table: Ints
    weights: Floats
    scale: Scale


class CrfReader(Reader[Observed]):
    def __init__(self, model: Model) -> None:
        crf, judge, encoder, inventory = model.crf, model.judge, model.encoder, model.inventory
        assert crf and judge
        units = Units(inventory).of_stack
        repeats = zip(inventory.label_paths, model.habits.repeat_weights, strict=True)
        super().__init__(model, units, {path for path, w in repeats if w < _SELDOM_REPEATED})
        self._listings, self._judge, self.novelty_limit = crf.listings, judge, judge.novelty_limit
        self._hvs_share, share = np.float32(judge.hvs_share), encoder.share if encoder else 0.0
        hvs_steps = model.hvs.steps * self._hvs_share
        self.steps = hvs_steps + crf.steps * (1 - share) + (encoder.steps * share if encoder else 0)
        self._scorer = Scorer(
            Phrases.of_entries(crf.known_values, crf.listings.entries),
            index_of(crf.keys),
            int(np.bitwise_or.reduce(1 << (crf.keys & KINDS - 1))),
            crf.linear,
            crf.vectors,
            crf.network,
            listed_units(inventory, units, model.values),
            share,
        )
        manner = self.lattice, self.builder.wordings, model.settings.ordered, hvs_steps
        self._tables = _Tables(
            *manner, judge.census.stacks, judge.census.table, judge.weights, judge.scale
        )
        self.effort = _WIDE if len(crf.linear.places) or encoder else _NARROW
        self._read = Pinned(_read)

    def observe(self, sentences: Sentences) -> Observed:
        observed, model = _NOTHING, self.model
        if self._listings.catalog.has_patterns:
            matches = self._listings.matches(self._scorer.phrases, sentences)
            observed = observed._replace(matches=matches)
        if model.encoder:
            units = self._scorer.network.by_word.shape[1] // PARTS
            observed = observed._replace(encoded=model.encoder.score(sentences, units))
        if self._hvs_share:
            columns, _ = model.hvs.score(sentences)
            columns *= self._hvs_share
            observed = Observed(observed.matches, observed.encoded, columns)
        return observed

    def score(self, sentences: Sentences) -> tuple[Floats, Floats]:
        matches, encoded, columns = self.observe(sentences)
        seen = sentences.forms, sentences.starts, matches, encoded
        return score_words(self._scorer, *seen)[0], columns

    def read(
        self, sentences: Sentences, observed: Observed, steps: Floats, effort: Effort
    ) -> Weighed:
        starts, offsets, forms, _ = sentences
        *weighed, found = self._read(
            self._scorer, self._tables, starts, offsets, forms, observed, steps, effort
        )
        readings, (judge, evidence) = Readings._make(found), (self._judge, weighed[-1])
        if judge.hidden is None:
            return Weighed._make([*weighed, readings])
        evidence[:, HIDDEN] = judge.hidden.score(self.model.inventory, sentences, readings)
        judged = _judge(readings, evidence, judge.weights, judge.scale, starts)
        return Weighed(*judged, evidence, readings)

    def confidence(self, share: float, novelty: float) -> float:
        return confidence(self._tables.scale, share, novelty)


@kernel
def _read(
    scorer: Scorer,
    tables: _Tables,
    starts: Ints,
    offsets: Ints,
    forms: Ints,
    observed: Observed,
    steps: Floats,
    effort: Effort,
) -> tuple[Floats, Ints, Floats, Floats, tuple[Ints | Floats, ...]]:
    """The fields of `Weighed`. A kernel is slow to hand a named tuple to Python."""
    lattice, wordings, ordered, hvs_steps, stacks, census, weights, scale = tables
    states, keys, columns = lattice.states, forms[WORD], observed.columns
    concepts, matches, new = score_words(scorer, forms, starts, observed.matches, observed.encoded)
    found = decode(
        lattice, steps, concepts, columns, keys, offsets, starts, wordings, ordered, effort
    )
    evidence = consult(stacks, census, states, found, keys, starts, matches, new, COLUMNS)
    if columns.shape[1]:
        for reading, score in enumerate(path_scores(states, hvs_steps, columns, starts, found)):
            evidence[reading, HVS] = score
    leaders, brackets, shares = _judge(found, evidence, weights, scale, starts)
    return leaders, brackets, shares, evidence, found[:]


@kernel
def _judge(
    readings: Readings, evidence: Floats, weights: Floats, scale: Scale, starts: Ints
) -> tuple[Floats, Ints, Floats]:
    shares, novelties = weigh(evidence, weights, readings.starts, readings.probabilities, starts)
    leaders, brackets = find_leaders(readings, shares, novelties)
    for sentence in range(len(leaders)):
        share, novelty = max(leaders[sentence, SHARE], 0.0), leaders[sentence, NOVELTY]
        leaders[sentence, CONFIDENCE] = confidence(scale, share, novelty)
    return leaders, brackets, shares
