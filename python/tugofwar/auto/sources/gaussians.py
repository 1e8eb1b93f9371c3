"""Gaussian classes with one covariance, refitted to their own soft labels.

This is how unlabelled rows help where classes are round blobs, as with embeddings of texts.
"""

from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from ... import _core
from ..._base.arguments import Floats, Integers, Singles
from ...methods.arrays import BLOCK, balanced_weights, class_means, floored_log, product, softmax
from ...methods.problem import Problem
from ..scores import NO_CLASS
from ..views import Views
from .class_sizes import log_shares
from .graph_vote import GRAPH_VOTE, sparse_vote, starting_scores
from .nearby_labels import NEARBY_LABELS
from .source import Context, Source, at, nearness_in
from .sparse_chances import SparseChances, union

FLOOR = 0.005  # added to a chance before its logarithm is taken
ROUNDS, SPARSE_ROUNDS = 5, 3
# What the likelihood and the first guess weigh in each round, at one label a class. The guess gets
# better with more labels, so the first falls and the second rises by this power of their number,
# up to so many labels a class.
LIKELIHOOD, GUESS, LABEL_EXPONENT, MAX_PER_CLASS = 0.5, 0.3, 0.33, 30.0
FIRST_WEIGHT = 2.0  # of the guess, before the first round
LINEAR_SHARE = 0.62  # of the first guess comes from a linear fit, and the rest from the graph
RESTRAINT = 0.5  # a class's chances are divided by its excess over its share, to this power
SAMPLE, SAMPLE_A_CLASS = 2**14, 400  # rows that are enough to fit to
FAVORED = 3  # classes that the Gaussians add to a row's shortlist
LEAST_CHANCE = 0.02  # below which a row does not move the mean of a class on its shortlist


class Gaussians(Source):
    name = "refitted Gaussians"
    gives_log_odds = walks_the_graph = uses_shares = True

    def applies(self, views: Views) -> bool:
        return views.compact is not None

    def score(self, context: Context, rows: Integers | None) -> Singles:
        points, uses_graph = _points(context), _uses_graph(context)
        guess = _linear_guess(points, context.problem)
        if uses_graph:
            guess += np.float32(1 - LINEAR_SHARE) * (context.once(starting_scores) - guess)
        chances = refit(points, context.problem, guess, context.shares, uses_graph)
        return floored_log(at(chances, rows), FLOOR)

    def nearness(self, views: Views, problem: Problem, node: int) -> Floats:
        return nearness_in(views.compact, problem, node)

    def shortlist_weight(self, views: Views) -> float:
        return 0.5

    def shortlist(self, context: Context) -> NDArray[np.int32]:
        return context.once(_sparse_refit)[0]

    def score_shortlists(self, context: Context, classes: NDArray[np.int32]) -> Singles:
        return floored_log(context.once(_sparse_refit)[1].at(classes), FLOOR)


GAUSSIANS = Gaussians()


class Settings(NamedTuple):
    guess: float
    likelihood: float
    shrinkage: float  # of the covariance, toward a multiple of the identity
    anchoring: float  # of a class's mean, toward that of its labels

    @classmethod
    def of(cls, per_class: float) -> Self:
        """With more labels, the covariance needs less shrinking, and their means count more."""
        growth = min(per_class, MAX_PER_CLASS) ** LABEL_EXPONENT
        shrinkage, anchoring = 0.5 + 0.48 / per_class**0.5, 0.2 * per_class / (per_class + 3)
        return cls(GUESS * growth, LIKELIHOOD / growth, shrinkage, anchoring)


def _points(context: Context) -> Singles:
    assert context.views.compact is not None
    return context.views.compact


def _uses_graph(context: Context) -> bool:
    """Links between unlike rows neither start the Gaussians nor smooth them."""
    return context.views.kind != "apart"


def refit(
    points: Singles, problem: Problem, guess: Singles, shares: Floats, smooth: bool
) -> Singles:
    """Each row's chances. ``points`` are centred. If ``smooth``, neighbours share their chances."""
    settings = Settings.of(problem.labels_per_class)
    weights = (FIRST_WEIGHT, settings.guess, settings.likelihood)
    series = [0.5, 0.5] if smooth else [1.0]
    sample = max(SAMPLE, SAMPLE_A_CLASS * problem.n_classes)
    params = ROUNDS, weights, settings.shrinkage, settings.anchoring, RESTRAINT, series, sample
    return _core.gaussians(problem.for_core, points, guess, shares, params, problem.graph.runner)


