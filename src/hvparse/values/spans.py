"""From the items of a chart to the senses of each span: the types and values that it can say."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from hvparse.text.tokens import Span
from hvparse.values.chart import Cell
from hvparse.values.constructions import Amount
from hvparse.values.parts import DATE, DAY_PERIOD, Parts, has_clock, unify

_TYPE_OF = {
    "number": ("number", False),
    "weak_number": ("number", True),
    "spelled_year": ("number", True),
    "ordinal": ("ordinal", False),
    "weak_ordinal": ("ordinal", True),
    "duration": ("duration", False),
    "negative_duration": ("duration", False),
    "nights": ("duration", False),
    "weak_duration": ("duration", True),
    "money": ("money", False),
    "weak_money": ("money", True),
}
_DATES_AND_TIMES = frozenset(["date", "time", "datetime", "period"])
_PRECEDENCE = ("datetime", "time", "money", "number", "date", "ordinal", "duration")
TEMPORAL = frozenset(["date", "time", "datetime"])
"""The types whose values may depend on when they were said."""
BARE = frozenset(["number", "ordinal"])
"""The types that have no unit, and so can stand for a value of another type."""
# The strengths of a sense. A latent one is a value only where one is expected.
PLAIN = 0
LATENT = 1
COERCED = 2
"""Read as another type than its own, as when a bare number is taken for an hour."""


class Sense(NamedTuple):
    """One thing that a span can say."""

    strength: int
    type: str
    value: Any


def senses_by_span(chart: list[Cell]) -> dict[Span, list[Sense]]:
    """For each span of tokens, its senses, the most likely first. None is coerced yet."""
    spans: dict[Span, list[Sense]] = {}
    for start, cell in enumerate(chart):
        for category, items in cell.items():
            if category in _TYPE_OF:
                kind, is_latent = _TYPE_OF[category]
                for end, value in items:
                    spans.setdefault((start, end), []).append(Sense(is_latent, kind, value))
            elif category in _DATES_AND_TIMES:
                for end, parts in items:
                    if category != "period" or "period" in parts:
                        is_latent = category == "period" or "latent" in parts
                        sense = Sense(is_latent, type_of(parts), parts)
                        spans.setdefault((start, end), []).append(sense)
    for senses in spans.values():
        if len(senses) > 1:
            senses.sort(key=_precedence)
    return spans


def _precedence(sense: Sense) -> tuple[int, ...]:
    parts = sense.value if sense.type in TEMPORAL else {}
    is_far_fetched = sense.strength == LATENT and sense.type == "datetime"  # "3 March 26"
    is_far_fetched |= "day_offset" in parts and "day" in parts  # "7.30 tomorrow" is not in July.
    is_far_fetched |= sense.type == "ordinal" and sense.value > 31  # "A thirty second timer"
    return (
        sense.strength,
        is_far_fetched,
        sense.type == "datetime" and "year" not in parts,  # "May 3 twenty twenty" is not at 20:20.
        _PRECEDENCE.index(sense.type),
        "nth" not in parts,  # "The first Monday" is not the 1st.
        "hour" not in parts,  # "Lunes 10 de la mañana" is not the 10th.
        "notation" not in parts,
        len(parts),  # "Le vingt sept" is not in September.
    )


def type_of(parts: Parts) -> str:
    has_date = not DATE.isdisjoint(parts)
    if has_clock(parts):
        is_from_a_time = "anchor" in parts and DATE.isdisjoint(parts["anchor"])
        return "datetime" if has_date and not is_from_a_time else "time"
    return "date" if DAY_PERIOD.isdisjoint(parts) else "datetime"


def coerced(sense: Sense) -> Iterator[Sense]:
    """What else it can be read as, where that type is expected."""
    value = sense.value
    if sense.type == "datetime":
        if not DATE.isdisjoint(value):
            yield Sense(COERCED, "date", value)
        if has_clock(value):
            yield Sense(COERCED, "time", value)
    elif sense.type in ("date", "time"):
        yield Sense(COERCED, "datetime", value)
    elif sense.type == "ordinal":
        if value <= 31 and (day := unify({}, day=value)):
            yield Sense(COERCED, "date", day)
    elif sense.type == "number":
        yield Sense(COERCED, "money", Amount(value, None))
        if value % 1 == 0 and value >= 0:
            yield Sense(COERCED, "ordinal", value)
            time = unify({}, hour=value) or unify({}, hhmm=value)
            date = unify({}, day=value) if value <= 31 else unify({}, year=value)
            if time:
                yield Sense(COERCED, "time", time)
            if date:
                yield Sense(COERCED, "date", date)
            if time or date:
                yield Sense(COERCED, "datetime", time if time and value <= 24 else date or time)
