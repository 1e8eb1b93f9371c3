"""Classification by the game-theoretic p-Laplacian."""

from dataclasses import dataclass

import numpy as np

from ..solvers import MAX_ITER, TOL, solve_quietly
from .classifier import GraphClassifier
from .problem import Problem, Scores


@dataclass(kw_only=True, eq=False, repr=False)
class PLaplaceClassifier(GraphClassifier):
    """Solves the p-Laplace equation for each class against the rest, with a proven error bound.

    ``p``, ``tol`` and ``max_iter`` are those of :func:`solve`. docs/estimators.md lists the
    options and attributes that all classifiers share.

    >>> from tugofwar import Graph
    >>> path = Graph.from_edges([0, 1, 2], [1, 2, 3])
    >>> model = PLaplaceClassifier(p=3.0).fit(path, [3, -1, -1, 7])
    >>> model.transduction_.tolist(), bool(model.certified_.all())
    ([3, 3, 7, 7], True)
    """

    p: float = 3.0
    tol: float = TOL
    max_iter: int = MAX_ITER

    def _scores(self, problem: Problem) -> Scores:
        return p_laplace_scores(problem, self.p, self.tol, self.max_iter)


def p_laplace_scores(problem: Problem, p: float, tol: float, max_iter: int) -> Scores:
    # Of two classes one is enough, since 1 - u solves the other.
    columns = slice(1 if problem.n_classes == 2 else 0, None)
    given = problem.indicators[:, columns]
    start = None if problem.start is None else problem.start[:, columns]
    solution = solve_quietly(
        problem.graph, problem.nodes, given, p, tol, max_iter, start, problem.runtime
    )
    values, lower, upper = solution.values, solution.lower, solution.upper
    if problem.n_classes == 2:
        values = np.c_[1 - values, values]
        # 1 - x is rounded, so the bounds move outward by one step.
        below, above = np.nextafter(1 - upper, 0), np.nextafter(1 - lower, 1)
        lower, upper = np.c_[below, lower], np.c_[above, upper]
    return Scores(
        values, 2 * tol, solution.converged, solution.iterations, (lower, upper), are_shares=True
    )
