"""From ``X`` to the graph to solve on."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import scipy.sparse as sp
from sklearn.utils.validation import validate_data

from .._base import arguments
from .._base.runtime import warn
from ..graph import kernels, matrices, precomputed
from ..graph.builders import indexed_graph
from ..graph.containers import Contents, unpack
from ..graph.distinct import DistinctRows, distinct_rows
from ..graph.domain import Domain
from ..graph.graph import same_weights
from ..graph.ids import warn_if_shuffled
from ..graph.kernels import Kernel
from ..graph.matrices import Features, Matrix
from ..graph.neighbors import METHODS, METRICS, Index
from ..graph.precomputed import PRECOMPUTED, Distances, Similarities
from ..graph.scales import ScaleWarning, uneven_scales
from ..graph.space import FeatureSpace
from .base import Estimator


@dataclass(kw_only=True, eq=False, repr=False)
class GraphBuilder(Estimator):
    """The options and checks of all that builds a graph, or takes one.

    Parameters
    ----------
    n_neighbors : int
        How many nearest rows each row of a feature table is joined to.
    metric : {"euclidean", "cosine", "precomputed"}
        The distance between rows. With "precomputed", ``X`` holds the distances: all of them, or
        in a sparse matrix those to near neighbours.
    kernel : str or callable
        How a distance becomes a weight, as in :func:`knn_graph`. With "precomputed", ``X`` holds
        the weights: symmetric similarities, none of them negative.
    search : {"auto", "exact", "approximate"}
        How neighbours are found, as ``method`` in :func:`knn_graph`.
    device : str, torch.device or None
        Where the fit searches for them, as in :func:`knn_graph`.
    warm_start : bool
        Whether a refit on the same data reuses the graph and starts from the last solution.
    """

    n_neighbors: int = 10
    metric: str = "euclidean"
    kernel: Kernel = "gaussian"
    search: str = "auto"
    device: Any = None
    warm_start: bool = False

    @property
    def _is_pairwise(self) -> bool:
        return PRECOMPUTED in (self.kernel, self.metric)

    def _read(self, X: Matrix, *, reset: bool) -> Features:
        # The core checks for NaN as it reads the features, and names the row.
        return matrices.features(
            validate_data(self, X, reset=reset, accept_sparse=True, ensure_all_finite=False)
            if not sp.issparse(X)
            else validate_data(self, X, reset=reset, skip_check_array=True)
        )

    def _data(self, X: Matrix, y: object = None) -> Contents:
        """Checks ``X``, so that ``y`` can be checked before the slow part.

        The features come back as ``Features``, unless there are links to use in their place.
        """
        data = unpack(X, n_jobs=self.n_jobs)
        if data.links is not None:
            if data.ids is None:
                warn_if_shuffled(y)
            for name in ("n_features_in_", "feature_names_in_"):
                self.__dict__.pop(name, None)
            return data
        arguments.count("n_neighbors", self.n_neighbors)
        arguments.choice("search", self.search, METHODS)
        arguments.choice("metric", self.metric, [*METRICS, PRECOMPUTED])
        kernels.check(self.kernel, PRECOMPUTED)
        if self.kernel == self.metric:
            raise ValueError(
                "kernel and metric are both 'precomputed'. Keep it as kernel if X holds "
                "similarities, or as metric if it holds distances."
            )
        if self._is_pairwise:
            table = self._read(precomputed.in_order(data.features, data.ids), reset=True)
        else:
            precomputed.warn_if_weights(table := self._read(data.features, reset=True))
            if finding := uneven_scales(table, list(getattr(self, "feature_names_in_", []))):
                cure = "If their units differ, standardize them first, as StandardScaler does."
                warn(f"{finding} {cure}", ScaleWarning)
        return data._replace(features=table)

    def _domain_of(self, data: Contents) -> Domain:
        """The graph to solve on. With ``warm_start`` it is the last one, if the data is too."""
        last: Domain | None = getattr(self, "_domain", None) if self.warm_start else None
        k, runtime = self.n_neighbors, self._runtime
        if data.links is None and not self._is_pairwise:
            return self._domain_of_features(data, last)
        space: Similarities | Distances | None = None
        distinct = DistinctRows.identity(data.n_rows)
        if data.links is not None:
            graph = data.links
        elif self.kernel == PRECOMPUTED:
            space = Similarities(matrices.fingerprint(data.features, runtime.quiet()))
            if last is not None and last.space == space:
                return replace(last, ids=data.ids)
            graph = precomputed.similarity_graph(data.features, runtime)
        else:
            graph, distinct = precomputed.distance_graph(data.features, k, self.kernel, runtime)
            space = Distances(k, self.kernel, distinct)
        if last is not None and distinct == last.distinct and same_weights(graph, last.graph):
            graph = last.graph if np.array_equal(graph.ids, last.graph.ids) else graph
        return Domain.of(graph, distinct, space, data.ids)

    def _domain_of_features(self, data: Contents, last: Domain | None) -> Domain:
        seed, runtime = arguments.seed("random_state", self.random_state), self._runtime
        index = Index(self.n_neighbors, self.metric, self.search, seed)
        checksum = matrices.fingerprint(data.features, runtime.quiet())
        if (
            last
            and isinstance(old := last.space, FeatureSpace)
            and old.checksum == checksum
            and old.has_rule(index, self.kernel)
        ):
            own = replace(old, table=last.distinct.select(data.features))
            return replace(last, space=own, ids=data.ids)
        distinct = distinct_rows(data.features, index.k, self.metric, runtime)
        own = FeatureSpace(distinct.select(data.features), index, self.kernel, checksum)
        graph = indexed_graph(own.table, index, self.kernel, runtime, self.device)
        return Domain.of(graph, distinct, own, data.ids)
