"""Works out which time of day, or which moment, an expression means."""

import datetime
from collections.abc import Sequence
from typing import NamedTuple

from hvparse.values.conventions import Choose
from hvparse.values.dates import days_of, shifted
from hvparse.values.parts import (
    CLOCK_UNITS,
    DATE,
    DAY,
    HOUR,
    SECONDS_IN,
    Duration,
    Parts,
    has_clock,
    moves_the_clock,
)
from hvparse.values.zones import zone_of

Datetime = datetime.datetime
_HALF_DAYS = {"am": (0, 12), "pm": (12, 24)}
_DAWN = 6
_FIRST_HOURS = {"as written": 1, "daytime": 7, "late": 11, "pm": 12}
"""Of the twelve hours in which each convention places an hour from 1 to 12."""


class Moment(NamedTuple):
    start: Datetime
    grain: str
    until: Datetime | None = None


def moment_of(parts: Parts, now: Datetime, knows_clock: bool, choose: Choose) -> Moment | None:
    """If only the day of `now` is known, it is that day's midnight, and `knows_clock` is false."""
    if "hour" not in parts and has_clock(parts):
        return _counted(parts, now, knows_clock, choose)
    has_date = not DATE.isdisjoint(parts)
    start = None
    if "not_before" in parts and has_clock(parts["not_before"]):
        start = moment_of(parts["not_before"], now, knows_clock, choose)
    if start is not None and not has_date:
        after = start.start + datetime.timedelta(seconds=1)
        return _next_time(parts, after, True, lambda _: "soonest")
    if "hour" in parts and not has_date:
        return _next_time(parts, now, knows_clock, choose)

    days = days_of(parts, now.date(), choose)
    if days is None:
        return None
    midnight = Datetime.combine(days.start, datetime.time(), now.tzinfo)
    if "hour" in parts:
        is_today = knows_clock and days.start == now.date()
        seconds = _time_of_day(parts, _seconds_of(now) if is_today else None, choose)
        return Moment(_on_the_wall(midnight, seconds, parts), _clock_grain(parts))
    if period := _period(parts):
        first, last = period
        if last > _DAWN + 1:  # One can say "1 in the morning", but no morning starts then.
            first = max(first, _DAWN)
        until = _on_the_wall(midnight, last * HOUR, {})
        return Moment(_on_the_wall(midnight, first * HOUR, {}), "hour", until)
    is_stretch = "stretch" in parts or "weekend" in parts
    return Moment(midnight, days.grain, midnight + (days.end - days.start) if is_stretch else None)


def time_of(parts: Parts, now: Datetime | None, choose: Choose) -> Moment:
    """A time of day with no date or zone, on whichever day. Most are, and need no calendar."""
    seconds = _time_of_day(parts, None if now is None else _seconds_of(now), choose) % DAY
    return Moment(Datetime.min + datetime.timedelta(seconds=seconds), _clock_grain(parts))


def _counted(parts: Parts, now: Datetime, knows_clock: bool, choose: Choose) -> Moment | None:
    amounts = parts.get("shift") or parts.get("stretch")
    anchor = Moment(now, "second")
    if "anchor" in parts:
        found = moment_of(parts["anchor"], now, knows_clock, choose)
        if found is None or amounts is None:
            return None
        anchor = found
    assert amounts is not None
    moved = _moved(anchor.start, amounts)
    if "stretch" in parts:
        return Moment(min(now, moved), "second", max(now, moved))
    if not moves_the_clock(parts):
        return Moment(moved, anchor.grain)
    has_seconds = "second" in amounts or moved.second != 0
    return Moment(moved, "second" if has_seconds else "minute")


def _moved(moment: Datetime, amounts: Duration) -> Datetime:
    """Days keep the time on the wall when the clocks change; hours are elapsed time."""
    days = amounts.get("day", 0)
    seconds = DAY * (days - int(days))
    seconds += sum(SECONDS_IN[unit] * amounts.get(unit, 0) for unit in CLOCK_UNITS)
    moment = Datetime.combine(shifted(moment.date(), amounts), moment.timetz())
    elapsed = datetime.timedelta(seconds=float(seconds))
    if moment.tzinfo is None:
        return moment + elapsed
    return (moment.astimezone(datetime.UTC) + elapsed).astimezone(moment.tzinfo)


