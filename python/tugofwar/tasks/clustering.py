"""Clusters: k-means on the graph's eigenvectors, and on the features smoothed over the graph.

A column with a few values, such as a sex or a year, can cut the neighbour graph into a piece for
each value, whether or not it bears on anything else. The eigenvectors then show only those pieces,
so on such a table the features lead, unsmoothed.
"""

import warnings

import numpy as np
import scipy.sparse as sp

from .._base import arguments
from .._base.arguments import Integers, Singles
from .._base.messages import Argument, Message, warn
from .._base.runtime import serial_blas
from ..auto.columns import MAX_COLUMNS
from ..auto.views import Views
from ..graph.convert.matrices import Features, normalize
from ..graph.prepared import PreparedGraph
from ..graph.spectral import eigenvectors, large_component_nodes
from ..methods.arrays import evenly
from ..methods.problem import BLANK
from .data import GraphData
from .new_rows.induction import Induction
from .new_rows.outputs import Clusters, Columns
from .result import Result

MAX_CLUSTERS = 10_000
# Eigenvectors for each cluster, and the most beyond one each and in all. With only one each, a
# class in two parts takes another's place.
VECTORS, MAX_SPARE, MAX_VECTORS = 1.5, 10, 256
STEPS = 4.0  # of the walk that smooths the features
# What the features weigh, by the number of clusters: later eigenvectors say less and less.
FEATURE_WEIGHTS = {10: 0.6, 25: 1.0, 100: 2.0}
SAMPLE, PER_CLUSTER = 5000, 200  # rows for k-means
# These were set by hand, on tables of numbers and categories. A column cuts the graph if it has at
# most so many values, if random pairs of rows differ in it at least so often, and if neighbours do
# so less than this share as often.
FEW_VALUES, LEAST_VARIETY, RARELY = 12, 0.2, 0.2
CUT_WEIGHT = 0.2  # of the eigenvectors of such a graph, against features of mean squared length 1


def check_n_clusters(n_clusters: int, n_rows: int) -> int:
    if (n := arguments.count("n_clusters", n_clusters)) > (most := min(n_rows, MAX_CLUSTERS)):
        raise arguments.refusal("n_clusters", n, f"at most {most:,}")
    return n


class Clustering(Result):
    """The clusters are numbered from 0 for the largest."""

    output = Clusters()

    def __init__(self, data: GraphData, n: int) -> None:
        self.targets, self._views = n, data.views(n)
        graph, space = self._views.graph, data.feature_space
        is_cut = space is not None and _is_cut_by_a_column(graph, space.table)
        clusters = _node_clusters(self._views, min(n, graph.n_nodes), is_cut, data.seed)
        by_row = data.distinct.expand(clusters, BLANK)
        sizes = np.bincount(by_row[by_row != BLANK])
        self._clusters = np.r_[np.argsort(np.argsort(-sizes, kind="stable")), BLANK][clusters]
        if (count := np.count_nonzero(sizes)) < n:
            warn(
                Message(
                    f"the rows make only {count:,} clusters, not ", Argument("n_clusters", n), "."
                )
            )
        super().__init__(data, self._clusters != BLANK, np.zeros(by_row.size, bool))
        self.answers = data.distinct.expand(self._clusters, BLANK)

    def columns(self) -> Columns:
        return {"cluster": np.where(self.reachable, self.answers.astype(str), "")}

    def _make_induction(self) -> Induction:
        nodes = np.flatnonzero(self.reached_nodes)
        shape = self._clusters.size, self.targets
        members = sp.csr_array((np.ones(nodes.size), (nodes, self._clusters[nodes])), shape)
        return Induction.of_means(self._views, self.data.domain.space, self.reached_nodes, members)

    def _warn_of_unreachable(self, n_lost: int) -> None:
        warn(
            f"{n_lost:,} nodes are in small parts of the graph that no link joins to a cluster, so "
            "they have none. Add features of the nodes to place them."
        )


def _is_cut_by_a_column(graph: PreparedGraph, table: Features) -> bool:
    if not isinstance(table, np.ndarray) or table.shape[1] > MAX_COLUMNS or not graph.n_edges:
        return False
    sample = evenly(graph.n_nodes, SAMPLE)
    edges = graph.matrix[sample].tocoo()
    for column in table.T:
        shares = np.unique(column[sample], return_counts=True)[1] / sample.size
        if shares.size > FEW_VALUES or (variety := 1 - shares @ shares) < LEAST_VARIETY:
            continue
        if np.mean(column[sample[edges.row]] != column[edges.col]) < RARELY * variety:
            return True
    return False


@serial_blas()
def _node_clusters(views: Views, n: int, is_cut: bool, seed: int) -> Integers:
    """A number for each node. A small part of the graph that has no features gets ``BLANK``."""
    graph, random = views.graph, np.random.default_rng(seed)
    if (rows := large_component_nodes(graph, n)).size <= n:
        rows = np.arange(graph.n_nodes)
    count = min(int(VECTORS * n), n + MAX_SPARE, MAX_VECTORS, max(n, rows.size // 10))
    points = normalize(eigenvectors(graph, rows, count, random)).astype(np.float32)
    clusters = np.full(graph.n_nodes, BLANK)
    if views.compact is None:
        clusters[rows] = k_means(points, n, max(SAMPLE, PER_CLUSTER * n), random)[0]
        return clusters
    if is_cut:
        # Columns that vary together make the wide axes, and a column of noise makes a narrow one.
        features = views.compact * views.compact.std(axis=0)
        features /= CUT_WEIGHT * np.sqrt(features.var(axis=0).sum())
    else:
        counts, weights = zip(*FEATURE_WEIGHTS.items(), strict=True)
        weight = float(np.interp(np.log(n), np.log(counts), weights))
        if np.unique(graph.component[rows]).size > n:  # only features say which parts go together
            weight = max(weights)
        features = np.float32(weight) * normalize(graph.heat(views.compact, STEPS))
    both = np.c_[features[rows], points]
    clusters[rows], centers = k_means(both, n, max(SAMPLE, PER_CLUSTER * n), random)
    if (rest := clusters == BLANK).any():
        from sklearn.metrics import pairwise_distances_argmin  # slow to import

        clusters[rest] = pairwise_distances_argmin(features[rest], centers[:, : features.shape[1]])
    return clusters


def k_means(
    points: Singles, n: int, size: int, random: np.random.Generator
) -> tuple[Integers, Singles]:
    """Each point's cluster, and the centres, which are fitted to ``size`` of the points."""
    from sklearn.cluster import KMeans  # slow to import
    from sklearn.exceptions import ConvergenceWarning

    model = KMeans(n, n_init=max(1, 100 // (n + 10)), random_state=random.integers(2**31))
    with warnings.catch_warnings():
        # Rows may fall on fewer than n points, and then there are fewer clusters.
        warnings.simplefilter("ignore", ConvergenceWarning)
        model.fit(points[random.permutation(len(points))[:size]])
    return model.predict(points), model.cluster_centers_
