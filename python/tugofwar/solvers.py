"""Solves the game-theoretic p-Laplace equation. docs/explanations/solver.md explains how."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from . import _core
from ._base import arguments
from ._base.arguments import Flags, Floats
from ._base.docstrings import documented, public
from ._base.messages import warn_unconverged
from ._base.runtime import Runtime
from .graph import Graph, require_graph

TOL, MAX_ITER = 1e-4, 200_000  # Judgements: the defaults of ``tol`` and ``max_iter``.


@public
@dataclass(frozen=True, eq=False, repr=False)
class Solution:
    """The result of :func:`solve`.

    Attributes
    ----------
    values : ndarray of shape (n,) or (n, c)
        The estimate. It and its bounds are NaN where not ``reachable``.
    lower : ndarray shaped like values
        A proven subsolution, which is nowhere above the exact solution.
    upper : ndarray shaped like values
        A proven supersolution, which is nowhere below it.
    error_bound : float, or ndarray of shape (c,)
        The proven largest distance from ``values`` to the exact solution.
    converged : bool
        Whether every column's bound is within ``tol`` times the range of its given values.
    reachable : ndarray of bool, shape (n,)
        Whether a node's component holds a label.
    iterations : int
        Sweeps, or conjugate-gradient steps at p = 2.

    Examples
    --------
    >>> solution = solve(Graph.from_edges([0, 1], [1, 2]), [0, 2], [0.0, 1.0])
    >>> bool(solution.lower[1] <= 0.5 <= solution.upper[1]), solution.converged
    (True, True)
    """

    values: Floats
    lower: Floats
    upper: Floats
    error_bound: float | Floats
    converged: bool
    reachable: Flags
    iterations: int

    def __repr__(self) -> str:
        return (
            f"<Solution of shape {self.values.shape}, "
            f"error at most {np.max(self.error_bound):.2g}, "
            f"converged={self.converged}, iterations={self.iterations}>"
        )


@documented
def solve(
    graph: Graph,
    nodes: ArrayLike,
    values: ArrayLike,
    *,
    p: float = 3.0,
    weighted: bool = False,
    tol: float = TOL,
    max_iter: int = MAX_ITER,
    start: ArrayLike | Solution | None = None,
    n_jobs: int | None = None,
    progress: bool = False,
) -> Solution:
    """Extends ``values`` from ``nodes`` to the whole graph, with a proven error bound.

    Off ``nodes`` the solution satisfies ``u = α mean(u) + (1 - α) (max(u) + min(u)) / 2`` over each
    node's neighbours, with ``α = 1 / (p - 1)`` and the mean weighted by the edges.

    Parameters
    ----------
    graph : Graph
        The graph, of n nodes.
    nodes : array-like of int, shape (m,)
        The positions of the labelled nodes. ``graph.index`` finds them from ids.
    values : array-like of shape (m,) or (m, c)
        The value at each of ``nodes``. Several columns are so many problems, solved at once.
    p : float
        From 2 (Laplace learning) to ``numpy.inf`` (Lipschitz learning).
    weighted : bool
        Whether the maximum and the minimum take the weights into account. Their term is then
        ``u(x) + (max w (u(y) - u(x)) + min w (u(y) - u(x))) / (2 m)``, where ``m`` is the graph's
        largest weight.
    tol : float
        The error to prove, as a share of the range of a column's given values. If it cannot be
        reached, the result holds wider bounds and a ``ConvergenceWarning`` is issued.
    max_iter : int
        The most sweeps, or conjugate-gradient steps at p = 2.
    start : Solution, array-like shaped like the result, or None
        A first guess, such as the solution for fewer labels. NaN means no guess.

    Returns
    -------
    Solution

    References
    ----------
    [Calder and Drenska].

    Examples
    --------
    >>> path = Graph.from_edges([0, 1, 2, 3], [1, 2, 3, 4])
    >>> solution = solve(path, [0, 4], [0.0, 1.0], p=3.0)
    >>> solution.values.round(3).tolist(), solution.error_bound <= 1e-4
    ([0.0, 0.25, 0.5, 0.75, 1.0], True)
    """
    runtime = Runtime(n_jobs, progress)
    solution = solve_quietly(graph, nodes, values, p, weighted, tol, max_iter, start, runtime)
    if not solution.converged:
        warn_unconverged(np.max(solution.error_bound), solution.iterations, max_iter)
    return solution


def solve_quietly(
    graph: Graph,
    nodes: ArrayLike,
    values: ArrayLike,
    p: float,
    weighted: bool,
    tol: float,
    max_iter: int,
    start: ArrayLike | Solution | None,
    runtime: Runtime,
) -> Solution:
    """:func:`solve` for callers that report non-convergence themselves."""
    require_graph(graph)
    labeled = arguments.positions("nodes", nodes, graph.n_nodes)
    given = arguments.floats("values", values)
    if given.ndim not in (1, 2) or len(given) != labeled.size:
        raise ValueError(
            f"values has shape {given.shape}, but must have one entry or one row for each of the "
            f"{labeled.size} nodes."
        )
    shape, guess = (graph.n_nodes, *given.shape[1:]), None
    if start is not None:
        guess = arguments.floats("start", start.values if isinstance(start, Solution) else start)
        if guess.shape != shape:
            raise ValueError(f"start has shape {guess.shape}, but the solution has shape {shape}.")
        guess = _columns(guess)
    limit = arguments.count("max_iter", max_iter)
    form = arguments.number("p", p), arguments.flag("weighted", weighted)
    params = *form, arguments.number("tol", tol), limit
    with runtime.step("Solving") as runner:
        result = _core.solve(graph._core, labeled, _columns(given), guess, params, runner)
    return Solution(
        values=result["values"].reshape(shape),
        lower=result["lower"].reshape(shape),
        upper=result["upper"].reshape(shape),
        error_bound=result["error_bound"] if given.ndim == 2 else float(result["error_bound"][0]),
        converged=result["converged"],
        reachable=result["reachable"],
        iterations=result["iterations"],
    )


def _columns(table: Floats) -> Floats:
    return table if table.ndim == 2 else table[:, None]
