"""Treats every connected component as a problem of its own."""

from collections.abc import Callable, Iterator
from dataclasses import replace

import numpy as np

from .._base.arguments import Integers
from .problem import BLANK, Problem, Scores


def by_component(problem: Problem, solve: Callable[[Problem], Scores], alone: float) -> Scores:
    """Calls ``solve`` on each component that holds two classes or more, with just those classes.

    A class scores ``alone`` on a component that it has to itself, and 0 where it has no label.
    """
    if problem.present.shape[0] == 1 and problem.n_classes > 1 and problem.present.all():
        return solve(problem)
    values = np.where(problem.present[problem.component], alone, 0.0)
    values[~problem.reachable] = np.nan
    lower, upper, resolution = values.copy(), values.copy(), np.zeros((len(values), 1))
    results = []
    for rows, classes, part in _parts(problem):
        results.append(scores := solve(part))
        block = np.ix_(rows, classes)
        values[block], resolution[rows] = scores.values, scores.resolution
        if scores.bounds is not None:
            lower[block], upper[block] = scores.bounds
    return Scores(
        values,
        resolution,
        converged=all(scores.converged for scores in results),
        iterations=max((scores.iterations for scores in results), default=0),
        bounds=(lower, upper) if all(scores.bounds is not None for scores in results) else None,
        are_shares=all(scores.are_shares for scores in results),
    )


def _parts(problem: Problem) -> Iterator[tuple[Integers, Integers, Problem]]:
    codes = np.full(problem.graph.n_nodes, BLANK)
    codes[problem.nodes] = problem.codes
    mixed = np.flatnonzero(np.count_nonzero(problem.present, axis=1) > 1)
    for component, (rows, graph) in zip(mixed, problem.graph.subgraphs(mixed), strict=True):
        classes = np.flatnonzero(problem.present[component])
        nodes = np.flatnonzero(codes[rows] != BLANK)
        part = replace(
            problem,
            graph=graph,
            nodes=nodes,
            codes=np.searchsorted(classes, codes[rows[nodes]]),
            n_classes=classes.size,
            space=None,
            shares=None,
            start=None if problem.start is None else problem.start[np.ix_(rows, classes)],
        )
        yield rows, classes, part
