"""From a batch of texts to their results: decoding, and building the best meanings."""

import functools
import logging
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from hvparse.runtime.kernel import Floats
from hvparse.semantic.data.sentences import Sentences
from hvparse.semantic.data.settings import MAX_WORDS, excess
from hvparse.semantic.data.units import Units
from hvparse.semantic.decode.crf_decoder import CrfDecoder
from hvparse.semantic.decode.decoder import Decoder, SearchSpace
from hvparse.semantic.decode.hvs_decoder import HvsDecoder
from hvparse.semantic.decode.scored_parses import ScoredParses
from hvparse.semantic.doubt.checker import CheckedResults, CoverageChecker
from hvparse.semantic.doubt.commands import split_commands
from hvparse.semantic.doubt.reporting import limited, stretches
from hvparse.semantic.doubt.rewording import correct_typos, drop_harmless_words
from hvparse.semantic.model import Model
from hvparse.semantic.rescore.rescoring_decoder import RescoringDecoder
from hvparse.semantic.results.candidates import Candidates
from hvparse.semantic.slots.building import MeaningBuilder
from hvparse.trees.examples import Alternative, Refusal, Result
from hvparse.trees.meaning import Meaning
from hvparse.trees.utterance import Utterance

_log = logging.getLogger("hvparse")
_NOTHING = Meaning()
_SELDOM_REPEATED = 0.05
_NEW_IN_CLOSED_SLOT = 0.6  # On confidence: such a slot has mostly swallowed words of another kind.
_TINY = 1e-300


class Request(NamedTuple):
    """The options of a parse, once they are checked."""

    nbest: int
    min_confidence: float
    max_roots: int | None
    transitions: Floats
    """The decoder's, less those that the allowed roots rule out."""


class TextParser:
    """Parses each utterance's own text. It holds no state that parsing changes."""

    def __init__(self, model: Model) -> None:
        self.model = model
        self.builder = _builder_for(model)
        self.decoder = _decoder_for(model, self.builder)
        self.checker = None
        if model.doubt and model.crf:
            self.checker = CoverageChecker(
                model.doubt, model.inventory, model.crf.vectors, model.schema
            )

    def results(self, utterances: Sequence[Utterance], request: Request) -> list[Result]:
        checked = self._without_harmless_words(utterances, request)
        results = checked.results
        if checked.findings:
            best_only = request._replace(nbest=1) if request.nbest > 1 else request
            parse = functools.partial(self._without_harmless_words, request=best_only)
            split_commands(parse, utterances, checked, request.nbest)
        if request.max_roots:
            return [limited(result, request.max_roots) for result in results]
        return results

    def _without_harmless_words(
        self, utterances: Sequence[Utterance], request: Request
    ) -> CheckedResults:
        checked = self._with_typos_corrected(utterances, request)
        if checked.findings:
            parse = functools.partial(self._with_typos_corrected, request=request)
            drop_harmless_words(parse, utterances, checked)
        return checked

    def _with_typos_corrected(
        self, utterances: Sequence[Utterance], request: Request
    ) -> CheckedResults:
        checked = self._parse_once(utterances, (), request)
        if checked.typos:
            correct_typos(functools.partial(self._parse_once, request=request), utterances, checked)
        return checked

    def _parse_once(
        self,
        utterances: Sequence[Utterance],
        corrections: Sequence[Mapping[str, str]],
        request: Request,
    ) -> CheckedResults:
        """`corrections` [utterance], if there are any, are words for the scorers to see instead."""
        sentences = self.model.values.preprocessor(within_limits(utterances))
        if corrections:
            by_sentence = zip(sentences.words(), corrections, strict=True)
            sentences = sentences.seen_as(
                [own.get(word, word) for words, own in by_sentence for word in words]
            )
        decoder = self.decoder
        observed = decoder.observe(sentences)
        scored = decoder.decode(sentences, observed, request.transitions, decoder.beam_settings)
        others = None
        if request.nbest > 1:  # A search of its own, so that alternatives change no answer.
            wide_beam = decoder.beam_settings_for(request.nbest - 1)
            wider = decoder.decode(sentences, observed, request.transitions, wide_beam)
            others = self._candidates(sentences, wider)
        results = self._built(utterances, sentences, scored, others, request.nbest)
        if self.checker:
            return self.checker.lower_confidences(sentences, observed.inputs, scored, results)
        return CheckedResults(results, {}, {})

    def _candidates(self, sentences: Sentences, scored: ScoredParses) -> Candidates:
        return Candidates(self.builder, self.model.settings.ordered, sentences, scored)

    def _built(
        self,
        utterances: Sequence[Utterance],
        sentences: Sentences,
        scored: ScoredParses,
        others: Candidates | None,
        nbest: int,
    ) -> list[Result]:
        """The results of the best parses, with alternatives from the `others`."""
        build = self.builder.build
        novelty_limit = self.decoder.novelty_limit
        all_brackets = scored.brackets.tolist()
        candidates = None
        results = []
        last = 0
        for number, row in enumerate(scored.best.tolist()):
            probability, novelty, confidence, near_duplicates, end = row
            text = utterances[number].text
            first = last
            last = int(end)
            if probability < 0 or novelty > novelty_limit:
                reason: Refusal = "too_long" if excess(text) else "out_of_scope"
                results.append(Result(text, _NOTHING, 0.0, refused=reason))
                continue
            brackets = all_brackets[first:last]
            meaning, trust, unread = build(sentences, number, brackets)
            if near_duplicates:
                candidates = candidates or self._candidates(sentences, scored)
                meaning, probability = candidates.best_after_merging(number, meaning)
                confidence = self.decoder.confidence(probability, novelty)
                brackets = []  # The meaning may now be another parse's.
            result = Result(text, meaning, confidence * trust)
            if not meaning:
                result.refused = "out_of_scope"
            elif unread and self.checker:
                result.unexplained = stretches(text, unread)
            if others:
                rivals = others.rivals(number, meaning, brackets, nbest - 1)
                result.alternatives = _calibrated(rivals, probability, result.confidence)
            results.append(result)
        return results


