"""Each dynamic program against a list of every derivation, with every choice of latent states."""

import functools
import itertools
import math
from collections import Counter
from random import Random

import numpy as np
import pytest
from random_trees import random_tree

from hvparse.syntax.cky import Leaves, TreebankPcfg, fill_chart, likely_edges
from hvparse.syntax.first_stage import ChartParser
from hvparse.syntax.hypergraph import LEAF, RIGHT, RULE, trim
from hvparse.syntax.inside_outside import MAX_STATES, Grammar, edge_posteriors, inside, outside
from hvparse.syntax.k_best import best_parses
from hvparse.syntax.rules import ROOT, binarise
from hvparse.trees.tree import Tree

WORDS = ["u", "v", "w"]


class Case:
    """A small random grammar, and a sentence in which each word may have either tag."""

    def __init__(self, seed):
        draw = Random(seed)
        random = np.random.default_rng(seed)
        trees = [random_tree(draw, WORDS, ("A", "B"), ("x", "y")) for _ in range(3)]
        self.rules = rules = binarise([Tree("TOP", (tree,)) for tree in trees])[0]
        self.size = len(rules.labels)
        tags = np.tile(np.arange(rules.first_tag, self.size), len(WORDS))
        starts = np.linspace(0, len(tags), len(WORDS) + 1).astype(int)
        self.leaves = Leaves(starts, tags, np.arange(len(tags)), random.normal(size=len(tags)))
        # States far apart, so that both halves of a row are used.
        self.states = [
            [0],
            *([[0, MAX_STATES - 1], [3]][draw.random() < 0.4] for _ in rules.labels[1:]),
        ]
        self.states.append([0])
        self.columns = [
            (rule, left, right)
            for rule, (_, one, other) in enumerate(rules.symbols.tolist())
            for left, right in itertools.product(self.states[one], self.states[other])
        ]
        self.grammar = Grammar(
            np.searchsorted(
                [rule for rule, *_ in self.columns], range(len(rules.counts) + 1)
            ).astype(np.uint32),
            np.array([pair for _, *pair in self.columns], np.uint8),
            random.uniform(0.1, 1, (len(self.columns), MAX_STATES)).astype(np.float32),
            random.uniform(0.1, 1, (len(tags), MAX_STATES)).astype(np.float32),
        )
        self.plain = TreebankPcfg.of(rules)
        self.chart = fill_chart(self.plain, self.leaves)
        self.edges = self.forest(0.0)
        self.derivations = self.upper(ROOT, 0, len(WORDS))

    def forest(self, least):
        edges, fitted = likely_edges(self.plain, self.leaves, self.chart, least, 10_000)
        assert fitted
        return trim(edges, np.ones(len(edges), np.bool_))

    def upper(self, symbol, start, end):
        """A derivation is (symbol, start, end, rule or leaf, children); SAME has the rule None."""
        found = [(symbol, start, end, None, (own,)) for own in self.lower(symbol, start, end)]
        for rule, (parent, child, right) in enumerate(self.rules.symbols.tolist()):
            if parent == symbol and right == self.size:
                found += [
                    (symbol, start, end, rule, (own,)) for own in self.lower(child, start, end)
                ]
        return found

    def lower(self, symbol, start, end):
        if end == start + 1:
            leaves = range(*self.leaves.starts[start : end + 1])
            return [(symbol, start, end, at, ()) for at in leaves if self.leaves.tags[at] == symbol]
        return [
            (symbol, start, end, rule, children)
            for rule, (parent, left, right) in enumerate(self.rules.symbols.tolist())
            if parent == symbol and right < self.size
            for split in range(start + 1, end)
            for children in itertools.product(
                self.upper(left, start, split), self.upper(right, split, end)
            )
        ]

    def plain_weight(self, node):
        symbol, _, _, rule, children = node
        if not children:
            return math.exp(self.leaves.scores[rule])
        own = 1 if rule is None else self.rules.counts[rule] / self.rules.symbol_counts[symbol]
        return own * math.prod(map(self.plain_weight, children))

    def annotations(self, node, state):
        """For each way to give states to the nodes below: its weight, and the weights it uses."""
        _, _, _, rule, children = node
        if not children:
            weight = math.exp(self.leaves.scores[rule]) * self.grammar.emissions[rule, state]
            return [(float(weight), [("word", rule, state)])]
        if rule is None:
            return self.annotations(children[0], state)
        return [
            (
                float(self.grammar.weights[column, state]) * math.prod(w for w, _ in below),
                [("rule", column, state), *(use for _, uses in below for use in uses)],
            )
            for column, (own, *pair) in enumerate(self.columns)
            if own == rule
            for below in itertools.product(*map(self.annotations, children, pair))
        ]

    def weight(self, node):
        return sum(weight for weight, _ in self.annotations(node, 0))

    def posteriors(self, weigh):
        """Of each edge, as `steps` names it."""
        found = Counter()
        weights = list(map(weigh, self.derivations))
        for derivation, weight in zip(self.derivations, weights, strict=True):
            found.update(dict.fromkeys(steps(derivation), weight / sum(weights)))
        return found

    def brackets(self, node):
        symbol, start, _, rule, children = node
        label = self.rules.labels[symbol]
        if not children:
            return f"({label} {WORDS[start]})"
        text = " ".join(map(self.brackets, children))
        if rule is None or self.rules.first_part <= symbol:
            return text
        for between in self.rules.chains[rule]:
            text = f"({self.rules.labels[between]} {text})" if between >= 0 else text
        return f"({label} {text})"


