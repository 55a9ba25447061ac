"""What a date or time expression says, as a flat feature structure, and how two are unified."""

import calendar
from collections.abc import Sequence
from collections.abc import Set as AbstractSet
from fractions import Fraction
from typing import Any, Literal, TypedDict, cast

Number = int | Fraction
Duration = dict[str, Number]
"""An amount for each unit of `SECONDS_IN`."""

HOUR = 3600
DAY = 24 * HOUR
SECONDS_IN = {
    "year": 365 * DAY,
    "month": 30 * DAY,
    "week": 7 * DAY,
    "day": DAY,
    "hour": HOUR,
    "minute": 60,
    "second": 1,
}
UNITS = tuple(SECONDS_IN)
CLOCK_UNITS = ("hour", "minute", "second")


class Parts(TypedDict, total=False):
    year: int
    quarter: int
    month: int
    week: int
    """As ISO 8601 numbers them."""
    day: int
    weekday: int
    """Monday is 0."""
    weekend: bool
    easter: int
    """Days after Easter Sunday."""
    year_offset: int
    """From now's year: "next year" is 1. The four below are alike."""
    quarter_offset: int
    month_offset: int
    week_offset: int
    day_offset: int
    is_either_way: bool
    """Whether the `day_offset` may also go back: Hindi's tomorrow is also yesterday."""
    step: int
    """Which Friday, or March: this (0), next (1), the one after that (2), last (-1)."""
    is_soonest: bool
    """Whether "next" is sure to mean the first to come, as "coming" does."""
    nth: int
    """The nth weekday or `nth_unit` of a month or year, or after the `anchor`. The last is -1."""
    nth_unit: Literal["day", "week"]
    edge: Literal["start", "middle", "end"]
    shift: Duration
    """From the `anchor`, or from now. Negative amounts go back."""
    anchor: "Parts"
    stretch: Duration
    """The next three days. Negative amounts go back."""

    hour: int
    minute: int
    second: int
    past: int
    """Minutes after the hour."""
    to: int
    """Minutes before the hour."""
    short_of: int
    """Minutes before the hour, to which `past` or `to` may be added: "fünf vor halb acht"."""
    meridiem: Literal["am", "pm"]
    period: Sequence[int]
    """The first hour of a part of the day, and the hour after its last. A night runs past 24."""
    zone: float | str
    """Hours east of UTC, or a name in the IANA database."""

    not_before: "Parts"
    """The other end of a range, as is `not_after`."""
    not_after: "Parts"
    notation: Literal["padded", "24 hours"]
    date_order: str
    latent: bool | Literal["always"]
    """No rule makes a value of a word that is "always" latent, such as German "so"."""
    impossible: bool


INTERNAL = frozenset(
    [
        "not_before",
        "not_after",
        "notation",
        "date_order",
        "is_soonest",
        "is_either_way",
        "latent",
        "impossible",
    ]
)
CLOCK = frozenset(["hour", "minute", "second", "past", "to", "short_of", "zone", "notation"])
DAY_PERIOD = frozenset(["meridiem", "period"])
_YEARS = frozenset(["year", "year_offset"])
_RELATIVE_PARTS_OF_YEAR = frozenset(["quarter_offset", "month_offset", "week_offset"])
_PARTS_OF_YEAR = _RELATIVE_PARTS_OF_YEAR | {"quarter", "month", "week", "easter"}
_WEEKS = frozenset(["week", "week_offset"])
_DAYS = frozenset(["day", "weekday", "easter", "day_offset", "nth", "edge", "shift", "anchor"])
DATE = _YEARS | _PARTS_OF_YEAR | _DAYS | {"weekend", "step", "nth_unit", "stretch"}

_CONFIRMING = frozenset(["day_offset", "weekday", "day", "month", "year"])  # "Today, March 3".
_LEAP_YEAR = 2000
_CENTURY_PIVOT = 50
_DAYS_IN_MONTH = (31, 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31)
_FRAMES = frozenset(["date", "time", "datetime", "period", "month", "weekday", "other"])
# A day may be a little too large, so that "32 March" is seen to be impossible.
_LIMITS = {
    "year": range(1000, 2200),
    "quarter": range(1, 5),
    "month_number": range(1, 13),
    "week": range(1, 54),
    "day": range(1, 40),
    "nth": range(1, 367),
    "nth_back": range(1, 367),
    "hour": range(25),
    "hour_12": range(1, 13),
    "hour_24": range(13, 24),
    "minute": range(60),
    "two_digit_minute": range(10, 60),
    "second": range(60),
    "past": range(1, 60),
    "to": range(1, 60),
    "round_past": range(5, 30, 5),
    "round_to": range(5, 30, 5),
    "short_year": range(100),
    "hhmm": range(2401),
}
_FIELD_OF = {
    "month_number": "month",
    "hour_12": "hour",
    "hour_24": "hour",
    "two_digit_minute": "minute",
    "round_past": "past",
    "round_to": "to",
}


