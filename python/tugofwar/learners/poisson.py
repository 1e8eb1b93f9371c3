"""Poisson learning."""

from dataclasses import dataclass

import numpy as np

from ..arguments import Floats
from ..solvers import TOL
from .classifier import GraphClassifier
from .components import by_component
from .operators import Operators
from .problem import MAX_STEPS, Problem, Scores


@dataclass(kw_only=True, eq=False, repr=False)
class PoissonClassifier(GraphClassifier):
    """Solves ``L u = B`` with the labels as sources, which works with very few of them.

    ``tol`` bounds the residual, as a share of the mean size of the sources.

    >>> from tugofwar import Graph
    >>> path = Graph.from_edges([0, 1, 2], [1, 2, 3])
    >>> PoissonClassifier().fit(path, [3, -1, -1, 7]).scores_[:, 0].round(2).tolist()
    [0.75, 0.25, -0.25, -0.75]
    """

    tol: float = TOL
    max_iter: int = MAX_STEPS

    def _scores(self, problem: Problem) -> Scores:
        return poisson_scores(problem, self.tol, self.max_iter)


def sources(problem: Problem) -> Floats:
    """At each label, its indicator less the mean of those in its component."""
    counts = np.zeros(problem.present.shape)
    parts = problem.component[problem.nodes]
    np.add.at(counts, (parts, problem.codes), 1)
    source = np.zeros((problem.graph.n_nodes, problem.n_classes))
    source[problem.nodes] = problem.indicators - counts[parts] / counts.sum(axis=1)[parts, None]
    return source


def poisson_scores(problem: Problem, tol: float, max_iter: int) -> Scores:
    def connected(part: Problem) -> Scores:
        operators = Operators(part.graph, part.runtime)
        start = None if part.start is None else np.nan_to_num(part.start) * operators.unit
        values, converged, iterations = operators.poisson(sources(part), start, tol, max_iter)
        values /= operators.unit
        typical = np.median(np.abs(values[:: 1 + len(values) // 4096]))
        return Scores(
            values, tol * max(typical, 1e-6 * np.abs(values).max()), converged, iterations
        )

    return by_component(problem, connected, alone=0.0)
