"""Parsing a long stream of texts into lines of output, on threads, processes or a cluster."""

import itertools
from collections.abc import Iterable, Iterator
from concurrent.futures import Executor
from dataclasses import dataclass
from typing import Any

from hvparse.app.terminal import printable
from hvparse.formats.result_forms import in_form
from hvparse.formats.results import write_json
from hvparse.semantic.parser import Parser
from hvparse.trees.examples import Example, Result
from hvparse.work.executors import process_pool
from hvparse.work.pool import batches, ordered_map, thread_count

_TEXTS_A_TASK = 2000
_TASKS_BEFORE_PROCESSES = 25  # A shorter input is done before processes could start.


@dataclass(frozen=True)
class Printer:
    """Turns texts into lines. Workers do the writing too: it costs as much as the parsing."""

    parser: Parser
    form: str
    alternatives: bool
    options: dict[str, Any]

    def __call__(self, texts: list[str]) -> list[str]:
        return list(map(self.line, self.parser.parse_stream(texts, jobs=1, **self.options)))

    def line(self, item: Result | Example) -> str:
        content = in_form(item, self.form, self.parser.schema, self.alternatives)
        if isinstance(content, str):
            return "\t".join(map(printable, content.split("\t"))) + "\n"
        return write_json(content) + "\n"

    def stream(
        self, texts: Iterable[str], jobs: int | None, executor: Executor | None
    ) -> Iterator[str]:
        """Threads share one interpreter, so a long input moves on to processes."""
        tasks, workers = batches(texts, _TEXTS_A_TASK), thread_count(jobs)
        moves_on = executor is None and workers > 1
        opening = itertools.islice(tasks, _TASKS_BEFORE_PROCESSES if moves_on else None)
        yield from itertools.chain.from_iterable(ordered_map(self, opening, workers, executor))
        if following := next(tasks, None):
            with process_pool(workers) as pool:
                rest = ordered_map(self, itertools.chain([following], tasks), workers, pool)
                yield from itertools.chain.from_iterable(rest)
