"""The mean of Poisson learning and Poisson-weighted Laplace learning, sharpened by diffusion.

The first is at its best on networks, and the second on graphs of features. Their mean is close to
the better one on both.
"""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from .._base.arguments import Floats
from ..solvers import TOL
from .arrays import row_sums, soft_labels, standardized
from .class_sizes import Auction
from .poisson import poisson
from .problem import Problem, Scores
from .pwll import pwll

# These were chosen on digits, Fashion-MNIST, CiteSeer and email-Eu-core.
ROUNDS, ROUNDS_WITH_PRIOR = 6, 20
STEPS, LAST_STEPS = 4.0, 1.5  # The time of diffusion in each round, and at the end.
# The weight of the mean at the start, and those of the mean and the neighbours' vote in each round.
FIRST_WEIGHT, MEAN_WEIGHT, VOTE_WEIGHT = 2.0, 0.5, 6.0


def poisson_pwll(
    problem: Problem, *, tol: float = TOL, starts: Mapping[str, Floats] | None = None
) -> Scores:
    """``starts`` may hold earlier scores of the two parts, by their names."""
    starts = starts or {}
    parts = {
        "poisson": poisson(replace(problem, start=starts.get("poisson")), tol=tol, even=True),
        "pwll": pwll(replace(problem, start=starts.get("pwll")), tol=tol, even=True),
    }
    shares = np.nan_to_num(parts["pwll"].values)
    centered = parts["poisson"].values, shares - problem.means(shares)
    mean = (standardized(problem, centered[0]) + standardized(problem, centered[1])) / 2
    return Scores(
        _sharpened(problem, mean),
        2 * tol,
        converged=all(part.converged for part in parts.values()),
        iterations=max(part.iterations for part in parts.values()),
        are_shares=True,
        logits=mean,
        parts=parts,
    )


def _sharpened(problem: Problem, mean: Floats) -> Floats:
    """Repeatedly lets each node's surroundings vote on its class. This is MBO with soft labels.

    Without class sizes, a vote for a class counts less the larger the class has grown, which keeps
    large classes from absorbing small ones.
    """
    graph = problem.graph
    auction = None if problem.shares is None else Auction(problem)
    shares = soft_labels(problem, FIRST_WEIGHT * mean)
    for _ in range(ROUNDS if auction is None else ROUNDS_WITH_PRIOR):
        votes = np.maximum(graph.heat(shares, STEPS), 1e-9)
        votes /= np.sqrt(problem.means(votes * graph.degrees[:, None]) + 1e-300)
        votes *= problem.present[problem.component] + 1e-9
        logits = votes * (VOTE_WEIGHT / row_sums(votes)) + MEAN_WEIGHT * mean
        if auction is not None:
            auction.assign(logits)
            logits -= auction.central_prices()
        shares = soft_labels(problem, logits)
    values = np.maximum(graph.heat(shares, LAST_STEPS), 0.0)
    values[~problem.reachable] = np.nan
    return values
