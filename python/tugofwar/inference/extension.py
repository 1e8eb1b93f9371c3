"""Carries the default's result over to new rows, which are in no graph.

The fitted rows' log chances are split in two. One part is a function of the features, and is worked
out for a new row directly: the kernel ridge, and a linear fit to all else. The rest is what only
the graph knew, and a new row takes it from its nearest fitted rows.
"""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import scipy.sparse as sp
from scipy.special import softmax

from .._base.arguments import Flags, Floats, Integers, Singles
from .._base.runtime import Runtime, serial_blas
from ..graph.build.space import interpolation
from ..graph.convert.matrices import Features
from ..graph.principal import DenseAxes, WordAxes
from ..graph.search.neighbors import query
from ..methods.sources.opinions import logs
from ..methods.sources.ridge import KernelRidge
from ..methods.sources.tables import centered, evenly, product
from ..methods.sources.views import directions
from .ensemble import Ensemble

FLOOR = 1e-3
NEIGHBORS = 30
SAMPLE = 8192  # rows for the linear fit
PENALTY = 1e-3  # of the linear fit, for points of mean squared length 1
SAME = 1e-4  # a new row this near its neighbours' mean is a copy of them


def gaps(points: Singles, neighbors: sp.csr_array, fitted: Singles) -> Singles:
    """From each point to the mean of its neighbours."""
    return np.linalg.norm(points - neighbors.astype(np.float32) @ fitted, axis=1)


@dataclass(frozen=True)
class Split:
    """The log chances as a kernel ridge, a linear fit, and what is left at each fitted row."""

    ridge: KernelRidge
    ridge_weight: float
    slopes: Singles
    residuals: Singles

    @classmethod
    def fit(cls, ensemble: Ensemble, points: Singles, distributions: Floats) -> Self:
        problem, table, weight = ensemble.problem, ensemble.views.table, ensemble.ridge_weight
        ridge, rows = KernelRidge.fit(table, problem), np.flatnonzero(problem.reachable)
        rest = logs(distributions.astype(np.float32), FLOOR)
        rest -= np.float32(weight) * ridge.scores(table, problem.runtime)
        sample: Integers = rows[evenly(rows.size, SAMPLE)]
        design = points[sample]
        design -= design.mean(axis=0)
        gram = (design.T @ design).astype(np.float64)
        gram += np.eye(len(gram)) * (PENALTY * np.trace(gram) + 1e-12)
        slopes = np.linalg.solve(gram, design.T @ centered(rest[sample])).astype(np.float32)
        return cls(ridge, float(weight), slopes, rest - product(points, slopes, problem.runtime))


@dataclass(frozen=True)
class Extension:
    axes: WordAxes | DenseAxes
    unit_points: bool  # whether only the directions of the principal components count
    points: Singles  # of the fitted rows
    split: Split | None  # shortlists have no ridge, and no score for most classes

    @classmethod
    @serial_blas()
    def fit(cls, ensemble: Ensemble, distributions: Any) -> Self:
        views = ensemble.views
        assert views.axes is not None
        assert views.points is not None
        dense = not sp.issparse(distributions)
        split = Split.fit(ensemble, views.points, distributions) if dense else None
        return cls(views.axes, views.kind != "features", views.points, split)

    @serial_blas()
    def place(self, table: Features, runtime: Runtime) -> Singles:
        """The ``points`` of any rows."""
        points = self.axes.project(table, runtime)
        return directions(points) if self.unit_points else points

    def neighbors(
        self, points: Singles, usable: Flags, runtime: Runtime, distinct: bool = False
    ) -> sp.csr_array:
        """Weights on the nearest rows by the principal components, where the graph was given."""
        lists = query(self.points, points, NEIGHBORS, "euclidean", runtime, distinct=distinct)
        return interpolation(lists, "gaussian", usable)

    @serial_blas()
    def chances(
        self,
        points: Singles,
        words: sp.csr_array | None,
        neighbors: sp.csr_array,
        means: Floats,
        runtime: Runtime,
    ) -> Floats:
        """``means`` are the chances of the ``neighbors``, which a copy of them keeps."""
        if (split := self.split) is None:
            return means
        own = points if words is None else words
        direct = split.ridge_weight * split.ridge.scores(own, runtime) + points @ split.slopes
        chances = softmax(direct + neighbors @ split.residuals, axis=1)
        return np.where(self.are_copies(points, neighbors)[:, None], means, chances)

    def are_copies(self, points: Singles, neighbors: sp.csr_array) -> Flags:
        return gaps(points, neighbors, self.points) <= SAME * (1 + np.linalg.norm(points, axis=1))
