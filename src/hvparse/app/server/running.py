"""Running the application under uvicorn, so that no stalled client can hold it up."""

import asyncio
import socket
from typing import Any

import uvicorn
from starlette.applications import Starlette
from uvicorn.protocols.http.httptools_impl import HttpToolsProtocol

_GRACE = 4  # Seconds that requests under way have to finish, once the server is told to stop.


def run(app: Starlette, listener: socket.socket, timeout: float) -> None:
    """Serve until SIGTERM or Ctrl-C."""

    class Protocol(HttpToolsProtocol):
        """uvicorn waits for ever for a request's headers, and for a reply to be read."""

        def connection_made(self, transport: Any) -> None:
            super().connection_made(transport)
            self._deadline: asyncio.TimerHandle = self.loop.call_later(timeout, self._drop_if_idle)

        def on_response_complete(self) -> None:
            self._deadline.cancel()
            self._deadline = self.loop.call_later(timeout, self._drop_if_idle)
            super().on_response_complete()

        def connection_lost(self, exc: Exception | None) -> None:
            self._deadline.cancel()
            super().connection_lost(exc)

        def shutdown(self) -> None:
            self.loop.call_later(_GRACE, self.transport.abort)
            super().shutdown()

        def _drop_if_idle(self) -> None:
            """A request under way is left alone: the application times its body."""
            if self.cycle is None or self.cycle.response_complete or self.flow.write_paused:
                self.transport.abort()

    config = uvicorn.Config(
        app,
        http=Protocol,
        ws="none",
        log_level="warning",
        access_log=False,
        server_header=False,
        timeout_graceful_shutdown=_GRACE + 2,
    )
    uvicorn.Server(config).run([listener])
