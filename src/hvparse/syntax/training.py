"""From a treebank to a reranked parser: the first stage, jackknifed lists, then the reranker."""

import dataclasses
import math
import os
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import Executor
from functools import partial
from typing import Any

from hvparse.errors import InputError, PathLike
from hvparse.formats.head_rules import read_head_rules
from hvparse.ml.encoder import open_pretrained
from hvparse.ml.folds import folds_of_runs
from hvparse.rerank.examples import RankingExample
from hvparse.rerank.training import train_on_examples
from hvparse.rerank.treebank import label_lists
from hvparse.runtime.kernel import Ints
from hvparse.runtime.parallel import batches, parallel_map, thread_count
from hvparse.runtime.progress import QUIET, Progress
from hvparse.syntax import storage
from hvparse.syntax.cleaning import Treebank, usable_trees
from hvparse.syntax.conventions import Conventions
from hvparse.syntax.estimation import Estimation
from hvparse.syntax.first_stage import ChartParser
from hvparse.syntax.parser import CANDIDATES, TreebankParser
from hvparse.trees.heads import HeadRules
from hvparse.trees.tree import Tree

_FOLDS = 5
_RUNS = 20  # Of neighbouring trees, which are held out together.
_GRAMMARS_A_FOLD = 2
_FOLD_COST = 4  # Training and parsing a fold takes about as long as this many grammars.
_FEWEST_LISTS = 50  # The reranker gains nothing from fewer.
_BATCH = 16


def train(
    trees: Treebank,
    *,
    dev: Treebank | None = None,
    rerank: bool = True,
    head_rules: PathLike | HeadRules | None = None,
    function_tags: bool = False,
    grammars: int = 8,
    encoder: PathLike | None = None,
    encoder_layers: int | None = None,
    seed: int = 0,
    jobs: int | None = None,
    executor: Executor | None = None,
    progress: Progress = QUIET,
) -> TreebankParser:
    """Learn a constituency parser from a treebank.

    Args:
        trees: a file, a folder, or `Tree`s.
        dev: trees for stopping and mixing the reranker, never trained on.
        rerank: whether to train the reranker too.
        head_rules: the reranker's. By default Collins's for Penn's tags, and else rules that are
            found from the trees.
        function_tags: keeps labels such as NP-SBJ whole.
        grammars: how many the first stage multiplies. Fewer are faster.
        encoder: a pretrained text encoder to fine-tune for the reranker, by its name or folder.
        encoder_layers: keep only this many of the encoder's layers.
        seed: with the same trees, it gives the same model; with no encoder, whatever the `jobs`.
        jobs: how many cores to use; by default all.
        executor: trains the grammars and folds, in place of the `jobs` workers.
        progress: is told of each stage, and given the warnings.

    Raises:
        InputError: if a file is malformed, or no tree has words.
    """
    if not isinstance(grammars, int) or grammars < 1:
        raise InputError(f"grammars is {grammars!r}; give a whole number, 1 or more")
    if encoder is not None and not rerank:
        raise InputError("an encoder serves the reranker; keep the reranker, or name no encoder")
    thread_count(jobs)
    if isinstance(head_rules, str | os.PathLike):
        head_rules = read_head_rules(head_rules)
    training = usable_trees(trees, "training", progress, function_tags)
    held_out = None if dev is None else usable_trees(dev, "dev", progress, function_tags)
    opened = open_pretrained(encoder, encoder_layers)  # Now, so that a wrong name fails early.
    parser, examples = train_first_stage(
        training, grammars, seed, jobs, executor, progress, jackknife=rerank
    )
    if not rerank:
        return parser

    if len(examples) < _FEWEST_LISTS:
        progress.warn(
            f"the reranker needs {_FEWEST_LISTS} trees that the others' rules can parse, so the "
            "model has only its first stage; give more trees"
        )
        return parser
    dev_examples = held_out and ranking_examples(parser.first_stage, held_out, jobs)
    if held_out and not dev_examples:
        raise InputError("none of the dev sentences can be parsed; give trees like the treebank's")
    progress.note("Training the reranker.")
    reranker = train_on_examples(
        examples,
        dev_examples or None,
        head_rules=head_rules,
        encoder=opened,
        seed=seed,
        jobs=jobs,
        progress=progress,
    )
    return dataclasses.replace(parser, reranker=reranker)


