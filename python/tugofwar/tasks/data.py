"""From any container to the features, the links and the graph that a task works on."""

from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
import scipy.sparse as sp

from .._base import arguments
from .._base.arguments import Flags, Integers
from .._base.runtime import Runtime, serial_blas
from ..auto.views import NodeFeatures, Views, make_views
from ..features.frames import as_table, is_frame
from ..features.part import EncodingReport, Resources
from ..features.plan import NoFeaturesError, fit_array, fit_features
from ..features.recipe import Recipe
from ..features.request import Request
from ..features.tables.leaks import Targets
from ..graph import Graph
from ..graph.build import kernels, precomputed
from ..graph.build.copies import DistinctRows
from ..graph.build.domain import Domain, domain_of_features
from ..graph.build.kernels import Kernel
from ..graph.build.precomputed import PRECOMPUTED, Distances, Similarities
from ..graph.build.space import FeatureSpace
from ..graph.convert import matrices
from ..graph.convert.containers import Contents
from ..graph.convert.matrices import Features
from ..graph.graph import same_weights
from ..graph.ids import Ids
from ..graph.prepared import PreparedGraph
from ..graph.search.neighbors import METHODS, METRICS, Index


class Inputs(NamedTuple):
    """Features, links or both. The rows, the nodes and the ids are in one order."""

    features: Any  # None for links alone
    links: Graph | None
    ids: Ids | None
    recipe: Recipe | None = None  # that made the features
    has_content: Flags | None = None  # beside links, the rows that are more than filled gaps

    @property
    def n_rows(self) -> int:
        return self.features.shape[0] if self.links is None else self.links.n_nodes

    @property
    def node_features(self) -> NodeFeatures | None:
        """The features that come with a given graph."""
        return None if self.has_content is None else NodeFeatures(self.features, self.has_content)


def encode(
    data: Contents,
    request: Request,
    resources: Resources,
    findings: EncodingReport,
    targets: Targets = (),
) -> Inputs:
    """Makes features of a table, texts or paths. Beside links, a table of no use is passed over."""
    table, links, ids = data
    if table is None:
        return Inputs(None, links, ids)
    numbers = None if request.named or request.model else _plain_numbers(table, links is not None)
    try:
        if numbers is not None:
            features, recipe = fit_array(numbers, request)
        else:
            features, recipe = fit_features(as_table(table), request, resources, findings, targets)
    except NoFeaturesError:
        if links is None:
            raise
        return Inputs(None, links, ids)
    if links is None:
        return Inputs(features, links, ids, recipe)
    if not _varies(features):
        return Inputs(None, links, ids)
    has_content = recipe.has_content(table) if numbers is None else np.ones(links.n_nodes, bool)
    if request.named and isinstance(features, np.ndarray):
        # A node without a text or an image is an average one, and no outlier.
        is_empty = ~features.any(axis=1)
        features[is_empty] = features[~is_empty].mean(axis=0)
    return Inputs(features, links, ids, recipe, has_content)


def _plain_numbers(table: Any, may_have_gaps: bool) -> Features | None:
    """The table as an array, unless it has names, words or gaps that need the encoder."""
    if is_frame(table) or not (sp.issparse(table) or np.asarray(table[:1]).dtype.kind in "biuf"):
        return None
    if not sp.issparse(table) and np.asarray(table).dtype.kind not in "biuf":
        return None
    numbers = matrices.features(table)
    if may_have_gaps and sp.issparse(numbers):
        matrices.check_finite(numbers)
    elif may_have_gaps and isinstance(numbers, np.ndarray) and not np.isfinite(numbers).all():
        return None
    return numbers


def _varies(table: Any) -> bool:
    return bool((table.max(axis=0) != table.min(axis=0)).sum())


