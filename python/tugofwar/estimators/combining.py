"""The base of the jobs beside classification that see the data as the default classifier does."""

from dataclasses import dataclass
from typing import Any

from numpy.typing import NDArray

from .._base import arguments
from .._base.runtime import serial_blas
from ..graph.build.domain import Domain
from ..graph.build.space import FeatureSpace
from ..graph.convert.matrices import Matrix
from ..graph.prepared import PreparedGraph
from ..inference.induction import Induction
from ..methods.sources import views
from ..methods.sources.views import Views
from .graph_estimator import GraphEstimator
from .inputs import Inputs
from .readings import Reading

USUAL_CLASSES = 10  # for which the graph is prepared, where there are none


@dataclass(kw_only=True, eq=False, repr=False)
class CombiningEstimator(GraphEstimator):
    """The base of the estimators whose result is a table of values, and a way to read them."""

    @property
    def _uses_node_features(self) -> bool:
        return True

    def _view(self, data: Inputs, n_classes: int = USUAL_CLASSES) -> tuple[Domain, Views]:
        self._seed, domain = (
            arguments.seed("random_state", self.random_state),
            self._domain_of(data),
        )
        space = domain.space if isinstance(domain.space, FeatureSpace) else None
        graph, table = PreparedGraph(domain.graph, self.n_jobs), data.node_features
        with serial_blas():
            return domain, views.of_data(graph, space, table, n_classes, self._seed, self._runtime)

    def _keep_result(self, induction: Induction, reading: Reading) -> None:
        self._carried, self._reading = induction, reading
        self.error_bound_, self.converged_, self.n_iter_ = float("inf"), True, 1

    @property
    def _induction(self) -> Induction:
        return self._carried

    def _saved_reading(self) -> Reading:
        return self._reading

    def predict(self, X: Matrix) -> NDArray[Any]:
        found = self._interpolate(X)
        return self._reading.decode(*found)
