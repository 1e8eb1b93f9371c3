"""A thread that refits after each change of the labels, so that the page never waits for a fit."""

import threading
import time
import traceback
from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np

from .._base.arguments import Integers, Singles
from ..methods.problem import BLANK
from ..session.annotators import Claims, Vote
from ..session.answers import Answers
from ..session.fit import Fit
from ..session.newcomers import unfamiliar
from ..session.open_session import N_TYPICAL, Guesses, OpenSession
from ..storage.proofs import ProofNote
from ..tasks.new_rows.novelty import NOVEL
from . import last_guesses
from .progress import progress

# All these constants are judgements.
N_SUGGESTIONS = 30  # They are chosen in advance, so that typing need not wait for a refit.
ABSENT_SECONDS = 60.0  # After so long without a request, an annotator gets no more suggestions.
POLL_SECONDS = 0.5  # How often to look for steps that other processes wrote.
# Listing the doubtful and novel rows takes as long as a refit, and would hold up the next one. So
# it waits until nobody has labelled for PAUSE_FACTOR times as long as it last took.
PAUSE_FACTOR, MAX_PAUSE_SECONDS = 6.0, 3.0


@dataclass(frozen=True)
class Snapshot:
    """The latest results. Each ``*_version`` is the ``version`` in which that part changed."""

    session: OpenSession  # It is another one after each add.
    version: int = 1
    answers: Answers | None = None  # those that the fit has seen; None until the first fit is done
    fit: Fit | None = None
    guesses: Guesses | None = None
    fit_version: int = 0
    proof: dict[str, Any] | None = None  # how far it is, if there is a target
    suggestions: dict[str, Integers] = field(default_factory=dict)  # by annotator
    suggestions_version: int = 0
    doubtful: dict[int, int] = field(default_factory=dict)
    novel: Integers = field(default_factory=lambda: np.empty(0, np.intp))
    disputed: dict[int, list[Vote]] = field(default_factory=dict)
    unfamiliar: Integers = field(default_factory=lambda: np.empty(0, np.intp))  # of the last add
    lists_version: int = 0
    map_points: Singles | None = None
    error: str | None = None


