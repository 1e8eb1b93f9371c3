"""A part as its worker holds it. The leader calls these methods by name, on all parts at once."""

import numpy as np

from ... import _core
from ..._base.arguments import Flags, Floats, Integers
from ..._base.runtime import Runtime
from . import state
from .share import Share
from .state import MEMORY, Equation, Fields

BLOCK = 4096  # rows. NumPy is slow on short rows, so so many are taken as one.


def _largest(table: Floats) -> Floats:
    """Of each column, where no entry is negative."""
    whole = len(table) // 64 * 64
    folded = table[:whole].reshape(-1, 64, table.shape[1]).max(axis=0, initial=0.0)
    return np.r_[folded, table[whole:]].max(axis=0).astype(np.float64)


class Part:
    fields: Fields

    def __init__(self, share: Share, equation: Equation) -> None:
        self._share, self._equation = share, equation
        first, end = share.cell_starts[[share.own_cells.start, share.own_cells.stop]]
        offsets, targets, weights = share.matrix()
        self._n = n = end - first
        outside = np.flatnonzero((targets < first) | (targets >= end))
        self._ghosts, which = np.unique(targets[outside], return_inverse=True)
        targets -= np.uint32(first)
        targets[outside] = n + which
        self._border = np.unique(np.searchsorted(offsets, outside, "right") - 1)
        cells = np.searchsorted(share.cell_starts, np.r_[first:end, self._ghosts], "right") - 1
        self._seen, self._cells = np.unique(cells, return_inverse=True)
        self._first = first
        self._firsts = share.cell_starts[share.own_cells.start : share.own_cells.stop] - first
        self._masses = np.diff(offsets).astype(np.float64)[:, None]
        if equation.is_by_weight:
            linked = self._masses[:, 0] > 0
            self._masses[linked, 0] = np.add.reduceat(weights / share.unit, offsets[:-1][linked])
        self._is_free = share.is_free[cells] & (np.arange(cells.size) < n)
        starts = np.pad(offsets, (0, self._ghosts.size), "edge").astype(np.uintp)
        form = equation.p, share.unit if equation.weighted else None
        self._core = _core.Part(starts, targets, weights, self._is_free, form, self._runner)

    @property
    def _runner(self) -> _core.Runner:
        return Runtime(self._share.n_jobs).quiet()

    def borders(self) -> tuple[Integers, Integers, Integers]:
        """The places of the nodes that it tells of and is told of, and the cells of all it has."""
        return self._first + self._border, self._ghosts, self._seen

    def begin(self, batch: int) -> None:
        """The least and the most of the given values are bounds with no need of a check."""
        given, share = self._equation.batch(batch), self._share

        def field(others: Floats) -> Floats:
            by_cell = np.tile(others, (share.is_free.size, 1))
            by_cell[share.label_cells] = given
            return by_cell[self._seen][self._cells]

        values, lower, upper = (field(own(given, axis=0)) for own in (np.mean, np.min, np.max))
        self.fields = Fields(values, lower, upper, np.zeros_like(values), None, None, [])

    def start(self, side: int, shrink: Floats) -> None:
        """A first guess at one bound, for payoffs that are ``shrink`` times the last ones."""
        own = self.fields
        if side > 0 and shrink.any():
            own.gap = own.upper - own.lower
            own.values = own.upper - own.gap * (1 - shrink) / 2
        elif side < 0:
            own.values = own.values - own.gap * shrink
        own.stepped = own.last = None

    def set_precision(self, is_single: bool) -> None:
        own = self.fields
        own.values = own.values.astype(np.float32 if is_single else np.float64, copy=False)

    def measure(self, payoffs: Floats, wants_sums: bool) -> tuple[Floats, Floats | None]:
        """Each column's largest residual, and for the coarse level their sums over the cells."""
        residuals = self._core.residuals(self.fields.values, self._runner)[: self._n]
        residuals += payoffs.astype(residuals.dtype) * self._is_free[: self._n, None]
        sums = np.add.reduceat(residuals * self._masses, self._firsts) if wants_sums else None
        return _largest(np.abs(residuals, out=residuals)), sums

    def step(
        self, payoffs: Floats, sweeps: int, correction: Floats | None
    ) -> tuple[Floats, Floats]:
        """The new values of its border, and the changes summed over the cells."""
        own = self.fields
        values = (
            own.values
            if correction is None
            else own.values + correction.astype(own.values.dtype)[self._cells]
        )
        own.stepped = self._core.swept(values, payoffs.tolist(), sweeps, self._runner)
        changes = own.stepped[: self._n] - own.values[: self._n]
        return own.stepped[self._border], np.add.reduceat(changes, self._firsts)

    def mix(self, ghosts: Floats, weights: Floats, live: Flags) -> None:
        """The ghosts are mixed along, and so stay as their owners have them."""
        own = self.fields
        assert own.stepped is not None
        own.stepped[self._n :] = ghosts
        if own.last is not None:
            own.steps = [*own.steps, (own.stepped - own.last).astype(np.float32)][-MEMORY:]
        values, weights = own.stepped.copy(), np.tile(weights.astype(np.float32), BLOCK)
        for start in range(0, values.size, weights.shape[1]):
            block = values.reshape(-1)[some := slice(start, start + weights.shape[1])]
            pairs = zip(own.steps, weights[:, : block.size], strict=True)
            block -= sum(step.reshape(-1)[some] * weight for step, weight in pairs)
        values[:, ~live] = own.values[:, ~live]
        own.values = values
        own.last, own.stepped = own.stepped, None

    def border(self) -> Floats:
        return self.fields.values[self._border]

    def check(self, ghosts: Floats, side: int) -> Flags:
        """With the owners' very numbers. The labels must still have their given values."""
        own, held = self.fields, ~self._is_free[: self._n]
        own.values[self._n :] = ghosts
        is_labelled = held & np.isin(self._seen, self._share.label_cells)[self._cells[: self._n]]
        agrees = np.all(
            own.values[: self._n][is_labelled] == own.upper[: self._n][is_labelled], axis=0
        )
        return agrees & self._core.check(own.values.astype(np.float64), side > 0, self._runner)

    def accept(self, side: int, passed: Flags) -> Floats:
        """Takes the columns that passed in every part. Gives the widest gap of the bounds."""
        own = self.fields
        np.copyto(own.upper if side > 0 else own.lower, own.values, where=passed)
        return self._widest(own.upper - own.lower)

    def finish(self, batch: int) -> Floats:
        """Leaves the bounds in a file, and gives each column's largest error."""
        own, given = self.fields, self._equation.batch(batch)
        lower, upper = (
            np.clip(bound[: self._n], given.min(axis=0), given.max(axis=0))
            for bound in (own.lower, own.upper)
        )
        is_proven = self._widest(upper - lower) < np.ptp(given, axis=0)
        values = np.clip(
            np.where(is_proven, lower / 2 + upper / 2, own.values[: self._n]), lower, upper
        )
        state.save(self._share.bounds_path(batch), [lower, values, upper])
        # The subtraction may have rounded down.
        return self._widest(np.maximum(upper - values, values - lower)) * (1 + 2**-52)

    def _widest(self, gaps: Floats) -> Floats:
        return gaps[: self._n].max(axis=0, where=self._is_free[: self._n, None], initial=0.0)

    def save(self, name: str) -> None:
        state.save(self._share.work / f"{name}-{self._share.number}", self.fields)

    def load(self, name: str) -> None:
        self.fields = state.load(self._share.work / f"{name}-{self._share.number}")
