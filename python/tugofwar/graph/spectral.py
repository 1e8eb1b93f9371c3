"""The leading eigenvectors of a graph's random walk.

They come from subspace iteration with a Chebyshev filter, which costs only passes over the edges.
"""

from typing import Any

import numpy as np
from numpy.polynomial.chebyshev import Chebyshev, chebinterpolate

from .._base.arguments import Floats, Integers
from .prepared import PreparedGraph

SPARE_VECTORS, ROUNDS = 8, 4
GAIN = 300.0  # of a round's filter, which single precision must be able to hold
MAX_DEGREE = 100
ONE_STEP = np.array([0.0, 1.0])


def large_parts(graph: PreparedGraph, n_clusters: int) -> Integers:
    """Their nodes. A small part of the graph is a perfect cluster, but not one that matters."""
    sizes = np.bincount(graph.component)[graph.component]
    least = min(graph.n_nodes / (5 * n_clusters), sizes.max())
    return np.flatnonzero((sizes >= least) & (sizes > 1))


def eigenvectors(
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
