"""Several people on one session: who did what, who has which rows, and where they disagree."""

import getpass
import json
import sqlite3
import time
from collections.abc import Iterable
from contextlib import suppress
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from .._base.arguments import Integers
from .._base.messages import Argument, Message
from ..graph.ids import Ids
from ..storage.sessions import Answer, SessionFile, Step, read_note, write
from .answers import classes_in

# Both are judgements.
MAX_ANNOTATOR = 100  # characters
CLAIM_SECONDS = 30 * 60.0  # for which the rows that one person was offered are kept from others


def as_annotator(name: Any) -> str:
    """None stands for the name under which the user is logged in."""
    if name is None:
        with suppress(KeyError, OSError):  # A container's user may have no name.
            return getpass.getuser()
        return "unknown"
    if not (
        isinstance(name, str) and name.isprintable() and 0 < len(name.strip()) <= MAX_ANNOTATOR
    ):
        problem = f" is {name!r:.120}, but must be a name of up to {MAX_ANNOTATOR} characters."
        raise ValueError(Message(Argument("annotator"), problem))
    return name.strip()


class Claims:
    """The rows that each annotator was last offered, and the one that their page shows."""

    def __init__(self, file: SessionFile, annotator: str) -> None:
        self._file, self._annotator = file, annotator

    def of_others(self) -> Integers:
        with self._file.transaction() as database:
            return self._of_others(database)

    def take(self, rows: Integers) -> bool:
        """It fails if someone else has taken one of them meanwhile. A read-only file keeps none."""
        with suppress(OSError), self._file.transaction(writing=True) as database:
            if np.isin(rows, self._of_others(database)).any():
                return False
            self._update(database, rows=rows.tolist())
        return True

    def place(self) -> tuple[int | None, bool]:
        """The row on this annotator's screen, and whether they chose it themselves."""
        own = (self._file.note("claims") or {}).get(self._annotator, {})
        return own.get("shown"), own.get("deliberate", False)

    def set_place(self, database: sqlite3.Connection, row: int | None, deliberate: bool) -> None:
        self._update(database, shown=row, deliberate=deliberate)

    def _of_others(self, database: sqlite3.Connection) -> Integers:
        rows = [
            row
            for name, claim in (read_note(database, "claims") or {}).items()
            if name != self._annotator and abs(time.time() - claim["time"]) < CLAIM_SECONDS
            for row in (*claim.get("rows", ()), claim.get("shown"))
        ]
        return np.array([row for row in rows if row is not None], np.intp)

    def _update(self, database: sqlite3.Connection, **changes: Any) -> None:
        claims = read_note(database, "claims") or {}
        claims[self._annotator] = claims.get(self._annotator, {}) | changes | {"time": time.time()}
        write(database, notes={"claims": claims})


class Vote(NamedTuple):
    """The last label that one person gave a row."""

    annotator: str
    label: Answer
    time: float | None


def disagreements(steps: list[Step], n_rows: int) -> dict[int, list[Vote]]:
    """By row, from the steps in force. Imported labels and those given in bulk are nobody's."""
    if len({step.annotator for step in steps if step.kind == "label"} - {None}) < 2:
        return {}
    votes: dict[int, dict[str, Vote]] = {}
    for step in steps:
        if step.kind == "rename":
            old, new = json.loads(step.target or "")
            for own in votes.values():
                own |= {k: v._replace(label=_renamed(v.label, old, new)) for k, v in own.items()}
        elif step.kind == "edit":  # The earlier labels were for another content.
            for row, _ in step.answers:
                votes.pop(row, None)
        elif step.kind == "label" and step.annotator:
            for row, label in step.answers:
                votes.setdefault(row, {}).pop(step.annotator, None)
                if label is not None:
                    votes[row][step.annotator] = Vote(step.annotator, label, step.time)
    return {
        row: list(own.values())
        for row, own in sorted(votes.items())
        if row < n_rows
        and len({frozenset(map(str, classes_in(v.label))) for v in own.values()}) > 1
    }


def _renamed(label: Answer, old: Any, new: Any) -> Answer:
    if isinstance(label, list):
        return sorted({new if str(one) == str(old) else one for one in label}, key=str)
    return new if str(label) == str(old) else label


def disagreements_table(votes: dict[int, list[Vote]], ids: Ids) -> pd.DataFrame:
    lines = [(ids.item(row), *vote) for row, own in votes.items() for vote in own]
    return _table(lines, ["id", "annotator", "label", "time"])


def history_table(steps: list[Step], ids: Ids) -> pd.DataFrame:
    """A line for each row of each step, and one for a step that has no rows."""
    by_key, names, lines = {step.key: step for step in steps}, ids.tolist(), []
    for step in steps:
        answers, label = step.answers, None
        if step.kind == "undo" and (target := by_key.get(step.target or "")):
            answers = [(row, None) for row, _ in target.answers]
        if step.kind == "rename":
            label = json.loads(step.target or "")[1]
        pairs = [(names[row], answer) for row, answer in answers if row < len(names)]
        lines += [(step.time, step.annotator, step.kind, *one) for one in pairs or [(None, label)]]
    return _table(lines, ["time", "annotator", "action", "id", "label"])


def _table(lines: Iterable[tuple[Any, ...]], columns: list[str]) -> pd.DataFrame:
    """Ids and labels stay objects, so that a gap does not turn integers into floats."""
    table = pd.DataFrame(list(lines), columns=columns, dtype=object)
    seconds = pd.to_datetime(table.time.astype(float), unit="s", utc=True)
    return table.assign(time=seconds.dt.round("ms"))
