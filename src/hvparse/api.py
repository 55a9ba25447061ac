"""The functions that `import hvparse` offers. The command line is a thin layer over them."""

from typing import Any

from hvparse.errors import InputError, PathLike
from hvparse.formats.examples import read_examples
from hvparse.formats.model_file import StoredModel, read_model
from hvparse.scoring.meanings import MeaningScores
from hvparse.scoring.scores import Scores
from hvparse.semantic import storage
from hvparse.semantic.learning import train as train
from hvparse.semantic.parser import Parser
from hvparse.trees.examples import Example, Examples, Result, as_examples
from hvparse.work.folds import split_into_folds
from hvparse.work.progress import QUIET, Progress


def read(*paths: PathLike, without: PathLike | None = None) -> list[Example]:
    """Read examples, or results, from JSON Lines files or folders of them.

    `without` is a file or folder to pass over, such as the dev file inside a folder.
    """
    return [example for path in paths for example in read_examples(path, without)]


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
    progress: Progress = QUIET,
) -> Scores:
    """Parse the examples' texts, and score the results against their meanings.

    Unless `ordered` is given, sibling order counts if it did in training.
    """
    ordered = parser.ordered if ordered is None else ordered
    gold = as_examples(examples)
    results = parser.parse_stream((example.text for example in gold), jobs=jobs)
    parsed = as_examples(progress.track(results, "Parsing", len(gold)))
    return Scores(MeaningScores(gold, parsed, ordered=ordered).measures())


def cross_validate(
    examples: Examples, folds: int, *, progress: Progress = QUIET, **options: Any
) -> Scores:
    """Score each example with a parser trained on the other folds. Takes `train`'s options."""
    gold = as_examples(examples)
    if not 2 <= folds <= len(gold):
        raise InputError(
            f"cannot cut {len(gold)} examples into {folds} folds; give 2 to {len(gold)}"
        )
    parsed: dict[int, Result] = {}
    splits = split_into_folds(len(gold), folds, options.get("seed", 0))
    for training, held_out in progress.track(splits, "Training on folds"):
        parser = train([gold[at] for at in training], **options)
        results = parser.parse_many((gold[at].text for at in held_out), jobs=options.get("jobs"))
        parsed.update(zip(held_out, results, strict=True))
    in_order = as_examples(result for _, result in sorted(parsed.items()))
    return Scores(MeaningScores(gold, in_order, ordered=parser.ordered).measures())


def _open_reranker(stored: StoredModel) -> Any:
    from hvparse.rerank.reranker import Reranker  # A parser should not wait for this import.

    return Reranker.from_stored(stored)
