"""A parser as a web application."""

import html
from collections.abc import Awaitable, Callable, Collection
from pathlib import Path
from typing import Any

from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, Request
from starlette.responses import Response
from starlette.routing import Route

from hvparse.app.gathering import Gatherer, Options
from hvparse.app.options import MAX_BATCH, MAX_BODY
from hvparse.errors import InputError, excerpt
from hvparse.formats.files import is_unicode
from hvparse.formats.json_text import HALF_A_PAIR, parse_json
from hvparse.formats.names import RESULT_FORMATS
from hvparse.formats.result_forms import PLAIN_FORMS, in_form, usual_nbest
from hvparse.formats.results import write_json
from hvparse.semantic.data.settings import excess
from hvparse.semantic.parser import Parser
from hvparse.trees.drawing import STYLE, draw_html
from hvparse.trees.examples import Alternative, Result

_PAGE = Path(__file__).with_name("page")
MAX_NBEST = 20
_BRIEF = 500  # Characters. A shorter text is parsed sooner than a thread could be given it.
_FIELDS = ("text", "texts", "nbest", "min_confidence", "roots", "format")
_CURE = 'send {"text": "..."} or {"texts": ["...", ...]}'
_HEADERS = {
    "content-security-policy": "default-src 'self'; img-src data:; frame-ancestors 'none'",
    "x-content-type-options": "nosniff",
}

Body = dict[str, Any]
Endpoint = Callable[[Request], Awaitable[Response]]


def create_app(
    parser: Parser,
    *,
    min_confidence: float = 0.0,
    max_body: int = MAX_BODY,
    max_batch: int = MAX_BATCH,
    hosts: Collection[str] | None = None,
) -> Starlette:
    """The ASGI application behind `hvparse serve`.

    If `hosts` is given, requests must name one of them. That keeps a web page from reaching a
    loopback server by pointing its own name at it.
    """
    answers = _Answers(parser, min_confidence, max_batch)
    parser.parse("compile the kernels before the first request", nbest=2)
    names = None if hosts is None else {name.lower() for name in hosts}

    def posted(answer: Callable[[Body], Awaitable[Any]]) -> Endpoint:
        async def endpoint(request: Request) -> Response:
            if names is not None and (name := _host_name(request)) not in names:
                raise HTTPException(421, f"to answer as {excerpt(name)}, serve with --allow-host")
            return _json(await answer(_decoded(await _content(request, max_body))))

        return endpoint

    def fixed(content: str, media_type: str) -> Endpoint:
        async def endpoint(request: Request) -> Response:
            return Response(content, 200, _HEADERS, media_type)

        return endpoint

    index, script, style = (
        (_PAGE / name).read_text("utf-8") for name in ("index.html", "page.js", "page.css")
    )
    routes = [
        Route("/parse", posted(answers.parse), methods=["POST"]),
        Route("/model/parse", posted(answers.rasa), methods=["POST"]),
        Route("/drawing", posted(answers.drawing), methods=["POST"]),
        Route("/health", fixed('{"status": "ok"}', "application/json")),
        Route("/", fixed(index, "text/html")),
        Route("/page.js", fixed(script, "text/javascript")),
        Route("/page.css", fixed(style + STYLE, "text/css")),
    ]
    return Starlette(routes=routes, exception_handlers={HTTPException: _fault, InputError: _fault})


