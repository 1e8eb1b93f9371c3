"""The tasks that need no classes, as plain functions."""

import numpy as np
from numpy.typing import ArrayLike

from .._base import arguments
from .._base.arguments import Floats, Integers, Seed
from .._base.docstrings import documented, documented_like
from ..graph.convert.matrices import Matrix
from ..tasks.clustering import Clustering, check_n_clusters
from ..tasks.ranking import Ranking
from ..tasks.suggestions import typical_rows
from .auto import AutoClassifier


def _reader(
    n_neighbors: int, metric: str, seed: Seed, n_jobs: int | None, progress: bool
) -> AutoClassifier:
    """The functions take their data, and build its graph, just as the default classifier does."""
    seed = arguments.seed("seed", seed)
    return AutoClassifier(
        n_neighbors=n_neighbors, metric=metric, random_state=seed, n_jobs=n_jobs, progress=progress
    )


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
    arguments.count("n", n, least=0)
    reader = _reader(n_neighbors, metric, seed, n_jobs, progress)
    inputs = reader._inputs(data, graph=graph)
    return typical_rows(reader._graph_options().build(inputs), n)


@documented_like(representatives)
def rank(
    data: Matrix,
    positives: ArrayLike,
    *,
    graph: Matrix = None,
    n_neighbors: int = 10,
    metric: str = "euclidean",
    seed: Seed = 0,
    n_jobs: int | None = None,
    progress: bool = False,
) -> Floats:
    """Finds more rows like these, with no need for rows that are unlike them.

    Parameters
    ----------
    positives : array-like of int
        The positions of the rows to find more of. ``Graph.index`` finds them from ids.

    Returns
    -------
    ndarray of shape (n,)
        A score for every row, the larger the more alike. It is no chance. The positives have the
        largest. Empty rows, and nodes with no features and no path to a positive, have the least.

    Examples
    --------
    >>> scores = rank([[0], [1], [2], [20], [21], [22]], [4], n_neighbors=2)
    >>> sorted(scores.argsort()[3:].tolist())
    [3, 4, 5]
    """
    reader = _reader(n_neighbors, metric, seed, n_jobs, progress)
    inputs = reader._inputs(data, graph=graph)
    rows = arguments.positions("positives", positives, inputs.n_rows).astype(np.intp)
    if not rows.size:
        raise ValueError("positives is empty. Give the position of at least one row.")
    return Ranking(reader._graph_options().build(inputs), rows).answers


@documented_like(representatives)
def cluster(
    data: Matrix,
    n_clusters: int,
    *,
    graph: Matrix = None,
    n_neighbors: int = 10,
    metric: str = "euclidean",
    seed: Seed = 0,
    n_jobs: int | None = None,
    progress: bool = False,
) -> Integers:
    """Groups the rows by the graph that a classifier would use, and by their features.

    Parameters
    ----------
    n_clusters : int
        How many groups to make.

    Returns
    -------
    ndarray of int, shape (n,)
        The cluster of every row, from 0 for the largest. It is -1, with a warning, for empty rows
        and for the small parts of a network without features.

    Examples
    --------
    >>> cluster([[0], [1], [2], [20], [21], [22], [23]], 2, n_neighbors=2).tolist()
    [1, 1, 1, 0, 0, 0, 0]
    """
    reader = _reader(n_neighbors, metric, seed, n_jobs, progress)
    inputs = reader._inputs(data, graph=graph)
    n = check_n_clusters(n_clusters, inputs.n_rows)
    result = Clustering(reader._graph_options().build(inputs), n)
    result.warn()
    return result.answers
