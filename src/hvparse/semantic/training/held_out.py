"""Parsing held-out examples, to fit the rescorer and the calibrator on."""

import dataclasses
from collections.abc import Sequence

import numpy as np

from hvparse.ml.listwise import Lists
from hvparse.runtime.parallel import batches
from hvparse.semantic.doubt.completeness import BIAS
from hvparse.semantic.doubt.coverage import SCORE
from hvparse.semantic.model import Model
from hvparse.semantic.rescore.held_out import Batch, HeldOutLists
from hvparse.semantic.rescore.reranking import FIRST_STAGE, PRIOR_WEIGHTS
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


def tune_doubt(
    model: Model, fold_lists: list[list[HeldOutLists]]
) -> tuple[Model, list[list[HeldOutLists]]]:
    """Suit the completeness score to the corpus, in the model and in the lists for `tune`."""
    if not fold_lists or model.doubt is None:
        return model, fold_lists
    held_out = HeldOutLists.joined(fold_lists[0])
    if not len(held_out.lengths):
        return model, fold_lists
    lists = held_out.lists
    scores = lists.features @ PRIOR_WEIGHTS
    right = lists.wins(scores)
    listed = lists.totals(np.exp(lists.features[:, FIRST_STAGE]))
    probabilities = listed * lists.totals(lists.probabilities(scores), np.maximum)
    doubt = model.doubt.tuned(held_out.completeness[right], probabilities[right], model.inventory)
    shift = doubt.weights[BIAS] - model.doubt.weights[BIAS]
    shifted = [
        [fold._replace(completeness=fold.completeness + shift) for fold in folds]
        for folds in fold_lists
    ]
    return dataclasses.replace(model, doubt=doubt), shifted


def _parse_batch(parser: TextParser, examples: Sequence[Example], jackknifed: bool) -> HeldOutLists:
    model = parser.model
    decoder = parser.decoder
    ordered = model.settings.ordered
    sentences = model.values.preprocessor(
        within_limits([example.utterance for example in examples])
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
    assert model.rescorer and parser.checker
    coverage = parser.checker.check(sentences, observed.inputs, scored)
    return HeldOutLists(
        model.rescorer.hvs_share,
        Lists(sizes[sizes > 0], scored.features, np.array(right, np.bool_)),
        np.array(first_with_meaning, np.int64),
        np.diff(sentences.starts)[sizes > 0],
        np.full(np.count_nonzero(sizes), jackknifed),
        coverage.scores[sizes > 0, SCORE],
        model.inventory,
        [Batch(sentences, scored.parses)],
    )
