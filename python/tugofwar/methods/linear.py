"""The linear systems that several methods solve."""

from typing import NamedTuple

import numpy as np
import scipy.sparse as sp

from .. import _core
from .._base import arguments
from .._base.arguments import Floats, Integers
from .._base.runtime import Runtime
from ..graph.prepared import PreparedGraph
from .problem import Problem

MAX_STEPS = 2000  # A judgement: the default limit on the steps of conjugate gradients.


class Estimate(NamedTuple):
    values: Floats
    converged: bool
    iterations: int


def solve_poisson(
    problem: Problem, source: Floats, start: Floats | None, tol: float, max_iter: int
) -> Estimate:
    """Solves ``L u = source``, with a degree-weighted mean of 0 on each component.

    Each column of ``source`` must sum to 0 on each component. The residual is brought below ``tol``
    times the source's mean size, which is the scale on which ``u`` varies away from the sources.
    """
    graph, parts = problem.graph, problem.graph.component
    degrees = np.maximum(graph.degrees, 1e-300)
    volumes, ground = np.bincount(parts, degrees), graph.derived(_grounds)
    rows = np.flatnonzero(np.einsum("ij,ij->i", source, source))
    totals = np.zeros((volumes.size, source.shape[1]))
    np.add.at(totals, parts[rows], np.abs(source[rows]))
    sizes = totals.sum(axis=1) / np.maximum(np.count_nonzero(totals, axis=1), 1)
    scales = np.where(sizes > 0, sizes / volumes, 1.0)[parts, None]
    guess = np.zeros_like(source) if start is None else (start - start[ground][parts]) / scales
    forcing = source / (scales * degrees[:, None])
    values, converged, iterations = solve_linear(
        graph, forcing, ground, guess, tol, max_iter, problem.runtime
    )
    averaging = sp.csc_array((degrees / volumes[parts], parts, np.arange(parts.size + 1)))
    values -= np.asarray(averaging @ values)[parts if volumes.size > 1 else 0]
    values *= scales
    return Estimate(values, converged, iterations)


def _grounds(graph: PreparedGraph) -> Integers:
    """In each component a node of the highest degree. Fixing ``u`` there makes it unique."""
    highest = np.flatnonzero(
        graph.degrees == graph.component_maxima(graph.degrees)[graph.component]
    )
    return highest[np.unique(graph.component[highest], return_index=True)[1]]


def solve_linear(
    graph: PreparedGraph,
    equation: Floats | int | float,
    fixed: Integers,
    start: Floats,
    tol: float,
    max_iter: int,
    runtime: Runtime,
) -> Estimate:
    """Solves with ``u`` equal to ``start`` on the nodes ``fixed``.

    The type of ``equation`` selects it: an array is the source of Poisson's equation, an integer
    the order of Laplace's, and a float the shift of the centred kernel.
    """
    params = arguments.positive("tol", tol), arguments.count("max_iter", max_iter)
    if isinstance(equation, np.ndarray):
        equation = np.ascontiguousarray(equation)
    core, nodes, start = graph.original._core, fixed.astype(np.uint32), np.ascontiguousarray(start)
    with runtime.step("Solving") as runner:
        return Estimate(*_core.solve_linear(core, equation, nodes, start, params, runner))