class _Answers:
    def __init__(self, parser: Parser, min_confidence: float, max_batch: int) -> None:
        self._parser, self._min_confidence, self._max_batch = parser, min_confidence, max_batch
        self._gatherer = Gatherer(parser)

    async def parse(self, body: Body) -> str:
        if unknown := [key for key in body if key not in _FIELDS]:
            raise InputError(f"there is no field {excerpt(unknown[0])}; use {', '.join(_FIELDS)}")
        form = body.get("format", "jsonl")
        if form not in RESULT_FORMATS:
            raise InputError(f'give "format" as one of {", ".join(RESULT_FORMATS)}')
        texts, faults = self._batch(body) if "texts" in body else ([_text(body)], [])
        replies = [
            in_form(result, form, self._parser.schema, "nbest" in body)
            for result in await self._results(texts, body, body.get("nbest", usual_nbest(form)))
        ]
        replies = list(map(write_json, replies)) if form in PLAIN_FORMS else replies
        errors = f', "errors": {write_json(faults)}' if faults else ""
        return f'{{"results": [{", ".join(replies)}]{errors}}}' if "texts" in body else replies[0]

    async def rasa(self, body: Body) -> str:
        """Rasa's clients also send fields such as `message_id`."""
        return await self.parse({"text": body.get("text"), "format": "rasa"})

    async def drawing(self, body: Body) -> str:
        """For the page: each reading as escaped HTML."""
        (result,) = await self._results([_text(body)], {}, nbest=4)
        readings = (Alternative(result.meaning, result.confidence), *result.alternatives)
        drawings = [
            f"<p><meter value='{confidence:.3f}'></meter> <b>{confidence:.2f}</b> "
            f"<code>{html.escape(str(meaning))}</code></p>"
            + draw_html(meaning, result.text, _lacks(self._parser.schema.missing(meaning)))
            for meaning, confidence in readings
        ]
        return write_json(drawings)

    def _batch(self, body: Body) -> tuple[list[str], list[Body]]:
        """The texts, with a blank one for each item that is none; and the items' faults."""
        if not isinstance(items := body["texts"], list) or "text" in body:
            raise InputError(_CURE)
        if len(items) > self._max_batch:
            raise HTTPException(413, f"{len(items)} texts; send at most {self._max_batch} at once")
        faults = ((index, _flaw(item) or excess(item)) for index, item in enumerate(items))
        texts = ["" if _flaw(item) else item for item in items]
        return texts, [{"index": index, "error": fault} for index, fault in faults if fault]

    async def _results(self, texts: list[str], body: Body, nbest: Any) -> list[Result]:
        least, roots = body.get("min_confidence", self._min_confidence), body.get("roots")
        if type(nbest) is not int or not 1 <= nbest <= MAX_NBEST:
            raise InputError(f'give "nbest" as a whole number from 1 to {MAX_NBEST}')
        if type(least) not in (int, float) or not 0 <= least <= 1:
            raise InputError('give "min_confidence" as a number from 0 to 1')
        if roots is not None and not _are_strings(roots):
            raise InputError('give "roots" as a list of labels')
        options = Options(nbest, least, None if roots is None else tuple(roots))
        if len(texts) == 1 and len(texts[0]) <= _BRIEF:
            return [await self._gatherer.parse(texts[0], options)]
        return await run_in_threadpool(self._parser.parse_many, texts, jobs=1, **options._asdict())


def _text(body: Body) -> str:
    if flaw := _flaw(body.get("text")):
        raise InputError(flaw)
    return str(body["text"])


def _flaw(item: Any) -> str:
    if not isinstance(item, str):
        return f"a text is not a string; {_CURE}"
    return "" if is_unicode(item) else HALF_A_PAIR


def _lacks(missing: tuple[str, ...]) -> str:
    return f"missing: {', '.join(missing)}" if missing else ""


def _are_strings(items: Any) -> bool:
    return isinstance(items, list) and all(isinstance(item, str) for item in items)


def _host_name(request: Request) -> str:
    host = request.headers.get("host", "localhost").lower()
    return host[1:].partition("]")[0] if host.startswith("[") else host.partition(":")[0]


async def _content(request: Request, limit: int) -> bytes:
    """A chunked body declares no length, so the bytes are counted as they come."""
    too_large = HTTPException(413, f"the body is over {limit} bytes; send fewer or shorter texts")
    if int(request.headers.get("content-length", 0)) > limit:
        raise too_large
    content = bytearray()
    try:
        async for chunk in request.stream():
            content += chunk
            if len(content) > limit:
                raise too_large
    except ClientDisconnect:
        raise HTTPException(400, "the body was cut short") from None
    return bytes(content)


def _decoded(content: bytes) -> Body:
    try:
        body = parse_json(content.decode("utf-8-sig"), "the body", 1, _CURE, lenient=True)
    except UnicodeDecodeError:
        raise InputError("the body is not UTF-8; encode it as UTF-8") from None
    if not isinstance(body, dict):
        raise InputError(f"the body is not a JSON object; {_CURE}")
    return body


def _json(content: str, status: int = 200) -> Response:
    return Response(content, status, _HEADERS, "application/json")


async def _fault(request: Request, error: Exception) -> Response:
    if not isinstance(error, HTTPException):
        return _json(write_json({"error": str(error)}), 400)
    response = _json(write_json({"error": error.detail}), error.status_code)
    response.headers.update(error.headers or {})
    return response
