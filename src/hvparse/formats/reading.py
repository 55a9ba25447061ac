"""Choosing a reader for each file, by its extension and its structure."""

import dataclasses
import re
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from hvparse.errors import InputError, OnFault, PathLike, excerpt, place, stop
from hvparse.formats import bio, examples, massive, rasa, snips, table, tool_calls, top
from hvparse.formats.collector import Collector
from hvparse.formats.files import NumberedLine, opening_lines
from hvparse.formats.json_text import parse_json
from hvparse.formats.material import resolved
from hvparse.formats.names import READERS
from hvparse.runtime.progress import QUIET, Progress
from hvparse.trees.examples import Example

_COMPRESSED = re.compile(r"\.(?:gz|bz2|xz|zst)$")
BY_EXTENSION = {
    **dict.fromkeys(("jsonl", "ndjson"), "jsonl"),
    **dict.fromkeys(("yml", "yaml"), "rasa"),
    **dict.fromkeys(("conll", "bio", "iob"), "bio"),
    **dict.fromkeys(("csv", "tsv"), "csv"),
    "json": "json",
    "top": "top",
}
_RECORD_READERS: dict[str, Callable[[dict[str, Any], Collector], None]] = {
    "jsonl": examples.read_example,
    "chat": tool_calls.read_chat,
    "massive": massive.read_annotated,
    "slurp": massive.read_annotated,
}
_EXAMPLES_KEY = re.compile(r'"(text|role|annot_utt|sentence_annotation)"\s*:\s*"')
_NEVER_DATA = ("node_modules", "site-packages", "__pycache__")


def read(
    *paths: PathLike,
    format: str | None = None,
    split: str | None = None,
    without: PathLike | None = None,
    progress: Progress = QUIET,
    on_fault: OnFault = stop,
) -> list[Example]:
    """Read examples, or results, from files or folders in any of the formats.

    `format` names a reader, where the choice should not be left to the files. `split` takes one
    partition, or "all", of a file that holds several. `without` is a file or folder to pass over,
    such as the dev file inside a folder.
    """
    if format is not None and format not in READERS:
        raise InputError(f"there is no format {excerpt(format)}; use {', '.join(READERS)}")
    found = Collector(on_fault)
    for path in paths:
        if Path(path).is_dir():
            read_from = _read_folder(Path(path), format, without, found)
            progress.note(f"Read {', '.join(map(str, read_from))}.")
        elif Path(path).name in bio.FOLDER_FILES and format in (None, "bio"):
            bio.read_bio_folder(Path(path).parent, found)
        elif not _is_within(path, without):
            _read_file(found.lines(path), path, format, found)
    rasa.assign_synonyms(found)
    for remark in found.remarks():
        progress.warn(remark)
    return _of_split(resolved(found.examples, found.background.schema), split)


def _of_split(found: list[Example], split: str | None) -> list[Example]:
    if split is None:
        return found
    kept = [dataclasses.replace(e, split="") for e in found if split in ("all", e.split)]
    if found and not kept:
        known = sorted({example.split for example in found} - {""})
        raise InputError(
            f"there is no partition {excerpt(split)}; use {', '.join([*known, 'all'])}"
        )
    return kept


def _read_folder(
    folder: Path, format: str | None, without: PathLike | None, found: Collector
) -> list[Path]:
    """Read every file in and below a folder that holds examples, and say which those were."""
    is_bot = any((folder / name).exists() for name in ("domain.yml", "domain", "config.yml"))
    if is_bot and any(extension_of(file) in ("yml", "yaml") for file in folder.glob("data/**/*")):
        folder /= "data"  # As `rasa train` does: the rest is tests, results and settings.
    read_from, left_out = [], False
    for file in sorted(folder.rglob("*")):
        parts = file.relative_to(folder).parts
        if any(part.startswith((".", "~$")) or part in _NEVER_DATA for part in parts):
            continue
        if file.is_dir() or not (file.name == "seq.in" or extension_of(file) in BY_EXTENSION):
            continue
        if _is_within(file, without):
            left_out = True
        elif file.name == "seq.in":
            if format in (None, "bio"):
                bio.read_bio_folder(file.parent, found)
                read_from.append(file.parent)
        elif _read_if_examples(file, format, found):
            read_from.append(file)
    if not read_from and not left_out:
        raise InputError(
            f"{place(folder)}: the folder holds no .jsonl file, nor examples in another format; "
            "name the files instead"
        )
    return read_from


