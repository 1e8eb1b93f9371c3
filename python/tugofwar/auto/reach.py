"""Which rows the default labels, where features can carry labels beyond the graph's components."""

from dataclasses import fields

import numpy as np

from .._base.arguments import Flags
from ..methods.arrays import distances, sample_of_labels
from ..methods.problem import BridgedProblem, Problem
from .sources.kernel_ridge import MAX_LABELS
from .views import Views

USUAL = 0.95  # an island may be as far from a label as this quantile of the reached rows
SAMPLE, BLOCK = 2000, 1000  # reached rows that show those distances, and rows to measure at a time
FEW_NODES = 10  # with fewer, nothing shows whether their features bear on their classes


def bridged(views: Views, problem: Problem) -> Problem:
    """The problem with the parts of the graph that features reach joined into one component."""
    if views.kind == "links":
        return problem
    reached = problem.reachable.copy()
    if views.kind == "features":
        reached |= _near_islands(views, problem)
    elif reached.size >= FEW_NODES:
        reached |= np.isin(problem.component, problem.component[views.has_features])
    values = {field.name: getattr(problem, field.name) for field in fields(Problem)}
    return BridgedProblem(**values, reached=reached)


def _near_islands(views: Views, problem: Problem) -> Flags:
    """Parts of a neighbour graph that have no label, but lie no farther from one than other rows.

    Such a part is a tight group within a known class. One that lies far off may be anything.
    """
    lost = np.flatnonzero(~problem.reachable)
    free = np.flatnonzero(problem.reachable & problem.free)
    if not (lost.size and free.size):
        return problem.reachable
    labeled = views.table[problem.nodes[sample_of_labels(problem, MAX_LABELS)]]
    rows = np.r_[lost, free[:: 1 + free.size // SAMPLE]]
    blocks = np.array_split(rows, 1 + rows.size // BLOCK)
    gaps = np.hstack([distances(views.table[block], labeled).min(axis=1) for block in blocks])
    near = gaps[: lost.size] <= np.quantile(gaps[lost.size :], USUAL)
    votes = np.bincount(problem.component[lost], 2.0 * near - 1, len(problem.present))
    return votes[problem.component] > 0
