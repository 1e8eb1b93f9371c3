"""Matrices of similarities or distances, given in place of features."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import scipy.sparse as sp
from numpy.typing import NDArray

from ..._base.arguments import Flags, Floats, Integers
from ..._base.extras import is_instance
from ..._base.messages import Advice, Argument, Message, warn
from ..._base.runtime import Runtime
from .. import ids as naming
from ..convert.matrices import Features, Matrix, canonical, entry_position, normalize
from ..graph import Graph
from ..search.neighbors import NeighborLists
from .builders import knn_graph
from .copies import DistinctRows, near_copies
from .kernels import Kernel
from .space import interpolation

PRECOMPUTED = "precomputed"
# These are judgements. The first two are shares of the largest entry.
ROUNDING = 1e-6  # Rounding explains a negative entry, or an asymmetry, up to this size.
MAX_DIAGONAL = 1e-2  # A larger diagonal cannot hold the distances from rows to themselves.
MIN_ROWS = 10  # A smaller dense matrix can look like anything by chance.
FULL = 0.8  # In a matrix of distances, at least this share of the entries is positive.


@dataclass(frozen=True)
class Similarities:
    """Places new rows by their similarities to the fitted ones."""

    checksum: int  # of their matrix

    def interpolation(self, points: Features, usable: Flags, runtime: Runtime) -> sp.csr_array:
        points = _checked(points, "similarities")
        return normalize(canonical("X", points) @ sp.diags_array(usable.astype(float)), "l1")


@dataclass(frozen=True)
class Distances:
    """Places new rows by their distances to the fitted ones."""

    k: int
    kernel: Kernel
    distinct: DistinctRows

    def interpolation(self, points: Features, usable: Flags, runtime: Runtime) -> sp.csr_array:
        points = _checked(points, "distances")
        if not self.distinct.is_identity:
            points = points[:, self.distinct.firsts]
        return interpolation(_nearest(points, self.k), self.kernel, usable)


def align_columns(matrix: Matrix, ids: naming.Ids | None) -> Matrix:
    """A frame whose columns are named by the ids gets them in the order of the ids."""
    if ids is None or not is_instance(matrix, "pandas", "DataFrame"):
        return matrix
    keys = naming.pack(matrix.columns)
    if keys.size != ids.size or naming.are_positions(keys):
        return matrix
    places = naming.pair("the header of the matrix", keys, ids)
    return matrix if places is None else matrix.iloc[:, places]


def similarity_graph(matrix: Features, runtime: Runtime) -> Graph:
    _check_square(matrix, "kernel")
    matrix = _checked(matrix, "similarities")
    if isinstance(matrix, np.ndarray) and _looks_like_distances(matrix):
        raise ValueError(
            "X looks like distances, but kernel='precomputed' takes larger entries as more alike. "
            "For distances use metric='precomputed'. If it does hold weights, pass Graph(X)."
        )
    try:
        return Graph(matrix, n_jobs=runtime.n_jobs)
    except ValueError as error:
        raise ValueError(f"{error} Here that is fit(Graph(X, symmetrize=...), y).") from None


def distance_graph(
    matrix: Features, k: int, kernel: Kernel, runtime: Runtime
) -> tuple[Graph, DistinctRows]:
    """The graph of nearest neighbours. A sparse matrix lists the candidates for each row."""
    _check_square(matrix, "metric")
    matrix = _checked(matrix, "distances")
    if (diagonal := matrix.diagonal()).max() > MAX_DIAGONAL * matrix.max():
        row = diagonal.argmax()
        raise ValueError(
            f"X[{row}, {row}] is {diagonal[row]:g}, but a row's distance to itself is 0. For "
            "similarities use kernel='precomputed'."
        )
    distinct = DistinctRows.identity(matrix.shape[0])
    if isinstance(matrix, np.ndarray):
        distinct = _distinct_rows(matrix, k)
        matrix = matrix if distinct.is_identity else matrix[np.ix_(*[distinct.firsts] * 2)]
    indices, distances = _nearest(matrix, k + 1)  # one of them may be the row itself
    lists = np.where(np.isfinite(distances), indices, -1), distances
    return knn_graph(k=k, neighbors=lists, kernel=kernel, n_jobs=runtime.n_jobs), distinct


def warn_if_weights(table: Any) -> None:
    """Warns about features that look like the weight matrix of a graph."""
    n, width = table.shape
    if n != width or (isinstance(table, np.ndarray) and n < MIN_ROWS):
        return
    if not table.min() >= 0 or not 0 < table.max() < np.inf:
        return
    linked = (table != 0).sum() > np.count_nonzero(table.diagonal())
    if linked and abs(table - table.T).max() <= ROUNDING * table.max():
        warn(
            Message(
                "the features are a square, symmetric matrix, like the weights of a graph, "
                "but each row is taken as a point",
                Advice(". For weights, pass Graph(X) or ", Argument("kernel", PRECOMPUTED)),
                ".",
            )
        )


def _check_square(matrix: Features, option: str) -> None:
    if matrix.shape[0] != matrix.shape[1]:
        raise ValueError(
            f"X has shape {matrix.shape}, but {option}='precomputed' needs a square matrix, with a "
            f"row and a column for each item. For features leave {option} out."
        )


def _looks_like_distances(matrix: NDArray[Any]) -> bool:
    """Whether rows correlate negatively with the row that their largest entry points to.

    Among similarities that row is the most alike, and among distances it is the least.
    """
    sample = matrix[:: 1 + len(matrix) // 16]
    if len(matrix) < MIN_ROWS or np.mean(sample > 0) < FULL:
        return False
    if matrix.diagonal().max() > MAX_DIAGONAL * sample.max():
        return False
    others = matrix[sample.argmax(axis=1)]
    centered = [rows - rows.mean(axis=1, keepdims=True) for rows in (sample, others)]
    return bool(np.median(np.vecdot(*centered)) < 0)


def _checked(matrix: Any, kind: str) -> Features:
    """Refuses invalid entries, but clips tiny negative ones, as rounding leaves in 1 - cosine."""
    values = matrix.data if isinstance(matrix, sp.csr_array) else matrix
    # An infinite distance means that two rows are not neighbours.
    valid = (values >= 0) & (np.isfinite(values) | (kind == "distances"))
    if valid.all():
        return matrix
    valid |= (values < 0) & (values >= -ROUNDING * values.max(where=np.isfinite(values), initial=0))
    if valid.all():
        if isinstance(matrix, np.ndarray):
            return matrix.clip(0)
        return sp.csr_array((values.clip(0), matrix.indices, matrix.indptr), matrix.shape)
    place = int(valid.argmin())
    (row, column), value = entry_position(matrix, place), values.flat[place]
    cure = "Clip it to zero." if value < 0 else "Replace it."
    raise ValueError(f"X[{row}, {column}] is {value:g}, but {kind} are numbers from 0 up. {cure}")


def _nearest(matrix: Features, k: int) -> NeighborLists:
    """The smallest entries of each row. In a sparse matrix the stored ones count, even zeros."""
    n, k = matrix.shape[0], min(k, matrix.shape[1])
    indices, distances = np.zeros((n, k), np.intp), np.full((n, k), np.inf)
    if isinstance(matrix, sp.csr_array):
        rows = np.repeat(np.arange(n), np.diff(matrix.indptr))
        order, ranks = np.lexsort((matrix.data, rows)), np.arange(rows.size) - matrix.indptr[rows]
        kept, slots = order[ranks < k], (rows[ranks < k], ranks[ranks < k])
        indices[slots], distances[slots] = matrix.indices[kept], matrix.data[kept]
        return NeighborLists(indices, distances)
    for row, entries in enumerate(matrix):
        near = np.flatnonzero(entries <= np.partition(entries, k - 1)[k - 1])
        indices[row] = near[np.argsort(entries[near], kind="stable")[:k]]
        distances[row] = entries[indices[row]]
    return NeighborLists(indices, distances)


def _distinct_rows(matrix: Any, k: int) -> DistinctRows:
    def leaders(radius: float) -> Integers:
        close = matrix <= radius
        np.fill_diagonal(close, True)
        first = close.argmax(axis=1)
        return np.where(first[first] == first, first, np.arange(first.size))

    def radii(rows: Integers, among: Integers) -> Floats:
        return _nearest(matrix[np.ix_(rows, among)], k + 1).distances[:, -1]

    sample = matrix[:: 1 + len(matrix) // 64]
    sample = sample[np.isfinite(sample) & (sample > 0)]
    scale = float(np.median(sample)) if sample.size else 0.0
    return DistinctRows.led_by(near_copies(leaders(0.0), leaders, radii, scale, k))
