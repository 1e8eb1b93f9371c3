"""An audit on numbered classes: frozen labels, the answers so far, and the samples."""

import math
from copy import copy
from fractions import Fraction
from numbers import Real
from typing import Self, TypeGuard

import numpy as np

from ..._base import arguments
from ..._base.arguments import Flags, Floats, Integers
from ..._base.runtime import serial_blas
from ...methods.problem import BLANK
from . import plan
from .check import Sample, most_wrong, random_numbers, reach
from .curves import ErrorCurves
from .plan import Plan, Request

# The streams of random numbers that break ties in confidence, and that only measure.
TIES, MEASURING = 0, 1
USUAL_ALPHA = 0.05


def read_target(accuracy: object, alpha: object) -> tuple[float | None, float]:
    if not (_is_number(alpha) and 0 < alpha <= 0.5):
        raise arguments.refusal("alpha", alpha, "a chance above 0 and at most 0.5, such as 0.05")
    if accuracy is None:
        return None, float(alpha)
    if not (_is_number(accuracy) and 0 < accuracy <= 1):
        raise arguments.refusal("accuracy", accuracy, "a share above 0 and at most 1, such as 0.95")
    return float(accuracy), float(alpha)


def _is_number(value: object) -> TypeGuard[float]:
    return isinstance(value, Real) and not isinstance(value, bool)


def allowed_wrong(accuracy: float, n_rows: int) -> int:
    """It takes the target as it is written, since 1 - 0.9 is below 0.1 in binary."""
    return math.floor((1 - Fraction(str(accuracy))) * n_rows)


def surest_first(labels: Integers, confidence: Floats, key: int) -> Integers:
    """The row at each place. Rows with no confidence come late, and those with no label last."""
    return np.lexsort((random_numbers(labels.size, key, TIES), -confidence, labels == BLANK))


def _is_deciding(sample: Sample) -> bool:
    """A scout has no limit that its wrong draws could pass, and so always vouches for all rows."""
    return sample.limit < sample.draws.size


