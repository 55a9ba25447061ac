"""Chat logs with tool calls, as OpenAI's and Anthropic's APIs write them; results as calls."""

import json
from collections.abc import Iterator
from typing import Any

from hvparse.errors import InputError
from hvparse.formats.collector import Collector
from hvparse.formats.json_meanings import arguments_of, call
from hvparse.formats.json_schema import declared_shape, enums
from hvparse.formats.json_text import decode_json, part
from hvparse.formats.marked import label_of
from hvparse.trees.examples import Example, Result
from hvparse.trees.meaning import Concept, as_text
from hvparse.trees.objects import ObjectBuilder
from hvparse.trees.schema import Schema

_ROLES = ("user", "assistant", "system", "developer", "tool", "function")


def read_chat(record: dict[str, Any], found: Collector) -> None:
    """Each turn of the user's is an example, and means the calls made before the next turn."""
    _declare_tools(record.get("tools") or record.get("functions") or [], found)
    said: list[str] = []
    calls: list[Concept] | None = None
    for message in part(record, "messages", list):
        role = part(message, "role", str).strip().lower()
        if role not in _ROLES:
            raise InputError(f"a message has the role {role!r}; use one of {', '.join(_ROLES)}")
        if role == "user" and not _blocks(message, "tool_result"):
            if calls is not None:
                _add_turn(said, calls, found)
                said, calls = [], None
            said += _texts(message)
        elif role == "assistant":
            calls = calls or []
            for name, arguments in _calls(message):
                calls += call(name, arguments_of(arguments), found.background)
    _add_turn(said, calls, found)


def _add_turn(said: list[str], calls: list[Concept] | None, found: Collector) -> None:
    if said and calls is not None:
        found.add(" ".join(said), calls)
    elif said:
        found.remark("passed over a user's last message, which has no reply")
    elif calls:
        found.remark("passed over calls that follow no text of the user's")


def _blocks(message: dict[str, Any], *kinds: str) -> list[dict[str, Any]]:
    blocks = message["content"] if isinstance(message.get("content"), list) else []
    return [block for block in blocks if isinstance(block, dict) and block.get("type") in kinds]


def _texts(message: dict[str, Any]) -> list[str]:
    if isinstance(message.get("content"), list):
        return [part(block, "text", str) for block in _blocks(message, "text", "input_text")]
    return [part(message, "content", str)]


def _calls(message: dict[str, Any]) -> Iterator[tuple[str, Any]]:
    older = [message["function_call"]] if message.get("function_call") else []
    for item in (*part(message, "tool_calls", list, []), *older, *_blocks(message, "tool_use")):
        function = part(item, "function", dict, item)
        keys = [key for key in ("arguments", "input", "args") if key in function]
        yield part(function, "name", str), function[keys[0]] if keys else None


def _declare_tools(tools: Any, found: Collector) -> None:
    written = tools if isinstance(tools, str) else json.dumps(tools)
    if written == found.latest_tools:  # A log repeats its tools on every line.
        return
    found.latest_tools = written
    for tool in part({"tools": decode_json(written, "the tools")}, "tools", list):
        function = part(tool, "function", dict, tool)
        if "name" not in function and function.get("type") != "function":
            continue  # A provider's own tool, such as web search, has no schema.
        name = label_of(part(function, "name", str))
        parameters = function.get("parameters") or function.get("input_schema")
        shape = declared_shape(parameters) | {"type": "object"}
        shape.setdefault("required", [])  # It replaces what an earlier line required.
        found.background.add_shape(name, shape)
        for label, value in enums(name, shape):
            found.background.list_value(label, as_text(value))


def to_tool_calls(item: Result | Example, schema: Schema | None = None) -> list[dict[str, Any]]:
    """A call for each root: its `name`, its `arguments`, and the required ones that are `missing`.

    A value that the tool's schema forbids is moved from `arguments` to `invalid`.
    """
    calls = []
    for root in item.meaning:
        builder, shape = ObjectBuilder(), (schema or Schema()).shapes.get(root.label, {})
        children = root.children if root.value is None else (root._replace(label="value"),)
        arguments = builder.build(children, shape.get("items", shape))
        missing = list(dict.fromkeys(builder.missing))
        invalid = {"invalid": builder.invalid} if builder.invalid else {}
        calls.append({"name": root.label, "arguments": arguments, "missing": missing} | invalid)
    return calls
