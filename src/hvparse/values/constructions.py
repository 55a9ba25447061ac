"""The semantic actions that the sections of an idiom table name.

A section maps templates to constants. Its construction says which category its rules build, and
how the value follows from the constant and the children.
"""

from fractions import Fraction
from typing import Any, NamedTuple

from hvparse.values.chart import Action
from hvparse.values.parts import UNITS, Duration, Number, Parts, unify

_LARGEST = 10**21


class Scaled(NamedTuple):
    """A number that ends in a scale word: "2.5 million"."""

    amount: Number
    scale: int


class Amount(NamedTuple):
    """Of money."""

    amount: Number
    currency: str | None


class Construction(NamedTuple):
    category: str
    action: Action


def _constant(constant: Any, **_: Any) -> Any:
    return constant


def _exact(constant: float | str) -> Number:
    """Tables write fractions as 0.5 or "1/3"."""
    return constant if isinstance(constant, int) else Fraction(str(constant))


def _multiple(factor: float | str, number: Number | str = 1, **_: Any) -> Number | None:
    amount = int(number) if isinstance(number, str) else number
    return _exact(factor) * amount if amount >= 0 else None


def _count(factor: int, number: Number = 1) -> int | None:
    return int(factor * number) if number > 0 and factor * number % 1 == 0 else None


def _padded(_: bool, integer: int) -> str | None:
    return f"0{integer}" if 0 < integer < 10 else None


def _fraction(count: float | str, integer: int = 1, denominator: int = 1) -> Number | None:
    fraction = Fraction(_exact(count) * integer, denominator) if denominator else 0
    return fraction if 0 < fraction < 1 else None


def _mixed_number(constant: float, integer: int, fraction: Number = 0) -> Number | None:
    """The half of "two million and a half" is half a million, which `_scaled_sum` adds."""
    if integer > 0 and integer % (1000 if fraction else 100) == 0:
        return None
    return integer + fraction + _exact(constant)


def _decimal(_: bool, digits: int | str, integer: int = 0, decimal: str = "") -> str | None:
    """As a string, since a zero after the point counts once another digit follows."""
    if not decimal:
        return f"{integer}.{digits}" if int(digits) < 1000 else None
    return f"{decimal}{digits}" if len(str(digits)) == 1 or decimal.endswith(".0") else None


def _decimal_number(_: bool, decimal: str) -> Number:
    return Fraction(decimal)


def _scaled(count: float, scale: int, number: Number = 1) -> Scaled | None:
    """The multiplier is below the scale: "one thousand and two thousand" is two numbers."""
    return Scaled(_exact(count) * number * scale, scale) if 0 < number < scale else None


def _scaled_by_symbol(_: bool, number: Number, scale: int) -> Scaled | None:
    return Scaled(number * scale, scale) if 0 < number * scale < _LARGEST else None


def _weakly_scaled(_: bool, number: Number, scale: int) -> Number | None:
    return number * scale if 0 < number < 1000 else None


def _scaled_sum(style: str, scaled: Scaled, integer: int = 0, fraction: Number = 0) -> int | None:
    """In the "next place" style, a lone digit fills the place after the scale: 三千五 is 3,500."""
    rest = integer + fraction * scaled.scale
    if style == "next place" and 0 < integer < 10:
        rest *= scaled.scale // 10
    elif style == "and a half":
        rest = scaled.scale // 2
    total = scaled.amount + rest
    is_whole = total % 1 == 0 and (not rest or scaled.amount % scaled.scale == 0)
    return int(total) if is_whole and rest < scaled.scale else None


def _round_sum(_: bool, round_integer: int, rest: int) -> int | None:
    """Where CLDR has no "and": "dreitausendundzwölf"."""
    return round_integer + rest if rest < (100 if round_integer % 1000 else 1000) else None


def _integer_sum(tens: int, integer: int) -> int | None:
    return tens + integer if 0 < integer < 10 else None


def _digit_by_digit(_: bool, **digits: int) -> int | None:
    return int("".join(map(str, digits.values()))) if max(digits.values()) < 10 else None


def _hundreds_unsaid(_: bool, integer: int, rest: int | str) -> int | None:
    """As in "one twenty", for 120."""
    return 100 * integer + int(rest) if 0 < integer < 100 and len(str(rest)) == 2 else None


