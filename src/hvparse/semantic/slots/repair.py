"""Mends a parse whose typed values are astray, where only one slot can be meant.

Above all, a default or a remembered value must not stand in for a different one that was said.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from hvparse.lattice.parses import BRACKET_STACK, END, FIRST_WORD, START
from hvparse.lattice.stacks import EMPTY
from hvparse.semantic.data.annotation import Defaults
from hvparse.semantic.data.forms import Form
from hvparse.semantic.data.mentions import JOINED, Mention, fullest, is_within, overlaps
from hvparse.semantic.data.symbols import Inventory, Kind
from hvparse.semantic.slots.conventions import inside_kind, mention_around
from hvparse.semantic.slots.resolvers import Bracket, Resolver, TextResolver, offsets_of
from hvparse.semantic.slots.typed import TypedResolver
from hvparse.text.tokens import Tokens
from hvparse.values import BARE

# How good a claim a slot has to a mention.
_VACANT, _GUESSED, _GUESSED_FROM_IT = range(3)
_ENDS = ("from", "to")
_KIN = [{"date", "datetime"}, {"time", "datetime"}]


class Suspect(NamedTuple):
    """A bracket that seems to have taken another slot's mention."""

    bracket: Bracket
    mention: Mention | None
    """None if it is a remembered value, beside one that was said."""


