"""Examples in JSON Lines: `{"text": ..., "meaning": ..., "concepts": ...}`."""

import re
import unicodedata
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from hvparse.errors import InputError, PathLike, excerpt, place
from hvparse.formats.files import Lines, is_unicode, json_lines, numbered_lines, peek
from hvparse.trees.examples import Example
from hvparse.trees.meaning import MAX_DEPTH, NULL, Concept, Meaning, Outline, is_scalar, outline
from hvparse.trees.notation import parse_meaning

_CURE = 'write each example on one line, as {"text": "...", "meaning": "..."}'
_EXAMPLES_NAME = re.compile(r"\.(jsonl|ndjson)(\.(gz|bz2|xz|zst))?$", re.IGNORECASE)
_RECORD_START = re.compile(r'\s*\{\s*"')
_CONCEPT_FIELDS = frozenset(Concept._fields)


def read_examples(path: PathLike, without: PathLike | None = None) -> list[Example]:
    """Read a file, or every `.jsonl` file in and below a folder, in the order of their names."""
    return [
        _example(record, place(file, number))
        for file in _files(path)
        if without is None or not Path(file).resolve().is_relative_to(Path(without).resolve())
        for number, record in _records(numbered_lines(file), file)
    ]


def read_texts(path: PathLike) -> Iterator[str]:
    """Stream one text a line, blank ones too, or the texts of an examples file."""
    first, lines = peek(numbered_lines(path))
    if _EXAMPLES_NAME.search(str(path)) or _RECORD_START.match(first):
        for _, record in _records(lines, path):
            yield record["text"]
    else:
        yield from (line for _, line in lines)


def holds_examples(path: PathLike) -> bool:
    """Tell examples from Penn trees. A pipe can be read only once, so it is taken for examples."""
    if not Path(path).is_file():
        return True
    first = peek(numbered_lines(path))[0].lstrip()
    return bool(_EXAMPLES_NAME.search(str(path))) or not first or first.startswith(("{", "["))


def _files(path: PathLike) -> list[PathLike]:
    folder = Path(path)
    if not folder.is_dir():
        return [path]
    files: list[PathLike] = [
        file
        for file in sorted(folder.rglob("*"))
        if _EXAMPLES_NAME.search(file.name)
        and not any(part.startswith(".") for part in file.relative_to(folder).parts)
    ]
    if not files:
        raise InputError(f"{place(path)}: the folder holds no .jsonl file; name the files instead")
    return files


def _records(lines: Lines, path: PathLike) -> Iterator[tuple[int, Any]]:
    for number, record in json_lines(lines, path, _CURE):
        if not isinstance(record, dict) or not isinstance(record.get("text"), str):
            raise InputError(f'{place(path, number)}: there is no "text" string; {_CURE}')
        if not is_unicode(record["text"]):
            raise InputError(f"{place(path, number)}: the text holds half a \\u pair; retype it")
        yield number, record


def _example(record: dict[str, Any], source: str) -> Example:
    try:
        return Example(record["text"], _meaning(record), source)
    except InputError as error:
        raise InputError(f"{source}: {error}") from None


def _meaning(record: dict[str, Any]) -> Meaning:
    notation, concepts = record.get("meaning"), record.get("concepts")
    if notation is None and concepts is not None:
        return Meaning(_concepts(concepts, range(len(record["text"]) + 1), 1))
    if not isinstance(notation, str):
        raise InputError(f'there is no "meaning" string (use "" for nothing in scope); {_CURE}')
    meaning = parse_meaning(notation)
    if not concepts:
        return meaning
    return Meaning(_with_spans(meaning, _concepts(concepts, range(len(record["text"]) + 1), 1)))


def _concepts(records: Any, offsets: range, depth: int) -> tuple[Concept, ...]:
    if not isinstance(records, list):
        raise InputError('"concepts" and "children" are lists; put [ and ] around them')
    if records and depth > MAX_DEPTH:
        raise InputError(f"concepts nest more than {MAX_DEPTH} deep; flatten the meaning")
    return tuple(_concept(record, offsets, depth) for record in records)


def _concept(record: Any, offsets: range, depth: int) -> Concept:
    if not isinstance(record, dict) or not isinstance(record.get("label"), str):
        raise InputError('a concept has no "label" string; write {"label", "start", "end", ...}')
    label, value = unicodedata.normalize("NFC", record["label"]), record.get("value")
    start, end = _offset(record.get("start")), _offset(record.get("end"))
    name = f"the concept {excerpt(label)}"
    if unknown := sorted(record.keys() - _CONCEPT_FIELDS):
        raise InputError(f"{name} has {excerpt(unknown[0])}; use only {', '.join(Concept._fields)}")
    if not is_scalar(value):
        raise InputError(f"{name} has the value {excerpt(str(value))}; give a JSON scalar")
    if (start, end) != (None, None):
        if not (type(start) is type(end) is int and offsets[0] <= start < end <= offsets[-1]):
            raise InputError(
                f"{name} spans {start!r} to {end!r}; give whole numbers of code points with "
                f"{offsets[0]} <= start < end <= {offsets[-1]}, or null for both"
            )
        offsets = range(start, end + 1)
    children = _concepts(record.get("children") or [], offsets, depth + 1)
    if children and value is not None:
        raise InputError(f"{name} has both a value and children; make the value a child")
    return Concept(label, value, start, end, children)


def _offset(item: Any) -> Any:
    """Data frames write 3 as 3.0 in a column that has nulls."""
    return int(item) if isinstance(item, float) and item.is_integer() else item


def _with_spans(written: tuple[Concept, ...], marked: tuple[Concept, ...]) -> tuple[Concept, ...]:
    """The concepts of `meaning`, each with the span of its twin in `concepts`."""
    twins: dict[Outline, list[Concept]] = {}
    for concept in marked:
        twins.setdefault(outline((concept,))[0], []).append(concept)
    merged = []
    for concept in written:
        if not (candidates := twins.get(outline((_as_marked(concept),))[0])):
            break
        twin = candidates.pop(0)
        children = _with_spans(concept.children, twin.children)
        merged.append(concept._replace(start=twin.start, end=twin.end, children=children))
    if not len(merged) == len(written) == len(marked):
        raise InputError(
            f'"meaning" says {excerpt(str(Meaning(written)))} but "concepts" says '
            f"{excerpt(str(Meaning(marked)))}; make them agree, or remove one"
        )
    return tuple(merged)


def _as_marked(concept: Concept) -> Concept:
    """In `concepts`, the value null looks like no value."""
    value = None if concept.value is NULL else concept.value
    return concept._replace(value=value, children=tuple(map(_as_marked, concept.children)))
