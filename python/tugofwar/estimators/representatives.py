"""A start from no labels."""

from dataclasses import dataclass

import numpy as np

from .._base import arguments
from .._base.arguments import Integers, Seed
from .._base.docstrings import documented
from .._base.runtime import Runtime
from ..graph.build.domain import Domain
from ..graph.convert.matrices import Matrix
from ..graph.prepared import PreparedGraph
from ..inference.first_labels import first_labels
from ..methods.sources import views
from ..methods.sources.likeness import by_likeness
from .graph_builder import GraphBuilder


@dataclass(kw_only=True, eq=False, repr=False)
class Representatives(GraphBuilder):
    """Builds the graph as a classifier would, with the same options and checks."""

    @property
    def _uses_node_features(self) -> bool:
        return True

    def choose(self, X: Matrix, n: int, graph: Matrix = None) -> Integers:
        n, data = arguments.count("n", n, least=0), self._data(X, graph=graph)
        seed, domain = arguments.seed("seed", self.random_state), self._domain_of(data)
        self.graph_ = domain.row_graph
        if not n:
            return np.empty(0, np.intp)
        return typical_rows(domain, data.node_features, n, seed, self._runtime)


def typical_rows(
    domain: Domain, table: views.Described | None, n: int, seed: int, runtime: Runtime
) -> Integers:
    """``table`` holds features of a given graph's nodes."""
    graph = PreparedGraph(domain.graph, runtime.n_jobs)
    # Someone who asks for n labels expects about half as many classes.
    if domain.space is not None:
        clustered = by_likeness(graph, max(n // 2, 2), seed)
    elif table is None:
        clustered = views.of_links(graph, max(n // 2, 2), seed).graph
    else:
        clustered = graph = views.of_both(graph, table, seed, runtime).graph
    return domain.distinct.firsts[first_labels(clustered, graph.degrees, n, seed)]


@documented
def representatives(
    data: Matrix,
    n: int,
    *,
    graph: Matrix = None,
    n_neighbors: int = 10,
    metric: str = "euclidean",
    seed: Seed = 0,
    n_jobs: int | None = None,
    progress: bool = False,
) -> Integers:
    """The rows to label first: the most typical one of each of ``n`` clusters.

    Ask for about twice as many as you expect classes.

    Parameters
    ----------
    data : table or graph
        Anything that :meth:`AutoClassifier.fit` takes.
    n : int
        How many rows to give. Copies of a row count once, so there may be fewer.
    graph : graph or None
        Links between the rows of a table.
    n_neighbors : int
        How many nearest rows each row of a table without links is joined to.
    metric : {"euclidean", "cosine", "precomputed"}
        The distance between such rows.

    Returns
    -------
    ndarray of int
        Their positions, those of the largest clusters first.

    Examples
    --------
    >>> points = [[0], [1], [2], [3], [4], [20], [21], [22]]
    >>> [int(row > 4) for row in representatives(points, 2, n_neighbors=2)]
    [0, 1]
    """
    chooser = Representatives(
        n_neighbors=n_neighbors, metric=metric, random_state=seed, n_jobs=n_jobs, progress=progress
    )
    return chooser.choose(data, n, graph)
