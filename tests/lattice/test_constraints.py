import itertools

import numpy as np
import pytest
from enumeration import every_parse, forest_of, moves_of, nodes_of, random_parents, weight_of

from hvparse.lattice.constraint import MAX_ARCS, constrain
from hvparse.lattice.corpus import Corpus
from hvparse.lattice.stacks import Stacks


def random_case(seed):
    """An annotation read off a random parse, with some pins right, some doubled and some wrong."""
    random = np.random.default_rng(seed)
    model = random_parents(random, random.integers(2, 5))
    length = int(random.integers(2, 6))
    max_pushes = int(random.choice([1, 9]))
    fillers, ordered = (bool(flag) for flag in random.integers(2, size=2))
    parses = every_parse(model, length, max_pushes, fillers)
    parents = [0]
    symbols = [0]
    pins = [()]

    def add(forest, parent):
        for node in forest if ordered else random.permutation(np.array(forest, dtype=object)):
            start = int(random.integers(length))
            true = (node.start, node.end)
            other = (start, start + 1)
            apart = not node.start <= start < node.end
            choices = [(), (), (), (true,), (true,), (true, other) if apart else (), (other,)]
            parents.append(parent)
            symbols.append(node.stack)
            pins.append(tuple(sorted(choices[random.integers(len(choices))])))
            add(node.children, len(parents) - 1)

    add(forest_of(model, parses[random.integers(len(parses))]), 0)
    ranks = range(len(parents)) if ordered else None
    constraint = constrain(
        length, parents, symbols, pins, ranks=ranks, max_pushes=max_pushes, fillers=fillers
    )

    def wanted(parent):
        nodes = [node for node in range(1, len(parents)) if parents[node] == parent]
        trees = [(symbols[node], pins[node], wanted(node)) for node in nodes]
        return tuple(trees if ordered else sorted(trees))

    def ways(forest, trees):
        """In how many ways the annotation's concepts can be the parse's."""
        if len(forest) != len(trees):
            return 0
        return sum(
            np.prod(
                [
                    node.stack == stack
                    and (not spans or (node.start, node.end) in spans)
                    and ways(node.children, children)
                    for node, (stack, spans, children) in zip(forest, order, strict=True)
                ]
            )
            for order in ([trees] if ordered else set(itertools.permutations(trees)))
        )

    agreeing = [
        (moves_of(model, parse), count)
        for parse in parses
        if len(nodes_of(forest := forest_of(model, parse))) == len(parents) - 1
        and (count := ways(forest, wanted(0)))
    ]
    stacks = Stacks(model)
    return (
        constraint,
        stacks,
        np.array(symbols),
        agreeing,
        random.random((2 * length, stacks.state_count)),
    )


@pytest.mark.parametrize("seed", range(200))
def test_constrained_sums_and_best_path_equal_enumeration(seed):
    constraint, stacks, node_stacks, agreeing, weights = random_case(seed)
    corpus = Corpus([constraint])
    assert corpus.satisfiable.tolist() == [bool(agreeing)]
    if not agreeing:
        return
    cells = 2 * corpus.cell_words + corpus.cell_pops, corpus.cell_states(stacks, node_stacks)
    log_z, probabilities = corpus.posteriors(weights[cells], 1)
    found = np.zeros_like(weights)
    expected = np.zeros_like(weights)
    np.add.at(found, cells, probabilities)
    for moves, count in agreeing:
        expected[np.arange(len(moves)), moves] += count * weight_of(moves, weights)
    assert np.exp(log_z[0]) == pytest.approx(expected[0].sum(), rel=1e-12)
    assert found == pytest.approx(expected / expected[0].sum(), abs=1e-12)

    pushes = cells[1][corpus.best_paths(weights[cells])]
    assert pushes.tolist() == max(agreeing, key=lambda pair: weight_of(pair[0], weights))[0][::2]


def test_a_corpus_gives_each_example_what_it_would_get_alone():
    constraints = [random_case(seed)[0] for seed in range(30)]
    corpus = Corpus(constraints)
    alone = [Corpus([constraint]) for constraint in constraints]
    parts = [part.posteriors(0.5 + 0.1 * part.cell_kept, 1) for part in alone]
    log_z, probabilities = corpus.posteriors(0.5 + 0.1 * corpus.cell_kept, 2)
    assert probabilities == pytest.approx(np.concatenate([part[1] for part in parts]))
    satisfiable = [part[0][0] for part, one in zip(parts, alone, strict=True) if one.satisfiable[0]]
    assert log_z[corpus.satisfiable] == pytest.approx(satisfiable)


def siblings(symbols, pins):
    parents = [0, 0] + [1] * len(symbols)
    options = {"ranks": None, "max_pushes": 9, "fillers": False}
    return constrain(40, parents, [0, -1, *symbols], [(), (), *pins], **options)


def test_25_free_siblings_make_a_small_relaxed_graph():
    constraint = siblings(range(25), [()] * 25)
    assert constraint.shape.relaxed
    assert len(constraint.shape.graph.pushes) + len(constraint.shape.graph.pops) < MAX_ARCS
    assert Corpus([constraint]).satisfiable.all()


def test_identical_or_pinned_siblings_need_no_relaxing():
    assert not siblings([7] * 25, [()] * 25).shape.relaxed
    assert not siblings(range(25), [[(at, at + 1)] for at in range(25, 0, -1)]).shape.relaxed


def test_relaxing_keeps_pinned_siblings_in_force():
    corpus = Corpus([siblings(range(25), [[(3, 5)]] + [()] * 24)])
    assert set(corpus.cell_nodes[np.isin(corpus.cell_words, [3, 4])]) == {2}
