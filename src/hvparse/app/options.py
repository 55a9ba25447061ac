"""Arguments and options that several commands share.

Commands import the library inside their bodies, so that `--help` never waits for Numba.
"""

import os
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

import click

from hvparse.formats.names import READERS

Command = TypeVar("Command", bound=Callable[..., Any])

# The server's default limits, which `serve --help` shows without loading the server.
MAX_BODY = 1 << 20
MAX_BATCH = 1000
TIMEOUT = 10


def _fresh_model_path(context: click.Context, option: click.Parameter, path: Path) -> Path:
    """Fail before training, not after it, and never write a model over someone's data."""
    from hvparse.formats.model_file import looks_like_model

    if not path.resolve().parent.is_dir():
        raise click.BadParameter(f"the folder {path.parent} does not exist; make it first")
    if not (path.is_char_device() or path.is_fifo() or os.access(path.resolve().parent, os.W_OK)):
        raise click.BadParameter(f"the folder {path.parent} is not writable; choose another")
    if path.is_file() and path.stat().st_size and not looks_like_model(path):
        raise click.BadParameter(f"{path} exists and is not a model; choose another name")
    return path


output = click.option(
    "-o",
    "--output",
    metavar="MODEL",
    required=True,
    type=click.Path(dir_okay=False, path_type=Path),
    callback=_fresh_model_path,
    help="Where to save the model.",
)
encoder = click.option(
    "--encoder",
    metavar="NAME",
    help="Use a pretrained encoder too: its name on Hugging Face, or its folder.",
)
encoder_layers = click.option(
    "--encoder-layers",
    metavar="N",
    type=click.IntRange(min=1),
    help="Keep only the encoder's first layers: faster, and a little less accurate.",
)
seed = click.option(
    "--seed",
    metavar="N",
    type=click.IntRange(min=0),
    default=0,
    help="Seed for random choices.  [default: 0]",
)
more_catalog = click.option(
    "--catalog", metavar="FILE", help="More values and aliases, with no retraining."
)
ordered = click.option(
    "--ordered", is_flag=True, help="The order of siblings is part of a meaning."
)
as_json = click.option("--json", "as_json", is_flag=True, help="Print JSON instead of a table.")
jobs = click.option(
    "--jobs",
    metavar="N",
    type=click.IntRange(min=1),
    help="Cores; any number gives the same result.  [default: every core]",
)
scheduler = click.option(
    "--scheduler", metavar="ADDRESS", help="Share out the work on this Dask cluster."
)


def reading(command: Command) -> Command:
    """The options of a command that reads examples."""
    source_format = click.option(
        "--from",
        "source_format",
        type=click.Choice(READERS, case_sensitive=False),
        metavar="FORMAT",
        help=f"{', '.join(READERS)}.  [default: by extension and structure]",
    )
    split = click.option(
        "--split",
        type=click.Choice(["train", "dev", "test", "all"]),
        help="The partition to take from a file that holds several, as MASSIVE's do.",
    )
    return source_format(split(command))
