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

from ..session.annotators import Claims, as_annotator
from ..session.answers import MAX_NAME, Answers
from ..session.open_session import OpenSession
from .actions import checked_key, record
from .bulk import Selection, Selections, bulk_step
from .exports import export
from .pictures import SIDES, Pictures
from .refitter import N_SUGGESTIONS, Refitter, Snapshot
from .selection import Filter, Selector, rows_of_list, visible
from .views import Cards, overview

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
GRID_ROWS = 60  # And how much of a selection.
MAX_DIGITS = 12  # Of a number in a request.


def _json(value: Any) -> Response:
    return Response(json.dumps(value), media_type="application/json")


def _with_names(answers: Answers, **reply: Any) -> Response:
    """Cards give classes by number. ``steps`` lets the page tell that a card is out of date."""
    return _json(reply | {"names": list(map(str, answers.names)), "steps": answers.n_steps})


def _number(request: Request, name: str) -> int:
    if not (text := request.query_params.get(name, "0")).isdecimal() or len(text) > MAX_DIGITS:
        raise ValueError(f"{name} must be a whole number.")
    return int(text)


class _Views:
    """What serves one revision of the session's rows."""

    def __init__(self, session: OpenSession) -> None:
        self.session, self.pictures = session, Pictures(session)
        self.cards, self.selector = Cards(session, self.pictures), Selector(session)


