"""Calibrators: from how sure a prediction looks to the chance that it is right.

They work on arrays, and know no learner.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
import scipy
from scipy.special import expit, logit, stdtrit

from .._base.arguments import Flags, Floats
from .._base.runtime import serial_blas
from ..methods.arrays import evenly

# The constants were set by hand, on the development sets that the manual lists.
# Hidden labels are never quite like the other rows. This is their difference in log odds. Nor are
# they independent, as each helps to predict the others, and that widens their error by this factor.
MISMATCH, DEPENDENCE = 0.15, 1.2
LEAST_SLOPE = 0.1  # a larger margin must never mean a lower confidence
# The log odds at which the curve for new rows is stored. A top chance beyond 99% tells no more, and
# may only mean that a row lies far out.
CURVE_ODDS = np.linspace(-7, 4.5, 47)
CURVE_PRIOR, CURVE_SPREAD = np.array([0.0, 0.5]), np.array([1.0, 0.5])  # of its line
INTERVAL_LEVEL = 0.9  # the share of the true values that an interval is to hold
ENOUGH_ERRORS = 19  # from so many on, the errors' own quantile has an error beyond it
# A tag's log odds are a line in its lift. The slope that all tags share has a normal prior, and
# each tag's slope has one around the shared slope.
SLOPE, SHARED_SPREAD, TAG_SPREAD, INTERCEPT_SPREAD = 1.5, 1.0, 0.5, 1.0
NEWTON_STEPS = 30  # of Newton's method
THRESHOLD_SAMPLE = 20_000  # rows, on which the thresholds are chosen
LEAST_F1 = 0.02  # A label that nothing foretells is given to no row, rather than to all.


class MarginCalibrator:
    """A logistic regression of being right on the margin, with a normal prior on its line.

    A margin is any number that grows with how sure a prediction looks. With few hidden labels the
    line stays near its prior, and with many it follows them.
    """

    @serial_blas()
    def __init__(
        self, right: Flags | Floats, margins: Floats, weights: Floats, prior: Floats, spread: Floats
    ) -> None:
        """``prior`` and ``spread`` are the mean and deviation of the intercept and the slope.

        ``right`` says whether each prediction was right, or else how likely that is.
        """
        design = np.c_[np.ones(margins.size), margins]

        def loss(line: Floats) -> tuple[float, Floats]:
            odds, gaps = design @ line, (line - prior) / spread
            gradient = gaps / spread + (weights * (expit(odds) - right)) @ design
            misfit = weights @ (np.logaddexp(0, odds) - right * odds)
            return float(misfit + gaps @ gaps / 2), gradient

        self.line = scipy.optimize.minimize(
            loss, prior, jac=True, bounds=[(None, None), (LEAST_SLOPE, None)]
        ).x
        odds = design @ self.line
        self._precision = (design.T * (weights * expit(odds) * expit(-odds))) @ design
        self._dependence = DEPENDENCE if margins.size else 1.0
        self._precision += np.diag(spread**-2.0)

    def chance_right(self, margins: Floats, n_classes: int) -> Floats:
        return chance_by_line(self.line, margins, n_classes)

    def uncertainty(self, confidence: Floats) -> float:
        """The standard error in log odds that rows with these confidences have in common."""
        if not confidence.size:
            return 0.0
        margins = (logit(np.clip(confidence, 1e-3, 1 - 1e-3)) - self.line[0]) / self.line[1]
        typical = np.array([1.0, np.average(margins, weights=confidence * (1 - confidence) + 1e-9)])
        error = np.sqrt(typical @ np.linalg.solve(self._precision, typical))
        return float(np.hypot(self._dependence * error, MISMATCH))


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
        """``right`` says how likely each prediction with one of the ``top_chances`` is right.

        The margin is the log odds of the top chance. The curve is flat beyond the highest that was
        seen. It may lie below a blind guess, since a row's class may have no label.
        """
        if not top_chances.size:
            return cls(
                np.array([1 / n_classes, 1.0]), np.array([1 / n_classes, max(1 / n_classes, 0.5)])
            )
        margins = np.clip(logit(np.minimum(top_chances, 1.0)), CURVE_ODDS[0], CURVE_ODDS[-1])
        line = MarginCalibrator(right, margins, np.ones(right.size), CURVE_PRIOR, CURVE_SPREAD).line
        return cls(
            expit(CURVE_ODDS), expit(line[0] + line[1] * np.minimum(CURVE_ODDS, margins.max()))
        )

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


@dataclass(frozen=True)
class TagCalibrator:
    """For several labels a row: from a regression on a tag's zeros and ones to its chance."""

    rates: Floats  # of each label among the rows where it is known
    intercepts: Floats
    slopes: Floats

    @classmethod
    def fit(cls, given: Floats, hidden: Floats) -> Self:
        """``hidden`` holds each known entry of ``given`` as predicted from the others."""
        counts, ones = np.sum(~np.isnan(given), axis=0), np.nansum(given, axis=0)
        rates, usable = (ones + 0.5) / (counts + 1), ~np.isnan(hidden)
        # Hiding a 1 lowers the mean of the rest, which would make a rare label look reversed.
        correction = (
            (given - ones / counts) / np.maximum(counts - 1, 1) * (1 - np.abs(hidden - rates))
        )
        lifts = np.where(usable, _lifts(hidden + correction, rates), 0.0)
        columns = np.nan_to_num(given), usable, lifts, logit(rates)
        shared = _lines(*columns, SLOPE, SHARED_SPREAD, pooled=True)[1]
        return cls(rates, *_lines(*columns, shared, TAG_SPREAD, pooled=False))

    def __call__(self, values: Floats) -> Floats:
        return expit(self.intercepts + self.slopes * _lifts(values, self.rates))


