"""Every bound for one graph and one true function, beside the actual error."""

import math
from dataclasses import dataclass

import numpy as np
import scipy.sparse as sp
from numpy.typing import ArrayLike
from scipy.sparse.csgraph import dijkstra

from .. import _core
from .._base import arguments
from .._base.arguments import Flags, Floats
from .._base.docstrings import documented_like, public
from .._base.runtime import Runtime
from ..graph import Graph, require_graph
from ..solvers import Solution, solve
from .bounds import exit_chance, horizon, stalled_lengths


@public
@dataclass(frozen=True, eq=False, repr=False)
class Consistency:
    """The result of :func:`consistency`. A bound whose assumption fails is infinite.

    Attributes
    ----------
    p : float
        The p of the equation.
    has_labeled_neighbors : bool
        Whether (A1) holds: every node has a labelled neighbour.
    without_labeled_neighbors : int
        How many nodes have none.
    delta : float
        δ, the smallest labelled share of a node's weight (4.7).
    exit_chance : float
        ``c = (1 - α) / 2 + α δ``, or 0 without (A1).
    gradient_norm : float
        ζ, the largest difference of ``truth`` across an edge.
    error : float
        The largest ``|u - truth|`` on the reachable nodes.
    error_bound : float
        Its bound in Theorem 4.5.
    edge_difference : float
        The largest difference of ``u`` across an edge between reachable nodes.
    edge_bound : float
        Its bound in Theorem 4.6.
    sharp_bound : float
        ``ζ / c``, which also bounds ``error``.
    local_bounds : ndarray of shape (n,)
        ζ times a game's length, which bounds the error at each node even without (A1).
    safe_distance : float
        The k of Theorem 4.11.
    guaranteed : ndarray of bool, shape (n,), or None
        The nodes whose class that theorem guarantees. None unless ``truth`` takes two values.
    misclassified : ndarray of bool, shape (n,), or None
        The nodes whose ``u`` is not on their class's side of the middle. None likewise.
    solution : Solution
        ``u``, with its own error bound.

    Examples
    --------
    >>> report = consistency(Graph.from_edges([0, 1], [1, 2]), [0], [0.0, 1.0, 2.0])
    >>> report.without_labeled_neighbors, report.error, report.error_bound
    (2, 2.0, inf)
    """

    p: float
    has_labeled_neighbors: bool
    without_labeled_neighbors: int
    delta: float
    exit_chance: float
    gradient_norm: float
    error: float
    error_bound: float
    edge_difference: float
    edge_bound: float
    sharp_bound: float
    local_bounds: Floats
    safe_distance: float
    guaranteed: Flags | None
    misclassified: Flags | None
    solution: Solution

    def __repr__(self) -> str:
        n, reachable = self.local_bounds.size, self.solution.reachable
        lines = [f"Consistency of p-Laplace learning on {n:,} nodes, p = {self.p:g}"]
        if self.has_labeled_neighbors:
            lines.append("(A1) holds: every node has a labelled neighbour.")
        else:
            lines.append(
                f"(A1) fails: {self.without_labeled_neighbors:,} nodes have no labelled neighbour, "
                "so only the last bound applies."
            )
        if n_unreachable := np.count_nonzero(~reachable):
            lines.append(f"{n_unreachable:,} nodes are unreachable, and left out below.")
        lines.append(f"delta = {self.delta:.3g}, gradient norm = {self.gradient_norm:.3g}\n")
        lines.append(f"{'':44}{'actual':>10}{'bound':>10}")
        for title, actual, bound in [
            ("error (Theorem 4.5)", self.error, self.error_bound),
            ("difference across an edge (Theorem 4.6)", self.edge_difference, self.edge_bound),
            ("error (gradient norm / exit chance)", self.error, self.sharp_bound),
            ("error (gradient norm * game length)", self.error, self.local_bounds[reachable].max()),
        ]:
            shown = f"{bound:.3g}" if bound < math.inf else "none"
            lines.append(f"{title:44}{actual:10.3g}{shown:>10}")
        if self.guaranteed is not None and self.misclassified is not None:
            lines.append(
                f"\nTheorem 4.11 guarantees the class of {self.guaranteed.sum():,} nodes; "
                f"{np.sum(~self.misclassified):,} of {n:,} are classified correctly."
            )
        return "\n".join(lines)


