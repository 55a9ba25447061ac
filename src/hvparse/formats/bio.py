"""BIO tags: a folder of `seq.in`, `seq.out` and `label`, or CoNLL columns."""

import itertools
import re
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

from hvparse.errors import InputError, PathLike, excerpt, place
from hvparse.formats.collector import Collector
from hvparse.formats.files import NumberedLine
from hvparse.formats.marked import (
    cut,
    is_one_intent,
    joined,
    one_line,
    require_apart,
    slot,
    spans_in,
    under,
)
from hvparse.trees.examples import Example

FOLDER_FILES = ("seq.in", "seq.out", "label")
_TAG = re.compile(r"O|([BIESLU])-(.+)")
_FIELD = re.compile(r"# *(?![BIESLU]-)([\w.-]+) *[=:](.*)")  # But `# B-a:b` tags the word #.


def read_bio_folder(folder: Path, found: Collector) -> None:
    """With no `label` file, the slots are the roots."""
    paths = [folder / name for name in FOLDER_FILES if name != "label" or (folder / name).exists()]
    columns = [[line for _, line in found.lines(path)] for path in paths]
    rows = itertools.zip_longest(*columns)
    for number, row in enumerate(rows, start=1):
        if not any(cell and cell.strip() for cell in row):
            continue
        with found.one_example(), found.at(place(paths[0], number)):
            if None in row:
                short = paths[row.index(None)].name
                raise InputError(f"{short} has ended; give each file one line for each example")
            tokens = row[0].split()
            tags = row[1].split()
            if len(tokens) != len(tags) or not tokens:
                raise InputError(
                    f"there are {len(tokens)} words, but {len(tags)} tags in seq.out; "
                    "give one tag a word, and keep the files' lines in step"
                )
            _add(tokens, tags, "".join(row[2:]), "", found)


def read_conll(lines: Sequence[NumberedLine], path: PathLike, found: Collector) -> None:
    """A word a line with its tag last, and `# text =` and `# intent =` above a sentence."""
    rows = [_cells(line) for _, line in lines if line.strip() and line.lstrip()[0] != "#"]
    all_numbered = bool(rows) and rows[0][0] in ("0", "1") and all(map(_has_number, rows))
    for filled, block in itertools.groupby(lines, key=lambda line: bool(line[1].strip())):
        if filled:
            with found.one_example():
                _read_block(list(block), all_numbered, path, found)


def _has_number(row: list[str]) -> bool:
    return len(row) > 2 and row[0].isdecimal()


def _counts_up(rows: list[list[str]]) -> bool:
    """Whether a sentence's first column is 1, 2, 3, and not words such as 2008."""
    counted = all(_has_number(row) and row[0] == str(at) for at, row in enumerate(rows, start=1))
    return counted and len(rows) > 1


def _read_block(
    block: list[NumberedLine], all_numbered: bool, path: PathLike, found: Collector
) -> None:
    fields: dict[str, str] = {}
    rows: list[list[str]] = []
    for number, line in block:
        cells = _cells(line)
        field = _FIELD.match(line.strip())
        if field or not (len(cells) > 1 and _TAG.fullmatch(cells[-1])):
            with found.at(place(path, number)):
                if not line.lstrip().startswith("#"):
                    raise InputError(
                        f"{excerpt(line)} is not a word and its tag; end the line with O, B-label "
                        "or I-label after a tab or a space, or start a comment with #"
                    )
                if field and rows:
                    raise InputError("a sentence starts inside another; put a blank line before it")
            if field:
                fields[field[1].lower()] = field[2].strip()
        elif cells[0] != "-DOCSTART-":
            rows.append(cells)
    with found.at(place(path, block[0][0])):
        if rows:
            word_column = 1 if all_numbered or _counts_up(rows) else 0
            tokens = [row[word_column] for row in rows]
            tags = [row[-1] for row in rows]
            _add(tokens, tags, fields.get("intent", ""), fields.get("text", ""), found)
        elif fields.keys() & {"text", "intent"}:
            raise InputError("no words follow these comments; remove the blank line below them")


def _cells(line: str) -> list[str]:
    return [cell.strip() for cell in line.strip().split("\t" if "\t" in line.strip() else None)]


def looks_like_conll(lines: Iterable[str]) -> bool:
    rows = [_cells(line) for line in lines if line.strip() and not line.startswith("#")]
    tags = [row[-1] for row in rows if len(row) > 1 and _TAG.fullmatch(row[-1])]
    # A Penn tree may end in `(NN B-52))`.
    return 2 * sum(not tag.endswith(")") for tag in tags) > len(rows)


def _add(
    tokens: Sequence[str], tags: Sequence[str], intent: str, text: str, found: Collector
) -> None:
    if (spans := spans_in(text, tokens)) is None:
        if text:
            found.remark("`# text` differs from the tagged words, which take its place")
        text, spans = joined(tokens)
    slots: list[tuple[str, int, int]] = []
    open_label = None
    for tag, (start, end) in zip(tags, spans, strict=True):
        if not (match := _TAG.fullmatch(tag)):
            raise InputError(f"{excerpt(tag)} is not a tag; write O, B-label or I-label")
        kind, label = match.groups()
        if label:
            goes_on = kind in "IEL" and label == open_label
            slots.append((label, slots.pop()[1] if goes_on else start, end))
        open_label = label if kind in ("B", "I") else None
    found.add(text, under(intent, (slot(label, text, start, end) for label, start, end in slots)))


class Tagged(NamedTuple):
    text: str
    tokens: list[str]
    tags: list[str]
    intent: str

    def conll(self) -> str:
        intent = [f"# intent = {self.intent}"] if self.intent else []
        rows = map("\t".join, zip(self.tokens, self.tags, strict=True))
        return "\n".join([f"# text = {self.text}", *intent, *rows, "\n"])

    def folder_lines(self) -> tuple[str, str, str]:
        return " ".join(self.tokens), " ".join(self.tags), self.intent


def tagged(example: Example) -> Tagged:
    """The tags of a fully marked example."""
    text = example.text
    meaning = example.meaning
    has_intent = is_one_intent(meaning)
    slots = meaning[0].children if has_intent else meaning
    if any(concept.children for concept in slots):
        raise InputError("BIO has one intent and flat slots, and this meaning has more")
    if spaced := [concept.label for concept in slots if len(concept.label.split()) != 1]:
        raise InputError(f"a tag cannot hold the white space in {excerpt(spaced[0])}")
    require_apart(slots, text)
    spans = cut(text, meaning)
    tags = ["O"] * len(spans)
    for label, _, start, end, _ in slots:
        inside = (at for at, span in enumerate(spans) if (start or 0) <= span[0] < (end or 0))
        for position, at in enumerate(inside):
            tags[at] = f"{'I' if position else 'B'}-{label}"
    intent = one_line(meaning[0].label) if has_intent else ""
    return Tagged(one_line(text), [text[start:end] for start, end in spans], tags, intent)
