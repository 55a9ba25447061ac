"""From clean trees to a first stage."""

import itertools
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from hvparse.syntax.first_stage import ChartParser
from hvparse.syntax.hypergraph import LEAF, LEFT, RULE
from hvparse.syntax.lexicon import build_lexicon
from hvparse.syntax.rules import binarise
from hvparse.syntax.spelling import spell
from hvparse.syntax.split_merge import split_merge
from hvparse.syntax.states import Counts
from hvparse.syntax.tagger import train_tagger
from hvparse.trees.tree import Tree

_COARSE_ROUNDS = 2
# A small treebank cannot support many states. These are words, and rounds of splitting for them.
# An eighth round gained nothing on 480,000 words.
_SIZES = (7_000, 60_000, 240_000)
_ROUNDS = (4, 5, 7)
_TYPICAL_WORDS = 20


class Refined(NamedTuple):
    """One run of split-merge."""

    coarse: Counts  # After its first rounds, for pruning.
    final: Counts


class Estimation:
    """What the grammars of one set of trees share."""

    def __init__(self, trees: Sequence[Tree], seed: Sequence[int]) -> None:
        self._seed = seed
        self._rules, self._trees = binarise(trees)
        sentences = [tree.words for tree in trees]
        self._words = list(itertools.chain.from_iterable(sentences))
        spellings = spell(self._words)
        is_leaf = self._trees.edges[:, RULE] == LEAF
        tags = self._trees.symbols[is_leaf]
        first_tag = self._rules.first_tag
        self._lexicon, self._backoff, self._entries = build_lexicon(spellings, tags)
        self._trees.edges[is_leaf, LEFT] = self._entries
        self._tagger = train_tagger(
            spellings,
            np.cumsum([0, *map(len, sentences)]),
            tags - first_tag,
            len(self._rules.labels) - first_tag,
            np.random.default_rng(seed),
        )

    def first_stage(self, refined: Sequence[Refined]) -> ChartParser:
        coarse = refined[0].coarse.grammar()
        final = [run.final.grammar() for run in refined]
        return ChartParser(self._rules, self._lexicon, self._tagger, coarse, final)

    def refine(self, number: int) -> Refined:
        """Grammars differ only in their random choices, and that is enough to vary their errors."""
        random = np.random.default_rng([*self._seed, number + 1])
        unsplit = Counts.unsplit(self._rules, self._backoff, self._entries)
        count = round(np.interp(np.log(len(self._words)), np.log(_SIZES), _ROUNDS))
        rounds = list(itertools.islice(split_merge(unsplit, self._trees, random), count))
        return Refined(rounds[_COARSE_ROUNDS - 1], rounds[-1])

    def tag_states(self, counts: Counts) -> dict[str, list[tuple[float, list[str]]]]:
        """For each tag: the share of each of its states, and the state's commonest words."""
        entries, first_uses = np.unique(self._entries, return_index=True)
        totals = counts.of_states()
        described = {}
        for tag in range(self._rules.first_tag, len(totals)):
            own = self._backoff.tags[entries] == tag
            of_words = counts.of_words[entries[own]]
            uses = first_uses[own]
            states = []
            for state in np.argsort(-totals[tag], kind="stable")[: counts.sizes[tag]]:
                commonest = np.argsort(-of_words[:, state], kind="stable")[:_TYPICAL_WORDS]
                words = [self._words[uses[at]] for at in commonest if of_words[at, state] > 0.5]
                states.append((round(float(totals[tag, state] / totals[tag].sum()), 4), words))
            described[self._rules.labels[tag]] = states
        return described
