"""Lets in only the page itself: no other site, and no other user of this machine."""

import hashlib
import os
import secrets
import time

from starlette.datastructures import Headers, MutableHeaders
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from ..storage.sessions import Project

MAX_REQUEST = 2**20  # bytes of a body
LIFETIME = 24 * 3600.0  # seconds from a token's making, in which a restarted server still takes it
HEADERS = {
    "Content-Security-Policy": "default-src 'self'; base-uri 'none'; form-action 'none'; "
    "frame-ancestors 'none'; require-trusted-types-for 'script'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}


class Tokens:
    """A fresh one, and those of recent starts, so that an open page outlives a restart.

    The file holds only digests. They cover its path, so a copy of it takes none of them.
    """

    def __init__(self, project: Project) -> None:
        self.fresh, self._salt, now = (
            secrets.token_urlsafe(24),
            os.fsencode(project.path),
            time.time(),
        )
        earlier: dict[str, float] = project.note("tokens") or {}
        self.stored = {
            digest: made for digest, made in earlier.items() if 0 <= now - made < LIFETIME
        }
        self.stored[self._digest(self.fresh)] = now

    def __contains__(self, token: str) -> bool:
        return self._digest(token) in self.stored

    def _digest(self, token: str) -> str:
        return hashlib.sha256(self._salt + b"\0" + token.encode(errors="replace")).hexdigest()


class Guard:
    """The token is the first part of each path. A cookie would also go to other ports."""

    def __init__(self, app: ASGIApp, port: int, tokens: Tokens) -> None:
        self._app, self._tokens = app, tokens
        ending = "" if port == 80 else f":{port}"
        self._hosts = {f"127.0.0.1{ending}", f"localhost{ending}"}

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                headers.update(HEADERS)
                headers.setdefault("Cache-Control", "no-store")
            await send(message)

        token = scope["path"].removeprefix("/").partition("/")[0]
        app = self._refusal(Headers(scope=scope), token) or self._app
        await app({**scope, "root_path": f"/{token}"}, receive, with_headers)

    def _refusal(self, headers: Headers, token: str) -> PlainTextResponse | None:
        host, size = headers.get("host"), headers.get("content-length", "0")
        if host not in self._hosts or headers.get("origin", f"http://{host}") != f"http://{host}":
            return PlainTextResponse("This server answers only its own page.", 403)
        if token not in self._tokens:
            return PlainTextResponse("Open the whole address that tugofwar review printed.", 403)
        if "transfer-encoding" in headers:
            return PlainTextResponse("A request must state its length.", 411)
        if not size.isdecimal() or int(size) > MAX_REQUEST:
            return PlainTextResponse(f"A request may hold {MAX_REQUEST:,} bytes at most.", 413)
        return None
