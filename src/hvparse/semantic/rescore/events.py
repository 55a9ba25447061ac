"""A parse as the events of a generative model, whose counts give the reranker its features.

Each concept generates its words and children from left to right, each given the two before it, as
in a trigram model. When it closes, it generates facts about its children as a whole, which a stack
cannot see. An event has a family, an outcome, and a chain of contexts to back off through.
"""

import numpy as np

from hvparse.lattice.moves import KEPT, MOVED, PARENT, STACK
from hvparse.ml.hashing import Whole, mix
from hvparse.runtime.kernel import Ints, kernel, signed, subroutine
from hvparse.semantic.data.phrases import CLASS, FIRST, KNOWN, LAST, LISTED, NUMBER, SOURCE_MASK
from hvparse.trees.meaning import MAX_DEPTH

# The families of events. They are part of the stored keys, so their numbers are fixed.
CARRIER_WORDS = 0  # A word outside any copied value.
VALUE_WORDS = 1
SLOTS_IN_CONTEXT = 2  # A child, or the end of a concept, among that concept's words.
SIBLING_ORDER = 3
SIBLING_SETS = 4
SIBLING_PAIRS = 5
REPEATED_SLOTS = 6
MISSING_SLOTS = 7
KNOWN_VALUES = 8
FAMILIES = 9

# Columns of an event. Its contexts come coarsest first, and a zero ends them.
FAMILY, OUTCOME, COARSEST = range(3)
LEVELS = 4
EVENT_COLUMNS = COARSEST + LEVELS

# Columns of `CountFeatures.stacks`. The last ones are the labels of its usual children.
SYMBOL, LABEL, COPIES, USUAL_CHILD = range(4)
MOST_USUAL_CHILDREN = 4
STACK_COLUMNS = USUAL_CHILD + MOST_USUAL_CHILDREN

# Columns of an open concept.
_STACK, _START, _FIRST_CHILD, _PREVIOUS, _BEFORE_PREVIOUS, _LAST_CHILD_END = range(6)
_BOUNDARY = 1  # The start or end of a sequence, as an outcome or a context.
_NEAREST_SIBLINGS = 4

Workspace = tuple[Ints, Ints, Ints]
"""Room for events, for the labels of the open concepts' children, and for those concepts."""


@kernel
def new_workspace(most: int) -> Workspace:
    events = np.empty((most, EVENT_COLUMNS), np.int64)
    child_labels = np.empty(most, np.int64)
    open_concepts = np.empty((MAX_DEPTH + 1, _LAST_CHILD_END + 1), np.int64)
    return events, child_labels, open_concepts


@subroutine
def most_events(states: Ints, path: Ints) -> int:
    concepts = 1
    for state in path:
        concepts += states[state, MOVED]
    return len(path) + concepts * (7 + MOST_USUAL_CHILDREN + 2 * _NEAREST_SIBLINGS)


@subroutine
def write_events(
    stacks: Ints,
    states: Ints,
    path: Ints,
    word_keys: Ints,
    first: int,
    matches: Ints,
    workspace: Workspace,
    all_families: bool,
) -> int:
    """Write the events of a path that starts at word `first`, and return their number.

    Without `all_families` it writes only the trigram events, which are all that novelty needs.
    """
    events, child_labels, concepts = workspace
    count = labels_used = depth = 0
    _open(concepts, 0, first, 0)
    concepts[0, _STACK] = 0
    for word in range(first, first + len(path) + 1):
        state = kept = -1  # After the last word, everything closes.
        if word < first + len(path):
            state = signed(path[word - first])
            kept = signed(states[state, KEPT])

        while depth > kept:
            stack = concepts[depth, _STACK]
            label = stacks[stack, LABEL]
            count = _add_trigram(
                events, count, stacks, concepts, depth, SLOTS_IN_CONTEXT, _BOUNDARY
            )
            if all_families and stacks[stack, COPIES]:
                status = _phrase_status(matches, concepts[depth, _START], word, label)
                count = _add_event(events, count, KNOWN_VALUES, status, _BOUNDARY, label)
            elif all_families:
                children = child_labels[concepts[depth, _FIRST_CHILD] : labels_used]
                count = _add_sibling_events(events, count, stacks[stack], children)
            labels_used = concepts[depth, _FIRST_CHILD]
            depth -= 1
            concepts[max(depth, 0), _LAST_CHILD_END] = word
        if state < 0:
            break

        pushed = signed(states[state, MOVED])
        below = state
        for level in range(depth + pushed, depth, -1):
            concepts[level, _STACK] = states[below, STACK]
            below = signed(states[below, PARENT])
        for _ in range(pushed):
            parent_symbol = stacks[concepts[depth, _STACK], SYMBOL]
            stack = concepts[depth + 1, _STACK]
            symbol = stacks[stack, SYMBOL]
            count = _add_trigram(events, count, stacks, concepts, depth, SLOTS_IN_CONTEXT, symbol)
            if all_families:
                has_sibling = labels_used > concepts[depth, _FIRST_CHILD]
                sibling = child_labels[labels_used - 1] if has_sibling else _BOUNDARY
                adjacent = concepts[depth, _LAST_CHILD_END] == word
                outcome = stacks[stack, LABEL] + adjacent
                count = _add_event(events, count, SIBLING_ORDER, outcome, parent_symbol, sibling)
            child_labels[labels_used] = stacks[stack, LABEL]
            labels_used += 1
            depth += 1
            _open(concepts, depth, word, labels_used)

        family = VALUE_WORDS if stacks[concepts[depth, _STACK], COPIES] else CARRIER_WORDS
        count = _add_trigram(events, count, stacks, concepts, depth, family, word_keys[word])
    return count


