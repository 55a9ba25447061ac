"""A model as the fields and arrays of a model file."""

import dataclasses

import numpy as np

from hvparse.formats.json_schema import stored_schema
from hvparse.formats.model_file import Fields, StoredModel, arrays_under, require
from hvparse.formats.typed_json import typed
from hvparse.runtime.extras import needing_extra
from hvparse.semantic.crf import storage as crf_storage
from hvparse.semantic.data.annotation import Default
from hvparse.semantic.data.output_constraints import OutputConstraints
from hvparse.semantic.data.settings import Settings
from hvparse.semantic.data.symbols import BOTTOM, Inventory, Kind, Path, Symbol
from hvparse.semantic.hvs import storage as hvs_storage
from hvparse.semantic.model import Model
from hvparse.semantic.rescore.rescorer import Rescorer
from hvparse.semantic.slots.slot import Slot, Tolerance
from hvparse.semantic.slots.values import Values
from hvparse.text.numbers import Numbers
from hvparse.trees.meaning import MAX_DEPTH
from hvparse.trees.notation import parse_meaning

KIND = "parser"


def to_stored(model: Model) -> StoredModel:
    parses = not model.rescorer or model.rescorer.hvs_share != 0
    fields, arrays = hvs_storage.to_stored(model.hvs, model.values.catalog, parses=parses)
    fields |= {
        "settings": dataclasses.asdict(model.settings),
        "parents": model.inventory.stacks.parents.tolist(),
        "tops": model.inventory.tops,
        "habits": dataclasses.asdict(model.output_constraints),
        "numbers": dataclasses.asdict(model.values.numbers),
        "slots": [[path, vars(slot)] for path, slot in model.values.slots.items()],
        "tolerance": model.values.tolerance,
        "defaults": list(model.defaults.items()),
        "schema": model.schema.as_json(),
        "language": model.language,
    }
    if model.crf and model.rescorer:
        parts = {
            "crf": crf_storage.to_stored(model.crf),
            "judge": model.rescorer.to_stored(),
        }
        if model.encoder:
            parts["encoder"] = model.encoder.to_stored()
        for name, (fields[name], own) in parts.items():
            arrays |= {f"{name}.{key}": array for key, array in own.items()}
    return StoredModel(KIND, fields, arrays)


def from_stored(stored: StoredModel) -> Model:
    """Format 1 has only the HVS model, and no tolerance for slips."""
    fields, arrays = stored.fields, stored.arrays
    settings, numbers = typed(Settings, fields["settings"]), typed(Numbers, fields["numbers"])
    inventory, output_constraints = _inventory(fields), typed(OutputConstraints, fields["habits"])
    require(np.array(output_constraints.repeat_weights), np.float64, (len(inventory.tops),), 1)
    require(np.array(output_constraints.needs_child), np.bool_, (len(inventory.tops),))
    _check_numbers(numbers)
    hvs, catalog = hvs_storage.from_stored(fields, arrays, inventory, settings, numbers)
    slots = dict(typed(list[tuple[Path, Slot]], fields["slots"]))
    defaults = dict(typed(list[tuple[Path, Default]], fields["defaults"]))
    if () in slots or () in defaults:
        raise ValueError("a slot has no label")
    values = Values(slots, typed(Tolerance, fields.get("tolerance", ())), catalog, numbers)
    model = Model(
        settings,
        inventory,
        output_constraints,
        values,
        defaults,
        hvs,
        schema=stored_schema(fields.get("schema", {})),
        language=typed(str, fields.get("language", "")),
    )
    if "crf" not in fields:
        return model
    crf = crf_storage.from_stored(fields["crf"], arrays_under("crf", arrays), inventory, values)
    rescorer = Rescorer.from_stored(fields["judge"], arrays_under("judge", arrays), inventory)
    if rescorer.hvs_share and not hvs.word_model:
        raise ValueError("the HVS model is mixed in, but has no word model")
    model = dataclasses.replace(model, crf=crf, rescorer=rescorer)
    if "encoder" not in fields:
        return model
    with needing_extra("onnx"):
        from hvparse.semantic.encoder.runtime import Encoder
    encoder = Encoder.from_stored(fields["encoder"], arrays_under("encoder", arrays), inventory)
    return dataclasses.replace(model, encoder=encoder)


def _inventory(fields: Fields) -> Inventory:
    parents, tops = typed(list[int], fields["parents"]), typed(list[Symbol], fields["tops"])
    depths = [0]
    for parent in parents[1:]:  # Before the stacks are spelt out, which costs their depths.
        depths.append(depths[parent] + 1)
    require(np.array(depths), np.int64, (len(tops),), MAX_DEPTH)
    if tops[0] != BOTTOM or len(tops) < 2:
        raise ValueError("there is no empty stack, or no other")
    for _, kind, literal in tops:
        if literal and kind != Kind.PLAIN:  # One value, or a template of one.
            parse_meaning(f"value={literal.replace('#', '1')}")
    return Inventory(parents, tops)


def _check_numbers(numbers: Numbers) -> None:
    """Reading a number takes a word off at each step, and goes down through the scales."""
    words = [*numbers.parts, *numbers.point, *numbers.gap]
    if not all(words) or not all(0 <= size < 1000 for size in numbers.small.values()):
        raise ValueError("a number word is empty, or too large")
    if not {size for _, size in numbers.scales} <= {10**power for power in range(10)}:
        raise ValueError("a scale is no power of ten")
