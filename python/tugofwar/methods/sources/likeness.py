"""Weakens the edges of a neighbour graph that run between clusters.

Such an edge joins two rows whose random walks go to different places. Networks do not gain by it,
nor do classes that are smaller than such a walk, so its strength follows the rows per class.
"""

import numpy as np

from ... import _core
from ..._base.series import heat
from ...graph import Graph
from ...graph.prepared import PreparedGraph

STEPS = 10.0  # of the walks
SMALL, LARGE = 200, 800  # rows per class
FLOOR = 1e-3


def largeness(n_rows: int, n_classes: int) -> float:
    """From 0 for classes that a short walk crosses, to 1 for classes that hold many such walks."""
    return float(np.interp(np.log(n_rows / n_classes), np.log([SMALL, LARGE]), [0, 1]))


def by_likeness(graph: PreparedGraph, n_classes: int, seed: int) -> PreparedGraph:
    strength = largeness(graph.n_nodes, n_classes)
    if not strength or not graph.n_edges:
        return graph
    params = heat(STEPS, 1e-2), strength, FLOOR, seed
    core = _core.by_likeness(graph.original._core, params, graph.runner)
    weakened = PreparedGraph(Graph._wrap(core), graph.n_jobs)
    weakened.component = graph.component
    return weakened
