"""A column of numbers, on any scale and with gaps."""

from collections.abc import Hashable
from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from ..._base.arguments import Flags, Floats
from ..part import EncodingReport, Resources, SingleColumn
from .drift import Ranges
from .numerals import Notation, Numerals, read_numbers

# These are judgements.
MAX_SKEWNESS = 3.0  # Past this, a few large values would hide the differences among the rest.
MAX_DEVIATIONS = 6.0  # Values are clipped at so many standard deviations.
GAP_MARK = 0.5  # The value of the feature that marks a gap.
# Numbers that instruments and databases write for "no data": runs of nines, and types' limits.
NINES = [10.0**digits - rest for digits in range(2, 11) for rest in (1, 0.1, 0.01)]
PLACEHOLDERS = np.array([*NINES, 32767, 32768, 65535, 2**31 - 1, 2**31, 2**32 - 1, 1e20, 1e30])
# Judgements: how far these lie from the other values, in multiples of those values' range.
PLACEHOLDER_DISTANCE, OUTLIER_DISTANCE = 3.0, 10.0


def are_placeholders(values: Floats, least: float, most: float) -> Flags:
    """Which values mean "no data", in a column whose real ones run from ``least`` to ``most``."""
    margin = PLACEHOLDER_DISTANCE * (most - least)
    is_far = (values < (0 if least >= 0 else least - margin)) | (values > most + margin)
    is_far[is_far] = _could_be_placeholders(values[is_far])
    return is_far


def _could_be_placeholders(values: Floats) -> Flags:
    # Rounding finds 999.9 in single precision too. 99 is too common as a real value.
    sizes = np.round(np.minimum(np.abs(values), 1e38).astype(np.float64), 3)
    return np.isin(sizes, PLACEHOLDERS) & ((values < 0) | (sizes > 100))


def real_range(values: Floats) -> tuple[float, float]:
    """The range of the values that cannot be placeholders."""
    real = values[~np.isnan(values) & ~_could_be_placeholders(values)]
    # A single other value gives no range by which to judge whether 999 is far off.
    if not real.size or real.min() == real.max():
        return -np.inf, np.inf
    return float(real.min()), float(real.max())


def central_range(values: Floats) -> tuple[float, float]:
    """The range of the distinct values, without the outer twentieth at each end."""
    distinct = np.unique(values)
    cut = max(distinct.size // 20, 1) if distinct.size >= 5 else 0
    return float(distinct[cut]), float(distinct[-1 - cut])


def without_outliers(values: Floats) -> Floats:
    """Drops values so extreme that one of them would decide the column's spread."""
    low, high = central_range(values)
    margin = OUTLIER_DISTANCE * (high - low)
    return values[(values >= low - margin) & (values <= high + margin)]


def standardized(values: Floats, center: float, unit: float) -> Floats:
    """Clipped z-scores, in which a gap gets the mean."""
    with np.errstate(over="ignore"):
        return np.clip(np.nan_to_num((values - center) / unit), -MAX_DEVIATIONS, MAX_DEVIATIONS)


def moments(values: Floats) -> tuple[float, float]:
    """The mean and standard deviation, also of values whose squares overflow."""
    size = np.abs(values).max() or 1.0
    return float(np.mean(values / size) * size), float(np.std(values / size) * size or 1.0)


@dataclass(frozen=True)
class Numbers(SingleColumn):
    column: Hashable
    knee: float | None  # for skewed values: from about this size on, only their logarithm counts
    center: float
    unit: float
    has_gaps: bool
    notation: Notation
    real_range: tuple[float, float]  # a placeholder far outside it is a gap
    placeholders: list[float]  # those that the fitted rows had
    ranges: Ranges | None  # None in models of format 1

    @classmethod
    def fit(cls, column: Hashable, numerals: Numerals) -> Self:
        real = real_range(numerals.values)
        is_placeholder = are_placeholders(numerals.values, *real)
        known = numerals.values[~np.isnan(numerals.values) & ~is_placeholder]
        usual, knee = without_outliers(known), None
        center, unit = moments(usual)
        scores = usual / unit - center / unit
        is_skewed = abs(np.mean(scores * scores * scores)) > MAX_SKEWNESS
        if is_skewed and np.unique(usual).size > 2:
            knee = float(np.quantile(np.abs(usual[usual != 0]), 0.5, method="lower"))
        return cls(
            column,
            knee,
            *moments(_log_scaled(usual, knee)),
            has_gaps=known.size < numerals.values.size,
            notation=numerals.notation,
            real_range=real,
            placeholders=np.unique(numerals.values[is_placeholder]).tolist(),
            ranges=Ranges.fit(usual[:, None]),
        )

    @property
    def width(self) -> int:
        return 1 + self.has_gaps

    @property
    def title(self) -> str:
        unit = f" in {self.notation.unit}" * bool(self.notation.unit)
        written = " and ".join(f"{value:.10g}" for value in self.placeholders)
        gaps = ", with gaps" * self.has_gaps + f" written as {written}" * bool(written)
        return f"numbers{unit}" + " on a log scale" * bool(self.knee) + gaps

    def encode(self, frame: pd.DataFrame, resources: Resources, findings: EncodingReport) -> Floats:
        values, invalid, _ = read_numbers(frame, self.column, findings.conventions, self.notation)
        findings.add_invalid(self.column, invalid)
        values = np.where(are_placeholders(values, *self.real_range), np.nan, values)
        if self.ranges is not None:
            findings.drift.add_numbers(self.columns, values[:, None], self.ranges, self.has_gaps)
        scaled = standardized(_log_scaled(values, self.knee), self.center, self.unit)
        return np.c_[scaled, GAP_MARK * np.isnan(values)][:, : self.width]


def _log_scaled(values: Floats, knee: float | None) -> Floats:
    if knee is None:
        return values
    return np.sign(values) * (np.log(np.abs(values) / 2 + knee / 2) - np.log(knee / 2))
