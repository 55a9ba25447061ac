"""Excel's .xlsx. Each visible sheet that has a header is a table."""

import datetime
import warnings
from collections.abc import Iterator
from typing import Any, NamedTuple

from hvparse.errors import InputError, PathLike, place
from hvparse.formats.collector import Collector
from hvparse.formats.files import MAX_FILE_LINES, opened_archive
from hvparse.formats.table import NO_HEADER, TITLE_LINES, Columns, Row, read_rows


class Sheet(NamedTuple):
    titles: list[Row]
    header: Row
    rows: list[Row]


def read_workbook(path: PathLike, found: Collector) -> None:
    for sheet in sheets_of(path, found):
        read_rows(*sheet, found)


def sheets_of(path: PathLike, found: Collector, *, needs_meanings: bool = True) -> list[Sheet]:
    sheets = []
    for name, rows in _grids(path, found):
        for at, header in enumerate(rows[:TITLE_LINES]):
            columns = Columns(header.cells)
            if columns.is_header(at + 1, needs_meanings=needs_meanings):
                below = [row for row in rows[at + 1 :] if columns.is_example(row.cells)]
                sheets.append(Sheet(rows[:at], header, below))
                break
        else:
            with found.at(f"{place(path)}, sheet {name}"):
                found.remark(NO_HEADER)
    if not sheets:
        raise NoTableError(
            f"{place(path)}: no sheet has a header that names the columns `text` and `meaning`; "
            "put one above the examples"
        )
    return sheets


class NoTableError(InputError):
    """The workbook is about something else, which is no fault in a folder."""


def _grids(path: PathLike, found: Collector) -> Iterator[tuple[str, list[Row]]]:
    """The name and the filled rows of each sheet that has any."""
    import openpyxl

    with opened_archive(path) as archive, warnings.catch_warnings():
        warnings.simplefilter("ignore")  # They are about styles and charts.
        book = openpyxl.load_workbook(archive.fp, data_only=True)  # type: ignore[arg-type]
    for sheet in book.worksheets:
        source = f"{place(path)}, sheet {sheet.title}"
        if sheet.sheet_state != "visible":
            with found.at(source):
                found.remark("passed over, as the sheet is hidden")
            continue
        if sheet.max_row * sheet.max_column > MAX_FILE_LINES:
            raise InputError(
                f"{source}: it spans over {MAX_FILE_LINES:,} cells; "
                "delete the empty rows and columns, or save it as CSV"
            )
        grid = [[_shown(cell) for cell in row] for row in sheet.iter_rows(min_row=1, min_col=1)]
        for merged in sheet.merged_cells.ranges:
            column = merged.min_col - 1
            for cells in grid[merged.min_row : merged.max_row]:
                cells[column] = grid[merged.min_row - 1][column]
        rows = [Row(f"{source}, row {n}", cells) for n, cells in enumerate(grid, 1) if any(cells)]
        if rows:
            yield sheet.title, rows


def _shown(cell: Any) -> str:
    """What was typed, as nearly as can be told from what Excel made of it."""
    value = cell.value
    if value is None or isinstance(value, str):
        return (value or "").replace("_x000D_", "").strip()
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, int | float):
        if "%" in cell.number_format:
            return f"{value * 100:.15g}%"
        padded = cell.number_format if set(cell.number_format) == {"0"} else ""
        return f"{value:.15g}".zfill(len(padded))
    if isinstance(value, datetime.datetime) and "h" not in cell.number_format.lower():
        return value.date().isoformat()
    if isinstance(value, datetime.time) and not value.second:
        return f"{value.hour}:{value.minute:02}"
    return value.isoformat() if isinstance(value, datetime.date) else str(value)
