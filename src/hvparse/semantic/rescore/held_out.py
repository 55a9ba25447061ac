"""A model's readings of held-out examples, each marked right or wrong."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from hvparse.lattice.parses import Parses
from hvparse.ml.listwise import Lists
from hvparse.runtime.kernel import Flags, Ints
from hvparse.runtime.pool import batches
from hvparse.semantic.data.sentences import Sentences
from hvparse.semantic.data.symbols import Inventory
from hvparse.semantic.decode.crf_decoder import CrfDecoder
from hvparse.semantic.model import Model
from hvparse.semantic.results.candidates import Candidates
from hvparse.semantic.results.pipeline import within_limits
from hvparse.trees.examples import Example
from hvparse.trees.meaning import outline


class Batch(NamedTuple):
    sentences: Sentences
    parses: Parses


class HeldOutLists(NamedTuple):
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
    def joined(cls, fold_lists: Sequence["HeldOutLists"]) -> "HeldOutLists":
        shares, lists, *arrays, inventories, batches = zip(*fold_lists, strict=True)
        twins, lengths, in_scope, jackknifed = map(np.concatenate, arrays)
        joined = Lists(*map(np.concatenate, zip(*lists, strict=True)))
        every = [batch for own in batches for batch in own]
        return cls(shares[0], joined, twins, lengths, in_scope, jackknifed, inventories[0], every)


def parse_held_out(
    model: Model, examples: Sequence[Example], jackknifed: bool = False
) -> HeldOutLists:
    decoder = CrfDecoder(model)
    return HeldOutLists.joined(
        [_parse_batch(decoder, batch, jackknifed) for batch in batches(examples, 256)]
    )


def _parse_batch(
    decoder: CrfDecoder, examples: Sequence[Example], jackknifed: bool
) -> HeldOutLists:
    model, texts = decoder.model, [within_limits(example.text) for example in examples]
    sentences = Sentences.of(texts)
    scored = decoder.read(
        sentences, decoder.observe(sentences), decoder.transitions, decoder.beam_settings
    )
    ordered, starts = model.settings.ordered, scored.parses.starts
    found = Candidates(decoder.builder, ordered, texts, sentences, scored)
    right, twins = list[bool](), list[int]()
    for number, example in enumerate(examples):
        own = range(starts[number], starts[number + 1])
        outlines = [outline(found.meaning(number, parse), ordered=ordered) for parse in own]
        wanted = outline(example.meaning, ordered=ordered)
        right += [each == wanted for each in outlines]
        twins += map(outlines.index, outlines)
    sizes, paths = np.diff(starts), set(model.inventory.label_paths)
    in_scope = [bool(e.meaning) and all((r.label,) in paths for r in e.meaning) for e in examples]
    assert model.rescorer is not None
    return HeldOutLists(
        model.rescorer.hvs_share,
        Lists(sizes[sizes > 0], scored.evidence, np.array(right, np.bool_)),
        np.array(twins, np.int64),
        np.diff(sentences.starts)[sizes > 0],
        np.array(in_scope)[sizes > 0],
        np.full(np.count_nonzero(sizes), jackknifed),
        model.inventory,
        [Batch(sentences, scored.parses)],
    )
