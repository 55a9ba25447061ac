"""A model as the fields and arrays of a model file, and the checks that make those safe to use."""

import dataclasses
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from hvparse.formats.model_file import StoredModel
from hvparse.lattice.corpus import starts_of
from hvparse.semantic.annotation import Default
from hvparse.semantic.classes import Classes
from hvparse.semantic.edges import Edges
from hvparse.semantic.em import Hvs
from hvparse.semantic.habits import Habits
from hvparse.semantic.lexicon import Lexicon, Stream
from hvparse.semantic.model import Model
from hvparse.semantic.settings import Settings
from hvparse.semantic.slots import Slot
from hvparse.semantic.symbols import Inventory, Kind, Symbol
from hvparse.semantic.values import Values
from hvparse.semantic.word_model import WordModel
from hvparse.text.catalog import Catalog
from hvparse.text.numbers import Numbers

KIND = "parser"


def to_stored(model: Model) -> StoredModel:
    lexicon = model.lexicon
    fields = {
        "settings": dataclasses.asdict(model.settings),
        "parents": model.inventory.stacks.parents.tolist(),
        "tops": model.inventory.tops,
        "habits": dataclasses.asdict(model.habits),
        "words": lexicon.words,
        "common_count": lexicon.common_count,
        "numbers": dataclasses.asdict(lexicon.numbers),
        "classes": [[c.catalog.entries, c.seen] for c in (lexicon.catalog, lexicon.known_values)],
        "slots": [[path, vars(slot)] for path, slot in model.values.slots.items()],
        "defaults": list(model.defaults.items()),
        "novelty_limit": model.novelty_limit,
    }
    arrays = {"steps": model.hvs.step_weights, "negatives": np.packbits(model.negatives, axis=1)}
    return StoredModel(KIND, fields, arrays | model.hvs.words._asdict())


def from_stored(stored: StoredModel) -> Model:
    fields, arrays = stored.fields, stored.arrays
    settings, numbers = Settings(**fields["settings"]), Numbers(**fields["numbers"])
    tops = [Symbol(label, Kind(kind), literal) for label, kind, literal in fields["tops"]]
    catalog, known_values = (Classes(Catalog(entries), seen) for entries, seen in fields["classes"])
    lexicon = Lexicon(
        fields["words"], fields["common_count"], numbers, catalog, known_values, not settings.paper
    )
    slots = {
        tuple(path): Slot(**slot | {"edges": Edges(*slot["edges"])})
        for path, slot in fields["slots"]
    }
    negatives = np.unpackbits(arrays["negatives"], axis=1, count=lexicon.choices[Stream.WORD])
    model = Model(
        settings,
        Inventory(fields["parents"], tops),
        Habits(**fields["habits"]),
        lexicon,
        Values(slots, catalog.catalog, numbers),
        {tuple(path): Default(*default) for path, default in fields["defaults"]},
        float(fields["novelty_limit"]),
        Hvs(arrays["steps"], WordModel(*(arrays[name] for name in WordModel._fields))),
        negatives.astype(np.bool_),
    )
    _validate(model)
    return model


def _validate(model: Model) -> None:
    """Kernels check no bounds, so every index that they will follow is checked here."""
    stacks, words = model.inventory.stacks, model.hvs.words
    firsts, contexts, pairs = starts_of(model.lexicon.choices), len(words.coarser), len(words.own)
    _require(model.hvs.step_weights, np.float64, (2, stacks.state_count), 1.001)
    _require(np.array(model.habits.repeat_weights), np.float64, (len(stacks),), 1)
    _require(model.negatives, np.bool_, (len(model.inventory.symbols), firsts[1]), 1)
    _require(words.first_outcomes, np.int64, firsts.shape, firsts[-1])
    _require(words.row_starts, np.uint32, (firsts[-1] + 1,), pairs)
    _require(words.contexts, np.uint32, (pairs,), contexts - 1)
    _require(words.own, np.float32, (pairs,), 1)
    _require(words.passed, np.float64, (len(Stream), contexts), 1)
    _require(words.square_roots, np.uint32, (len(Stream),), 2)
    _require(words.coarser, np.uint32, (contexts,), contexts - 1)
    _require(words.context_of_column, np.uint32, (2 * len(stacks),), contexts - 1)
    if not np.array_equal(words.first_outcomes, firsts):
        raise ValueError("the lexicon does not fit the word model")


def _require(array: NDArray[Any], dtype: DTypeLike, shape: tuple[int, ...], most: float) -> None:
    if array.dtype != dtype or array.shape != shape or not ((array >= 0) & (array <= most)).all():
        raise ValueError("an array has the wrong type, shape or range")
