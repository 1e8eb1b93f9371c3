"""What the sources see of the data. It needs no labels, so folds and refits share it."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal, NamedTuple, TypeAlias

import numpy as np
import scipy.sparse as sp
from sklearn.preprocessing import normalize

from ..._base.arguments import Flags, Floats, Singles
from ..._base.runtime import Runtime
from ..._base.series import chebyshev
from ...graph import Graph
from ...graph.build.builders import knn_graph
from ...graph.build.space import FeatureSpace
from ...graph.coarse import LARGE, CoarseGraph
from ...graph.convert.matrices import Features
from ...graph.prepared import PreparedGraph
from ...graph.principal import DenseAxes, WordAxes, fit_axes, has_dominant_column
from .likeness import by_likeness
from .patterns import Patterns

# "joined": linked rows have like features, so the two are merged. "apart": they do not.
Kind: TypeAlias = Literal["features", "links", "joined", "apart"]

AXES, COMPACT_AXES, SMOOTHED_AXES = 256, 128, 48
MANY_AXES = 32  # from here on a row's direction says more than its length
ALIKE = 0.03  # the least correlation between linked rows for "joined". Citations have 0.2 to 0.4.
DAMPING = 0.76  # of the PageRank that smooths features over links
NEIGHBORS = 15  # of a row, by its smoothed features


class Described(NamedTuple):
    """The features of a graph's nodes."""

    table: Features
    known: Flags  # the rows that are more than filled gaps


@dataclass(frozen=True, eq=False)
class Views:
    kind: Kind
    graph: PreparedGraph  # what the labels spread on
    links: PreparedGraph | None = None  # the user's own, if their patterns are a source
    axes: WordAxes | DenseAxes | None = None
    points: Singles | None = None  # the principal components
    words: sp.csr_array | None = None  # a bag of words in full, since rare words tell much
    compact: Singles | None = None  # the few centred coordinates that Gaussians are fitted in
    smoothed: Singles | None = None  # the points, averaged far over the links
    around: Singles | None = None  # the mean point of each row's neighbours
    known: Flags | None = None  # the nodes that have features
    # Whether the graph should be trusted less or more than its kind suggests: its columns have
    # wild scales or are categories, or its links are those of nearest neighbours.
    unusual: bool = False

    @property
    def table(self) -> Any:
        """The features in as much detail as is kept."""
        return self.points if self.words is None else self.words

    @property
    def is_nearest(self) -> bool:
        """Whether the graph joins nearest neighbours, and is no network."""
        return self.kind == "features" or (self.kind == "links" and self.unusual)

    @property
    def patterns(self) -> Patterns:
        assert self.links is not None
        return self.links.derived(Patterns)

    def on(self, coarse: CoarseGraph) -> "Views":
        """For a graph of neighbours. One member of each group stands for it."""
        points, compact = (
            None if own is None else own[coarse.members] for own in (self.points, self.compact)
        )
        return Views(self.kind, coarse, points=points, compact=compact)

    @cached_property
    def centrality(self) -> Floats:
        """The log of a node's degree over that of its surroundings.

        Central rows are easier, and they are the ones that are suggested for labelling.
        """
        degrees = self.graph.degrees
        around = np.maximum(self.graph.heat(degrees[:, None], 3.0)[:, 0], 0.0)
        return np.log((degrees + 1e-9) / (around + 1e-9))


def of_data(
    graph: PreparedGraph,
    space: FeatureSpace | None,
    table: Described | None,
    n_classes: int,
    seed: int,
    runtime: Runtime,
) -> Views:
    """``space`` is what the graph was built from, and ``table`` what came with a given one."""
    if table is not None:
        return of_both(graph, table, seed, runtime)
    if space is None:
        return of_links(graph, n_classes, seed)
    return of_features(graph, space.table, space.metric, n_classes, seed)


def of_links(links: PreparedGraph, n_classes: int, seed: int) -> Views:
    counts = np.diff(links.matrix.indptr)
    # Every row has its own k neighbours, and few have many more. No social network is like that.
    nearest = bool(counts.min() >= max(5, 0.45 * np.median(counts)))
    graph = by_likeness(links, n_classes, seed) if nearest else links
    # In a large graph of neighbours the patterns reach few rows, and get next to no weight.
    patterned = None if nearest and links.n_nodes >= LARGE else links
    return Views("links", graph, patterned, unusual=nearest)


def of_features(
    graph: PreparedGraph, table: Features, metric: str, n_classes: int, seed: int
) -> Views:
    wild = has_dominant_column(table)
    unit_rows, fewer = (
        metric == "cosine" and not wild,
        COMPACT_AXES if graph.n_nodes >= LARGE else None,
    )
    axes = fit_axes(table, AXES, unit_rows=unit_rows, standardize=wild, fewer=fewer)
    points = axes.project(table, Runtime(graph.n_jobs))
    return Views(
        "features",
        by_likeness(graph, n_classes, seed),
        axes=axes,
        points=points,
        words=axes.weighted(table) if isinstance(axes, WordAxes) else None,
        compact=np.ascontiguousarray(points[:, :COMPACT_AXES]),
        unusual=wild or _has_categories(table),
    )


def of_both(links: PreparedGraph, nodes: Described, seed: int, runtime: Runtime) -> Views:
    table, known = nodes
    standardize = table.shape[1] < MANY_AXES or has_dominant_column(table)
    axes = fit_axes(table, COMPACT_AXES, unit_rows=False, standardize=standardize)
    words = axes.weighted(table) if isinstance(axes, WordAxes) else None
    if words is not None:
        known = known & (abs(words).sum(axis=1) > 0)
    points = directions(axes.project(table, runtime)) * known[:, None]
    around = links.diffuse(points, np.array([0.0, 1.0]))
    centered, linked = points - points.mean(axis=0), links.degrees > 0
    alike = np.einsum("ij,ij->i", centered, around - points.mean(axis=0))[linked].sum()
    around = directions(around)
    if alike <= ALIKE * np.sum(centered[linked] ** 2):
        return Views("apart", links, links, axes, points, words, centered, None, around, known)
    smoothed = directions(_smoothed(links, points))
    compact = DenseAxes.fit(smoothed, SMOOTHED_AXES, False, False).project(smoothed, runtime)
    compact = directions(compact)
    graph = _merged(links, compact, seed, runtime)
    compact -= compact.mean(axis=0)
    return Views("joined", graph, links, axes, points, words, compact, smoothed, around, known)


def _has_categories(table: Features) -> bool:
    """Columns of two values each cut the rows into clusters, whatever their classes are."""
    if table.shape[1] > AXES:
        return False
    sample = table[:: 1 + table.shape[0] // 1000]
    sample = sample.toarray() if sp.issparse(sample) else sample
    steps = np.count_nonzero(np.diff(np.sort(sample, axis=0), axis=0), axis=0)
    return bool(3 * np.sum(steps == 1) > np.sum(steps > 0))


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
