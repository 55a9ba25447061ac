"""What is known of values, as fields of a model file. The catalog is stored with the HVS model."""

import dataclasses
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from hvparse.errors import InputError, excerpt
from hvparse.formats.model_file import Fields
from hvparse.formats.typed_json import typed
from hvparse.semantic.data.forms import Form
from hvparse.semantic.data.gazetteer import Gazetteer
from hvparse.semantic.data.preprocessing import Preprocessor
from hvparse.semantic.data.slot_types import SlotTypes
from hvparse.semantic.data.symbols import Kind, Path, Symbol
from hvparse.semantic.data.tokenisation import Tokenisation
from hvparse.semantic.data.value_types import VALUE_TYPES
from hvparse.semantic.slots.conventions import Conventions
from hvparse.semantic.slots.slot import Slot, Tolerance
from hvparse.semantic.slots.values import Values
from hvparse.text.numbers import Numbers
from hvparse.trees.notation import parse_meaning


class _Types(NamedTuple):
    language: str = "en"
    forms: Sequence[tuple[Path, list[Form]]] = ()
    worded: Mapping[str, str] = {}
    conventions: Sequence[tuple[Path, Conventions]] = ()
    ignored: Sequence[str] = ()


def to_stored(values: Values) -> Fields:
    slot_types = values.preprocessor.slot_types
    return {
        "numbers": dataclasses.asdict(values.numbers),
        "slots": [[path, vars(slot)] for path, slot in values.slots.items()],
        "tolerance": values.tolerance,
        "tokenisation": vars(values.preprocessor.tokenisation),
        "types": {
            "language": slot_types.language,
            "forms": list(slot_types.forms.items()),
            "worded": slot_types.worded,
            "conventions": list(values.conventions.items()),
            "ignored": values.ignored,
        },
    }


def numbers_from_stored(fields: Fields) -> Numbers:
    """Checked so that reading one ends: each step takes a word off, or goes to a lower scale."""
    numbers: Numbers = typed(Numbers, fields["numbers"])
    words = [*numbers.parts, *numbers.point, *numbers.gap]
    if not all(words) or not all(0 <= size < 1000 for size in numbers.small.values()):
        raise ValueError("a number word is empty, or too large")
    if not {size for _, size in numbers.scales} <= {10**power for power in range(10)}:
        raise ValueError("a scale is no power of ten")
    return numbers


def from_stored(
    fields: Fields, symbols: Sequence[Symbol], catalog: Gazetteer, numbers: Numbers
) -> Values:
    """Format 1 has no tolerance for typos, and format 2 no tokenisation conventions or types."""
    for symbol in symbols:
        if symbol.literal and symbol.kind != Kind.PLAIN and not symbol.is_typed:
            # One value, or a template of one.
            parse_meaning(f"value={symbol.literal.replace('#', '1')}")
    slots = dict(typed(list[tuple[Path, Slot]], fields["slots"]))
    if () in slots:
        raise ValueError("a slot has no label")
    tolerance = typed(Tolerance, fields.get("tolerance", ()))
    tokenisation = typed(Tokenisation, fields.get("tokenisation", {}))
    marks = tokenisation.marks + tokenisation.lone_marks
    if not all(marks) or "\n" in "".join(tokenisation.vocabulary + tokenisation.cased + marks):
        raise ValueError("a mark is empty, or a word holds a line break")
    types = typed(_Types, fields.get("types", {}))
    forms = dict(types.forms)
    if unknown := {form.type for own in forms.values() for form in own} - set(VALUE_TYPES):
        raise InputError(
            f"a slot has the type {excerpt(min(unknown))}, which this hvparse lacks; "
            "load the model with the code that trained it"
        )
    _check_types(forms, types.conventions, symbols)
    if not set(types.worded.values()) <= set(VALUE_TYPES):
        raise ValueError("a declared type is unknown")
    preprocessor = Preprocessor(
        tokenisation, SlotTypes(types.language, forms, types.worded), catalog
    )
    conventions = dict(types.conventions)
    return Values(
        slots, tolerance, catalog, numbers, preprocessor, conventions, list(types.ignored)
    )


def _check_types(
    forms: Mapping[Path, Sequence[Form]],
    conventions: Sequence[tuple[Path, Conventions]],
    symbols: Sequence[Symbol],
) -> None:
    if () in forms or not all(form.is_valid() for own in forms.values() for form in own):
        raise ValueError("a slot has no label, or a written form that is unknown")
    written = {(path[-1], form.literal) for path, own in forms.items() for form in own}
    if any(s.is_typed and (s.label, s.literal) not in written for s in symbols):
        raise ValueError("a typed concept has no written form")
    rivals = (own for _, slot in conventions for own in slot.rivals.values())
    if not all(0 <= probability <= 1 for own in rivals for probability in own.values()):
        raise ValueError("a convention's probability is not one")
