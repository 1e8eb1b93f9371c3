"""Which rows to label first, when there are no labels: the most typical row of each cluster.

The clusters are those of k-means on the leading eigenvectors of the graph's random walk. They come
from subspace iteration with a Chebyshev filter, which costs only passes over the edges.
"""

import warnings
from typing import Any

import numpy as np
from numpy.polynomial.chebyshev import Chebyshev, chebinterpolate
from sklearn.exceptions import ConvergenceWarning
from sklearn.preprocessing import normalize

from .._base.arguments import Floats, Integers
from ..graph.prepared import PreparedGraph

MAX_VECTORS, SPARE_VECTORS = 160, 8
ROUNDS = 4
GAIN = 300.0  # of a round's filter, which single precision must be able to hold
MAX_DEGREE = 100
SAMPLE = 20_000  # rows for k-means
CORE = 0.1  # the share of a cluster, nearest its centre, from which the densest row is taken
ONE_STEP = np.array([0.0, 1.0])


def first_labels(graph: PreparedGraph, density: Floats, n: int, seed: int) -> Integers:
    """``n`` nodes or all of them, those of the largest clusters first."""
    sizes = np.bincount(graph.component)[graph.component]
    # A small part of the graph is a perfect cluster, but not worth a label.
    rows = np.flatnonzero((sizes >= min(graph.n_nodes / (5 * n), sizes.max())) & (sizes > 1))
    picks = rows[:0]
    if rows.size > n:
        random = np.random.default_rng(seed)
        points = normalize(_eigenvectors(graph, rows, min(max(n, 2), MAX_VECTORS), random))
        picks = rows[_typical(points.astype(np.float32), density[rows], n, random)]
    others = np.setdiff1d(np.arange(graph.n_nodes), picks)
    return np.r_[picks, others[np.argsort(-density[others], kind="stable")]][:n]


def _eigenvectors(
    graph: PreparedGraph, rows: Integers, count: int, random: np.random.Generator
) -> Floats:
    """Those of the components that ``rows`` make up, at these rows."""
    roots = np.sqrt(graph.degrees[rows] / graph.degrees[rows].max() + 1e-12)[:, None]
    table = np.zeros((graph.n_nodes, min(count + SPARE_VECTORS, rows.size)))
    table[rows], edge = random.standard_normal((rows.size, table.shape[1])), 0.5
    for _ in range(ROUNDS):
        basis = np.linalg.qr(graph.diffuse(table, _filter(edge))[rows] * roots)[0]
        table[rows] = basis / roots
        values, turn = np.linalg.eigh(basis.T @ (graph.diffuse(table, ONE_STEP)[rows] * roots))
        edge = float(np.clip(values[0], -0.5, 1 - 1e-6))
    return table[rows] @ turn[:, -count:]


def _filter(edge: float) -> Floats:
    """A polynomial that is small from -1 to ``edge``, and rises to 1 at 1."""
    degree = min(int(np.arccosh(GAIN) / np.arccosh((3 - edge) / (1 + edge))) + 1, MAX_DEGREE)
    polynomial: Any = Chebyshev.basis(degree, domain=[-1, edge])
    return chebinterpolate(polynomial, degree) / polynomial(1.0)


def _typical(points: Floats, density: Floats, n: int, random: np.random.Generator) -> Integers:
    from sklearn.cluster import KMeans  # slow to import

    model = KMeans(n, n_init=max(1, 100 // (n + 10)), random_state=random.integers(2**31))
    with warnings.catch_warnings():
        # Rows may fall on fewer than n points, and then there are fewer clusters.
        warnings.simplefilter("ignore", ConvergenceWarning)
        clusters = model.fit(random.permutation(points)[: max(SAMPLE, 5 * n)]).predict(points)
    gaps = np.linalg.norm(points - model.cluster_centers_[clusters], axis=1)
    sizes = np.bincount(clusters)
    members = np.split(np.lexsort((gaps, clusters)), np.cumsum(sizes)[:-1])
    cores = [own[: 1 + int(CORE * own.size)] for own in sorted(members, key=len, reverse=True)]
    return np.array([core[density[core].argmax()] for core in cores if core.size])
