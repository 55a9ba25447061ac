"""Meanings as files write them; above all as JSON: calls, or any other object."""

import re
from collections.abc import Sequence
from typing import Any

from hvparse.errors import InputError, excerpt
from hvparse.formats.collector import Collector
from hvparse.formats.json_text import decode_json, part
from hvparse.formats.marked import label_of
from hvparse.formats.top import OPENING, read_tree
from hvparse.trees.examples import Example, Result
from hvparse.trees.meaning import Concept, literal, require_small
from hvparse.trees.notation import parse_meaning
from hvparse.trees.objects import ObjectBuilder, concepts_of, merged, shape_of
from hvparse.trees.schema import Background, Schema

_NAMES = ("name", "intent", "function", "tool", "action")
_ARGUMENTS = ("arguments", "args", "parameters", "params", "slots", "input")
# What APIs, and our own results, put beside a call's name and arguments.
_BESIDE_A_CALL = {"id", "call_id", "toolUseId", "type", "index", "status", "missing", "invalid"}
_JSON_START = re.compile(r'\s*(\{\s*["}]|\[\s*[{\]])')
# Word processors and phones curl the quotes that are typed.
_CURLY_JSON_START = re.compile(r"\s*\[?\s*\{\s*[“”„]")
_CURLY_VALUE = re.compile(r"=\s*[“”„«‘](.{0,1000}?)[“”»’\"](?=\s*(?:[,)]|$))")


def read_meaning(written: Any, texts: Sequence[str], found: Collector) -> tuple[Concept, ...]:
    """A meaning in the notation, in JSON, or in TOP's brackets over one of `texts`."""
    if not isinstance(written, str):
        return json_meaning(written, found.background)
    if _CURLY_JSON_START.match(written):
        written = re.sub("[“”„]", '"', written)
    if _JSON_START.match(written):
        return json_meaning(decode_json(written, "the meaning"), found.background)
    if OPENING.match(written):
        return read_tree(written, texts, found)[1]
    try:
        return parse_meaning(written)
    except InputError:
        if not _CURLY_VALUE.search(written):
            raise
    return parse_meaning(_CURLY_VALUE.sub(lambda match: "=" + literal(match[1]), written))


def json_meaning(content: Any, background: Background) -> tuple[Concept, ...]:
    """The roots of an object, or of a list of objects. Their lists are noted in `background`."""
    if isinstance(content, dict) and isinstance(content.get("tool_calls"), list):
        content = content["tool_calls"]
    roots: list[Concept] = []
    for record in content if isinstance(content, list) else [content]:
        if not isinstance(record, dict):
            raise InputError("a meaning in JSON is an object, or a list of them; add { and }")
        roots += _roots(_as_call(record) or record, background)
    return tuple(roots)


def _as_call(record: dict[str, Any]) -> dict[str, Any] | None:
    """`{name: arguments}`, if the record is a call or has an intent."""
    keys = record.keys() - _BESIDE_A_CALL
    if record.get("method") == "tools/call" and isinstance(record.get("params"), dict):  # MCP's.
        request = record["params"]
        return {part(request, "name", str): arguments_of(request.get("arguments"))}
    inner = record.get("function")
    if keys == {"function"} and isinstance(inner, dict) and "name" in inner:  # OpenAI's wrapper.
        return _as_call({"arguments": None} | inner)
    name = next((key for key in _NAMES if isinstance(record.get(key), str)), None)
    arguments = next((key for key in _ARGUMENTS if key in record), None)
    size = len(keys if name == "name" else record)
    if name and arguments and size == 2 and not isinstance(record[arguments], list):
        return {record[name]: arguments_of(record[arguments])}
    if isinstance(record.get("intent"), str):
        return {record["intent"]: {key: item for key, item in record.items() if key != "intent"}}
    return None


def arguments_of(content: Any) -> dict[str, Any]:
    """An object, or a string that holds one. Loggers often encode that string once more."""
    for _ in range(2):
        if isinstance(content, str):
            content = decode_json(content.strip() or "{}", "the arguments")
    if not isinstance(content, dict | None):
        raise InputError(f"the arguments {excerpt(str(content))} are not an object; name each one")
    return content or {}


def call(name: str, arguments: dict[str, Any], background: Background) -> tuple[Concept, ...]:
    if not name.strip():
        raise InputError("a call has an empty name; give its tool's name")
    return _roots({label_of(name): arguments}, background)


def _roots(record: dict[str, Any], background: Background) -> tuple[Concept, ...]:
    shapes = background.schema.shapes
    roots = concepts_of(record, {"properties": shapes})
    require_small(roots)
    for label, seen in shape_of(record)["properties"].items():
        shapes[label] = merged(seen, shapes.get(label, {}))
    return roots


def to_object(item: Result | Example, schema: Schema | None = None) -> dict[str, Any]:
    """The meaning as one JSON object, with the lists and types that `schema` knows."""
    shapes = (schema or Schema()).shapes
    # A tool that is called twice gives a list, where a declared shape would allow one call.
    record: dict[str, Any] = {}
    for label in dict.fromkeys(root.label for root in item.meaning):
        alike = tuple(root for root in item.meaning if root.label == label)
        shape = shapes.get(label, {})
        if len(alike) > 1 and shape.get("type") == "object":
            shape = {"type": "array", "items": shape}
        record |= ObjectBuilder().build(alike, {"properties": {label: shape}})
    return record
