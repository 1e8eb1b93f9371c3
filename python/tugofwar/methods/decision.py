"""From scores to labels: ties, certificates, balancing and class sizes."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import scipy.sparse as sp
from scipy.special import softmax

from .._base import arguments
from .._base.arguments import Flags, Floats, Integers
from .class_sizes import Auction
from .problem import BLANK, Problem, Scores

FIRST_TOL = 1e-2  # a rough solve, which already certifies most labels
# Scores have no natural unit, so they are scaled until a typical losing class is this far behind
# in log odds. That only shapes ``label_distributions_``, and changes no label or confidence.
TYPICAL_GAP, GAP_SAMPLE = 4.0, 4096


@dataclass(frozen=True)
class Decision:
    """The class of each node. The tables are made on first use, as with many classes they are
    large."""

    codes: Integers  # BLANK where no label reaches
    tied: Flags
    certified: Flags  # whether the solver's error is proven too small to change the class
    make_scores: Callable[[], Floats]
    make_distributions: Callable[[], Any]
    error_bound: float = np.inf
    converged: bool = True
    iterations: int = 1

    @cached_property
    def distributions(self) -> Any:
        """Rows that sum to 1. They may be sparse, and then an unreachable row is empty."""
        return self.make_distributions()


def decide(problem: Problem, scores: Scores, balance: bool = False) -> Decision:
    adjusted = balanced(problem, scores) if balance else scores
    if problem.shares is not None:
        adjusted = priced(problem, adjusted)
    codes, tied, certified, values = best_classes(problem.allowed, adjusted)
    if adjusted.are_shares:
        unreachable = ~problem.reachable[:, None]
        weights = np.where(problem.allowed, np.maximum(values, 1e-300), unreachable)
        distributions = weights / weights.sum(axis=1, keepdims=True)
    else:
        distributions = _softened(values - values.max(axis=1, keepdims=True))
    tables, error_bound = (scores.values, distributions), float(scores.errors.max())
    return Decision(
        *(codes, tied, certified, lambda: tables[0], lambda: tables[1]),
        *(error_bound, scores.converged, scores.iterations),
    )


def best_classes(allowed: Flags, scores: Scores) -> tuple[Integers, Flags, Flags, Floats]:
    """Each row's class, whether it is tied, whether it is certified, and the scores with ties
    made equal.

    A row gets the allowed class with the largest score, or the first of those that cannot be told
    apart. The class is certified if its lower bound is above the upper bound of every rival.
    """
    n_allowed = np.count_nonzero(allowed, axis=1)
    reachable, certified = n_allowed > 0, n_allowed == 1
    values = np.where(allowed, scores.values, -np.inf)
    values[~reachable] = 0.0
    rows, best = np.arange(len(values)), values.argmax(axis=1)
    top = values[rows, best][:, None]
    if scores.bounds is not None:
        rivals = np.where(allowed, scores.bounds[1], -np.inf)
        rivals[rows, best] = -np.inf
        certified |= scores.bounds[0][rows, best] > rivals.max(axis=1)
    close = (values >= top - scores.resolution) & ~certified[:, None]
    np.copyto(values, top, where=close)
    tied = reachable & (np.count_nonzero(close, axis=1) > 1)
    return np.where(reachable, values.argmax(axis=1), BLANK), tied, certified & reachable, values


def best_allowed(problem: Problem, scores: Scores, rows: Integers | slice) -> Integers:
    return np.where(problem.allowed[rows], scores.values[rows], -np.inf).argmax(axis=1)


def _softened(gaps: Floats) -> Floats:
    sample = gaps[:: 1 + len(gaps) // GAP_SAMPLE]
    behind = -sample[np.isfinite(sample) & (sample < 0)]
    return softmax(gaps * (TYPICAL_GAP / np.median(behind) if behind.size else 1), axis=1)


def balanced(problem: Problem, scores: Scores) -> Scores:
    """Gives every class's scores mean 0 and variance 1 over the unlabelled rows of a component.

    More labels make a class's scores both higher and more varied, and this takes away both.
    """
    free = problem.reachable.copy()
    free[problem.nodes] = False
    rows, parts = np.flatnonzero(free), len(problem.present)
    sizes = np.bincount(problem.component[rows], minlength=parts)
    average = sp.csr_array(
        (1 / sizes[problem.component[rows]], (problem.component[rows], rows)), (parts, free.size)
    )
    values = np.where(problem.allowed, scores.values, 0.0)
    # One or two rows have no spread to speak of, so they keep their scores.
    enough = (sizes > 2)[problem.component, None]
    centered = values - (average @ values)[problem.component] * enough
    spread = np.sqrt(np.asarray(average @ centered**2))[problem.component]
    spread = np.where(enough, np.maximum(spread, np.maximum(scores.resolution, 1e-300)), 1.0)
    values, bounds = centered / spread, None
    if scores.bounds is not None:
        # An error of e in each score moves their mean, and their spread, by at most e.
        margin = spread - scores.errors
        error = np.divide(
            (2 + np.abs(values)) * scores.errors * (1 + 1e-9) + 1e-12,
            margin,
            out=np.full_like(values, np.inf),
            where=margin > 0,
        )
        bounds = values - error, values + error
    resolution = scores.resolution / spread.max(axis=1, keepdims=True)
    return replace(scores, values=values, bounds=bounds, resolution=resolution, are_shares=False)


def priced(problem: Problem, scores: Scores) -> Scores:
    """Shifts each class's scores until the classes have the sizes of the prior."""
    auction = Auction(problem)
    auction.assign(np.where(problem.allowed, scores.values, 0.0))
    values, bounds = scores.values - auction.central_prices(), None
    if scores.bounds is not None and auction.met:
        # Under the exact scores a row could only move in a cycle of exchanges that visits each
        # class at most once, and so gains at most twice the sum of the columns' errors.
        free = problem.allowed & (np.count_nonzero(problem.allowed, axis=1) > 1)[:, None]
        error = np.max((scores.bounds[1] - scores.bounds[0]), axis=0, where=free, initial=0.0).sum()
        bounds = values - error - 1e-12, values + error + 1e-12
    return replace(scores, values=values, bounds=bounds, are_shares=False)


def until_certified(
    problem: Problem, method: Callable[..., Scores], tol: float, max_iter: int, balance: bool
) -> Scores:
    """Solves only as finely as it takes to certify every label. Ties are solved to ``tol``.

    ``method`` must take ``tol`` and ``max_iter``, and prove bounds.
    """
    last, limit = arguments.number("tol", tol), arguments.count("max_iter", max_iter)
    tol, spent = FIRST_TOL if 0 < last < FIRST_TOL else last, 0
    while True:
        scores = method(problem, tol=tol, max_iter=limit - spent)
        spent += scores.iterations
        scores = replace(scores, iterations=spent)
        if tol == last or not scores.converged:
            return scores
        unsure = problem.reachable & ~decide(problem, scores, balance).certified
        if not unsure.any() or spent >= limit:
            return replace(scores, converged=not unsure.any())
        # The smallest margin of a best class over its runner-up says how fine to solve next.
        closest = np.ptp(np.sort(scores.values[unsure])[:, -2:], axis=1).min()
        tol = max(last, min(tol / 10, closest / 4))
        problem = replace(problem, start=scores.values)
