"""The functions that `import hvparse` offers. The command line is a thin layer over them."""

import functools
import math
import os
import re
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from concurrent.futures import Executor
from typing import TYPE_CHECKING, Any, Literal, NamedTuple, TypedDict, Unpack, cast, overload

import hvparse
from hvparse.errors import InputError, OnFault, PathLike, place, stop
from hvparse.formats.material import gather, of_split
from hvparse.formats.model_file import StoredModel, read_model
from hvparse.ml.folds import split_into_folds
from hvparse.runtime.garbage import collector_paused
from hvparse.runtime.parallel import parallel_map
from hvparse.runtime.progress import QUIET, Progress, Warnings
from hvparse.scoring.behaviour import MAX_SAMPLES, Behaviour, measure_behaviour
from hvparse.scoring.data_check import check as check
from hvparse.trees.examples import Example, Examples, Result, as_examples
from hvparse.trees.schema import Schema
from hvparse.trees.tree import Tree

if TYPE_CHECKING:
    from hvparse.scoring.evaluation import Evaluation
    from hvparse.semantic.parser import Parser
    from hvparse.syntax import TreebankParser
    from hvparse.syntax.evaluation import TreebankScores

# Readers, trainers and each kind of model are imported on first use, to start sooner.
_OPENERS: dict[str, Callable[[StoredModel], Any]] = {
    "parser": lambda stored: hvparse.Parser.from_stored(stored),
    "treebank parser": lambda stored: hvparse.syntax.TreebankParser.from_stored(stored),
    "reranker": lambda stored: hvparse.rerank.Reranker.from_stored(stored),
}


class _SharedOptions(TypedDict, total=False):
    encoder: PathLike | None
    encoder_layers: int | None
    seed: int
    jobs: int | None
    executor: Executor | None
    progress: Progress


class ParserOptions(_SharedOptions, total=False):
    """The keywords of `train` for examples."""

    dev: Examples | None
    catalog: Mapping[str, Any] | PathLike | None
    schema: Schema | None
    language: str | None
    method: Literal["crf", "hvs"] | None
    ordered: bool
    vectors: PathLike
    negatives: str | Collection[str]
    dominating: str | Collection[str] | None
    paper: bool
    depth: int | None


class TreebankOptions(_SharedOptions, total=False):
    """The keywords of `train` for trees."""

    dev: Iterable[Tree] | PathLike | None
    rerank: bool
    head_rules: PathLike | None
    function_tags: bool
    grammars: int


def read(
    *paths: PathLike,
    format: str | None = None,
    split: str | None = None,
    without: PathLike | None = None,
    language: str | None = None,
    progress: Progress = QUIET,
    on_fault: OnFault = stop,
) -> list[Any]:
    """Read the `Example`s of files or folders in any of the formats, or the `Tree`s of a treebank.

    Args:
        paths: Files or folders.
        format: The name of a reader, where the choice should not be left to the files.
        split: The partition to take, or "all", of data that holds several.
        without: A file or folder to pass over, such as the dev file inside a folder.
        language: Replaces what the files declare. A chat log's dates and numbers are read in it.
        progress: Receives notes and warnings. By default they go to the `hvparse` logger.
        on_fault: Is called with the error of each bad item. By default it is raised.
    """
    from hvparse.formats import penn, reading

    if format or split or not is_treebank(paths):
        return reading.read(
            *paths,
            format=format,
            split=split,
            without=without,
            language=language,
            progress=progress,
            on_fault=on_fault,
        )
    return penn.read_treebank(*paths, without=without)


def is_treebank(paths: Iterable[PathLike]) -> bool:
    """Whether files or folders hold Penn trees, and not examples."""
    from hvparse.formats.penn import holds_trees

    kinds = {holds_trees(path): path for path in paths}
    if len(kinds) > 1:
        trees = place(kinds[True])
        others = place(kinds[False])
        raise InputError(f"{trees} holds Penn trees, but {others} does not; give one kind of data")
    return True in kinds


