"""The resolver of typed slots: from a span to the mention that it is part of, and to its value."""

import datetime
from collections.abc import Sequence

from hvparse.semantic.data.forms import Form, Written
from hvparse.semantic.data.mentions import (
    JOINED,
    RANGE,
    Mention,
    fullest,
    is_within,
    overlaps,
    own_span,
)
from hvparse.semantic.data.sentences import Sentences
from hvparse.semantic.data.typed_examples import mention_of_now
from hvparse.semantic.slots.conventions import Conventions, dropped_currency, kind_of, modifiers_in
from hvparse.semantic.slots.resolvers import (
    UNREADABLE,
    Bracket,
    OtherSlots,
    Resolved,
    TextResolver,
    room_around,
)
from hvparse.text.tokens import Span
from hvparse.trees.utterance import Now
from hvparse.values import BARE, LOCAL_ZONE, TEMPORAL
from hvparse.values.modifiers import UNIT, Modifiers

_MOST_REMEMBERED = 4096
# The factor on the confidence for a mention that leaves something to guess, such as a bare number
# for a duration, if training had no such mention.
_UNSEEN_GUESS = 0.7
# For "by 20" or "20 dollars", where the slot has only had "to 20", or 20 has always meant euros.
_NEW_MODIFIER = 0.4


