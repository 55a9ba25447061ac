"""Training the carry model on the turns of a corpus."""

import dataclasses
import itertools
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence

import numpy as np

from hvparse.ml.listwise import Lists, log_loss
from hvparse.ml.optimisers import Adam, AdamConfig
from hvparse.runtime.kernel import Flags, Floats, Ints
from hvparse.semantic.data.symbols import Path
from hvparse.semantic.dialogue.arguments import arguments_of, without_spans
from hvparse.semantic.dialogue.carrying import CarryModel, Decision, follow_up_features
from hvparse.semantic.dialogue.turns import (
    Defaults,
    FindSpoken,
    Turn,
    as_turn,
    find_defaults,
    find_layout,
    find_one_slot_roots,
    stripped_of_carried,
)
from hvparse.trees.examples import Example
from hvparse.trees.meaning import Concept, Meaning

_MOST_FRESH_STARTS = 30
_CONTEXTS_AN_EXAMPLE = 8  # Every second one is a call of its own root.
_MOST_TRIES = 20 * _MOST_FRESH_STARTS
_L2 = 0.3
_STEPS = 80
_ADAM = AdamConfig(rate=0.15, beta1=0.8, epsilon=0.5, warm_up=1)
_WEAKEST = 0.005
_FEWEST_FOLLOW_UPS = 50  # Fewer are repeated, or the penalty would leave nothing of them.

_Choice = tuple[list[list[tuple[int, ...]]], list[bool]]
"""Each candidate's groups of features, and whether it is right."""


def train_carrying(
    examples: Sequence[Example],
    find_spoken: FindSpoken,
    seed: int,
    composites: Sequence[Sequence[Path]] = (),
    corrections: Collection[str] = (),
) -> tuple[CarryModel | None, list[Example]]:
    """A model, unless nothing is ever carried; and the examples less their carried values.

    `corrections` are texts that need a context, even if they carry nothing from it.
    """
    one_slot_roots = find_one_slot_roots(examples)
    turns = [as_turn(example, find_spoken, one_slot_roots) for example in examples]
    defaults = find_defaults(turns)
    layout = find_layout(turns, defaults, one_slot_roots, composites)
    if not layout.links:
        return None, list(examples)
    untrained = CarryModel(layout, np.zeros(0, np.int64), np.zeros(0))
    stripped = [stripped_of_carried(turn, layout, defaults) for turn in turns]
    labelled = [
        item
        for turn, example in zip(turns, stripped, strict=True)
        for item in _labelled(untrained, turn, example.meaning, defaults)
    ]
    for turn in _fresh_starts(turns, untrained, defaults, seed):
        labelled += _labelled(untrained, turn, turn.example.meaning, defaults)
    choices = [(decision.features, right) for decision, right in labelled]
    needs_context = [
        whole is not part or whole.text in corrections
        for whole, part in zip(examples, stripped, strict=True)
    ]
    choices += _follow_ups(examples, np.array(needs_context), seed)
    return CarryModel(layout, *_fit(choices)), stripped


def _follow_ups(examples: Sequence[Example], needs_context: Flags, seed: int) -> list[_Choice]:
    """As many turns that need their context as that do not, so that neither is the default."""
    random = np.random.default_rng(seed)
    kinds = np.flatnonzero(needs_context), np.flatnonzero(~needs_context)
    if not all(map(len, kinds)):
        return []
    count = max(min(map(len, kinds)), _FEWEST_FOLLOW_UPS)
    chosen = np.concatenate([np.resize(random.permutation(kind), count) for kind in kinds])
    return [([[follow_up_features(examples[at].text)]], [bool(needs_context[at])]) for at in chosen]


def _labelled(
    model: CarryModel, turn: Turn, said: Meaning, defaults: Defaults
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
    turns: Sequence[Turn], model: CarryModel, defaults: Defaults, seed: int
) -> Iterator[Turn]:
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
    for at in random.permutation(len(alone) * _CONTEXTS_AN_EXAMPLE)[:_MOST_TRIES].tolist():
        turn = alone[at // _CONTEXTS_AN_EXAMPLE]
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


def _fit(labelled: Sequence[_Choice]) -> tuple[Ints, Floats]:
    """The features' keys and weights: those of greatest likelihood, with an L2 penalty."""
    groups: dict[tuple[int, ...], int] = {}
    candidate_of_use: list[int] = []
    group_of_use: list[int] = []
    right: list[bool] = []
    for features, own_right in labelled:
        right.append(not any(own_right))  # The candidate that carries nothing has no features.
        for own_groups, is_right in zip(features, own_right, strict=True):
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
        errors = log_loss(lists, scores).gradients
        by_group = np.bincount(used, errors[candidates], len(groups))
        return np.bincount(feature_of_member, by_group[group_of_member], len(keys)) + _L2 * weights

    adam = Adam(np.zeros(len(keys), np.float32), _ADAM)
    for step in range(_STEPS if labelled else 0):
        adam.gradients += gradient(adam.weights)
        adam.step(rate_scale=1 - step / _STEPS)
    kept = abs(adam.weights) >= _WEAKEST
    return keys[kept], adam.weights[kept].astype(np.float16)  # As the model file holds them.
