"""The variational p-Laplacian."""

from dataclasses import dataclass

from .._base.docstrings import documented
from ..methods import registry
from ..methods.problem import Problem, Scores
from .method_classifier import MethodClassifier


@documented
@dataclass(kw_only=True, eq=False, repr=False)
class VariationalPLaplaceClassifier(MethodClassifier):
    """Minimises ``Σ w_xy |u(x) - u(y)|^p`` for each class, by Newton's method.

    Each step is a linear solve, so this is far slower than :class:`PLaplaceClassifier`.

    Parameters
    ----------
    p : float
        The exponent: finite, and at least 2.
    tol : float
        The largest estimated error in the scores.
    max_iter : int
        The most Newton steps for a class. If ``tol`` is not reached by then, the fit warns.

    References
    ----------
    [Calder and Drenska], surveys it.

    Examples
    --------
    >>> from tugofwar import Graph
    >>> path = Graph.from_edges([0, 1], [1, 2], [1, 4])
    >>> VariationalPLaplaceClassifier().fit(path, [0, -1, 1]).scores_[1].round(2).tolist()
    [0.33, 0.67]
    """

    p: float = registry.defaults("variational")["p"]
    tol: float = registry.defaults("variational")["tol"]
    max_iter: int = registry.defaults("variational")["max_iter"]

    def _scores(self, problem: Problem) -> Scores:
        return registry.find("variational")(problem, p=self.p, tol=self.tol, max_iter=self.max_iter)
