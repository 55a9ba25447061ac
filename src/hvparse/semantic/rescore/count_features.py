"""How usual a whole meaning is, by counts of what training's meanings were made of.

A stack forgets its siblings, so the lattice cannot see that a slot is repeated or missing. Here
a reading is told as a story of events, and each family of events gives it one log-probability.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from hvparse.lattice.moves import MOVED, STACK
from hvparse.lattice.parses import Parses
from hvparse.ml.hash_table import expect, index_of, position_of, short_key
from hvparse.ml.hashing import mix
from hvparse.runtime.kernel import Flags, Floats, Ints, kernel, signed, subroutine
from hvparse.semantic.data.annotation import Spoken
from hvparse.semantic.data.phrases import class_of, matches_between
from hvparse.semantic.data.symbols import Inventory, Kind, Symbol
from hvparse.semantic.rescore.events import (
    CARRIERS,
    COPIES,
    FAMILIES,
    LEVELS,
    MOST_USUAL,
    PAIRS,
    STACK_COLUMNS,
    VALUES,
    most_events,
    room_for,
    tell,
)

# After the families, a reading has plain counts.
CONCEPTS, CARRIER_COUNT, NEW_CARRIERS, NEW_VALUE_WORDS = range(len(FAMILIES), len(FAMILIES) + 4)
COLUMNS = NEW_VALUE_WORDS + 1

_UNSEEN = np.array([1e-6, 1e-6, 0.01, 0.01, 0.01, 0.01, 0.3, 0.5, 0.02])
_WHOLE = 2**24  # Every share is a multiple of one over this.
# These families count only what their finer contexts add to the coarsest.
_RELATIVE = 1 << CARRIERS | 1 << VALUES | 1 << PAIRS


class CountFeatures(NamedTuple):
    """Witten-Bell estimates: an event keeps a share, and its context passes the rest down."""

    stacks: Ints
    keys: Ints
    shares: Floats
    table: Ints
    """An index that has shares in place of positions, which saves a trip to memory."""

    @classmethod
    def of(cls, stacks: Ints, keys: Ints, shares: Floats) -> "CountFeatures":
        """Shares are rounded as the model file rounds them, but never to nothing."""
        rounded = np.maximum(shares.astype(np.float16), np.finfo(np.float16).smallest_subnormal)
        table = index_of(keys)
        table[:, 1] = np.append(rounded * np.float32(_WHOLE), -1)[table[:, 1]]
        return cls(stacks, keys, rounded, table)


def describe_stacks(inventory: Inventory, examples: Iterable[Spoken]) -> Ints:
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
        commonest = children[top].most_common(MOST_USUAL)
        usual = [class_of(label, 0) for label, count in commonest if 2 * count > parents[top]]
        own = symbol + 2, class_of(top.label, 0), top.kind == Kind.COPIED, *usual
        row[: len(own)] = own
    return rows


def count_events(
    stacks: Ints, states: Ints, paths: Ints, word_keys: Ints, starts: Ints, matches: Ints
) -> CountFeatures:
    """From training's `paths` [word]; a sentence that has none has -1."""
    pairs = _context_and_event_keys(stacks, states, paths, word_keys, starts, matches)
    events, first, counts = np.unique(pairs[:, 1], return_index=True, return_counts=True)
    contexts, context_of = np.unique(pairs[first, 0], return_inverse=True)
    kinds, totals = np.bincount(context_of), np.bincount(context_of, counts)
    shares = np.concatenate([counts / (totals + kinds)[context_of], kinds / (totals + kinds)])
    # In a large corpus, contexts met once would be half the table and tell little.
    kept = np.concatenate([totals[context_of], totals]) > (len(word_keys) > 30_000)
    keys = np.concatenate([events, contexts])[kept].astype(np.int32)
    return CountFeatures.of(stacks, keys, shares[kept])


@kernel
def _context_and_event_keys(
    stacks: Ints, states: Ints, paths: Ints, word_keys: Ints, starts: Ints, matches: Ints
) -> Ints:
    room = 0
    for first, last in zip(starts, starts[1:]):  # noqa: B905, RUF007
        room += most_events(states, paths[first:last]) if paths[first] >= 0 else 0
    pairs, count = np.empty((LEVELS * room, 2), np.int32), 0
    for first, last in zip(starts, starts[1:]):  # noqa: B905, RUF007
        if paths[first] >= 0:
            own = matches_between(matches, first, last)
            path = paths[first:last]
            events, _, _ = scratch = room_for(most_events(states, path))
            for event in range(tell(stacks, states, path, word_keys, first, own, scratch, True)):
                for level in range(2, 2 + LEVELS):
                    context = events[event, level]
                    if context:
                        pairs[count, 0] = short_key(context)
                        pairs[count, 1] = short_key(mix(context, events[event, 1]))
                        count += 1
    return pairs[:count]


@kernel
def count_feature_values(
    stacks: Ints,
    index: Ints,
    states: Ints,
    parses: Parses,
    word_keys: Ints,
    starts: Ints,
    matches: Ints,
    new: Flags,
    width: int,
) -> Floats:
    """[reading, `width`], with its own columns filled in."""
    parse_starts, path_starts, paths = parses.starts, parses.path_starts, parses.paths
    evidence = np.zeros((len(path_starts) - 1, width))
    most, products = 0, np.empty(CONCEPTS)
    for parse in range(len(evidence)):
        path = paths[path_starts[parse] : path_starts[parse + 1]]
        most = max(most, most_events(states, path))
    events, _, _ = room = room_for(most)
    for sentence in range(len(starts) - 1):
        first = starts[sentence]
        own = matches_between(matches, first, starts[sentence + 1])
        has_rivals = parse_starts[sentence + 1] - parse_starts[sentence] > 1
        for parse in range(parse_starts[sentence], parse_starts[sentence + 1]):
            path = paths[path_starts[parse] : path_starts[parse + 1]]
            count = tell(stacks, states, path, word_keys, first, own, room, has_rivals)
            if parse == parse_starts[sentence]:  # Its rivals have mostly the same events.
                _expect_events(index, events[:count])
            for family in range(CONCEPTS):
                products[family] = 1.0
            for event in range(count):
                family = events[event, 0]
                chance, seen = _UNSEEN[family], 1
                for level in range(2, 2 + LEVELS):
                    context = events[event, level]
                    share = position_of(index, short_key(context)) if context else -1
                    if share < 0:
                        break
                    chance *= share / _WHOLE
                    if seen:  # What a context never had, no finer one had.
                        share = position_of(index, short_key(mix(context, events[event, 1])))
                        seen = signed(share >= 0)
                        chance += seen * share / _WHOLE
                    if level == 2 and _RELATIVE >> family & 1:
                        products[family] /= chance
                products[family] *= chance
                if not 1e-100 < products[family] < 1e100:
                    evidence[parse, family] += np.log(products[family])
                    products[family] = 1.0
            for family in range(CONCEPTS):
                evidence[parse, family] += np.log(products[family])
            for word in range(len(path)):
                copies = signed(stacks[states[path[word], STACK], COPIES] != 0)
                evidence[parse, CONCEPTS] += states[path[word], MOVED]
                evidence[parse, CARRIER_COUNT] += 1 - copies
                evidence[parse, NEW_CARRIERS + copies] += new[first + word]
    return evidence


@subroutine
def _expect_events(index: Ints, events: Ints) -> None:
    for event in range(len(events)):
        for level in range(2, 2 + LEVELS):
            expect(index, short_key(events[event, level]))
            expect(index, short_key(mix(events[event, level], events[event, 1])))
