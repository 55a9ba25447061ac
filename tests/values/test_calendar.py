"""Month ends, leap days and changes of the clocks, against a search of the calendar."""

import calendar
import datetime
import random
import time
import zoneinfo

import pytest

from hvparse import find_values
from hvparse.values import LOCAL_ZONE, Grammar
from hvparse.values.dates import easter_sunday

DAY = datetime.timedelta(days=1)
_RNG = random.Random(0)
DAYS = [
    *(datetime.date(2028, month, 1) - DAY for month in (1, 2, 3, 5)),
    datetime.date(2099, 12, 31),
    *(datetime.date(2020, 1, 1) + _RNG.randrange(4000) * DAY for _ in range(10)),
]


def read(text, now, **conventions):
    match = max(Grammar.of("en").matches(text), key=lambda match: match.end - match.start)
    reading = match.reading(now, "date", conventions)
    return reading and reading.value


def search(day, step, is_wanted):
    while not is_wanted(day):
        day += step
    return day


@pytest.mark.parametrize("today", DAYS)
def test_dates_that_come_round_again(today):
    wanted = {
        "the 31st": lambda day: day.day == 31,
        "the 30th": lambda day: day.day == 30,
        "February 29": lambda day: (day.month, day.day) == (2, 29),
        "December 31": lambda day: (day.month, day.day) == (12, 31),
        "Friday the 13th": lambda day: (day.weekday(), day.day) == (4, 13),
        "the last Monday of May": lambda day: (day.month, day.weekday()) == (5, 0) and day.day > 24,
        "Sunday": lambda day: day.weekday() == 6 and day != today,
        "Thursday": lambda day: day.weekday() == 3 and day != today,
    }
    for text, is_wanted in wanted.items():
        coming = search(today, DAY, is_wanted)
        last = search(today, -DAY, is_wanted)
        assert read(text, today) == coming, text
        assert read(text, today, direction="past") == last, text
        assert read(text, today, direction="nearest") == min(
            coming, last, key=lambda d: abs(d - today)
        )


@pytest.mark.parametrize("today", DAYS)
def test_weeks_and_months_from_now(today):
    monday = search(today + DAY, DAY, lambda day: day.weekday() == 0)
    for weekday, name in enumerate(["Monday", "Tuesday", "Wednesday", "Thursday", "Friday"]):
        assert read(f"next {name}", today) == monday + weekday * DAY
        soonest = search(today + DAY, DAY, lambda day, weekday=weekday: day.weekday() == weekday)
        assert read(f"next {name}", today, next_weekday="soonest") == soonest
    first = search(today + DAY, DAY, lambda day: day.day == 1)
    _, length = calendar.monthrange(first.year, first.month)
    assert read("the end of the month", today) == first - DAY
    assert read("in a month", today) == first.replace(day=min(today.day, length))


def test_only_days_that_exist_have_a_value():
    for year in (2027, 2028, 2100):
        for month in range(1, 13):
            _, length = calendar.monthrange(year, month)
            for day in range(28, 33):
                found = find_values(f"{day}.{month}.{year}", "de")
                found += find_values(f"{day} {calendar.month_name[month]} {year}")
                expected = [datetime.date(year, month, day)] * 2 if day <= length else []
                assert [one.value for one in found] == expected


def test_easter():
    known = ["1981-04-19", "2008-03-23", "2026-04-05", "2038-04-25", "2049-04-18"]
    assert [easter_sunday(int(day[:4])).isoformat() for day in known] == known


@pytest.fixture(params=[zoneinfo.ZoneInfo("Europe/Berlin"), LOCAL_ZONE], ids=str)
def central_europe(request, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setenv("TZ", "CET-1CEST,M3.5.0,M10.5.0/3")
        time.tzset()
        yield request.param
    time.tzset()


@pytest.mark.parametrize(
    ("now", "text", "meant"),
    [
        ("2026-03-28T12:00", "tomorrow at noon", "2026-03-29T12:00:00+02:00"),
        ("2026-03-28T12:00", "in 24 hours", "2026-03-29T13:00:00+02:00"),
        ("2026-03-28T12:00", "tomorrow at 2:30 am", "2026-03-29T03:30:00+02:00"),
        ("2026-10-25T01:30", "in 2 hours", "2026-10-25T02:30:00+01:00"),
        ("2026-10-24T12:00", "in 2 days at 9 am", "2026-10-26T09:00:00+01:00"),
        ("2026-07-01T12:00", "tomorrow at 3 pm UTC", "2026-07-02T17:00:00+02:00"),
    ],
)
def test_changes_of_the_clocks(central_europe, now, text, meant):
    moment = datetime.datetime.fromisoformat(now).replace(tzinfo=central_europe)
    (found,) = find_values(text, now=moment)
    assert found.value.isoformat() == meant


def test_a_day_is_that_of_nows_own_offset():
    (found,) = find_values("tomorrow at 9 am", now="2026-03-10T23:30-08:00")
    assert found.value.isoformat() == "2026-03-11T09:00:00-08:00"


def test_nothing_is_past_the_ends_of_the_calendar():
    assert find_values("in 99999 years, 99999999999999999 days ago") == []
    assert find_values("tomorrow", now="9999-12-31") == []
