"""Calibrates several labels a row, which are called tags here.

Each tag is regressed on its zeros and ones. This turns those values into chances, and chooses the
chance from which a tag is given. The constants were set by hand.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.special import expit, logit

from .._base.arguments import Floats
from ..methods.arrays import evenly

# A tag's log odds are a line in its lift. The slope that all tags share has a normal prior, and
# each tag's slope has one around the shared slope.
SLOPE, SHARED_SPREAD, TAG_SPREAD, INTERCEPT_SPREAD = 1.5, 1.0, 0.5, 1.0
STEPS = 30  # of Newton's method
SAMPLE = 20_000  # rows, on which the thresholds are chosen
LEAST_F1 = 0.02  # A label that nothing foretells is given to no row, rather than to all.


@dataclass(frozen=True)
class TagCalibrator:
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
    for _ in range(STEPS):
        chances = expit(intercepts + slopes * lifts)
        errors, variances = usable * (given - chances), usable * chances * (1 - chances)
        intercept_gradient = errors.sum(axis=0) - (intercepts - centers) / INTERCEPT_SPREAD**2
        intercept_curvature, cross = (
            variances.sum(axis=0) + INTERCEPT_SPREAD**-2,
            np.sum(variances * lifts, axis=0),
        )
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
        intercepts, slopes = (
            intercepts + np.clip((intercept_gradient - cross * step) / intercept_curvature, -1, 1),
            slopes + step,
        )
    return intercepts, slopes


def thresholds(chances: Floats) -> Floats:
    """For each label, the chance from which saying yes gives the best expected F1 on these rows.

    That is half the best F1: Lipton, Elkan and Naryanaswamy, "Thresholding classifiers to maximize
    F1 score".
    """
    ordered = -np.sort(-chances[evenly(len(chances), SAMPLE)], axis=0)
    hits, taken = np.cumsum(ordered, axis=0), np.arange(1, len(ordered) + 1)[:, None]
    return np.maximum(np.max(2 * hits / (taken + hits[-1]), axis=0), LEAST_F1) / 2
