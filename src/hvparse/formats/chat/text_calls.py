"""Calls that a model writes into its reply, as open models' chat templates have them do."""

import ast
import json
import re
from typing import Any, NamedTuple

from hvparse.formats.json_text import require_unicode

_THOUGHT = re.compile(r"\A\s*<think>.*?</think>", re.DOTALL)
# Hermes and Qwen, Glaive, Mistral, Llama, Granite and Phi put JSON after a marker.
_JSON_MARKER = re.compile(
    r"<(?:tool_?call|function_?call)s?>|\[TOOL_CALLS\]|<\|(?:python_tag|tool_call)\|>|\bfunctools(?=\[)"
    r"|```(?:tool_call|tool_code)",
    re.IGNORECASE,
)
# Llama and Qwen, Anthropic's XML, Mistral and ReAct put the name first.
_NAMED = re.compile(
    r'<function=([^>]{1,200})>|<invoke name="([^"]{1,200})">'
    r"|\[TOOL_CALLS\]([\w.-]{1,200})(?:\[CALL_ID\]\w+)?\[ARGS\]"
    r"|^Action: *([\w.-]{1,200})\s*\nAction Input:",
    re.MULTILINE,
)
_PARAMETER = re.compile(r'\s*<parameter(?:=| name=")([^>"]{1,200})"?>([^<]*)</parameter>')
_FENCE = re.compile(r"```\w*")
_LIKE_A_CALL = re.compile(
    r"[<\[｜|][\w|｜▁ /]{0,20}(tool|function|invoke)[\w▁]{0,20}[>\]|｜= ]|\bto=functions\."
    r"""|["'](arguments|parameters|args|action_input|tool_calls)["']\s*:|^Action:"""
    r"|\A\s*(```\w*\s*)?([{\[]|[\w.]+\(.*\)\W*\Z)",
    re.IGNORECASE | re.MULTILINE,
)
_DECODER = json.JSONDecoder()


class Call(NamedTuple):
    name: str
    arguments: Any
    """An object, or a string that holds one."""


def without_thought(text: str) -> str:
    return _THOUGHT.sub("", text).strip()


def calls_in(text: str) -> list[Call] | None:
    """The calls of a reply; or None if it seems to hold one that cannot be read."""
    try:
        if named := list(_NAMED.finditer(text)):
            return [_named_call(match) for match in named]
        _, *marked = _JSON_MARKER.split(text)
        if marked:
            return [call for piece in marked for call in _calls_at_start(piece)]
        if _LIKE_A_CALL.search(text):
            fenced = _FENCE.split(text)[1::2]
            return [call for piece in fenced or [text] for call in _calls_at_start(piece)]
    except (ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
        return None
    return []


def _named_call(match: re.Match[str]) -> Call:
    name = next(filter(None, match.groups()))
    text = match.string
    arguments = {}
    position = match.end()
    while parameter := _PARAMETER.match(text, position):
        arguments[parameter[1]] = parameter[2].strip()  # The tool's schema gives it its type.
        position = parameter.end()
    rest = text[position:].lstrip()
    if rest.startswith(("</function>", "</invoke>")):
        return Call(name, arguments)
    return Call(name, json.dumps(dict(_DECODER.raw_decode(rest)[0])))


def _calls_at_start(piece: str) -> list[Call]:
    """Objects, a list of them, or Python's call syntax. Raises `ValueError` for anything else."""
    contents: list[Any] = []
    rest = piece.strip()
    try:
        while not contents or rest.startswith("{"):
            content, end = _DECODER.raw_decode(rest)
            contents += content if isinstance(content, list) else [content]
            rest = rest[end:].lstrip(",; \n")
    except json.JSONDecodeError:
        source = re.split(r"</|<\||```", piece, maxsplit=1)[0].strip()
        body = ast.parse(source, mode="eval").body  # It is parsed, and never run.
        contents = list(map(_from_python, body.elts if isinstance(body, ast.List) else [body]))
    require_unicode(json.dumps(contents, ensure_ascii=False))
    return list(map(_from_object, contents))


def _from_python(node: ast.expr) -> Any:
    if not isinstance(node, ast.Call):
        return json.loads(json.dumps(ast.literal_eval(node)))
    if node.args or not all(keyword.arg for keyword in node.keywords):
        raise ValueError("an argument has no name")
    arguments = {keyword.arg: _from_literal(keyword.value) for keyword in node.keywords}
    return {"name": ast.unparse(node.func), "arguments": json.loads(json.dumps(arguments))}


def _from_literal(node: ast.expr) -> Any:
    return json.loads(node.id) if isinstance(node, ast.Name) else ast.literal_eval(node)


def _from_object(content: Any) -> Call:
    match content:
        case {"function": {"name": str()} as inner} | {"method": "tools/call", "params": inner}:
            return _from_object(inner)
        case {"name": str(name), **rest} | {"tool": str(name), **rest}:
            keys = [key for key in ("arguments", "parameters", "args", "input") if key in rest]
            if keys or not rest:
                return Call(name, rest[keys[0]] if keys else None)
    raise ValueError("it is no call")
