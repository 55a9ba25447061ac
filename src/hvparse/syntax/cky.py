"""The coarse pass: CKY under the treebank's own PCFG, pruned to the likely edges.

CKY (Kasami 1965; Younger 1967) fills a chart with inside probabilities:

    lower[i, j, A] = sum over k and A -> B C of P(A -> B C) * upper[i, k, B] * upper[k, j, C]
    upper[i, j, A] = lower[i, j, A] + sum over A -> B of P(A -> B) * lower[i, j, B]

A chain of unary rules is one rule, so one unary layer is enough. Posteriors then flow down from
the root, and the edges above a threshold make the hypergraph that the refined grammars score: the
coarse-to-fine parsing of Charniak and Johnson (2005).
"""

import math
from typing import NamedTuple

import numpy as np

from hvparse.runtime.kernel import Floats, Ints, kernel
from hvparse.runtime.simd import loader, spreader, storer
from hvparse.syntax.hypergraph import LEAF, LEFT, NOTHING, PARENT, RIGHT, RULE, SAME
from hvparse.syntax.rules import ROOT, Rules

_NEGLIGIBLE = 1e-18  # Beside the best symbol of the same span.
_LHS, _LEFT_CHILD, _RIGHT_CHILD = range(3)  # Columns of a rule's symbols.
_ROW = 32  # Symbols are summed in SIMD vectors of this many.
load = loader(_ROW, stride=_ROW)
store = storer(stride=_ROW)
spread = spreader(_ROW)


class TreebankPcfg(NamedTuple):
    """The treebank's own PCFG, indexed from the children up and from the parent down."""

    first_part: int
    first_tag: int
    symbols: Ints  # [rule, (parent, left, right)]
    weights: Floats  # [rule]
    by_children: Ints  # [left, right]: the first rule that has them, or would.
    downwards: Ints  # The rules, by parent and then by left child, with unary rules last.
    by_parent: Ints  # [parent, left]: the first place in `downwards`.
    max_weights: Floats  # [parent, left]: the highest weight.

    @classmethod
    def of(cls, rules: Rules) -> "TreebankPcfg":
        size = len(rules.labels)
        parents, lefts, rights = rules.symbols.T.astype(np.int64)
        weights = (rules.counts / rules.symbol_counts[parents]).astype(np.float32)
        groups = np.where(rights == size, size, lefts)
        downwards = np.lexsort((groups, parents))
        grid = np.arange(size * (size + 2)).reshape(size, -1)
        max_weights = np.zeros((rules.first_tag, size + 1), np.float32)
        np.maximum.at(max_weights, (parents, groups), weights)
        return cls(
            first_part=rules.first_part,
            first_tag=rules.first_tag,
            symbols=rules.symbols.astype(np.uint32),
            weights=weights,
            by_children=grid[lefts, rights].searchsorted(grid).astype(np.uint32),
            downwards=downwards.astype(np.uint32),
            by_parent=grid[parents, groups][downwards].searchsorted(grid).astype(np.uint32),
            max_weights=max_weights,
        )


class Leaves(NamedTuple):
    """The tags that each word may have."""

    starts: Ints  # [word + 1]: its first leaf.
    tags: Ints  # [leaf]: a symbol.
    entries: Ints  # [leaf], in the lexicon.
    scores: Floats  # [leaf]: the logarithm of a weight.


class Chart(NamedTuple):
    """Inside scores. A span's cell has a place for each symbol; only a word's has the tags."""

    cells: Ints  # [start, end]: its first place.
    log_scales: Floats  # [start, end]: the scale of its scores, of which the highest is 1.
    lower: Floats  # [place], before unary rules.
    upper: Floats  # [place], with or without one.
    present: Ints  # [place]: from a cell's first place on, the symbols that have upper scores.
    sizes: Ints  # [start, end]: how many those are.


