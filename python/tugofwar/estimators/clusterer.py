"""Clusters, with no labels."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import scipy.sparse as sp

from .._base import arguments
from .._base.arguments import Integers, Seed
from .._base.docstrings import documented_like
from .._base.messages import Argument, Message, warn
from ..graph.convert.matrices import Matrix
from ..inference.carrying import carried
from ..inference.clusters import clusters
from ..methods.problem import BLANK
from .combining import CombiningEstimator
from .readings import Clusters
from .representatives import representatives

MAX_CLUSTERS = 10_000


@dataclass(kw_only=True, eq=False, repr=False)
class Clusterer(CombiningEstimator):
    def fit(self, X: Matrix, n_clusters: int, *, graph: Matrix = None) -> Self:
        n, data = arguments.count("n_clusters", n_clusters), self._data(X, graph=graph)
        if n > min(data.n_rows, MAX_CLUSTERS):
            raise arguments.refusal("n_clusters", n, f"at most {min(data.n_rows, MAX_CLUSTERS):,}")
        domain, views = self._view(data, n)
        found = clusters(views, min(n, views.graph.n_nodes), self._seed)
        rows = domain.distinct.expand(found, BLANK)
        sizes = np.bincount(rows[rows != BLANK])
        found = np.r_[np.argsort(np.argsort(-sizes, kind="stable")), BLANK][found]
        if (count := np.count_nonzero(sizes)) < n:
            warn(
                Message(
                    f"the rows make only {count:,} clusters, not ", Argument("n_clusters", n), "."
                )
            )
        self._keep_domain(domain, data, placed := found != BLANK, np.zeros(data.n_rows, bool))
        self.transduction_ = domain.distinct.expand(found, BLANK)
        entries = np.ones(placed.sum()), (np.flatnonzero(placed), found[placed])
        members = sp.csr_array(entries, (found.size, n))
        self._keep_result(carried(views, domain.space, placed, members), Clusters())
        return self

    def _warn_of_unreachable(self, domain: object, lost: int) -> None:
        warn(
            f"{lost:,} nodes are in small parts of the graph that no link joins to a cluster, so "
            "they have none. Add features of the nodes to place them."
        )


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
    clusterer = Clusterer(
        n_neighbors=n_neighbors, metric=metric, random_state=seed, n_jobs=n_jobs, progress=progress
    )
    return clusterer.fit(data, n_clusters, graph=graph).transduction_
