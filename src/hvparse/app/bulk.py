"""Parsing a long stream of texts into lines of output, on every core or on a cluster."""

import itertools
from collections.abc import Iterable, Iterator
from concurrent.futures import Executor
from dataclasses import dataclass
from typing import Any

from hvparse.app.terminal import printable
from hvparse.formats.result_forms import PLAIN_FORMS, in_form
from hvparse.runtime.processes import stream_map
from hvparse.semantic.parser import Parser, tasks_of
from hvparse.trees.examples import Example, Result


@dataclass(frozen=True)
class Printer:
    """Turns texts into lines. Workers format them too, as strings are cheaper to send back."""

    parser: Parser
    form: str
    alternatives: bool
    options: dict[str, Any]

    def __call__(self, texts: list[str]) -> list[str]:
        return list(map(self.line, self.parser.parse_stream(texts, jobs=1, **self.options)))

    def line(self, item: Result | Example) -> str:
        content = in_form(item, self.form, self.parser.schema, self.alternatives)
        if self.form in PLAIN_FORMS:
            content = "\t".join(map(printable, content.split("\t")))
        return content + "\n"

    def stream(
        self, texts: Iterable[str], jobs: int | None, executor: Executor | None
    ) -> Iterator[str]:
        return itertools.chain.from_iterable(stream_map(self, tasks_of(texts), jobs, executor))
