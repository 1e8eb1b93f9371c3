"""A column of dates: the time itself, and its place in the year, the week and the day."""

import warnings
from collections.abc import Hashable
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from ..._base.arguments import Flags, Floats
from ..._base.messages import Message
from ..cells import are_gaps, cell_texts, matches
from ..part import EncodingReport, Resources, SingleColumn
from .conventions import DAY_FIRST, MONTH_FIRST, ColumnError, Conventions, declare
from .drift import GAP_WEIGHT
from .numbers import GAP_MARK, central_range, moments, standardized

YEAR = 365.2425  # The days in a mean Gregorian year.
PERIODS = (YEAR, 7.0, 1.0)
# These three are judgements.
CYCLE_RADIUS = 0.5  # A period is encoded as a circle, beside the time with its spread of 1.
FAR_DAYS = 25 * YEAR  # A date so far beyond the others stands for "never" or "unknown".
MAX_LENGTH = 40  # A longer cell is a text that mentions a date.
# A day and a month in either order, and then a year.
NUMERIC = (
    r"^(?P<first>\d\d?)[-/. ] ?(?P<second>\d\d?)[-/. ] ?(?P<year>\d{4}|\d\d)(?P<time>[ T,].*|)$"
)
MONTHS = "jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec"
OTHER_DATES = rf"(?i)^\d{{4}}[-/.]\d\d?([-/.]\d\d?([ T].*)?)?$|\d.*\b({MONTHS})|\b({MONTHS}).*\d"
FAR_YEAR = r"\b(9999|999\d|2999|000[01])\b"  # past what pandas can hold


class ParsedDates(NamedTuple):
    days: Floats  # since 1970, with NaN for gaps and invalid cells
    invalid: pa.Array
    order: str | None  # DAY_FIRST or MONTH_FIRST, if the cells have either


def look_like_dates(cells: pa.Array) -> Flags:
    if not matches(cells, r"\d.*\D|\D.*\d").any():
        return np.zeros(len(cells), bool)
    is_short = pc.utf8_length(cells).to_numpy() <= MAX_LENGTH
    first, second = _day_and_month(cells)
    is_numeric = (np.minimum(first, second) <= 12) & (np.maximum(first, second) <= 31)
    return is_short & (is_numeric & (first * second > 0) | matches(cells, OTHER_DATES))


def _day_and_month(cells: pa.Array) -> tuple[Floats, Floats]:
    first, second, *_ = pc.extract_regex(cells, NUMERIC).flatten()
    first, second = (part.cast(pa.float64()).to_numpy(False) for part in (first, second))
    return first, second


def read_dates(
    column: Hashable, series: pd.Series, conventions: Conventions, fitted_order: str | None = None
) -> ParsedDates:
    if series.dtype.kind == "M":
        return ParsedDates(_days(series), pa.array([], pa.large_string()), None)
    coded = cell_texts(series).dictionary_encode()
    cells, rows = coded.dictionary, coded.indices.to_numpy()
    order = _order(column, cells, conventions, fitted_order)
    texts = pd.Series(_year_first(cells, order).to_pylist(), dtype=object)
    days = np.full(len(cells), np.nan)
    is_gap = are_gaps(cells) | matches(cells, FAR_YEAR)
    # Each format reads what the last one left. "mixed" reads nearly anything, but slowly.
    is_unread = ~is_gap & (look_like_dates(cells) | matches(cells, r"^\d{8}$"))
    for form in "ISO8601", None, "mixed":
        if is_unread.any():
            days[is_unread] = _parsed(texts[is_unread], form)
            is_unread &= np.isnan(days)
    is_invalid = np.isnan(days) & ~is_gap
    return ParsedDates(days[rows], cells.take(rows[is_invalid[rows]]), order)


def _days(times: pd.Series) -> Floats:
    times = pd.to_datetime(times, utc=True).dt.tz_localize(None)
    since_1970 = times.to_numpy("datetime64[ms]") - np.datetime64(0, "ms")
    return since_1970 / np.timedelta64(1, "D")


