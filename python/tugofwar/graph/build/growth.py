"""Extends the lists of nearest neighbours by new rows, without a new search for the old ones.

Each new node looks up more old nodes than it needs. The nearest, with the other new nodes, make
its own list. It also enters the list of each of those old nodes whose last neighbour is further
away. So the lists are nearly those that a search of all rows would give.
"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ..._base.arguments import Floats, Integers
from ..._base.messages import silenced
from ..._base.runtime import Runtime
from ..convert.matrices import Features
from ..search.neighbors import NeighborLists
from .copies import NEAR, EmptyWarning, distinct_rows, empty_rows
from .space import FeatureSpace

REACH = 3  # A judgement: a new node looks up so many times the neighbours that it needs.


class Growth(NamedTuple):
    nodes: Integers  # of each new row: an old node if it is a copy, a new one, or -1 if it is empty
    table: Features  # of the new nodes
    lists: NeighborLists  # of all nodes


def grow(space: FeatureSpace, lists: NeighborLists, rows: Features, runtime: Runtime) -> Growth:
    """``lists`` are those of the nodes of ``space``, which must outnumber ``REACH * k``."""
    index, n_old = space.index, len(lists.indices)
    nodes, table = np.full(rows.shape[0], -1), rows[:0]
    if (filled := np.flatnonzero(~empty_rows(rows, index.metric, like=space.table))).size:
        distinct, firsts = np.zeros(filled.size, np.intp), filled[:1]
        # In a narrow table a row of zeros is a point like any other, and all may be that one.
        if rows[filled].max() or rows[filled].min():
            with silenced(EmptyWarning):
                copies = distinct_rows(rows[filled], index.k, index.metric, runtime)
            distinct, firsts = copies.nodes, filled[copies.firsts]
        nearest = replace(index, k=REACH * index.k).query(space.table, rows[firsts], runtime)
        is_new = nearest.distances[:, 0] > NEAR * nearest.distances[:, index.k - 1]
        numbers = np.where(is_new, n_old + np.cumsum(is_new) - 1, nearest.indices[:, 0])
        nodes[filled], table = np.append(numbers, -1)[distinct], rows[firsts[is_new]]
        nearest = NeighborLists(nearest.indices[is_new], nearest.distances[is_new])
        lists = _with_new_nodes(lists, nearest, _among_themselves(table, space, runtime))
    return Growth(nodes, table, lists)


def _among_themselves(table: Features, space: FeatureSpace, runtime: Runtime) -> NeighborLists:
    if (n := table.shape[0]) < 2:
        return NeighborLists(np.zeros((n, 0), np.intp), np.zeros((n, 0)))
    return replace(space.index, k=min(space.index.k, n - 1)).neighbors(table, runtime)


def _with_new_nodes(
    old: NeighborLists, to_old: NeighborLists, to_new: NeighborLists
) -> NeighborLists:
    n_old, k = old.indices.shape
    candidates = np.c_[to_old.indices, n_old + to_new.indices]
    own = _nearest(candidates, np.c_[to_old.distances, to_new.distances], k)
    indices, distances = np.r_[old.indices, own.indices], np.r_[old.distances, own.distances]

    comers, slots = np.nonzero(to_old.distances < old.distances[to_old.indices, -1])
    hosts, lengths = to_old.indices[comers, slots], to_old.distances[comers, slots]
    changed = np.unique(hosts)
    # Each changed list is sorted again with its newcomers, and cut to its first k entries.
    hosts, lengths = np.r_[np.repeat(changed, k), hosts], np.r_[distances[changed].ravel(), lengths]
    guests, order = np.r_[indices[changed].ravel(), n_old + comers], np.lexsort((lengths, hosts))
    kept = order[np.searchsorted(hosts[order], changed)[:, None] + np.arange(k)]
    indices[changed], distances[changed] = guests[kept], lengths[kept]
    return NeighborLists(indices, distances)


def _nearest(indices: Integers, distances: Floats, k: int) -> NeighborLists:
    order = np.argsort(distances, axis=1, kind="stable")[:, :k]
    return NeighborLists(
        np.take_along_axis(indices, order, 1), np.take_along_axis(distances, order, 1)
    )
