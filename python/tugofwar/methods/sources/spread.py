"""The sources that spread labels over a graph."""

import numpy as np

from ... import _core
from ..._base.arguments import Floats, Singles
from ..._base.series import chebyshev, heat
from ..linear import MAX_STEPS
from ..logits import row_sums
from ..problem import Problem
from .patterns import Patterns
from .ridge import MAX_LABELS, dual_weights
from .tables import at_most

ROUNDS = 3
STEPS, LAST_STEPS = 4.0, 1.5  # of diffusion, in a round and at the end
HEAT_ERROR = 1e-2
# What the start weighs at first, and what it and the vote weigh in each round.
FIRST_WEIGHT, START_WEIGHT, VOTE_WEIGHT = 2.0, 0.5, 6.0
RESTRAINT = 0.5  # the power of its excess over its expected size that a class is divided by
PAGERANK = chebyshev(lambda x: 0.1 / (1 - 0.9 * x), 40, 1e-3)
EVEN_STEPS = chebyshev(lambda x: 1 / (1 - 0.7 * x**2), 24, 1e-3)
PATTERN_PENALTY = 0.5
# Poisson learning only starts the vote, so a large graph stops once a step changes it by a
# tenth. A small one is solved closely, since it may have exact ties.
CHANGES = {1000: 1e-5, 10_000: 1e-2, 30_000: 0.1}


def greens(problem: Problem) -> tuple[Singles, bool, int]:
    """Each class's Green's function, whether they converged, and in how many steps."""
    logs = np.log([*CHANGES]), np.log([*CHANGES.values()])
    tol = float(np.exp(np.interp(np.log(problem.graph.n_rows), *logs)))
    return _core.greens(problem.for_core, tol, MAX_STEPS, problem.graph.runner)


def poisson(problem: Problem, greens: Singles) -> Singles:
    """Poisson learning with even masses, but for a factor on each component."""
    totals = np.zeros(problem.present.shape, np.float32)
    np.add.at(totals, (problem.component[problem.nodes], problem.codes), problem.masses(even=True))
    totals /= np.maximum(totals.sum(axis=1, keepdims=True), 1e-9)
    if len(totals) == 1:
        return greens @ (np.diag(totals[0]) - totals.T @ totals)
    shares = totals[problem.component]
    return shares * (greens - np.einsum("ij,ij->i", greens, shares)[:, None])


def standardized(problem: Problem, scores: Singles) -> Singles:
    return _core.standardize(problem.for_core, scores, problem.graph.runner)


def vote(problem: Problem, start: Singles, shares: Floats) -> Singles:
    """Sharpens standardised scores by letting each node's surroundings vote.

    This finds classes that are clusters. A class that outgrows its share gets weaker votes.
    """
    series = [heat(time, HEAT_ERROR) for time in (STEPS, LAST_STEPS)]
    params = ROUNDS, [own / own.sum() for own in series], (FIRST_WEIGHT, START_WEIGHT, VOTE_WEIGHT)
    runner = problem.graph.runner
    return _core.vote(problem.for_core, start, shares, (*params, RESTRAINT), runner)


def strengths(problem: Problem) -> Floats:
    """Of the labels as sources of PageRank, under which each class has the same in all."""
    graph = problem.graph
    relative = graph.degrees[problem.nodes] / (graph.degrees.sum() / graph.n_rows or 1.0)
    return 1 / np.bincount(problem.codes)[problem.codes] / np.maximum(relative, 0.05)


def pagerank(problem: Problem) -> Singles:
    """How much of each class's labels a short walk from each node meets."""
    sources = np.zeros((problem.graph.n_nodes, problem.n_classes), np.float32)
    sources[problem.nodes, problem.codes] = strengths(problem)
    ranks = problem.graph.diffuse(sources, PAGERANK)
    return np.maximum(ranks, 0, out=ranks)


def nearby(problem: Problem, ranks: Singles) -> Singles:
    """The shares of the labels close by, which finds classes made of many clusters.

    Far from every label the shares fade to zero.
    """
    totals, graph = row_sums(ranks), problem.graph
    return ranks / (totals + np.float32(0.03 * (graph.sizes @ totals[:, 0]) / graph.n_rows))


def link_patterns(problem: Problem, patterns: Patterns) -> Singles:
    """Ridge regression on whom each node links to, spread by even numbers of steps.

    Nodes that link to the same others are alike, even where links join unlike nodes.
    """
    places = at_most(problem, MAX_LABELS)
    labeled, codes = patterns.of(problem.nodes[places]), problem.codes[places]
    gram = (labeled @ labeled.T).toarray()
    weights = dual_weights(gram, codes, problem.n_classes, PATTERN_PENALTY)
    scores = patterns.links.diffuse(patterns.overlaps(labeled, weights), EVEN_STEPS)
    lengths = np.sqrt(np.einsum("ij,ij->i", scores, scores))
    return np.divide(scores, np.sqrt(lengths + np.float32(1e-9))[:, None], out=scores)
