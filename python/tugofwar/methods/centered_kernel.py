"""The centred kernel method: spreads labels by the weights less their row and column means."""

import numpy as np
from scipy.sparse.linalg import LinearOperator, eigsh

from .._base.arguments import Floats
from ..graph.prepared import PreparedGraph
from .components import by_component
from .linear import MAX_STEPS, solve_linear
from .problem import Problem, Scores

MARGIN = 1.05  # The kernel's shift, as a multiple of its spectral radius, as in GraphLearning.


def centered_kernel(problem: Problem, *, tol: float = 1e-10, max_iter: int = MAX_STEPS) -> Scores:
    def connected(part: Problem) -> Scores:
        shift = MARGIN * _spectral_radius(part.graph)
        start = part.first_guess(part.indicators - part.indicators.mean(axis=0))
        values, converged, iterations = solve_linear(
            part.graph, shift, part.nodes, start, tol, max_iter, part.runtime
        )
        return Scores(values, 2 * tol, converged, iterations)

    return by_component(problem, connected, alone=0.0)


def _spectral_radius(graph: PreparedGraph) -> float:
    def kernel(u: Floats) -> Floats:
        image = graph.matrix @ (u - u.mean())
        return image - image.mean()

    n = graph.n_nodes
    start = np.random.default_rng(0).normal(size=n)
    linear = LinearOperator(shape=(n, n), dtype=np.float64, matvec=kernel)
    return float(abs(eigsh(linear, k=1, v0=start, tol=1e-6, return_eigenvectors=False)[0]))
