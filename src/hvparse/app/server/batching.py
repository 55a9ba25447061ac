"""Parsing together the utterances of requests that arrive together."""

import asyncio
from typing import NamedTuple

from hvparse.app.server.requests import Options
from hvparse.semantic.parser import Parser
from hvparse.trees.examples import Result
from hvparse.trees.utterance import Utterance


class _Waiting(NamedTuple):
    utterance: Utterance
    future: asyncio.Future[Result]


class Batcher:
    """A text costs less in a batch. Nothing waits: a batch is one turn of the event loop."""

    def __init__(self, parser: Parser) -> None:
        self._parser = parser
        self._waiting: dict[Options, list[_Waiting]] = {}

    def parse(self, utterance: Utterance, options: Options) -> asyncio.Future[Result]:
        loop = asyncio.get_running_loop()
        if options not in self._waiting:
            self._waiting[options] = []
            loop.call_soon(lambda: self._answer(self._waiting.pop(options), options))
        future = loop.create_future()
        self._waiting[options].append(_Waiting(utterance, future))
        return future

    def _answer(self, batch: list[_Waiting], options: Options) -> None:
        batch = [waiting for waiting in batch if not waiting.future.cancelled()]
        utterances = [waiting.utterance for waiting in batch]
        try:
            results = self._parser.parse_many(utterances, jobs=1, **options._asdict())
        except Exception as error:
            if len(batch) == 1:
                batch[0].future.set_exception(error)
                return
            for waiting in batch:  # So that one client's fault never reaches another.
                self._answer([waiting], options)
        else:
            for waiting, result in zip(batch, results, strict=True):
                waiting.future.set_result(result)
