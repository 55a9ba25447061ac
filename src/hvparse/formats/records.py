"""The records of JSON and YAML files, and the one path from a record to its reader."""

from collections.abc import Iterator, Sequence
from typing import Any

from hvparse.errors import InputError, PathLike, place
from hvparse.formats import detection
from hvparse.formats.collector import Collector
from hvparse.formats.detection import RECORD_FORMATS
from hvparse.formats.files import NumberedLine
from hvparse.formats.json_text import parse_json
from hvparse.formats.yaml_text import parse_yaml


def records_of(
    lines: Sequence[NumberedLine], path: PathLike, syntax: str
) -> Iterator[tuple[str, Any, bool]]:
    """A JSON or YAML file's records: each one's place, and whether it is an item of a list."""
    if syntax == "yaml":
        documents = parse_yaml(lines, path)
    else:
        text = "\n".join(line for _, line in lines)
        documents = [parse_json(text, path, 1, "correct it there")]
    for document in documents:
        if not isinstance(document, list):
            yield getattr(document, "source", place(path)), document, False
            continue
        for number, record in enumerate(document, start=1):
            yield getattr(record, "source", f"{place(path)}, item {number}"), record, True


def read_record(record: Any, source: str, format: str | None, found: Collector) -> None:
    with found.at(source):
        kind = detection.format_of(record)
        if not (kind or format) and (unread := detection.unread_kind(record)):
            raise InputError(f"this is {unread.name}, which is not read; {unread.cure}")
        if not (kind or format) and hasattr(record, "source"):
            raise InputError(
                "it has no `nlu` key, as Rasa's data does, nor Snips' `type` or hassil's "
                "`intents`; give a bot's folder or its training data"
            )
        kind = kind if kind == "tools" else format or kind or "jsonl"
        RECORD_FORMATS[kind].read(record if isinstance(record, dict) else {}, found)
