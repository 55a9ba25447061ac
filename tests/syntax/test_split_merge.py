import numpy as np
import pytest
from made_up_treebank import make_trees

from hvparse.ml.hash_table import index_of
from hvparse.syntax.cleaning import clean
from hvparse.syntax.hypergraph import LEAF, LEFT, RULE
from hvparse.syntax.inside_outside import MAX_STATES, inside
from hvparse.syntax.lexicon import build_lexicon, find_entries
from hvparse.syntax.rules import binarise
from hvparse.syntax.spelling import spell
from hvparse.syntax.split_merge import expected_counts, split_merge
from hvparse.syntax.states import Counts


@pytest.fixture(scope="module")
def corpus():
    trees = [clean(tree) for tree in make_trees(100, 0)]
    rules, derivations = binarise(trees)
    is_leaf = derivations.edges[:, RULE] == LEAF
    spellings = spell(word for tree in trees for word in tree.words)
    _, backoff, entries = build_lexicon(spellings, derivations.symbols[is_leaf])
    derivations.edges[is_leaf, LEFT] = entries
    return Counts.unsplit(rules, backoff, entries), derivations


def log_likelihood(counts, derivations):
    grammar = counts.grammar()
    trees = np.split(derivations.edges, derivations.starts[1:-1])
    return sum(inside(edges, np.zeros(1), grammar)[2] for edges in trees)


def test_unsplit_counts_give_the_treebanks_own_grammar(corpus):
    counts, derivations = corpus
    rules = counts.rules
    expected = rules.counts @ np.log(rules.counts / rules.symbol_counts[rules.symbols[:, 0]])
    assert log_likelihood(counts, derivations) == pytest.approx(expected, rel=1e-3)


def test_merging_every_twin_undoes_a_split(corpus):
    random = np.random.default_rng(0)
    counts = next(split_merge(*corpus, random))
    split, twins = counts.split(random)
    assert (split.sizes[1:] == 2 * counts.sizes[1:]).all()
    merged = split.merge(twins, twins != np.arange(MAX_STATES))
    for name in ("sizes", "column_rules", "pairs", "of_rules", "of_words"):
        np.testing.assert_allclose(getattr(merged, name), getattr(counts, name), atol=1e-4)


def test_states_never_outgrow_a_row_and_counts_are_conserved(corpus):
    counts, derivations = corpus
    for _ in range(5):
        counts, _ = counts.split(np.random.default_rng(0))
    assert set(counts.sizes[1:]) == {MAX_STATES}
    for own in (counts, expected_counts(counts, derivations, np.arange(100))):
        np.testing.assert_allclose(own.of_states().sum(axis=1), own.rules.symbol_counts, atol=0.1)


def test_refining_raises_the_likelihood_and_keeps_distributions(corpus):
    counts, derivations = corpus
    rounds = split_merge(counts, derivations, np.random.default_rng(0))
    first = next(rounds)
    second = next(rounds)
    before, middle, after = (log_likelihood(own, derivations) for own in (counts, first, second))
    assert before + 50 < middle < after - 10
    sums = np.zeros((len(second.sizes), MAX_STATES))
    np.add.at(sums, second.parents, second.grammar().weights)
    phrases = slice(second.rules.first_tag)
    np.testing.assert_allclose(
        sums[phrases], np.arange(MAX_STATES) < second.sizes[phrases, None], atol=0.01
    )


def test_a_new_word_takes_the_lowest_entry_that_fits():
    keys, backoff, (walking, ran) = build_lexicon(spell(["walking", "ran"]), np.array([7, 7]))
    words = ["walking", "Ran", "zorbing", "big", "jump", "X-1"]
    chain = [walking]
    while backoff.above[chain[-1]] >= 0:
        chain.append(backoff.above[chain[-1]])
    assert find_entries(index_of(keys), spell(words), np.full(6, 7)).tolist() == [
        walking,
        ran,
        *chain[1:],
    ]