def _linear_guess(points: Singles, problem: Problem) -> Singles:
    """Linear ridge regression, scaled to a mean size of 1."""
    labeled = points[problem.nodes].astype(np.float64)
    weighted = labeled.T * balanced_weights(problem.codes)
    penalty = np.mean(np.sum(labeled**2, axis=1)) + 1e-12
    system = weighted @ labeled + penalty * np.eye(points.shape[1])
    slopes = np.linalg.solve(system, weighted @ (problem.indicators - 1 / problem.n_classes))
    guess = product(points, slopes.astype(np.float32), problem.runtime)
    return np.divide(guess, np.abs(guess).mean() + np.float32(1e-30), out=guess)


def _sparse_refit(context: Context) -> tuple[NDArray[np.int32], SparseChances]:
    """The classes that the Gaussians favour for each row, and the rows' chances."""
    points, problem, shares = _points(context), context.problem, context.shares
    settings, voted = Settings.of(problem.labels_per_class), context.once(sparse_vote)
    linked = np.float32(_uses_graph(context))
    start = voted._replace(values=linked * voted.values)
    chances = start.with_logits(floored_log(voted.values, 1e-9), problem)
    for round_ in range(SPARSE_ROUNDS):
        slopes, intercepts = _discriminants(points, problem, chances, settings)
        intercepts += log_shares(shares)
        if not round_:
            favored = _favored(points, slopes, intercepts, problem)
            classes = union([GRAPH_VOTE.shortlist(context), favored])
            listed = np.maximum(classes, 0).astype(np.uint32)
            guess = NEARBY_LABELS.score_shortlists(context, classes)
            guess *= linked * np.float32(settings.guess)
            guess[classes < 0] = NO_CLASS
        logits = _core.listed_products(points, slopes, listed, problem.graph.runner)
        fitted = SparseChances(
            listed, softmax(logits + intercepts[listed] + guess) * (classes >= 0)
        )
        sizes = fitted.totals(problem.n_classes) / len(points) + 1e-9
        offsets = (RESTRAINT * np.log(shares / sizes)).astype(np.float32)
        chances = fitted.with_logits(floored_log(fitted.values, 1e-12) + offsets[listed], problem)
        moving = float(linked) / 2
        chances = chances.largest().walked(problem.graph, (0, 1 - moving, moving), 1)
    return favored, chances


def _discriminants(
    points: Singles, problem: Problem, chances: SparseChances, settings: Settings
) -> tuple[Singles, Singles]:
    """A row of slopes and an intercept for each class's weighted log-likelihood."""
    sure = chances._replace(values=chances.values**2 * (chances.values > LEAST_CHANCE))
    weights = sure.matrix(problem.n_classes).copy()
    weights.eliminate_zeros()
    means = (weights.T @ points) / (sure.totals(problem.n_classes)[:, None] + 1e-9)
    means += settings.anchoring * (class_means(points, problem) - means)
    step = 1 + len(points) // SAMPLE
    residuals = points[::step] - means[chances.classes[::step, 0]].astype(np.float32)
    covariance = (residuals.T @ residuals).astype(np.float64) / len(residuals)
    floor = 1e-4 * float(np.mean(np.square(points[::step]))) + 1e-20
    variance = max(np.trace(covariance) / len(covariance), floor)
    covariance += settings.shrinkage * (variance * np.eye(len(covariance)) - covariance)
    slopes = settings.likelihood * np.linalg.solve(covariance, means.T).T
    intercepts = np.einsum("ij,ij->i", means, slopes) / -2
    return np.ascontiguousarray(slopes, np.float32), intercepts.astype(np.float32)


def _favored(
    points: Singles, slopes: Singles, intercepts: Singles, problem: Problem
) -> NDArray[np.int32]:
    def best(rows: slice) -> NDArray[np.int32]:
        logits = points[rows] @ slopes.T
        logits += intercepts
        favored = np.empty((len(logits), FAVORED), np.int32)
        for picks in favored.T:
            picks[:] = logits.argmax(axis=1)
            logits[np.arange(picks.size), picks] = -np.inf
        return favored

    return problem.runtime.by_blocks(best, len(points), 1 + BLOCK // len(slopes))