def _duration(
    constant: float | dict[str, float], number: Number = 1, unit: dict[str, int] | None = None
) -> Duration | None:
    """The constant is a unit with its amount, or else a factor for the child `unit`."""
    if isinstance(constant, dict):
        amounts = {name: _exact(amount) for name, amount in constant.items()}
    else:
        amounts = {name: _exact(constant) * amount for name, amount in (unit or {}).items()}
    return {name: number * amount for name, amount in amounts.items()} if number >= 0 else None


def _half_more(
    half: float, unit: dict[str, int], number: int = 1, fraction: Number = 0
) -> Duration | None:
    return _duration(1, number + fraction + _exact(half), unit)


def _negative_duration(_: bool, duration: Duration) -> Duration:
    return {unit: -amount for unit, amount in duration.items()}


def _framed_duration(_: bool, duration: Duration, **_frame: Any) -> Duration:
    """A word such as "pendant" tells a duration from the time that is written alike."""
    return duration


def _duration_sum(_: bool, duration: Duration, rest: Duration) -> Duration | None:
    """Units must fall, unless the rest is a fraction of the same one."""
    if len(duration) > 1:  # One bracketing is enough.
        return None
    ((unit, amount),) = duration.items()
    following = next(iter(rest))
    if UNITS.index(unit) < UNITS.index(following):
        return duration | rest
    if amount % 1 == 0 and rest.keys() == {unit} and 0 < rest[unit] < 1:
        return {unit: amount + rest[unit]}
    return None


def _duration_and_fraction(
    constant: float, duration: Duration, fraction: Number = 0
) -> Duration | None:
    *_, (unit, amount) = duration.items()
    return duration | {unit: amount + fraction + _exact(constant)} if amount % 1 == 0 else None


def _duration_and_number(unit: str, duration: Duration, number: int | str) -> Duration | None:
    """A number of the next smaller unit, which goes unsaid: "2 hours 5"."""
    if duration.keys() != {unit} or duration[unit] % 1 or not 0 < int(number) < 60:
        return None
    return duration | {UNITS[UNITS.index(unit) + 1]: int(number)}


def _duration_and_digits(unit: str, duration: Duration, number: int | str) -> Duration | None:
    """One digit is as often something else: "20 minutes 3 times"."""
    return _duration_and_number(unit, duration, number) if len(str(number)) == 2 else None


def _stopwatch(largest: str, stopwatch: Parts) -> Duration | None:
    amounts = [stopwatch["hour"], stopwatch["minute"]]
    if "second" in stopwatch:
        amounts.append(stopwatch["second"])
        largest = "hour"
    return dict(zip(UNITS[UNITS.index(largest) :], amounts, strict=False))


def _counted_shift(unit: dict[str, int], number: Number = 1) -> Parts | None:
    return {"shift": {name: number * sign for name, sign in unit.items()}} if number >= 0 else None


def _counted_stretch(sign: int, number: Number, unit: dict[str, int]) -> Parts | None:
    amounts = _duration(sign, number, unit)
    return {"stretch": amounts} if amounts else None


def _relative_unit(offset: int, unit: dict[str, int]) -> dict[str, Any] | None:
    ((name, amount),) = unit.items()
    return {f"{name}_offset": offset} if amount == 1 and name in UNITS[:4] else None


def _utc_offset(sign: int, hours: int | str = 0, stopwatch: Parts | None = None) -> float | None:
    """As in "+2", "+0530" or "+05:30"."""
    if stopwatch:
        size = stopwatch["hour"] + stopwatch["minute"] / 60
    else:
        size = int(hours) // 100 + int(hours) % 100 / 60 if len(str(hours)) == 4 else int(hours)
    return sign * size if size <= 14 else None


def _money(
    factor: float, number: Number = 1, currency: str | None = None, scale: int = 1
) -> Amount:
    return Amount(_exact(factor) * number * scale, currency or None)


def _money_from_money(
    sign: int, money: Amount, currency: str | None = None, fraction: Number = 0
) -> Amount | None:
    """A sign, a half, or a name that makes a symbol precise: "$20 CAD"."""
    if money.amount < 0 or (fraction and money.amount % 1):
        return None
    return Amount(sign * (money.amount + fraction), currency or money.currency)


