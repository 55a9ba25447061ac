"""One form of message for OpenAI's Chat and Responses APIs, Anthropic, Gemini and Bedrock."""

import json
import re
from dataclasses import dataclass, field
from typing import Any

from hvparse.errors import InputError, excerpt
from hvparse.formats.chat.text_calls import Call, calls_in, without_thought
from hvparse.formats.json_text import decode_json, holds_objects, part

USER = "user"
ASSISTANT = "assistant"
SYSTEM = "system"
TOOL = "tool"
_ROLES = (
    dict.fromkeys(("user", "human"), USER)
    | dict.fromkeys(("assistant", "model", "gpt", "ai", "function_call"), ASSISTANT)
    | dict.fromkeys(("system", "developer"), SYSTEM)
    | dict.fromkeys(("tool", "function", "ipython", "observation", "function_response"), TOOL)
)
# Kinds of block and item, as `_kind` spells them.
_TEXTS = {"text", "inputtext", "outputtext", "refusal"}
_CALLS = {"tooluse", "mcptooluse", "functioncall", "toolcall", "mcpcall", "mcpapprovalrequest"}
_RESULTS = {"toolresult", "mcptoolresult", "functionresponse", "functioncalloutput"}
_ASIDES = {"thinking", "redactedthinking", "reasoning", "reasoningcontent", "cachepoint"}
_ASIDES |= {"mcplisttools", "additionaltools", "mcpapprovalresponse", "thoughtsignature"}
_HISTORIES = ("messages", "contents", "conversations", "input")
_ARGUMENTS = ("arguments", "input", "args", "parameters")
_TIMES = ("now", "timestamp", "created_at", "created", "create_time", "createTime")
_ENDINGS = ("finish_reason", "finishReason", "stop_reason", "stopReason", "status")
_BROKEN_OFF = re.compile(
    r"length|max_tokens|incomplete|in_progress|fail|cancel|filter|safety|guardrail|malformed"
    r"|exceeded|tool_?(use|call)",
    re.IGNORECASE,
)


@dataclass
class Message:
    role: str
    text: str = ""
    calls: list[Call] = field(default_factory=list)
    has_result: bool = False
    has_error: bool = False
    """Whether a tool's result says that its call failed."""
    is_understood: bool = True
    """False if it may hold a call that was not read."""
    is_learnt: bool = True
    """False under `"weight": 0`."""
    timestamp: Any = None


@dataclass
class Exchange:
    """What one record holds: a conversation, or a request and its response."""

    messages: list[Message]
    tools: list[Any]
    """Each list of tools that the record declares."""
    id: str = ""
    previous_id: str = ""
    """The Responses API may leave out the history, and name the response before."""


def is_chat(record: dict[str, Any]) -> bool:
    request, responses = _halves(record)
    if isinstance(request.get("input"), str):
        return any(isinstance(response.get("output"), list) for response in responses)
    return (
        any(holds_objects(request.get(key)) for key in _HISTORIES) or request.get("messages") == []
    )


def _halves(record: dict[str, Any]) -> tuple[dict[str, Any], list[dict[str, Any]]]:
    """The request, and where its response may be, in the envelopes that loggers use."""
    match record:
        case {"input": {"inputBodyJson": request}, **others}:  # Bedrock's invocation log.
            output = others.get("output")
            response = output.get("outputBodyJson") if isinstance(output, dict) else None
        case {"request": request, **others} | {"body": request, **others}:
            response = others.get("response")
        case _:
            request = record
            response = record.get("response")
    responses = [_body(response), record]
    return _body(request), responses


def _body(content: Any) -> dict[str, Any]:
    if isinstance(content, str) and content.lstrip().startswith("{"):
        content = decode_json(content, "the body")
    if isinstance(content, dict) and "body" in content:
        return _body(content["body"])
    return content if isinstance(content, dict) else {}


def exchange_of(record: dict[str, Any]) -> Exchange:
    request, responses = _halves(record)
    key = next((key for key in _HISTORIES if key in request), "messages")
    is_one_text = key == "input" and isinstance(request[key], str)
    items = [{"role": USER, "content": request[key]}] if is_one_text else part(request, key, list)
    replies = next(filter(None, map(_replies, responses)), [])
    messages = [_message(item) for item in (*items, *replies)]
    system = [request.get(key) for key in ("system", "instructions", "systemInstruction")]
    if any(system):
        messages.insert(0, Message(SYSTEM, " ".join(_strings(system))))
    asked = [message for message in messages if message.role == USER and message.text]
    if asked and not asked[-1].timestamp:  # A request is logged when its last turn is said.
        asked[-1].timestamp = next(filter(None, map(_timestamp, (record, *responses))), None)
    listed = [item for item in (*items, *replies) if "tools" in item]
    holders = [request, request.get("toolConfig"), request.get("config"), *listed]
    tools = [h.get("tools") or h.get("functions") for h in holders if isinstance(h, dict)]
    tools += [_tools_in_prompt(message.text) for message in messages if message.role == SYSTEM]
    identity = next((r["id"] for r in responses if isinstance(r.get("id"), str)), "")
    previous = part(request, "previous_response_id", str, "")
    return Exchange(messages, list(filter(None, tools)), identity, previous)


