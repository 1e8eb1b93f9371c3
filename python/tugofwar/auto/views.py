"""What the sources see of the data. It needs no labels, so folds and refits share it."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Literal, NamedTuple, TypeAlias

import numpy as np
import scipy.sparse as sp

from .. import _core
from .._base.arguments import Flags, Floats, Singles
from .._base.runtime import Runtime
from .._base.series import chebyshev, heat
from ..graph import Graph
from ..graph.build.builders import knn_graph
from ..graph.build.space import FeatureSpace
from ..graph.coarse import LARGE, CoarseGraph
from ..graph.convert.matrices import Features, normalize
from ..graph.prepared import PreparedGraph
from ..graph.principal import DenseAxes, WordAxes, fit_axes, has_dominant_column
from .columns import NODE_COLUMNS, Scaler, has_categories, node_columns, suits_trees
from .roles import ONE_STEP

# What the user gave. With both features and links, the kind is "joined" if linked rows have like
# features, and then the two are merged into one graph. Otherwise they are kept "apart".
Kind: TypeAlias = Literal["features", "links", "joined", "apart"]

# The most principal components of the points, of the compact points, and of the smoothed ones.
AXES, COMPACT_AXES, SMOOTHED_AXES = 256, 128, 48
MANY_AXES = 32  # from here on a row's direction says more than its length
ALIKE = 0.03  # the least correlation between linked rows for "joined". Citations have 0.2 to 0.4.
# From this correlation on, wide features are taken for words that share the links' topics. Trees
# and roles then added nothing on the citation networks and on Facebook's pages, and cost time.
TOPICAL = 0.15
RANDOM_DEGREE_SPREAD = 0.4  # with a few links for each node
DAMPING = 0.76  # of the PageRank that smooths features over links
NEIGHBORS = 15  # of a row, by its smoothed features
CENTRALITY_STEPS = 3.0  # of the walk that finds a node's surroundings
# A graph joins nearest neighbours if every node has so many links, and this share of the median.
LEAST_LINKS, LEAST_SHARE_OF_MEDIAN = 5, 0.45
# An edge is weakened, down to this share of its weight, if walks of so many steps from its two
# ends go to different places.
WEAKEST, WALK_STEPS = 1e-3, 10.0
SMALL_CLASS, LARGE_CLASS = 200, 800  # rows: such a walk crosses the first, and not the second


class Projection(NamedTuple):
    """Node features as the sources use them. The fields are those of ``Views``."""

    axes: WordAxes | DenseAxes
    points: Singles
    words: sp.csr_array | None
    has_features: Flags


@dataclass(frozen=True)
class NodeFeatures:
    """The features that come with a given graph."""

    table: Features
    has_content: Flags  # the rows that are more than filled gaps

    def project(self, runtime: Runtime) -> Projection:
        table, has_features = self.table, self.has_content
        standardize = table.shape[1] < MANY_AXES or has_dominant_column(table)
        axes = fit_axes(table, COMPACT_AXES, unit_rows=False, standardize=standardize)
        words = axes.weighted(table) if isinstance(axes, WordAxes) else None
        if words is not None:
            has_features = has_features & (abs(words).sum(axis=1) > 0)
        points = directions(axes.project(table, runtime)) * has_features[:, None]
        return Projection(axes, points, words, has_features)


@dataclass(frozen=True, eq=False)
class Views:
    """Each table has a row for each node, and is None if the data has nothing to make it of."""

    kind: Kind
    graph: PreparedGraph  # what the labels spread on
    links: PreparedGraph | None = None  # the user's own graph, if its patterns are a source
    axes: WordAxes | DenseAxes | None = None  # which make points of features
    points: Singles | None = None  # the principal components
    words: sp.csr_array | None = None  # a bag of words in full, since rare words tell much
    has_features: Flags | None = None  # beside links, which nodes have any
    compact: Singles | None = None  # a few centred coordinates, for models with a covariance
    smoothed: Singles | None = None  # the points, averaged far over the links
    neighbor_means: Singles | None = None  # the mean point of each row's neighbours
    # One number for the tuned prior, with a meaning for each kind. Features are unusual if their
    # columns have wild scales or are categories, and links if they join nearest neighbours.
    is_unusual: bool = False
    columns: Singles | None = None  # what trees split on, each on one scale
    scaler: Scaler | None = None  # which makes those of a table's rows
    likeness: float = 0.0  # the correlation between the features of linked rows

    @property
    def table(self) -> Any:
        """The features in as much detail as is kept."""
        return self.points if self.words is None else self.words

    @property
    def is_neighbor_graph(self) -> bool:
        """Whether the graph joins nearest neighbours, and is no network."""
        return self.kind == "features" or (self.kind == "links" and self.is_unusual)

    def on(self, coarse: CoarseGraph) -> "Views":
        """On a coarse graph, with only ``points`` and ``compact``: those of one row a group."""
        if self.points is None or self.compact is None:
            return Views(self.kind, coarse)
        points, compact = self.points[coarse.members], self.compact[coarse.members]
        return Views(self.kind, coarse, points=points, compact=compact)

    @cached_property
    def degree_spread(self) -> float:
        """The deviation of a network's log degrees, less what random links would give it."""
        if self.is_neighbor_graph or self.links is None:
            return 0.0
        logs = np.log1p(np.diff(self.links.matrix.indptr))
        return float(np.clip(logs.std() - RANDOM_DEGREE_SPREAD, 0, 1))

    @cached_property
    def centrality(self) -> Floats:
        """The log of a node's degree over that of its surroundings.

        Central rows are easier, and they are the ones that are suggested for labelling.
        """
        degrees = self.graph.degrees
        neighbor_means = np.maximum(self.graph.heat(degrees[:, None], CENTRALITY_STEPS)[:, 0], 0.0)
        return np.log((degrees + 1e-9) / (neighbor_means + 1e-9))


