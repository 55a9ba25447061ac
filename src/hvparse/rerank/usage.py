"""Which words take which hidden values."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from hvparse.rerank.contexts import Contexts
from hvparse.rerank.examples import FirstStage, RankingExample
from hvparse.rerank.hidden import HiddenModel
from hvparse.rerank.sparse import SparseExpert
from hvparse.trees.forest import LABEL, WORD, Forest

_LISTS = 1500  # Surveyed, at most.
_CLASSES = 40
_WORDS = 12  # For each hidden value.
_CONTEXT = 3  # Words on each side of an example.

Posterior = dict[tuple[str, int], float]  # By a hidden value's class and number.


class ValueUsage(NamedTuple):
    """How one hidden value is used in the best candidates of a sample of the training lists."""

    word_class: str
    number: int
    share: float  # Of its class's uses.
    words: list[str]  # Those that prefer it most.
    example: str  # Its surest use, with the word in square brackets.


def word_posteriors(
    expert: SparseExpert, forest: Forest, contexts: Contexts, candidate: int
) -> list[Posterior]:
    assert isinstance(expert.model, HiddenModel)
    by_leaf = expert.model.posteriors(expert.encode(contexts), expert.weights, candidate)
    leaves = forest.leaves(candidate)
    rows = by_leaf[np.flatnonzero(forest.nodes[:, WORD] >= 0).searchsorted(leaves)].tolist()
    symbols = forest.symbols
    names = expert.model.value_names
    return [
        dict(zip(names(symbols[word], symbols[tag]), row, strict=False))
        for (word, tag), row in zip(
            forest.nodes[leaves][:, [WORD, LABEL]].tolist(), rows, strict=True
        )
    ]


def survey_usage(
    expert: SparseExpert, examples: Sequence[RankingExample], first_stage: FirstStage
) -> list[ValueUsage]:
    """The values of the commonest classes, commonest first."""
    uses: dict[str, dict[int, list[_Use]]] = defaultdict(lambda: defaultdict(list))
    for example in examples[:: len(examples) // _LISTS + 1]:
        forest = example.nbest.trees
        best = int(example.errors.argmin())
        words = forest.words(best)
        posteriors = word_posteriors(expert, forest, first_stage.contexts(example.nbest), best)
        for position, posterior in enumerate(posteriors):
            if any(map(str.isalnum, words[position])):
                for (word_class, number), probability in posterior.items():
                    uses[word_class][number].append(_Use(probability, words, position))
    commonest = sorted(uses, key=lambda word_class: -len(uses[word_class][1]))[:_CLASSES]
    return [usage for word_class in commonest for usage in _summarise(word_class, uses[word_class])]


class _Use(NamedTuple):
    probability: float
    sentence: list[str]
    position: int


def _summarise(word_class: str, by_number: dict[int, list[_Use]]) -> Iterator[ValueUsage]:
    total = sum(use.probability for uses in by_number.values() for use in uses)
    for number, uses in by_number.items():
        by_word = defaultdict(list)
        for use in uses:
            by_word[use.sentence[use.position].lower()].append(use.probability)
        # Three imaginary uses of other values keep a word that was seen once from the top.
        preference = {word: sum(shares) / (len(shares) + 3) for word, shares in by_word.items()}
        _, words, at = max(uses, key=lambda use: use.probability)
        before = words[max(at - _CONTEXT, 0) : at]
        after = words[at + 1 : at + 1 + _CONTEXT]
        yield ValueUsage(
            word_class,
            number,
            sum(use.probability for use in uses) / (total or 1),
            sorted(preference, key=lambda word: -preference[word])[:_WORDS],
            " ".join([*before, f"[{words[at]}]", *after]),
        )
