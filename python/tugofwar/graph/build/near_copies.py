"""Finds groups of rows that are almost one row, such as a text that was sent many times.

The rows of such a group fill each other's lists of neighbours, so that no label reaches them, or
only a weak one. Each group should be one node. It shows in the lists: either they lead nowhere
else, or their distances jump where the group ends.

A tight class looks the same, and must keep its rows. So groups are merged only where they far
outnumber the classes, and where the labels within them agree.
"""

import numpy as np
import scipy.sparse as sp

from ..._base.arguments import Floats, Integers
from ..._base.runtime import Runtime
from ..convert.matrices import Features
from ..graph import Graph
from ..search.neighbors import Index, Lists, paired_distances, query

# These were chosen on digits and Banking77 with copies added, and checked not to merge rows of the
# tables of the benchmarks, or of uniform points in one to three dimensions.
JUMP = 2.0  # the factor by which the distances in a list rise where its group ends
LEAST_SIZE = 4  # smaller groups leave room in a list, and often come up by chance
CROWDED = 0.35  # the share of lists with a jump from which the groups are looked for
LEAST_SHARE = 0.15  # of the rows that must be spare copies, for merging to matter
NODES_PER_CLASS, LEAST_NODES = 3, 30
# A group's radius, over the distance to the k-th other group, if it is a round cloud of noise and
# if it has any shape. A cloud is round if its radius is within JUMP of its rows' neighbours.
ROUND_RADIUS, ANY_RADIUS = 0.8, 0.25
SAMPLE = 2000  # rows


def near_copy_leaders(
    table: Features, index: Index, lists: Lists, graph: Graph, codes: Integers, runtime: Runtime
) -> Integers | None:
    """For each row the first row of its group, or None if no rows should be merged.

    ``codes`` has the class of each row, or a negative number where it has none.
    """
    n, k = lists.distances.shape
    least_nodes = max(LEAST_NODES, NODES_PER_CLASS * (codes.max() + 1))
    if n <= least_nodes:
        return None
    sizes = np.bincount(graph.components(n_jobs=runtime.n_jobs))
    has_islands = sizes.size > k and n - sizes.max() > LEAST_SHARE * n
    is_crowded = np.mean(_group_ends(lists.distances[:: 1 + n // SAMPLE]) < k - 1) > CROWDED
    leaders = rows = np.arange(n)
    passes = [np.full(n, k - 1)] if has_islands else []
    for ends in passes + ([_group_ends(lists.distances)] if is_crowded else []):
        found = _tight_groups(table, index, lists, ends, runtime)
        is_merged = np.bincount(leaders, minlength=n)[leaders] > 1
        leaders = np.where(is_merged | is_merged[found], leaders, found)
    n_nodes = np.count_nonzero(leaders == rows)
    if n_nodes < least_nodes or n_nodes > (1 - LEAST_SHARE) * n or _labels_differ(leaders, codes):
        return None
    return leaders


def _group_ends(distances: Floats) -> Integers:
    """In each list, the place before its largest jump, or else the last place."""
    first, last = LEAST_SIZE - 2, distances.shape[1] - 1
    if last <= first:
        return np.full(len(distances), last)
    with np.errstate(divide="ignore", invalid="ignore"):
        rises = np.nan_to_num(distances[:, first + 1 :] / distances[:, first:-1])
    return np.where(rises.max(axis=1) > JUMP, first + rises.argmax(axis=1), last)


def _tight_groups(
    table: Features, index: Index, lists: Lists, ends: Integers, runtime: Runtime
) -> Integers:
    """The leader of each row. Rows are joined by the places in their lists up to ``ends``."""
    n, k = lists.distances.shape
    rows = np.arange(n)
    reach = lists.distances[rows, ends]
    # A row that stands alone may have a group as its neighbours, but is no part of it.
    is_inside = (np.arange(k) <= ends[:, None]) & (reach[:, None] <= JUMP * reach[lists.indices])
    pairs = np.nonzero(is_inside)[0], lists.indices[is_inside]
    links = sp.coo_array((np.ones(pairs[0].size), pairs), (n, n))
    group = sp.csgraph.connected_components(links, directed=False)[1]
    firsts, sizes = np.unique(group, return_index=True)[1], np.bincount(group)
    if firsts.size <= k or not (grouped := firsts[sizes >= LEAST_SIZE]).size:
        return rows
    sample = grouped[:: 1 + grouped.size // 256]
    apart = query(table[firsts], table[sample], k + 1, index.metric, runtime.silent).distances
    spacing, radii = np.median(apart[:, -1]), np.zeros(firsts.size)
    np.maximum.at(radii, group, paired_distances(table, table, firsts[group], index.metric))
    is_round = radii <= JUMP * np.bincount(group, reach) / sizes
    is_tight = (sizes >= LEAST_SIZE) & (
        radii <= spacing * np.where(is_round, ROUND_RADIUS, ANY_RADIUS)
    )
    return np.where(is_tight[group], firsts[group], rows)


def _labels_differ(leaders: Integers, codes: Integers) -> bool:
    """Whether labelled rows of one group disagree more often than slips would explain."""
    labelled = np.flatnonzero(codes >= 0)
    n_groups = np.unique(leaders[labelled]).size
    n_pairs = len(np.unique(np.c_[leaders[labelled], codes[labelled]], axis=0))
    return n_pairs - n_groups > (labelled.size - n_groups) / 4
