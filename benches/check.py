"""The independent check that timed solutions go through."""

import numpy as np

import tugofwar as tow

from .gallery import Problem


def verify(problem: Problem, p: float, solution: tow.Solution, weighted: bool = False) -> None:
    """Checks the certificate with NumPy alone. Every node must have an edge."""
    graph, nodes, values = problem
    W, alpha, free = graph.to_scipy(), 1 / (p - 1), solution.reachable.copy()
    starts, free[nodes] = W.indptr[:-1], False
    for bound, sign in [(solution.upper, 1), (solution.lower, -1)]:
        around = bound[W.indices]
        if weighted:
            own = np.repeat(bound, np.diff(W.indptr), axis=0)
            around = own + (W.data / W.data.max())[:, None] * (around - own)
        extremes = np.maximum.reduceat(around, starts) + np.minimum.reduceat(around, starts)
        image = alpha * (W @ bound) / W.sum(axis=1)[:, None] + (1 - alpha) / 2 * extremes
        assert np.all(sign * (bound - image)[free] >= -1e-14)
        assert np.array_equal(bound[nodes], values)
    error = np.maximum(solution.upper - solution.values, solution.values - solution.lower)
    assert np.nanmax(error) <= 1e-4 * np.ptp(values)
