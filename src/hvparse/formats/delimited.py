"""CSV and TSV, as a spreadsheet saves them and as people type them."""

import csv
import itertools
import re
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from hvparse.errors import InputError, OnFault, PathLike, excerpt, place, stop
from hvparse.formats.collector import Collector
from hvparse.formats.files import NumberedLine, checked
from hvparse.formats.table import TITLE_LINES, Columns, Row, read_rows

MAX_ROW_LINES = 1000
# People who type a TSV do not double the quotes in `"Halo" please`.
_TYPED_QUOTES = re.compile(r'(?<![^\t])"(?:[^"\t]|"")*+"(?! *(?:\t|$))[^\t]*')
_QUOTING_CURE = 'put a cell that holds quotes inside "quotes", and double its own'


class Header(NamedTuple):
    line: int
    delimiter: str
    columns: Columns
    is_spaced: bool
    """Whether a space follows its delimiters."""


def find_header(lines: Sequence[NumberedLine], *, needs_meanings: bool = True) -> Header | None:
    """The first line that names a text column, and a meaning column if that is needed."""
    short = (entry for entry in lines[:TITLE_LINES] if len(entry[1]) <= csv.field_size_limit())
    for (number, line), delimiter in itertools.product(short, "\t,;|"):
        if Columns(line.split(delimiter)).is_header(number, needs_meanings=needs_meanings):
            cells = next(csv.reader([line], delimiter=delimiter, skipinitialspace=True))
            columns = Columns(cells)
            if columns.is_header(number, needs_meanings=needs_meanings):
                return Header(number, delimiter, columns, delimiter + " " in line)
    return None


def read_delimited(lines: Sequence[NumberedLine], path: PathLike, found: Collector) -> None:
    if not (header := find_header(lines)):
        raise InputError(
            f"{place(path)}: no header names the columns `text` and `meaning`; "
            "put one above the examples"
        )
    titles = (
        Row(place(path, number), Columns(line.split(header.delimiter)).names)
        for number, line in lines[: header.line - 1]
    )
    heading = Row(place(path, header.line), header.columns.titles)
    read_rows(titles, heading, list(rows_below(header, lines, path)), found)


def rows_below(
    header: Header, lines: Iterable[NumberedLine], path: PathLike, on_fault: OnFault = stop
) -> Iterator[Row]:
    """The filled rows, streamed."""
    below = (line for line in lines if line[0] > header.line)
    waiting: deque[NumberedLine] = deque()
    taken: list[NumberedLine] = []

    def next_line() -> str:
        if len(taken) == (1 if waiting else MAX_ROW_LINES):  # No line is swallowed twice.
            raise csv.Error(f"a quote is not closed within {len(taken):,} lines")
        number, line = waiting.popleft() if waiting else next(below)
        taken.append((number, line))
        checked(line, path, number)
        return (_quoted(line, header) if len(taken) == 1 else line) + "\n"

    while True:
        taken.clear()
        try:
            cells, fault = _next_cells(iter(next_line, None), header, taken)
            if not taken:
                return
            number, line = taken[0]
            if fault:  # An open quote may have swallowed sound rows.
                waiting.extendleft(reversed(taken[1:]))
                if header.delimiter != "\t" or len(line) > csv.field_size_limit():
                    raise InputError(
                        f"{place(path, number)}: bad quoting ({fault}); {_QUOTING_CURE}"
                    )
                cells = [cell.strip() for cell in line.split("\t")]
            if header.columns.is_example(cells):
                _require_in_place(cells, line, header, place(path, number))
                yield Row(place(path, number), cells)
        except InputError as error:
            on_fault(error)
            yield Row(place(path, taken[0][0]), [])


def _next_cells(
    lines: Iterator[str], header: Header, taken: Sequence[NumberedLine]
) -> tuple[list[str], str]:
    """The next row's cells, or what is wrong with its quotes. Reading `lines` fills `taken`."""
    delimiter = header.delimiter
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=True)
    try:
        cells = next(reader, [])
    except csv.Error as error:
        return [], str(error)
    if len(taken) > 1:
        # In prose a space follows a comma, and there are no tabs.
        between_cells = re.compile("\t" if delimiter == "\t" else rf"{re.escape(delimiter)}(?! )")
        filled = [line for _, line in taken if line.strip()]
        is_prose = not any("\n" in cell and between_cells.search(cell) for cell in cells)
        if not is_prose and all(map(between_cells.search, filled)):
            return [], f"one cell runs over {len(taken):,} lines that each look like a row"
    return [cell.strip() for cell in cells], ""


def _require_in_place(cells: list[str], line: str, header: Header, source: str) -> None:
    """Refuse a row whose text an unquoted delimiter seems to have split."""
    names = header.columns.names
    width = len(names)
    text_at = names.index(header.columns.text)
    cure = f'put "quotes" around a cell that holds {header.delimiter!r}, and double its own'
    # A spare cell may be empty only if no other column can have been pushed along.
    if any(cells[width:]) or len(cells) > width > 2 + names.count(""):
        raise InputError(
            f"{source}: the row has {len(cells)} cells, and the header {width}; {cure}"
        )
    for name, cell in zip(names[text_at:], cells[text_at:], strict=False):
        if cell and not name:
            raise InputError(
                f"{source}: {excerpt(cell)} is in a column with no name; name the column, or {cure}"
            )
    if header.delimiter in ",;" and not header.is_spaced and '"' not in line:
        after = line.split(header.delimiter)[text_at + 1 :]
        is_spaced = [cell.startswith(" ") for cell in after if cell.strip()]
        if len(cells) == width and cells[-1] and is_spaced[:1] == [True] and not all(is_spaced):
            raise InputError(f"{source}: the text seems to go on with {excerpt(after[0])}; {cure}")


def _quoted(line: str, header: Header) -> str:
    def quote(cell: str) -> str:
        return '"' + cell.replace('"', '""') + '"'

    if header.delimiter != "\t" or '"' not in line:
        return line
    if header.columns.meaning == "semantic_parse" and '\t"[' not in line:  # TOPv2 has no quoting.
        return "\t".join(map(quote, line.split("\t")))
    return _TYPED_QUOTES.sub(lambda match: quote(match[0]), line)
