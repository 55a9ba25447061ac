"""A span of text that says a value."""

import bisect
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

    __slots__ = ("_by_mark", "_by_type", "_defaults", "_types")

    def __init__(self, by_mark: dict[str, list[Sense]], defaults: Mapping[str, str]) -> None:
        """The senses are listed by decimal mark, or under "" if that makes no difference."""
        self._by_mark = by_mark
        self._defaults = defaults
        self._by_type: dict[str, list[Expression]] = {}
        self._types: tuple[str, ...] = ()

    @property
    def likeliest(self) -> Sense:
        return next(iter(self._by_mark.values()))[0]

    @property
    def types(self) -> tuple[str, ...]:
        if not self._types:
            every = map(_with_coerced, self._by_mark.values())
            self._types = tuple(dict.fromkeys(sense.type for senses in every for sense in senses))
        return self._types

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
    """The span that its value depends on: a range, a pair of alternatives, or just its own."""
    expressions: Expressions

    @property
    def covered(self) -> tuple[int, int]:
        """The text that it accounts for. The end of a range does so for all of the range."""
        return self.extent if self.role else (self.start, self.end)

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
    """The matches that cover the most text without overlapping, in order.

    So "March 3, 1200 dollars" has no year. The ends of a range go together, and cover all of it.
    Latent matches take part only if `latent` is true. This is weighted interval scheduling
    (Kleinberg and Tardos 2005, section 6.1): with the candidates in order of their ends,

        best[i] = max(best[i - 1], length[i] + best[the last that ends before i starts]).
    """
    candidates = sorted(_candidates(matches, latent), key=lambda some: some[0].covered[::-1])
    if len(candidates) == 1:
        return list(candidates[0])
    ends = [some[0].covered[1] for some in candidates]
    best = [_Cover(0, 0, 0, (), None)]
    for candidate in candidates:
        first = candidate[0]
        start, end = first.covered
        before = best[bisect.bisect_right(ends, start)]
        merit = before.merit + (first.role is not None) - 2 * first.latent
        cover = _Cover(
            before.letters + end - start, merit, before.minus_count - 1, candidate, before
        )
        best.append(cover if cover[:3] >= best[-1][:3] else best[-1])
    chosen: list[Match] = []
    last: _Cover | None = best[-1]
    while last is not None:
        chosen += reversed(last.matches)
        last = last.before
    return chosen[::-1]


class _Cover(NamedTuple):
    letters: int
    merit: int
    """Between equals, a range wins and a latent match loses."""
    minus_count: int
    """Of candidates: the fewer win, since "1h" and "30m" cover as much as "1h30m"."""
    matches: tuple[Match, ...]
    before: "_Cover | None"


def _candidates(matches: Iterable[Match], latent: bool) -> Iterator[tuple[Match, ...]]:
    """Each match that is no end of a range; and for each range, its two longest ends."""
    ranges: dict[tuple[int, int], list[Match]] = {}
    for match in matches:
        if latent or not match.latent:
            if match.role is None:
                yield (match,)
            else:
                ranges.setdefault(match.extent, []).append(match)
    for ends in ranges.values():
        pairs = [
            (first, last)
            for first, last in itertools.product(ends, ends)
            if (first.role, last.role) == ("from", "to") and first.end <= last.start
        ]
        if pairs:
            yield max(pairs, key=lambda pair: sum(end.end - end.start for end in pair))