def _replies(response: dict[str, Any]) -> list[Any]:
    """The response's messages, each with the reason that it ended for."""
    match response:
        case {"choices": [{"message": dict(message)} as choice, *_]}:
            return [choice | message]
        case {"candidates": [{"content": dict(message)} as choice, *_]}:
            return [choice | message | {"role": ASSISTANT, "content": None}]
        case {"output": {"message": dict(message)}}:
            return [{"stopReason": response.get("stopReason")} | message]
        case {"output": list(items)}:
            cut_short = [{"type": "incomplete"}] * (response.get("status") == "incomplete")
            return items + cut_short
        case {"role": "assistant", "content": _}:
            return [response]
    return []


def _message(item: Any) -> Message:
    written = part(item, "role", str, "") or part(item, "from", str, "")
    if not written and "parts" in item:  # Gemini's default.
        written = USER
    if not written and ("type" in item or "method" in item):  # An item of Responses', or MCP's.
        message = Message(ASSISTANT)
        _read_block(item, message, [])
        message.role = TOOL if message.has_result else ASSISTANT
        return message
    role = _ROLES.get(written.strip().lower())
    if role is None:
        raise InputError(
            f"a message has the role {excerpt(written)}; use user, assistant, system or tool"
        )
    message = Message(role, has_result=role == TOOL, timestamp=_timestamp(item))
    message.is_learnt = item.get("weight") != 0
    content = next((item[k] for k in ("content", "parts", "value") if item.get(k) is not None), "")
    texts = [item["refusal"]] if isinstance(item.get("refusal"), str) else []
    for block in () if role == TOOL else content if isinstance(content, list) else [content]:
        _read_block(block, message, texts)
    message.text = " ".join(texts).strip()
    if role == USER and message.text.startswith(("<tool_response>", "[TOOL_RESULTS]")):
        return Message(TOOL, has_result=True)
    if role == ASSISTANT:
        _read_calls(item, message)
    return message


def _read_calls(item: dict[str, Any], message: Message) -> None:
    listed = item.get("tool_calls") or item.get("toolCalls") or []
    listed = decode_json(listed, "the calls") if isinstance(listed, str) else listed
    older = [item["function_call"]] if item.get("function_call") else []
    for call in (*part({"tool_calls": listed}, "tool_calls", list), *older):
        if part(call, "type", str, "") == "custom":  # Its input is free text.
            message.is_understood = False
        else:
            message.calls.append(_call(part(call, "function", dict, call)))
    message.text = without_thought(message.text)
    if message.calls:
        return
    written = calls_in(message.text)
    if written:
        message.calls = written
        message.text = ""
    other_keys = [key for key in item if item[key] and re.search("call|tool|function", key.lower())]
    ending = " ".join(str(item.get(key)) for key in _ENDINGS)
    if written is None or other_keys or _BROKEN_OFF.search(ending):
        message.is_understood = False


def _read_block(block: Any, message: Message, texts: list[str]) -> None:
    if isinstance(block, str):
        texts.append(block)
        return
    if not isinstance(block, dict):
        raise InputError(f"a message holds {excerpt(json.dumps(block))}; give its text")
    kind, body = _kind(block)
    if kind in _TEXTS:
        if not block.get("thought"):
            texts.append(part(block, "refusal" if kind == "refusal" else "text", str))
    elif kind in _CALLS:
        if not part(body, "approval_request_id", str, ""):  # Its request was the call.
            message.calls.append(_call(body))
    elif kind in _RESULTS:
        message.has_result = True
        message.has_error |= isinstance(body, dict) and (
            body.get("is_error") is True or body.get("status") == "error"
        )
    elif kind not in _ASIDES:
        message.is_understood = False


def _kind(block: dict[str, Any]) -> tuple[str, Any]:
    """A block's kind and body. Gemini and Bedrock give the kind as a key, in either spelling."""
    if block.get("method") == "tools/call":
        return "toolcall", block.get("params")
    if isinstance(block.get("type"), str):
        return _spelt(block["type"]), block
    filled = {_spelt(key): body for key, body in block.items() if body is not None}
    kinds = sorted(
        filled, key=lambda kind: (kind not in _TEXTS | _CALLS | _RESULTS, kind in _ASIDES)
    )
    if not kinds or kinds[0] == "toolcall":  # Gemini's `toolCall` is one of its own tools.
        return "", None
    return kinds[0], filled[kinds[0]]


def _spelt(kind: str) -> str:
    return kind.replace("_", "").replace("-", "").lower()


def _call(body: Any) -> Call:
    name = part(body, "name", str, "") or part(body, "toolName", str, "") or part(body, "name", str)
    return Call(name, next((body[key] for key in _ARGUMENTS if key in body), None))


def _timestamp(record: dict[str, Any]) -> Any:
    return next(filter(None, map(record.get, _TIMES)), None)


def _strings(content: Any) -> list[str]:
    if isinstance(content, dict):
        return _strings([content.get("text"), content.get("parts")])
    if isinstance(content, list):
        return [text for item in content for text in _strings(item)]
    return [content] if isinstance(content, str) else []


def _tools_in_prompt(text: str) -> list[Any]:
    """Hermes and Qwen list them between tags: as one list, or one a line."""
    listed = text.rpartition("</tools>")[0].rpartition("<tools>")[2].strip()
    for pieces in ([listed], listed.splitlines()):
        try:
            contents = [decode_json(piece, "the tools") for piece in pieces]
        except InputError:
            continue
        return [tool for c in contents for tool in (c if isinstance(c, list) else [c])]
    return []