def _lifts(values: Floats, rates: Floats) -> Floats:
    """Like the log odds over those of the label's rate, but for values outside 0 to 1 too."""
    values = np.clip(values, 0, 1)
    return np.log((values / rates + 0.5) / ((1 - values) / (1 - rates) + 0.5))


def _lines(
    given: Floats,
    usable: Floats,
    lifts: Floats,
    centers: Floats,
    slope: Floats | float,
    spread: float,
    pooled: bool,
) -> tuple[Floats, Floats]:
    """Logistic regressions, one for each column, by damped Newton steps."""
    intercepts, slopes = centers.copy(), np.zeros(centers.size) + slope
    for _ in range(NEWTON_STEPS):
        chances = expit(intercepts + slopes * lifts)
        errors, variances = usable * (given - chances), usable * chances * (1 - chances)
        intercept_gradient = errors.sum(axis=0) - (intercepts - centers) / INTERCEPT_SPREAD**2
        intercept_curvature = variances.sum(axis=0) + INTERCEPT_SPREAD**-2
        cross = np.sum(variances * lifts, axis=0)
        slope_gradient = (
            np.sum(errors * lifts, axis=0) - cross * intercept_gradient / intercept_curvature
        )
        slope_curvature = np.sum(variances * lifts**2, axis=0) - cross**2 / intercept_curvature
        slope_gradient, slope_curvature = (
            (slope_gradient.sum(), slope_curvature.sum())
            if pooled
            else (slope_gradient, slope_curvature)
        )
        step = np.clip(
            (slope_gradient - (slopes - slope) / spread**2) / (slope_curvature + spread**-2),
            -0.5,
            0.5,
        )
        step = np.maximum(step, 0.05 - slopes)
        intercepts = intercepts + np.clip(
            (intercept_gradient - cross * step) / intercept_curvature, -1, 1
        )
        slopes = slopes + step
    return intercepts, slopes


def thresholds(chances: Floats) -> Floats:
    """For each label, the chance from which saying yes gives the best expected F1 on these rows.

    That is half the best F1: Lipton, Elkan and Naryanaswamy, "Thresholding classifiers to maximize
    F1 score".
    """
    ordered = -np.sort(-chances[evenly(len(chances), THRESHOLD_SAMPLE)], axis=0)
    hits, taken = np.cumsum(ordered, axis=0), np.arange(1, len(ordered) + 1)[:, None]
    return np.maximum(np.max(2 * hits / (taken + hits[-1]), axis=0), LEAST_F1) / 2