@overload
def train(examples: Examples, **options: Unpack[ParserOptions]) -> "Parser": ...
@overload
def train(examples: Iterable[Tree], **options: Unpack[TreebankOptions]) -> "TreebankParser": ...
def train(
    examples: Examples | Iterable[Tree],
    *,
    dev: Examples | Iterable[Tree] | PathLike | None = None,
    catalog: Mapping[str, Any] | PathLike | None = None,
    schema: Schema | None = None,
    language: str | None = None,
    method: Literal["crf", "hvs"] | None = None,
    ordered: bool = False,
    vectors: PathLike = "auto",
    encoder: PathLike | None = None,
    encoder_layers: int | None = None,
    negatives: str | Collection[str] = "auto",
    dominating: str | Collection[str] | None = None,
    paper: bool = False,
    depth: int | None = None,
    rerank: bool = True,
    head_rules: PathLike | None = None,
    function_tags: bool = False,
    grammars: int = 8,
    seed: int = 0,
    jobs: int | None = None,
    executor: Executor | None = None,
    progress: Progress = QUIET,
) -> "Parser | TreebankParser":
    """Learn a semantic parser from examples, or a treebank parser from trees.

    Args:
        examples: What `read` returns, or (text, meaning) pairs. A text may be an `Utterance`.
        dev: Data for tuning and calibration, which is never trained on.
        catalog: The values that labels can take, and their aliases: a dictionary or a file.
        schema: The types, lists and required arguments of roots, beside what the files said.
        language: A code such as "en" or "de-CH". By default, what the files say, or else English.
        method: "crf", the default, or "hvs" for the Hidden Vector State model alone.
        ordered: Whether siblings are written in the order in which they are spoken.
        vectors: Pretrained word vectors: "auto" for the package's table if the examples are in
            English; "english"; "none"; or the vectors file, encoder or model that has them.
        encoder: A pretrained text encoder to use as well, by its name or folder.
        encoder_layers: Keep only this many of the encoder's layers.
        negatives: The target concepts of the HVS model's negative examples, "auto" or "none".
        dominating: Only utterances with one of these concepts give negative examples.
        paper: Use the HVS paper's exact setting.
        depth: The deepest stack. By default, the deepest in the examples.
        rerank: For trees: whether to train a reranker too.
        head_rules: For trees: a file of the reranker's head rules.
        function_tags: For trees: keep labels such as NP-SBJ whole.
        grammars: For trees: how many grammars the first stage multiplies.
        seed: Picks the folds, and every other random choice.
        jobs: How many cores to use. By default, all.
        executor: Trains the folds in place of those workers.
        progress: Receives progress, notes and warnings.
    """
    options = {
        name: value
        for name, value in locals().items()
        if name != "examples" and value is not train.__kwdefaults__[name]  # type: ignore[index]
    }
    data: Any = examples if isinstance(examples, str | os.PathLike) else list(examples)
    if _are_trees(data):
        return hvparse.syntax.train(data, **_only(TreebankOptions, options, "trees"))
    from hvparse.semantic.train import train as train_parser

    return train_parser(data, **_only(ParserOptions, options, "examples"))


def _only(allowed: type, options: dict[str, Any], data: str) -> dict[str, Any]:
    if others := sorted(options.keys() - allowed.__annotations__.keys()):
        raise InputError(f"{others[0]} is no option for training on {data}; leave it out")
    return options


def _are_trees(examples: Any) -> bool:
    return isinstance(examples, list | tuple) and any(isinstance(e, Tree) for e in examples[:1])


def load(path: PathLike) -> "Parser | Any":
    """Open a saved `Parser`, treebank parser or reranker. It runs no code from the file."""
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
    examples: Examples | Iterable[Tree],
    *,
    ordered: bool | None = None,
    behaviour: bool = False,
    language: str | None = None,
    jobs: int | None = None,
    executor: Executor | None = None,
    progress: Progress = QUIET,
) -> "Evaluation | Any":
    """Parse the examples' utterances, and score the results against their meanings.

    Args:
        parser: A treebank parser takes trees, and gives `TreebankScores`.
        examples: What `read` returns, or (text, meaning) pairs.
        ordered: Whether the order of siblings counts. By default, if it did in training.
        behaviour: Also change the texts of its right answers, and see what it makes of them.
        language: Of those changes. By default, the parser's.
        jobs: How many cores to use. By default, all.
        executor: Parses batches in place of those workers.
        progress: Receives progress and notes.
    """
    if not isinstance(parser, hvparse.Parser):
        score: Callable[..., Any] = hvparse.syntax.evaluate
        return score(parser, examples, jobs=jobs, executor=executor, progress=progress)
    ordered = parser.ordered if ordered is None else ordered
    gold = parser.as_answers(of_split(as_examples(cast(Examples, examples)), "test", progress))
    results = parser.parse_stream((e.utterance for e in gold), jobs=jobs, executor=executor)
    evaluation = hvparse.Evaluation(
        gold, list(progress.track(results, "Parsing", len(gold))), ordered=ordered
    )
    evaluation.trained_on = parser.training_summary.count_trained_on(gold)
    if behaviour:
        parse = functools.partial(parser.parse_many, jobs=1)
        language = language or parser.language
        evaluation.behaviour = measure_behaviour(parse, gold, language, ordered=ordered)
    return _with_overlap_noted(evaluation, progress)


