"""An example beside its mentions: which of them give which of its values, and in what form."""

import dataclasses
import datetime
import functools
import re
from collections.abc import Iterator, Mapping, Sequence

from hvparse.semantic.data.forms import PLAIN_NUMBER, Form, Written, forms_that_fit, is_same
from hvparse.semantic.data.mentions import Mention, PlainMatch, Recogniser, fullest, is_within
from hvparse.semantic.data.value_types import VALUE_TYPES
from hvparse.trees.examples import Example
from hvparse.trees.meaning import Concept, Meaning, Value, as_text
from hvparse.trees.utterance import Now
from hvparse.values import BARE, TEMPORAL, Reading

# Where nothing shows when an example was said. It is in a leap year, so that every date exists.
_SOME_DAY = datetime.date(2028, 1, 1)
_DIGITS = re.compile(r"\d+")
_YEARS = range(1900, 2200)


class TypedExample:
    """Its mentions and their readings are worked out once, and only if they are needed."""

    def __init__(self, example: Example, recognise: Recogniser) -> None:
        self.example = example
        self._recognise = recognise
        self._readings: dict[tuple[int, str], list[Reading]] = {}

    @functools.cached_property
    def mentions(self) -> Sequence[Mention]:
        return self._recognise(self.example.text)

    @functools.cached_property
    def now(self) -> Now:
        """Its own. If it has none, a guess at which its mentions give its dates."""
        now = self.example.now
        concepts = [concept for _, concept in self.example.meaning.walk()]
        moments = [m for c in concepts if c.value is not None for m in _moments_in(c.value)]
        if now is None:
            guesses = (g for moment in moments for g in _nows_that_give(moment, self.mentions))
            return max(guesses, key=lambda g: self._dates_given(g, moments), default=_SOME_DAY)
        if isinstance(now, datetime.datetime) and not now.tzinfo and moments:
            return now.replace(tzinfo=moments[0].tzinfo)
        return now

    def readings(self, mention: Mention, kind: str) -> list[Reading]:
        key = id(mention), kind
        if key not in self._readings:
            self._readings[key] = mention.readings(self.now if kind in TEMPORAL else None, kind)
        return self._readings[key]

    def giving(self, form: Form, wanted: Written) -> list[Mention]:
        """The mentions that have a reading which the form writes as `wanted`."""
        found = []
        for mention in self.mentions:
            kind = form.type_to_read(mention)
            if kind and not (kind in TEMPORAL and self._fits_by_chance(mention, kind, wanted)):
                readings = {reading.value: reading for reading in self.readings(mention, kind)}
                if any(is_same(form.write(own, kind), wanted) for own in readings.values()):
                    found.append(mention)
        return found

    def _fits_by_chance(self, mention: Mention, kind: str, wanted: Written) -> bool:
        """Whether reading it as a date or a time would explain the value only by chance."""
        if mention.type in BARE and not isinstance(wanted, str):
            return True
        # With a `now` that is chosen to suit it, a bare number would explain any date.
        if kind == "date" and self.example.now is None and mention.type in ("number", "time"):
            return True
        # A parser would read a longer mention in its place: "1 pm" for "1".
        span = mention.start, mention.end
        around = [m for m in self.mentions if is_within(mention, (m.start, m.end))]
        if any(other.role and (other.start, other.end) == span for other in around):
            return False
        longest = fullest([other for other in around if kind in other.types], kind)
        return (longest.start, longest.end) != span

    def is_now(self, form: Form, wanted: Written) -> bool:
        """Whether the value is the example's own date or time."""
        now = self.example.now
        mention = mention_of_now(now, form.type) if now and form.type in TEMPORAL else None
        reading = mention and mention.reading(now, form.type, {})
        return reading is not None and is_same(form.write(reading, form.type), wanted)

    def says(self, value: Value | None) -> bool:
        """Whether some mention gives the value. A bare number gives only itself, or an hour.

        "Sunday" does not say 8, though it may fall on the 8th.
        """
        return value is not None and any(
            mention.type not in BARE or form == PLAIN_NUMBER or form.type == "time"
            for form in forms_that_fit(value)
            if form.style not in ("day", "month")
            for mention in self.giving(form, value)
        )

    def worked_out(self, concept: Concept, kind: str) -> Concept:
        """If its value is the words of a mention: with their value, in the type's first style."""
        span = verbatim_span(concept, self.example.text)
        form = Form(kind, next(iter(VALUE_TYPES[kind].styles)))
        inside = [m for m in self.mentions if span and is_within(m, span) and form.type_to_read(m)]
        if not (span and inside):
            return concept
        mention = fullest(inside, kind)
        read_as = form.type_to_read(mention) or kind
        reading = mention.reading(self.now, read_as, {})
        value = reading and form.write(reading, read_as)
        # Words that the mention leaves out may change the value, so many such stay as they are.
        is_most = 2 * (mention.end - mention.start) >= span[1] - span[0]
        if value is None or isinstance(value, tuple) or not is_most:
            return concept
        return concept._replace(value=value, start=span[0], end=span[1])

    def _dates_given(self, now: Now, moments: Sequence[datetime.datetime]) -> int:
        dated = (mention for mention in self.mentions if mention.type in TEMPORAL)
        readings = (mention.reading(now, "datetime", {}) for mention in dated)
        values = [reading.value for reading in readings if reading]
        days = {value.date() for value in values if isinstance(value, datetime.datetime)}
        return sum((moment.date() in days) + (moment in values) for moment in moments)


