"""Replays a session's log of steps, to find the label that each row has now."""

import json
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from .._base.arguments import Flags, Integers
from ..methods.arrays import evenly
from ..methods.problem import BLANK
from ..storage.sessions import Answer, Label, Step
from .answers import NO_TAG_NAME, Answers, Rename, widened

BULK = ("accept", "relabel")
LASTING = ("import", "add", "edit", "encode")  # These steps come with data, and cannot be undone.
N_EXAMPLES = 12  # A judgement: the model learns from so many rows of each relabelling.
N_KEYS = 9  # There is a class for each number key.


class _Effect(NamedTuple):
    """A step in terms of class numbers."""

    step: Step
    rows: Integers
    numbers: Integers  # for each row, or for a renaming the old number and the new
    tags: Flags | None  # for each row


class History:
    """Classes are told apart by their text, since on the page the class 7 is typed as "7"."""

    def __init__(self, n_rows: int, named: Sequence[Label], has_tags: bool) -> None:
        """Rows beyond ``n_rows`` are passed over, since another process may have added them."""
        self.steps: list[Step] = []
        self._n_rows, self._has_tags = n_rows, has_tags
        self._names, self._numbers = list[Label](), dict[str, int]()
        if has_tags:
            self._number(NO_TAG_NAME)
        self._named = tuple(map(self._number, named))
        self._keys = dict.fromkeys(self._named)  # the classes, in the order of their number keys
        self._in_force: dict[str, _Effect] = {}  # the steps that were not undone, by key
        self.answers = self._replayed(None, [])

    def extend(self, steps: list[Step]) -> None:
        for step in steps:
            if step.kind == "undo":
                self._in_force.pop(step.target or "", None)
            else:
                self._in_force[step.key] = self._effect(step)
        self.steps += steps
        if any(step.kind == "undo" for step in steps):
            self.answers = self._replayed(None, self._in_force)
        elif steps:
            self.answers = self._replayed(self.answers, [step.key for step in steps])

    def in_force(self) -> list[Step]:
        return [effect.step for effect in self._in_force.values()]

    def undoable(self, annotator: str) -> list[Step]:
        """One's own steps, and those that have no annotator. The oldest comes first."""
        steps = (step for step in self.in_force() if step.kind not in LASTING)
        return [step for step in steps if step.annotator in (annotator, None)]

    def keys(self, answers: Answers) -> list[int] | None:
        """The class on each number key, or BLANK. It is None if there are too many classes.

        A key stays with its class through a renaming, and is left free if the class goes.
        """
        if len(in_use := answers.in_use.tolist()) > N_KEYS:
            return None
        keys = list(self._keys)[:N_KEYS]
        for rename in answers.renames:
            if not rename.merges and rename.old in keys:
                keys = [
                    BLANK if k == rename.new else rename.new if k == rename.old else k for k in keys
                ]
        keys = [number if number in in_use else BLANK for number in keys]
        for number in in_use:
            if number not in keys:
                place = len(keys) if len(keys) < N_KEYS else keys.index(BLANK)
                keys[place : place + 1] = [number]
        return keys

    def _number(self, label: Label | None) -> int:
        if label is None:
            return BLANK
        if (number := self._numbers.setdefault(str(label), len(self._names))) == len(self._names):
            self._names.append(label)
        return number

    def _effect(self, step: Step) -> _Effect:
        if step.kind == "rename":
            numbers = np.array(list(map(self._number, json.loads(step.target or ""))))
            return _Effect(step, numbers[:0], numbers, None)
        n_known = len(self._names)
        by_row = [(row, self._numbers_of(answer)) for row, answer in step.answers]
        by_row = [pair for pair in by_row if pair[0] < self._n_rows]
        new = range(n_known, len(self._names))
        self._keys |= dict.fromkeys(sorted(new, key=lambda number: _natural(self._names[number])))
        rows = np.array([row for row, _ in by_row], np.intp)
        numbers = np.array([own[0] for _, own in by_row], np.intp)
        if not self._has_tags:
            return _Effect(step, rows, numbers, None)
        tags = np.zeros((rows.size, len(self._names) + 1), bool)  # BLANK marks the last column.
        for place, (_, own) in enumerate(by_row):
            tags[place, own] = True
        return _Effect(step, rows, numbers, tags[:, :-1])

    def _numbers_of(self, answer: Answer) -> list[int]:
        if not isinstance(answer, list):
            return [self._number(answer)]
        return list(map(self._number, answer or [NO_TAG_NAME]))

    def _replayed(self, start: Answers | None, keys: Iterable[str]) -> Answers:
        answers = self._copy(start or self._empty())
        for effect in map(self._in_force.__getitem__, keys):
            kind, rows = effect.step.kind, effect.rows
            if kind == "rename":
                answers = _with_rename(answers, effect)
            elif kind == "skip":  # A proof may ask for a row that was accepted.
                answers.skipped[rows] = (answers.given[rows] == BLANK) | answers.in_bulk[rows]
            elif kind == "add":
                answers = replace(answers, added=rows)
            elif kind == "edit" and rows.size:
                answers = replace(answers, edits=(*answers.edits, int(rows.min())))
            elif kind not in ("edit", "encode"):
                _set_labels(answers, effect)
        return answers

    def _empty(self) -> Answers:
        n = self._n_rows
        tags, flags = np.zeros((n, 0), bool) if self._has_tags else None, np.zeros(n, bool)
        given, added = np.full(n, BLANK), np.empty(0, np.intp)
        return Answers(0, (), given, tags, flags, flags, flags, flags, (), self._named, (), added)

    def _copy(self, old: Answers) -> Answers:
        """One whose arrays may be changed, for all steps and classes so far."""
        by_row = "given", "skipped", "confirmed", "in_bulk", "is_example"
        return replace(
            old,
            n_steps=len(self.steps),
            names=tuple(self._names),
            tags=None if old.tags is None else widened(old.tags, len(self._names)),
            **{name: getattr(old, name).copy() for name in by_row},
        )


