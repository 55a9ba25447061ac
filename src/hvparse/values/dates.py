"""Works out which days a date expression means."""

import datetime
import itertools
from collections.abc import Callable, Iterator
from typing import NamedTuple

from hvparse.values.conventions import Choose
from hvparse.values.parts import Duration, Parts, days_in_month

Date = datetime.date
_DAY = datetime.timedelta(days=1)
_MOST_CYCLES = 40  # Friday, 29 February comes every 28 years, or 40 across a century.
_NEAR = 31 * _DAY  # A date this near is meant if its weekday agrees, in either direction.
_MONTHS_IN = {"month": 1, "quarter": 3, "year": 12}


class Days(NamedTuple):
    start: Date
    end: Date
    """The day after the last."""
    grain: str


def days_of(parts: Parts, today: Date, choose: Choose) -> Days | None:
    """None if there is no such day. Raises OverflowError or ValueError past the calendar's ends."""
    if "day_offset" in parts:
        goes_back = "is_either_way" in parts and choose("direction") == "past"
        day = today + (-1 if goes_back else 1) * parts["day_offset"] * _DAY
        return _one_day(day) if _agrees(parts, day) else None
    if "stretch" in parts:
        other = shifted(today, parts["stretch"])
        return (
            Days(today + _DAY, other + _DAY, "day") if other > today else Days(other, today, "day")
        )
    if "shift" in parts or "anchor" in parts:
        return _from_anchor(parts, today, choose)
    cycle = _cycle(parts)
    if cycle is None:
        return _within(parts, today, choose)
    if cycle == "week" and "step" in parts and parts["step"] != 0:
        return _stepped_weekday(parts, today, choose)
    return _in_some_cycle(parts, today, cycle, choose)


def shifted(day: Date, amounts: Duration) -> Date:
    """Months keep the day where they can: a month after 31 January is February's last day."""
    months = 12 * amounts.get("year", 0) + amounts.get("month", 0)
    days = 7 * amounts.get("week", 0) + amounts.get("day", 0) + 30 * (months - int(months))
    year, month = divmod(12 * day.year + day.month - 1 + int(months), 12)
    last = days_in_month(year, month + 1)
    return day.replace(year, month + 1, min(day.day, last)) + int(days) * _DAY


def _one_day(day: Date) -> Days:
    return Days(day, day + _DAY, "day")


def _agrees(parts: Parts, day: Date) -> bool:
    actual = {"year": day.year, "month": day.month, "day": day.day, "weekday": day.weekday()}
    return all(parts.get(name, value) == value for name, value in actual.items())


def _from_anchor(parts: Parts, today: Date, choose: Choose) -> Days | None:
    def choose_for_anchor(name: str) -> str:
        """Said on a Friday, "a week on Friday" is in one week."""
        return "today" if name == "same_weekday" else choose(name)

    anchor = days_of(parts.get("anchor") or Parts(day_offset=0), today, choose_for_anchor)
    if anchor is None:
        return None
    if "nth" in parts:
        first = anchor.end if parts["nth"] > 0 else anchor.start - _DAY
        return _one_day(_nth_weekday(first, parts["weekday"], parts["nth"]))
    day = shifted(anchor.start, parts["shift"])
    return (
        _within({"weekday": parts["weekday"]}, day, choose) if "weekday" in parts else _one_day(day)
    )


def _nth_weekday(first: Date, weekday: int, nth: int) -> Date:
    """Counting from `first`, itself included; backwards if nth is negative."""
    if nth > 0:
        return first + ((weekday - first.weekday()) % 7 + 7 * (nth - 1)) * _DAY
    return first - ((first.weekday() - weekday) % 7 - 7 * (nth + 1)) * _DAY


def _cycle(parts: Parts) -> str | None:
    """The unit in which the date comes round again; None if it names one date."""
    said = parts.keys()
    if not said.isdisjoint(
        ("year", "year_offset", "quarter_offset", "month_offset", "week_offset")
    ):
        return None
    if not said.isdisjoint(("quarter", "month", "week", "easter")):
        return "year"
    if "day" in said:
        return "month"
    return "week" if "weekday" in said else None


def _stepped_weekday(parts: Parts, today: Date, choose: Choose) -> Days | None:
    step = parts["step"]
    convention = "next_weekday" if step > 0 else "last_weekday"
    if "is_soonest" not in parts and choose(convention) in ("next week", "last week"):
        return _within(parts, today + 7 * step * _DAY, choose)
    is_during_weekend = step < 0 and "weekend" in parts and today.weekday() == 6
    first = today + _DAY if step > 0 else today - (2 if is_during_weekend else 1) * _DAY
    return _from_weekday(parts, _nth_weekday(first, parts["weekday"], step))


def _from_weekday(parts: Parts, day: Date) -> Days:
    return Days(day, day + 2 * _DAY, "day") if "weekend" in parts else _one_day(day)


