"""A table's leading principal components, in a unit that suits single precision.

A wide table that is mostly zeros is taken for a bag of words. Its counts are weighted by TF-IDF,
and its rows scaled to unit length. What is decided depends on the values, not on their storage.
"""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import scipy.linalg
import scipy.sparse as sp
from sklearn.preprocessing import normalize
from sklearn.utils.extmath import randomized_svd

from .._base.arguments import Floats, Integers, Singles
from .._base.runtime import Runtime
from .convert.matrices import Features

WORDS_WIDTH, WORDS_DENSITY = 100, 0.1
SAMPLE = 2**22  # the axes are fitted to about this many numbers, or to MIN_SAMPLE rows
MIN_SAMPLE, WORDS_SAMPLE = 2000, 30_000
EXACT_WIDTH = 1024  # wider tables get a randomized decomposition
MOST = 0.88  # of the variance
BLOCK = 2**19  # numbers to project at a time
FAR = 1e6  # coordinates are clipped here, so that their squares stay finite


@dataclass(frozen=True)
class WordAxes:
    columns: Integers  # those in use
    weights: Floats
    axes: Singles
    center: Singles

    @classmethod
    def fit(cls, table: Features, count: int) -> Self:
        words = sp.csr_array(table)
        columns, uses = np.unique(words.indices[words.data != 0], return_counts=True)
        weights = np.full(columns.size, 1 / np.abs(words.data).max())
        if np.array_equal(words.data, np.round(words.data)):
            weights *= 1 + np.log((1 + words.shape[0]) / (1 + uses))
        sample = _weighted(words[:: 1 + words.shape[0] // WORDS_SAMPLE], columns, weights)
        axes = randomized_svd(sample, min(count, *sample.shape), n_iter=4, random_state=0)[2].T
        return cls(columns, weights, np.ascontiguousarray(axes), sample.mean(axis=0) @ axes)

    def weighted(self, table: Features) -> sp.csr_array:
        return _weighted(table, self.columns, self.weights)

    def project(self, table: Features, runtime: Runtime) -> Singles:
        return self.weighted(table) @ self.axes - self.center


@dataclass(frozen=True)
class DenseAxes:
    unit_rows: bool
    center: Floats
    units: Floats
    axes: Singles

    @classmethod
    def fit(
        cls,
        table: Features,
        count: int,
        unit_rows: bool,
        standardize: bool,
        fewer: int | None = None,
    ) -> Self:
        step = 1 + table.shape[0] // max(SAMPLE // table.shape[1], MIN_SAMPLE)
        sample = _dense(table[::step], unit_rows)
        center = np.full(len(sample), 1 / len(sample)) @ sample
        sample -= center
        largest = np.maximum(np.maximum(sample.max(axis=0), -sample.min(axis=0)), 1e-300)
        points = np.divide(sample, largest, out=np.empty(sample.shape, np.float32))
        spreads = largest * np.sqrt(np.einsum("ij,ij->j", points, points) / len(points))
        # A column that varies by rounding alone is constant.
        varied = spreads > np.maximum(1e-13 * np.abs(center), 1e-290)
        units = np.where(varied, spreads if standardize else spreads.max(), np.inf)
        points *= np.where((factors := largest / units) > 1e-15, factors, 0).astype(np.float32)
        axes = None if fewer is None else _holding_most(points, fewer)
        axes = _leading(points, count) if axes is None else axes
        return cls(unit_rows, center, units, np.ascontiguousarray(axes))

    def project(self, table: Features, runtime: Runtime) -> Singles:
        with np.errstate(over="ignore"):
            center, axes = (
                own.astype(np.float32) for own in (self.center, self.axes.T / self.units)
            )
        single = isinstance(table, np.ndarray) and table.dtype == np.float32 and not self.unit_rows

        def block(rows: slice) -> Singles:
            with np.errstate(over="ignore", invalid="ignore"):
                if single and np.abs(points := (table[rows] - center) @ axes.T).max() < FAR:
                    return points
                own = _dense(table[rows], self.unit_rows)
                own -= self.center
                own /= self.units
            return np.clip(own, -FAR, FAR, out=own).astype(np.float32) @ self.axes

        return runtime.by_blocks(block, table.shape[0], 1 + BLOCK // table.shape[1])


def fit_axes(
    table: Features, count: int, *, unit_rows: bool, standardize: bool, fewer: int | None = None
) -> WordAxes | DenseAxes:
    """Up to ``count`` axes. The options apply to a table that is no bag of words.

    If ``fewer`` axes hold most of its variance, it gets only those.
    """
    n_rows, width = table.shape
    if width >= WORDS_WIDTH:
        sample: Any = table[:: 1 + n_rows // MIN_SAMPLE]
        if 0 < (sample != 0).sum() < WORDS_DENSITY * sample.shape[0] * width:
            return WordAxes.fit(table, count)
    return DenseAxes.fit(table, count, unit_rows, standardize, fewer)


def _leading(points: Singles, count: int) -> Singles:
    if points.shape[1] > EXACT_WIDTH:
        return randomized_svd(points, min(count, len(points)), n_iter=2, random_state=0)[2].T
    return scipy.linalg.eigh(points.T @ points, driver="evd")[1][:, ::-1][:, :count]


def _holding_most(points: Singles, count: int) -> Singles | None:
    """Axes in no order, from one step of subspace iteration. Other rows judge what they hold."""
    if min(points.shape) <= 2 * count:
        return None
    judges, axes = points[1::8], _orthonormal(points[:: len(points) // count][:count].T)
    axes = _orthonormal(points[::2].T @ (points[::2] @ axes))
    return axes if np.sum((judges @ axes) ** 2) >= MOST * np.sum(judges**2) else None


def _orthonormal(columns: Singles) -> Singles:
    return scipy.linalg.qr(columns, mode="economic", check_finite=False)[0]


def _weighted(table: Features, columns: Integers, weights: Floats) -> sp.csr_array:
    words = sp.csr_array(table)
    places = np.searchsorted(columns, words.indices) % columns.size
    values = words.data * weights[places] * (columns[places] == words.indices)
    kept = sp.csr_array((values, places, words.indptr), (words.shape[0], columns.size))
    return sp.csr_array(normalize(kept), dtype=np.float32)


def _dense(rows: Any, unit_rows: bool) -> Floats:
    block = np.array(rows if isinstance(rows, np.ndarray) else rows.toarray(), np.float64)
    if unit_rows:
        block /= np.maximum(np.abs(block).max(axis=1, keepdims=True), 1e-300)
        block /= np.maximum(np.linalg.norm(block, axis=1, keepdims=True), 1.0)
    return block


# A column decides them if it spreads this many times wider than the typical one.
UNEVEN = 30


def has_dominant_column(table: Features) -> bool:
    if not isinstance(table, np.ndarray):
        return False
    with np.errstate(all="ignore"):  # the search names any NaN
        spreads = table[:: 1 + min(table.size // 2**19, len(table) // 256)].std(
            axis=0, dtype=np.float64
        )
    varied = np.flatnonzero((spreads > 0) & np.isfinite(spreads))
    if not varied.size:
        return False
    widest, typical = varied[np.argsort(spreads[varied])][[-1, (varied.size - 1) // 2]].tolist()
    return bool(spreads[widest] > UNEVEN * spreads[typical])
