"""Answers the page's requests: for its files, for what it shows, and to record its actions."""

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
from ..session.history import MAX_NAME, Answers, as_label
from ..session.open_session import OpenSession, fill_up
from ..storage.sessions import Step
from .exports import export
from .pictures import SIDES, Pictures
from .refitter import N_SUGGESTIONS, Refitter
from .views import Card, Cards, overview, rows_of_list

# These are spelt out, since on Windows Python's own table may call JavaScript plain text.
TYPES = {
    ".html": "text/html",
    ".css": "text/css",
    ".js": "text/javascript",
    ".svg": "image/svg+xml",
}
# The other constants are judgements.
LONG_POLL_SECONDS = 10.0  # How long a request waits for a new snapshot.
PAGE_ROWS, RECENT_STEPS = 40, 20  # How much of a list, and of the steps to undo, a reply holds.
MAX_SEARCH, MAX_KEY, MAX_DIGITS = 200, 64, 12  # The most characters of values in a request.


def _json(value: Any) -> Response:
    return Response(json.dumps(value), media_type="application/json")


def _with_names(answers: Answers, **reply: Any) -> Response:
    """Cards give classes by number. ``steps`` lets the page tell that a card is out of date."""
    return _json(reply | {"names": list(map(str, answers.names)), "steps": answers.n_steps})


def _number(request: Request, name: str) -> int:
    if not (text := request.query_params.get(name, "0")).isdecimal() or len(text) > MAX_DIGITS:
        raise ValueError(f"{name} must be a whole number.")
    return int(text)


class Api:
    """A method for each route. Starlette runs those that are not ``async`` in threads."""

    def __init__(self, refitter: Refitter) -> None:
        self._refitter, self._session = refitter, refitter.session
        self._pictures = Pictures(self._session)
        self._cards = Cards(self._session, self._pictures)
        self._files = {file.name: file for file in (files(__package__) / "page").iterdir()}

    def file(self, request: Request) -> Response:
        name = request.path_params.get("name", "index.html")
        if name not in self._files or Path(name).suffix not in TYPES:
            raise HTTPException(404)
        return Response(self._files[name].read_bytes(), media_type=TYPES[Path(name).suffix])

    def session(self, request: Request) -> Response:
        file, data = self._session.file, self._session.data
        about = {"identity": file.identity, "name": file.path.name, "rows": data.ids.size}
        return _json(about | {"hasModel": data.features is not None, "maxName": MAX_NAME})

    def place(self, request: Request) -> Response:
        """Where a reloaded page goes on: the row that was on the screen, and the steps to undo.

        A suggestion comes back only if it is still open, but a ``deliberate`` choice always does.
        """
        session, latest = self._session, self._refitter.snapshot
        answers, place = session.answers(), session.file.note("place") or {}
        row, deliberate = place.get("row"), place.get("deliberate", False)
        rows = [] if row is None or not (deliberate or answers.is_open[row]) else [row]
        steps = [step for step in session.undoable()[-RECENT_STEPS:] if step.answers]
        cards = self._cards.full([*rows, *(step.answers[0][0] for step in steps)], answers, latest)
        recent = [
            {"key": step.key, "card": card, "size": len(step.answers)}
            for step, card in zip(steps, cards[len(rows) :], strict=True)
        ]
        shown = cards[0] if rows else None
        return _with_names(answers, card=shown, deliberate=deliberate, recent=recent)

    def snapshot(self, request: Request) -> Response:
        latest = self._refitter.after(_number(request, "after"), LONG_POLL_SECONDS)
        return _json(overview(self._session, latest, latest.fit_version != _number(request, "fit")))

    def queue(self, request: Request) -> Response:
        """The rows to label next. If typing has used up the suggestions, other rows fill in."""
        latest, answers = self._refitter.snapshot, self._session.answers()
        rows, is_open = latest.suggestions, answers.is_open
        queue = [] if rows is None else rows[is_open[rows]].tolist()
        if rows is not None and latest.proof is None:  # A proof has no use for just any row.
            queue = fill_up(rows, N_SUGGESTIONS, is_open).tolist()
        cards = self._cards.full(queue, answers, latest)
        return _with_names(answers, cards=cards, finished=not is_open.any())

    def row(self, request: Request) -> Response:
        row, answers = self._row(request), self._session.answers()
        return _with_names(answers, card=self._with_doubts([row], answers)[0])

    def reasons(self, request: Request) -> Response:
        row, latest, answers = self._row(request), self._refitter.snapshot, self._session.answers()
        return _with_names(answers, cards=self._cards.reasons(row, answers, latest))

    def rows(self, request: Request) -> Response:
        answers, query = self._session.answers(), request.query_params
        rows = rows_of_list(query.get("list", "all"), self._refitter.snapshot, answers)
        if len(text := query.get("text", "")) > MAX_SEARCH:
            raise ValueError(f"a search may have {MAX_SEARCH} characters at most.")
        rows = rows[self._cards.search(text)[rows]] if text.strip() else rows
        cards = self._with_doubts(rows[_number(request, "start") :][:PAGE_ROWS].tolist(), answers)
        return _with_names(answers, cards=cards, total=rows.size)

    def map(self, request: Request) -> Response:
        if (points := self._refitter.snapshot.map_points) is None:
            raise HTTPException(404)
        data = np.rint(points * np.iinfo(np.uint16).max).astype("<u2").tobytes()
        return Response(data, media_type="application/octet-stream")

    def picture(self, request: Request) -> Response:
        if (size := request.path_params["size"]) not in SIDES:
            raise HTTPException(404)
        data, kind = self._pictures.encoded(self._row(request), size)
        return Response(data, media_type=kind, headers={"Cache-Control": "private, max-age=600"})

    def export(self, request: Request) -> Response:
        data = export(self._session, name := request.path_params["name"])
        saved_as = quote(f"{self._session.file.path.stem}.{name}", errors="replace")
        headers = {"Content-Disposition": f"attachment; filename*=UTF-8''{saved_as}"}
        return Response(data, media_type="application/octet-stream", headers=headers)

    async def actions(self, request: Request) -> Response:
        def write(body: bytes) -> dict[str, Any]:
            refused = _record(self._session, json.loads(body))
            self._refitter.wake()
            return {"refused": refused, "steps": self._session.answers().n_steps}

        return _json(await run_in_threadpool(write, await request.body()))

    async def target(self, request: Request) -> Response:
        if not isinstance(body := json.loads(await request.body()), dict):
            raise ValueError("the request must hold an accuracy.")
        await run_in_threadpool(self._session.proof.set_target, body.get("accuracy"))
        self._refitter.wake()
        return _json({})

    def _row(self, request: Request) -> int:
        if (row := request.path_params["row"]) >= self._session.ids.size:
            raise HTTPException(404)
        return row

    def _with_doubts(self, rows: list[int], answers: Answers) -> list[Card]:
        """Cards that also say, of a doubtful label, which class the other labels favour."""
        latest = self._refitter.snapshot
        cards = self._cards.full(rows, answers, latest)
        return [card | {"favoured": latest.doubtful.get(card["row"], BLANK)} for card in cards]