def mention_of_now(now: Now, kind: str) -> PlainMatch:
    is_day = not isinstance(now, datetime.datetime)
    moment = datetime.datetime.combine(now, datetime.time()) if is_day else now
    assert isinstance(moment, datetime.datetime)
    value = {"date": moment.date(), "time": moment.time()}.get(kind, moment)
    return PlainMatch(0, 0, kind, value)


def _moments_in(value: Value) -> Iterator[datetime.datetime]:
    """The dates and times that a value may be. A year alone stands for its first day."""
    text = as_text(value)
    try:
        yield datetime.datetime.fromisoformat(text)
    except ValueError:
        numbers = list(map(int, _DIGITS.findall(text[:40])))
        if len(numbers) == 1 and numbers[0] in _YEARS:
            yield datetime.datetime(numbers[0], 1, 1)
        for year, month, day in ((0, 1, 2), (2, 1, 0), (2, 0, 1)) if len(numbers) > 2 else ():
            if numbers[year] in _YEARS:
                try:
                    yield datetime.datetime(numbers[year], numbers[month], numbers[day])
                except (ValueError, OverflowError):
                    continue


def _nows_that_give(moment: datetime.datetime, mentions: Sequence[Mention]) -> Iterator[Now]:
    """If "tomorrow", said at `moment`, falls a day after it, then it was said a day before."""
    yield moment
    for mention in mentions:
        reading = mention.reading(moment, "datetime", {}) if mention.type in TEMPORAL else None
        if reading and isinstance(found := reading.value, datetime.datetime):
            days = datetime.timedelta(days=(found.date() - moment.date()).days)
            if abs(days.days) < 100 * 365 and moment.year in _YEARS:
                yield moment - days
                if mention.type != "date" and bool(found.tzinfo) == bool(moment.tzinfo):
                    yield moment - (found - moment)


def with_declared_values(
    example: Example, declared: Mapping[str, str], recognise: Recogniser
) -> Example:
    """With the values that only repeat their words worked out, for labels of `declared` types."""
    typed = TypedExample(example, recognise)

    def resolved(concept: Concept) -> Concept:
        if concept.children:
            return concept._replace(children=tuple(map(resolved, concept.children)))
        kind = declared.get(concept.label)
        return typed.worked_out(concept, kind) if kind else concept

    meaning = Meaning(map(resolved, example.meaning))
    if meaning == example.meaning:
        return example
    return dataclasses.replace(example, meaning=meaning, now=typed.now)


def verbatim_span(concept: Concept, text: str) -> tuple[int, int] | None:
    """Where the text has the concept's value, letter for letter."""
    if not isinstance(concept.value, str) or not concept.value:
        return None
    found = re.compile(re.escape(concept.value), re.IGNORECASE).search(text, concept.start or 0)
    return found.span() if found else None
