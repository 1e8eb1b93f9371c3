"""Poisson learning."""

from dataclasses import dataclass

from .._base.docstrings import documented
from ..methods import registry
from ..methods.problem import Problem, Scores
from .method_classifier import MethodClassifier


@documented
@dataclass(kw_only=True, eq=False, repr=False)
class PoissonClassifier(MethodClassifier):
    """Solves ``L u = B`` with the labels as sources, which works with very few of them.

    Parameters
    ----------
    tol : float
        The largest residual, as a share of the mean size of the sources.
    max_iter : int
        The most iterations. If ``tol`` is not reached by then, the fit warns.

    References
    ----------
    Calder, Cook, Thorpe and Slepčev, "Poisson Learning: Graph Based Semi-Supervised Learning at
    Very Low Label Rates", ICML 2020.

    Examples
    --------
    >>> from tugofwar import Graph
    >>> path = Graph.from_edges([0, 1, 2], [1, 2, 3])
    >>> PoissonClassifier().fit(path, [3, -1, -1, 7]).scores_[:, 0].round(2).tolist()
    [0.75, 0.25, -0.25, -0.75]
    """

    tol: float = registry.defaults("poisson")["tol"]
    max_iter: int = registry.defaults("poisson")["max_iter"]

    def _scores(self, problem: Problem) -> Scores:
        return registry.find("poisson")(problem, tol=self.tol, max_iter=self.max_iter)
