"""How likely a new row is to belong to none of the labelled classes.

A row of a class that the fit saw without a label has novel neighbours. A row of a class that the
fit never saw has ordinary neighbours, but is farther from them than fitted rows are from theirs.
"""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import scipy.sparse as sp
from scipy.special import expit

from ..._base.arguments import Floats, Singles
from ..._base.runtime import Runtime, serial_blas, serial_numpy_blas
from ...auto.novelty import TYPICAL_ODDS, Novelty
from ...auto.views import MANY_AXES, Views
from ...graph.build.space import FeatureSpace, interpolation
from ...graph.convert.matrices import Features, as_dense, normalize
from ...graph.search.neighbors import paired_distances, query
from ...methods.arrays import class_means, evenly
from ...methods.problem import Problem
from .induction import NEIGHBORS, Induced

NOVEL = 0.5  # the novelty above which a row is more likely than not of no known class

# These were set by hand, on tables, images and texts from which one class was left out.
SAMPLE, FEW_ROWS = 1000, 20  # fitted rows that are measured as if new, and too few to go by
# The odds are even for a row that is more isolated than this share of the fitted ones, and by at
# least so many standard deviations than the middle one.
USUAL, LEAST_DEVIATIONS = 0.99, 2.0
LEAST_SPREAD = 0.02  # of a measure's middle, since on a grid all rows are equally far apart


@dataclass(frozen=True)
class Angles:
    """Among many axes all distances are much the same, and the angles at the centre say more."""

    center: Floats
    classes: Floats  # the direction of each

    @classmethod
    def fit(cls, rows: Floats, means: Floats) -> Self:
        """The labels' ``means`` are noisy, so each gives way to that of the ``rows`` nearest it."""
        rows = rows - (center := rows.mean(axis=0))
        nearest = (rows @ normalize(means - center).T).argmax(axis=1)
        means = np.array([rows[nearest == code].mean(axis=0) for code in np.unique(nearest)])
        return cls(center, normalize(means))

    def __call__(self, rows: Any, around: Any) -> Floats:
        """The cosine distances to the mean of the rows ``around`` each, and to the best class."""
        units, others = normalize(rows - self.center), normalize(around - self.center)
        return 1 - np.c_[np.vecdot(units, others), (units @ self.classes.T).max(axis=1)]


@dataclass(frozen=True)
class Isolation:
    """The log odds that a row is of a kind that the fit never saw: a line in ``_measures``."""

    angles: Angles | None
    slopes: Floats
    intercept: float

    @classmethod
    @serial_blas()
    def fit(cls, views: Views, problem: Problem) -> Self | None:
        """None if there are no features, or too few rows."""
        points, space = views.points, problem.space
        if points is None or len(points) < FEW_ROWS:
            return None
        sample, (table, metric) = evenly(len(points), SAMPLE), _searched(space, points)
        k, kernel = (NEIGHBORS, "gaussian") if space is None else (space.index.k, space.kernel)
        lists = query(table, table[sample], k, metric, problem.runtime.silent, distinct=True)
        neighbors = interpolation(lists, kernel, np.ones(len(points), bool))
        angles = None
        if isinstance(table, np.ndarray) and table.shape[1] >= MANY_AXES:
            angles = Angles.fit(table[sample].astype(np.float64), class_means(table, problem))
        measures = _measures(table[sample], neighbors, table, metric, angles)
        if not np.isfinite(measures).all():
            return None
        weights = 1 / (measures.std(axis=0) + LEAST_SPREAD * np.median(measures, axis=0) + 1e-300)
        sums = measures @ weights
        middle, spread = np.median(sums), max(sums.std(), 1.0)
        level = max(np.quantile(sums, USUAL), middle + LEAST_DEVIATIONS * spread)
        slope = TYPICAL_ODDS / (middle - level)
        return cls(angles, slope * weights, float(-slope * level))

    @serial_numpy_blas()
    def log_odds(self, rows: Induced) -> Floats:
        assert rows.origin is not None
        assert rows.points is not None
        features, induction = rows.origin
        assert induction.extension is not None
        table, metric = _searched(induction.space, induction.extension.points)
        searched = rows.points if table is induction.extension.points else features
        measures = _measures(searched, rows.neighbors, table, metric, self.angles)
        return self.intercept + measures @ self.slopes


def _searched(space: object, points: Singles) -> tuple[Any, str]:
    """The table in which a new row's neighbours are found, and the metric."""
    return (space.table, space.metric) if isinstance(space, FeatureSpace) else (points, "euclidean")


def _measures(
    rows: Features, neighbors: sp.csr_array, table: Features, metric: str, angles: Angles | None
) -> Floats:
    """A column for the distance to the nearest row of the ``table``, and those of the angles."""
    distances = paired_distances(rows, table, neighbors.argmax(axis=1), metric).astype(np.float64)
    if angles is None:
        return distances[:, None]
    return np.c_[distances, angles(as_dense(rows), neighbors.astype(table.dtype) @ table)]


@dataclass(frozen=True)
class NewRowNovelty:
    odds: Floats  # the log odds of the fitted nodes
    isolation: Isolation | None

    @classmethod
    def of(cls, novelty: Novelty, views: Views, problem: Problem) -> Self:
        odds = novelty.log_odds(np.arange(problem.graph.n_nodes))
        return cls(odds, Isolation.fit(views, problem))

    def __call__(self, rows: Induced, runtime: Runtime) -> Floats:
        odds = rows.neighbors @ self.odds
        if self.isolation is not None:
            odds = np.fmax(odds, self.isolation.log_odds(rows))
        return np.where(rows.known, expit(odds), 1.0)
