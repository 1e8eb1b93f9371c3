"""Poisson-weighted Laplace learning: edges are weighted by a potential that peaks at the labels."""

from dataclasses import replace

import numpy as np

from ..solvers import TOL
from .laplace import check_order, laplace
from .linear import MAX_STEPS, solve_poisson
from .problem import Problem, Scores

FLOOR = 1e-5  # This keeps every weight positive. The value is GraphLearning's.


def pwll(
    problem: Problem,
    *,
    order: int = 1,
    tol: float = TOL,
    max_iter: int = MAX_STEPS,
    even: bool = False,
) -> Scores:
    """If ``even``, each class is a source of the same strength, however many labels it has."""
    check_order(order)
    graph, parts, masses = problem.graph, problem.component, problem.masses(even)
    totals = np.bincount(parts[problem.nodes], masses, parts.max() + 1)
    source = -(totals / np.bincount(parts))[parts, None]
    source[problem.nodes, 0] += masses
    potential = solve_poisson(problem, source, None, tol, max_iter)
    gains = potential.values[:, 0] + graph.component_maxima(-potential.values[:, 0])[parts]
    # With even masses the floor is relative to the potential.
    highest = graph.component_maxima(gains)
    gains += FLOOR * (np.where(highest > 0, highest, 1.0)[parts] if even else graph.unit)
    gains /= graph.component_maxima(gains)[parts]
    graph = graph.reweighted(np.multiply(*graph.at_ends(gains)))
    scores = laplace(replace(problem, graph=graph), order=order, tol=tol, max_iter=max_iter)
    # The weights are estimates themselves, so the bounds prove nothing about the method.
    return replace(scores, bounds=None, converged=scores.converged and potential.converged)
