"""Two ways to need fewer sweeps, both worked out from sums over the cells. No proof rests on them.

Anderson mixing extrapolates from the last steps. It need not converge, as plain sweeps do, so a
lane that stalls forgets its history and takes plain steps, twice as many after each stall. The
coarse level solves a random walk on the cells, which carries a change across all parts at once.
"""

import numpy as np
import scipy.sparse as sp
from scipy.sparse import csgraph

from ..._base.arguments import Floats
from ..._base.runtime import Runtime
from ...graph import Graph
from ...graph.prepared import PreparedGraph
from ...methods.linear import solve_linear
from ...storage.checkpoints import MixingState, Partition

# These are judgements.
MEMORY, MAX_IDLE = 10, 30  # The steps to remember, and those without progress in a stall.
RIDGE, MAX_WEIGHT = 1e-10, 1e12  # They guard mixing against steps that are nearly parallel.
MAX_DOUBLINGS = 30  # This keeps the number of plain steps from overflowing.
MIN_DEPTH = 8  # The coarse level pays if some node is this many cells from its nearest label.
BOOST = 0.25  # A correction is scaled by this over the share of the edges that join cells.
# Above p = 2 the players head for the labels, so a label holds its surroundings more firmly than
# in a random walk. An edge therefore counts for more near a label, up to this many cells away.
LABEL_REACH = 8
OVERSHOOT = 1.25  # With that weighting, a correction that is longer by this factor is still stable.
TOL, CORRECTION_STEPS, WALK_STEPS = 1e-5, 3, 60  # The coarse solves only steer, so they are rough.


def start_mixing(width: int) -> MixingState:
    ages, idle, plain, stalls = np.zeros((4, width), np.intp)
    return MixingState(None, [], ages, np.full(width, np.inf), idle, plain, stalls)


def restart_mixing(state: MixingState) -> None:
    """Prepares for another bound or payoff. The differences describe the operator, and so stay."""
    state.last, state.best[:], state.idle[:] = None, np.inf, 0


def mixing_weights(state: MixingState, changes: Floats, residuals: Floats) -> Floats:
    """Records a step, and gives the least-squares weight of each difference in each lane."""
    if state.last is not None:
        state.changes = [*state.changes, changes - state.last][-MEMORY:]
        state.ages += 1
    state.last = changes
    state.idle = np.where(residuals < state.best, 0, state.idle + (state.plain == 0))
    stalled = state.idle > MAX_IDLE
    state.best = np.where(stalled, residuals, np.minimum(state.best, residuals))
    state.stalls += stalled
    n_plain = 2 ** np.minimum(state.stalls, MAX_DOUBLINGS)
    state.plain = np.where(stalled, n_plain, np.maximum(state.plain - 1, 0))
    state.idle[stalled], state.ages[state.plain > 0] = 0, 0
    weights = np.zeros((len(state.changes), changes.shape[1]))
    for lane in np.flatnonzero(state.ages):
        rows = np.array([table[:, lane] for table in state.changes[-state.ages[lane] :]])
        # An exact power of two brings the rows near 1, so that their squares stay in range.
        unit = np.ldexp(1.0, np.frexp(np.abs(rows).max())[1])
        lengths = unit * np.sqrt(np.einsum("ij,ij->i", rows / unit, rows / unit)) + 1e-300
        rows /= lengths[:, None]
        gram = rows @ rows.T + RIDGE * np.eye(len(rows))
        solved = np.linalg.solve(gram, rows @ changes[:, lane]) / lengths
        weights[-len(rows) :, lane] = solved if np.all(np.abs(solved) < MAX_WEIGHT) else 0.0
    return weights


def is_deep(counts: sp.csr_array, partition: Partition) -> bool:
    return _depths(counts, partition).max(where=partition.is_free, initial=0) >= MIN_DEPTH


def _depths(matrix: sp.csr_array, partition: Partition) -> Floats:
    """How many cells each cell is from its nearest label."""
    return csgraph.dijkstra(matrix, indices=partition.label_cells, unweighted=True, min_only=True)


class CoarseLevel:
    def __init__(
        self, matrix: sp.csr_array, partition: Partition, p: float, runtime: Runtime
    ) -> None:
        # A correction that is constant on each cell comes out smaller than a smooth one would.
        crossing = 1 - matrix.diagonal().sum() / matrix.sum()
        boost = max(BOOST / crossing, 1.0)
        self._walk, self._factors = _Walk(matrix, partition, runtime), np.array(boost)
        # Roughly the most steps that a random walk is expected to take to reach a label.
        lengths = self._walk.solve(boost * matrix.sum(axis=1)[:, None], WALK_STEPS)
        self.walk_length = max(float(lengths.max()), 1.0)
        if p > 2:
            nearness = 1 / (np.minimum(_depths(matrix, partition), LABEL_REACH) + 0.5)
            ends = sp.diags_array(np.sqrt(nearness))
            self._walk = _Walk(sp.csr_array(ends @ matrix @ ends), partition, runtime)
            self._factors = OVERSHOOT * boost * nearness[:, None]

    def correction(self, sums: Floats) -> Floats:
        """What to add in each cell, from the sum of its nodes' residuals times their degrees."""
        return self._walk.solve(sums * self._factors, CORRECTION_STEPS)


class _Walk:
    """Solves Poisson's equation on a graph of the cells, with 0 in those that are not free."""

    def __init__(self, matrix: sp.csr_array, partition: Partition, runtime: Runtime) -> None:
        graph = Graph(matrix, symmetrize="mean", n_jobs=runtime.n_jobs)
        self._graph, self._runtime = PreparedGraph(graph, runtime.n_jobs), runtime
        self._degrees = np.maximum(self._graph.degrees * self._graph.unit, 1e-300)[:, None]
        self._is_free, self._fixed = partition.is_free[:, None], np.flatnonzero(~partition.is_free)

    def solve(self, sums: Floats, max_steps: int) -> Floats:
        source = sums / self._degrees * self._is_free
        units, zeros = np.abs(source).max(axis=0) + 1e-300, np.zeros_like(source)
        problem = self._graph, source / units, self._fixed, zeros
        solution = solve_linear(*problem, TOL, max_steps, self._runtime)
        return np.nan_to_num(solution.values) * units
