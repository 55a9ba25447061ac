"""`hvparse inspect`."""

from typing import TYPE_CHECKING

import click

from hvparse.app import treebank
from hvparse.app.inspect_reranker import print_reranker

if TYPE_CHECKING:
    from hvparse.semantic.parser import Parser


@click.command()
@click.argument("model")
@click.option(
    "--words",
    metavar="N",
    type=click.IntRange(min=1),
    default=8,
    help="How many words to show in a row.  [default: 8]",
)
def inspect(model: str, words: int) -> None:
    """Show what a parser or a reranker has learnt."""
    import hvparse

    opened = hvparse.load(model)
    if isinstance(opened, hvparse.Parser):
        _print_parser(opened, words)
    elif isinstance(opened, hvparse.syntax.TreebankParser):
        treebank.inspect(opened, words)
    else:
        print_reranker(opened, words)


def _print_parser(parser: "Parser", count: int) -> None:
    from hvparse.app.terminal import console, print_table

    print_table("Stages", ["stage", "as trained"], list(parser.stages.items()))
    print_table(
        "The likeliest words of each concept",
        ["concept", "words"],
        [
            (concept, ", ".join(f"{word} {chance:.0%}" for word, chance in words))
            for concept, words in parser.likeliest_words(count).items()
        ],
    )
    negatives = parser.negative_examples()
    if not negatives:
        console().print("Training used no negative examples.")
        return
    print_table(
        "Negative examples",
        ["concept", "count", "the commonest"],
        [(concept, len(words), ", ".join(words[:count])) for concept, words in negatives.items()],
    )
