"""Finding which values of a corpus were carried from the context, and learning when they are.

A value is taken as carried if the context holds it and the text does not. It is then removed from
the meaning that the CRF learns, which would otherwise have to find words for it.
"""

import dataclasses
import itertools
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from hvparse.ml.listwise import Lists
from hvparse.ml.optimisers import Adam, AdamConfig
from hvparse.runtime.kernel import Floats
from hvparse.semantic.data.annotation import Annotator
from hvparse.semantic.data.gazetteer import Gazetteer
from hvparse.semantic.data.mentions import Recogniser
from hvparse.semantic.data.symbols import Path
from hvparse.semantic.data.typed_examples import TypedExample
from hvparse.semantic.data.value_types import VALUE_TYPES
from hvparse.semantic.dialogue.arguments import (
    TOP_LEVEL,
    Argument,
    arguments_of,
    leaves,
    pruned,
    without_spans,
)
from hvparse.semantic.dialogue.carrying import CarryModel, Decision, Layout, Link, target_roots
from hvparse.text.numbers import Numbers
from hvparse.text.tokens import tokenize
from hvparse.trees.examples import Example
from hvparse.trees.meaning import Concept, Meaning, Outline

FindSpoken = Callable[[Example], Collection[int]]
"""The `id` of each concept of an example whose value is in its text."""

_Slot = tuple[str, Path]

# A slot takes from a slot of another name only if this many of its values can be nothing else.
_FEWEST_RENAMED = 2
_MOST_FRESH_STARTS = 30
_L2 = 0.3
_STEPS = 80
_ADAM = AdamConfig(rate=0.15, beta1=0.8, epsilon=0.5, warm_up=1)
_WEAKEST = 0.005


class _Turn(NamedTuple):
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


def spoken_finder(catalog: Gazetteer, numbers: Numbers, language: str = "en") -> FindSpoken:
    annotator = Annotator(catalog, numbers)
    recognise = Recogniser(language, VALUE_TYPES)

    def find_spoken(example: Example) -> set[int]:
        nodes = annotator.annotate(example, tokenize(example.text), fuzzy=False).nodes
        typed = TypedExample(example, recognise)
        return {
            id(node.concept)
            for node in nodes
            if node.copies or node.marked or typed.says(node.concept.value)
        }

    return find_spoken


def has_carried_values(examples: Sequence[Example]) -> bool:
    """A quick test of whether any could be."""
    contexts = (example.context for example in examples if example.context)
    return any(leaf.value is not None for context in contexts for leaf in leaves(context))


def train_carrying(
    examples: Sequence[Example], find_spoken: FindSpoken, seed: int
) -> tuple[CarryModel | None, list[Example]]:
    """A model, unless nothing is ever carried; and the examples less their carried values."""
    one_slot_roots = _one_slot_roots(examples)
    turns = [_turn(example, find_spoken, one_slot_roots) for example in examples]
    defaults = _defaults(turns)
    links = _links(turns, defaults)
    if not links:
        return None, list(examples)
    layout = Layout(links, _usual_order(examples), one_slot_roots)
    untrained = CarryModel(layout, {})
    stripped = [_without_carried(turn, layout, defaults) for turn in turns]
    labelled = [
        item
        for turn, example in zip(turns, stripped, strict=True)
        for item in _labelled(untrained, turn, example.meaning, defaults)
    ]
    for turn in _fresh_starts(turns, untrained, defaults, seed):
        labelled += _labelled(untrained, turn, turn.example.meaning, defaults)
    return CarryModel(layout, _fit(labelled)), stripped


def without_carried(
    model: CarryModel, examples: Sequence[Example], find_spoken: FindSpoken
) -> list[Example]:
    """Other examples, with their meanings as the CRF alone should give them."""
    turns = [_turn(example, find_spoken, model.layout.one_slot_roots) for example in examples]
    defaults = _defaults(turns)
    return [_without_carried(turn, model.layout, defaults) for turn in turns]


def _turn(example: Example, find_spoken: FindSpoken, one_slot_roots: Sequence[str]) -> _Turn:
    roots = set(target_roots(example.meaning, one_slot_roots))
    arguments = [each for each in arguments_of(example.meaning) if each.root in roots]
    offered = [each for each in arguments_of(example.context or Meaning()) if each.has_value]
    return _Turn(example, find_spoken(example), arguments, offered)


def _one_slot_roots(examples: Sequence[Example]) -> list[str]:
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


def _defaults(turns: Sequence[_Turn]) -> dict[_Slot, tuple[Outline, ...]]:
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


def _links(turns: Sequence[_Turn], defaults: dict[_Slot, tuple[Outline, ...]]) -> list[Link]:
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
    return [
        Link(root, path, others[root, path], (root, path) in accumulating) for root, path in slots
    ]


