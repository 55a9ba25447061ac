"""From a treebank to a reranked parser: the first stage, jackknifed lists, then the reranker."""

import dataclasses
import functools
import os
from collections.abc import Iterable, Sequence
from concurrent.futures import Executor

from hvparse.errors import InputError, PathLike
from hvparse.formats.head_rules import read_head_rules
from hvparse.rerank.lessons import Lesson
from hvparse.rerank.training import folds_of_runs, train_on_lessons
from hvparse.rerank.treebank import judge
from hvparse.syntax import storage
from hvparse.syntax.cleaning import Treebank, usable_trees
from hvparse.syntax.estimation import Estimation
from hvparse.syntax.first_stage import ChartParser
from hvparse.syntax.habits import Habits
from hvparse.syntax.parser import CANDIDATES, TreebankParser
from hvparse.trees.heads import HeadRules
from hvparse.trees.tree import Tree
from hvparse.work.kernel import Ints
from hvparse.work.pool import ordered_map, thread_count
from hvparse.work.progress import QUIET, Progress

_FOLDS, _RUNS, _GRAMMARS_A_FOLD = 5, 20, 2
_FEWEST_LISTS = 50  # Fewer teach the reranker nothing.


def train(
    trees: Treebank,
    *,
    dev: Treebank | None = None,
    rerank: bool = True,
    head_rules: PathLike | HeadRules | None = None,
    function_tags: bool = False,
    grammars: int = 8,
    seed: int = 0,
    jobs: int | None = None,
    executor: Executor | None = None,
    progress: Progress = QUIET,
) -> TreebankParser:
    """Learn a parser from a treebank: a file, a folder, or `Tree`s.

    `dev` is for stopping and mixing the reranker, and is never trained on. `head_rules` are the
    reranker's. `function_tags` keeps labels such as NP-SBJ whole. `grammars` is how many the first
    stage multiplies. An `executor` jackknifes the folds in place of the `jobs` threads.
    """
    if not isinstance(grammars, int) or grammars < 1:
        raise InputError(f"grammars is {grammars!r}; give a whole number, 1 or more")
    thread_count(jobs)
    if isinstance(head_rules, str | os.PathLike):
        head_rules = read_head_rules(head_rules)
    training = usable_trees(trees, "training", progress, function_tags)
    held_out = None if dev is None else usable_trees(dev, "dev", progress, function_tags)
    words = [word for tree in training for word in tree.words]
    progress.note(f"Training the first stage on {len(training):,} trees of {len(words):,} words.")
    estimation = Estimation(training, [seed, 0])
    first_stage, counts = estimation.first_stage(grammars, jobs, progress)
    # Rounded as the model file rounds it, so that saving changes no answer.
    first_stage = storage.from_stored(*storage.to_stored(first_stage))
    parser = TreebankParser(first_stage, None, Habits.of(words), estimation.tag_states(counts))
    if not rerank:
        return parser

    enough = len(training) >= _FEWEST_LISTS
    lessons = _jackknife(training, grammars, seed, jobs, executor, progress) if enough else []
    if len(lessons) < _FEWEST_LISTS:
        progress.warn(
            f"the reranker needs {_FEWEST_LISTS} trees that the others' rules can parse, so the "
            "model has only its first stage; give more trees"
        )
        return parser
    dev_lessons = held_out and _lessons(first_stage, held_out)
    if held_out and not dev_lessons:
        raise InputError("none of the dev sentences can be parsed; give trees like the treebank's")
    progress.note("Training the reranker.")
    reranker = train_on_lessons(
        lessons, dev_lessons or None, head_rules=head_rules, seed=seed, jobs=jobs, progress=progress
    )
    return dataclasses.replace(parser, reranker=reranker)


def _jackknife(
    trees: list[Tree],
    grammars: int,
    seed: int,
    jobs: int | None,
    executor: Executor | None,
    progress: Progress,
) -> list[Lesson]:
    """Each tree's list, in order, from a first stage that has learnt nothing from that tree."""
    folds = folds_of_runs(len(trees), _FOLDS, _RUNS, seed)
    progress.note(f"Parsing each of {len(folds)} folds with a first stage trained on the others.")
    run = functools.partial(_parse_fold, trees, min(grammars, _GRAMMARS_A_FOLD), seed)
    parsed = progress.track(ordered_map(run, folds, jobs, executor), "Jackknifing", len(folds))
    by_position = {position: lesson for fold in parsed for position, lesson in fold}
    lessons = [by_position[at] for at in range(len(trees)) if len(by_position[at].nbest)]
    if failed := len(trees) - len(lessons):
        progress.note(f"Trees with no list, which teach only the first stage: {failed:,}.")
    return lessons


def _parse_fold(
    trees: Sequence[Tree], grammars: int, seed: int, fold: tuple[Ints, Ints]
) -> list[tuple[int, Lesson]]:
    kept, held = (part.tolist() for part in fold)
    estimation = Estimation([trees[at] for at in kept], [seed, 1 + held[0]])
    first_stage, _ = estimation.first_stage(grammars, jobs=1)
    return list(zip(held, _judged(first_stage, [trees[at] for at in held]), strict=True))


def _lessons(first_stage: ChartParser, trees: Sequence[Tree]) -> list[Lesson]:
    return [lesson for lesson in _judged(first_stage, trees) if len(lesson.nbest)]


def _judged(first_stage: ChartParser, trees: Sequence[Tree]) -> Iterable[Lesson]:
    return judge((first_stage.k_best(tree.words, CANDIDATES) for tree in trees), trees)