def make_views(
    graph: PreparedGraph,
    space: FeatureSpace | None,
    features: NodeFeatures | None,
    n_classes: int,
    seed: int,
    runtime: Runtime,
) -> Views:
    """``space`` is what the graph was built from, and ``features`` came with a given graph."""
    if features is not None:
        views = _of_both(graph, features.project(runtime), seed, runtime)
        if (
            views.likeness >= TOPICAL
            and features.table.shape[1] > NODE_COLUMNS
            and not graph.original.directed
        ):
            return views
        return replace(views, columns=node_columns(graph, features.table, views.points))
    if space is None:
        return _of_links(graph, n_classes, seed)
    return _of_features(graph, space, n_classes, seed)


def _of_links(links: PreparedGraph, n_classes: int, seed: int) -> Views:
    # In a graph of nearest neighbours every row has its k links. Networks have many leaves.
    counts = np.diff(links.matrix.indptr)
    has_leaves = counts.min() < max(LEAST_LINKS, LEAST_SHARE_OF_MEDIAN * np.median(counts))
    if has_leaves or links.original.directed:
        return Views("links", links, links, columns=node_columns(links))
    # In a large graph of neighbours the link patterns reach few rows, and get next to no weight.
    patterned = None if links.n_nodes >= LARGE else links
    # Without weights, it may yet be a dense network.
    is_plain = patterned is not None and links.matrix.data.min() == 1
    graph, columns = (
        with_weak_bridges(links, n_classes, seed),
        node_columns(links) if is_plain else None,
    )
    return Views("links", graph, patterned, is_unusual=True, columns=columns)


