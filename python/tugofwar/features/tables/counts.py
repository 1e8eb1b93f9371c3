"""Raw counts, such as those of genes in cells, in which each row was counted to its own depth.

A row that was counted twice as deeply has twice the counts, and a few large counts decide all
distances. The usual cure is to scale each row to a common total, and to take log(1 + x).
"""

from collections.abc import Hashable
from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np
import pandas as pd
import scipy.sparse as sp

from ..._base.arguments import Floats
from ...graph.convert.matrices import Features, entry_position
from ...graph.principal import WORDS_DENSITY
from ..part import EncodingReport
from . import ids
from .vectors import Vectors

# These are judgements.
MIN_COLUMNS, MIN_ROWS, SAMPLE_ROWS = 100, 20, 500
MIN_TOTAL = 50  # Of a typical row. Smaller totals say little about a row's depth.
MIN_DEPTH_SPREAD = 0.1  # The standard deviation of the logarithms of the totals.
MIN_TAIL = 5.0  # One in a thousand of the counts that are not 0 is so many times their median.
MIN_HALVES_CORRELATION = 0.5  # Between the totals of a row's even and odd columns.
MAX_NEIGHBOR_CORRELATION = 0.7  # Between columns that lie side by side. Pixels have more.
# The default weighs a sparse table of small counts as a bag of words. Normalising did worse than
# that on news articles and on simulated cells whose counts other than 0 had a mean of up to 2.1,
# and better on cells with a mean of 3.
MIN_SPARSE_MEAN = 2.5


