"""Ridge regression on whom each node links to.

Nodes that link to the same others are alike, even where links join unlike nodes. For the same
reason the scores are spread by even numbers of steps only.
"""

import numpy as np
import scipy.sparse as sp

from ..._base.arguments import Floats, Integers, Singles
from ..._base.series import chebyshev
from ...graph.prepared import PreparedGraph
from ...methods.arrays import sample_of_labels
from ...methods.problem import Problem
from ..views import Views
from .kernel_ridge import MAX_LABELS, dual_weights, trust_in_unlike_links
from .source import Context, Source, at

PENALTY = 0.5
EVEN_STEPS = chebyshev(lambda x: 1 / (1 - 0.7 * x**2), 24, 1e-3)
HUB_POWER = -0.25  # a link counts by this power of its target's links, since a hub says less


class LinkPatterns(Source):
    name = "link patterns"
    walks_the_graph = True

    def applies(self, views: Views) -> bool:
        """In paths and rings, nodes that share a neighbour are merely two steps apart."""
        return views.links is not None and bool(np.diff(views.links.matrix.indptr).max() > 2)

    def score(self, context: Context, rows: Integers | None) -> Singles:
        problem, patterns = context.problem, _patterns(context.views)
        places = sample_of_labels(problem, MAX_LABELS)
        labeled, codes = patterns.of(problem.nodes[places]), problem.codes[places]
        weights = dual_weights((labeled @ labeled.T).toarray(), codes, problem.n_classes, PENALTY)
        scores = patterns.links.diffuse(patterns.overlaps(labeled, weights), EVEN_STEPS)
        # The root of each row's length is divided out, so that rows far from labels count too.
        lengths = np.sqrt(np.einsum("ij,ij->i", scores, scores))
        return at(np.divide(scores, np.sqrt(lengths + np.float32(1e-9))[:, None], out=scores), rows)

    def weight_factor(self, views: Views) -> float:
        return trust_in_unlike_links(views)

    def tells_class_sizes(self, views: Views) -> bool:
        return views.kind in ("links", "apart")

    def nearness(self, views: Views, problem: Problem, node: int) -> Floats:
        patterns = _patterns(views)
        return (patterns.of(problem.nodes) @ patterns.of(np.array([node])).T).toarray().ravel()


LINK_PATTERNS = LinkPatterns()


def _patterns(views: Views) -> "Patterns":
    assert views.links is not None
    return views.links.derived(Patterns)


class Patterns:
    """Each node's links as a vector of unit length. Only those of a few are ever written out."""

    def __init__(self, links: PreparedGraph) -> None:
        self.links, matrix = links, links.matrix
        self._link_weights = np.maximum(np.diff(matrix.indptr), 1) ** HUB_POWER
        squares = sp.csr_array((matrix.data**2, matrix.indices, matrix.indptr), matrix.shape)
        self._scales = 1 / np.maximum(np.sqrt(squares @ self._link_weights**2), 1e-150)

    def of(self, nodes: Integers) -> sp.csr_array:
        rows = self.links.matrix[nodes]
        rows.data *= self._link_weights[rows.indices] * self._scales[nodes].repeat(
            np.diff(rows.indptr)
        )
        return rows

    def overlaps(self, patterns: sp.csr_array, weights: Singles) -> Singles:
        """Every node's products with ``patterns``, summed with each column of ``weights``."""
        linked = np.unique(patterns.indices)
        totals = (patterns[:, linked].T @ weights) * self._link_weights[linked, None]
        # The matrix is symmetric, so the rows of these nodes say who links to them.
        back = self.links.matrix[linked]
        back.data *= self._scales[back.indices]
        return back.T.astype(np.float32) @ totals.astype(np.float32)
