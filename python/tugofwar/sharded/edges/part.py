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
import scipy.sparse as sp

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
# A judgement. NumPy is slow on short rows, so this many are treated as one, to mix and to reduce.
FOLD_ROWS = 256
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
        degrees = np.diff(offsets).astype(np.float64)
        if equation.follows_weights:
            linked = np.flatnonzero(np.diff(offsets))
            degrees[linked] = np.add.reduceat(weights / partition.unit, offsets[linked])
        is_free = partition.is_free[cells] & (np.arange(cells.size) < self._n)
        self._fixed = np.flatnonzero(~is_free[: self._n])
        # A product with one of these sums a table over each cell, plainly or by degree.
        members = np.arange(self._n), starts[files.cells.start : files.cells.stop + 1] - first
        self._sum = sp.csr_array((np.ones(self._n, np.float32), *members))
        self._sum_by_degree = sp.csr_array((degrees * is_free[: self._n], *members))
        self._masses = self._sum_by_degree.sum(axis=1)[:, None]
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

    def begin(self, batch: int, n_sides: int) -> None:
        """The solution lies within the range of the given values, so that is the first bound."""
        given, partition = self._equation.batch(batch), self._files.partition

        def table(elsewhere: Floats) -> Floats:
            by_cell = np.tile(elsewhere, (partition.is_free.size, 1))
            by_cell[partition.label_cells] = given
            return by_cell[self.cells][self._cell_index]

        values, lower, upper = map(table, (given.mean(0), given.min(0), given.max(0)))
        values = np.tile(values, n_sides)
        shape = MEMORY, -(-len(values) // FOLD_ROWS), FOLD_ROWS * values.shape[1]
        steps = np.zeros(shape, self._step_type)
        self._state = PartState(values, lower, upper, np.zeros_like(lower), None, None, steps, 0)

    def start(self, sides: Integers, shrink: Floats) -> None:
        """Guesses the bounds on these sides, for payoffs ``shrink`` times the last ones."""
        state = self._state
        if sides[0] > 0:
            state.gap = state.upper - state.lower
            inward = state.gap * (1 - shrink) / 2
            state.values = np.hstack([state.upper - inward, state.lower + inward][: sides.size])
        else:
            state.values = state.values - state.gap * shrink
        self.restart_mixing()

    def restart_mixing(self) -> None:
        """Drops the latest sweeps, which makes the measured values the ``newest``."""
        self._state.stepped = self._state.last = None

    def set_precision(self, is_single: bool) -> None:
        dtype = np.float32 if is_single else np.float64
        self._state.values = self._state.values.astype(dtype, copy=False)

    def measure(self, payoffs: Floats, with_sums: bool) -> tuple[Floats, Floats | None]:
        """Each lane's largest residual, and for the coarse level their sums by cell."""
        residuals = self._core.residuals(self._state.values, self._runner)[: self._n]
        sums = self._sum_by_degree @ residuals + self._masses * payoffs if with_sums else None
        # The payoff is added to the extremes only, which saves a pass over the table.
        residuals[self._fixed] = -payoffs
        end = self._n // FOLD_ROWS * FOLD_ROWS
        folded = residuals[:end].reshape(-1, FOLD_ROWS, payoffs.size)
        least = np.r_[folded.min(axis=0, initial=np.inf), residuals[end:]].min(axis=0)
        greatest = np.r_[folded.max(axis=0, initial=-np.inf), residuals[end:]].max(axis=0)
        return np.maximum(-(least + payoffs), greatest + payoffs), sums

    def step(self, payoffs: Floats, sweeps: int, correction: Floats | None) -> Floats:
        """Sweeps, and returns the changes summed over the cells."""
        state, values = self._state, self._state.values
        if correction is not None:
            values = correction.astype(values.dtype).take(self._cell_index, axis=0)
            values += state.values
        state.stepped = self._core.swept(values, payoffs.tolist(), sweeps, self._runner)
        spare = None if correction is None else values  # Fresh memory costs as much as the pass.
        return self._sum @ np.subtract(state.stepped, state.values, out=spare)[: self._n]

    def mix(self, weights: Floats, live: Flags) -> None:
        """All parts mix with the same weights, so ghosts still equal their originals afterwards."""
        state, stepped = self._state, self._state.stepped
        assert stepped is not None
        if state.last is not None:
            newest = state.steps[state.n_steps % MEMORY].reshape(-1)[: stepped.size]
            np.subtract(stepped.reshape(-1), state.last.reshape(-1), out=newest)
            state.n_steps += 1
        # The weights come with the oldest step first, and the ring starts anywhere.
        weights = np.tile(np.roll(weights, state.n_steps, axis=0), FOLD_ROWS)
        mixed = np.einsum(
            "sij,sj->ij", state.steps[: len(weights)], weights.astype(self._step_type)
        )
        kept, mixed = state.values[:, ~live], mixed.reshape(-1, live.size)[: len(stepped)]
        np.subtract(stepped, mixed, out=state.values)
        state.values[:, ~live] = kept
        state.last, state.stepped = stepped, None

    def check(self, sides: Integers) -> Flags:
        """Which lanes are bounds here, given exact ghosts and the given values at the labels."""
        given, passed = self._state.upper[self._labelled], []
        for side, values in zip(sides, np.hsplit(self._state.values, sides.size), strict=True):
            keeps_labels = np.all(values[self._labelled] == given, axis=0)
            table = np.ascontiguousarray(values, np.float64)
            passed.append(keeps_labels & self._core.check(table, bool(side > 0), self._runner))
        return np.concatenate(passed)

    def accept(self, sides: Integers, passed: Flags) -> Floats:
        """Keeps as bounds the lanes that ``passed`` in every part. Returns the widest gaps."""
        state = self._state
        tables, flags = np.hsplit(state.values, sides.size), np.split(passed, sides.size)
        for side, values, is_proven in zip(sides, tables, flags, strict=True):
            np.copyto(state.upper if side > 0 else state.lower, values, where=is_proven)
        return self._widest(state.upper - state.lower)

    def finish(self, batch: int) -> Floats:
        """Saves the bounds and the estimate between them, and returns each column's error bound."""
        state, given = self._state, self._equation.batch(batch)
        extremes = given.min(axis=0), given.max(axis=0)
        lower, upper = (bound[: self._n].clip(*extremes) for bound in (state.lower, state.upper))
        # Where the bounds are still the whole range, the last values beat their midpoint.
        has_narrowed = self._widest(upper - lower) < np.ptp(given, axis=0)
        values = np.where(
            has_narrowed, lower / 2 + upper / 2, state.values[: self._n, : given.shape[1]]
        )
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
