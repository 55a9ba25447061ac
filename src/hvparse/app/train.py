"""`hvparse train` and `hvparse eval`."""

import time
from pathlib import Path
from typing import Any

import click
from click.core import ParameterSource

from hvparse.app import options

_TRAINING_OPTIONS = [
    click.option("--catalog", metavar="FILE", help="Values and their aliases, as JSON."),
    click.option("--method", type=click.Choice(["crf", "hvs"]), help="The kind of model."),
    options.ordered,
    click.option(
        "--negatives",
        metavar="auto|none|A,B",
        default="auto",
        help="The concepts to find negative examples for.  [default: auto]",
    ),
    click.option(
        "--dominating",
        metavar="C,D",
        help="Take negative examples only from utterances with these concepts.  "
        "[default: those that stand above each target]",
    ),
    click.option(
        "--paper", is_flag=True, help="The paper's exact setting: depth 4, one push a word."
    ),
    click.option(
        "--depth",
        metavar="N",
        type=click.IntRange(min=1),
        help="The deepest stack.  [default: the deepest in DATA]",
    ),
    click.option(
        "--language", metavar="CODE", default="en", help="For number words.  [default: en]"
    ),
    options.seed,
]


def _training_options(command: options.Command) -> options.Command:
    for option in reversed(_TRAINING_OPTIONS):
        command = option(command)
    return command


def _given(settings: dict[str, Any]) -> dict[str, Any]:
    """Only the options that the user typed, so that the library's defaults rule."""
    source = click.get_current_context().get_parameter_source
    return {k: value for k, value in settings.items() if source(k) != ParameterSource.DEFAULT}


@click.command()
@click.argument("data", nargs=-1, required=True)
@options.output
@click.option("--dev", metavar="FILE", help="Examples to tune on; they are never trained on.")
@_training_options
@options.jobs()
def train(data: tuple[str, ...], output: Path, dev: str | None, **settings: Any) -> None:
    """Learn a parser from examples: JSON Lines files, or folders of them."""
    from hvparse import api
    from hvparse.app.terminal import TerminalProgress

    started, progress = time.perf_counter(), TerminalProgress()
    held_out = None if dev is None else api.read(dev)
    examples = api.read(*data, without=dev)
    files = dict.fromkeys(example.source.rpartition(":")[0] for example in examples)
    if files.keys() - data:  # Say what a folder turned out to hold.
        progress.note(f"Read {', '.join(files)}.")
    parser = api.train(examples, dev=held_out, progress=progress, **_given(settings))
    parser.save(output)
    used, seconds = len(examples) - len(parser.unaligned), time.perf_counter() - started
    progress.note(f"Learnt from {used:,} examples in {seconds:.1f} s; saved {output}.")


@click.command("eval")
@click.argument("paths", metavar="[MODEL] DATA...", nargs=-1, required=True)
@click.option(
    "--folds",
    metavar="K",
    type=click.IntRange(min=2),
    help="Give no MODEL: train on all but one of K parts of DATA in turn, with the options below.",
)
@_training_options
@options.jobs()
@options.as_json
def evaluate(
    paths: tuple[str, ...], folds: int | None, jobs: int | None, as_json: bool, **settings: Any
) -> None:
    """Score a parser on examples."""
    from hvparse import api
    from hvparse.app.score import print_scores
    from hvparse.app.terminal import TerminalProgress

    progress = TerminalProgress()
    if folds:
        scores = api.cross_validate(
            api.read(*paths), folds, jobs=jobs, progress=progress, **_given(settings)
        )
    else:
        if unused := [name for name in _given(settings) if name not in ("catalog", "ordered")]:
            raise click.UsageError(f"--{unused[0]} is for training; add --folds, or leave it out")
        if len(paths) < 2:
            raise click.UsageError("give a MODEL and then DATA, or --folds K and DATA")
        parser = api.load_parser(paths[0])
        if settings["catalog"]:
            parser = parser.with_catalog(settings["catalog"])
        ordered = settings["ordered"] or None
        scores = api.evaluate(
            parser, api.read(*paths[1:]), ordered=ordered, jobs=jobs, progress=progress
        )
    print_scores(scores, as_json)