def _with_overlap_noted(evaluation: "Evaluation", progress: Progress) -> "Evaluation":
    if evaluation.trained_on:
        progress.warn(
            f"{evaluation.trained_on:,} of the {evaluation.sentences:,} texts were in training, "
            "which flatters the scores"
        )
    return evaluation


@overload
def cross_validate(
    examples: Examples, folds: int, *, behaviour: bool = False, **options: Unpack[ParserOptions]
) -> "Evaluation": ...
@overload
def cross_validate(
    examples: Sequence[Tree], folds: int, **options: Unpack[TreebankOptions]
) -> "TreebankScores": ...
def cross_validate(
    examples: Any,
    folds: int,
    *,
    behaviour: bool = False,
    executor: Executor | None = None,
    progress: Progress = QUIET,
    **options: Any,
) -> Any:
    """Score each example with a parser trained on the other folds. Takes `train`'s options.

    An `executor` trains several folds at once, each on one thread. `behaviour` is `evaluate`'s.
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
    samples = math.ceil(MAX_SAMPLES / folds) if behaviour else 0
    run = functools.partial(_run_fold, gold, options | ({"jobs": 1} if executor else {}), samples)
    splits = split_into_folds(len(gold), folds, options.get("seed", 0))
    outcomes = parallel_map(run, splits, options.get("jobs") if executor else 1, executor)
    done = list(progress.track(outcomes, "Training on folds", folds))
    # Folds share most of their examples, so they give the same warnings with other counts.
    warnings = [warning for fold in done[::-1] for warning in fold.warnings]
    kinds = {re.sub(r"\d|[:;,].*", "", warning, flags=re.S): warning for warning in warnings}
    for warning in kinds.values():
        progress.warn(f"in a fold, {warning}")
    results = {at: result for fold in done for at, result in fold.results.items()}
    answers = {at: answer for fold in done for at, answer in fold.answers.items()}
    evaluation = hvparse.Evaluation(
        [answers[at] for at in range(len(gold))],
        [results[at] for at in range(len(gold))],
        ordered=done[0].ordered,
    )
    evaluation.trained_on = sum(fold.trained_on for fold in done)
    if behaviour:
        evaluation.behaviour = Behaviour.of_folds([fold.behaviour for fold in done])
    return _with_overlap_noted(evaluation, progress)


class _Fold(NamedTuple):
    answers: dict[int, Example]
    """By the position of the example: it, with its values as the fold's parser would give them."""
    results: dict[int, Result]
    warnings: list[str]
    ordered: bool
    trained_on: int
    behaviour: Behaviour


def _run_fold(
    gold: list[Example], options: dict[str, Any], samples: int, split: tuple[list[int], list[int]]
) -> _Fold:
    training, held_out = split
    warnings = Warnings()
    parser = train([gold[at] for at in training], progress=warnings, **options)
    examples = parser.as_answers([gold[at] for at in held_out])
    parse = functools.partial(parser.parse_many, jobs=options.get("jobs"))
    results = parse(example.utterance for example in examples)
    behaviour = Behaviour()
    if samples:
        behaviour = measure_behaviour(
            parse, examples, parser.language, samples=samples, ordered=parser.ordered
        )
    return _Fold(
        dict(zip(held_out, examples, strict=True)),
        dict(zip(held_out, results, strict=True)),
        warnings.messages,
        parser.ordered,
        parser.training_summary.count_trained_on(examples),
        behaviour,
    )