class Api:
    """A method for each route. Starlette runs those that are not ``async`` in threads."""

    def __init__(self, refitter: Refitter, annotator: str) -> None:
        self._refitter, self._usual_annotator = refitter, annotator
        self._views, self._selections = _Views(refitter.session), Selections()
        self._files = {file.name: file for file in (files(__package__) / "page").iterdir()}

    def _now(self) -> tuple[_Views, Snapshot, Answers]:
        """Each request takes these once, so that they all speak of the same rows."""
        latest, views = self._refitter.snapshot, self._views
        if views.session is not latest.session:
            self._views = views = _Views(latest.session)
        return views, latest, latest.session.answers()

    def _annotator(self, request: Request) -> str:
        return as_annotator(request.query_params.get("by") or self._usual_annotator)

    def file(self, request: Request) -> Response:
        name = request.path_params.get("name", "index.html")
        if name not in self._files or Path(name).suffix not in TYPES:
            raise HTTPException(404)
        return Response(self._files[name].read_bytes(), media_type=TYPES[Path(name).suffix])

    def session(self, request: Request) -> Response:
        file, data = (session := self._refitter.session).file, session.data
        about = {"identity": file.identity, "name": file.path.name, "maxName": MAX_NAME}
        about |= {"annotator": self._usual_annotator, "mark": session.mark}
        return _json(about | {"hasModel": data.features is not None})

    def place(self, request: Request) -> Response:
        """Where a reloaded page goes on: the row that was on the screen, and the steps to undo.

        A suggestion comes back only if it is still open, but a ``deliberate`` choice always does.
        """
        (views, latest, answers), annotator = self._now(), self._annotator(request)
        row, deliberate = Claims(latest.session.file, annotator).place()
        is_known = row is not None and row < answers.given.size
        rows = (
            [row] if row is not None and is_known and (deliberate or answers.is_open[row]) else []
        )
        steps = latest.session.undoable(annotator)[-RECENT_STEPS:]
        steps = [step for step in steps if step.answers and step.answers[0][0] < answers.given.size]
        cards = views.cards.full([*rows, *(step.answers[0][0] for step in steps)], answers, latest)
        recent = [
            {"key": step.key, "card": card, "size": len(step.answers), "kind": step.kind}
            for step, card in zip(steps, cards[len(rows) :], strict=True)
        ]
        shown, keys = cards[0] if rows else None, latest.session.keys(answers)
        return _with_names(answers, card=shown, deliberate=deliberate, recent=recent, keys=keys)

    def snapshot(self, request: Request) -> Response:
        self._refitter.attend(self._annotator(request))
        latest = self._refitter.after(_number(request, "after"), LONG_POLL_SECONDS)
        return _json(overview(latest, latest.fit_version != _number(request, "fit")))

    def queue(self, request: Request) -> Response:
        """The rows to label next. If typing has used up the suggestions, other rows fill in."""
        (views, latest, answers), annotator = self._now(), self._annotator(request)
        rows, queue = latest.suggestions.get(annotator), np.empty(0, np.intp)
        is_open = (answers.checked if latest.proof else answers).is_open
        if rows is not None:
            queue = rows[is_open[rows]]
        if rows is not None and latest.proof is None and queue.size < N_SUGGESTIONS:
            # A proof has no use for just any row.
            queue = latest.session.filled_up(queue, N_SUGGESTIONS, answers, annotator)
        cards = views.cards.full(queue.tolist(), answers, latest)
        return _with_names(answers, cards=cards, finished=not is_open.any())

    def row(self, request: Request) -> Response:
        views, latest, answers = self._now()
        return _with_names(
            answers, card=views.cards.full([_row(request, latest)], answers, latest)[0]
        )

    def reasons(self, request: Request) -> Response:
        views, latest, answers = self._now()
        return _with_names(answers, **views.cards.reasons(_row(request, latest), answers, latest))

    def rows(self, request: Request) -> Response:
        (views, latest, answers), query = self._now(), request.query_params
        rows = rows_of_list(query.get("list", "all"), latest, answers)
        rows = views.selector.search(query.get("text", ""), rows)
        shown = rows[_number(request, "start") :][:PAGE_ROWS].tolist()
        return _with_names(answers, cards=views.cards.full(shown, answers, latest), total=rows.size)

    def select(self, request: Request, body: Any) -> Response:
        views, latest, answers = self._now()
        try:
            rows = views.selector.select(Filter(**body), latest, answers)
        except (TypeError, AttributeError):
            raise ValueError("the request must hold a filter.") from None
        labels = visible(latest.guesses or latest.session.guesses(answers, None), answers)
        name = self._selections.keep(Selection(rows, labels, answers, latest))
        sizes = labels.of_rows(rows).counts(len(answers.names)).tolist()
        return _with_names(answers, selection=name, total=rows.size, sizes=sizes)

    def selection(self, request: Request) -> Response:
        rows, _, answers, latest = self._selections[request.path_params["name"]]
        shown = rows[_number(request, "start") :][:GRID_ROWS].tolist()
        return _with_names(answers, cards=self._now()[0].cards.brief(shown, answers, latest))

    def bulk(self, request: Request, body: Any) -> Response:
        """``rows`` are the ticked ones, or with ``all`` those that are not."""
        match body:
            case {"selection": str(name), "all": bool(takes_all), "rows": list(marked)}:
                selection, session = self._selections[name], self._refitter.session
            case _:
                raise ValueError("the request must hold a selection and its rows.")
        is_marked = np.isin(selection.rows, [row for row in marked if type(row) is int])
        rows, key = selection.rows[is_marked != takes_all], checked_key(body.get("key"))
        step = bulk_step(session, key, selection, rows, body.get("label"))
        session.file.write([step._replace(annotator=self._annotator(request))] * bool(step.answers))
        self._refitter.wake()
        return _json({"size": len(step.answers), "steps": session.answers().n_steps})

    def map(self, request: Request) -> Response:
        if (points := self._refitter.snapshot.map_points) is None:
            raise HTTPException(404)
        data = np.rint(points * np.iinfo(np.uint16).max).astype("<u2").tobytes()
        return Response(data, media_type="application/octet-stream")

    def picture(self, request: Request) -> Response:
        if (size := request.path_params["size"]) not in SIDES:
            raise HTTPException(404)
        views, latest, _ = self._now()
        data, kind = views.pictures.encoded(_row(request, latest), size)
        return Response(data, media_type=kind, headers={"Cache-Control": "private, max-age=600"})

    def export(self, request: Request) -> Response:
        session, name = self._refitter.session, request.path_params["name"]
        data = export(session, name, float(request.query_params.get("least", "0")))
        saved_as = quote(f"{session.file.path.stem}.{name}", errors="replace")
        headers = {"Content-Disposition": f"attachment; filename*=UTF-8''{saved_as}"}
        return Response(data, media_type="application/octet-stream", headers=headers)

    def actions(self, request: Request, body: Any) -> Response:
        refused = record(session := self._refitter.session, body, self._annotator(request))
        self._refitter.wake()
        return _json({"refused": refused, "steps": session.answers().n_steps})

    def target(self, request: Request, body: Any) -> Response:
        if not isinstance(body, dict):
            raise ValueError("the request must hold an accuracy.")
        self._refitter.session.set_target(body.get("accuracy"))
        self._refitter.wake()
        return _json({})


def _row(request: Request, latest: Snapshot) -> int:
    if (row := request.path_params["row"]) >= latest.session.ids.size:
        raise HTTPException(404)
    return row


def _post(path: str, answer: Callable[[Request, Any], Response]) -> Route:
    async def endpoint(request: Request) -> Response:
        return await run_in_threadpool(answer, request, json.loads(await request.body()))

    return Route(path, endpoint, methods=["POST"])


def _refusing(status: int) -> Callable[[Request, Exception], Response]:
    return lambda _, error: PlainTextResponse(str(error).encode(errors="replace"), status)


def application(refitter: Refitter, annotator: str) -> Starlette:
    api = Api(refitter, annotator)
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
        Route("/api/selections/{name}", api.selection),
        _post("/api/select", api.select),
        _post("/api/bulk", api.bulk),
        _post("/api/actions", api.actions),
        _post("/api/target", api.target),
    ]
    # A request may be at fault, as with JSON that is nested too deeply, or else the disk may be.
    errors = {ValueError: _refusing(400), RecursionError: _refusing(400), OSError: _refusing(503)}
    return Starlette(routes=routes, exception_handlers=errors)
