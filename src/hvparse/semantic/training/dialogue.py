"""Training on examples that have a context or hypotheses, before and after the CRF's own."""

import dataclasses
import functools
from collections.abc import Sequence
from typing import NamedTuple

from hvparse.formats.material import Material
from hvparse.runtime.progress import Progress
from hvparse.semantic.data.gazetteer import Gazetteer
from hvparse.semantic.data.slot_types import SlotTypes
from hvparse.semantic.dialogue.carry_training import train_carrying
from hvparse.semantic.dialogue.carrying import CarryModel
from hvparse.semantic.dialogue.corrections import after_fuller_calls, borrowed, find_corrections
from hvparse.semantic.dialogue.hypotheses import fit_hypothesis_model, with_best_hypothesis
from hvparse.semantic.dialogue.model import Dialogue
from hvparse.semantic.dialogue.questions import find_asking_roots
from hvparse.semantic.dialogue.spoken import SpokenFinder
from hvparse.semantic.dialogue.turns import has_carried_values, without_carried
from hvparse.semantic.model import Model
from hvparse.semantic.results.pipeline import Pipeline
from hvparse.text.numbers import Numbers
from hvparse.trees.examples import Example


class SpokenParts(NamedTuple):
    """Examples as the CRF should learn them: with what their texts say, and no more."""

    examples: list[Example]
    """Those that were given, and then follow-ups that were made from them."""
    dev: list[Example]
    carrying: CarryModel | None


def spoken_parts(material: Material, language: str, seed: int, progress: Progress) -> SpokenParts:
    examples = material.examples
    dev = material.dev or []
    may_carry = has_carried_values(examples)
    if not may_carry and not any(example.hypotheses for example in examples):
        return SpokenParts(examples, dev, None)
    catalog = Gazetteer.of(material.catalog)
    find_spoken = SpokenFinder(catalog, Numbers.of_language(language), SlotTypes(language))
    examples = [with_best_hypothesis(e, lambda each: len(find_spoken(each))) for e in examples]
    if not may_carry:
        return SpokenParts(examples, dev, None)
    find_spoken.learn_composites(examples)
    corrections = find_corrections(examples, language)
    made = list(borrowed(corrections, examples, language)) if corrections else []
    made += after_fuller_calls(examples)
    carrying, spoken = train_carrying(
        examples + made,
        find_spoken,
        seed,
        find_spoken.composites,
        corrections={correction.example.text for correction in corrections},
    )
    if carrying is None:
        return SpokenParts(examples + made, dev, None)
    changed = sum(one is not other for one, other in zip(examples, spoken, strict=False))
    progress.note(f"In {changed:,} of {len(examples):,} examples, values come from the context.")
    return SpokenParts(spoken, without_carried(carrying, dev, find_spoken), carrying)


def with_dialogue(model: Model, given: Sequence[Example], parts: SpokenParts) -> Model:
    """`given` are the examples that `parts` came from, with their hypotheses still in order."""
    lists = [
        dataclasses.replace(example, meaning=spoken.meaning)
        for example, spoken in zip(given, parts.examples, strict=False)
        if example.hypotheses
    ]
    hypotheses = None
    if lists:
        pipeline = Pipeline(model)
        parse = functools.partial(pipeline.text_parser.results, request=pipeline.request())
        hypotheses = fit_hypothesis_model(lists, parse, model.settings.ordered)
    dialogue = Dialogue(parts.carrying, hypotheses, find_asking_roots(parts.examples))
    return dataclasses.replace(model, dialogue=dialogue)
