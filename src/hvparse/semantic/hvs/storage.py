"""The HVS model in a model file."""

import numpy as np

from hvparse.lattice.corpus import starts_of
from hvparse.semantic.hvs.classes import Classes
from hvparse.semantic.hvs.em import Estimates
from hvparse.semantic.hvs.lexicon import Lexicon, Stream
from hvparse.semantic.hvs.model import Hvs
from hvparse.semantic.hvs.word_model import WordModel
from hvparse.semantic.settings import Settings
from hvparse.semantic.stored import Arrays, Fields, require
from hvparse.semantic.symbols import Inventory
from hvparse.text.catalog import Catalog
from hvparse.text.numbers import Numbers


def to_stored(hvs: Hvs) -> tuple[Fields, Arrays]:
    lexicon = hvs.lexicon
    fields = {
        "words": lexicon.words,
        "common_count": lexicon.common_count,
        "classes": [[c.catalog.entries, c.seen] for c in (lexicon.catalog, lexicon.known_values)],
        "novelty_limit": hvs.novelty_limit,
    }
    arrays = {"steps": hvs.estimates.step_weights, "negatives": np.packbits(hvs.negatives, axis=1)}
    return fields, arrays | hvs.estimates.words._asdict()


def from_stored(
    fields: Fields, arrays: Arrays, inventory: Inventory, settings: Settings, numbers: Numbers
) -> Hvs:
    catalog, known_values = (Classes(Catalog(entries), seen) for entries, seen in fields["classes"])
    lexicon = Lexicon(
        fields["words"], fields["common_count"], numbers, catalog, known_values, not settings.paper
    )
    stacks, words = inventory.stacks, WordModel(*(arrays[name] for name in WordModel._fields))
    firsts, contexts, pairs = starts_of(lexicon.choices), len(words.coarser), len(words.own)
    negatives = np.unpackbits(arrays["negatives"], axis=1, count=firsts[1]).astype(np.bool_)
    require(arrays["steps"], np.float64, (2, stacks.state_count), 1.001)
    require(negatives, np.bool_, (len(inventory.symbols), firsts[1]))
    require(words.first_outcomes, np.int64, firsts.shape, firsts[-1])
    require(words.row_starts, np.uint32, (firsts[-1] + 1,), pairs)
    require(words.contexts, np.uint32, (pairs,), contexts - 1)
    require(words.own, np.float32, (pairs,), 1)
    require(words.passed, np.float64, (len(Stream), contexts), 1)
    require(words.square_roots, np.uint32, (len(Stream),), 2)
    require(words.coarser, np.uint32, (contexts,), contexts - 1)
    require(words.context_of_column, np.uint32, (2 * len(stacks),), contexts - 1)
    if not np.array_equal(words.first_outcomes, firsts):
        raise ValueError("the lexicon does not fit the word model")
    return Hvs(
        lexicon, Estimates(arrays["steps"], words), negatives, float(fields["novelty_limit"])
    )
