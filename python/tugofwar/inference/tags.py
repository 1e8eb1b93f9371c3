"""From a regression on zeros and ones to the chance of each label, and its threshold."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.special import expit, logit

from .._base.arguments import Floats
from ..methods.sources.tables import evenly

# The log odds are a line in a label's lift. Its slope has a normal prior around that of all labels.
SLOPE, SHARED_SPREAD, OWN_SPREAD, INTERCEPT_SPREAD = 1.5, 1.0, 0.5, 1.0
STEPS = 30  # of Newton's method
SAMPLE = 20_000  # rows, on which the thresholds are chosen
LEAST_F1 = 0.02  # A label that nothing foretells is given to no row, rather than to all.


@dataclass(frozen=True)
class Chances:
    rates: Floats  # of each label among the rows where it is known
    intercepts: Floats
    slopes: Floats

    @classmethod
    def fit(cls, given: Floats, hidden: Floats) -> Self:
        """``hidden`` holds each known entry of ``given`` as predicted from the others."""
        counts, ones = np.sum(~np.isnan(given), axis=0), np.nansum(given, axis=0)
        rates, usable = (ones + 0.5) / (counts + 1), ~np.isnan(hidden)
        # Hiding a 1 lowers the mean of the rest, which would make a rare label look reversed.
        level = (given - ones / counts) / np.maximum(counts - 1, 1) * (1 - np.abs(hidden - rates))
        lifts = np.where(usable, _lifts(hidden + level, rates), 0.0)
        trials = np.nan_to_num(given), usable, lifts, logit(rates)
        shared = _lines(*trials, SLOPE, SHARED_SPREAD, pooled=True)[1]
        return cls(rates, *_lines(*trials, shared, OWN_SPREAD, pooled=False))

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
        errors, worth = usable * (given - chances), usable * chances * (1 - chances)
        pull = errors.sum(axis=0) - (intercepts - centers) / INTERCEPT_SPREAD**2
        firm, cross = worth.sum(axis=0) + INTERCEPT_SPREAD**-2, np.sum(worth * lifts, axis=0)
        turn = np.sum(errors * lifts, axis=0) - cross * pull / firm
        stiff = np.sum(worth * lifts**2, axis=0) - cross**2 / firm
        turn, stiff = (turn.sum(), stiff.sum()) if pooled else (turn, stiff)
        step = np.clip((turn - (slopes - slope) / spread**2) / (stiff + spread**-2), -0.5, 0.5)
        step = np.maximum(step, 0.05 - slopes)
        intercepts, slopes = (
            intercepts + np.clip((pull - cross * step) / firm, -1, 1),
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
