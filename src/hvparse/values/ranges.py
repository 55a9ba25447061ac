"""Ranges: two values around a word such as "to". Each end takes from the other what it lacks."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from hvparse.text.tokens import Span
from hvparse.values.chart import Cell
from hvparse.values.constructions import Amount
from hvparse.values.parts import DATE, DAY, Parts, has_clock, picked, unify
from hvparse.values.spans import (
    BARE,
    COERCED,
    LATENT,
    PLAIN,
    TEMPORAL,
    Sense,
    coerced,
    type_of,
)
from hvparse.values.times import candidate_times

JOINERS = ("range_to", "range_and", "either_or")

Ends = tuple[Sense, Sense]


class Range(NamedTuple):
    extent: Span
    first: Span
    last: Span
    senses: list[Ends]
    """The most likely first."""


class _Frame(NamedTuple):
    """The words around the ends of a range."""

    extent: Span
    is_announced: bool
    """By a word such as "from"."""
    expects: object
    """The type that this word calls for, if any: Italian "dalle" opens a range of times."""


def find_ranges(
    chart: list[Cell], spans: dict[Span, list[Sense]], hyphens: Iterable[int]
) -> Iterator[Range]:
    """`hyphens` are the tokens that follow a hyphen inside a word, as in "Mon-Fri"."""
    joiners = [(at, at, "hyphen") for at in hyphens]
    openers: dict[tuple[int, str], tuple[int, object]] = {}
    for start, cell in enumerate(chart):
        for category, items in cell.items():
            if category in ("range_to", "range_and"):
                joiners += [(start, end, category) for end, _ in items]
            elif category in ("range_from", "range_between"):
                for end, expects in items:
                    openers.setdefault((end, category), (start, expects))
    starts = {start for start, _ in spans}
    joiners = [joiner for joiner in joiners if joiner[0] > 0 and joiner[1] in starts]
    if not joiners:
        return
    ending_at: dict[int, list[Span]] = {}
    starting_at: dict[int, list[Span]] = {}
    for span in spans:
        starting_at.setdefault(span[0], []).append(span)
        ending_at.setdefault(span[1], []).append(span)

    for joiner_start, joiner_end, joiner in joiners:
        for first in ending_at.get(joiner_start, ()):
            opener = openers.get((first[0], "range_between"))
            if joiner != "range_and":
                opener = opener or openers.get((first[0], "range_from"))
            start, expects = opener or (first[0], None)
            for last in starting_at.get(joiner_end, ()):
                closers = [end for end, _ in chart[last[1]].get("range_end", ())]
                extent = (start, max(closers, default=last[1]))
                frame = _Frame(extent, bool(opener or closers), expects)
                if joiner == "range_and" and not frame.is_announced:
                    continue
                if joiner == "range_and" and extent in spans:  # "Tra un'ora e mezza" is a time.
                    continue
                if joiner == "hyphen" and _is_one_word(first, last, spans):
                    continue
                if not frame.is_announced and _is_one_time(first, last, spans):
                    continue
                rest = (joiner_start, last[1])
                if joiner != "hyphen" and _joiner_means_at(first, rest, spans, frame):
                    continue
                if senses := _paired(spans[first], spans[last], frame, _scale_in(last, chart)):
                    yield Range(extent, first, last, senses)
                    for day in ending_at.get(start, ()):
                        if dated := _on_day(spans[day][0], senses, frame):
                            yield Range((day[0], extent[1]), first, last, dated)


def find_alternatives(
    chart: list[Cell], spans: dict[Span, list[Sense]]
) -> Iterator[tuple[Span, Span, Sense]]:
    """What each of two alternatives means with the other's help: the 3 of "3 or 4 May".

    Yields its span, the span of the pair, and its sense.
    """
    joiners = [
        (start, end, category)
        for start, cell in enumerate(chart)
        for category in ("either_or", "range_and")
        for end, _ in cell.get(category, ())
    ]
    if not joiners:
        return
    ending_at: dict[int, list[Span]] = {}
    longest_from: dict[int, Span] = {}
    for span in sorted(spans):
        ending_at.setdefault(span[1], []).append(span)
        if spans[span][0].strength == PLAIN:
            longest_from[span[0]] = span
    for joiner_start, joiner_end, joiner in joiners:
        last = longest_from.get(joiner_end)
        firsts = ending_at.get(joiner_start)
        if last is None or firsts is None:
            continue
        is_number = "number" in chart[last[0]] or "ordinal" in chart[last[0]]
        said_last = spans[last][0]
        has_helped = False
        for first in firsts:
            said_first = spans[first][0]
            ends = _inherit(said_first, said_last, False, _scale_in(last, chart))
            if ends is None or not _is_rising(*ends):
                continue
            # "And" also joins what has nothing in common, and the parts of one value.
            if joiner == "range_and" and (
                ends[0].type != "date" or not is_number or said_last.type == "number"
            ):
                continue
            if ends[0] != said_first and (is_number or said_first.type not in BARE):
                yield first, (first[0], last[1]), ends[0]._replace(strength=PLAIN)
            if said_last.type in BARE and said_first.type not in BARE and not has_helped:
                has_helped = True
                yield last, (first[0], last[1]), ends[1]


def _is_rising(first: Sense, last: Sense) -> bool:
    """Whether they are a smaller and a larger amount, day or hour."""
    if first.type in TEMPORAL:
        if "hour" in first.value and "hour" in last.value:
            return bool(first.value["hour"] % 12 <= last.value["hour"] % 12)
        if "shift" in first.value:
            return "not_before" in last.value and "shift" in last.value
        return bool(first.value.get("day", 32) < last.value.get("day", 0))
    if first.type == "duration":
        return first.value.keys() == last.value.keys() and all(
            amount < last.value[unit] for unit, amount in first.value.items()
        )
    return bool(
        first.value[0] < last.value[0] if first.type == "money" else first.value < last.value
    )


def _scale_in(span: Span, chart: list[Cell]) -> int:
    """The scale word of the span's number, which may follow a currency's symbol."""
    start, end = span
    items = [item for cell in chart[start : start + 2] for item in cell.get("scaled", ())]
    return max((scaled.scale for last, scaled in items if last <= end), default=1)


def _is_one_word(first: Span, last: Span, spans: dict[Span, list[Sense]]) -> bool:
    """As are "twenty-five", "five-thirty" and "meio-dia"."""
    return (first[0], last[1]) in spans or spans[first][0].type == spans[last][0].type == "number"


def _is_one_time(first: Span, last: Span, spans: dict[Span, list[Sense]]) -> bool:
    """As are "at five to ten" and "2026-03-14T15:00-05:00"."""
    whole = spans.get((first[0], last[1]))
    if whole and whole[0].type == "datetime" and "zone" in whole[0].value:
        return spans[last][0].type == "time" and "zone" not in spans[last][0].value
    types = [senses[0].type for senses in (spans[first], spans[last], whole) if senses]
    return types == ["time", "number", "time"]


def _joiner_means_at(
    first: Span, rest: Span, spans: dict[Span, list[Sense]], frame: _Frame
) -> bool:
    """As in "pour 4 à 20h" and "du 14 à 9h"; but not in "de 9 à 17h" or "9h à 17h"."""
    if rest not in spans or spans[rest][0].type not in ("time", "datetime"):
        return False
    strength, kind, _ = spans[first][0]
    if strength == PLAIN and kind in ("time", "datetime"):
        return False
    return not frame.is_announced or frame.expects == "date"


def _paired(firsts: list[Sense], lasts: list[Sense], frame: _Frame, scale: int) -> list[Ends]:
    pairs = []
    for last in lasts:
        for first in firsts:
            if ends := _inherit(first, last, frame.is_announced, scale):
                is_plain = frame.is_announced or _is_plain(first, last)
                pairs.append((PLAIN if is_plain else LATENT, ends))
    if pairs and firsts[0].type in BARE and lasts[0].type in BARE:
        as_last = {sense.type: sense for sense in coerced(lasts[0])}
        for first in coerced(firsts[0]):
            if first.type in as_last and (ends := _inherit(first, as_last[first.type], True, 1)):
                ends = (ends[0]._replace(type=first.type), ends[1]._replace(type=first.type))
                pairs.append((PLAIN if first.type == frame.expects else COERCED, ends))
    pairs.sort(key=lambda pair: (pair[0], pair[1][0].type != frame.expects))
    return [
        (Sense(strength, first.type, first.value), Sense(strength, last.type, last.value))
        for strength, (first, last) in pairs
    ]


def _is_plain(first: Sense, last: Sense) -> bool:
    """A latent end needs a plain one beside it that is more than a number: not "2 to sat"."""
    if first.strength == last.strength:
        return first.strength == PLAIN or (first.type == last.type == "date")
    return (first if first.strength == PLAIN else last).type not in BARE


def _inherit(first: Sense, last: Sense, is_announced: bool, scale: int) -> Ends | None:
    """Both ends as one type, or None if they make no range."""
    start = _like(first, last)
    end = _like(last, first)
    if start is None or end is None:
        return None
    if start.type in TEMPORAL and end.type in TEMPORAL:
        runs_backwards = start.value.get("day", 0) >= end.value.get("day", 32)
        if runs_backwards and last.type == "number" and not is_announced:  # The date "17-2".
            return None
        return _dates_and_times(start.value, end.value)
    if start.type != end.type:
        return None
    if start.type == "number" and 0 < start.value * scale < end.value:  # 2 to 3 million
        start = start._replace(value=start.value * scale)
    if start.type == "money" and 0 < start.value.amount * scale < end.value.amount:
        start = start._replace(value=start.value._replace(amount=start.value.amount * scale))
    if start.type in BARE and not is_announced and start.value >= end.value:
        return None
    if first.type == "duration" != last.type and not is_announced:  # "5 minutes to 7" is a time.
        return None
    return start, end


def _like(bare: Sense, other: Sense) -> Sense | None:
    """A bare number or ordinal in the unit of the other end; anything else as it is."""
    if bare.type not in BARE or other.type == bare.type:
        return bare
    number = bare.value
    is_count = number % 1 == 0 and number >= 0
    if other.type in BARE:
        return Sense(PLAIN, "ordinal", number) if is_count else None
    if other.type in TEMPORAL:
        parts = _like_date_or_time(number, bare.type, other.value) if is_count else None
        return Sense(PLAIN, type_of(parts), parts) if parts else None
    if bare.type == "number" and other.type == "money":
        return Sense(PLAIN, "money", Amount(number, other.value.currency))
    if bare.type == "number" and len(other.value) == 1 and number >= 0:
        return Sense(PLAIN, "duration", dict.fromkeys(other.value, number))
    return None


def _like_date_or_time(number: int, kind: str, other: Parts) -> Parts | None:
    if "hour" in other and kind == "number":
        on_12_hour_clock = other["hour"] <= 12 and ("meridiem" in other or "period" in other)
        return unify({}, hour_12=number) if on_12_hour_clock else unify({}, hour=number)
    if number <= 31 and ("day" in other or (kind == "ordinal" and not DATE.isdisjoint(other))):
        return unify({}, day=number)
    if other.keys() & DATE == {"year"}:
        return unify({}, year=number)
    shift = other.get("shift", {})
    if len(shift) == 1 and "anchor" not in other:  # 2 to 3 days ago
        return {"shift": {unit: number if size > 0 else -number for unit, size in shift.items()}}
    return None


def _dates_and_times(start: Parts, end: Parts) -> Ends | None:
    """The end that says less is worked out from the other, and not from now."""
    if "hour" in start and "hour" in end:
        start = _shortly_before(start, end)
        if DATE.isdisjoint(start):
            start = start | picked(end, DATE)
            end = picked(end, end.keys() - DATE)
        if DATE.isdisjoint(end):
            kind = type_of(start)
            return Sense(PLAIN, kind, start), Sense(PLAIN, kind, end | {"not_before": start})
    elif (DATE.isdisjoint(start) or DATE.isdisjoint(end)) and not (
        has_clock(start) and has_clock(end)
    ):
        return None
    if _leans_on(start, end):
        start = start | {"not_after": end}
    elif not DATE.isdisjoint(start):
        end = end | {"not_before": start}
    return Sense(PLAIN, type_of(start), start), Sense(PLAIN, type_of(end), end)


def _shortly_before(start: Parts, end: Parts) -> Parts:
    """The start, in the half of the day that is nearer before the end: "11 to 1 pm"."""
    starts = candidate_times(start)
    ends = candidate_times(end)
    if len(starts) == 1 or len(ends) > 1:
        return start
    morning, afternoon = ((ends[0] - time - 1) % DAY for time in starts)
    return start | {"meridiem": "am" if morning < afternoon else "pm"}


def _leans_on(start: Parts, end: Parts) -> bool:
    """Whether the end says a week, month or year that the start leaves open."""
    said = start.keys() & DATE
    has_year = "year" in end or "year_offset" in end
    if said == {"weekday"}:
        return "week_offset" in end or "week" in end
    if said <= {"day", "weekday"}:
        return bool(said) and (has_year or "month" in end or "month_offset" in end)
    return has_year and said <= {"day", "weekday", "month", "quarter"}


def _on_day(day: Sense, senses: list[Ends], frame: _Frame) -> list[Ends]:
    """A range of times after a date: "on Monday from 7 to 9"."""
    if day.strength != PLAIN or day.type not in ("date", "datetime") or has_clock(day.value):
        return []
    for first, last in senses:
        start = first.type == last.type == "time" and unify({}, date=day.value, time=first.value)
        if start:
            is_plain = first.strength == PLAIN or frame.is_announced
            strength = PLAIN if is_plain else LATENT
            end = last.value | {"not_before": start}
            return [(Sense(strength, "datetime", start), Sense(strength, "datetime", end))]
    return []
