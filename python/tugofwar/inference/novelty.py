"""How likely each row is to belong to none of the labelled classes.

A row is familiar if it is near the mean of some class's labels, which exposes lone strangers, and
if walks from it meet labels often, which exposes whole clusters that have none. The labels, each
judged without itself, show how familiar the rows of known classes are.
"""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from scipy.special import expit, logit, ndtri
from sklearn.preprocessing import normalize

from .._base.arguments import Floats, Integers, Singles
from .._base.runtime import Runtime, serial_blas
from .._base.series import chebyshev
from ..graph.coarse import coarsened
from ..methods.problem import Problem
from ..methods.sources.tables import BLOCK, evenly, label_means
from ..methods.sources.views import MANY_AXES, Views
from .extension import gaps
from .induction import Induced

# A label's spike sets the error of the series, and on a coarse graph that spike is far lower.
PAGERANK, COARSE_PAGERANK = (
    chebyshev(lambda x: 0.01 / (1 - 0.99 * x), 120, error) for error in (1e-5, 1e-3)
)
RANK_WEIGHT = 1.25  # of the log of the PageRank, against one standard deviation of nearness
FOLDS = 7
SHIFT = 2.5  # by how many standard deviations a stranger is taken to be less familiar
USUAL, WORTH = 0.02, 10  # the share of strangers, and the labels that all such guesses are worth
SAMPLE = 4096  # rows that show how familiar all rows are


class Novelty:
    def __init__(self, views: Views, problem: Problem) -> None:
        self.problem, sample = problem, evenly(problem.graph.n_nodes, SAMPLE)
        spare = np.flatnonzero(np.bincount(problem.codes)[problem.codes] > 1)
        # Links between unlike rows say little of which rows are alike.
        weight = RANK_WEIGHT * (0.3 if views.kind == "apart" else 1.0)
        self._ranks, known = (weight * own for own in _log_ranks(views, problem, spare))
        self._points = points = views.points if views.smoothed is None else views.smoothed
        self._nearness, familiar, self._is_smoothed = None, self._ranks[sample], False
        if points is not None:
            self._nearness, of_sample = Nearness.fit(points, problem, sample)
            self._is_smoothed, familiar = views.smoothed is not None, familiar + of_sample
            known = known + self._nearness.of_labels(points, problem, spare)
        middle, variance, share = np.median(familiar), _deviation(familiar) ** 2, USUAL
        if spare.size:
            trust = spare.size / (spare.size + WORTH)
            middle += trust * (np.median(known) - middle)
            variance += trust * (known.var() - variance)
            # Half of the known classes' rows are above the middle, and hardly any stranger is.
            share = max(USUAL, 1 - 2 * np.mean(familiar >= middle) - spare.size**-0.5)
        self._slope = -SHIFT / np.sqrt(variance + 0.01)
        self._intercept = logit(min(share, 0.9)) - self._slope * middle - SHIFT**2 / 2

    def odds(self, nodes: Integers) -> Floats:
        """As logarithms. Nodes that no label reaches get at least even odds."""
        familiar = self._ranks[nodes]
        if self._nearness is not None and self._points is not None:
            familiar = familiar + self._nearness.of(self._points, nodes, self.problem.runtime)
        odds = self._intercept + self._slope * familiar
        return np.where(self.problem.reachable[nodes], odds, np.maximum(odds, 0.0))

    def of_new_rows(self) -> "Strangeness":
        if self._nearness is None or self._is_smoothed:  # which needs links
            return Strangeness(self.odds(np.arange(self._ranks.size)), None)
        nearness = replace(self._nearness, weights=self._slope * self._nearness.weights)
        odds, graph = self._intercept + self._slope * self._ranks, self.problem.graph
        if self.problem.space is None or self._points is None:
            return Strangeness(odds, nearness)
        sample = evenly(graph.n_nodes, SAMPLE)
        usual = gaps(self._points[sample], normalize(graph.matrix[sample], "l1"), self._points)
        return Strangeness(odds, nearness, (float(np.median(usual)), float(usual.std() + 1e-9)))


def _deviation(values: Floats) -> Floats:
    """The standard deviation along the last axis, judged from the middle half of the values."""
    return np.median(np.abs(values - np.median(values, -1, keepdims=True)), -1) / ndtri(0.75)