class Refitter:
    def __init__(self, session: OpenSession, annotator: str) -> None:
        self.snapshot = Snapshot(session)
        self._last_seen = {annotator: time.monotonic()}
        self._changed, self._woken, self._stopped = threading.Condition(), threading.Event(), False
        self._thread, self._pause = threading.Thread(target=self._run, name="refit"), 0.0
        self._note: ProofNote | None = None  # as of the last update

    def __enter__(self) -> Self:
        self._thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        self.stop()
        self._thread.join()
        self._store_guesses()

    @property
    def session(self) -> OpenSession:
        return self.snapshot.session

    def attend(self, annotator: str) -> None:
        """Notes that this annotator's page is open, and so needs suggestions of its own."""
        self._last_seen[annotator] = time.monotonic()
        if annotator not in self.snapshot.suggestions:
            self.wake()

    @property
    def _annotators(self) -> list[str]:
        seen = self._last_seen.copy()
        return [name for name, last in seen.items() if max(seen.values()) - last < ABSENT_SECONDS]

    def wake(self) -> None:
        self._woken.set()

    def stop(self) -> None:
        with self._changed:
            self._stopped = True
            self._changed.notify_all()
        self.wake()

    def after(self, version: int, seconds: float) -> Snapshot:
        """Waits for a snapshot of another version, and gives the current one if none comes."""
        with self._changed:
            self._changed.wait_for(
                lambda: self.snapshot.version != version or self._stopped, seconds
            )
            return self.snapshot

    def _publish(self, part: str | None = None, **changes: Any) -> None:
        with self._changed:
            version = self.snapshot.version + 1
            changes["version"] = version
            changes |= {f"{part}_version": version} if part else {}
            self.snapshot = replace(self.snapshot, **changes)
            self._changed.notify_all()

    def _run(self) -> None:
        done, annotators = None, []
        while not self._stopped:
            self._woken.clear()
            try:
                if (session := self.session.current()) is not self.session:
                    self._publish(**vars(Snapshot(session)))
                answers, note = session.answers(), session.proof.note()
                if answers is not done or note != self._note or annotators != self._annotators:
                    done, self._note, annotators = answers, note, self._annotators
                    self._update(answers)
                    continue
            except Exception as error:  # Labels are still being saved, so the page must go on.
                if str(error) != self.snapshot.error:
                    traceback.print_exc()
                    self._publish(error=str(error) or type(error).__name__)
            self._woken.wait(POLL_SECONDS)

    def _update(self, answers: Answers) -> None:
        """Publishes each result as soon as it has it, with the most urgent first."""
        session = self.session
        if self.snapshot.answers is None and (guesses := last_guesses.recall(session, answers)):
            self._publish("fit", answers=answers, guesses=guesses)
        # A stored map is quick to read. A new one is slow, and so comes after the suggestions.
        if self.snapshot.map_points is None and session.has_map():
            self._publish(map_points=session.map_points())
        # Frozen labels do not follow the fit, so it can wait for a pause.
        self._publish_fit(
            answers,
            self.snapshot.fit if session.proof.covers_all(answers) else session.fit(answers),
        )
        n = N_SUGGESTIONS if self.snapshot.fit or self._note else N_TYPICAL
        rows = {}
        for name in self._annotators:
            shown, _ = Claims(session.file, name).place()
            rows[name] = session.suggest(n, answers, name, [] if shown is None else [shown])
        if (note := session.proof.note()) != self._note:  # Rows may have been drawn.
            self._note = note
            self._publish_fit(answers, self.snapshot.fit)
        self._publish("suggestions", suggestions=rows, proof=progress(session, answers))
        if self.snapshot.map_points is None and not self._stopped:
            self._publish(map_points=session.map_points())
        if self._wait_for_pause(answers):
            began = time.monotonic()
            self._update_lists(answers, session.fit(answers))
            self._pause = min(PAUSE_FACTOR * (time.monotonic() - began), MAX_PAUSE_SECONDS)

    def _publish_fit(self, answers: Answers, fit: Fit | None) -> None:
        old, new = self.snapshot.guesses, self.session.guesses(answers, fit)
        is_same = fit is self.snapshot.fit and old and old.equals(new)
        self._publish(None if is_same else "fit", answers=answers, fit=fit, guesses=new, error=None)

    def _store_guesses(self) -> None:
        last = self.snapshot
        if last.answers and last.guesses and last.fit and last.fit.is_for(last.answers.taught):
            last_guesses.store(last.session, last.answers, last.guesses)

    def _wait_for_pause(self, answers: Answers) -> bool:
        """Returns False as soon as a new step comes, and True if the pause passes without one."""
        end = time.monotonic() + self._pause
        while not self._stopped and self.session.answers() is answers:
            if time.monotonic() >= end:
                return True
            if self._woken.wait(min(end - time.monotonic(), POLL_SECONDS)):
                self._woken.clear()
                is_missing = {*self._annotators} - self.snapshot.suggestions.keys()
                if is_missing or self.session.proof.note() != self._note:
                    break
        return False

    def _update_lists(self, answers: Answers, fit: Fit | None) -> None:
        doubtful, novel = {}, np.empty(0, np.intp)
        if fit is not None:
            novel = np.flatnonzero(fit.result.novelty > NOVEL)
            novel = novel[answers.given[novel] == BLANK]
            novel = novel[np.argsort(-fit.result.novelty[novel], kind="stable")]
            # If random answers were checked again only where the model disagrees, some would be
            # changed toward it and none away from it, and the proof would find too few errors.
            is_settled = answers.confirmed | self.session.guesses(answers, fit).is_drawn
            doubtful = {row: k for row, k in fit.doubtful.items() if not is_settled[row]}
        if fit is not self.snapshot.fit:
            self._publish_fit(answers, fit)
        lists = {"doubtful": doubtful, "novel": novel, "disputed": self.session.disagreements()}
        self._publish("lists", **lists, unfamiliar=unfamiliar(self.session.data, answers, fit))
