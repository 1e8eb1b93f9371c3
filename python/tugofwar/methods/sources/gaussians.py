"""Gaussian classes with one covariance, refitted to their own soft labels.

This is how unlabelled rows help where classes are round blobs, as with embeddings of texts.
"""

from typing import NamedTuple, Self

from ... import _core
from ..._base.arguments import Floats, Singles
from ..problem import Problem

ROUNDS = 5
# What the Gaussians and the first guess weigh in each round, at one label a class. The guess gets
# better with more labels, so the first falls and the second rises by this power of their number.
LIKELIHOOD, GUESS, DRIFT = 0.5, 0.3, 0.33
FIRST_WEIGHT = 2.0  # of the guess, before the first round
RESTRAINT = 0.5  # the power of its excess over its expected size that a class is divided by
SAMPLE, PER_CLASS = 2**14, 400  # rows that are enough to fit to
ONE_STEP = [0.5, 0.5]


class Settings(NamedTuple):
    guess: float
    likelihood: float
    shrinkage: float  # of the covariance, toward a multiple of the identity
    anchoring: float  # of a class's mean, toward that of its labels

    @classmethod
    def of(cls, per_class: float) -> Self:
        """With more labels, the covariance needs less shrinking, and their means count more."""
        drift = min(per_class, 30.0) ** DRIFT
        shrinkage, anchoring = 0.5 + 0.48 / per_class**0.5, 0.2 * per_class / (per_class + 3)
        return cls(GUESS * drift, LIKELIHOOD / drift, shrinkage, anchoring)


def gaussians(
    points: Singles, problem: Problem, guess: Singles, shares: Floats, smooth: bool
) -> Singles:
    """Each row's chances. ``points`` are centred. If ``smooth``, neighbours share their chances."""
    own = Settings.of(problem.labels_per_class)
    params = (
        *(ROUNDS, (FIRST_WEIGHT, own.guess, own.likelihood), own.shrinkage, own.anchoring),
        *(RESTRAINT, ONE_STEP if smooth else [1.0], max(SAMPLE, PER_CLASS * problem.n_classes)),
    )
    return _core.gaussians(problem.for_core, points, guess, shares, params, problem.graph.runner)
