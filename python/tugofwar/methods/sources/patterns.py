"""Whom each node links to, as a vector of unit length. A link to a hub says less."""

import numpy as np
import scipy.sparse as sp

from ..._base.arguments import Integers, Singles
from ...graph.prepared import PreparedGraph


class Patterns:
    """Only the patterns of a few nodes are ever written out."""

    def __init__(self, links: PreparedGraph) -> None:
        self.links, matrix = links, links.matrix
        self._worth = np.maximum(np.diff(matrix.indptr), 1) ** -0.25
        squares = sp.csr_array((matrix.data**2, matrix.indices, matrix.indptr), matrix.shape)
        self._scales = 1 / np.maximum(np.sqrt(squares @ self._worth**2), 1e-150)

    def of(self, nodes: Integers) -> sp.csr_array:
        rows = self.links.matrix[nodes]
        rows.data *= self._worth[rows.indices] * self._scales[nodes].repeat(np.diff(rows.indptr))
        return rows

    def overlaps(self, patterns: sp.csr_array, weights: Singles) -> Singles:
        """Every node's products with ``patterns``, summed with each column of ``weights``."""
        linked = np.unique(patterns.indices)
        totals = (patterns[:, linked].T @ weights) * self._worth[linked, None]
        # The matrix is symmetric, so the rows of these nodes say who links to them.
        back = self.links.matrix[linked]
        back.data *= self._scales[back.indices]
        return back.T.astype(np.float32) @ totals.astype(np.float32)
