"""A table's leading principal components, scaled so that single precision can hold them.

``fit_axes`` chooses between two kinds. A wide table that is mostly zeros is taken for a bag of
words, and gets ``WordAxes``: its counts are weighted by TF-IDF, and its rows scaled to unit length.
Any other gets ``DenseAxes``. The choice depends on the values, and not on how they are stored.
"""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import scipy
import scipy.sparse as sp

from .._base.arguments import Floats, Integers, Singles
from .._base.runtime import Runtime
from .convert.matrices import Features, as_dense, normalize, sample_rows

# These are judgements.
WORDS_WIDTH, WORDS_DENSITY = 100, 0.1  # A bag of words is at least this wide, and less dense.
SAMPLE_CELLS, MIN_SAMPLE_ROWS, WORDS_SAMPLE_ROWS = (
    2**22,
    2000,
    30_000,
)  # The axes are fitted to these.
MAX_EXACT_WIDTH = 1024  # A wider table gets a randomized decomposition.
ENOUGH_VARIANCE = 0.88  # The share that a smaller number of axes must explain.
BLOCK_CELLS = 2**19  # So many numbers are worked on at a time.
MAX_COORDINATE = 1e6  # Coordinates are clipped here, so that their squares stay finite.
DOMINANT = 30  # A column that spreads so many times wider than the median one decides distances.


def fit_axes(
    table: Features, count: int, *, unit_rows: bool, standardize: bool, fewer: int | None = None
) -> "WordAxes | DenseAxes":
    """Up to ``count`` axes, or only ``fewer`` if those explain most of the variance.

    A bag of words ignores ``unit_rows``, ``standardize`` and ``fewer``.
    """
    n_rows, width = table.shape
    if width >= WORDS_WIDTH:
        sample: Any = table[:: 1 + n_rows // MIN_SAMPLE_ROWS]
        if 0 < (sample != 0).sum() < WORDS_DENSITY * sample.shape[0] * width:
            return WordAxes.fit(table, count)
    return DenseAxes.fit(table, count, unit_rows, standardize, fewer)


def has_dominant_column(table: Features) -> bool:
    """Whether one column is on so large a scale that the table should be standardised."""
    if not isinstance(table, np.ndarray):
        return False
    with np.errstate(all="ignore"):  # The neighbour search reports any NaN.
        spreads = sample_rows(table, BLOCK_CELLS, 256).std(axis=0, dtype=np.float64)
    varied = np.sort(spreads[(spreads > 0) & np.isfinite(spreads)])
    return bool(varied.size and varied[-1] > DOMINANT * varied[(varied.size - 1) // 2])


@dataclass(frozen=True)
class WordAxes:
    columns: Integers  # Those that are not all zeros.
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
        sample = _weighted(words[:: 1 + words.shape[0] // WORDS_SAMPLE_ROWS], columns, weights)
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
        step = 1 + table.shape[0] // max(SAMPLE_CELLS // table.shape[1], MIN_SAMPLE_ROWS)
        sample = _float_rows(table[::step], unit_rows)
        center = np.full(len(sample), 1 / len(sample)) @ sample
        sample -= center
        largest = np.maximum(np.maximum(sample.max(axis=0), -sample.min(axis=0)), 1e-300)
        points = np.divide(sample, largest, out=np.empty(sample.shape, np.float32))
        spreads = largest * np.sqrt(np.einsum("ij,ij->j", points, points) / len(points))
        # A column that varies by rounding alone is constant.
        varied = spreads > np.maximum(1e-13 * np.abs(center), 1e-290)
        units = np.where(varied, spreads if standardize else spreads.max(), np.inf)
        points *= np.where((factors := largest / units) > 1e-15, factors, 0).astype(np.float32)
        axes = None if fewer is None else _sufficient_axes(points, fewer)
        axes = _leading(points, count) if axes is None else axes
        return cls(unit_rows, center, units, np.ascontiguousarray(axes))

    def project(self, table: Features, runtime: Runtime) -> Singles:
        with np.errstate(over="ignore"):
            center = self.center.astype(np.float32)
            axes = (self.axes.T / self.units).astype(np.float32)
        is_single = (
            isinstance(table, np.ndarray) and table.dtype == np.float32 and not self.unit_rows
        )

        def block(rows: slice) -> Singles:
            with np.errstate(over="ignore", invalid="ignore"):
                if is_single:  # This quick way is right unless it overflows.
                    points = (table[rows] - center) @ axes.T
                    if np.abs(points).max() < MAX_COORDINATE:
                        return points
                scaled = _float_rows(table[rows], self.unit_rows)
                scaled -= self.center
                scaled /= self.units
            return (
                np.clip(scaled, -MAX_COORDINATE, MAX_COORDINATE, out=scaled).astype(np.float32)
                @ self.axes
            )

        return runtime.by_blocks(block, table.shape[0], 1 + BLOCK_CELLS // table.shape[1])


def _leading(points: Singles, count: int) -> Singles:
    if points.shape[1] > MAX_EXACT_WIDTH:
        return randomized_svd(points, min(count, len(points)), n_iter=2, random_state=0)[2].T
    return scipy.linalg.eigh(points.T @ points, driver="evd")[1][:, ::-1][:, :count]


def _sufficient_axes(points: Singles, count: int) -> Singles | None:
    """``count`` unordered axes, or None if they explain too little of the variance.

    They come from one step of subspace iteration on the even rows, and are checked on odd ones.
    """
    if min(points.shape) <= 2 * count:
        return None
    held_out, axes = points[1::8], _orthonormal(points[:: len(points) // count][:count].T)
    axes = _orthonormal(points[::2].T @ (points[::2] @ axes))
    return axes if np.sum((held_out @ axes) ** 2) >= ENOUGH_VARIANCE * np.sum(held_out**2) else None


def _orthonormal(columns: Singles) -> Singles:
    return scipy.linalg.qr(columns, mode="economic", check_finite=False)[0]


def _weighted(table: Features, columns: Integers, weights: Floats) -> sp.csr_array:
    words = sp.csr_array(table)
    places = np.searchsorted(columns, words.indices) % columns.size
    values = words.data * weights[places] * (columns[places] == words.indices)
    kept = sp.csr_array((values, places, words.indptr), (words.shape[0], columns.size))
    return sp.csr_array(normalize(kept), dtype=np.float32)


def _float_rows(rows: Any, unit_rows: bool) -> Floats:
    block = np.array(as_dense(rows), np.float64)
    if unit_rows:
        block /= np.maximum(np.abs(block).max(axis=1, keepdims=True), 1e-300)
        block /= np.maximum(np.linalg.norm(block, axis=1, keepdims=True), 1.0)
    return block


def randomized_svd(table: Any, count: int, n_iter: int, **options: Any) -> Any:
    from sklearn.utils import extmath  # It is slow to import, and dense tables seldom need it.

    return extmath.randomized_svd(table, count, n_iter=n_iter, **options)
