"""Coordinates the parts' search for bounds, as the core's plaplace/search/bracket.rs does for one.

Values that solve ``U = T U + ε`` to within ``ε`` are an upper bound, and ``-ε`` gives a lower one.
``ε`` is called the payoff. A stage finds both bounds and measures their gap, and the next stage
shrinks the payoff in proportion. A round is one exchange with all parts. It depends on nothing
but the checkpointed state, so a run that goes back to a checkpoint ends with the same bits.
"""

import time
import uuid
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np

from ..._base.arguments import Floats
from ..._base.runtime import serial_blas
from ...storage import checkpoints
from ...storage.checkpoints import SolverState
from ..output import Folder
from ..pools import Pool, WorkerLostError
from .acceleration import CoarseLevel, mixing_weights, restart_mixing, start_mixing
from .part import Equation, Part, PartFiles

# These are the values of bracket.rs, which gives the reasons.
GUESSED_WALK, FIRST_PAYOFFS = 32, (1e-7, 1e-2)  # The first payoff is tol over a walk's length.
MAX_GAP, AIMED_GAP = 1.98, 1.6  # The gap between the bounds, in units of tol.
SHRINK_LIMITS = 1e-3, 0.9  # The next payoff, as a share of the last.
TIGHTENING = 0.4  # A column that fails its check must reach this share of its last target.
# The others are judgements.
SWEEPS = 4  # In a round.
FIRST_STRICTNESS, MIN_STRICTNESS = 0.9, 0.1  # A column that fails even the last is given up.
MIN_PAYOFF = 16 * np.finfo(float).eps  # Relative to the values, whose rounding hides less.
MIN_SINGLE_RESIDUAL, MIN_SINGLE_COLUMNS = 3e-7, 5  # Where single precision works, and is faster.
DAMPING, MAX_STALLS = 0.6, 6  # Each stall weakens the coarse correction, until it is dropped.
CHECKPOINT_SECONDS, CHECKPOINT_RATIO = 20.0, 10  # The least interval, and as a multiple of a save.
MAX_LOSSES = 8  # Of workers, with no checkpoint in between.

Call: TypeAlias = tuple[Any, ...]  # The name of a method of Part, and its arguments.
Key: TypeAlias = tuple[Path, str, int]  # The run's lease, the coordinator, and the part's number.

_parts: dict[Key, Part] = {}  # A worker keeps its parts here from one round to the next.


def _open(key: Key, files: PartFiles, equation: Equation, n_jobs: int | None) -> Any:
    for lease, coordinator, number in list(_parts):  # A killed or restarted run leaves parts here.
        if not lease.exists() or (lease == key[0] and coordinator != key[1]):
            _parts.pop((lease, coordinator, number), None)
    _parts[key] = Part(files, equation, n_jobs)
    return _parts[key].links()


def _call(key: Key, calls: Sequence[Call]) -> list[Any]:
    if key not in _parts:  # The worker has died, and a new one has taken its address.
        raise WorkerLostError
    return [getattr(_parts[key], name)(*arguments) for name, *arguments in calls]


def _close(lease: Path) -> None:
    for key in [key for key in _parts if key[0] == lease]:
        _parts.pop(key, None)


def _n_bytes(value: Any) -> int:
    is_nested = isinstance(value, list | tuple)
    return sum(map(_n_bytes, value)) if is_nested else getattr(value, "nbytes", 0)