def _order(
    column: Hashable, cells: pa.Array, conventions: Conventions, fitted: str | None
) -> str | None:
    """Whether the day or the month comes first. Any one date in the column may tell."""
    first, second = _day_and_month(cells)
    if np.isnan(first).all():
        return None
    if (declared := conventions.kinds.get(column)) in (DAY_FIRST, MONTH_FIRST):
        return declared
    proofs = {DAY_FIRST: (first > 12) & (second <= 12), MONTH_FIRST: (second > 12) & (first <= 12)}
    shown = {order: cells[rows.argmax()].as_py() for order, rows in proofs.items() if rows.any()}
    cure = declare(column, DAY_FIRST, MONTH_FIRST)
    if len(shown) == 2:
        both = " and ".join(map(repr, shown.values()))
        problem = f"column {column!r} has dates in both orders, such as {both}. "
        raise ColumnError(Message(problem, "Write them alike. Or: ", cure))
    if order := conventions.settle(column, next(iter(shown), None), fitted):
        return order
    if not (differ := np.abs(first - second) > 0).any():
        return DAY_FIRST
    example = cells[differ.argmax()].as_py()
    problem = f"in column {column!r}, {example!r} may have the day or the month first. "
    raise ColumnError(Message(problem, cure))


def _year_first(cells: pa.Array, order: str | None) -> pa.Array:
    """Rewrites 31/12/01 as 2001-12-31, so that pandas cannot swap the day and the month."""
    if order is None:
        return cells
    # As in strptime, two digits from 69 on are a year of the twentieth century.
    for years, century in ("69|[7-9][0-9]", "19"), ("[0-9]{2}", "20"):
        short = rf"^(\d\d?[-/. ] ?\d\d?[-/. ] ?)({years})([ T,].*|)$"
        cells = pc.replace_substring_regex(cells, short, rf"\1@{century}\2\3")
    cells = pc.replace_substring(cells, "@", "")
    return pc.replace_substring_regex(
        cells, NUMERIC, r"\3-\2-\1\4" if order == DAY_FIRST else r"\3-\1-\2\4"
    )


def _parsed(texts: pd.Series, form: str | None) -> Floats:
    """With no format, pandas takes that of the first text."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # it remarks on its guesses, and on names of time zones
        return _days(pd.to_datetime(texts, format=form, errors="coerce", utc=True))


@dataclass(frozen=True)
class Dates(SingleColumn):
    column: Hashable
    order: str | None  # of the day and the month in the fitted rows, if they had either
    center: float
    unit: float
    periods: list[float]
    has_gaps: bool
    # The first and the last fitted day, to which new dates are clipped. New rows are usually later
    # than all fitted ones, and that alone should not put them far from every neighbour.
    span: tuple[float, float]

    @classmethod
    def fit(cls, column: Hashable, dates: ParsedDates) -> Self:
        known = dates.days[~np.isnan(dates.days)]
        known = known[~_are_far(known, *central_range(known))]
        periods = [p for p in PERIODS if np.ptp(known) >= 2 * p and np.ptp(known % p) > 0]
        has_gaps, span = known.size < dates.days.size, (float(known.min()), float(known.max()))
        return cls(column, dates.order, *moments(known), periods, has_gaps, span)

    @property
    def width(self) -> int:
        return 1 + 2 * len(self.periods) + self.has_gaps

    @property
    def title(self) -> str:
        order = {DAY_FIRST: ", day first", MONTH_FIRST: ", month first"}.get(self.order or "", "")
        return f"dates{order}" + ", with gaps" * self.has_gaps

    def encode(self, frame: pd.DataFrame, resources: Resources, findings: EncodingReport) -> Floats:
        cells = frame[self.column]
        days, invalid, _ = read_dates(self.column, cells, findings.conventions, self.order)
        findings.add_invalid(self.column, invalid)
        days = np.where(_are_far(days, *self.span), np.nan, days)
        gaps = np.isnan(days)
        if gaps.any() and not self.has_gaps:
            example = "has a gap, or a date that is far off"
            findings.drift.add(self.column, GAP_WEIGHT * gaps.sum(), example)
            findings.drift.by_row += gaps
        angles = 2 * np.pi * days[:, None] / np.array(self.periods)
        circles = CYCLE_RADIUS * np.nan_to_num(np.c_[np.cos(angles), np.sin(angles)])
        times = standardized(np.clip(days, *self.span), self.center, self.unit)
        return np.c_[times, circles, GAP_MARK * gaps][:, : self.width]


def _are_far(days: Floats, first: float, last: float) -> Flags:
    margin = max(FAR_DAYS, last - first)
    return (days < first - margin) | (days > last + margin)
