"""A table of features with its neighbour index and kernel, which place new rows among the old."""

from dataclasses import dataclass

import numpy as np
import scipy.sparse as sp

from ..._base.arguments import Flags
from ..._base.runtime import Runtime
from ..convert.matrices import Features
from ..search.neighbors import Index, NeighborLists
from . import kernels
from .copies import empty_rows
from .kernels import Kernel


@dataclass(frozen=True)
class FeatureSpace:
    table: Features
    index: Index
    kernel: Kernel
    checksum: int  # Of the user's whole table, to notice if they later change it in place.

    @property
    def metric(self) -> str:
        return self.index.metric

    def has_rule(self, index: Index, kernel: Kernel) -> bool:
        """Whether these settings give this graph. Seeds are ignored, as a refit may draw anew."""
        ours, theirs = ((rule.k, rule.metric, rule.method) for rule in (self.index, index))
        return ours == theirs and self.kernel == kernel

    def interpolation(self, points: Features, usable: Flags, runtime: Runtime) -> sp.csr_array:
        """For each new point, weights on its nearest ``usable`` rows that sum to 1, or all zeros.

        An empty row has no weights.
        """
        if not (empty := empty_rows(points, self.metric, like=self.table)).any():
            lists = self.index.query(self.table, points, runtime)
            return interpolation(lists, self.kernel, usable)
        weights = sp.csr_array((0, usable.size))
        if (kept := np.flatnonzero(~empty)).size:
            weights = self.interpolation(points[kept], usable, runtime)
        return sp.csr_array(sp.eye_array(empty.size, format="csc")[:, kept] @ weights)


def interpolation(lists: NeighborLists, kernel: Kernel, usable: Flags) -> sp.csr_array:
    """Weights on the ``usable`` neighbours. A point that equals some has weight on those alone."""
    indices, distances = lists
    is_filled = np.isfinite(distances)
    scales = np.repeat(kernels.radii(distances), is_filled.sum(axis=1))
    weights = np.zeros(distances.shape)
    weights[is_filled] = kernels.weigh(kernel, distances[is_filled], scales)
    weights = np.where(distances[:, :1] == 0, distances == 0, weights) * usable[indices]
    totals = weights.sum(axis=1, keepdims=True)
    weights = np.divide(weights, totals, out=weights, where=totals > 0)
    offsets = np.arange(0, weights.size + 1, weights.shape[1])
    shape = len(weights), usable.size
    return sp.csr_array((weights.ravel(), indices.ravel(), offsets), shape=shape)
