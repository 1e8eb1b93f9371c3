"""Poisson MBO: sharpens Poisson learning into a cut with known class sizes.

MBO, the scheme of Merriman, Bence and Osher, alternates between diffusing the classes' indicators
and rounding them. Volume MBO starts and ends in the same way, with the functions below.
"""

from dataclasses import replace

import numpy as np
from tqdm import trange

from .._base import arguments
from .._base.arguments import Floats, Integers
from .._base.series import chebyshev
from .class_sizes import Auction
from .poisson import poisson, sources
from .problem import Problem, Scores

# These are judgements.
SERIES_ERROR = 3e-3  # How far the short series may be from the exact diffusion of an indicator.
TIE = 1e-9  # Smaller differences between scores are rounding.


def poisson_mbo(problem: Problem, *, n_rounds: int = 20, n_steps: int = 40) -> Scores:
    """A round is ``n_steps`` of ``u += (B - L u) / max(degree)``, taken as one polynomial in L."""
    rounds, steps = arguments.count("n_rounds", n_rounds), arguments.count("n_steps", n_steps)
    auction, graph = Auction(problem), problem.graph
    largest = graph.degrees.max() or 1.0
    # No eigenvalue of L exceeds a degree plus the mean degree around it.
    around = graph.matrix @ graph.degrees / np.maximum(graph.degrees, 1e-300)
    ceiling = max((graph.degrees + around).max(), largest)

    def decay(x: Floats) -> Floats:
        """What one step multiplies a mode by, if ``I - 2 L / ceiling`` multiplies it by x."""
        return 1 - (1 - x) * ceiling / (2 * largest)

    rates = 2 * graph.degrees / ceiling
    heat = chebyshev(lambda x: decay(x) ** steps, steps, SERIES_ERROR)
    summed = chebyshev(lambda x: np.polyval(np.ones(steps), decay(x)), steps, SERIES_ERROR)
    inflow = graph.diffuse(sources(problem), summed, rates) / (largest * graph.unit)
    first = first_scores(problem)
    codes, taken = first.values.argmax(axis=1), 0
    for _ in trange(rounds, desc="Cutting", disable=not problem.runtime.progress):
        values = graph.diffuse(indicators(codes, problem.n_classes), heat, rates)
        values += inflow
        before, codes, taken = codes, auction.assign(values), taken + 1
        if np.array_equal(before, codes):
            break
    return last_scores(problem, first, codes, values, taken)


def first_scores(problem: Problem) -> Scores:
    """Poisson learning, from a cold start: an earlier MBO fit's scores are on another scale."""
    scores = poisson(replace(problem, start=None))
    return replace(scores, values=np.where(problem.allowed, scores.values, -np.inf))


def indicators(codes: Integers, n_classes: int) -> Floats:
    return np.eye(n_classes).take(codes, axis=0)


def last_scores(
    problem: Problem, first: Scores, codes: Integers, values: Floats, rounds: int
) -> Scores:
    """The final scores, with the ties restored that rounding has broken arbitrarily.

    A row is tied if it was tied at the start, and its neighbours are still split evenly.
    """
    best = first.values.max(axis=1, keepdims=True)
    tied = problem.allowed & (first.values >= best - first.resolution)
    rows = np.flatnonzero(np.count_nonzero(tied, axis=1) > 1)
    votes = problem.graph.matrix[rows] @ indicators(codes, problem.n_classes)
    is_even = tied[rows] & np.isclose(votes, votes.max(axis=1, keepdims=True), rtol=TIE, atol=0)
    is_even &= is_even[np.arange(rows.size), codes[rows], None]
    values[rows] = np.where(is_even, values[rows, codes[rows], None], values[rows])
    values[~problem.reachable] = np.nan
    return Scores(values, TIE, first.converged, rounds)
