"""Which words take which hidden values."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from hvparse.rerank.hidden import HiddenModel
from hvparse.rerank.lessons import FirstStage, Lesson
from hvparse.rerank.sites import Sites
from hvparse.rerank.sparse import SparseExpert
from hvparse.trees.forest import LABEL, WORD, Forest

_LISTS, _CLASSES, _WORDS, _CONTEXT = 1500, 40, 12, 3

Posterior = dict[tuple[str, int], float]  # By a hidden value's class and number.


class ValueUsage(NamedTuple):
    """How one hidden value is used in the best candidates of a sample of the training lists."""

    word_class: str
    number: int
    share: float  # Of its class's uses.
    words: list[str]  # Those that prefer it most.
    example: str  # Its surest use, with the word in square brackets.


def word_posteriors(
    expert: SparseExpert, forest: Forest, sites: Sites, candidate: int
) -> list[Posterior]:
    assert isinstance(expert.model, HiddenModel)
    by_leaf = expert.model.posteriors(expert.encode(sites), expert.weights, candidate)
    leaves = forest.leaves(candidate)
    rows = by_leaf[np.flatnonzero(forest.nodes[:, WORD] >= 0).searchsorted(leaves)].tolist()
    symbols, names = forest.symbols, expert.model.value_names
    return [
        dict(zip(names(symbols[word], symbols[tag]), row, strict=False))
        for (word, tag), row in zip(
            forest.nodes[leaves][:, [WORD, LABEL]].tolist(), rows, strict=True
        )
    ]


def survey_usage(
    expert: SparseExpert, lessons: Sequence[Lesson], first_stage: FirstStage
) -> list[ValueUsage]:
    """The values of the commonest classes, commonest first."""
    uses: dict[str, dict[int, list[_Use]]] = defaultdict(lambda: defaultdict(list))
    for lesson in lessons[:: len(lessons) // _LISTS + 1]:
        forest, best = lesson.nbest.trees, int(lesson.errors.argmin())
        words = forest.words(best)
        posteriors = word_posteriors(expert, forest, first_stage.sites(lesson.nbest), best)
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
        liking = {word: sum(shares) / (len(shares) + 3) for word, shares in by_word.items()}
        _, words, at = max(uses, key=lambda use: use.probability)
        before, after = words[max(at - _CONTEXT, 0) : at], words[at + 1 : at + 1 + _CONTEXT]
        yield ValueUsage(
            word_class,
            number,
            sum(use.probability for use in uses) / (total or 1),
            sorted(liking, key=lambda word: -liking[word])[:_WORDS],
            " ".join([*before, f"[{words[at]}]", *after]),
        )
