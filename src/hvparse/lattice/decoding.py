"""From word and step weights to ranked readings: paths merged by what they mean."""

from typing import NamedTuple

import numpy as np

from hvparse.lattice.graph import Graph
from hvparse.lattice.k_best import best_paths, viterbi
from hvparse.lattice.stacks import EMPTY
from hvparse.trees.hashing import mix
from hvparse.work.kernel import Flags, Floats, Ints, kernel

# A meaning's probability is summed over this many paths, at most, and over none that is less
# likely than this against the best.
_PATHS = 24
_LEAST = 0.01
_PATHS_AN_ALTERNATIVE = 24

# What a stack's words say about its value: nothing; much, but other words may give the same
# value; everything.
IGNORED, RESOLVED, VERBATIM = range(3)


class Lattice(NamedTuple):
    """The free graph, a model's step weights, and what tells one meaning from another."""

    graph: Graph
    incoming: Graph
    step_weights: Floats
    """[2, state]: for pushes, then for pops."""
    column_of_state: Ints
    stack_of_state: Ints
    kept_of_state: Ints
    parents: Ints
    depths: Ints
    wordings: Ints
    """[stack]: `IGNORED`, `RESOLVED` or `VERBATIM`."""
    ordered: bool
    roles: Ints
    """[stack]: equal for stacks that fill the same role, as two values of one slot do."""
    repeat_weights: Floats
    """[stack]: a factor, at most one, for following a sibling in the same role."""


class Readings(NamedTuple):
    """Readings by sentence, likeliest first.

    With no alternatives asked for: the best, and those that may prove equal to it once their
    values are resolved.
    """

    reading_starts: Ints
    """[sentence + 1]"""
    probabilities: Floats
    summed: Flags
    """False for the unlikely readings that only a search for alternatives finds."""
    bracket_starts: Ints
    """[reading + 1]"""
    brackets: Ints
    """[concept, 3]: stack, first word, and the word after the last. Children precede parents."""


@kernel
def decode(
    lattice: Lattice, word_weights: Floats, word_ids: Ints, word_starts: Ints, alternatives: int
) -> Readings:
    """`word_weights` is [word, column]. Equal words have equal `word_ids`."""
    count = _PATHS + alternatives * _PATHS_AN_ALTERNATIVE
    room = (len(word_starts) - 1) * count
    reading_starts, bracket_starts = (
        np.zeros(len(word_starts), np.int64),
        np.zeros(room + 1, np.int64),
    )
    probabilities, summed = np.empty(room), np.empty(room, dtype=np.bool_)
    brackets = [0][:0]  # Empty, and of a type that Numba can see.
    found = 0
    for sentence in range(len(word_starts) - 1):
        first, last = word_starts[sentence], word_starts[sentence + 1]
        weights, words = _move_weights(lattice, word_weights[first:last]), word_ids[first:last]
        chart = viterbi(lattice.graph, weights)
        least = 0.0 if alternatives else _LEAST
        paths, chances = best_paths(lattice.incoming, weights, chart, count, least)
        if least and len(paths) and _repeats(lattice, paths[0]) < 1.0:  # The bar is then lower.
            least *= _repeats(lattice, paths[0])
            paths, chances = best_paths(lattice.incoming, weights, chart, count, least)
        shares, counted = _merge(lattice, paths, chances, words)
        best_outline = np.int64(0)
        for rank in range(len(paths)):
            path = shares.argmax()
            if shares[path] < 0.0:
                break
            size = len(brackets)
            outline = _read(lattice, paths[path], words, VERBATIM, brackets)
            best_outline = best_outline if rank else outline
            if alternatives or (outline == best_outline and path < counted):
                probabilities[found], summed[found] = shares[path], path < counted
                found += 1
                bracket_starts[found] = len(brackets) // 3
            else:
                del brackets[size:]
            shares[path] = -1.0
        reading_starts[sentence + 1] = found
    table = np.array(brackets).reshape(-1, 3)
    return Readings(
        reading_starts, probabilities[:found], summed[:found], bracket_starts[: found + 1], table
    )


@kernel
def _merge(lattice: Lattice, paths: Ints, chances: Floats, word_ids: Ints) -> tuple[Floats, int]:
    """Each meaning's probability at its best path, -1 at its others; how many paths were summed.

    Later paths only add new meanings, so that asking for alternatives changes no answer.
    """
    keys, shares = np.empty(len(paths), dtype=np.int64), np.empty(len(paths))
    bar, covered, total, counted = 0.0, 0.0, 1.0, 0
    unused = [0]
    for path in range(len(paths)):
        keys[path] = _read(lattice, paths[path], word_ids, RESOLVED, unused)
        twin = 0
        while keys[twin] != keys[path]:
            twin += 1
        share = chances[path] * _repeats(lattice, paths[path])
        bar = bar if path else share * _LEAST
        shares[path] = share if twin == path else -1.0
        if path < _PATHS and chances[path] >= bar:
            counted += 1
            covered += share
            total -= chances[path] - share
            if twin != path:
                shares[twin] += share
    for path in range(len(paths)):
        shares[path] = min(shares[path] / max(total, covered), 1.0)
    return shares, counted


@kernel
def _move_weights(lattice: Lattice, word_weights: Floats) -> Floats:
    """[step, state], for one sentence."""
    pushes, pops = lattice.step_weights[0], lattice.step_weights[1]
    weights = np.empty((2 * len(word_weights), len(pushes)))
    for word in range(len(word_weights)):
        said, pushing, popping = word_weights[word], weights[2 * word], weights[2 * word + 1]
        for state in range(len(pushes)):
            pushing[state] = pushes[state] * said[lattice.column_of_state[state]]
        for state in range(len(pops)):
            popping[state] = pops[state]
    return weights


@kernel
def _repeats(lattice: Lattice, states: Ints) -> float:
    """The product of the repeat weights on a path."""
    weight, parents, depths = 1.0, lattice.parents, lattice.depths
    for word in range(len(states)):
        stack, kept = lattice.stack_of_state[states[word]], lattice.kept_of_state[states[word]]
        if kept < lattice.depths[stack]:
            opened = _at_depth(parents, depths, stack, kept + 1)
            for earlier in range(word - 1, -1, -1):
                sibling = _at_depth(
                    parents, depths, lattice.stack_of_state[states[earlier]], kept + 1
                )
                if lattice.roles[sibling] == lattice.roles[opened]:
                    weight *= lattice.repeat_weights[opened]
                    break
                if lattice.kept_of_state[states[earlier]] < kept:  # Their parent opened here.
                    break
    return weight


@kernel
def _at_depth(parents: Ints, depths: Ints, stack: int, depth: int) -> int:
    while depths[stack] > depth:
        stack = parents[stack]
    return stack


@kernel
def _read(
    lattice: Lattice, states: Ints, word_ids: Ints, wording: int, brackets: list[int]
) -> np.int64:
    """Append a path's brackets, and return a hash of its meaning.

    The hash takes in the words of the stacks that have this `wording` or more.
    """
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
            if lattice.wordings[stack] >= wording:
                contents[top] = mix(contents[top], word_ids[word])
    return np.int64(contents[0])
