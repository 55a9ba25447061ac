"""The ways in which a span of words can give a value other than by being it.

Each works in both directions: training asks where a value is said, and parsing asks what a span
says. A new kind of value, such as a date, is one more class in `resolvers`.
"""

import itertools
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Protocol

from hvparse.runtime.memo import Memo, letters_in
from hvparse.semantic.data.gazetteer import Gazetteer
from hvparse.semantic.slots.likeness import Inflection, Vocabulary, is_form
from hvparse.semantic.slots.slot import Slot, Tolerance
from hvparse.text.numbers import LONGEST_NUMBER, Number, Numbers
from hvparse.text.tokens import Span, tokenize, words_of
from hvparse.trees.meaning import NULL, Value, comparable

_CONSTANTS: dict[str, Value] = {"true": True, "false": False, "null": NULL}
_MOST_GUESSES = 16


class Resolver(Protocol):
    def spans(self, value: Value, spelling: list[str], words: list[str]) -> Iterable[Span]:
        """Where these words say the value, whose own words are `spelling`."""

    def value(self, slot: Slot, surface: str, words: list[str]) -> Value | None:
        """What a span says, in the form and type that the slot has."""


def resolvers(catalog: Gazetteer, numbers: Numbers) -> list[Resolver]:
    """The exact ones, in the order that parsing tries them."""
    return [Listed(catalog), Numeral(numbers)] if catalog.labels else [Numeral(numbers)]


class Listed:
    """A catalog's values and their aliases."""

    def __init__(self, catalog: Gazetteer) -> None:
        self._catalog = catalog
        self._named = Memo(self._values_named, letters_in)

    def spans(self, value: Value, spelling: list[str], words: list[str]) -> Iterable[Span]:
        return self._named[tuple(words)].get(comparable(value), ())

    def _values_named(self, words: tuple[str, ...]) -> dict[str, list[Span]]:
        named = defaultdict(list)
        for start, end in self._catalog.spans(words):
            for value in itertools.chain(*self._catalog.meanings[words[start:end]].values()):
                named[comparable(value)].append((start, end))
        return named

    def value(self, slot: Slot, surface: str, words: list[str]) -> Value | None:
        listed = self._catalog.meanings[tuple(words)]
        name = next((listed[label][0] for label in slot.catalogs if label in listed), None)
        if name is None:
            return None
        # A catalog's values are all text; this one gets the spelling or type that the slot has.
        key = comparable(name)
        if key in slot.known and comparable(slot.known[key]) == key:
            return slot.known[key]
        if slot.number_form in ("int", "float"):
            number = Numbers({}, [], ["-"], [], [], ".").read([name])
            if number is not None:
                return _in_form(number, slot.number_form)
        return name if slot.takes_text else _CONSTANTS.get(name, name)


class Numeral:
    """A number, in digits or in words."""

    def __init__(self, numbers: Numbers) -> None:
        self._numbers = numbers

    def spans(self, value: Value, spelling: list[str], words: list[str]) -> Iterable[Span]:
        if not isinstance(value, str):
            return self._saying(value, words) if type(value) in (int, float) else ()
        if len(spelling) == 1 and spelling[0][-1].isdecimal() and spelling[0] not in words:
            return self._saying(self._numbers.read(spelling), words)
        return ()

    def _saying(self, number: object, words: list[str]) -> Iterator[Span]:
        for start, word in enumerate(words if number is not None else ()):
            if self._numbers.is_part(word):
                for end in range(start + 1, min(start + LONGEST_NUMBER, len(words)) + 1):
                    if self._numbers.read(words[start:end]) == number:
                        yield start, end

    def value(self, slot: Slot, surface: str, words: list[str]) -> Value | None:
        if not slot.number_form or (slot.number_form == "digits" and words[-1][-1].isdecimal()):
            return None  # Typed digits in a string stay as they are: 007 is not 7.
        number = self._numbers.read(words)
        return None if number is None else _in_form(number, slot.number_form)


class Near:
    """Words that are inflected or mistyped. It is a last resort, in both directions."""

    def __init__(
        self, slots: Sequence[Slot], tolerance: Tolerance, catalog: Gazetteer, numbers: Numbers
    ) -> None:
        self._numbers = numbers
        self._slots, self._tolerance, self._catalog = slots, tolerance, catalog
        self._listed = Listed(catalog)
        self._inflections = {label: Inflection(words) for label, words in tolerance.written.items()}
        self._known: dict[tuple[str, ...], tuple[Vocabulary, Mapping[str, Value]]] = {}
        for slot in slots if not catalog.labels else ():
            if slot.label in tolerance.labels:
                self._known_to(slot)

    @staticmethod
    def spans(value: Value, spelling: list[str], words: list[str]) -> Iterator[Span]:
        for start in range(len(words) - len(spelling) + 1 if spelling else 0):
            pairs = zip(words[start:], spelling, strict=False)
            if isinstance(value, str) and all(a == b or is_form(a, b) for a, b in pairs):
                yield start, start + len(spelling)

    def value(self, slot: Slot, surface: str, words: list[str]) -> Value | None:
        inflection = self._inflections.get(slot.label)
        if not self._tolerance.covers(slot.label):
            return None
        vocabulary, known = self._known_to(slot)
        is_open = slot.label not in self._tolerance.labels

        def nearest(word: str) -> list[str]:
            if self._numbers.is_part(word):
                return [word]
            near = vocabulary.nearest(word, inflected=bool(inflection))
            # In an open slot, "salt" may well be new, and no form of "salad".
            return [w for w in near if not (inflection and is_open) or inflection.explains(word, w)]

        choices = list(map(nearest, words))
        for guess in itertools.islice(itertools.product(*choices), _MOST_GUESSES):
            found = known.get("".join(guess))
            found = self._listed.value(slot, "", list(guess)) if found is None else found
            if found is not None:
                return found
        if inflection is None or not slot.takes_text:
            return None
        pieces, (said, starts, ends), last = [], tokenize(surface), 0
        for word, start, end in zip(said, starts, ends, strict=True):
            near = [w for w in nearest(word) if w in inflection.written]
            typed = surface[start:end]
            written = inflection.written[near[0]] if near else inflection.guess(word, typed)
            pieces += [surface[last:start], written]
            last = end
        return "".join(pieces) + surface[last:]

    def _known_to(self, slot: Slot) -> tuple[Vocabulary, Mapping[str, Value]]:
        """With a catalog, which can be large, it is built only at the first slip."""
        key = slot.label, slot.number_form, *slot.catalogs
        if key not in self._known:
            known: dict[str, Value] = {}
            words = set(self._tolerance.written.get(slot.label, ()))
            learnt = slot.label in self._tolerance.labels or words
            sayings: dict[str, Value] = {}
            for other in self._slots if learnt else ():
                if (other.label, other.number_form) == key[:2]:
                    sayings |= other.known
            for said, value in sayings.items():
                spoken, written = words_of(said), words_of(str(value))
                known["".join(spoken)] = value
                known.setdefault("".join(written), value)
                words.update(spoken, written)
            self._known[key] = (
                Vocabulary(words, *(self._catalog.words[name] for name in slot.catalogs)),
                known,
            )
        return self._known[key]


def _in_form(number: Number, form: str) -> Value:
    if form == "float":
        return float(number)
    number = int(number) if number == int(number) else number
    return str(number) if form == "digits" else number
