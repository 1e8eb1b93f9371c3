"""Laplace learning: ``L^order u = 0`` off the labels."""

import numpy as np

from .._base import arguments
from .._base.arguments import Floats
from ..solvers import TOL
from .components import by_component
from .linear import MAX_STEPS, Estimate, solve_linear, solve_poisson
from .p_laplace import p_laplace
from .problem import Problem, Scores

# These are judgements.
MAX_ORDER = 8
MAX_LABELS, MAX_ENTRIES = 256, 2 * 10**7  # The limits on a table of Green's functions.
GREEN_TOLS = 1e-7, 1e-9  # The change between these two overestimates the error of the second.


def laplace(
    problem: Problem, *, order: int = 1, tol: float = TOL, max_iter: int = MAX_STEPS
) -> Scores:
    def connected(part: Problem) -> Scores:
        values, converged, iterations = _polyharmonic(part, int(order), tol, max_iter)
        return Scores(values, 2 * tol, converged, iterations)

    check_order(order)
    if order == 1:
        return p_laplace(problem, p=2.0, tol=tol, max_iter=max_iter)
    return by_component(problem, connected, alone=1.0)


def check_order(order: int) -> None:
    if arguments.count("order", order) > MAX_ORDER:
        raise arguments.refusal("order", order, f"at most {MAX_ORDER}")


def _polyharmonic(part: Problem, order: int, tol: float, max_iter: int) -> Estimate:
    """Solves for an order above 1, on a connected graph.

    Conjugate gradients work best with many labels or at order 2. With few labels a higher power of
    ``L`` is too ill-conditioned to apply in floating point, so Green's functions are tried first.
    """
    labels, green = part.nodes.size, None
    if order > 2 and labels <= MAX_LABELS and labels * part.graph.n_nodes <= MAX_ENTRIES:
        rough, fine = (_green(part, order, accuracy, max_iter) for accuracy in GREEN_TOLS)
        change = float(np.abs(rough.values - fine.values).max())
        green = fine._replace(converged=rough.converged and change <= tol)
        if green.converged:
            return green
    start = part.first_guess(part.indicators)
    iterated = solve_linear(part.graph, order, part.nodes, start, tol, max_iter, part.runtime)
    return iterated if iterated.converged or green is None else green


def _green(part: Problem, order: int, accuracy: float, max_iter: int) -> Estimate:
    """``u`` is a constant plus ``L^-order`` of sources at the labels that sum to zero."""
    nodes = part.nodes
    basis: Floats = np.zeros((part.graph.n_nodes, nodes.size - 1))
    basis[nodes[0]], basis[nodes[1:]] = -1.0, np.eye(nodes.size - 1)
    converged, iterations = True, 0
    for _ in range(order):
        step = solve_poisson(part, basis, None, accuracy, max_iter)
        converged, iterations = converged and step.converged, max(iterations, step.iterations)
        basis = step.values - step.values.mean(axis=0)
        basis /= np.abs(basis).max(axis=0)
    basis = np.c_[np.ones(len(basis)), basis]
    values = basis @ np.linalg.lstsq(basis[nodes], part.indicators, rcond=0)[0]
    values[nodes] = part.indicators
    return Estimate(values, converged, iterations)
