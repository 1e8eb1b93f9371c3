"""Poisson learning: ``L u = B``, with the labels as sources."""

import numpy as np

from .._base.arguments import Flags, Floats
from ..solvers import TOL
from .arrays import row_maxima
from .linear import MAX_STEPS, solve_poisson
from .problem import Problem, Scores

SAMPLE_ROWS = 4096  # A judgement: so many rows of a component give the median of its scores.


def poisson(
    problem: Problem, *, tol: float = TOL, max_iter: int = MAX_STEPS, even: bool = False
) -> Scores:
    """If ``even``, each class is a source of the same strength, however many labels it has."""
    unit, source = problem.graph.unit, sources(problem, even)
    start = None
    if problem.start is not None:
        start = np.nan_to_num(problem.start) * unit * _contested(problem)[problem.component]
    values, converged, iterations = solve_poisson(problem, source, start, tol, max_iter)
    values /= unit
    resolution = tol * _typical_sizes(problem, values)
    values[~problem.reachable] = np.nan
    return Scores(values, resolution, converged, iterations)


def _contested(problem: Problem) -> Flags:
    """For each component the classes that have a label in it, if two or more do."""
    return problem.present & (problem.present.sum(axis=1, keepdims=True) > 1)


def _typical_sizes(problem: Problem, values: Floats) -> Floats:
    """At each node, the median size of its component's scores, which sets what counts as a tie.

    It is at least a millionth of their largest, for a component in which most scores are 0.
    """
    parts, sizes = problem.component, np.abs(values)
    order, counts = np.argsort(parts, kind="stable"), np.bincount(parts)
    ranks = np.arange(order.size) - (np.cumsum(counts) - counts)[parts[order]]
    rows = order[ranks % (1 + counts // SAMPLE_ROWS)[parts[order]] == 0]
    places, classes = np.nonzero(_contested(problem)[parts[rows]])
    medians = np.zeros(counts.size)
    if places.size:
        owners = parts[rows[places]]
        sample = sizes[rows[places], classes]
        index, starts, lengths = np.unique(owners, return_index=True, return_counts=True)
        sample = sample[np.lexsort((sample, owners))]
        medians[index] = (sample[starts + (lengths - 1) // 2] + sample[starts + lengths // 2]) / 2
    return np.maximum(medians, 1e-6 * problem.graph.component_maxima(row_maxima(sizes)[:, 0]))[
        parts, None
    ]


def sources(problem: Problem, even: bool = False) -> Floats:
    """At each label, its indicator less the mean of those in its component."""
    totals, masses = np.zeros(problem.present.shape), problem.masses(even)
    parts = problem.component[problem.nodes]
    np.add.at(totals, (parts, problem.codes), masses)
    means = totals[parts] / totals.sum(axis=1)[parts, None]
    source = np.zeros((problem.graph.n_nodes, problem.n_classes))
    source[problem.nodes] = masses[:, None] * (problem.indicators - means)
    return source
