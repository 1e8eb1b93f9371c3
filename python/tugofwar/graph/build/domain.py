"""The graph that a learner solves on, and how its nodes stand for the user's rows.

Copies of a row share a node. So do groups of rows that are almost one row, such as a text that was
sent many times with small changes. These fill each other's lists of neighbours, so that labels
hardly reach them. Either their lists lead nowhere else, or the distances jump where the group ends.
A tight class looks the same, and must keep its rows. So groups are merged only where they far
outnumber the classes, and where the labels within them agree.
"""

from dataclasses import dataclass, replace
from typing import Any, Self, TypeAlias

import numpy as np

from ..._base.arguments import Floats, Integers
from ..._base.runtime import Runtime
from ..convert.matrices import Features
from ..graph import Graph
from ..ids import Ids
from ..search.neighbors import Index, NeighborLists, connected_groups, paired_distances, query
from .builders import indexed_graph
from .copies import DistinctRows, distinct_rows
from .precomputed import Distances, Similarities
from .space import FeatureSpace

Space: TypeAlias = FeatureSpace | Similarities | Distances

# These were chosen on digits and Banking77 with copies added, and checked not to merge rows of the
# tables of the benchmarks, or of uniform points in one to three dimensions.
JUMP = 2.0  # The distances in a list rise by this factor where its group ends.
MIN_GROUP = 4  # Smaller groups leave room in a list, and often arise by chance.
MIN_JUMP_SHARE = 0.35  # Groups are looked for if this share of the lists has a jump.
MIN_MERGED_SHARE = 0.15  # Merging must remove this share of the rows to be worthwhile.
NODES_PER_CLASS, MIN_NODES = 3, 30  # At least so many nodes must remain.
# The largest radius of a group, as a share of the distance to the k-th other group. It is larger
# for a round cloud of noise, whose radius is within JUMP of the distance between its neighbours.
ROUND_RADIUS, ANY_RADIUS = 0.8, 0.25
SAMPLE_ROWS, SAMPLE_GROUPS = 2000, 256


@dataclass(frozen=True)
class Domain:
    graph: Graph  # with a node for each distinct row
    row_graph: Graph  # with a node for each row
    distinct: DistinctRows
    space: Space | None  # what places new rows among the nodes
    ids: Ids | None  # of the rows

    @classmethod
    def of(cls, graph: Graph, distinct: DistinctRows, space: Space | None, ids: Ids | None) -> Self:
        return cls(graph, distinct.expand_graph(graph), distinct, space, ids)


def domain_of_features(
    space: FeatureSpace, ids: Ids | None, codes: Integers | None, runtime: Runtime, device: Any
) -> tuple[Domain, NeighborLists]:
    """The graph of nearest neighbours, in which copies and near copies of a row share a node.

    ``space`` holds all rows, copies included. ``codes`` holds their classes, or -1 if unknown.
    """
    table, index = space.table, space.index
    distinct = distinct_rows(table, index.k, index.metric, runtime)
    nodes = distinct.select(table)
    graph, lists = indexed_graph(nodes, index, space.kernel, runtime, device)
    node_codes = np.full(distinct.firsts.size + 1, -1)  # Empty rows, at node -1, use the last.
    if codes is not None:
        node_codes[distinct.nodes[codes >= 0]] = codes[codes >= 0]
    leaders = _group_leaders(nodes, index, lists, graph, node_codes[:-1], runtime)
    if leaders is not None:
        distinct, index = distinct.merged(leaders), replace(index)
        nodes = distinct.select(table)
        graph, lists = indexed_graph(nodes, index, space.kernel, runtime, device)
    return Domain.of(graph, distinct, replace(space, table=nodes, index=index), ids), lists


def _group_leaders(
    table: Features,
    index: Index,
    lists: NeighborLists,
    graph: Graph,
    codes: Integers,
    runtime: Runtime,
) -> Integers | None:
    """For each row the first row of its group, or None if no rows should be merged."""
    n, k = lists.distances.shape
    min_nodes = max(MIN_NODES, NODES_PER_CLASS * (codes.max() + 1))
    if n <= min_nodes:
        return None
    sizes = np.bincount(graph.components(n_jobs=runtime.n_jobs))
    has_islands = sizes.size > k and n - sizes.max() > MIN_MERGED_SHARE * n
    has_jumps = (
        np.mean(_group_ends(lists.distances[:: 1 + n // SAMPLE_ROWS]) < k - 1) > MIN_JUMP_SHARE
    )
    leaders = rows = np.arange(n)
    passes = [np.full(n, k - 1)] if has_islands else []
    for ends in passes + ([_group_ends(lists.distances)] if has_jumps else []):
        new_leaders = _tight_groups(table, index, lists, ends, runtime)
        is_merged = np.bincount(leaders, minlength=n)[leaders] > 1
        leaders = np.where(is_merged | is_merged[new_leaders], leaders, new_leaders)
    n_nodes = np.count_nonzero(leaders == rows)
    if (
        n_nodes < min_nodes
        or n_nodes > (1 - MIN_MERGED_SHARE) * n
        or _labels_differ(leaders, codes)
    ):
        return None
    return leaders


def _group_ends(distances: Floats) -> Integers:
    """In each list, the place before its largest jump, or else the last place."""
    first, last = MIN_GROUP - 2, distances.shape[1] - 1
    if last <= first:
        return np.full(len(distances), last)
    with np.errstate(divide="ignore", invalid="ignore"):
        rises = np.nan_to_num(distances[:, first + 1 :] / distances[:, first:-1])
    return np.where(rises.max(axis=1) > JUMP, first + rises.argmax(axis=1), last)


def _tight_groups(
    table: Features, index: Index, lists: NeighborLists, ends: Integers, runtime: Runtime
) -> Integers:
    """The first row of each row's group. A row joins those in its list up to place ``ends``."""
    n, k = lists.distances.shape
    rows = np.arange(n)
    extents = lists.distances[rows, ends]
    # A row that stands alone may have a group as its neighbours, but is no part of it.
    is_inside = (np.arange(k) <= ends[:, None]) & (
        extents[:, None] <= JUMP * extents[lists.indices]
    )
    group, firsts = connected_groups(np.nonzero(is_inside)[0], lists.indices[is_inside], n)
    sizes = np.bincount(group)
    if firsts.size <= k or not (grouped := firsts[sizes >= MIN_GROUP]).size:
        return rows
    sample = grouped[:: 1 + grouped.size // SAMPLE_GROUPS]
    to_others = query(table[firsts], table[sample], k + 1, index.metric, runtime.silent).distances
    spacing, radii = np.median(to_others[:, -1]), np.zeros(firsts.size)
    np.maximum.at(radii, group, paired_distances(table, table, firsts[group], index.metric))
    is_round = radii <= JUMP * np.bincount(group, extents) / sizes
    max_radii = spacing * np.where(is_round, ROUND_RADIUS, ANY_RADIUS)
    is_tight = (sizes >= MIN_GROUP) & (radii <= max_radii)
    return np.where(is_tight[group], firsts[group], rows)


def _labels_differ(leaders: Integers, codes: Integers) -> bool:
    """Whether over a quarter of the repeated labels in groups disagree: too many for mistakes."""
    labelled = np.flatnonzero(codes >= 0)
    n_groups = np.unique(leaders[labelled]).size
    n_pairs = len(np.unique(np.c_[leaders[labelled], codes[labelled]], axis=0))
    return n_pairs - n_groups > (labelled.size - n_groups) / 4
