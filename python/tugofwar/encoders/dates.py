"""A column of dates: the time itself, and its place in the year, the week and the day."""

import warnings
from collections.abc import Hashable
from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd
from pandas.tseries.api import guess_datetime_format

from .._base.arguments import Floats
from .._base.runtime import warn
from .frames import filled
from .numbers import GAP, moments, standard
from .part import Findings, Resources

ISO, EXAMPLE = "ISO8601", pd.Timestamp(2001, 12, 31)
PERIODS = (365.2425, 7.0, 1.0)  # in days
SAMPLE = 1000  # distinct texts that decide the form
CYCLE = 0.5  # the radius of a period's circle, beside a time of spread 1
EPOCH, DAY = pd.Timestamp(0, tz="UTC"), pd.Timedelta(days=1)


def parse_dates(column: pd.Series, form: str) -> tuple[Floats, pd.Series]:
    """Days since 1970 with NaN for gaps, and the cells that are neither dates nor gaps."""
    cells = filled(column)
    times = pd.to_datetime(cells, format=form, errors="coerce", utc=True)
    days = ((times - EPOCH) / DAY).astype(np.float64)
    return days.reindex(column.index).to_numpy(), cells[days.isna()]


def likeliest_form(name: Hashable, cells: pd.Series) -> str:
    """The one that reads most of these texts."""
    cells = cells.drop_duplicates().iloc[:SAMPLE]
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # pandas warns when the day must come first
        guesses = [
            guess_datetime_format(cell, dayfirst=dayfirst)
            for cell in cells.iloc[:5]
            if not cell[:4].isdecimal() or "/" in cell  # no year, day and month in that order
            for dayfirst in (("/" not in cell), ("/" in cell))
        ]
    forms = [ISO, *dict.fromkeys(form for form in guesses if form and not form.startswith("%Y/%d"))]
    forms += ["%m/%d/%y", "%d/%m/%y", "%d.%m.%y"]  # which pandas does not guess
    read = {form: parse_dates(cells, form)[0] for form in forms}
    gaps = {form: np.count_nonzero(np.isnan(days)) for form, days in read.items()}
    best, *rivals = (form for form in forms if gaps[form] == min(gaps.values()))
    if any(not np.array_equal(read[best], read[form], equal_nan=True) for form in rivals):
        warn(
            f"the dates in column {name!r}, such as {cells.iloc[0]!r}, may have the day or the "
            f"month first, and are read like {EXAMPLE:{best}}. If that is wrong, write them like "
            f"{EXAMPLE:%Y-%m-%d}."
        )
    return best


@dataclass(frozen=True)
class Dates:
    column: Hashable
    form: str
    center: float
    unit: float
    periods: list[float]
    has_gaps: bool

    @classmethod
    def fit(cls, column: Hashable, days: Floats, form: str) -> Self:
        known = days[~np.isnan(days)]
        periods = [own for own in PERIODS if np.ptp(known) >= 2 * own and np.ptp(known % own) > 0]
        return cls(column, form, *moments(known), periods, known.size < days.size)

    @property
    def columns(self) -> list[Hashable]:
        return [self.column]

    @property
    def width(self) -> int:
        return 1 + 2 * len(self.periods) + self.has_gaps

    @property
    def title(self) -> str:
        form = "" if self.form == ISO else f" like {EXAMPLE:{self.form}}"
        return f"dates{form}" + ", with gaps" * self.has_gaps

    def encode(self, frame: pd.DataFrame, resources: Resources, findings: Findings) -> Floats:
        days, strays = parse_dates(column := frame[self.column], self.form)
        if len(strays) > len(filled(column)) / 4:  # another file may spell its dates another way
            days, strays = parse_dates(column, likeliest_form(self.column, filled(column)))
        findings.add_strays(self.column, strays)
        angles = 2 * np.pi * days[:, None] / np.array(self.periods)
        circles = CYCLE * np.nan_to_num(np.c_[np.cos(angles), np.sin(angles)])
        whole = np.c_[standard(days, self.center, self.unit), circles, GAP * np.isnan(days)]
        return whole[:, : self.width]
