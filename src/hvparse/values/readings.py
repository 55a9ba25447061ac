"""Turns what an expression says into typed values."""

import datetime
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from hvparse.trees.utterance import Now
from hvparse.values.conventions import Choose, outcomes
from hvparse.values.parts import (
    CLOCK,
    CLOCK_UNITS,
    DATE,
    DAY,
    DAY_PERIOD,
    INTERNAL,
    SECONDS_IN,
    Number,
    Parts,
    has_clock,
    is_impossible,
    picked,
)
from hvparse.values.times import Moment, moment_of, time_of

_TIME_OF_DAY = (CLOCK - {"zone"}) | DAY_PERIOD | {"latent"}
_ANY_DAY = datetime.datetime(2000, 1, 1)  # With no `now`, it still shows the grain and conventions.


class Money(NamedTuple):
    amount: int | float
    currency: str | None
    """An ISO 4217 code, or None if none was said."""


Typed = int | float | datetime.date | datetime.time | datetime.datetime | datetime.timedelta | Money


class Reading(NamedTuple):
    """One thing that a match can mean."""

    value: Typed | None
    """None if it depends on a `now` that was not given."""
    grain: str | None
    """How exact a date or time is, from "second" to "year"; or a duration's smallest unit."""
    said: dict[str, Any]
    """The parts that the text gave, such as {"month": 3, "day": 14} or {"hour": 1.5}."""
    conventions: dict[str, str]
    """The choice that this reading assumes, for each convention that bears on it."""
    until: Typed | None = None
    """Where a stretch such as "tomorrow morning" ends; the end is no part of it."""


class Expression(NamedTuple):
    """What a span says, before it is worked out."""

    value: Any
    """A number, a `Duration`, an `Amount` or `Parts`."""
    assumes: dict[str, str]
    """The conventions under which the span says this."""
    defaults: Mapping[str, str]
    """The language's own choices."""


def readings_of(
    expression: Expression, kind: str, now: Now | None, preferred: Mapping[str, str]
) -> Iterator[Reading]:
    value = expression.value
    assumes = expression.assumes
    if kind in ("number", "ordinal"):
        yield Reading(_plain(value), None, {}, assumes)
    elif kind == "money":
        money = Money(_plain(value.amount), value.currency)
        said = {name: part for name, part in money._asdict().items() if part is not None}
        yield Reading(money, None, said, assumes)
    elif kind == "duration":
        seconds = sum(SECONDS_IN[unit] * amount for unit, amount in value.items())
        if abs(seconds) < datetime.timedelta.max.days * DAY:
            length = datetime.timedelta(seconds=float(seconds))
            yield Reading(length, list(value)[-1], _said(value), assumes)
    elif not is_impossible(value):
        found = outcomes(
            lambda choose: _resolved(value, kind, now, choose), {**expression.defaults, **preferred}
        )
        for reading, assumed in found:
            if reading is not None:
                reading.conventions.update(assumes | assumed)
                yield reading


def _plain(number: Number) -> int | float:
    return int(number) if number % 1 == 0 else float(number)


def _said(parts: Mapping[str, Any]) -> dict[str, Any]:
    return {
        name: part if type(part) is int else _as_said(part)
        for name, part in parts.items()
        if name not in INTERNAL
    }


def _as_said(part: Any) -> Any:
    if isinstance(part, dict):
        return _said(part)
    if isinstance(part, bool | str):
        return part
    return tuple(part) if isinstance(part, list | tuple) else _plain(part)


def _resolved(parts: Parts, kind: str, now: Now | None, choose: Choose) -> Reading | None:
    if kind == "time" and parts.keys() <= _TIME_OF_DAY:
        start, grain, _ = time_of(
            parts, now if isinstance(now, datetime.datetime) else None, choose
        )
        return Reading(start.time(), grain, _said(parts), {})
    knows_clock = isinstance(now, datetime.datetime)
    if isinstance(now, datetime.datetime):
        reference = now.replace(microsecond=0)
    else:
        reference = datetime.datetime.combine(now or _ANY_DAY, datetime.time())
    is_time_alone = kind == "time" and DATE.isdisjoint(parts)

    def choose_what_matters(name: str) -> str:
        return "current" if is_time_alone and name == "direction" else choose(name)

    # The date of "Friday at midnight" is Friday, and that of "Friday at 7" needs no meridiem.
    # But a time in another zone may fall on another day.
    is_day_enough = kind == "date" and "hour" in parts and "zone" not in parts
    needed = picked(parts, DATE | INTERNAL) if is_day_enough else parts
    try:
        moment = moment_of(needed, reference, knows_clock, choose_what_matters)
    except (OverflowError, ValueError):  # Past the year 9999, or before the year 1.
        return None
    if moment is None:
        return None
    if "stretch" in parts and moment.until and choose("stretch") == "end":
        last = moment.until - datetime.timedelta(days=moment.grain == "day")
        moment = Moment(last, moment.grain)
    has_own_zone = "zone" in parts and reference.tzinfo is None
    value, grain, until = _as_type(moment, kind, has_own_zone)
    if not knows_clock and _needs_now(needed, kind, knows_day=now is not None):
        return Reading(None, grain, _said(parts), {})
    return Reading(value, grain, _said(parts), {}, until)


def _as_type(moment: Moment, kind: str, has_own_zone: bool) -> tuple[Typed, str, Typed | None]:
    start, grain, until = moment
    if kind == "time":
        time = start.time()
        if has_own_zone:  # With no date, a named zone would have no offset.
            time = time.replace(tzinfo=datetime.timezone(start.utcoffset() or datetime.timedelta()))
        return time, grain, until and until.time()
    if kind == "date" and grain in CLOCK_UNITS:
        return start.date(), "day", None
    if kind == "date":
        return start.date(), grain, until and until.date()
    return moment


def _needs_now(parts: Parts, kind: str, knows_day: bool) -> bool:
    """Whether the value depends on the clock, or on a day that is not known."""
    if "anchor" in parts:
        return _needs_now(parts["anchor"], kind, knows_day)
    if has_clock(parts) and "hour" not in parts:
        return True
    if knows_day or kind == "time" or "year" in parts:
        return False
    other_end = parts.get("not_before") or parts.get("not_after")
    is_relative = any(name.endswith("_offset") or name == "shift" for name in parts)
    return is_relative or other_end is None or _needs_now(other_end, kind, knows_day)
