"""All that a session's fits need of the data. It never changes."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
import scipy.sparse as sp

from ..._base import arguments
from ..._base.archive import ArchiveFormat
from ..._base.arguments import Flags
from ...estimators import saved
from ...estimators.graph_builder import GraphBuilder
from ...estimators.intake import Intake
from ...estimators.node_features import NodeFeatures
from ...graph import Graph
from ...graph.containers import Contents
from ...graph.distinct import DistinctRows
from ...graph.domain import Domain
from ...graph.ids import Ids, Index, pack
from ...graph.matrices import Features
from ...graph.space import FeatureSpace
from ...methods.sources.views import Described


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
    def of(cls, contents: Contents, intake: Intake, builder: GraphBuilder) -> Self:
        """Builds the graph. ``intake`` holds what the caller did to make the features."""
        ids = np.arange(contents.n_rows) if contents.ids is None else _storable(contents.ids)
        Index(ids).check_distinct()
        domain, described = builder._domain_of(data := builder._data(contents)), None
        space = domain.space if isinstance(domain.space, FeatureSpace) else None
        if data.links is not None and data.features is not None:
            reader, described = NodeFeatures.read(data.features)
            intake = replace(intake, attributes=reader.attributes if described else None)
        table = space.table if space else described and described.table
        names = list(getattr(contents.features, "columns", []))
        if not (intake.columns or intake.attributes) and all(isinstance(own, str) for own in names):
            intake = replace(intake, columns=names or None)
        intake = replace(intake, width=0 if table is None else table.shape[1])
        seed = arguments.seed("seed", builder.random_state)
        rest = described and (described.table, described.known), intake, seed
        return cls(ids, domain.graph.to_scipy(), domain.distinct, space, *rest)

    @cached_property
    def domain(self) -> Domain:
        return Domain.of(Graph(self.weights), self.distinct, self.space, self.ids)

    @property
    def described(self) -> Described | None:
        return self.node_features and Described(*self.node_features)

    @property
    def features(self) -> Features | None:
        """A row for each node."""
        return self.space.table if self.space else self.node_features and self.node_features[0]


FORMAT = ArchiveFormat("tugofwar session", 1, {**saved.FORMAT.records, "material": Material})


def _storable(ids: Ids) -> Ids:
    """Dates and other objects become their text, by which they are found too."""

    def is_plain(value: Any) -> bool:
        if isinstance(value, tuple):
            return all(map(is_plain, value))
        return value is None or isinstance(value, str | int | float)

    return ids if ids.dtype != object else pack(own if is_plain(own) else str(own) for own in ids)
