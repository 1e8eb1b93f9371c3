"""Arithmetic on tables with a column for each class."""

from typing import Any

import numpy as np
import scipy.sparse as sp
from numpy.typing import NDArray

from ..._base.arguments import Floats, Integers, Singles
from ..._base.runtime import Runtime
from ..logits import row_maxima
from ..problem import Problem

LEAST = -25.0  # the square of a smaller chance may be subnormal, and then products are very slow
BLOCK = 2**19  # numbers to work on at a time


def softmax(logits: NDArray[Any]) -> Singles:
    gaps = logits - row_maxima(logits)
    weights = np.exp(np.maximum(gaps, LEAST, out=gaps), dtype=np.float32)
    weights /= np.einsum("ij->i", weights)[:, None]
    return weights


def centered(scores: NDArray[Any]) -> Singles:
    """Rows that sum to 0."""
    means = np.einsum("ij->i", scores)[:, None] / scores.shape[1]
    return np.subtract(scores, means, dtype=np.float32)


def product(table: Singles, slopes: Singles, runtime: Runtime) -> Singles:
    step = 1 + 4 * BLOCK // max(slopes.shape)
    return runtime.by_blocks(lambda rows: table[rows] @ slopes, len(table), step)


def evenly(n: int, size: int) -> Integers:
    """Up to ``size`` of ``n`` rows. Unlike a stride, it falls in with no period of their order."""
    if n <= size:
        return np.arange(n)
    turns = np.arange(size)
    return ((turns + turns * (5**0.5 - 1) / 2 % 1) * (n / size)).astype(np.intp)


def label_means(points: Singles, problem: Problem) -> Floats:
    """The mean of each class's labelled points."""
    codes = problem.codes
    averaging = sp.csr_array((1 / np.bincount(codes)[codes], (codes, np.arange(codes.size))))
    return averaging @ points[problem.nodes]


def balancing(codes: Integers) -> Floats:
    """Weights of mean 1, under which every class has the same total."""
    weights = 1 / np.bincount(codes)[codes]
    return weights / weights.mean()


def at_most(problem: Problem, limit: int) -> Integers:
    """Places of up to ``limit`` labels, spread over the classes, but at least one of each."""
    if problem.nodes.size <= limit:
        return np.arange(problem.nodes.size)
    order = np.random.default_rng(problem.seed).permutation(problem.nodes.size)
    order = order[np.argsort(problem.codes[order], kind="stable")]
    turns = np.arange(order.size) - np.searchsorted(problem.codes[order], problem.codes[order])
    return np.sort(order[np.argsort(turns, kind="stable")[: max(limit, problem.n_classes)]])
