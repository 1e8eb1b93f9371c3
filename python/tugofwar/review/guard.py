"""Lets in only the page itself: no other site, and no other user of this machine."""

import hashlib
import os
import secrets
import time

from starlette.datastructures import Headers, MutableHeaders
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from ..storage.sessions import SessionFile

# Judgements: the most bytes in a request, and the seconds for which a token outlives a restart.
MAX_REQUEST, LIFETIME = 2**20, 24 * 3600.0
TOKEN_BYTES = 24  # A judgement too: 192 random bits are far past guessing.
HEADERS = {
    "Content-Security-Policy": "default-src 'self'; base-uri 'none'; form-action 'none'; "
    "frame-ancestors 'none'; require-trusted-types-for 'script'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}


class Tokens:
    """The secrets that admit a page: a fresh one, and recent ones for pages that are still open.

    The session stores only their digests. Those include its path, so a copy accepts none of them.
    """

    def __init__(self, file: SessionFile) -> None:
        self.fresh, self._salt = secrets.token_urlsafe(TOKEN_BYTES), os.fsencode(file.path)
        earlier, now = (file.note("tokens") or {}).items(), time.time()
        self.stored = {digest: made for digest, made in earlier if 0 <= now - made < LIFETIME}
        self.stored[self._digest(self.fresh)] = now

    def __contains__(self, token: str) -> bool:
        return self._digest(token) in self.stored

    def _digest(self, token: str) -> str:
        return hashlib.sha256(self._salt + b"\0" + token.encode(errors="replace")).hexdigest()


class Guard:
    """Expects a token at the start of each path, since a cookie would go to other ports too."""

    def __init__(self, app: ASGIApp, port: int, tokens: Tokens) -> None:
        self._app, self._tokens = app, tokens
        ending = "" if port == 80 else f":{port}"  # Browsers leave out the default port.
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
