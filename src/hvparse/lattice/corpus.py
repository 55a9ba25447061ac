"""Many constrained lattices in flat arrays, and forward-backward and Viterbi over all of them.

A cell is a move that some path of an example makes: a step and a state of the example's own
tree. A scorer gives each cell a weight, as a factor, and gets back its posterior probability; it
never sees a graph. This is the E-step of the HVS model, and the numerator of the CRF's likelihood.
"""

import itertools
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from hvparse.lattice.constraint import Constraint, Shape
from hvparse.lattice.forward_backward import forward_backward, viterbi
from hvparse.lattice.graph import Graph
from hvparse.lattice.stacks import EMPTY, Stacks
from hvparse.runtime.kernel import Flags, Floats, Ints, kernel
from hvparse.runtime.parallel import parallel_map

_CELLS_A_JOB = 100_000


class _Graphs(NamedTuple):
    arcs: Ints
    """[arc, (source, target, state)]: the pushes and then the pops of each distinct graph."""
    bounds: Ints
    """[example, 3]: where its pushes start in `arcs`, where its pops start, and where they end."""
    widths: Ints
    """[example], as are the rest."""
    steps: Ints
    state_counts: Ints


class Corpus:
    """Cells are listed by example, then by step. Nodes and words are numbered across examples."""

    def __init__(self, constraints: Sequence[Constraint]) -> None:
        shapes = {id(constraint.shape): constraint.shape for constraint in constraints}
        numbers = dict(zip(shapes, itertools.count()))
        shape_of = np.array([numbers[id(constraint.shape)] for constraint in constraints], np.int64)
        lengths = np.array([constraint.length for constraint in constraints], np.int64)
        trees = [shape.tree for shape in shapes.values()]
        self._graphs = graphs = _pack_graphs(list(shapes.values()), shape_of, lengths)
        tree_starts = starts_of([len(tree) for tree in trees])
        self.word_starts = starts_of(lengths)
        self.node_starts = starts_of(np.diff(tree_starts)[shape_of])
        by_node = [spans for constraint in constraints for spans in constraint.pins]
        edges = itertools.chain.from_iterable(itertools.chain.from_iterable(by_node))
        nodes = np.repeat(np.arange(len(by_node)), list(map(len, by_node)))
        grid_starts = starts_of(graphs.steps * graphs.state_counts)
        live = np.zeros(grid_starts[-1], dtype=np.bool_)
        _mark_live_moves(
            graphs,
            self.node_starts,
            tree_starts[shape_of],
            _concatenated(tree.parents for tree in trees),
            _concatenated(tree.depths for tree in trees),
            np.column_stack([nodes, np.fromiter(edges, np.int64).reshape(-1, 2)]),
            live,
        )
        cells = np.flatnonzero(live)
        self.cell_starts = np.searchsorted(cells, grid_starts)
        self.satisfiable: Flags = np.diff(self.cell_starts) > 0

        examples = np.repeat(np.arange(len(constraints)), np.diff(self.cell_starts))
        self._places = cells - grid_starts[examples]
        steps, states = np.divmod(self._places, graphs.state_counts[examples])
        states += starts_of([tree.state_count for tree in trees])[shape_of[examples]]
        self.cell_steps: Ints = steps
        self.cell_pops: Flags = (steps & 1).astype(np.bool_)
        self.cell_words: Ints = self.word_starts[examples] + steps // 2
        self.cell_kept: Ints = _concatenated(tree.kept_of_state for tree in trees)[states]
        self.cell_nodes: Ints = _concatenated(tree.stack_of_state for tree in trees)[states]
        self.cell_nodes += self.node_starts[examples]

    def cell_states(self, stacks: Stacks, node_stacks: Ints) -> Ints:
        """Each cell's state in a model that gives each node one of its `stacks`."""
        return stacks.first_states[node_stacks[self.cell_nodes]] + self.cell_kept

    def posteriors(self, weights: Floats, jobs: int | None) -> tuple[Floats, Floats]:
        """Each example's log Z, and each cell's posterior probability."""
        log_z = np.zeros(len(self.satisfiable))
        probabilities = np.zeros(len(weights))
        cuts = np.searchsorted(self.cell_starts, np.arange(0, len(weights), _CELLS_A_JOB))
        parts = list(itertools.pairwise([*np.unique(cuts).tolist(), len(log_z)]))

        def run(examples: tuple[int, int]) -> None:
            own = np.arange(*examples)
            log_z[own] = self.fill_posteriors(own, weights, probabilities)

        list(parallel_map(run, parts, jobs if len(parts) > 1 else 1))
        return log_z, probabilities

    def fill_posteriors(self, examples: Ints, weights: Floats, probabilities: Floats) -> Floats:
        """Fill in the `probabilities` [cell] of some examples, and return their log Z."""
        return _posteriors(
            self._graphs, self.cell_starts, self._places, weights, examples, probabilities
        )

    def best_paths(self, weights: Floats) -> Ints:
        """[word]: the cell that pushes it on its example's Viterbi path; -1 if there is no path."""
        return _viterbi_cells(
            self._graphs, self.cell_starts, self._places, weights, self.word_starts[-1]
        )


def starts_of(sizes: Sequence[int] | Ints) -> Ints:
    """Where each of these runs starts when they are laid end to end, and where the last ends."""
    return np.concatenate([[0], np.cumsum(sizes, dtype=np.int64)])


def _concatenated(arrays: Iterable[Ints]) -> Ints:
    return np.concatenate([np.zeros(0, dtype=np.int64), *arrays])


