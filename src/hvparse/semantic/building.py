"""From the brackets of a path to a meaning, with its values and offsets."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from hvparse.lattice.stacks import EMPTY
from hvparse.semantic.annotation import Defaults
from hvparse.semantic.symbols import Inventory, Kind, Path, Symbol
from hvparse.semantic.values.edges import enclosing, fitted
from hvparse.semantic.values.reading import Values
from hvparse.semantic.values.slots import Slot
from hvparse.semantic.values.templates import fill
from hvparse.text.tokens import Span, Tokens
from hvparse.trees.meaning import Concept, Meaning, Value, from_literal
from hvparse.trees.notation import parse_meaning
from hvparse.work.kernel import Ints

Brackets = Sequence[Sequence[int]]
"""Rows of stack, first word, and the word after the last. Children precede parents."""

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
    def __init__(self, inventory: Inventory, values: Values, defaults: Defaults) -> None:
        self._values, self._defaults = values, defaults
        parents = inventory.stacks.parents.tolist()
        self._recipes = list(map(self._recipe, inventory.tops, inventory.label_paths, parents))
        self.slots = [recipe.slot for recipe in self._recipes]
        """[stack]: its habits, if it copies a value."""
        self._verbatim = [
            bool(slot and slot.takes_text and values.is_verbatim(slot)) for slot in self.slots
        ]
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

    def build(self, text: str, tokens: Tokens, room: Span, brackets: Brackets) -> Meaning:
        """`tokens` may be a whole batch's; the text's own are those in `room`."""
        recipes, (words, starts, ends), origin = self._recipes, tokens, room[0]
        closed: dict[int, list[Concept]] = {}
        for stack, first, last in brackets:
            label, parent, value, slot, plain, template, implied, defaults = recipes[stack]
            start, end = starts[origin + first], ends[origin + last - 1]
            children: tuple[Concept, ...] = ()
            if (
                plain is not None
                and (key := text[start:end].replace(" ", "")).isalnum()
                and key.isascii()
            ):
                value = plain.get(key.lower())  # Most values are read here, at a tenth of the cost.
                if value is None:
                    value = text[start:end] if self._verbatim[stack] else None
                elif isinstance(value, str) and not (value[0] + value[-1]).isalnum():
                    start, end = fitted(text, start, end, value)
            if slot and value is None:
                own = Tokens(*(part[origin : room[1]] for part in tokens))  # type: ignore[arg-type]
                value, start, end = self._read(slot, text, own, (first, last), brackets)
                if closed.get(parent) and closed[parent][-1][:4] == (label, value, start, end):
                    continue  # Two parts of one number.
            elif template:
                value = fill(template, words[origin + first : origin + last], self._values.numbers)
            elif not slot:
                children = (*closed.pop(stack, ()), *implied)
                start, end = enclosing(start, end, children)
                for default, before in defaults:
                    children = _with_default(children, default, before)
            # A slot that takes only numbers may have been given words that hold none.
            if label is not None and not (value is None and (slot or template)):
                closed.setdefault(parent, []).append(
                    _new(Concept, (label, value, start, end, children))
                )
        return Meaning(closed.get(EMPTY, ()))

    def _read(
        self, slot: Slot, text: str, tokens: Tokens, span: Span, brackets: Brackets
    ) -> tuple[Value | None, int, int]:
        if self._values.may_be_part(slot, tokens.words, *span):
            room = self._room(slot, brackets, *span, len(tokens.words))
            span = self._values.whole_number(slot, tokens.words, span, room)
        return self._values.read(slot, text, tokens, *span)

    def _room(self, slot: Slot, brackets: Brackets, first: int, last: int, length: int) -> Span:
        """The words around a span that no other slot has."""
        taken = [(a, b) for stack, a, b in brackets if self.slots[stack] not in (None, slot)]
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
