"""The game-theoretic p-Laplace equation, for each class against the rest."""

import numpy as np

from ..solvers import MAX_ITER, TOL, solve_quietly
from .problem import Problem, Scores


def p_laplace(
    problem: Problem,
    *,
    p: float = 3.0,
    weighted: bool = False,
    tol: float = TOL,
    max_iter: int = MAX_ITER,
) -> Scores:
    # With two classes one solve is enough, since 1 - u is the other class's solution.
    columns = slice(1 if problem.n_classes == 2 else 0, None)
    given = problem.indicators[:, columns]
    start = None if problem.start is None else problem.start[:, columns]
    graph, nodes, runtime = problem.graph.original, problem.nodes, problem.runtime
    solution = solve_quietly(graph, nodes, given, p, weighted, tol, max_iter, start, runtime)
    values, lower, upper = solution.values, solution.lower, solution.upper
    if problem.n_classes == 2:
        values = np.c_[1 - values, values]
        # 1 - x is rounded, so the bounds move outward by one step.
        below, above = np.nextafter(1 - upper, 0), np.nextafter(1 - lower, 1)
        lower, upper = np.c_[below, lower], np.c_[above, upper]
    return Scores(
        values, 2 * tol, solution.converged, solution.iterations, (lower, upper), are_shares=True
    )
