"""A thread that refits behind the labels, and publishes each result as soon as it has it."""

import threading
import time
import traceback
from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np

from .._base.arguments import Integers, Singles
from ..session.fit import Fit
from ..session.history import Answers
from ..session.work import FIRST, Work
from ..tasks.classification import NOVEL

AHEAD = 30  # rows that are planned, so that typing need not wait for a refit
POLL = 0.5  # seconds between looks for what other processes wrote
# The lists take as long as a refit and would hold up the next. So they wait for a pause in the
# labelling of so many times their own time, or of so many seconds.
PAUSE, LONGEST_PAUSE = 6.0, 3.0


@dataclass(frozen=True)
class News:
    """What is known so far. Each ``*_serial`` is the serial at which that part last changed."""

    serial: int = 1
    answers: Answers | None = None  # that the fit is for; None until the first is done
    fit: Fit | None = None
    fit_serial: int = 0
    plan: Integers | None = None
    plan_serial: int = 0
    doubtful: dict[int, int] = field(default_factory=dict)
    novel: Integers = field(default_factory=lambda: np.empty(0, np.intp))
    lists_serial: int = 0
    places: Singles | None = None
    problem: str | None = None


class Follower:
    def __init__(self, work: Work) -> None:
        self.work, self.news = work, News()
        self._changed, self._woken, self._stopped = threading.Condition(), threading.Event(), False
        self._thread = threading.Thread(target=self._run, name="refit")
        self._pause = 0.0

    def __enter__(self) -> Self:
        self._thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        self.stop()
        self._thread.join()

    def wake(self) -> None:
        self._woken.set()

    def stop(self) -> None:
        with self._changed:
            self._stopped = True
            self._changed.notify_all()
        self.wake()

    def after(self, serial: int, seconds: float) -> News:
        """Waits so long at most for news other than these."""
        with self._changed:
            self._changed.wait_for(lambda: self.news.serial != serial or self._stopped, seconds)
            return self.news

    def _publish(self, part: str | None = None, **changes: Any) -> None:
        with self._changed:
            serial = self.news.serial + 1
            marks: dict[str, Any] = {f"{part}_serial": serial} if part else {}
            self.news = replace(self.news, serial=serial, **marks, **changes)
            self._changed.notify_all()

    def _run(self) -> None:
        done = None
        while not self._stopped:
            self._woken.clear()
            try:
                if (answers := self.work.answers()) is not done:
                    done = answers
                    self._follow(answers)
                    continue
            except Exception as error:  # labels are still saved, so the page must go on
                if str(error) != self.news.problem:
                    traceback.print_exc()
                    self._publish(problem=str(error) or type(error).__name__)
            self._woken.wait(POLL)

    def _follow(self, answers: Answers) -> None:
        """The most urgent first. What can wait gives way to newer labels."""
        work, fit = self.work, self.work.fit(answers)
        is_new = fit is not self.news.fit or self.news.answers is None
        self._publish("fit" if is_new else None, answers=answers, fit=fit, problem=None)
        if self.news.places is None and work.has_places():
            self._publish(places=work.places())
        shown = (work.project.note("place") or {}).get("row")
        plan = work.suggest(AHEAD if fit else FIRST, answers, [] if shown is None else [shown])
        self._publish("plan", plan=plan)
        if self.news.places is None and not self._stopped:
            self._publish(places=work.places())
        if self._stays(answers):
            began = time.monotonic()
            self._list(answers, fit)
            self._pause = min(PAUSE * (time.monotonic() - began), LONGEST_PAUSE)

    def _stays(self, answers: Answers) -> bool:
        """Whether no step comes within the pause."""
        end = time.monotonic() + self._pause
        while not self._stopped and self.work.answers() is answers:
            if time.monotonic() >= end:
                return True
            if self._woken.wait(min(end - time.monotonic(), POLL)):
                self._woken.clear()
        return False

    def _list(self, answers: Answers, fit: Fit | None) -> None:
        doubtful, novel = {}, np.empty(0, np.intp)
        if fit is not None:
            novel = np.flatnonzero(fit.novelty > NOVEL)
            novel = novel[np.argsort(-fit.novelty[novel], kind="stable")]
            doubtful = {row: own for row, own in fit.doubtful.items() if not answers.confirmed[row]}
        self._publish("lists", doubtful=doubtful, novel=novel)
