"""The decoder: from transitions and emissions to each sentence's n-best parses.

It runs beam search, takes the k best paths, and merges those that give the same meaning, which
it tells by a hash of their brackets:

    P(parse) = sum over its listed paths of exp(score(path)) / Z,

where Z sums over every path in the beam.
"""

from typing import NamedTuple

import numpy as np

from hvparse.lattice.k_best import best_paths
from hvparse.lattice.moves import COLUMN, KEPT, MOVED, PARENT, STACK, Lattice
from hvparse.lattice.trellis import beam_search, forward_scores
from hvparse.ml.hashing import mix
from hvparse.runtime.kernel import Floats, Ints, kernel, signed, subroutine
from hvparse.trees.meaning import MAX_DEPTH

# Columns of `decode`'s `stack_flags`.
COPIES_WORDS = 0  # The stack takes a value from its words, so other words make another meaning.
MERGEABLE = 1  # Other paths may give the same concept, and only building the meaning can tell.
# Columns of `Parses.keys`: a hash of the meaning, and of that without its mergeable concepts.
MEANING_KEY, COARSE_KEY = range(2)
# Columns of a bracket.
BRACKET_STACK, FIRST_WORD, LAST_WORD, START, END = range(5)
# Columns of a concept that is still open: where it began, and the two keys of what it holds so far.
_OPENED_AT, _KEY, _COARSE_KEY = range(3)


class BeamSettings(NamedTuple):
    beam: float
    """How far behind the best a path may fall on the way, in nats."""
    worst: float
    """The most slack that a whole path may have, to be listed."""
    paths: int
    """The k of the k-best paths."""


class Parses(NamedTuple):
    """By sentence, and then in the order of their best paths."""

    starts: Ints
    """[sentence + 1]"""
    probabilities: Floats
    """[parse]: summed over its listed paths."""
    keys: Ints
    """[parse, column]"""
    path_starts: Ints
    """[parse + 1]"""
    paths: Ints
    """[word]: the states of each parse's best path."""
    bracket_starts: Ints
    """[parse + 1]"""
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
    stack_flags: Ints,
    ordered: bool,
    beam_settings: BeamSettings,
) -> Parses:
    """Equal words have equal `word_keys`. `offsets` is [2, word], `stack_flags` [stack, 2]."""
    count = len(word_starts) - 1
    parses = add_parses(
        room_for_parses(count, beam_settings.paths),
        0,
        count,
        lattice,
        transitions,
        emissions,
        columns,
        word_keys,
        offsets,
        word_starts,
        stack_flags,
        ordered,
        beam_settings,
    )
    return without_spare_room(parses)


@kernel
def room_for_parses(sentences: int, most_paths: int) -> Parses:
    """For `add_parses` to fill. Its paths and brackets grow as needed."""
    room = sentences * most_paths
    starts = np.empty(sentences + 1, np.int64)
    path_starts = np.empty(room + 1, np.int64)
    bracket_starts = np.empty(room + 1, np.int64)
    starts[0] = path_starts[0] = bracket_starts[0] = 0
    return Parses(
        starts,
        np.empty(room),
        np.empty((room, 2), np.int64),
        path_starts,
        np.empty(0, np.int32),
        bracket_starts,
        np.empty((0, 5), np.int32),
    )


@kernel
def without_spare_room(parses: Parses) -> Parses:
    found = parses.starts[-1]
    return Parses(
        parses.starts,
        parses.probabilities[:found],
        parses.keys[:found],
        parses.path_starts[: found + 1],
        parses.paths[: parses.path_starts[found]],
        parses.bracket_starts[: found + 1],
        parses.brackets[: parses.bracket_starts[found]],
    )


