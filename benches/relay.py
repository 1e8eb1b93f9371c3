"""Counts the bytes between a command and a Dask scheduler on this machine, by passing them on."""

import socket
import socketserver
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from urllib.parse import urlsplit


class Relay(socketserver.ThreadingTCPServer):
    """A command that is given ``address`` has no other way to the cluster."""

    def __init__(self, scheduler: str) -> None:
        super().__init__(("127.0.0.1", 0), _Connection)
        self.scheduler, self.sizes = urlsplit(scheduler), list[int]()
        self.address = f"tcp://127.0.0.1:{self.server_address[1]}"

    @property
    def n_bytes(self) -> int:
        """In both directions."""
        return sum(self.sizes)


class _Connection(socketserver.BaseRequestHandler):
    server: Relay

    def handle(self) -> None:
        address = self.server.scheduler
        with socket.create_connection((address.hostname, address.port or 0)) as scheduler:
            back = threading.Thread(target=self._copy, args=(scheduler, self.request))
            back.start()
            self._copy(self.request, scheduler)
            back.join()

    def _copy(self, source: socket.socket, target: socket.socket) -> None:
        with suppress(OSError):
            target.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            while data := source.recv(2**16):
                self.server.sizes.append(len(data))
                target.sendall(data)
        with suppress(OSError):
            target.shutdown(socket.SHUT_RDWR)


@contextmanager
def counting_relay(scheduler: str) -> Iterator[Relay]:
    with Relay(scheduler) as relay:
        threading.Thread(target=relay.serve_forever).start()
        try:
            yield relay
        finally:
            relay.shutdown()
