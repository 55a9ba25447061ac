"""Ranges: two values around a word such as "to". Each end takes from the other what it lacks."""

from collections.abc import Container, Iterator
from typing import Any, NamedTuple

from hvparse.values.chart import Cell
from hvparse.values.constructions import Amount
from hvparse.values.parts import DATE, Parts, has_clock, unify
from hvparse.values.spans import COERCED, LATENT, PLAIN, Sense, Span, coerced, type_of
from hvparse.values.times import candidate_times

_TEMPORAL = ("date", "time", "datetime")
_DAY = 24 * 3600


class Range(NamedTuple):
    extent: Span
    first: Span
    last: Span
    senses: list[tuple[Sense, Sense]]
    """Of both ends, the most likely first."""


def find_ranges(
    chart: list[Cell], spans: dict[Span, list[Sense]], hyphens: Container[int]
) -> Iterator[Range]:
    """`hyphens` are the tokens that follow a hyphen inside a word, as in "Mon-Fri"."""
    joiners = [
        (start, end, category)
        for start, cell in enumerate(chart)
        for category in ("range_to", "range_and")
        for end, _ in cell.get(category, ())
    ]
    joiners += [(at, at, "hyphen") for at in range(len(chart)) if at in hyphens]
    if not joiners:
        return
    ending_at: dict[int, list[Span]] = {}
    starting_at: dict[int, list[Span]] = {}
    for span in spans:
        starting_at.setdefault(span[0], []).append(span)
        ending_at.setdefault(span[1], []).append(span)
    openers = {
        (end, category): start
        for start, cell in reversed(list(enumerate(chart)))
        for category in ("range_from", "range_between")
        for end, _ in cell.get(category, ())
    }

    for joiner_start, joiner_end, joiner in joiners:
        for first in ending_at.get(joiner_start, ()):
            start = openers.get((first[0], "range_between"))
            if start is None and joiner != "range_and":
                start = openers.get((first[0], "range_from"))
            for last in starting_at.get(joiner_end, ()):
                closers = [end for end, _ in chart[last[1]].get("range_end", ())]
                is_announced = start is not None or bool(closers)
                if joiner == "range_and" and not is_announced:
                    continue
                is_word = (first[0], last[1]) in spans and spans[first[0], last[1]][0].type in (
                    "number",
                    "ordinal",
                )
                if joiner == "hyphen" and (
                    is_word or spans[first][0].type == spans[last][0].type == "number"
                ):
                    continue
                extent = (first[0] if start is None else start, max(closers, default=last[1]))
                scales = [
                    scaled.scale
                    for end, scaled in chart[last[0]].get("scaled", ())
                    if end == last[1]
                ]
                senses = _paired(spans[first], spans[last], is_announced, max(scales, default=1))
                if senses:
                    yield Range(extent, first, last, senses)
                    for day in ending_at.get(extent[0], ()):
                        if dated := _on_day(spans[day][0], senses):
                            yield Range((day[0], extent[1]), first, last, dated)


def _paired(
    firsts: list[Sense], lasts: list[Sense], is_announced: bool, scale: int
) -> list[tuple[Sense, Sense]]:
    """Latent ends make a range only after a word such as "from", or beside a plain one."""
    pairs = []
    for first in firsts:
        for last in lasts:
            if ends := _inherit(first, last, is_announced, scale):
                is_plain = is_announced or PLAIN in (first.strength, last.strength)
                is_plain = is_plain and _plain_enough(first, last, is_announced)
                pairs.append((PLAIN if is_plain else LATENT, ends))
    if firsts[0].type == lasts[0].type and firsts[0].type in ("number", "ordinal") and pairs:
        for first, last in zip(coerced(firsts[0]), coerced(lasts[0]), strict=False):
            if first.type == last.type and (ends := _inherit(first, last, True, 1)):
                pairs.append((COERCED, tuple(end._replace(type=first.type) for end in ends)))
    pairs.sort(key=lambda pair: pair[0])
    return [
        (first._replace(strength=strength), last._replace(strength=strength))
        for strength, (first, last) in pairs
    ]


def _plain_enough(first: Sense, last: Sense, is_announced: bool) -> bool:
    """A bare number lends no weight to a latent date or time: "2 to sat"."""
    return is_announced or all(
        end.strength == PLAIN or other.type not in ("number", "ordinal")
        for end, other in ((first, last), (last, first))
    )


