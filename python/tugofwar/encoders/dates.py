"""A column of dates: the time itself, and its place in the year, the week and the day."""

import warnings
from collections.abc import Hashable
from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd
from pandas.tseries.api import guess_datetime_format

from .._base.arguments import Floats
from .frames import filled
from .numbers import GAP, moments, standard
from .part import Findings, Resources

ISO = "ISO8601"
PERIODS = (365.2425, 7.0, 1.0)  # in days
CYCLE = 0.5  # the radius of a period's circle, beside a time of spread 1
EPOCH, DAY = pd.Timestamp(0, tz="UTC"), pd.Timedelta(days=1)


def parse_dates(column: pd.Series, form: str) -> tuple[Floats, pd.Series]:
    """Days since 1970 with NaN for gaps, and the cells that are neither dates nor gaps."""
    cells = filled(column)
    times = pd.to_datetime(cells, format=form, errors="coerce", utc=True)
    days = ((times - EPOCH) / DAY).astype(np.float64)
    if form != ISO and days.isna().any():  # as a typed date of another file is spelled
        days = days.fillna(pd.Series(parse_dates(cells, ISO)[0], cells.index))
    return days.reindex(column.index).to_numpy(), cells[days.isna()]


def likeliest_form(cells: pd.Series) -> str:
    """The one that reads most of these distinct texts. If both do, a slash has the month first."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # pandas warns when the day must come first
        guesses = [
            guess_datetime_format(cell, dayfirst=dayfirst)
            for cell in cells.iloc[:5]
            for dayfirst in (("/" not in cell), ("/" in cell))
        ]
    forms = [ISO, *dict.fromkeys(form for form in guesses if form)]
    forms += ["%m/%d/%y", "%d/%m/%y", "%d.%m.%y"]  # which pandas does not guess
    return min(forms, key=lambda form: len(parse_dates(cells, form)[1]))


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
        form = "" if self.form == ISO else f" like {pd.Timestamp(2001, 12, 31):{self.form}}"
        return f"dates{form}" + ", with gaps" * self.has_gaps

    def encode(self, frame: pd.DataFrame, resources: Resources, findings: Findings) -> Floats:
        days, strays = parse_dates(frame[self.column], self.form)
        findings.add_strays(self.column, strays)
        angles = 2 * np.pi * days[:, None] / np.array(self.periods)
        circles = CYCLE * np.nan_to_num(np.c_[np.cos(angles), np.sin(angles)])
        whole = np.c_[standard(days, self.center, self.unit), circles, GAP * np.isnan(days)]
        return whole[:, : self.width]
