"""The default parser's decoder: the CRF's k-best parses, reranked and calibrated.

Both stages run in one kernel, as a call from Python costs a short text more than the work does.
"""

from typing import NamedTuple

from hvparse.lattice.parses import BeamSettings, Parses, path_scores
from hvparse.runtime.kernel import Floats, Ints, Pinned, kernel
from hvparse.semantic.data.sentences import WORD, Sentences
from hvparse.semantic.decode.crf_decoder import CrfDecoder, CrfTables, Observed, decode_with_crf
from hvparse.semantic.decode.decoder import Decoder
from hvparse.semantic.decode.scored_parses import (
    CONFIDENCE,
    NOVELTY,
    PROBABILITY,
    ScoredParses,
    find_best,
)
from hvparse.semantic.rescore.calibration import Calibrator, confidence, novelties_of
from hvparse.semantic.rescore.count_features import count_feature_values
from hvparse.semantic.rescore.reranking import COLUMNS, HIDDEN, HVS, rerank
from hvparse.semantic.rescore.rescorer import Rescorer


class _RescorerTables(NamedTuple):
    hvs_transitions: Floats
    count_stacks: Ints
    count_table: Ints
    weights: Floats
    calibrator: Calibrator


class RescoringDecoder(Decoder[Observed]):
    def __init__(self, first_stage: CrfDecoder, rescorer: Rescorer) -> None:
        self.space = first_stage.space
        self.beam_settings = first_stage.beam_settings
        self.transitions = first_stage.transitions
        self.novelty_limit = rescorer.calibrator.novelty_limit
        self._first_stage = first_stage
        self._hidden = rescorer.hidden
        self._tables = _RescorerTables(
            first_stage.hvs_transitions,
            rescorer.count_features.stacks,
            rescorer.count_features.table,
            rescorer.weights,
            rescorer.calibrator,
        )
        self._decode_and_rescore = Pinned(_decode_and_rescore, first_stage.tables, self._tables)
        self._confidence = Pinned(confidence, rescorer.calibrator)

    def observe(self, sentences: Sentences) -> Observed:
        return self._first_stage.observe(sentences)

    def score(self, sentences: Sentences) -> tuple[Floats, Floats]:
        return self._first_stage.score(sentences)

    def decode(
        self,
        sentences: Sentences,
        observed: Observed,
        transitions: Floats,
        beam_settings: BeamSettings,
    ) -> ScoredParses:
        tables = self._tables
        best, brackets, probabilities, features, found = self._decode_and_rescore(
            sentences.starts,
            sentences.offsets,
            sentences.forms,
            observed,
            transitions,
            beam_settings,
        )
        parses = Parses._make(found)
        if self._hidden is not None:
            features[:, HIDDEN] = self._hidden.score(self.space.inventory, sentences, parses)
            best, brackets, probabilities = _rescore(parses, features, tables, sentences.starts)
        return ScoredParses(best, brackets, probabilities, features, parses)

    def confidence(self, probability: float, novelty: float) -> float:
        return float(self._confidence(float(probability), float(novelty)))


@kernel
def _decode_and_rescore(
    crf: CrfTables,
    tables: _RescorerTables,
    starts: Ints,
    offsets: Ints,
    forms: Ints,
    observed: Observed,
    transitions: Floats,
    beam_settings: BeamSettings,
) -> tuple[Floats, Ints, Floats, Floats, tuple[Ints | Floats, ...]]:
    """The fields of `ScoredParses`. A kernel is slow to hand a named tuple to Python."""
    parses, matches, new_words = decode_with_crf(
        crf, starts, offsets, forms, observed, transitions, beam_settings
    )
    states = crf.lattice.states
    features = count_feature_values(
        tables.count_stacks,
        tables.count_table,
        states,
        parses,
        forms[WORD],
        starts,
        matches,
        new_words,
        COLUMNS,
    )
    if observed.columns.shape[1]:
        hvs_scores = path_scores(states, tables.hvs_transitions, observed.columns, starts, parses)
        for parse, score in enumerate(hvs_scores):
            features[parse, HVS] = score
    best, brackets, probabilities = _rescore(parses, features, tables, starts)
    return best, brackets, probabilities, features, parses[:]


@kernel
def _rescore(
    parses: Parses, features: Floats, tables: _RescorerTables, starts: Ints
) -> tuple[Floats, Ints, Floats]:
    probabilities = rerank(features, tables.weights, parses.starts, parses.probabilities)
    novelties = novelties_of(features, probabilities, parses.starts, starts)
    best, brackets = find_best(parses, probabilities, novelties)
    for sentence in range(len(best)):
        probability = max(best[sentence, PROBABILITY], 0.0)
        best[sentence, CONFIDENCE] = confidence(
            tables.calibrator, probability, best[sentence, NOVELTY]
        )
    return best, brackets, probabilities