def steps(node):
    """Each edge of a derivation: its item, then its rule and where it splits."""
    symbol, start, end, rule, children = node
    yield (symbol, start, end, len(children) == 1), rule, children and children[0][2]
    for child in children:
        yield from steps(child)


@pytest.fixture(params=range(12))
def case(request):
    return cached_case(request.param)


cached_case = functools.cache(Case)


def test_the_chart_sums_every_derivation(case):
    chart = case.chart
    found = math.exp(chart.log_scales[0, -1]) * chart.upper[chart.cells[0, -1] + ROOT]
    assert found == pytest.approx(sum(map(case.plain_weight, case.derivations)), rel=1e-5)


def test_inside_sums_every_derivation_and_state(case):
    _, _, log_total = inside(case.edges, case.leaves.scores, case.grammar)
    assert log_total == pytest.approx(math.log(sum(map(case.weight, case.derivations))), abs=1e-5)


def test_posteriors_are_the_shares_of_the_derivations(case):
    found = edge_posteriors(case.edges, case.leaves.scores, case.grammar)
    assert sorted(found) == pytest.approx(sorted(case.posteriors(case.weight).values()), rel=1e-4)


def test_expected_counts_are_those_of_the_annotations(case):
    grammar = case.grammar
    found, expected = (
        {"rule": np.zeros_like(grammar.weights), "word": np.zeros_like(grammar.emissions)}
        for _ in range(2)
    )
    inside_scores, factors, log_total = inside(case.edges, case.leaves.scores, grammar)
    outside(case.edges, grammar, inside_scores, factors, found["rule"], found["word"])
    for derivation in case.derivations:
        for weight, uses in case.annotations(derivation, 0):
            for kind, row, state in uses:
                expected[kind][row, state] += weight / math.exp(log_total)
    for kind in found:
        np.testing.assert_allclose(found[kind], expected[kind], rtol=1e-3, atol=1e-7)


def test_pruning_keeps_the_likely_parses_and_no_unlikely_edge(case):
    least = 0.02
    weights = list(map(case.plain_weight, case.derivations))
    likely = {
        step
        for derivation, weight in zip(case.derivations, weights, strict=True)
        if weight / sum(weights) > least
        for step in steps(derivation)
    }
    allowed = sum(share > least for share in case.posteriors(case.plain_weight).values())
    assert len(likely) <= len(case.forest(least)) <= allowed


def test_a_forest_that_outgrows_its_room_says_so(case):
    edges, fitted = likely_edges(case.plain, case.leaves, case.chart, 0.0, 3)
    assert not fitted and not len(edges)


@pytest.mark.parametrize("count", [1, 7, 100_000])
def test_the_k_best_are_the_best_trees_in_order(case, count):
    shares = case.posteriors(case.weight)
    of_items = Counter()
    for (item, _, _), share in shares.items():
        of_items[item] += share
    expected = {
        case.brackets(own): sum(math.log(shares[step] / of_items[step[0]]) for step in steps(own))
        for own in case.derivations
    }
    parser = ChartParser(case.rules, None, None, case.grammar, [case.grammar] * 2)
    nbest = parser.best_of(WORDS, case.leaves, case.edges, count)
    found = dict(zip(map(str, nbest.trees), nbest.scores.tolist(), strict=True))
    assert list(found.values()) == pytest.approx(sorted(expected.values())[::-1][:count], abs=1e-4)
    assert found == pytest.approx({tree: expected[tree] for tree in found}, abs=1e-4)


def test_ties_lose_no_parse(case):
    parses, _ = best_parses(case.edges, np.zeros(len(case.edges)), len(WORDS), 100_000)
    assert len(np.unique(parses, axis=0)) == len(parses) == len(case.derivations)


@pytest.mark.parametrize("seed", range(20))
def test_binarising_loses_nothing(seed):
    random = Random(seed)
    words = [f"w{number}" for number in range(random.randint(1, 12))]
    tree = random_tree(random, words, phrases=("S", "NP", "NN", "TOP"))
    rules, derivations = binarise([tree])
    edges = derivations.edges
    is_leaf = derivations.edges[:, RULE] == LEAF
    edges[is_leaf, RIGHT] = range(len(words))
    columns = len(rules.counts)
    grammar = Grammar(
        np.arange(columns + 1, dtype=np.uint32),
        np.zeros((columns, 2), np.uint8),
        *(np.ones((rows, MAX_STATES), np.float32) for rows in (columns, 1)),
    )
    leaves = Leaves(None, derivations.symbols[is_leaf].astype(int), None, np.zeros(len(words)))
    nbest = ChartParser(rules, None, None, grammar, [grammar]).best_of(words, leaves, edges, 5)
    assert list(map(str, nbest.trees)) == [str(tree)]
