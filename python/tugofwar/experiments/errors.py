"""The measurement behind Figures 4 and 6."""

import numpy as np

import tugofwar as tow

from .._base.arguments import Integers
from .experiment import Row

EXPONENTS = (2.0, 2.5, 3.0, 5.0)


def binary_errors(graph: tow.Graph, truth: Integers, nodes: Integers) -> list[Row]:
    """For each p, the share of the unlabelled nodes on the wrong side of 1/2, or unreachable."""
    rows, solution = [], None
    for p in EXPONENTS:
        solution = tow.solve(graph, nodes, truth[nodes], p=p, start=solution, n_jobs=1)
        values = solution.values[: truth.size]  # further nodes only shape the graph
        wrong = np.delete(((values > 0.5) != truth) | np.isnan(values), nodes)
        rows.append({"p": p, "error_percent": 100 * wrong.mean(), "proven": solution.error_bound})
    return rows
