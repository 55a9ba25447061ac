"""Examples as whole files, in each format."""

import dataclasses
import json
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TypeVar

from hvparse.errors import InputError, PathLike, excerpt, place
from hvparse.formats import bio
from hvparse.formats.files import naming_faults
from hvparse.formats.marked import fully_marked, repeats_its_words
from hvparse.formats.material import background_of
from hvparse.formats.names import WRITERS
from hvparse.formats.rasa.markup import write_markup
from hvparse.formats.rasa.writing import write_rasa
from hvparse.formats.replacing import write_atomically
from hvparse.formats.results import to_json
from hvparse.formats.top import top_line
from hvparse.runtime.progress import QUIET, Progress
from hvparse.text.catalog import Catalog
from hvparse.trees.examples import Example, Examples, as_examples
from hvparse.trees.utterance import UTTERANCE_FIELDS, as_utterance

Written = TypeVar("Written")


def convert(
    examples: Examples, to: str = "jsonl", *, lossy: bool = False, progress: Progress = QUIET
) -> str:
    """The text of a file in another format. BIO comes as CoNLL columns.

    An example that the format cannot hold is a fault. With `lossy` it is left out instead, and a
    value that differs from its words gives way to them.
    """
    given = as_examples(examples)
    unfilled = (e.background.open_lists for e in given if e.background and "{" in e.text)
    if name := min((name for lists in unfilled for name in lists), default=None):
        progress.warn(f"{{{name}}} and the like stand for open lists; add --catalog to fill them")
    if to == "jsonl":
        return "".join(to_json(example) + "\n" for example in given)
    if to == "rasa":
        catalog, schema = background_of(given)
        lines = _fitted(given, lambda e: write_markup(e, schema), "Rasa", lossy, progress)
        return write_rasa(lines, catalog)
    if to == "top":
        return "".join(_fitted(given, top_line, "TOP", lossy, progress))
    if to == "bio":
        return "".join(row.conll() for row in _fitted(given, bio.tagged, "BIO", lossy, progress))
    raise InputError(f"cannot write {excerpt(to)}; use {', '.join(WRITERS)}")


def write_bio_folder(
    examples: Examples, folder: PathLike, *, lossy: bool = False, progress: Progress = QUIET
) -> None:
    """Write `seq.in`, `seq.out` and `label`, none of which may exist yet."""
    paths = [Path(folder, name) for name in bio.FOLDER_FILES]
    if existing := [path for path in paths if path.exists()]:
        raise InputError(f"{place(existing[0])} exists; choose another folder")
    tagged = _fitted(as_examples(examples), bio.tagged, "BIO", lossy, progress)
    with naming_faults(folder, "write"):
        Path(folder).mkdir(parents=True, exist_ok=True)
    for column, path in enumerate(paths):
        write_atomically(path, "".join(t.folder_lines()[column] + "\n" for t in tagged).encode())


def _fitted(
    examples: Sequence[Example],
    write: Callable[[Example], Written],
    name: str,
    lossy: bool,
    progress: Progress,
) -> list[Written]:
    written = []
    unfit = []
    reworded = []
    for example in examples:
        try:
            if not example.text.strip():
                raise InputError("its text is blank")
            marked = dataclasses.replace(example, meaning=fully_marked(example))
            written.append(write(marked))
        except InputError as error:
            unfit.append(f"{example.source}: {error}")
            continue
        lost = [c for _, c in marked.meaning.walk() if not repeats_its_words(c, example.text)]
        if lost and name != "Rasa":
            reworded.append(f"{example.source}: {excerpt(str(lost[0]))} differs from its words")
    for faults, outcome in ((unfit, "leave them out"), (reworded, "keep only the words")):
        share = f"{len(faults):,} of {len(examples):,} examples do not fit {name}"
        if faults and not lossy:
            raise InputError(f"{faults[0]}; {share}, so use jsonl, or add --lossy to {outcome}")
        if faults:
            progress.warn(f"{share}, and --lossy will {outcome}; the first is {faults[0]}")
    if spoken := [e for e in examples if e.utterance != as_utterance(e.text)]:
        fault = f"{spoken[0].source}: {name} cannot hold {', '.join(UTTERANCE_FIELDS)}"
        if not lossy:
            raise InputError(f"{fault}; use jsonl, or add --lossy to keep only the texts")
        progress.warn(f"{fault}, so {len(spoken):,} examples keep only their texts")
    if len({example.split for example in examples}) > 1:
        raise InputError(f"{name} cannot keep partitions apart; choose one, or all, with --split")
    return written


def catalog_json(catalog: Catalog) -> str:
    return json.dumps(catalog.as_json(), ensure_ascii=False, indent=1) + "\n"
