"""Arithmetic on tables of scores and points, in single precision and in bounded memory."""

from functools import reduce
from typing import Any

import numpy as np
import scipy.sparse as sp
from numpy.typing import NDArray

from .._base.arguments import Floats, Integers, Singles
from .._base.runtime import Runtime
from .problem import Problem

# The square of a chance below exp(-25) may be subnormal, and products of those are very slow.
LEAST_LOGIT = -25.0
BLOCK = 2**19  # numbers to work on at a time: 2 MB, which a core's cache holds
SHORT_ROW = 16  # A judgement: up to so many columns, NumPy's own maximum of a row is the slower.


def softmax(logits: NDArray[Any]) -> Singles:
    gaps = logits - row_maxima(logits)
    weights = np.exp(np.maximum(gaps, LEAST_LOGIT, out=gaps), dtype=np.float32)
    weights /= np.einsum("ij->i", weights)[:, None]
    return weights


def floored_log(chances: Singles, floor: float) -> Singles:
    """``log(chances + floor)``. The floor keeps a chance of 0 from vetoing a class."""
    shifted = chances + np.float32(floor)
    return np.log(shifted, out=shifted)


def centered(scores: NDArray[Any]) -> Singles:
    """Rows that sum to 0."""
    means = np.einsum("ij->i", scores)[:, None] / scores.shape[1]
    return np.subtract(scores, means, dtype=np.float32)


def product(table: Singles, slopes: Singles, runtime: Runtime) -> Singles:
    """``table @ slopes`` on all threads, with a result that does not depend on their number."""
    step = 1 + 4 * BLOCK // max(slopes.shape)
    return runtime.by_blocks(lambda rows: table[rows] @ slopes, len(table), step)


def distances(rows: Any, others: Any) -> Singles:
    """From each of ``rows`` to each of ``others``. Both are dense, or both sparse."""
    squares = rows @ others.T
    squares = squares if isinstance(squares, np.ndarray) else squares.toarray()
    squares *= -2
    squares += _squared_lengths(rows)[:, None]
    squares += _squared_lengths(others)
    return np.sqrt(np.maximum(squares, 0, out=squares), out=squares)


def _squared_lengths(rows: Any) -> Singles:
    return np.vecdot(rows, rows) if isinstance(rows, np.ndarray) else (rows * rows).sum(axis=1)


def evenly(n: int, size: int) -> Integers:
    """Up to ``size`` of ``n`` rows, one from each stretch of them.

    The place within a stretch follows the golden ratio, since a fixed stride would see only one
    class in data whose classes take turns.
    """
    if n <= size:
        return np.arange(n)
    turns = np.arange(size)
    return ((turns + turns * (5**0.5 - 1) / 2 % 1) * (n / size)).astype(np.intp)


def class_counts(codes: Integers, n_classes: int) -> Integers:
    """How many of the codes, in an array of any shape, each class has. BLANK is not counted."""
    return np.bincount(codes.ravel() + 1, minlength=n_classes + 1)[1:]


def class_means(points: Singles, problem: Problem) -> Floats:
    """The mean of each class's labelled points."""
    codes = problem.codes
    averaging = sp.csr_array((1 / np.bincount(codes)[codes], (codes, np.arange(codes.size))))
    return averaging @ points[problem.nodes]


def balanced_weights(codes: Integers) -> Floats:
    """A weight for each label, with a mean of 1, under which every class has the same total."""
    weights = 1 / np.bincount(codes)[codes]
    return weights / weights.mean()


def sample_of_labels(problem: Problem, limit: int) -> Integers:
    """Places of up to ``limit`` labels, spread over the classes, but at least one of each."""
    if problem.nodes.size <= limit:
        return np.arange(problem.nodes.size)
    shuffled = np.random.default_rng(problem.seed).permutation(problem.nodes.size)
    order, ranks = ranks_within_class(shuffled, problem.codes)
    return np.sort(order[np.argsort(ranks, kind="stable")[: max(limit, problem.n_classes)]])


def ranks_within_class(rows: Integers, codes: Integers) -> tuple[Integers, Integers]:
    """``rows`` sorted by their classes, and how many of the same class come before each."""
    order = rows[np.argsort(codes[rows], kind="stable")]
    return order, np.arange(order.size) - np.searchsorted(codes[order], codes[order])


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
