"""Reading a request's body, and checking its fields."""

import asyncio
from collections.abc import Collection
from typing import Any, NamedTuple

from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, Request

from hvparse.errors import InputError, excerpt
from hvparse.formats.files import is_unicode
from hvparse.formats.json_text import HALF_A_PAIR, parse_json
from hvparse.formats.utterances import has_utterance_fields, utterance_of
from hvparse.trees.schema import Schema
from hvparse.trees.utterance import Utterance, as_utterance

MAX_NBEST = 20
CURE = 'send {"text": "..."} or {"texts": ["...", ...]}'

Body = dict[str, Any]


class Options(NamedTuple):
    """The keywords of `Parser.parse_many` that a request may give."""

    nbest: int
    min_confidence: float = 0.0
    roots: tuple[str, ...] | None = None
    max_roots: int | None = None

    def updated(self, body: Body) -> "Options":
        nbest = body.get("nbest", self.nbest)
        min_confidence = body.get("min_confidence", self.min_confidence)
        roots = body.get("roots", self.roots)
        max_roots = body.get("max_roots", self.max_roots)
        if type(nbest) is not int or not 1 <= nbest <= MAX_NBEST:
            raise InputError(f'give "nbest" as a whole number from 1 to {MAX_NBEST}')
        if type(min_confidence) not in (int, float) or not 0 <= min_confidence <= 1:
            raise InputError('give "min_confidence" as a number from 0 to 1')
        if roots is not None and not _are_strings(roots):
            raise InputError('give "roots" as a list of labels')
        if max_roots is not None and (type(max_roots) is not int or max_roots < 1):
            raise InputError('give "max_roots" as a whole number, 1 or more')
        return Options(nbest, min_confidence, None if roots is None else tuple(roots), max_roots)


def require_known(fields: Body, known: Collection[str]) -> None:
    if unknown := [name for name in fields if name not in known]:
        raise InputError(f"there is no field {excerpt(unknown[0])}; use {', '.join(known)}")


def utterance_in(fields: Body, schema: Schema) -> Utterance:
    text = fields.get("text")
    if not isinstance(text, str) and (text is not None or not fields.get("hypotheses")):
        raise InputError(f"a text is not a string; {CURE}")
    if text is not None and not is_unicode(text):
        raise InputError(HALF_A_PAIR)
    if text is None or has_utterance_fields(fields):
        return utterance_of(fields, schema)
    return as_utterance(text)


async def read_body(request: Request, max_bytes: int, seconds: float) -> Body:
    try:
        async with asyncio.timeout(seconds):
            content = await _content(request, max_bytes)
        body = parse_json(content.decode("utf-8-sig"), "the body", 1, CURE, lenient=True)
    except TimeoutError:
        cause = f"the body did not arrive within {seconds:g} seconds; send all of it at once"
        raise HTTPException(408, cause, {"connection": "close"}) from None
    except ClientDisconnect:
        raise HTTPException(400, "the body was cut short") from None
    except UnicodeDecodeError:
        raise InputError("the body is not UTF-8; encode it as UTF-8") from None
    if not isinstance(body, dict):
        raise InputError(f"the body is not a JSON object; {CURE}")
    return body


async def _content(request: Request, limit: int) -> bytes:
    """A chunked body declares no length, so the bytes are counted as they come."""
    too_large = HTTPException(413, f"the body is over {limit} bytes; send fewer or shorter texts")
    if int(request.headers.get("content-length", 0)) > limit:
        raise too_large
    content = bytearray()
    async for chunk in request.stream():
        content += chunk
        if len(content) > limit:
            raise too_large
    return bytes(content)


def _are_strings(items: Any) -> bool:
    return isinstance(items, list) and all(isinstance(item, str) for item in items)
