"""A parser as a web application."""

import importlib.metadata
import logging
import traceback
import uuid
from collections.abc import Awaitable, Callable, Collection

from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from hvparse.app.options import MAX_BATCH, MAX_BODY, TIMEOUT
from hvparse.app.server import try_it
from hvparse.app.server.answers import Answers
from hvparse.app.server.requests import Body, read_body
from hvparse.errors import InputError, excerpt
from hvparse.formats.rasa_reply import to_rasa
from hvparse.formats.results import write_json
from hvparse.semantic.parser import Parser

_log = logging.getLogger("hvparse")
_JSON = "application/json"
_HEADERS = {
    "content-security-policy": "default-src 'self'; img-src data:; frame-ancestors 'none'",
    "x-content-type-options": "nosniff",
}
_RASA_VERSION = "3.6.0"  # Whose API this follows. Rasa's clients compare it with their own.

Endpoint = Callable[[Request], Awaitable[Response]]


def create_app(
    parser: Parser,
    *,
    name: str = "",
    min_confidence: float | None = None,
    max_body: int = MAX_BODY,
    max_batch: int = MAX_BATCH,
    timeout: float = TIMEOUT,
    hosts: Collection[str] | None = None,
) -> Starlette:
    """The ASGI application behind `hvparse serve`.

    Args:
        parser: What answers.
        name: The model's name, for the page and for `/status`.
        min_confidence: For requests that give none. By default 0; in Rasa's replies, the bot's own.
        max_body: The most bytes in a request.
        max_batch: The most texts in a request.
        timeout: The most seconds that a request's body may take to arrive.
        hosts: If given, requests must name one of them. That keeps a web page from reaching a
            loopback server by pointing its own name at it.
    """
    answers = Answers(parser, min_confidence, max_batch)
    # The kernels and the value grammar load now, and not during the first request.
    to_rasa(parser.parse("be ready by 9 tomorrow", nbest=2), parser.schema)
    allowed = None if hosts is None else {host.lower() for host in hosts}

    def check_host(request: Request) -> None:
        if allowed is not None and (host := _host_name(request)) not in allowed:
            raise HTTPException(421, f"to answer as {excerpt(host)}, serve with --allow-host")

    def posted(answer: Callable[[Body], Awaitable[str]]) -> Endpoint:
        async def endpoint(request: Request) -> Response:
            check_host(request)
            body = await read_body(request, max_body, timeout)
            try:
                return _json(await answer(body))
            except (InputError, HTTPException):
                raise
            except Exception as error:  # Its message may quote the text, so only its place is kept.
                frames = "".join(traceback.format_tb(error.__traceback__))
                _log.error(f"{type(error).__name__} in answering {request.url.path}:\n{frames}")
                raise HTTPException(500, "the parser failed; see the server's log") from None

        return endpoint

    def fixed(content: str, media_type: str, *, names_model: bool = False) -> Endpoint:
        async def endpoint(request: Request) -> Response:
            if names_model:
                check_host(request)
            return Response(content, 200, _HEADERS, media_type)

        return endpoint

    status = {"model_file": name, "model_id": uuid.uuid4().hex, "num_active_training_jobs": 0}
    version = {
        "version": _RASA_VERSION,
        "minimum_compatible_version": "3.0.0",
        "hvparse_version": importlib.metadata.version("hvparse"),
    }
    routes = [
        Route("/parse", posted(answers.parse), methods=["POST"]),
        Route("/model/parse", posted(answers.rasa), methods=["POST"]),
        Route("/drawing", posted(answers.drawing), methods=["POST"]),
        Route("/health", fixed('{"status": "ok"}', _JSON)),
        Route("/status", fixed(write_json(status), _JSON, names_model=True)),
        Route("/version", fixed(write_json(version), _JSON)),
        Route("/", fixed(try_it.page(parser, name), "text/html", names_model=True)),
        Route("/page.js", fixed(try_it.script(), "text/javascript")),
        Route("/page.css", fixed(try_it.style(), "text/css")),
    ]
    return Starlette(routes=routes, exception_handlers={HTTPException: _fault, InputError: _fault})


def _host_name(request: Request) -> str:
    host = request.headers.get("host", "localhost").lower()
    return host[1:].partition("]")[0] if host.startswith("[") else host.partition(":")[0]


def _json(content: str, status: int = 200) -> Response:
    return Response(content.encode(errors="backslashreplace"), status, _HEADERS, _JSON)


async def _fault(request: Request, error: Exception) -> Response:
    if not isinstance(error, HTTPException):
        return _json(write_json({"error": str(error)}), 400)
    response = _json(write_json({"error": error.detail}), error.status_code)
    response.headers.update(error.headers or {})
    return response