class Coordinator:
    """After ``solve`` the bounds are in the parts' files, and ``state`` has the proven errors."""

    state: SolverState

    def __init__(
        self,
        pool: Pool,
        folder: Folder,
        parts: list[PartFiles],
        equation: Equation,
        coarse: CoarseLevel | None,
    ) -> None:
        self._pool, self._folder, self._parts = pool, folder, parts
        self._equation, self._coarse, self._scratch = equation, coarse, parts[0].scratch

    def solve(self, n_jobs: int | None) -> None:
        """When a worker dies, it loads all parts again and goes back to the last checkpoint."""
        n_losses, saved = 0, None
        try:
            while n_losses < MAX_LOSSES:
                try:
                    with serial_blas():
                        self._load(n_jobs)
                        return self._run()
                except WorkerLostError:
                    latest = sorted(self._scratch.glob("checkpoint-*"))
                    n_losses, saved = n_losses + 1 if latest == saved else 1, latest
        finally:
            self._pool.everywhere(partial(_close, self._folder.lease))
        raise OSError(
            "the workers died again and again, perhaps for want of memory. Give them more, and run "
            "the same command again: it goes on from its last checkpoint."
        )

    def _load(self, n_jobs: int | None) -> None:
        workers, name = self._pool.workers(), uuid.uuid4().hex
        self._workers = [workers[part.number % len(workers)] for part in self._parts]
        self._keys = [(self._folder.lease, name, part.number) for part in self._parts]
        pairs = zip(self._keys, self._parts, strict=True)
        opens = [partial(_open, key, part, self._equation, n_jobs) for key, part in pairs]
        borders, ghosts, self._cells = zip(*self._pool.run_on(self._workers, opens), strict=True)
        all_borders = np.concatenate(borders)
        self._routes = [np.searchsorted(all_borders, nodes) for nodes in ghosts]
        self.n_boundary = all_borders.size
        if (path := self._scratch / "progress").exists():
            self.state = checkpoints.load(path)
            self._send(self._for_all("load", f"checkpoint-{self.state.rounds}"))
        else:
            self.state = self._new_batch(0, [])

    def _run(self) -> None:
        due = time.monotonic() + CHECKPOINT_SECONDS
        while self.state.batch < self._equation.n_batches:
            self._step()
            if (began := time.monotonic()) > due:
                self._save()
                took = time.monotonic() - began
                due = time.monotonic() + max(CHECKPOINT_SECONDS, CHECKPOINT_RATIO * took)

    def _save(self) -> None:
        """The files are written and removed in an order that always leaves a whole checkpoint."""
        self._send(self._for_all("save", name := f"checkpoint-{self.state.rounds}"))
        checkpoints.save(self._scratch / "progress", self.state)
        for path in self._scratch.glob("checkpoint-*"):
            if not path.name.startswith(f"{name}-"):
                path.unlink()

    def _for_all(self, *call: Any) -> list[list[Call]]:
        return [[call]] * len(self._parts)

    def _send(self, calls: Sequence[Sequence[Call]]) -> list[list[Any]]:
        self._folder.check_lease()
        tasks = [partial(_call, *pair) for pair in zip(self._keys, calls, strict=True)]
        return self._pool.run_on(self._workers, tasks)

    def _round(self, *calls: Call, each: Sequence[Call] = ()) -> list[list[Any]]:
        """Sends the pending calls, then ``calls`` to every part, and then one of ``each`` to each.

        It returns a list of the parts' replies for every call but the pending ones.
        """
        state = self.state
        sent = [[*pending, *calls, *each[k : k + 1]] for k, pending in enumerate(state.pending)]
        replies, state.pending = self._send(sent), [[]] * len(self._parts)
        state.rounds += 1
        state.exchanged += _n_bytes([sent, replies])
        return [[reply[k] for reply in replies] for k in range(-len(calls) - bool(each), 0)]

    def _ghosts(self, borders: Sequence[Floats]) -> list[Floats]:
        """From the values on each part's border to those of each part's ghosts."""
        values = np.concatenate(borders)
        return [values[route] for route in self._routes]

    def _new_batch(self, batch: int, errors: list[float]) -> SolverState:
        tol, ranges = self._equation.tol, np.ptp(self._equation.batch(batch), axis=0)
        guess = np.clip(tol / GUESSED_WALK, *FIRST_PAYOFFS)
        return SolverState(
            batch=batch,
            side=1,
            payoffs=(tol / self._coarse.walk_length() if self._coarse else guess) * ranges,
            shrink=np.zeros(ranges.size),
            strictness=np.full(ranges.size, FIRST_STRICTNESS),
            live=ranges > 0,
            failed=np.zeros(ranges.size, bool),
            history=start_mixing(ranges.size),
            pending=self._for_all("begin", batch),
            errors=errors,
        )

    def _step(self) -> None:
        """Measures the residuals, and then either sweeps and mixes, or tries to prove a bound."""
        state, coarse, stalls = self.state, self._coarse, self.state.history.stalls
        payoffs, targets = state.side * state.payoffs, state.strictness * state.payoffs
        needs_double = np.any(state.live & (targets < MIN_SINGLE_RESIDUAL)) or stalls.any()
        precision = "set_precision", state.live.size >= MIN_SINGLE_COLUMNS and not needs_double
        # Without a coarse correction the sweeps need no residuals, so they can share this round.
        sweeps: list[Call] = [] if coarse else [("step", payoffs, SWEEPS, None)]
        _, measured, *stepped = self._round(precision, ("measure", payoffs, bool(coarse)), *sweeps)
        residuals = np.max([largest for largest, _ in measured], axis=0)
        state.live &= ~(residuals <= targets)
        if not state.live.any() or state.sweeps >= self._equation.max_iter:
            return self._prove()
        if coarse:
            damping = DAMPING**stalls * (state.history.plain == 0) * (stalls < MAX_STALLS)
            correction = coarse.correction(np.concatenate([sums for _, sums in measured])) * damping
            ranges = np.ptp(self._equation.batch(state.batch), axis=0)
            correction = np.clip(correction, -ranges, ranges)
            sweeps = [("step", payoffs, SWEEPS, correction[cells]) for cells in self._cells]
            stepped = self._round(each=sweeps)
        borders, changes = zip(*stepped[0], strict=True)
        weights = mixing_weights(state.history, np.concatenate(changes, dtype=float), residuals)
        ghosts = self._ghosts(borders)
        state.pending = [[("mix", rows, weights, state.live.copy())] for rows in ghosts]
        state.sweeps += SWEEPS

    def _prove(self) -> None:
        """Checks the values in every part, and goes on to the other bound, stage or batch."""
        state, tol, given = self.state, self._equation.tol, self._equation.batch(self.state.batch)
        checks = [("check", rows, state.side) for rows in self._ghosts(self._round(("border",))[0])]
        # The proof rests on this line: a column is a bound only if it passes in every part.
        passed = np.all(self._round(each=checks)[0], axis=0)
        ranges, is_spent = np.ptp(given, axis=0), state.sweeps >= self._equation.max_iter
        restart_mixing(state.history)
        state.live = ~passed & ~state.failed & (state.strictness > MIN_STRICTNESS) & (ranges > 0)
        if state.live.any() and not is_spent:  # Rounding spoiled the check, so they sweep on.
            state.strictness[state.live] *= TIGHTENING
            state.pending = self._for_all("start", 0, state.shrink)
            return
        gaps = np.max(self._round(("accept", state.side, passed))[0], axis=0)
        state.failed |= ~passed
        floors = MIN_PAYOFF * np.abs(given).max(axis=0)
        is_loose = (gaps > MAX_GAP * tol * ranges) & ~state.failed & (state.payoffs > floors)
        if is_spent or (state.side < 0 and not is_loose.any()):
            return self._finish_batch()
        if state.side < 0:
            shrink = np.clip(AIMED_GAP * tol * ranges / np.maximum(gaps, 1e-300), *SHRINK_LIMITS)
            shrink = np.maximum(shrink, floors / np.maximum(state.payoffs, 1e-300))
            state.shrink = np.where(is_loose, shrink, 1.0)
            state.payoffs = state.payoffs * state.shrink
        state.side, state.live = -state.side, (state.shrink < 1) & ~state.failed & (ranges > 0)
        state.strictness[:] = FIRST_STRICTNESS
        state.pending = self._for_all("start", state.side, state.shrink)

    def _finish_batch(self) -> None:
        state = self.state
        state.errors += np.max(self._round(("finish", state.batch))[0], axis=0).tolist()
        state.batch += 1
        if state.batch < self._equation.n_batches:
            self.state = self._new_batch(state.batch, state.errors)
            self.state.rounds, self.state.exchanged = state.rounds, state.exchanged