def _set_labels(answers: Answers, effect: _Effect) -> None:
    step, rows, numbers, tags = effect
    is_same = (answers.given[rows] == numbers) & (numbers != BLANK)
    if answers.tags is not None and tags is not None:
        tags = widened(tags, answers.tags.shape[1])
        is_same, answers.tags[rows] = (
            tags.any(axis=1) & (answers.tags[rows] == tags).all(axis=1),
            tags,
        )
    answers.confirmed[rows] = is_same & ~answers.in_bulk[rows]
    # Where a row may have several labels, one more does not undo a person's check of the others.
    stays_checked = (tags is not None) & (answers.given[rows] != BLANK) & ~answers.in_bulk[rows]
    answers.given[rows], answers.skipped[rows] = numbers, False
    answers.in_bulk[rows], answers.is_example[rows] = (step.kind in BULK) & ~stays_checked, False
    if step.kind == "relabel" and rows.size:
        answers.is_example[rows[evenly(rows.size, N_EXAMPLES)]] = True


def _with_rename(answers: Answers, effect: _Effect) -> Answers:
    old, new = effect.numbers.tolist()
    is_named = new in answers.renamed(np.array(answers.named, np.intp))
    rename = Rename(effect.step.key, old, new, is_named or bool(answers.labels.have(new).any()))
    answers.given[answers.given == old] = new
    if answers.tags is not None and old != new:
        answers.tags[:, new] |= answers.tags[:, old]
        answers.tags[:, old] = False
    return replace(answers, renames=(*answers.renames, rename))


def _natural(name: Label) -> tuple[int, str]:
    """An order in which 2 comes before 10."""
    text = str(name)
    return len(text) * text.isdecimal(), text.casefold()
