"""`hvparse rerank train` and `hvparse rerank apply`."""

import sys
from pathlib import Path

import click

from hvparse.app import options
from hvparse.app.streaming import deferring_faults
from hvparse.errors import place

_FILE = click.Path(dir_okay=False, allow_dash=True)


@click.group()
def rerank() -> None:
    """Train a reranker on any parser's n-best lists, and apply it."""


@rerank.command()
@click.argument("nbest", type=_FILE)
@click.argument("gold", type=_FILE)
@options.output
@click.option(
    "--dev",
    nargs=2,
    type=_FILE,
    metavar="NBEST GOLD",
    help="Lists for stopping and mixing.  [default: held-out parts of NBEST]",
)
@click.option(
    "--method",
    type=click.Choice(["mix+", "mix", "collins", "lexical", "pos", "supersense"], False),
    default="mix+",
    show_default=True,
    help="One hidden-value domain, their mix, Collins's features, or every expert that pays.",
)
@click.option("--head-rules", type=_FILE, help="Head rules for another treebank.")
@click.option(
    "--values",
    metavar="N",
    type=int,
    help="Hidden values for each class of words.  [default: 5 for a tag, otherwise 3]",
)
@options.encoder
@options.encoder_layers
@options.seed
@options.jobs
def train(
    nbest: str,
    gold: str,
    output: Path,
    dev: tuple[str, str] | None,
    method: str,
    head_rules: str | None,
    values: int | None,
    encoder: str | None,
    encoder_layers: int | None,
    seed: int,
    jobs: int | None,
) -> None:
    """Learn from the lists in NBEST and the Penn trees in GOLD.

    NBEST holds BLLIP lists, Berkeley -kbest lists or JSON Lines, plain or compressed.
    """
    import hvparse.rerank
    from hvparse.app.terminal import TerminalProgress

    progress = TerminalProgress()
    reranker = hvparse.rerank.train(
        nbest,
        gold,
        dev=dev,
        method=method,
        head_rules=head_rules,
        values=values,
        encoder=encoder,
        encoder_layers=encoder_layers,
        seed=seed,
        jobs=jobs,
        progress=progress,
    )
    reranker.save(output)
    progress.note(f"Saved {output}.")


@rerank.command()
@click.argument("model", type=click.Path(dir_okay=False, path_type=Path))
@click.argument("nbest", type=_FILE)
@options.jobs
def apply(model: Path, nbest: str, jobs: int | None) -> None:
    """Print the best tree of each list in NBEST, one to a line; (()) for an empty list."""
    import hvparse.rerank
    from hvparse.app.terminal import TerminalProgress

    reranker = hvparse.rerank.Reranker.load(model)
    progress = TerminalProgress()
    tree = None
    with deferring_faults() as on_fault:
        trees = hvparse.rerank.apply(
            reranker, nbest, jobs=jobs, on_fault=on_fault, progress=progress
        )
        # On a terminal, a bar would be drawn over the trees.
        for tree in trees if sys.stdout.isatty() else progress.track(trees, "Reranking"):
            print(tree)
    if tree is None:
        progress.warn(f"{place(nbest)}: no lists")
