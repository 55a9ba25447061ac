"""How usual a whole meaning is, by counts of what training's meanings were made of.

A stack forgets its siblings, so the lattice cannot see that a slot is repeated or missing. Here
a reading is told as a story of events, and each family of events gives it one log-probability.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from hvparse.lattice.moves import KEPT, MOVED, PARENT, STACK
from hvparse.semantic.annotation import Spoken
from hvparse.semantic.crf.phrases import (
    CLASS,
    FIRST,
    KNOWN,
    LAST,
    LISTED,
    NUMBER,
    class_of,
    matches_between,
)
from hvparse.semantic.keys import index_of, position_of, short_key
from hvparse.semantic.symbols import Inventory, Kind, Symbol
from hvparse.trees.hashing import Whole, mix
from hvparse.trees.meaning import MAX_DEPTH
from hvparse.work.kernel import Flags, Floats, Ints, kernel, signed

FAMILIES = (
    "carrier words",
    "value words",
    "slots in context",
    "sibling order",
    "sibling sets",
    "sibling pairs",
    "repeated slots",
    "missing slots",
    "known values",
)
CARRIERS, VALUES, FRAMES, _ORDER, _SETS, _PAIRS, _REPEATS, _MISSING, _KNOWN = range(len(FAMILIES))
# After the families, a reading has plain counts.
CONCEPTS, CARRIER_COUNT, NEW_CARRIERS, NEW_VALUE_WORDS = range(len(FAMILIES), len(FAMILIES) + 4)
COLUMNS = NEW_VALUE_WORDS + 1

# An event's row holds its family, its outcome, and its contexts, coarsest first; 0 ends them.
_LEVELS = 4
_UNSEEN = np.array([1e-6, 1e-6, 0.01, 0.01, 0.01, 0.01, 0.3, 0.5, 0.02])
# These families count only what their finer contexts add to the coarsest.
_RELATIVE = 1 << CARRIERS | 1 << VALUES | 1 << _PAIRS
# Columns of `Census.stacks`. The last ones are labels that it usually has as children.
_SYMBOL, _LABEL, _COPIES, _USUAL = range(4)
_MOST_USUAL = 4
STACK_COLUMNS = _USUAL + _MOST_USUAL
_NEAREST_SIBLINGS = 4
# Columns of an open concept.
_OWN, _START, _FIRST_CHILD, _LAST_SAID, _BEFORE_THAT, _LAST_END = range(6)
_EDGE = 1


class Census(NamedTuple):
    """Witten-Bell estimates: an event keeps a share, and its context passes the rest down."""

    stacks: Ints
    keys: Ints
    shares: Floats
    table: Ints


def describe_stacks(inventory: Inventory, examples: Iterable[Spoken]) -> Ints:
    parents: Counter[Symbol] = Counter()
    children: dict[Symbol, Counter[str]] = defaultdict(Counter)
    for spoken in examples:
        parents.update(spoken.symbols)
        labels = (symbol.label for symbol in spoken.symbols[1:])
        for parent, label in dict.fromkeys(zip(spoken.parents[1:], labels, strict=True)):
            children[spoken.symbols[parent]][label] += 1
    rows = np.zeros((len(inventory.tops), STACK_COLUMNS), np.int64)
    for row, top, symbol in zip(rows, inventory.tops, inventory.symbol_of_stack, strict=True):
        commonest = children[top].most_common(_MOST_USUAL)
        usual = [class_of(label, 0) for label, count in commonest if 2 * count > parents[top]]
        own = symbol + 2, class_of(top.label, 0), top.kind == Kind.COPIED, *usual
        row[: len(own)] = own
    return rows


def take_census(
    stacks: Ints, states: Ints, paths: Ints, word_keys: Ints, starts: Ints, matches: Ints
) -> Census:
    """From training's `paths` [word]; a sentence that has none has -1."""
    pairs = _context_and_event_keys(stacks, states, paths, word_keys, starts, matches)
    events, first, counts = np.unique(pairs[:, 1], return_index=True, return_counts=True)
    contexts, context_of = np.unique(pairs[first, 0], return_inverse=True)
    kinds, totals = np.bincount(context_of), np.bincount(context_of, counts)
    shares = np.concatenate([counts / (totals + kinds)[context_of], kinds / (totals + kinds)])
    # In a large corpus, contexts met once would be half the table and tell little.
    kept = np.concatenate([totals[context_of], totals]) > (len(word_keys) > 30_000)
    keys = np.concatenate([events, contexts])[kept].astype(np.int32)
    return Census(stacks, keys, shares[kept].astype(np.float16).astype(np.float32), index_of(keys))


