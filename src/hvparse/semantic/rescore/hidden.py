"""The hidden-variable reranker of Koo and Collins (2005), over the semantic parser's n-best lists.

A parse becomes a headed tree. A word's top concept plays the part of its tag, and a concept is
headed by its first own word, or else by its first child.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from hvparse.formats.model_file import Arrays, Fields
from hvparse.lattice.parses import Parses
from hvparse.rerank.examples import FirstStage, RankingExample
from hvparse.rerank.features import DOMAINS
from hvparse.rerank.hidden import HiddenModel
from hvparse.rerank.sparse import SparseExpert, SparseTrainer
from hvparse.runtime.kernel import Flags, Floats
from hvparse.scoring.matches import Matches
from hvparse.semantic.data.sentences import Sentences
from hvparse.semantic.data.symbols import Inventory
from hvparse.trees.heads import HeadRules
from hvparse.trees.nbest import NBestList
from hvparse.trees.tree import Tree

_FIRST_STAGE = FirstStage(HeadRules({}), 1.0)
_DOMAIN = "lexical"
_EPOCHS = 3
_FOLDS = 3
_SURE = 0.98  # A sentence that the first stage is so sure of is not looked at again.


@dataclass(frozen=True)
class HiddenExpert:
    expert: SparseExpert

    @classmethod
    def from_stored(cls, fields: Fields, arrays: Arrays) -> "HiddenExpert":
        return cls(SparseExpert.from_stored(fields, arrays))

    def score(self, inventory: Inventory, sentences: Sentences, parses: Parses) -> Floats:
        """[parse]"""
        scores = np.zeros(len(parses.probabilities))
        for own, nbest in doubtful_lists(inventory, sentences, parses):
            (scores[own],) = self.expert.score([nbest], [_FIRST_STAGE.contexts(nbest)])
        return scores


def doubtful_lists(
    inventory: Inventory, sentences: Sentences, parses: Parses
) -> Iterator[tuple[slice, NBestList]]:
    """The lists that the first stage is not sure of, each with the range of its parses."""
    starts = parses.starts.tolist()
    cuts = parses.bracket_starts.tolist()
    names = list(map(str, inventory.tops))
    parents = inventory.stacks.parents.tolist()
    for words, first, last in zip(sentences.words(), starts, starts[1:], strict=False):
        if last - first > 1 and (own := parses.probabilities[first:last]).max() < _SURE:
            brackets = (
                parses.brackets[cuts[at] : cuts[at + 1], :3].tolist() for at in range(first, last)
            )
            trees = [_tree(words, each, names, parents) for each in brackets]
            yield slice(first, last), NBestList.of(trees, np.log(own))


def _tree(
    words: list[str], brackets: list[list[int]], names: list[str], parents: list[int]
) -> Tree:
    closed: dict[int, list[tuple[int, int, Tree]]] = {}
    for stack, first, last in [*brackets, [0, 0, len(words)]]:
        if first == last:  # A label of the whole utterance.
            continue
        name = names[stack]
        children: list[Tree] = []
        at = first
        for start, end, child in [*closed.pop(stack, []), (last, last, None)]:
            children += (Tree(f"{name} word", word=word) for word in words[at:start])
            children += [child] if child is not None else []
            at = end
        head = next((at for at, child in enumerate(children) if child.word is not None), 0)
        tree = Tree(name, tuple(children), head=head)
        closed.setdefault(parents[stack], []).append((first, last, tree))
    return tree


def train_hidden(
    found: Sequence[tuple[slice, NBestList]],
    right: Flags,
    trainable: Flags,
    base: Floats,
    seed: int,
) -> tuple[HiddenExpert, Floats]:
    """A model fitted to the mistakes of the `base` scores, and jackknifed scores for these lists.

    `right`, `trainable` and `base` are [parse].
    """
    examples = []
    for own, nbest in found:
        ones = np.ones(len(nbest), np.int64)
        examples.append(
            RankingExample(
                NBestList.of(nbest.trees, base[own]), Matches(ones * right[own], ones, ones)
            )
        )
    trainer = SparseTrainer(HiddenModel(DOMAINS[_DOMAIN]), examples, len(examples), _FIRST_STAGE)
    random = np.random.default_rng(seed)
    scores = np.zeros(len(base))
    trainable = trainable[[own.start for own, _ in found]]
    fold_of = np.arange(len(examples)) % _FOLDS
    for fold in range(_FOLDS + 1):  # The last holds nothing out.
        trainer.restart(random)
        for _ in range(_EPOCHS):
            trainer.fit_epoch(random.permutation(np.flatnonzero(trainable & (fold_of != fold))))
        held_out = np.flatnonzero(fold_of == fold)
        for position, own_scores in zip(held_out.tolist(), trainer.score(held_out), strict=True):
            scores[found[position][0]] = own_scores
    return HiddenExpert(trainer.expert()), scores
