"""Which rows the default labels, where features can carry labels beyond the graph's components."""

from dataclasses import fields

import numpy as np

from .._base.arguments import Flags
from ..methods.problem import BridgedProblem, Problem
from ..methods.sources.ridge import MAX_LABELS, distances
from ..methods.sources.tables import at_most
from ..methods.sources.views import Views

USUAL = 0.95  # the quantile of the reached rows' distances to a label that an island may have
SAMPLE, BLOCK = 2000, 1000
FEW = 10  # with fewer nodes, nothing shows whether their features bear on their classes


def bridged(views: Views, problem: Problem) -> Problem:
    if views.kind == "links":
        return problem
    reached = problem.reachable.copy()
    if views.kind == "features":
        reached |= _near_islands(views, problem)
    elif reached.size >= FEW:
        reached |= np.isin(problem.component, problem.component[views.known])
    own = {field.name: getattr(problem, field.name) for field in fields(Problem)}
    return BridgedProblem(**own, reached=reached)


def _near_islands(views: Views, problem: Problem) -> Flags:
    """Parts of a neighbour graph that have no label, but lie no farther from one than other rows.

    Such a part is a tight group within a known class. One that lies far off may be anything.
    """
    lost = np.flatnonzero(~problem.reachable)
    free = np.flatnonzero(problem.reachable & problem.free)
    if not (lost.size and free.size):
        return problem.reachable
    labeled = views.table[problem.nodes[at_most(problem, MAX_LABELS)]]
    rows = np.r_[lost, free[:: 1 + free.size // SAMPLE]]
    blocks = np.array_split(rows, 1 + rows.size // BLOCK)
    gaps = np.hstack([distances(views.table[block], labeled).min(axis=1) for block in blocks])
    near = gaps[: lost.size] <= np.quantile(gaps[lost.size :], USUAL)
    votes = np.bincount(problem.component[lost], 2.0 * near - 1, len(problem.present))
    return votes[problem.component] > 0
