"""Shorter forms of generated examples: "two espressos", from "I'd like two large espressos".

People leave out words and slots. A corpus that was generated from a few frames never does, and
would teach that every request has them all.
"""

import dataclasses
import itertools
import random
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

from hvparse.formats.templates.filling import is_sample
from hvparse.semantic.data.annotation import Annotation, Annotator, Node
from hvparse.semantic.data.gazetteer import Gazetteer
from hvparse.text.catalog import Catalog
from hvparse.text.numbers import Numbers
from hvparse.text.tokens import tokenize, words_of
from hvparse.trees.examples import Example
from hvparse.trees.meaning import Concept, Meaning

_MOST_SAMPLED = 200
# A corpus is taken for generated if at most this share of a sample's words occur only once. In
# people's own sentences, the share is ten times as large.
_GENERATED = 0.01
_SHORTENED = 4  # One example in this many.


def fragments(
    examples: Sequence[Example], catalog: Catalog, numbers: Numbers, seed: int
) -> list[Example]:
    """None for people's own sentences, nor for templates, which say what may be left out."""
    rng = random.Random(seed)
    sample = rng.sample(examples, min(len(examples), _MOST_SAMPLED))
    sample = [example for example in sample if not is_sample(example)]
    counts = Counter(word for example in sample for word in words_of(example.text))
    if list(counts.values()).count(1) + 1 > _GENERATED * counts.total():
        return []
    annotator = Annotator(Gazetteer.of(catalog), numbers)
    phrases = []
    roots: dict[frozenset[str], set[str]] = defaultdict(set)
    for example in sample:
        annotation = annotator.annotate(example, tokenize(example.text), fuzzy=False)
        if slots := _phrase_of_slots(annotation):
            phrases.append((annotation, slots))
            roots[_labels(slots)].add(example.meaning[0].label)
    return [
        shorter
        for annotation, slots in phrases[::_SHORTENED]
        if len(roots[_labels(slots)]) == 1  # Or only the other words say which root is meant.
        for shorter in _shortened(annotation, slots, rng)
    ]


def _labels(slots: Sequence[Node]) -> frozenset[str]:
    return frozenset(slot.concept.label for slot in slots)


def _phrase_of_slots(annotation: Annotation) -> list[Node]:
    """The slots of a flat call in the text's order, if there are several and no word parts them."""
    slots = annotation.nodes[2:]
    if len(slots) < 2 or any(slot.parent != 1 or len(slot.copies) != 1 for slot in slots):
        return []
    slots = sorted(slots, key=lambda slot: slot.copies[0])
    spans = (slot.copies[0] for slot in slots)
    return slots if all(one[1] == other[0] for one, other in itertools.pairwise(spans)) else []


def _shortened(
    annotation: Annotation, slots: Sequence[Node], rng: random.Random
) -> Iterator[Example]:
    """The phrase alone. Of three slots or more, one may go too, though not the last."""
    example = annotation.example
    before = example.text[: annotation.offsets(slots[0].copies[0])[0]]
    after = example.text[annotation.offsets(slots[-1].copies[0])[1] :]

    def with_only(kept: Sequence[Node], frame: tuple[str, str]) -> Example:
        phrase = " ".join(example.text[slice(*annotation.offsets(s.copies[0]))] for s in kept)
        children = tuple(Concept(slot.concept.label, slot.concept.value) for slot in kept)
        meaning = Meaning([Concept(example.meaning[0].label, children=children)])
        return dataclasses.replace(example, text=phrase.join(frame), meaning=meaning, hypotheses=())

    yield with_only(slots, ("", ""))
    if len(slots) > 2:
        gone = rng.choice(slots[:-1])
        fewer = [slot for slot in slots if slot is not gone]
        yield with_only(fewer, rng.choice([("", ""), (before, after)]))