def train_first_stage(
    training: Sequence[Tree],
    grammars: int,
    seed: int,
    jobs: int | None,
    executor: Executor | None = None,
    progress: Progress = QUIET,
    *,
    jackknife: bool,
) -> tuple[TreebankParser, list[RankingExample]]:
    """A parser of clean trees with no reranker and, with `jackknife`, the lists to train one on."""
    words = [word for tree in training for word in tree.words]
    progress.note(f"Training the first stage on {len(training):,} trees of {len(words):,} words.")
    estimation = Estimation(training, [seed, 0])
    folds = folds_of_runs(len(training), _FOLDS, _RUNS, seed) if jackknife else []
    folds = folds if len(training) >= _FEWEST_LISTS else []
    if folds:
        progress.note(
            f"Parsing each of {len(folds)} folds with a first stage trained on the others."
        )
    # The short tasks come last, to fill the time while the last fold ends.
    tasks: list[Callable[[], Any]] = [
        *(partial(_parse_fold, training, min(grammars, _GRAMMARS_A_FOLD), seed, f) for f in folds),
        *(partial(estimation.refine, number) for number in range(grammars)),
    ]
    if folds:  # More workers would take memory, and then only wait for the folds.
        jobs = min(thread_count(jobs), len(folds) + math.ceil(grammars / _FOLD_COST))
    outcomes = parallel_map(
        partial(_run, tasks), range(len(tasks)), jobs, executor, mode="processes"
    )
    done = list(progress.track(outcomes, "Training grammars", len(tasks)))
    parsed = done[: len(folds)]
    refined = done[len(folds) :]
    # Rounded as the model file rounds it, so that saving changes no answer.
    first_stage = storage.from_stored(*storage.to_stored(estimation.first_stage(refined)))
    parser = TreebankParser(
        first_stage, None, Conventions.of(words), estimation.tag_states(refined[0].final)
    )
    return parser, _in_order(parsed, progress)


def _run(tasks: Sequence[Callable[[], Any]], number: int) -> Any:
    return tasks[number]()


def _in_order(
    parsed: Iterable[dict[int, RankingExample]], progress: Progress
) -> list[RankingExample]:
    by_position = {position: example for fold in parsed for position, example in fold.items()}
    examples = [example for _, example in sorted(by_position.items()) if len(example.nbest)]
    if failed := len(by_position) - len(examples):
        progress.note(f"Trees with no list, which only the first stage learns from: {failed:,}.")
    return examples


def _parse_fold(
    trees: Sequence[Tree], grammars: int, seed: int, fold: tuple[Ints, Ints]
) -> dict[int, RankingExample]:
    """The held-out trees' lists, from a first stage that has learnt nothing from them."""
    kept, held = (part.tolist() for part in fold)
    estimation = Estimation([trees[at] for at in kept], [seed, 1 + held[0]])
    first_stage = estimation.first_stage(list(map(estimation.refine, range(grammars))))
    return dict(zip(held, _labelled(first_stage, [trees[at] for at in held]), strict=True))


def ranking_examples(
    first_stage: ChartParser, trees: Sequence[Tree], jobs: int | None
) -> list[RankingExample]:
    """The lists of trees that the first stage has not seen, less those that it cannot parse."""
    labelled = parallel_map(
        partial(_labelled, first_stage), batches(trees, _BATCH), jobs, mode="stream"
    )
    return [example for batch in labelled for example in batch if len(example.nbest)]


def _labelled(first_stage: ChartParser, trees: Sequence[Tree]) -> list[RankingExample]:
    return list(label_lists((first_stage.k_best(tree.words, CANDIDATES) for tree in trees), trees))
