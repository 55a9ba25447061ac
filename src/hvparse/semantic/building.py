"""From the brackets of a path to a meaning, with its values and offsets."""

from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from hvparse.lattice.stacks import EMPTY
from hvparse.semantic.annotation import Defaults
from hvparse.semantic.symbols import Inventory, Kind, Path, Symbol
from hvparse.semantic.values.edges import enclosing, fitted
from hvparse.semantic.values.reading import Values
from hvparse.semantic.values.slots import Slot
from hvparse.semantic.values.templates import fill
from hvparse.text.tokens import Span, Tokens, tokenize, words_of
from hvparse.trees.meaning import Concept, Meaning, Value, comparable, from_literal
from hvparse.trees.notation import parse_meaning
from hvparse.work.kernel import Ints

Brackets = Sequence[Sequence[int]]
"""Rows of stack, first word, the word after the last, start and end. Children come first."""

_CORRECTED, _UNREADABLE = 0.8, 0.4
_new = tuple.__new__  # A named tuple's own constructor is a Python function.


class _Recipe(NamedTuple):
    """All that building one stack's concept needs."""

    label: str | None
    parent: int
    value: Value | None = None
    slot: Slot | None = None
    plain: Mapping[str, Value] | None = None
    template: str = ""
    implied: tuple[Concept, ...] = ()
    defaults: tuple[tuple[Concept, list[str]], ...] = ()


class MeaningBuilder:
    def __init__(
        self, inventory: Inventory, values: Values, defaults: Defaults, once: Collection[Path]
    ) -> None:
        """A slot at one of the paths in `once` does not give the same value twice."""
        self._values, self._defaults = values, defaults
        parents = inventory.stacks.parents.tolist()
        self._recipes = list(map(self._recipe, inventory.tops, inventory.label_paths, parents))
        self.slots = [recipe.slot for recipe in self._recipes]
        """[stack]: its habits, if it copies a value."""
        copying = [(stack, slot) for stack, slot in enumerate(self.slots) if slot]
        self._verbatim = {s for s, slot in copying if slot.takes_text and values.is_verbatim(slot)}
        self._edged = {stack for stack, slot in copying if any(slot.edges)}
        self._once = {stack for stack, path in enumerate(inventory.label_paths) if path in once}
        evoked = {top.label for top in inventory.symbols if top.literal}
        evoked.update(path[-1] for path in defaults)
        self.wordings: Ints = np.array(
            [
                (
                    top.kind == Kind.COPIED,
                    top.kind in (Kind.COPIED, Kind.EVOKED)
                    and (top.label in evoked or not (slot and values.is_verbatim(slot))),
                )
                for top, slot in zip(inventory.tops, self.slots, strict=True)
            ],
            np.int64,
        )
        """As `decode` takes them."""

    def build(self, text: str, brackets: Brackets) -> tuple[Meaning, float]:
        """The meaning, and a factor on its confidence for values that did not read cleanly."""
        closed: dict[int, list[Concept]] = {}
        tokens, trust = None, 1.0
        for stack, first, last, start, end in brackets:
            label, parent, value, slot, plain, template, implied, defaults = self._recipes[stack]
            children = implied
            if slot:
                surface = text[start:end]
                key = surface.replace(" ", "").lower()
                # Most values have no marks in or around them, and are read here for a tenth.
                if (
                    plain is not None
                    and key.isalnum()
                    and (key.isascii() or key == comparable(surface))
                    and not (
                        stack in self._edged
                        and (text[start - 1 : start] + text[end : end + 1]).strip()
                    )
                ):
                    value = plain.get(key, surface if stack in self._verbatim else None)
                    if value != surface and isinstance(value, str):
                        start, end = fitted(text, start, end, value)
                if value is None:
                    tokens = tokens or tokenize(text)
                    value, start, end, corrected = self._read(
                        slot, text, tokens, (first, last), brackets
                    )
                    trust *= _UNREADABLE if value is None else _CORRECTED if corrected else 1
                    last_one = closed[parent][-1][:4] if parent in closed else None
                    # A slot may take only numbers, and be given none; or two parts of one.
                    if value is None or last_one == (label, value, start, end):
                        continue
            elif template:
                value = fill(template, words_of(text), (first, last), self._values.numbers)
                if value is None:
                    trust *= _UNREADABLE
                    continue
            else:
                if stack in closed:
                    children = (*closed.pop(stack), *implied)
                    start, end = enclosing(start, end, children)
                for default, before in defaults:
                    children = _with_default(children, default, before)
                if label is None:
                    continue
            concept = _new(Concept, (label, value, start, end, children))
            if parent not in closed:
                closed[parent] = [concept]
                continue
            for sibling in closed[parent] if value is not None and stack in self._once else ():
                if sibling.label == label and sibling.value == value:
                    break
            else:
                closed[parent].append(concept)
        return Meaning(closed.get(EMPTY, ())), trust

    def _read(
        self, slot: Slot, text: str, tokens: Tokens, span: Span, brackets: Brackets
    ) -> tuple[Value | None, int, int, bool]:
        if self._values.may_be_part(slot, tokens.words, *span):
            room = self._room(slot, brackets, *span, len(tokens.words))
            span = self._values.whole_number(slot, tokens.words, span, room)
        return self._values.read(slot, text, tokens, *span)

    def _room(self, slot: Slot, brackets: Brackets, first: int, last: int, length: int) -> Span:
        """The words around a span that no other slot has."""
        taken = [(a, b) for stack, a, b, *_ in brackets if self.slots[stack] not in (None, slot)]
        return (
            max([end for _, end in taken if end <= first], default=0),
            min([start for start, _ in taken if start >= last], default=length),
        )

    def _recipe(self, top: Symbol, path: Path, parent: int) -> _Recipe:
        if top.kind == Kind.NOTHING:
            return _Recipe(None, parent)
        if top.kind == Kind.EVOKED:
            return _Recipe(top.label, parent, value=from_literal(top.literal))
        if top.kind == Kind.COPIED:
            if top.literal:
                return _Recipe(top.label, parent, template=top.literal)
            slot = self._values.slot_at(path)
            return _Recipe(top.label, parent, slot=slot, plain=self._values.plainly_known(slot))
        defaults = tuple(
            (Concept(slot[-1], from_literal(literal)), before)
            for slot, (literal, before) in self._defaults.items()
            if slot[:-1] == path
        )
        return _Recipe(top.label, parent, implied=parse_meaning(top.literal), defaults=defaults)


def _with_default(
    children: tuple[Concept, ...], default: Concept, before: list[str]
) -> tuple[Concept, ...]:
    labels = [child.label for child in children]
    if default.label in labels:
        return children
    place = next((at for at, other in enumerate(labels) if other in before), len(labels))
    return (*children[:place], default, *children[place:])
