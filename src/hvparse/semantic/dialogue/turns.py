"""Finding which values of a corpus were carried from the context.

A value is taken as carried if the context holds it and the text does not. It is then removed from
the meaning that the CRF learns, which would otherwise have to find words for it.
"""

import dataclasses
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Sequence
from typing import NamedTuple

from hvparse.semantic.data.symbols import Path
from hvparse.semantic.dialogue.arguments import (
    TOP_LEVEL,
    Argument,
    arguments_of,
    leaves,
    pruned,
)
from hvparse.semantic.dialogue.carrying import CarryModel, Layout, Link, target_roots
from hvparse.trees.examples import Example
from hvparse.trees.meaning import Concept, Meaning, Outline

FindSpoken = Callable[[Example], Collection[int]]
"""The `id` of each concept of an example whose value is in its text."""

_Slot = tuple[str, Path]
Defaults = dict[_Slot, tuple[Outline, ...]]

# A slot takes from a slot of another name only if this many of its values can be nothing else.
_FEWEST_RENAMED = 2


class Turn(NamedTuple):
    """An example, with its arguments and its context's laid out."""

    example: Example
    spoken: Collection[int]
    arguments: list[Argument]
    """Its own, under the roots that values can be carried to."""
    offered: list[Argument]
    """Its context's."""

    def unspoken(self, argument: Argument) -> list[Concept]:
        return [
            concept
            for concept in argument.concepts
            if not any(id(leaf) in self.spoken for leaf in leaves([concept]))
        ]

    def sources(self, argument: Argument) -> list[Argument]:
        """The context's arguments that would give it every value that the text does not."""
        missing = set(argument._replace(concepts=tuple(self.unspoken(argument))).values)
        whole = set(argument.values)
        return [each for each in self.offered if missing and missing <= set(each.values) <= whole]


def has_carried_values(examples: Sequence[Example]) -> bool:
    """A quick test of whether any could be."""
    contexts = (example.context for example in examples if example.context)
    return any(leaf.value is not None for context in contexts for leaf in leaves(context))


def without_carried(
    model: CarryModel, examples: Sequence[Example], find_spoken: FindSpoken
) -> list[Example]:
    """Other examples, with their meanings as the CRF alone should give them."""
    turns = [as_turn(example, find_spoken, model.layout.one_slot_roots) for example in examples]
    defaults = find_defaults(turns)
    return [stripped_of_carried(turn, model.layout, defaults) for turn in turns]


def as_turn(example: Example, find_spoken: FindSpoken, one_slot_roots: Sequence[str]) -> Turn:
    roots = set(target_roots(example.meaning, one_slot_roots))
    arguments = [each for each in arguments_of(example.meaning) if each.root in roots]
    offered = [each for each in arguments_of(example.context or Meaning()) if each.has_value]
    return Turn(example, find_spoken(example), arguments, offered)


def find_layout(
    turns: Sequence[Turn],
    defaults: Defaults,
    one_slot_roots: list[str],
    composites: Sequence[Sequence[Path]],
) -> Layout:
    """It has no links if nothing is ever carried."""
    order = _usual_order([turn.example for turn in turns])
    return Layout(_links(turns, defaults, composites), order, one_slot_roots)


def find_one_slot_roots(examples: Sequence[Example]) -> list[str]:
    """Those that are repeated for each slot, as dialogue acts are."""
    repeated: set[str] = set()
    wide: set[str] = set()
    for example in examples:
        counts = Counter(root.label for root in example.meaning if root.children)
        repeated.update(label for label, count in counts.items() if count > 1)
        wide.update(root.label for root in example.meaning if len(root.children) > 1)
    return sorted(repeated - wide)


def _usual_order(examples: Sequence[Example]) -> dict[str, list[str]]:
    ahead: dict[str, Counter[str]] = defaultdict(Counter)
    for example in examples:
        values = [root for root in example.meaning if root.value is not None]
        for root in [*example.meaning, Concept(TOP_LEVEL, children=tuple(values))]:
            labels = [concept.label for _, concept in Meaning(root.children).walk()]
            for at, label in enumerate(labels):
                ahead[root.label][label] += len(labels) - 1 - 2 * at
    return {root: [label for label, _ in own.most_common()] for root, own in ahead.items()}


def find_defaults(turns: Sequence[Turn]) -> Defaults:
    """The values that slots have whenever neither the text nor the context gives them one."""
    roots: Counter[str] = Counter()
    present: Counter[_Slot] = Counter()
    unexplained: dict[_Slot, Counter[tuple[Outline, ...]]] = defaultdict(Counter)
    for turn in turns:
        roots.update({root.label for root in turn.example.meaning})
        for argument in turn.arguments:
            slot = argument.root, argument.path
            present[slot] += 1
            if turn.unspoken(argument) and not turn.sources(argument):
                unexplained[slot][argument.values] += 1
    defaults = {}
    for slot, counts in unexplained.items():
        ((values, count),) = counts.most_common(1)
        if present[slot] == roots[slot[0]] and count > max(1, counts.total() / 2):
            defaults[slot] = values
    return defaults


def _links(
    turns: Sequence[Turn], defaults: Defaults, composites: Sequence[Sequence[Path]]
) -> list[Link]:
    """Once anything is carried, any slot may take from its namesake; the weights say when."""
    slots: dict[_Slot, None] = {}
    renamed: dict[_Slot, Counter[tuple[str, str]]] = defaultdict(Counter)
    accumulating: set[_Slot] = set()
    carried = 0
    for turn in turns:
        for argument in filter(lambda each: each.has_value, turn.arguments):
            slot = argument.root, argument.path
            slots[slot] = None
            sources = {(source.root, source.path[-1]) for source in turn.sources(argument)}
            if not sources or defaults.get(slot) == argument.values:
                continue
            if len(turn.unspoken(argument)) < len(argument.concepts):
                accumulating.add(slot)
            if any(label == argument.path[-1] for _, label in sources):
                carried += 1
            elif not isinstance(argument.concepts[0].value, bool):  # Flags are equal by chance.
                renamed[slot].update(sources)
    others = {
        slot: sorted(source for source, count in renamed[slot].items() if count >= _FEWEST_RENAMED)
        for slot in slots
    }
    if not carried and not any(others.values()):
        return []
    parts = {path: [each[1:] for each in own] for own in composites for path in own}
    return [
        Link(
            root,
            path,
            others[root, path],
            (root, path) in accumulating,
            parts.get((root, *path), [path]),
        )
        for root, path in slots
    ]


def stripped_of_carried(turn: Turn, layout: Layout, defaults: Defaults) -> Example:
    removed: set[int] = set()
    for argument in turn.arguments if turn.offered else ():
        slot = argument.root, argument.path
        if defaults.get(slot) != argument.values and (sources := turn.sources(argument)):
            links = [link for link in layout.links if (link.root, link.path) == slot]
            if any(link.takes(source) for link in links for source in sources):
                removed.update(map(id, turn.unspoken(argument)))
    if not removed:
        return turn.example
    roots = [
        root._replace(children=tuple(pruned(root.children, lambda each: id(each) in removed)))
        for root in turn.example.meaning
        if id(root) not in removed
    ]
    for label in layout.one_slot_roots:  # One of them stays, for the values to be carried to.
        own = [root for root in roots if root.label == label]
        kept = [root for root in own if root.children] or own[:1]
        roots = [root for root in roots if root.label != label] + kept
    # The empty meaning would teach that the words are out of scope.
    return dataclasses.replace(turn.example, meaning=Meaning(roots)) if roots else turn.example