def unify(constant: dict[str, Any], **children: Any) -> Parts | None:
    """The action of nearly all rules about dates and times: all that the children say together.

    A rule is evidence that its children are meant, so the result is latent only if the rule says
    `latent = true`, or says `keeps_latent = true` of a latent child.
    """
    parts = dict(constant)
    keeps_latent = parts.pop("keeps_latent", False)
    for name, value in children.items():
        said = value if name in _FRAMES else _fields(name, value)
        if said is None:
            return None
        for field in said:
            if field == "latent":
                if said[field] == "always" or (keeps_latent and "latent" not in parts):
                    parts["latent"] = said[field]
            elif field in parts and field != "notation":
                return None
            else:
                parts[field] = said[field]
    return cast(Parts, parts) if _is_coherent(parts) else None


def _fields(name: str, value: Any) -> dict[str, Any] | None:
    """What a child says, by the name that its rule gives it."""
    if name in _LIMITS:
        return _numeric_fields(name, value)
    if name in ("later", "earlier", "next", "last"):
        sign = 1 if name in ("later", "next") else -1
        amounts = {unit: sign * amount for unit, amount in value.items()}
        return {"shift" if name in ("later", "earlier") else "stretch": amounts}
    if name == "anchor" and "anchor" in value.get("anchor", ()):  # No one nests deeper.
        return None
    return {name: value}


def _numeric_fields(name: str, value: int | str) -> dict[str, Any] | None:
    """The value is a string if it has a leading zero."""
    number = int(value)
    if number not in _LIMITS[name]:
        return None
    digits = len(str(value))
    is_padded = isinstance(value, str)
    said: dict[str, Any]
    if name == "hhmm":
        if digits not in (3, 4) or number % 100 > 59:
            return None
        said = {"hour": number // 100, "minute": number % 100}
    elif is_padded and digits > 2:
        return None
    elif name == "short_year":
        return {"year": full_year(number)} if digits == 2 else None
    elif name == "nth_back":
        return {"nth": -number}
    else:
        said = {_FIELD_OF.get(name, name): number}
    return said | {"notation": "padded"} if is_padded and "hour" in said else said


def picked(parts: Parts, names: AbstractSet[str]) -> Parts:
    return cast(Parts, {name: part for name, part in parts.items() if name in names})


def full_year(year: int) -> int:
    if year >= 100:
        return year
    return year + (2000 if year < _CENTURY_PIVOT else 1900)


def _is_coherent(parts: dict[str, Any]) -> bool:
    said = parts.keys()
    if ("past" in said) + ("to" in said) + ("minute" in said) > 1:
        return False
    if "short_of" in said and "minute" in said:
        return False
    date = said & DATE
    if not date:
        return True
    has_time = not said.isdisjoint(CLOCK) or not said.isdisjoint(DAY_PERIOD)
    if has_time and (date.isdisjoint(_DAYS) or moves_the_clock(cast(Parts, parts))):
        return False
    if "meridiem" in said and "day" in said and "hour" not in said:  # "March 3 pm" is at three.
        return False
    if len(date) == 1:
        return True
    if "shift" in date:
        return date == {"shift", "anchor"} or (
            date == {"shift", "weekday"} and "week" in parts["shift"]
        )
    if "anchor" in date:
        return date == {"anchor", "nth", "weekday"}
    if "day_offset" in date:
        return date - {"weekday"} <= {"day_offset"} or ("day" in date and date <= _CONFIRMING)
    return "stretch" not in date and _narrows_down(date)


def _narrows_down(date: set[str]) -> bool:
    """Whether each part lies in the next larger one, with no gap: not "Friday of March"."""
    years = date & _YEARS
    middles = date & _PARTS_OF_YEAR
    if len(years) > 1 or len(middles) > 1 or (years and date & _RELATIVE_PARTS_OF_YEAR):
        return False
    if "step" in date and (years or date & _RELATIVE_PARTS_OF_YEAR):
        return False
    if "easter" in date:
        return date <= _YEARS | {"easter", "step"}
    if "edge" in date:
        return date.isdisjoint(["day", "weekday", "nth"])
    if "nth" in date:
        return "day" not in date and bool(years or middles)
    if "day" in date:
        return (
            "weekend" not in date
            and middles <= {"month", "month_offset"}
            and (bool(middles) or not years)
        )
    return "weekday" not in date or (middles <= _WEEKS and (bool(middles) or not years))


def moves_the_clock(parts: Parts) -> bool:
    """Whether it counts hours or less from some moment: "in 20 minutes"."""
    amounts = parts.get("shift") or parts.get("stretch")
    if not amounts:
        return False
    return not amounts.keys().isdisjoint(CLOCK_UNITS) or amounts.get("day", 0) % 1 != 0


def has_clock(parts: Parts) -> bool:
    """Whether it names a time of day, in any way."""
    anchor = parts.get("anchor")
    return "hour" in parts or moves_the_clock(parts) or (anchor is not None and has_clock(anchor))


def is_impossible(parts: Parts) -> bool:
    """Whether no calendar or clock has it, whatever the time is now."""
    if "impossible" in parts:
        return True
    if "day" in parts:
        return parts["day"] > days_in_month(parts.get("year", _LEAP_YEAR), parts.get("month", 1))
    return "anchor" in parts and is_impossible(parts["anchor"])


def days_in_month(year: int, month: int) -> int:
    """As `calendar.monthrange` gives, which is slow."""
    return _DAYS_IN_MONTH[month - 1] + (month == 2 and calendar.isleap(year))
