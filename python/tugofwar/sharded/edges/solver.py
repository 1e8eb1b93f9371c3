"""Coordinates the parts' search for bounds, as the core's plaplace/search/bracket.rs does for one.

Values that solve ``U = T U + ε`` to within ``ε`` are an upper bound, and ``-ε`` gives a lower one.
``ε`` is called the payoff. A stage finds both bounds and measures their gap, and the next stage
shrinks the payoff in proportion. A round is one exchange with all parts. It depends on nothing
but the checkpointed state, so a run that goes back to a checkpoint ends with the same bits.

A lane is the search for one bound of one column. On a deep graph the lower bound takes about as
many steps as the upper, even when it starts from that. So if a sweep has lanes to spare, both are
sought at once there. Otherwise they are sought in turn.
"""

import time
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from ...storage import checkpoints
from ...storage.checkpoints import Solved, SolverState
from .acceleration import CoarseLevel, mixing_weights, restart_mixing, start_mixing
from .part import BATCH_COLUMNS, Equation
from .rounds import Call, Rounds

# These follow bracket.rs.
GUESSED_WALK, FIRST_PAYOFFS = 32, (1e-7, 1e-2)  # The first payoff is tol over a walk's length.
MAX_GAP, AIMED_GAP = 1.98, 1.6  # The gap between the bounds, in units of tol.
SHRINK_LIMITS = 1e-3, 0.9  # The next payoff, as a share of the last.
TIGHTENING = 0.4  # A lane that fails its check must reach this share of its last target.
# The others are judgements.
SWEEPS, DEEP_SWEEPS = 4, 3  # In a step, without and with the coarse level.
MAX_SWEEPS = 12  # A stall suggests that the sweeps do not smooth a cell, so each one doubles them.
FIRST_STRICTNESS, MIN_STRICTNESS = 0.9, 0.1  # A lane that fails even the last is given up.
MIN_PAYOFF = 16 * np.finfo(float).eps  # Relative to the values, whose rounding hides less.
MIN_SINGLE_RESIDUAL, MIN_SINGLE_COLUMNS = 3e-7, 5  # Where single precision works, and is faster.
DAMPING, MAX_STALLS = 0.6, 6  # Each stall weakens the coarse correction, until it is dropped.
CHECKPOINT_RATIO = 10  # Checkpoints are at least so many times as far apart as one takes to save.


