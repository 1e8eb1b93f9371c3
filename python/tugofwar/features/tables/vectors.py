"""Numbers that share one scale, such as pixels and embeddings, and so are not scaled one by one."""

from collections.abc import Hashable
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd
import scipy.sparse as sp

from ..._base.arguments import Floats
from ...graph.convert import matrices
from ...graph.convert.matrices import Features, as_dense, is_list, sample_rows
from ..cells import SAMPLE_ROWS
from ..part import EncodingReport, Resources
from .drift import MANY_COLUMNS, Ranges
from .numbers import are_placeholders, real_range, without_outliers
from .numerals import Notation, read_numbers

# These are judgements. Columns share a scale if the widest spreads at most so many times as far as
# the narrowest. Measurements in different units exceed the first ratio. An embedding is allowed the
# second, since some of its directions hardly vary.
MAX_RATIO, MAX_EMBEDDING_RATIO = 10.0, 300.0
DOMINANT = 30.0  # An embedding's widest direction stays within this factor of a typical one.
MAX_RISE = 0.2  # A sampled principal component may spread this share more than the one before.
EMBEDDING_COLUMNS, IMAGE_COLUMNS = 16, 64  # Such tables have at least so many columns.
SCALE_SAMPLE, FIT_SAMPLE = (2**17, 200), (2**20, 1000)  # Each is a number of cells, and of rows.


def share_a_scale(table: Features) -> bool:
    """Whether the distances between these rows mean something as they stand."""
    if sp.issparse(table) or (table.shape[1] == 1 and len(table) < 3):
        return True
    sample = np.asarray(sample_rows(table, *SCALE_SAMPLE), np.float64)
    if table.shape[1] < MANY_COLUMNS and any(map(_has_placeholders, table.T)):
        return False
    with np.errstate(all="ignore"):
        sample = sample / (np.nanmax(np.abs(sample), initial=0.0) or 1.0)
        sample = np.where(np.isnan(sample), _means(sample), sample)
        sample = sample[:, np.ptp(sample, axis=0) > 0]
        if sample.shape[1] < 2:
            return True
        widths = sample.std(axis=0)
        if not widths.all():  # a column is so much narrower than another that its squares vanish
            return False
        # A rare indicator, or a pixel at the margin, varies little but takes large steps.
        deviations = sample - np.quantile(sample, 0.5, axis=0, method="lower")
        steps = np.sqrt(np.sum(deviations**2, axis=0) / np.count_nonzero(deviations, axis=0))
        is_centred = np.median(np.abs(sample.mean(axis=0)) / widths) < 1
    n_columns = widths.size
    if table.shape[1] >= IMAGE_COLUMNS or (n_columns >= EMBEDDING_COLUMNS and is_centred):
        are_principal_components = is_centred and np.all(np.diff(widths) < MAX_RISE * widths[1:])
        limit = DOMINANT * np.quantile(steps, 0.4, method="lower")
        if table.shape[1] < IMAGE_COLUMNS:  # wider ones have dead directions, or dark margins
            limit = min(limit, MAX_EMBEDDING_RATIO * steps.min())
        is_smooth = np.all(widths[1:] > widths[:-1] / MAX_RATIO)
        return bool((are_principal_components and is_smooth) or widths.max() <= limit)
    # An outlier must not make a narrow column look wide.
    shrinkage = np.array([without_outliers(column).std() for column in sample.T]) / widths
    limit = MAX_RATIO * np.min(steps * shrinkage)
    # A column may be wide because its clusters lie far apart, and then that width is no accident.
    wide = sample.T[widths > limit]
    is_moderate = widths.max() <= MAX_RATIO * limit
    return bool(is_moderate and all(_within_clusters(column) <= limit for column in wide))


def _within_clusters(column: Floats) -> float:
    """The standard deviation once the wide gaps between the sorted values are closed."""
    gaps = np.diff(np.sort(column))
    return float(np.cumsum(np.where(gaps > np.ptp(column) / 20, 0.0, gaps)).std())


def _has_placeholders(column: Any) -> bool:
    ends = np.array([np.fmin.reduce(column), np.fmax.reduce(column)], np.float64)
    # Only an end of the range can be one, and that is quick to rule out.
    if not are_placeholders(ends, 0.0, 0.0).any():
        return False
    return bool(are_placeholders(ends, *real_range(column.astype(np.float64))).any())


def _means(table: Any) -> Floats:
    """The mean of each column, ignoring gaps."""
    counts = np.maximum(np.sum(~np.isnan(table), axis=0), 1)
    return np.nansum(table / counts, axis=0, dtype=np.float64)