@documented_like(solve)
def consistency(
    graph: Graph,
    nodes: ArrayLike,
    truth: ArrayLike,
    *,
    p: float = 3.0,
    tol: float = 1e-6,
    n_jobs: int | None = None,
    progress: bool = False,
) -> Consistency:
    """Extends ``truth`` from ``nodes``, and sets the error beside what the theorems promise.

    Parameters
    ----------
    truth : array-like of shape (n,)
        The true value at every node.

    Returns
    -------
    Consistency
        Print it for a report.

    References
    ----------
    [Calder and Drenska], Theorems 4.5, 4.6 and 4.11.

    Examples
    --------
    >>> ring = Graph.from_edges([0, 1, 2, 3], [1, 2, 3, 0])
    >>> report = consistency(ring, [0, 1], [0.0, 1.0, 1.0, 0.0])
    >>> report.has_labeled_neighbors, report.delta, round(report.error, 3), report.sharp_bound
    (True, 0.5, 0.333, 2.0)
    """
    require_graph(graph)
    n, g = graph.n_nodes, arguments.floats("truth", truth)
    if g.shape != (n,):
        raise ValueError(f"truth has shape {g.shape}, but needs a number for all {n} nodes.")
    if (bad := np.flatnonzero(~np.isfinite(g))).size:
        node = bad[0]
        raise ValueError(
            f"truth[{node}] is {g[node]}, but the theorems need a number at each node."
        )
    labeled = arguments.positions("nodes", nodes, n)
    solution = solve(graph, labeled, g[labeled], p=p, tol=tol, n_jobs=n_jobs, progress=progress)
    u, walk, is_label = solution.values, _walk(graph), np.isin(np.arange(n), labeled)
    rows, columns = np.repeat(np.arange(n), np.diff(walk.indptr)), walk.indices
    n_without_label = n - np.unique(rows[is_label[columns]]).size
    delta = min(float((walk @ is_label.astype(float)).min()), 1.0)
    gradient = float(np.abs(g[rows] - g[columns]).max(initial=0.0))

    chance = 0.0 if n_without_label else exit_chance(p, delta)
    error_bound = edge_bound = sharp_bound = safe = math.inf
    if chance > 0:
        k = horizon(float(np.abs(g).max()), gradient, chance)
        error_bound, edge_bound = (k + 2) * gradient, (2 * k + 5) * gradient
        sharp_bound, safe = gradient / chance, float(np.floor(math.log(2) / chance)) + 1
    local = np.zeros(n)
    if gradient > 0:
        homeward = _core.homeward(graph._core, labeled, Runtime(n_jobs).quiet()).astype(np.intp)
        local = gradient * stalled_lengths(walk, solution.reachable & ~is_label, homeward, p)

    guaranteed = misclassified = None
    if (levels := np.unique(g)).size == 2:
        # The nearest node of the other class is one step past the nearest on the border.
        border = np.unique(rows[g[rows] != g[columns]])
        steps = 1 + dijkstra(walk, indices=border, unweighted=True, min_only=True)
        guaranteed = steps > safe
        misclassified = ~((u - levels.mean()) * np.sign(g - levels.mean()) > solution.error_bound)
    return Consistency(
        p=p,
        has_labeled_neighbors=not n_without_label,
        without_labeled_neighbors=n_without_label,
        delta=delta,
        exit_chance=chance,
        gradient_norm=gradient,
        error=float(np.nanmax(np.abs(u - g))),
        error_bound=error_bound,
        edge_difference=float(np.nanmax(np.abs(u[rows] - u[columns]), initial=0.0)),
        edge_bound=edge_bound,
        sharp_bound=sharp_bound,
        local_bounds=np.where(solution.reachable, local, np.inf),
        safe_distance=safe,
        guaranteed=guaranteed,
        misclassified=misclassified,
        solution=solution,
    )


def _walk(graph: Graph) -> sp.csr_array:
    walk = graph.to_scipy()
    counts = np.diff(walk.indptr)
    # Each row is divided by its largest weight before its sum, so that no sum overflows.
    for total in np.maximum, np.add:
        walk.data /= np.repeat(
            total.reduceat(walk.data, walk.indptr[:-1][counts > 0]), counts[counts > 0]
        )
    return walk
