"""The functions that `import hvparse` offers. The command line is a thin layer over them."""

import functools
import re
from concurrent.futures import Executor
from typing import Any

from hvparse.errors import InputError, PathLike
from hvparse.formats.material import gather, of_split, resolved
from hvparse.formats.model_file import StoredModel, read_model
from hvparse.formats.reading import read as read
from hvparse.scoring.data_check import check as check
from hvparse.scoring.evaluation import Evaluation
from hvparse.semantic import storage
from hvparse.semantic.learning import train as train
from hvparse.semantic.parser import Parser
from hvparse.trees.examples import Example, Examples, Result, as_examples
from hvparse.work.folds import split_into_folds
from hvparse.work.pool import ordered_map
from hvparse.work.progress import QUIET, Progress, Warnings


def load(path: PathLike) -> Any:
    """Open a saved parser or reranker."""
    return read_model(path, {storage.KIND: Parser.from_stored, "reranker": _open_reranker})


def load_parser(path: PathLike) -> Parser:
    """Open a saved parser, and refuse any other kind of model."""
    return read_model(path, {storage.KIND: Parser.from_stored})


def evaluate(
    parser: Parser,
    examples: Examples,
    *,
    ordered: bool | None = None,
    jobs: int | None = None,
    executor: Executor | None = None,
    progress: Progress = QUIET,
) -> Evaluation:
    """Parse the examples' texts, and score the results against their meanings.

    Unless `ordered` is given, sibling order counts if it did in training.
    """
    ordered = parser.ordered if ordered is None else ordered
    gold = resolved(of_split(as_examples(examples), "test", progress), parser.schema)
    results = parser.parse_stream((e.text for e in gold), jobs=jobs, executor=executor)
    return Evaluation(gold, list(progress.track(results, "Parsing", len(gold))), ordered=ordered)


def cross_validate(
    examples: Examples,
    folds: int,
    *,
    executor: Executor | None = None,
    progress: Progress = QUIET,
    **options: Any,
) -> Evaluation:
    """Score each example with a parser trained on the other folds. Takes `train`'s options.

    An `executor` trains several folds at once, each on one thread.
    """
    beside = {name: options.get(name) for name in ("dev", "catalog", "schema")}
    gold, dev, catalog, schema = gather(examples, **beside, progress=progress)
    if not 2 <= folds <= len(gold):
        raise InputError(
            f"cannot cut {len(gold)} examples into {folds} folds; give 2 to {len(gold)}"
        )
    options |= {"dev": dev, "catalog": catalog, "schema": schema}
    run = functools.partial(_run_fold, gold, options | ({"jobs": 1} if executor else {}))
    splits = split_into_folds(len(gold), folds, options.get("seed", 0))
    outcomes = ordered_map(run, splits, options.get("jobs") if executor else 1, executor)
    parsed, warnings, ordered = zip(
        *progress.track(outcomes, "Training on folds", folds), strict=True
    )
    # Folds share most of their examples, so they give the same warnings with other counts.
    kinds = {re.sub(r"\d|[:;,].*", "", w, flags=re.S): w for fold in warnings[::-1] for w in fold}
    for warning in kinds.values():
        progress.warn(f"in a fold, {warning}")
    results = {at: result for fold in parsed for at, result in fold.items()}
    return Evaluation(gold, [results[at] for at in range(len(gold))], ordered=ordered[0])


def _run_fold(
    gold: list[Example], options: dict[str, Any], split: tuple[list[int], list[int]]
) -> tuple[dict[int, Result], list[str], bool]:
    (training, held_out), warnings = split, Warnings()
    parser = train([gold[at] for at in training], progress=warnings, **options)
    results = parser.parse_many((gold[at].text for at in held_out), jobs=options.get("jobs"))
    return dict(zip(held_out, results, strict=True)), warnings.messages, parser.ordered


def _open_reranker(stored: StoredModel) -> Any:
    from hvparse.rerank.reranker import Reranker  # A parser should not wait for this import.

    return Reranker.from_stored(stored)
