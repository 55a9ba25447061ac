"""Reading the notation: `DEPARTURE(TO(STATION="Prague"), TIME)`."""

import math
import re
from collections.abc import Iterable
from typing import NoReturn

from hvparse.errors import InputError, excerpt
from hvparse.trees.meaning import (
    BARE_LABEL,
    MAX_DEPTH,
    Concept,
    Meaning,
    Value,
    from_literal,
    is_scalar,
    require_short,
)
from hvparse.trees.normal_forms import normalised

_STRING = re.compile(r'"(?:[^"\\]|\\.)*+"', re.DOTALL)
_TOKEN = re.compile(rf'{_STRING.pattern}|".*|{BARE_LABEL.pattern}|\S', re.DOTALL)
_END = ""
_MARKS = frozenset([*'(),="', _END])


def parse_meaning(text: str) -> Meaning:
    """Read a meaning. A fault raises `InputError`, with its position and its cure."""
    return _Reader(require_short(text)).meaning()


def as_labels(labels: str | Iterable[str]) -> list[str]:
    """Accept `"A,B"` wherever a list of labels is wanted."""
    if isinstance(labels, str):
        return [concept.label for concept in parse_meaning(labels)]
    return list(labels)


class _Reader:
    def __init__(self, text: str) -> None:
        self.text = text
        self.tokens = [*_TOKEN.findall(text), _END]
        self.position = 0

    def meaning(self) -> Meaning:
        return Meaning(self.siblings(1, _END))

    def siblings(self, depth: int, closer: str) -> tuple[Concept, ...]:
        concepts: list[Concept] = []
        while not self.take(closer):
            if self.token == _END:
                self.fail("a '(' is never closed; add ')'")
            if self.token == ")":
                self.fail("this ')' closes nothing; remove it")
            if concepts and not self.take(","):
                self.fail("expected ','; separate concepts with commas, and quote spaced labels")
            concepts.append(self.concept(depth))
        return tuple(concepts)

    def concept(self, depth: int) -> Concept:
        if depth > MAX_DEPTH:
            self.fail(f"concepts nest more than {MAX_DEPTH} deep; flatten the meaning")
        label = self.label()
        if self.take("("):
            return Concept(label, children=self.siblings(depth + 1, ")"))
        if not self.take("="):
            return Concept(label)
        value = self.scalar()
        if self.token == "(":
            self.fail("a concept has a value or children, not both; make the value a child")
        return Concept(label, value)

    def label(self) -> str:
        if self.token.startswith('"'):
            label = str(self.scalar())
        elif self.token in _MARKS:
            self.fail("expected a label; add one, or remove the mark before it")
        else:
            label = self.token
            self.position += 1
        return normalised("NFC", label)

    def scalar(self) -> Value:
        try:
            value = from_literal(self.token)
            if isinstance(value, str):
                value.encode()
        except (ValueError, RecursionError):
            if self.token.startswith('"') and not _STRING.fullmatch(self.token):
                self.fail("a string is never closed; add '\"'")
            value = math.nan
        if not is_scalar(value):
            self.fail('expected a JSON string, number, true, false or null; put text in "quotes"')
        self.position += 1
        return value

    @property
    def token(self) -> str:
        return self.tokens[self.position]

    def take(self, mark: str) -> bool:
        found = self.tokens[self.position] == mark
        self.position += found
        return found

    def fail(self, fault: str) -> NoReturn:
        starts = [*(token.start() for token in _TOKEN.finditer(self.text)), len(self.text)]
        rest = self.text[starts[self.position] :]
        where = f"at {excerpt(rest, 24)}" if rest else "at its end"
        raise InputError(f"in the meaning {excerpt(self.text)}, {where}: {fault}")