def _log_ranks(views: Views, problem: Problem, spare: Integers) -> tuple[Floats, Floats]:
    """Of all nodes, and of the ``spare`` labels while their fold is left out."""
    graph, nodes = views.graph, problem.nodes
    fold = np.arange(spare.size) % FOLDS
    relative = np.maximum(graph.degrees[nodes] / (graph.degrees.mean() or 1.0), 0.05)
    strengths = np.tile(1 / relative[:, None], FOLDS + 1)
    hidden = spare[np.argsort(problem.codes[spare], kind="stable")]
    strengths[hidden, fold] = 0.0
    strengths *= graph.n_nodes / strengths.sum(axis=0)
    groups, series = np.arange(graph.n_nodes), PAGERANK
    # These walks are long, so they lose little on a coarse graph that has room for the labels.
    coarse = graph.derived(coarsened) if views.is_nearest else None
    if coarse is not None and coarse.has_room_for(nodes.size):
        groups, series = coarse.groups, COARSE_PAGERANK
        shares = graph.degrees[nodes] / np.maximum(coarse.degrees[groups[nodes]], 1e-300)
        graph, strengths = coarse, strengths * shares[:, None]
    sources = np.zeros((graph.n_nodes, FOLDS + 1), np.float32)
    np.add.at(sources, groups[nodes], strengths)
    ranks = np.log(np.maximum(graph.diffuse(sources, series), 0) + 0.01, dtype=np.float64)
    return ranks[groups, -1], ranks[groups[nodes[hidden]], fold][np.argsort(hidden)]


@dataclass(frozen=True)
class Nearness:
    """To the nearest class mean, by distance and by cosine."""

    means: Singles
    weights: Floats

    @classmethod
    def fit(cls, points: Singles, problem: Problem, sample: Integers) -> tuple[Self, Floats]:
        """In standard deviations of the ``sample``, whose own nearness comes second."""
        means = label_means(points, problem).astype(np.float32)
        measures = _best(means, points, sample, problem.runtime)
        weights = np.array([0.5, 0.5] if points.shape[1] >= MANY_AXES else [1.0, 0.0])
        weights /= _deviation(measures) + 0.01 * measures.std() + 1e-9
        return cls(means, weights), weights @ measures

    def of(self, points: Singles, rows: Integers, runtime: Runtime) -> Floats:
        return self.weights @ _best(self.means, points, rows, runtime)

    def of_labels(self, points: Singles, problem: Problem, places: Integers) -> Floats:
        """Each is left out of its own class's mean."""
        nodes, codes = problem.nodes[places], problem.codes[places]
        own, counts = points[nodes], np.bincount(problem.codes)
        without = self.means[codes] + (self.means[codes] - own) / (counts[codes, None] - 1)
        lengths = np.linalg.norm(own, axis=1) * np.linalg.norm(without, axis=1) + 1e-12
        to_own = [-np.linalg.norm(own - without, axis=1), np.sum(own * without, axis=1) / lengths]
        to_others = _best(self.means, points, nodes, problem.runtime, codes)
        return self.weights @ np.maximum(to_others, to_own)


@serial_blas()
def _best(
    means: Singles,
    points: Singles,
    nodes: Integers,
    runtime: Runtime,
    barred: Integers | None = None,
) -> Floats:
    """Minus the least distance to a mean, and the largest cosine, as two rows."""
    squares = np.einsum("ij,ij->i", means, means)[:, None]

    def best(rows: slice) -> Floats:
        block = points[nodes[rows]]
        products, own = means @ block.T, np.einsum("ij,ij->i", block, block)
        if barred is not None:
            products[barred[rows], np.arange(own.size)] = -np.inf
        gaps = np.sqrt(np.maximum((squares - 2 * products).min(axis=0) + own, 0))
        cosines = (products / np.sqrt(squares + 1e-24)).max(axis=0) / np.sqrt(own + 1e-24)
        return np.c_[-gaps, cosines].astype(np.float64)

    return runtime.by_blocks(best, nodes.size, 1 + BLOCK // max(means.shape)).T


@dataclass(frozen=True)
class Strangeness:
    """The novelty of new rows. What the walks say comes from their neighbours."""

    odds: Floats  # of the fitted nodes, less the part of ``nearness``
    nearness: Nearness | None
    # The middle and spread of the fitted rows' gaps to their neighbours. A row that has no like
    # among them borrows walks that are not its own, and only its gap shows that.
    gap: tuple[float, float] | None = None

    def __call__(self, rows: Induced, runtime: Runtime) -> Floats:
        odds = rows.neighbors @ self.odds
        if self.nearness is not None and rows.points is not None:
            odds += self.nearness.of(rows.points, np.arange(odds.size), runtime)
        if self.gap is not None and rows.gaps is not None:
            excess = (rows.gaps - self.gap[0]) / self.gap[1]
            odds += np.maximum(SHIFT * excess - SHIFT**2 / 2, 0.0)
        return np.where(rows.known, expit(odds), 1.0)
