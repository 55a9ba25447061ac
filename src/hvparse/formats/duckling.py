"""A text's typed values as the entities of Rasa's DucklingEntityExtractor."""

import datetime
import re
import zoneinfo
from collections.abc import Collection, Iterator
from typing import Any

from hvparse.errors import InputError
from hvparse.formats.rasa_entities import Entity
from hvparse.trees.schema import Schema
from hvparse.trees.utterance import Now
from hvparse.values import SECONDS_IN, Grammar, Match, Money, Reading, find_values, longest

_DIMENSION_OF_TYPE = {
    "number": "number",
    "ordinal": "ordinal",
    "date": "time",
    "time": "time",
    "datetime": "time",
    "duration": "duration",
    "money": "amount-of-money",
}
_PATTERNS = {
    "email": re.compile(r"(?<![\w.+-])[\w.+-]+@[\w-]+(?:\.[\w-]+)+"),
    "url": re.compile(r"\b(?:https?://|www\.)(?:www\.)?(?P<domain>[\w.-]*\w)(?:[:/?#]\S*[\w/])?"),
    # At least seven digits, and not a date such as 2026-03-14 or 14-03-2026.
    "phone-number": re.compile(
        r"(?<![\w.,+(-])(?!\d{4}-\d\d-\d\d\b|\d\d?-\d\d?-\d{4}\b)"
        r"\+?\(?\d(?:\)?[ -]?\(?\d){6,14}(?![\w:]|[.,]\d)"
    ),
}
_SUPPORTED = (*dict.fromkeys(_DIMENSION_OF_TYPE.values()), *_PATTERNS)
_MONTHS = {"year": 12, "quarter": 3, "month": 1}
_SYMBOLS = {"USD": "$", "GBP": "£"}

Info = dict[str, Any]
"""Duckling's own record of a value, which Rasa passes on as `additional_info`."""


def duckling_entities(text: str, schema: Schema, now: Now | None) -> list[Entity]:
    """An entity for each value of the dimensions that the bot's pipeline names, in order."""
    dimensions = schema.duckling["dimensions"] or _SUPPORTED
    found = list(_pattern_entities(text, dimensions))
    found += [
        entity
        for entity in _value_entities(text, dimensions, schema, now)
        if not any(o["start"] <= entity["start"] and entity["end"] <= o["end"] for o in found)
        or any(_same_span(other, entity) for other in found)
    ]
    return sorted(found, key=lambda entity: entity["start"])


def duckling_warnings(schema: Schema) -> Iterator[str]:
    """What the bot asks of Duckling and will not get."""
    if lacking := [d for d in schema.duckling["dimensions"] if d not in _SUPPORTED]:
        yield f"Duckling's {', '.join(lacking)} will not be found; mark such entities in examples"
    if (name := schema.duckling.get("timezone")) and not _zone_of(schema):
        yield f"the time zone {name} is unknown, so the local one serves; give its IANA name"


def _same_span(first: Entity, second: Entity) -> bool:
    return (first["start"], first["end"]) == (second["start"], second["end"])


def _entity(dimension: str, text: str, start: int, end: int, info: Info) -> Entity:
    is_interval = info["type"] == "interval"
    return {
        "entity": dimension,
        "start": start,
        "end": end,
        "text": text[start:end],
        "value": {side: info[side]["value"] for side in ("to", "from")}
        if is_interval
        else info["value"],
        "confidence": 1.0,
        "additional_info": info,
        "extractor": "DucklingEntityExtractor",  # Bots' actions look for this name.
    }


def _pattern_entities(text: str, dimensions: Collection[str]) -> Iterator[Entity]:
    for dimension, pattern in _PATTERNS.items():
        for match in pattern.finditer(text) if dimension in dimensions else ():
            value = re.sub(r"[^\d+]", "", match[0]) if dimension == "phone-number" else match[0]
            info = {"value": value, **match.groupdict(), "type": "value"}
            yield _entity(dimension, text, *match.span(), info)


def _value_entities(
    text: str, dimensions: Collection[str], schema: Schema, now: Now | None
) -> Iterator[Entity]:
    types = [kind for kind, dimension in _DIMENSION_OF_TYPE.items() if dimension in dimensions]
    grammar = _grammar_of(schema)
    try:
        clock = _Clock(now, _zone_of(schema))
    except OverflowError:
        raise InputError(f"now is {now}, at the edge of the calendar; give the real time") from None
    # As in Duckling, only the wanted types compete: with no `duration`, "3 days" holds a number.
    matches = longest([match for match in grammar.matches(text) if match.type in types])
    matches = matches or [v.match for v in find_values(text, grammar.language, clock.now, types)]
    matches = [match for match in matches if match.type in types]
    while matches:
        match = matches.pop(0)
        dimension = _DIMENSION_OF_TYPE[match.type]
        ends = [match]
        is_range = match.role == "from" and matches and matches[0].extent == match.extent
        if is_range and dimension in ("time", "amount-of-money"):
            ends.append(matches.pop(0))
        try:
            info = _info(dimension, ends, text, clock)
        except (OverflowError, ValueError):  # A date at the edge of the calendar.
            continue
        if info:
            span = match.extent if len(ends) == 2 else (match.start, match.end)
            yield _entity(dimension, text, *span, info)


