"""The variational p-Laplacian: the least ``Σ w_xy |u(x) - u(y)|^p`` for each class."""

import numpy as np
from tqdm import trange

from .._base import arguments
from .._base.arguments import Floats
from ..solvers import TOL
from .components import by_component
from .linear import MAX_STEPS, Estimate, solve_linear
from .problem import Problem, Scores

# These are judgements.
P_GROWTH, ROUGH_TOL = 1.5, 1e-2  # p is raised by this factor whenever a step is within this size.
MIN_STEP = 1e-6  # The line search halves a step until the energy falls, or down to this length.


def variational(
    problem: Problem, *, p: float = 3.0, tol: float = TOL, max_iter: int = 1000
) -> Scores:
    def connected(part: Problem) -> Scores:
        values, converged, iterations = part.first_guess(part.indicators), True, 0
        first = 1 if part.n_classes == 2 else 0
        for k in trange(first, part.n_classes, desc="Solving", disable=not part.runtime.progress):
            column = _minimize(part, values[:, k], p, tol, max_iter)
            values[:, k], converged = column.values, converged and column.converged
            iterations = max(iterations, column.iterations)
        if part.n_classes == 2:
            values[:, 0] = 1 - values[:, 1]
        return Scores(values, 2 * tol, converged, iterations, are_shares=True)

    if not 2 <= arguments.number("p", p) < np.inf:
        raise arguments.refusal(
            "p", p, "finite and at least 2. For infinity use the game-theoretic p-Laplacian"
        )
    arguments.positive("tol", tol)
    arguments.count("max_iter", max_iter)
    return by_component(problem, connected, alone=1.0)


def _minimize(part: Problem, u: Floats, last_p: float, tol: float, max_iter: int) -> Estimate:
    """Newton's method with continuation in p.

    The Hessian is p - 1 times the Laplacian with weights ``w |u(x) - u(y)|^(p - 2)``. So a
    Newton step goes 1 / (p - 1) of the way to the harmonic extension under those weights.
    """
    graph, weights = part.graph, part.graph.matrix.data
    p, accuracy = 2.0 if part.start is None else last_p, min(1e-8, 1e-4 * tol)
    for step in range(1, max_iter + 1):
        gaps = np.subtract(*graph.at_ends(u))
        unit = np.abs(gaps).max()
        stiffness = (np.hypot(gaps, accuracy) / unit) ** (p - 2)
        stiff, zeros = graph.reweighted(stiffness), np.zeros((u.size, 1))
        harmonic = solve_linear(
            stiff, zeros, part.nodes, u[:, None], accuracy, MAX_STEPS, part.runtime.silent
        )
        direction = np.clip(harmonic.values[:, 0], 0, 1) - u
        change, length = np.subtract(*graph.at_ends(direction)), 1 / (p - 1)
        energy = np.sum(weights * stiffness * (gaps / unit) ** 2) * (1 + 1e-9)
        with np.errstate(over="ignore"):  # an overflow counts as too much energy, as it should
            while (
                length > MIN_STEP
                and np.sum(weights * np.abs((gaps + length * change) / unit) ** p) > energy
            ):
                length /= 2
        u, distance = u + length * direction, np.abs(direction).max()
        if p == last_p and distance <= tol:
            return Estimate(u, harmonic.converged, step)
        if p == 2 or distance <= ROUGH_TOL:
            p = min(P_GROWTH * p, last_p)
    return Estimate(u, False, max_iter)
