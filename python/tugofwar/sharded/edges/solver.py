"""The leader of the rounds.

As on one machine, a field that solves ``U = T U + ε`` to within ``ε`` is a supersolution, and
``-ε`` gives a subsolution. Each stage measures their gap, and the next shrinks ``ε`` in proportion.
Only the parts' checks have to be right. A step depends on nothing but the checkpointed state, so a
run that goes back to a checkpoint ends with the same bits.
"""

import time
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..._base.arguments import Floats
from ..._base.runtime import Runtime, serial_blas
from ..folder import Folder
from ..pools import LostError, Pool
from . import mixing, state
from .coarse import CoarseLevel
from .partition import Plan
from .share import Share
from .state import Equation, Progress
from .team import Call, Team

SWEEPS = 4  # in a round
SINGLE = 3e-7  # the least residual to seek in single precision, which is faster from five classes
TRIES = 0.1  # the strictness below which a column that fails its check is given up
DAMPING = 0.6  # of the coarse correction, at each stall
CHECKPOINTS = 20.0  # seconds between them, or ten times what one takes
MAX_LOSSES = 8  # of workers, with no checkpoint between


@dataclass(frozen=True)
class Solved:
    errors: Floats  # proven, for each column
    converged: bool
    progress: Progress
    n_boundary: int


def solve(
    pool: Pool,
    folder: Folder,
    plan: Plan,
    shares: list[Share],
    equation: Equation,
    runtime: Runtime,
) -> Solved:
    coarse, losses, saved = CoarseLevel.if_deep(plan, equation, runtime), 0, None
    while losses < MAX_LOSSES:
        try:
            with serial_blas():
                return Leader(Team(pool, folder, shares, equation), shares, equation, coarse).run()
        except LostError:
            latest = sorted(shares[0].work.glob("checkpoint-*"))
            losses, saved = 1 + losses * (latest == saved), latest
    raise OSError(
        "the workers died again and again, perhaps for want of memory. Give them more, and run the "
        "same command again: it goes on from its last checkpoint."
    )


