"""Sorts examples into those that can be aligned with their meanings and those that cannot."""

import itertools
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from hvparse.errors import excerpt
from hvparse.lattice.constraint import Constraint
from hvparse.lattice.corpus import Corpus
from hvparse.runtime.kernel import Ints
from hvparse.semantic.data.annotation import Annotation, Defaults, Spoken, relaxations, spoken_part
from hvparse.semantic.data.settings import MAX_WORDS, Settings
from hvparse.semantic.data.symbols import Inventory
from hvparse.trees.examples import Example
from hvparse.trees.utterance import MAX_LETTERS

MAX_TRAINED_CONCEPTS = 100
"""The cost of an example grows with its words times the square of its concepts."""


class Alignable(NamedTuple):
    spoken: Spoken
    constraint: Constraint


class Unaligned(NamedTuple):
    """An example that no path of the lattice agrees with, and why."""

    example: Example
    reason: str

    def __str__(self) -> str:
        return f"{self.example.source}: cannot align {excerpt(self.example.text)}: {self.reason}"


def prepare(
    annotations: Sequence[Annotation], defaults: Defaults, settings: Settings
) -> list[Alignable | Unaligned]:
    """Each example's constraint. Where that has no path, the first relaxation that has one."""

    def attempt(annotation: Annotation, ordered: bool = settings.ordered) -> Alignable | Unaligned:
        spoken = spoken_part(annotation, defaults)
        if reason := _out_of_bounds(spoken, settings):
            return Unaligned(annotation.example, reason)
        return Alignable(spoken, spoken.constraint(settings, spoken.sources if ordered else None))

    def relaxed(annotation: Annotation) -> Alignable | Unaligned:
        if settings.ordered and not _unsatisfiable([attempt(annotation, ordered=False)]):
            reason = "its siblings are spoken in another order; reorder them, or drop --ordered"
            return Unaligned(annotation.example, reason)
        for retry in map(attempt, relaxations(annotation)):
            if not _unsatisfiable([retry]):
                return retry
        return Unaligned(annotation.example, _conflict(spoken_part(annotation, defaults), settings))

    prepared = [attempt(annotation) for annotation in annotations]
    for number in _unsatisfiable(prepared):
        prepared[number] = relaxed(annotations[number])
    return prepared


def known_to(inventory: Inventory, item: Alignable | Unaligned) -> Alignable | Unaligned:
    """Rule out an example that needs a stack which training never met."""
    if isinstance(item, Alignable) and not inventory.locate(item.spoken.tree):
        reason = "training had no such nesting of concepts, or no such uncopied value"
        return Unaligned(item.spoken.annotation.example, reason)
    return item


def node_stacks(examples: Sequence[Alignable], inventory: Inventory) -> Ints:
    """The model's stack for every node of these examples, end to end."""
    located = (inventory.locate(spoken.tree) for spoken, _ in examples)
    return np.fromiter(itertools.chain.from_iterable(located), np.int64)


def _unsatisfiable(prepared: Sequence[Alignable | Unaligned]) -> list[int]:
    tried = {n: item.constraint for n, item in enumerate(prepared) if isinstance(item, Alignable)}
    satisfiable = Corpus(list(tried.values())).satisfiable
    return [number for number, found in zip(tried, satisfiable, strict=True) if not found]


def _out_of_bounds(spoken: Spoken, settings: Settings) -> str:
    words = len(spoken.annotation.tokens.words)
    nodes = spoken.annotation.nodes
    if not 0 < words <= MAX_WORDS:
        return f"it has {words} words; give 1 to {MAX_WORDS}"
    if (letters := len(spoken.annotation.example.text)) > MAX_LETTERS:
        return f"it has {letters:,} characters; give up to {MAX_LETTERS:,}"
    if len(nodes) - 1 > MAX_TRAINED_CONCEPTS:
        return f"it has {len(nodes) - 1:,} concepts; split it into up to {MAX_TRAINED_CONCEPTS}"
    depth = max([len(nodes[source].path) for source in spoken.sources])
    if depth > settings.depth:
        return f"its meaning is {depth} deep; raise the depth limit of {settings.depth}"
    return ""


def _conflict(spoken: Spoken, settings: Settings) -> str:
    annotation = spoken.annotation
    leaves = len(spoken.parents) - len(set(spoken.parents))
    words = len(annotation.tokens.words)
    if leaves > words:
        return f"its {leaves} leaf concepts each need a word, and it has {words}; check the meaning"
    if settings.paper:
        return "one push a word cannot open all its concepts; train without the paper's setting"
    if any(node.marked for node in annotation.nodes):
        return "its spans share a word, hold none, or leave none for a concept; correct them"
    return "its concepts do not fit its words; check the meaning"
