"""From what the page sends to steps of the session."""

from typing import Any

import numpy as np

from ..session.history import as_label
from ..session.work import Work
from ..storage.sessions import Step

MAX_KEY = 64  # characters


def record(work: Work, body: Any) -> dict[str, str]:
    """Writes the sound actions and the row on the screen. Says by key why others are not sound."""
    if not isinstance(body, dict) or not isinstance(actions := body.get("actions"), list):
        raise ValueError("the request must hold a list of actions.")
    shown, steps, refused = body.get("row"), list[Step](), {}
    place = None if shown is None else _row(work, shown)
    for action in actions:
        key = _key(action.get("key") if isinstance(action, dict) else None)
        try:
            if action.get("kind") == "rename":  # which must see the labels before it
                work.project.write(steps)
            steps.append(_step(work, key, action))
        except ValueError as error:
            refused[key] = str(error)
    work.project.write(steps, place={"row": place, "deliberate": bool(body.get("deliberate"))})
    return refused


def _step(work: Work, key: str, action: dict[str, Any]) -> Step:
    match action:
        case {"kind": "label", "row": row, "label": str() | None as label}:
            row = _row(work, row)
            return Step(key, "label", [(row, as_label(label, work.ids.item(row)))])
        case {"kind": "skip", "row": row}:
            return Step(key, "skip", [(_row(work, row), None)])
        case {"kind": "undo", "target": target}:
            return Step(key, "undo", [], _key(target))
        case {"kind": "rename", "old": str(old), "label": str(new)} if new.strip():
            answers, name = work.answers(), as_label(new, old)
            numbers = [number for number, own in enumerate(answers.names) if str(own) == old]
            rows = np.flatnonzero(np.isin(answers.given, numbers)).tolist()
            return Step(key, "label", [(row, name) for row in rows])
    raise ValueError("it is no label, skip, undo or renaming.")


def _key(value: Any) -> str:
    if not (isinstance(value, str) and value.isascii() and 0 < len(value) <= MAX_KEY):
        raise ValueError(f"each action needs a key of up to {MAX_KEY} ASCII characters.")
    return value


def _row(work: Work, value: Any) -> int:
    if type(value) is not int or not 0 <= value < work.ids.size:
        raise ValueError(f"there is no row {str(value)[:40]}.")
    return value
