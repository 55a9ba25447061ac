"""The typed values of a text, with no model."""

import datetime
from collections.abc import Iterable
from typing import NamedTuple

from hvparse.errors import InputError, excerpt
from hvparse.trees.utterance import Now, Utterance
from hvparse.values.grammar import Grammar
from hvparse.values.matches import TYPES, Match, Role, longest
from hvparse.values.readings import Typed
from hvparse.values.spans import TEMPORAL
from hvparse.values.zones import LOCAL_ZONE

_AROUND_A_TEXT = " \t\r\n.,!?¿¡。"


class Value(NamedTuple):
    """A value that a text says."""

    type: str
    start: int
    end: int
    text: str
    value: Typed
    grain: str | None
    """How exact a date or time is, from "second" to "year"; or a duration's smallest unit."""
    until: Typed | None
    """Where a stretch such as "tomorrow morning" ends; the end is no part of it."""
    role: Role | None
    """Whether it is the "from" or the "to" of a range."""
    match: Match
    now: Now

    @property
    def alternatives(self) -> list[Typed]:
        """What else it could mean, under other conventions."""
        values = dict.fromkeys(
            reading.value for reading in self.match.readings(self.now, self.type)
        )
        return [value for value in values if value is not None and value != self.value]

    def __repr__(self) -> str:
        fields = zip(self._fields[:-2], self, strict=False)
        return f"Value({', '.join(f'{name}={x!r}' for name, x in fields if x is not None)})"


def find_values(
    text: str,
    language: str = "en",
    now: Now | str | None = None,
    types: Iterable[str] | None = None,
) -> list[Value]:
    """The numbers, ordinals, dates, times, durations and amounts of money in a text, in order.

    Args:
        text: Any text.
        language: A language, perhaps with a region: "en", "es-MX", "zh-TW".
        now: When it was said, as a date, a datetime or in ISO 8601. By default, the local clock.
        types: Which to list, of "number", "ordinal", "date", "time", "datetime", "duration" and
            "money". By default, all.
    """
    if not isinstance(text, str):
        raise InputError(f"cannot find values in a {type(text).__name__}; give a string")
    if now is not None and not isinstance(now, datetime.date):
        now = Utterance(text, now).now
    wanted = TYPES if types is None else _checked_types(types)
    matches = Grammar.of(language).matches(text)
    if not matches:
        return []
    now = now or datetime.datetime.now(LOCAL_ZONE)
    whole = _as_whole_text(text, matches, wanted)
    values = []
    for match in whole or longest(matches):
        kind = _type_to_read(match, wanted, text, is_whole=bool(whole))
        reading = kind and match.reading(now, kind)
        if kind and reading and reading.value is not None:
            span = (match.start, match.end, text[match.start : match.end])
            found = (reading.value, reading.grain, reading.until)
            values.append(Value(kind, *span, *found, match.role, match, now))
    return values


def _checked_types(types: Iterable[str]) -> tuple[str, ...]:
    wanted = (types,) if isinstance(types, str) else tuple(types)
    for kind in wanted:
        if kind not in TYPES:
            raise InputError(f"there is no type {excerpt(str(kind))}; choose of {', '.join(TYPES)}")
    return wanted


def _as_whole_text(text: str, matches: list[Match], wanted: tuple[str, ...]) -> list[Match]:
    """A text that is one value and nothing else ("sat", "7") is meant as one, latent or not."""
    start = len(text) - len(text.lstrip(_AROUND_A_TEXT))
    end = len(text.rstrip(_AROUND_A_TEXT))
    whole = [
        match
        for match in matches
        if match.extent[0] <= start and match.extent[1] >= end
        if match.covered == match.extent
        if match.type in wanted or not set(match.types).isdisjoint(wanted)
    ]
    if not whole:
        return []
    ends_in_a_unit = any(  # "About 100 hours" is no time.
        match.type in ("duration", "money") and match.type in wanted and not match.latent
        for match in matches
        if match.end >= end
    )
    return longest(whole) or longest(whole, latent=not ends_in_a_unit)


def _type_to_read(match: Match, wanted: tuple[str, ...], text: str, is_whole: bool) -> str | None:
    """Dates, times and datetimes stand in for each other, and "the 21st" for a date."""
    if match.type in wanted:
        return match.type
    if is_whole:
        others = set(wanted)
    elif match.type in TEMPORAL or (match.type == "ordinal" and text[match.start].isdecimal()):
        others = set(wanted) & TEMPORAL
    else:
        return None
    return next((kind for kind in match.types if kind in others), None)
