"""The page's files, and the requests that it makes."""

import json
from collections.abc import Callable
from importlib.resources import files
from pathlib import Path
from typing import Any
from urllib.parse import quote

import numpy as np
from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import PlainTextResponse, Response
from starlette.routing import Route

from ..methods.problem import BLANK
from ..session.history import MAX_NAME, Answers
from ..session.work import filled
from .actions import record
from .cards import Cards
from .exports import export
from .follower import AHEAD, Follower
from .overview import listed, overview
from .pictures import SIDES, Pictures

# By suffix, since on Windows the registry may call a module plain text.
TYPES = {
    ".html": "text/html",
    ".css": "text/css",
    ".js": "text/javascript",
    ".svg": "image/svg+xml",
}
PATIENCE = 10.0  # seconds that a request for news waits
PAGE, RECENT = 40, 20  # rows of a list, and steps that can be undone without asking again
MAX_SEARCH = 200  # characters


def _json(value: Any) -> Response:
    return Response(json.dumps(value), media_type="application/json")


def _number(request: Request, name: str) -> int:
    if not (text := request.query_params.get(name, "0")).isdecimal() or len(text) > 12:
        raise ValueError(f"{name} must be a whole number.")
    return int(text)


class Api:
    """Starlette runs each plain method in a thread."""

    def __init__(self, follower: Follower) -> None:
        self._follower, self._work = follower, follower.work
        self._pictures = Pictures(self._work)
        self._cards = Cards(self._work, self._pictures)
        self._files = {own.name: own for own in (files(__package__) / "page").iterdir()}

    def file(self, request: Request) -> Response:
        name = request.path_params.get("name", "index.html")
        if name not in self._files or Path(name).suffix not in TYPES:
            raise HTTPException(404)
        return Response(self._files[name].read_bytes(), media_type=TYPES[Path(name).suffix])

    def session(self, request: Request) -> Response:
        project, material = self._work.project, self._work.material
        about = {"identity": project.identity, "name": project.path.name, "rows": material.ids.size}
        return _json(about | {"hasModel": material.features is not None, "maxName": MAX_NAME})

    def place(self, request: Request) -> Response:
        """The row that was on the screen, and the last steps with their rows."""
        work, fit = self._work, self._follower.news.fit
        answers, place = work.answers(), work.project.note("place") or {}
        row, deliberate = place.get("row"), place.get("deliberate", False)
        rows = [] if row is None or not (deliberate or answers.open[row]) else [row]
        steps = [step for step in work.undoable()[-RECENT:] if step.answers]
        cards = self._cards.full([*rows, *(step.answers[0][0] for step in steps)], answers, fit)
        recent = [
            {"key": step.key, "card": card, "size": len(step.answers)}
            for step, card in zip(steps, cards[len(rows) :], strict=True)
        ]
        found = {"card": cards[0] if rows else None, "deliberate": deliberate, "recent": recent}
        return self._about_rows(answers, found)

    def news(self, request: Request) -> Response:
        news = self._follower.after(_number(request, "after"), PATIENCE)
        return _json(overview(self._work, news, news.fit_serial != _number(request, "fit")))

    def queue(self, request: Request) -> Response:
        """If typing has outrun the plan, other rows fill in."""
        news, answers = self._follower.news, self._work.answers()
        rows = [] if news.plan is None else filled(news.plan, AHEAD, answers.open).tolist()
        cards = self._cards.full(rows, answers, news.fit)
        return self._about_rows(answers, {"cards": cards, "finished": not answers.open.any()})

    def row(self, request: Request) -> Response:
        row, news, answers = self._row(request), self._follower.news, self._work.answers()
        (card,) = self._cards.full([row], answers, news.fit)
        return self._about_rows(answers, {"card": card | {"said": news.doubtful.get(row, BLANK)}})

    def reasons(self, request: Request) -> Response:
        row, fit, answers = self._row(request), self._follower.news.fit, self._work.answers()
        return self._about_rows(answers, {"cards": self._cards.reasons(row, answers, fit)})

    def rows(self, request: Request) -> Response:
        news, answers, asked = self._follower.news, self._work.answers(), request.query_params
        rows, start = listed(asked.get("list", "all"), news, answers), _number(request, "start")
        if len(text := asked.get("text", "")) > MAX_SEARCH:
            raise ValueError(f"a search may have {MAX_SEARCH} characters at most.")
        rows = rows[self._cards.holding(text)[rows]] if text.strip() else rows
        cards = self._cards.full(rows[start : start + PAGE].tolist(), answers, news.fit)
        cards = [card | {"said": news.doubtful.get(card["row"], BLANK)} for card in cards]
        return self._about_rows(answers, {"cards": cards, "total": rows.size})

    def map(self, request: Request) -> Response:
        if (places := self._follower.news.places) is None:
            raise HTTPException(404)
        data = np.rint(places * 65535).astype("<u2").tobytes()
        return Response(data, media_type="application/octet-stream")

    def picture(self, request: Request) -> Response:
        if (size := request.path_params["size"]) not in SIDES:
            raise HTTPException(404)
        data, kind = self._pictures.encoded(self._row(request), size)
        return Response(data, media_type=kind, headers={"Cache-Control": "private, max-age=600"})

    def export(self, request: Request) -> Response:
        data = export(self._work, name := request.path_params["name"])
        saved_as = quote(f"{self._work.project.path.stem}.{name}", errors="replace")
        headers = {"Content-Disposition": f"attachment; filename*=UTF-8''{saved_as}"}
        return Response(data, media_type="application/octet-stream", headers=headers)

    async def actions(self, request: Request) -> Response:
        def write(body: bytes) -> dict[str, Any]:
            refused = record(self._work, json.loads(body))
            self._follower.wake()
            return {"refused": refused, "steps": self._work.answers().n_steps}

        return _json(await run_in_threadpool(write, await request.body()))

    def _row(self, request: Request) -> int:
        if (row := request.path_params["row"]) >= self._work.ids.size:
            raise HTTPException(404)
        return row

    def _about_rows(self, answers: Answers, found: dict[str, Any]) -> Response:
        """Cards give classes by number, and the page must know how recent they are."""
        return _json(found | {"names": list(map(str, answers.names)), "steps": answers.n_steps})


def _refusing(status: int) -> Callable[[Request, Exception], Response]:
    return lambda _, error: PlainTextResponse(str(error).encode(errors="replace"), status)


def application(follower: Follower) -> Starlette:
    api = Api(follower)
    routes = [
        Route("/", api.file),
        Route("/{name}", api.file),
        Route("/api/session", api.session),
        Route("/api/place", api.place),
        Route("/api/news", api.news),
        Route("/api/queue", api.queue),
        Route("/api/rows", api.rows),
        Route("/api/rows/{row:int}", api.row),
        Route("/api/rows/{row:int}/reasons", api.reasons),
        Route("/api/rows/{row:int}/picture/{size}", api.picture),
        Route("/api/map", api.map),
        Route("/api/export/{name}", api.export),
        Route("/api/actions", api.actions, methods=["POST"]),
    ]
    # The page sends an action again after a 503, and never after a 400.
    errors = {ValueError: _refusing(400), RecursionError: _refusing(400), OSError: _refusing(503)}
    return Starlette(routes=routes, exception_handlers=errors)
