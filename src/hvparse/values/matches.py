"""A span of text that says a value."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Literal, NamedTuple

from hvparse.trees.utterance import Now
from hvparse.values.readings import Expression, Reading, readings_of

TYPES = ("number", "ordinal", "date", "time", "datetime", "duration", "money")

Role = Literal["from", "to"]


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
    expressions: Mapping[str, tuple[Expression, ...]]

    @property
    def types(self) -> tuple[str, ...]:
        """Every type that it can be read as, its own first: "7" is also an hour, or a day."""
        return tuple(self.expressions)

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

        expressions: Iterable[Expression] = self.expressions.get(kind, ())
        if preferred:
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
