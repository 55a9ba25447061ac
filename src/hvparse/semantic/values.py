"""Turning a span into a value, in the form and type that training had for that slot."""

import dataclasses
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from hvparse.semantic.annotation import Annotation
from hvparse.semantic.symbols import Path
from hvparse.text.catalog import Catalog
from hvparse.text.numbers import Number, Numbers
from hvparse.text.tokens import Tokens, with_edges
from hvparse.trees.meaning import NULL, Value, comparable

# A slot is closed when no more than this share of its values were seen only once.
_CLOSED = 0.05
_LONGEST_PART = 12  # Words.
_CONSTANTS: dict[str, Value] = {"true": True, "false": False, "null": NULL}

_Copy = tuple[str, Sequence[str], Value]
"""A span's text and words, and the value that it gave."""


@dataclass(frozen=True)
class Slot:
    """The habits of one path of labels."""

    label: str
    known: dict[str, str | int | float | bool]
    """The value that each text gave, by its comparable form."""
    catalogs: list[str]
    """The catalog labels that its aliases come from."""
    number_form: str
    """What a spoken number becomes: "int", "float", "digits" in a string, or "" to stay text."""
    takes_text: bool
    closed: bool


class Values:
    def __init__(self, slots: dict[Path, Slot], catalog: Catalog, numbers: Numbers) -> None:
        self.slots, self.catalog, self.numbers = slots, catalog, numbers
        # What one slot has not seen, another with the same label and form may have.
        self._shared: dict[tuple[str, str], dict[str, Value]] = defaultdict(dict)
        for slot in slots.values():
            self._shared[slot.label, slot.number_form].update(slot.known)

    @classmethod
    def learn(
        cls, annotations: Iterable[Annotation], catalog: Catalog, numbers: Numbers
    ) -> "Values":
        seen: dict[Path, list[_Copy]] = defaultdict(list)
        for annotation in annotations:
            text, (words, starts, ends) = annotation.example.text, annotation.tokens
            for _, path, concept, _, copies in annotation.nodes:
                for first, last in copies:
                    assert concept.value is not None
                    start, end = with_edges(text, starts[first], ends[last - 1])
                    seen[path].append((text[start:end], words[first:last], concept.value))
        slots = {path: _habits(path[-1], copies, catalog, numbers) for path, copies in seen.items()}
        return cls(slots, catalog, numbers)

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
        start, end = with_edges(text, starts[first], ends[last - 1])
        if (value := self._look_up(slot, text[start:end], words[first:last])) is not None:
            return value, start, end
        if not slot.takes_text or (slot.closed and not self.is_verbatim(slot)):
            # Any other text would be no value of this slot, so look for one inside the span.
            for length in range(min(last - first - 1, _LONGEST_PART), 0, -1):
                for word in range(first, last - length + 1):
                    left, right = starts[word], ends[word + length - 1]
                    value = self._look_up(slot, text[left:right], words[word : word + length])
                    if value is not None:
                        return value, left, right
        return (
            unicodedata.normalize("NFC", text[start:end]) if slot.takes_text else None,
            start,
            end,
        )

    def _look_up(self, slot: Slot, surface: str, words: list[str]) -> Value | None:
        key = comparable(surface)
        for known in (slot.known, self._shared[slot.label, slot.number_form]):
            if key in known:
                return known[key]
        listed = self.catalog.phrases.get(tuple(words), {})
        for label in slot.catalogs:
            if label in listed:
                return self._listed_value(slot, listed[label][0])
        number = self.numbers.read(words) if slot.number_form else None
        return None if number is None else _in_form(number, slot.number_form)

    def _listed_value(self, slot: Slot, name: str) -> Value:
        """A catalog's values are all text; give one the spelling or type that the slot has."""
        key = comparable(name)
        if key in slot.known and comparable(slot.known[key]) == key:
            return slot.known[key]
        if slot.number_form in ("int", "float") and (number := _json_number(name)) is not None:
            return _in_form(number, slot.number_form)
        return name if slot.takes_text else _CONSTANTS.get(name, name)


def repeated_values(annotations: Iterable[Annotation]) -> Catalog:
    """The copied values that recur, by label. One seen once would only vouch for itself."""
    counts = Counter(
        (node.concept.label, " ".join(annotation.tokens.words[start:end]))
        for annotation in annotations
        for node in annotation.nodes
        for start, end in node.copies
    )
    entries = defaultdict(list)
    for (label, phrase), count in counts.items():
        if count > 1:
            entries[label].append(phrase)
    return Catalog(entries)


def _habits(label: str, copies: Sequence[_Copy], catalog: Catalog, numbers: Numbers) -> Slot:
    # With its type, a value cannot be mistaken for its equal: 1 for 1.0 or for true.
    pairs = Counter((comparable(surface), value, type(value)) for surface, _, value in copies)
    catalogs = {label: None}
    forms: Counter[str] = Counter()
    for _, words, value in copies:
        if type(value) in (int, float):
            forms[type(value).__name__] += 1
        elif (
            isinstance(value, str) and words[0] in numbers.small and numbers.read(words) is not None
        ):
            forms["digits" if value[-1:].isdecimal() else ""] += 1
        for name, values in catalog.phrases.get(tuple(words), {}).items():
            if label not in catalog.entries and comparable(value) in map(comparable, values):
                catalogs[name] = None
    form = max(forms, key=forms.__getitem__, default="")
    return Slot(
        label,
        known={
            key: value for (key, value, _), _ in reversed(pairs.most_common()) if value is not NULL
        },
        catalogs=list(catalogs),
        number_form="int" if form == "float" and forms["int"] else form,
        takes_text=any(isinstance(value, str) for *_, value in copies),
        closed=sum(count == 1 for count in pairs.values()) + 1 <= _CLOSED * len(copies),
    )


def _json_number(text: str) -> Number | None:
    return Numbers({}, {}, ".").read([text])


def _in_form(number: Number, form: str) -> Value:
    if form == "float":
        return float(number)
    number = int(number) if number == int(number) else number
    return str(number) if form == "digits" else number
