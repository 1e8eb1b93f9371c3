"""The direction of a graph's links, which is kept beside its symmetric weights.

Arcs are a boolean matrix without self-loops, whose entry (i, j) is True if a link goes from i to
j. Each edge of the graph has an arc in one direction or in both, and no other pair has any.
"""

from typing import Any, TypeAlias

import numpy as np
import scipy.sparse as sp
from numpy.typing import NDArray

from .._base.arguments import Flags, Integers

Arcs: TypeAlias = sp.csr_array


def from_ends(sources: NDArray[Any], targets: NDArray[Any], weights: NDArray[Any], n: int) -> Arcs:
    """The arcs of the links that the graph keeps, which have a weight and two different ends."""
    kept = (weights > 0) & (sources != targets)
    ends = sources[kept].astype(np.int32), targets[kept].astype(np.int32)
    return sp.csr_array((np.ones(ends[0].size, bool), ends), shape=(n, n))


def from_matrix(matrix: Any) -> Arcs:
    entries = sp.coo_array(matrix)
    return from_ends(entries.row, entries.col, entries.data, entries.shape[0])


def are_equal(one: Arcs | None, other: Arcs | None) -> bool:
    if one is None or other is None:
        return one is other
    return one is other or (one.shape == other.shape and one.nnz == other.nnz == (one + other).nnz)


def if_asymmetric(arcs: Arcs | None) -> Arcs | None:
    """For formats that write an undirected edge as two opposite links."""
    return None if arcs is None or are_equal(arcs, sp.csr_array(arcs.T)) else arcs


def moved(arcs: Arcs, places: Integers, n: int) -> Arcs:
    """Among ``n`` nodes, of which ``places[i]`` is the one that was node i."""
    entries = arcs.tocoo()
    return from_ends(places[entries.row], places[entries.col], entries.data, n)


def to_flags(arcs: Arcs, offsets: NDArray[Any], columns: NDArray[Any]) -> Flags:
    """For each entry of the symmetric matrix with these compressed rows, whether it is an arc."""
    edges = _matrix(np.ones(columns.size, np.int8), offsets, columns)
    counts = sp.csr_array(edges + edges.multiply(arcs))
    counts.sort_indices()
    return counts.data > 1


def from_flags(flags: Flags, offsets: NDArray[Any], columns: NDArray[Any]) -> Arcs:
    """The inverse of ``to_flags``. It checks the flags, since they may come from a file."""
    if flags.dtype != bool or flags.shape != columns.shape:
        raise ValueError(f"there are {flags.size} directions for {columns.size} weights")
    arcs = from_matrix(_matrix(flags, offsets, columns))
    if (arcs + arcs.T).nnz != columns.size:
        raise ValueError("an edge goes in neither direction")
    return arcs


def _matrix(values: NDArray[Any], offsets: NDArray[Any], columns: NDArray[Any]) -> sp.csr_array:
    n = offsets.size - 1
    return sp.csr_array((values, columns.astype(np.int64), offsets.astype(np.int64)), shape=(n, n))
