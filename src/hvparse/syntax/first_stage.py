"""The first stage: a coarse-to-fine k-best parser.

A tagger proposes tags, CKY under the treebank's PCFG prunes the chart, and a lightly refined
grammar prunes it again. A product of latent-variable grammars (Petrov 2010) scores what is left.
"""

import functools
import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from hvparse.ml.hash_table import index_of
from hvparse.runtime.kernel import Floats, Ints
from hvparse.syntax.cky import Leaves, TreebankPcfg, fill_chart, likely_edges
from hvparse.syntax.hypergraph import PARENT, trim
from hvparse.syntax.inside_outside import Grammar, edge_posteriors
from hvparse.syntax.k_best import best_parses, tree_rows
from hvparse.syntax.lexicon import find_entries
from hvparse.syntax.rules import ROOT, Rules
from hvparse.syntax.spelling import spell
from hvparse.syntax.tagger import Tagger
from hvparse.trees.forest import Forest
from hvparse.trees.nbest import NBestList
from hvparse.trees.tree import Tree

# The least share of a word's best tag, and the least posterior of an edge. The second pair is for
# a sentence that the first leaves with no parse. A saved model's answers depend on these.
_BEAMS = ((1e-4, 1e-6), (1e-9, 1e-7))
_COARSE_THRESHOLD = 1e-5  # The least posterior of an edge under the lightly refined grammar.
# These bound the memory for one sentence.
_MOST_WORDS = 300
_MOST_PLACES = 16_000_000
_MOST_EDGES = 2_000_000
_PRIOR_POWER = 0.5  # The tagger sees context too, so dividing by all of P(tag) would overdo it.


@dataclass(frozen=True, eq=False)
class ChartParser:
    rules: Rules
    lexicon: Ints  # The keys of its entries, ascending.
    tagger: Tagger
    coarse: Grammar  # For pruning.
    grammars: list[Grammar]

    @functools.cached_property
    def _pcfg(self) -> TreebankPcfg:
        return TreebankPcfg.of(self.rules)

    @functools.cached_property
    def _lexicon_table(self) -> Ints:
        return index_of(self.lexicon)

    @property
    def most_words(self) -> int:
        """The longest sentence that it parses. Hundreds of phrase labels make this shorter."""
        return min(_MOST_WORDS, math.isqrt(2 * _MOST_PLACES // self.rules.first_tag))

    def k_best(self, words: Sequence[str], count: int) -> NBestList:
        """Up to `count` parses, best first. The first symbols of their forest are the words."""
        if not 0 < len(words) <= self.most_words:
            return NBestList.of([])
        spellings = spell(words)
        tag_scores = self.tagger.log_probabilities(spellings)
        for least_tag, least_edge in _BEAMS:
            leaves = self._leaves(spellings, tag_scores, least_tag)
            edges = self._pruned(leaves, least_edge)
            if len(edges):
                return self.best_of(words, leaves, edges, count)
        return NBestList.of([])

    def flat_tree(self, words: Sequence[str]) -> Tree:
        """The tagged words under the usual top phrase: the fallback when there is no parse."""
        labels = self.rules.labels
        top = self.rules.usual_top
        tags = self.tagger.log_probabilities(spell(words)).argmax(axis=1) + self.rules.first_tag
        leaves = (Tree(labels[tag], word=word) for tag, word in zip(tags, words, strict=True))
        tree = Tree(labels[top], tuple(leaves))
        return Tree(labels[ROOT], (tree,)) if self.rules.wrapped and top != ROOT else tree

    def _leaves(self, spellings: Ints, tag_scores: Floats, least: float) -> Leaves:
        floor = tag_scores.max(axis=1, keepdims=True) + math.log(least)
        words, tags = np.nonzero(tag_scores >= floor)
        symbols = tags + self.rules.first_tag
        priors = self.rules.symbol_counts[symbols] / self.rules.symbol_counts.sum()
        return Leaves(
            words.searchsorted(np.arange(len(spellings) + 1)),
            symbols,
            find_entries(self._lexicon_table, spellings[words], symbols),
            tag_scores[words, tags] - _PRIOR_POWER * np.log(priors),
        )

    def _pruned(self, leaves: Leaves, least: float) -> Ints:
        chart = fill_chart(self._pcfg, leaves)
        fitted = False
        while not fitted:
            edges, fitted = likely_edges(self._pcfg, leaves, chart, least, _MOST_EDGES)
            least *= 4
        edges = trim(edges, np.ones(len(edges), np.bool_))
        if not len(edges):
            return edges
        pruned = trim(edges, edge_posteriors(edges, leaves.scores, self.coarse) > _COARSE_THRESHOLD)
        return pruned if len(pruned) else edges

    def best_of(self, words: Sequence[str], leaves: Leaves, edges: Ints, count: int) -> NBestList:
        """An edge scores its log-probability given its parent, averaged over the grammars.

        Without the condition, the best parse is a little better, but the list is far less varied.
        """
        rules = self.rules
        scores = np.zeros(len(edges))
        for grammar in self.grammars:
            # A grammar that rules out every parse gives NaN.
            posteriors = np.nan_to_num(edge_posteriors(edges, leaves.scores, grammar)) + 1e-12
            of_items = np.bincount(edges[:, PARENT], posteriors)[edges[:, PARENT]]
            scores += np.log(posteriors / of_items)
        parses, totals = best_parses(edges, scores / len(self.grammars), len(words), count)
        labels = np.arange(len(rules.labels)) + len(words)
        labels[rules.first_part : rules.first_tag] = -1
        if not rules.wrapped:
            labels[ROOT] = -1
        rows, ends = tree_rows(
            parses, edges, leaves.tags, np.arange(len(words)), rules.symbols, rules.chains, labels
        )
        return NBestList(Forest.pack([*words, *rules.labels], rows, ends), totals, "the parses")
