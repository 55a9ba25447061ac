"""Many constraints in flat arrays, and the kernels that run over them.

A cell is a move that some path of an example makes: a step and a state of the example's own
tree. A scorer gives each cell a weight and gets back its probability; it never sees a graph.
"""

import itertools
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from hvparse.lattice.constraint import Constraint
from hvparse.lattice.forward_backward import best_moves, marginals
from hvparse.lattice.graph import Graph
from hvparse.lattice.stacks import EMPTY, Stacks
from hvparse.work.kernel import Flags, Floats, Ints, kernel
from hvparse.work.pool import ordered_map

_CELLS_A_JOB = 100_000


class _Graphs(NamedTuple):
    """A row of `bounds` is where an example's pushes start in `arcs`, its pops start, and end."""

    arcs: Ints
    bounds: Ints
    widths: Ints
    steps: Ints
    state_counts: Ints


class Corpus:
    """Cells are listed by example, then by step. Nodes and words are numbered across examples."""

    def __init__(self, constraints: Sequence[Constraint]) -> None:
        trees = [constraint.shape.tree for constraint in constraints]
        self._graphs = graphs = _pack_graphs(constraints)
        self.word_starts = starts_of(graphs.steps // 2)
        self.node_starts = starts_of([len(tree) for tree in trees])
        pins = [
            (example, node, *span)
            for example, constraint in enumerate(constraints)
            for node, spans in enumerate(constraint.pins)
            for span in spans
        ]
        grid_starts = starts_of(graphs.steps * graphs.state_counts)
        live = np.zeros(grid_starts[-1], dtype=np.bool_)
        _mark_live_moves(
            graphs,
            self.node_starts,
            _joined(tree.parents for tree in trees),
            _joined(tree.depths for tree in trees),
            np.array(pins, dtype=np.int64).reshape(-1, 4),
            live,
        )
        cells = np.flatnonzero(live)
        self.cell_starts = np.searchsorted(cells, grid_starts)
        self.satisfiable: Flags = np.diff(self.cell_starts) > 0

        examples = np.repeat(np.arange(len(trees)), np.diff(self.cell_starts))
        self._places = cells - grid_starts[examples]
        steps, states = np.divmod(self._places, graphs.state_counts[examples])
        states += starts_of(graphs.state_counts)[examples]
        self.cell_steps: Ints = steps
        self.cell_pops: Flags = (steps & 1).astype(np.bool_)
        self.cell_words: Ints = self.word_starts[examples] + steps // 2
        self.cell_kept: Ints = _joined(tree.kept_of_state for tree in trees)[states]
        self.cell_nodes: Ints = _joined(tree.stack_of_state for tree in trees)[states]
        self.cell_nodes += self.node_starts[examples]

    def cell_states(self, stacks: Stacks, node_stacks: Ints) -> Ints:
        """Each cell's state in a model that gives each node one of its `stacks`."""
        return stacks.first_states[node_stacks[self.cell_nodes]] + self.cell_kept

    def expect(self, weights: Floats, jobs: int | None) -> tuple[Floats, Floats]:
        """Each example's log Z, and each cell's probability."""
        log_z, probabilities = np.zeros(len(self.satisfiable)), np.zeros(len(weights))
        cuts = np.searchsorted(self.cell_starts, np.arange(0, len(weights), _CELLS_A_JOB))
        parts = list(itertools.pairwise([*np.unique(cuts).tolist(), len(log_z)]))

        def run(examples: tuple[int, int]) -> None:
            log_z[slice(*examples)] = self.expect_in(np.arange(*examples), weights, probabilities)

        list(ordered_map(run, parts, jobs if len(parts) > 1 else 1))
        return log_z, probabilities

    def expect_in(self, examples: Ints, weights: Floats, probabilities: Floats) -> Floats:
        """Fill in the `probabilities` [cell] of some examples, and return their log Z."""
        cells = self.cell_starts, self._places, weights
        return _expect(self._graphs, *cells, examples, probabilities)

    def best_paths(self, weights: Floats) -> Ints:
        """[word]: the cell that pushes it on its example's best path; -1 if there is no path."""
        return _best_cells(self._graphs, self.cell_starts, self._places, weights)


def starts_of(sizes: Sequence[int] | Ints) -> Ints:
    """Where each of these runs starts when they are laid end to end, and where the last ends."""
    return np.concatenate([[0], np.cumsum(sizes, dtype=np.int64)])


def _joined(arrays: Iterable[Ints]) -> Ints:
    return np.concatenate([np.zeros(0, dtype=np.int64), *arrays])


def _pack_graphs(constraints: Sequence[Constraint]) -> _Graphs:
    tables: list[Ints] = [np.zeros((0, 3), dtype=np.uint32)]
    size = 0
    bounds: dict[int, tuple[int, int, int]] = {}
    rows = []
    for (tree, graph, _), length, _ in constraints:
        if id(graph) not in bounds:
            middle = size + len(graph.pushes)
            bounds[id(graph)] = size, middle, (size := middle + len(graph.pops))
            tables += [graph.pushes, graph.pops]
        rows.append((*bounds[id(graph)], graph.width, 2 * length, tree.state_count))
    table = np.array(rows, dtype=np.int64).reshape(-1, 6)
    return _Graphs(np.concatenate(tables), table[:, :3].copy(), *table[:, 3:].T.copy())


@kernel
def _graph(graphs: _Graphs, example: int) -> Graph:
    bounds = graphs.bounds[example]
    pushes, pops = graphs.arcs[bounds[0] : bounds[1]], graphs.arcs[bounds[1] : bounds[2]]
    return Graph(pushes, pops, graphs.widths[example])


@kernel
def _mark_live_moves(
    graphs: _Graphs, node_starts: Ints, parents: Ints, depths: Ints, pins: Ints, live: Flags
) -> None:
    """`pins` rows are (example, node, start, end); `live` holds each example's [step, state]."""
    first_pin = cell = 0
    for example in range(len(graphs.steps)):
        last_pin = first_pin
        while last_pin < len(pins) and pins[last_pin, 0] == example:
            last_pin += 1
        first, last = node_starts[example], node_starts[example + 1]
        grid = np.zeros((graphs.steps[example], graphs.state_counts[example]))
        _allow_moves(parents[first:last], depths[first:last], pins[first_pin:last_pin], grid)
        for probability in marginals(_graph(graphs, example), grid)[1].flat:
            live[cell] = probability > 0.0
            cell += 1
        first_pin = last_pin


@kernel
def _allow_moves(parents: Ints, depths: Ints, pins: Ints, grid: Floats) -> None:
    """Set to one the moves [step, state] that open, continue and close nodes as their pins say."""
    words = len(grid) // 2
    free = np.ones(len(parents), dtype=np.bool_)
    # [step, node]: an even step may push it, an odd one pop it; and it may outlast the step.
    may_move = np.zeros((2 * words, len(parents)), dtype=np.bool_)
    may_stay = np.zeros((2 * words, len(parents)), dtype=np.bool_)
    for pin in range(len(pins)):
        node, start, end = pins[pin, 1], pins[pin, 2], pins[pin, 3]
        free[node] = False
        if start < end:
            may_move[2 * start, node] = may_move[2 * end - 1, node] = True
            for step in range(2 * start + 1, 2 * end - 1):
                may_stay[step, node] = True
    for step in range(2 * words):
        state = 0
        for top in range(len(parents)):
            for kept in range(depths[top] + 2):
                allowed, node = True, top
                while allowed and node != EMPTY:
                    stays = depths[node] <= kept <= depths[top]
                    allowed = free[node] or (may_stay if stays else may_move)[step, node]
                    node = parents[node]
                grid[step, state] = allowed
                state += 1


@kernel
def _unpack(
    graphs: _Graphs, cell_starts: Ints, places: Ints, weights: Floats, example: int
) -> tuple[Graph, Floats]:
    grid = np.zeros((graphs.steps[example], graphs.state_counts[example]))
    for cell in range(cell_starts[example], cell_starts[example + 1]):
        grid.flat[places[cell]] = weights[cell]
    return _graph(graphs, example), grid


@kernel
def _expect(
    graphs: _Graphs,
    cell_starts: Ints,
    places: Ints,
    weights: Floats,
    examples: Ints,
    probabilities: Floats,
) -> Floats:
    log_z = np.empty(len(examples))
    for number, example in enumerate(examples):
        graph, grid = _unpack(graphs, cell_starts, places, weights, example)
        log_z[number], moves = marginals(graph, grid)
        for cell in range(cell_starts[example], cell_starts[example + 1]):
            probabilities[cell] = moves.flat[places[cell]]
    return log_z


@kernel
def _best_cells(graphs: _Graphs, cell_starts: Ints, places: Ints, weights: Floats) -> Ints:
    cells, first = np.empty(graphs.steps.sum() // 2, np.int64), 0
    for example in range(len(graphs.steps)):
        graph, grid = _unpack(graphs, cell_starts, places, weights, example)
        moves, cell = best_moves(graph, grid), cell_starts[example]
        for word in range(len(grid) // 2):
            while len(moves) and places[cell] < 2 * word * grid.shape[1] + moves[2 * word]:
                cell += 1
            cells[first + word] = cell if len(moves) else -1
        first += len(grid) // 2
    return cells
