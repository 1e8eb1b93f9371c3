"""Poisson learning."""

from dataclasses import dataclass

from ..solvers import TOL
from .classifier import GraphClassifier
from .equations import poisson_scores
from .problem import MAX_STEPS, Problem, Scores


@dataclass(kw_only=True, eq=False, repr=False)
class PoissonClassifier(GraphClassifier):
    """Solves ``L u = B`` with the labels as sources, which works with very few of them.

    ``tol`` bounds the residual, as a share of the mean size of the sources.

    >>> from tugofwar import Graph
    >>> path = Graph.from_edges([0, 1, 2], [1, 2, 3])
    >>> PoissonClassifier().fit(path, [3, -1, -1, 7]).scores_[:, 0].round(2).tolist()
    [0.75, 0.25, -0.25, -0.75]
    """

    tol: float = TOL
    max_iter: int = MAX_STEPS

    def _scores(self, problem: Problem) -> Scores:
        return poisson_scores(problem, self.tol, self.max_iter)
