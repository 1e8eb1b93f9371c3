"""From scores to labels."""

from dataclasses import dataclass

import numpy as np

from ..arguments import Flags, Floats, Integers
from .problem import Problem, Scores
from .targets import BLANK


@dataclass(frozen=True)
class Decision:
    codes: Integers
    distributions: Floats
    certified: Flags
    tied: Flags


def decide(problem: Problem, scores: Scores) -> Decision:
    """The allowed class with the largest score, or the first of those that cannot be told apart."""
    allowed, reachable = problem.allowed, problem.reachable
    values = np.where(allowed, scores.values, -np.inf)
    values[~reachable] = 0.0
    rows, best = np.arange(len(values)), values.argmax(axis=1)
    top = values[rows, best]
    certified = allowed.sum(axis=1) == 1
    if scores.bounds is not None:
        rivals = np.where(allowed, scores.bounds[1], -np.inf)
        rivals[rows, best] = -np.inf
        certified |= scores.bounds[0][rows, best] > rivals.max(axis=1)
    close = (values >= (top - scores.resolution)[:, None]) & ~certified[:, None]
    tied = reachable & (close.sum(axis=1) > 1)
    values = np.where(close, top[:, None], values)
    weights = np.where(allowed, np.maximum(values, 1e-300), ~reachable[:, None])
    return Decision(
        codes=np.where(reachable, values.argmax(axis=1), BLANK),
        distributions=weights / weights.sum(axis=1, keepdims=True),
        certified=certified & reachable,
        tied=tied,
    )
