"""Nearest-neighbour search."""

from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
import scipy.sparse as sp
from numpy.typing import ArrayLike

from ... import _core
from ..._base import arguments
from ..._base.arguments import Floats, Integers, Seed
from ..._base.docstrings import documented
from ..._base.messages import Advice, Argument, Message, warn
from ..._base.runtime import Runtime
from ..convert import matrices
from ..convert.matrices import Features, Matrix

METRICS = ("euclidean", "cosine")
METHODS = ("auto", "exact", "approximate")
# These are judgements.
POOR_RECALL = 0.9  # A search that finds a smaller share of the true neighbours gets a warning.
BLOCK_ROWS = 4096  # So many paired distances are computed at a time.


class NeighborLists(NamedTuple):
    """Each point's neighbours, the nearest first. An infinite distance marks an empty slot."""

    indices: Integers
    distances: Floats


@documented
def nearest_neighbors(
    X: Matrix,
    k: int,
    *,
    metric: str = "euclidean",
    method: str = "auto",
    device: Any = None,
    seed: Seed = 0,
    n_jobs: int | None = None,
    progress: bool = False,
) -> tuple[Integers, Floats]:
    """The ``k`` nearest other rows of each row.

    Parameters
    ----------
    X : array-like or sparse matrix of shape (n, d)
        A row of features for each point.
    k : int
        The number of neighbours, from 1 to n - 1.
    metric : {"euclidean", "cosine"}
        "cosine" is the Euclidean distance between rows scaled to unit length.
    method : {"auto", "exact", "approximate"}
        "auto" is exact where that is cheap. An approximate search measures its own recall on a
        sample, and warns if it is below 0.9. Only that search uses ``seed``.
    device : str, torch.device or None
        Where to search exactly with torch, such as "cuda". "auto" is a GPU if there is one. None
        is the search that needs no torch, which is the faster on a CPU.

    Returns
    -------
    indices : ndarray of int, shape (n, k)
        The neighbours, the nearest first.
    distances : ndarray of shape (n, k)
        Their distances, which are exact even where the search is not.

    Examples
    --------
    >>> indices, distances = nearest_neighbors([[0.0], [1.0], [10.0]], 1)
    >>> indices.ravel().tolist(), distances.ravel().tolist()
    ([1, 0, 1], [1.0, 1.0, 9.0])
    """
    k, runtime = arguments.count("k", k), Runtime(n_jobs, progress)
    index = Index(k, metric, method, arguments.seed("seed", seed))
    indices, distances = index.neighbors(matrices.features(X), runtime, device)
    return indices, distances


@dataclass(eq=False)
class Index:
    """Finds a table's neighbours, and caches what speeds up later queries to the same table.

    The cache is neither pickled nor saved, but built again on use. Sparse rows are just scanned.
    """

    k: int
    metric: str
    method: str
    seed: int
    _cached: _core.Index | None = field(default=None, init=False, repr=False)

    def __post_init__(self) -> None:
        arguments.choice("metric", self.metric, METRICS)
        arguments.choice("method", self.method, METHODS)

    def __reduce__(self) -> tuple[Any, ...]:
        return Index, (self.k, self.metric, self.method, self.seed)

    def _core_index(self, data: Any, runner: _core.Runner) -> _core.Index:
        if self._cached is None:
            self._cached = _core.Index(data, self.k, self.metric, self.method, self.seed, runner)
        return self._cached

    def neighbors(self, table: Features, runtime: Runtime, device: Any = None) -> NeighborLists:
        if device is not None and (lists := self._on_device(table, runtime, device)):
            return lists
        (data,) = matrices.for_search(table)
        with runtime.step("Finding neighbours") as runner:
            indices, distances, recall = self._core_index(data, runner).neighbors(data, runner)
        if recall is not None and recall < POOR_RECALL:
            warn(
                Message(
                    f"the approximate search found about {recall:.0%} of the true neighbours. "
                    "Reduce the dimension of the features",
                    Advice(", or build the graph with ", Argument("method", "exact")),
                    ".",
                )
            )
        return NeighborLists(indices.astype(np.intp), distances)

    def _on_device(self, table: Features, runtime: Runtime, device: Any) -> NeighborLists | None:
        """None leaves the search to the core: for sparse rows, and so that it reports bad input."""
        from . import tiles  # needs torch

        if not isinstance(table, np.ndarray):
            reason = " is passed over, as sparse rows are searched on the CPU."
            warn(Message(Argument("device"), reason))
            return None
        matrices.check_finite(table)
        is_cosine = self.metric == "cosine"
        if self.k >= len(table) or (is_cosine and not np.all(table.any(axis=1))):
            return None
        indices, distances, settled = tiles.search(table, self.k, is_cosine, device, runtime)
        if (rows := np.flatnonzero(~settled)).size:
            exact = query(table, table[rows], self.k + 1, self.metric, runtime)
            others = np.argsort(exact.indices == rows[:, None], axis=1, kind="stable")[:, :-1]
            indices[rows], distances[rows] = (
                np.take_along_axis(values, others, 1) for values in exact
            )
        return NeighborLists(indices, distances)

    def query(self, table: Features, queries: Features, runtime: Runtime) -> NeighborLists:
        """The nearest rows of ``table`` to each query, with the accuracy of ``neighbors``."""
        if isinstance(table, np.ndarray) and self.k < len(table):
            data, points = matrices.for_search(table, queries)
            with runtime.step("Finding neighbours") as runner:
                if lists := self._core_index(data, runner).query(data, points, runner):
                    return NeighborLists(lists[0].astype(np.intp), lists[1])
        return query(table, queries, self.k, self.metric, runtime)


