"""A large graph with its nodes merged into groups, for work that only steers a result."""

from typing import Any

import numpy as np

from .._base.arguments import Floats, Integers
from .graph import Graph
from .prepared import PreparedGraph

LARGE = 30_000  # nodes. A smaller graph is quick as it is.
LEAST, PER_LABEL = 2000, 10  # groups
MAX_EDGES = 0.4  # the share of the edges above which merging saves too little


class CoarseGraph(PreparedGraph):
    """Its walks keep the pace of the fine graph's, by often staying within a group."""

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
        """Whether few of so many labels would share a group."""
        return self.n_nodes >= PER_LABEL * n_labels

    def __reduce__(self) -> tuple[Any, ...]:
        raise TypeError("a coarse graph is made again on use, and not stored")


def coarsened(graph: PreparedGraph, apart: Integers | None = None) -> CoarseGraph | None:
    """None if it would not pay. Each node in ``apart`` is a group of its own."""
    if graph.n_nodes < LARGE:
        return None
    apart = np.empty(0, np.intp) if apart is None else apart
    groups = graph.original._core.groups(max(LEAST, PER_LABEL * apart.size), graph.runner)
    if (count := int(groups.max()) + 1) > graph.n_nodes / 2:
        return None
    groups[apart] = count + np.arange(apart.size)
    coarse = CoarseGraph(graph, (np.cumsum(np.bincount(groups) > 0) - 1)[groups])
    return coarse if coarse.n_edges <= MAX_EDGES * graph.n_edges else None
