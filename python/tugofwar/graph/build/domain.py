"""The graph that a learner solves on, and how its nodes stand for the user's rows."""

from dataclasses import dataclass, replace
from typing import Any, Self, TypeAlias

import numpy as np

from ..._base.arguments import Integers
from ..._base.runtime import Runtime
from ..graph import Graph
from ..ids import Ids
from .builders import indexed_graph
from .copies import DistinctRows, distinct_rows
from .near_copies import near_copy_leaders
from .precomputed import Distances, Similarities
from .space import FeatureSpace

Space: TypeAlias = FeatureSpace | Similarities | Distances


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
) -> Domain:
    """The graph of nearest neighbours, in which copies and near copies of a row share a node.

    ``space`` has a row for each row, and ``codes`` their classes as far as they are known.
    """
    table, index = space.table, space.index
    distinct = distinct_rows(table, index.k, index.metric, runtime)
    nodes = distinct.select(table)
    graph, lists = indexed_graph(nodes, index, space.kernel, runtime, device)
    node_codes = np.full(distinct.firsts.size + 1, -1)  # the last is that of the empty rows
    if codes is not None:
        node_codes[distinct.nodes[codes >= 0]] = codes[codes >= 0]
    leaders = near_copy_leaders(nodes, index, lists, graph, node_codes[:-1], runtime)
    if leaders is not None:
        distinct, index = distinct.merged(leaders), replace(index)
        nodes = distinct.select(table)
        graph = indexed_graph(nodes, index, space.kernel, runtime, device)[0]
    return Domain.of(graph, distinct, replace(space, table=nodes, index=index), ids)
