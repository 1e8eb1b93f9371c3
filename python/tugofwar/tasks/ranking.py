"""How like some positives each row is, with no negatives to learn from.

There are two sources: PageRank from the positives, which suits classes that are clusters, and the
cosine to their mean, which suits those that are not. They are mixed by how high each mixture ranks
a positive that was hidden.
"""

import numpy as np
import pandas as pd
from scipy.special import softmax
from sklearn.preprocessing import normalize

from .._base.arguments import Floats, Integers, Singles
from .._base.runtime import serial_blas
from .._base.series import chebyshev
from ..auto.views import Views
from ..graph.prepared import PreparedGraph
from ..methods.arrays import evenly
from .data import GraphData
from .new_rows.induction import Induction
from .new_rows.outputs import Columns, Ranks
from .result import Result
from .targets import copies

CLASSES = 50  # what is looked for is taken to be one of about so many classes
PAGERANK = chebyshev(lambda x: 0.01 / (1 - 0.99 * x), 200, 1e-6)  # walks of a hundred steps
HUBS = 0.15  # a node gains this power of its degree, except in a network without features
FLOOR = 0.05  # of the mean PageRank, below which a rank says little
SHRINKAGE, WHITENED = 4.0, 0.7  # of the whitening, and what the whitened cosine weighs
FOLDS, SAMPLE = 16, 20_000  # of the positives, and rows that a hidden positive is ranked among
SHARES = np.array([0, 0.1, 0.25, 0.5, 0.75, 0.9, 1])  # of PageRank, in the mixtures that are tried
DISTRUST = 8.0  # of PageRank, in log odds, where linked nodes have unlike features
TOP = 5  # ranks that are about as good as the first


class Ranking(Result):
    """The positives get the largest score, and rows that nothing ties to them the least."""

    output = Ranks()

    def __init__(self, data: GraphData, positives: Integers) -> None:
        distinct, is_given = data.distinct, np.zeros(data.distinct.nodes.size, bool)
        is_given[positives] = True
        self.targets, self._views = positives, data.views(CLASSES)
        nodes = np.unique(distinct.nodes[copies.labeled_rows(is_given, distinct)])
        scores, components = _likeness(self._views, nodes), self._views.graph.component
        reached = np.isin(components, components[nodes]) | (self._views.points is not None)
        scores[nodes], scores[~reached] = scores.max() + 1, scores.min() - 1
        super().__init__(data, reached, is_given)
        self._scores = scores
        self.answers = np.where(is_given, scores.max(), distinct.expand(scores, scores.min() - 1))

    def columns(self) -> Columns:
        scores = pd.Series(self.answers)
        ranks = scores[self.status == "predicted"].rank(method="first", ascending=False)
        return {
            "score": scores,
            "rank": ranks.astype(int).astype(str).reindex(scores.index, fill_value=""),
        }

    def _make_induction(self) -> Induction:
        return Induction.of_means(
            self._views, self.data.domain.space, self.reached_nodes, self._scores
        )

    def warn(self) -> None:
        """Unreachable rows come last, which is where they belong."""


@serial_blas()
def _likeness(views: Views, positives: Integers) -> Floats:
    """In standard deviations from the mean node."""
    folds = np.arange(positives.size) % FOLDS
    sources = np.zeros((views.graph.n_nodes, folds.max() + 1))
    sources[positives, folds] = 1.0
    walks = _pagerank(
        views.graph, sources, HUBS * (views.kind != "links" or views.is_neighbor_graph)
    )
    by_walks = _standardized(_logs(walks.sum(axis=1, keepdims=True)))[:, 0]
    if views.points is None:
        return by_walks
    cosines, share = _cosines(views, sources), 0.5
    if positives.size > 1:
        others = _logs(walks.sum(axis=1, keepdims=True) - walks)
        hidden = _standardized(others), _standardized(cosines.sum(axis=1, keepdims=True) - cosines)
        share = _share(*hidden, positives, folds, DISTRUST * (views.kind == "apart"))
    return share * by_walks + (1 - share) * _standardized(cosines.sum(axis=1))


def _pagerank(graph: PreparedGraph, sources: Floats, hubs: float) -> Floats:
    """PageRank divided by the degree. A positive with more links counts somewhat more."""
    degrees = np.maximum(graph.degrees, 1e-12)[:, None]
    ranks = graph.diffuse(sources * np.sqrt((degrees > 1e-12) / degrees), PAGERANK)
    # A walk never leaves a small part, and would put it far above all else.
    volumes = np.bincount(graph.component, degrees[:, 0])[graph.component]
    ranks *= (volumes / (volumes + min(volumes.max(), 100 * degrees.mean())))[:, None]
    return np.maximum(ranks, 0.0) * degrees**hubs


def _logs(ranks: Floats) -> Floats:
    return np.log(np.maximum(ranks, 0.0) + FLOOR * ranks.mean(axis=0) + 1e-300)


def _cosines(views: Views, sources: Floats) -> Floats:
    points = views.points if views.smoothed is None else views.smoothed
    assert points is not None
    points = points - points.mean(axis=0)
    sample = points[evenly(len(points), SAMPLE)]
    spectrum, axes = np.linalg.eigh(sample.T @ sample)
    whitened = points @ (axes / np.sqrt(spectrum + SHRINKAGE * spectrum.mean() + 1e-30))

    def summed(table: Singles) -> Singles:
        return table @ (table.T @ sources.astype(np.float32))

    cosines = summed(normalize(points)) + WHITENED**2 * summed(normalize(whitened))
    return (cosines if views.smoothed is None else views.graph.heat(cosines, 1.5)).astype(
        np.float64
    )


def _standardized(scores: Floats) -> Floats:
    return (scores - scores.mean(axis=0)) / (scores.std(axis=0) + 1e-9)


def _share(
    walks: Floats, cosines: Floats, positives: Integers, folds: Integers, distrust: float
) -> float:
    """The share of PageRank. Each column is what a source says without a fold of positives."""
    rows, merits = evenly(len(walks), SAMPLE), []
    for share in SHARES:
        scores = share * walks + (1 - share) * cosines
        ordered, hidden = np.sort(scores[rows], axis=0), scores[positives, folds]
        below = [np.searchsorted(ordered[:, k], hidden[folds == k]) for k in range(walks.shape[1])]
        merits.append(-np.log(rows.size - np.concatenate(below) + TOP).sum())
    return float(softmax(np.array(merits) - distrust * SHARES) @ SHARES)
