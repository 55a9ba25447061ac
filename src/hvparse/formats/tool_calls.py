"""Tools: their declarations, in the form of any API or of MCP, and results as calls."""

import json
from collections.abc import Iterator
from typing import Any

from hvparse.formats.collector import Collector
from hvparse.formats.json_schema import declared_shape
from hvparse.formats.json_text import decode_json, holds_objects, part, require_unicode
from hvparse.formats.marked import label_of
from hvparse.formats.yaml_text import as_json
from hvparse.trees.examples import Example, Result
from hvparse.trees.meaning import as_text
from hvparse.trees.objects import ObjectBuilder, walk_shape
from hvparse.trees.schema import Schema

_LISTS = ("tools", "functions", "functionDeclarations", "function_declarations")
_WRAPPERS = ("function", "toolSpec", "toolConfig", "result")
_SCHEMAS = (
    "parameters",
    "input_schema",
    "inputSchema",
    "parametersJsonSchema",
    "parameters_json_schema",
)
_TYPE_OF_FORMAT = {"date": "date", "time": "time", "date-time": "datetime", "duration": "duration"}


def is_tools(record: dict[str, Any]) -> bool:
    """Whether a record declares tools, or is any other message of an MCP session."""
    if "jsonrpc" in record or any(holds_objects(record.get(key)) for key in _LISTS):
        return True
    if inner := next((record[k] for k in _WRAPPERS if isinstance(record.get(k), dict)), None):
        return isinstance(inner.get("name"), str) or is_tools(inner)
    has_schema = any(isinstance(record.get(key), dict) for key in _SCHEMAS)
    is_described = record.keys() - {"type", "title"} == {"name", "description"}
    is_named = isinstance(record.get("name"), str)
    return is_named and (has_schema or is_described or record.get("type") == "function")


def read_tools(record: dict[str, Any], found: Collector) -> None:
    if record.get("method") == "tools/call":
        found.remark("passed over a call with no text; make it the `meaning` of an example")
    elif "jsonrpc" not in record or is_tools(part(record, "result", dict, {})):
        declare_tools([as_json(record)], found)


class _Declared:
    """A log repeats its tools on every line, so only those that have changed are read again."""

    def __init__(self) -> None:
        self.latest: Any = None
        self.by_name: dict[str, dict[str, Any]] = {}

    def finish(self, found: Collector) -> None:
        """There is nothing left to add."""


def declare_tools(tools: Any, found: Collector) -> None:
    declared = found.state(_Declared)
    if tools == declared.latest:
        return
    listed = decode_json(tools, "the tools") if isinstance(tools, str) else tools
    for function in _functions(part({"tools": listed}, "tools", list)):
        name = label_of(part(function, "name", str))
        if function != declared.by_name.get(name):
            require_unicode(json.dumps(function, ensure_ascii=False))
            _declare(name, as_json(function), found)
            declared.by_name[name] = function
    declared.latest = tools


def _declare(name: str, function: dict[str, Any], found: Collector) -> None:
    schema = next((function[key] for key in _SCHEMAS if function.get(key)), None)
    if isinstance(schema, dict) and schema.keys() == {"json"}:  # Bedrock's.
        schema = schema["json"]
    shape = declared_shape(schema) | {"type": "object"}
    shape.setdefault("required", [])  # It replaces what an earlier line required.
    if description := part(function, "description", str, ""):
        shape["description"] = description
    found.background.add_shape(name, shape)
    for (*_, label), inner in walk_shape((name,), shape):
        for value in inner.get("enum", ()):
            found.background.list_value(label, as_text(value))
        if inner.get("format") in _TYPE_OF_FORMAT:
            found.background.declare_type(label, _TYPE_OF_FORMAT[inner["format"]])


def _functions(tools: list[Any]) -> Iterator[dict[str, Any]]:
    """The declarations inside every API's wrappers. A provider's own tool has none."""
    for tool in tools:
        kind = part(tool, "type", str, "")
        is_plain = not kind and "name" in tool
        if lists := [key for key in _LISTS if isinstance(tool.get(key), list)]:
            yield from _functions(tool[lists[0]])
        elif wrapped := [tool[key] for key in _WRAPPERS if isinstance(tool.get(key), dict)]:
            yield from _functions(wrapped[:1])
        elif kind == "function" or any(key in tool for key in _SCHEMAS) or is_plain:
            yield tool


def to_tool_calls(item: Result | Example, schema: Schema | None = None) -> list[dict[str, Any]]:
    """A call for each root: its `name`, its `arguments`, and the required ones that are `missing`.

    A value that the tool's schema forbids is moved from `arguments` to `invalid`.
    """
    calls = []
    for root in item.meaning:
        builder = ObjectBuilder()
        shape = (schema or Schema()).shapes.get(root.label, {})
        children = root.children if root.value is None else (root._replace(label="value"),)
        arguments = builder.build(children, shape.get("items", shape))
        missing = list(dict.fromkeys(builder.missing))
        invalid = {"invalid": builder.invalid} if builder.invalid else {}
        calls.append({"name": root.label, "arguments": arguments, "missing": missing} | invalid)
    return calls
