"""What the answers so far suggest about the errors that are left. Only the plan relies on it.

The rows are put into bins by their rank in confidence. The log odds that a row is wrong are a
Gaussian process over those bins, so a confidence may be badly calibrated, or mean nothing.
"""

import numpy as np
from scipy.special import expit, logit, ndtri

from ..._base.arguments import Flags, Floats

# The constants were set by hand, on generated predictions of many sizes and qualities.
N_BINS, WIDEST = 32, 4.0  # The bins are even in the normal score of the rank, out to this score.
SCORES = (np.arange(N_BINS) + 0.5) * (2 * WIDEST / N_BINS) - WIDEST
# The prior's spread in log odds: of the level, of the slope in the score, and of local bends.
LEVEL_SPREAD, SLOPE_SPREAD, BEND_SPREAD = 1.5, 0.6, 0.4
COVARIANCE = LEVEL_SPREAD**2 + SLOPE_SPREAD**2 * np.outer(SCORES, SCORES)
COVARIANCE += BEND_SPREAD**2 * np.exp(-np.abs(np.subtract.outer(SCORES, SCORES)) / 2)
PRECISION = np.linalg.inv(COVARIANCE)
USUAL_SLOPE, USUAL_RATE = 1.3, 0.15  # of the log odds, and of errors if the confidence gives none
CLAIMED_RATES = 0.01, 0.5  # the range in which the confidence's own rate of errors is believed
N_CURVES, NEWTON_STEPS = 48, 12
_HALF = np.random.default_rng(0).standard_normal((N_BINS, N_CURVES // 2))
NOISE = np.c_[_HALF, -_HALF]


class ErrorCurves:
    def __init__(self, confidence: Floats) -> None:
        """``confidence`` goes by place, as far as rows have a label. Equal ones share a bin."""
        confidence = np.where(np.isnan(confidence), -np.inf, confidence)
        _, counts = np.unique(-confidence, return_counts=True)
        scores = ndtri((np.cumsum(counts) - counts / 2) / confidence.size)
        bins = np.clip((scores + WIDEST) * (N_BINS / 2 / WIDEST), 0, N_BINS - 1).astype(np.intp)
        self._ends = np.r_[0, np.cumsum(np.bincount(bins, counts, N_BINS))].astype(np.intp)
        known = confidence[np.isfinite(confidence)]
        are_chances = known.size and known.min() >= 0 and known.max() <= 1
        rate = np.clip(1 - known.mean(), *CLAIMED_RATES) if are_chances else USUAL_RATE
        shape, sizes = USUAL_SLOPE * SCORES, np.diff(self._ends) + 1e-9
        self._prior = shape + logit(rate)
        self._prior += logit(rate) - logit(np.average(expit(self._prior), weights=sizes))

    def counts(self, flags: Flags) -> Floats:
        """Of the marked rows in each bin."""
        return np.diff(np.searchsorted(np.flatnonzero(flags), self._ends)).astype(np.float64)

    def by_place(self, rates: Floats, n_rows: int) -> Floats:
        """The rows after the last bin have no label, and so are wrong."""
        return np.repeat(np.r_[rates, 1.0], np.diff(np.r_[self._ends, n_rows]))

    def rates(self, is_open: Flags, was_wrong: Flags) -> Floats:
        """Curves that are about equally likely: a row for each, with an error rate for each bin."""
        answered, wrong, odds = self.counts(~is_open), self.counts(was_wrong), self._prior
        for _ in range(NEWTON_STEPS):
            rates = expit(odds)
            curvature = PRECISION + np.diag(answered * rates * (1 - rates))
            gradient = wrong - answered * rates - PRECISION @ (odds - self._prior)
            step = np.linalg.solve(curvature, gradient)
            odds = odds + step / max(np.abs(step).max(), 1.0)
            if np.abs(step).max() < 0.02:
                break
        return expit(odds + np.linalg.solve(np.linalg.cholesky(curvature).T, NOISE).T)
