"""The p-Laplace solver against GraphLearning. Both sides start from the same scipy matrix."""

import graphlearning as gl
import numpy as np
import scipy.sparse as sp

import tugofwar as tow
from tugofwar._base.arguments import Floats

from .check import verify
from .gallery import Problem, cloud, figure2, images
from .harness import header, race, row, versus


def compare(title: str, problem: Problem, p: float) -> None:
    graph, nodes, values = problem
    W = sp.csr_matrix(graph.to_scipy())

    def theirs() -> Floats:
        peer = gl.graph(W)
        return np.column_stack([peer.plaplace(nodes, column, p) for column in values.T])

    def building(n_jobs: int) -> tow.Solution:
        return tow.solve(tow.Graph(W, n_jobs=n_jobs), nodes, values, p=p, n_jobs=n_jobs)

    tow.solve(graph, nodes, values, p=p)  # This orders the graph, and builds any coarse levels.
    ours, prepared, peer = race(
        lambda: building(2), lambda: tow.solve(graph, nodes, values, p=p), theirs
    )
    whole_1, whole_2, solve_1, solve_2 = race(
        lambda: building(1),
        lambda: building(2),
        lambda: tow.solve(graph, nodes, values, p=p, n_jobs=1),
        lambda: tow.solve(graph, nodes, values, p=p, n_jobs=2),
        rounds=11,
    )
    verify(problem, p, ours.result)
    row(
        title,
        *versus(ours, peer),
        f"{prepared.seconds:.3f} s, {peer.seconds / prepared.seconds:.0f}×",
        f"{solve_1.seconds / solve_2.seconds:.2f}× ({whole_1.seconds / whole_2.seconds:.2f}×)",
        f"{np.max(ours.result.error_bound):.1e}",
        f"{np.abs(peer.result - ours.result.values).max():.1e}",
    )


def run() -> None:
    header(
        "Problem",
        "tugofwar",
        "GraphLearning",
        "Ratio",
        "On a prepared `Graph`",
        "2 threads : 1",
        "Proven error",
        "Difference",
    )
    for name in ("fashion-mnist", "mnist"):
        compare(f"{name}, ten classes, p = 3", images(name), 3)
    compare("Figure 2, two labels, p = 2.25", figure2(), 2.25)
    compare("Planar 10-NN, 50,000, two labels, p = 3", cloud(50_000), 3)
