"""What the graph learners keep of their graph, and how they place new points in it."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import numpy as np
import scipy.sparse as sp
from numpy.typing import NDArray
from sklearn.utils.validation import check_is_fitted

from .._base.arguments import Flags, Floats
from .._base.messages import Advice, Argument, Message
from .._base.runtime import warn
from ..graph import Graph, precomputed
from ..graph.containers import unpack
from ..graph.domain import Domain
from ..graph.graph import same_weights
from ..graph.ids import Ids
from ..graph.matrices import Matrix
from ..graph.precomputed import Distances
from ..graph.space import FeatureSpace
from .graph_builder import GraphBuilder


@dataclass(kw_only=True, eq=False, repr=False)
class GraphEstimator(GraphBuilder, ABC):
    """The base of the estimators that solve an equation on a graph.

    Attributes
    ----------
    graph_ : Graph
        The graph that was given or built, with a node for each row. A copy of a row is joined to
        that row alone, and an empty row to none.
    reachable_ : ndarray of bool, shape (n,)
        Whether each row's part of the graph has a label. The others are left blank.
    error_bound_ : float
        The proven error in the solution. It is infinite where the method proves none.
    converged_ : bool
        Whether the solver reached its tolerance.
    n_iter_ : int
        The iterations that it took.
    n_features_in_ : int
        The number of columns, after a fit on features.
    feature_names_in_ : ndarray of str
        Their names, after a fit on a frame.
    """

    if TYPE_CHECKING:  # set by a subclass's fit, and no parameters
        transduction_: NDArray[Any] = field(init=False)
        _node_values: Floats = field(init=False)  # what predict averages

    @abstractmethod
    def predict(self, X: Matrix) -> NDArray[Any]: ...

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        tags.input_tags.pairwise = tags.input_tags.positive_only = self._is_pairwise
        return tags

    def _is_warm(self, domain: Domain) -> bool:
        return self.warm_start and hasattr(self, "_domain") and domain.graph is self._domain.graph

    def _keep_domain(self, domain: Domain, reachable: Flags, given: Flags) -> None:
        """``reachable`` marks nodes, and ``given`` rows."""
        distinct = domain.distinct
        if lost := np.count_nonzero(distinct.expand(~reachable, False)):
            built = isinstance(domain.space, FeatureSpace | Distances)
            warn(
                Message(
                    f"{lost} of {given.size} rows are unreachable: their part of the graph has "
                    "no label, so they are left blank. Label a row in each part",
                    Advice(", or raise ", Argument("n_neighbors")) if built else "",
                    ".",
                )
            )
        self._domain, self._reachable = domain, reachable
        self.graph_: Graph = domain.row_graph
        self.reachable_ = distinct.expand(reachable, False) | given

    def _interpolate(self, X: Matrix) -> tuple[Floats, Flags]:
        """The mean of ``_node_values`` around each new point, and which points have one."""
        check_is_fitted(self)
        domain, points = self._domain, unpack(X, n_jobs=self.n_jobs).features
        if domain.space is None or points is None:
            raise ValueError(
                "predict compares features, and a graph has none. The labels of the fitted "
                "nodes are in transduction_."
            )
        if not isinstance(domain.space, FeatureSpace):
            points = precomputed.in_order(points, domain.ids)
        points = self._read(points, reset=False)
        weights = domain.space.interpolation(points, self._reachable, self._runtime)
        return self._averaged(weights), weights.sum(axis=1) > 0

    def _averaged(self, weights: sp.csr_array) -> Floats:
        return weights @ np.nan_to_num(self._node_values)

    def _predictions(self, X: Matrix) -> tuple[NDArray[Any], Ids | None]:
        """What to score for new rows or for the fitted graph, with the ids that ``y`` may name."""
        check_is_fitted(self)
        if X is self.graph_:
            return self.transduction_, self._domain.ids
        data = unpack(X, n_jobs=self.n_jobs)
        if data.links is not None and same_weights(data.links, self.graph_):
            return self.transduction_, data.ids
        return self.predict(X), data.ids
