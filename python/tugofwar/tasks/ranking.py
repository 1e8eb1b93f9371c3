"""How like some positives each row is, with no negatives to learn from.

There are two sources: PageRank from the positives, which suits classes that are clusters, and the
cosine to their mean, which suits those that are not. They are mixed by how high each mixture ranks
a positive that was hidden. On a table, trees are then mixed in by the same rule.
"""

import numpy as np
import pandas as pd
from scipy.special import softmax

from .._base.arguments import Floats, Integers, Singles
from .._base.runtime import serial_blas
from .._base.series import chebyshev
from ..auto.views import Views
from ..features.tables.vectors import IMAGE_COLUMNS
from ..graph.convert.matrices import normalize
from ..graph.prepared import PreparedGraph
from ..methods.arrays import evenly
from ..validation.folds import fold_numbers
from .data import GraphData
from .forests import LEAST_OTHERS, SLIGHT, ranking_forests, tree_table
from .new_rows.induction import Induction
from .new_rows.outputs import Columns, Ranks
from .new_rows.trees import TreeInduction, Trees
from .result import Result
from .targets import copies

CLASSES = 50  # what is looked for is taken to be one of about so many classes
PAGERANK = chebyshev(lambda x: 0.01 / (1 - 0.99 * x), 200, 1e-6)  # walks of a hundred steps
HUBS = 0.15  # a node gains this power of its degree, except in a network without features
FLOOR = 0.05  # of the mean PageRank, below which a rank says little
SHRINKAGE, WHITENED = 4.0, 0.7  # of the whitening, and what the whitened cosine weighs
FOLDS, SAMPLE = 16, 20_000  # of the positives, and rows that a hidden positive is ranked among
SHARES = np.array([0, 0.1, 0.25, 0.5, 0.75, 0.9, 1])  # of a source, in the mixtures that are tried
DISTRUST = 8.0  # of PageRank, in log odds, where linked nodes have unlike features
# Trees need so many positives, and start with these log odds against them. The odds are worse on
# many columns of one scale, such as pixels, where no single column says much. All were set by hand.
FEW_POSITIVES, DISTRUST_OF_TREES, DISTRUST_ON_VECTORS = 5, 2.0, 8.0
TOP = 5  # ranks that are about as good as the first


class Ranking(Result):
    """The positives get the largest score, and rows that nothing ties to them the least."""

    output = Ranks()

    def __init__(self, data: GraphData, positives: Integers) -> None:
        distinct, is_given = data.distinct, np.zeros(data.distinct.nodes.size, bool)
        is_given[positives] = True
        self.targets, self._views = positives, data.views(CLASSES)
        nodes = np.unique(distinct.nodes[copies.labeled_rows(is_given, distinct)])
        # A lone positive cannot be hidden, and is a fold of its own.
        folds = np.maximum(fold_numbers(np.zeros(nodes.size, np.intp), FOLDS, data.seed), 0)
        components = self._views.graph.component
        scores, hidden = _likeness(self._views, nodes, folds)
        scores, self._trees = _with_trees(data, scores, hidden, nodes, folds)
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
        data, rest = self.data, self._scores
        if self._trees is not None and (table := tree_table(data)) is not None:
            rest = rest - self._trees(table, rest.shape, data.runtime)
        induction = Induction.of_means(self._views, data.domain.space, self.reached_nodes, rest)
        return induction if self._trees is None else TreeInduction.of(induction, self._trees)

    def warn(self) -> None:
        """Unreachable rows come last, which is where they belong."""


@serial_blas()
def _likeness(views: Views, positives: Integers, folds: Integers) -> tuple[Floats, Floats | None]:
    """In standard deviations from the mean node: by all positives, and without each fold.

    The second is None if there was nothing to mix, or no positive to hide.
    """
    sources = np.zeros((views.graph.n_nodes, folds.max() + 1))
    sources[positives, folds] = 1.0
    walks = _pagerank(
        views.graph, sources, HUBS * (views.kind != "links" or views.is_neighbor_graph)
    )
    by_walks = _standardized(_logs(walks.sum(axis=1, keepdims=True)))[:, 0]
    if views.points is None:
        return by_walks, None
    cosines, share, mixed = _cosines(views, sources), 0.5, None
    if positives.size > 1:
        others = _logs(walks.sum(axis=1, keepdims=True) - walks)
        hidden = _standardized(others), _standardized(cosines.sum(axis=1, keepdims=True) - cosines)
        share = _share(*hidden, positives, folds, DISTRUST * (views.kind == "apart"))
        mixed = share * hidden[0] + (1 - share) * hidden[1]
    return share * by_walks + (1 - share) * _standardized(cosines.sum(axis=1)), mixed


def _with_trees(
    data: GraphData, scores: Floats, hidden: Floats | None, positives: Integers, folds: Integers
) -> tuple[Floats, Trees | None]:
    """``scores`` and ``hidden`` are what ``_likeness`` gives."""
    has_enough = FEW_POSITIVES <= positives.size <= scores.size - LEAST_OTHERS
    if hidden is None or not has_enough or (table := tree_table(data)) is None:
        return scores, None
    forests, chances, without = ranking_forests(table, positives, folds, data.seed, data.runtime)
    are_vectors = (
        data.recipe is not None and data.recipe.vectors and table.shape[1] >= IMAGE_COLUMNS
    )
    distrust = DISTRUST_ON_VECTORS if are_vectors else DISTRUST_OF_TREES
    share = _share(_standardized(without), hidden, positives, folds, distrust)
    if share < SLIGHT or not np.ptp(chances):
        return scores, None
    weight = float(share / chances.std() / len(forests))
    trees = Trees(forests, [0] * len(forests), [weight] * len(forests))
    return share * _standardized(chances) + (1 - share) * scores, trees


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
    first: Floats, second: Floats, positives: Integers, folds: Integers, distrust: float
) -> float:
    """The share of the first source. Each column is what one says without a fold of positives."""
    rows, merits = evenly(len(first), SAMPLE), []
    for share in SHARES:
        scores = share * first + (1 - share) * second
        ordered, hidden = np.sort(scores[rows], axis=0), scores[positives, folds]
        below = [np.searchsorted(ordered[:, k], hidden[folds == k]) for k in range(first.shape[1])]
        merits.append(-np.log(rows.size - np.concatenate(below) + TOP).sum())
    return float(softmax(np.array(merits) - distrust * SHARES) @ SHARES)
