"""Gives values to new rows, which are in no graph, from the values of the fitted nodes.

In the simplest case a new row takes the mean of its nearest fitted rows. The default splits the
values in two instead. One part is a function of the features, and is worked out for a new row
directly. The rest is what only the graph knew, and that is taken from the nearest fitted rows.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple, Self

import numpy as np
import scipy.sparse as sp
from scipy.special import softmax

from ..._base.arguments import Flags, Floats, Integers, Singles
from ..._base.runtime import Runtime, serial_blas, serial_numpy_blas
from ...auto.columns import Scaler
from ...auto.sources.kernel_ridge import KernelRidge
from ...auto.sources.trees import TreeScores
from ...auto.views import Views, directions
from ...graph.build.domain import Space
from ...graph.build.space import FeatureSpace, interpolation
from ...graph.convert.matrices import Features, normalize
from ...graph.prepared import PreparedGraph
from ...graph.principal import DenseAxes, WordAxes
from ...graph.search.neighbors import paired_distances, query
from ...methods.arrays import centered, evenly, floored_log, product
from ...methods.problem import Problem
from ..gaussian_process.kernels import Term

NEIGHBORS = 30  # of a new row, where the graph was given and has no rule for that
SAME = 1e-4  # a new row this near its neighbours' mean point gets their mean value unchanged
FLOOR = 1e-3  # added to a chance before its logarithm is taken
LINEAR_SAMPLE, PENALTY = 8192, 1e-3  # of the linear fit, for points of mean squared length 1
# A new row is far off if its nearest fitted row is farther than the third nearest is from all but
# 1% of a sample of the fitted rows. In many dimensions those distances hardly vary, so their
# spread has a floor.
RANK, DISTANCE_SAMPLE, LEAST_SPREAD = 3, 500, 0.15


def gaps_to_neighbors(points: Singles, neighbors: sp.csr_array, fitted: Singles) -> Singles:
    """From each point to the mean of its neighbours."""
    return np.linalg.norm(points - neighbors.astype(np.float32) @ fitted, axis=1)


@dataclass(frozen=True)
class WeightedTrees:
    """The default's forests on a table."""

    scaler: Scaler
    models: list[TreeScores]
    weights: list[float]

    def scores(self, columns: Singles, runtime: Runtime) -> Singles:
        pairs = zip(self.models, self.weights, strict=True)
        return np.sum([weight * model(columns, runtime) for model, weight in pairs], axis=0)


class Placed(NamedTuple):
    """Some rows, in each of the forms that a model of the features may read."""

    points: Singles  # the principal components
    words: Any  # weighted counts, if the features are a bag of words
    table: Features | None  # the features themselves, unless the graph was given


@dataclass(frozen=True)
class LogChanceModel:
    """The log chances as a kernel ridge, trees, a linear fit, and a rest at each fitted row."""

    ridge: KernelRidge
    ridge_weight: float
    slopes: Singles
    residuals: Singles
    trees: WeightedTrees | None = None

    @classmethod
    @serial_blas()
    def fit(
        cls,
        views: Views,
        problem: Problem,
        ridge_weight: float,
        distributions: Floats,
        trees: WeightedTrees | None = None,
    ) -> Self:
        points, rows = views.points, np.flatnonzero(problem.reachable)
        assert points is not None
        ridge = KernelRidge.fit(views.table, problem)
        rest = floored_log(distributions.astype(np.float32), FLOOR)
        rest -= np.float32(ridge_weight) * ridge.scores(views.table, problem.runtime)
        if trees is not None and views.columns is not None:
            rest -= trees.scores(views.columns, problem.runtime)
        sample: Integers = rows[evenly(rows.size, LINEAR_SAMPLE)]
        design = points[sample]
        design -= design.mean(axis=0)
        gram = (design.T @ design).astype(np.float64)
        gram += np.eye(len(gram)) * (PENALTY * np.trace(gram) + 1e-12)
        slopes = np.linalg.solve(gram, design.T @ centered(rest[sample])).astype(np.float32)
        return cls(
            ridge, ridge_weight, slopes, rest - product(points, slopes, problem.runtime), trees
        )


@dataclass(frozen=True)
class Extension:
    """Places new rows among the principal components, and models the classes there."""

    axes: WordAxes | DenseAxes
    unit_points: bool  # whether only the directions of the principal components count
    points: Singles  # of the fitted rows
    split: LogChanceModel | None  # without one, a new row gets the mean of its neighbours

    @classmethod
    def of(cls, views: Views, *parts: Any) -> Self | None:
        """``parts`` are the fields from ``split`` on. It is None if there are no features."""
        if views.axes is None or views.points is None:
            return None
        return cls(views.axes, views.kind != "features", views.points, *parts)

    @serial_numpy_blas()
    def place(self, table: Features, runtime: Runtime) -> Singles:
        points = self.axes.project(table, runtime)
        return directions(points) if self.unit_points else points

    def neighbors(
        self, points: Singles, usable: Flags, runtime: Runtime, distinct: bool = False
    ) -> sp.csr_array:
        """Weights on the nearest rows by the principal components, where the graph was given."""
        lists = query(self.points, points, NEIGHBORS, "euclidean", runtime, distinct=distinct)
        return interpolation(lists, "gaussian", usable)

    @serial_numpy_blas()
    def values(
        self, rows: Placed, neighbors: sp.csr_array, means: Floats, runtime: Runtime
    ) -> Floats:
        """``means`` are the values of the ``neighbors``, which a copy of a fitted row keeps."""
        if (values := self._modeled(rows, neighbors, runtime)) is None:
            return means
        points = rows.points
        gaps = gaps_to_neighbors(points, neighbors, self.points)
        return np.where(
            (gaps <= SAME * (1 + np.linalg.norm(points, axis=1)))[:, None], means, values
        )

    def _modeled(self, rows: Placed, neighbors: sp.csr_array, runtime: Runtime) -> Floats | None:
        if (split := self.split) is None:
            return None
        ridge = split.ridge.scores(rows.points if rows.words is None else rows.words, runtime)
        direct = split.ridge_weight * ridge + rows.points @ split.slopes
        if split.trees is not None and rows.table is not None:
            direct += split.trees.scores(split.trees.scaler(rows.table), runtime)
        return softmax(direct + neighbors @ split.residuals, axis=1)


