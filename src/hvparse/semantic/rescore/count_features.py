"""The reranker's count features: how usual a whole parse is, by counts from the training set.

A stack forgets its siblings, so the lattice cannot see that a slot is repeated or missing. Each
family of `events` gives a parse one feature: the sum of its events' log-probabilities, with
Witten-Bell smoothing (Witten and Bell 1991, "The zero-frequency problem", method C):

    P(outcome | context) = (c(context, outcome) + T(context) P(outcome | coarser context))
                           / (c(context) + T(context))

where c counts events, and T counts the distinct outcomes that a context had.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from hvparse.lattice.moves import MOVED, STACK
from hvparse.lattice.parses import Parses
from hvparse.ml.hash_table import index_of, position_of, prefetch_key, short_key
from hvparse.ml.hashing import mix
from hvparse.runtime.kernel import Flags, Floats, Ints, kernel, signed, subroutine
from hvparse.semantic.data.annotation import Spoken
from hvparse.semantic.data.phrases import class_of, matches_between
from hvparse.semantic.data.symbols import Inventory, Kind, Symbol
from hvparse.semantic.rescore import events as event_kinds
from hvparse.semantic.rescore.events import (
    COARSEST,
    COPIES,
    EVENT_COLUMNS,
    FAMILIES,
    FAMILY,
    LEVELS,
    MOST_USUAL_CHILDREN,
    OUTCOME,
    STACK_COLUMNS,
    most_events,
    new_workspace,
    write_events,
)

# A parse's features are the families' log-probabilities, and then these plain counts.
CONCEPT_COUNT, CARRIER_COUNT, NEW_CARRIERS, NEW_VALUE_WORDS = range(FAMILIES, FAMILIES + 4)
COLUMNS = NEW_VALUE_WORDS + 1

# What an outcome's probability backs off to, below its coarsest context.
_BASE_PROBABILITIES = {
    event_kinds.CARRIER_WORDS: 1e-6,
    event_kinds.VALUE_WORDS: 1e-6,
    event_kinds.SLOTS_IN_CONTEXT: 0.01,
    event_kinds.SIBLING_ORDER: 0.01,
    event_kinds.SIBLING_SETS: 0.01,
    event_kinds.SIBLING_PAIRS: 0.01,
    event_kinds.REPEATED_SLOTS: 0.3,
    event_kinds.MISSING_SLOTS: 0.5,
    event_kinds.KNOWN_VALUES: 0.02,
}
_BASE_PROBABILITY = np.array([_BASE_PROBABILITIES[family] for family in range(FAMILIES)])
# These families are likelihood ratios: what the finer contexts add to the coarsest.
_RATIO_FAMILIES = (
    1 << event_kinds.CARRIER_WORDS | 1 << event_kinds.VALUE_WORDS | 1 << event_kinds.SIBLING_PAIRS
)
_FIXED_POINT = 2**24  # The table holds each share times this, as an integer.
_LARGE_CORPUS = 30_000  # Words.
# Bounds on the slots of an `_EventCache`.
_FEWEST_CACHED = 256
_MOST_CACHED = 4096


class CountFeatures(NamedTuple):
    """The Witten-Bell estimates of all the families, in one hash table."""

    stacks: Ints
    """[stack, STACK_COLUMNS]"""
    keys: Ints
    """Of each event in each of its contexts, and of each context."""
    shares: Floats
    """[key]: c(context, outcome) for an event and T for a context, over c(context) + T."""
    table: Ints
    """An index that has shares in place of positions, which saves a trip to memory."""

    @classmethod
    def of(cls, stacks: Ints, keys: Ints, shares: Floats) -> "CountFeatures":
        """Shares are rounded as the model file rounds them, but never to zero."""
        rounded = np.maximum(shares.astype(np.float16), np.finfo(np.float16).smallest_subnormal)
        table = index_of(keys)
        table[:, 1] = np.append(rounded * np.float32(_FIXED_POINT), -1)[table[:, 1]]
        return cls(stacks, keys, rounded, table)


class _EventCache(NamedTuple):
    """A direct-mapped cache, as rival parses have mostly the same events, and so do many texts."""

    keys: Ints
    """[slot]: of the last event that fell in it. Their number is a power of two."""
    factors: Floats
    """[slot]: that event's factor."""


