"""The functions that `import hvparse` offers. The command line is a thin layer over them."""

import functools
import os
import re
from collections.abc import Callable, Iterable
from concurrent.futures import Executor
from typing import TYPE_CHECKING, Any, overload

import hvparse
from hvparse.errors import InputError, PathLike, place
from hvparse.formats.material import gather, of_split, resolved
from hvparse.formats.model_file import StoredModel, read_model
from hvparse.runtime.folds import split_into_folds
from hvparse.runtime.garbage import collector_paused
from hvparse.runtime.parallel import parallel_map
from hvparse.runtime.progress import QUIET, Progress, Warnings
from hvparse.scoring.data_check import check as check
from hvparse.trees.examples import Example, Examples, Result, as_examples
from hvparse.trees.tree import Tree

if TYPE_CHECKING:
    from hvparse.semantic.parser import Parser
    from hvparse.syntax import TreebankParser

# Readers, trainers and each kind of model are imported on first use, to start sooner.
_OPENERS: dict[str, Callable[[StoredModel], Any]] = {
    "parser": lambda stored: hvparse.Parser.from_stored(stored),
    "treebank parser": lambda stored: hvparse.syntax.TreebankParser.from_stored(stored),
    "reranker": lambda stored: hvparse.rerank.Reranker.from_stored(stored),
}


def read(*paths: PathLike, **options: Any) -> list[Any]:
    """The `Example`s of files or folders in any of the formats, or the `Tree`s of a treebank.

    `format` names a reader, and `split` a partition. `without` is a file or folder to pass over.
    """
    from hvparse.formats import penn, reading

    if options.get("format") or options.get("split") or not is_treebank(paths):
        return reading.read(*paths, **options)
    return penn.read_treebank(*paths, without=options.get("without"))


def is_treebank(paths: Iterable[PathLike]) -> bool:
    """Whether files or folders hold Penn trees, and not examples."""
    from hvparse.formats.penn import holds_trees

    kinds = {holds_trees(path): path for path in paths}
    if len(kinds) > 1:
        trees, others = place(kinds[True]), place(kinds[False])
        raise InputError(f"{trees} holds Penn trees, but {others} does not; give one kind of data")
    return True in kinds


@overload
def train(examples: Examples, **options: Any) -> "Parser": ...
@overload
def train(examples: Iterable[Tree], **options: Any) -> "TreebankParser": ...
def train(examples: Any, **options: Any) -> Any:
    """Learn a parser from examples, pairs or trees. The options are `hvparse train`'s."""
    from hvparse.semantic import train as learning

    examples = examples if isinstance(examples, str | os.PathLike) else list(examples)
    return (hvparse.syntax.train if _are_trees(examples) else learning.train)(examples, **options)


def _are_trees(examples: Any) -> bool:
    return isinstance(examples, list | tuple) and any(isinstance(e, Tree) for e in examples[:1])


def load(path: PathLike) -> Any:
    """Open a saved parser, treebank parser or reranker."""
    return _load(path, *_OPENERS)


def load_any_parser(path: PathLike) -> "Parser | TreebankParser":
    """Open a saved parser of meanings or of trees, and refuse a reranker."""
    return _load(path, "parser", "treebank parser")  # type: ignore[no-any-return]


def load_parser(path: PathLike) -> "Parser":
    """Open a saved parser, and refuse any other kind of model."""
    return _load(path, "parser")  # type: ignore[no-any-return]


def _load(path: PathLike, *kinds: str) -> Any:
    with collector_paused():
        return read_model(path, {kind: _OPENERS[kind] for kind in kinds})


def evaluate(
    parser: "Parser | TreebankParser",
    examples: Any,
    *,
    ordered: bool | None = None,
    jobs: int | None = None,
    executor: Executor | None = None,
    progress: Progress = QUIET,
) -> Any:
    """Parse the examples' texts, and score the results against their meanings, as an `Evaluation`.

    Unless `ordered` is given, sibling order counts if it did in training. A treebank parser takes
    trees, and gives `TreebankScores`.
    """
    if not isinstance(parser, hvparse.Parser):
        score: Callable[..., Any] = hvparse.syntax.evaluate
        return score(parser, examples, jobs=jobs, executor=executor, progress=progress)
    ordered = parser.ordered if ordered is None else ordered
    gold = resolved(of_split(as_examples(examples), "test", progress), parser.schema)
    results = parser.parse_stream((e.utterance for e in gold), jobs=jobs, executor=executor)
    return hvparse.Evaluation(
        gold, list(progress.track(results, "Parsing", len(gold))), ordered=ordered
    )


def cross_validate(
    examples: Any,
    folds: int,
    *,
    executor: Executor | None = None,
    progress: Progress = QUIET,
    **options: Any,
) -> Any:
    """Score each example with a parser trained on the other folds. Takes `train`'s options.

    An `executor` trains several folds at once, each on one thread.
    """
    if _are_trees(examples):
        validate: Callable[..., Any] = hvparse.syntax.cross_validate
        return validate(examples, folds, executor=executor, progress=progress, **options)
    beside = {name: options.get(name) for name in ("dev", "catalog", "schema")}
    gold, dev, catalog, schema = gather(examples, **beside, progress=progress)
    if not 2 <= folds <= len(gold):
        raise InputError(
            f"cannot cut {len(gold)} examples into {folds} folds; give 2 to {len(gold)}"
        )
    options |= {"dev": dev, "catalog": catalog, "schema": schema}
    run = functools.partial(_run_fold, gold, options | ({"jobs": 1} if executor else {}))
    splits = split_into_folds(len(gold), folds, options.get("seed", 0))
    outcomes = parallel_map(run, splits, options.get("jobs") if executor else 1, executor)
    parsed, warnings, ordered = zip(
        *progress.track(outcomes, "Training on folds", folds), strict=True
    )
    # Folds share most of their examples, so they give the same warnings with other counts.
    kinds = {re.sub(r"\d|[:;,].*", "", w, flags=re.S): w for fold in warnings[::-1] for w in fold}
    for warning in kinds.values():
        progress.warn(f"in a fold, {warning}")
    results = {at: result for fold in parsed for at, result in fold.items()}
    return hvparse.Evaluation(gold, [results[at] for at in range(len(gold))], ordered=ordered[0])


def _run_fold(
    gold: list[Example], options: dict[str, Any], split: tuple[list[int], list[int]]
) -> tuple[dict[int, Result], list[str], bool]:
    (training, held_out), warnings = split, Warnings()
    parser = train([gold[at] for at in training], progress=warnings, **options)
    results = parser.parse_many((gold[at].utterance for at in held_out), jobs=options.get("jobs"))
    return dict(zip(held_out, results, strict=True)), warnings.messages, parser.ordered