@kernel
def _context_and_event_keys(
    stacks: Ints, states: Ints, paths: Ints, word_keys: Ints, starts: Ints, matches: Ints
) -> Ints:
    room = 0
    for first, last in zip(starts, starts[1:]):  # noqa: B905, RUF007
        room += _most_events(states, paths[first:last]) if paths[first] >= 0 else 0
    pairs, count = np.empty((_LEVELS * room, 2), np.int32), 0
    spine = np.empty((MAX_DEPTH + 1, 6), np.int64)
    for first, last in zip(starts, starts[1:]):  # noqa: B905, RUF007
        if paths[first] >= 0:
            own = matches_between(matches, first, last)
            events = _tell(stacks, states, paths[first:last], word_keys, first, own, spine)
            for event in range(len(events)):
                for level in range(2, 2 + _LEVELS):
                    context = events[event, level]
                    if context:
                        pairs[count, 0] = short_key(context)
                        pairs[count, 1] = short_key(mix(context, events[event, 1]))
                        count += 1
    return pairs[:count]


@kernel
def consult(
    census: Census,
    states: Ints,
    reading_starts: Ints,
    path_starts: Ints,
    paths: Ints,
    word_keys: Ints,
    starts: Ints,
    matches: Ints,
    new: Flags,
    width: int,
) -> Floats:
    """[reading, `width`], with its own columns filled in."""
    stacks, _, shares, index = census
    evidence = np.zeros((len(path_starts) - 1, width))
    spine, products = np.empty((MAX_DEPTH + 1, 6), np.int64), np.empty(CONCEPTS)
    for sentence in range(len(starts) - 1):
        first, own = (
            starts[sentence],
            matches_between(matches, starts[sentence], starts[sentence + 1]),
        )
        for reading in range(reading_starts[sentence], reading_starts[sentence + 1]):
            path = paths[path_starts[reading] : path_starts[reading + 1]]
            events = _tell(stacks, states, path, word_keys, first, own, spine)
            for family in range(CONCEPTS):
                products[family] = 1.0
            for event in range(len(events)):
                family = events[event, 0]
                chance, seen = _UNSEEN[family], signed(1)
                for level in range(2, 2 + _LEVELS):
                    context = events[event, level]
                    at = position_of(index, short_key(context)) if context else -1
                    if at < 0:
                        break
                    chance *= shares[at]
                    if seen:  # What a context never had, no finer one had.
                        at = position_of(index, short_key(mix(context, events[event, 1])))
                        seen = signed(at >= 0)
                        chance += shares[at] if seen else 0.0
                    if level == 2 and _RELATIVE >> family & 1:
                        products[family] /= chance
                products[family] *= chance
                if not 1e-100 < products[family] < 1e100:
                    evidence[reading, family] += np.log(products[family])
                    products[family] = 1.0
            for family in range(CONCEPTS):
                evidence[reading, family] += np.log(products[family])
            for word in range(len(path)):
                copies = signed(stacks[states[path[word], STACK], _COPIES] != 0)
                evidence[reading, CONCEPTS] += states[path[word], MOVED]
                evidence[reading, CARRIER_COUNT] += 1 - copies
                evidence[reading, NEW_CARRIERS + copies] += new[first + word]
    return evidence


@kernel
def _most_events(states: Ints, path: Ints) -> int:
    concepts = 1
    for state in path:
        concepts += states[state, MOVED]
    return len(path) + concepts * (7 + _MOST_USUAL + 2 * _NEAREST_SIBLINGS)


