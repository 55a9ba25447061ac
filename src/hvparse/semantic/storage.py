"""A model as the fields and arrays of a model file."""

import dataclasses

import numpy as np

from hvparse.formats.model_file import StoredModel, arrays_under
from hvparse.semantic.annotation import Default
from hvparse.semantic.crf import storage as crf_storage
from hvparse.semantic.habits import Habits
from hvparse.semantic.hvs import storage as hvs_storage
from hvparse.semantic.judging import storage as judge_storage
from hvparse.semantic.model import Model
from hvparse.semantic.settings import Settings
from hvparse.semantic.stored import require
from hvparse.semantic.symbols import Inventory, Kind, Symbol
from hvparse.semantic.values.edges import Edges
from hvparse.semantic.values.reading import Values
from hvparse.semantic.values.slots import Slot, Tolerance
from hvparse.text.numbers import Numbers
from hvparse.trees.meaning import MAX_DEPTH
from hvparse.work.extras import needing_extra

KIND = "parser"


def to_stored(model: Model) -> StoredModel:
    parses = not model.judge or model.judge.hvs_share != 0
    fields, arrays = hvs_storage.to_stored(model.hvs, model.values.catalog, parses=parses)
    fields |= {
        "settings": dataclasses.asdict(model.settings),
        "parents": model.inventory.stacks.parents.tolist(),
        "tops": model.inventory.tops,
        "habits": dataclasses.asdict(model.habits),
        "numbers": dataclasses.asdict(model.values.numbers),
        "slots": [[path, vars(slot)] for path, slot in model.values.slots.items()],
        "tolerance": model.values.tolerance,
        "defaults": list(model.defaults.items()),
    }
    if model.crf and model.judge:
        parts = {
            "crf": crf_storage.to_stored(model.crf),
            "judge": judge_storage.to_stored(model.judge),
        }
        if model.encoder:
            parts["encoder"] = model.encoder.to_stored()
        for name, (fields[name], own) in parts.items():
            arrays |= {f"{name}.{key}": array for key, array in own.items()}
    return StoredModel(KIND, fields, arrays)


def from_stored(stored: StoredModel) -> Model:
    """Format 1 has only the HVS model, and no tolerance for slips."""
    fields, arrays = stored.fields, stored.arrays
    settings, numbers = Settings(**fields["settings"]), Numbers(**fields["numbers"])
    tops = [Symbol(label, Kind(kind), literal) for label, kind, literal in fields["tops"]]
    inventory, habits = Inventory(fields["parents"], tops), Habits(**fields["habits"])
    require(inventory.stacks.depths, np.int64, (len(tops),), MAX_DEPTH)
    require(np.array(habits.repeat_weights), np.float64, (len(tops),), 1)
    hvs, catalog = hvs_storage.from_stored(fields, arrays, inventory, settings, numbers)
    slots = {
        tuple(path): Slot(**slot | {"edges": Edges(*slot["edges"])})
        for path, slot in fields["slots"]
    }
    tolerance = Tolerance(*fields.get("tolerance", ()))
    values = Values(slots, tolerance, catalog, numbers)
    defaults = {tuple(path): Default(*default) for path, default in fields["defaults"]}
    model = Model(settings, inventory, habits, values, defaults, hvs)
    if "crf" not in fields:
        return model
    crf = crf_storage.from_stored(fields["crf"], arrays_under("crf", arrays), inventory, values)
    judge = judge_storage.from_stored(fields["judge"], arrays_under("judge", arrays), inventory)
    if judge.hvs_share and not hvs.word_model:
        raise ValueError("the HVS model is mixed in, but has no word model")
    model = dataclasses.replace(model, crf=crf, judge=judge)
    if "encoder" not in fields:
        return model
    with needing_extra("onnx"):
        from hvparse.semantic.encoder.runtime import Encoder
    encoder = Encoder.from_stored(fields["encoder"], arrays_under("encoder", arrays), inventory)
    return dataclasses.replace(model, encoder=encoder)
