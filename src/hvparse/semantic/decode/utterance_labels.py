"""Adding the labels of the whole utterance, which the lattice lacks, to its k-best parses.

The labels are independent of each other and of the path:

    P(parse, labels) = P(parse) Π P(label) Π (1 - P(label that is absent))

Each label gets a bracket that has no word of its own, and the offsets of the whole text.
"""

from typing import NamedTuple

import numpy as np

from hvparse.lattice.parses import (
    BRACKET_STACK,
    END,
    FIRST_WORD,
    LAST_WORD,
    START,
    BeamSettings,
    Parses,
)
from hvparse.ml.hashing import mix
from hvparse.runtime.kernel import Flags, Floats, Ints, kernel, signed
from hvparse.semantic.crf.classifier import RootClassifier
from hvparse.semantic.data.roots import root_stacks
from hvparse.semantic.data.symbols import OUT_OF_SCOPE, Inventory

# Columns of `UtteranceLabels.labels`.
LABEL_STACK, LABEL_CLASS, LABEL_STATE = range(3)


class UtteranceLabels(NamedTuple):
    labels: Ints
    """[label, (its stack, its class in the root classifier, the state that would push it)]"""
    empty_stack: int
    """The out-of-scope stack, if no example was empty and so it needs a label with it; or -1."""

    @classmethod
    def of(cls, classifier: RootClassifier | None, inventory: Inventory) -> "UtteranceLabels":
        if classifier is None:
            return cls(np.empty((0, 3), np.int64), -1)
        stacks = dict(root_stacks(inventory))
        rows = [
            (stacks[label], number, inventory.stacks.state(stacks[label], 0))
            for number, label in enumerate(classifier.labels)
            if label in classifier.utterance_labels and label in stacks
        ]
        empty_stack = -1 if classifier.may_be_empty else stacks.get(OUT_OF_SCOPE.label, -1)
        return cls(np.array(rows, np.int64).reshape(-1, 3), empty_stack)


@kernel
def with_utterance_labels(
    parses: Parses,
    table: UtteranceLabels,
    log_probabilities: Floats,
    transitions: Floats,
    starts: Ints,
    offsets: Ints,
    settings: BeamSettings,
) -> Parses:
    """`log_probabilities` is [sentence, class]. A label whose push is impossible is left out."""
    labels = table.labels
    room = (len(starts) - 1) * settings.paths
    sources = np.empty(room, np.int64)
    chosen = np.empty((room, len(labels)), np.bool_)
    probabilities = np.empty(room)
    parse_starts = np.zeros(len(starts), np.int64)
    count = 0
    for sentence in range(len(starts) - 1):
        marginals = np.zeros(len(labels))
        for label in range(len(labels)):
            if transitions[0, labels[label, LABEL_STATE]] > -np.inf:
                marginals[label] = np.exp(log_probabilities[sentence, labels[label, LABEL_CLASS]])
        sets, set_probabilities = likeliest_sets(marginals, settings.paths + 1)
        # Each parse goes through the sets in order, so the best pair left is one of their next.
        first = parses.starts[sentence]
        next_sets = np.zeros(parses.starts[sentence + 1] - first, np.int64)
        least = 0.0
        while count < parse_starts[sentence] + settings.paths:
            best = -1
            highest = least
            for parse in range(len(next_sets)):
                if next_sets[parse] < len(sets):
                    joint = (
                        parses.probabilities[first + parse] * set_probabilities[next_sets[parse]]
                    )
                    if joint > highest:
                        best = parse
                        highest = joint
            if best < 0:
                break
            is_empty = _holds_only(parses, first + best, table.empty_stack)
            for label in range(len(labels)):
                chosen[count, label] = sets[next_sets[best], label]
                is_empty &= not chosen[count, label]
            next_sets[best] += 1
            if not is_empty:
                sources[count] = first + best
                probabilities[count] = highest
                least = max(least, highest * np.exp(-settings.worst))
                count += 1
        parse_starts[sentence + 1] = count
    return _labelled(parses, labels, parse_starts, sources, chosen, probabilities, starts, offsets)


