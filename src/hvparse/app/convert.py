"""`hvparse convert`."""

import sys
from pathlib import Path

import click

from hvparse.app import options
from hvparse.formats.names import WRITERS


@click.command()
@click.argument("data", nargs=-1, required=True)
@click.option("--to", type=click.Choice(WRITERS), default="jsonl", help="[default: jsonl]")
@click.option(
    "--lossy",
    is_flag=True,
    help="Leave out examples that the format cannot hold, and keep only a value's words.",
)
@click.option(
    "--save-catalog",
    metavar="FILE",
    type=click.Path(dir_okay=False, path_type=Path),
    help="Write the synonyms, lookups, enums and regexes to a new catalog file.",
)
@click.option(
    "--folder", metavar="FOLDER", help="With --to bio: write seq.in, seq.out and label there."
)
@click.option("--catalog", metavar="FILE", help="Values for the lists that templates leave open.")
@options.reading
def convert(
    data: tuple[str, ...],
    to: str,
    lossy: bool,
    save_catalog: Path | None,
    folder: str | None,
    catalog: str | None,
    source_format: str | None,
    split: str | None,
) -> None:
    """Write examples in another format, to standard output."""
    from hvparse.app.terminal import TerminalProgress
    from hvparse.formats import writing
    from hvparse.formats.material import as_catalog, background_of
    from hvparse.formats.reading import read
    from hvparse.formats.replacing import write_atomically
    from hvparse.formats.templates.filling import filled

    if folder and to != "bio":
        raise click.UsageError("only BIO comes as a folder; add --to bio, or leave out --folder")
    if save_catalog and save_catalog.exists():
        raise click.UsageError(f"{save_catalog} exists; choose another name for the catalog")
    progress = TerminalProgress()
    examples = read(*data, format=source_format, split=split, progress=progress)
    if catalog:
        examples = filled(examples, as_catalog(catalog), progress)
    if folder:
        writing.write_bio_folder(examples, folder, lossy=lossy, progress=progress)
    else:
        sys.stdout.write(writing.convert(examples, to, lossy=lossy, progress=progress))
        sys.stdout.flush()
    listed, schema = background_of(examples)
    if save_catalog:
        write_atomically(save_catalog, writing.catalog_json(listed).encode())
    elif listed.as_json() and to != "rasa":
        progress.warn(f"{to} cannot hold synonyms, lookups or enums; add --save-catalog FILE")
    if any(shape.get("properties") for shape in schema.shapes.values()):
        progress.warn(
            f"{to} cannot say which arguments are lists, required or bounded; train on the source"
        )
