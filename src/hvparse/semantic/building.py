"""From the brackets of a path to a meaning, with its values and offsets."""

from collections.abc import Sequence
from typing import NamedTuple

from hvparse.lattice.stacks import EMPTY
from hvparse.semantic.edges import enclosing
from hvparse.semantic.model import Model
from hvparse.semantic.slots import Slot
from hvparse.semantic.symbols import Kind, Path, Symbol
from hvparse.text.tokens import Span, Tokens
from hvparse.trees.meaning import Concept, Meaning, Value, from_literal
from hvparse.trees.notation import parse_meaning

Brackets = Sequence[Sequence[int]]
"""Rows of stack, first word, and the word after the last. Children precede parents."""


class _Recipe(NamedTuple):
    """All that building one stack's concept needs."""

    label: str | None
    parent: int
    value: Value | None = None
    slot: Slot | None = None
    implied: tuple[Concept, ...] = ()
    defaults: tuple[tuple[Concept, list[str]], ...] = ()


class MeaningBuilder:
    def __init__(self, model: Model) -> None:
        self._model = model
        inventory = model.inventory
        parents = inventory.stacks.parents.tolist()
        self._recipes = list(map(self._recipe, inventory.tops, inventory.label_paths, parents))
        self.slots = [recipe.slot for recipe in self._recipes]
        """[stack]: its habits, if it copies a value."""

    def build(self, text: str, tokens: Tokens, brackets: Brackets) -> Meaning:
        values = self._model.values
        closed: dict[int, list[Concept]] = {}
        for stack, first, last in brackets:
            label, parent, value, slot, implied, defaults = self._recipes[stack]
            children = closed.pop(stack, [])
            if slot:
                if values.may_be_part(slot, tokens.words, first, last):
                    room = self._room(brackets, first, last, len(tokens.words))
                    first, last = values.whole_number(slot, tokens.words, (first, last), room)
                value, start, end = values.read(slot, text, tokens, first, last)
                if value is None:  # A slot that takes numbers, over words that hold none.
                    continue
            else:
                start, end = enclosing(tokens.starts[first], tokens.ends[last - 1], children)
                children += implied
            for default, before in defaults:
                labels = [child.label for child in children]
                if default.label not in labels:
                    later = (at for at, other in enumerate(labels) if other in before)
                    children.insert(next(later, len(labels)), default)
            if label is not None:
                concept = Concept(label, value, start, end, tuple(children))
                closed.setdefault(parent, []).append(concept)
        return Meaning(closed.get(EMPTY, ()))

    def _room(self, brackets: Brackets, first: int, last: int, length: int) -> Span:
        """The words around a span that no other copied value has."""
        taken = [(start, end) for stack, start, end in brackets if self.slots[stack]]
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
            return _Recipe(top.label, parent, slot=self._model.values.slots[path])
        defaults = tuple(
            (Concept(slot[-1], from_literal(literal)), before)
            for slot, (literal, before) in self._model.defaults.items()
            if slot[:-1] == path
        )
        return _Recipe(top.label, parent, implied=parse_meaning(top.literal), defaults=defaults)
