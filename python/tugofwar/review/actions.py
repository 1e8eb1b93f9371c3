"""Turns the page's actions into steps of the session."""

from typing import Any

from ..session.annotators import Claims, as_annotator
from ..session.answers import as_answer
from ..session.open_session import OpenSession
from ..storage import sessions
from ..storage.sessions import Step

MAX_KEY = 64  # A judgement: the most characters in an action's key.
RESENT = 1000  # A judgement: an action that is sent twice is among so many last steps.


def record(session: OpenSession, body: Any, annotator: str) -> dict[str, str]:
    """Writes the valid actions and the row on the screen. Returns why others failed, by key."""
    if not isinstance(body, dict) or not isinstance(actions := body.get("actions"), list):
        raise ValueError("the request must hold a list of actions.")
    shown, steps, refused = body.get("row"), list[Step](), {}
    row = None if shown is None else _checked_row(session, shown)
    recorded = {step.key for step in session.steps()[-RESENT:]}
    for action in actions:
        key = checked_key(action.get("key") if isinstance(action, dict) else None)
        if key in recorded:
            continue
        try:
            if action.get("kind") == "rename":  # It must also cover the labels sent just before it.
                session.file.write(steps)
            # An action may have waited in the browser since before its annotator changed.
            author = as_annotator(action.get("by") or annotator)
            steps.append(_step(session, key, action)._replace(annotator=author))
        except ValueError as error:
            refused[key] = str(error)
    with session.file.transaction(writing=True) as database:
        sessions.write(database, steps)
        Claims(session.file, annotator).set_place(database, row, bool(body.get("deliberate")))
    return refused


def _step(session: OpenSession, key: str, action: dict[str, Any]) -> Step:
    match action:
        case {"kind": "label", "row": row, "label": str() | list() | None as label}:
            row = _checked_row(session, row)
            return Step(
                key, "label", [(row, as_answer(label, session.ids.item(row), session.mark))]
            )
        case {"kind": "skip", "row": row}:
            return Step(key, "skip", [(_checked_row(session, row), None)])
        case {"kind": "undo", "target": target}:
            return Step(key, "undo", [], checked_key(target))
        case {"kind": "rename", "old": str(old), "label": str(new)} if new.strip():
            return session.renaming(key, old, new)
    raise ValueError("it is no label, skip, undo or renaming.")


def checked_key(value: Any) -> str:
    if not (isinstance(value, str) and value.isascii() and 0 < len(value) <= MAX_KEY):
        raise ValueError(f"each action needs a key of up to {MAX_KEY} ASCII characters.")
    return value


def _checked_row(session: OpenSession, value: Any) -> int:
    if type(value) is not int or not 0 <= value < session.ids.size:
        raise ValueError(f"there is no row {str(value)[:40]}.")
    return value
