"""Reading with a CRF and its judge. It is one kernel, as calls cost a short text more than work."""

from typing import NamedTuple

import numpy as np

from hvparse.lattice.moves import PARTS, Lattice
from hvparse.lattice.parses import BeamSettings, Parses, decode, path_scores
from hvparse.ml.hash_table import index_of
from hvparse.runtime.kernel import Floats, Ints, Pinned, kernel
from hvparse.semantic.crf.listed import listed_units
from hvparse.semantic.crf.scoring import Scorer, score_words
from hvparse.semantic.data.phrases import Phrases
from hvparse.semantic.data.sentences import WORD, Sentences
from hvparse.semantic.data.units import Units
from hvparse.semantic.decode.decoder import Decoder
from hvparse.semantic.features.word_features import KINDS
from hvparse.semantic.model import Model
from hvparse.semantic.rescore.count_features import count_feature_values
from hvparse.semantic.rescore.rescorer import COLUMNS, HIDDEN, HVS, Scale, confidence, weigh
from hvparse.semantic.results.candidates import (
    CONFIDENCE,
    NOVELTY,
    SHARE,
    ScoredParses,
    find_leaders,
)

_SELDOM_REPEATED = 0.05
# A network that has had a large corpus to itself shows its evidence early enough for a narrow beam.
_NARROW, _WIDE = BeamSettings(5.5, 4.0, 24), BeamSettings(8.0, 5.0, 24)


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
    hvs_transitions: Floats
    count_stacks: Ints
    count_table: Ints
    weights: Floats
    scale: Scale


class CrfDecoder(Decoder[Observed]):
    def __init__(self, model: Model) -> None:
        crf, rescorer, encoder, inventory = (
            model.crf,
            model.rescorer,
            model.encoder,
            model.inventory,
        )
        assert crf and rescorer
        units = Units(inventory).of_stack
        repeats = zip(inventory.label_paths, model.output_constraints.repeat_weights, strict=True)
        super().__init__(model, units, {path for path, w in repeats if w < _SELDOM_REPEATED})
        self._listings, self._rescorer, self.novelty_limit = (
            crf.listings,
            rescorer,
            rescorer.novelty_limit,
        )
        self._hvs_share, share = np.float32(rescorer.hvs_share), encoder.share if encoder else 0.0
        hvs_transitions = model.hvs.transitions * self._hvs_share
        self.transitions = (
            hvs_transitions
            + crf.transitions * (1 - share)
            + (encoder.transitions * share if encoder else 0)
        )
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
        manner = self.lattice, self.builder.wordings, model.settings.ordered, hvs_transitions
        self._tables = _Tables(
            *manner,
            rescorer.count_features.stacks,
            rescorer.count_features.table,
            rescorer.weights,
            rescorer.scale,
        )
        self.beam_settings = _WIDE if len(crf.linear.places) or encoder else _NARROW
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
        self,
        sentences: Sentences,
        observed: Observed,
        transitions: Floats,
        beam_settings: BeamSettings,
    ) -> ScoredParses:
        starts, offsets, forms, _, _ = sentences
        *scored, found = self._read(
            self._scorer, self._tables, starts, offsets, forms, observed, transitions, beam_settings
        )
        parses, (rescorer, evidence) = Parses._make(found), (self._rescorer, scored[-1])
        if rescorer.hidden is None:
            return ScoredParses._make([*scored, parses])
        evidence[:, HIDDEN] = rescorer.hidden.score(self.model.inventory, sentences, parses)
        rescored = _rescorer(parses, evidence, rescorer.weights, rescorer.scale, starts)
        return ScoredParses(*rescored, evidence, parses)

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
    transitions: Floats,
    beam_settings: BeamSettings,
) -> tuple[Floats, Ints, Floats, Floats, tuple[Ints | Floats, ...]]:
    """The fields of `Weighed`. A kernel is slow to hand a named tuple to Python."""
    lattice, wordings, ordered, hvs_transitions, stacks, count_features, weights, scale = tables
    states, keys, columns = lattice.states, forms[WORD], observed.columns
    emissions, matches, new = score_words(scorer, forms, starts, observed.matches, observed.encoded)
    found = decode(
        lattice,
        transitions,
        emissions,
        columns,
        keys,
        offsets,
        starts,
        wordings,
        ordered,
        beam_settings,
    )
    evidence = count_feature_values(
        stacks, count_features, states, found, keys, starts, matches, new, COLUMNS
    )
    if columns.shape[1]:
        for parse, score in enumerate(path_scores(states, hvs_transitions, columns, starts, found)):
            evidence[parse, HVS] = score
    leaders, brackets, shares = _rescorer(found, evidence, weights, scale, starts)
    return leaders, brackets, shares, evidence, found[:]


@kernel
def _rescorer(
    parses: Parses, evidence: Floats, weights: Floats, scale: Scale, starts: Ints
) -> tuple[Floats, Ints, Floats]:
    shares, novelties = weigh(evidence, weights, parses.starts, parses.probabilities, starts)
    leaders, brackets = find_leaders(parses, shares, novelties)
    for sentence in range(len(leaders)):
        share, novelty = max(leaders[sentence, SHARE], 0.0), leaders[sentence, NOVELTY]
        leaders[sentence, CONFIDENCE] = confidence(scale, share, novelty)
    return leaders, brackets, shares
