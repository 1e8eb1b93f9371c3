"""A session's proof: teach the model while that pays, freeze its labels, and audit those.

The answers are the session's labels, so undo and corrections need no care here. The frozen labels
and the samples are kept beside the log of steps, and nothing takes them back.
"""

import threading
from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from .._base.arguments import Flags, Integers
from .._base.messages import Argument, Message
from ..methods.problem import BLANK
from ..storage.audits import AuditRecord
from ..storage.proofs import DrawnSample, Frozen, Lesson, ProofFile, ProofNote
from ..storage.sessions import SessionData, SessionFile
from ..validation.audit.check import Sample, key_for
from ..validation.audit.state import (
    USUAL_ALPHA,
    AuditState,
    allowed_wrong,
    read_target,
    surest_first,
)
from . import teaching
from .fit import Fit
from .history import Answers


class _Loaded(NamedTuple):
    """What is slow to make, and changes only with the key."""

    key: object
    record: AuditRecord
    merges: list[str]


class Proof:
    """Any thread may call any method. ``fit`` gives the fit for the answers, and may be slow."""

    def __init__(
        self, file: SessionFile, data: SessionData, fit: Callable[[Answers], Fit | None]
    ) -> None:
        self._file, self._data, self._fit = ProofFile(file), data, fit
        self._loaded: _Loaded | None = None
        self._samples, self._lock = dict[int, Sample](), threading.Lock()

    def note(self) -> ProofNote | None:
        """None unless the session has a target."""
        note = self._file.note()
        return None if note is None or note.paused else note

    def set_target(self, accuracy: float | None, alpha: float | None = None) -> None:
        """With no ``accuracy`` it pauses. With no ``alpha`` it keeps the last, or the usual one."""
        while True:
            old = self._file.note()
            kept = old.alpha if old else USUAL_ALPHA
            accuracy, risk = read_target(accuracy, kept if alpha is None else alpha)
            if old and old.samples and risk != old.alpha:
                raise ValueError(
                    Message(
                        Argument("alpha"),
                        f" is {risk}, but rows have been drawn with {old.alpha}. Leave it out.",
                    )
                )
            if accuracy is None:
                new = old and replace(old, paused=True)
            else:
                new = replace(old or ProofNote(accuracy, risk), paused=False)
                new = replace(new, accuracy=accuracy, alpha=risk)
            if new is None or self._file.replace(old, new):
                return

    def is_frozen(self, answers: Answers) -> bool:
        return _is_frozen(self.note(), answers)

    def is_proven(self, answers: Answers) -> bool:
        if (note := self.note()) is None:
            return False
        if _is_frozen(note, answers):
            return self._record(note, answers).state.proven
        return answers.given.size - answers.n_labels <= allowed_wrong(
            note.accuracy, answers.given.size
        )

    def record(self, answers: Answers) -> AuditRecord | None:
        """Until the freeze it has the fit's labels, and no sample."""
        return None if (note := self.note()) is None else self._record(note, answers)

    def drawn_rows(self, answers: Answers) -> Flags:
        """Those of the samples that count, or will count again after a pause."""
        is_drawn = np.zeros(answers.given.size, bool)
        if (note := self._file.note()) and _is_frozen(note, answers):
            record = self._record(note, answers)
            is_drawn[record.rows] = record.state.is_drawn
        return is_drawn

    def ask(self, n: int, answers: Answers, shown: Integers) -> Integers | None:
        """The rows that the proof needs, or None if the usual suggestions serve it best.

        Each change is written only if no other process has made one meanwhile.
        """
        while (note := self.note()) is not None:
            record = self._record(note, answers)
            state, is_shown = record.state, np.isin(record.rows, shown)
            if state.proven or state.blockage:
                return np.empty(0, np.intp)
            if not _is_frozen(note, answers):
                if (fit := self._fit(answers)) is None or teaching.knows_little(fit, answers):
                    return None
                lessons = teaching.recent(self._file.lessons(), answers)
                if answers.n_labels < note.teach_until or teaching.pays(state, answers, lessons):
                    rows = teaching.least_sure(record, self._data.distinct, is_shown, n)
                    self._file.write_lessons(lessons + teaching.lessons_for(rows, fit))
                    return rows
                self._freeze(note, answers, fit, lessons)
            elif until := teaching.thaw_until(note, state, answers):
                self._file.replace(note, replace(note, frozen=False, teach_until=until))
            else:
                n_old = len(state.samples)
                places = state.ask(n + shown.size, np.flatnonzero(is_shown))
                if len(state.samples) == n_old or self._keep(note, answers, state.samples[-1]):
                    return record.rows[places[~is_shown[places]][:n]]
        return None

    def _freeze(self, note: ProofNote, answers: Answers, fit: Fit, lessons: list[Lesson]) -> None:
        keys = [rename.key for rename in answers.renames]
        new = replace(note, frozen=True, n_freezes=note.n_freezes + 1, renames=keys)
        labels, confidence = _frozen_from(fit, answers)
        frozen = Frozen(labels, teaching.corrected(confidence, answers, lessons))
        self._file.replace(note, new, frozen=frozen)

    def _keep(self, note: ProofNote, answers: Answers, sample: Sample) -> bool:
        merges = self._load(note, answers).merges
        sizes = sample.draws.size, sample.limit, sample.alpha, sample.stream
        entry = DrawnSample(note.n_freezes, merges, *sizes)
        return self._file.replace(
            note, replace(note, samples=[*note.samples, entry]), pool=sample.pool
        )

    def _record(self, note: ProofNote, answers: Answers) -> AuditRecord:
        """A new one, which the caller may change."""
        _, record, merges = self._load(note, answers)
        state = record.state.blank_copy(note.accuracy, note.alpha)
        state.answers, state.skipped = answers.given[record.rows], answers.skipped[record.rows]
        for number, entry in enumerate(note.samples):
            # A merge changes what counts as right, and was chosen with the earlier draws in view.
            is_current = entry.freeze == note.n_freezes and entry.merges == merges
            if is_current and _is_frozen(note, answers):
                state.samples.append(self._sample(number, entry, state.key))
            else:
                state.void_alphas.append(entry.alpha)
        return replace(record, classes=list(answers.names), state=state)

    def _sample(self, number: int, entry: DrawnSample, key: int) -> Sample:
        if number not in self._samples:
            sizes = entry.size, entry.limit, entry.alpha
            pool = self._file.pool(number)
            self._samples[number] = Sample.draw(pool, *sizes, key, entry.stream)
        return self._samples[number]

    def _load(self, note: ProofNote, answers: Answers) -> _Loaded:
        is_frozen = _is_frozen(note, answers)
        key = (note.n_freezes, answers.renames) if is_frozen else answers.n_steps
        with self._lock:
            if self._loaded is not None and self._loaded.key == key:
                return self._loaded
        frozen = self._file.frozen(note) if is_frozen else _frozen_from(self._fit(answers), answers)
        labels, merges = frozen.labels, []
        for rename in answers.renames if is_frozen else ():
            if rename.key not in note.renames:
                if rename.merges or (labels == rename.new).any():
                    merges.append(rename.key)
                labels = np.where(labels == rename.old, rename.new, labels)
        random_key = key_for(self._data.seed, *frozen)
        rows = surest_first(labels, frozen.confidence, random_key)
        state = AuditState(
            labels[rows], frozen.confidence[rows], note.accuracy, note.alpha, random_key
        )
        with self._lock:
            self._loaded = _Loaded(
                key, AuditRecord(self._data.ids, rows, [], state, self._data.seed), merges
            )
            return self._loaded


def _is_frozen(note: ProofNote | None, answers: Answers) -> bool:
    """Undoing a renaming from before the freeze leaves the frozen classes without a meaning."""
    return bool(note and note.frozen and {r.key for r in answers.renames}.issuperset(note.renames))


def _frozen_from(fit: Fit | None, answers: Answers) -> Frozen:
    """A given row gets no frozen label, so that it is asked again if its label is taken away."""
    is_open = answers.given == BLANK
    if fit is None:
        return Frozen(np.full(is_open.size, BLANK), np.full(is_open.size, np.nan))
    return Frozen(np.where(is_open, fit.guesses, BLANK), np.where(is_open, fit.confidence, np.nan))
