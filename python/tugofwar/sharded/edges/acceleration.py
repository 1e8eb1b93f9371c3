"""Two ways to need fewer sweeps, both worked out from sums over the cells. No proof rests on them.

Anderson mixing extrapolates from the last steps. It need not converge, as plain sweeps do, so a
column that stalls forgets its history and takes plain steps, twice as many after each stall. The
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

# As in the core's plaplace/search/: the steps to remember, and those without progress in a stall.
MEMORY, MAX_IDLE = 10, 30
# The others are judgements.
RIDGE, MAX_WEIGHT = 1e-10, 1e12  # They guard mixing against steps that are nearly parallel.
MAX_DOUBLINGS = 30  # This keeps the number of plain steps from overflowing.
MIN_DEPTH = 8  # The coarse level pays if some node is this many cells from its nearest label.
BOOST = 0.25  # A correction is scaled by this over the share of the edges that join cells.
TOL, CORRECTION_STEPS, WALK_STEPS = 1e-5, 6, 60  # The coarse solves only steer, so they are rough.


def start_mixing(width: int) -> MixingState:
    ages, idle, plain, stalls = np.zeros((4, width), np.intp)
    return MixingState(None, [], ages, np.full(width, np.inf), idle, plain, stalls)


def restart_mixing(state: MixingState) -> None:
    """Prepares for another bound or payoff. The differences describe the operator, and so stay."""
    state.last, state.best[:], state.idle[:] = None, np.inf, 0


def mixing_weights(state: MixingState, changes: Floats, residuals: Floats) -> Floats:
    """Records a step, and gives the least-squares weight of each difference in each column."""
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
    for column in np.flatnonzero(state.ages):
        rows = np.array([table[:, column] for table in state.changes[-state.ages[column] :]])
        # An exact power of two brings the rows near 1, so that their squares stay in range.
        unit = np.ldexp(1.0, np.frexp(np.abs(rows).max())[1])
        lengths = unit * np.sqrt(np.einsum("ij,ij->i", rows / unit, rows / unit)) + 1e-300
        rows /= lengths[:, None]
        gram = rows @ rows.T + RIDGE * np.eye(len(rows))
        solved = np.linalg.solve(gram, rows @ changes[:, column]) / lengths
        weights[-len(rows) :, column] = solved if np.all(np.abs(solved) < MAX_WEIGHT) else 0.0
    return weights


def is_deep(counts: sp.csr_array, partition: Partition) -> bool:
    labels = partition.label_cells
    steps = csgraph.dijkstra(counts, indices=labels, unweighted=True, min_only=True)
    return steps.max(where=partition.is_free, initial=0) >= MIN_DEPTH


class CoarseLevel:
    def __init__(self, matrix: sp.csr_array, partition: Partition, runtime: Runtime) -> None:
        self._masses, self._runtime = matrix.sum(axis=1)[:, None], runtime
        graph = Graph(matrix, symmetrize="mean", n_jobs=runtime.n_jobs)
        self._graph = PreparedGraph(graph, runtime.n_jobs)
        self._degrees = np.maximum(self._graph.degrees * self._graph.unit, 1e-300)[:, None]
        self._is_free, self._fixed = partition.is_free[:, None], np.flatnonzero(~partition.is_free)
        # A correction that is constant on each cell comes out smaller than a smooth one would.
        crossing = 1 - matrix.diagonal().sum() / matrix.sum()
        self._boost = max(BOOST / crossing, 1.0)

    def correction(self, sums: Floats, max_steps: int = CORRECTION_STEPS) -> Floats:
        """What to add in each cell, from the sum of its nodes' residuals times their degrees."""
        source = sums / self._degrees * self._is_free
        units, zeros = np.abs(source).max(axis=0) + 1e-300, np.zeros_like(source)
        problem = self._graph, source / units, self._fixed, zeros
        solution = solve_linear(*problem, TOL, max_steps, self._runtime)
        return np.nan_to_num(solution.values) * (self._boost * units)

    def walk_length(self) -> float:
        """Roughly the most steps that a random walk is expected to take to reach a label."""
        return max(float(self.correction(self._masses, WALK_STEPS).max()), 1.0)
