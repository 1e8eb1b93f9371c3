"""A large graph with its nodes merged into groups, for work that needs only a rough answer."""

from typing import Any

import numpy as np

from .._base.arguments import Floats, Integers
from .graph import Graph
from .prepared import PreparedGraph

# These are judgements.
LARGE = 30_000  # A graph of fewer nodes is quick enough as it is.
MIN_GROUPS, GROUPS_PER_LABEL = 2000, 10
MAX_EDGE_SHARE = 0.4  # If more of the edges remain, merging saves too little time.


class CoarseGraph(PreparedGraph):
    """A walk here often stays in its group, so that it spreads as fast as on the fine graph."""

    def __init__(self, fine: PreparedGraph, groups: Integers) -> None:
        core = fine.original._core.merged(groups.astype(np.uint32), fine.runner)
        super().__init__(Graph._wrap(core), fine.n_jobs)
        self.groups, self.n_rows = groups, fine.n_rows
        self.members = np.empty(self.n_nodes, np.intp)  # one node of each group
        self.members[groups] = np.arange(groups.size)
        leaving = self.degrees * self.unit
        self.degrees = np.bincount(groups, fine.degrees).astype(np.float64)
        self.rates = np.minimum(leaving / np.maximum(self.degrees, 1e-300), 1.0)
        self.sizes: Floats = np.bincount(groups).astype(np.float64)

    def has_room_for(self, n_labels: int) -> bool:
        """Whether there are enough groups that labels would seldom share one."""
        return self.n_nodes >= GROUPS_PER_LABEL * n_labels

    def __reduce__(self) -> tuple[Any, ...]:
        raise TypeError("a coarse graph is made again on use, and not stored")


def coarsened(graph: PreparedGraph, apart: Integers | None = None) -> CoarseGraph | None:
    """The coarse graph, or None if it saves little time. Nodes in ``apart`` are not merged."""
    if graph.n_nodes < LARGE:
        return None
    apart = np.empty(0, np.intp) if apart is None else apart
    groups = graph.original._core.groups(
        max(MIN_GROUPS, GROUPS_PER_LABEL * apart.size), graph.runner
    )
    if (count := int(groups.max()) + 1) > graph.n_nodes / 2:
        return None
    groups[apart] = count + np.arange(apart.size)
    coarse = CoarseGraph(graph, (np.cumsum(np.bincount(groups) > 0) - 1)[groups])
    return coarse if coarse.n_edges <= MAX_EDGE_SHARE * graph.n_edges else None
