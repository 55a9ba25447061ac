"""`hvparse train`."""

import functools
import time
from pathlib import Path
from typing import Any

import click
from click.core import ParameterSource

from hvparse.app import options, treebank

_TRAINING_OPTIONS = [
    click.option("--catalog", metavar="FILE", help="Values and their aliases, as JSON."),
    click.option(
        "--method", type=click.Choice(["crf", "hvs"]), help="The kind of model.  [default: crf]"
    ),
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
        "--language",
        metavar="CODE",
        help="For numbers, dates and times.  [default: the files' own, or else en]",
    ),
    click.option(
        "--vectors",
        metavar="auto|english|none|FILE|NAME",
        default="auto",
        help="Pretrained word vectors: from a file of vectors, a model, or an encoder.  "
        "[default: auto, the English table for English examples]",
    ),
    options.encoder,
    options.encoder_layers,
    options.seed,
    treebank.options(*treebank.TRAINING),
]


def training_options(command: options.Command) -> options.Command:
    for option in reversed(_TRAINING_OPTIONS):
        command = option(command)
    return command


def given(settings: dict[str, Any]) -> dict[str, Any]:
    """Only the options that the user typed, so that the library's defaults rule."""
    source = click.get_current_context().get_parameter_source
    return {k: value for k, value in settings.items() if source(k) != ParameterSource.DEFAULT}


@click.command()
@click.argument("data", nargs=-1, required=True)
@options.output
@click.option("--dev", metavar="FILE", help="Examples to tune on; they are never trained on.")
@options.reading
@training_options
@options.jobs
@options.scheduler
def train(
    data: tuple[str, ...],
    output: Path,
    dev: str | None,
    source_format: str | None,
    split: str | None,
    scheduler: str | None,
    **settings: Any,
) -> None:
    """Learn a parser from examples in any of the formats, or from a treebank: files or folders."""
    from hvparse import api
    from hvparse.app.terminal import TerminalProgress
    from hvparse.formats.reading import read
    from hvparse.runtime.executors import cluster

    if not source_format and api.is_treebank(data):
        treebank.train(data)
        return
    treebank.refuse_options()
    started = time.perf_counter()
    progress = TerminalProgress()
    read_data = functools.partial(
        read, format=source_format, language=settings["language"], progress=progress
    )
    held_out = None if dev is None else read_data(dev)
    examples = read_data(*data, split=split, without=dev)
    checked = api.check(examples, held_out, ordered=settings["ordered"])
    checked.report(progress)
    with cluster(scheduler) as (executor, _):
        parser = api.train(
            examples, dev=held_out, executor=executor, progress=progress, **given(settings)
        )
    parser.save(output)
    used = checked.examples - len(parser.unaligned)
    seconds = time.perf_counter() - started
    progress.note(f"Learnt from {used:,} examples in {seconds:.1f} s; saved {output}.")