def describe_stacks(inventory: Inventory, examples: Iterable[Spoken]) -> Ints:
    """[stack, STACK_COLUMNS]. A child is usual if its parent has it more often than not."""
    parents: Counter[Symbol] = Counter()
    children: dict[Symbol, Counter[str]] = defaultdict(Counter)
    for (above, symbols), times in Counter(spoken.tree for spoken in examples).items():
        for symbol in symbols:
            parents[symbol] += times
        labels = (symbol.label for symbol in symbols[1:])
        for parent, label in dict.fromkeys(zip(above[1:], labels, strict=True)):
            children[symbols[parent]][label] += times
    rows = np.zeros((len(inventory.tops), STACK_COLUMNS), np.int64)
    for row, top, symbol in zip(rows, inventory.tops, inventory.symbol_of_stack, strict=True):
        commonest = children[top].most_common(MOST_USUAL_CHILDREN)
        usual = [class_of(label, 0) for label, count in commonest if 2 * count > parents[top]]
        # Symbols are numbered from 2, as 0 ends an event's contexts and 1 is a boundary.
        columns = [symbol + 2, class_of(top.label, 0), top.kind == Kind.COPIED, *usual]
        row[: len(columns)] = columns
    return rows


def count_events(
    stacks: Ints, states: Ints, paths: Ints, word_keys: Ints, starts: Ints, matches: Ints
) -> CountFeatures:
    """From the training set's Viterbi `paths` [word]; a sentence that has none has -1."""
    context_keys, event_keys = _training_keys(stacks, states, paths, word_keys, starts, matches)
    events, first, counts = np.unique(event_keys, return_index=True, return_counts=True)
    contexts, context_of = np.unique(context_keys[first], return_inverse=True)
    distinct = np.bincount(context_of)
    totals = np.bincount(context_of, counts)
    denominators = totals + distinct
    shares = np.concatenate([counts / denominators[context_of], distinct / denominators])
    # In a large corpus, contexts met once would be half the table and tell little.
    kept = np.concatenate([totals[context_of], totals]) > (len(word_keys) > _LARGE_CORPUS)
    keys = np.concatenate([events, contexts])[kept].astype(np.int32)
    return CountFeatures.of(stacks, keys, shares[kept])


@kernel
def _training_keys(
    stacks: Ints, states: Ints, paths: Ints, word_keys: Ints, starts: Ints, matches: Ints
) -> tuple[Ints, Ints]:
    """For each event in each of its contexts: the key of the context, and that of the pair."""
    room = 0
    for first, last in zip(starts, starts[1:]):  # noqa: B905, RUF007
        room += most_events(states, paths[first:last]) if paths[first] >= 0 else 0
    context_keys = np.empty(LEVELS * room, np.int32)
    event_keys = np.empty(LEVELS * room, np.int32)
    count = 0
    for first, last in zip(starts, starts[1:]):  # noqa: B905, RUF007
        if paths[first] < 0:
            continue
        own_matches = matches_between(matches, first, last)
        path = paths[first:last]
        events, _, _ = workspace = new_workspace(most_events(states, path))
        written = write_events(stacks, states, path, word_keys, first, own_matches, workspace, True)
        for event in range(written):
            for level in range(COARSEST, EVENT_COLUMNS):
                context = events[event, level]
                if context:
                    context_keys[count] = short_key(context)
                    event_keys[count] = short_key(mix(context, events[event, OUTCOME]))
                    count += 1
    return context_keys[:count], event_keys[:count]


