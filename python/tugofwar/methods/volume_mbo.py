"""Volume MBO: a small cut with known class sizes, by diffusion, noise and auction."""

import numpy as np
from tqdm import trange

from .._base import arguments
from .._base.arguments import Integers
from .class_sizes import Auction
from .poisson_mbo import first_scores, indicators, last_scores
from .problem import Problem, Scores

TWO_STEPS = np.array([0.5, 0.0, 0.5])  # x², as a Chebyshev series


def volume_mbo(problem: Problem, *, n_rounds: int = 50, temperature: float = 0.1) -> Scores:
    rounds = arguments.count("n_rounds", n_rounds)
    for name, value in [("temperature", temperature), ("slack", problem.slack)]:
        if not 0 <= arguments.number(name, value) <= 1:
            raise arguments.refusal(name, value, "from 0 to 1")
    auction, graph = Auction(problem), problem.graph
    random, roots = np.random.default_rng(problem.seed), np.sqrt(graph.degrees)[:, None]
    roots[roots == 0] = 1.0

    def cut(codes: Integers) -> float:
        return float(np.sum(graph.matrix.data * np.not_equal(*graph.at_ends(codes))))

    first = first_scores(problem)
    best = codes = Auction(problem).assign(first.values)
    smallest = cut(best)
    for _ in trange(rounds, desc="Cutting", disable=not problem.runtime.progress):
        values = roots * graph.diffuse(indicators(codes, problem.n_classes) / roots, TWO_STEPS)
        codes = auction.assign(values + random.normal(0, temperature, values.shape))
        if (size := cut(codes)) < smallest:
            best, smallest = codes, size
    # A third of each score comes from the neighbours: enough to grade a label, not to change it.
    values = graph.diffuse(indicators(best, problem.n_classes), np.array([2, 1]) / 3)
    return last_scores(problem, first, best, values, rounds)
