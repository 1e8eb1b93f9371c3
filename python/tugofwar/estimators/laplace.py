"""Laplace learning, its reweightings and its higher orders."""

from dataclasses import dataclass

from .._base import arguments
from .._base.docstrings import documented
from ..methods import registry
from ..methods.problem import Problem, Scores
from .method_classifier import MethodClassifier

METHODS = {None: "laplace", "wnll": "wnll", "properly": "properly", "poisson": "pwll"}


@documented
@dataclass(kw_only=True, eq=False, repr=False)
class LaplaceClassifier(MethodClassifier):
    """Solves ``L^order u = 0`` off the labels, on weights that may be raised near them.

    Parameters
    ----------
    reweighting : {None, "wnll", "properly", "poisson"}
        Weighted nonlocal, properly weighted (which needs features), or Poisson-weighted (PWLL).
    order : int
        The power of the Laplacian, from 1 to 8. High orders can be too ill-conditioned to converge.
    radius : float or None
        How far "properly" reaches from a label. None is a tenth of the widest feature's range.
    tol : float
        The error in the scores. It is proven at order 1, except with "poisson".
    max_iter : int
        The most iterations. If ``tol`` is not reached by then, the fit warns.

    References
    ----------
    [Calder and Drenska], surveys it.

    Examples
    --------
    >>> from tugofwar import Graph
    >>> path = Graph.from_edges([0, 1], [1, 2], [1, 3])
    >>> LaplaceClassifier().fit(path, ["A", None, "B"]).scores_[1].round(2).tolist()
    [0.25, 0.75]
    """

    reweighting: str | None = None
    radius: float | None = None
    order: int = registry.defaults("laplace")["order"]
    tol: float = registry.defaults("laplace")["tol"]
    max_iter: int = registry.defaults("laplace")["max_iter"]

    def _scores(self, problem: Problem) -> Scores:
        arguments.choice("reweighting", self.reweighting, METHODS)
        own = {"radius": self.radius} if self.reweighting == "properly" else {}
        method = registry.find(METHODS[self.reweighting])
        return method(problem, order=self.order, tol=self.tol, max_iter=self.max_iter, **own)