class Repairer:
    def __init__(
        self, inventory: Inventory, resolvers: Sequence[Resolver | None], defaults: Defaults
    ) -> None:
        self._tops = inventory.tops
        self._parents: list[int] = inventory.stacks.parents.tolist()
        self._has_default = [path in defaults for path in inventory.label_paths]
        # Typed stacks with their forms: by parent; by parent and the end of a range that they
        # take; and those that are always the only child of a root.
        self._typed_children: dict[int, list[tuple[int, Form]]] = defaultdict(list)
        self._ends: dict[tuple[int, str], list[tuple[int, Form]]] = defaultdict(list)
        self._with_own_root: list[tuple[int, Form]] = []
        single = set()
        for stack, resolver in enumerate(resolvers):
            if isinstance(resolver, TypedResolver) and not resolver.form.unspoken:
                self._typed_children[self._parents[stack]].append((stack, resolver.form))
                if len(ends := resolver.conventions.ends) == 1:
                    self._ends[self._parents[stack], ends[0]].append((stack, resolver.form))
                if resolver.conventions.own_root:
                    self._with_own_root.append((stack, resolver.form))
                if not resolver.conventions.repeats:
                    single.add(inventory.label_paths[stack])
        # [stack]: its path, if that is typed and never repeats.
        self._single = [path if path in single else None for path in inventory.label_paths]
        # [stack]: the kinds of mention that it has taken, if it holds bare numbers.
        self._kinds_taken = [
            resolver.conventions.mentions
            if isinstance(resolver, TypedResolver) and resolver.form.type in BARE
            else None
            for resolver in resolvers
        ]
        # [stack]: whether its text has ever held a typed value; None unless it copies text.
        self._holds_values = [
            resolver.slot.holds_values if isinstance(resolver, TextResolver) else None
            for resolver in resolvers
        ]

    def suspects(self, brackets: Sequence[Bracket], mentions: Sequence[Mention]) -> list[Suspect]:
        """The brackets that do what their slots never did in training.

        That is to repeat; to take the number of a sibling's mention, such as "at 8"; or to have
        text that starts or ends with a value, or with a part of another slot's value.
        """
        suspects: list[Suspect] = []
        earlier: dict[object, Bracket] = {}
        for bracket in brackets:
            stack, first, _, _, _ = bracket
            if (kinds := self._kinds_taken[stack]) is not None and (
                whole := self._siblings_mention(bracket, kinds, mentions)
            ):
                suspects.append(Suspect(bracket, whole))
            elif path := self._single[stack]:
                if path in earlier:
                    suspects += self._repeat(earlier[path], bracket, mentions)
                earlier[path] = bracket
            elif self._holds_values[stack] is not None:
                if stray := self._mention_in_text(bracket, brackets, mentions):
                    suspects.append(Suspect(bracket, stray))
            elif earlier and stack in self._typed_children:  # A parent closes.
                earlier = {path: b for path, b in earlier.items() if b[FIRST_WORD] < first}
        return suspects

    def _mention_in_text(
        self, bracket: Bracket, brackets: Sequence[Bracket], mentions: Sequence[Mention]
    ) -> Mention | None:
        stack, _, _, start, end = bracket
        for mention in mentions:
            if mention.latent or not overlaps(mention, (start, end)):
                continue
            typed = (b for b in brackets if self._tops[b[BRACKET_STACK]].is_typed)
            may_be_shared = mention.type in BARE or not self._holds_values[stack]
            if may_be_shared and any(overlaps(mention, offsets_of(b)) for b in typed):
                return mention
            if mention.type in BARE:
                continue
            is_at_edge = (mention.start == start) != (mention.end == end)
            if is_at_edge and not self._holds_values[stack] and is_within(mention, (start, end)):
                return mention
        return None

    def _siblings_mention(
        self, bracket: Bracket, kinds: Sequence[str], mentions: Sequence[Mention]
    ) -> Mention | None:
        stack, _, _, start, end = bracket
        whole = mention_around((start, end), mentions)
        if whole is None or inside_kind(whole) in kinds:
            return None
        siblings = self._typed_children[self._parents[stack]]
        return whole if any(_is_own(whole, form) for _, form in siblings) else None

    def _repeat(
        self, one: Bracket, other: Bracket, mentions: Sequence[Mention]
    ) -> Iterator[Suspect]:
        evoked = [bracket for bracket in (one, other) if self._is_evoked(bracket)]
        if len(evoked) == 1:
            yield Suspect(evoked[0], None)
        elif not evoked:
            own = [[m for m in mentions if overlaps(m, offsets_of(b))] for b in (one, other)]
            if not all(own):
                return
            first, second = (fullest(some, "") for some in own)
            is_one_value = first is second or first.role == second.role == JOINED
            if not is_one_value:
                # "At 8" is likelier to be the stray one than "2" is.
                is_first = first.type not in BARE and second.type in BARE
                yield Suspect(one, first) if is_first else Suspect(other, second)

    def without(
        self, brackets: Sequence[Bracket], suspect: Suspect, tokens: Tokens
    ) -> list[Bracket] | None:
        """The brackets with the suspect's mention given to the slot that has a claim to it."""
        bracket, mention = suspect
        at = list(brackets).index(bracket)
        rest = []
        if mention and self._holds_values[bracket[BRACKET_STACK]] is not None:
            stack, first, last, start, _ = bracket
            left, right = tokens.covering(mention.start, mention.end)
            first = right if mention.start <= start else first
            last = last if mention.start <= start else left
            if first < last:
                rest = [(stack, first, last, tokens.starts[first], tokens.ends[last - 1])]
        kept = [*brackets[:at], *rest, *brackets[at + 1 :]]
        if mention is None:
            return kept
        typed = (b for b in kept if self._tops[b[BRACKET_STACK]].is_typed)
        if any(overlaps(mention, offsets_of(b)) for b in typed):  # That one will take in the rest.
            return kept
        return self.with_mention(kept, mention, tokens)

    def with_range(
        self,
        brackets: Sequence[Bracket],
        dropped: Mention,
        mentions: Sequence[Mention],
        tokens: Tokens,
    ) -> list[Bracket] | None:
        """If a dropped mention is an end of a range: with each end in the slot for that end."""
        span = dropped.start, dropped.end
        extents = (m.extent for m in mentions if m.role in _ENDS and overlaps(m, span))
        if (extent := next(extents, None)) is None:
            return None
        inside = [b for b in brackets if b[START] < extent[1] and extent[0] < b[END]]
        typed = [bracket for bracket in inside if self._tops[bracket[BRACKET_STACK]].is_typed]
        added = []
        for role in _ENDS if typed else ():
            ends = [m for m in mentions if m.role == role and m.extent == extent]
            slots = self._ends.get((self._parents[typed[0][BRACKET_STACK]], role), ())
            stacks = [stack for stack, form in slots if ends and form.type_to_read(ends[0])]
            if len(stacks) != 1 or any(
                b[BRACKET_STACK] == stacks[0] and b not in typed for b in brackets
            ):
                return None
            end = fullest(ends, "")
            added.append((stacks[0], *tokens.covering(end.start, end.end), end.start, end.end))
        if not added:
            return None
        at = list(brackets).index(typed[0])
        return [*brackets[:at], *added, *(b for b in brackets[at:] if b not in typed)]

    def with_mention(
        self, brackets: Sequence[Bracket], mention: Mention, tokens: Tokens
    ) -> list[Bracket] | None:
        """The brackets with one for the mention, or None if no one slot has the best claim."""
        span = mention.start, mention.end
        # Children come first, so this is the innermost concept around it that has typed slots.
        place, parent = next(
            (
                (place, stack)
                for place, (stack, _, _, start, end) in enumerate(brackets)
                if stack in self._typed_children and overlaps(mention, (start, end))
            ),
            (len(brackets), EMPTY),
        )
        first = brackets[place][FIRST_WORD] if parent != EMPTY else 0
        siblings = [
            b
            for b in brackets[:place]
            if self._parents[b[BRACKET_STACK]] == parent and b[FIRST_WORD] >= first
        ]
        claims = defaultdict(list)
        for stack, form in self._typed_children.get(parent, ()):
            alike = [
                b for b in siblings if self._tops[b[BRACKET_STACK]].label == self._tops[stack].label
            ]
            if not form.type_to_read(mention) or not all(map(self._is_evoked, alike)):
                continue
            if any(overlaps(mention, offsets_of(b)) for b in alike):
                claims[_GUESSED_FROM_IT].append((stack, alike))
            elif alike or self._has_default[stack]:
                claims[_GUESSED].append((stack, alike))
            elif _is_own(mention, form) and not (siblings and (stack, form) in self._with_own_root):
                claims[_VACANT].append((stack, alike))
        best = claims[max(claims)] if claims else []
        if len({self._tops[stack].label for stack, _ in best}) == 1:  # One slot, in several forms.
            types = {stack: form.type for stack, form in self._typed_children[parent]}
            best = [(stack, alike) for stack, alike in best if types[stack] == mention.type] or best
        if len(best) != 1:
            return None if best else self._with_new_root(brackets, mention, tokens)
        ((stack, replaced),) = best
        kept = [bracket for bracket in brackets[:place] if bracket not in replaced]
        added = (stack, *tokens.covering(*span), *span)
        # Siblings stay in the order of the text.
        at = next((at for at, b in enumerate(kept) if b[START] >= span[0]), len(kept))
        return [*kept[:at], added, *kept[at:], *brackets[place:]]

    def _with_new_root(
        self, brackets: Sequence[Bracket], mention: Mention, tokens: Tokens
    ) -> list[Bracket] | None:
        stacks = [stack for stack, form in self._with_own_root if form.type == mention.type]
        if len(stacks) != 1 or any(bracket[BRACKET_STACK] == stacks[0] for bracket in brackets):
            return None
        place = *tokens.covering(mention.start, mention.end), mention.start, mention.end
        return [*brackets, (stacks[0], *place), (self._parents[stacks[0]], *place)]

    def _is_evoked(self, bracket: Bracket) -> bool:
        return self._tops[bracket[BRACKET_STACK]].kind == Kind.EVOKED


def _is_own(mention: Mention, form: Form) -> bool:
    """Whether it is of the form's very type, or nearly."""
    return mention.type == form.type or {mention.type, form.type} in _KIN