def _calibrated(
    rivals: Sequence[Alternative], probability: float, confidence: float
) -> tuple[Alternative, ...]:
    """They share what the best parse's `confidence` leaves, and none exceeds it."""
    rest = max(1 - probability, sum([own for _, own in rivals]), _TINY)
    scale = min(confidence / max(probability, _TINY), (1 - confidence) / rest)
    return tuple([Alternative(meaning, min(own * scale, confidence)) for meaning, own in rivals])


def within_limits(utterances: Sequence[Utterance]) -> Sequence[Utterance]:
    """The utterances, with no text where that is too long."""
    kept = list(utterances)
    for number, utterance in enumerate(utterances):
        # A text has no more words than letters, and the quick test spares most texts a call.
        if len(utterance.text) > MAX_WORDS and (reason := excess(utterance.text)):
            _log.warning(f"refused a text of {len(utterance.text):,} characters: {reason}")
            kept[number] = utterance._replace(text="")
    return kept


def _builder_for(model: Model) -> MeaningBuilder:
    repeats = zip(model.inventory.label_paths, model.output_constraints.repeat_weights, strict=True)
    # The HVS model has its own charge for a repeated slot.
    once = {path for path, weight in repeats if model.crf and weight < _SELDOM_REPEATED}
    return MeaningBuilder(
        model.inventory,
        model.values,
        model.defaults,
        once,
        _NEW_IN_CLOSED_SLOT if model.doubt else 1.0,
        model.doubt.usage.words if model.doubt else None,
    )


def _decoder_for(model: Model, builder: MeaningBuilder) -> Decoder[Any]:
    inventory = model.inventory
    units = Units(inventory).of_stack if model.crf else np.zeros(len(inventory.tops), np.int64)
    lattice = model.output_constraints.lattice(inventory, model.settings, units)
    space = SearchSpace(inventory, lattice, builder.stack_flags, model.settings.ordered)
    if model.crf is None or model.rescorer is None:
        is_open_slot = [slot is not None and not slot.closed for slot in builder.slots]
        return HvsDecoder(space, model.hvs, model.output_constraints.repeat_weights, is_open_slot)
    listed = model.values.listed_units(inventory, units)
    first_stage = CrfDecoder(
        space, model.crf, listed, model.encoder, model.hvs, model.rescorer.hvs_share
    )
    return RescoringDecoder(first_stage, model.rescorer)