def _money_and_cents(_: bool, money: Amount, cents: int | str) -> Amount | None:
    if money.amount % 1 or money.amount < 0 or not 0 < int(cents) < 100:
        return None
    return Amount(money.amount + Fraction(int(cents), 100), money.currency)


def _money_and_digits(_: bool, currency: str, cents: int | str, number: int = 1) -> Amount | None:
    """With no word for them, cents take two digits: "3 euros 50", but not "20 euros 3 times"."""
    return _money_and_cents(True, Amount(number, currency), cents) if len(str(cents)) == 2 else None


def _money_and_tenths(_: bool, money: Amount, tenths: int) -> Amount | None:
    """三块五 is 3.50."""
    return _money_and_cents(True, money, 10 * tenths if tenths < 10 else tenths)


_WORD_CATEGORIES = """
    scale scale_symbol kilo_symbol weak_scale denominator ordinal_mark unit unit_symbol currency
    currency_symbol zone measure no_value no_hour either_or range_from range_to range_between
    range_and range_end
"""
_UNIFIED_CATEGORIES = "month weekday weekdays holiday date period time datetime"

CONSTRUCTIONS = {
    **{name: Construction(name, _constant) for name in _WORD_CATEGORIES.split()},
    **{name: Construction(name, unify) for name in _UNIFIED_CATEGORIES.split()},
    "integer": Construction("integer", _constant),
    "round_integer": Construction("round_integer", _constant),
    "count": Construction("integer", _count),
    "integer_sum": Construction("integer", _integer_sum),
    "ordinal_sum": Construction("ordinal", _integer_sum),
    "digit_year": Construction("digit_year", _digit_by_digit),
    "round_sum": Construction("integer", _round_sum),
    "scaled_ordinal": Construction("ordinal", _scaled_sum),
    "padded": Construction("padded", _padded),
    "number": Construction("number", _multiple),
    "weak_number": Construction("weak_number", _multiple),
    "ordinal": Construction("ordinal", _multiple),
    "weak_ordinal": Construction("weak_ordinal", _multiple),
    "fraction": Construction("fraction", _fraction),
    "plain_fraction": Construction("number", _fraction),
    "mixed_number": Construction("number", _mixed_number),
    "decimal": Construction("decimal", _decimal),
    "decimal_number": Construction("number", _decimal_number),
    "scaled": Construction("scaled", _scaled),
    "scaled_by_symbol": Construction("scaled", _scaled_by_symbol),
    "weakly_scaled": Construction("weak_number", _weakly_scaled),
    "scaled_sum": Construction("integer", _scaled_sum),
    "hundreds_unsaid": Construction("weak_number", _hundreds_unsaid),
    "duration": Construction("duration", _duration),
    "nights": Construction("nights", _duration),
    "weak_duration": Construction("weak_duration", _duration),
    "negative_duration": Construction("negative_duration", _negative_duration),
    "framed_duration": Construction("duration", _framed_duration),
    "half_more_duration": Construction("duration", _half_more),
    "duration_sum": Construction("duration", _duration_sum),
    "duration_and_fraction": Construction("duration", _duration_and_fraction),
    "duration_and_number": Construction("duration", _duration_and_digits),
    "weak_duration_and_number": Construction("weak_duration", _duration_and_number),
    "stopwatch": Construction("duration", _stopwatch),
    "weak_stopwatch": Construction("weak_duration", _stopwatch),
    "counted_shift": Construction("date", _counted_shift),
    "counted_stretch": Construction("date", _counted_stretch),
    "relative_unit": Construction("date", _relative_unit),
    "utc_offset": Construction("zone", _utc_offset),
    "western_offset": Construction("western_offset", _utc_offset),
    "money": Construction("money", _money),
    "money_from_money": Construction("money", _money_from_money),
    "money_and_cents": Construction("money", _money_and_cents),
    "money_and_digits": Construction("money", _money_and_digits),
    "money_and_tenths": Construction("money", _money_and_tenths),
    "weak_money_and_cents": Construction("weak_money", _money_and_cents),
}
