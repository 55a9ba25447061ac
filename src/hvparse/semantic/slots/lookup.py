"""The value that some words stand for, in a slot that has no type.

In order, they may be a text that training saw, a catalog's name, a number, or a typo or inflection
of a known value. Otherwise the value is the text as it was typed.
"""

import enum
import itertools
from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence

from hvparse.runtime.memo import Memo
from hvparse.semantic.data.gazetteer import Gazetteer
from hvparse.semantic.slots.slot import Slot, Tolerance
from hvparse.text.numbers import Number, Numbers
from hvparse.text.spelling import Inflection, Vocabulary
from hvparse.text.tokens import tokenize, words_of
from hvparse.trees.meaning import NULL, Value, comparable
from hvparse.trees.normal_forms import normalised

_CONSTANTS: dict[str, Value] = {"true": True, "false": False, "null": NULL}
_DIGITS = Numbers(small={}, scales=[], minus=["-"], point=[], gap=[], decimal_mark=".")
_MOST_GUESSES = 16

_Query = tuple[Slot, str, tuple[str, ...]]
"""A slot, and the text and words of a span."""


class Source(enum.Enum):
    """How a value was found."""

    KNOWN = enum.auto()
    CORRECTED = enum.auto()
    UNINFLECTED = enum.auto()
    """A new value, with its words changed as training's were."""
    AS_TYPED = enum.auto()


class Lookup:
    def __init__(
        self, slots: Collection[Slot], tolerance: Tolerance, catalog: Gazetteer, numbers: Numbers
    ) -> None:
        self._slots = list(slots)
        self._tolerance = tolerance
        self._catalog = catalog
        self._numbers = numbers
        self._shared: dict[tuple[str, str], dict[str, Value]] = defaultdict(dict)
        self._known_values: dict[str, set[str]] = defaultdict(set)
        for slot in slots:
            if slot.label in tolerance.written:
                self._known_values[slot.label].update(map(comparable, slot.known.values()))
            self._shared[slot.label, slot.number_form].update(slot.known)
        self._inflections = {label: Inflection(words) for label, words in tolerance.written.items()}
        self._vocabularies: dict[tuple[str, ...], tuple[Vocabulary, Mapping[str, Value]]] = {}
        for slot in slots if not catalog.labels else ():
            if slot.label in tolerance.labels:
                self._vocabulary_of(slot)
        self._near_words = Memo(_near_words, _letters)  # Rival parses put a word in many spans.
        self.values = Memo(self._value, _letters)
        """By query: the value and its source. It is None if only a number will do, and none is."""

    def known(self, slot: Slot) -> Mapping[str, Value]:
        """By comparable text. What a slot has not seen, another of its label and form may have."""
        shared = self._shared[slot.label, slot.number_form]
        return shared if slot.known.items() <= shared.items() else shared | slot.known

    def _value(self, query: _Query) -> tuple[Value | None, Source]:
        slot, surface, words = query
        key = comparable(surface)
        for known in (slot.known, self._shared[slot.label, slot.number_form]):
            if key in known:
                return known[key], Source.KNOWN
        if (value := self._listed(slot, words, surface)) is not None:
            return value, Source.KNOWN
        if (value := self._number(slot, words)) is not None:
            return value, Source.KNOWN
        if (value := self._fuzzy(slot, surface, words)) is not None:
            if slot.label not in self._inflections:
                return value, Source.CORRECTED
            is_known = comparable(value) in self._known_values[slot.label]
            is_known = is_known or self._listed(slot, words_of(str(value))) is not None
            return value, Source.KNOWN if is_known else Source.UNINFLECTED
        return normalised("NFC", surface) if slot.takes_text else None, Source.AS_TYPED

    def _listed(self, slot: Slot, words: Sequence[str], surface: str = "") -> Value | None:
        listed = self._catalog.meanings[tuple(words)]
        names = next((listed[label] for label in slot.catalogs if label in listed), None)
        if names is None:
            return None
        if surface in names[1:]:  # The catalog tells "MB" from "Mb".
            return surface
        name = names[0]
        # A catalog's values are all text; this one gets the spelling or type that the slot has.
        key = comparable(name)
        if key in slot.known and comparable(slot.known[key]) == key:
            return slot.known[key]
        if slot.number_form in ("int", "float") and (number := _DIGITS.read([name])) is not None:
            return _in_form(number, slot.number_form)
        return name if slot.takes_text else _CONSTANTS.get(name, name)

    def _number(self, slot: Slot, words: Sequence[str]) -> Value | None:
        if not slot.number_form or (slot.number_form == "digits" and words[-1][-1].isdecimal()):
            return None  # Typed digits in a string stay as they are: 007 is not 7.
        number = self._numbers.read(words)
        return None if number is None else _in_form(number, slot.number_form)

    def _fuzzy(self, slot: Slot, surface: str, words: Sequence[str]) -> Value | None:
        if not (slot.listed or self._tolerance.covers(slot.label)):
            return None
        inflection = self._inflections.get(slot.label)
        vocabulary, known = self._vocabulary_of(slot)
        is_open = slot.label not in self._tolerance.labels

        def nearest(word: str) -> list[str]:
            if self._numbers.is_part(word):
                return [word]
            near = self._near_words[vocabulary, word, bool(inflection)]
            # In an open slot, "salt" may well be new, and no form of "salad".
            return [w for w in near if not (inflection and is_open) or inflection.explains(word, w)]

        # Searching is slow, and one word with nothing near it leaves nothing to guess.
        choices = list(itertools.takewhile(bool, map(nearest, words)))
        guesses = itertools.product(*choices) if len(choices) == len(words) else ()
        for guess in itertools.islice(guesses, _MOST_GUESSES):
            found = known.get("".join(guess))
            found = self._listed(slot, guess) if found is None else found
            if found is not None:
                return found
        if inflection is None or not slot.takes_text:
            return None
        pieces = []
        last = 0
        for word, start, end in zip(*tokenize(surface), strict=True):
            near = [w for w in nearest(word) if w in inflection.written]
            typed = surface[start:end]
            written = inflection.written[near[0]] if near else inflection.guess(word, typed)
            pieces += [surface[last:start], written]
            last = end
        return "".join(pieces) + surface[last:]

    def _vocabulary_of(self, slot: Slot) -> tuple[Vocabulary, Mapping[str, Value]]:
        """The words that a typo may be corrected to, and the values that they spell.

        With a catalog, which can be large, it is built only at the first typo.
        """
        key = slot.label, slot.number_form, *slot.catalogs
        if key not in self._vocabularies:
            known: dict[str, Value] = {}
            words = set(self._tolerance.written.get(slot.label, ()))
            is_learnt = slot.label in self._tolerance.labels or words
            shared = self._shared[slot.label, slot.number_form] if is_learnt else {}
            for said, value in shared.items():
                spoken = words_of(said)
                written = words_of(str(value))
                known["".join(spoken)] = value
                known.setdefault("".join(written), value)
                words.update(spoken, written)
            listed = (self._catalog.words[label] for label in slot.catalogs)
            self._vocabularies[key] = Vocabulary(words, *listed), known
        return self._vocabularies[key]


def _in_form(number: Number, form: str) -> Value:
    if form == "float":
        return float(number)
    number = int(number) if number == int(number) else number
    return str(number) if form == "digits" else number


def _near_words(query: tuple[Vocabulary, str, bool]) -> list[str]:
    vocabulary, word, inflected = query
    return vocabulary.nearest(word, inflected=inflected)


def _letters(query: tuple[object, str, object]) -> int:
    return len(query[1])
