"""What a parser learns from, and what it answers."""

import dataclasses
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import NamedTuple

from hvparse.errors import InputError
from hvparse.trees.drawing import draw_for_notebook
from hvparse.trees.meaning import Meaning, require_short, require_small
from hvparse.trees.notation import parse_meaning
from hvparse.trees.schema import Background

MAX_LETTERS = 20_000
"""Of a text to parse. Words are counted too, but one word can be of any length."""
MAX_NBEST = 1000


@dataclass(frozen=True, slots=True)
class Example:
    """A text and its meaning, whose concepts may carry spans. Messages name it by `source`."""

    text: str
    meaning: Meaning
    source: str = field(default="", compare=False)
    background: Background | None = field(default=None, compare=False, repr=False)
    """The synonyms, lookups and schemas of its files, which training takes up."""
    split: str = field(default="", compare=False, repr=False)
    """Where one file holds them all: train, dev or test."""

    def _repr_html_(self) -> str:
        return draw_for_notebook(self.text, [(self.meaning, "")])


class Reading(NamedTuple):
    """One of the meanings that a text may have."""

    meaning: Meaning
    confidence: float


@dataclass(slots=True)
class Result:
    """The likeliest meaning of a text, and the runners-up if they were asked for."""

    text: str
    meaning: Meaning
    confidence: float
    alternatives: tuple[Reading, ...] = ()
    missing: tuple[str, ...] = ()
    """The required arguments that the meaning lacks, such as `set_light.room`."""

    @property
    def concepts(self) -> Meaning:
        """The root concepts, with their values, spans and children."""
        return self.meaning

    def _repr_html_(self) -> str:
        missing = f" · missing: {', '.join(self.missing)}" if self.missing else ""
        best = (self.meaning, f"confidence {self.confidence:.2f}{missing}")
        others = [(meaning, f"alternative, {share:.2f}") for meaning, share in self.alternatives]
        return draw_for_notebook(self.text, [best, *others])


Examples = Iterable[Example | Result | tuple[str, str | Meaning]]


def as_examples(items: Examples) -> list[Example]:
    """Accept results and (text, meaning) pairs wherever examples are wanted."""
    return [_as_example(item, f"example {number}") for number, item in enumerate(items, start=1)]


def _as_example(item: object, source: str) -> Example:
    match (item.text, item.meaning) if isinstance(item, Example | Result) else item:
        case (str(), Meaning()) if isinstance(item, Example) and item.source:
            return item  # It has been here before, or a reader made it.
        case (str(text), Meaning() | str() as given):
            try:
                meaning = given if isinstance(given, Meaning) else parse_meaning(given)
                require_short(text)
                require_small(meaning)
            except InputError as error:
                raise InputError(f"{source}: {error}") from None
            if isinstance(item, Example):
                return dataclasses.replace(item, meaning=meaning, source=source)
            return Example(text, meaning, source)
    raise InputError(
        f"{source} is a {type(item).__name__}; "
        "give (text, meaning) pairs of strings, or what hvparse.read(path) returns"
    )
