"""What a run of digits and separators can be: "1,500", "7:30", "3/4", "2026-03-14"."""

import re
import unicodedata
from collections.abc import Iterator
from fractions import Fraction
from typing import Any, NamedTuple

from hvparse.values.parts import DAY, HOUR, Parts, full_year, is_impossible

_LONGEST = 40  # Characters; a longer run is a code, and no one's quantity.
_SEPARATORS = str.maketrans("٫٬،‐‑–—−־", ".''------")
_WHOLE = r"[1-9]\d{{0,2}}(?:[{0}]\d{{3}})+|[1-9]\d?(?:[{0}]\d\d)+[{0}]\d{{3}}"  # And 1,00,000.
_NUMBER = {
    mark: re.compile(rf"({_WHOLE.format(group)}|\d*)(?:[{mark}](\d+))?")
    for mark, group in ((".", ",' "), (",", ".' "))
}
_CLOCK = re.compile(r"(\d\d?)([:.,])(\d\d|(?<=:)\d)(?:\2(\d\d?)(?:[.,]\d+)?)?")
_DATE = re.compile(r"(\d{1,4})([-/.]) ?(\d{1,4})(?:\2 ?(\d{1,4}))?")
_ORDERS = {"dmy": "day first", "mdy": "month first", "ymd": "year first", "ydm": "day first"}
EITHER_MARK = re.compile(r"(?<![\d.,])(?!0)\d{1,3}[.,]\d{3}(?![.,]?\d)")
"""Digits that read differently under each decimal mark, such as 1.234."""

Seed = tuple[str, Any]
"""What the token puts in the chart: a category, and a value."""


class DigitFormats(NamedTuple):
    """How a locale writes digits."""

    decimal_mark: str
    groups_by_spaces: bool
    date_order: str
    """Of a whole date, such as "dmy"."""
    day_first: bool
    """Of a date with no year."""
    time_separator: str
    has_24_hours: bool


def read_digits(token: str, formats: DigitFormats) -> list[Seed]:
    if len(token) > _LONGEST:
        return []
    if not token.isascii():
        token = "".join(str(unicodedata.decimal(c, c)) for c in token.translate(_SEPARATORS))
    if token.isdecimal():
        is_padded = token[0] == "0" and len(token) > 1
        return [("padded", token)] if is_padded else [("integer", int(token))]
    return [*_numbers(token, formats), *_times(token, formats), *_dates(token, formats)]


def _numbers(token: str, formats: DigitFormats) -> Iterator[Seed]:
    if found := re.fullmatch(r"([1-9]\d*)([/⁄])([1-9]\d*)", token):
        fraction = Fraction(int(found[1]), int(found[3]))
        if fraction < 1:
            yield "digit_fraction", fraction
        yield "number" if found[2] == "⁄" or _is_common_fraction(token) else "weak_number", fraction
        return
    for mark in (formats.decimal_mark, *_NUMBER):
        if found := _NUMBER[mark].fullmatch(token):
            whole = int(re.sub(r"\D", "", found[1]) or 0)
            if found[2] is None:
                yield "integer", whole
            else:
                yield "number", whole + Fraction(int(found[2]), 10 ** len(found[2]))
            return


def _is_common_fraction(token: str) -> bool:
    return token in ("1/2", "1/3", "2/3", "1/4", "3/4")


def _times(token: str, formats: DigitFormats) -> Iterator[Seed]:
    found = _CLOCK.fullmatch(token)
    if not found:
        return
    hour, separator, minute, second = found.groups()
    parts: Parts = {"hour": int(hour), "minute": int(minute)}
    if second:
        parts["second"] = int(second)
    seconds = HOUR * int(hour) + 60 * int(minute) + int(second or 0)
    is_possible = seconds <= DAY and int(minute) < 60 and int(second or 0) < 60
    if hour[0] == "0":
        parts["notation"] = "padded"
    elif formats.has_24_hours:
        parts["notation"] = "24 hours"
    if separator == ",":  # Far more often a price, so it takes a rule to make it a time.
        if is_possible and not second:
            yield "comma_time", parts
    elif len(minute) == 1:  # More often a score or a ratio.
        if is_possible:
            yield "time", parts | {"latent": True}
    elif separator == ":":
        if int(minute) < 60:
            yield "stopwatch", parts
        yield "time", parts if is_possible else parts | {"impossible": True}
    elif is_possible and separator == formats.time_separator:
        yield "time", parts
    elif is_possible and not second:
        yield "time", parts | {"latent": True}


def _dates(token: str, formats: DigitFormats) -> Iterator[Seed]:
    found = _DATE.fullmatch(token)
    if not found:
        return
    fields = [field for field in found.group(1, 3, 4) if field]
    if len(fields) == 3:
        orders = [formats.date_order, "dmy" if formats.day_first else "mdy", "dmy", "mdy", "ymd"]
    elif max(map(len, fields)) == 4:
        orders = ["my", "ym"]
    else:
        orders = ["dm", "md"] if formats.day_first else ["md", "dm"]
    shaped = {order: _date(dict(zip(order, fields, strict=True))) for order in orders}
    dates = {order: parts for order, parts in shaped.items() if parts}
    possible = {order: parts for order, parts in dates.items() if _is_possible(parts)}
    if not possible and len(fields) == 3 and max(map(len, fields)) == 4 and dates:
        yield "date", next(iter(dates.values())) | {"impossible": True}
    for order, parts in possible.items():
        if len(possible) > 1:
            parts["date_order"] = _ORDERS[order if len(order) == 3 else order + "y"]
        if len(fields) == 2 and (found[2] == "." or _is_common_fraction(token)):
            parts["latent"] = True
        yield "date", parts
        if len(fields) == 2 and found[2] == ".":
            yield "dotted_date", parts


def _date(fields: dict[str, str]) -> Parts | None:
    """The parts, if the fields have the lengths of a day, a month and a year."""
    if len(fields.get("d", "")) > 2 or len(fields["m"]) > 2:
        return None
    parts: Parts = {"month": int(fields["m"])}
    if "d" in fields:
        parts["day"] = int(fields["d"])
    if "y" in fields:
        if not re.fullmatch(r"\d\d|[12]\d\d\d", fields["y"]):
            return None
        parts["year"] = full_year(int(fields["y"]))
    return parts


def _is_possible(parts: Parts) -> bool:
    return 1 <= parts["month"] <= 12 and parts.get("day") != 0 and not is_impossible(parts)
