"""The types that a slot can have, and the styles in which each can be written.

A new type is one more entry in `VALUE_TYPES`. Training tries every style of every type on each
slot, and keeps those that give the examples' values.
"""

import datetime
import functools
import itertools
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, NamedTuple

import babel.dates

from hvparse.trees.meaning import Value
from hvparse.values import SECONDS_IN, Reading

NUMERIC = r"-?\d+(\.\d+)?"
"""The pattern of a style that writes numbers. A slot may hold those as strings, too."""

Fields = Mapping[str, Value | None]


class Style(NamedTuple):
    write: Callable[[Any], Value | None]
    """From a reading's value. It gives None if this style cannot say that value."""
    pattern: str
    """A regular expression for what it writes, so that training need not try it on other values.
    It is matched against a value whose digits have all been replaced by 0."""


class ValueType(NamedTuple):
    styles: Mapping[str, Style]
    """By name. The first serves for a declared type whose examples hold only words."""
    find: Callable[[str], Iterable[tuple[int, int, Any]]] | None = None
    """The start, end and value of each mention in a text; or None if the grammar finds them."""
    splits: Mapping[str, Callable[[Reading, Sequence[str]], Fields]] = {}
    """By name: ways to spread a reading over some of the `fields`, each of which is a slot."""
    fields: Sequence[str] = ()


def _number(write: Callable[[Any], float]) -> Style:
    return Style(write, NUMERIC)


# Dates and times. A style's name is its pattern in the notation of Unicode's LDML.

_ENGLISH = babel.Locale("en")
_PATTERN_LETTERS = re.compile(r"'T'|'Z'|([a-zA-Z])\1*")
_DATES = (
    *("yyyy-MM-dd", "yyyy/MM/dd", "yyyyMMdd", "yyyy-MM", "MM-dd"),
    *("dd/MM/yyyy", "MM/dd/yyyy", "dd.MM.yyyy", "dd-MM-yyyy", "MM-dd-yyyy"),
    *("d/M/yyyy", "M/d/yyyy", "d.M.yyyy", "dd/MM/yy", "MM/dd/yy", "dd/MM", "MM/dd"),
    *("MMMM d, yyyy", "MMM d, yyyy", "d MMMM yyyy", "d MMM yyyy"),
)
_TIMES = ("HH:mm", "HH:mm:ss", "H:mm", "h:mm a", "hh:mm a", "h:mma", "HH.mm", "HHmm")
_ISO_CLOCKS = ("HH:mm:ss", "HH:mm", "HH:mm:ss.SSS")
_DATETIMES = (
    *map("".join, itertools.product(["yyyy-MM-dd"], ["'T'", " "], _ISO_CLOCKS, ["", "xxx", "'Z'"])),
    *("yyyy-MM-dd HH:mm:ss xxx", "yyyy-MM-dd'T'HH:mm:ssxx", "yyyy/MM/dd HH:mm"),
    *("dd/MM/yyyy HH:mm", "MM/dd/yyyy HH:mm", "dd.MM.yyyy HH:mm", "MM/dd/yyyy h:mm a"),
)


def _formatted(pattern: str, moment: datetime.date | datetime.time) -> str:
    if isinstance(moment, datetime.datetime):
        if pattern.endswith("'Z'") and moment.tzinfo:
            moment = moment.astimezone(datetime.UTC)
        elif pattern.endswith("x") and not moment.tzinfo:
            moment = moment.astimezone()
    return babel.dates.parse_pattern(pattern).apply(moment, _ENGLISH)


def _calendar_styles(patterns: Iterable[str]) -> dict[str, Style]:
    def matching(letters: re.Match[str]) -> str:
        if letters[0][0] == "x":
            return "[-+][0-9:]+"
        is_word = letters[0][0] in "'a" or letters[0].startswith("MMM")
        return "[A-Za-z]+" if is_word else f"[0-9]{{{len(letters[0])},{max(len(letters[0]), 2)}}}"

    styles = {}
    for pattern in patterns:
        write = functools.partial(_formatted, pattern)
        styles[pattern] = Style(write, _PATTERN_LETTERS.sub(matching, pattern.replace(".", "[.]")))
        if pattern.endswith("a"):
            lowered = functools.partial(_in_lower_case, write)
            styles[f"{pattern} in lower case"] = styles[pattern]._replace(write=lowered)
    return styles


def _in_lower_case(write: Callable[[Any], str], value: Any) -> str:
    return write(value).lower()


def _field_styles(*fields: str) -> dict[str, Style]:
    return {field: _number(lambda value, name=field: getattr(value, name)) for field in fields}  # type: ignore[misc]


def _date_fields(reading: Reading, fields: Sequence[str]) -> Fields:
    return {field: getattr(reading.value, field) for field in fields}


def _date_fields_as_said(reading: Reading, fields: Sequence[str]) -> Fields:
    """ "June 3" has no year; "tomorrow" has every field."""
    said = [field for field in fields if field in reading.said]
    return _date_fields(reading, said or fields)


def _time_fields(reading: Reading, fields: Sequence[str]) -> Fields:
    found = _date_fields(reading, fields)
    return {field: part for field, part in found.items() if part or field == "hour"}


