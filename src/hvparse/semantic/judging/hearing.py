"""A model's readings of held-out examples, each marked right or wrong."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from hvparse.lattice.readings import Readings
from hvparse.semantic.judging.choice import Lists
from hvparse.semantic.model import Model
from hvparse.semantic.reading.candidates import Candidates
from hvparse.semantic.reading.crf_reader import CrfReader
from hvparse.semantic.reading.decoder import within_limits
from hvparse.semantic.sentences import Sentences
from hvparse.semantic.symbols import Inventory
from hvparse.trees.examples import Example
from hvparse.trees.meaning import outline
from hvparse.work.kernel import Flags, Ints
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
    in_scope: Flags
    """[list]: its meaning has roots, and training had them."""
    jackknifed: Flags
    """[list]: from a fold of the training examples. Dev examples are never trained on."""
    inventory: Inventory
    batches: list[Batch]

    @classmethod
    def joined(cls, hearings: Sequence["Hearing"]) -> "Hearing":
        shares, lists, *arrays, inventories, batches = zip(*hearings, strict=True)
        twins, lengths, in_scope, jackknifed = map(np.concatenate, arrays)
        joined = Lists(*map(np.concatenate, zip(*lists, strict=True)))
        every = [batch for own in batches for batch in own]
        return cls(shares[0], joined, twins, lengths, in_scope, jackknifed, inventories[0], every)


def hear(model: Model, examples: Sequence[Example], jackknifed: bool = False) -> Hearing:
    reader = CrfReader(model)
    return Hearing.joined([_hear(reader, batch, jackknifed) for batch in batches(examples, 256)])


def _hear(reader: CrfReader, examples: Sequence[Example], jackknifed: bool) -> Hearing:
    model, texts = reader.model, [within_limits(example.text) for example in examples]
    sentences = Sentences.of_texts(texts)
    weighed = reader.read(sentences, reader.observe(sentences), reader.steps, reader.effort)
    ordered, starts = model.settings.ordered, weighed.readings.starts
    found = Candidates(reader.builder, ordered, texts, sentences, weighed)
    right, twins = list[bool](), list[int]()
    for number, example in enumerate(examples):
        own = range(starts[number], starts[number + 1])
        outlines = [outline(found.meaning(number, reading), ordered=ordered) for reading in own]
        wanted = outline(example.meaning, ordered=ordered)
        right += [each == wanted for each in outlines]
        twins += map(outlines.index, outlines)
    sizes, paths = np.diff(starts), set(model.inventory.label_paths)
    in_scope = [bool(e.meaning) and all((r.label,) in paths for r in e.meaning) for e in examples]
    assert model.judge is not None
    return Hearing(
        model.judge.hvs_share,
        Lists(sizes[sizes > 0], weighed.evidence, np.array(right, np.bool_)),
        np.array(twins, np.int64),
        np.diff(sentences.starts)[sizes > 0],
        np.array(in_scope)[sizes > 0],
        np.full(np.count_nonzero(sizes), jackknifed),
        model.inventory,
        [Batch(sentences, weighed.readings)],
    )
