"""Chooses between scoring every class and keeping each row's few best."""

from ..problem import Problem
from .panel import Panel, Solved
from .shortlist import ShortlistPanel
from .views import Views

MANY, CELLS = 64, 2**22  # classes, and rows times classes


def has_shortlists(problem: Problem) -> bool:
    """Meeting given class sizes needs every score."""
    cells = problem.graph.n_nodes * problem.n_classes
    return problem.n_classes > MANY and cells > CELLS and problem.shares is None


def panel_for(
    views: Views, labels: Problem, whole: Problem, earlier: Solved | None = None
) -> Panel | ShortlistPanel:
    """A panel for ``labels``, of the form that suits the ``whole`` problem."""
    own = labels.on(views.graph)
    return ShortlistPanel(views, own) if has_shortlists(whole) else Panel(views, own, earlier)