def _record(session: OpenSession, body: Any) -> dict[str, str]:
    """Writes the valid actions and the row on the screen. Returns why others failed, by key."""
    if not isinstance(body, dict) or not isinstance(actions := body.get("actions"), list):
        raise ValueError("the request must hold a list of actions.")
    shown, steps, refused = body.get("row"), list[Step](), {}
    row = None if shown is None else _checked_row(session, shown)
    for action in actions:
        key = _checked_key(action.get("key") if isinstance(action, dict) else None)
        try:
            if action.get("kind") == "rename":  # It must also cover the labels sent just before it.
                session.file.write(steps)
            steps.append(_step(session, key, action))
        except ValueError as error:
            refused[key] = str(error)
    session.file.write(steps, place={"row": row, "deliberate": bool(body.get("deliberate"))})
    return refused


def _step(session: OpenSession, key: str, action: dict[str, Any]) -> Step:
    match action:
        case {"kind": "label", "row": row, "label": str() | None as label}:
            row = _checked_row(session, row)
            return Step(key, "label", [(row, as_label(label, session.ids.item(row)))])
        case {"kind": "skip", "row": row}:
            return Step(key, "skip", [(_checked_row(session, row), None)])
        case {"kind": "undo", "target": target}:
            return Step(key, "undo", [], _checked_key(target))
        case {"kind": "rename", "old": str(old), "label": str(new)} if new.strip():
            answers, renamed = session.answers(), as_label(new, old)
            numbers = [number for number, name in enumerate(answers.names) if str(name) == old]
            rows = np.flatnonzero(np.isin(answers.given, numbers)).tolist()
            return Step(key, "rename", [(row, renamed) for row in rows], json.dumps([old, renamed]))
    raise ValueError("it is no label, skip, undo or renaming.")


def _checked_key(value: Any) -> str:
    if not (isinstance(value, str) and value.isascii() and 0 < len(value) <= MAX_KEY):
        raise ValueError(f"each action needs a key of up to {MAX_KEY} ASCII characters.")
    return value


def _checked_row(session: OpenSession, value: Any) -> int:
    if type(value) is not int or not 0 <= value < session.ids.size:
        raise ValueError(f"there is no row {str(value)[:40]}.")
    return value


def _refusing(status: int) -> Callable[[Request, Exception], Response]:
    return lambda _, error: PlainTextResponse(str(error).encode(errors="replace"), status)


def application(refitter: Refitter) -> Starlette:
    api = Api(refitter)
    routes = [
        Route("/", api.file),
        Route("/{name}", api.file),
        Route("/api/session", api.session),
        Route("/api/place", api.place),
        Route("/api/snapshot", api.snapshot),
        Route("/api/queue", api.queue),
        Route("/api/rows", api.rows),
        Route("/api/rows/{row:int}", api.row),
        Route("/api/rows/{row:int}/reasons", api.reasons),
        Route("/api/rows/{row:int}/picture/{size}", api.picture),
        Route("/api/map", api.map),
        Route("/api/export/{name}", api.export),
        Route("/api/actions", api.actions, methods=["POST"]),
        Route("/api/target", api.target, methods=["POST"]),
    ]
    # A request may be at fault, as with JSON that is nested too deeply, or else the disk may be.
    errors = {ValueError: _refusing(400), RecursionError: _refusing(400), OSError: _refusing(503)}
    return Starlette(routes=routes, exception_handlers=errors)