def _grammar_of(schema: Schema) -> Grammar:
    locale = schema.duckling.get("locale", "").removesuffix("_XX")  # Duckling's "no region".
    try:
        return Grammar.of(locale or schema.language or "en")
    except InputError:  # Duckling too takes English for a locale that it lacks.
        return Grammar.of("en")


def _zone_of(schema: Schema) -> datetime.tzinfo | None:
    try:
        return zoneinfo.ZoneInfo(schema.duckling["timezone"])
    except (KeyError, ValueError, OSError):
        return None


class _Clock:
    """Values are worked out in wall-clock time, so that each gets the offset of its own date."""

    def __init__(self, now: Now | None, zone: datetime.tzinfo | None) -> None:
        now = now or datetime.datetime.now(zone)
        if not isinstance(now, datetime.datetime):
            now = datetime.datetime.combine(now, datetime.time())
        self._zone = zone or now.tzinfo
        self.now = (now.astimezone(zone) if zone and now.tzinfo else now).replace(tzinfo=None)

    def point(self, moment: datetime.datetime, grain: str) -> Info:
        aware = moment.replace(tzinfo=self._zone) if self._zone else moment.astimezone()
        return {"value": aware.isoformat(timespec="milliseconds"), "grain": grain}


def _info(dimension: str, ends: list[Match], text: str, clock: _Clock) -> Info | None:
    """Of one value, or of the two ends of a range. None for an impossible one, as 31 February."""
    found = [end.reading(clock.now, "datetime" if dimension == "time" else None) for end in ends]
    readings = [reading for reading in found if reading and reading.value is not None]
    if len(readings) < len(ends):
        return None
    if dimension == "time":
        info = _time(readings, clock)
        return info | {"values": [info]}
    value = readings[0].value
    if isinstance(value, datetime.timedelta):
        return _duration(value.total_seconds(), readings[0].grain or "second")
    if isinstance(value, Money):
        first, *last = (_money(r.value, text) for r in readings if isinstance(r.value, Money))
        return _interval(first, last[0]) if last else first | {"type": "value"}
    return {"value": value, "type": "value"}


def _interval(start: Info, end: Info) -> Info:
    return {"from": start, "to": end, "type": "interval"}


def _time(readings: list[Reading], clock: _Clock) -> Info:
    """An interval's `to` is exclusive: "3 to 5 May" ends on the 6th."""
    first = readings[0]
    last = readings[-1]
    assert isinstance(first.value, datetime.datetime) and isinstance(last.value, datetime.datetime)
    start = clock.point(first.value, first.grain or "second")
    if len(readings) == 1 and first.until is None:
        return start | {"type": "value"}
    grain = last.grain or "second"
    end = last.until if isinstance(last.until, datetime.datetime) else _next(last.value, grain)
    return _interval(start, clock.point(end, grain))


def _next(moment: datetime.datetime, grain: str) -> datetime.datetime:
    if grain not in _MONTHS:
        return moment + datetime.timedelta(seconds=SECONDS_IN[grain])
    year, month = divmod(12 * moment.year + moment.month - 1 + _MONTHS[grain], 12)
    return moment.replace(year=year, month=month + 1, day=1)


def _duration(seconds: float, grain: str) -> Info:
    """A whole number of the smallest unit that was said, or of a smaller one."""
    largest = SECONDS_IN.get(grain, SECONDS_IN["month"])  # A quarter is given in months.
    units = (unit for unit, size in SECONDS_IN.items() if size <= largest and not seconds % size)
    unit = next(units, "second")
    count = round(seconds / SECONDS_IN[unit])
    normalized = {"value": round(seconds), "unit": "second"}
    return {"value": count, unit: count, "unit": unit, "normalized": normalized, "type": "value"}


def _money(money: Money, text: str) -> Info:
    """Dollars and pounds get their symbols, unless their codes were said."""
    code = money.currency or "unknown"
    unit = code if code in text.upper() else _SYMBOLS.get(code, code)
    return {"value": money.amount, "unit": unit}