def query(
    table: Features,
    queries: Features,
    k: int,
    metric: str,
    runtime: Runtime,
    *,
    distinct: bool = False,
) -> NeighborLists:
    """The exact nearest rows of ``table``. If ``distinct``, those at distance 0 do not count."""
    data, points = matrices.for_search(table, queries)
    with runtime.step("Finding neighbours") as runner:
        k = min(k, table.shape[0])
        indices, distances, _ = _core.query(data, points, k, metric, distinct, runner)
    return NeighborLists(np.where(np.isfinite(distances), indices, 0).astype(np.intp), distances)


def given_lists(neighbors: tuple[ArrayLike, ArrayLike], k: int) -> NeighborLists:
    """Checks a user's lists, drops self-links and -1, and keeps the ``k`` nearest in each."""
    if len(neighbors) != 2:
        raise ValueError("neighbors must be a pair: (indices, distances).")
    indices, distances = np.asarray(neighbors[0]), arguments.floats("neighbors", neighbors[1])
    if indices.dtype.kind not in "iu" or indices.ndim != 2 or indices.shape != distances.shape:
        raise ValueError(
            "neighbors must be (indices, distances): integers and then distances, both of shape "
            "(n, k). scikit-learn and faiss return them the other way round."
        )
    n = len(indices)
    if len(bad := np.argwhere((indices < -1) | (indices >= n))):
        row, slot = bad[0]
        raise ValueError(
            f"neighbors names point {indices[row, slot]} in row {row}, but there are {n} points, "
            "numbered from 0."
        )
    used = (indices >= 0) & (indices != np.arange(n)[:, None])
    if len(bad := np.argwhere(used & ~(np.isfinite(distances) & (distances >= 0)))):
        row, slot = bad[0]
        raise ValueError(
            f"neighbors has the distance {distances[row, slot]} in row {row}, but distances must "
            "be finite and not negative. Use the index -1 for a missing neighbour."
        )
    distances = np.where(used, distances, np.inf)
    nearest = np.argsort(distances, axis=1, kind="stable")[:, :k]
    return NeighborLists(
        np.take_along_axis(np.where(used, indices, 0).astype(np.intp), nearest, axis=1),
        np.take_along_axis(distances, nearest, axis=1),
    )


def paired_distances(rows: Features, table: Features, places: Integers, metric: str) -> Floats:
    """The distance from ``rows[i]`` to ``table[places[i]]``, for each i."""
    blocks = []
    for start in range(0, places.size, BLOCK_ROWS):
        pair: Any = rows[start : start + BLOCK_ROWS], table[places[start : start + BLOCK_ROWS]]
        pair = [sp.csr_array(side) for side in pair] if any(map(sp.issparse, pair)) else pair
        with np.errstate(all="ignore"):
            if metric == "cosine":
                pair = [side / np.sqrt((side**2).sum(axis=1) + 1e-300)[:, None] for side in pair]
            blocks.append(np.sqrt(((pair[0] - pair[1]) ** 2).sum(axis=1)))
    return np.concatenate(blocks)


def connected_groups(one: Any, other: Any, n: int) -> tuple[Integers, Integers]:
    """Joins ``one[i]`` to ``other[i]``. Returns each row's group, and each group's first row."""
    links = sp.coo_array((np.ones(one.size), (one, other)), (n, n))
    group = sp.csgraph.connected_components(links, directed=False)[1].astype(np.intp)
    return group, np.unique(group, return_index=True)[1]
