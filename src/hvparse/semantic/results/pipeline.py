"""From texts to results: batching, building the best readings, and refusing."""

import functools
import itertools
import logging
from collections.abc import Collection, Iterable, Iterator, Sequence
from typing import Any

from hvparse.errors import InputError, excerpt
from hvparse.runtime.kernel import Floats
from hvparse.runtime.pool import batches, ordered_map
from hvparse.semantic.data.sentences import Sentences
from hvparse.semantic.data.settings import excess
from hvparse.semantic.decode.crf_decoder import CrfDecoder
from hvparse.semantic.decode.decoder import Decoder
from hvparse.semantic.decode.hvs_decoder import HvsDecoder
from hvparse.semantic.model import Model
from hvparse.semantic.results.candidates import Candidates
from hvparse.trees.examples import MAX_NBEST, Alternative, Result
from hvparse.trees.meaning import Meaning, outline
from hvparse.trees.notation import as_labels

_log = logging.getLogger("hvparse")
_NOTHING = Meaning()
_LETTERS_A_BATCH = 12_000

Request = tuple[int, float, Floats]
"""How many readings to give, the least confidence to accept, and the steps that may be taken."""


class Pipeline:
    """Holds no state that parsing changes, so threads can share it."""

    def __init__(self, model: Model) -> None:
        self.decoder: Decoder[Any] = CrfDecoder(model) if model.crf else HvsDecoder(model)

    def request(
        self, nbest: int = 1, least: float = 0.0, roots: Collection[str] | None = None
    ) -> Request:
        if not isinstance(nbest, int) or not 1 <= nbest <= MAX_NBEST or not 0 <= least <= 1:
            raise InputError(
                f"give a whole nbest from 1 to {MAX_NBEST:,}, and a min_confidence from 0 to 1"
            )
        transitions = (
            self.decoder.transitions
            if roots is None
            else self.decoder.transitions_within(as_labels(roots))
        )
        return nbest, least, transitions

    def parse(self, texts: Iterable[str], request: Request, jobs: int | None) -> Iterator[Result]:
        results = functools.partial(self.results, request=request)
        parsed = ordered_map(results, batches(texts, _LETTERS_A_BATCH, weight_of), jobs)
        return itertools.chain.from_iterable(parsed)

    def results(self, texts: Sequence[str], request: Request) -> list[Result]:
        nbest, least, transitions = request
        decoder, sentences = self.decoder, Sentences.of(list(map(within_limits, texts)))
        observed = decoder.observe(sentences)
        scored = decoder.read(sentences, observed, transitions, decoder.beam_settings)
        batch = decoder.builder, decoder.model.settings.ordered, texts, sentences
        found = Candidates(*batch, scored)
        if nbest > 1:  # A search of its own, so that asking for alternatives changes no answer.
            wider = decoder.read(
                sentences, observed, transitions, decoder.beam_settings_for(nbest - 1)
            )
            others = Candidates(*batch, wider)
        build, tokens, brackets = decoder.builder.build, found.tokens, scored.brackets.tolist()
        results, first = [], 0
        for number, (share, novelty, confidence, twins, end) in enumerate(scored.leaders.tolist()):
            text, own, first = texts[number], brackets[first : int(end)], int(end)
            if share < 0 or novelty > decoder.novelty_limit:
                results.append(Result(text, _NOTHING, 0.0))
                continue
            meaning, trust = build(text, own, tokens, number)
            if twins:
                meaning, share = found.best_of_twins(number, meaning)
                confidence = decoder.confidence(share, novelty)
            result = Result(text, meaning, confidence * trust)
            if nbest > 1:
                result.alternatives = self._alternatives(result, share, others, number, nbest)
            if result.confidence < least:
                refused = (Alternative(result.meaning, result.confidence), *result.alternatives)
                result = Result(text, _NOTHING, 0.0, refused[: nbest - 1])
            results.append(result)
        return results

    def _alternatives(
        self, result: Result, share: float, others: Candidates, number: int, nbest: int
    ) -> tuple[Alternative, ...]:
        """They share the doubt that calibration leaves, and none passes the best."""
        merged = others.merged(number, others.ranked(number), {}, nbest)
        merged.pop(outline(result.meaning, ordered=self.decoder.model.settings.ordered), None)
        rest = max(1 - share, sum(parse.confidence for parse in merged.values()), 1e-300)
        scale = min(result.confidence / max(share, 1e-300), (1 - result.confidence) / rest)
        ranked = sorted(merged.values(), key=lambda parse: -parse.confidence)[: nbest - 1]
        return tuple(
            Alternative(meaning, min(own * scale, result.confidence)) for meaning, own in ranked
        )


def weight_of(text: object) -> int:
    """What a text weighs in a batch. Even an empty one takes some time."""
    return len(text) + 8 if isinstance(text, str) else 0


def within_limits(text: str) -> str:
    """The text, or nothing if it is too long."""
    if not isinstance(text, str):
        raise InputError(f"cannot parse a {type(text).__name__}; give texts as strings")
    if reason := excess(text):
        _log.warning(f"refused {excerpt(text)}: {reason}")
        return ""
    return text
