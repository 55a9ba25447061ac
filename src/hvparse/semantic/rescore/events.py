"""A reading told as events: what each concept says, and what its children are."""

import numpy as np

from hvparse.lattice.moves import KEPT, MOVED, PARENT, STACK
from hvparse.ml.hashing import Whole, mix
from hvparse.runtime.kernel import Ints, kernel, signed, subroutine
from hvparse.semantic.data.phrases import CLASS, FIRST, KNOWN, LAST, LISTED, NUMBER
from hvparse.trees.meaning import MAX_DEPTH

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
CARRIERS, VALUES, FRAMES, _ORDER, _SETS, PAIRS, _REPEATS, _MISSING, _KNOWN = range(len(FAMILIES))
# An event's row holds its family, its outcome, and its contexts, coarsest first; 0 ends them.
LEVELS = 4
# Columns of `Census.stacks`. The last ones are labels that it usually has as children.
SYMBOL, LABEL, COPIES, USUAL = range(4)
MOST_USUAL = 4
STACK_COLUMNS = USUAL + MOST_USUAL
_NEAREST_SIBLINGS = 4
# Columns of an open concept.
_OWN, _START, _FIRST_CHILD, _LAST_SAID, _BEFORE_THAT, _LAST_END = range(6)
_EDGE = 1


@kernel
def room_for(most: int) -> tuple[Ints, Ints, Ints]:
    """For events, for the labels of the open concepts' children, and for those concepts."""
    spine = np.empty((MAX_DEPTH + 1, 6), np.int64)
    return np.empty((most, 2 + LEVELS), np.int64), np.empty(most, np.int64), spine


@subroutine
def most_events(states: Ints, path: Ints) -> int:
    concepts = 1
    for state in path:
        concepts += states[state, MOVED]
    return len(path) + concepts * (7 + MOST_USUAL + 2 * _NEAREST_SIBLINGS)


@subroutine
def tell(
    stacks: Ints,
    states: Ints,
    path: Ints,
    word_keys: Ints,
    first: int,
    matches: Ints,
    room: tuple[Ints, Ints, Ints],
    whole: bool,
) -> int:
    """Write the events of a path that starts at word `first`, and return their number.

    Short of the `whole` story, it tells only what is said, which is all that novelty needs.
    """
    events, labels, spine = room
    count = listed = depth = 0
    spine[0, _OWN] = spine[0, _FIRST_CHILD] = 0
    spine[0, _LAST_SAID] = spine[0, _BEFORE_THAT] = _EDGE
    spine[0, _START] = spine[0, _LAST_END] = first
    for word in range(first, first + len(path) + 1):
        state = kept = -1
        if word < first + len(path):
            state = signed(path[word - first])
            kept = signed(states[state, KEPT])
        while depth > kept:
            own, children = spine[depth, _OWN], labels[spine[depth, _FIRST_CHILD] : listed]
            count = _say(events, count, stacks, spine, depth, FRAMES, _EDGE)
            if whole and stacks[own, COPIES]:
                standing = _standing(matches, spine[depth, _START], word, stacks[own, LABEL])
                count = _note(events, count, _KNOWN, standing, _EDGE, stacks[own, LABEL])
            elif whole:
                count = _tell_family(events, count, stacks[own], children)
            listed, depth = spine[depth, _FIRST_CHILD], depth - 1
            spine[max(depth, 0), _LAST_END] = word
        if state < 0:
            break
        below, opened = state, signed(states[state, MOVED])
        for level in range(depth + opened, depth, -1):
            spine[level, _OWN], below = states[below, STACK], signed(states[below, PARENT])
        for _ in range(opened):
            above, own = stacks[spine[depth, _OWN], SYMBOL], spine[depth + 1, _OWN]
            count = _say(events, count, stacks, spine, depth, FRAMES, stacks[own, SYMBOL])
            before = labels[listed - 1] if listed > spine[depth, _FIRST_CHILD] else _EDGE
            outcome = stacks[own, LABEL] + (spine[depth, _LAST_END] == word)
            if whole:
                count = _note(events, count, _ORDER, outcome, above, before)
            labels[listed], listed, depth = stacks[own, LABEL], listed + 1, depth + 1
            spine[depth, _START] = spine[depth, _LAST_END] = word
            spine[depth, _FIRST_CHILD] = listed
            spine[depth, _LAST_SAID] = spine[depth, _BEFORE_THAT] = _EDGE
        family = VALUES if stacks[spine[depth, _OWN], COPIES] else CARRIERS
        count = _say(events, count, stacks, spine, depth, family, word_keys[word])
    return count


@subroutine
def _say(
    events: Ints, count: int, stacks: Ints, spine: Ints, depth: int, family: int, said: int
) -> int:
    """A concept's next word, child or end, after the two that came before it."""
    speaker = mix(FRAMES, stacks[spine[depth, _OWN], SYMBOL])
    events[count, 0], events[count, 1] = family, said
    events[count, 2], events[count, 3] = _EDGE, speaker
    events[count, 4] = mix(speaker, spine[depth, _LAST_SAID])
    events[count, 5] = mix(events[count, 4], spine[depth, _BEFORE_THAT])
    spine[depth, _LAST_SAID], spine[depth, _BEFORE_THAT] = said, spine[depth, _LAST_SAID]
    return count + 1


@subroutine
def _note(events: Ints, count: int, family: int, outcome: int, coarse: Whole, fine: int) -> int:
    events[count, 0], events[count, 1], events[count, 2] = family, outcome, mix(family, coarse)
    events[count, 3] = mix(events[count, 2], fine) if fine else 0
    events[count, 4] = events[count, 5] = 0
    return count + 1


@subroutine
def _tell_family(events: Ints, count: int, parent: Ints, children: Ints) -> int:
    """What can be said of a concept's children once they are all there."""
    symbol, whole = parent[SYMBOL], 0
    for child, label in enumerate(children):
        whole += signed(mix(0, label))
        earlier = times = 0
        for other in range(len(children)):
            times += children[other] == label
            earlier += children[other] == label and other < child
            if 0 < abs(other - child) <= _NEAREST_SIBLINGS:
                count = _note(events, count, PAIRS, label, symbol, children[other])
        if not earlier:
            count = _note(events, count, _REPEATS, min(times, 3), label, symbol)
    for column in range(USUAL, len(parent)):
        if parent[column]:
            there = 0
            for label in children:
                there |= label == parent[column]
            count = _note(events, count, _MISSING, there, mix(symbol, parent[column]), 0)
    count = _note(events, count, _ORDER, _EDGE, symbol, children[-1] if len(children) else _EDGE)
    return _note(events, count, _SETS, whole, symbol, 0)


@subroutine
def _standing(matches: Ints, first: int, last: int, label: int) -> int:
    """What the phrase lists say of exactly these words, as a value of this label and of others."""
    own = others = 0
    for match in range(len(matches)):
        around = matches[match, FIRST] <= first and last <= matches[match, LAST]
        if around and matches[match, LAST] - matches[match, FIRST] > last - first:
            others |= 4 * (matches[match, CLASS] & 7 == LISTED)  # Only part of an entry.
        elif matches[match, FIRST] == first and matches[match, LAST] == last:
            source = matches[match, CLASS] & 7
            if source == NUMBER:
                others |= 1
            elif matches[match, CLASS] - source == label:
                own = max(own, 3 if source == LISTED else 1 + (source >= KNOWN + 2))
            elif source == LISTED or source > KNOWN:
                others |= 2
    return 8 * own + others
