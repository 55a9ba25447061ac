"""Parsing what a speech recogniser heard: each distinct hypothesis, and then the whole list."""

import itertools
from collections.abc import Sequence

from hvparse.semantic.dialogue.hypotheses import each_hypothesis, merged
from hvparse.semantic.dialogue.sounds import SoundIndex
from hvparse.semantic.results.text_parser import Request, TextParser
from hvparse.text.tokens import Span, words_of
from hvparse.trees.examples import Result
from hvparse.trees.utterance import Utterance

# The later hypotheses hardly ever change an answer, unless the first ones leave it in doubt.
_PARSED_FIRST = 2
_SETTLED = 0.5


def _is_settled(result: Result) -> bool:
    return bool(result.meaning) and result.confidence >= _SETTLED


class SpeechParser:
    def __init__(self, text_parser: TextParser) -> None:
        self._text_parser = text_parser
        self._model = text_parser.model.dialogue.hypotheses
        self._ordered = text_parser.model.settings.ordered
        self._catalog = text_parser.model.values.catalog
        self._sounds = SoundIndex(self._catalog.value_names)

    def results(self, utterances: Sequence[Utterance], request: Request) -> list[Result]:
        """An utterance with no hypotheses gets the result of its text."""
        if self._model is None:
            return self._heard(utterances, request)
        weights = [self._model.distinct(u.hypotheses) if u.hypotheses else {} for u in utterances]
        parsed: list[list[Result]] = [[] for _ in utterances]
        results: dict[int, Result] = {}
        waiting = list(range(len(utterances)))
        for start, stop in ((0, _PARSED_FIRST), (_PARSED_FIRST, None)):
            texts = [
                list(each_hypothesis(utterances[n], itertools.islice(weights[n], start, stop)))
                or [utterances[n]]
                for n in waiting
            ]
            found = iter(self._heard(list(itertools.chain.from_iterable(texts)), request))
            for n, own in zip(waiting, texts, strict=True):
                parsed[n] += itertools.islice(found, len(own))
                results[n] = parsed[n][0]
                if weights[n]:
                    results[n] = merged(
                        utterances[n], weights[n], parsed[n], request.nbest, self._ordered
                    )
            waiting = [
                n
                for n in waiting
                if len(weights[n]) > len(parsed[n]) and not _is_settled(results[n])
            ]
            if not waiting:
                break
        return list(results.values())

    def _heard(self, utterances: Sequence[Utterance], request: Request) -> list[Result]:
        """Where words that were not understood sound like a catalog entry, try that instead."""
        results = self._text_parser.results(utterances, request)
        if not self._catalog.labels:
            return results
        respellings = {}
        for number, (utterance, result) in enumerate(zip(utterances, results, strict=True)):
            doubtful = self._doubtful(result) if utterance.hypotheses else []
            if doubtful and (found := self._sounds.respelling(utterance.text, doubtful)):
                respellings[number] = found
        respelt = [
            utterances[number]._replace(text=found.applied_to(utterances[number].text))
            for number, found in respellings.items()
        ]
        retried = self._text_parser.results(respelt, request) if respelt else []
        for (number, found), result in zip(respellings.items(), retried, strict=True):
            if found.is_value_in(result.meaning):
                results[number] = found.restored(result, utterances[number].text)
        return results

    def _doubtful(self, result: Result) -> list[Span]:
        """What is unexplained, and any value that its slot's catalog lacks."""
        if result.refused:
            return [] if result.refused == "too_long" else [(0, len(result.text))]
        spans = [(stretch.start, stretch.end) for stretch in result.unexplained]
        for _, (label, value, start, end, _) in result.meaning.walk():
            if start is None or end is None or not isinstance(value, str):
                continue
            if label in self._catalog.labels and not self._catalog.meanings[tuple(words_of(value))]:
                spans.append((start, end))
        return spans