class AuditState:
    """Arrays go by place, the surest row first. Its owner writes ``answers`` and ``skipped``."""

    def __init__(
        self, labels: Integers, confidence: Floats, accuracy: float | None, alpha: float, key: int
    ) -> None:
        self.labels, self.confidence = labels, confidence
        self.accuracy, self.alpha, self.key = accuracy, alpha, key
        self.answers, self.skipped = np.full(labels.size, BLANK), np.zeros(labels.size, bool)
        self.samples: list[Sample] = []
        # Samples of labels that have since been replaced count no longer, but their alpha is gone.
        self.void_alphas: list[float] = []
        self._curves = ErrorCurves(confidence[labels != BLANK])

    def blank_copy(self, accuracy: float, alpha: float) -> Self:
        """With the same labels, and neither answers nor samples."""
        other = copy(self)
        other.accuracy, other.alpha, other.samples, other.void_alphas = accuracy, alpha, [], []
        other.answers, other.skipped = (
            np.full_like(self.answers, BLANK),
            np.zeros_like(self.skipped),
        )
        return other

    @property
    def is_open(self) -> Flags:
        return self.answers == BLANK

    @property
    def is_askable(self) -> Flags:
        return self.is_open & ~self.skipped

    @property
    def was_wrong(self) -> Flags:
        return (self.answers != self.labels) & (self.answers != BLANK)

    @property
    def delivered(self) -> Integers:
        return np.where(self.is_open, self.labels, self.answers)

    @property
    def most_wrong(self) -> int:
        return most_wrong(self.samples, self.is_open, self.was_wrong)

    @property
    def lower_bound(self) -> float:
        return (self.labels.size - self.most_wrong) / self.labels.size

    @property
    def proven(self) -> bool:
        return self.accuracy is not None and self.most_wrong <= self._allowed

    @property
    def blockage(self) -> str | None:
        """What to say if the target cannot be proven without some rows that were skipped."""
        if self.accuracy is None or self.allowed_in_pool >= 0 or self.proven:
            return None
        n_skipped = self._allowed - self.allowed_in_pool
        return (
            f"skipped rows block the proof: they may be wrong, and there are {n_skipped:,} where "
            f"only {self._allowed:,} may be. Answer more of them, or lower the target."
        )

    @property
    def allowed_in_pool(self) -> int:
        """The labels that may stay wrong, beside those that were skipped."""
        return self._allowed - int(np.count_nonzero(self.is_open & self.skipped))

    @property
    def is_drawn(self) -> Flags:
        """The rows whose labels must not be shown, lest they sway the answers."""
        is_drawn = np.zeros(self.labels.size, bool)
        for sample in self.samples:
            is_drawn[sample.draws] = True
        return is_drawn

    @property
    def alpha_left(self) -> float:
        """A measuring sample takes the alpha of all its stages, also of those not yet reached."""
        alphas = [sample.alpha for sample in self.samples if sample.stream != MEASURING]
        has_measured = len(alphas) < len(self.samples)
        return self.alpha * (1 - plan.MEASURING_SHARE * has_measured) - sum(
            alphas + self.void_alphas
        )

    @serial_blas()
    def ask(self, n: int, seen: Integers | None = None) -> Integers:
        """Up to ``n`` places to answer next, for which it may draw a sample.

        The labels of the rows at ``seen`` have been shown, so a new sample leaves those out.
        """
        if self.proven or self.blockage or not n:
            return np.empty(0, np.intp)
        askable = self.is_askable
        blanks = np.flatnonzero(askable & (self.labels == BLANK))
        pool = askable & (self.labels != BLANK)
        if self.accuracy is None:
            self._measure(pool, n - blanks.size)
            return np.r_[blanks, self.pending()][:n]
        if blanks.size < n and not self.pending().size:
            if seen is not None:
                pool[seen] = False
            self._draw_if_due(pool, n - blanks.size)
        places = np.r_[blanks, self.pending()][:n]
        askable[places] = False
        if self._has_deciding_sample and not places.size:
            n = min(n, max(int(self._cost_to_finish()), 1))
        return np.r_[places, self._corrections(askable)[: n - places.size]]

    def pending(self) -> Integers:
        """The draws that wait for an answer, in the order in which they raise the bound."""
        draws = np.concatenate([np.empty(0, np.intp), *(sample.draws for sample in self.samples)])
        draws = draws[(self.answers[draws] == BLANK) & ~self.skipped[draws]]
        return draws[np.sort(np.unique(draws, return_index=True)[1])]

    @serial_blas()
    def answers_left(self) -> int | None:
        """An estimate. It is None if there is no target."""
        if self.accuracy is None:
            return None
        if self.proven:
            return 0
        askable = self.is_askable
        pool = askable & (self.labels != BLANK)
        cost = float(np.count_nonzero(askable))
        if self.samples:
            cost = min(cost, self._cost_to_finish())
        if not (self._has_deciding_sample and self.pending().size) and (outlook := self.plan(pool)):
            cost = min(cost, outlook.cost + np.count_nonzero(askable & ~pool))
        return max(round(cost), self.pending().size, 1)

    def plan(self, pool: Flags) -> Plan | None:
        """For a new sample from ``pool``. None if the rows outside it are too many for a proof."""
        if not 0 <= (allowed := self.allowed_in_pool) < np.count_nonzero(pool):
            return None
        rates = self._curves.rates(self.is_open, self.was_wrong)
        return Plan(self._curves.counts(pool), rates, allowed, self.alpha_left)

    @property
    def is_scouting(self) -> bool:
        return not any(map(_is_deciding, self.samples))

    @property
    def _has_deciding_sample(self) -> bool:
        return bool(self.samples) and _is_deciding(self.samples[-1])

    @property
    def _allowed(self) -> int:
        return allowed_wrong(self.accuracy or 1, self.labels.size)

    def _draw_if_due(self, pool: Flags, batch: int) -> None:
        to_finish = self._cost_to_finish() if self.samples else np.inf
        if self._has_deciding_sample and to_finish <= self.samples[-1].draws.size:
            return
        margin = plan.RETRY if self._has_deciding_sample else 1.0
        if (outlook := self.plan(pool)) is None or to_finish <= margin * outlook.cost:
            return
        if self.samples and outlook.n_to_correct >= batch:
            return
        n_drawn = sum(sample.draws.size for sample in self.samples)
        stream = MEASURING + 1 + len(self.samples) + len(self.void_alphas)
        self._draw(pool, outlook.next_sample(n_drawn, batch), stream)

    def _measure(self, pool: Flags, n: int) -> None:
        """Grows the measuring sample until ``n`` of its draws are open. Its pool never changes."""
        pool = self.samples[0].pool if self.samples else pool
        n_pool = int(np.count_nonzero(pool))
        while (
            self.pending().size < n
            and (self.samples[-1].draws.size if self.samples else 0) < n_pool
        ):
            self._draw(pool, plan.stage(len(self.samples), n_pool, self.alpha), MEASURING)

    def _draw(self, pool: Flags, request: Request, stream: int) -> None:
        self.samples.append(Sample.draw(pool, *request, self.key, stream))

    def _corrections(self, askable: Flags) -> Integers:
        """The least sure first, but before them any that the deciding sample has left out."""
        places = np.flatnonzero(askable)[::-1]
        if not self._has_deciding_sample:
            return places
        is_in_pool = self.samples[-1].pool[places]
        return np.r_[places[~is_in_pool], places[is_in_pool]]

    def _cost_to_finish(self) -> float:
        """The answers that are expected if no further sample is drawn."""
        sample, is_open, was_wrong = self.samples[-1], self.is_open, self.was_wrong
        rates = self._curves.rates(is_open, was_wrong).mean(axis=0)
        chances, pending = self._curves.by_place(rates, is_open.size), self.pending()
        # The open draws are taken to be wrong as often as the curve says.
        is_open[pending], totals = False, np.cumsum(chances[pending])
        was_wrong[pending] = np.diff(np.round(totals), prepend=0) > 0
        end, askable = reach(sample, is_open, was_wrong)[0], is_open & ~self.skipped
        excess = most_wrong([sample], is_open, was_wrong) - self._allowed
        # An answer beyond the sample's reach lowers the bound, and any other only if it corrects.
        places = self._corrections(askable)
        gains = np.where(sample.pool[places] & (places < end), chances[places], 1.0)
        return pending.size + float(np.searchsorted(np.r_[0, np.cumsum(gains)], excess))
