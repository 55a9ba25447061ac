"""A treebank parser's bracket scores, beside its first stage's and the oracle's."""

import functools
from concurrent.futures import Executor
from typing import Any, NamedTuple

import numpy as np

from hvparse.errors import InputError
from hvparse.ml.folds import folds_of_runs
from hvparse.runtime.parallel import batches, parallel_map
from hvparse.runtime.progress import QUIET, Progress
from hvparse.scoring.matches import Matches
from hvparse.scoring.parseval import match_brackets
from hvparse.scoring.scores import Scores
from hvparse.scoring.significance import Ratio
from hvparse.syntax.cleaning import Treebank, usable_trees
from hvparse.syntax.parser import TreebankParser
from hvparse.syntax.training import train
from hvparse.trees.forest import Forest
from hvparse.trees.tree import Tree

_BATCH = 16
_RUNS_A_FOLD = 4

_Brackets = tuple[int, int, int]  # Matched, gold and parsed.


class _Outcome(NamedTuple):
    chosen: _Brackets
    first_stage: _Brackets
    oracle: _Brackets
    right_tags: int
    words: int
    fell_back: bool


class TreebankScores(Scores):
    """Percentages by name. Every sentence counts, and `fallbacks` of them had only a flat tree."""

    def __init__(self, outcomes: list[_Outcome]) -> None:
        chosen, first_stage, oracle, right_tags, words, fell_back = zip(*outcomes, strict=True)
        matches = Matches.of_rows(chosen)
        others = {
            "tagging": Ratio(np.array(right_tags), np.array(words)),
            "first_stage_f": Matches.of_rows(first_stage).f,
            "oracle_f": Matches.of_rows(oracle).f,
        }
        super().__init__({"exact_match": matches.exact} | matches.measures("labelled") | others)
        self.fallbacks = sum(fell_back)


def evaluate(
    parser: TreebankParser,
    trees: Treebank,
    *,
    rerank: bool = True,
    jobs: int | None = None,
    executor: Executor | None = None,
    progress: Progress = QUIET,
) -> TreebankScores:
    """Parse the words of gold trees, and score the parses against them.

    `trees` is a file, a folder, or `Tree`s. Without `rerank`, the first stage chooses. An
    `executor` takes the place of the `jobs` workers, which are by default one for each core.
    """
    golds = usable_trees(trees, "gold", progress)
    score = functools.partial(_score, parser, rerank)
    scored = parallel_map(score, batches(golds, _BATCH), jobs, executor, mode="stream")
    outcomes = (outcome for batch in scored for outcome in batch)
    return TreebankScores(list(progress.track(outcomes, "Parsing", len(golds))))


def cross_validate(
    trees: Treebank, folds: int, *, progress: Progress = QUIET, **options: Any
) -> TreebankScores:
    """Score each tree with a parser trained on the other folds. Takes `train`'s options."""
    golds = usable_trees(trees, "gold", progress, options.get("function_tags", False))
    if not 2 <= folds <= len(golds):
        raise InputError(
            f"cannot cut {len(golds)} trees into {folds} folds; give 2 or more, up to that"
        )
    outcomes: dict[int, _Outcome] = {}
    for kept, held in folds_of_runs(
        len(golds), folds, _RUNS_A_FOLD * folds, options.get("seed", 0)
    ):
        parser = train([golds[at] for at in kept], progress=progress, **options)
        for batch in batches(held.tolist(), _BATCH):
            outcomes.update(
                zip(batch, _score(parser, True, [golds[at] for at in batch]), strict=True)
            )
    return TreebankScores([outcomes[at] for at in range(len(golds))])


def _score(parser: TreebankParser, rerank: bool, golds: list[Tree]) -> list[_Outcome]:
    outcomes = []
    rankings = parser.rank([gold.words for gold in golds], parser.candidates(rerank), rerank)
    for gold, ranking in zip(golds, rankings, strict=True):
        parse = parser.choose(gold.words, ranking)
        candidates = Forest.of([parse.tree]) if parse.fallback else ranking.nbest.trees
        found = match_brackets(Forest.of([gold]), candidates)
        chosen, first_stage, oracle = (
            (int(found.matched[at]), int(found.gold[at]), int(found.test[at]))
            for at in (ranking.choice or 0, 0, found.f.by_sentence().argmax())
        )
        pairs = zip(gold.leaves(), parse.tree.leaves(), strict=True)
        tags = [right.label == given.label for right, given in pairs]
        outcomes.append(
            _Outcome(chosen, first_stage, oracle, sum(tags), len(tags), bool(parse.fallback))
        )
    return outcomes
