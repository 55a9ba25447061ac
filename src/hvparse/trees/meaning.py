"""Meanings: forests of concepts, how they are written, and when two of them match."""

import enum
import functools
import json
import math
import re
from collections.abc import Iterator, Sequence
from json.encoder import encode_basestring
from typing import NamedTuple

from hvparse.errors import InputError, excerpt
from hvparse.trees.normal_forms import normalised


class Null(enum.Enum):
    """JSON's `null` as a value. `None` is taken: it says that a concept has no value."""

    NULL = None


NULL = Null.NULL
Value = str | int | float | bool | Null

BARE_LABEL = re.compile(r'[^\s(),="]+')
# Code that walks a meaning recurses, so deeper ones are refused where they are read.
MAX_DEPTH = 100
MAX_CONCEPTS = 1000
MAX_WRITTEN = 1_000_000
"""Characters of an example's text, and of its meaning as it is written."""


class Concept(NamedTuple):
    """A node of a meaning. `start` and `end` count code points of the text, where known."""

    label: str
    value: Value | None = None
    start: int | None = None
    end: int | None = None
    children: tuple["Concept", ...] = ()

    def __str__(self) -> str:
        return _notation((self,))


class Meaning(tuple[Concept, ...]):
    """The root concepts of a sentence. `str` writes them in the notation."""

    __slots__ = ()

    def __str__(self) -> str:
        return _notation(self)

    def __repr__(self) -> str:
        return f"<Meaning {self}>"

    def walk(self) -> Iterator[tuple[tuple[str, ...], Concept]]:
        """Every concept, parents first, with the labels from its root down to itself."""
        waiting: list[tuple[tuple[str, ...], Concept]]
        waiting = [((root.label,), root) for root in reversed(self)]
        while waiting:
            path, concept = waiting.pop()
            yield path, concept
            waiting += [((*path, child.label), child) for child in reversed(concept.children)]

    def matches(self, other: "Meaning", *, ordered: bool = False) -> bool:
        """Exact match: spans never count, and sibling order only when `ordered`."""
        return outline(self, ordered=ordered) == outline(other, ordered=ordered)


def require_short(written: str) -> str:
    if len(written) > MAX_WRITTEN:
        raise InputError(f"{excerpt(written)} has over {MAX_WRITTEN:,} characters; split it")
    return written


def require_small(level: Sequence[Concept]) -> None:
    """Refuse concepts that are too many or too deep to train on and to compare."""
    count = 0
    for _ in range(MAX_DEPTH):
        if (count := count + len(level)) > MAX_CONCEPTS:
            raise InputError(f"the meaning has over {MAX_CONCEPTS:,} concepts; split the example")
        if not (level := [child for concept in level for child in concept.children]):
            return
    raise InputError(f"concepts nest more than {MAX_DEPTH} deep; flatten the meaning")


class Outline(NamedTuple):
    """A concept reduced to what a comparison looks at. `value` holds one item or none."""

    label: str
    value: tuple[str, ...]
    children: tuple["Outline", ...]


def outline(
    concepts: tuple[Concept, ...], *, ordered: bool = False, values: bool = True
) -> tuple[Outline, ...]:
    outlines = []
    for label, value, _, _, children in concepts:
        own = (comparable(value),) if values and value is not None else ()
        below = outline(children, ordered=ordered, values=values) if children else ()
        outlines.append(tuple.__new__(Outline, (label, own, below)))  # Its constructor is slower.
    if not ordered:
        outlines.sort()
    return tuple(outlines)


def literal(value: Value) -> str:
    """A value as the notation writes it."""
    if isinstance(value, str):
        return encode_basestring(value)
    if type(value) is int:  # `json.dumps` takes five times as long.
        return str(value)
    return "null" if value is NULL else json.dumps(value)


def _notation(concepts: tuple[Concept, ...]) -> str:
    written = []
    for label, value, _, _, children in concepts:
        name = _written_label(label)
        if children:
            written.append(f"{name}({_notation(children)})")
        else:
            written.append(name if value is None else f"{name}={literal(value)}")
    return ", ".join(written)


@functools.lru_cache(maxsize=4096)
def _written_label(label: str) -> str:
    return label if BARE_LABEL.fullmatch(label) else literal(label)


def from_literal(text: str) -> Value:
    value = json.loads(text)
    return NULL if value is None else value


def is_scalar(item: object) -> bool:
    """Whether something read from JSON can be a value. Python also reads NaN and Infinity."""
    return math.isfinite(item) if isinstance(item, float) else not isinstance(item, list | dict)


def as_text(value: Value) -> str:
    return value if isinstance(value, str) else literal(value)


def comparable(value: Value) -> str:
    """A value as text, after NFKC, case folding and removal of white space."""
    text = value if isinstance(value, str) else literal(value)
    return "".join((text if text.isascii() else normalised("NFKC", text)).casefold().split())
