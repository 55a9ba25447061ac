"""A model's readings of held-out examples, each marked right or wrong."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from hvparse.lattice.readings import Readings
from hvparse.semantic.decoder import Candidates, within_limits
from hvparse.semantic.judging.choice import Lists
from hvparse.semantic.model import Model
from hvparse.semantic.reader import Reader
from hvparse.semantic.sentences import Sentences
from hvparse.semantic.symbols import Inventory
from hvparse.trees.examples import Example
from hvparse.trees.meaning import outline
from hvparse.work.kernel import Ints
from hvparse.work.pool import batches


class Batch(NamedTuple):
    sentences: Sentences
    readings: Readings


class Hearing(NamedTuple):
    """Texts with no reading, such as blank ones, are left out."""

    hvs_share: float
    lists: Lists
    twins: Ints
    """[candidate]: the first of its list that has the same meaning, counted in that list."""
    lengths: Ints
    """[list]: words."""
    inventory: Inventory
    batches: list[Batch]

    @classmethod
    def joined(cls, hearings: Sequence["Hearing"]) -> "Hearing":
        shares, lists, twins, lengths, inventories, batches = zip(*hearings, strict=True)
        return cls(
            shares[0],
            Lists(*map(np.concatenate, zip(*lists, strict=True))),
            np.concatenate(twins),
            np.concatenate(lengths),
            inventories[0],
            [batch for own in batches for batch in own],
        )


def hear(model: Model, examples: Sequence[Example]) -> Hearing:
    reader = Reader(model)
    return Hearing.joined([_hear(reader, batch) for batch in batches(examples, 256)])


def _hear(reader: Reader, examples: Sequence[Example]) -> Hearing:
    model, texts = reader.model, [within_limits(example.text) for example in examples]
    sentences = Sentences.of_texts(texts)
    weighed = reader.weigh(sentences, reader.score(texts, sentences), reader.effort())
    found, starts = Candidates(reader, texts, sentences, weighed), weighed.readings.starts
    right, twins, ordered = list[bool](), list[int](), model.settings.ordered
    for number, example in enumerate(examples):
        own = range(starts[number], starts[number + 1])
        outlines = [outline(found.meaning(number, reading), ordered=ordered) for reading in own]
        wanted = outline(example.meaning, ordered=ordered)
        right += [each == wanted for each in outlines]
        twins += map(outlines.index, outlines)
    sizes = np.diff(starts)
    assert model.judge is not None
    return Hearing(
        model.judge.hvs_share,
        Lists(sizes[sizes > 0], weighed.evidence, np.array(right, np.bool_)),
        np.array(twins, np.int64),
        np.diff(sentences.starts)[sizes > 0],
        model.inventory,
        [Batch(sentences, weighed.readings)],
    )
