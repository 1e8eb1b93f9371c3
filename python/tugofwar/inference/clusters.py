"""Clusters: k-means on the graph's eigenvectors, and on the features smoothed over the graph."""

import warnings

import numpy as np
from sklearn.exceptions import ConvergenceWarning
from sklearn.metrics import pairwise_distances_argmin
from sklearn.preprocessing import normalize

from .._base.arguments import Integers, Singles
from .._base.runtime import serial_blas
from ..graph.spectral import eigenvectors, large_parts
from ..methods.problem import BLANK
from ..methods.sources.views import Views

# Eigenvectors for each cluster. With only one, a class in two parts takes another's place.
VECTORS, MAX_SPARE, MAX_VECTORS = 1.5, 10, 256
STEPS = 4.0  # of the smoothing
# What its result weighs, by the number of clusters: later eigenvectors say less and less.
FEATURES = {10: 0.6, 25: 1.0, 100: 2.0}
SAMPLE, PER_CLUSTER = 5000, 200  # rows for k-means


@serial_blas()
def clusters(views: Views, n: int, seed: int) -> Integers:
    """A number for each node. A small part of the graph that has no features gets ``BLANK``."""
    graph, random = views.graph, np.random.default_rng(seed)
    if (rows := large_parts(graph, n)).size <= n:
        rows = np.arange(graph.n_nodes)
    count = min(int(VECTORS * n), n + MAX_SPARE, MAX_VECTORS, max(n, rows.size // 10))
    points = normalize(eigenvectors(graph, rows, count, random)).astype(np.float32)
    found = np.full(graph.n_nodes, BLANK)
    if views.compact is None:
        found[rows] = k_means(points, n, max(SAMPLE, PER_CLUSTER * n), random)[0]
        return found
    weight = float(np.interp(np.log(n), np.log([*FEATURES]), [*FEATURES.values()]))
    if np.unique(graph.component[rows]).size > n:  # only features can say which parts go together
        weight = max(FEATURES.values())
    smooth = np.float32(weight) * normalize(graph.heat(views.compact, STEPS))
    both = np.c_[smooth[rows], points]
    found[rows], centers = k_means(both, n, max(SAMPLE, PER_CLUSTER * n), random)
    if (rest := found == BLANK).any():
        found[rest] = pairwise_distances_argmin(smooth[rest], centers[:, : smooth.shape[1]])
    return found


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
