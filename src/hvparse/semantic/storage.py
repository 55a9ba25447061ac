"""A model as the fields and arrays of a model file.

Stored names never change: "habits" are the output constraints, and "judge" is the rescorer.
"""

import dataclasses

import numpy as np

from hvparse.errors import needing_extra
from hvparse.formats.json_schema import stored_schema
from hvparse.formats.model_file import Fields, StoredModel, arrays_under, require
from hvparse.formats.typed_json import typed
from hvparse.semantic.crf import storage as crf_storage
from hvparse.semantic.data.annotation import Default
from hvparse.semantic.data.output_constraints import OutputConstraints
from hvparse.semantic.data.settings import Settings
from hvparse.semantic.data.symbols import BOTTOM, Inventory, Path, Symbol
from hvparse.semantic.dialogue.model import Dialogue
from hvparse.semantic.doubt.model import Doubt
from hvparse.semantic.hvs import storage as hvs_storage
from hvparse.semantic.model import Model
from hvparse.semantic.rescore.rescorer import Rescorer
from hvparse.semantic.slots import storage as slots_storage
from hvparse.trees.meaning import MAX_DEPTH

KIND = "parser"


def to_stored(model: Model) -> StoredModel:
    parses = not model.rescorer or model.rescorer.hvs_share != 0
    fields, arrays = hvs_storage.to_stored(model.hvs, model.values.catalog, parses=parses)
    fields |= {
        "settings": dataclasses.asdict(model.settings),
        "parents": model.inventory.stacks.parents.tolist(),
        "tops": model.inventory.tops,
        "habits": dataclasses.asdict(model.output_constraints),
        **slots_storage.to_stored(model.values),
        "defaults": list(model.defaults.items()),
        "schema": model.schema.as_json(),
        "language": model.language,
    }
    parts = {"dialogue": model.dialogue.to_stored()}
    if model.crf and model.rescorer:
        parts["crf"] = crf_storage.to_stored(model.crf)
        parts["judge"] = model.rescorer.to_stored()
    if model.doubt:
        parts["doubt"] = model.doubt.to_stored()
    if model.encoder:
        parts["encoder"] = model.encoder.to_stored()
    for name, (own_fields, own_arrays) in parts.items():
        fields[name] = own_fields
        arrays |= {f"{name}.{key}": array for key, array in own_arrays.items()}
    return StoredModel(KIND, fields, arrays)


def from_stored(stored: StoredModel) -> Model:
    """Format 1 has only the HVS model."""
    fields = stored.fields
    arrays = stored.arrays
    settings = typed(Settings, fields["settings"])
    numbers = slots_storage.numbers_from_stored(fields)
    inventory = _inventory(fields)
    output_constraints = typed(OutputConstraints, fields["habits"])
    require(np.array(output_constraints.repeat_weights), np.float64, (len(inventory.tops),), 1)
    require(np.array(output_constraints.needs_child), np.bool_, (len(inventory.tops),))
    hvs, catalog = hvs_storage.from_stored(fields, arrays, inventory, settings, numbers)
    defaults = dict(typed(list[tuple[Path, Default]], fields["defaults"]))
    if () in defaults:
        raise ValueError("a default has no label")
    values = slots_storage.from_stored(fields, inventory.symbols, catalog, numbers)
    model = Model(
        settings,
        inventory,
        output_constraints,
        values,
        defaults,
        hvs,
        dialogue=Dialogue.from_stored(fields.get("dialogue", {}), arrays_under("dialogue", arrays)),
        schema=stored_schema(fields.get("schema", {})),
        language=typed(str, fields.get("language", "")),
    )
    if "crf" not in fields:
        return model
    crf = crf_storage.from_stored(
        fields["crf"], arrays_under("crf", arrays), inventory, values.catalog, values.numbers
    )
    rescorer = Rescorer.from_stored(fields["judge"], arrays_under("judge", arrays), inventory)
    if rescorer.hvs_share and not hvs.word_model:
        raise ValueError("the HVS model is mixed in, but has no word model")
    model = dataclasses.replace(model, crf=crf, rescorer=rescorer)
    if "doubt" in fields:
        doubt = Doubt.from_stored(arrays_under("doubt", arrays), inventory)
        model = dataclasses.replace(model, doubt=doubt)
    if "encoder" not in fields:
        return model
    with needing_extra("onnx"):
        from hvparse.semantic.encoder.runtime import Encoder
    encoder = Encoder.from_stored(fields["encoder"], arrays_under("encoder", arrays), crf)
    return dataclasses.replace(model, encoder=encoder)


def _inventory(fields: Fields) -> Inventory:
    parents = typed(list[int], fields["parents"])
    tops = typed(list[Symbol], fields["tops"])
    depths = [0]
    for parent in parents[1:]:  # Before the stacks are spelt out, which costs their depths.
        depths.append(depths[parent] + 1)
    require(np.array(depths), np.int64, (len(tops),), MAX_DEPTH)
    if tops[0] != BOTTOM or len(tops) < 2:
        raise ValueError("there is no empty stack, or no other")
    return Inventory(parents, tops)
