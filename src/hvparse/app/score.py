"""`hvparse score` and `hvparse compare`."""

import dataclasses
import json
from typing import TYPE_CHECKING, Any

import click

from hvparse.app import options

if TYPE_CHECKING:
    from hvparse.scoring.scores import Scores


@click.command()
@click.argument("gold")
@click.argument("test")
@options.as_json
@options.ordered
@click.option("--evalb", metavar="PARAMS", help="Print evalb's report, under its parameter file.")
def score(gold: str, test: str, as_json: bool, ordered: bool, evalb: str | None) -> None:
    """Score results against examples, or Penn trees against gold ones."""
    import hvparse

    if evalb is None:
        print_scores(hvparse.score(gold, test, ordered=ordered), as_json)
    elif as_json:
        raise click.UsageError("evalb's report has its own layout; leave out --json or --evalb")
    else:
        click.echo(hvparse.evalb_report(gold, test, evalb), nl=False)


@click.command()
@click.argument("gold")
@click.argument("a")
@click.argument("b")
@click.option(
    "--test",
    type=click.Choice(["shuffle", "sign"]),
    default="shuffle",
    help="The stratified shuffling test, or the sign test.  [default: shuffle]",
)
@click.option(
    "--trials",
    metavar="N",
    type=click.IntRange(min=1),
    default=1_000_000,
    help="How many shuffles.  [default: 1000000]",
)
@options.seed
@options.ordered
@options.as_json
def compare(gold: str, a: str, b: str, as_json: bool, **settings: Any) -> None:
    """Test whether two systems, A and B, really differ."""
    import hvparse
    from hvparse.app.terminal import print_table
    from hvparse.scoring.scores import spelt

    differences = hvparse.compare(gold, a, b, **settings)
    shuffled = settings["test"] == "shuffle"
    if as_json:
        method = {"test": settings["test"], "trials": settings["trials"] if shuffled else None}
        click.echo(json.dumps(method | {k: dataclasses.asdict(d) for k, d in differences.items()}))
        return
    print_table(
        f"Stratified shuffling test, {settings['trials']:,} trials" if shuffled else "Sign test",
        ["measure", "A", "B", "B - A", "p"],
        [(spelt(name), d.a, d.b, d.b - d.a, f"{d.p_value:.2g}") for name, d in differences.items()],
    )


def print_scores(scores: "Scores", as_json: bool) -> None:
    from hvparse.app.terminal import print_table
    from hvparse.scoring.scores import spelt

    if as_json:
        click.echo(json.dumps({"sentences": scores.sentences, **scores}))
    else:
        rows = [(spelt(name), percent) for name, percent in scores.items()]
        print_table(f"{scores.sentences:,} sentences", ["measure", "%"], rows)
