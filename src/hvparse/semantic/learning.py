"""From the options that a user gives to a trained parser."""

from collections.abc import Collection, Mapping
from concurrent.futures import Executor
from typing import Any

from hvparse.errors import InputError, PathLike, excerpt
from hvparse.formats.material import gather
from hvparse.semantic.parser import Parser
from hvparse.semantic.settings import PAPER_DEPTH, Settings
from hvparse.semantic.training import Training
from hvparse.text.catalog import Catalog
from hvparse.text.numbers import Numbers
from hvparse.trees.examples import Examples
from hvparse.trees.meaning import MAX_DEPTH
from hvparse.trees.notation import as_labels
from hvparse.trees.schema import Schema
from hvparse.work.progress import QUIET, Progress


def train(
    examples: Examples,
    *,
    dev: Examples | None = None,
    catalog: Catalog | Mapping[str, Any] | PathLike | None = None,
    schema: Schema | None = None,
    method: str = "hvs",
    ordered: bool = False,
    negatives: str | Collection[str] = "auto",
    dominating: str | Collection[str] | None = None,
    paper: bool = False,
    depth: int | None = None,
    language: str = "en",
    seed: int = 0,
    jobs: int | None = None,
    executor: Executor | None = None,
    progress: Progress = QUIET,
) -> Parser:
    """Learn a parser from examples or (text, meaning) pairs. The options are `hvparse train`'s."""
    if method != "hvs":
        raise InputError(f"there is no method {excerpt(method)}; use 'hvs'")
    if depth is None:
        depth = PAPER_DEPTH if paper else MAX_DEPTH
    material = gather(examples, dev, catalog, schema, progress)
    if material.dev == []:
        raise InputError("the dev set is empty; add examples to it, or leave it out")
    training = Training(
        material.examples,
        material.dev,
        material.catalog,
        Numbers.of_language(language),
        Settings(ordered, paper, depth),
        seed,
        jobs,
        progress,
    )
    targets = None if negatives == "auto" else [] if negatives == "none" else as_labels(negatives)
    model = training.model(targets, as_labels(dominating or ()))
    return Parser(model, training.unaligned, material.schema)
