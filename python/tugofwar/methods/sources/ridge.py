"""Kernel ridge regression on the labelled rows, which finds classes that cut across clusters."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import scipy.linalg

from ..._base.arguments import Floats, Integers, Singles
from ..._base.runtime import Runtime
from ..problem import Problem
from .tables import BLOCK, at_most, balancing

PENALTY = 0.05
LIFT = 0.25  # the power of a label's weight by which its target grows. The rest eases its penalty.
MAX_LABELS = 2000  # the solve takes their cube


def dual_weights(gram: Any, codes: Integers, n_classes: int, penalty: float) -> Singles:
    """Ridge regression onto the indicators of the classes, which favours none for its many labels.

    Each column of targets sums to 0. Otherwise a row far from all labels would get the class that
    has the most, and in many dimensions every row is far.
    """
    worth = balancing(codes)
    sizes, indicators = worth**LIFT, codes[:, None] == np.arange(n_classes)
    targets = sizes[:, None] * (indicators - sizes @ indicators / sizes.sum())
    system: Floats = gram + np.diag(penalty * sizes / worth)
    return scipy.linalg.lu_solve(scipy.linalg.lu_factor(system), targets).astype(np.float32)


@dataclass(frozen=True)
class KernelRidge:
    """The kernel is exp(-distance / width), where the width is a typical distance."""

    anchors: Any
    width: float
    weights: Singles

    @classmethod
    def fit(cls, table: Any, problem: Problem) -> Self:
        places = at_most(problem, MAX_LABELS)
        anchors, sample = table[problem.nodes[places]], table[:: 1 + table.shape[0] // 64]
        between = distances(sample, sample)
        width = float(np.median(between[between > 0])) if between.any() else 1.0
        gram = np.exp(distances(anchors, anchors) / -width)
        np.fill_diagonal(gram, 1.0)
        codes = problem.codes[places]
        return cls(anchors, width, dual_weights(gram, codes, problem.n_classes, PENALTY))

    def kernel(self, rows: Any) -> Singles:
        values = distances(rows, self.anchors)
        values *= -1 / self.width
        return np.exp(values, out=values)

    def scores(self, table: Any, runtime: Runtime) -> Singles:
        def block(rows: slice) -> Singles:
            return self.kernel(table[rows]) @ self.weights

        return runtime.by_blocks(block, table.shape[0], 1 + BLOCK // max(len(self.weights), 256))


def _squared_lengths(rows: Any) -> Singles:
    return np.vecdot(rows, rows) if isinstance(rows, np.ndarray) else (rows * rows).sum(axis=1)


def distances(rows: Any, others: Any) -> Singles:
    squares = rows @ others.T
    squares = squares if isinstance(squares, np.ndarray) else squares.toarray()
    squares *= -2
    squares += _squared_lengths(rows)[:, None]
    squares += _squared_lengths(others)
    return np.sqrt(np.maximum(squares, 0, out=squares), out=squares)
