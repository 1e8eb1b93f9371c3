"""Graphs from features, and random graphs."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ... import _core
from ..._base import arguments
from ..._base.arguments import Floats, Integers, Seed
from ..._base.docstrings import documented, documented_like
from ..._base.runtime import Runtime
from ..convert import matrices
from ..convert.matrices import Features, Matrix
from ..graph import Graph
from ..search.neighbors import (
    METRICS,
    Index,
    NeighborLists,
    connected_groups,
    given_lists,
    nearest_neighbors,
    query,
)
from . import kernels
from .kernels import Kernel

Nodes = NDArray[np.uint32]


@documented_like(nearest_neighbors)
def knn_graph(
    X: Matrix | None = None,
    k: int = 10,
    *,
    metric: str = "euclidean",
    kernel: Kernel = "gaussian",
    mutual: bool = False,
    method: str = "auto",
    neighbors: tuple[ArrayLike, ArrayLike] | None = None,
    device: Any = None,
    seed: Seed = 0,
    n_jobs: int | None = None,
    progress: bool = False,
) -> Graph:
    """Joins each point to its ``k`` nearest neighbours.

    Parameters
    ----------
    X : array-like or sparse matrix of shape (n, d), or None
        A row of features for each point. It may be left out if ``neighbors`` is given.
    k : int
        The number of neighbours. With fewer other points, each is joined to them all.
    kernel : {"gaussian", "symgaussian", "uniform"} or callable
        With ``r`` the length of an edge and ``ε_i`` the distance from ``i`` to its k-th neighbour:
        ``exp(-4 r² / ε_i²)``, ``exp(-4 r² / (ε_i ε_j))``, 1, or a function of the array of
        ``r / ε_i``. The two directions are averaged, but "uniform" weights stay 1.
    mutual : bool
        Whether to keep only the pairs in which each point is a neighbour of the other.
    neighbors : tuple of two array-likes, or None
        Indices and distances that you already have, each of shape (n, any), used in place of a
        search. They may include the point itself, and -1 for no neighbour.

    Returns
    -------
    Graph

    Notes
    -----
    A point with ``k`` or more duplicates is also joined to its ``k`` nearest distinct points, so
    that the duplicates do not cut themselves off. That needs ``X``.

    Examples
    --------
    >>> knn_graph([[0.0], [1.0], [10.0], [11.0]], k=1)
    <Graph with 4 nodes and 2 edges>
    """
    k, runtime = arguments.count("k", k), Runtime(n_jobs, progress)
    kernels.check(kernel)
    table, rule = None if X is None else matrices.features(X), (k, metric, kernel, mutual)
    if neighbors is not None:
        lists = given_lists(neighbors, k)
        if table is not None and table.shape[0] != len(lists.indices):
            raise ValueError(f"X has {table.shape[0]} rows, but neighbors {len(lists.indices)}.")
        return graph_of_lists(lists, table, rule, runtime)
    if table is None:
        raise ValueError("knn_graph needs X, or neighbors=(indices, distances).")
    bits = arguments.seed("seed", seed)
    # No variable holds the index or the lists, so that their memory is freed as early as possible.
    return graph_of_lists(
        _search(table, Index(k, metric, method, bits), runtime, device), table, rule, runtime
    )


def indexed_graph(
    table: Features, index: Index, kernel: Kernel, runtime: Runtime, device: Any
) -> tuple[Graph, NeighborLists]:
    """As ``knn_graph``, with an index that the caller keeps, and with the lists of neighbours."""
    lists = _search(table, index, runtime, device)
    return graph_of_lists(lists, table, (index.k, index.metric, kernel, False), runtime), lists


def _search(table: Features, index: Index, runtime: Runtime, device: Any) -> NeighborLists:
    if (n_others := table.shape[0] - 1) == 0:
        return query(table, table, 1, index.metric, runtime, distinct=True)  # checks the one row
    if n_others < index.k:
        index = Index(n_others, index.metric, index.method, index.seed)
    return index.neighbors(table, runtime, device)


def graph_of_lists(
    lists: NeighborLists,
    table: Features | None,
    rule: tuple[int, str, Kernel, bool],
    runtime: Runtime,
) -> Graph:
    k, metric, kernel, mutual = rule
    n, radii = len(lists.indices), kernels.radii(lists.distances)
    rows, columns, lengths = _edges(np.arange(n), lists)
    owners = rows  # For each edge, the point whose list it came from.
    if table is not None and not radii.all():
        duplicated, new_lists = _lists_past_duplicates(table, lists, radii == 0, k, metric, runtime)
        radii[duplicated] = kernels.radii(new_lists.distances)
        # The new edges are listed in both directions, so that a mutual graph keeps them.
        starts, ends, new_lengths = _edges(duplicated, new_lists)
        rows, columns = np.r_[rows, starts, ends], np.r_[columns, ends, starts]
        owners, lengths = np.r_[owners, starts, starts], np.r_[lengths, new_lengths, new_lengths]
    del lists  # A large run reaches its peak memory from here on.
    scales = radii[owners]
    if kernel == "symgaussian":
        other_radii = radii[rows + columns - owners]
        scales = np.sqrt(scales) * np.sqrt(np.where(other_radii > 0, other_radii, scales))
    merge = "mutual" if mutual else "max" if kernel == "uniform" else "mean"
    weights = kernels.weigh(kernel, lengths, scales)
    del lengths, scales
    return Graph._wrap(_core.Graph.from_entries(n, rows, columns, weights, merge, runtime.quiet()))


def _edges(points: Integers, lists: NeighborLists) -> tuple[Nodes, Nodes, Floats]:
    is_filled = np.isfinite(lists.distances)
    rows = np.repeat(points.astype(np.uint32), is_filled.sum(axis=1))
    return rows, lists.indices.astype(np.uint32)[is_filled], lists.distances[is_filled]


def _lists_past_duplicates(
    table: Features,
    lists: NeighborLists,
    is_duplicated: arguments.Flags,
    k: int,
    metric: str,
    runtime: Runtime,
) -> tuple[Integers, NeighborLists]:
    """The points whose neighbours all equal them, and new lists that lead to other points.

    Each new list holds the first point of its group of duplicates, and then the nearest points
    outside the group. Any other group of duplicates counts as one point there.
    """
    n, duplicated = is_duplicated.size, np.flatnonzero(is_duplicated)
    rows, columns, _ = _edges(
        duplicated, NeighborLists(lists.indices[duplicated], lists.distances[duplicated])
    )
    group, firsts = connected_groups(rows, columns, n)
    groups, member_of = np.unique(group[duplicated], return_inverse=True)
    leaders = firsts[groups]
    nearest = query(table[firsts], table[leaders], k, metric, runtime, distinct=True)
    return duplicated, NeighborLists(
        np.c_[leaders, firsts[nearest.indices]][member_of],
        np.c_[np.zeros(leaders.size), nearest.distances][member_of],
    )


@documented_like(nearest_neighbors)
def epsilon_graph(
    X: Matrix,
    epsilon: float,
    *,
    metric: str = "euclidean",
    kernel: Kernel = "gaussian",
    n_jobs: int | None = None,
    progress: bool = False,
) -> Graph:
    """Joins all points that are within ``epsilon`` of each other. The search is exact.

    Parameters
    ----------
    epsilon : float
        The length ``ε`` of the longest edge allowed.
    kernel : {"gaussian", "uniform"} or callable
        With ``r`` the length of an edge: ``exp(-4 r² / ε²)``, 1, or a function of the array of
        ``r / ε``.

    Returns
    -------
    Graph

    Examples
    --------
    >>> epsilon_graph([[0.0], [1.0], [2.0], [10.0]], 1.5)
    <Graph with 4 nodes and 2 edges>
    """
    epsilon, runtime = arguments.positive("epsilon", epsilon), Runtime(n_jobs, progress)
    arguments.choice("metric", metric, METRICS)
    kernels.check(kernel)
    (data,) = matrices.for_search(matrices.features(X))
    with runtime.step("Finding neighbours") as runner:
        offsets, columns, weights = _core.within(data, epsilon, metric, runner)
    # Lengths become weights in place, a million at a time, to save memory and to allow Ctrl-C.
    for piece in np.array_split(weights, 1 + weights.size // 2**20):
        piece[:] = kernels.weigh(kernel, piece, epsilon)
    return Graph._wrap(_core.Graph.from_rows(offsets, columns, weights, "mean", runtime.quiet()))


@documented
def sbm_graph(
    sizes: Sequence[int],
    within: float,
    between: float,
    *,
    seed: Seed = 0,
    n_jobs: int | None = None,
    progress: bool = False,
) -> tuple[Graph, Integers]:
    """Draws a stochastic block model, in time linear in the edges.

    Parameters
    ----------
    sizes : sequence of int
        The number of nodes in each block.
    within : float
        The chance that two nodes of one block are joined.
    between : float
        The chance that two nodes of different blocks are joined.

    Returns
    -------
    graph : Graph
        Every edge has the weight 1.
    blocks : ndarray of int, shape (n,)
        The block of each node.

    Examples
    --------
    >>> graph, blocks = sbm_graph([3, 2], within=1.0, between=0.0)
    >>> graph.n_edges, blocks.tolist()
    (4, [0, 0, 0, 1, 1])
    """
    if np.ndim(sizes) != 1:
        raise ValueError(f"sizes is {sizes!r}, but must list the size of each block.")
    sizes = [arguments.count(f"sizes[{block}]", size, least=0) for block, size in enumerate(sizes)]
    chances = arguments.number("within", within), arguments.number("between", between)
    with Runtime(n_jobs, progress).step("Drawing edges") as runner:
        core = _core.block_model(sizes, *chances, arguments.seed("seed", seed), runner)
    return Graph._wrap(core), np.repeat(np.arange(len(sizes)), sizes)
