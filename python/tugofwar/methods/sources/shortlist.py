"""The sources for many classes: each row keeps a shortlist, so that costs follow the edges.

Poisson learning and the models of the labelled rows score every class everywhere, so they are left
out. PageRank starts the vote, and the features' Gaussians add the classes that they favour.
"""

from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import scipy.sparse as sp
from numpy.typing import NDArray
from scipy.sparse.csgraph import dijkstra

from ... import _core
from ..._base.arguments import Floats, Integers, Singles
from ...graph.prepared import PreparedGraph
from ..logits import row_sums
from ..problem import Problem
from . import spread
from .gaussians import RESTRAINT, SAMPLE, Settings
from .opinions import (
    EMPTY,
    GAUSSIAN_FLOOR,
    GAUSSIANS,
    GRAPH,
    NEARBY,
    SIZES,
    VOTE_FLOOR,
    Opinions,
    by_size,
    logs,
)
from .panel import Solved
from .tables import BLOCK, label_means, softmax
from .views import Views

KEPT, FAVORED = 8, 3  # classes that the graph keeps for a row, and that the features add
DAMPING, RANK_STEPS = 0.98, 16
ROUNDS, STEPS, LAST_STEPS = 3, 4, 2  # of the vote. A step stays put with the chance STAY.
STAY = 0.15
START_WEIGHT, VOTE_WEIGHT = 0.2, 6.0  # of the ranks' logarithms, and of the vote, in each round
VOTE_RESTRAINT = 1.25  # as in the full vote, and stronger since PageRank does not even out classes
GAUSSIAN_ROUNDS = 3


class Lists(NamedTuple):
    """A few classes for each row. A slot with the value 0 is empty."""

    classes: NDArray[Any]
    values: Singles

    def at(self, classes: NDArray[Any]) -> Singles:
        """The values of other lists of classes."""
        found = np.zeros(classes.shape, np.float32)
        for own, values in zip(self.classes.T, self.values.T, strict=True):
            found += (classes == own[:, None]) * values[:, None]
        return found

    def totals(self, n_classes: int, weights: Floats | None = None) -> Floats:
        values = self.values if weights is None else self.values * weights[:, None]
        return np.bincount(self.classes.ravel(), values.ravel(), n_classes).astype(np.float64)

    def matrix(self, n_classes: int) -> sp.csr_array:
        offsets = np.arange(0, self.values.size + 1, self.values.shape[1])
        arrays = self.values.ravel(), self.classes.ravel().astype(np.int32), offsets
        return sp.csr_array(arrays, (len(self.values), n_classes))


class ShortlistPanel:
    """It answers as a ``Panel`` does."""

    def __init__(self, views: Views, problem: Problem) -> None:
        self.views, self.problem = views, problem
        self.solved = Solved(iterations=RANK_STEPS)
        self.units: dict[str, float] = {}

    def classified_sizes(self) -> Floats:
        classes, shares = self._nearby
        return Lists(classes[:, :1], np.sign(shares[:, :1])).totals(self.problem.n_classes)

    def voted_sizes(self) -> Floats:
        return self._nearby.totals(self.problem.n_classes)

    def ask(self, shares: Floats, rows: Integers | None = None) -> Opinions:
        voted, points = self._vote(shares), self.views.compact
        classes = np.where(voted.values > 0, voted.classes.astype(np.int32), np.int32(-1))
        classes.sort(axis=1)
        found = {}
        if points is not None:
            classes, chances = self._gaussians(points, voted, classes, shares)
            found[GAUSSIANS] = logs(chances, GAUSSIAN_FLOOR)
        found[GRAPH] = logs(voted.at(classes), VOTE_FLOOR)
        found[NEARBY] = logs(self._nearby.at(classes), VOTE_FLOOR)
        found[SIZES] = np.append(by_size(shares), np.float32(EMPTY))[classes]
        wanted = slice(None) if rows is None else rows
        return Opinions({name: own[wanted] for name, own in found.items()}, classes[wanted])

    clustered = ask

    @cached_property
    def _nearby(self) -> Lists:
        """The shares of the labels close by. Beyond their reach, the nearest label has all."""
        problem, graph = self.problem, self.problem.graph
        shape = graph.n_nodes, KEPT
        start = Lists(np.zeros(shape, np.uint32), np.zeros(shape, np.float32))
        start.classes[problem.nodes, 0] = problem.codes
        start.values[problem.nodes, 0] = spread.strengths(problem)
        classes, ranks = _spread(graph, start, (1 - DAMPING, 0, DAMPING), RANK_STEPS)
        if (far := np.flatnonzero(problem.reachable & (ranks[:, 0] == 0))).size:
            *_, nearest = dijkstra(
                graph.matrix,
                indices=problem.nodes,
                return_predecessors=True,
                unweighted=True,
                min_only=True,
            )
            classes[far, 0], ranks[far, 0] = start.classes[nearest[far], 0], 1e-20
        return Lists(classes, ranks / np.maximum(row_sums(ranks), np.float32(1e-30)))

    def _vote(self, shares: Floats) -> Lists:
        problem, graph, start = self.problem, self.problem.graph, self._nearby
        lazy = 0, STAY, 1 - STAY
        chances = self._chances(start, logs(start.values, VOTE_FLOOR))
        for _ in range(ROUNDS):
            voted = _spread(graph, chances, lazy, STEPS)
            held = voted.totals(problem.n_classes, graph.degrees) + 1e-30
            factors = (shares * held.sum() / held) ** VOTE_RESTRAINT
            votes = voted.values * factors.astype(np.float32)[voted.classes]
            votes *= VOTE_WEIGHT / np.maximum(row_sums(votes), np.float32(1e-30))
            prior = logs(start.at(voted.classes), VOTE_FLOOR)
            chances = self._chances(voted, votes + START_WEIGHT * prior)
        return _spread(graph, chances, lazy, LAST_STEPS)

    def _chances(self, lists: Lists, logits: Singles) -> Lists:
        """A softmax over the filled slots, with the given labels."""
        filled, nodes = lists.values > 0, self.problem.nodes
        chances = Lists(lists.classes.copy(), softmax(np.where(filled, logits, EMPTY)) * filled)
        chances.classes[nodes, 0] = self.problem.codes
        chances.values[nodes] = np.arange(logits.shape[1]) == 0
        return chances

    def _gaussians(
        self, points: Singles, voted: Lists, classes: NDArray[np.int32], shares: Floats
    ) -> tuple[NDArray[np.int32], Singles]:
        """The shortlists with the classes that the Gaussians favour, and the chances of those."""
        problem, own = self.problem, Settings.of(self.problem.labels_per_class)
        # Links between unlike rows neither start the Gaussians nor smooth them.
        linked = np.float32(self.views.kind != "apart")
        chances = self._chances(
            voted._replace(values=linked * voted.values), logs(voted.values, 1e-9)
        )
        for turn in range(GAUSSIAN_ROUNDS):
            slopes, intercepts = _fit(points, problem, chances, own)
            intercepts += by_size(shares)
            if not turn:
                classes = _joined(classes, _favored(points, slopes, intercepts, problem))
                listed = np.maximum(classes, 0).astype(np.uint32)
                guess = linked * np.float32(own.guess) * logs(self._nearby.at(classes), VOTE_FLOOR)
                guess[classes < 0] = EMPTY
            logits = _core.listed_products(points, slopes, listed, problem.graph.runner)
            found = Lists(listed, softmax(logits + intercepts[listed] + guess) * (classes >= 0))
            held = found.totals(problem.n_classes) / len(points) + 1e-9
            offsets = (RESTRAINT * np.log(shares / held)).astype(np.float32)
            chances = self._chances(found, logs(found.values, 1e-12) + offsets[listed])
            chances = _smoothed(problem.graph, chances, float(linked) / 2)
        return classes, chances.at(classes)


