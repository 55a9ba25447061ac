"""Tables with a column of texts and a column of meanings, whichever file holds their cells."""

import itertools
import re
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

from hvparse.errors import InputError, excerpt
from hvparse.formats.collector import Collector
from hvparse.formats.examples import INTENTS, TEXTS, read_example
from hvparse.formats.json_meanings import arguments_of
from hvparse.formats.marked import is_said
from hvparse.formats.rasa_entities import FALLBACK
from hvparse.formats.utterances import fields_of_row, utterance_of
from hvparse.trees.meaning import Value, comparable
from hvparse.trees.utterance import UTTERANCE_FIELDS, Utterance

TITLE_LINES = 50
"""How far down a header is looked for."""
NO_HEADER = "passed over, as no header names the columns `text` and `meaning`"
_MEANINGS = ("meaning", "semantic_parse", *INTENTS)
_PARTITIONS = ("partition", "split")
_ARGUMENTS = ("slots", "entities", "arguments")
_BOOKKEEPING = re.compile(
    r"(#|no|nr|id|row|index|unnamed.*|note|comment|remark|author|annotator|reviewer|lang|language"
    r"|locale|timestamp|created.*|updated.*|confidence|score|label_text|response|answer|reply)s?"
)
_STRUCTURE = re.compile(r"[(={\[]")
_FORMULA_ERROR = re.compile(r"#(NAME\?|VALUE!|REF!|DIV/0!|NUM!|NULL!|N/A)")
_NUMBER = re.compile(r"-?(?:0|[1-9][0-9]{0,14})(\.[0-9]{1,15})?")
_BLANKS = ("nan", "n/a", "null", "-", "–", "—")
_LONGEST_UNSAID_VALUE = 3
"""Words. A column of longer cells that no text holds is one of remarks."""


class Row(NamedTuple):
    source: str
    cells: list[str]
    """None at all for a row that could not be read."""


class Columns:
    """A header's names: as they were written, and in lower case."""

    def __init__(self, cells: Iterable[str]) -> None:
        self.titles = [cell.replace('"', "").strip() for cell in cells]
        self.names = ["_".join(title.lower().split()) for title in self.titles]
        self.text = next((name for name in TEXTS if name in self.names), "")
        self.meaning = next((name for name in _MEANINGS if name in self.names), "")

    def is_header(self, number: int, *, needs_meanings: bool = True) -> bool:
        # Further down, a lone "query" is someone's text.
        suffices = not needs_meanings and (len(self.names) > 1 or number == 1)
        return bool(self.text and (self.meaning or suffices))

    def is_example(self, cells: Sequence[str]) -> bool:
        """False for an empty row, and for the header over again."""
        return any(cells) and Columns(cells[: len(self.names)]).names != self.names

    def by_name(self, cells: Sequence[str]) -> dict[str, str]:
        return dict(zip(self.names, cells, strict=False))


def utterance_in(row: Row, columns: Columns) -> str | Utterance:
    cells = columns.by_name(row.cells)
    text = cells.get(columns.text, "")
    fields = fields_of_row(cells)
    return utterance_of(fields | {"text": text or None}) if fields else text


def read_rows(titles: Iterable[Row], header: Row, rows: Sequence[Row], found: Collector) -> None:
    """`titles` are the rows above the header."""
    for title in titles:
        if sum(map(bool, title.cells)) > 1:
            with found.at(title.source):
                found.remark("passed over, as it stands above the header")
    columns = Columns(header.cells)
    table = [columns.by_name(row.cells) for row in rows]
    with found.at(header.source):
        slots = _slot_columns(columns, table, found)
    _fill_merged_cells(columns, rows, table, found)
    _unify_intents(columns, rows, table, found)
    for row, cells in zip(rows, table, strict=True):
        with found.at(row.source):
            read_example(_record(columns, slots, cells, found), found)


def _record(
    columns: Columns, slots: Sequence[str], cells: dict[str, str], found: Collector
) -> dict[str, Any]:
    text = cells.get(columns.text)
    meaning = cells.get(columns.meaning)
    if meaning is None or not (text or cells.get("hypotheses")):
        lacking = columns.meaning if text else columns.text
        raise InputError(f"the row has no {lacking}; fill it in, or remove the row")
    if error := next(filter(_FORMULA_ERROR.fullmatch, (text or "", meaning)), None):
        raise InputError(f"a cell holds the spreadsheet's error {error}; retype it after a '")
    if not meaning:
        found.remark("the meaning is empty, so the text is read as out of scope")
    record = {"text": text or None} | fields_of_row(cells)
    record["partition"] = next((cells[name] for name in _PARTITIONS if name in cells), "")
    arguments: dict[str, Any] = {}
    for name in filter(cells.get, slots):
        if name in _ARGUMENTS:
            arguments |= arguments_of(cells[name])
        elif (value := _slot_value(cells[name], text or "")) is not None:
            arguments[columns.titles[columns.names.index(name)]] = value
    if columns.meaning in INTENTS and (arguments or not _STRUCTURE.search(meaning)):
        return record | {"intent": meaning, "slots": arguments}
    return record | {"meaning": meaning}


