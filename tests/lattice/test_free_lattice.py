import numpy as np
import pytest
from enumeration import (
    concept_parts,
    every_parse,
    forest_of,
    moves_of,
    nodes_of,
    random_parents,
    weight_of,
)

from hvparse.lattice.forward_backward import forward_backward
from hvparse.lattice.graph import STATE, free_graph
from hvparse.lattice.k_best import best_paths
from hvparse.lattice.moves import COLUMN, Lattice, credit_move, move_score
from hvparse.lattice.parses import BeamSettings, decode, path_scores
from hvparse.lattice.stacks import Stacks
from hvparse.lattice.trellis import (
    CUT,
    STEP,
    arc_probabilities,
    beam_search,
    forward_scores,
    prefix_probabilities,
)
from hvparse.semantic.hvs.confidence import charge_repeats

NO_GOLD = np.zeros(0)
SEEDS = range(60)


def random_lattice(seed, longest=4):
    random = np.random.default_rng(seed)
    parents = random_parents(random, random.integers(2, 6))
    length = int(random.integers(1, longest + 1))
    max_pushes = int(random.choice([1, 2, 9]))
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
    expected = np.zeros_like(weights)
    total = 0.0
    for parse in parses:
        moves = moves_of(parents, parse)
        expected[np.arange(len(moves)), moves] += weight_of(moves, weights)
        total += weight_of(moves, weights)
    log_z, found = forward_backward(graph, weights)
    assert np.exp(log_z) == pytest.approx(total, rel=1e-12)
    assert found == pytest.approx(expected / (total or 1), abs=1e-12)


def scored_lattice(seed, longest=4, ties=False):
    """The kernels' arguments, and each parse's score by the definition."""
    random, parents, stacks, graph, parses, weights = random_lattice(seed, longest)
    length = len(weights) // 2
    units = random.integers(3, size=len(parents))
    transitions, emissions, columns = (
        (random.integers(2, size=shape) if ties else random.normal(size=shape)).astype(np.float32)
        for shape in [(2, stacks.state_count), (length, 3, 4), (length, 2 * len(parents))]
    )
    transitions[random.random(transitions.shape) < 0.03] = -np.inf
    scores = {}
    for parse in parses:
        moves = moves_of(parents, parse)
        score = sum(float(transitions[step % 2, state]) for step, state in enumerate(moves))
        score += sum(emissions[w, units[stack], p] for w, stack, p in concept_parts(parents, parse))
        for word, (stack, kept) in enumerate(parse):
            score += columns[word, 2 * stack + (kept < stacks.depths[stack])]
        if score > -np.inf:
            scores[tuple(parse)] = float(score)
    return (
        parents,
        stacks,
        (Lattice.of_graph(graph, stacks, units), transitions, emissions, columns),
        scores,
    )


