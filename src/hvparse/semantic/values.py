"""Turning a span into a value, in the form and type that training had for that slot."""

import dataclasses
import itertools
import unicodedata
from collections import defaultdict

from hvparse.semantic.edges import fitted
from hvparse.semantic.slots import Slot
from hvparse.semantic.symbols import Path
from hvparse.text.catalog import Catalog
from hvparse.text.numbers import LONGEST_NUMBER, Number, Numbers
from hvparse.text.tokens import Span, Tokens
from hvparse.trees.meaning import NULL, Value, comparable

_CONSTANTS: dict[str, Value] = {"true": True, "false": False, "null": NULL}


class Values:
    def __init__(self, slots: dict[Path, Slot], catalog: Catalog, numbers: Numbers) -> None:
        self.slots, self.catalog, self.numbers = slots, catalog, numbers
        # What one slot has not seen, another with the same label and form may have.
        self._shared: dict[tuple[str, str], dict[str, Value]] = defaultdict(dict)
        for slot in slots.values():
            self._shared[slot.label, slot.number_form].update(slot.known)

    def with_catalog(self, extra: Catalog, merged: Catalog) -> "Values":
        """Where `extra` gives a text another value than training did, it wins."""
        slots = {}
        for path, slot in self.slots.items():
            listed = {
                comparable(name): comparable(value)
                for label in slot.catalogs
                for value, aliases in extra.entries.get(label, {}).items()
                for name in aliases
            }
            known = {
                key: value
                for key, value in slot.known.items()
                if key not in listed or listed[key] == comparable(value)
            }
            slots[path] = dataclasses.replace(slot, known=known)
        return Values(slots, merged, self.numbers)

    def is_verbatim(self, slot: Slot) -> bool:
        """Whether different words always give the slot different values."""
        return not slot.number_form and self.catalog.entries.keys().isdisjoint(slot.catalogs)

    def read(
        self, slot: Slot, text: str, tokens: Tokens, first: int, last: int
    ) -> tuple[Value | None, int, int]:
        """The value of some words, and its offsets. None if only a number will do, and none is."""
        words, starts, ends = tokens
        start, end = slot.edges.widen(text, starts[first], ends[last - 1])
        if (value := self._look_up(slot, text[start:end], words[first:last])) is not None:
            return value, *fitted(text, start, end, value)
        if slot.takes_text:
            return unicodedata.normalize("NFC", text[start:end]), start, end
        return None, start, end

    def may_be_part(self, slot: Slot, words: list[str], first: int, last: int) -> bool:
        """Whether these words may be more or less than the number that the slot wants."""
        if not slot.mostly_numbers:
            return False
        alone = last - first == 1 and self.numbers.is_part(words[first])
        if alone and not any(
            map(self.numbers.is_part, words[max(first - 2, 0) : first] + words[last : last + 2])
        ):
            return False
        return (
            self.catalog.phrases.get(tuple(words[first:last]), {}).keys().isdisjoint(slot.catalogs)
        )

    def whole_number(self, slot: Slot, words: list[str], span: Span, room: Span) -> Span:
        """The longest number that overlaps `span` and stays in `room`; else `span` itself.

        Half a number is a wrong number, and the lattice may take "minus" for a carrier word.
        """
        numbers = self.numbers
        near = range(max(room[0], span[0] - LONGEST_NUMBER), min(room[1], span[1] + LONGEST_NUMBER))
        parts = [at for at in near if numbers.is_part(words[at])]
        found = [
            (start, end + 1)
            for start, end in itertools.combinations_with_replacement(parts, 2)
            if start < span[1]
            and span[0] <= end < start + LONGEST_NUMBER
            and (slot.signed or words[start] not in numbers.minus)
            and numbers.read(words[start : end + 1]) is not None
        ]
        return max(found, key=lambda number: number[1] - number[0], default=span)

    def _look_up(self, slot: Slot, surface: str, words: list[str]) -> Value | None:
        key = comparable(surface)
        for known in (slot.known, self._shared[slot.label, slot.number_form]):
            if key in known:
                return known[key]
        listed = self.catalog.phrases.get(tuple(words), {})
        for label in slot.catalogs:
            if label in listed:
                return self._listed_value(slot, listed[label][0])
        if not slot.number_form or (slot.number_form == "digits" and words[-1][-1].isdecimal()):
            return None  # Typed digits in a string stay as they are: 007 is not 7.
        number = self.numbers.read(words)
        return None if number is None else _in_form(number, slot.number_form)

    def _listed_value(self, slot: Slot, name: str) -> Value:
        """A catalog's values are all text; give one the spelling or type that the slot has."""
        key = comparable(name)
        if key in slot.known and comparable(slot.known[key]) == key:
            return slot.known[key]
        if slot.number_form in ("int", "float") and (number := _json_number(name)) is not None:
            return _in_form(number, slot.number_form)
        return name if slot.takes_text else _CONSTANTS.get(name, name)


def _json_number(text: str) -> Number | None:
    return Numbers({}, [], ["-"], [], [], ".").read([text])


def _in_form(number: Number, form: str) -> Value:
    if form == "float":
        return float(number)
    number = int(number) if number == int(number) else number
    return str(number) if form == "digits" else number
