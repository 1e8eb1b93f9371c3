"""The p-Laplace solver against GraphLearning. Both sides start from the same scipy matrix."""

import graphlearning as gl
import numpy as np
import scipy.sparse as sp

import tugofwar as tow
from tugofwar.arguments import Floats, Integers

from .data import load, network
from .harness import header, race, row, versus


def verify(W: sp.csr_matrix, nodes: Integers, values: Floats, p: float, s: tow.Solution) -> None:
    """Checks the certificate with NumPy alone."""
    alpha, starts, free = 1 / (p - 1), W.indptr[:-1], ~np.isin(np.arange(W.shape[0]), nodes)
    for bound, sign in [(s.upper, 1), (s.lower, -1)]:
        around = bound[W.indices]
        extremes = np.maximum.reduceat(around, starts) + np.minimum.reduceat(around, starts)
        image = alpha * (W @ bound) / np.asarray(W.sum(axis=1)) + (1 - alpha) / 2 * extremes
        assert np.all(sign * (bound - image)[free] >= -1e-14)
        assert np.array_equal(bound[nodes], values)
    assert np.max(np.maximum(s.upper - s.values, s.values - s.lower)) <= 1e-4 * np.ptp(values)


def compare(title: str, graph: tow.Graph, nodes: Integers, values: Floats, p: float) -> None:
    W = sp.csr_matrix(graph.to_scipy())

    def theirs() -> Floats:
        peer = gl.graph(W)
        return np.column_stack([peer.plaplace(nodes, column, p) for column in values.T])

    def building(n_jobs: int) -> tow.Solution:
        return tow.solve(tow.Graph(W, n_jobs=n_jobs), nodes, values, p=p, n_jobs=n_jobs)

    ours, peer = race(lambda: building(2), theirs)
    whole_1, whole_2, solve_1, solve_2 = race(
        lambda: building(1),
        lambda: building(2),
        lambda: tow.solve(graph, nodes, values, p=p, n_jobs=1),
        lambda: tow.solve(graph, nodes, values, p=p, n_jobs=2),
        rounds=11,
    )
    verify(W, nodes, values, p, ours.result)
    row(
        title,
        *versus(ours, peer),
        f"{solve_1.seconds / solve_2.seconds:.2f}× ({whole_1.seconds / whole_2.seconds:.2f}×)",
        f"{np.max(ours.result.error_bound):.1e}",
        f"{np.abs(peer.result - ours.result.values).max():.1e}",
    )


def run() -> None:
    header(
        "Problem",
        "tugofwar",
        "GraphLearning",
        "Ratio",
        "2 threads : 1",
        "Proven error",
        "Difference",
    )
    for name in ("fashion-mnist", "mnist"):
        y = load(name).few_labels(1)
        nodes = np.flatnonzero(y >= 0)
        compare(f"{name}, ten classes, p = 3", network(name)[0], nodes, np.eye(10)[y[nodes]], 3)
    points = np.random.default_rng(0).random((20_000, 2))
    points[:2] = [[0.25, 0.5], [0.75, 0.5]]
    graph = tow.epsilon_graph(points, 0.05)
    compare("Figure 2, two labels, p = 2.25", graph, np.arange(2), np.array([[1.0], [-1.0]]), 2.25)
