"""Classification by the game-theoretic p-Laplacian."""

from dataclasses import dataclass
from functools import partial

from .._base.docstrings import documented
from ..inference.early_stopping import until_certified
from ..methods import registry
from ..methods.problem import Problem, Scores
from .method_classifier import MethodClassifier


@documented
@dataclass(kw_only=True, eq=False, repr=False)
class PLaplaceClassifier(MethodClassifier):
    """Solves the p-Laplace equation for each class against the rest, with a proven error bound.

    Parameters
    ----------
    p : float
        From 2, which is Laplace learning, to infinity. A larger p suits fewer labels.
    weighted : bool
        Whether the maximum and the minimum take the weights into account, as in :func:`solve`.
    tol : float
        The error to prove in the scores.
    max_iter : int
        The most iterations. If ``tol`` is not reached by then, the fit warns.
    stop_early : bool
        Whether to stop short of ``tol`` once every label is certified. ``error_bound_`` says how
        far the solver got.

    References
    ----------
    [Calder and Drenska].

    Examples
    --------
    >>> from tugofwar import Graph
    >>> path = Graph.from_edges([0, 1, 2], [1, 2, 3])
    >>> model = PLaplaceClassifier(p=3.0).fit(path, [3, -1, -1, 7])
    >>> model.transduction_.tolist(), bool(model.certified_.all())
    ([3, 3, 7, 7], True)
    """

    p: float = registry.defaults("p-laplace")["p"]
    weighted: bool = False
    tol: float = registry.defaults("p-laplace")["tol"]
    max_iter: int = registry.defaults("p-laplace")["max_iter"]
    stop_early: bool = False

    def _scores(self, problem: Problem) -> Scores:
        method = partial(registry.find("p-laplace"), p=self.p, weighted=self.weighted)
        if self.stop_early:
            return until_certified(problem, method, self.tol, self.max_iter, self.balance)
        return method(problem, tol=self.tol, max_iter=self.max_iter)
