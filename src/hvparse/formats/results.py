"""Results in JSON Lines. A line of results is also a line of examples."""

import json
from typing import Any

from hvparse.trees.examples import Example, Reading, Result
from hvparse.trees.meaning import NULL, Concept

write_json = json.JSONEncoder(ensure_ascii=False, check_circular=False).encode


def to_json(item: Result | Example, *, alternatives: bool = False) -> str:
    """One line of JSON. `alternatives` writes that field even when there are none."""
    return write_json(as_record(item, alternatives=alternatives))


def as_record(item: Result | Example, *, alternatives: bool = False) -> dict[str, Any]:
    record: dict[str, Any] = {"text": item.text}
    if isinstance(item, Example):
        record |= {"meaning": str(item.meaning), "concepts": _concepts(item.meaning)}
        return record | {"partition": item.split} if item.split else record
    record |= _reading(item)
    if item.missing:
        record["missing"] = item.missing
    if alternatives or item.alternatives:
        record["alternatives"] = [_reading(reading) for reading in item.alternatives]
    return record


def _reading(reading: Reading | Result) -> dict[str, Any]:
    return {
        "meaning": str(reading.meaning),
        "confidence": reading.confidence,
        "concepts": _concepts(reading.meaning),
    }


def _concepts(concepts: tuple[Concept, ...]) -> list[dict[str, Any]]:
    return [
        {
            "label": label,
            "value": None if value is NULL else value,
            "start": start,
            "end": end,
            "children": _concepts(children) if children else [],
        }
        for label, value, start, end, children in concepts
    ]