@kernel
def add_parses(
    parses: Parses,
    first_sentence: int,
    last_sentence: int,
    lattice: Lattice,
    transitions: Floats,
    emissions: Floats,
    columns: Floats,
    word_keys: Ints,
    offsets: Ints,
    word_starts: Ints,
    stack_flags: Ints,
    ordered: bool,
    beam_settings: BeamSettings,
) -> Parses:
    """`decode` for the next few sentences of a batch. The `emissions` are theirs alone."""
    starts, probabilities, keys, path_starts, flat_states, bracket_starts, brackets = parses
    best_states = flat_states.reshape(len(flat_states), 1)
    no_gold = np.empty(0)
    open_concepts = np.empty((MAX_DEPTH + 1, 3), np.int64)
    origin = word_starts[first_sentence]
    found = starts[first_sentence]
    for sentence in range(first_sentence, last_sentence):
        first = word_starts[sentence]
        last = word_starts[sentence + 1]
        trellis = beam_search(
            lattice,
            transitions,
            emissions[first - origin : last - origin],
            columns[first:last],
            beam_settings.beam,
            no_gold,
        )
        paths, slacks = best_paths(trellis, beam_settings.paths, beam_settings.worst)
        log_z = forward_scores(trellis)[0]
        opened = 0
        for path in range(len(paths)):
            for word in range(last - first):
                opened += lattice.states[paths[path, word], MOVED]
        brackets = _with_room(brackets, bracket_starts[found], opened)
        best_states = _with_room(best_states, path_starts[found], len(paths) * (last - first))
        for path in range(len(paths)):
            end = _read_brackets(
                lattice.states,
                paths[path],
                word_keys[first:last],
                stack_flags,
                ordered,
                open_concepts,
                brackets,
                bracket_starts[found],
            )
            keys[found, MEANING_KEY] = open_concepts[0, _KEY]
            keys[found, COARSE_KEY] = open_concepts[0, _COARSE_KEY]
            probabilities[found] = 0.0
            same = starts[sentence]  # The first parse with this meaning.
            while keys[same, MEANING_KEY] != keys[found, MEANING_KEY]:
                same += 1
            probabilities[same] += np.exp(-slacks[path] - log_z)
            if same == found:
                for bracket in range(bracket_starts[found], end):
                    brackets[bracket, START] = offsets[0, first + brackets[bracket, FIRST_WORD]]
                    brackets[bracket, END] = offsets[1, first + brackets[bracket, LAST_WORD] - 1]
                for word in range(last - first):
                    best_states[path_starts[found] + word, 0] = paths[path, word]
                found += 1
                path_starts[found] = path_starts[same] + last - first
                bracket_starts[found] = end
        starts[sentence + 1] = found
    flat_states = best_states.reshape(len(best_states))
    return Parses(starts, probabilities, keys, path_starts, flat_states, bracket_starts, brackets)


@kernel
def _with_room(rows: Ints, used: int, more: int) -> Ints:
    """`rows`, or a larger copy if `more` would not fit after the `used` ones."""
    if used + more <= len(rows):
        return rows
    larger = np.empty((2 * (used + more), rows.shape[1]), np.int32)
    for row in range(used):
        for column in range(rows.shape[1]):
            larger[row, column] = rows[row, column]
    return larger


@subroutine
def _read_brackets(
    states: Ints,
    path: Ints,
    word_keys: Ints,
    stack_flags: Ints,
    ordered: bool,
    open_concepts: Ints,
    brackets: Ints,
    end: int,
) -> int:
    """Write a path's brackets from row `end`, and return where they stop.

    `open_concepts` is [depth, 3]. The two keys of the whole meaning are left at depth 0.
    """
    open_concepts[0, _KEY] = open_concepts[0, _COARSE_KEY] = 0
    state = depth = 0
    for word in range(len(path) + 1):
        kept = signed(states[path[word], KEPT]) if word < len(path) else 0
        while depth > kept:
            stack = signed(states[state, STACK])
            brackets[end, BRACKET_STACK] = stack
            brackets[end, FIRST_WORD] = open_concepts[depth, _OPENED_AT]
            brackets[end, LAST_WORD] = word
            last_key = _KEY if stack_flags[stack, MERGEABLE] else _COARSE_KEY
            for column in range(_KEY, last_key + 1):
                # Mixed twice, as keys get summed.
                key = mix(mix(open_concepts[depth, column], stack), depth)
                siblings = open_concepts[depth - 1, column]
                open_concepts[depth - 1, column] = mix(siblings, key) if ordered else siblings + key
            state = signed(states[state, PARENT])
            depth -= 1
            end += 1
        if word < len(path):
            state = signed(path[word])
            for _ in range(states[state, MOVED]):
                depth += 1
                open_concepts[depth, _OPENED_AT] = word
                open_concepts[depth, _KEY] = open_concepts[depth, _COARSE_KEY] = 0
            if stack_flags[states[state, STACK], COPIES_WORDS]:
                for column in range(_KEY, _COARSE_KEY + 1):
                    key = open_concepts[depth, column]
                    open_concepts[depth, column] = mix(key, word_keys[word])
    return end


@kernel
def path_scores(
    states: Ints, transitions: Floats, columns: Floats, word_starts: Ints, parses: Parses
) -> Floats:
    """[parse]: what its best path gets from these `transitions` and `columns`."""
    scores = np.zeros(len(parses.probabilities))
    for sentence in range(len(word_starts) - 1):
        for parse in range(parses.starts[sentence], parses.starts[sentence + 1]):
            path = parses.paths[parses.path_starts[parse] : parses.path_starts[parse + 1]]
            for word in range(len(path)):
                state = path[word]
                kept = signed(states[state, KEPT])
                moved = signed(states[state, MOVED])
                is_last = word + 1 == len(path)
                left = kept + moved + 1 if is_last else signed(states[path[word + 1], KEPT])
                scores[parse] += transitions[0, state] + transitions[1, state - kept + left]
                scores[parse] += columns[word_starts[sentence] + word, states[state, COLUMN]]
    return scores
