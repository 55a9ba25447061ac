"""CSV and TSV with a column of texts and a column of meanings, as a spreadsheet saves them."""

import csv
import itertools
import re
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from hvparse.errors import InputError, OnFault, PathLike, excerpt, place, stop
from hvparse.formats.collector import Collector
from hvparse.formats.examples import split_of
from hvparse.formats.files import NumberedLine, checked
from hvparse.formats.json_meanings import read_meaning
from hvparse.formats.marked import under
from hvparse.formats.utterances import fields_of_row, utterance_of
from hvparse.trees.utterance import UTTERANCE_FIELDS, Utterance

TITLE_LINES = 50
"""How far down a header is looked for."""
MAX_ROW_LINES = 1000
_TEXTS = ("text", "utterance", "sentence", "query")
_MEANINGS = ("meaning", "semantic_parse", "intent", "label")
_BARE_LABELS = ("intent", "label")
# People who type a TSV do not double the quotes in `"Halo" please`.
_TYPED_QUOTES = re.compile(r'(?<![^\t])"(?:[^"\t]|"")*+"(?! *(?:\t|$))[^\t]*')


class Header(NamedTuple):
    line: int
    delimiter: str
    names: list[str]

    def column(self, choices: Sequence[str]) -> str:
        return next((name for name in choices if name in self.names), "")


def find_header(lines: Sequence[NumberedLine], *, meanings: bool = True) -> Header | None:
    """The first line that names a text column, and a meaning column if that is wanted."""
    short = (entry for entry in lines[:TITLE_LINES] if len(entry[1]) <= csv.field_size_limit())
    for (number, line), delimiter in itertools.product(short, "\t,;|"):
        names = [_name(cell) for cell in line.split(delimiter)]
        header = Header(number, delimiter, names)
        # Further down, a lone "query" is someone's text.
        suffices = not meanings and (len(names) > 1 or number == 1)
        if header.column(_TEXTS) and (header.column(_MEANINGS) or suffices):
            cells = next(csv.reader([line], delimiter=delimiter, skipinitialspace=True))
            return header._replace(names=list(map(_name, cells)))
    return None


def _name(cell: str) -> str:
    return "_".join(cell.replace('"', "").lower().split())


def read_table(lines: Sequence[NumberedLine], path: PathLike, found: Collector) -> None:
    if not (header := find_header(lines)):
        raise InputError(
            f"{place(path)}: no header names the columns `text` and `meaning`; "
            "put one above the examples"
        )
    for number, line in lines[: header.line - 1]:
        if sum(map(bool, map(_name, line.split(header.delimiter)))) > 1:
            with found.at(place(path, number)):
                found.remark("passed over, as it stands above the header")
    texts, meanings = header.column(_TEXTS), header.column(_MEANINGS)
    with found.at(place(path, header.line)):
        if twice := [name for name in (texts, meanings) if header.names.count(name) > 1]:
            raise InputError(f"two columns are named {excerpt(twice[0])}; rename one")
        used = (texts, meanings, *UTTERANCE_FIELDS, "partition", "")
        others = [name for name in header.names if name not in used]
        if others and meanings != "semantic_parse":
            found.remark(f"passed over the columns {', '.join(others)}")
    for number, row in _rows(lines, path, header):
        with found.at(place(path, number)):
            if meanings not in row or not row.get(texts):
                lacking = meanings if row.get(texts) else texts
                raise InputError(f"the row has no {lacking}; fill it in, or remove the row")
            if not row[meanings]:
                found.remark("the meaning is empty, so the text is read as out of scope")
            if meanings in _BARE_LABELS and not re.search(r"[(={\[]", row[meanings]):
                roots = under(row[meanings], ())
            else:
                roots = read_meaning(row[meanings], [row[texts]], found)
            found.add(_said(row, texts), roots, split_of(row))


def table_texts(
    lines: Iterable[NumberedLine], path: PathLike, header: Header, on_fault: OnFault
) -> Iterator[str | Utterance]:
    column = header.column(_TEXTS)
    for number, row in _rows(lines, path, header, on_fault):
        try:
            yield _said(row, column)
        except InputError as error:
            on_fault(InputError(f"{place(path, number)}: {error}"))
            yield ""


def _said(row: dict[str, str], column: str) -> str | Utterance:
    text = row.get(column, "")
    fields = fields_of_row(row)
    return utterance_of(fields | {"text": text or None}) if fields else text


def _rows(
    lines: Iterable[NumberedLine], path: PathLike, header: Header, on_fault: OnFault = stop
) -> Iterator[tuple[int, dict[str, str]]]:
    """The filled rows below the header, by column name. A faulty one has no cells."""
    below = (line for line in lines if line[0] > header.line)
    waiting: deque[NumberedLine] = deque()
    taken: list[NumberedLine] = []

    def next_line() -> str:
        if len(taken) == (1 if waiting else MAX_ROW_LINES):  # No line is swallowed twice.
            raise csv.Error(f"a quote is not closed within {len(taken):,} lines")
        number, line = waiting.popleft() if waiting else next(below)
        taken.append((number, line))
        return _quoted(checked(line, path, number), header) + "\n"

    while True:
        taken.clear()
        try:
            cells = _cells(iter(next_line, None), header)
            if taken and _is_example(cells, header, place(path, taken[0][0])):
                yield taken[0][0], dict(zip(header.names, cells, strict=False))
        except (csv.Error, InputError) as error:
            cure = 'put a cell that holds quotes inside "quotes", and double its own'
            quoting = InputError(f"{place(path, taken[0][0])}: bad quoting ({error}); {cure}")
            on_fault(error if isinstance(error, InputError) else quoting)
            yield taken[0][0], {}
            if isinstance(error, csv.Error):  # An open quote may have swallowed sound rows.
                waiting.extendleft(reversed(taken[1:]))
        if not taken:
            return


def _cells(lines: Iterator[str], header: Header) -> list[str]:
    """Those of the next row."""
    reader = csv.reader(lines, delimiter=header.delimiter, skipinitialspace=True, strict=True)
    return [cell.strip() for cell in next(reader, ())]


def _is_example(cells: list[str], header: Header, source: str) -> bool:
    """False for an empty row, and for the header over again."""
    width = len(header.names)
    unnamed = [cell for name, cell in zip(header.names, cells, strict=False) if not name]
    # A spare cell may be empty only if no other column can have been pushed along.
    if any(cells[width:]) or (any(cells) and len(cells) > width > 2 + len(unnamed)):
        raise InputError(
            f"{source}: the row has {len(cells)} cells, and the header {width}; "
            f'put "quotes" around a cell that holds {header.delimiter!r}, and double its own'
        )
    return any(cells) and list(map(_name, cells[:width])) != header.names


def _quoted(line: str, header: Header) -> str:
    def quote(cell: str) -> str:
        return '"' + cell.replace('"', '""') + '"'

    if header.delimiter != "\t" or '"' not in line:
        return line
    if "semantic_parse" in header.names and '\t"[' not in line:  # TOPv2 has no quoting.
        return "\t".join(map(quote, line.split("\t")))
    return _TYPED_QUOTES.sub(lambda match: quote(match[0]), line)