class Leader:
    def __init__(
        self, team: Team, shares: list[Share], equation: Equation, coarse: CoarseLevel | None
    ) -> None:
        self._team, self._equation, self._coarse = team, equation, coarse
        self._work = shares[0].work
        if (path := self._work / "progress").exists():
            self._now: Progress = state.load(path)
            team.round([[("load", self._checkpoint)]] * team.size)
        else:
            self._now = self._begun(0, [])

    def run(self) -> Solved:
        due = time.monotonic() + CHECKPOINTS
        while self._now.batch < self._equation.n_batches:
            self._advance()
            if (began := time.monotonic()) > due:
                self._save()
                due = time.monotonic() + max(CHECKPOINTS, 10 * (time.monotonic() - began))
        errors = np.array(self._now.errors)
        converged = np.all(errors <= self._equation.tol * np.ptp(self._equation.given, axis=0))
        return Solved(errors, bool(converged), self._now, self._team.n_boundary)

    @property
    def _checkpoint(self) -> str:
        return f"checkpoint-{self._now.rounds}"

    def _save(self) -> None:
        """The leader's file names the parts', so it comes after them, and the old ones go last."""
        self._team.round([[("save", self._checkpoint)]] * self._team.size)
        state.save(self._work / "progress", self._now)
        for path in self._work.glob("checkpoint-*"):
            if not path.name.startswith(f"{self._checkpoint}-"):
                path.unlink()

    @property
    def _ranges(self) -> Floats:
        return np.ptp(self._equation.batch(self._now.batch), axis=0)

    def _begun(self, batch: int, errors: list[float]) -> Progress:
        equation, ranges = self._equation, np.ptp(self._equation.batch(batch), axis=0)
        first = (
            equation.tol / self._coarse.walk_length()
            if self._coarse
            else np.clip(equation.tol / 32, 1e-7, 1e-2)
        )
        width, pending = ranges.size, [[("begin", batch)]] * self._team.size
        flags = ranges > 0, np.zeros(width, bool)
        return Progress(
            batch,
            1,
            first * ranges,
            np.zeros(width),
            np.full(width, 0.9),
            *flags,
            mixing.fresh(width),
            pending,
            errors,
        )

    def _ask(self, *calls: Call, each: Sequence[Call] | None = None) -> list[list[Any]]:
        """The answers to each call, by part. ``each`` is one more, with a form for each part."""
        now = self._now
        lists = [[*own, *calls, *([each[k]] if each else [])] for k, own in enumerate(now.pending)]
        answers, size = self._team.round(lists)
        count, now.pending = len(calls) + bool(each), [[]] * self._team.size
        now.rounds, now.exchanged = now.rounds + 1, now.exchanged + size
        return [[own[k] for own in answers] for k in range(-count, 0)]

    def _advance(self) -> None:
        """One step. Without a coarse level it is taken before it is known to be needed."""
        now, coarse = self._now, self._coarse
        payoffs = now.side * now.payoffs
        ahead = [] if coarse else [("step", payoffs, SWEEPS, None)]
        is_fine = (
            np.any(now.live & (now.strictness * now.payoffs < SINGLE)) or now.history.stalls.any()
        )
        precision = "set_precision", now.live.size > 4 and not is_fine
        _, measured, *stepped = self._ask(precision, ("measure", payoffs, bool(coarse)), *ahead)
        residuals = np.max([worst for worst, _ in measured], axis=0)
        now.live &= ~(residuals <= now.strictness * now.payoffs)
        if not now.live.any() or now.sweeps >= self._equation.max_iter:
            return self._prove()
        if coarse:
            damping = (
                DAMPING**now.history.stalls * (now.history.plain == 0) * (now.history.stalls < 6)
            )
            correction = coarse.correction(np.concatenate([sums for _, sums in measured])) * damping
            correction = np.clip(correction, -self._ranges, self._ranges)
            calls = [("step", payoffs, SWEEPS, correction[own]) for own in self._team.cells]
            stepped = self._ask(each=calls)
        borders, changes = zip(*stepped[0], strict=True)
        weights = mixing.weights(now.history, np.concatenate(changes, dtype=np.float64), residuals)
        now.pending = [
            [("mix", own, weights, now.live.copy())] for own in self._team.routed(borders)
        ]
        now.sweeps += SWEEPS

    def _prove(self) -> None:
        """Checks the field in every part, and goes on to the other bound, stage or batch."""
        now, equation = self._now, self._equation
        ghosts = self._team.routed(self._ask(("border",))[0])
        passed = np.all(self._ask(each=[("check", own, now.side) for own in ghosts])[0], axis=0)
        is_spent = now.sweeps >= equation.max_iter
        mixing.restart(now.history)
        now.live = ~passed & ~now.failed & (now.strictness > TRIES) & (self._ranges > 0)
        if now.live.any() and not is_spent:  # rounding spoiled it
            now.strictness[now.live] *= 0.4
            now.pending = [[("start", 0, now.shrink)]] * self._team.size
            return
        gaps = np.max(self._ask(("accept", now.side, passed))[0], axis=0)
        now.failed |= ~passed
        floors = 16 * np.finfo(float).eps * np.abs(equation.batch(now.batch)).max(axis=0)
        loose = (gaps > 1.98 * equation.tol * self._ranges) & ~now.failed & (now.payoffs > floors)
        if is_spent or (now.side < 0 and not loose.any()):
            return self._finish()
        if now.side < 0:
            wanted = np.clip(
                1.6 * equation.tol * self._ranges / np.maximum(gaps, 1e-300), 1e-3, 0.9
            )
            now.shrink = np.where(
                loose, np.maximum(wanted, floors / np.maximum(now.payoffs, 1e-300)), 1.0
            )
            now.payoffs = now.payoffs * now.shrink
        now.side, now.live = -now.side, (now.shrink < 1) & ~now.failed & (self._ranges > 0)
        now.strictness[:] = 0.9
        now.pending = [[("start", now.side, now.shrink)]] * self._team.size

    def _finish(self) -> None:
        now = self._now
        now.errors += np.max(self._ask(("finish", now.batch))[0], axis=0).tolist()
        if now.batch + 1 == self._equation.n_batches:
            now.batch += 1
            return
        self._now = self._begun(now.batch + 1, now.errors)
        self._now.rounds, self._now.exchanged = now.rounds, now.exchanged
