"""Whether the words of a turn say a call's argument, before any slot's written form is known."""

import datetime
import functools
import math
import re
from typing import TYPE_CHECKING, Any

from hvparse.errors import InputError
from hvparse.formats.marked import is_said
from hvparse.trees.meaning import Value, as_text
from hvparse.trees.utterance import Now

if TYPE_CHECKING:
    from hvparse import values

_DATE = re.compile(r"\d+([-/.])\d+\1\d+")
_CLOCK = re.compile(r"(?<![\d:+-])(\d\d?):(\d\d)")
_AMOUNT = re.compile(r"-?\d+(\.\d+)?")
_CODED_DURATION = re.compile(r"P[\dT][\dTDHMS.]+|(\d+[hms])+|\d+(:\d\d){1,2}")


class Wording:
    """A text, with the numbers, dates, times, durations and money that it mentions."""

    def __init__(self, text: str, now: Now | None, language: str) -> None:
        self.text = text
        self._now = now
        self._language = language or "en"

    @functools.cached_property
    def mentions(self) -> "list[values.Value]":
        from hvparse.values import find_values  # Most files never need the grammar.

        try:
            return find_values(self.text, self._language, self._now)
        except InputError:  # An unknown language, which training reports.
            return []

    def says(self, value: Value) -> bool:
        return is_said(value, self.text) or any(self.gives(m, value) for m in self.mentions)

    def gives(self, mention: "values.Value", value: Value) -> bool:
        """Whether the value is a usual way to write one of the mention's readings."""
        written = as_text(value)
        readings = [mention.value, *mention.alternatives]
        if mention.type not in ("date", "time", "datetime"):
            return any(_is_amount(reading, written) for reading in readings)
        has_day = mention.type != "time" and bool(_DATE.search(written))
        # With no `now`, "tomorrow" could be any day.
        return (has_day and self._now is None) or any(_is_moment(r, written) for r in readings)


def _is_moment(reading: Any, written: str) -> bool:
    if isinstance(reading, datetime.date) and (date := _DATE.search(written)):
        numbers = list(map(int, date[0].split(date[1])))
        return reading.day in numbers and reading.month in numbers
    if isinstance(reading, datetime.time | datetime.datetime) and (clock := _CLOCK.search(written)):
        return (int(clock[1]) % 12, int(clock[2])) == (reading.hour % 12, reading.minute)
    return False


def _is_amount(reading: Any, written: str) -> bool:
    from hvparse.values import SECONDS_IN, Money

    amounts = [reading]
    if isinstance(reading, datetime.timedelta):
        if _CODED_DURATION.fullmatch(written):
            return True
        amounts = [reading.total_seconds() / unit for unit in (0.001, *SECONDS_IN.values())]
    elif isinstance(reading, Money):
        if reading.currency and reading.currency in written.upper().split():
            return True
        amounts = [reading.amount, reading.amount * 100]
    is_number = _AMOUNT.fullmatch(written) is not None
    return is_number and any(math.isclose(amount, float(written)) for amount in amounts)
