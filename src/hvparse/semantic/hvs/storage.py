"""The HVS model in a model file."""

import numpy as np
from numpy.typing import NDArray

from hvparse.formats.model_file import Arrays, Fields, arrays_under, require
from hvparse.lattice.corpus import starts_of
from hvparse.runtime.kernel import Ints
from hvparse.semantic.data.gazetteer import Gazetteer
from hvparse.semantic.data.settings import Settings
from hvparse.semantic.data.symbols import Inventory
from hvparse.semantic.hvs.classes import FIRST_LISTED, Classes
from hvparse.semantic.hvs.glossary import Glossary
from hvparse.semantic.hvs.lexicon import Lexicon, Stream
from hvparse.semantic.hvs.model import Hvs
from hvparse.semantic.hvs.word_model import WordModel
from hvparse.text.catalog import Catalog
from hvparse.text.numbers import Numbers


def to_stored(hvs: Hvs, catalog: Gazetteer, *, parses: bool) -> tuple[Fields, Arrays]:
    """With the model's catalog. Unless it `parses`, the word model is left out."""
    glossary = hvs.glossary
    fields: Fields = {"words": glossary.words, "novelty_limit": hvs.novelty_limit}
    arrays = {"steps": hvs.transition_weights, "shares": glossary.probabilities}
    for name, pairs in (("said", glossary.pairs), ("negatives", glossary.negatives)):
        arrays[name] = pairs.astype(np.min_scalar_type(pairs.max(initial=0)))
    gazetteers = {"catalog": catalog}
    if parses:
        assert hvs.lexicon and hvs.word_model
        fields["common_count"] = hvs.lexicon.common_count
        fields["seen"] = [hvs.lexicon.catalog.seen, hvs.lexicon.known_values.seen]
        gazetteers["known_values"] = hvs.lexicon.known_values.catalog
        arrays |= hvs.word_model._asdict()
    for name, gazetteer in gazetteers.items():
        fields[name], own = gazetteer.to_stored()
        arrays |= {f"{name}.{key}": array for key, array in own.items()}
    return fields, arrays


def from_stored(
    fields: Fields, arrays: Arrays, inventory: Inventory, settings: Settings, numbers: Numbers
) -> tuple[Hvs, Gazetteer]:
    """The model, and the catalog."""
    transitions = require(arrays["steps"], np.float64, (2, inventory.stacks.state_count), 1.001)
    words = list(map(str.__str__, fields["words"]))
    limit = float(fields["novelty_limit"])

    def gazetteer(name: str) -> Gazetteer:
        return Gazetteer.from_stored(fields[name], arrays_under(name, arrays))

    if is_format_1 := "classes" in fields:
        classes = [Classes(Gazetteer.of(Catalog(own)), seen) for own, seen in fields["classes"]]
    elif "seen" in fields or "crf" not in fields:
        classes = list(map(Classes, map(gazetteer, ["catalog", "known_values"]), fields["seen"]))
    else:
        return Hvs(_glossary(words, arrays, inventory), transitions, limit), gazetteer("catalog")
    catalog, known_values = classes
    if not all(own.labels <= set(own.catalog.labels) for own in classes):
        raise ValueError("a lexical class has a label that its catalog lacks")
    common_count = range(len(words) + 1).index(fields["common_count"])
    lexicon = Lexicon(words, common_count, numbers, catalog, known_values, not settings.paper)
    model = _word_model(arrays, lexicon, inventory)
    if is_format_1:
        glossary = _glossary_of_format_1(words, arrays["negatives"], model, inventory)
    else:
        glossary = _glossary(words, arrays, inventory)
    return Hvs(glossary, transitions, limit, lexicon, model), catalog.catalog


def _word_model(arrays: Arrays, lexicon: Lexicon, inventory: Inventory) -> WordModel:
    model = WordModel(*(arrays[name] for name in WordModel._fields))
    firsts = starts_of(lexicon.choices)
    contexts = len(model.coarser)
    pairs = len(model.own)
    require(model.first_outcomes, np.int64, firsts.shape, firsts[-1])
    require(model.row_starts, np.uint32, (firsts[-1] + 1,), pairs)
    require(model.contexts, np.uint32, (pairs,), contexts - 1)
    require(model.own, np.float32, (pairs,), 1)
    require(model.passed, np.float64, (len(Stream), contexts), 1)
    require(model.square_roots, np.uint32, (len(Stream),), 2)
    require(model.coarser, np.uint32, (contexts,), contexts - 1)
    require(model.context_of_column, np.uint32, (2 * len(inventory.stacks),), contexts - 1)
    if not np.array_equal(model.first_outcomes, firsts):
        raise ValueError("the lexicon does not fit the word model")
    return model


def _glossary(words: list[str], arrays: Arrays, inventory: Inventory) -> Glossary:
    def pairs(name: str) -> Ints:
        found = arrays[name].astype(np.int64, casting="safe")
        for column, count in zip(found.T, (len(inventory.symbols), len(words)), strict=True):
            require(column, np.int64, (len(found),), count - 1)
        return found

    shares = require(arrays["shares"], np.float16, (len(arrays["said"]),), 1)
    return Glossary(words, pairs("said"), shares, pairs("negatives"))


def _glossary_of_format_1(
    words: list[str], negatives: NDArray[np.uint8], model: WordModel, inventory: Inventory
) -> Glossary:
    """Negative examples were bits, and a symbol's words were read from its coarsest context."""
    contexts = model.context_of_column[::2]
    for _ in range(len(inventory.backoff_keys())):
        contexts = np.where(model.coarser[contexts], model.coarser[contexts], contexts)
    symbol_of_context = np.full(len(model.coarser), -1)
    symbol_of_context[contexts] = inventory.symbol_of_stack
    starts = model.row_starts[FIRST_LISTED : FIRST_LISTED + len(words) + 1].astype(np.int64)
    own = slice(starts[0], starts[-1])
    said = np.column_stack(
        [symbol_of_context[model.contexts[own]], np.repeat(np.arange(len(words)), np.diff(starts))]
    )
    bits = np.unpackbits(negatives, axis=1)[:, FIRST_LISTED : FIRST_LISTED + len(words)]
    require(bits, np.uint8, (len(inventory.symbols), len(words)))
    kept = said[:, 0] >= 0
    return Glossary.of_counts(words, said[kept], model.own[own][kept], np.argwhere(bits))
