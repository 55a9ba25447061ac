"""From scores to ranked readings: paths merged by what they mean."""

from typing import NamedTuple

import numpy as np

from hvparse.lattice.k_best import best_paths
from hvparse.lattice.moves import COLUMN, KEPT, MOVED, PARENT, STACK, Lattice
from hvparse.lattice.trellis import forward_scores, search
from hvparse.ml.hashing import mix
from hvparse.runtime.kernel import Floats, Ints, kernel, signed, subroutine
from hvparse.trees.meaning import MAX_DEPTH

# Columns of `decode`'s wordings: whether a stack's words tell its readings apart, and whether
# it could give the same concept in another way, so that only building the meaning can tell.
WORDED, ROUNDABOUT = range(2)
# Columns of a bracket.
BRACKET_STACK, FIRST_WORD, LAST_WORD, START, END = range(5)


class BeamSettings(NamedTuple):
    beam: float
    """How far behind the best a path may fall on the way, in nats."""
    worst: float
    """How far behind it may end, to be listed."""
    paths: int
    """The most that are listed."""


class Parses(NamedTuple):
    """By sentence, and then in the order of their best paths."""

    starts: Ints
    """[sentence + 1]"""
    probabilities: Floats
    """[reading]: summed over its listed paths."""
    keys: Ints
    """[reading, 2]: of its meaning; and of that without its `ROUNDABOUT` concepts."""
    path_starts: Ints
    """[reading + 1]"""
    paths: Ints
    """[word]: the states of each reading's best path."""
    bracket_starts: Ints
    """[reading + 1]"""
    brackets: Ints
    """[concept, 5] of those paths, children first: a stack, its words, and its offsets."""


@kernel
def decode(
    lattice: Lattice,
    transitions: Floats,
    emissions: Floats,
    columns: Floats,
    word_keys: Ints,
    offsets: Ints,
    word_starts: Ints,
    wordings: Ints,
    ordered: bool,
    beam_settings: BeamSettings,
) -> Parses:
    """Equal words have equal `word_keys`. `offsets` is [2, word], and `wordings` [stack, 2]."""
    (beam, worst, most_paths), no_aims = beam_settings, np.empty(0)
    room = (len(word_starts) - 1) * most_paths
    starts, bracket_starts = np.zeros(len(word_starts), np.int64), np.zeros(room + 1, np.int64)
    probabilities, keys = np.empty(room), np.empty((room, 2), np.int64)
    path_starts, scratch = np.zeros(room + 1, np.int64), np.empty((MAX_DEPTH + 1, 3), np.int64)
    brackets: Ints = np.empty((0, 5), np.int32)
    chosen: Ints = np.empty((0, 1), np.int32)
    found = 0
    for sentence in range(len(word_starts) - 1):
        first, last = word_starts[sentence], word_starts[sentence + 1]
        trellis = search(
            lattice, transitions, emissions[first:last], columns[first:last], beam, no_aims
        )
        paths, slacks = best_paths(trellis, most_paths, worst)
        log_total = forward_scores(trellis)[0]
        opened = 0
        for path in range(len(paths)):
            for word in range(last - first):
                opened += lattice.states[paths[path, word], MOVED]
        brackets = _with_room(brackets, bracket_starts[found], opened)
        chosen = _with_room(chosen, path_starts[found], len(paths) * (last - first))
        for path in range(len(paths)):
            end = _read(
                lattice.states,
                paths[path],
                word_keys[first:last],
                wordings,
                ordered,
                scratch,
                brackets,
                bracket_starts[found],
            )
            keys[found, 0], keys[found, 1], probabilities[found] = scratch[0, 1], scratch[0, 2], 0.0
            twin = starts[sentence]
            while keys[twin, 0] != keys[found, 0]:
                twin += 1
            probabilities[twin] += np.exp(-slacks[path] - log_total)
            if twin == found:
                for bracket in range(bracket_starts[found], end):
                    brackets[bracket, START] = offsets[0, first + brackets[bracket, FIRST_WORD]]
                    brackets[bracket, END] = offsets[1, first + brackets[bracket, LAST_WORD] - 1]
                for word in range(last - first):
                    chosen[path_starts[found] + word, 0] = paths[path, word]
                found += 1
                path_starts[found], bracket_starts[found] = path_starts[twin] + last - first, end
        starts[sentence + 1] = found
    return Parses(
        starts,
        probabilities[:found],
        keys[:found],
        path_starts[: found + 1],
        chosen[: path_starts[found]].reshape(-1),
        bracket_starts[: found + 1],
        brackets[: bracket_starts[found]],
    )


@kernel
def _with_room(rows: Ints, used: int, more: int) -> Ints:
    if used + more <= len(rows):
        return rows
    larger = np.empty((2 * (used + more), rows.shape[1]), np.int32)
    for row in range(used):
        for column in range(rows.shape[1]):
            larger[row, column] = rows[row, column]
    return larger


@subroutine
def _read(
    states: Ints,
    path: Ints,
    word_keys: Ints,
    wordings: Ints,
    ordered: bool,
    open_concepts: Ints,
    brackets: Ints,
    end: int,
) -> int:
    """Write a path's brackets from row `end`, and return where they stop.

    `open_concepts` is [depth, (first word, key, key)]; the meaning's keys are left at depth 0.
    """
    open_concepts[0, 1] = open_concepts[0, 2] = 0
    state = depth = 0
    for word in range(len(path) + 1):
        kept = signed(states[path[word], KEPT]) if word < len(path) else 0
        while depth > kept:
            stack = signed(states[state, STACK])
            brackets[end, BRACKET_STACK] = stack
            brackets[end, FIRST_WORD], brackets[end, LAST_WORD] = open_concepts[depth, 0], word
            for column in range(1, 3 - wordings[stack, ROUNDABOUT]):
                # Mixed twice, as keys get summed.
                key = mix(mix(open_concepts[depth, column], stack), depth)
                siblings = open_concepts[depth - 1, column]
                open_concepts[depth - 1, column] = mix(siblings, key) if ordered else siblings + key
            state, depth, end = signed(states[state, PARENT]), depth - 1, end + 1
        if word < len(path):
            state = signed(path[word])
            for _ in range(states[state, MOVED]):
                depth += 1
                open_concepts[depth, 0] = word
                open_concepts[depth, 1] = open_concepts[depth, 2] = 0
            for column in range(1, 1 + 2 * wordings[states[state, STACK], WORDED]):
                open_concepts[depth, column] = mix(open_concepts[depth, column], word_keys[word])
    return end


@kernel
def path_scores(
    states: Ints, transitions: Floats, columns: Floats, word_starts: Ints, parses: Parses
) -> Floats:
    """[reading]: what its best path gets from these `steps` and `columns`."""
    scores = np.zeros(len(parses.probabilities))
    for sentence in range(len(word_starts) - 1):
        for parse in range(parses.starts[sentence], parses.starts[sentence + 1]):
            path = parses.paths[parses.path_starts[parse] : parses.path_starts[parse + 1]]
            for word, state in enumerate(path):
                kept, moved = signed(states[state, KEPT]), signed(states[state, MOVED])
                is_last = word + 1 == len(path)
                left = kept + moved + 1 if is_last else signed(states[path[word + 1], KEPT])
                scores[parse] += transitions[0, state] + transitions[1, state - kept + left]
                scores[parse] += columns[word_starts[sentence] + word, states[state, COLUMN]]
    return scores