def _pack_graphs(shapes: Sequence[Shape], shape_of: Ints, lengths: Ints) -> _Graphs:
    tables = [table for shape in shapes for table in (shape.graph.pushes, shape.graph.pops)]
    bounds = starts_of(list(map(len, tables)))[2 * shape_of[:, None] + np.arange(3)]
    widths = np.array([shape.graph.width for shape in shapes], np.int64)[shape_of]
    state_counts = np.array([shape.tree.state_count for shape in shapes], np.int64)[shape_of]
    arcs = np.concatenate([np.zeros((0, 3), dtype=np.uint32), *tables])
    return _Graphs(arcs, bounds, widths, 2 * lengths, state_counts)


@kernel
def _graph(graphs: _Graphs, example: int) -> Graph:
    bounds = graphs.bounds[example]
    pushes = graphs.arcs[bounds[0] : bounds[1]]
    pops = graphs.arcs[bounds[1] : bounds[2]]
    return Graph(pushes, pops, graphs.widths[example])


@kernel
def _mark_live_moves(
    graphs: _Graphs,
    node_starts: Ints,
    tree_starts: Ints,
    parents: Ints,
    depths: Ints,
    pins: Ints,
    live: Flags,
) -> None:
    """Mark in `live`, which holds each example's [step, state], the moves on some allowed path.

    `pins` is [pin, (node, start, end)]. Examples share the nodes of `parents` and `depths`, from
    their `tree_starts`.
    """
    first_pin = cell = 0
    for example in range(len(graphs.steps)):
        last_pin = first_pin
        while last_pin < len(pins) and pins[last_pin, 0] < node_starts[example + 1]:
            last_pin += 1
        first = tree_starts[example]
        last = first + node_starts[example + 1] - node_starts[example]
        grid = np.zeros((graphs.steps[example], graphs.state_counts[example]))
        own = pins[first_pin:last_pin]
        _allow_moves(parents[first:last], depths[first:last], own, node_starts[example], grid)
        for probability in forward_backward(_graph(graphs, example), grid)[1].flat:
            live[cell] = probability > 0.0
            cell += 1
        first_pin = last_pin


@kernel
def _allow_moves(parents: Ints, depths: Ints, pins: Ints, first_node: int, grid: Floats) -> None:
    """Set to one the moves [step, state] that open, continue and close nodes as their pins say."""
    words = len(grid) // 2
    is_pinned = np.zeros(len(parents), dtype=np.bool_)
    # [step, node]: an even step may push it, an odd one pop it; and it may outlast the step.
    may_move = np.zeros((2 * words, len(parents)), dtype=np.bool_)
    may_stay = np.zeros((2 * words, len(parents)), dtype=np.bool_)
    for pin in range(len(pins)):
        node = pins[pin, 0] - first_node
        start = pins[pin, 1]
        end = pins[pin, 2]
        is_pinned[node] = True
        if start < end:
            may_move[2 * start, node] = may_move[2 * end - 1, node] = True
            for step in range(2 * start + 1, 2 * end - 1):
                may_stay[step, node] = True
    for step in range(2 * words):
        state = 0
        for top in range(len(parents)):
            for kept in range(depths[top] + 2):
                allowed = True
                node = top
                while allowed and node != EMPTY:
                    stays = depths[node] <= kept <= depths[top]
                    allowed = not is_pinned[node] or (may_stay if stays else may_move)[step, node]
                    node = parents[node]
                grid[step, state] = allowed
                state += 1


@kernel
def _weight_grid(
    graphs: _Graphs, cell_starts: Ints, places: Ints, weights: Floats, example: int
) -> tuple[Graph, Floats]:
    grid = np.zeros((graphs.steps[example], graphs.state_counts[example]))
    for cell in range(cell_starts[example], cell_starts[example + 1]):
        grid.flat[places[cell]] = weights[cell]
    return _graph(graphs, example), grid


@kernel
def _posteriors(
    graphs: _Graphs,
    cell_starts: Ints,
    places: Ints,
    weights: Floats,
    examples: Ints,
    probabilities: Floats,
) -> Floats:
    log_z = np.empty(len(examples))
    for number in range(len(examples)):
        example = examples[number]
        if cell_starts[example + 1] - cell_starts[example] == graphs.steps[example]:  # One path.
            log_z[number] = 0.0
            for cell in range(cell_starts[example], cell_starts[example + 1]):
                log_z[number] += np.log(weights[cell])
            for cell in range(cell_starts[example], cell_starts[example + 1]):
                probabilities[cell] = log_z[number] > -np.inf
            continue
        graph, grid = _weight_grid(graphs, cell_starts, places, weights, example)
        log_z[number], moves = forward_backward(graph, grid)
        for cell in range(cell_starts[example], cell_starts[example + 1]):
            probabilities[cell] = moves.flat[places[cell]]
    return log_z


@kernel
def _viterbi_cells(
    graphs: _Graphs, cell_starts: Ints, places: Ints, weights: Floats, word_count: int
) -> Ints:
    cells = np.empty(word_count, np.int64)
    first = 0
    for example in range(len(graphs.steps)):
        graph, grid = _weight_grid(graphs, cell_starts, places, weights, example)
        moves = viterbi(graph, grid)
        cell = cell_starts[example]
        for word in range(len(grid) // 2):
            while len(moves) and places[cell] < 2 * word * grid.shape[1] + moves[2 * word]:
                cell += 1
            cells[first + word] = cell if len(moves) else -1
        first += len(grid) // 2
    return cells