def _in_some_cycle(parts: Parts, today: Date, cycle: str, choose: Choose) -> Days | None:
    """Picks among the dates of all years, months or weeks."""
    other_end = parts.get("not_before") or parts.get("not_after")
    if other_end is not None:
        other = days_of(other_end, today, choose)
        if other is None:
            return None
        today = other.start

    def occurrences(sign: int, is_wanted: Callable[[Days], bool]) -> Iterator[Days]:
        for count in range(-1 if cycle == "week" else 0, _MOST_CYCLES):
            day = shifted(today, {cycle: sign * count}) if count else today
            days = _within(parts, day, choose if cycle != "week" else _from_monday)
            if days is not None and is_wanted(days):
                yield days

    def first(found: Iterator[Days]) -> Days | None:
        days = next(found, None)
        if days is None or cycle == "week" or "day" not in parts:
            return days
        if days.start.weekday() == parts.get("weekday", days.start.weekday()):
            return days
        if cycle == "year":
            nearby = (_within(parts, shifted(today, {"year": n}), choose) for n in (-1, 0, 1))
            for near in filter(None, nearby):
                if near.start.weekday() == parts["weekday"] and abs(near.start - today) < _NEAR:
                    return near
            if choose("wrong_weekday") == "keep the date":
                return days
        return next((days for days in found if days.start.weekday() == parts["weekday"]), None)

    if step := parts.get("step", 0):
        if step > 0:
            found = occurrences(1, lambda days: days.start > today)
        else:
            found = occurrences(-1, lambda days: days.end <= today)
        return first(itertools.islice(found, abs(step) - 1, None))

    skips_today = cycle == "week" and parts["weekday"] == today.weekday() and "weekend" not in parts
    if other_end is not None:
        direction = "future" if "not_before" in parts else "past"
        skips_today = skips_today and "hour" not in parts
    else:
        direction = choose("direction")
        skips_today = skips_today and choose("same_weekday") == "another week"
    if direction == "current":
        return _within(parts, today, choose)
    future = occurrences(1, lambda days: days.end > today + skips_today * _DAY)
    past = occurrences(-1, lambda days: days.start <= today - skips_today * _DAY)
    if direction != "nearest":
        return first(future if direction == "future" else past)
    either = filter(None, (first(future), first(past)))
    return min(either, key=lambda days: abs(days.start - today), default=None)


def _from_monday(_: str) -> str:
    """The next Friday is the same day wherever weeks start."""
    return "monday"


def _within(parts: Parts, today: Date, choose: Choose) -> Days | None:
    """The date in today's year, month or week, as far as the parts do not name another."""
    whole = _largest_part(parts, today, choose)
    if whole is None:
        return None
    if "day" in parts:
        days = _one_day(whole.start + (parts["day"] - 1) * _DAY)
    elif "nth" in parts:
        days = _nth_of(parts, whole)
    elif "weekday" in parts:
        return _from_weekday(parts, _nth_weekday(whole.start, parts["weekday"], 1))
    elif "edge" in parts:
        last = (whole.end - whole.start).days - 1
        offsets = {"start": 0, "middle": 14 if whole.grain == "month" else last // 2, "end": last}
        if whole.grain == "week":  # People mean the working week.
            return _one_day(_nth_weekday(whole.start, 2 * list(offsets).index(parts["edge"]), 1))
        days = _one_day(whole.start + offsets[parts["edge"]] * _DAY)
    else:
        return whole
    return days if whole.start <= days.start < whole.end else None


def _nth_of(parts: Parts, whole: Days) -> Days:
    nth = parts["nth"]
    first = whole.start if nth > 0 else whole.end - _DAY
    if "weekday" in parts:
        return _from_weekday(parts, _nth_weekday(first, parts["weekday"], nth))
    if parts.get("nth_unit") == "week":  # Only whole weeks count.
        monday = _nth_weekday(first if nth > 0 else first - 6 * _DAY, 0, nth)
        return Days(monday, monday + 7 * _DAY, "week")
    return _one_day(first + (nth - 1 if nth > 0 else nth + 1) * _DAY)


def _largest_part(parts: Parts, today: Date, choose: Choose) -> Days | None:
    """The year, quarter, month or week in which the smaller parts count."""
    year = parts.get("year", today.year + parts.get("year_offset", 0))
    if "easter" in parts:
        return _one_day(easter_sunday(year) + parts["easter"] * _DAY)
    if "month" in parts:
        return _months(Date(year, parts["month"], 1), "month")
    if "quarter" in parts:
        return _months(Date(year, 3 * parts["quarter"] - 2, 1), "quarter")
    if "month_offset" in parts or "day" in parts:
        return _months(
            shifted(today.replace(day=1), {"month": parts.get("month_offset", 0)}), "month"
        )
    if "quarter_offset" in parts:
        months = 3 * parts["quarter_offset"] - (today.month - 1) % 3
        return _months(shifted(today.replace(day=1), {"month": months}), "quarter")
    if "week" in parts:
        start = Date.fromisocalendar(year, 1, 1) + 7 * (parts["week"] - 1) * _DAY
        return Days(start, start + 7 * _DAY, "week") if start.isocalendar().year == year else None
    if "year" in parts or "year_offset" in parts:
        return _months(Date(year, 1, 1), "year")
    if "week_offset" not in parts and "weekday" not in parts:
        return _one_day(today)
    matters = "weekend" not in parts and (today.weekday() == 6 or parts.get("weekday", 6) == 6)
    first_weekday = 6 if matters and choose("week_start") == "sunday" else 0
    start = _nth_weekday(today, first_weekday, -1) + 7 * parts.get("week_offset", 0) * _DAY
    return Days(start, start + 7 * _DAY, "week")


def _months(start: Date, grain: str) -> Days:
    return Days(start, shifted(start, {"month": _MONTHS_IN[grain]}), grain)


def easter_sunday(year: int) -> Date:
    """The Gregorian computus, in Gauss's form as Lichtenberg (1997) completed it."""
    century = year // 100
    solar_correction = (3 * century + 3) // 4
    lunar_shift = 15 + solar_correction - (8 * century + 13) // 25
    metonic_year = year % 19
    moon = (19 * metonic_year + lunar_shift) % 30
    full_moon = Date(year, 3, 21) + (moon - (moon + metonic_year // 11) // 29) * _DAY
    return _nth_weekday(full_moon + _DAY, 6, 1)