def _slot_value(cell: str, text: str) -> Value | None:
    """Data frames write 2 as 2.0, and a blank as NaN; but a text may say just that."""
    number = _NUMBER.fullmatch(comparable(cell)) if " " not in cell else None
    if number and not number[1]:
        return int(number[0])
    if is_said(cell, text):
        return cell
    if number:
        return float(number[0]) if number[1].strip(".0") else int(float(number[0]))
    return None if cell.lower() in _BLANKS or _FORMULA_ERROR.fullmatch(cell) else cell


def _unify_intents(
    columns: Columns, rows: Sequence[Row], table: Sequence[dict[str, str]], found: Collector
) -> None:
    """Spreadsheets capitalise what is typed, so `Greet` and `greet.` are the commoner `greet`."""
    usual: dict[str, str] = {}
    for label, _ in Counter(cells.get(columns.meaning, "") for cells in table).most_common():
        usual.setdefault(comparable(label).rstrip("."), label)
    for row, cells in zip(rows, table, strict=True):
        label = cells.get(columns.meaning, "")
        meant = usual[comparable(label).rstrip(".")]
        if meant != label and not _STRUCTURE.search(label):
            cells[columns.meaning] = meant
            with found.at(row.source):
                found.remark(f"took {excerpt(label)} for {excerpt(meant)}")


def _slot_columns(columns: Columns, table: Sequence[dict[str, str]], found: Collector) -> list[str]:
    """Beside bare intents, each other column is a slot, unless it is plainly about the row."""
    used = (columns.text, columns.meaning, *UTTERANCE_FIELDS, *_PARTITIONS, "")
    others = [name for name in dict.fromkeys(columns.names) if name not in used]
    are_bare = not any(_STRUCTURE.search(cells.get(columns.meaning, "")) for cells in table)
    has_slots = columns.meaning in INTENTS and are_bare
    slots = [name for name in others if has_slots and _is_slot(name, columns.text, table)]
    if twice := [name for name in (*used[:-1], *slots) if columns.names.count(name) > 1]:
        raise InputError(f"two columns are named {excerpt(twice[0])}; rename one")
    passed = [name for name in others if name not in slots]
    if passed and columns.meaning != "semantic_parse":
        found.remark(f"passed over the columns {', '.join(passed)}")
    return slots


def _is_slot(name: str, text_column: str, table: Sequence[dict[str, str]]) -> bool:
    filled = [cells for cells in table if cells.get(name)]
    if name in _ARGUMENTS:
        return all(cells[name].startswith("{") for cells in filled)
    if _BOOKKEEPING.fullmatch(name) or name in (*TEXTS, *_MEANINGS):
        return False
    said = sum(is_said(cells[name], cells.get(text_column, "")) for cells in filled)
    are_short = all(len(cells[name].split()) <= _LONGEST_UNSAID_VALUE for cells in filled)
    return 2 * said >= len(filled) or (are_short and len(filled) < len(table))


def _fill_merged_cells(
    columns: Columns, rows: Sequence[Row], table: Sequence[dict[str, str]], found: Collector
) -> None:
    """An export writes a merged cell once, above blanks; but a blank also means out of scope."""
    labels = [cells.get(columns.meaning) for cells in table]
    filled = list(filter(None, labels))
    if "" not in labels or not labels[0] or any(map(_STRUCTURE.search, filled)):
        return
    pairs = list(itertools.pairwise(labels))
    if any(above and above == below for above, below in pairs):
        return  # Whoever repeats an intent does not merge its cells.
    are_distinct = len(set(filled)) == len(filled)
    runs = sum(bool(above) and below == "" for above, below in pairs)
    if are_distinct and runs > 1:
        for at, label in enumerate(labels):
            if label == "":
                table[at][columns.meaning] = table[at - 1].get(columns.meaning, "")
                with found.at(rows[at].source):
                    found.remark(
                        f"the {columns.meaning} is blank, as if merged; took the one above"
                    )
    elif columns.meaning in INTENTS and (are_distinct or 2 * len(filled) < len(labels)):
        with found.at(rows[labels.index("")].source):
            raise InputError(
                f"the {columns.meaning} is blank, which may be a merged cell or a text out of "
                f"scope; fill it in, with {FALLBACK} for out of scope"
            )