@kernel
def fill_chart(grammar: TreebankPcfg, leaves: Leaves) -> Chart:
    """The inside pass of CKY."""
    first_part = grammar.first_part
    first_tag = grammar.first_tag
    symbols = grammar.symbols
    weights = grammar.weights
    by_children = grammar.by_children
    length = len(leaves.starts) - 1
    symbol_count = len(by_children)
    cells = np.zeros((length, length + 1), np.uint32)
    places = 0
    for start in range(length):
        for end in range(start + 1, length + 1):
            cells[start, end] = places
            places += -(-(symbol_count if end == start + 1 else first_tag) // _ROW) * _ROW
    log_scales = np.full(cells.shape, -np.inf)
    sizes = np.zeros(cells.shape, np.uint32)
    lower = np.zeros(places, np.float32)
    upper = np.zeros(places, np.float32)
    present = np.empty(places, np.uint32)
    # [left symbol, right phrase], summed over a span's splits so that each rule is applied once.
    rows = -(-first_part // _ROW)
    pairs = np.zeros((symbol_count, rows * _ROW), np.float32)
    paired = np.zeros(symbol_count, np.bool_)

    for width in range(1, length + 1):
        for start in range(length - width + 1):
            end = start + width
            cell = cells[start, end]
            peak = -np.inf
            if width == 1:
                peak = leaves.scores[leaves.starts[start] : leaves.starts[end]].max()
                for leaf in range(leaves.starts[start], leaves.starts[end]):
                    lower[cell + leaves.tags[leaf]] = math.exp(leaves.scores[leaf] - peak)
            for split in range(start + 1, end):
                peak = max(peak, log_scales[start, split] + log_scales[split, end])
            for split in range(start + 1, end):
                factor = np.float32(
                    math.exp(log_scales[start, split] + log_scales[split, end] - peak)
                )
                if not factor > _NEGLIGIBLE:
                    continue
                left_cell = cells[start, split]
                right_cell = cells[split, end]
                for place in range(left_cell, left_cell + sizes[start, split]):
                    left = present[place]
                    score = spread(upper[left_cell + left] * factor)
                    paired[left] = True
                    for row in range(rows):
                        of_right = load(upper, right_cell // _ROW + row)
                        at = left * rows + row
                        store(pairs, at, load(pairs, at) + score * of_right)
                if split < end - 1:
                    continue
                for leaf in range(leaves.starts[split], leaves.starts[end]):
                    tag = leaves.tags[leaf]
                    for place in range(left_cell, left_cell + sizes[start, split]):
                        left = present[place]
                        both = upper[left_cell + left] * upper[right_cell + tag] * factor
                        for rule in range(by_children[left, tag], by_children[left, tag + 1]):
                            lower[cell + symbols[rule, _LHS]] += weights[rule] * both
            for left in range(symbol_count):
                if paired[left]:
                    for rule in range(by_children[left, 0], by_children[left, first_part]):
                        both = pairs[left, symbols[rule, _RIGHT_CHILD]]
                        lower[cell + symbols[rule, _LHS]] += weights[rule] * both
                    for row in range(rows):
                        store(pairs, left * rows + row, spread(0))
                    paired[left] = False

            # Unary rules; then scale the cell, and list the symbols that it has.
            room = symbol_count if width == 1 else first_tag
            best = np.float32(0)
            for child in range(room):
                own = lower[cell + child]
                if own > 0:
                    upper[cell + child] += own
                    for rule in range(by_children[child, -2], by_children[child, -1]):
                        upper[cell + symbols[rule, _LHS]] += weights[rule] * own
            for symbol in range(room):
                best = max(best, upper[cell + symbol])
            if best > 1e-30:
                log_scales[start, end] = peak + math.log(best)
                for symbol in range(room):
                    lower[cell + symbol] /= best
                    upper[cell + symbol] /= best
                    if upper[cell + symbol] > _NEGLIGIBLE:
                        present[cell + sizes[start, end]] = symbol
                        sizes[start, end] += 1
    return Chart(cells, log_scales, lower, upper, present, sizes)


@kernel
def likely_edges(
    grammar: TreebankPcfg, leaves: Leaves, chart: Chart, threshold: float, most_edges: int
) -> tuple[Ints, bool]:
    """The edges with a posterior above `threshold`, to be trimmed, and whether they all fitted.

    Posteriors flow down from the root through the kept edges alone, so most items are never seen.
    """
    first_tag = grammar.first_tag
    symbols = grammar.symbols
    weights = grammar.weights
    downwards = grammar.downwards
    by_parent = grammar.by_parent
    max_weights = grammar.max_weights
    cells, log_scales, lower, upper, present, sizes = chart
    length = len(cells)
    symbol_count = len(by_parent)
    # Filled from the end.
    edges = np.empty((most_edges, 4), np.int32)
    free = most_edges
    # An upper item is numbered by its place, and a lower item by its place after those.
    first_upper = NOTHING + 1
    first_lower = NOTHING + 1 + len(upper)
    posteriors = np.zeros(len(upper), np.float32)
    lower_posteriors = np.zeros(symbol_count, np.float32)
    posteriors[cells[0, length] + ROOT] = 1

    def add(free: int, parent: int, rule: int, left: int, right: int) -> int:
        at = max(free - 1, 0)
        edges[at, PARENT] = parent
        edges[at, RULE] = rule
        edges[at, LEFT] = left
        edges[at, RIGHT] = right
        return free - 1

    for width in range(length, 0, -1):
        for start in range(length - width + 1):
            end = start + width
            cell = cells[start, end]
            for place in range(cell, cell + sizes[start, end]):
                parent = present[place]
                if not posteriors[cell + parent]:
                    continue
                item = first_upper + cell + parent
                above = posteriors[cell + parent] / upper[cell + parent]
                if above * lower[cell + parent] > threshold:
                    lower_posteriors[parent] += above * lower[cell + parent]
                    free = add(free, item, SAME, first_lower + cell + parent, NOTHING)
                for at in range(by_parent[parent, -2], by_parent[parent, -1]):
                    rule = downwards[at]
                    child = symbols[rule, _LEFT_CHILD]
                    if child < first_tag or width == 1:
                        posterior = above * weights[rule] * lower[cell + child]
                        if posterior > threshold:
                            lower_posteriors[child] += posterior
                            free = add(free, item, rule, first_lower + cell + child, NOTHING)
            if width == 1:
                for leaf in range(leaves.starts[start], leaves.starts[end]):
                    tag = leaves.tags[leaf]
                    if lower_posteriors[tag]:
                        lower_posteriors[tag] = 0
                        free = add(free, first_lower + cell + tag, LEAF, leaves.entries[leaf], leaf)
                continue
            for parent in range(first_tag):
                if not lower_posteriors[parent]:
                    continue
                item = first_lower + cell + parent
                above = lower_posteriors[parent] / lower[cell + parent]
                lower_posteriors[parent] = 0
                for split in range(start + 1, end):
                    scale = (
                        log_scales[start, split] + log_scales[split, end] - log_scales[start, end]
                    )
                    reach = above * math.exp(scale)
                    if not reach > threshold:
                        continue
                    left_cell = cells[start, split]
                    right_cell = cells[split, end]
                    room = symbol_count if split == end - 1 else first_tag
                    for place in range(left_cell, left_cell + sizes[start, split]):
                        left = present[place]
                        with_left = reach * upper[left_cell + left]
                        if with_left * max_weights[parent, left] <= threshold:
                            continue
                        for at in range(by_parent[parent, left], by_parent[parent, left + 1]):
                            rule = downwards[at]
                            right = symbols[rule, _RIGHT_CHILD]
                            if right >= room:
                                break
                            posterior = with_left * weights[rule] * upper[right_cell + right]
                            if posterior > threshold:
                                one = left_cell + left
                                other = right_cell + right
                                posteriors[one] += posterior
                                posteriors[other] += posterior
                                free = add(free, item, rule, first_upper + one, first_upper + other)
    parsed = free < most_edges and edges[-1, PARENT] == first_upper + cells[0, length] + ROOT
    return edges[free if parsed and free >= 0 else most_edges :], free >= 0