class TypedResolver:
    def __init__(self, form: Form, conventions: Conventions, modifiers: Modifiers) -> None:
        self.form = form
        self.conventions = conventions
        self.other_types: dict[str, TypedResolver] = {}
        """For a slot that has several types, such as dates and datetimes: the mention chooses."""
        self._shares_ranges = conventions.choices.get(RANGE) != "apart"
        self._modifiers = modifiers
        self._usual_modifiers = frozenset(conventions.modifiers)
        # Where no example names a unit, any may be the slot's own.
        self._has_units = any(name.startswith(UNIT) for name in conventions.modifiers)
        self._written: dict[tuple[object, ...], tuple[Written | None, float]] = {}

    def resolve(
        self, sentences: Sentences, number: int, bracket: Bracket, others: OtherSlots
    ) -> Resolved:
        """The span grows or shrinks to a whole mention, as far as the other slots let it."""
        _, _, _, start, end = bracket
        form = self.form
        if form.unspoken:
            present = mention_of_now(sentences.now_of(number), form.type)
            return self._write(present, None)[0], start, end, 1.0
        utterance = sentences.utterances[number]
        text = utterance.text
        mentions = sentences.mentions_of(number)
        near = [m for m in mentions if m.start < end and start < m.end]
        if not near:
            return None, start, end, UNREADABLE
        if self.other_types and (other := self.other_types.get(fullest(near, "").type)):
            return other.resolve(sentences, number, bracket, others)

        trust = 1.0
        chosen = near[0]
        # Usually the span is just one mention, and the others are its parts.
        is_exact = (chosen.start, chosen.end, chosen.type) == (start, end, form.type)
        if not is_exact or chosen.latent or any(m.role or m.end > end for m in near):
            if not (readable := list(filter(form.type_to_read, near))):
                return None, start, end, UNREADABLE
            chosen, span, trust = self._choose(readable, mentions, (start, end), others, len(text))
            start, end = span or (start, end)
        now = sentences.now_of(number) if form.type in TEMPORAL else None
        # A mention's readings depend on nothing but its own words, and those of its range.
        left, right = chosen.extent
        key = text[left:right], chosen.start - left, chosen.end - left, chosen.role, str(now)
        if (found := self._written.get(key)) is None:
            if len(self._written) > _MOST_REMEMBERED:
                self._written.clear()
            # The batch's own clock has no zone, as one would slow down the key above.
            if isinstance(now, datetime.datetime) and now is not utterance.now:
                now = now.replace(tzinfo=LOCAL_ZONE)
            found = self._written[key] = self._write(chosen, now)
        value, certainty = found
        with_units = self._has_units and chosen.type == "number"
        modifiers = self._modifiers.around(text, chosen.start, chosen.end, with_units)
        if not self._usual_modifiers.issuperset(modifiers):
            trust *= _NEW_MODIFIER
        if form.cast == "text" and form.type == "number" and text[start:end].isdecimal():
            value = text[start:end]  # Typed digits in a string stay as they are: 007 is not 7.
        return value, start, end, trust * certainty

    def _choose(
        self,
        readable: Sequence[Mention],
        mentions: Sequence[Mention],
        span: Span,
        others: OtherSlots,
        length: int,
    ) -> tuple[Mention, Span | None, float]:
        """The mention that gives the value, its offsets, and a factor on the confidence."""
        kind = self.form.type
        taken = []
        exclusive = []
        for resolver, other in others.offsets():
            if resolver is not self:
                taken.append(other)
                # A date and a time may both be read from "tomorrow evening at 7".
                other_kind = resolver.form.type if isinstance(resolver, TypedResolver) else ""
                if other_kind == kind or not {kind, other_kind} <= TEMPORAL:
                    exclusive.append(other)
        room = room_around(span, exclusive, length)
        fitting = [mention for mention in readable if is_within(mention, room)]
        chosen = fullest(fitting or readable, kind, self._shares_ranges)
        own_room = room_around(span, taken, length)
        free = [mention for mention in mentions if is_within(mention, own_room)]
        own = own_span(chosen, free, self.form.type_to_read(chosen) or kind)
        # Another slot has the rest of this number. Ranges and lists of units may be cut, though.
        is_halved = not fitting or (
            chosen.type == "number"
            and not chosen.role
            and any(
                whole.type == "number" and not whole.latent and not is_within(whole, room)
                for whole in readable
                if overlaps(whole, (chosen.start, chosen.end))
            )
        )
        return chosen, own, UNREADABLE if is_halved else 1.0

    def _write(self, mention: Mention, now: Now | None) -> tuple[Written | None, float]:
        """The value under the slot's conventions, and the probability that they were meant."""
        form = self.form
        kind = form.type_to_read(mention) or form.type
        choices = self.conventions.choices
        reading = mention.reading(now, kind, choices)
        value = reading and form.write(reading, kind)
        if reading is None or value is None or value == ():
            return None, UNREADABLE
        is_guess = (
            (mention.type in BARE and (mention.latent or mention.type != form.type))
            or (mention.type, form.type) == ("date", "datetime")
            or (mention.role == JOINED and form.type == "datetime")
        )
        certainty = (
            _UNSEEN_GUESS if is_guess and kind_of(mention) not in self.conventions.mentions else 1.0
        )
        usual = self.conventions.currency
        if usual and dropped_currency(form, mention) not in (None, usual):
            certainty *= _NEW_MODIFIER
        if not self._usual_modifiers.issuperset(modifiers_in(reading, form, now)):
            certainty *= _NEW_MODIFIER
        for name, chosen in reading.conventions.items():
            least = 1.0
            for choice, probability in self.conventions.rivals.get(name, {}).items():
                if choice != chosen and probability < least:
                    rival = mention.reading(now, kind, {**choices, name: choice})
                    least = probability if rival and rival.value != reading.value else least
            certainty *= least
        return value, certainty


class MixedResolver:
    """For the text of a slot that also has a type, such as "down" beside 20.

    If its span is mostly a mention, and no name in the catalog, the type reads it.
    """

    def __init__(self, text: TextResolver, typed: TypedResolver) -> None:
        self._text = text
        self._typed = typed

    def resolve(
        self, sentences: Sentences, number: int, bracket: Bracket, others: OtherSlots
    ) -> Resolved:
        _, first, last, start, end = bracket
        for mention in sentences.mentions_of(number):
            is_most = 2 * (min(mention.end, end) - max(mention.start, start)) >= end - start
            if is_most and not mention.latent and self._typed.form.type_to_read(mention):
                if self._text.is_listed(sentences.tokens_of(number).words[first:last]):
                    break
                return self._typed.resolve(sentences, number, bracket, others)
        return self._text.resolve(sentences, number, bracket, others)
