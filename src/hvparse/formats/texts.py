"""The texts to parse, from a file of lines or a file of examples in any format."""

import itertools
import re
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any, TypeVar

from hvparse.errors import InputError, OnFault, PathLike, place, stop
from hvparse.formats import examples
from hvparse.formats.collector import Collector
from hvparse.formats.delimited import Header, find_header, rows_below
from hvparse.formats.detection import BY_EXTENSION, UNREAD_FILES, format_of, syntax_of
from hvparse.formats.files import (
    NOT_TEXT,
    Lines,
    checked,
    extension_of,
    is_unicode,
    peek,
    streamed_lines,
    whole_text,
)
from hvparse.formats.json_text import parse_json
from hvparse.formats.reading import read
from hvparse.formats.records import read_record
from hvparse.formats.table import TITLE_LINES, Columns, Row, utterance_in
from hvparse.formats.utterances import has_utterance_fields, utterance_of
from hvparse.formats.workbook import sheets_of
from hvparse.trees.examples import Example
from hvparse.trees.utterance import Utterance, as_utterance

Item = TypeVar("Item")
Said = TypeVar("Said", bound=str | Utterance)
Texts = Iterator[str | Utterance]

_RECORD_START = re.compile(r'\s*\{\s*"')


def read_texts(path: PathLike, on_fault: OnFault = stop) -> Texts:
    """One text a line, blank ones too, or the texts of examples, which need no meanings.

    An item with `now`, `context`, `prompt` or `hypotheses` comes as an `Utterance`.
    Lines, JSON Lines and tables are streamed. Only a file's extension can ask for more than the
    first two, so that a pipe is never read ahead.
    """
    extension = extension_of(path)
    named = BY_EXTENSION.get(extension, "")
    if named == "xlsx":
        for sheet in sheets_of(path, Collector(), needs_meanings=False):
            yield from _texts_of_rows(sheet.rows, Columns(sheet.header.cells), on_fault)
        return
    is_unread = extension in UNREAD_FILES  # Reading it names its format.
    if Path(path).is_dir() or named in ("yaml", "bio", "top") or extension == "zip" or is_unread:
        yield from _texts_of_examples(path, on_fault)
        return
    first, lines = peek(streamed_lines(path))
    looks_ahead = named or (extension in ("txt", "md") and Path(path).is_file())
    opening = list(itertools.islice(lines, TITLE_LINES if looks_ahead else 0))
    syntax = syntax_of(opening, path) if looks_ahead else ""
    header = find_header(opening, needs_meanings=False)
    if not named:  # Lines of text can look like anything, so only clear signs count.
        header = header if header and _is_excels(header) else None
        syntax = syntax if syntax in ("mtop", "markdown") else ""
        syntax = "jsonl" if any(map(_RECORD_START.match, first)) else syntax
    lines = itertools.chain(opening, lines)
    if syntax == "jsonl":
        yield from _texts_of_json_lines(lines, path, on_fault)
    elif syntax == "json":
        yield from _texts_of_document(path, on_fault)
    elif header:
        rows = rows_below(header, lines, path, on_fault)
        yield from _texts_of_rows(rows, header.columns, on_fault)
    elif syntax in ("top", "mtop", "bio", "markdown"):
        yield from _texts_of_examples(path, on_fault)
    else:
        yield from _plain_texts(lines, path, on_fault)


def read_lines(path: PathLike, on_fault: OnFault = stop) -> Iterator[str]:
    """One text a line, whatever the lines look like."""
    return _plain_texts(streamed_lines(path), path, on_fault)


def _plain_texts(lines: Lines, path: PathLike, on_fault: OnFault) -> Iterator[str]:
    return _in_place(lines, lambda number, line: [checked(line, path, number)], on_fault)


def _is_excels(header: Header) -> bool:
    """Whether it heads a sheet that was saved as text."""
    has_columns = header.delimiter == "\t" and len(header.columns.names) > 1
    return has_columns and (header.line == 1 or bool(header.columns.meaning))


def _texts_of_rows(rows: Iterable[Row], columns: Columns, on_fault: OnFault) -> Texts:
    for row in rows:
        try:
            yield utterance_in(row, columns)
        except InputError as error:
            on_fault(InputError(f"{row.source}: {error}"))
            yield ""


def _texts_of_examples(path: PathLike, on_fault: OnFault) -> Texts:
    return map(_said, read(path, on_fault=on_fault))


def _said(example: Example) -> str | Utterance:
    utterance = example.utterance
    return example.text if utterance == as_utterance(example.text) else utterance


def _texts_of_json_lines(lines: Lines, path: PathLike, on_fault: OnFault) -> Texts:
    def texts(number: int, line: str) -> list[str | Utterance]:
        record = parse_json(checked(line, path, number), path, number, examples.CURE)
        return _texts_of(record, place(path, number))

    return _in_place((entry for entry in lines if entry[1].strip()), texts, on_fault)


def _texts_of_document(path: PathLike, on_fault: OnFault) -> Texts:
    def texts(number: int, item: Any) -> list[str | Utterance]:
        record = {"text": item} if isinstance(item, str) else item
        return _texts_of(record, f"{place(path)}, item {number}")

    content = whole_text(path, lenient=True)
    document = parse_json(content, path, 1, "correct it there", lenient=True)
    if format_of(document) in ("snips", "rasa"):
        return _texts_of_examples(path, on_fault)
    items = document if isinstance(document, list) else [document]
    return _in_place(enumerate(items, start=1), texts, on_fault)


def _texts_of(record: Any, source: str) -> list[str | Utterance]:
    record = record if isinstance(record, dict) else {}
    if isinstance(text := record.get("text"), str) and not has_utterance_fields(record):
        if not is_unicode(text):
            raise InputError(f"{source}: {NOT_TEXT}")
        return [text]
    found = Collector()
    if isinstance(text, str) or "hypotheses" in record:
        with found.at(source):
            return [utterance_of(record)]
    read_record(record, source, None, found)
    found.finish()
    return list(map(_said, found.examples))


def _in_place(
    items: Iterable[tuple[int, Item]], texts: Callable[[int, Item], list[Said]], on_fault: OnFault
) -> Iterator[Said | str]:
    """Each item's texts, or a blank one for an item with a fault."""
    for number, item in items:
        try:
            yield from texts(number, item)
        except InputError as fault:
            on_fault(fault)
            yield ""
