"""Selections of rows, and the steps that accept or relabel one.

The server keeps each selection with the labels that its rows had when it was made. So what is
accepted is what the person saw, even if a refit has come between.
"""

import threading
from typing import Any, NamedTuple

import numpy as np

from .._base.arguments import Integers
from ..methods.problem import BLANK
from ..session.answers import Answers, RowLabels, as_answer, classes_in, widened
from ..session.open_session import OpenSession
from ..storage.sessions import Answer, Step, new_key
from .refitter import Snapshot

MAX_KEPT = 16  # A judgement: older selections are forgotten.


class Selection(NamedTuple):
    rows: Integers  # in the order in which they are shown
    labels: RowLabels  # of all rows
    answers: Answers
    snapshot: Snapshot


class Selections:
    def __init__(self) -> None:
        self._kept, self._lock = dict[str, Selection](), threading.Lock()

    def keep(self, selection: Selection) -> str:
        with self._lock:
            self._kept[name := new_key()] = selection
            if len(self._kept) > MAX_KEPT:
                del self._kept[next(iter(self._kept))]
            return name

    def __getitem__(self, name: str) -> Selection:
        if (selection := self._kept.get(name)) is None:
            raise ValueError("the selection has lapsed. Select the rows again.")
        return selection


def bulk_step(
    session: OpenSession, key: str, selection: Selection, rows: Integers, label: Any
) -> Step:
    """With no ``label`` it accepts. A row that someone has labelled since is left as it is."""
    answers, seen = session.answers(), selection.answers
    if answers.renames != seen.renames:
        raise ValueError("a class was renamed meanwhile. Select the rows again.")
    is_same = answers.given[rows] == seen.given[rows]
    if answers.tags is not None and seen.tags is not None:
        is_same &= (answers.tags[rows] == widened(seen.tags[rows], len(answers.names))).all(axis=1)
    rows = np.sort(rows[is_same])
    if label is None:
        rows = rows[(seen.given[rows] == BLANK) & (selection.labels.numbers[rows] != BLANK)]
        labels = selection.labels.named(rows, seen.names)
        return Step(key, "accept", list(zip(rows.tolist(), labels, strict=True)))
    if not classes_in(new := as_answer(label, "the selection", session.mark)):
        raise ValueError("name a class for the selected rows.")
    if rows.size and rows[0] < session.proof.n_frozen(answers):
        raise ValueError(
            "the proof has frozen these rows' labels. Label them one by one, or pause the proof. "
            "After a relabelling it has to draw its rows again."
        )
    pairs: list[tuple[int, Answer]] = []
    for row, old in zip(rows.tolist(), selection.labels.named(rows, seen.names), strict=True):
        # Where a row may have several labels, it keeps the others.
        own = as_answer([*classes_in(old), label], row, session.mark) if session.mark else new
        if seen.given[row] == BLANK or [*map(str, classes_in(own))] != [*map(str, classes_in(old))]:
            pairs.append((row, own))
    return Step(key, "relabel", pairs)
