"""`hvparse eval`."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from hvparse.app import options, treebank
from hvparse.app.train import given, training_options

if TYPE_CHECKING:
    from hvparse.app.terminal import Cell
    from hvparse.scoring.behaviour import Behaviour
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
@click.option(
    "--precision",
    "precisions",
    metavar="PERCENT",
    multiple=True,
    type=click.FloatRange(0, 100, min_open=True),
    help="Find the threshold at which so many answers are right.  [default: 80, 90, 95, 98, 99]",
)
@click.option(
    "--behaviour/--no-behaviour",
    default=True,
    help="Also negate, join and pad the texts that it gets right.  [default: behaviour]",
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
    precisions: tuple[float, ...],
    behaviour: bool,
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
    from hvparse.scoring.analysis import USUAL_PRECISIONS

    progress = TerminalProgress()
    settings = given(settings)
    if folds and not source_format and api.is_treebank(paths):
        treebank.evaluate(None, paths)
        return
    language = settings.get("language")
    if not folds:
        if unused := [name for name in settings if name not in ("catalog", "ordered", "language")]:
            flag = unused[0].replace("_", "-")
            raise click.UsageError(f"--{flag} is for training; add --folds, or leave it out")
        if len(paths) < 2:
            raise click.UsageError("give a MODEL and then DATA, or --folds K and DATA")
        parser = api.load_any_parser(paths[0])
        if not isinstance(parser, Parser):
            treebank.evaluate(parser, paths[1:])
            return
        language = language or parser.language
        if "catalog" in settings:
            parser = parser.with_catalog(settings.pop("catalog"))
    treebank.refuse_options()
    data = paths if folds else paths[1:]
    examples = read(*data, format=source_format, split=split, language=language, progress=progress)
    with cluster(scheduler) as (executor, workers):
        settings |= {"jobs": jobs or workers, "executor": executor, "progress": progress}
        settings["behaviour"] = behaviour
        if folds:
            api.check(examples, ordered=settings.get("ordered", False)).report(progress)
            evaluation = api.cross_validate(examples, folds, **settings)
        else:
            evaluation = api.evaluate(parser, examples, **settings)
    # Nobody wants 1% or less of the answers to be right, so such a figure is a fraction.
    wanted = [round(100 * p, 6) if p <= 1 else p for p in precisions] or USUAL_PRECISIONS
    if html:
        title = f"{f'{folds} folds' if folds else paths[0]} on {', '.join(data)}"
        write_atomically(html, evaluation.to_html(title, wanted).encode(errors="backslashreplace"))
        progress.note(f"Wrote {html}.")
    if as_json:
        click.echo(json.dumps(evaluation.as_json(wanted)))
    else:
        _print(evaluation, wanted)


def _print(evaluation: "Evaluation", precisions: Sequence[float]) -> None:
    from hvparse.app.terminal import console, print_table
    from hvparse.scoring.scores import spelt

    if concepts := [(label, *score) for label, score in evaluation.worst_concepts.items()]:
        shown = f"The {_MOST_CONCEPTS} worst of {len(concepts)} concepts; --json gives all"
        print_table(
            shown if len(concepts) > _MOST_CONCEPTS else "Concepts, worst first",
            ["concept", "gold", "predicted", "precision", "recall", "F"],
            concepts[:_MOST_CONCEPTS],
        )
    if confusions := evaluation.confusions[:_MOST_CONFUSIONS]:
        print_table("Commonest confusions", ["gold", "predicted", "times"], confusions)
    if behaviour := evaluation.behaviour:
        _print_behaviour(behaviour)
    print_table(
        "Thresholds, for --min-confidence",
        ["wanted precision", "threshold", "texts answered", "right", "in-scope recall"],
        [_threshold_row(evaluation, precision) for precision in precisions],
    )
    rows = [(spelt(name), percent) for name, percent in evaluation.summary.items()]
    print_table(f"{evaluation.sentences:,} sentences", ["measure", "%"], rows)
    low, high = evaluation.interval
    console().print(
        f"Exact match {evaluation['exact_match']:.1f}%; 95% interval {low:.1f} to {high:.1f}.",
        style="bold",
    )
    if evaluation.trained_on:
        console().print(f"{evaluation.trained_on:,} of the texts were in training.", style="yellow")


def _threshold_row(evaluation: "Evaluation", precision: float) -> tuple["Cell", ...]:
    cutoff = evaluation.threshold(precision)
    if cutoff is None:
        return f"{precision:g}%", "none", None, None, None
    threshold = f"{cutoff.min_confidence:g}"
    recall = evaluation.recall_at(cutoff)
    return f"{precision:g}%", threshold, cutoff.coverage, cutoff.accuracy, recall


def _print_behaviour(behaviour: "Behaviour") -> None:
    from hvparse.app.terminal import console, print_table

    if not behaviour.checks:
        console().print(f"Behaviour was not tested, as {behaviour.note}.\n")
        return
    print_table(
        "Behaviour: right and sure answers, after a change to their texts",
        ["change", "wanted", "texts", "%"],
        [(check.change, check.wanted, check.trials, check.percent) for check in behaviour.checks],
    )