@dataclass(frozen=True)
class GraphData:
    """The rows with their graph: all that a task needs but the labels."""

    domain: Domain
    node_features: NodeFeatures | None  # those that came with a given graph
    recipe: Recipe | None  # that made the features. It is None for links alone.
    seed: int
    runtime: Runtime

    @property
    def distinct(self) -> DistinctRows:
        return self.domain.distinct

    @property
    def feature_space(self) -> FeatureSpace | None:
        """The features that the graph was built from."""
        return self.domain.space if isinstance(self.domain.space, FeatureSpace) else None

    @property
    def is_pairwise(self) -> bool:
        return isinstance(self.domain.space, Similarities | Distances)

    def prepared_graph(self) -> PreparedGraph:
        return PreparedGraph(self.domain.graph, self.runtime.n_jobs)

    @serial_blas()
    def views(self, n_classes: int, graph: PreparedGraph | None = None) -> Views:
        graph, space = graph or self.prepared_graph(), self.feature_space
        return make_views(graph, space, self.node_features, n_classes, self.seed, self.runtime)


@dataclass(frozen=True, kw_only=True)
class GraphOptions:
    """How to build a graph. ``GraphEstimator`` documents the options."""

    n_neighbors: int = 10
    metric: str = "euclidean"
    kernel: Kernel = "gaussian"
    search: str = "auto"
    device: Any = None
    seed: int = 0
    runtime: Runtime

    def __post_init__(self) -> None:
        arguments.count("n_neighbors", self.n_neighbors)
        arguments.choice("search", self.search, METHODS)
        arguments.choice("metric", self.metric, [*METRICS, PRECOMPUTED])
        kernels.check(self.kernel, PRECOMPUTED)

    def build(
        self, inputs: Inputs, codes: Integers | None = None, earlier: Domain | None = None
    ) -> GraphData:
        """``codes`` are the rows' classes, if known. ``earlier`` is kept if it fits the data."""
        if inputs.links is None and PRECOMPUTED not in (self.kernel, self.metric):
            domain = self._of_features(inputs, codes, earlier)
        else:
            domain = self._of_weights(inputs, earlier)
        return GraphData(domain, inputs.node_features, inputs.recipe, self.seed, self.runtime)

    def feature_space(self, table: Features) -> FeatureSpace:
        index = Index(self.n_neighbors, self.metric, self.search, self.seed)
        checksum = matrices.fingerprint(table, self.runtime.quiet())
        return FeatureSpace(table, index, self.kernel, checksum)

    def _of_features(
        self, inputs: Inputs, codes: Integers | None, earlier: Domain | None
    ) -> Domain:
        space = self.feature_space(inputs.features)
        if (
            earlier
            and isinstance(old := earlier.space, FeatureSpace)
            and old.checksum == space.checksum
            and old.has_rule(space.index, self.kernel)
        ):
            old = replace(old, table=earlier.distinct.select(inputs.features))
            return replace(earlier, space=old, ids=inputs.ids)
        precomputed.warn_if_weights(inputs.features)
        return domain_of_features(space, inputs.ids, codes, self.runtime, self.device)[0]

    def _of_weights(self, inputs: Inputs, earlier: Domain | None) -> Domain:
        space: Similarities | Distances | None = None
        k, runtime, distinct = self.n_neighbors, self.runtime, DistinctRows.identity(inputs.n_rows)
        if inputs.links is not None:
            graph = inputs.links
        elif self.kernel == PRECOMPUTED:
            space = Similarities(matrices.fingerprint(inputs.features, runtime.quiet()))
            if earlier and earlier.space == space:
                return replace(earlier, ids=inputs.ids)
            graph = precomputed.similarity_graph(inputs.features, runtime)
        else:
            graph, distinct = precomputed.distance_graph(inputs.features, k, self.kernel, runtime)
            space = Distances(k, self.kernel, distinct)
        if earlier and distinct == earlier.distinct and same_weights(graph, earlier.graph):
            graph = earlier.graph if np.array_equal(graph.ids, earlier.graph.ids) else graph
        return Domain.of(graph, distinct, space, inputs.ids)
