"""From the brackets of a parse to a meaning, with its values and offsets."""

from collections.abc import Collection, Sequence
from typing import NamedTuple, cast

import numpy as np

from hvparse.lattice.parses import BRACKET_STACK, COPIES_WORDS, MERGEABLE
from hvparse.lattice.stacks import EMPTY
from hvparse.runtime.kernel import Ints
from hvparse.semantic.data.annotation import Defaults
from hvparse.semantic.data.forms import Written
from hvparse.semantic.data.mentions import Mention, overlaps
from hvparse.semantic.data.sentences import Sentences
from hvparse.semantic.data.symbols import Inventory, Kind, Path, Symbol
from hvparse.semantic.slots.edges import enclosing
from hvparse.semantic.slots.names import NameRepairer
from hvparse.semantic.slots.offsets import clear_of, parts_as_concepts
from hvparse.semantic.slots.repair import Repairer
from hvparse.semantic.slots.resolvers import (
    UNREADABLE,
    Bracket,
    OtherSlots,
    Resolver,
    TextResolver,
    offsets_of,
)
from hvparse.semantic.slots.typed import TypedResolver
from hvparse.semantic.slots.unclaimed import type_key, unclaimed, wording
from hvparse.semantic.slots.values import Values
from hvparse.text.tokens import Span
from hvparse.trees.meaning import Concept, Meaning, from_literal
from hvparse.trees.notation import parse_meaning

# Factors on the confidence: for a value that was moved to its slot, and one that seems astray.
_REPAIRED = 0.6
_SUSPECT = 0.45
_new = tuple.__new__  # A named tuple's own constructor is a Python function, and slower.


class _Plan(NamedTuple):
    """All that building one stack's concept needs."""

    label: str | None
    parent: int
    once: bool
    """Whether it never gives one parent the same value twice."""
    resolver: Resolver | None = None
    value: Written | None = None
    implied: tuple[Concept, ...] = ()
    defaults: tuple[tuple[Concept, list[str]], ...] = ()


