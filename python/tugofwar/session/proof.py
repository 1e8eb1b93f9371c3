"""A session's proof: teach the model while that pays, freeze its labels, and audit those.

The answers are the session's labels, so undo and corrections need no care here. The frozen labels
and the samples are kept beside the log of steps, and nothing takes them back.

A label that was given in bulk is no answer, and is audited as a guess is. Rows that are added after
the freeze are no part of the proof.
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
from ..storage.session_data import SessionData
from ..storage.sessions import SessionFile
from ..validation.audit.check import Sample, key_for
from ..validation.audit.state import (
    USUAL_ALPHA,
    AuditState,
    allowed_wrong,
    read_target,
    surest_first,
)
from . import teaching
from .answers import Answers
from .fit import Fit


class _Loaded(NamedTuple):
    """What is slow to make, and changes only with the key."""

    key: object
    record: AuditRecord


class _Renamed(NamedTuple):
    """The frozen labels, and what the renamings since the freeze have made of them."""

    key: object
    frozen: Frozen
    labels: Integers
    merges: list[str]  # the keys of the steps that merged classes


class Proof:
    """Any thread may call any method. ``fit`` gives the fit for the answers, and may be slow."""

    def __init__(
        self, file: SessionFile, data: SessionData, fit: Callable[[Answers], Fit | None]
    ) -> None:
        self._file, self._data, self._fit = ProofFile(file), data, fit
        self._n_rows = data.ids.size
        self._loaded: _Loaded | None = None
        self._renamed: _Renamed | None = None
        self._samples, self._lock = dict[tuple[int, int], Sample](), threading.Lock()

    def note(self) -> ProofNote | None:
        """None unless the session has a target."""
        note = self._file.note()
        return None if note is None or note.paused else note

    def set_target(self, accuracy: float | None, alpha: float | None = None) -> None:
        """With no ``accuracy`` it pauses. With no ``alpha`` it keeps the last, or the usual one.

        If rows were added since the freeze, a new proof begins, unless this ends a pause.
        """
        while True:
            old = self._file.note()
            kept = old.alpha if old else USUAL_ALPHA
            accuracy, risk = read_target(accuracy, kept if alpha is None else alpha)
            is_outgrown = old and old.frozen and self._file.frozen(old).labels.size < self._n_rows
            if old and accuracy is not None and is_outgrown and not old.paused:
                if self._file.replace(old, ProofNote(accuracy, risk, n_freezes=old.n_freezes)):
                    return
                continue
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

    def n_frozen(self, answers: Answers) -> int:
        """The first so many rows have frozen labels, and are those that the proof is about."""
        frozen = self._frozen(self.note(), answers)
        return frozen.labels.size if frozen else 0

    def covers_all(self, answers: Answers) -> bool:
        return self.n_frozen(answers) == self._n_rows

    def is_proven(self, answers: Answers) -> bool:
        """For all rows, so any that were added since the freeze must have an answer."""
        if (note := self.note()) is None:
            return False
        is_open = answers.checked.given == BLANK
        if frozen := self._frozen(note, answers):
            return (
                self._record(note, answers).state.proven and not is_open[frozen.labels.size :].any()
            )
        return int(is_open.sum()) <= allowed_wrong(note.accuracy, is_open.size)

    def record(self, answers: Answers) -> AuditRecord | None:
        """Until the freeze it has the fit's labels, and no sample."""
        return None if (note := self.note()) is None else self._record(note, answers)

    def drawn_rows(self, answers: Answers) -> Flags:
        """Those of the samples that count, or will count again after a pause."""
        is_drawn = np.zeros(answers.given.size, bool)
        if (note := self._file.note()) and self._frozen(note, answers):
            record = self._record(note, answers)
            is_drawn[record.rows] = record.state.is_drawn
        return is_drawn

    def ask(self, n: int, answers: Answers, shown: Integers) -> Integers | None:
        """The rows that the proof needs, or None if the usual suggestions serve it best.

        Each change is written only if no other process has made one meanwhile.
        """
        checked = answers.checked
        while (note := self.note()) is not None:
            record = self._record(note, answers)
            state, is_shown = record.state, np.isin(record.rows, shown)
            if state.proven or state.blockage:
                return np.empty(0, np.intp)
            if not self._frozen(note, answers):
                if (fit := self._fit(answers)) is None or teaching.knows_little(checked):
                    return None
                lessons = teaching.recent(self._file.lessons(), checked)
                if checked.n_labels < note.teach_until or teaching.pays(state, checked, lessons):
                    rows = teaching.least_sure(record, self._data.distinct, is_shown, n)
                    self._file.write_lessons(lessons + teaching.lessons_for(rows, fit))
                    return rows
                self._freeze(note, answers, fit, lessons)
            elif until := teaching.thaw_until(note, state, checked):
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
        new = replace(new, n_edits=len(answers.edits))
        labels, confidence = _frozen_from(fit, answers)
        frozen = Frozen(labels, teaching.corrected(confidence, answers.checked, lessons))
        self._file.replace(note, new, frozen=frozen)

    def _keep(self, note: ProofNote, answers: Answers, sample: Sample) -> bool:
        merges = self._since_freeze(note, answers).merges
        sizes = sample.draws.size, sample.limit, sample.alpha, sample.stream
        entry = DrawnSample(note.n_freezes, merges, *sizes)
        return self._file.replace(
            note, replace(note, samples=[*note.samples, entry]), pool=sample.pool
        )

    def _record(self, note: ProofNote, answers: Answers) -> AuditRecord:
        """A new one, which the caller may change."""
        record, frozen = self._load(note, answers), self._frozen(note, answers)
        state = record.state.blank_copy(note.accuracy, note.alpha)
        state.answers, state.skipped = (
            answers.checked.given[record.rows],
            answers.skipped[record.rows],
        )
        for number, entry in enumerate(note.samples):
            # A merge changes what counts as right, and was chosen with the earlier draws in view.
            if frozen and entry.freeze == note.n_freezes and entry.merges == frozen.merges:
                state.samples.append(self._sample(number, entry, state.key))
            else:
                state.void_alphas.append(entry.alpha)
        return replace(record, classes=list(answers.names), state=state)

    def _sample(self, number: int, entry: DrawnSample, key: int) -> Sample:
        if (entry.freeze, number) not in self._samples:
            sizes, pool = (entry.size, entry.limit, entry.alpha), self._file.pool(number)
            self._samples[entry.freeze, number] = Sample.draw(pool, *sizes, key, entry.stream)
        return self._samples[entry.freeze, number]

    def _load(self, note: ProofNote, answers: Answers) -> AuditRecord:
        renamed = self._frozen(note, answers)
        key = renamed.key if renamed else answers.n_steps
        with self._lock:
            if self._loaded is not None and self._loaded.key == key:
                return self._loaded.record
        frozen = renamed.frozen if renamed else _frozen_from(self._fit(answers), answers)
        labels, seed = renamed.labels if renamed else frozen.labels, self._data.seed
        rows = surest_first(labels, frozen.confidence, random_key := key_for(seed, *frozen))
        state = AuditState(
            labels[rows], frozen.confidence[rows], note.accuracy, note.alpha, random_key
        )
        record = AuditRecord(self._data.ids[: labels.size], rows, [], state, seed)
        with self._lock:
            self._loaded = _Loaded(key, record)
        return record

    def _frozen(self, note: ProofNote | None, answers: Answers) -> _Renamed | None:
        """None unless the frozen labels are still the ones that the session delivers."""
        # Undoing a renaming from before the freeze leaves the frozen classes without a meaning.
        if not (note and note.frozen and {r.key for r in answers.renames} >= {*note.renames}):
            return None
        renamed = self._since_freeze(note, answers)
        if (n := renamed.labels.size) > self._n_rows:  # Another process has added rows.
            return None
        is_edited = any(row < n for row in answers.edits[note.n_edits :])
        is_overruled = answers.in_bulk[:n] & (answers.given[:n] != renamed.labels)
        return None if is_edited or is_overruled.any() else renamed

    def _since_freeze(self, note: ProofNote, answers: Answers) -> _Renamed:
        key, cached = (note.n_freezes, answers.renames), self._renamed
        if cached and cached.key == key:
            return cached
        frozen, merges = self._file.frozen(note), []
        labels = frozen.labels
        for rename in answers.renames:
            if rename.key not in note.renames:
                if rename.merges or (labels == rename.new).any():
                    merges.append(rename.key)
                labels = np.where(labels == rename.old, rename.new, labels)
        self._renamed = renamed = _Renamed(key, frozen, labels, merges)
        return renamed


def _frozen_from(fit: Fit | None, answers: Answers) -> Frozen:
    """An answered row gets no frozen label, so it is asked again if its label is taken away."""
    is_open, n = answers.checked.given == BLANK, answers.given.size
    guesses = fit.labels.numbers if fit else np.full(n, BLANK)
    confidence = fit.confidence if fit else np.full(n, np.nan)
    # The model cannot judge a label that it was taught, or that it does not give.
    is_unjudged = answers.in_bulk & (answers.is_example | (answers.given != guesses))
    labels = np.where(answers.in_bulk, answers.given, guesses)
    confidence = np.where(is_unjudged, 0.5, confidence)
    return Frozen(np.where(is_open, labels, BLANK), np.where(is_open, confidence, np.nan))