@pytest.mark.parametrize("seed", SEEDS)
def test_a_move_scores_the_parts_that_its_concepts_play(seed):
    parents, stacks, (lattice, _, emissions, _), scores = scored_lattice(seed)
    units = lattice.states[stacks.first_states[:-1], 2]
    for parse in list(scores)[:20]:
        expected = np.zeros_like(emissions)
        credited = np.zeros_like(emissions)
        total = 0
        for word, stack, part in concept_parts(parents, parse):
            expected[word, units[stack], part] += 1
        for step, state in enumerate(moves_of(parents, parse)):
            total += move_score(lattice.states, emissions, step // 2, state, step % 2 == 1)
            credit_move(lattice.states, credited, step // 2, state, step % 2 == 1, 1.0)
        assert (credited == expected).all()
        assert total == pytest.approx((expected * emissions).sum(), abs=1e-4)


@pytest.mark.parametrize("seed", SEEDS)
def test_a_trellis_with_no_beam_has_the_enumerated_marginals(seed):
    parents, stacks, scored, scores = scored_lattice(seed)
    trellis = beam_search(*scored, np.inf, NO_GOLD)
    expected, found = np.zeros((2, 2 * len(scored[2]), stacks.state_count))
    np.add.at(found, (trellis.arcs[:, STEP], trellis.arcs[:, STATE]), arc_probabilities(trellis))
    for parse, score in scores.items():
        expected[np.arange(len(expected)), moves_of(parents, parse)] += np.exp(score)
    assert found == pytest.approx(expected / (expected[0].sum() or 1), abs=1e-5)


@pytest.mark.parametrize("seed", SEEDS)
def test_an_arc_lags_by_what_the_best_way_through_it_lacks(seed):
    _, _, scored, _ = scored_lattice(seed)
    lattice, transitions, emissions, columns = scored
    trellis = beam_search(*scored, 3.0, NO_GOLD)
    best = {0: 0.0}
    scores = []
    for source, target, state, step in trellis.arcs.tolist():
        own = move_score(lattice.states, emissions, step // 2, state, step % 2 == 1)
        own += 0 if step % 2 else columns[step // 2, lattice.states[state, COLUMN]]
        scores.append(best[source] + transitions[step % 2, state] + own)
        best[target] = max(best.get(target, -np.inf), scores[-1])
    for step in set(trellis.arcs[:, STEP]):
        own = np.array(scores)[at := trellis.arcs[:, STEP] == step]
        assert trellis.deficits[at] == pytest.approx(own.max() - own, abs=1e-4)
        assert prefix_probabilities(trellis)[at] == pytest.approx(
            np.exp(own) / np.exp(own).sum(), abs=1e-4
        )


@pytest.mark.parametrize("ties", [False, True])
@pytest.mark.parametrize("seed", SEEDS)
def test_k_best_equals_enumeration(seed, ties):
    parents, _, scored, scores = scored_lattice(seed, ties=ties)
    best = max(scores.values(), default=0)
    expected = {tuple(moves_of(parents, p)[::2]): best - score for p, score in scores.items()}
    trellis = beam_search(*scored, np.inf, NO_GOLD)
    for count, worst in [(1, np.inf), (7, np.inf), (len(scores) + 1, np.inf), (9999, 1.5)]:
        states, slacks = best_paths(trellis, count, worst)
        ranked = [slack for slack in sorted(expected.values())[:count] if slack < worst]
        assert slacks == pytest.approx(ranked, abs=1e-4)
        assert slacks == pytest.approx([expected[tuple(path)] for path in states], abs=1e-4)
        assert len({tuple(path) for path in states}) == len(states)


@pytest.mark.parametrize("seed", SEEDS)
def test_a_narrow_beam_still_finds_true_paths(seed):
    parents, _, scored, scores = scored_lattice(seed)
    true = {tuple(moves_of(parents, parse)[::2]): score for parse, score in scores.items()}
    states, slacks = best_paths(beam_search(*scored, 1.0, NO_GOLD), 50, np.inf)
    assert bool(len(states)) == bool(true)
    found = np.array([true[tuple(path)] for path in states])
    assert slacks == pytest.approx(found[:1] - found, abs=1e-4)


def long_sentence(scale):
    stacks = Stacks([0, 0, 1, 0])
    random = np.random.default_rng(0)
    graph = free_graph(stacks, [False] * 4, max_pushes=9, several_roots=True, fillers=True)
    emissions = (scale * random.normal(size=(1000, 4, 4))).astype(np.float32)
    transitions = np.zeros((2, stacks.state_count), np.float32)
    columns = np.empty((1000, 0), np.float32)
    return Lattice.of_graph(graph, stacks, np.arange(4)), transitions, emissions, columns


@pytest.mark.parametrize("scale", [0, 100])
def test_a_long_sentence_neither_overflows_nor_underflows(scale):
    trellis = beam_search(*long_sentence(scale), np.inf, NO_GOLD)
    assert np.bincount(trellis.arcs[:, STEP], arc_probabilities(trellis)) == pytest.approx(1)
    assert (forward_scores(trellis)[0] > 1000) == (scale == 0)


def test_a_trellis_ends_where_the_right_path_leaves_the_beam():
    trellis = beam_search(*long_sentence(0), 5.0, np.array([0.0, 0.0, -4.0, -4.0, -6.0, 0.0]))
    cut = trellis.arcs[:, STATE] == CUT
    assert set(trellis.arcs[cut, STEP]) == {trellis.arcs[-1, STEP]} == {5}
    assert arc_probabilities(trellis)[cut].sum() == pytest.approx(1)


@pytest.mark.parametrize("seed", range(150))
def test_decoding_sums_the_paths_of_each_meaning(seed):
    parents, stacks, scored, scores = scored_lattice(seed, longest=3)
    lattice, transitions, emissions, columns = scored
    random = np.random.default_rng(seed)
    words = random.integers(2, size=len(emissions))
    size = len(parents)
    ordered = bool(seed % 2)
    copies = [stack not in parents and random.random() < 0.5 for stack in range(size)]
    repeat_weights = random.choice([0.5, 1.0], size)

    def meaning(forest):
        keys = [
            (n.stack, tuple(words[n.start : n.end]) * copies[n.stack], meaning(n.children))
            for n in forest
        ]
        return tuple(keys if ordered else sorted(keys))

    def repeats(forest):
        stacks = [node.stack for node in forest]
        own = [repeat_weights[s] for at, s in enumerate(stacks) if s in stacks[:at]]
        return np.prod(own) * np.prod([repeats(node.children) for node in forest])

    sums = {}
    charged = {}
    spans = {}
    for parse, score in sorted(scores.items(), key=lambda item: -item[1]):
        forest = forest_of(parents, parse)
        sums[meaning(forest)] = sums.get(meaning(forest), 0) + np.exp(score)
        charged[meaning(forest)] = sums[meaning(forest)] * repeats(forest)
        spans.setdefault(
            meaning(forest), sorted([n.stack, n.start, n.end] for n in nodes_of(forest))
        )

    wordings = np.column_stack([copies, [0] * size])
    starts = np.array([0, len(words)])
    offsets = np.arange(len(words)) * 5 + [[0], [4]]
    found = decode(
        *scored,
        words,
        offsets,
        starts,
        wordings,
        ordered,
        BeamSettings(np.inf, np.inf, len(scores) + 1),
    )
    assert found.probabilities == pytest.approx(
        [w / sum(sums.values()) for w in sums.values()], rel=1e-4
    )
    brackets = np.split(found.brackets, found.bracket_starts[1:])[:-1]
    assert [sorted(own[:, :3].tolist()) for own in brackets] == list(spans.values())
    assert (found.brackets[:, 3:] == found.brackets[:, 1:3] * 5 - [0, 1]).all()
    assert charge_repeats(found, stacks.depths, np.arange(size), repeat_weights) == pytest.approx(
        [weight / sum(charged.values()) for weight in charged.values()], rel=1e-4
    )
    if scores:
        parts = concept_parts(parents, best := max(scores, key=scores.get))
        units = lattice.states[stacks.first_states[:-1], 2]
        rest = scores[best] - sum(
            emissions[word, units[stack], part] for word, stack, part in parts
        )
        assert path_scores(lattice.states, transitions, columns, starts, found)[0] == pytest.approx(
            rest, abs=1e-4
        )
