"""From ``X`` to the graph to solve on."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import scipy.sparse as sp
from sklearn.utils.validation import validate_data

from .._base import arguments
from .._base.arguments import Integers
from .._base.messages import warn
from ..features.frames import is_frame
from ..features.part import Findings, Resources
from ..features.recipe import Recipe
from ..features.request import Request, scaling_for
from ..features.tables.kinds import CONSTANT
from ..features.tables.vectors import Vectors
from ..graph.build import kernels, precomputed
from ..graph.build.copies import DistinctRows
from ..graph.build.domain import Domain, domain_of_features
from ..graph.build.kernels import Kernel
from ..graph.build.precomputed import PRECOMPUTED, Distances, Similarities
from ..graph.build.space import FeatureSpace
from ..graph.convert import matrices
from ..graph.convert.containers import Contents, unpack
from ..graph.convert.matrices import Features, Matrix
from ..graph.graph import same_weights
from ..graph.ids import refuse_if_shuffled
from ..graph.search.neighbors import METHODS, METRICS, Index
from .base import Estimator
from .inputs import Inputs, encode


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
    standardize : bool or None
        Whether to give every column of numbers the same spread. None does so unless they share a
        scale, as coordinates, pixels and embeddings do.
    warm_start : bool
        Whether a refit on the same data reuses the graph and starts from the last solution.
    """

    n_neighbors: int = 10
    metric: str = "euclidean"
    kernel: Kernel = "gaussian"
    search: str = "auto"
    device: Any = None
    standardize: bool | None = None
    warm_start: bool = False

    @property
    def _uses_node_features(self) -> bool:
        """Whether features count beside links that are given."""
        return False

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

    def _data(self, X: Matrix, y: object = None, graph: Matrix = None) -> Inputs:
        """Checks and encodes ``X``, so that ``y`` can be checked before the slow part."""
        arguments.count("n_neighbors", self.n_neighbors)
        arguments.choice("search", self.search, METHODS)
        arguments.choice("metric", self.metric, [*METRICS, PRECOMPUTED])
        kernels.check(self.kernel, PRECOMPUTED)
        for name in ("n_features_in_", "feature_names_in_"):
            self.__dict__.pop(name, None)
        if isinstance(X, Inputs):
            return X
        data = unpack(X, graph, n_jobs=self.n_jobs)
        if graph is not None and (data.features is None or self._is_pairwise):
            raise ValueError(
                "graph= adds links to a table of features. To use links alone, pass them as X."
            )
        if data.links is not None and data.ids is None:
            refuse_if_shuffled(y)
        if data.links is not None and (data.features is None or not self._uses_node_features):
            return Inputs(None, data.links, data.ids)
        if data.links is None and self._is_pairwise:
            return self._pairwise(data)
        if data.links is None and not is_frame(data.features):
            data = data._replace(features=self._read(data.features, reset=True))
        else:
            validate_data(self, data.features, skip_check_array=True)
        return self._encoded(data)

    def _pairwise(self, data: Contents) -> Inputs:
        if self.kernel == self.metric:
            raise ValueError(
                "kernel and metric are both 'precomputed'. Keep it as kernel if X holds "
                "similarities, or as metric if it holds distances."
            )
        matrix = self._read(precomputed.in_order(data.features, data.ids), reset=True)
        return Inputs(matrix, None, data.ids, Recipe([Vectors([], matrix.shape[1])], [1.0], {}, []))

    def _encoded(self, data: Contents) -> Inputs:
        if self.standardize is not None:
            arguments.flag("standardize", self.standardize)
        request = Request(table=True, scaling=scaling_for(self.standardize))
        inputs = encode(data, request, Resources(self._runtime), findings := Findings())
        findings.warn()
        left_out = inputs.recipe.left_out if inputs.recipe else {}
        if names := [name for name, kind in left_out.items() if kind != CONSTANT]:
            warn(
                f"the columns {names[:8]} of X are left out, as ids, names or records. Drop them, "
                "or to use one, declare its kind in an Encoder."
            )
        return inputs

    def _domain_of(self, data: Inputs, codes: Integers | None = None) -> Domain:
        """The graph to solve on. With ``warm_start`` it is the last one, if the data is too."""
        last: Domain | None = getattr(self, "_domain", None) if self.warm_start else None
        k, runtime = self.n_neighbors, self._runtime
        if data.links is None and not self._is_pairwise:
            return self._domain_of_features(data, last, codes)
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

    def _domain_of_features(
        self, data: Inputs, last: Domain | None, codes: Integers | None
    ) -> Domain:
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
        precomputed.warn_if_weights(data.features)
        space = FeatureSpace(data.features, index, self.kernel, checksum)
        return domain_of_features(space, data.ids, codes, runtime, self.device)
