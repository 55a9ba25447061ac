"""`hvparse eval`."""

import json
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from hvparse.app import options, treebank
from hvparse.app.train import given, training_options

if TYPE_CHECKING:
    from hvparse.scoring.evaluation import Evaluation

_MOST_CONCEPTS = 40
_MOST_CONFUSIONS = 10


def _fresh_page_path(context: click.Context, option: click.Parameter, path: Path | None) -> Any:
    """Fail before the work, and never write a report over someone's data."""
    if path and not path.resolve().parent.is_dir():
        raise click.BadParameter(f"the folder {path.parent} does not exist; make it first")
    if path and path.is_file() and path.suffix.lower() not in (".html", ".htm"):
        raise click.BadParameter(f"{path} exists and is not a page; give a name that ends in .html")
    return path


@click.command("eval")
@click.argument("paths", metavar="[MODEL] DATA...", nargs=-1, required=True)
@options.as_json
@click.option(
    "--html",
    metavar="FILE",
    type=click.Path(dir_okay=False, path_type=Path),
    callback=_fresh_page_path,
    help="Also write a page of errors, confusions and calibration.",
)
@options.reading
@click.option(
    "--folds",
    metavar="K",
    type=click.IntRange(min=2),
    help="Give no MODEL: train on all but one of K parts of DATA in turn, with the options below.",
)
@training_options
@options.jobs
@options.scheduler
def evaluate(
    paths: tuple[str, ...],
    as_json: bool,
    html: Path | None,
    source_format: str | None,
    split: str | None,
    folds: int | None,
    jobs: int | None,
    scheduler: str | None,
    **settings: Any,
) -> None:
    """Score a parser on examples or on a treebank, or cross-validate."""
    from hvparse import Parser, api
    from hvparse.app.terminal import TerminalProgress
    from hvparse.formats.reading import read
    from hvparse.formats.replacing import write_atomically
    from hvparse.runtime.executors import cluster

    progress = TerminalProgress()
    settings = given(settings)
    if folds and not source_format and api.is_treebank(paths):
        treebank.evaluate(None, paths)
        return
    if not folds:
        if unused := [name for name in settings if name not in ("catalog", "ordered")]:
            raise click.UsageError(f"--{unused[0]} is for training; add --folds, or leave it out")
        if len(paths) < 2:
            raise click.UsageError("give a MODEL and then DATA, or --folds K and DATA")
        parser = api.load_any_parser(paths[0])
        if not isinstance(parser, Parser):
            treebank.evaluate(parser, paths[1:])
            return
        if "catalog" in settings:
            parser = parser.with_catalog(settings.pop("catalog"))
    treebank.refuse_options()
    data = paths if folds else paths[1:]
    examples = read(*data, format=source_format, split=split, progress=progress)
    with cluster(scheduler) as (executor, workers):
        settings |= {"jobs": jobs or workers, "executor": executor, "progress": progress}
        if folds:
            api.check(examples, ordered=settings.get("ordered", False)).report(progress)
            evaluation = api.cross_validate(examples, folds, **settings)
        else:
            evaluation = api.evaluate(parser, examples, **settings)
    if html:
        title = f"{f'{folds} folds' if folds else paths[0]} on {', '.join(data)}"
        write_atomically(html, evaluation.to_html(title).encode(errors="backslashreplace"))
        progress.note(f"Wrote {html}.")
    if as_json:
        click.echo(json.dumps(evaluation.as_json()))
    else:
        _print(evaluation)


def _print(evaluation: "Evaluation") -> None:
    from hvparse.app.score import print_scores
    from hvparse.app.terminal import console, print_table

    concepts = [(label, *score) for label, score in evaluation.concepts.items()]
    if concepts:
        shown = f"The {_MOST_CONCEPTS} commonest of {len(concepts)} concepts; --json gives all"
        print_table(
            shown if len(concepts) > _MOST_CONCEPTS else "Concepts",
            ["concept", "gold", "predicted", "precision", "recall", "F"],
            concepts[:_MOST_CONCEPTS],
        )
    if confusions := evaluation.confusions[:_MOST_CONFUSIONS]:
        print_table("Commonest confusions", ["gold", "predicted", "times"], confusions)
    print_scores(evaluation, as_json=False)
    low, high = evaluation.interval
    console().print(
        f"Exact match {evaluation['exact_match']:.1f}%; 95% interval {low:.1f} to {high:.1f}.",
        style="bold",
    )
