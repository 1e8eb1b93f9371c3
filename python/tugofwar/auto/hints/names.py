"""The chance of each class by its prototype alone, such as the vector of its name.

The nearest prototype is often wrong for a single row. So the likeness is smoothed over the graph,
and then each class moves to the mean of the rows that it has attracted.
"""

from typing import NamedTuple

import numpy as np

from ..._base.arguments import Flags, Singles
from ..._base.runtime import Runtime
from ..._base.series import chebyshev
from ...graph.convert.matrices import Features, normalize
from ...methods.arrays import distances, evenly, product, softmax
from ..roles import ONE_STEP
from ..views import MANY_AXES, Views

# These were set by hand, on the texts of the benchmark ``hints``.
ONWARD = 0.7  # the chance of each further step, in the walk that smooths the likeness
SMOOTHING = chebyshev(lambda x: (1 - ONWARD) / (1 - ONWARD * x), 40, 2e-2)
SHARPNESS = 3.0  # of the first chances, for scores with a spread of 1
ROUNDS, MEAN_WEIGHT, NAME_WEIGHT = 3, 2.0, 1.5
MEAN_POWER = 4  # the power of a row's chance by which it counts in the mean of a class
SHRINKAGE = 0.75  # of the covariance within the classes, toward a multiple of the identity
EVENING = 0.5  # A class's chances are divided by their mean to this power, so that none dies out.
SAMPLE = 4096  # rows that show the mean and the spread of scores
# Names that tell the classes apart differ along directions in which the rows differ too. Over this
# range of that spread, against the spread along a typical axis, they go from useless to useful.
TELLING = 1.05, 1.5, 2.5
USELESS = 0.95, 0.1, 0.002  # the prior chance that names say nothing, at those points


class NameChances(NamedTuple):
    chances: Singles  # for each node
    useless: float  # the prior chance that they say nothing


def by_names(views: Views, prototypes: Features, is_named: Flags, runtime: Runtime) -> NameChances:
    """``prototypes`` has a row of features for each class that ``is_named``."""
    assert views.axes is not None
    assert views.points is not None
    names = views.axes.project(prototypes, runtime.silent)
    if views.points.shape[1] < MANY_AXES:
        return NameChances(_by_distance(views.points, names, is_named), USELESS[1])
    points, sample = normalize(views.points), evenly(len(views.points), SAMPLE)
    # All names share much, such as being short, and only their differences matter.
    directions = np.zeros((is_named.size, points.shape[1]), np.float32)
    directions[is_named] = normalize(names - names.mean(axis=0) if len(names) > 1 else names)
    likeness = product(points, directions.T, runtime)
    typical = points[sample].var(axis=0).mean() + 1e-30
    telling = float(np.sqrt(likeness[sample][:, is_named].var(axis=0).mean() / typical))

    def standardized(scores: Singles) -> Singles:
        """Each class loses its mean, since some names are near to everything."""
        scores -= scores[sample].mean(axis=0)
        scores /= scores[sample].std() + np.float32(1e-12)
        return scores

    is_smooth = views.kind != "apart"
    by_name = standardized(views.graph.diffuse(likeness, SMOOTHING) if is_smooth else likeness)
    chances = softmax(SHARPNESS * by_name)
    some = points[sample]
    covariance = some.T @ some / len(some)
    for _ in range(ROUNDS):
        chances /= chances[sample].mean(axis=0) ** EVENING
        chances /= chances.sum(axis=1, keepdims=True)
        by_mean = product(points, _discriminants(some, covariance, chances[sample]), runtime)
        if is_smooth:
            by_mean += views.graph.diffuse(by_mean, ONE_STEP)
        chances = softmax(MEAN_WEIGHT * standardized(by_mean) + NAME_WEIGHT * by_name)
    return NameChances(chances, float(np.interp(telling, TELLING, USELESS)))


def _by_distance(points: Singles, prototypes: Singles, is_named: Flags) -> Singles:
    """Among few axes a row's place says more than its direction, so the classes are round blobs.

    A class without a prototype is taken to be as far from every row as the mean prototype is.
    """
    squares = distances(points, prototypes) ** 2
    table = np.tile(squares.mean(axis=1, keepdims=True), is_named.size)
    table[:, is_named] = squares
    variance = squares.min(axis=1).mean() / points.shape[1] + np.float32(1e-12)
    return softmax(table / (-2 * variance))


def _discriminants(points: Singles, covariance: Singles, chances: Singles) -> Singles:
    """A column for each class: its mean, less the directions in which every class spreads."""
    weights = np.maximum(chances, 1e-6) ** MEAN_POWER
    means = (weights / weights.sum(axis=0)).T @ points
    shares = chances.mean(axis=0)[:, None]
    sums = chances.T @ points / len(points)
    within = covariance - sums.T @ (sums / (shares + 1e-12))
    within += np.eye(len(within)) * (
        np.trace(within) / len(within) * SHRINKAGE / (1 - SHRINKAGE) + 1e-9
    )
    slopes = np.linalg.solve(within, means.T)
    return slopes / np.sqrt(np.abs(np.vecdot(slopes.T, means)) + 1e-12)
