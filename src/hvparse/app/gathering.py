"""Parsing together the texts of requests that arrive together."""

import asyncio
from typing import NamedTuple

from hvparse.semantic.parser import Parser
from hvparse.trees.examples import Result


class Options(NamedTuple):
    nbest: int
    min_confidence: float
    roots: tuple[str, ...] | None


class Gatherer:
    """A text costs less in a batch. Nothing waits: a batch is one turn of the event loop."""

    def __init__(self, parser: Parser) -> None:
        self._parser = parser
        self._waiting: dict[Options, list[tuple[str, asyncio.Future[Result]]]] = {}

    def parse(self, text: str, options: Options) -> asyncio.Future[Result]:
        loop = asyncio.get_running_loop()
        if options not in self._waiting:
            loop.call_soon(self._answer, options)
        self._waiting.setdefault(options, []).append((text, future := loop.create_future()))
        return future

    def _answer(self, options: Options) -> None:
        waiting = [(text, f) for text, f in self._waiting.pop(options) if not f.cancelled()]
        try:
            results = self._parser.parse_many([t for t, _ in waiting], jobs=1, **options._asdict())
        except Exception as error:  # Raised again in each request, which can report it.
            for _, future in waiting:
                future.set_exception(error)
        else:
            for (_, future), result in zip(waiting, results, strict=True):
                future.set_result(result)
