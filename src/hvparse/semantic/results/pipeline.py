"""From utterances to results: batching, each stage in turn, and the last checks."""

import functools
import itertools
from collections.abc import Collection, Iterable, Iterator, Sequence
from typing import Any

from hvparse.errors import InputError
from hvparse.runtime.parallel import batches, parallel_map
from hvparse.semantic.data.settings import excess
from hvparse.semantic.dialogue import questions
from hvparse.semantic.dialogue.carrying import CarryModel
from hvparse.semantic.doubt.reporting import scale_confidences
from hvparse.semantic.model import Model
from hvparse.semantic.results.enums import EnumCheck
from hvparse.semantic.results.speech import SpeechParser
from hvparse.semantic.results.text_parser import Request, TextParser
from hvparse.trees.examples import MAX_NBEST, Alternative, Result
from hvparse.trees.meaning import Meaning
from hvparse.trees.notation import as_labels
from hvparse.trees.utterance import Utterance, as_utterance

# Each batch has a fixed cost, mostly for its second parses. But the HVS model's emissions take
# memory by letters times stacks, and an encoder's threads need several batches to share.
_FEWEST_LETTERS = 12_000
_MOST_LETTERS = 50_000  # Larger arrays fall out of the cache.
_LETTERS_BY_STACKS = 12_000_000
_PROMPT_AS_CONTEXT = 0.5  # On the confidence, as a prompt may not repeat the whole call.
_INVALID = 0.25  # On the confidence of a call that breaks its schema.


class Pipeline:
    """Holds no state that parsing changes, so threads can share it."""

    def __init__(self, model: Model) -> None:
        self.model = model
        self.text_parser = TextParser(model)
        self._enums = EnumCheck(model.schema, model.hvs.glossary.words)
        self._speech_parser = SpeechParser(self.text_parser)
        self._batch_size = _batch_size(model)

    def __reduce__(self) -> tuple[Any, ...]:
        return Pipeline, (self.model,)

    def request(
        self,
        nbest: int = 1,
        min_confidence: float = 0.0,
        roots: Collection[str] | None = None,
        max_roots: int | None = None,
    ) -> Request:
        if not isinstance(nbest, int) or not 1 <= nbest <= MAX_NBEST:
            raise InputError(f"nbest is {nbest!r}; give a whole nbest from 1 to {MAX_NBEST:,}")
        if not 0 <= min_confidence <= 1:
            raise InputError(f"min_confidence is {min_confidence!r}; give one from 0 to 1")
        if max_roots is not None and (not isinstance(max_roots, int) or max_roots < 1):
            raise InputError(f"max_roots is {max_roots!r}; give 1 or more, or leave it out")
        decoder = self.text_parser.decoder
        transitions = decoder.transitions
        if roots is not None:
            transitions = decoder.transitions_within(as_labels(roots))
        return Request(nbest, min_confidence, max_roots, transitions)

    def parse(
        self, inputs: Iterable[str | Utterance], request: Request, jobs: int | None
    ) -> Iterator[Result]:
        results = functools.partial(self.results, request=request)
        # The paths of alternatives take memory too.
        size = self._batch_size if request.nbest == 1 else _FEWEST_LETTERS
        parsed = parallel_map(results, batches(inputs, size, weight_of), jobs)
        return itertools.chain.from_iterable(parsed)

    def results(self, inputs: Sequence[str | Utterance], request: Request) -> list[Result]:
        utterances = list(map(as_utterance, inputs))
        has_hypotheses = any(utterance.hypotheses for utterance in utterances)
        parser = self._speech_parser if has_hypotheses else self.text_parser
        results = parser.results(utterances, request)
        if self.model.dialogue.asking_roots:
            self._prefer_answers(parser, utterances, request, results)
        if carrying := self.model.dialogue.carrying:
            for utterance, result in zip(utterances, results, strict=True):
                self._carry(carrying, utterance, result)
        if self.model.schema.shapes:
            for result in results:
                result.missing = self.model.schema.missing(result.meaning)
                result.invalid = self.model.schema.invalid(result.meaning)
                if self.model.doubt:
                    if result.invalid:
                        scale_confidences(result, _INVALID)
                    self._enums.doubt_dropped(result)
        if request.min_confidence:
            results = [_refused_if_unsure(result, request) for result in results]
        return results

    def _carry(self, carrying: CarryModel, utterance: Utterance, result: Result) -> None:
        context = utterance.context
        if not context and (trust := carrying.stands_alone(result.spanned_text)) < 1:
            # What "yes" agrees to may have been offered only in words.
            if utterance.prompt and not excess(utterance.prompt):
                prompt = Utterance(utterance.prompt, utterance.now)
                (offer,) = self.text_parser.results([prompt], self.request())
                context = offer.meaning
                trust = max(trust, _PROMPT_AS_CONTEXT * offer.confidence)
            scale_confidences(result, trust)
        spoken = result.meaning
        if context:
            carrying.complete(result, context, self.model.settings.ordered)
        # A context about something else supports "yes" no more than none does.
        if utterance.context and spoken and result.meaning == spoken:
            topics = {concept.label for _, concept in utterance.context.walk()}
            if topics.isdisjoint(concept.label for _, concept in spoken.walk()):
                scale_confidences(result, carrying.stands_alone(result.spanned_text))

    def _prefer_answers(
        self,
        parser: TextParser | SpeechParser,
        utterances: Sequence[Utterance],
        request: Request,
        results: list[Result],
    ) -> None:
        """Where a bare number went to a slot that was not asked for, try it as the answer."""
        asking_roots = self.model.dialogue.asking_roots
        for number, utterance in enumerate(utterances):
            asked = questions.asked_slots(utterance.context or Meaning(), asking_roots)
            if asked and questions.is_stray_number(results[number], asked):
                transitions = questions.favouring(asked, request.transitions, self.model.inventory)
                (other,) = parser.results([utterance], request._replace(transitions=transitions))
                if questions.is_answer(other, asked):
                    results[number] = other


def _batch_size(model: Model) -> int:
    """In letters."""
    if model.encoder:
        return _FEWEST_LETTERS
    if model.rescorer and not model.rescorer.hvs_share:
        return _MOST_LETTERS
    fitting = _LETTERS_BY_STACKS // len(model.inventory.stacks)
    return min(max(fitting, _FEWEST_LETTERS), _MOST_LETTERS)


def _refused_if_unsure(result: Result, request: Request) -> Result:
    if result.confidence >= request.min_confidence or (result.refused and not result.confidence):
        return result
    rejected = (Alternative(result.meaning, result.confidence), *result.alternatives)
    return Result(
        result.text,
        Meaning(),
        0.0,
        alternatives=rejected[: request.nbest - 1],
        unexplained=result.unexplained,
        refused="unsure",
        hypothesis=result.hypothesis,
        heard=result.heard,
    )


def weight_of(item: object) -> int:
    """What an input weighs in a batch. Even an empty one takes some time."""
    if isinstance(item, Utterance):
        return (len(item.text) + 8) * max(len(item.hypotheses), 1) + len(item.prompt or "")
    return len(item) + 8 if isinstance(item, str) else 0
