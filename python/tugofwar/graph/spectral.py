"""The leading eigenvectors of a graph's random walk.

They come from subspace iteration with a Chebyshev filter, which costs only passes over the edges.
"""

from typing import Any

import numpy as np
from numpy.polynomial.chebyshev import Chebyshev, chebinterpolate

from .._base.arguments import Floats, Integers
from .prepared import PreparedGraph

# These are judgements.
SPARE_VECTORS, ROUNDS, MAX_DEGREE = 8, 4, 100
GAIN = 300.0  # A round amplifies the leading vectors by this factor, which float32 can hold.
ONE_STEP = np.array([0.0, 1.0])  # x, as a Chebyshev series


def large_component_nodes(graph: PreparedGraph, n_clusters: int) -> Integers:
    """The nodes of the components that have at least a fifth of an average cluster's size.

    A tiny component is a perfect cluster, and would take an eigenvector from one that matters.
    """
    sizes = np.bincount(graph.component)[graph.component]
    least = min(graph.n_nodes / (5 * n_clusters), sizes.max())
    return np.flatnonzero((sizes >= least) & (sizes > 1))


def eigenvectors(
    graph: PreparedGraph, rows: Integers, count: int, random: np.random.Generator
) -> Floats:
    """The ``count`` leading eigenvectors on ``rows``, which must make up whole components."""
    roots = np.sqrt(graph.degrees[rows] / graph.degrees[rows].max() + 1e-12)[:, None]
    table = np.zeros((graph.n_nodes, min(count + SPARE_VECTORS, rows.size)))
    table[rows], cutoff = random.standard_normal((rows.size, table.shape[1])), 0.5
    for _ in range(ROUNDS):
        basis = np.linalg.qr(graph.diffuse(table, _filter(cutoff))[rows] * roots)[0]
        table[rows] = basis / roots
        values, rotation = np.linalg.eigh(basis.T @ (graph.diffuse(table, ONE_STEP)[rows] * roots))
        cutoff = float(np.clip(values[0], -0.5, 1 - 1e-6))
    return table[rows] @ rotation[:, -count:]


def _filter(cutoff: float) -> Floats:
    """A polynomial that is small from -1 to ``cutoff``, and rises to 1 at 1."""
    degree = min(int(np.arccosh(GAIN) / np.arccosh((3 - cutoff) / (1 + cutoff))) + 1, MAX_DEGREE)
    polynomial: Any = Chebyshev.basis(degree, domain=[-1, cutoff])
    return chebinterpolate(polynomial, degree) / polynomial(1.0)
