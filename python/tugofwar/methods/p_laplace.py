"""The game-theoretic p-Laplace equation, for each class against the rest."""

from ..solvers import MAX_ITER, TOL, solve_quietly
from .problem import Problem, Scores, by_class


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
    values, lower, upper = by_class(
        problem.n_classes, solution.values, solution.lower, solution.upper
    )
    return Scores(
        values, 2 * tol, solution.converged, solution.iterations, (lower, upper), are_shares=True
    )