def are_counts(table: Features) -> bool:
    """Whether the table is wide, and holds counts with a heavy tail and an uneven depth."""
    n_rows, width = table.shape
    if width < MIN_COLUMNS or n_rows < MIN_ROWS:
        return False
    if not _are_whole(_values(table[:1])):  # This turns an embedding away at no cost.
        return False
    rows: Any = table[:: 1 + n_rows // SAMPLE_ROWS]
    sample: Any = sp.csr_array(rows, dtype=np.float64, copy=True)
    if not _are_whole(sample.data):
        return False
    sample.data = np.nan_to_num(sample.data)
    sample.eliminate_zeros()
    counts, totals = sample.data, sample.sum(axis=1)
    if np.median(totals) < MIN_TOTAL or np.log(totals[totals > 0]).std() < MIN_DEPTH_SPREAD:
        return False
    if counts.size < WORDS_DENSITY * totals.size * width and counts.mean() < MIN_SPARSE_MEAN:
        return False
    median, tail = np.quantile(counts, [0.5, 0.999])
    if tail < MIN_TAIL * median or not _share_a_depth(sample) or _are_smooth(sample, totals):
        return False
    return not (_values(table) < 0).any()


def _values(table: Any) -> Any:
    return table.data if isinstance(table, sp.csr_array) else table


def _are_whole(values: Any) -> bool:
    """Whether all that are no gaps are whole numbers from 0 up."""
    return not ((values < 0) | np.isinf(values) | (np.floor(values) < values)).any()


def _share_a_depth(sample: sp.csr_array) -> bool:
    """Whether the columns rise and fall together, as unrelated quantities do not."""
    is_odd = np.arange(sample.shape[1]) % 2
    odd, even = (np.log1p(sample @ half) for half in (is_odd, 1 - is_odd))
    return bool(odd.std() and even.std() and np.corrcoef(odd, even)[0, 1] > MIN_HALVES_CORRELATION)


def _are_smooth(sample: sp.csr_array, totals: Floats) -> bool:
    """Whether neighbouring columns vary alike, as in dark images with a few bright spots."""
    shares = sp.csr_array(sp.diags_array(1 / np.maximum(totals, 1)) @ sample).sqrt()
    means: Floats = shares.mean(axis=0)
    variance = shares.power(2).mean(axis=0).sum() - means @ means
    covariance = shares[:, 1:].multiply(shares[:, :-1]).mean(axis=0).sum() - means[1:] @ means[:-1]
    return bool(covariance > MAX_NEIGHBOR_CORRELATION * variance)


def whole_columns(frame: pd.DataFrame, names: list[Hashable]) -> list[Hashable]:
    """Those of the columns that could hold counts: whole numbers from 0 up, that are no ids."""
    dtypes = frame.dtypes.to_dict()
    if len(numeric := [name for name in names if dtypes[name].kind in "iuf"]) < MIN_COLUMNS:
        return []
    rows = frame.iloc[:: 1 + len(frame) // SAMPLE_ROWS]
    sample = rows[numeric].to_numpy(np.float64, na_value=np.nan)
    return [
        name
        for name, values in zip(numeric, sample.T, strict=True)
        if _are_whole(values) and not _are_ids(frame, name, values)
    ]


def _are_ids(frame: pd.DataFrame, name: Hashable, sample: Floats) -> bool:
    if not isinstance(name, str) or np.unique(sample).size < sample.size:
        return False
    return ids.are_numeric_ids(name, frame[name].dropna().to_numpy(np.float64))


@dataclass(frozen=True)
class Counts(Vectors):
    """It keeps no ranges of the columns, since new rows may be counted to any depth."""

    total: float = field(kw_only=True)  # to which each row is scaled: the median of the fitted ones

    @classmethod
    def of(cls, vectors: Vectors, table: Features) -> Self:
        """``vectors`` were fitted to the same ``table``."""
        totals = _totals(vectors.filled(table))
        total = float(np.median(totals[totals > 0]))
        return cls(**vars(replace(vectors, ranges=None)), total=total)

    @property
    def title(self) -> str:
        return f"counts, scaled to {self.total:,.0f} a row and put on a log scale"

    def encode_array(
        self, table: Features, findings: EncodingReport, may_have_gaps: bool
    ) -> Features:
        values = _values(table)
        if (is_negative := values < 0).any():
            row, column = entry_position(table, place := int(is_negative.argmax()))
            row += findings.drift.n_rows - table.shape[0]
            raise ValueError(
                f"row {row} has {values.flat[place]:g} in column {self._name(column)!r}, but the "
                "fitted rows held counts. Give raw counts, which are then normalised as those were."
            )
        if (places := np.flatnonzero(np.floor(values) < values)).size:
            self._report_fractions(table, places, findings)
        return super().encode_array(table, findings, may_have_gaps)

    def _name(self, column: int) -> Hashable:
        return self.columns[column] if column < len(self.columns) == self.width else column

    def _report_fractions(self, table: Features, places: Any, findings: EncodingReport) -> None:
        """Rows that were normalised already would be normalised twice."""
        if isinstance(table, sp.csr_array):
            rows = np.unique(np.searchsorted(table.indptr, places, "right") - 1)
        else:
            rows = np.unique(places // table.shape[1])
        findings.drift.by_row[rows] += 1
        findings.drift.add(
            f"{self._name(0)} to {self._name(self.width - 1)}",
            rows.size,
            f"has {_values(table).flat[places[0]]:.6g}, and the fitted ones held counts",
            "Give raw counts",
        )

    def scaled(self, table: Features) -> Features:
        """Sparse and dense rows are rounded alike, so that a fitted row is known in either form."""
        totals = _totals(table)
        factors = self.total / np.where(totals > 0, totals, 1.0)
        if isinstance(table, sp.csr_array):
            factors = np.repeat(factors, np.diff(table.indptr))
            values = np.log1p(np.multiply(table.data, factors, dtype=np.float32))
            return sp.csr_array((values, table.indices, table.indptr), shape=table.shape)
        scaled = np.multiply(table, factors[:, None], dtype=np.float32)
        return np.log1p(scaled, out=scaled)


def _totals(table: Any) -> Floats:
    return np.asarray(table.sum(axis=1, dtype=np.float64))
