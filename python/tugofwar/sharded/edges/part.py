"""A part of the graph in its worker's memory. The coordinator calls its methods by name.

The core checks a candidate bound at this part's nodes. The rest of the proof is in ``begin``,
``check``, ``accept`` and ``finish``, so those must be right. The other methods only search.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from ... import _core
from ..._base.arguments import Flags, Floats, Integers
from ..._base.runtime import Runtime
from ...storage import checkpoints
from ...storage.checkpoints import Partition, PartState
from . import spills
from .acceleration import MEMORY
from .borders import Borders
from .numbering import Adjacency

BATCH_COLUMNS = 16  # The core sweeps this many columns at once.
# Judgements. NumPy is slow on short rows, so this many are treated as one, to mix and to reduce.
MIX_ROWS, FOLD_ROWS = 4096, 64
SINGLE_RANGE = 1e-20, 1e20  # A judgement: single precision holds the steps of values of this size.


@dataclass(frozen=True)
class Equation:
    given: Floats  # a row for each label, and a column for each function to solve for
    p: float
    weighted: bool
    tol: float
    max_iter: int

    @property
    def n_batches(self) -> int:
        return -(-self.given.shape[1] // BATCH_COLUMNS)

    def batch(self, number: int) -> Floats:
        return self.given[:, number * BATCH_COLUMNS :][:, :BATCH_COLUMNS]

    @property
    def follows_weights(self) -> bool:
        """Above p = 2, the maximum and the minimum ignore the weights unless told otherwise."""
        return self.weighted or self.p == 2


@dataclass(frozen=True)
class PartFiles:
    """Tells a worker which part to load, and from where."""

    scratch: Path  # with the edges
    home: Path  # for the checkpoints and the bounds of this solve
    number: int
    partition: Partition

    @property
    def cells(self) -> range:
        return range(*self.partition.part_cells[self.number : self.number + 2])

    def path(self, name: str) -> Path:
        return self.home / f"{name}-{self.number}"

    def bounds(self, n_batches: int) -> tuple[Floats, ...]:
        """The lower bounds, the estimates and the upper bounds that a finished solve has left."""
        batches = (checkpoints.load(self.path(f"bounds-{batch}")) for batch in range(n_batches))
        return tuple(map(np.hstack, zip(*batches, strict=True)))

    def ids(self) -> Any:
        table = spills.collect(self.scratch, self.partition.rows, self.number)
        return table["id"].take(np.argsort(table["place"].to_numpy()))

    def adjacency(self, first: int, end: int) -> Adjacency:
        """The edges of its nodes. It reads a file at a time, to keep the peak of memory low."""

        def pieces() -> Iterator[tuple[Integers, Adjacency]]:
            for spill in self.partition.rows:
                table = spills.collect(self.scratch, [spill], self.number)
                yield table["place"].to_numpy() - first, Adjacency.of(table)

        pa.default_memory_pool().release_unused()
        offsets = np.zeros(end - first + 1, np.intp)
        for nodes, rows in pieces():
            offsets[nodes + 1] = np.diff(rows.offsets)
        size = np.cumsum(offsets, out=offsets)[-1]
        whole = Adjacency(offsets, np.empty(size, np.uint32), np.empty(size))
        for nodes, rows in pieces():
            entries = np.repeat(offsets[nodes] - rows.offsets[:-1], np.diff(rows.offsets))
            entries += np.arange(entries.size)
            whole.targets[entries], whole.weights[entries] = rows.targets, rows.weights
        return whole


class Part:
    """It numbers its ``n`` nodes from 0, and its ghosts after them."""

    _state: PartState

    def __init__(self, files: PartFiles, equation: Equation, n_jobs: int | None) -> None:
        self._files, self._equation, self._n_jobs = files, equation, n_jobs
        size = np.abs(equation.given).max()
        self._step_type: Any = np.float32 if SINGLE_RANGE[0] < size < SINGLE_RANGE[1] else float
        partition, starts = files.partition, files.partition.cell_starts
        first, end = starts[[files.cells.start, files.cells.stop]]
        offsets, targets, weights = files.adjacency(first, end)
        self._n = end - first
        # An edge that leaves the part makes its source a border node, and its target a ghost.
        outside = np.flatnonzero((targets < first) | (targets >= end))
        sources = np.searchsorted(offsets, outside, "right") - 1
        self.borders = Borders(sources, targets[outside], starts[partition.part_cells], self._n)
        ghosts = self.borders.ghosts
        targets -= np.uint32(first)
        targets[outside] = self.borders.target_rows
        # The coordinator sends and receives tables by cell, which these translate to nodes.
        cells: Any = np.searchsorted(starts, np.r_[first:end, ghosts], "right") - 1
        self.cells, self._cell_index = np.unique(cells, return_inverse=True)
        self._cell_starts = starts[files.cells.start : files.cells.stop] - first
        self._degrees = np.diff(offsets).astype(np.float64)[:, None]
        if equation.follows_weights:
            linked = np.flatnonzero(np.diff(offsets))
            self._degrees[linked, 0] = np.add.reduceat(weights / partition.unit, offsets[linked])
        is_free = partition.is_free[cells] & (np.arange(cells.size) < self._n)
        self._is_free = is_free[: self._n, None]
        self._labelled = np.flatnonzero(np.isin(cells, partition.label_cells)[: self._n])
        # The core takes the ghosts as nodes with no edges, whose values it never changes.
        padded = np.pad(offsets, (0, ghosts.size), "edge").astype(np.uintp)
        form = equation.p, partition.unit if equation.weighted else None
        self._core = _core.Part(padded, targets, weights, is_free, form, self._runner)

    @property
    def _runner(self) -> _core.Runner:
        return Runtime(self._n_jobs).quiet()

    @property
    def newest(self) -> Floats:
        """The table whose border is sent to the neighbours, and whose ghosts come from them."""
        return self._state.values if self._state.stepped is None else self._state.stepped

    def begin(self, batch: int) -> None:
        """The solution lies within the range of the given values, so that is the first bound."""
        given, partition = self._equation.batch(batch), self._files.partition

        def table(elsewhere: Floats) -> Floats:
            by_cell = np.tile(elsewhere, (partition.is_free.size, 1))
            by_cell[partition.label_cells] = given
            return by_cell[self.cells][self._cell_index]

        values, lower, upper = map(table, (given.mean(0), given.min(0), given.max(0)))
        self._state = PartState(values, lower, upper, np.zeros_like(values), None, None, [])

    def start(self, side: int, shrink: Floats) -> None:
        """Guesses a bound for payoffs ``shrink`` times the last ones. Side 0 keeps the values."""
        state = self._state
        if side > 0 and shrink.any():
            state.gap = state.upper - state.lower
            state.values = state.upper - state.gap * (1 - shrink) / 2
        elif side < 0:
            state.values = state.values - state.gap * shrink
        state.stepped = state.last = None

    def set_precision(self, is_single: bool) -> None:
        dtype = np.float32 if is_single else np.float64
        self._state.values = self._state.values.astype(dtype, copy=False)

    def measure(self, payoffs: Floats, with_sums: bool) -> tuple[Floats, Floats | None]:
        """Each column's largest residual, and for the coarse level their sums over the cells."""
        residuals = self._core.residuals(self._state.values, self._runner)[: self._n]
        residuals += payoffs.astype(residuals.dtype) * self._is_free
        sums = np.add.reduceat(residuals * self._degrees, self._cell_starts) if with_sums else None
        sizes, end = np.abs(residuals, out=residuals), self._n // FOLD_ROWS * FOLD_ROWS
        folded = sizes[:end].reshape(-1, FOLD_ROWS, sizes.shape[1]).max(axis=0, initial=0.0)
        return np.r_[folded, sizes[end:]].max(axis=0).astype(np.float64), sums

    def step(self, payoffs: Floats, sweeps: int, correction: Floats | None) -> Floats:
        """Sweeps, and returns the changes summed over the cells."""
        state, values = self._state, self._state.values
        if correction is not None:
            values = values + correction.astype(values.dtype)[self._cell_index]
        state.stepped = self._core.swept(values, payoffs.tolist(), sweeps, self._runner)
        changes = state.stepped[: self._n] - state.values[: self._n]
        return np.add.reduceat(changes, self._cell_starts)

    def mix(self, weights: Floats, live: Flags) -> None:
        """All parts mix with the same weights, so ghosts still equal their originals afterwards."""
        state = self._state
        assert state.stepped is not None
        if state.last is not None:
            newest = (state.stepped - state.last).astype(self._step_type)
            state.steps = [*state.steps, newest][-MEMORY:]
        values, weights = state.stepped.copy(), np.tile(weights.astype(np.float32), MIX_ROWS)
        for start in range(0, values.size, weights.shape[1]):
            block = values.reshape(-1)[span := slice(start, start + weights.shape[1])]
            pairs = zip(state.steps, weights[:, : block.size], strict=True)
            block -= sum(step.reshape(-1)[span] * weight for step, weight in pairs)
        values[:, ~live] = state.values[:, ~live]
        state.values, state.last, state.stepped = values, state.stepped, None

    def discard_step(self) -> None:
        """Makes the measured values the newest again, so that their border can be shared."""
        self._state.stepped = None

    def check(self, side: int) -> Flags:
        """Which columns are bounds here, given exact ghosts and the given values at the labels."""
        values, given = self._state.values, self._state.upper[self._labelled]
        keeps_labels = np.all(values[self._labelled] == given, axis=0)
        return keeps_labels & self._core.check(values.astype(np.float64), side > 0, self._runner)

    def accept(self, side: int, passed: Flags) -> Floats:
        """Keeps as bounds the columns that ``passed`` in every part. Returns the widest gaps."""
        state = self._state
        np.copyto(state.upper if side > 0 else state.lower, state.values, where=passed)
        return self._widest(state.upper - state.lower)

    def finish(self, batch: int) -> Floats:
        """Saves the bounds and the estimate between them, and returns each column's error bound."""
        state, given = self._state, self._equation.batch(batch)
        extremes = given.min(axis=0), given.max(axis=0)
        lower, upper = (bound[: self._n].clip(*extremes) for bound in (state.lower, state.upper))
        # Where the bounds are still the whole range, the last values beat their midpoint.
        has_narrowed = self._widest(upper - lower) < np.ptp(given, axis=0)
        values = np.where(has_narrowed, lower / 2 + upper / 2, state.values[: self._n])
        values = np.clip(values, lower, upper)
        checkpoints.save(self._files.path(f"bounds-{batch}"), [lower, values, upper])
        # The subtractions may have rounded down, so the error is rounded up.
        return self._widest(np.maximum(upper - values, values - lower)) * (1 + np.finfo(float).eps)

    def _widest(self, gaps: Floats) -> Floats:
        return gaps[: self._n].max(axis=0, where=self._is_free, initial=0.0)

    def save(self, name: str) -> None:
        checkpoints.save(self._files.path(name), self._state)

    def load(self, name: str) -> None:
        self._state = checkpoints.load(self._files.path(name))