@dataclass(frozen=True)
class Vectors:
    """Several columns of numbers, or columns whose cells are lists of numbers."""

    columns: list[Hashable]  # empty for an array, whose columns go by their places
    width: int
    centers: Floats | None = None  # taken off each number, if any
    units: Floats | None = None  # which each number is then divided by
    means: Floats | None = None  # what stands in for a gap. With None, a gap is an error.
    ranges: Ranges | None = None  # None for a sparse table, and in models of format 1
    has_gaps: bool = False
    notations: dict[Hashable, Notation] = field(default_factory=dict)  # of columns with a unit

    @classmethod
    def fit(
        cls,
        columns: list[Hashable],
        table: Features,
        notations: dict[Hashable, Notation],
        standardize: bool = False,
    ) -> "Vectors":
        centers = units = None
        if standardize:
            from sklearn.preprocessing import StandardScaler  # slow to import

            scaler = StandardScaler(with_mean=not sp.issparse(table)).fit(table)
            centers, units = scaler.mean_ if scaler.with_mean else None, scaler.scale_
        if not isinstance(table, np.ndarray):
            return cls(columns, table.shape[1], centers, units)
        # A large array is measured on a sample, so that this takes no noticeable time.
        sample = table if columns else sample_rows(table, *FIT_SAMPLE)
        means, has_gaps = _means(sample), bool(np.isnan(sample).any())
        ranges = Ranges.fit(sample)
        return cls(columns, table.shape[1], centers, units, means, ranges, has_gaps, notations)

    @property
    def title(self) -> str:
        if self.units is not None:
            return "numbers, standardised"
        return "numbers on one scale" + ", with gaps" * self.has_gaps

    def encode(
        self, frame: pd.DataFrame, resources: Resources, findings: EncodingReport
    ) -> Features:
        table = stacked(frame, self.columns or list(frame), findings, self.notations)[0]
        return self.encode_array(table, findings, may_have_gaps=True)

    def encode_array(
        self, table: Features, findings: EncodingReport, may_have_gaps: bool
    ) -> Features:
        if table.shape[1] != self.width:
            raise ValueError(
                f"the new rows have {table.shape[1]:,} features, but the model was fitted on "
                f"{self.width:,}. Give the same columns. If an Encoder made the features, pass it "
                "to save as encoder=."
            )
        if isinstance(table, np.ndarray) and self.ranges is not None:
            names = self.columns if len(self.columns) == self.width else range(self.width)
            findings.drift.add_numbers(names, table, self.ranges, self.has_gaps)
        if may_have_gaps and isinstance(table, np.ndarray):
            table = self.filled(table)
        matrices.check_finite(table, findings.drift.n_rows - table.shape[0])
        return self.scaled(table)

    def filled(self, table: Any) -> Any:
        if self.means is None or np.isfinite(table).all():
            return table
        return np.where(np.isfinite(table), table, self.means.astype(table.dtype))

    def scaled(self, table: Features) -> Features:
        if self.units is None:
            return table
        if self.centers is None and isinstance(table, sp.csr_array):
            return sp.csr_array(table @ sp.diags_array(1 / self.units))
        scaled = np.array(as_dense(table))
        scaled -= 0 if self.centers is None else self.centers
        scaled /= self.units
        return scaled


def stacked(
    frame: pd.DataFrame,
    columns: list[Hashable],
    findings: EncodingReport,
    fitted: dict[Hashable, Notation] | None = None,
) -> tuple[Any, dict[Hashable, Notation]]:
    """The columns as one array with NaN for gaps, and the notation of those that were text."""
    block, notations = frame[columns], {}
    for name, dtype in block.dtypes.items():
        is_plain = isinstance(dtype, np.dtype) and dtype.kind in "biuf"
        if not (is_plain or holds_vectors(block[name])):
            known = None if fitted is None else fitted.get(name, Notation())
            values, invalid, notations[name] = read_numbers(
                frame, name, findings.conventions, known
            )
            findings.add_invalid(name, invalid)
            block = block.copy(deep=False)
            block[name] = values
    table = matrices.features(block)
    assert isinstance(table, np.ndarray)
    return np.where(np.isinf(table), np.nan, table) if np.isinf(table).any() else table, notations


def holds_vectors(column: pd.Series) -> bool:
    """Whether its first cell that is not None is a list of numbers."""
    if column.dtype.kind != "O":
        return False
    first: Any = next((cell for cell in column.iloc[:SAMPLE_ROWS] if cell is not None), None)
    if not is_list(first) or np.size(first) == 0:
        return False
    return np.asarray(matrices.plain(first)).dtype.kind in "biuf"
