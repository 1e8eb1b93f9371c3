"""Replays a session's log of steps, to find the label that each row has now."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from .._base.arguments import Flags, Integers
from ..methods.problem import BLANK
from ..storage.sessions import Label, Step

MAX_NAME = 500  # A judgement: the most characters in the name of a class.


@dataclass(frozen=True)
class Answers:
    """The state after ``n_steps``. A class keeps its number for good, even with no row left."""

    n_steps: int
    names: tuple[Label, ...]  # of the classes, in the order in which they were first given
    given: Integers  # the number of each row's class, or BLANK
    skipped: Flags
    confirmed: Flags  # the rows that were given the same label again, which ends any doubt of it

    @property
    def is_open(self) -> Flags:
        """A new array, which tells the rows that are neither labelled nor skipped."""
        return (self.given == BLANK) & ~self.skipped

    @property
    def n_labels(self) -> int:
        return int(np.count_nonzero(self.given != BLANK))


class History:
    """Classes are told apart by their text, since on the page the class 7 is typed as "7"."""

    def __init__(self, n_rows: int) -> None:
        self.steps: list[Step] = []
        self._n_rows, self._names, self._numbers = n_rows, list[Label](), dict[str, int]()
        # The steps that were not undone, by key, each with its rows and their class numbers.
        self._in_force: dict[str, tuple[Step, Integers, Integers]] = {}
        self.answers = self._replayed(None, [])

    def extend(self, steps: list[Step]) -> None:
        for step in steps:
            if step.kind == "undo":
                self._in_force.pop(step.target or "", None)
            else:
                rows = np.array([row for row, _ in step.answers], np.intp)
                numbers = np.array([self._number(label) for _, label in step.answers], np.intp)
                self._in_force[step.key] = step, rows, numbers
        self.steps += steps
        if any(step.kind == "undo" for step in steps):
            self.answers = self._replayed(None, self._in_force)
        elif steps:
            self.answers = self._replayed(self.answers, [step.key for step in steps])

    def undoable(self) -> list[Step]:
        """The oldest first. Labels that came with the data can be corrected, but not undone."""
        return [step for step, *_ in self._in_force.values() if step.kind != "import"]

    def _number(self, label: Label | None) -> int:
        if label is None:
            return BLANK
        if (number := self._numbers.setdefault(str(label), len(self._names))) == len(self._names):
            self._names.append(label)
        return number

    def _replayed(self, start: Answers | None, keys: Iterable[str]) -> Answers:
        n = self._n_rows
        given = start.given.copy() if start else np.full(n, BLANK)
        skipped = start.skipped.copy() if start else np.zeros(n, bool)
        confirmed = start.confirmed.copy() if start else np.zeros(n, bool)
        for step, rows, numbers in map(self._in_force.__getitem__, keys):
            if step.kind == "skip":
                skipped[rows] = given[rows] == BLANK
            else:
                confirmed[rows] = (given[rows] == numbers) & (numbers != BLANK)
                given[rows], skipped[rows] = numbers, False
        return Answers(len(self.steps), tuple(self._names), given, skipped, confirmed)


def as_label(value: Any, row: object) -> Label | None:
    """The value as a label that can be stored, or None for a blank. Errors name the ``row``."""
    value = value.item() if getattr(value, "shape", None) == () else value
    if isinstance(value, str):
        if len(value) > MAX_NAME or value.encode(errors="replace").decode() != value:
            raise ValueError(
                f"the label of {row!r} is {value[:40]!a}..., but a class must be valid text of at "
                f"most {MAX_NAME} characters. Shorten or mend it."
            )
        return value if value.strip() else None
    if pd.api.types.is_scalar(value) and pd.isna(value):
        return None
    if isinstance(value, int | float) and abs(value) < 2**63 and value % 1 == 0:
        return value if isinstance(value, bool) else int(value)
    raise ValueError(
        f"the label of {row!r} is {value!r}, but a class must be text or an integer. Give one "
        "such class, or None to take a label away."
    )
