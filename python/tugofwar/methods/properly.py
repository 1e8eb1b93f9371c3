"""The properly weighted Laplacian: edges weigh more the nearer they are to a label."""

from dataclasses import replace

import numpy as np

from .._base import arguments
from .._base.messages import Argument, Message
from ..graph.search.neighbors import query
from ..solvers import TOL
from .laplace import laplace
from .linear import MAX_STEPS
from .problem import Problem, Scores

# These are GraphLearning's defaults, as is the exponent 2 below.
PEAK = 1e7  # ζ, the factor on the weights at a label.
RADIUS = 0.1  # r, which we take as a share of the widest column's range.


def properly(
    problem: Problem,
    *,
    radius: float | None = None,
    order: int = 1,
    tol: float = TOL,
    max_iter: int = MAX_STEPS,
) -> Scores:
    if (space := problem.space) is None:
        raise ValueError(
            Message(
                Argument("reweighting", "properly"),
                " measures distances between features, and a Graph has none. Fit on the "
                "features, or use ",
                Argument("reweighting", "poisson"),
                ".",
            )
        )
    table = space.table
    if radius is None:
        widest = (table.max(axis=0) - table.min(axis=0)).max()
        radius = RADIUS * (float(widest) if space.metric == "euclidean" and widest else 1.0)
    radius = arguments.positive("radius", radius)
    nearest = query(table[problem.nodes], table, 1, space.metric, problem.runtime).distances[:, 0]
    gains = 1 + np.maximum(nearest / radius, (PEAK - 1) ** -0.5) ** -2
    graph = problem.graph.reweighted(np.add(*problem.graph.at_ends(gains)))
    return laplace(replace(problem, graph=graph), order=order, tol=tol, max_iter=max_iter)
