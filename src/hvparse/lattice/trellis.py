"""Viterbi beam search over one sentence's free lattice, and forward-backward over what it keeps.

The search is time-synchronous, with threshold pruning, as in speech recognition (Lowerre, 1976,
"The Harpy speech recognition system"). Over the arcs (u, v, state) of step t:

    score(arc) = best[t, u] + transitions[t % 2, state] + the move's emissions
    keep the arc if score(arc) > max of score(arc) - beam
    best[t + 1, v] = max of score(arc)            slack(arc) = best[t + 1, v] - score(arc)

A trained scorer leaves a few of thousands of stacks in the beam at each word. The arcs that are
kept make the trellis, over which sums and k-best lists then cost next to nothing.
"""

from typing import NamedTuple

import numpy as np

from hvparse.lattice.graph import END, SOURCE, START, STATE, TARGET
from hvparse.lattice.moves import (
    COLUMN,
    HOLDS,
    OPENS,
    PUSHED,
    PUSHED_ON,
    PUSHED_UNIT,
    SAYS,
    STACK,
    Lattice,
    pop_score,
    stack_score,
)
from hvparse.ml.hashing import Whole
from hvparse.runtime.kernel import Floats, Ints, kernel, signed, subroutine, unsigned

STEP = 3  # A trellis's arcs have this column beside those of a graph's.
CUT = 2**32 - 1
"""The state of the arcs that end a trellis early."""
_USUAL_ROOM = 512
_OUT_OF_ROOM = -1
# Rows of the search's floats. The first two are by arc, then one by node, and one by stack.
_SCORES, _DEFICITS, _BEST, _STACK_SCORES = range(4)
# Rows of its integers: each node's vertex, and each vertex's latest node.
_VERTICES, _NODES = range(2)


class Trellis(NamedTuple):
    """Nodes are numbered from 0, the start, to `last`, the end. With no path there are no arcs."""

    arcs: Ints
    """[arc, (source, target, state, step)], by step."""
    slacks: Floats
    """[arc]: how much less it scores than the best arc into its target."""
    deficits: Floats
    """[arc]: how much less it scores than the best arc of its step."""
    last: int


@kernel
def beam_search(
    lattice: Lattice,
    transitions: Floats,
    emissions: Floats,
    columns: Floats,
    beam: float,
    gold_scores: Floats,
) -> Trellis:
    """Keep the moves that, when they are made, are within `beam` nats of the best.

    In training, `gold_scores` [step] are the scores of the gold path's prefixes. If it falls out
    of the beam, the trellis ends at that step, with arcs that have the state `CUT`: the early
    update of Collins and Roark (2004). In parsing they are empty.
    """
    room = _USUAL_ROOM + 2 * len(lattice.resting)
    while True:
        arcs = np.empty((room, 4), np.uint32)
        floats = np.empty((4, room))
        integers = np.empty((2, room), np.uint32)
        count, last = _search(
            lattice, transitions, emissions, columns, beam, gold_scores, arcs, floats, integers
        )
        if count == _OUT_OF_ROOM:
            room *= 8
        elif count == 0 and beam < np.inf:
            beam = np.inf  # Every path in the beam was a dead end.
        else:
            return Trellis(arcs[:count], floats[_SCORES, :count], floats[_DEFICITS, :count], last)


@subroutine
def _search(
    lattice: Lattice,
    transitions: Floats,
    emissions: Floats,
    columns: Floats,
    beam: float,
    gold_scores: Floats,
    arcs: Ints,
    floats: Floats,
    integers: Ints,
) -> tuple[int, int]:
    """Fill `arcs`, and return their number and the last node. Their scores end up as slacks."""
    scores = floats[_SCORES]
    deficits = floats[_DEFICITS]
    best = floats[_BEST]
    vertices = integers[_VERTICES]
    nodes = integers[_NODES]
    for vertex in range(len(lattice.resting)):
        nodes[vertex] = 0
    vertices[0] = START
    best[0] = 0.0
    first_node = count = leader = 0
    next_node = 1
    for step in range(2 * len(emissions)):
        # Expand. The best node goes first, so that the others' arcs are soon seen to be behind.
        word = step // 2
        first_arc = count
        top = -np.inf
        for turn in range(first_node, next_node):
            node = leader if turn == first_node else first_node if turn == leader else turn
            if count + len(lattice.resting) >= len(arcs):
                return _OUT_OF_ROOM, 0
            source = _Source(word, node, vertices[node], best[node])
            if step % 2:
                count, top = _pop(lattice, transitions, emissions, source, arcs, scores, count, top)
            else:
                count, top = _push(
                    lattice, transitions, emissions, columns, source, beam, arcs, floats, count, top
                )

        # Prune, and give a node to each vertex that is still reached.
        first_node = next_node
        end = count
        count = first_arc
        for arc in range(first_arc, end):
            score = scores[arc]
            if score > top - beam:
                vertex = arcs[arc, TARGET]
                if nodes[vertex] < first_node:
                    nodes[vertex] = next_node
                    vertices[next_node] = vertex
                    best[next_node] = score
                    next_node += 1
                target = signed(nodes[vertex])
                best[target] = max(best[target], score)
                leader = target if score == top else leader
                _write(arcs, count, signed(arcs[arc, SOURCE]), target, signed(arcs[arc, STATE]))
                arcs[count, STEP] = step
                scores[count] = score
                deficits[count] = top - score
                count += 1
        if count == first_arc:
            return 0, 0
        for arc in range(first_arc, count):
            scores[arc] = best[arcs[arc, TARGET]] - scores[arc]

        if step < len(gold_scores) and gold_scores[step] < top - beam:
            if count + next_node - first_node > len(arcs):
                return _OUT_OF_ROOM, 0
            for node in range(first_node, next_node):
                _write(arcs, count, node, next_node, CUT)
                arcs[count, STEP] = step + 1
                scores[count] = deficits[count] = top - best[node]
                count += 1
            return count, next_node
    return count, next_node - 1


