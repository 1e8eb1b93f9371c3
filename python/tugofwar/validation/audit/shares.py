"""Each class's share of the rows and its precision, with intervals.

The answered rows are known. Among the others, a sample tells how many carry a class wrongly, and
how many lack it wrongly. Each count gets Clopper and Pearson's interval, and the two are joined as
in Newcombe, "Improved confidence intervals for the difference between binomial proportions based
on paired data". Unlike the bound on the accuracy these intervals are not proven. The benchmark
``audit`` measures how often they hold.
"""

from typing import NamedTuple

import numpy as np
from scipy.special import betaincinv

from ..._base.arguments import Flags, Floats, Integers
from ...methods.arrays import class_counts
from .state import AuditState


class Count(NamedTuple):
    """Of some open rows, by class."""

    estimate: Floats
    below: Floats  # how much smaller it may be
    above: Floats
    rate: Floats  # among the draws


def class_table(state: AuditState, n_classes: int) -> dict[str, Floats]:
    """The columns of ``Audit.classes``."""

    def by_class(codes: Integers, places: Flags) -> Floats:
        return class_counts(codes[places], n_classes).astype(np.float64)

    is_open, was_wrong, labels = state.is_open, state.was_wrong, state.labels
    population, is_drawn = _finished_draws(state)
    n_rows, n_draws = int(population.sum()), int(is_drawn.sum())

    def count(codes: Integers, is_labeled: bool) -> Count:
        """Of the wrong open rows that have each class as their label, or else as their truth."""

        def eligible(places: Flags) -> Floats:
            labeled = by_class(labels, places & is_open)
            return labeled if is_labeled else np.count_nonzero(places & is_open) - labeled

        found, unknown = by_class(codes, was_wrong & is_drawn), eligible(is_drawn)
        rate = found / max(n_draws, 1)
        low = np.nan_to_num(betaincinv(found, n_draws - found + 1, state.alpha / 2)) * (found > 0)
        high = 1 - np.nan_to_num(
            betaincinv(n_draws - found - unknown, found + unknown + 1, state.alpha / 2)
        ) * (found + unknown < n_draws)
        # The rows that were not drawn vary too, which the factor on the rate's error allows for.
        middle = rate * (n_rows - n_draws) - by_class(codes, was_wrong & population & ~is_drawn)
        factor, most = np.sqrt(float(n_rows) * (n_rows - n_draws)), eligible(population & ~is_drawn)
        estimate = np.clip(middle, 0, most)
        below = estimate - np.clip(middle - factor * (rate - low), 0, most)
        above = np.clip(middle + factor * (high - rate), 0, most) - estimate
        return Count(estimate, below, above + eligible(~population | is_drawn), rate)

    mislabeled, missed = count(labels, True), count(state.answers, False)
    correlation = np.sqrt(
        mislabeled.rate * missed.rate / ((1 - mislabeled.rate) * (1 - missed.rate) + 1e-12)
    )

    def joined(one: Floats, other: Floats) -> Floats:
        return np.sqrt(one**2 + other**2 + 2 * np.minimum(correlation, 1) * one * other)

    sizes = by_class(state.delivered, np.ones(labels.size, bool))
    true_sizes = sizes - mislabeled.estimate + missed.estimate
    low, high = joined(mislabeled.above, missed.below), joined(mislabeled.below, missed.above)
    with np.errstate(invalid="ignore"):  # A class that no row has gets no precision.
        return {
            "share": true_sizes / labels.size,
            "share_low": np.maximum(true_sizes - low, 0) / labels.size,
            "share_high": np.minimum((true_sizes + high) / labels.size, 1),
            "precision": 1 - mislabeled.estimate / sizes,
            "precision_low": np.maximum(1 - (mislabeled.estimate + mislabeled.above) / sizes, 0),
            "precision_high": 1 - (mislabeled.estimate - mislabeled.below) / sizes,
        }


def _finished_draws(state: AuditState) -> tuple[Flags, Flags]:
    """The pool and the draws of all finished samples together, as far as rows are still open.

    The least sure rows have mostly been answered, and their many errors would only add noise.
    """
    is_askable = state.is_askable
    end = np.flatnonzero(is_askable).max(initial=-1) + 1
    population, is_drawn = np.zeros((2, is_askable.size), bool)
    finished = [sample for sample in state.samples if not is_askable[sample.draws].any()]
    for sample in finished:
        population[:end], is_drawn[sample.draws[sample.draws < end]] = sample.pool[:end], True
    return population | is_drawn, is_drawn
