"""The centred kernel method."""

from dataclasses import dataclass

from .._base.docstrings import documented
from ..methods import registry
from ..methods.problem import Problem, Scores
from .method_classifier import MethodClassifier


@documented
@dataclass(kw_only=True, eq=False, repr=False)
class CenteredKernelClassifier(MethodClassifier):
    """Spreads the labels with ``H W H``, the weights with their row and column means removed.

    Parameters
    ----------
    tol : float
        The largest residual. Scores fall off quickly away from the labels, so it is small.
    max_iter : int
        The most iterations. If ``tol`` is not reached by then, the fit warns.

    References
    ----------
    [Calder and Drenska], surveys it.

    Examples
    --------
    >>> from tugofwar import Graph
    >>> path = Graph.from_edges([0, 1, 2], [1, 2, 3])
    >>> CenteredKernelClassifier().fit(path, [3, -1, -1, 7]).transduction_.tolist()
    [3, 3, 7, 7]
    """

    tol: float = registry.defaults("centered-kernel")["tol"]
    max_iter: int = registry.defaults("centered-kernel")["max_iter"]

    def _scores(self, problem: Problem) -> Scores:
        return registry.find("centered-kernel")(problem, tol=self.tol, max_iter=self.max_iter)
