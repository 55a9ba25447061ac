"""Resolvers turn a slot's span into its value. `Values.resolver` chooses one for each stack."""

import itertools
from collections.abc import Sequence
from typing import Protocol

from hvparse.lattice.parses import END, START
from hvparse.semantic.data.forms import Written
from hvparse.semantic.data.gazetteer import Gazetteer
from hvparse.semantic.data.sentences import Sentences
from hvparse.semantic.data.templates import fill
from hvparse.semantic.slots.edges import fitted, unbroken
from hvparse.semantic.slots.lookup import Lookup, Source
from hvparse.semantic.slots.slot import Slot
from hvparse.text.numbers import LONGEST_NUMBER, Numbers
from hvparse.text.tokens import Span
from hvparse.trees.meaning import comparable

Bracket = Sequence[int]
"""A concept of a parse: its stack, first word, the word after its last, start and end."""
Resolved = tuple[Written | None, int, int, float]
"""A value, or None if none can be read; its start and end; and a factor on the confidence."""

CORRECTED = 0.8
UNREADABLE = 0.4


class Resolver(Protocol):
    def resolve(
        self, sentences: Sentences, number: int, bracket: Bracket, others: "OtherSlots"
    ) -> Resolved:
        """The value of one bracket of a sentence, whose utterance is in `sentences`."""


class OtherSlots:
    """The brackets of a parse that copy values. A span may grow, but not into one of these."""

    __slots__ = ("_brackets", "_resolvers")

    def __init__(self, brackets: Sequence[Bracket], resolvers: Sequence[Resolver | None]) -> None:
        self._brackets = brackets
        self._resolvers = resolvers

    def spans(self) -> list[tuple[Resolver, Span]]:
        return [
            (resolver, (first, last))
            for stack, first, last, _, _ in self._brackets
            if (resolver := self._resolvers[stack])
        ]

    def offsets(self) -> list[tuple[Resolver, Span]]:
        return [
            (resolver, (start, end))
            for stack, _, _, start, end in self._brackets
            if (resolver := self._resolvers[stack])
        ]


def offsets_of(bracket: Bracket) -> Span:
    return bracket[START], bracket[END]


def room_around(span: Span, taken: Sequence[Span], length: int) -> Span:
    """The stretch around a span, up to the nearest that are `taken` in a text of this length."""
    return (
        max([last for _, last in taken if last <= span[0]], default=0),
        min([first for first, _ in taken if first >= span[1]], default=length),
    )


