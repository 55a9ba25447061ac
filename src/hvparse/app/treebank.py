"""The options for treebanks, and what `train` and `eval` do with one."""

import json
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click
from click.core import ParameterSource

from hvparse.app.options import Command

if TYPE_CHECKING:
    from hvparse.syntax import TreebankParser

FORMS = ("penn", "bllip")

_OPTIONS: dict[str, dict[str, Any]] = {
    "--no-rerank": {"is_flag": True, "help": "the first stage alone."},
    "--raw": {"is_flag": True, "help": "the input is English that is not yet tokenised."},
    "--function-tags": {"is_flag": True, "help": "keep labels such as NP-SBJ whole."},
    "--head-rules": {"metavar": "FILE", "help": "the reranker's head rules."},
    "--grammars": {
        "metavar": "N",
        "type": click.IntRange(min=1),
        "help": "how many grammars to multiply.  [default: 8]",
    },
}
TRAINING = ("--no-rerank", "--function-tags", "--head-rules", "--grammars")
_SHARED_TRAINING = ("seed", "encoder", "encoder_layers")  # Training on meanings has these too.


def options(*flags: str) -> Callable[[Command], Command]:
    """Options that only treebanks have. The command's function never sees them."""

    def keep(context: click.Context, option: click.Parameter, value: Any) -> None:
        if value:
            context.meta.setdefault(__name__, {})[option.name] = value

    def decorate(command: Command) -> Command:
        for flag in reversed(flags):
            own: dict[str, Any] = _OPTIONS[flag] | {
                "help": f"For a treebank: {_OPTIONS[flag]['help']}"
            }
            command = click.option(flag, expose_value=False, callback=keep, **own)(command)
        return command

    return decorate


def refuse_options() -> None:
    """Called where the data or the model turns out to be of meanings."""
    context = click.get_current_context()
    flags = [f"--{name.replace('_', '-')}" for name in context.meta.get(__name__, ())]
    if context.params.get("form") in FORMS:
        flags.append(f"--format {context.params['form']}")
    if flags:
        raise click.UsageError(f"{flags[0]} is for treebanks, not meanings; leave it out")


def given_options(*shared: str) -> dict[str, Any]:
    """The options that the user typed, as the library names them. Refuses those for meanings."""
    context = click.get_current_context()
    settings = dict(context.meta.get(__name__, {}))
    for option in context.command.params:
        name = str(option.name)
        is_typed = context.get_parameter_source(name) != ParameterSource.DEFAULT
        if isinstance(option, click.Option) and option.expose_value and is_typed:
            if name not in shared:
                raise click.UsageError(f"{option.opts[-1]} is not for treebanks; leave it out")
            settings[name] = context.params[name]
    if settings.pop("no_rerank", False):
        settings["rerank"] = False
    return settings


def train(data: Sequence[str]) -> None:
    from hvparse import api, syntax
    from hvparse.app.terminal import TerminalProgress
    from hvparse.runtime.executors import cluster

    started = time.perf_counter()
    progress = TerminalProgress()
    settings = given_options("output", "dev", "jobs", "scheduler", *_SHARED_TRAINING)
    output: Path = settings.pop("output")
    trees = api.read(*data, without=settings.get("dev"))
    with cluster(settings.pop("scheduler", None)) as (executor, _):
        syntax.train(trees, executor=executor, progress=progress, **settings).save(output)
    progress.note(f"Learnt in {time.perf_counter() - started:.1f} s; saved {output}.")


def evaluate(parser: "TreebankParser | None", data: Sequence[str]) -> None:
    """With no parser, cross-validates."""
    from hvparse import syntax
    from hvparse.app.score import print_scores
    from hvparse.app.terminal import TerminalProgress, console
    from hvparse.formats.penn import read_treebank
    from hvparse.runtime.executors import cluster

    settings = given_options("as_json", "jobs", "scheduler", "folds", *_SHARED_TRAINING)
    as_json = settings.pop("as_json", False)
    scheduler = settings.pop("scheduler", None)
    if parser and (unused := sorted(settings.keys() - {"jobs", "rerank"})):
        flag = unused[0].replace("_", "-")
        raise click.UsageError(f"--{flag} is for training; add --folds, or leave it out")
    trees = read_treebank(*data)
    with cluster(scheduler) as (executor, workers):
        settings = {
            "jobs": workers,
            "executor": executor,
            "progress": TerminalProgress(),
        } | settings
        if parser:
            scores = syntax.evaluate(parser, trees, **settings)
        else:
            scores = syntax.cross_validate(trees, **settings)
    if as_json:
        counts = {"sentences": scores.sentences, "fallbacks": scores.fallbacks}
        click.echo(json.dumps({**counts, **scores}))
    else:
        print_scores(scores, as_json=False)
        console().print(f"Sentences with only a fallback tree: {scores.fallbacks:,}.")