class Coordinator:
    """It goes on from the checkpoint in the folder ``home``, if there is one."""

    def __init__(
        self, rounds: Rounds, equation: Equation, coarse: CoarseLevel | None, home: Path
    ) -> None:
        self._rounds, self._equation, self._coarse, self._home = rounds, equation, coarse, home
        if (path := home / "progress").exists():
            self.state: SolverState = checkpoints.load(path)
            rounds.run(self._for_all("load", f"checkpoint-{self.state.rounds}"), False)
        else:
            self.state = self._new_batch(0, [])

    def solve(self, checkpoint_seconds: float) -> Solved:
        due = time.monotonic() + checkpoint_seconds
        while self.state.batch < self._equation.n_batches:
            self._step()
            if (began := time.monotonic()) > due:
                self._save()
                took = time.monotonic() - began
                due = time.monotonic() + max(checkpoint_seconds, CHECKPOINT_RATIO * took)
        state, n_boundary = self.state, self._rounds.n_boundary
        return Solved(state.errors, n_boundary, state.sweeps, state.rounds, state.exchanged)

    def _save(self) -> None:
        """The files are written and removed in an order that always leaves a whole checkpoint."""
        self._rounds.run(self._for_all("save", name := f"checkpoint-{self.state.rounds}"), False)
        checkpoints.save(self._home / "progress", self.state)
        for path in self._home.glob("checkpoint-*"):
            if not path.name.startswith(f"{name}-"):
                path.unlink()

    def _for_all(self, *call: Any) -> list[list[Call]]:
        return [[call]] * self._rounds.n_parts

    def _round(
        self, *calls: Call, each: Sequence[Call] = (), shares_borders: bool = False
    ) -> list[list[Any]]:
        """Sends the pending calls, then ``calls`` to every part, and then one of ``each`` to each.

        It returns a list of the parts' replies for every call but the pending ones.
        """
        state = self.state
        sent = [[*pending, *calls, *each[k : k + 1]] for k, pending in enumerate(state.pending)]
        replies, n_bytes = self._rounds.run(sent, shares_borders)
        state.pending = [[]] * self._rounds.n_parts
        state.rounds += 1
        state.exchanged += n_bytes
        return [[reply[k] for reply in replies] for k in range(-len(calls) - bool(each), 0)]

    def _new_batch(self, batch: int, errors: list[float]) -> SolverState:
        tol, ranges = self._equation.tol, np.ptp(self._equation.batch(batch), axis=0)
        guess = np.clip(tol / GUESSED_WALK, *FIRST_PAYOFFS)
        sides = np.array([1, -1] if self._coarse and 2 * ranges.size <= BATCH_COLUMNS else [1])
        return SolverState(
            batch=batch,
            sides=sides,
            payoffs=(tol / self._coarse.walk_length if self._coarse else guess) * ranges,
            shrink=np.zeros(ranges.size),
            failed=np.zeros(ranges.size, bool),
            strictness=np.full(sides.size * ranges.size, FIRST_STRICTNESS),
            live=np.tile(ranges > 0, sides.size),
            history=start_mixing(sides.size * ranges.size),
            pending=self._for_all("begin", batch, sides.size),
            errors=errors,
        )

    def _step(self) -> None:
        """Measures the residuals, and then either sweeps and mixes, or tries to prove a bound."""
        state, coarse, stalls = self.state, self._coarse, self.state.history.stalls
        payoffs = np.outer(state.sides, state.payoffs).ravel()
        targets = state.strictness * np.abs(payoffs)
        n_sweeps = min(DEEP_SWEEPS * 2 ** int(stalls.max()), MAX_SWEEPS) if coarse else SWEEPS
        n_sweeps = max(min(n_sweeps, self._equation.max_iter - state.sweeps), 1)
        needs_double = np.any(state.live & (targets < MIN_SINGLE_RESIDUAL)) or stalls.any()
        precision = "set_precision", state.live.size >= MIN_SINGLE_COLUMNS and not needs_double
        # Without a coarse correction the sweeps need no residuals, so they can share this round.
        sweeps: list[Call] = [] if coarse else [("step", payoffs, n_sweeps, None)]
        calls = precision, ("measure", payoffs, bool(coarse)), *sweeps
        _, measured, *stepped = self._round(*calls, shares_borders=bool(sweeps))
        largest, sums = zip(*measured, strict=True)
        residuals = np.max(largest, axis=0)
        state.live &= ~(residuals <= targets)
        if not state.live.any() or state.sweeps >= self._equation.max_iter:
            return self._prove()
        if coarse:
            damping = DAMPING**stalls * (state.history.plain == 0) * (stalls < MAX_STALLS)
            correction = coarse.correction(np.concatenate(sums)) * damping
            ranges = np.tile(np.ptp(self._equation.batch(state.batch), axis=0), state.sides.size)
            correction = np.clip(correction, -ranges, ranges)
            sweeps = [
                ("step", payoffs, n_sweeps, correction[cells]) for cells in self._rounds.cells
            ]
            stepped = self._round(each=sweeps, shares_borders=True)
        weights = mixing_weights(state.history, np.concatenate(stepped[0], dtype=float), residuals)
        state.pending = self._for_all("mix", weights, state.live.copy())
        state.sweeps += n_sweeps

    def _prove(self) -> None:
        """Checks the values in every part, and goes on to the other bound, stage or batch."""
        state, tol, given = self.state, self._equation.tol, self._equation.batch(self.state.batch)
        self._round(("restart_mixing",), shares_borders=True)
        restart_mixing(state.history)
        # The proof rests on this line: a lane is a bound only if it passes in every part.
        passed = np.all(self._round(("check", state.sides))[0], axis=0)
        ranges, is_spent = np.ptp(given, axis=0), state.sweeps >= self._equation.max_iter
        is_open = np.tile(~state.failed & (ranges > 0), state.sides.size)
        state.live = ~passed & is_open & (state.strictness > MIN_STRICTNESS)
        if state.live.any() and not is_spent:  # Rounding spoiled the check, so they sweep on.
            state.strictness[state.live] *= TIGHTENING
            return
        gaps = np.max(self._round(("accept", state.sides, passed))[0], axis=0)
        state.failed |= ~passed.reshape(state.sides.size, -1).all(axis=0)
        floors, ends_stage = MIN_PAYOFF * np.abs(given).max(axis=0), state.sides[-1] < 0
        is_loose = (gaps > MAX_GAP * tol * ranges) & ~state.failed & (state.payoffs > floors)
        if is_spent or (ends_stage and not is_loose.any()):
            return self._finish_batch()
        if ends_stage:
            shrink = np.clip(AIMED_GAP * tol * ranges / np.maximum(gaps, 1e-300), *SHRINK_LIMITS)
            shrink = np.maximum(shrink, floors / np.maximum(state.payoffs, 1e-300))
            state.shrink = np.where(is_loose, shrink, 1.0)
            state.payoffs = state.payoffs * state.shrink
        if state.sides.size == 1:
            state.sides = -state.sides
        state.live = np.tile((state.shrink < 1) & ~state.failed & (ranges > 0), state.sides.size)
        state.strictness[:] = FIRST_STRICTNESS
        state.pending = self._for_all("start", state.sides, state.shrink)

    def _finish_batch(self) -> None:
        state = self.state
        state.errors += np.max(self._round(("finish", state.batch))[0], axis=0).tolist()
        state.batch += 1
        if state.batch < self._equation.n_batches:
            self.state = self._new_batch(state.batch, state.errors)
            self.state.rounds, self.state.exchanged = state.rounds, state.exchanged