@subroutine
def _open(concepts: Ints, depth: int, word: int, labels_used: int) -> None:
    concepts[depth, _START] = concepts[depth, _LAST_CHILD_END] = word
    concepts[depth, _FIRST_CHILD] = labels_used
    concepts[depth, _PREVIOUS] = concepts[depth, _BEFORE_PREVIOUS] = _BOUNDARY


@subroutine
def _add_trigram(
    events: Ints, count: int, stacks: Ints, concepts: Ints, depth: int, family: int, outcome: int
) -> int:
    """A concept's next word, child or end, given the two that came before it."""
    given_concept = mix(SLOTS_IN_CONTEXT, stacks[concepts[depth, _STACK], SYMBOL])
    given_previous = mix(given_concept, concepts[depth, _PREVIOUS])
    events[count, FAMILY] = family
    events[count, OUTCOME] = outcome
    events[count, COARSEST] = _BOUNDARY
    events[count, COARSEST + 1] = given_concept
    events[count, COARSEST + 2] = given_previous
    events[count, COARSEST + 3] = mix(given_previous, concepts[depth, _BEFORE_PREVIOUS])
    concepts[depth, _BEFORE_PREVIOUS] = concepts[depth, _PREVIOUS]
    concepts[depth, _PREVIOUS] = outcome
    return count + 1


@subroutine
def _add_event(
    events: Ints, count: int, family: int, outcome: int, coarse: Whole, fine: int
) -> int:
    """With one context, or with two unless `fine` is zero."""
    events[count, FAMILY] = family
    events[count, OUTCOME] = outcome
    events[count, COARSEST] = mix(family, coarse)
    events[count, COARSEST + 1] = mix(events[count, COARSEST], fine) if fine else 0
    events[count, COARSEST + 2] = events[count, COARSEST + 3] = 0
    return count + 1


@subroutine
def _add_sibling_events(events: Ints, count: int, parent: Ints, children: Ints) -> int:
    """For a concept that closes, given its row of `stacks` and the labels of its `children`."""
    symbol = parent[SYMBOL]
    set_key = 0
    for child, label in enumerate(children):
        set_key += signed(mix(0, label))
        earlier = times = 0
        for other in range(len(children)):
            times += children[other] == label
            earlier += children[other] == label and other < child
            if 0 < abs(other - child) <= _NEAREST_SIBLINGS:
                count = _add_event(events, count, SIBLING_PAIRS, label, symbol, children[other])
        if not earlier:
            count = _add_event(events, count, REPEATED_SLOTS, min(times, 3), label, symbol)
    for column in range(USUAL_CHILD, len(parent)):
        if parent[column]:
            present = 0
            for label in children:
                present |= label == parent[column]
            context = mix(symbol, parent[column])
            count = _add_event(events, count, MISSING_SLOTS, present, context, 0)
    last_child = children[-1] if len(children) else _BOUNDARY
    count = _add_event(events, count, SIBLING_ORDER, _BOUNDARY, symbol, last_child)
    return _add_event(events, count, SIBLING_SETS, set_key, symbol, 0)


@subroutine
def _phrase_status(matches: Ints, first: int, last: int, label: int) -> int:
    """What the phrase lists say of exactly these words: 8 * `as_own` + `as_other`.

    As a value of this label they are unknown (0), known (1), usually that (2) or listed (3).
    `as_other` has a bit each for a number, another label's value, and part of a longer entry.
    """
    as_own = as_other = 0
    for match in range(len(matches)):
        source = matches[match, CLASS] & SOURCE_MASK
        around = matches[match, FIRST] <= first and last <= matches[match, LAST]
        if around and matches[match, LAST] - matches[match, FIRST] > last - first:
            as_other |= 4 * (source == LISTED)
        elif around:
            if source == NUMBER:
                as_other |= 1
            elif matches[match, CLASS] - source == label:
                as_own = max(as_own, 3 if source == LISTED else 1 + (source >= KNOWN + 2))
            elif source == LISTED or source > KNOWN:
                as_other |= 2
    return 8 * as_own + as_other
