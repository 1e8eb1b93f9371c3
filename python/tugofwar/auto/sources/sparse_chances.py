"""The chances of a few classes for each row, so that with many classes costs follow the edges."""

from typing import Any, NamedTuple, Self

import numpy as np
import scipy.sparse as sp
from numpy.typing import NDArray

from ... import _core
from ..._base.arguments import Floats, Singles
from ...graph.prepared import PreparedGraph
from ...methods.arrays import softmax
from ...methods.problem import Problem
from ..scores import NO_CLASS

KEPT = 8  # classes that a walk keeps for a row. The core's kernel has this width.


class SparseChances(NamedTuple):
    """Two tables of one shape. A place with the value 0 is empty."""

    classes: NDArray[Any]
    values: Singles

    def at(self, classes: NDArray[Any]) -> Singles:
        """The values of other lists of classes."""
        values = np.zeros(classes.shape, np.float32)
        for column_classes, column in zip(self.classes.T, self.values.T, strict=True):
            values += (classes == column_classes[:, None]) * column[:, None]
        return values

    def totals(self, n_classes: int, weights: Floats | None = None) -> Floats:
        values = self.values if weights is None else self.values * weights[:, None]
        return np.bincount(self.classes.ravel(), values.ravel(), n_classes).astype(np.float64)

    def matrix(self, n_classes: int) -> sp.csr_array:
        offsets = np.arange(0, self.values.size + 1, self.values.shape[1])
        arrays = self.values.ravel(), self.classes.ravel().astype(np.int32), offsets
        return sp.csr_array(arrays, (len(self.values), n_classes))

    def with_logits(self, logits: Singles, problem: Problem) -> Self:
        """A softmax over the filled places, in which the given labels are certain."""
        filled, classes = self.values > 0, self.classes.copy()
        values = softmax(np.where(filled, logits, NO_CLASS)) * filled
        classes[problem.nodes, 0] = problem.codes
        values[problem.nodes] = np.arange(logits.shape[1]) == 0
        return type(self)(classes, values)

    def walked(self, graph: PreparedGraph, weights: tuple[float, float, float], steps: int) -> Self:
        """Each step mixes the start, a node's present values and its neighbours' by ``weights``."""
        return type(self)(*_core.spread(graph.original._core, self, weights, steps, graph.runner))

    def largest(self) -> Self:
        """Only the ``KEPT`` largest of each row."""
        best = np.argsort(-self.values, axis=1, kind="stable")[:, :KEPT]
        return type(self)(*(np.take_along_axis(table, best, axis=1) for table in self))


def union(lists: list[NDArray[np.int32]]) -> NDArray[np.int32]:
    """Each row's classes from all the lists, rising, with -1 in place of a repeat."""
    classes = np.sort(np.hstack(lists), axis=1)
    classes[:, 1:][classes[:, 1:] == classes[:, :-1]] = -1
    return classes
