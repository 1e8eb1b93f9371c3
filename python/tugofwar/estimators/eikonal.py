"""Classification by the p-eikonal equation."""

from dataclasses import dataclass

from .._base.docstrings import documented
from ..methods import registry
from ..methods.problem import Problem, Scores
from .method_classifier import MethodClassifier


@documented
@dataclass(kw_only=True, eq=False, repr=False)
class EikonalClassifier(MethodClassifier):
    """Gives each node the nearest class, by a distance that many paths shorten.

    For each class ``Σ_j w_ij max(u_i - u_j, 0)^p = 1`` off its labels. ``scores_`` is ``-u``, so
    the largest wins, and is ``-inf`` where the class does not reach.

    Parameters
    ----------
    p : float
        The exponent, at least 1.

    References
    ----------
    [Calder and Drenska], surveys it.

    Examples
    --------
    >>> from tugofwar import Graph
    >>> path = Graph.from_edges([0, 1, 2], [1, 2, 3])
    >>> EikonalClassifier().fit(path, [3, -1, -1, 7]).scores_[1].tolist()
    [-1.0, -2.0]
    """

    p: float = registry.defaults("eikonal")["p"]

    def _scores(self, problem: Problem) -> Scores:
        return registry.find("eikonal")(problem, p=self.p)
