"""Turning a span into a value, in the form and type that training had for that slot."""

import dataclasses
import itertools
from collections import ChainMap, defaultdict
from collections.abc import Mapping

from hvparse.runtime.memo import Memo
from hvparse.semantic.data.gazetteer import Gazetteer
from hvparse.semantic.data.symbols import Path
from hvparse.semantic.slots.edges import Edges, fitted
from hvparse.semantic.slots.resolvers import Near, resolvers
from hvparse.semantic.slots.slot import Slot, Tolerance
from hvparse.text.catalog import Catalog
from hvparse.text.numbers import LONGEST_NUMBER, Numbers
from hvparse.text.tokens import Span
from hvparse.trees.meaning import Value, comparable
from hvparse.trees.normal_forms import normalised

_Saying = tuple[Slot, str, tuple[str, ...]]
"""A slot, and the text and words of a span."""


class Values:
    def __init__(
        self, slots: dict[Path, Slot], tolerance: Tolerance, catalog: Gazetteer, numbers: Numbers
    ) -> None:
        self.slots, self.tolerance, self.catalog, self.numbers = slots, tolerance, catalog, numbers
        self.shared: dict[tuple[str, str], dict[str, Value]] = defaultdict(dict)
        """What one slot has not seen, another with the same label and form may have."""
        for slot in slots.values():
            self.shared[slot.label, slot.number_form].update(slot.known)
        self._resolvers = resolvers(catalog, numbers)
        self._near = Near(list(slots.values()), tolerance, catalog, numbers)
        self._readings = Memo(self._read, _letters)

    def slot_at(self, path: Path) -> Slot:
        """For a path that training lacked, the slot whose path ends most like it."""
        if path in self.slots:
            return self.slots[path]

        def likeness(other: Path) -> list[bool]:
            return [path[-size:] == other[-size:] for size in range(1, len(path) + 1)]

        alike = [other for other in self.slots if other[-1] == path[-1]]
        if not alike:  # Only held-out examples have this label.
            return Slot(path[-1], {}, [path[-1]], "", False, True, True, False, Edges("", ""))
        return self.slots[max(alike, key=likeness)]

    def with_catalog(self, extra: Catalog, added: Gazetteer) -> "Values":
        """Where `extra`, of which `added` was made, gives a text another value, it wins."""
        aliases = {
            label: {comparable(name): value for value, names in values.items() for name in names}
            for label, values in extra.entries.items()
        }
        slots = {}
        for path, slot in self.slots.items():
            listed = ChainMap(*(aliases.get(label, {}) for label in reversed(slot.catalogs)))
            known = {
                key: value
                for key, value in slot.known.items()
                if key not in listed or comparable(listed[key]) == comparable(value)
            }
            slots[path] = dataclasses.replace(slot, known=known)
        later = {*self.tolerance.listed_later, *extra.entries.keys() - self.catalog.labels}
        tolerance = self.tolerance._replace(listed_later=sorted(later))
        return Values(slots, tolerance, self.catalog.merged_with(added), self.numbers)

    def is_verbatim(self, slot: Slot) -> bool:
        """Whether different words always give the slot different values."""
        return not (slot.number_form or self.is_listed(slot) or self.tolerance.covers(slot.label))

    def is_listed(self, slot: Slot) -> bool:
        """Whether the catalog has entries for the slot."""
        return any(label in self.catalog.labels for label in slot.catalogs)

    def plainly_known(self, slot: Slot) -> Mapping[str, Value] | None:
        """What `read` gives for known words with no marks; None if it may take in more."""
        if slot.mostly_numbers:
            return None
        shared = self.shared[slot.label, slot.number_form]
        return shared if slot.known.items() <= shared.items() else shared | slot.known

    def read(
        self, slot: Slot, text: str, start: int, end: int, words: list[str]
    ) -> tuple[Value | None, int, int, bool]:
        """The value of some words, its offsets, and whether a slip was corrected to get it.

        The value is None if only a number will do, and none is there. A verbatim slot needs no
        `words`.
        """
        start, end = slot.edges.widen(text, start, end)
        value, corrected, found = self._readings[slot, text[start:end], tuple(words)]
        if found and value is not None:
            start, end = fitted(text, start, end, value)
        return value, start, end, corrected

    def may_be_part(self, slot: Slot, words: list[str], first: int, last: int) -> bool:
        """Whether these words may be more or less than the number that the slot wants."""
        if not slot.mostly_numbers:
            return False
        is_part, around = self.numbers.is_part, words[max(first - 2, 0) : last + 2]
        if last - first == 1 and is_part(words[first]) and sum(map(is_part, around)) == 1:
            return False
        return self.catalog.meanings[tuple(words[first:last])].keys().isdisjoint(slot.catalogs)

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

    def _read(self, saying: _Saying) -> tuple[Value | None, bool, bool]:
        """The value, whether a slip was corrected, and whether it was found or is as typed."""
        slot, surface, words = saying
        key = comparable(surface)
        for known in (slot.known, self.shared[slot.label, slot.number_form]):
            if key in known:
                return known[key], False, True
        for resolver in self._resolvers:
            if (value := resolver.value(slot, surface, list(words))) is not None:
                return value, False, True
        if (value := self._near.value(slot, surface, list(words))) is not None:
            return value, slot.label not in self.tolerance.written, True
        return normalised("NFC", surface) if slot.takes_text else None, False, False


def _letters(saying: _Saying) -> int:
    return len(saying[1])
