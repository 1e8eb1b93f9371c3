"""How likely each row is to belong to none of the labelled classes.

A row is familiar if it is near the mean of some class's labels, and if walks from it meet labels
often. The first exposes lone rows of a new class, and the second whole clusters without a label.
The labels, each judged without itself, show how familiar the rows of known classes are.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.special import logit, ndtri

from .._base.arguments import Floats, Integers, Singles
from .._base.runtime import Runtime, serial_blas
from .._base.series import chebyshev
from ..graph.coarse import coarsened
from ..methods.arrays import BLOCK, class_means, evenly
from ..methods.problem import Problem
from ..validation.folds import spare_labels
from .sources.nearby_labels import LEAST_DEGREE
from .views import MANY_AXES, Views

# Walks of a hundred steps on average. The peak at a label sets the error of the series, and on a
# coarse graph that peak is far lower.
PAGERANK, COARSE_PAGERANK = (
    chebyshev(lambda x: 0.01 / (1 - 0.99 * x), 120, error) for error in (1e-5, 1e-3)
)
RANK_WEIGHT = 1.25  # of the log of the PageRank, against one standard deviation of nearness
UNLIKE_LINKS = 0.3  # the share of that weight that is left where links join unlike rows
FOLDS = 7
SHIFT = 2.5  # by how many standard deviations a row of a new class is taken to be less familiar
USUAL_SHARE, MAX_SHARE = 0.02, 0.9  # of the rows that are of new classes
PRIOR_LABELS = 10  # what the guesses from the unlabelled rows are worth
SAMPLE = 4096  # rows that show how familiar all rows are


class Novelty:
    """The log odds of a new class are a line in a row's familiarity."""

    def __init__(self, views: Views, problem: Problem) -> None:
        self._problem, sample = problem, evenly(problem.graph.n_nodes, SAMPLE)
        spare = spare_labels(problem, np.arange(problem.nodes.size))
        weight = RANK_WEIGHT * (UNLIKE_LINKS if views.kind == "apart" else 1.0)
        self.log_ranks, of_labels = (weight * ranks for ranks in _log_ranks(views, problem, spare))
        self._points = points = views.points if views.smoothed is None else views.smoothed
        self.nearness, of_rows = None, self.log_ranks[sample]
        if points is not None:
            self.nearness, of_sample = Nearness.fit(points, problem, sample)
            of_rows = of_rows + of_sample
            of_labels = of_labels + self.nearness.of_labels(points, problem, spare)
        middle, variance, share = np.median(of_rows), _deviation(of_rows) ** 2, USUAL_SHARE
        if spare.size:
            trust = spare.size / (spare.size + PRIOR_LABELS)
            middle += trust * (np.median(of_labels) - middle)
            variance += trust * (of_labels.var() - variance)
            # Half of the known classes' rows are above the middle, and hardly any of a new class.
            share = max(USUAL_SHARE, 1 - 2 * np.mean(of_rows >= middle) - spare.size**-0.5)
        self.slope = -SHIFT / np.sqrt(variance + 0.01)
        self.intercept = logit(min(share, MAX_SHARE)) - self.slope * middle - SHIFT**2 / 2

    def log_odds(self, nodes: Integers) -> Floats:
        """Nodes that no label reaches get at least even odds."""
        familiarity = self.log_ranks[nodes]
        if self.nearness is not None and self._points is not None:
            familiarity = familiarity + self.nearness.of(self._points, nodes, self._problem.runtime)
        odds = self.intercept + self.slope * familiarity
        return np.where(self._problem.reachable[nodes], odds, np.maximum(odds, 0.0))


def _deviation(values: Floats) -> Floats:
    """The standard deviation along the last axis, judged from the middle half of the values."""
    return np.median(np.abs(values - np.median(values, -1, keepdims=True)), -1) / ndtri(0.75)


def _log_ranks(views: Views, problem: Problem, spare: Integers) -> tuple[Floats, Floats]:
    """The log PageRank from all labels at all nodes, and at each spare label without its fold."""
    graph, nodes = views.graph, problem.nodes
    folds = np.arange(spare.size) % FOLDS
    relative = np.maximum(graph.degrees[nodes] / (graph.degrees.mean() or 1.0), LEAST_DEGREE)
    strengths = np.tile(1 / relative[:, None], FOLDS + 1)
    strengths[spare, folds] = 0.0
    strengths *= graph.n_nodes / strengths.sum(axis=0)
    groups, series = np.arange(graph.n_nodes), PAGERANK
    # These walks are long, so they lose little on a coarse graph that has room for the labels.
    coarse = graph.derived(coarsened) if views.is_neighbor_graph else None
    if coarse is not None and coarse.has_room_for(nodes.size):
        groups, series = coarse.groups, COARSE_PAGERANK
        shares = graph.degrees[nodes] / np.maximum(coarse.degrees[groups[nodes]], 1e-300)
        graph, strengths = coarse, strengths * shares[:, None]
    sources = np.zeros((graph.n_nodes, FOLDS + 1), np.float32)
    np.add.at(sources, groups[nodes], strengths)
    ranks = np.log(np.maximum(graph.diffuse(sources, series), 0) + 0.01, dtype=np.float64)
    return ranks[groups, -1], ranks[groups[nodes[spare]], folds]


@dataclass(frozen=True)
class Nearness:
    """To the nearest class mean, by distance and by cosine."""

    means: Singles
    weights: Floats

    @classmethod
    def fit(cls, points: Singles, problem: Problem, sample: Integers) -> tuple[Self, Floats]:
        """In standard deviations of the ``sample``, whose own nearness comes second."""
        means = class_means(points, problem).astype(np.float32)
        measures = _best(means, points, sample, problem.runtime)
        weights = np.array([0.5, 0.5] if points.shape[1] >= MANY_AXES else [1.0, 0.0])
        weights /= _deviation(measures) + 0.01 * measures.std() + 1e-9
        return cls(means, weights), weights @ measures

    def of(self, points: Singles, rows: Integers, runtime: Runtime) -> Floats:
        return self.weights @ _best(self.means, points, rows, runtime)

    def of_labels(self, points: Singles, problem: Problem, places: Integers) -> Floats:
        """Each is left out of its own class's mean."""
        nodes, codes = problem.nodes[places], problem.codes[places]
        rows, counts = points[nodes], problem.label_counts
        without = self.means[codes] + (self.means[codes] - rows) / (counts[codes, None] - 1)
        lengths = np.linalg.norm(rows, axis=1) * np.linalg.norm(without, axis=1) + 1e-12
        to_own = [-np.linalg.norm(rows - without, axis=1), np.sum(rows * without, axis=1) / lengths]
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
    """Two rows: minus the least distance to a mean, and the largest cosine with one.

    ``barred`` has a class for each node that does not count.
    """
    squares = np.einsum("ij,ij->i", means, means)[:, None]

    def best(rows: slice) -> Floats:
        block = points[nodes[rows]]
        products, lengths = means @ block.T, np.einsum("ij,ij->i", block, block)
        if barred is not None:
            products[barred[rows], np.arange(lengths.size)] = -np.inf
        gaps = np.sqrt(np.maximum((squares - 2 * products).min(axis=0) + lengths, 0))
        cosines = (products / np.sqrt(squares + 1e-24)).max(axis=0) / np.sqrt(lengths + 1e-24)
        return np.c_[-gaps, cosines].astype(np.float64)

    return runtime.by_blocks(best, nodes.size, 1 + BLOCK // max(means.shape)).T