@kernel
def _tell(
    stacks: Ints, states: Ints, path: Ints, word_keys: Ints, first: int, matches: Ints, spine: Ints
) -> Ints:
    """The events of a path that starts at word `first`. `spine` is room for the open concepts."""
    events = np.empty((_most_events(states, path), 2 + _LEVELS), np.int64)
    labels = np.empty(len(events), np.int64)  # Of the children of every open concept, in turn.
    count = listed = depth = signed(0)
    spine[0, _OWN] = spine[0, _FIRST_CHILD] = 0
    spine[0, _LAST_SAID] = spine[0, _BEFORE_THAT] = _EDGE
    spine[0, _START] = spine[0, _LAST_END] = first
    for word in range(first, first + len(path) + 1):
        state = kept = signed(-1)
        if word < first + len(path):
            state = signed(path[word - first])
            kept = signed(states[state, KEPT])
        while depth > kept:
            own, children = spine[depth, _OWN], labels[spine[depth, _FIRST_CHILD] : listed]
            count = _say(events, count, stacks, spine, depth, signed(FRAMES), signed(_EDGE))
            if stacks[own, _COPIES]:
                standing = _standing(matches, spine[depth, _START], word, stacks[own, _LABEL])
                count = _note(
                    events, count, signed(_KNOWN), standing, signed(_EDGE), stacks[own, _LABEL]
                )
            else:
                count = _tell_family(events, count, stacks[own], children)
            listed, depth = spine[depth, _FIRST_CHILD], depth - 1
            spine[max(depth, 0), _LAST_END] = word
        if state < 0:
            break
        below, opened = state, signed(states[state, MOVED])
        for level in range(depth + opened, depth, -1):
            spine[level, _OWN], below = states[below, STACK], signed(states[below, PARENT])
        for _ in range(opened):
            above, own = stacks[spine[depth, _OWN], _SYMBOL], spine[depth + 1, _OWN]
            count = _say(events, count, stacks, spine, depth, signed(FRAMES), stacks[own, _SYMBOL])
            before = labels[listed - 1] if listed > spine[depth, _FIRST_CHILD] else _EDGE
            outcome = stacks[own, _LABEL] + (spine[depth, _LAST_END] == word)
            count = _note(events, count, signed(_ORDER), outcome, above, before)
            labels[listed], listed, depth = stacks[own, _LABEL], listed + 1, depth + 1
            spine[depth, _START] = spine[depth, _LAST_END] = word
            spine[depth, _FIRST_CHILD] = listed
            spine[depth, _LAST_SAID] = spine[depth, _BEFORE_THAT] = _EDGE
        family = VALUES if stacks[spine[depth, _OWN], _COPIES] else CARRIERS
        count = _say(events, count, stacks, spine, depth, signed(family), word_keys[word])
    return events[:count]


@kernel
def _say(
    events: Ints, count: Whole, stacks: Ints, spine: Ints, depth: Whole, family: Whole, said: Whole
) -> int:
    """A concept's next word, child or end, after the two that came before it."""
    speaker = mix(signed(FRAMES), stacks[spine[depth, _OWN], _SYMBOL])
    events[count, 0], events[count, 1], events[count, 2], events[count, 3] = (
        family,
        said,
        _EDGE,
        speaker,
    )
    events[count, 4] = mix(speaker, spine[depth, _LAST_SAID])
    events[count, 5] = mix(events[count, 4], spine[depth, _BEFORE_THAT])
    spine[depth, _LAST_SAID], spine[depth, _BEFORE_THAT] = said, spine[depth, _LAST_SAID]
    return signed(count + 1)


@kernel
def _note(
    events: Ints, count: Whole, family: Whole, outcome: Whole, coarse: Whole, fine: Whole
) -> int:
    events[count, 0], events[count, 1], events[count, 2] = family, outcome, mix(family, coarse)
    events[count, 3] = mix(events[count, 2], fine) if fine else 0
    events[count, 4] = events[count, 5] = 0
    return signed(count + 1)


@kernel
def _tell_family(events: Ints, count: Whole, parent: Ints, children: Ints) -> int:
    """What can be said of a concept's children once they are all there."""
    symbol, whole, none = parent[_SYMBOL], signed(0), signed(0)
    for child, label in enumerate(children):
        whole += signed(mix(none, label))
        earlier = times = signed(0)
        for other in range(len(children)):
            times += children[other] == label
            earlier += children[other] == label and other < child
            if 0 < abs(other - child) <= _NEAREST_SIBLINGS:
                count = _note(events, count, signed(_PAIRS), label, symbol, children[other])
        if not earlier:
            count = _note(events, count, signed(_REPEATS), signed(min(times, 3)), label, symbol)
    for column in range(_USUAL, len(parent)):
        if parent[column]:
            there = signed(0)
            for label in children:
                there |= label == parent[column]
            count = _note(events, count, signed(_MISSING), there, mix(symbol, parent[column]), none)
    count = _note(
        events,
        count,
        signed(_ORDER),
        signed(_EDGE),
        symbol,
        children[-1] if len(children) else signed(_EDGE),
    )
    return _note(events, count, signed(_SETS), whole, symbol, none)


@kernel
def _standing(matches: Ints, first: Whole, last: Whole, label: Whole) -> int:
    """What the phrase lists say of exactly these words, as a value of this label and of others."""
    own = others = 0
    for match in range(len(matches)):
        if matches[match, FIRST] == first and matches[match, LAST] == last:
            source = matches[match, CLASS] & 7
            if source == NUMBER:
                others |= 1
            elif matches[match, CLASS] - source == label:
                own = max(own, 3 if source == LISTED else 1 + (source >= KNOWN + 2))
            elif source == LISTED or source > KNOWN:
                others |= 2
    return signed(4 * own + others)
