"""The p-eikonal equation: a node takes the nearest class, by a distance that counts all paths."""

import numpy as np

from .. import _core
from .._base import arguments
from .problem import Problem, Scores


def eikonal(problem: Problem, *, p: float = 1.0) -> Scores:
    sources = [problem.nodes[problem.codes == k].tolist() for k in range(problem.n_classes)]
    with problem.runtime.step("Solving") as runner:
        core = problem.graph.original._core
        distances = _core.eikonal(core, sources, arguments.number("p", p), runner)
    values = np.ascontiguousarray(0.0 - distances.T)
    values[~problem.reachable] = np.nan
    # Fast marching does not iterate, so only rounding can blur a tie.
    rounding = -1e-12 * np.nan_to_num(values.max(axis=1, keepdims=True))
    return Scores(values, rounding, converged=True, iterations=1)