@dataclass(frozen=True)
class QuantityExtension(Extension):
    """For quantities: the terms of a Gaussian process, plus the neighbours' mean of the rest."""

    terms: list[Term]
    rest: Floats  # with a column for each of the terms' columns, and maybe more

    def _modeled(self, rows: Placed, neighbors: sp.csr_array, runtime: Runtime) -> Floats:
        return add_terms(neighbors @ self.rest, self.terms, rows.points, runtime)


def add_terms(values: Floats, terms: list[Term], points: Singles, runtime: Runtime) -> Floats:
    for term in terms:
        values[:, : term.weights.shape[1]] += term(points, runtime)
    return values


class Induced(NamedTuple):
    values: Floats  # the chances of the classes, or quantities
    known: Flags  # the rows that have a usable neighbour, and so a value
    neighbors: sp.csr_array  # weights on the fitted nodes
    points: Singles | None = None  # the principal components, if the fit has any
    gaps: Singles | None = None  # from those to the mean of their neighbours
    origin: "tuple[Features, Induction] | None" = None  # the rows' features, and what placed them
    has_guess: Flags | None = None  # the rows whose own guesses are in their values


@dataclass(frozen=True)
class Induction:
    space: Space | None  # which finds a new row's neighbours. It is None where the graph was given.
    usable: Flags  # the nodes that have a value
    values: Any  # of the nodes, dense or sparse
    extension: Extension | None = None

    @classmethod
    def of_means(cls, views: Views, space: Space | None, usable: Flags, values: Any) -> Self:
        """Plain means of the neighbours. Beside links, those are found by the features."""
        return cls(space, usable, values, Extension.of(views, None) if space is None else None)

    def __call__(self, table: Features, runtime: Runtime) -> Induced:
        extension = self.extension
        points = None if extension is None else extension.place(table, runtime)
        if self.space is not None:
            neighbors = self.space.interpolation(table, self.usable, runtime)
        else:
            assert extension is not None
            assert points is not None
            neighbors = extension.neighbors(points, self.usable, runtime)
        values, known = self.mean(neighbors), neighbors.sum(axis=1) > 0
        if extension is None or points is None:
            return Induced(values, known, neighbors)
        words = extension.axes.weighted(table) if isinstance(extension.axes, WordAxes) else None
        values = extension.values(Placed(points, words, table), neighbors, values, runtime)
        gaps = gaps_to_neighbors(points, neighbors, extension.points)
        return Induced(values, known, neighbors, points, gaps, (table, self))

    def mean(self, neighbors: sp.csr_array) -> Floats:
        values = neighbors @ self.values
        return values if isinstance(values, np.ndarray) else values.toarray()

    def as_if_new(
        self, nodes: Integers, graph: PreparedGraph, words: Any, runtime: Runtime
    ) -> Floats:
        """The values that fitted nodes would get from the others."""
        if (extension := self.extension) is None:
            return self.mean(normalize(graph.matrix[nodes], "l1"))
        points, words = extension.points[nodes], None if words is None else words[nodes]
        if self.space is None:
            neighbors = extension.neighbors(points, self.usable, runtime, distinct=True)
        else:
            neighbors = normalize(graph.matrix[nodes], "l1")
        table = self.space.table[nodes] if isinstance(self.space, FeatureSpace) else None
        return extension.values(
            Placed(points, words, table), neighbors, self.mean(neighbors), runtime
        )

    def familiarity(self, table: Features, induced: Induced, runtime: Runtime) -> Floats:
        """1 for a row as near to the fitted ones as they are to each other, and 0 far from them."""
        if (fitted := self._fitted_points) is None or fitted[0].shape[0] <= RANK:
            return np.ones(table.shape[0])
        (points, metric), usual = fitted, self._usual_distances
        if not usual:
            sample = points[evenly(points.shape[0], DISTANCE_SAMPLE)]
            distances = query(points, sample, RANK + 1, metric, runtime.silent).distances[:, -1]
            usual[:] = np.quantile(distances, [0.5, 0.99])
        median, far = usual
        rows: Any = table if self.space is not None else induced.points
        distances = paired_distances(rows, points, induced.neighbors.argmax(axis=1), metric)
        with np.errstate(all="ignore"):
            excess = np.maximum(distances - far, 0) / max(far - median, LEAST_SPREAD * far, 1e-300)
            return np.nan_to_num(np.exp(-(excess**2) / 2))

    @cached_property
    def _usual_distances(self) -> list[float]:
        """``familiarity`` fills it in, with the threads of its first caller."""
        return []

    @property
    def _fitted_points(self) -> tuple[Features, str] | None:
        """What a new row is compared with, and by which metric. None for a precomputed matrix."""
        if isinstance(self.space, FeatureSpace):
            return self.space.table, self.space.metric
        return None if self.extension is None else (self.extension.points, "euclidean")
