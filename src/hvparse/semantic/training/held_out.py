"""Parsing held-out examples, to fit the rescorer and the calibrator on."""

from collections.abc import Sequence

import numpy as np

from hvparse.ml.listwise import Lists
from hvparse.runtime.pool import batches
from hvparse.semantic.model import Model
from hvparse.semantic.rescore.held_out import Batch, HeldOutLists
from hvparse.semantic.results.candidates import Candidates
from hvparse.semantic.results.text_parser import TextParser, within_limits
from hvparse.trees.examples import Example
from hvparse.trees.meaning import outline

_BATCH = 256


def parse_held_out(
    model: Model, examples: Sequence[Example], jackknifed: bool = False
) -> HeldOutLists:
    """`jackknifed` says that they are a fold of the training examples, and not dev examples."""
    parser = TextParser(model)
    return HeldOutLists.joined(
        [_parse_batch(parser, batch, jackknifed) for batch in batches(examples, _BATCH)]
    )


def _parse_batch(parser: TextParser, examples: Sequence[Example], jackknifed: bool) -> HeldOutLists:
    model = parser.model
    decoder = parser.decoder
    ordered = model.settings.ordered
    sentences = model.values.preprocessor(
        [within_limits(example.utterance) for example in examples]
    )
    observed = decoder.observe(sentences)
    scored = decoder.decode(sentences, observed, decoder.transitions, decoder.beam_settings)
    found = Candidates(parser.builder, ordered, sentences, scored)

    starts = scored.parses.starts
    right: list[bool] = []
    first_with_meaning: list[int] = []
    for number, example in enumerate(examples):
        own = range(starts[number], starts[number + 1])
        outlines = [outline(found.meaning(number, parse), ordered=ordered) for parse in own]
        wanted = outline(example.meaning, ordered=ordered)
        right += [each == wanted for each in outlines]
        first_with_meaning += map(outlines.index, outlines)

    sizes = np.diff(starts)
    paths = set(model.inventory.label_paths)
    in_scope = [bool(e.meaning) and all((r.label,) in paths for r in e.meaning) for e in examples]
    assert model.rescorer is not None
    return HeldOutLists(
        model.rescorer.hvs_share,
        Lists(sizes[sizes > 0], scored.features, np.array(right, np.bool_)),
        np.array(first_with_meaning, np.int64),
        np.diff(sentences.starts)[sizes > 0],
        np.array(in_scope)[sizes > 0],
        np.full(np.count_nonzero(sizes), jackknifed),
        model.inventory,
        [Batch(sentences, scored.parses)],
    )