def _read_if_examples(file: Path, format: str | None, found: Collector) -> bool:
    lines = found.lines(file)
    kind = detect(lines, file)
    if kind == "json":  # Catalogs and settings are JSON too.
        kind = kind if _EXAMPLES_KEY.search("".join(line for _, line in lines)) else ""
    elif kind == "rasa" and not any(rasa.NLU_KEY.match(line) for _, line in lines):
        return False  # Stories, rules and responses.
    elif kind == "csv" and not table.find_header(lines):
        with found.at(place(file)):
            found.remark("passed over, as no header names the columns `text` and `meaning`")
        return False
    if not kind or (format and _family(format) != _family(kind)):
        return False
    _read_file(lines, file, format, found)
    return True


def _family(format: str) -> str:
    alike = {"top": "csv", "conll": "bio", "tsv": "csv"}
    return "json" if format in (*_RECORD_READERS, "snips") else alike.get(format, format)


def _read_file(
    lines: list[NumberedLine], path: PathLike, format: str | None, found: Collector
) -> None:
    detected = detect(lines, path)
    kind = format or detected
    if kind in _RECORD_READERS and detected != "json":
        for number, line in lines:
            if line.strip():
                with found.one_example():
                    record = parse_json(line, path, number, examples.CURE)
                    read_record(record, place(path, number), format, found)
    elif _family(kind) == "json":
        _read_json(lines, path, format, found)
    elif kind == "rasa":
        rasa.read_rasa(lines, path, found)
    elif _family(kind) == "bio":
        bio.read_conll(lines, path, found)
    elif kind == "top" and not table.find_header(lines):
        top.read_top(lines, path, found)
    elif kind:
        table.read_table(lines, path, found)
    else:
        raise InputError(
            f"{place(path)}: cannot tell its format; {examples.CURE}, "
            f"or name one of {', '.join(READERS)} with --from"
        )


def detect(lines: Sequence[NumberedLine], path: PathLike) -> str:
    """A reader's name, "json" for one JSON document, or "" if the file looks like none of them."""
    named = BY_EXTENSION.get(extension_of(path), "")
    opening = [line for _, line in lines[: table.TITLE_LINES] if line.strip()]
    first = opening[0].strip() if opening else "{}"
    if named in ("rasa", "bio", "top"):
        return named
    if named in ("jsonl", "json") or (not named and re.match(r'\{\s*("|$|\})|\[\s*(\{|$)', first)):
        a_record_a_line = named == "jsonl" or (first.endswith("}") and len(opening) != 1)
        return "jsonl" if a_record_a_line and not re.match(r"\[\s*(\{|$)", first) else "json"
    if table.find_header(lines):
        return "csv"
    if any(map(rasa.NLU_KEY.match, opening)):
        return "rasa"
    if bio.looks_like_conll(opening):
        return "bio"
    return "top" if any("[IN:" in line or top.OPENING.search(line) for line in opening) else named


def _read_json(
    lines: list[NumberedLine], path: PathLike, format: str | None, found: Collector
) -> None:
    text = "\n".join(line for _, line in lines)
    document = parse_json(text, path, 1, "correct it there")
    if format == "snips" or (format is None and snips.is_snips(document)):
        snips.read_snips(document, path, found)
    elif isinstance(document, list):
        for number, record in enumerate(document, start=1):
            with found.one_example():
                read_record(record, f"{place(path)}, item {number}", format, found)
    else:
        first = next(number for number, line in lines if line.strip())
        read_record(document, place(path, first), format, found)


def read_record(record: Any, source: str, format: str | None, found: Collector) -> None:
    with found.at(source):
        record = record if isinstance(record, dict) else {}
        _RECORD_READERS[format or _kind_of_record(record)](record, found)


def _kind_of_record(record: dict[str, Any]) -> str:
    if ("text" in record or "hypotheses" in record) and (
        "meaning" in record or "concepts" in record
    ):
        return "jsonl"
    if "messages" in record:
        return "chat"
    return "jsonl" if record.keys().isdisjoint(massive.ANNOTATIONS) else "massive"


def holds_examples(path: PathLike) -> bool:
    """Tell examples from Penn trees. A pipe has to be `rereadable`, or is taken for examples."""
    return bool(detect(opening_lines(path, table.TITLE_LINES), path))


def extension_of(path: PathLike) -> str:
    return Path(_COMPRESSED.sub("", str(path).lower())).suffix[1:]


def _is_within(path: PathLike, other: PathLike | None) -> bool:
    return other is not None and Path(path).resolve().is_relative_to(Path(other).resolve())