class TextResolver:
    """For a slot with no type, whose value is its text or what `Lookup` finds for that."""

    def __init__(
        self,
        slot: Slot,
        lookup: Lookup,
        catalog: Gazetteer,
        numbers: Numbers,
        is_verbatim: bool,
        trust_if_new: float,
    ) -> None:
        """`trust_if_new` is the factor on confidence for a value that a closed slot never had."""
        self.slot = slot
        self._trust_if_new = trust_if_new if slot.closed and not slot.mostly_numbers else 1.0
        self._lookup = lookup
        self._catalog = catalog
        self._numbers = numbers
        self._known = lookup.known(slot)
        self._is_verbatim = is_verbatim and slot.takes_text
        self._is_unbroken = slot.unbroken and self._is_verbatim
        self._leading = tuple(slot.edges.leading)
        self._trailing = tuple(slot.edges.trailing)

    def resolve(
        self, sentences: Sentences, number: int, bracket: Bracket, others: OtherSlots
    ) -> Resolved:
        _, first, last, start, end = bracket
        text = sentences.utterances[number].text
        trust = 1.0
        if self._is_unbroken and (text[start - 1 : start].strip() or text[end : end + 1].strip()):
            start, end, trust = self._unbroken(sentences, number, bracket, others)
        surface = text[start:end]
        key = surface.replace(" ", "").lower()
        # Most values have no marks in or around them, and are found here in a tenth of the time.
        if (
            key.isalnum()
            and not self.slot.mostly_numbers
            and (key.isascii() or key == comparable(surface))
            and not (self._leading and text.endswith(self._leading, 0, start))
            and not (self._trailing and text.startswith(self._trailing, end))
        ):
            value = self._known.get(key, surface if self._is_verbatim else None)
            if value == surface:
                return value, start, end, trust
            if value is not None:
                return value, *fitted(text, start, end, value), trust

        words: list[str] = []
        if self.slot.mostly_numbers or not self._is_verbatim:
            tokens = sentences.tokens_of(number)
            if self._may_be_part_of_a_number(tokens.words, first, last):
                first, last = self._whole_number(tokens.words, (first, last), others)
            start = tokens.starts[first]
            end = tokens.ends[last - 1]
            words = tokens.words[first:last]
        start, end = self.slot.edges.widen(text, start, end)
        value, source = self._lookup.values[self.slot, text[start:end], tuple(words)]
        if value is None:
            return None, start, end, UNREADABLE
        if source != Source.AS_TYPED:
            start, end = fitted(text, start, end, value)
        if source in (Source.AS_TYPED, Source.UNINFLECTED):
            trust *= self._trust_if_new
        return value, start, end, CORRECTED if source == Source.CORRECTED else trust

    def _unbroken(
        self, sentences: Sentences, number: int, bracket: Bracket, others: OtherSlots
    ) -> tuple[int, int, float]:
        """The whole of a path or a code, and 1; or less of both, if another slot has a part."""
        _, _, _, start, end = bracket
        whole = unbroken(sentences.utterances[number].text, start, end)
        if whole != (start, end):
            first, last = sentences.tokens_of(number).covering(*whole)
            for resolver, other in others.spans():
                if resolver is not self and other[0] < last and first < other[1]:
                    return start, end, UNREADABLE
        return *whole, 1.0

    def _may_be_part_of_a_number(self, words: list[str], first: int, last: int) -> bool:
        if not self.slot.mostly_numbers:
            return False
        is_part = self._numbers.is_part
        around = words[max(first - 2, 0) : last + 2]
        if last - first == 1 and is_part(words[first]) and sum(map(is_part, around)) == 1:
            return False
        return not self.is_listed(words[first:last])

    def is_listed(self, words: Sequence[str]) -> bool:
        return not self._catalog.meanings[tuple(words)].keys().isdisjoint(self.slot.catalogs)

    def _whole_number(self, words: list[str], span: Span, others: OtherSlots) -> Span:
        """The longest number that overlaps `span` and no other slot; else `span` itself.

        Half a number is a wrong number, and the lattice may take "minus" for a carrier word.
        """
        numbers = self._numbers
        taken = [
            other
            for resolver, other in others.spans()
            if isinstance(resolver, TextResolver) and resolver.slot is not self.slot
        ]
        room = room_around(span, taken, len(words))
        near = range(max(room[0], span[0] - LONGEST_NUMBER), min(room[1], span[1] + LONGEST_NUMBER))
        parts = [at for at in near if numbers.is_part(words[at])]
        found = [
            (start, end + 1)
            for start, end in itertools.combinations_with_replacement(parts, 2)
            if start < span[1]
            and span[0] <= end < start + LONGEST_NUMBER
            and (self.slot.signed or words[start] not in numbers.minus)
            and numbers.read(words[start : end + 1]) is not None
        ]
        return max(found, key=lambda number: number[1] - number[0], default=span)


class TemplateResolver:
    """For a value that is a frame around spoken numbers, such as "2-5 kg"."""

    def __init__(self, template: str, numbers: Numbers) -> None:
        self._template = template
        self._numbers = numbers

    def resolve(
        self, sentences: Sentences, number: int, bracket: Bracket, others: OtherSlots
    ) -> Resolved:
        _, first, last, start, end = bracket
        words = sentences.tokens_of(number).words
        value = fill(self._template, words, (first, last), self._numbers)
        return value, start, end, UNREADABLE if value is None else 1.0
