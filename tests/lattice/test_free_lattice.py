import numpy as np
import pytest
from enumeration import every_parse, forest_of, moves_of, nodes_of, random_parents, weight_of

from hvparse.lattice.decoding import IGNORED, RESOLVED, Lattice, decode
from hvparse.lattice.forward_backward import marginals
from hvparse.lattice.graph import by_target, free_graph
from hvparse.lattice.k_best import best_paths, viterbi
from hvparse.lattice.stacks import Stacks

SEEDS = range(60)


def random_lattice(seed, longest=4):
    random = np.random.default_rng(seed)
    parents = random_parents(random, random.integers(2, 6))
    length, max_pushes = int(random.integers(1, longest + 1)), int(random.choice([1, 2, 9]))
    several_roots, fillers = (bool(flag) for flag in random.integers(2, size=2))
    needs_child = [stack in parents[1:] and random.random() < 0.4 for stack in range(len(parents))]
    stacks = Stacks(parents)
    graph = free_graph(
        stacks, needs_child, max_pushes=max_pushes, several_roots=several_roots, fillers=fillers
    )
    parses = [
        parse
        for parse in every_parse(parents, length, max_pushes, fillers)
        if (forest := forest_of(parents, parse))
        and (several_roots or len(forest) == 1)
        and all(node.children or not needs_child[node.stack] for node in nodes_of(forest))
    ]
    weights = random.random((2 * length, stacks.state_count))
    weights *= random.random(weights.shape) > 0.05
    return random, parents, stacks, graph, parses, weights


@pytest.mark.parametrize("seed", SEEDS)
def test_marginals_equal_enumeration(seed):
    _, parents, _, graph, parses, weights = random_lattice(seed)
    expected, total = np.zeros_like(weights), 0.0
    for parse in parses:
        moves = moves_of(parents, parse)
        expected[np.arange(len(moves)), moves] += weight_of(moves, weights)
        total += weight_of(moves, weights)
    log_z, found = marginals(graph, weights)
    assert np.exp(log_z) == pytest.approx(total, rel=1e-12)
    assert found == pytest.approx(expected / (total or 1), abs=1e-12)


@pytest.mark.parametrize("ties", [False, True])
@pytest.mark.parametrize("seed", SEEDS)
def test_k_best_equals_enumeration(seed, ties):
    _, parents, _, graph, parses, weights = random_lattice(seed)
    weights = np.ceil(weights * 2) if ties else weights
    paths = [moves_of(parents, parse) for parse in parses]
    expected = {tuple(moves[::2]): weight_of(moves, weights) for moves in paths}
    total = sum(expected.values())
    ranked = sorted((weight / total for weight in expected.values() if weight), reverse=True)
    for count, least in [(1, 0.0), (7, 0.0), (len(paths) + 1, 0.0), (len(paths) + 1, 0.3)]:
        states, chances = best_paths(
            by_target(graph), weights, viterbi(graph, weights), count, least
        )
        assert chances == pytest.approx([p for p in ranked[:count] if p >= least * ranked[0]])
        assert chances * total == pytest.approx([expected[tuple(path)] for path in states])
        assert len({tuple(path) for path in states}) == len(states)


def test_a_long_sentence_does_not_underflow():
    stacks = Stacks([0, 0, 1])
    graph = free_graph(stacks, [False] * 3, max_pushes=9, several_roots=True, fillers=False)
    weights = np.random.default_rng(0).random((1000, stacks.state_count))
    log_z, moves = marginals(graph, weights * 1e-30)
    assert log_z == pytest.approx(marginals(graph, weights)[0] + 1000 * np.log(1e-30))
    assert moves.sum(axis=1) == pytest.approx(1)
    assert viterbi(graph, weights * 1e-30).probability > 0


@pytest.mark.parametrize("seed", range(200))
def test_decoding_sums_the_paths_of_each_meaning(seed):
    random, parents, stacks, graph, parses, weights = random_lattice(seed, longest=3)
    length, size, ordered = len(weights) // 2, len(parents), bool(seed % 2)
    steps = random.uniform(0.8, 1, (2, stacks.state_count))
    said = random.uniform(0.8, 1, (length, 2 * size)).astype(np.float32)
    weights[::2], weights[1::2] = steps[0] * said[:, stacks.column_of_state], steps[1]
    words = random.integers(2, size=length)
    copies = [stack not in parents and random.random() < 0.5 for stack in range(size)]
    repeat_weights = random.choice([0.5, 1.0], size)

    def meaning(forest):
        keys = [
            (n.stack, tuple(words[n.start : n.end]) * copies[n.stack], meaning(n.children))
            for n in forest
        ]
        return tuple(keys if ordered else sorted(keys))

    def repeats(forest):
        weight, seen = 1.0, set()
        for node in forest:
            weight *= repeats(node.children) * (
                repeat_weights[node.stack] if node.stack in seen else 1
            )
            seen.add(node.stack)
        return weight

    expected = {}
    for parse in parses:
        forest = forest_of(parents, parse)
        weight = weight_of(moves_of(parents, parse), weights) * repeats(forest)
        expected[meaning(forest)] = expected.get(meaning(forest), 0) + weight

    lattice = Lattice(
        graph,
        by_target(graph),
        steps,
        stacks.column_of_state.astype(np.uint32),
        stacks.stack_of_state,
        stacks.kept_of_state,
        stacks.parents,
        stacks.depths,
        np.where(copies, RESOLVED, IGNORED),
        ordered,
        np.arange(size),
        repeat_weights,
    )
    found = decode(lattice, said, words, np.array([0, length]), len(parses))
    assert len(found.probabilities) == len(expected)
    if len(parses) <= 24:  # Then every path is summed.
        shares = sorted((w / sum(expected.values()) for w in expected.values()), reverse=True)
        assert found.probabilities == pytest.approx(shares)
    alone = decode(lattice, said, words, np.array([0, length]), 0)
    assert alone.probabilities[:1] == pytest.approx(found.probabilities[:1])
