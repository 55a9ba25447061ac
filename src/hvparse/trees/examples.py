"""What a parser learns from, and what it answers."""

import dataclasses
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from hvparse.errors import InputError
from hvparse.trees.drawing import draw_for_notebook
from hvparse.trees.meaning import Meaning, require_short, require_small
from hvparse.trees.notation import parse_meaning
from hvparse.trees.schema import Background
from hvparse.trees.utterance import UTTERANCE_FIELDS, Hypothesis, Now, Utterance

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
    now: Now | None = None
    context: Meaning | None = None
    prompt: str | None = None
    hypotheses: tuple[Hypothesis, ...] = ()
    """These four are the fields of an `Utterance`, and may be given in the same ways."""

    def __post_init__(self) -> None:
        if self.hypotheses != () or (self.now, self.context, self.prompt) != (None, None, None):
            checked = Utterance(self.text, self.now, self.context, self.prompt, self.hypotheses)
            for name in UTTERANCE_FIELDS:
                object.__setattr__(self, name, getattr(checked, name))

    @property
    def utterance(self) -> Utterance:
        """What a parser is given to answer this example."""
        return Utterance._make((self.text, self.now, self.context, self.prompt, self.hypotheses))

    def _repr_html_(self) -> str:
        return draw_for_notebook(self.text, [(self.meaning, "")])


class Alternative(NamedTuple):
    """One of the meanings that a text may have."""

    meaning: Meaning
    confidence: float


class Stretch(NamedTuple):
    """A part of a text. `start` and `end` count code points."""

    start: int
    end: int
    text: str


Refusal = Literal["out_of_scope", "unsure", "too_long"]


@dataclass(slots=True)
class Result:
    """The likeliest meaning of a text, and the runners-up if they were asked for."""

    text: str
    meaning: Meaning
    confidence: float
    alternatives: tuple[Alternative, ...] = ()
    missing: tuple[str, ...] = ()
    """The required arguments that the meaning lacks, such as `set_light.room`."""
    invalid: tuple[str, ...] = ()
    """The arguments that break their schema, named in the same way."""
    unexplained: tuple[Stretch, ...] = ()
    """The stretches of text that the meaning does not account for."""
    refused: Refusal | None = None
    """Why the meaning is empty."""
    hypothesis: int = 0
    """The index of the recogniser's hypothesis that the offsets refer to."""
    heard: str | None = field(default=None, compare=False, repr=False)
    """That hypothesis, if it is not the first."""

    @property
    def spanned_text(self) -> str:
        """The text that the offsets refer to."""
        return self.text if self.heard is None else self.heard

    @property
    def concepts(self) -> Meaning:
        """The root concepts, with their values, spans and children."""
        return self.meaning

    def _repr_html_(self) -> str:
        verdict = (
            f"refused: {self.refused}" if self.refused else f"confidence {self.confidence:.2f}"
        )
        best = (self.meaning, " · ".join([verdict, *remarks_on(self)]))
        others = [(meaning, f"alternative, {share:.2f}") for meaning, share in self.alternatives]
        return draw_for_notebook(self.spanned_text, [best, *others], self.unexplained)


def remarks_on(result: Result) -> list[str]:
    """What a person should know of a result, beside its meaning and confidence."""
    remarks = {
        "not explained": [f'"{stretch.text}"' for stretch in result.unexplained],
        "missing": result.missing,
        "invalid": result.invalid,
    }
    if result.hypothesis:
        remarks[f"from hypothesis {result.hypothesis}"] = [f'"{result.spanned_text}"']
    return [f"{name}: {', '.join(items)}" for name, items in remarks.items() if items]


Examples = Iterable[Example | Result | tuple[str | Utterance, str | Meaning]]


def as_examples(items: Examples) -> list[Example]:
    """Accept results and (text, meaning) pairs wherever examples are wanted."""
    return [_as_example(item, f"example {number}") for number, item in enumerate(items, start=1)]


def _as_example(item: object, source: str) -> Example:
    match (item.text, item.meaning) if isinstance(item, Example | Result) else item:
        case (str(), Meaning()) if isinstance(item, Example) and item.source:
            return item  # It has been here before, or a reader made it.
        case (Utterance() as said, Meaning() | str() as given):
            example = _as_example((said.text, given), source)
            return dataclasses.replace(example, **said._asdict())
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
