"""Graphs of many shapes, from p = 2 to infinity. Each time is a first solve from a scipy matrix."""

import warnings
from functools import partial

import numpy as np
import scipy.sparse as sp
from sklearn.exceptions import ConvergenceWarning

import tugofwar as tow
from tugofwar._base.arguments import Floats, Integers

from .check import verify
from .gallery import GALLERY
from .harness import header, race, row

EXPONENTS, MAX_ITER = (2, 3, 10, np.inf), 20_000


def first_solve(
    W: sp.csr_array, nodes: Integers, values: Floats, p: float, weighted: bool = False
) -> tow.Solution:
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        return tow.solve(tow.Graph(W), nodes, values, p=p, weighted=weighted, max_iter=MAX_ITER)


def run() -> None:
    header("Time (iterations)", *(f"p = {p:g}" for p in EXPONENTS), "p = inf, weighted")
    for name, make in GALLERY.items():
        graph, nodes, values = problem = make()
        solve, cells = partial(first_solve, graph.to_scipy(), nodes, values), []
        for p, weighted in [*((p, False) for p in EXPONENTS), (np.inf, True)]:
            ((seconds, solution),) = race(partial(solve, p, weighted))
            if solution.converged:
                verify(problem, p, solution, weighted)
            unproven = "" if solution.converged else ", not proven"
            cells.append(f"{seconds:.3f} s ({solution.iterations:,}{unproven})")
        row(name, *cells)