class MeaningBuilder:
    def __init__(
        self,
        inventory: Inventory,
        values: Values,
        defaults: Defaults,
        once: Collection[Path],
        trust_if_new: float,
        carrier_words: Collection[str] | None,
    ) -> None:
        """A slot at one of the paths in `once` does not give the same value twice.

        A value that a closed slot never had multiplies the confidence by `trust_if_new`.
        `carrier_words` are those that training had outside values; with none, names stay as
        they were parsed.
        """
        self._trust_if_new = trust_if_new
        self._values = values
        self._defaults = defaults
        parents = inventory.stacks.parents.tolist()
        stacks = zip(inventory.tops, inventory.label_paths, parents, strict=True)
        plans = [self._plan(top, path, parent, path in once) for top, path, parent in stacks]
        self._plans = cast(list[_Plan], list(map(tuple, plans)))  # Plain tuples unpack faster.
        self._resolvers = [plan.resolver for plan in plans]
        self._repairer = Repairer(inventory, self._resolvers, defaults)
        self._names = None
        if carrier_words is not None:
            self._names = NameRepairer(parents, self._resolvers, carrier_words)
        self._types = values.preprocessor.slot_types.types
        self._ignored = frozenset(values.ignored)
        self.slots = [r.slot if isinstance(r, TextResolver) else None for r in self._resolvers]
        """[stack]: its slot, if it copies text."""
        self.stack_flags = self._stack_flags(inventory)
        """[stack, column], as `lattice.parses.decode` takes them."""

    def build(
        self, sentences: Sentences, number: int, brackets: Sequence[Bracket]
    ) -> tuple[Meaning, float, Sequence[Span]]:
        """The meaning of one parse of a sentence. Its `brackets` have children first.

        Returns:
            The meaning; a factor on its confidence, for values that did not read cleanly; and the
            offsets of values that were said, and are not in the meaning.
        """
        factor = 1.0
        grew = False
        if self._names:
            parsed = brackets
            brackets, repeats = self._names.repaired(sentences, number, parsed)
            grew = brackets != parsed
            factor = _SUSPECT if repeats else 1.0
        if not sentences.mentions or not (mentions := sentences.mentions[number]):
            meaning, trust, unread, taken, _ = self._assemble(sentences, number, brackets, grew)
            for span in taken if grew else ():
                meaning = Meaning(clear_of(meaning, span, sentences.utterances[number].text))
            return meaning, trust * factor, unread
        text = sentences.utterances[number].text
        for suspect in self._repairer.suspects(brackets, mentions):
            tokens = sentences.tokens_of(number)
            repaired = suspect.bracket in brackets and self._repairer.without(
                brackets, suspect, tokens
            )
            brackets = repaired or brackets
            factor *= _REPAIRED if repaired else _SUSPECT
        meaning, trust, unread, taken, widened = self._assemble(sentences, number, brackets, grew)
        dropped = self._dropped(mentions, taken, text)
        for mention in dropped:
            # A slot that could not read it gives it up.
            kept = [
                b
                for b in brackets
                if offsets_of(b) not in unread or not self._resolvers[b[BRACKET_STACK]]
            ]
            tokens = sentences.tokens_of(number)
            repaired = self._repairer.with_range(kept, mention, mentions, tokens)
            repaired = repaired or self._repairer.with_mention(kept, mention, tokens)
            if repaired and mention.reading(None, mention.type, {}):
                brackets = repaired
                meaning, trust, unread, taken, _ = self._assemble(sentences, number, brackets, grew)
                factor *= _REPAIRED
        for mention in self._dropped(mentions, taken, text) if factor < 1 else dropped:
            if not any(overlaps(mention, span) for span in unread):
                unread.append((mention.start, mention.end))
                factor *= UNREADABLE
        for span in taken if widened or factor < 1 else ():
            meaning = Meaning(clear_of(meaning, span, text))
        return meaning, trust * factor, unread

    def _dropped(self, mentions: Sequence[Mention], taken: list[Span], text: str) -> list[Mention]:
        """The values that were said and that no slot took, unless training often leaves such."""
        return [
            mention
            for mention in unclaimed(mentions, taken, self._types)
            if type_key(mention) not in self._ignored
            and wording(mention, text, self._values.preprocessor) not in self._ignored
        ]

    def _assemble(
        self, sentences: Sentences, number: int, brackets: Sequence[Bracket], widened: bool
    ) -> tuple[Meaning, float, list[Span], list[Span], bool]:
        """Also gives the offsets of the values that were read, and whether any was `widened`.

        Such a value has left the bracket that it was parsed in, so its parents must widen too.
        """
        closed: dict[int, list[Concept]] = {}  # By stack: the children that it has so far.
        plans = self._plans
        others = last = None
        trust = 1.0
        unread: list[Span] = []
        taken: list[Span] = []
        lost: dict[int, str | None] = {}  # By stack: a typed child that it was given in vain.
        for bracket in brackets:
            stack, _, _, start, end = bracket
            label, parent, once, resolver, value, children, defaults = plans[stack]
            if resolver:
                others = others or OtherSlots(brackets, self._resolvers)
                value, left, right, factor = resolver.resolve(sentences, number, bracket, others)
                widened = widened or left < start or right > end
                start = left
                end = right
                if widened and taken and taken[-1] == (start, end) and last is resolver:
                    lost[parent] = None  # Two brackets were two parts of one value.
                    continue
                last = resolver
                trust *= factor
                if value is None:
                    unread.append((start, end))
                    if isinstance(resolver, TypedResolver):
                        lost[parent] = label
                    continue
                taken.append((start, end))
                if type(value) is tuple:
                    text = sentences.utterances[number].text
                    parts = parts_as_concepts(value, taken[-1], text, sentences.mentions_of(number))
                    closed.setdefault(parent, []).extend(parts)
                    continue
            else:
                if stack in closed:
                    children = tuple(closed.pop(stack)) + children
                    if widened:
                        start, end = enclosing(start, end, children)
                if lost and stack in lost:
                    missing = lost.pop(stack)
                    # It was there only for that child, unless it is a root.
                    if not children and (missing is None or parent != EMPTY):
                        continue
                    defaults = tuple(own for own in defaults if own[0].label != missing)
                for default, before in defaults:
                    children = _with_default(children, default, before)
                if label is None:
                    continue
            concept = _new(Concept, (label, value, start, end, children))
            if parent not in closed:
                closed[parent] = [concept]
                continue
            for sibling in closed[parent] if once and value is not None else ():
                if sibling.value == value and sibling.label == label:
                    break
            else:
                closed[parent].append(concept)
        return Meaning(closed.get(EMPTY, ())), trust, unread, taken, widened

    def _stack_flags(self, inventory: Inventory) -> Ints:
        evoked = {top.label for top in inventory.symbols if top.literal}
        evoked.update(path[-1] for path in self._defaults)
        flags = np.zeros((len(inventory.tops), 2), np.int64)
        for stack, (top, slot) in enumerate(zip(inventory.tops, self.slots, strict=True)):
            if top.kind in (Kind.COPIED, Kind.EVOKED):
                is_verbatim = slot is not None and self._values.is_verbatim(slot)
                flags[stack, COPIES_WORDS] = top.kind == Kind.COPIED
                flags[stack, MERGEABLE] = top.label in evoked or not is_verbatim
        return flags

    def _plan(self, top: Symbol, path: Path, parent: int, once: bool) -> _Plan:
        if top.kind == Kind.NOTHING:
            return _Plan(None, parent, once)
        if resolver := self._values.resolver(top, path, self._trust_if_new):
            is_single = isinstance(resolver, TypedResolver) and not resolver.conventions.repeats
            return _Plan(top.label, parent, once or is_single, resolver)
        if top.kind == Kind.EVOKED:
            return _Plan(top.label, parent, once, value=from_literal(top.literal))
        defaults = tuple(
            (Concept(slot[-1], from_literal(literal)), before)
            for slot, (literal, before) in self._defaults.items()
            if slot[:-1] == path
        )
        return _Plan(top.label, parent, once, implied=parse_meaning(top.literal), defaults=defaults)


def _with_default(
    children: tuple[Concept, ...], default: Concept, before: list[str]
) -> tuple[Concept, ...]:
    labels = [child.label for child in children]
    if default.label in labels:
        return children
    place = next((at for at, other in enumerate(labels) if other in before), len(labels))
    return (*children[:place], default, *children[place:])
