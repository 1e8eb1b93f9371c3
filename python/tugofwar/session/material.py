"""The data in a session's file, from which every fit starts. Its fields are part of the format."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np
import scipy.sparse as sp

from .._base.arguments import Flags
from .._base.runtime import Runtime
from ..auto.views import NodeFeatures
from ..features.recipe import Recipe
from ..features.tables.vectors import Vectors
from ..graph import Graph
from ..graph.build.copies import DistinctRows
from ..graph.build.domain import Domain
from ..graph.build.space import FeatureSpace
from ..graph.convert.matrices import Features
from ..graph.ids import Ids, Index, pack
from ..storage.archive import ArchiveFormat
from ..storage.models import MODEL
from ..tasks.data import GraphData, GraphOptions, Inputs
from ..tasks.new_rows.predictor import Intake


@dataclass(frozen=True)
class Material:
    ids: Ids
    weights: sp.csr_array  # of the graph, which has a node for each distinct row
    distinct: DistinctRows
    space: FeatureSpace | None  # None if the graph was given
    node_features: tuple[Features, Flags] | None  # those that came with a given graph
    intake: Intake  # of the model that is exported
    seed: int

    @classmethod
    def of(cls, inputs: Inputs, options: GraphOptions, id_column: str | None = None) -> Self:
        """Builds the graph."""
        ids = np.arange(inputs.n_rows) if inputs.ids is None else _storable(inputs.ids)
        Index(ids).check_distinct()
        data = options.build(inputs)
        given = data.node_features
        features = None if given is None else (given.table, given.has_content)
        intake = Intake(inputs.recipe or Recipe([Vectors([], 0)], [1.0], {}, []), None, id_column)
        weights = data.domain.graph.to_scipy()
        return cls(ids, weights, data.distinct, data.feature_space, features, intake, data.seed)

    @cached_property
    def domain(self) -> Domain:
        return Domain.of(Graph(self.weights), self.distinct, self.space, self.ids)

    def graph_data(self, runtime: Runtime) -> GraphData:
        features = self.node_features and NodeFeatures(*self.node_features)
        return GraphData(self.domain, features, self.intake.recipe, self.seed, runtime)

    @property
    def features(self) -> Features | None:
        """A row for each node."""
        return self.space.table if self.space else self.node_features and self.node_features[0]


def _storable(ids: Ids) -> Ids:
    """Dates and other objects become their text, by which they are found too."""

    def is_plain(value: Any) -> bool:
        if isinstance(value, tuple):
            return all(map(is_plain, value))
        return value is None or isinstance(value, str | int | float)

    return (
        ids if ids.dtype != object else pack(name if is_plain(name) else str(name) for name in ids)
    )


SESSION = ArchiveFormat(
    "tugofwar session", 2, {**MODEL.records, "material": Material}, MODEL.upgrades
)
