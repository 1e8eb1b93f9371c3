"""Runs the page's server on the loopback address until it is interrupted."""

import socket
from contextlib import suppress
from typing import Self

import uvicorn

from .._base.messages import Argument, Message
from .._base.runtime import serial_blas
from ..session.open_session import OpenSession
from .app import application
from .guard import Guard, Tokens
from .refitter import Refitter

HOST = "127.0.0.1"
SHUTDOWN_SECONDS = 5  # A judgement: how long running requests may take to finish after Ctrl-C.


class Listener:
    """Takes a requested port at once, so that a busy one is refused before any data is read."""

    def __init__(self, port: int | None) -> None:
        try:
            self._socket = None if port is None else socket.create_server((HOST, port))
        except OSError as error:
            cure = Message("Choose another ", Argument("port"), ", or leave it out.")
            reason = (error.strerror or "").partition(" (")[0]
            raise OSError(Message(f"cannot listen on port {port}: {reason}. ", cure)) from None

    def bound(self, last_port: int | None) -> socket.socket:
        """With no port requested it tries the last one, where a page that is still open looks."""
        with suppress(OSError):
            self._socket = self._socket or socket.create_server((HOST, last_port or 0))
        self._socket = self._socket or socket.create_server((HOST, 0))
        # asyncio sets this only on sockets that it made. Without it an answer can wait for 40 ms.
        self._socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        return self._socket

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self._socket is not None:
            self._socket.close()


class Server(uvicorn.Server):
    """A browser may connect to ``address`` at once, and is answered when the server runs."""

    def __init__(self, session: OpenSession, listener: Listener, annotator: str) -> None:
        self._socket = listener.bound(session.file.note("port"))
        self._refitter = Refitter(session, annotator)
        port, tokens = self._socket.getsockname()[1], Tokens(session.file)
        # This also refuses a session that cannot be written, before anyone labels in it.
        session.file.write(port=port, tokens=tokens.stored)
        self.address = f"http://{HOST}:{port}/{tokens.fresh}/"
        app = Guard(application(self._refitter, annotator), port, tokens)
        # An access log would show the token. There is no proxy, so headers that claim one are lies.
        config = uvicorn.Config(
            app,
            log_config=None,
            access_log=False,
            proxy_headers=False,
            lifespan="off",
            ws="none",
            timeout_graceful_shutdown=SHUTDOWN_SECONDS,
        )
        super().__init__(config)

    def run_until_stopped(self) -> None:
        # BLAS is limited once for all threads, which would otherwise undo one another's limits.
        with serial_blas(), self._refitter:
            self.run([self._socket])

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        self._refitter.stop()  # This ends the requests that wait for a snapshot.
        await super().shutdown(sockets)