def _next_time(parts: Parts, now: Datetime, knows_clock: bool, choose: Choose) -> Moment:
    """A time with no date: the first to come, or the last that has been."""
    seconds = _time_of_day(parts, _seconds_of(now) if knows_clock else None, choose) % DAY
    midnight = Datetime.combine(now.date(), datetime.time(), now.tzinfo)
    moment = _on_the_wall(midnight, seconds, parts)
    if knows_clock and (now.tzinfo is None) == (moment.tzinfo is None):
        ahead = (moment - now.replace(second=0)).total_seconds()
        direction = choose("direction")
        if direction == "nearest":
            seconds -= DAY * round(ahead / DAY)
        elif direction == "past":
            seconds -= DAY * (ahead > 0)
        elif direction != "current":
            seconds += DAY * (ahead < 0)
        moment = _on_the_wall(midnight, seconds, parts)
    return Moment(moment, _clock_grain(parts))


def _on_the_wall(midnight: Datetime, seconds: int, parts: Parts) -> Datetime:
    """A time that the clocks skip becomes the one that they show instead."""
    moment = midnight + datetime.timedelta(seconds=seconds)
    if "zone" in parts:
        moment = moment.replace(tzinfo=zone_of(parts["zone"]))
    if midnight.tzinfo is None:
        return moment
    return moment.astimezone(datetime.UTC).astimezone(midnight.tzinfo)


def _seconds_of(moment: Datetime) -> int:
    return moment.hour * HOUR + moment.minute * 60


def _period(parts: Parts) -> Sequence[int] | None:
    return parts.get("period") or _HALF_DAYS.get(parts.get("meridiem", ""))


def _clock_grain(parts: Parts) -> str:
    if "second" in parts:
        return "second"
    return "hour" if parts.keys().isdisjoint(("minute", "past", "to", "short_of")) else "minute"


def candidate_times(parts: Parts) -> list[int]:
    """In seconds after midnight: one time, or two if nothing says which half of the day it is."""
    hour = parts["hour"]
    minutes = parts.get("minute", 0) + parts.get("past", 0)
    minutes -= parts.get("to", 0) + parts.get("short_of", 0)
    seconds = 60 * minutes + parts.get("second", 0)
    if "meridiem" in parts and hour <= 12:
        hours = [hour % 12 + _HALF_DAYS[parts["meridiem"]][0]]
    elif not 1 <= hour <= 12 or (parts.get("notation") == "padded" and "period" not in parts):
        hours = [hour]
    else:
        hours = [hour % 12, hour % 12 + 12]
    times = [hour * HOUR + seconds for hour in hours]
    if "period" not in parts:
        return times if hour == 24 else [time % DAY for time in times]
    first, last = (hour * HOUR for hour in parts["period"])
    times += [time + DAY for time in times]  # A night runs into the next day.
    if first >= 12 * HOUR:  # "10 in the afternoon" is nearer to noon, but it is no morning.
        times = [time for time in times if time >= 11.5 * HOUR]
    return [min(times, key=lambda time: max(first - time, time - last + 1, 0))]


def _time_of_day(parts: Parts, now: int | None, choose: Choose) -> int:
    """`now` is in seconds after midnight, or None if the time is on another day."""
    times = candidate_times(parts)
    if len(times) == 1:
        return times[0]
    convention = choose("meridiem_of_digits" if "notation" in parts else "meridiem")
    if convention in _FIRST_HOURS or now is None:
        hour = _FIRST_HOURS.get(convention, _FIRST_HOURS["daytime"])
        return times[(hour + (parts["hour"] - hour) % 12) % 24 >= 12]
    sign = 1 if convention == "soonest" else -1
    if DATE.isdisjoint(parts):
        return min(times, key=lambda time: sign * (time - now) % DAY)
    return min(times, key=lambda time: (sign * (time - now) < 0, abs(time - now)))
