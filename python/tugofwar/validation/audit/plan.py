"""What to do next, for the fewest answers in all. Nothing here can make a proof false.

A *deciding* sample takes most of the alpha that is left. Its limit is set so that the rows it
vouches for hold no more wrong labels than the target allows, and then all other rows are answered.
A larger sample vouches for more rows, and the best size depends on where the errors lie. So small
*scouting* samples come first, for as long as what they show is worth their cost. If the labels are
good, one of those is already the proof.
"""

from bisect import bisect_left
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
from scipy.special import betainc, betaincinv, gammainc, gammaincinv, ndtri

from ..._base.arguments import Floats, Integers
from .check import chance_of_at_most

# The constants were set by hand, on generated predictions of many sizes and qualities.
# The shares of the remaining alpha that a deciding sample takes, and that a scout may take. What is
# left over serves a later change of the target.
DECIDING_SHARE, SCOUTING_SHARES = 0.92, (0.02, 0.15, 0.4)
# A scout has at least FIRST_SCOUT draws, and at least as many as all earlier samples. That number
# is multiplied by one of SCOUT_SIZES.
FIRST_SCOUT, SCOUT_SIZES = 30, np.array([1, 1.5, 2, 3, 4, 5, 7, 10])
MAX_FOUND = 1000  # The plan does not count on a proof from a scout with more wrong draws.
# The prior of the curves knows as much as a sample that would be expected to hold so many errors.
PRIOR_ERRORS = 1.0
# Before the deciding sample, the least sure rows are corrected until the pool is MARGIN times as
# large as the sample's reach, for a reach that only the share SURELY of the curves exceed. Stopping
# early costs next to nothing, while going too far wastes answers.
SURELY, MARGIN = 0.1, 1.25
RETRY = 1.5  # A deciding sample is followed by another if finishing would cost so many times more.
N_LIMITS = 40  # that are compared
QUANTILES = (np.arange(5) + 0.5) / 5  # of a sample's luck, over which its cost is averaged
# Without a target, one sample grows through these sizes times the powers of ten. Its stages share
# this much of alpha, and the first so many of them get half of that.
STAGE_SIZES, MEASURING_SHARE, EARLY_STAGES = (20, 30, 50, 70, 100, 150), 0.8, 8


class Request(NamedTuple):
    """The settings of a sample that is yet to be drawn."""

    size: int
    limit: int
    alpha: float


def stage(number: int, n_pool: int, alpha: float) -> Request:
    """A stage of the sample that only measures. No answer has a say in it."""
    power, step = divmod(number, len(STAGE_SIZES))
    size = min(STAGE_SIZES[step] * 10**power, n_pool)
    share = EARLY_STAGES / (number + EARLY_STAGES) / (number + EARLY_STAGES + 1)
    return Request(size, size, MEASURING_SHARE * share * alpha)


