"""The large parts of a session's file, which hold its encoded rows and their graph.

The part "material" has the rows as they were last written whole. An add leaves it as it is, so that
it takes time for the new rows only. It writes their features as a further part, and the rest anew
as "growth" and "neighbors". The weights then follow from those lists of neighbours.
"""

import sqlite3
from dataclasses import dataclass, replace
from functools import cached_property
from typing import IO

import numpy as np
import scipy.sparse as sp

from .._base.arguments import Flags
from .._base.runtime import Runtime
from ..auto.views import NodeFeatures
from ..graph import Graph
from ..graph.arcs import Arcs
from ..graph.build.builders import graph_of_lists
from ..graph.build.copies import DistinctRows
from ..graph.build.domain import Domain
from ..graph.build.space import FeatureSpace
from ..graph.convert.matrices import Features, stacked
from ..graph.ids import Ids
from ..graph.search.neighbors import NeighborLists
from ..tasks.data import GraphData
from ..tasks.new_rows.predictor import Intake
from ..tasks.targets.guesses import RawGuesses
from ..tasks.targets.hints import Names
from .archive import ArchiveFormat
from .models import MODEL
from .sessions import VERSION, Parts, SessionFile, open_part, part_names

ADDED = "added features"  # and then the revision, which puts them in order


@dataclass(frozen=True)
class SessionHints:
    names: Names | None  # the classes that the session starts with
    guesses: RawGuesses | None


@dataclass(frozen=True)
class SessionData:
    """The encoded rows and their graph, from which every fit starts. The fields are stored."""

    ids: Ids
    weights: sp.csr_array  # of the graph, which has a node for each distinct row
    distinct: DistinctRows
    space: FeatureSpace | None  # None if the graph was given
    node_features: tuple[Features, Flags] | None  # beside a given graph, and which nodes have any
    intake: Intake  # how an exported model encodes new rows
    seed: int
    arcs: Arcs | None = None  # the direction of given links
    hints: SessionHints = SessionHints(None, None)

    @cached_property
    def domain(self) -> Domain:
        graph = Graph._wrap(Graph(self.weights)._core, None, self.arcs)
        return Domain.of(graph, self.distinct, self.space, self.ids)

    def graph_data(self, runtime: Runtime) -> GraphData:
        features = self.node_features and NodeFeatures(*self.node_features)
        return GraphData(self.domain, features, self.intake.recipe, self.seed, runtime)

    @property
    def features(self) -> Features | None:
        """A table with a row for each node, or None if the session has only links."""
        return self.space.table if self.space else self.node_features and self.node_features[0]


RECORDS = {**MODEL.records, "material": SessionData, "session hints": SessionHints}
RECORDS |= {"names": Names, "raw guesses": RawGuesses}
SESSION = ArchiveFormat("tugofwar session", VERSION, RECORDS, MODEL.upgrades)


def read_data(database: sqlite3.Connection, runtime: Runtime) -> SessionData:
    data: SessionData = SESSION.read(open_part(database, "material"))
    if not (added := part_names(database, ADDED)):
        return data
    assert data.space is not None
    tables = [data.space.table, *(SESSION.read(open_part(database, name)) for name in added)]
    grown = SESSION.read(open_part(database, "growth"))
    space = replace(grown.space, table=stacked(tables))
    rule = space.index.k, space.metric, space.kernel, False
    graph = graph_of_lists(_lists(open_part(database, "neighbors")), None, rule, runtime)
    return replace(grown, space=space, weights=graph.to_scipy())


def read_lists(file: SessionFile) -> NeighborLists | None:
    """Each node's nearest neighbours. Sessions before format 3 lack them."""
    return file.read_part("neighbors", _lists) if file.has_part("neighbors") else None


def _lists(part: IO[bytes]) -> NeighborLists:
    indices, distances = SESSION.read(part)
    return NeighborLists(indices.astype(np.intp), distances)


def whole_parts(data: SessionData, lists: NeighborLists | None) -> Parts:
    return {"material": SESSION.dumps(data), "growth": None, ADDED: None} | _list_parts(lists)


def growth_parts(data: SessionData, lists: NeighborLists, revision: int) -> Parts:
    """The table of ``data.space`` holds only the new nodes. The weights are not stored."""
    assert data.space is not None
    bare = replace(data, space=replace(data.space, table=data.space.table[:0]))
    bare = replace(bare, weights=sp.csr_array((0, 0)))
    added = {f"{ADDED} {revision:09}": SESSION.dumps(data.space.table)}
    return {"growth": SESSION.dumps(bare), **added} | _list_parts(lists)


def _list_parts(lists: NeighborLists | None) -> Parts:
    arrays = lists and [lists.indices.astype(np.uint32), lists.distances]
    return {"neighbors": SESSION.dumps(arrays) if arrays else None}
