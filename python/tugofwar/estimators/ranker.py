"""More rows like some positives."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from .._base import arguments
from .._base.arguments import Floats, Seed
from .._base.docstrings import documented_like
from ..graph.convert.matrices import Matrix
from ..inference.carrying import carried
from ..inference.ranking import likeness
from . import copies
from .combining import CombiningEstimator
from .readings import Ranks
from .representatives import representatives

CLASSES = 50  # What is looked for is taken to be about so small a part of the rows.


@dataclass(kw_only=True, eq=False, repr=False)
class Ranker(CombiningEstimator):
    def fit(self, X: Matrix, positives: ArrayLike, *, graph: Matrix = None) -> Self:
        data = self._data(X, graph=graph)
        given = np.zeros(data.n_rows, bool)
        given[arguments.positions("positives", positives, data.n_rows)] = True
        if not given.any():
            raise ValueError("positives is empty. Give the position of at least one row.")
        domain, views = self._view(data, CLASSES)
        nodes = np.unique(domain.distinct.nodes[copies.labeled_rows(given, domain.distinct)])
        scores, parts = likeness(views, nodes), views.graph.component
        reached = np.isin(parts, parts[nodes]) | (views.points is not None)
        scores[nodes], scores[~reached] = scores.max() + 1, scores.min() - 1
        self._keep_domain(domain, data, reached, given)
        self.transduction_ = np.where(
            given, scores.max(), domain.distinct.expand(scores, scores.min() - 1)
        )
        self._keep_result(carried(views, domain.space, reached, scores), Ranks())
        return self

    def _warn_of_unreachable(self, domain: object, lost: int) -> None:
        """They come last, which is where they belong."""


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
    ranker = Ranker(
        n_neighbors=n_neighbors, metric=metric, random_state=seed, n_jobs=n_jobs, progress=progress
    )
    return ranker.fit(data, positives, graph=graph).transduction_