class Plan:
    """The expected cost of each deciding sample, under each curve of errors."""

    def __init__(self, counts: Floats, rates: Floats, allowed: int, alpha: float) -> None:
        """``counts`` are the pool's rows by bin, of which ``allowed`` may stay wrong."""
        self._allowed, self._alpha, self._n_pool = allowed, alpha, int(counts.sum())
        errors = np.c_[np.zeros(len(rates)), np.cumsum(counts * rates, axis=1)]
        self._n_errors, places = errors[:, -1], np.r_[0, np.cumsum(counts)]
        self._limits, shares, passed = _deciding_samples(allowed, DECIDING_SHARE * alpha)
        self._reaches = np.array([np.interp(passed, curve, places) for curve in errors])
        self._costs = self._n_pool - np.maximum(self._reaches * (1 - shares), allowed).mean(axis=2)
        self._best = int(self._costs.mean(axis=0).argmin())
        # What someone would need who knew the curve, and had nothing to prove.
        self._least = self._n_pool - np.array([np.interp(allowed, e, places) for e in errors])

    @property
    def cost(self) -> float:
        """The answers that the best deciding sample is expected to take, with the corrections."""
        return float(self._costs[:, self._best].mean())

    @property
    def fewest_errors(self) -> float:
        """The pool is all but certain to hold so many."""
        return float(np.quantile(self._n_errors, SURELY))

    @property
    def n_to_correct(self) -> int:
        """So many of the least sure rows are all but certain to need an answer."""
        return int(self._n_pool - MARGIN * np.quantile(self._reaches[:, self._best], 1 - SURELY))

    def next_sample(self, n_drawn: int, batch: int) -> Request:
        """The first one always scouts. A scout fills at least the user's ``batch`` of rows."""
        least = max(n_drawn, FIRST_SCOUT, batch)
        sizes = np.minimum(least * SCOUT_SIZES, self._n_pool).astype(np.intp).tolist()
        scouts = [Request(n, n, share * self._alpha) for n in sizes for share in SCOUTING_SHARES]
        cost, scout = min((self._cost_with(scout, n_drawn), scout) for scout in scouts)
        if cost < self.cost or not n_drawn:
            return scout
        limit, alpha = int(self._limits[self._best]), DECIDING_SHARE * self._alpha
        return Request(self._size_for(limit, alpha), limit, alpha)

    def _cost_with(self, scout: Request, n_drawn: int) -> float:
        """Of the scout, and of a deciding sample in case that the scout is no proof."""
        share, found = scout.size / self._n_pool, np.arange(min(scout.size, MAX_FOUND))
        # The scout is a proof if it has fewer wrong draws than this.
        n_proving = np.sum(betainc(found + 1, self._allowed + 1, share) >= 1 - scout.alpha)
        fails = gammainc(n_proving, share * self._n_errors) if n_proving else 1.0
        # It shows which curve is the true one, in part, so the deciding sample will fit better.
        insight = scout.size / (
            scout.size + n_drawn + PRIOR_ERRORS * self._n_pool / (self._allowed + 1)
        )
        later = insight * self._costs.min(axis=1) + (1 - insight) * self._costs[:, self._best]
        # With less alpha left, the answers that only serve the proof grow by this factor.
        dearer = np.log(self._alpha - scout.alpha) / np.log(self._alpha)
        later = self._least + (later - self._least) * dearer
        # Some of its draws fall on rows that the deciding sample would have had corrected anyway.
        later -= share * (self._n_pool - self._reaches[:, self._best].mean(axis=1))
        return float(scout.size + np.mean(fails * np.maximum(later, 0)))

    def _size_for(self, limit: int, alpha: float) -> int:
        """The fewest draws that prove the target, if no more than ``limit`` of them are wrong."""
        n_wrong = min(self._allowed + 1 + limit, self._n_pool)

        def is_enough(size: int) -> bool:
            return chance_of_at_most(limit, self._n_pool, n_wrong, size) <= alpha

        return bisect_left(range(self._n_pool), True, lo=1, key=is_enough)


@lru_cache(maxsize=64)
def _deciding_samples(allowed: int, alpha: float) -> tuple[Integers, Floats, Floats]:
    """Limits, the share of the pool that each needs drawn, and the errors that it then passes.

    Those are the errors before the wrong draw that ends its reach, for each quantile of luck.
    """
    limits = np.unique(np.geomspace(1, 4 * allowed + 2, N_LIMITS).astype(np.intp)) - 1
    n_found = limits[:, None] + 1.0
    shares: Any = betaincinv(n_found, allowed + 1, 1 - alpha)
    luck = (gammaincinv(n_found, QUANTILES) - n_found) * np.sqrt(1 - shares)
    return limits, shares, (n_found + luck) / shares


def pays_to_mend(n_errors: float, gain: float, n_open: int, allowed: int, alpha: float) -> bool:
    """Whether one more answer, which mends ``gain`` errors, saves more than one random draw.

    It takes about z² n e / (a - e)² draws to show that e errors in n rows are fewer than a.
    """
    if (room := allowed - n_errors) <= 0:
        return True
    return bool(gain * ndtri(alpha) ** 2 * n_open * (allowed + n_errors) / room**3 > 1)