@kernel
def count_feature_values(
    stacks: Ints,
    table: Ints,
    states: Ints,
    parses: Parses,
    word_keys: Ints,
    starts: Ints,
    matches: Ints,
    new: Flags,
    width: int,
) -> Floats:
    """[parse, `width`], with the first `COLUMNS` filled in. `new` [word] were not in training."""
    features = np.zeros((len(parses.path_starts) - 1, width))
    most = 0
    for parse in range(len(features)):
        path = parses.paths[parses.path_starts[parse] : parses.path_starts[parse + 1]]
        most = max(most, most_events(states, path))
    events, _, _ = workspace = new_workspace(most)
    products = np.empty(FAMILIES)
    slots = _FEWEST_CACHED
    while slots < min(len(parses.paths), _MOST_CACHED):
        slots *= 2
    cache = _EventCache(np.zeros(slots, np.int64), np.empty(slots))
    for sentence in range(len(starts) - 1):
        first = starts[sentence]
        own_matches = matches_between(matches, first, starts[sentence + 1])
        has_rivals = parses.starts[sentence + 1] - parses.starts[sentence] > 1
        for parse in range(parses.starts[sentence], parses.starts[sentence + 1]):
            path = parses.paths[parses.path_starts[parse] : parses.path_starts[parse + 1]]
            count = write_events(
                stacks, states, path, word_keys, first, own_matches, workspace, has_rivals
            )
            _add_log_probabilities(table, cache, events[:count], products, features[parse])
            for word in range(len(path)):
                in_value = signed(stacks[states[path[word], STACK], COPIES] != 0)
                features[parse, CONCEPT_COUNT] += states[path[word], MOVED]
                features[parse, CARRIER_COUNT] += 1 - in_value
                features[parse, NEW_VALUE_WORDS if in_value else NEW_CARRIERS] += new[first + word]
    return features


@subroutine
def _add_log_probabilities(
    table: Ints, cache: _EventCache, events: Ints, products: Floats, features: Floats
) -> None:
    """Probabilities are multiplied in `products` [family], as a logarithm each would be slow."""
    last_slot = len(cache.keys) - 1
    for event in range(len(events)):
        key = _event_key(events, event)
        if cache.keys[key & last_slot] != key:
            _prefetch_event(table, events, event)
    for family in range(FAMILIES):
        products[family] = 1.0
    for event in range(len(events)):
        key = _event_key(events, event)
        slot = key & last_slot
        if cache.keys[slot] != key:
            cache.keys[slot] = key
            cache.factors[slot] = _factor(table, events, event)
        family = events[event, FAMILY]
        products[family] *= cache.factors[slot]
        if not 1e-100 < products[family] < 1e100:
            features[family] += np.log(products[family])
            products[family] = 1.0
    for family in range(FAMILIES):
        features[family] += np.log(products[family])


@subroutine
def _event_key(events: Ints, event: int) -> int:
    """A context's key takes in those of the coarser ones, so their sum stands for them all."""
    contexts = events[event, FAMILY]
    for level in range(COARSEST, EVENT_COLUMNS):
        contexts += events[event, level]
    return signed(mix(contexts, events[event, OUTCOME]))


@subroutine
def _factor(table: Ints, events: Ints, event: int) -> float:
    """The event's probability, or in some families its ratio to that in the coarsest context."""
    family = events[event, FAMILY]
    probability = _BASE_PROBABILITY[family]
    denominator = 1.0
    seen = 1
    for level in range(COARSEST, EVENT_COLUMNS):
        context = events[event, level]
        share = position_of(table, short_key(context)) if context else -1
        if share < 0:
            break
        probability *= share / _FIXED_POINT
        if seen:  # What a context never had, no finer one had.
            share = position_of(table, short_key(mix(context, events[event, OUTCOME])))
            seen = signed(share >= 0)
            probability += seen * share / _FIXED_POINT
        if level == COARSEST and _RATIO_FAMILIES >> family & 1:
            denominator = probability
    return float(probability / denominator)


@subroutine
def _prefetch_event(table: Ints, events: Ints, event: int) -> None:
    for level in range(COARSEST, EVENT_COLUMNS):
        prefetch_key(table, short_key(events[event, level]))
        prefetch_key(table, short_key(mix(events[event, level], events[event, OUTCOME])))