# Durations.


def _spread(said: Mapping[str, float], units: Sequence[str]) -> dict[str, float]:
    """Amounts by unit, in these `units`. What one cannot hold whole goes down to the next."""
    smallest = min(units, key=SECONDS_IN.__getitem__)
    amounts = {}
    seconds = 0.0
    for unit, length in SECONDS_IN.items():
        seconds += said.get(unit, 0) * length
        if unit in units and unit != smallest:
            amounts[unit], seconds = divmod(round(seconds, 6), length)
    amounts[smallest] = round(seconds / SECONDS_IN[smallest], 6)
    return {unit: amount for unit, amount in amounts.items() if amount} or {smallest: 0}


def _carried(length: datetime.timedelta, units: Sequence[str]) -> dict[str, float]:
    """With as much as possible in the larger units: 90 minutes are 1 hour and 30."""
    return _spread({"year": length.total_seconds() / SECONDS_IN["year"]}, units)


def _iso_duration(length: datetime.timedelta, units: Sequence[str]) -> str:
    parts = {unit: f"{n:.10g}{unit[0].upper()}" for unit, n in _carried(length, units).items()}
    days = parts.pop("day", "")
    return f"P{days}" + ("T" + "".join(parts.values()) if parts else "")


def _short_duration(length: datetime.timedelta) -> str:
    parts = _carried(length, ["hour", "minute", "second"])
    return "".join(f"{amount:.10g}{unit[0]}" for unit, amount in parts.items())


def _clock_duration(length: datetime.timedelta, template: str) -> str | None:
    minutes, seconds = divmod(round(length.total_seconds()), 60)
    if seconds and "{2" not in template:
        return None
    return template.format(*divmod(minutes, 60), seconds)


def _in_units_of(seconds: float) -> Style:
    return _number(lambda length: length.total_seconds() / seconds)


_DURATIONS = {
    **{f"{unit}s": _in_units_of(size) for unit, size in reversed(SECONDS_IN.items())},
    "milliseconds": _in_units_of(0.001),
    "P1DT2H30M": Style(lambda d: _iso_duration(d, ["day", "hour", "minute", "second"]), "P.+"),
    "PT26H30M": Style(lambda d: _iso_duration(d, ["hour", "minute", "second"]), "PT.+"),
    "PT90M": Style(lambda d: _iso_duration(d, ["minute", "second"]), "PT.+"),
    "1h30m": Style(_short_duration, r"(\d+[hms])+"),
    "01:30:00": Style(lambda d: _clock_duration(d, "{0:02}:{1:02}:{2:02}"), r"\d+:\d\d:\d\d"),
    "1:30:00": Style(lambda d: _clock_duration(d, "{0}:{1:02}:{2:02}"), r"\d+:\d\d:\d\d"),
    "01:30": Style(lambda d: _clock_duration(d, "{0:02}:{1:02}"), r"\d+:\d\d"),
}


def _priced(template: str) -> Style:
    """An amount with the code of its currency, or alone if none was said."""
    return Style(
        lambda money: template.format(money.amount, money.currency or "").strip(),
        rf"[A-Z]{{3}} {NUMERIC}|{NUMERIC} [A-Z]{{3}}",
    )


# Where two types write the same values, the earlier wins.
VALUE_TYPES: dict[str, ValueType] = {
    "number": ValueType(
        {
            "as said": _number(lambda number: number),
            "negative": _number(lambda number: -abs(number)),
            "unsigned": _number(abs),
            "hundredths": _number(lambda number: number / 100),
        }
    ),
    "ordinal": ValueType({"from 1": _number(int), "from 0": _number(lambda place: place - 1)}),
    "duration": ValueType(
        _DURATIONS,
        splits={
            "as said": lambda reading, units: _spread(reading.said, units),
            "carried": lambda reading, units: _carried(reading.value, units),  # type: ignore[arg-type]
        },
        fields=list(SECONDS_IN),
    ),
    "money": ValueType(
        {
            "12.5 USD": _priced("{0} {1}"),
            "12.50 USD": _priced("{0:.2f} {1}"),
            "USD 12.5": _priced("{1} {0}"),
            "USD 12.50": _priced("{1} {0:.2f}"),
            "amount": _number(lambda money: money.amount),
            "cents": _number(lambda money: money.amount * 100),
        },
        splits={
            "in units": lambda reading, fields: reading.said,
            "in cents": lambda reading, _: reading.said | {"amount": reading.said["amount"] * 100},
        },
        fields=["amount", "currency"],
    ),
    "date": ValueType(
        _calendar_styles(_DATES) | _field_styles("day", "month", "year"),
        splits={"in full": _date_fields, "as said": _date_fields_as_said},
        fields=["day", "month", "year"],
    ),
    "time": ValueType(
        _calendar_styles(_TIMES) | _field_styles("hour"),
        splits={"by the 24-hour clock": _time_fields},
        fields=["hour", "minute", "second"],
    ),
    "datetime": ValueType(
        _calendar_styles(_DATETIMES)
        | {"Unix time": Style(lambda moment: int(moment.timestamp()), r"\d{9,10}")}
    ),
}
