"""The texts to parse, from a file of lines or a file of examples in any format."""

import itertools
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from hvparse.errors import PathLike, place
from hvparse.formats import examples, snips, table
from hvparse.formats.collector import Collector
from hvparse.formats.files import json_lines, numbered_lines, parse_json, peek
from hvparse.formats.reading import BY_EXTENSION, detect, extension_of, read, read_record

_RECORD_START = re.compile(r'\s*\{\s*"')


def read_texts(path: PathLike) -> Iterator[str]:
    """One text a line, blank ones too, or the texts of examples, which need no meanings.

    Lines, JSON Lines and tables are streamed. Only a file's extension can ask for more than the
    first two, so that a pipe is never read ahead.
    """
    named = BY_EXTENSION.get(extension_of(path), "")
    if Path(path).is_dir() or named in ("rasa", "bio", "top"):
        yield from (example.text for example in read(path))
        return
    first, lines = peek(numbered_lines(path))
    opening = list(itertools.islice(lines, table.TITLE_LINES if named else 0))
    kind = detect(opening, path) if named else "jsonl" if _RECORD_START.match(first) else ""
    lines = itertools.chain(opening, lines)
    if kind == "jsonl":
        for number, record in json_lines(lines, path, examples.CURE):
            yield from _texts_of(record, place(path, number))
    elif kind == "json":
        yield from _texts_of_document("\n".join(line for _, line in lines), path)
    elif header := table.find_header(opening, meanings=False):
        yield from table.table_texts(lines, path, header)
    elif kind in ("top", "bio"):
        yield from (example.text for example in read(path))
    else:
        yield from (line for _, line in lines)


def _texts_of_document(content: str, path: PathLike) -> Iterator[str]:
    document = parse_json(content, path, 1, "correct it there")
    if snips.is_snips(document):
        yield from (example.text for example in read(path))
        return
    for number, item in enumerate(document if isinstance(document, list) else [document], 1):
        yield from (
            [item] if isinstance(item, str) else _texts_of(item, f"{place(path)}, item {number}")
        )


def _texts_of(record: Any, source: str) -> list[str]:
    if isinstance(record, dict) and isinstance(record.get("text"), str):
        return [record["text"]]
    found = Collector()
    read_record(record, source, None, found)
    return [example.text for example in found.examples]
