"""The coarse level: a random walk on the cells, which carries a change across all parts at once."""

from typing import Self

import numpy as np
from scipy.sparse import csgraph

from ..._base.arguments import Floats
from ..._base.runtime import Runtime
from ...graph import Graph
from ...graph.prepared import PreparedGraph
from ...methods.linear import solve_linear
from .partition import Plan
from .state import Equation

DEEP = 8  # cells between a node and its nearest label, from which it pays
BOOST = 0.25  # over the share of the edges that join cells
TOL, MAX_STEPS = 1e-5, 6  # of its solve, which only steers


class CoarseLevel:
    def __init__(self, plan: Plan, equation: Equation, runtime: Runtime) -> None:
        matrix = plan.weights if equation.is_by_weight else plan.counts
        self._masses, self._runtime = matrix.sum(axis=1)[:, None], runtime
        self._graph = PreparedGraph(
            Graph(matrix, symmetrize="mean", n_jobs=runtime.n_jobs), runtime.n_jobs
        )
        self._degrees = np.maximum(self._graph.degrees * self._graph.unit, 1e-300)[:, None]
        self._is_free = plan.is_free[:, None]
        self._fixed = np.flatnonzero(~plan.is_free)
        # A field that is flat on each cell is stiffer than a smooth one, and moves too little.
        crossing = 1 - matrix.diagonal().sum() / matrix.sum()
        self._boost = max(BOOST / crossing, 1.0)

    @classmethod
    def if_deep(cls, plan: Plan, equation: Equation, runtime: Runtime) -> Self | None:
        steps = csgraph.dijkstra(
            plan.counts, indices=plan.label_cells, unweighted=True, min_only=True
        )
        return (
            cls(plan, equation, runtime)
            if steps.max(where=plan.is_free, initial=0) >= DEEP
            else None
        )

    def correction(self, sums: Floats, max_steps: int = MAX_STEPS) -> Floats:
        """``sums`` are those of the residuals over each cell, times the nodes' degrees."""
        source = sums / self._degrees * self._is_free
        units = np.abs(source).max(axis=0) + 1e-300
        found = solve_linear(
            self._graph,
            source / units,
            self._fixed,
            np.zeros_like(source),
            TOL,
            max_steps,
            self._runtime,
        )
        return np.nan_to_num(found.values) * (self._boost * units)

    def walk_length(self) -> float:
        """Roughly the longest expected game."""
        return max(float(self.correction(self._masses, 10 * MAX_STEPS).max()), 1.0)
