"""Calibrators: from how sure a prediction looks to the chance that it is right.

They work on arrays, and know no learner.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit, logit, stdtrit

from .._base.arguments import Flags, Floats
from .._base.runtime import serial_blas

# The constants were set by hand, on the development sets that the manual lists.
# Hidden labels are never quite like the other rows. This is their difference in log odds.
MISMATCH = 0.15
LEAST_SLOPE = 0.1  # a larger margin must never mean a lower confidence
CURVE_STEPS, LEAST_ROWS = 50, 10  # of the curve for new rows, and in each of its steps
INTERVAL_LEVEL = 0.9  # the share of the true values that an interval is to hold
ENOUGH_ERRORS = 19  # from so many on, the errors' own quantile has an error beyond it


class MarginCalibrator:
    """A logistic regression of being right on the margin, with a normal prior on its line.

    A margin is any number that grows with how sure a prediction looks. With few hidden labels the
    line stays near its prior, and with many it follows them.
    """

    @serial_blas()
    def __init__(
        self, right: Flags, margins: Floats, weights: Floats, prior: Floats, spread: Floats
    ) -> None:
        """``prior`` and ``spread`` are the mean and deviation of the intercept and the slope."""
        design = np.where(right, 1.0, -1.0)[:, None] * np.c_[np.ones(margins.size), margins]

        def loss(line: Floats) -> tuple[float, Floats]:
            odds, gaps = design @ line, (line - prior) / spread
            gradient = gaps / spread - (weights * expit(-odds)) @ design
            return float(weights @ np.logaddexp(0, -odds) + gaps @ gaps / 2), gradient

        self._line = minimize(loss, prior, jac=True, bounds=[(None, None), (LEAST_SLOPE, None)]).x
        odds = design @ self._line
        self._precision = (design.T * (weights * expit(odds) * expit(-odds))) @ design
        self._precision += np.diag(spread**-2.0)

    def chance_right(self, margins: Floats, n_classes: int) -> Floats:
        return chance_by_line(self._line, margins, n_classes)

    def uncertainty(self, confidence: Floats) -> float:
        """The standard error in log odds that rows with these confidences have in common."""
        if not confidence.size:
            return 0.0
        margins = (logit(np.clip(confidence, 1e-3, 1 - 1e-3)) - self._line[0]) / self._line[1]
        typical = np.array([1.0, np.average(margins, weights=confidence * (1 - confidence) + 1e-9)])
        return float(np.sqrt(typical @ np.linalg.solve(self._precision, typical) + MISMATCH**2))


def chance_by_line(line: Floats, margins: Floats, n_classes: int) -> Floats:
    """The chance that predictions are right, which is never below that of a blind guess."""
    if n_classes == 1:
        # With no other class to compare, the labels say nothing for or against this one.
        return np.full(margins.size, 0.5)
    return np.maximum(expit(line[0] + line[1] * margins), 1 / n_classes)


@dataclass(frozen=True)
class NewRowCalibrator:
    """A rising curve from the chance of a new row's best class to the chance that it is right."""

    chances: Floats
    confidence: Floats

    @classmethod
    def fit(cls, top_chances: Floats, right: Floats, n_classes: int) -> Self:
        """``right`` says how likely each prediction with one of the ``top_chances`` is right."""
        from sklearn.isotonic import isotonic_regression  # slow to import

        guess = 1 / n_classes
        if not top_chances.size:
            return cls(np.array([guess, 1.0]), np.array([guess, max(guess, 0.5)]))
        count = np.clip(top_chances.size // LEAST_ROWS, 1, CURVE_STEPS)
        steps = np.array_split(np.argsort(top_chances), count)
        chances = np.array([top_chances[step].mean() for step in steps])
        means = isotonic_regression([right[step].mean() for step in steps])
        return cls(np.r_[min(guess, chances[0]), chances], np.r_[min(guess, means[0]), means])

    def __call__(self, top_chances: Floats) -> Floats:
        return np.interp(top_chances, self.chances, self.confidence)


def interval_factor(errors: Floats) -> float:
    """By how many of its expected errors a true value may be off, at ``INTERVAL_LEVEL``.

    ``errors`` are those of hidden values, in that unit. Enough of them give the conformal
    quantile, and fewer are taken to be normal.
    """
    sizes = np.sort(np.abs(errors))
    if sizes.size >= ENOUGH_ERRORS:
        return float(np.interp(INTERVAL_LEVEL * (sizes.size + 1) - 1, np.arange(sizes.size), sizes))
    if not sizes.any():  # one value, or a few equal ones, say nothing of the spread
        return np.inf
    return float(stdtrit(sizes.size - 1, (1 + INTERVAL_LEVEL) / 2) * np.sqrt(np.mean(sizes**2)))
