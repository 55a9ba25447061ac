"""A written form: how a slot writes the values of its type."""

import datetime
import functools
import re
from typing import NamedTuple

from hvparse.semantic.data.mentions import Mention
from hvparse.semantic.data.value_types import NUMERIC, VALUE_TYPES
from hvparse.trees.meaning import Value, as_text
from hvparse.values import Reading

Parts = tuple[tuple[str, Value], ...]
"""The labels and values of the sibling slots that hold one composite value."""
Written = Value | Parts

CASTS = ("", "float", "text", "02d", ".1f", ".2f", "lower")
"""What a number becomes: itself, a float, or a string, plain or in that format. The last puts
text, such as the code of a currency, in lower case."""

_DIGIT = re.compile("[0-9]")
_IS_NUMERIC = re.compile(NUMERIC).fullmatch


class Part(NamedTuple):
    """One slot of a composite value, such as its currency."""

    label: str
    field: str
    cast: str = ""
    default: str | int | None = None
    """What it holds if the field was not said."""


class Form(NamedTuple):
    type: str
    style: str
    """One of its type's styles; or, if it has `parts`, one of its splits."""
    cast: str = ""
    parts: tuple[Part, ...] = ()
    unspoken: bool = False
    """Whether the value is `now`, which no word says."""

    @property
    def literal(self) -> str:
        """What its symbol holds in place of a value."""
        return f"<{self.type}: {self.style}{', now' * self.unspoken}>"

    @property
    def label(self) -> str:
        """Of the one concept that stands for all its parts in the lattice."""
        return "+".join(part.label for part in self.parts)

    def __str__(self) -> str:
        if self.unspoken:
            return f"the {self.type} of now"
        if self.parts:
            return f"{self.type} ({', '.join(part.field for part in self.parts)}, {self.style})"
        kind = ", as a string" if self.cast not in ("", "float") else ""
        return f"{self.type} ({self.style}{kind})"

    def is_valid(self) -> bool:
        kind = VALUE_TYPES.get(self.type)
        return (
            kind is not None
            and self.style in (kind.splits if self.parts else kind.styles)
            and all(part.field in kind.fields for part in self.parts)
            and {self.cast, *(part.cast for part in self.parts)} <= set(CASTS)
        )

    def type_to_read(self, mention: Mention) -> str | None:
        """The type to read a mention as, or None if it cannot give this form a value."""
        if mention.type == "number" and self._takes_bare_numbers():
            return "number"
        if mention.type == self.type or self.type in mention.types:  # The first is quicker.
            return self.type
        return "ordinal" if (self.type, mention.type) == ("number", "ordinal") else None

    def write(self, reading: Reading, read_as: str) -> Written | None:
        """None if the reading has no value, or one that the form cannot say."""
        if reading.value is None:
            return None
        kind = VALUE_TYPES[self.type]
        is_negative = isinstance(reading.value, datetime.timedelta) and reading.value.days < 0
        if is_negative and not self._takes_bare_numbers():
            return None
        if self.parts:
            fields = kind.splits[self.style](reading, [part.field for part in self.parts])
            found = ((part, fields.get(part.field, part.default)) for part in self.parts)
            return tuple((p.label, cast(value, p.cast)) for p, value in found if value is not None)
        is_bare = read_as == "number" and self.type != "number"
        try:
            value = reading.value if is_bare else kind.styles[self.style].write(reading.value)
        except (OverflowError, ValueError):  # A moment that no time zone can hold.
            return None
        return None if value is None else cast(value, self.cast)  # type: ignore[arg-type]

    def _takes_bare_numbers(self) -> bool:
        """In a slot that holds minutes or years, "20" is in that unit."""
        if self.parts or self.type not in ("duration", "date"):
            return False
        return VALUE_TYPES[self.type].styles[self.style].pattern == NUMERIC


PLAIN_NUMBER = Form("number", "as said")


def forms_that_fit(value: Value) -> tuple[Form, ...]:
    """Those whose values look like this one."""
    return _forms_for(_DIGIT.sub("0", as_text(value)), tuple(VALUE_TYPES))


@functools.lru_cache(maxsize=1 << 12)
def _forms_for(shape: str, types: tuple[str, ...]) -> tuple[Form, ...]:
    styles = ((name, *named) for name in types for named in VALUE_TYPES[name].styles.items())
    return tuple(
        Form(kind, name) for kind, name, style in styles if re.fullmatch(style.pattern, shape)
    )


def cast(value: Value, how: str) -> Value:
    if how == "lower" or not isinstance(value, int | float) or isinstance(value, bool):
        return value.lower() if how == "lower" and isinstance(value, str) else value
    number = float(f"{value:.15g}") if isinstance(value, float) else value  # 0.07 * 100 is 7.
    number = int(number) if number == int(number) else number
    if how in ("", "float"):
        return float(number) if how else number
    is_exact = isinstance(number, int) if how == "02d" else how != "text"
    return format(number, how) if is_exact and float(format(number, how)) == number else str(number)


def is_same(written: Written | None, wanted: Written) -> bool:
    """Whether they are equal, apart from how they are cast."""
    if isinstance(written, tuple) and isinstance(wanted, tuple):
        pairs = zip(sorted(written, key=str), sorted(wanted, key=str), strict=False)
        alike = (one[0] == other[0] and is_same(one[1], other[1]) for one, other in pairs)
        return len(written) == len(wanted) and all(alike)
    if isinstance(wanted, str) and type(written) in (int, float) and _IS_NUMERIC(wanted):
        return written == float(wanted)
    if isinstance(wanted, str) and len(wanted) == 3 and written == wanted.upper():  # A currency.
        return True
    return written == wanted and isinstance(written, bool) == isinstance(wanted, bool)
