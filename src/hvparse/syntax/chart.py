"""The first pass: every parse under the unsplit grammar, cut down to the likely edges."""

import math
from typing import NamedTuple

import numpy as np

from hvparse.runtime.kernel import Floats, Ints, kernel
from hvparse.syntax.hypergraph import LEAF, LEFT, NOTHING, PARENT, RIGHT, RULE, SAME
from hvparse.syntax.lanes import LANES, load, spread, store
from hvparse.syntax.rules import ROOT, Rules

_NEGLIGIBLE = 1e-18  # Beside the best symbol of the same span.


class PlainGrammar(NamedTuple):
    """The treebank's own PCFG, indexed from the children up and from the parent down."""

    first_part: int
    first_tag: int
    symbols: Ints  # [rule, (parent, left, right)]
    weights: Floats  # [rule]
    by_children: Ints  # [left, right]: the first rule that has them, or would.
    downwards: Ints  # The rules, by parent and then by left child, with unary rules last.
    by_parent: Ints  # [parent, left]: the first place in `downwards`.
    ceilings: Floats  # [parent, left]: the highest weight.

    @classmethod
    def of(cls, rules: Rules) -> "PlainGrammar":
        size = len(rules.labels)
        parents, lefts, rights = rules.symbols.T.astype(np.int64)
        weights = (rules.counts / rules.symbol_counts[parents]).astype(np.float32)
        groups = np.where(rights == size, size, lefts)
        downwards = np.lexsort((groups, parents))
        grid = np.arange(size * (size + 2)).reshape(size, -1)
        ceilings = np.zeros((rules.first_tag, size + 1), np.float32)
        np.maximum.at(ceilings, (parents, groups), weights)
        return cls(
            rules.first_part,
            rules.first_tag,
            rules.symbols.astype(np.uint32),
            weights,
            grid[lefts, rights].searchsorted(grid).astype(np.uint32),
            downwards.astype(np.uint32),
            grid[parents, groups][downwards].searchsorted(grid).astype(np.uint32),
            ceilings,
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
    logs: Floats  # [start, end]: the scale of its scores, of which the highest is 1.
    lower: Floats  # [place], before unary rules.
    upper: Floats  # [place], with or without one.
    present: Ints  # [place]: from a cell's first place on, the symbols that have upper scores.
    sizes: Ints  # [start, end]: how many those are.


@kernel
def fill_chart(grammar: PlainGrammar, leaves: Leaves) -> Chart:
    first_part, first_tag, symbols, weights, by_children = grammar[:5]
    length, symbol_count = len(leaves.starts) - 1, len(by_children)
    cells, places = np.zeros((length, length + 1), np.uint32), 0
    for start in range(length):
        for end in range(start + 1, length + 1):
            cells[start, end] = places
            places += -(-(symbol_count if end == start + 1 else first_tag) // LANES) * LANES
    logs, sizes = np.full(cells.shape, -np.inf), np.zeros(cells.shape, np.uint32)
    lower, upper = np.zeros(places, np.float32), np.zeros(places, np.float32)
    present = np.empty(places, np.uint32)
    # [left symbol, right phrase], summed over a span's splits so that each rule is applied once.
    rows = -(-first_part // LANES)
    pairs = np.zeros((symbol_count, rows * LANES), np.float32)
    paired = np.zeros(symbol_count, np.bool_)

    for width in range(1, length + 1):
        for start in range(length - width + 1):
            end = start + width
            cell, peak = cells[start, end], -np.inf
            if width == 1:
                peak = leaves.scores[leaves.starts[start] : leaves.starts[end]].max()
                for leaf in range(leaves.starts[start], leaves.starts[end]):
                    lower[cell + leaves.tags[leaf]] = math.exp(leaves.scores[leaf] - peak)
            for split in range(start + 1, end):
                peak = max(peak, logs[start, split] + logs[split, end])
            for split in range(start + 1, end):
                factor = np.float32(math.exp(logs[start, split] + logs[split, end] - peak))
                if not factor > _NEGLIGIBLE:
                    continue
                left_cell, right_cell = cells[start, split], cells[split, end]
                for place in range(left_cell, left_cell + sizes[start, split]):
                    left = present[place]
                    score, paired[left] = spread(upper[left_cell + left] * factor), True
                    for row in range(rows):
                        of_right, at = load(upper, right_cell // LANES + row), left * rows + row
                        store(pairs, at, load(pairs, at) + score * of_right)
                if split < end - 1:
                    continue
                for leaf in range(leaves.starts[split], leaves.starts[end]):
                    tag = leaves.tags[leaf]
                    for place in range(left_cell, left_cell + sizes[start, split]):
                        left = present[place]
                        both = upper[left_cell + left] * upper[right_cell + tag] * factor
                        for rule in range(by_children[left, tag], by_children[left, tag + 1]):
                            lower[cell + symbols[rule, 0]] += weights[rule] * both
            for left in range(symbol_count):
                if paired[left]:
                    for rule in range(by_children[left, 0], by_children[left, first_part]):
                        both = pairs[left, symbols[rule, 2]]
                        lower[cell + symbols[rule, 0]] += weights[rule] * both
                    for row in range(rows):
                        store(pairs, left * rows + row, spread(0))
                    paired[left] = False

            room, best = symbol_count if width == 1 else first_tag, np.float32(0)
            for child in range(room):
                own = lower[cell + child]
                if own > 0:
                    upper[cell + child] += own
                    for rule in range(by_children[child, -2], by_children[child, -1]):
                        upper[cell + symbols[rule, 0]] += weights[rule] * own
            for symbol in range(room):
                best = max(best, upper[cell + symbol])
            if best > 1e-30:
                logs[start, end] = peak + math.log(best)
                for symbol in range(room):
                    lower[cell + symbol] /= best
                    upper[cell + symbol] /= best
                    if upper[cell + symbol] > _NEGLIGIBLE:
                        present[cell + sizes[start, end]] = symbol
                        sizes[start, end] += 1
    return Chart(cells, logs, lower, upper, present, sizes)


@kernel
def likely_edges(
    grammar: PlainGrammar, leaves: Leaves, chart: Chart, least: float, most_edges: int
) -> tuple[Ints, bool]:
    """The edges with a posterior above `least`, to be trimmed, and whether they all fitted.

    Posteriors flow down from the root through the kept edges alone, so most items are never seen.
    """
    _, first_tag, symbols, weights, _, downwards, by_parent, ceilings = grammar
    cells, logs, lower, upper, present, sizes = chart
    length, symbol_count = len(cells), len(by_parent)
    edges, free = np.empty((most_edges, 4), np.int32), most_edges  # Filled from the end.
    # An upper item is numbered by its place, and a lower item by its place after those.
    first_upper, first_lower = NOTHING + 1, NOTHING + 1 + len(upper)
    masses, lower_masses = np.zeros(len(upper), np.float32), np.zeros(symbol_count, np.float32)
    masses[cells[0, length] + ROOT] = 1

    def add(free: int, parent: int, rule: int, left: int, right: int) -> int:
        at = max(free - 1, 0)
        edges[at, PARENT], edges[at, RULE] = parent, rule
        edges[at, LEFT], edges[at, RIGHT] = left, right
        return free - 1

    for width in range(length, 0, -1):
        for start in range(length - width + 1):
            end = start + width
            cell = cells[start, end]
            for place in range(cell, cell + sizes[start, end]):
                parent = present[place]
                if not masses[cell + parent]:
                    continue
                item = first_upper + cell + parent
                above = masses[cell + parent] / upper[cell + parent]
                if above * lower[cell + parent] > least:
                    lower_masses[parent] += above * lower[cell + parent]
                    free = add(free, item, SAME, first_lower + cell + parent, NOTHING)
                for at in range(by_parent[parent, -2], by_parent[parent, -1]):
                    rule = downwards[at]
                    child = symbols[rule, 1]
                    if child < first_tag or width == 1:
                        mass = above * weights[rule] * lower[cell + child]
                        if mass > least:
                            lower_masses[child] += mass
                            free = add(free, item, rule, first_lower + cell + child, NOTHING)
            if width == 1:
                for leaf in range(leaves.starts[start], leaves.starts[end]):
                    tag = leaves.tags[leaf]
                    if lower_masses[tag]:
                        lower_masses[tag] = 0
                        free = add(free, first_lower + cell + tag, LEAF, leaves.entries[leaf], leaf)
                continue
            for parent in range(first_tag):
                if not lower_masses[parent]:
                    continue
                item = first_lower + cell + parent
                above = lower_masses[parent] / lower[cell + parent]
                lower_masses[parent] = 0
                for split in range(start + 1, end):
                    scale = logs[start, split] + logs[split, end] - logs[start, end]
                    reach = above * math.exp(scale)
                    if not reach > least:
                        continue
                    left_cell, right_cell = cells[start, split], cells[split, end]
                    room = symbol_count if split == end - 1 else first_tag
                    for place in range(left_cell, left_cell + sizes[start, split]):
                        left = present[place]
                        with_left = reach * upper[left_cell + left]
                        if with_left * ceilings[parent, left] <= least:
                            continue
                        for at in range(by_parent[parent, left], by_parent[parent, left + 1]):
                            rule = downwards[at]
                            right = symbols[rule, 2]
                            if right >= room:
                                break
                            mass = with_left * weights[rule] * upper[right_cell + right]
                            if mass > least:
                                one, other = left_cell + left, right_cell + right
                                masses[one] += mass
                                masses[other] += mass
                                free = add(free, item, rule, first_upper + one, first_upper + other)
    parsed = free < most_edges and edges[-1, PARENT] == first_upper + cells[0, length] + ROOT
    return edges[free if parsed and free >= 0 else most_edges :], free >= 0
