"""How likely each row is to belong to none of the labelled classes.

A row is familiar if it is near the mean of some class's labels, which exposes lone strangers, and
if walks from it meet labels often, which exposes whole clusters that have none. The labels, each
judged without itself, show how familiar the rows of known classes are.
"""

import numpy as np
from scipy.special import logit, ndtri

from .._base.arguments import Floats, Integers, Singles
from .._base.runtime import serial_blas
from .._base.series import chebyshev
from ..graph.coarse import coarsened
from ..methods.problem import Problem
from ..methods.sources.tables import BLOCK, evenly, label_means
from ..methods.sources.views import MANY_AXES, Views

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
        self._nearness, familiar = None, self._ranks[sample]
        if (points := views.points if views.smoothed is None else views.smoothed) is not None:
            self._nearness = Nearness(points, problem, sample)
            familiar = familiar + self._nearness.of_sample
            known = known + self._nearness.of_labels(spare)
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
        familiar = self._ranks[nodes] + (
            0.0 if self._nearness is None else self._nearness.of(nodes)
        )
        odds = self._intercept + self._slope * familiar
        return np.where(self.problem.reachable[nodes], odds, np.maximum(odds, 0.0))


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


class Nearness:
    """To the nearest class mean, in standard deviations of the ``sample``."""

    def __init__(self, points: Singles, problem: Problem, sample: Integers) -> None:
        self.points, self.problem, self.counts = points, problem, np.bincount(problem.codes)
        self.means = label_means(points, problem).astype(np.float32)
        measures = self._best(sample)
        self.weights = np.array([0.5, 0.5] if points.shape[1] >= MANY_AXES else [1.0, 0.0])
        self.weights /= _deviation(measures) + 0.01 * measures.std() + 1e-9
        self.of_sample = self.weights @ measures

    def of(self, nodes: Integers) -> Floats:
        return self.weights @ self._best(nodes)

    def of_labels(self, places: Integers) -> Floats:
        """Each is left out of its own class's mean."""
        nodes, codes = self.problem.nodes[places], self.problem.codes[places]
        own = self.points[nodes]
        without = self.means[codes] + (self.means[codes] - own) / (self.counts[codes, None] - 1)
        lengths = np.linalg.norm(own, axis=1) * np.linalg.norm(without, axis=1) + 1e-12
        to_own = [-np.linalg.norm(own - without, axis=1), np.sum(own * without, axis=1) / lengths]
        return self.weights @ np.maximum(self._best(nodes, codes), to_own)

    @serial_blas()
    def _best(self, nodes: Integers, barred: Integers | None = None) -> Floats:
        """Minus the least distance to a mean, and the largest cosine, as two rows."""
        squares = np.einsum("ij,ij->i", self.means, self.means)[:, None]

        def best(rows: slice) -> Floats:
            block = self.points[nodes[rows]]
            products, own = self.means @ block.T, np.einsum("ij,ij->i", block, block)
            if barred is not None:
                products[barred[rows], np.arange(own.size)] = -np.inf
            gaps = np.sqrt(np.maximum((squares - 2 * products).min(axis=0) + own, 0))
            cosines = (products / np.sqrt(squares + 1e-24)).max(axis=0) / np.sqrt(own + 1e-24)
            return np.c_[-gaps, cosines].astype(np.float64)

        step = 1 + BLOCK // max(self.means.shape)
        return self.problem.runtime.by_blocks(best, nodes.size, step).T
