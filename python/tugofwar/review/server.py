"""Runs the page's server on the loopback address until it is interrupted."""

import socket
from collections.abc import Callable
from contextlib import suppress
from typing import Self

import uvicorn

from .._base.messages import Argument, Message
from .._base.runtime import serial_blas
from ..session.work import Work
from .app import application
from .follower import Follower
from .guard import Guard, Tokens

HOST = "127.0.0.1"


class Listener:
    """A port that is asked for is taken at once, so that a busy one is refused before any work."""

    def __init__(self, port: int | None) -> None:
        try:
            self._socket = None if port is None else socket.create_server((HOST, port))
        except OSError as error:
            cure = Message("Choose another ", Argument("port"), ", or leave it out.")
            reason = (error.strerror or "").partition(" (")[0]
            raise OSError(Message(f"cannot listen on port {port}: {reason}. ", cure)) from None

    def bound(self, last_port: int | None) -> socket.socket:
        """By default on the session's last port, where a page that was left open finds it."""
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
    def __init__(self, work: Work, listener: Listener) -> None:
        self._socket, self._follower = listener.bound(work.project.note("port")), Follower(work)
        port, tokens = self._socket.getsockname()[1], Tokens(work.project)
        # This also refuses a session that cannot be written, before anyone labels in it.
        work.project.write(port=port, tokens=tokens.stored)
        self.address = f"http://{HOST}:{port}/{tokens.fresh}/"
        app = Guard(application(self._follower), port, tokens)
        # The log would show the token. No proxy stands before us, whatever a header says.
        config = uvicorn.Config(
            app,
            log_config=None,
            access_log=False,
            proxy_headers=False,
            lifespan="off",
            ws="none",
            timeout_graceful_shutdown=5,
        )
        super().__init__(config)

    def run_until_stopped(self) -> None:
        # Threads that each set and restore the limit would undo one another's.
        with serial_blas(), self._follower:
            self.run([self._socket])

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        self._follower.stop()  # which ends the requests that wait for news
        await super().shutdown(sockets)


def serve(work: Work, listener: Listener, announce: Callable[[str], None]) -> None:
    """``announce`` gets the address, once a browser may connect."""
    server = Server(work, listener)
    announce(server.address)
    server.run_until_stopped()
