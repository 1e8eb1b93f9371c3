"""A column of numbers, on any scale and with gaps."""

from collections.abc import Hashable
from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from .._base.arguments import Floats
from .frames import filled
from .part import Findings, Resources

SKEWED = 3.0  # the skewness past which a few large values would hide the differences of the rest
FAR = 6.0  # standard deviations, at which values are clipped
GAP = 0.5  # the value that marks a gap


def parse_numbers(column: pd.Series) -> tuple[Floats, pd.Series]:
    """With NaN for gaps, and the cells that are neither numbers nor gaps."""
    if column.dtype.kind == "m":
        column = column.dt.total_seconds()
    if column.dtype.kind in "biuf":
        values, strays = column.to_numpy(np.float64, na_value=np.nan), column.iloc[:0]
    else:
        cells = filled(column)
        plain = cells.str.lower().map(lambda cell: {"true": "1", "false": "0"}.get(cell, cell))
        parsed = pd.to_numeric(plain, errors="coerce").astype(np.float64)
        values, strays = parsed.reindex(column.index).to_numpy(), cells[parsed.isna()]
    return np.where(np.isfinite(values), values, np.nan), strays


def standard(values: Floats, center: float, unit: float) -> Floats:
    """A gap gets the mean."""
    with np.errstate(over="ignore"):
        return np.clip(np.nan_to_num((values - center) / unit), -FAR, FAR)


def moments(values: Floats) -> tuple[float, float]:
    """The mean and standard deviation, also of values whose squares overflow."""
    size = np.nanmax(np.abs(values)) or 1.0
    return float(np.nanmean(values / size) * size), float(np.nanstd(values / size) * size or 1.0)


@dataclass(frozen=True)
class Numbers:
    column: Hashable
    knee: float | None  # for skewed values: from about this size on, only their logarithm counts
    center: float
    unit: float
    has_gaps: bool

    @classmethod
    def fit(cls, column: Hashable, values: Floats) -> Self:
        known, knee = values[~np.isnan(values)], None
        center, unit = moments(known)
        if abs(np.mean((known / unit - center / unit) ** 3)) > SKEWED and len(set(known)) > 2:
            knee = float(np.quantile(np.abs(known[known != 0]), 0.5, method="lower"))
        return cls(column, knee, *moments(_bent(known, knee)), known.size < values.size)

    @property
    def columns(self) -> list[Hashable]:
        return [self.column]

    @property
    def width(self) -> int:
        return 1 + self.has_gaps

    @property
    def title(self) -> str:
        return "numbers" + " on a log scale" * bool(self.knee) + ", with gaps" * self.has_gaps

    def encode(self, frame: pd.DataFrame, resources: Resources, findings: Findings) -> Floats:
        values, strays = parse_numbers(frame[self.column])
        findings.add_strays(self.column, strays)
        scaled = standard(_bent(values, self.knee), self.center, self.unit)
        return np.c_[scaled, GAP * np.isnan(values)][:, : self.width]


def _bent(values: Floats, knee: float | None) -> Floats:
    if knee is None:
        return values
    return np.sign(values) * (np.log(np.abs(values) / 2 + knee / 2) - np.log(knee / 2))