class _Source(NamedTuple):
    """The node that is being expanded."""

    word: int
    node: int
    vertex: int
    score: float


@subroutine
def _push(
    lattice: Lattice,
    transitions: Floats,
    emissions: Floats,
    columns: Floats,
    source: _Source,
    beam: float,
    arcs: Ints,
    floats: Floats,
    count: int,
    top: float,
) -> tuple[int, float]:
    """List the pushes from a node that come within the beam of the `top` score so far.

    A stack's emissions are its parent's plus its top concept's, so each push costs O(1).
    """
    pushes, pops, arc_starts, resting, states = lattice
    word, node, vertex, so_far = source
    scores = floats[_SCORES]
    stack_scores = floats[_STACK_SCORES]
    parts = emissions[word]
    prefix = states[resting[vertex], STACK]
    stack_scores[prefix] = so_far + stack_score(states, emissions, word, signed(resting[vertex]))
    for arc in range(unsigned(arc_starts[0, vertex]), unsigned(arc_starts[0, vertex + 1])):
        state = pushes[arc, STATE]
        stack = pushes[arc, PUSHED]
        unit = pushes[arc, PUSHED_UNIT]
        held = stack_scores[prefix]
        if stack != prefix:
            held = stack_scores[pushes[arc, PUSHED_ON]] + (parts[unit, OPENS] + parts[unit, HOLDS])
            stack_scores[stack] = held
        score = held + (parts[unit, SAYS] + transitions[0, state])
        if columns.shape[1]:
            score += columns[word, states[state, COLUMN]]
        if score > top - beam:
            target = signed(pushes[arc, TARGET])
            if word + 1 < len(emissions) or pops[arc_starts[1, target + 1] - 1, TARGET] == END:
                _write(arcs, count, node, target, signed(state))
                scores[count] = score
                top = max(top, score)
                count += 1
    return count, top


@subroutine
def _pop(
    lattice: Lattice,
    transitions: Floats,
    emissions: Floats,
    source: _Source,
    arcs: Ints,
    scores: Floats,
    count: int,
    top: float,
) -> tuple[int, float]:
    """List the pops from a node."""
    word, node, vertex, so_far = source
    for arc in range(lattice.arc_starts[1, vertex], lattice.arc_starts[1, vertex + 1]):
        target = signed(lattice.pops[arc, TARGET])
        state = signed(lattice.pops[arc, STATE])
        if (target == END) == (word + 1 == len(emissions)):
            _write(arcs, count, node, target, state)
            scores[count] = (
                so_far + transitions[1, state] + pop_score(lattice.states, emissions, word, state)
            )
            top = max(top, scores[count])
            count += 1
    return count, top


@subroutine
def _write(arcs: Ints, arc: int, source: Whole, target: Whole, state: Whole) -> None:
    arcs[arc, SOURCE] = source
    arcs[arc, TARGET] = target
    arcs[arc, STATE] = state


@kernel
def forward_scores(trellis: Trellis) -> tuple[float, Floats]:
    """The forward pass: log Z less the Viterbi score; and P(arc | its target) [arc].

    alpha[v] = sum over arcs (u, v) of alpha[u] * exp(-slack). Each alpha is relative to the best
    path into its node, so it is at least one, and only overflow needs rescaling.
    """
    arcs = trellis.arcs
    slacks = trellis.slacks
    alpha = np.zeros(trellis.last + 1)
    alpha[0] = 1.0
    shares = np.empty(len(arcs))
    scale = largest = 1.0
    log_scale = 0.0
    for arc in range(len(arcs)):
        if arc and arcs[arc, STEP] != arcs[arc - 1, STEP]:
            scale = 1e-100 if largest > 1e100 else 1.0
            log_scale += 0.0 if scale == 1.0 else -np.log(scale)
            largest = 0.0
        weight = np.exp(-slacks[arc]) if slacks[arc] else 1.0
        shares[arc] = alpha[arcs[arc, SOURCE]] * scale * weight
        alpha[arcs[arc, TARGET]] += shares[arc]
        largest = max(largest, shares[arc])
    for arc in range(len(arcs)):
        shares[arc] = shares[arc] / alpha[arcs[arc, TARGET]] if shares[arc] else 0.0
    return np.log(alpha[trellis.last]) + log_scale, shares


@kernel
def arc_probabilities(trellis: Trellis) -> Floats:
    """[arc]: its marginal probability, by forward-backward."""
    arcs = trellis.arcs
    _, probabilities = forward_scores(trellis)
    gamma = np.zeros(trellis.last + 1)
    gamma[trellis.last] = 1.0
    for arc in range(len(arcs) - 1, -1, -1):
        probabilities[arc] *= gamma[arcs[arc, TARGET]]
        gamma[arcs[arc, SOURCE]] += probabilities[arc]
    return probabilities


@kernel
def prefix_probabilities(trellis: Trellis) -> Floats:
    """[arc]: a softmax, within each step, of the best prefix that ends with each arc."""
    arcs = trellis.arcs
    probabilities = np.empty(len(arcs))
    first = 0
    total = 0.0
    for arc in range(len(arcs)):
        probabilities[arc] = np.exp(-trellis.deficits[arc])
        total += probabilities[arc]
        if arc + 1 == len(arcs) or arcs[arc + 1, STEP] != arcs[arc, STEP]:
            for own in range(first, arc + 1):
                probabilities[own] /= total
            first = arc + 1
            total = 0.0
    return probabilities
