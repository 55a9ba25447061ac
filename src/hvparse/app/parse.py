"""`hvparse parse` and `hvparse align`."""

import itertools
import sys
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

import click

from hvparse.app import options
from hvparse.app.streaming import as_they_come

if TYPE_CHECKING:
    from hvparse.trees.examples import Example, Result

_format = click.option(
    "--format",
    "form",
    type=click.Choice(["jsonl", "meaning", "tree"]),
    help="JSON Lines, meanings only, or drawn trees.  [default: tree on a terminal, else jsonl]",
)


@click.command()
@click.argument("model")
@click.argument("texts", metavar="[TEXT]...", nargs=-1)
@click.option(
    "-i",
    "--input",
    "source",
    metavar="FILE",
    help="One text a line, or an examples file; - is standard input.  [default: - if no TEXT]",
)
@_format
@click.option(
    "--nbest",
    metavar="K",
    type=click.IntRange(1, 1000),
    help="Give up to K readings: the best, and its alternatives.",
)
@click.option(
    "--min-confidence",
    metavar="P",
    type=click.FloatRange(0, 1),
    default=0.0,
    help="Refuse a text whose best meaning is less sure than this.",
)
@click.option("--catalog", metavar="FILE", help="More values and aliases, with no retraining.")
@click.option("--roots", metavar="A,B", help="Allow only these root concepts.")
@options.jobs()
def parse(
    model: str,
    texts: tuple[str, ...],
    source: str | None,
    form: str | None,
    nbest: int | None,
    catalog: str | None,
    **settings: Any,
) -> None:
    """Find the meaning of each text."""
    from hvparse import api
    from hvparse.app.terminal import TerminalProgress
    from hvparse.formats.examples import read_texts
    from hvparse.work.progress import QUIET

    parser = api.load_parser(model)
    if catalog:
        parser = parser.with_catalog(catalog)
    source = source or (None if texts else "-")
    lines = itertools.chain(texts, read_texts(source) if source else ())
    settings["nbest"] = nbest or 1
    if source == "-":
        for batch in as_they_come(lines):
            _write(parser.parse_many(batch, **settings), form, alternatives=nbest is not None)
    else:
        progress = QUIET if sys.stdout.isatty() else TerminalProgress()
        results = progress.track(parser.parse_stream(lines, **settings), "Parsing")
        _write(results, form, alternatives=nbest is not None)


@click.command()
@click.argument("model")
@click.argument("data", nargs=-1, required=True)
@_format
def align(model: str, data: tuple[str, ...], form: str | None) -> None:
    """Mark the words of each concept in examples whose meanings are known."""
    from hvparse import api
    from hvparse.app.terminal import TerminalProgress

    _write(api.load_parser(model).align(api.read(*data), progress=TerminalProgress()), form)


def _write(
    items: "Iterable[Result | Example]", form: str | None, alternatives: bool = False
) -> None:
    from hvparse.app.terminal import print_tree, printable
    from hvparse.formats.results import to_json

    form = form or ("tree" if sys.stdout.isatty() else "jsonl")
    for item in items:
        if form == "tree":
            print_tree(item)
        elif form == "jsonl":
            sys.stdout.write(to_json(item, alternatives=alternatives) + "\n")
        else:
            readings = (item, *getattr(item, "alternatives", ()))
            print("\t".join(printable(str(reading.meaning)) for reading in readings))
    sys.stdout.flush()
