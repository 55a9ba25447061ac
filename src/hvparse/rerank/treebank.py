"""Train on a parser's lists and the treebank's trees, judged by labelled brackets."""

import itertools
import os
from collections.abc import Iterable, Iterator
from typing import Any

from hvparse.errors import InputError, PathLike, place
from hvparse.formats.head_rules import read_head_rules
from hvparse.formats.nbest import UnreadList, unread_lists
from hvparse.formats.penn import one_tree_each, read_entries
from hvparse.rerank.lessons import Lesson
from hvparse.rerank.reranker import Reranker
from hvparse.rerank.training import DEFAULT_METHOD, train_on_lessons
from hvparse.runtime.parallel import batches, parallel_map
from hvparse.runtime.progress import QUIET, Progress
from hvparse.scoring.parseval import match_brackets, require_same_words
from hvparse.trees.forest import Forest
from hvparse.trees.heads import HeadRules
from hvparse.trees.nbest import NBestList
from hvparse.trees.tree import Tree

Lists = PathLike | Iterable[NBestList]
Golds = PathLike | Iterable[Tree]

_BATCH = 32


def train(
    lists: Lists,
    golds: Golds,
    *,
    dev: tuple[Lists, Golds] | None = None,
    method: str = DEFAULT_METHOD,
    head_rules: PathLike | HeadRules | None = None,
    values: int | None = None,
    seed: int = 0,
    jobs: int | None = None,
    progress: Progress = QUIET,
) -> Reranker:
    """Train a reranker on n-best lists and their gold trees, in files or in memory.

    `dev` is for stopping and mixing, and is never trained on. Without it, held-out parts of the
    lists serve, and the model still learns from them all. `head_rules` default to Collins's.
    `values` sets how many hidden values each class of words has; with 1, nothing is hidden.
    """
    return train_on_lessons(
        progress.track(judge(lists, golds, jobs), "Reading training lists"),
        dev and progress.track(judge(*dev, jobs), "Reading dev lists"),
        method=method,
        head_rules=(
            read_head_rules(head_rules) if isinstance(head_rules, str | os.PathLike) else head_rules
        ),
        values=values,
        seed=seed,
        jobs=jobs,
        progress=progress,
    )


def judge(lists: Lists, golds: Golds, jobs: int | None = 1) -> Iterator[Lesson]:
    """Score each list's candidates against its gold tree. Lists out of step are refused."""
    stream = unread_lists(lists) if isinstance(lists, str | os.PathLike) else lists
    numbered = enumerate(itertools.zip_longest(stream, _placed(golds)), 1)
    return itertools.chain.from_iterable(
        parallel_map(_lessons, batches(numbered, _BATCH), jobs, mode="stream")
    )


def _lessons(numbered: list[tuple[int, tuple[Any, Any]]]) -> list[Lesson]:
    lessons = []
    for sentence, (given, entry) in numbered:
        nbest = given.read() if isinstance(given, UnreadList) else given
        if nbest is None:
            raise InputError(
                f"{entry[1]}: sentence {sentence} has no n-best list, as the lists end before it; "
                "give a list for every gold tree, with (()) for a failed parse"
            )
        if entry is None:
            if not len(nbest):  # Blank lines at the end of Berkeley's lists look like failures.
                continue
            raise InputError(
                f"{nbest.origin}: sentence {sentence} has no gold tree, as the gold trees end "
                "before it; give a gold tree for every list"
            )
        gold, origin = entry
        if len(nbest):
            require_same_words(gold, nbest.trees, sentence, origin, nbest.origin)
        lessons.append(Lesson(nbest, match_brackets(gold, nbest.trees), gold))
    return lessons


def _placed(golds: Golds) -> Iterator[tuple[Forest, str]]:
    if not isinstance(golds, str | os.PathLike):
        return ((Forest.of([tree]), "the gold trees") for tree in golds)
    entries = one_tree_each(read_entries(golds))
    return ((entry.trees, place(golds, entry.line)) for entry in entries if len(entry.trees))
