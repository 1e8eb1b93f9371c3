"""Replays a session's log of steps, to find the label that each row has now."""

import json
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from .._base.arguments import Flags, Integers
from ..methods.problem import BLANK
from ..storage.sessions import Label, Step
from ..tasks.targets.labels import as_class

MAX_NAME = 500  # A judgement: the most characters in the name of a class.


class Rename(NamedTuple):
    key: str  # of its step
    old: int  # the numbers of the classes
    new: int
    merges: bool  # whether the new class had labels already


@dataclass(frozen=True)
class Answers:
    """The state after ``n_steps``. A class keeps its number for good, even with no row left."""

    n_steps: int
    names: tuple[Label, ...]  # of the classes, in the order in which they were first given
    given: Integers  # the number of each row's class, or BLANK
    skipped: Flags
    confirmed: Flags  # the rows that were given the same label again, which ends any doubt of it
    renames: tuple[Rename, ...]  # that have not been undone
    named: tuple[int, ...]  # the numbers that the session's named classes had at first

    def renamed(self, numbers: Integers) -> Integers:
        """What those classes have become since the session was made."""
        for rename in self.renames:
            numbers = np.where(numbers == rename.old, rename.new, numbers)
        return numbers

    @property
    def in_use(self) -> Integers:
        """The numbers of the classes that were named or have a label."""
        return np.union1d(
            self.renamed(np.array(self.named, np.intp)), self.given[self.given != BLANK]
        )

    @property
    def is_open(self) -> Flags:
        """A new array, which tells the rows that are neither labelled nor skipped."""
        return (self.given == BLANK) & ~self.skipped

    @property
    def n_labels(self) -> int:
        return int(np.count_nonzero(self.given != BLANK))


class History:
    """Classes are told apart by their text, since on the page the class 7 is typed as "7"."""

    def __init__(self, n_rows: int, named: Sequence[Label] = ()) -> None:
        self.steps: list[Step] = []
        self._n_rows, self._names, self._numbers = n_rows, list[Label](), dict[str, int]()
        self._named = tuple(map(self._number, named))
        # The steps that were not undone, by key, each with its rows and their class numbers.
        self._in_force: dict[str, tuple[Step, Integers, Integers]] = {}
        self._renames: dict[str, tuple[int, ...]] = {}  # the old and the new number, by key
        self.answers = self._replayed(None, [])

    def extend(self, steps: list[Step]) -> None:
        for step in steps:
            if step.kind == "undo":
                self._in_force.pop(step.target or "", None)
            else:
                rows = np.array([row for row, _ in step.answers], np.intp)
                numbers = np.array([self._number(label) for _, label in step.answers], np.intp)
                self._in_force[step.key] = step, rows, numbers
                if step.kind == "rename":
                    self._renames[step.key] = tuple(
                        map(self._number, json.loads(step.target or ""))
                    )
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
        renames = start.renames if start else ()
        for step, rows, numbers in map(self._in_force.__getitem__, keys):
            if step.kind == "rename":
                old, new = self._renames[step.key]
                renames += (Rename(step.key, old, new, bool((given == new).any())),)
            if step.kind == "skip":
                skipped[rows] = given[rows] == BLANK
            else:
                confirmed[rows] = (given[rows] == numbers) & (numbers != BLANK)
                given[rows], skipped[rows] = numbers, False
        return Answers(
            len(self.steps), tuple(self._names), given, skipped, confirmed, renames, self._named
        )


def as_label(value: Any, row: object) -> Label | None:
    """The value as a label that can be stored, or None for a blank. Errors name the ``row``."""
    label = as_class(value, row)
    if isinstance(label, str) and (
        len(label) > MAX_NAME or label.encode(errors="replace").decode() != label
    ):
        raise ValueError(
            f"the label of {row!r} is {label[:40]!a}..., but a class must be valid text of at "
            f"most {MAX_NAME} characters. Shorten or mend it."
        )
    return label
