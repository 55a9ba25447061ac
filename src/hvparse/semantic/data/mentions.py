"""Mentions: the spans of a text that say typed values, and the one that a slot's span means."""

from collections.abc import Collection, Mapping, Sequence
from typing import Any, NamedTuple

from hvparse.semantic.data.value_types import VALUE_TYPES
from hvparse.text.tokens import Span
from hvparse.trees.utterance import Now
from hvparse.values import TEMPORAL, Grammar, Match, Reading, longest

RANGE = "range"
"""A convention beside the grammar's: whether the ends of a range share what only one says."""
JOINED: Any = "joined"
"""The role of a date and of a time that are said apart. Like a range's ends, each takes in both."""


class PlainMatch(NamedTuple):
    """A mention with one reading, of a type that has its own `find`."""

    start: int
    end: int
    type: str
    value: Any
    latent: bool = False
    role: None = None

    @property
    def extent(self) -> Span:
        return self.start, self.end

    @property
    def types(self) -> tuple[str, ...]:
        return (self.type,)

    def readings(self, now: Now | None, type: str) -> list[Reading]:
        return [self.reading(now, type, {})]

    def reading(self, now: Now | None, type: str, conventions: Mapping[str, str]) -> Reading:
        return Reading(self.value, None, {}, {})


Mention = Match | PlainMatch


class Recogniser:
    """Finds the mentions of the grammar's types, and of those of these `types` that it lacks."""

    def __init__(self, language: str, types: Collection[str]) -> None:
        self.grammar = Grammar.of(language)
        self._joins = "datetime" in types
        self._others = [name for name in sorted(types) if VALUE_TYPES[name].find]

    def __call__(self, text: str) -> Sequence[Mention]:
        """By start, and then longest first. They may overlap."""
        matches = self.grammar.matches(text)
        joined = self._joined(text, matches) if self._joins and matches[1:] else []
        if not self._others and not joined:
            return matches
        mentions: list[Mention] = [*matches, *joined]
        for name in self._others:
            find = VALUE_TYPES[name].find
            assert find
            mentions += [PlainMatch(start, end, name, value) for start, end, value in find(text)]
        return sorted(mentions, key=lambda mention: (mention.start, -mention.end))

    def _joined(self, text: str, matches: Sequence[Match]) -> list[Match]:
        """For the only date and the only time of a text, as in "tomorrow for two at 9 pm"."""
        if not {"date", "time"} <= {match.type for match in matches}:
            return []
        parts = [match for match in longest(matches) if match.type in TEMPORAL]
        if sorted(part.type for part in parts) != ["date", "time"] or any(p.role for p in parts):
            return []
        extent = parts[0].start, parts[1].end
        phrase = " ".join(text[p.start : p.end] for p in sorted(parts, key=lambda p: p.type))
        return [
            whole._replace(start=part.start, end=part.end, latent=False, role=JOINED, extent=extent)
            for whole in self.grammar.matches(phrase)[:1]
            if (whole.start, whole.end, whole.type) == (0, len(phrase), "datetime")
            for part in parts
        ]


def overlaps(mention: Mention, span: Span) -> bool:
    return mention.start < span[1] and span[0] < mention.end


def is_within(mention: Mention, span: Span) -> bool:
    return span[0] <= mention.start and mention.end <= span[1]


def fullest(mentions: Sequence[Mention], kind: str, shares_ranges: bool = True) -> Mention:
    """Of mentions that overlap, the one that says most about a value of this type.

    Half a value is a wrong value, so it is the longest; but a latent one must be of that very type,
    and gives way to the end of a range, as the -4 of "3-4" does.
    """
    latent_kind = "" if any(mention.role for mention in mentions) else kind
    return max(
        mentions,
        key=lambda mention: (
            not mention.latent or mention.type == latent_kind,
            mention.end - mention.start,
            bool(mention.role) == shares_ranges,
        ),
    )


def own_span(chosen: Mention, mentions: Sequence[Mention], kind: str) -> Span | None:
    """The part of a `chosen` mention that says its value of this type, without a preposition.

    That is "7" for the time of "tomorrow at 7". It is one of the `mentions`, if any is a part.
    """
    inside = [m for m in mentions if is_within(m, (chosen.start, chosen.end)) and kind in m.types]
    if not inside:
        return None
    own = fullest([m for m in inside if m.type == kind] or inside, kind)
    start = own.start
    if isinstance(own, Match):
        said = own.expressions.of_type(kind)[0].value
        for other in inside:
            is_tail = other.end == own.end and other.start > start
            if (
                is_tail
                and isinstance(other, Match)
                and other.expressions.of_type(kind)[0].value == said
            ):
                start = other.start
    return start, own.end