def _without_carried(
    turn: _Turn, layout: Layout, defaults: dict[_Slot, tuple[Outline, ...]]
) -> Example:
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


def _labelled(
    model: CarryModel, turn: _Turn, said: Meaning, defaults: dict[_Slot, tuple[Outline, ...]]
) -> Iterator[tuple[Decision, list[bool]]]:
    """The turn's decisions, given the part that it `said`, each with its right candidates."""
    if not turn.offered:
        return
    wanted = {(argument.root, argument.path): argument for argument in turn.arguments}
    unspoken_defaults = {
        concept
        for slot, argument in wanted.items()
        if defaults.get(slot) == argument.values
        for concept in turn.unspoken(argument)
    }

    def as_parsed(concept: Concept) -> Concept:
        """In a parse, every concept but a default has a span."""
        if concept in unspoken_defaults:
            return without_spans(concept)
        return concept._replace(start=0, end=0, children=tuple(map(as_parsed, concept.children)))

    parsed = Meaning(map(as_parsed, said))
    for decision in model.decisions(turn.example.text, parsed, turn.example.context or Meaning()):
        argument = wanted.get((decision.link.root, decision.link.path))
        sources = turn.sources(argument) if argument else []
        yield decision, [candidate in sources for candidate in decision.candidates]


def _fresh_starts(
    turns: Sequence[_Turn], model: CarryModel, defaults: dict[_Slot, tuple[Outline, ...]], seed: int
) -> Iterator[_Turn]:
    """A few examples that had no context, each put after another call that it takes nothing from.

    A small corpus may hold only follow-ups, and would then teach that everything is carried.
    """
    random = np.random.default_rng(seed)
    calls: dict[str, list[Concept]] = defaultdict(list)
    for turn in turns:
        for root in turn.example.meaning:
            calls[root.label].append(root)
    every_call = list(itertools.chain.from_iterable(calls.values()))
    alone = [turn for turn in turns if not turn.example.context and turn.example.meaning]
    made = 0
    for at in random.permutation(len(alone) * 8)[: 20 * _MOST_FRESH_STARTS].tolist():
        turn = alone[at // 8]
        pool = calls[turn.example.meaning[0].label] if at % 2 else every_call
        context = Meaning([pool[random.integers(len(pool))]])
        offered = [each for each in arguments_of(context) if each.has_value]
        example = dataclasses.replace(turn.example, context=context)
        turn = turn._replace(example=example, offered=offered)
        labelled = list(_labelled(model, turn, example.meaning, defaults))
        if labelled and not any(any(right) for _, right in labelled):
            yield turn
            if (made := made + 1) == _MOST_FRESH_STARTS:
                return


def _fit(labelled: Sequence[tuple[Decision, list[bool]]]) -> dict[int, float]:
    """Maximise the log-probability of each decision's right candidates, with an L2 penalty."""
    groups: dict[tuple[int, ...], int] = {}
    candidate_of_use: list[int] = []
    group_of_use: list[int] = []
    right: list[bool] = []
    for decision, own_right in labelled:
        right.append(not any(own_right))  # The candidate that carries nothing has no features.
        for own_groups, is_right in zip(decision.features, own_right, strict=True):
            candidate_of_use += [len(right)] * len(own_groups)
            group_of_use += [groups.setdefault(group, len(groups)) for group in own_groups]
            right.append(is_right)
    every_key = np.fromiter(itertools.chain.from_iterable(groups), np.int64)
    keys, feature_of_member = np.unique(every_key, return_inverse=True)
    group_of_member = np.repeat(np.arange(len(groups)), list(map(len, groups)))
    candidates = np.array(candidate_of_use, np.int64)
    used = np.array(group_of_use, np.int64)
    sizes = np.array([len(own_right) + 1 for _, own_right in labelled], np.int64)
    lists = Lists(sizes, np.empty((len(right), 0)), np.array(right, np.bool_))

    def gradient(weights: Floats) -> Floats:
        sums = np.bincount(group_of_member, weights[feature_of_member], len(groups))
        scores = np.bincount(candidates, sums[used], len(right)).astype(np.float64)
        errors = lists.shares(scores) - lists.shares(np.where(lists.right, scores, -np.inf))
        by_group = np.bincount(used, errors[candidates], len(groups))
        return np.bincount(feature_of_member, by_group[group_of_member], len(keys)) + _L2 * weights

    adam = Adam(np.zeros(len(keys), np.float32), _ADAM)
    for step in range(_STEPS if labelled else 0):
        adam.gradients += gradient(adam.weights)
        adam.step(rate_scale=1 - step / _STEPS)
    kept = abs(adam.weights) >= _WEAKEST
    rounded = adam.weights[kept].astype(np.float16)  # As the model file holds them.
    return dict(zip(keys[kept].tolist(), rounded.tolist(), strict=True))
