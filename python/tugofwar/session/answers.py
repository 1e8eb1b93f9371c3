"""What the people who label have said so far."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple, Self

import numpy as np

from .._base.arguments import Flags, Integers
from .._base.messages import Argument, Message
from ..methods.problem import BLANK
from ..storage.sessions import Answer, Label
from ..tasks.targets.labels import as_class

MAX_NAME = 500  # A judgement: the most characters in the name of a class.
# Where a row may have several labels, this class comes first, and stands for none of the others.
NO_TAG, NO_TAG_NAME = 0, ""


class Rename(NamedTuple):
    key: str  # of its step
    old: int  # the numbers of the classes
    new: int
    merges: bool  # whether the new class had labels already


class RowLabels(NamedTuple):
    """A label for each row, given or predicted."""

    # The number of each row's class, or BLANK. Of several, the first given or the likeliest.
    numbers: Integers
    tags: Flags | None  # where a row may have several: whether it has each class

    def have(self, number: int) -> Flags:
        if self.tags is None or not 0 <= number < self.tags.shape[1]:
            return self.numbers == number
        return self.tags[:, number]

    def of(self, row: int) -> list[int]:
        if self.tags is not None:
            return np.flatnonzero(self.tags[row]).tolist()
        return [] if self.numbers[row] == BLANK else [int(self.numbers[row])]

    def of_rows(self, rows: Integers | Flags) -> "RowLabels":
        return RowLabels(self.numbers[rows], None if self.tags is None else self.tags[rows])

    def counts(self, n_classes: int) -> Integers:
        if self.tags is None:
            return np.bincount(self.numbers + 1, minlength=n_classes + 1)[1:]
        return widened(self.tags, n_classes).sum(axis=0)

    def named(self, rows: Integers, names: tuple[Label, ...]) -> list[Answer]:
        if self.tags is None:
            return np.array([*names, None], object)[self.numbers[rows]].tolist()
        return [
            sorted((names[k] for k in self.of(row) if k != NO_TAG), key=str)
            if self.numbers[row] != BLANK
            else None
            for row in rows.tolist()
        ]


def widened(tags: Flags, n_classes: int) -> Flags:
    """A copy with a column for each class."""
    return np.pad(tags, [(0, 0), (0, n_classes - tags.shape[1])])


@dataclass(frozen=True)
class Answers:
    """The state after ``n_steps``. A class keeps its number for good, even with no row left."""

    n_steps: int
    names: tuple[Label, ...]  # of the classes, in the order in which they were first given
    given: Integers  # the number of each row's class, or BLANK
    tags: Flags | None  # as in ``RowLabels``
    skipped: Flags
    confirmed: Flags  # the rows that were given the same label again, which ends any doubt of it
    in_bulk: Flags  # the rows that were accepted or relabelled, and so perhaps never looked at
    is_example: Flags  # the few of each relabelling that the model learns from
    renames: tuple[Rename, ...]  # that have not been undone
    named: tuple[int, ...]  # the numbers that the session's named classes had at first
    edits: tuple[int, ...]  # for each step that replaced the content of rows, its first row
    added: Integers  # the rows of the last add

    @property
    def labels(self) -> RowLabels:
        return RowLabels(self.given, self.tags)

    @cached_property
    def checked(self) -> Self:
        """Without the labels that were given in bulk, which are no answers for a proof."""
        return self._without(self.in_bulk)

    @cached_property
    def taught(self) -> Self:
        """With only the labels that the model learns from, and tests itself on.

        Accepted labels are its own guesses, which would teach it nothing and flatter its accuracy.
        """
        return self._without(self.in_bulk & ~self.is_example)

    def _without(self, rows: Flags) -> Self:
        if not rows.any():
            return self
        tags = None if self.tags is None else self.tags & ~rows[:, None]
        given = np.where(rows, BLANK, self.given)
        return replace(self, given=given, tags=tags, in_bulk=self.in_bulk & ~rows)

    def renamed(self, numbers: Integers) -> Integers:
        """What those classes have become since the session was made."""
        for rename in self.renames:
            numbers = np.where(numbers == rename.old, rename.new, numbers)
        return numbers

    def number_of(self, name: Any) -> int:
        """Of a class that is in use, or else BLANK."""
        return next((k for k in self.in_use.tolist() if str(self.names[k]) == str(name)), BLANK)

    @cached_property
    def in_use(self) -> Integers:
        """The numbers of the classes that were named or have a label."""
        labeled = np.flatnonzero(self.labels.counts(len(self.names)))
        numbers = np.union1d(self.renamed(np.array(self.named, np.intp)), labeled)
        return numbers if self.tags is None else numbers[numbers != NO_TAG]

    @property
    def is_open(self) -> Flags:
        """A new array, which tells the rows that are neither labelled nor skipped."""
        return (self.given == BLANK) & ~self.skipped

    @property
    def n_labels(self) -> int:
        return int(np.count_nonzero(self.given != BLANK))


def as_label(value: Any, row: object) -> Label | None:
    """The value as a label that can be stored, or None for a blank. Errors name the ``row``."""
    if isinstance(value, list | tuple | set):
        problem = f"the label of {row!r} is {value!r}, but this session has one class a row. "
        cure = Message("For several, make a session with ", Argument("multi_label", True), ".")
        raise ValueError(Message(problem, cure))
    label = as_class(value, row)
    if isinstance(label, str) and (
        len(label) > MAX_NAME or label.encode(errors="replace").decode() != label
    ):
        raise ValueError(
            f"the label of {row!r} is {label[:40]!a}..., but a class must be valid text of at "
            f"most {MAX_NAME} characters. Shorten or mend it."
        )
    return label


def as_answer(value: Any, row: object, mark: str | None) -> Answer:
    """With a ``mark``, a row's labels come as a list, or as a text with the mark between them."""
    if mark is None:
        return as_label(value, row)
    if not isinstance(value, list | tuple | set | frozenset | np.ndarray):
        if as_class(value, row) is None:
            return None
        value = [value]
    parts = [
        part
        for item in value
        for part in (map(str.strip, item.split(mark)) if isinstance(item, str) else [item])
    ]
    labels = {str(label): label for part in parts if (label := as_label(part, row)) is not None}
    return [labels[text] for text in sorted(labels)]


def classes_in(answer: Answer) -> list[Label]:
    return answer if isinstance(answer, list) else [] if answer is None else [answer]
