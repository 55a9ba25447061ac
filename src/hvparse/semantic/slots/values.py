"""What a model knows about the values of its slots."""

import dataclasses
from collections import ChainMap, defaultdict
from collections.abc import Collection
from dataclasses import dataclass

import numpy as np

from hvparse.errors import InputError, excerpt
from hvparse.runtime.kernel import Ints
from hvparse.semantic.data.forms import Form
from hvparse.semantic.data.gazetteer import Gazetteer
from hvparse.semantic.data.phrases import class_of
from hvparse.semantic.data.preprocessing import Preprocessor
from hvparse.semantic.data.symbols import Inventory, Kind, Path, Symbol
from hvparse.semantic.slots.conventions import Conventions
from hvparse.semantic.slots.lookup import Lookup
from hvparse.semantic.slots.resolvers import Resolver, TemplateResolver, TextResolver
from hvparse.semantic.slots.slot import Slot, Tolerance
from hvparse.semantic.slots.typed import MixedResolver, TypedResolver
from hvparse.text.catalog import Catalog
from hvparse.text.numbers import Numbers
from hvparse.trees.meaning import comparable


@dataclass(eq=False)
class Values:
    slots: dict[Path, Slot]
    tolerance: Tolerance
    catalog: Gazetteer
    numbers: Numbers
    preprocessor: Preprocessor
    conventions: dict[Path, Conventions]
    """For each typed slot."""
    ignored: list[str]
    """The wordings and types of the mentions that may be left to no slot."""

    def __post_init__(self) -> None:
        self._lookup = Lookup(self.slots.values(), self.tolerance, self.catalog, self.numbers)

    def resolver(self, symbol: Symbol, path: Path, trust_if_new: float = 1.0) -> Resolver | None:
        """What turns a span into a value for the stack with this top and these labels.

        Every value that is read from a text comes from one of these.
        """
        if symbol.kind != Kind.COPIED:
            return None
        forms = self.preprocessor.slot_types.forms
        if symbol.is_typed:
            having = {p: f for p, own in forms.items() for f in own if f.literal == symbol.literal}
            nearest = _most_alike(path, having)
            assert nearest
            return self._typed_resolver(nearest, having[nearest])
        if symbol.literal:
            return TemplateResolver(symbol.literal, self.numbers)
        slot = self.slot_at(path)
        text = TextResolver(
            slot, self._lookup, self.catalog, self.numbers, self.is_verbatim(slot), trust_if_new
        )
        if path in forms:
            return MixedResolver(text, self._typed_resolver(path, forms[path][0]))
        return text

    def _typed_resolver(self, path: Path, form: Form) -> TypedResolver:
        conventions = self.conventions.get(path, Conventions())
        assert self.preprocessor.recognise
        modifiers = self.preprocessor.recognise.grammar.modifiers
        resolver = TypedResolver(form, conventions, modifiers)
        for other in reversed(self.preprocessor.slot_types.forms[path]):
            if other.type != form.type and not other.unspoken:
                resolver.other_types[other.type] = TypedResolver(other, conventions, modifiers)
        return resolver

    def slot_at(self, path: Path) -> Slot:
        """For a path that training lacked, the slot whose path ends most like it."""
        nearest = _most_alike(path, self.slots)
        # With none, only held-out examples have this label.
        return self.slots[nearest] if nearest else Slot.unseen(path[-1])

    def with_catalog(self, extra: Catalog, added: Gazetteer) -> "Values":
        """Where `extra`, of which `added` was made, gives a text another value, it wins."""
        typed = {
            (p[-1], f.type) for p, own in self.preprocessor.slot_types.forms.items() for f in own
        }
        if untrained := extra.types.items() - typed:
            label, kind = min(untrained)
            raise InputError(
                f"the catalog gives {excerpt(label)} the type {excerpt(kind)}, which it lacked in "
                "training; train with the catalog"
            )
        aliases = {
            label: {comparable(name): value for value, names in values.items() for name in names}
            for label, values in extra.entries.items()
        }
        slots = {}
        for path, slot in self.slots.items():
            listed = ChainMap(*(aliases.get(label, {}) for label in reversed(slot.catalogs)))
            known = {
                key: value
                for key, value in slot.known.items()
                if key not in listed or comparable(listed[key]) == comparable(value)
            }
            slots[path] = dataclasses.replace(slot, known=known)
        later = {*self.tolerance.listed_later, *extra.entries.keys() - self.catalog.labels}
        tolerance = self.tolerance._replace(listed_later=sorted(later))
        catalog = self.catalog.merged_with(added)
        preprocessor = self.preprocessor.with_catalog(catalog)
        return dataclasses.replace(
            self, slots=slots, tolerance=tolerance, catalog=catalog, preprocessor=preprocessor
        )

    def listed_units(self, inventory: Inventory, units: Ints) -> Ints:
        """The slots whose values were all in their catalogs, as `charge_unlisted` takes them."""
        classes: dict[int, set[int]] = defaultdict(set)
        cutting = set()
        stacks = zip(inventory.tops, inventory.label_paths, units.tolist(), strict=True)
        for top, path, unit in stacks:
            if top.kind != Kind.COPIED or top.literal or top.label not in self.tolerance.labels:
                continue
            slot = self.slot_at(path)
            is_inflected = slot.label in self.tolerance.written
            if self.is_listed(slot) and not slot.number_form and not is_inflected:
                classes[unit].update(class_of(label, 0) for label in slot.catalogs)
                if not slot.whole_entries:
                    cutting.add(unit)
        rows = [(unit, own, unit not in cutting) for unit in classes for own in classes[unit]]
        return np.array(sorted(rows), np.int64).reshape(-1, 3)

    def describe_types(self) -> dict[str, str]:
        """For each typed slot, by its dotted path: its type, written forms and conventions."""
        described = {}
        for path, forms in sorted(self.preprocessor.slot_types.forms.items()):
            own = self.conventions.get(path, Conventions())
            choices = sorted(pair for pair in own.choices.items() if pair[0] in own.decided)
            assumed = [f"{name.replace('_', ' ')}: {choice}" for name, choice in choices]
            described[".".join(path)] = "; ".join([" or ".join(map(str, forms)), *assumed])
        return described

    def is_verbatim(self, slot: Slot) -> bool:
        """Whether different words always give the slot different values."""
        return not (slot.number_form or self.is_listed(slot) or self.tolerance.covers(slot.label))

    def is_listed(self, slot: Slot) -> bool:
        """Whether the catalog has entries for the slot."""
        return any(label in self.catalog.labels for label in slot.catalogs)


def _most_alike(path: Path, known: Collection[Path]) -> Path | None:
    """The path itself, or the one with its label that ends most like it."""

    def likeness(other: Path) -> list[bool]:
        return [path[-size:] == other[-size:] for size in range(1, len(path) + 1)]

    if path in known:
        return path
    return max((other for other in known if other[-1] == path[-1]), key=likeness, default=None)
