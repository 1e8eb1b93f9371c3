"""The base of the estimators that take links and features together."""

from dataclasses import dataclass

from sklearn.utils.validation import validate_data

from ..graph.containers import Contents, unpack
from ..graph.matrices import Features, Matrix
from ..methods.sources.views import Described
from .graph_estimator import GraphEstimator
from .intake import Intake
from .node_features import NodeFeatures


@dataclass(kw_only=True, eq=False, repr=False)
class JoiningEstimator(GraphEstimator):
    def _joined(self, X: Matrix, graph: Matrix) -> Matrix:
        if graph is None:
            return X
        data = unpack(X, graph, n_jobs=self.n_jobs)
        if data.features is None or self._is_pairwise:
            raise ValueError(
                "graph= adds links to a table of features. To use links alone, pass them as X."
            )
        return data

    def _described(self, data: Contents) -> Described | None:
        """The features that come with a given graph, if any is of use."""
        self._node_features: NodeFeatures | None = None
        if data.links is None or data.features is None:
            return None
        validate_data(self, data.features, skip_check_array=True)
        reader, table = NodeFeatures.read(data.features)
        self._node_features = None if table is None else reader
        return table

    @property
    def _has_features(self) -> bool:
        return self._node_features is not None or super()._has_features

    def _new_rows(self, table: Matrix) -> Features:
        if self._node_features is None:
            return super()._new_rows(table)
        if self._node_features.attributes is None:
            validate_data(self, table, reset=False, skip_check_array=True)
        return self._node_features.transform(table)

    def _intake(self) -> Intake:
        attributes = self._node_features and self._node_features.attributes
        if not attributes:
            return super()._intake()
        return Intake(attributes.width, attributes=attributes)
