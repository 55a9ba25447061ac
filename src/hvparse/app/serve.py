"""`hvparse serve`."""

import ipaddress
import socket
from pathlib import Path

import click

from hvparse.app import options
from hvparse.app.options import MAX_BATCH, MAX_BODY, TIMEOUT
from hvparse.errors import InputError


@click.command()
@click.argument("model")
@click.option("--host", metavar="H", default="127.0.0.1", help="[default: 127.0.0.1]")
@click.option(
    "--port",
    metavar="N",
    type=click.IntRange(0, 65535),
    default=5005,
    help="0 takes any free port.  [default: 5005, as Rasa]",
)
@options.more_catalog
@click.option(
    "--min-confidence",
    metavar="P",
    type=click.FloatRange(0, 1),
    help="Refuse a text whose best meaning is less sure, unless the request gives its own.  "
    "[default: 0; in Rasa's replies, the bot's fallback threshold]",
)
@click.option(
    "--max-body",
    metavar="BYTES",
    type=click.IntRange(min=1),
    default=MAX_BODY,
    help=f"The largest request.  [default: {MAX_BODY}]",
)
@click.option(
    "--max-batch",
    metavar="N",
    type=click.IntRange(min=1),
    default=MAX_BATCH,
    help=f"The most texts in a request.  [default: {MAX_BATCH}]",
)
@click.option(
    "--timeout",
    metavar="SECONDS",
    type=click.FloatRange(0, 3600, min_open=True),
    default=TIMEOUT,
    help=f"How long a request's headers, and then its body, may take.  [default: {TIMEOUT}]",
)
@click.option(
    "--allow-host",
    metavar="NAME",
    multiple=True,
    help="On loopback, also answer requests made to this name, as from a proxy.",
)
def serve(
    model: str,
    host: str,
    port: int,
    catalog: str | None,
    min_confidence: float | None,
    max_body: int,
    max_batch: int,
    timeout: float,
    allow_host: tuple[str, ...],
) -> None:
    """Answer over HTTP: POST /parse, Rasa's POST /model/parse, GET /health, and a page at /."""
    from hvparse import api
    from hvparse.app.bulk import rasa_warnings
    from hvparse.errors import needing_extra

    with needing_extra("serve"):
        from hvparse.app.server import create_app
        from hvparse.app.server.running import run

    parser = api.load_parser(model)
    if catalog:
        parser = parser.with_catalog(catalog)
    for warning in rasa_warnings(parser):
        click.echo(f"warning: {warning}", err=True)
    with _listener(host, port) as listener:
        address, port = listener.getsockname()[:2]
        is_local = ipaddress.ip_address(address).is_loopback
        app = create_app(
            parser,
            name=Path(model).name,
            min_confidence=min_confidence,
            max_body=max_body,
            max_batch=max_batch,
            timeout=timeout,
            hosts=("localhost", host, address, *allow_host) if is_local else None,
        )
        shown = f"[{address}]" if ":" in address else address
        reach = "" if is_local else " to anyone who can reach it, with no password"
        click.echo(f"Serving {model} at http://{shown}:{port}/{reach}. Ctrl-C stops.", err=True)
        try:
            run(app, listener, timeout)
        except KeyboardInterrupt:
            click.echo("Stopped.", err=True)


def _listener(host: str, port: int) -> socket.socket:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        listener = socket.create_server((host, port), family=family)
    except OSError as error:
        cause = error.strerror or error
        raise InputError(f"cannot listen ({cause}); choose another --host or --port") from None
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener
