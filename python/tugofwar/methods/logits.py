"""Puts the scores of different methods on one scale, and turns them into soft labels."""

from functools import reduce
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._base.arguments import Floats
from .problem import Problem

SHORT_ROW = 16  # A judgement: up to so many columns, NumPy's own maximum of a row is the slower.


def row_sums(table: NDArray[Any]) -> NDArray[Any]:
    return np.einsum("ij->i", table)[:, None]  # several times faster than sum on short rows


def row_maxima(table: NDArray[Any]) -> NDArray[Any]:
    """NumPy reduces short rows slowly, so those are compared a column at a time."""
    if table.shape[1] > SHORT_ROW:
        return table.max(axis=1, keepdims=True)
    return reduce(np.maximum, table.T)[:, None]


def standardized(problem: Problem, values: Floats) -> Floats:
    """Scores whose rows sum to 0, and whose mean size is 1, over the classes of each component."""
    present = problem.present[problem.component]
    counts = np.maximum(problem.present.sum(axis=1), 1)[problem.component, None]
    values = np.where(present, values, 0.0)
    values -= present * (row_sums(values) / counts)
    size = problem.means(row_sums(np.abs(values)) / counts)
    return values / np.where(size > 0, size, 1.0)


def soft_labels(problem: Problem, logits: Floats) -> Floats:
    """A softmax over the classes that each node may get. Unreachable rows are zero."""
    shifted = np.where(problem.allowed, logits, -1e300)
    shifted -= row_maxima(shifted)
    weights = np.exp(shifted, out=shifted)
    return weights * (problem.reachable[:, None] / row_sums(weights))