def _spread(graph: PreparedGraph, start: Lists, weights: Any, steps: int) -> Lists:
    return Lists(*_core.spread(graph.original._core, start, weights, steps, graph.runner))


def _smoothed(graph: PreparedGraph, chances: Lists, share: float) -> Lists:
    best = np.argsort(-chances.values, axis=1, kind="stable")[:, :KEPT]
    kept = Lists(*(np.take_along_axis(own, best, axis=1) for own in chances))
    return _spread(graph, kept, (0, 1 - share, share), 1)


def _fit(
    points: Singles, problem: Problem, chances: Lists, own: Settings
) -> tuple[Singles, Singles]:
    """A row of slopes and an intercept for each class's weighted log-likelihood."""
    sure = chances._replace(values=chances.values**2 * (chances.values > 0.02))
    weights = sure.matrix(problem.n_classes).copy()
    weights.eliminate_zeros()
    means = (weights.T @ points) / (sure.totals(problem.n_classes)[:, None] + 1e-9)
    means += own.anchoring * (label_means(points, problem) - means)
    step = 1 + len(points) // SAMPLE
    residuals = points[::step] - means[chances.classes[::step, 0]].astype(np.float32)
    covariance = (residuals.T @ residuals).astype(np.float64) / len(residuals)
    floor = 1e-4 * float(np.mean(np.square(points[::step]))) + 1e-20
    variance = max(np.trace(covariance) / len(covariance), floor)
    covariance += own.shrinkage * (variance * np.eye(len(covariance)) - covariance)
    slopes = own.likelihood * np.linalg.solve(covariance, means.T).T
    intercepts = np.einsum("ij,ij->i", means, slopes) / -2
    return np.ascontiguousarray(slopes, np.float32), intercepts.astype(np.float32)


def _favored(points: Singles, slopes: Singles, intercepts: Singles, problem: Problem) -> Any:
    def best(rows: slice) -> NDArray[np.int32]:
        logits = points[rows] @ slopes.T
        logits += intercepts
        found = np.empty((len(logits), FAVORED), np.int32)
        for picks in found.T:
            picks[:] = logits.argmax(axis=1)
            logits[np.arange(picks.size), picks] = -np.inf
        return found

    return problem.runtime.by_blocks(best, len(points), 1 + BLOCK // len(slopes))


def _joined(classes: NDArray[np.int32], more: NDArray[np.int32]) -> NDArray[np.int32]:
    both = np.sort(np.hstack([classes, more]), axis=1)
    both[:, 1:][both[:, 1:] == both[:, :-1]] = -1
    return both
