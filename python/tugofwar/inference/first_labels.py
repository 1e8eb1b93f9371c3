"""Which rows to label first, when there are no labels: the most typical row of each cluster.

The clusters are those of k-means on the leading eigenvectors of the graph's random walk.
"""

import numpy as np
from sklearn.preprocessing import normalize

from .._base.arguments import Floats, Integers, Singles
from ..graph.prepared import PreparedGraph
from ..graph.spectral import eigenvectors, large_parts
from .clusters import k_means

MAX_VECTORS = 160
SAMPLE = 20_000  # rows for k-means
CORE = 0.1  # the share of a cluster, nearest its centre, from which the densest row is taken


def first_labels(graph: PreparedGraph, density: Floats, n: int, seed: int) -> Integers:
    """``n`` nodes or all of them, those of the largest clusters first."""
    rows = large_parts(graph, n)
    picks = rows[:0]
    if rows.size > n:
        random = np.random.default_rng(seed)
        points = normalize(eigenvectors(graph, rows, min(max(n, 2), MAX_VECTORS), random))
        picks = rows[_typical(points.astype(np.float32), density[rows], n, random)]
    others = np.setdiff1d(np.arange(graph.n_nodes), picks)
    return np.r_[picks, others[np.argsort(-density[others], kind="stable")]][:n]


def _typical(points: Singles, density: Floats, n: int, random: np.random.Generator) -> Integers:
    clusters, centers = k_means(points, n, max(SAMPLE, 5 * n), random)
    gaps = np.linalg.norm(points - centers[clusters], axis=1)
    sizes = np.bincount(clusters)
    members = np.split(np.lexsort((gaps, clusters)), np.cumsum(sizes)[:-1])
    cores = [own[: 1 + int(CORE * own.size)] for own in sorted(members, key=len, reverse=True)]
    return np.array([core[density[core].argmax()] for core in cores if core.size])
