"""All that a fit knows of new rows. It is plain data, which a saved model holds as it is."""

from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
import scipy.sparse as sp
from sklearn.preprocessing import normalize

from .._base.arguments import Flags, Floats, Integers, Singles
from .._base.runtime import Runtime
from ..graph.build.domain import Space
from ..graph.build.space import FeatureSpace
from ..graph.convert.matrices import Features
from ..graph.prepared import PreparedGraph
from ..graph.principal import WordAxes
from ..graph.search.neighbors import paired_distances, query
from ..methods.sources.tables import evenly
from .extension import Extension, gaps

# A new row is far off if its nearest fitted row is farther than the third nearest is from all but
# 1% of the fitted rows. In many dimensions those distances hardly vary, so their spread has a
# floor.
RANK, SAMPLE, LEAST_SPREAD = 3, 500, 0.15


class Induced(NamedTuple):
    values: Floats  # the chances of the classes, or a quantity
    known: Flags  # the rows that have a usable neighbour, and so a value
    neighbors: sp.csr_array  # weights on the fitted nodes
    points: Singles | None = None  # the principal components, if the fit has any
    gaps: Singles | None = None  # from those to the mean of their neighbours


@dataclass(frozen=True)
class Induction:
    """A new row takes the mean of its neighbours' values, which the default then refines."""

    space: Space | None  # None where the graph was given
    usable: Flags
    values: Any  # of the nodes, dense or sparse
    extension: Extension | None = None
    _cache: dict[str, Any] = field(default_factory=dict, init=False, repr=False, compare=False)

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
        values = extension.chances(points, words, neighbors, values, runtime)
        return Induced(values, known, neighbors, points, gaps(points, neighbors, extension.points))

    def familiarity(self, table: Features, found: Induced, runtime: Runtime) -> Floats:
        """1 for a row as near to the fitted ones as they are to each other, and 0 far from them."""
        if (fitted := self._fitted_points) is None or fitted[0].shape[0] <= RANK:
            return np.ones(table.shape[0])
        points, metric = fitted
        if "usual" not in self._cache:
            sample = points[evenly(points.shape[0], SAMPLE)]
            distances = query(points, sample, RANK + 1, metric, runtime.silent).distances[:, -1]
            self._cache["usual"] = np.quantile(distances, [0.5, 0.99])
        median, far = self._cache["usual"]
        own: Any = table if self.space is not None else found.points
        distances = paired_distances(own, points, found.neighbors.argmax(axis=1), metric)
        with np.errstate(all="ignore"):
            excess = np.maximum(distances - far, 0) / max(far - median, LEAST_SPREAD * far, 1e-300)
            return np.nan_to_num(np.exp(-(excess**2) / 2))

    @property
    def _fitted_points(self) -> tuple[Features, str] | None:
        """What a new row is compared with, and by which metric. None for a precomputed matrix."""
        if isinstance(self.space, FeatureSpace):
            return self.space.table, self.space.metric
        return None if self.extension is None else (self.extension.points, "euclidean")

    def mean(self, neighbors: sp.csr_array) -> Floats:
        values = neighbors @ self.values
        return values if isinstance(values, np.ndarray) else values.toarray()

    def as_if_new(
        self, nodes: Integers, graph: PreparedGraph, words: Any, runtime: Runtime
    ) -> Floats:
        """The values that fitted nodes would get from the others."""
        extension = self.extension
        if self.space is None and extension is not None:
            neighbors = extension.neighbors(
                extension.points[nodes], self.usable, runtime, distinct=True
            )
        else:
            neighbors = normalize(graph.matrix[nodes], "l1")
        if extension is None:
            return self.mean(neighbors)
        own = extension.points[nodes], None if words is None else words[nodes]
        return extension.chances(*own, neighbors, self.mean(neighbors), runtime)
