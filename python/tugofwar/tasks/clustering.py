"""Clusters: k-means on the graph's eigenvectors, and on the features smoothed over the graph."""

import warnings

import numpy as np
import scipy.sparse as sp
from sklearn.exceptions import ConvergenceWarning
from sklearn.metrics import pairwise_distances_argmin
from sklearn.preprocessing import normalize

from .._base import arguments
from .._base.arguments import Integers, Singles
from .._base.messages import Argument, Message, warn
from .._base.runtime import serial_blas
from ..auto.views import Views
from ..graph.spectral import eigenvectors, large_component_nodes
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


def check_n_clusters(n_clusters: int, n_rows: int) -> int:
    if (n := arguments.count("n_clusters", n_clusters)) > (most := min(n_rows, MAX_CLUSTERS)):
        raise arguments.refusal("n_clusters", n, f"at most {most:,}")
    return n


class Clustering(Result):
    """The clusters are numbered from 0 for the largest."""

    output = Clusters()

    def __init__(self, data: GraphData, n: int) -> None:
        self.targets, self._views = n, data.views(n)
        clusters = _node_clusters(self._views, min(n, self._views.graph.n_nodes), data.seed)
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


@serial_blas()
def _node_clusters(views: Views, n: int, seed: int) -> Integers:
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
    weight = float(np.interp(np.log(n), np.log([*FEATURE_WEIGHTS]), [*FEATURE_WEIGHTS.values()]))
    if np.unique(graph.component[rows]).size > n:  # only features can say which parts go together
        weight = max(FEATURE_WEIGHTS.values())
    smooth = np.float32(weight) * normalize(graph.heat(views.compact, STEPS))
    both = np.c_[smooth[rows], points]
    clusters[rows], centers = k_means(both, n, max(SAMPLE, PER_CLUSTER * n), random)
    if (rest := clusters == BLANK).any():
        clusters[rest] = pairwise_distances_argmin(smooth[rest], centers[:, : smooth.shape[1]])
    return clusters


def k_means(
    points: Singles, n: int, size: int, random: np.random.Generator
) -> tuple[Integers, Singles]:
    """Each point's cluster, and the centres, which are fitted to ``size`` of the points."""
    from sklearn.cluster import KMeans  # slow to import

    model = KMeans(n, n_init=max(1, 100 // (n + 10)), random_state=random.integers(2**31))
    with warnings.catch_warnings():
        # Rows may fall on fewer than n points, and then there are fewer clusters.
        warnings.simplefilter("ignore", ConvergenceWarning)
        model.fit(points[random.permutation(len(points))[:size]])
    return model.predict(points), model.cluster_centers_
