"""From word and step weights to ranked readings: paths merged by what they mean."""

from typing import NamedTuple

import numpy as np

from hvparse.lattice.forward_backward import forward
from hvparse.lattice.graph import Graph
from hvparse.lattice.k_best import best_paths
from hvparse.lattice.stacks import EMPTY
from hvparse.trees.hashing import mix
from hvparse.work.kernel import Flags, Floats, Ints, kernel

# Probabilities are summed over the best paths until these cover this share of all, or number this.
_COVERAGE = 0.98
_PATHS = 24
_WORTH_SUMMING = 0.01  # A reading less likely than this is only ever an alternative.
_PATHS_AN_ALTERNATIVE = 24


class Lattice(NamedTuple):
    """The free graph, a model's step weights, and what tells one meaning from another."""

    graph: Graph
    step_weights: Floats
    """[2, state]: for pushes, then for pops."""
    column_of_state: Ints
    stack_of_state: Ints
    kept_of_state: Ints
    parents: Ints
    depths: Ints
    copies: Flags
    """[stack]: whether its words are part of the meaning."""
    ordered: bool
    roles: Ints
    """[stack]: equal for stacks that fill the same role, as two values of one slot do."""
    repeat_weights: Floats
    """[stack]: a factor, at most one, for following a sibling in the same role."""


class Readings(NamedTuple):
    """Readings by sentence, likeliest first."""

    sentences: Ints
    probabilities: Floats
    summed: Flags
    """False for the unlikely readings that only a search for alternatives returns."""
    bracket_ends: Ints
    brackets: Ints
    """[concept, 3]: stack, first word, and the word after the last. Children precede parents."""


def decode(
    lattice: Lattice, word_weights: Floats, word_ids: Ints, word_starts: Ints, alternatives: int
) -> Readings:
    """`word_weights` is [word, column]. Equal words have equal `word_ids`."""
    return Readings(*_decode(lattice, word_weights, word_ids, word_starts, alternatives))


@kernel
def _decode(
    lattice: Lattice, word_weights: Floats, word_ids: Ints, word_starts: Ints, alternatives: int
) -> tuple[Ints, Floats, Flags, Ints, Ints]:
    count = _PATHS + alternatives * _PATHS_AN_ALTERNATIVE
    room = (len(word_starts) - 1) * count
    sentences, probabilities = np.empty(room, dtype=np.int64), np.empty(room)
    summed, bracket_ends = np.empty(room, dtype=np.bool_), np.empty(room, dtype=np.int64)
    brackets = [0][:0]  # Empty, and of a type that Numba can see.
    found = 0
    for sentence in range(len(word_starts) - 1):
        first, last = word_starts[sentence], word_starts[sentence + 1]
        weights = _move_weights(lattice, word_weights[first:last])
        log_z = forward(lattice.graph, weights)[0]
        if log_z == -np.inf:
            continue
        enough = np.inf if alternatives else log_z + np.log(_COVERAGE)
        while True:
            paths, log_weights = best_paths(lattice.graph, weights, count, enough)
            shares, counted = _merge(lattice, paths, log_weights, log_z, word_ids[first:last])
            if counted or enough == np.inf:
                break
            enough = np.inf  # Repeats took away weight that the search had counted on.
        for rank in range(len(paths)):
            path = shares.argmax()
            is_summed = path < counted and (rank == 0 or shares[path] >= _WORTH_SUMMING)
            if shares[path] == 0.0 or not (is_summed or alternatives):
                break
            _read(lattice, paths[path], word_ids[first:last], brackets)
            sentences[found], probabilities[found] = sentence, shares[path]
            summed[found], bracket_ends[found] = is_summed, len(brackets) // 3
            shares[path] = 0.0
            found += 1
    table = np.array(brackets).reshape(-1, 3)
    return sentences[:found], probabilities[:found], summed[:found], bracket_ends[:found], table


@kernel
def _merge(
    lattice: Lattice, paths: Ints, log_weights: Floats, log_z: float, word_ids: Ints
) -> tuple[Floats, int]:
    """Each meaning's probability, at its best path; and how many paths went into the sums.

    Later paths only add new meanings, so that asking for alternatives changes no answer.
    """
    keys, shares = np.empty(len(paths), dtype=np.int64), np.zeros(len(paths))
    covered, total, counted = 0.0, 1.0, 0
    unused = [0]
    for path in range(len(paths)):
        keys[path] = _read(lattice, paths[path], word_ids, unused)
        twin = 0
        while keys[twin] != keys[path]:
            twin += 1
        chance = np.exp(log_weights[path] - log_z)
        share = chance * _repeats(lattice, paths[path])
        if not counted or twin == path:
            shares[twin] += share
        if not counted:
            covered += share
            total -= chance - share
            if covered >= _COVERAGE * total or path + 1 == _PATHS:
                counted = path + 1
    return shares / max(total, covered), counted


@kernel
def _repeats(lattice: Lattice, states: Ints) -> float:
    """The product of the repeat weights on a path."""
    weight = 1.0
    for word in range(len(states)):
        stack, kept = lattice.stack_of_state[states[word]], lattice.kept_of_state[states[word]]
        if kept < lattice.depths[stack]:
            opened = _at_depth(lattice, stack, kept + 1)
            for earlier in range(word - 1, -1, -1):
                sibling = _at_depth(lattice, lattice.stack_of_state[states[earlier]], kept + 1)
                if lattice.roles[sibling] == lattice.roles[opened]:
                    weight *= lattice.repeat_weights[opened]
                    break
                if lattice.kept_of_state[states[earlier]] < kept:  # Their parent opened here.
                    break
    return weight


@kernel
def _at_depth(lattice: Lattice, stack: int, depth: int) -> int:
    while lattice.depths[stack] > depth:
        stack = lattice.parents[stack]
    return stack


@kernel
def _move_weights(lattice: Lattice, word_weights: Floats) -> Floats:
    """[step, state], for one sentence."""
    pushes, pops, columns = (
        lattice.step_weights[0],
        lattice.step_weights[1],
        lattice.column_of_state,
    )
    weights = np.empty((2 * len(word_weights), len(pushes)))
    for word in range(len(word_weights)):
        for state in range(len(pushes)):
            weights[2 * word, state] = pushes[state] * word_weights[word, columns[state]]
            weights[2 * word + 1, state] = pops[state]
    return weights


@kernel
def _read(lattice: Lattice, states: Ints, word_ids: Ints, brackets: list[int]) -> np.int64:
    """Append a path's brackets, and return a hash of its meaning."""
    deepest = 0
    for state in states:
        deepest = max(deepest, lattice.depths[lattice.stack_of_state[state]])
    starts, contents = np.zeros(deepest + 1, np.int64), np.zeros(deepest + 1, np.int64)
    stack = EMPTY
    for word in range(len(states) + 1):
        kept = lattice.kept_of_state[states[word]] if word < len(states) else 0
        for depth in range(lattice.depths[stack], kept, -1):
            brackets.append(stack)
            brackets.append(starts[depth])
            brackets.append(word)
            key = mix(mix(contents[depth], stack), depth)  # Twice, as sums of keys must differ.
            siblings = contents[depth - 1]
            contents[depth - 1] = mix(siblings, key) if lattice.ordered else siblings + key
            stack = lattice.parents[stack]
        if word < len(states):
            stack = lattice.stack_of_state[states[word]]
            top = lattice.depths[stack]
            for depth in range(kept + 1, top + 1):
                starts[depth], contents[depth] = word, 0
            if lattice.copies[stack]:
                contents[top] = mix(contents[top], word_ids[word])
    return np.int64(contents[0])
