"""Classification by the game-theoretic p-Laplacian."""

from dataclasses import dataclass

from ..solvers import MAX_ITER, TOL
from .classifier import GraphClassifier
from .equations import p_laplace_scores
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
