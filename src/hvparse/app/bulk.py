"""Parsing a stream of utterances into lines of output, on every core or on a cluster."""

import dataclasses
import itertools
from collections.abc import Container, Iterable, Iterator
from concurrent.futures import Executor
from typing import Any

from hvparse.app.terminal import printable
from hvparse.formats.result_forms import PLAIN_FORMS, in_form
from hvparse.runtime.parallel import parallel_map
from hvparse.semantic.parser import Parser, tasks_of
from hvparse.trees.examples import Example, Result
from hvparse.trees.schema import Schema
from hvparse.trees.utterance import Now, Utterance, as_utterance

_RASA_NBEST = 3


def usual_options(parser: Parser, form: str) -> dict[str, Any]:
    """The options of a parse, where the user gives none. Rasa ranks intents, but acts on one."""
    if form != "rasa":
        return {"nbest": 1}
    return {"nbest": _RASA_NBEST, "max_roots": None if parser.trained_on_several_roots else 1}


def schema_under(parser: Parser, options: Container[str]) -> Schema:
    """The parser's schema, less a Rasa bot's fallback threshold if the user gave another."""
    if "min_confidence" in options and parser.schema.fallback_threshold:
        return dataclasses.replace(parser.schema, fallback_threshold=0.0)
    return parser.schema


def rasa_warnings(parser: Parser) -> list[str]:
    """How Rasa's replies will fall short of the bot's own pipeline."""
    if not parser.schema.duckling:
        return []
    from hvparse.formats.duckling import duckling_warnings

    return list(duckling_warnings(parser.schema))


def with_defaults(item: str | Utterance, defaults: Utterance) -> Utterance:
    """An utterance, with the time, context and prompt of `defaults` where it has none."""
    own = as_utterance(item)
    return own._replace(
        now=own.now or defaults.now,
        context=defaults.context if own.context is None else own.context,
        prompt=defaults.prompt if own.prompt is None else own.prompt,
    )


@dataclasses.dataclass(frozen=True)
class Printer:
    """Turns texts into lines. Workers format them too, as strings are cheaper to send back."""

    parser: Parser
    form: str
    alternatives: bool
    options: dict[str, Any]

    def __call__(self, items: list[str | Utterance]) -> list[str]:
        results = self.parser.parse_stream(items, jobs=1, **self.options)
        return [
            self.line(result, None if isinstance(item, str) else item.now)
            for item, result in zip(items, results, strict=True)
        ]

    def line(self, item: Result | Example, now: Now | None) -> str:
        schema = schema_under(self.parser, self.options)
        content = in_form(item, self.form, schema, self.alternatives, now)
        if self.form in PLAIN_FORMS:
            content = "\t".join(map(printable, content.split("\t")))
        return content + "\n"

    def stream(
        self, items: Iterable[str | Utterance], jobs: int | None, executor: Executor | None
    ) -> Iterator[str]:
        lines = parallel_map(self, tasks_of(items), jobs, executor, mode="stream")
        return itertools.chain.from_iterable(lines)