def _of_features(graph: PreparedGraph, space: FeatureSpace, n_classes: int, seed: int) -> Views:
    table, has_wild_scales = space.table, has_dominant_column(space.table)
    axes = fit_axes(
        table,
        AXES,
        unit_rows=space.metric == "cosine" and not has_wild_scales,
        standardize=has_wild_scales,
        fewer=COMPACT_AXES if graph.n_nodes >= LARGE else None,
    )
    points = axes.project(table, Runtime(graph.n_jobs))
    is_unusual = has_wild_scales or has_categories(table)
    scaler = Scaler.fit(table) if suits_trees(table, is_unusual) else None
    return Views(
        "features",
        with_weak_bridges(graph, n_classes, seed),
        axes=axes,
        points=points,
        words=axes.weighted(table) if isinstance(axes, WordAxes) else None,
        compact=np.ascontiguousarray(points[:, :COMPACT_AXES]),
        is_unusual=is_unusual,
        columns=None if scaler is None else scaler(table),
        scaler=scaler,
    )


def _of_both(links: PreparedGraph, projection: Projection, seed: int, runtime: Runtime) -> Views:
    points = projection.points
    neighbor_means = links.diffuse(points, ONE_STEP)
    centered, linked = points - points.mean(axis=0), links.degrees > 0
    covariance = np.einsum("ij,ij->i", centered, neighbor_means - points.mean(axis=0))[linked].sum()
    neighbor_means = directions(neighbor_means)
    likeness = float(covariance / (np.sum(centered[linked] ** 2) or 1.0))
    if likeness <= ALIKE:
        return Views(
            "apart",
            links,
            links,
            *projection,
            compact=centered,
            neighbor_means=neighbor_means,
            likeness=likeness,
        )
    smoothed = directions(_smoothed(links, points))
    compact = DenseAxes.fit(smoothed, SMOOTHED_AXES, False, False).project(smoothed, runtime)
    compact = directions(compact)
    graph = _merged(links, compact, seed, runtime)
    compact -= compact.mean(axis=0)
    return Views(
        "joined", graph, links, *projection, compact, smoothed, neighbor_means, likeness=likeness
    )


def class_largeness(n_rows: int, n_classes: int) -> float:
    """From 0 for classes that a short walk crosses, to 1 for classes that hold many such walks."""
    return float(np.interp(np.log(n_rows / n_classes), np.log([SMALL_CLASS, LARGE_CLASS]), [0, 1]))


def with_weak_bridges(graph: PreparedGraph, n_classes: int, seed: int) -> PreparedGraph:
    """Weakens the edges of a neighbour graph that run between clusters.

    Such an edge joins two rows whose random walks go to different places. That helps only where a
    class is larger than such a walk, so the effect grows with the rows per class.
    """
    strength = class_largeness(graph.n_nodes, n_classes)
    if not strength or not graph.n_edges:
        return graph
    params = heat(WALK_STEPS, 1e-2), strength, WEAKEST, seed
    core = _core.by_likeness(graph.original._core, params, graph.runner)
    weakened = PreparedGraph(Graph._wrap(core), graph.n_jobs)
    weakened.component = graph.component
    return weakened


def directions(points: Singles) -> Singles:
    return normalize(points) if points.shape[1] >= MANY_AXES else points


def _smoothed(links: PreparedGraph, points: Singles) -> Singles:
    """A weighted mean by the PageRank of the symmetrically normalised links, with self-loops."""
    degrees = links.degrees + links.matrix.data.mean()
    series = chebyshev(lambda x: (1 - DAMPING) / (1 - DAMPING * x), 40, 1e-3)
    table = np.c_[points, np.ones(len(points))] / np.sqrt(degrees / degrees.mean())[:, None]
    sums = links.diffuse(table, series, links.degrees / degrees)
    return (sums[:, :-1] / sums[:, -1:]).astype(np.float32)


def _merged(links: PreparedGraph, points: Singles, seed: int, runtime: Runtime) -> PreparedGraph:
    """The links and the points' nearest neighbours, each with the same total weight."""
    k, jobs = min(NEIGHBORS, 1 + len(points) // 8), runtime.n_jobs
    near = knn_graph(points, k, seed=seed, n_jobs=jobs, progress=runtime.progress).to_scipy()
    weights = links.matrix + near * (links.matrix.sum() / near.sum())
    return PreparedGraph(Graph(weights, n_jobs=jobs), jobs)
