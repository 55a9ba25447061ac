"""A span of text that says a value."""

import functools
import itertools
from collections.abc import Iterable, Iterator, Mapping
from typing import Literal, NamedTuple

from hvparse.trees.utterance import Now
from hvparse.values.readings import Expression, Reading, readings_of
from hvparse.values.spans import TEMPORAL, Sense, coerced

TYPES = ("number", "ordinal", "date", "time", "datetime", "duration", "money")

Role = Literal["from", "to"]


class Expressions:
    """What a span says as each type: an expression for each set of conventions that it can assume.

    Few matches are ever read, so a type is worked out when it is first asked for.
    """

    def __init__(self, by_mark: dict[str, list[Sense]], defaults: Mapping[str, str]) -> None:
        """The senses are listed by decimal mark, or under "" if that makes no difference."""
        self._by_mark = by_mark
        self._defaults = defaults
        self._by_type: dict[str, list[Expression]] = {}

    @property
    def likeliest(self) -> Sense:
        return next(iter(self._by_mark.values()))[0]

    @functools.cached_property
    def types(self) -> tuple[str, ...]:
        every = (_with_coerced(senses) for senses in self._by_mark.values())
        return tuple(dict.fromkeys(sense.type for senses in every for sense in senses))

    def of_type(self, kind: str) -> list[Expression]:
        if kind in self._by_type:
            return self._by_type[kind]
        found: list[Expression] = []
        for mark, senses in self._by_mark.items():
            own = [sense for sense in senses if sense.type == kind]
            own = own or [sense for sense in _with_coerced(senses) if sense.type == kind]
            for sense in own:
                assumes = {"decimal_mark": mark} if mark else {}
                if kind in TEMPORAL and "date_order" in sense.value:
                    assumes["date_order"] = sense.value["date_order"]
                is_new = all(assumes != other.assumes for other in found)
                if is_new and sense.strength == own[0].strength:
                    found.append(Expression(sense.value, assumes, self._defaults))
        self._by_type[kind] = found
        return found


def _with_coerced(senses: list[Sense]) -> Iterator[Sense]:
    return itertools.chain(senses, *map(coerced, senses))


class Match(NamedTuple):
    start: int
    end: int
    type: str
    """What it most likely is."""
    latent: bool
    """Whether it is a value only where one is expected, as are "may" and "6 15"."""
    role: Role | None
    """Which end of a range it is. An end has taken from the other whatever it left unsaid."""
    extent: tuple[int, int]
    """The span of the whole range; or, for any other match, its own."""
    expressions: Expressions

    @property
    def types(self) -> tuple[str, ...]:
        """Every type that it can be read as, its own first: "7" is also an hour, or a day."""
        return self.expressions.types

    def readings(self, now: Now | None = None, type: str | None = None) -> list[Reading]:
        """One for each combination of the conventions that bear on it, the default first.

        Several may have the same value. There is none if the value is impossible.
        """
        return list(self._readings(now, type or self.type, {}))

    def reading(
        self,
        now: Now | None = None,
        type: str | None = None,
        conventions: Mapping[str, str] | None = None,
    ) -> Reading | None:
        """The reading that departs least from these choices, and otherwise from the defaults."""
        return next(self._readings(now, type or self.type, conventions or {}), None)

    def _readings(
        self, now: Now | None, kind: str, preferred: Mapping[str, str]
    ) -> Iterator[Reading]:
        def departures(expression: Expression) -> int:
            assumed = expression.assumes.items()
            return sum(preferred.get(name, choice) != choice for name, choice in assumed)

        expressions = self.expressions.of_type(kind)
        if len(expressions) > 1:
            expressions = sorted(expressions, key=departures)
        for expression in expressions:
            yield from readings_of(expression, kind, now, preferred)


def longest(matches: Iterable[Match], latent: bool = False) -> list[Match]:
    """The matches that no longer one overlaps, in the order of the text.

    The ends of a range count with the length of the whole range. Latent matches take part only if
    `latent` is true.
    """
    taken: set[int] = set()
    chosen: list[Match] = []
    open_ends: dict[tuple[int, int], Match] = {}
    for match in sorted((m for m in matches if latent or not m.latent), key=_precedence):
        first = open_ends.get(match.extent)
        if first is not None and match.role == "to" and match.start >= first.end:
            del open_ends[match.extent]
            chosen.append(match)
        elif match.role != "to" and taken.isdisjoint(range(*match.extent)):
            taken.update(range(*match.extent))
            chosen.append(match)
            if match.role:
                open_ends[match.extent] = match
    return sorted(chosen, key=lambda match: match.start)


def _precedence(match: Match) -> tuple[int, bool, int, bool, bool, int]:
    start, end = match.extent
    is_second = match.role == "to"
    return start - end, match.latent, -start, not match.role, is_second, match.start - match.end