def _inherit(first: Sense, last: Sense, is_announced: bool, scale: int) -> tuple[Sense, ...] | None:
    """Both ends as one type, or None if they make no range."""
    start = _like(first, last)
    end = _like(last, first) if first.type != "duration" else last
    if start is None or end is None:
        return None
    if start.type in _TEMPORAL and end.type in _TEMPORAL:
        both = _dates_and_times(start.value, end.value)
        return tuple(Sense(PLAIN, kind, parts) for kind, parts in both) if both else None
    if start.type != end.type:
        return None
    if start.type == "number" and 0 < start.value * scale < end.value:  # 2 to 3 million
        start = start._replace(value=start.value * scale)
    if start.type in ("number", "ordinal") and not is_announced and start.value >= end.value:
        return None
    return start, end


def _like(bare: Sense, other: Sense) -> Sense | None:
    """A bare number or ordinal in the unit of the other end; anything else as it is."""
    if bare.type not in ("number", "ordinal") or other.type == bare.type:
        return bare
    number = bare.value
    value: Any = None
    if other.type in ("number", "ordinal"):
        return Sense(PLAIN, "ordinal", number) if number % 1 == 0 and number > 0 else None
    if other.type in _TEMPORAL:
        value = _like_date_or_time(number, bare.type, other.value) if number % 1 == 0 else None
        return value and Sense(PLAIN, type_of(value), value)
    if bare.type == "number" and other.type == "money":
        value = Amount(number, other.value.currency)
    elif bare.type == "number" and len(other.value) == 1 and number >= 0:
        value = dict.fromkeys(other.value, number)
    return value and Sense(PLAIN, other.type, value)


def _like_date_or_time(number: int, kind: str, other: Parts) -> Parts | None:
    if "hour" in other and kind == "number":
        on_12_hour_clock = other["hour"] <= 12 and ("meridiem" in other or "period" in other)
        return unify({}, hour_12=number) if on_12_hour_clock else unify({}, hour=number)
    if number <= 31 and ("day" in other or (kind == "ordinal" and not DATE.isdisjoint(other))):
        return unify({}, day=number)
    if other.keys() & DATE == {"year"}:
        return unify({}, year=number)
    if len(shift := other.get("shift", {})) == 1 and "anchor" not in other:  # In 2 to 3 days.
        return {
            "shift": {unit: number if amount > 0 else -number for unit, amount in shift.items()}
        }
    return None


def _dates_and_times(start: Parts, end: Parts) -> list[tuple[str, Parts]] | None:
    if "hour" in start and "hour" in end:
        start = _before(start, end)
        if DATE.isdisjoint(start):
            date: Any = {name: part for name, part in end.items() if name in DATE}
            start = start | date
            end = {name: part for name, part in end.items() if name not in DATE}  # type: ignore[assignment]
        if DATE.isdisjoint(end):
            return [(type_of(start), start), (type_of(start), end | {"not_before": start})]
    elif DATE.isdisjoint(start) or DATE.isdisjoint(end):
        if not (has_clock(start) and has_clock(end)):
            return None
        return [(type_of(start), start), (type_of(end), end)]
    if _leans_on(start, end):
        start = start | {"not_after": end}
    else:
        end = end | {"not_before": start}
    return [(type_of(start), start), (type_of(end), end)]


def _before(start: Parts, end: Parts) -> Parts:
    """The start, in the half of the day that puts it shortly before the end: "11 to 1 pm"."""
    starts = candidate_times(start)
    ends = candidate_times(end)
    if len(starts) == 1 or len(ends) > 1:
        return start
    morning, afternoon = ((ends[0] - time - 1) % _DAY for time in starts)
    return start | {"meridiem": "am" if morning < afternoon else "pm"}


def _leans_on(start: Parts, end: Parts) -> bool:
    """Whether the end says a month or year that the start leaves open."""
    said = start.keys() & DATE
    has_year = "year" in end or "year_offset" in end
    if said == {"weekday"}:
        return "week_offset" in end or "week" in end
    if said <= {"day", "weekday"}:
        return has_year or "month" in end or "month_offset" in end
    return has_year and said <= {"day", "weekday", "month", "quarter"}


def _on_day(day: Sense, senses: list[tuple[Sense, Sense]]) -> list[tuple[Sense, Sense]]:
    """A range of times after a date: "on Monday from 7 to 9"."""
    if day.strength != PLAIN or day.type not in ("date", "datetime") or has_clock(day.value):
        return []
    for first, last in senses:
        if first.type == last.type == "time" and (
            start := unify({}, date=day.value, time=first.value)
        ):
            end = last.value | {"not_before": start}
            strength = first.strength if first.strength != COERCED else LATENT
            return [(Sense(strength, "datetime", start), Sense(strength, "datetime", end))]
    return []
