"""Carries the default's result over to new rows, which are in no graph.

The fitted rows' log chances are split in two. One part is a function of the features, and is worked
out for a new row directly: the kernel ridge, and a linear fit to all else. The rest is what only
the graph knew, and a new row takes it from its nearest fitted rows.
"""

from functools import cached_property
from typing import Any

import numpy as np
import scipy.sparse as sp
from scipy.special import softmax

from .._base.arguments import Flags, Floats, Integers, Singles
from .._base.runtime import serial_blas
from ..graph.matrices import Features
from ..graph.neighbors import query
from ..graph.principal import WordAxes
from ..graph.space import interpolation
from ..methods.sources.opinions import logs
from ..methods.sources.ridge import KernelRidge
from ..methods.sources.tables import centered, evenly, product
from .ensemble import Ensemble
from .outcome import Outcome

FLOOR = 1e-3
NEIGHBORS = 30
SAMPLE = 8192  # rows for the linear fit
PENALTY = 1e-3  # of the linear fit, for points of mean squared length 1
SAME = 1e-4  # a new row this near its neighbours' mean is a copy of them


class Extension:
    def __init__(self, ensemble: Ensemble, outcome: Outcome) -> None:
        assert ensemble.views.points is not None
        self.ensemble, self.views, self.points = ensemble, ensemble.views, ensemble.views.points
        self.outcome = outcome

    @cached_property
    def _model(self) -> tuple[KernelRidge, Singles]:
        """The ridge, and the slopes of the linear fit to what it leaves."""
        problem = self.ensemble.problem
        ridge, rows = KernelRidge.fit(self.views.table, problem), np.flatnonzero(problem.reachable)
        rows = rows[evenly(rows.size, SAMPLE)]
        design = self.points[rows]
        design -= design.mean(axis=0)
        gram = (design.T @ design).astype(np.float64)
        gram += np.eye(len(gram)) * (PENALTY * np.trace(gram) + 1e-12)
        slopes = np.linalg.solve(gram, design.T @ centered(self._rest(ridge, rows)))
        return ridge, slopes.astype(np.float32)

    def _rest(self, ridge: KernelRidge, rows: Integers | slice) -> Singles:
        scores = ridge.scores(self.views.table[rows], self.ensemble.problem.runtime)
        chances = self.outcome.distributions[rows].astype(np.float32)
        return logs(chances, FLOOR) - np.float32(self.ensemble.ridge_weight) * scores

    @cached_property
    def _residuals(self) -> Singles:
        """What is left at each fitted row."""
        (ridge, slopes), runtime = self._model, self.ensemble.problem.runtime
        return self._rest(ridge, slice(None)) - product(self.points, slopes, runtime)

    @serial_blas()
    def chances(self, table: Features, neighbors: sp.csr_array | None) -> tuple[Floats, Flags]:
        """For new rows, and which of them have any. ``neighbors`` weighs the fitted rows for each.

        Without them, the nearest rows by the principal components are taken.
        """
        problem, distributions = self.ensemble.problem, self.outcome.distributions
        if neighbors is None or not sp.issparse(distributions):
            points = self.views.place(table, problem.runtime)
        if neighbors is None:
            lists = query(self.points, points, NEIGHBORS, "euclidean", problem.runtime)
            neighbors = interpolation(lists, "gaussian", problem.reachable)
        means, known = neighbors @ distributions, neighbors.sum(axis=1) > 0
        if isinstance(
            means, sp.csr_array
        ):  # shortlists have no ridge, and no score for most classes
            return means.toarray(), known
        (ridge, slopes), axes = self._model, self.views.axes
        own: Any = axes.weighted(table) if isinstance(axes, WordAxes) else points
        direct = self.ensemble.ridge_weight * ridge.scores(own, problem.runtime) + points @ slopes
        chances = softmax(direct + neighbors @ self._residuals, axis=1)
        gaps = points - neighbors.astype(np.float32) @ self.points
        copies = np.sqrt(np.vecdot(gaps, gaps)) <= SAME * (1 + np.sqrt(np.vecdot(points, points)))
        return np.where(copies[:, None], means, chances), known
