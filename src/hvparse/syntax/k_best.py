"""The Viterbi parse of a hypergraph, and the exact k best, by Lawler's (1972) method.

    best[item] = max over its edges of score[edge] + best[left] + best[right]

A parse is a choice of edge at each item that it meets, from the root down. Every parse but the
best differs from a better one first at one choice, and makes the best choices after that.
"""

import heapq

import numpy as np

from hvparse.runtime.kernel import Floats, Ints, kernel
from hvparse.syntax.hypergraph import LEAF, LEFT, NOTHING, PARENT, RIGHT, RULE, SAME, item_count
from hvparse.trees.forest import ARITY, HEAD, LABEL, WORD


@kernel
def best_parses(edges: Ints, scores: Floats, length: int, count: int) -> tuple[Ints, Floats]:
    """Up to `count` parses of `length` words, by the sum of their edges' scores.

    Returns [parse, step] edges, parents first and right before left, then -1; and the sums.
    """
    best = np.zeros(item_count(edges))
    first_choice = np.full(len(best), -1)
    sums = np.empty(len(edges))  # Of the best parse of its parent that has this edge.
    next_choice = np.full(len(edges), -1)
    for edge in range(len(edges)):
        item = edges[edge, PARENT]
        sums[edge] = scores[edge]
        if edges[edge, RULE] != LEAF:
            sums[edge] += best[edges[edge, LEFT]] + best[edges[edge, RIGHT]]
        better = -1
        worse = first_choice[item]
        while worse >= 0 and sums[worse] >= sums[edge]:
            better = worse
            worse = next_choice[worse]
        next_choice[edge] = worse
        if better < 0:
            first_choice[item] = edge
            best[item] = sums[edge]
        else:
            next_choice[better] = edge

    root = edges[-1, PARENT]
    parses = np.full((count, 4 * length), -1, np.int32)
    totals = np.empty(count)
    pending = np.empty(4 * length, np.int32)
    queue = [(-best[root], 0, -1)]  # A cost, a parse to copy, and the step at which to depart.
    found = 0
    while queue and found < count:
        cost, source, departure = heapq.heappop(queue)
        pending[0] = root
        depth = 1
        step = 0
        while depth:
            depth -= 1
            edge = first_choice[pending[depth]] if step > departure else parses[source, step]
            if step == departure:
                edge = next_choice[edge]
            parses[found, step] = edge
            if step >= departure and next_choice[edge] >= 0:
                slack = sums[edge] - sums[next_choice[edge]]
                heapq.heappush(queue, (cost + slack, found, step))
            for side in (LEFT, RIGHT):
                if edges[edge, RULE] != LEAF and edges[edge, side] != NOTHING:
                    pending[depth] = edges[edge, side]
                    depth += 1
            step += 1
        totals[found] = -cost
        found += 1
    return parses[:found], totals[:found]


@kernel
def tree_rows(
    parses: Ints,
    edges: Ints,
    leaf_tags: Ints,
    words: Ints,
    rule_symbols: Ints,
    chains: Ints,
    labels: Ints,
) -> tuple[Ints, Ints]:
    """Undo the binarising. Returns what `Forest.pack` takes: flat rows, and where each tree ends.

    words: [word] and labels: [symbol] number the forest's symbols; -1 is a symbol to leave out.
    """
    size = parses.size
    for edge in parses.ravel():
        if edge >= 0 and edges[edge, RULE] >= 0:
            for symbol in chains[edges[edge, RULE]]:
                size += symbol >= 0
    rows = np.empty((size, 4), np.int32)
    tree_ends = np.empty(len(parses), np.int32)
    arities = np.empty(len(words), np.int32)  # How many children each finished item stands for.

    def add(row: int, label: int, word: int, arity: int) -> int:
        rows[row, LABEL] = label
        rows[row, WORD] = word
        rows[row, ARITY] = arity
        rows[row, HEAD] = -1
        return row + 1

    row = 0
    for parse in range(len(parses)):
        top = -1
        word = 0
        for edge in parses[parse, ::-1]:
            rule = SAME if edge < 0 else edges[edge, RULE]
            if rule == LEAF:
                row = add(row, labels[leaf_tags[edges[edge, RIGHT]]], words[word], 0)
                top += 1
                word += 1
                arities[top] = 1
            elif rule != SAME:
                if edges[edge, RIGHT] != NOTHING:
                    top -= 1
                    arities[top] += arities[top + 1]
                for symbol in chains[rule]:
                    if symbol < 0:
                        break
                    row = add(row, labels[symbol], -1, 1)
                if labels[rule_symbols[rule, 0]] >= 0:
                    row = add(row, labels[rule_symbols[rule, 0]], -1, arities[top])
                    arities[top] = 1
        tree_ends[parse] = row
    return rows[:row], tree_ends
