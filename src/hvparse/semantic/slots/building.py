"""From the brackets of a path to a meaning, with its values and offsets."""

from collections.abc import Callable, Collection, Mapping, Sequence
from typing import NamedTuple, cast

import numpy as np

from hvparse.lattice.stacks import EMPTY
from hvparse.runtime.kernel import Ints
from hvparse.semantic.data.annotation import Defaults
from hvparse.semantic.data.symbols import Inventory, Kind, Path, Symbol
from hvparse.semantic.slots.edges import enclosing, fitted
from hvparse.semantic.slots.slot import Slot
from hvparse.semantic.slots.templates import fill
from hvparse.semantic.slots.values import Values
from hvparse.text.tokens import Span, Tokens
from hvparse.trees.meaning import Concept, Meaning, Value, comparable, from_literal
from hvparse.trees.notation import parse_meaning

Brackets = Sequence[Sequence[int]]
"""Rows of stack, first word, the word after the last, start and end. Children come first."""

_CORRECTED, _UNREADABLE = 0.8, 0.4
_new = tuple.__new__  # A named tuple's own constructor is a Python function.


# A slot; its known values that need no more reading; whether it takes any other text as it stands;
# and the marks that it takes in before and after. It is a plain tuple, as those unpack faster.
_Copying = tuple[Slot, Mapping[str, Value] | None, bool, tuple[str, ...], tuple[str, ...]]


class _Recipe(NamedTuple):
    """All that building one stack's concept needs."""

    label: str | None
    parent: int
    once: bool
    """Whether it never gives one parent the same value twice."""
    value: Value | None = None
    copying: _Copying | None = None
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
        recipes = [
            self._recipe(top, path, parent, path in once)
            for top, path, parent in zip(
                inventory.tops, inventory.label_paths, parents, strict=True
            )
        ]
        self._recipes = cast(list[_Recipe], list(map(tuple, recipes)))
        self.slots = [recipe.copying[0] if recipe.copying else None for recipe in recipes]
        """[stack]: its habits, if it copies a value."""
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

    def build(
        self, text: str, brackets: Brackets, tokens_of: Callable[[int], Tokens], sentence: int
    ) -> tuple[Meaning, float]:
        """The meaning, and a factor on its confidence for values that did not read cleanly."""
        closed: dict[int, list[Concept]] = {}
        recipes, tokens, trust, widened = self._recipes, None, 1.0, False
        for stack, first, last, start, end in brackets:
            label, parent, once, value, copying, template, children, defaults = recipes[stack]
            if copying:
                (slot, plain, verbatim, leading, trailing), surface = copying, text[start:end]
                key = surface.replace(" ", "").lower()
                # Most values have no marks in or around them, and are read here for a tenth.
                if (
                    plain is not None
                    and key.isalnum()
                    and (key.isascii() or key == comparable(surface))
                    and not (leading and text.endswith(leading, 0, start))
                    and not (trailing and text.startswith(trailing, end))
                ):
                    value = plain.get(key, surface if verbatim else None)
                    if value != surface and isinstance(value, str):
                        (start, end), widened = fitted(text, start, end, value), True
                if value is None:
                    words: list[str] = []
                    if plain is None or not verbatim:
                        tokens = tokens or tokens_of(sentence)
                        start, end, words = self._whole(slot, tokens, (first, last), brackets)
                    value, start, end, corrected = self._values.read(slot, text, start, end, words)
                    widened = True
                    trust *= _UNREADABLE if value is None else _CORRECTED if corrected else 1
                    last_one = closed[parent][-1][:4] if parent in closed else None
                    # A slot may take only numbers, and be given none; or two parts of one.
                    if value is None or last_one == (label, value, start, end):
                        continue
            elif template:
                tokens = tokens or tokens_of(sentence)
                value = fill(template, tokens.words, (first, last), self._values.numbers)
                if value is None:
                    trust *= _UNREADABLE
                    continue
            else:
                if stack in closed:
                    children = tuple(closed.pop(stack)) + children
                    if widened:
                        start, end = enclosing(start, end, children)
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
        return Meaning(closed.get(EMPTY, ())), trust

    def _whole(
        self, slot: Slot, tokens: Tokens, span: Span, brackets: Brackets
    ) -> tuple[int, int, list[str]]:
        """A span's offsets and words; or those of the number that it is part of."""
        words, starts, ends = tokens
        if self._values.may_be_part(slot, words, *span):
            room = self._room(slot, brackets, *span, len(words))
            span = self._values.whole_number(slot, words, span, room)
        return starts[span[0]], ends[span[1] - 1], words[span[0] : span[1]]

    def _room(self, slot: Slot, brackets: Brackets, first: int, last: int, length: int) -> Span:
        """The words around a span that no other slot has."""
        taken = [(a, b) for stack, a, b, *_ in brackets if self.slots[stack] not in (None, slot)]
        return (
            max([end for _, end in taken if end <= first], default=0),
            min([start for start, _ in taken if start >= last], default=length),
        )

    def _recipe(self, top: Symbol, path: Path, parent: int, once: bool) -> _Recipe:
        if top.kind == Kind.NOTHING:
            return _Recipe(None, parent, once)
        if top.kind == Kind.EVOKED:
            return _Recipe(top.label, parent, once, value=from_literal(top.literal))
        if top.kind == Kind.COPIED:
            if top.literal:
                return _Recipe(top.label, parent, once, template=top.literal)
            values, slot = self._values, self._values.slot_at(path)
            plain = values.plainly_known(slot)
            verbatim = slot.takes_text and values.is_verbatim(slot)
            copying = slot, plain, verbatim, tuple(slot.edges.leading), tuple(slot.edges.trailing)
            return _Recipe(top.label, parent, once, copying=copying)
        defaults = tuple(
            (Concept(slot[-1], from_literal(literal)), before)
            for slot, (literal, before) in self._defaults.items()
            if slot[:-1] == path
        )
        return _Recipe(
            top.label, parent, once, implied=parse_meaning(top.literal), defaults=defaults
        )


def _with_default(
    children: tuple[Concept, ...], default: Concept, before: list[str]
) -> tuple[Concept, ...]:
    labels = [child.label for child in children]
    if default.label in labels:
        return children
    place = next((at for at, other in enumerate(labels) if other in before), len(labels))
    return (*children[:place], default, *children[place:])
