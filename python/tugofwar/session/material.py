"""All that a session's fits need of the data. It never changes."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np
import scipy.sparse as sp

from .._base import arguments
from .._base.arguments import Flags
from ..estimators import saved
from ..estimators.graph_builder import GraphBuilder
from ..estimators.inputs import Inputs
from ..estimators.intake import Intake
from ..features.recipe import Recipe
from ..features.tables.vectors import Vectors
from ..graph import Graph
from ..graph.build.copies import DistinctRows
from ..graph.build.domain import Domain
from ..graph.build.space import FeatureSpace
from ..graph.convert.matrices import Features
from ..graph.ids import Ids, Index, pack
from ..methods.sources.views import Described
from ..storage.archive import ArchiveFormat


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
    def of(cls, inputs: Inputs, builder: GraphBuilder, id_column: str | None = None) -> Self:
        """Builds the graph."""
        ids = np.arange(inputs.n_rows) if inputs.ids is None else _storable(inputs.ids)
        Index(ids).check_distinct()
        domain, described = builder._domain_of(builder._data(inputs)), inputs.node_features
        space = domain.space if isinstance(domain.space, FeatureSpace) else None
        recipe = inputs.recipe or Recipe([Vectors([], 0)], [1.0], {}, [])
        seed = arguments.seed("seed", builder.random_state)
        rest = (
            described and (described.table, described.known),
            Intake(recipe, None, id_column),
            seed,
        )
        return cls(ids, domain.graph.to_scipy(), domain.distinct, space, *rest)

    @cached_property
    def domain(self) -> Domain:
        return Domain.of(Graph(self.weights), self.distinct, self.space, self.ids)

    @property
    def inputs(self) -> Inputs:
        """All but the graph, which ``domain`` has."""
        features, has_content = self.node_features or (None, None)
        return Inputs(features, None, self.ids, self.intake.recipe, has_content)

    @property
    def described(self) -> Described | None:
        return self.node_features and Described(*self.node_features)

    @property
    def features(self) -> Features | None:
        """A row for each node."""
        return self.space.table if self.space else self.node_features and self.node_features[0]


FORMAT = ArchiveFormat(
    "tugofwar session", 2, {**saved.FORMAT.records, "material": Material}, saved.FORMAT.upgrades
)


def _storable(ids: Ids) -> Ids:
    """Dates and other objects become their text, by which they are found too."""

    def is_plain(value: Any) -> bool:
        if isinstance(value, tuple):
            return all(map(is_plain, value))
        return value is None or isinstance(value, str | int | float)

    return ids if ids.dtype != object else pack(own if is_plain(own) else str(own) for own in ids)