@kernel
def likeliest_sets(marginals: Floats, most: int) -> tuple[Flags, Floats]:
    """The `most` probable sets [set, label] of independent labels, and their probabilities.

    They are found a label at a time, by merging the best sets that have it with those that do not.
    """
    sets = np.zeros((2, most, len(marginals)), np.bool_)
    probabilities = np.ones((2, most))
    count = 1
    for label in range(len(marginals)):
        old = label % 2
        new = 1 - old
        with_it = without = 0
        for rank in range(min(2 * count, most)):
            present = probabilities[old, with_it] * marginals[label] if with_it < count else -1.0
            absent = (
                probabilities[old, without] * (1 - marginals[label]) if without < count else -1.0
            )
            source = with_it if present > absent else without
            for earlier in range(label):
                sets[new, rank, earlier] = sets[old, source, earlier]
            sets[new, rank, label] = present > absent
            probabilities[new, rank] = max(present, absent)
            with_it += present > absent
            without += present <= absent
        count = min(2 * count, most)
    return sets[len(marginals) % 2, :count], probabilities[len(marginals) % 2, :count]


@kernel
def _holds_only(parses: Parses, parse: int, stack: int) -> bool:
    for bracket in range(parses.bracket_starts[parse], parses.bracket_starts[parse + 1]):
        if parses.brackets[bracket, BRACKET_STACK] != stack:
            return False
    return True


@kernel
def _labelled(
    parses: Parses,
    labels: Ints,
    parse_starts: Ints,
    sources: Ints,
    chosen: Flags,
    probabilities: Floats,
    starts: Ints,
    offsets: Ints,
) -> Parses:
    """Copies of the parses at `sources`, with their `chosen` [parse, label] labels."""
    count = parse_starts[-1]
    path_starts = np.zeros(count + 1, np.int64)
    bracket_starts = np.zeros(count + 1, np.int64)
    for parse in range(count):
        source = sources[parse]
        words = parses.path_starts[source + 1] - parses.path_starts[source]
        path_starts[parse + 1] = path_starts[parse] + words
        concepts = parses.bracket_starts[source + 1] - parses.bracket_starts[source]
        for label in range(len(labels)):
            concepts += chosen[parse, label]
        bracket_starts[parse + 1] = bracket_starts[parse] + concepts
    keys = np.empty((count, 2), np.int64)
    paths = np.empty(path_starts[-1], np.int32)
    brackets = np.empty((bracket_starts[-1], parses.brackets.shape[1]), np.int32)
    for sentence in range(len(starts) - 1):
        for parse in range(parse_starts[sentence], parse_starts[sentence + 1]):
            source = sources[parse]
            for word in range(path_starts[parse + 1] - path_starts[parse]):
                paths[path_starts[parse] + word] = parses.paths[parses.path_starts[source] + word]
            at = bracket_starts[parse]
            key = 0
            for label in range(len(labels)):
                if chosen[parse, label]:
                    brackets[at, BRACKET_STACK] = labels[label, LABEL_STACK]
                    brackets[at, FIRST_WORD] = brackets[at, LAST_WORD] = 0
                    brackets[at, START] = offsets[0, starts[sentence]]
                    brackets[at, END] = offsets[1, starts[sentence + 1] - 1]
                    key = signed(mix(key, labels[label, LABEL_STACK]))
                    at += 1
            for bracket in range(parses.bracket_starts[source], parses.bracket_starts[source + 1]):
                for column in range(brackets.shape[1]):
                    brackets[at, column] = parses.brackets[bracket, column]
                at += 1
            for column in range(2):
                keys[parse, column] = parses.keys[source, column] + key
    return Parses(
        parse_starts, probabilities[:count], keys, path_starts, paths, bracket_starts, brackets
    )
