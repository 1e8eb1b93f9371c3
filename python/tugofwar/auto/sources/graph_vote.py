"""Poisson learning, sharpened by votes of each node's surroundings.

This finds classes that are clusters of the graph. In each round a node takes the classes that
prevail around it, and a class that has outgrown its share gets weaker votes.
"""

import numpy as np
from numpy.typing import NDArray

from ... import _core
from ..._base.arguments import Floats, Integers, Singles
from ..._base.series import heat
from ...methods.arrays import floored_log, row_sums
from ...methods.linear import MAX_STEPS
from ...methods.problem import Problem
from ..views import Views, class_largeness
from .logistic import LOGISTIC
from .nearby_labels import NEARBY_LABELS, VOTE_FLOOR, sparse_shares
from .source import Context, Solves, Source, at
from .sparse_chances import SparseChances

ROUNDS = 3
STEPS, LAST_STEPS, HEAT_ERROR = 4.0, 1.5, 1e-2  # of the diffusion, in a round and at the end
# What the starting scores weigh before the first round, and what they and the vote weigh in each.
FIRST_WEIGHT, START_WEIGHT, VOTE_WEIGHT = 2.0, 0.5, 6.0
RESTRAINT = 0.5  # a class's votes are divided by its excess over its share, to this power
NEARBY_SHARE, LOGISTIC_SHARE = 0.4, 0.45  # of the starting scores, at most
# Poisson learning only starts the vote, so on a large graph it stops once a step changes it by a
# tenth. A small graph is solved closely, since it may have exact ties. The keys are rows.
TOLERANCES = {1000: 1e-5, 10_000: 1e-2, 30_000: 0.1}
# The vote on shortlists starts from PageRank. That does not even out the classes as Poisson
# learning does, so the restraint is stronger. A step stays put with the chance STAY.
SPARSE_STEPS, SPARSE_LAST_STEPS, STAY = 4, 2, 0.15
SPARSE_START_WEIGHT, SPARSE_RESTRAINT = 0.2, 1.25


class GraphVote(Source):
    name = "graph"
    gives_log_odds = walks_the_graph = uses_shares = True

    def applies(self, views: Views) -> bool:
        return True

    def score(self, context: Context, rows: Integers | None) -> Singles:
        chances = vote(context.problem, context.once(starting_scores), context.shares)
        return floored_log(at(chances, rows), VOTE_FLOOR)

    def nearness(self, views: Views, problem: Problem, node: int) -> Floats:
        return NEARBY_LABELS.nearness(views, problem, node)

    def shortlist_weight(self, views: Views) -> float:
        return 1.0 if views.compact is None else 0.5

    def shortlist(self, context: Context) -> NDArray[np.int32]:
        classes, values = context.once(sparse_vote)
        return np.where(values > 0, classes.astype(np.int32), np.int32(-1))

    def score_shortlists(self, context: Context, classes: NDArray[np.int32]) -> Singles:
        return floored_log(context.once(sparse_vote).at(classes), VOTE_FLOOR)


GRAPH_VOTE = GraphVote()


def starting_scores(context: Context) -> Singles:
    """Poisson learning, with a share of two local sources if the classes are small.

    Poisson learning sums up walks of every length. Where a class has few rows, the long walks
    leave it and blur its border, so sources that look only nearby are mixed in.
    """
    problem = context.problem

    def mix(scores: Singles, share: float) -> None:
        start[:] += np.float32(share) * (standardized(problem, scores) - start)

    start = standardized(problem, poisson(problem, context.solve_by_class(greens)))
    if smallness := 1 - class_largeness(problem.graph.n_rows, problem.n_classes):
        mix(NEARBY_LABELS.score(context, None), smallness * NEARBY_SHARE)
        if context.views.kind == "features":
            trust = problem.nodes.size / (problem.nodes.size + problem.n_classes)
            mix(LOGISTIC.score(context, None), smallness * trust * LOGISTIC_SHARE)
    return start


def greens(problem: Problem, solves: Solves) -> Singles:
    """Each class's Green's function: the potential with that class's labels as the sources."""
    logs = np.log([*TOLERANCES]), np.log([*TOLERANCES.values()])
    tol = float(np.exp(np.interp(np.log(problem.graph.n_rows), *logs)))
    values, converged, solves.iterations = _core.greens(
        problem.for_core, tol, MAX_STEPS, problem.graph.runner
    )
    solves.converged &= converged
    return values


def poisson(problem: Problem, greens: Singles) -> Singles:
    """Poisson learning with equally strong classes, up to a factor on each component."""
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
    """Each node's chances, from standardised starting scores."""
    series = [heat(time, HEAT_ERROR) for time in (STEPS, LAST_STEPS)]
    weights = FIRST_WEIGHT, START_WEIGHT, VOTE_WEIGHT
    params = ROUNDS, [terms / terms.sum() for terms in series], weights, RESTRAINT
    return _core.vote(problem.for_core, start, shares, params, problem.graph.runner)


def sparse_vote(context: Context) -> SparseChances:
    problem, graph, start = context.problem, context.problem.graph, context.once(sparse_shares)
    lazy_walk = 0, STAY, 1 - STAY
    chances = start.with_logits(floored_log(start.values, VOTE_FLOOR), problem)
    for _ in range(ROUNDS):
        voted = chances.walked(graph, lazy_walk, SPARSE_STEPS)
        sizes = voted.totals(problem.n_classes, graph.degrees) + 1e-30
        factors = (context.shares * sizes.sum() / sizes) ** SPARSE_RESTRAINT
        votes = voted.values * factors.astype(np.float32)[voted.classes]
        votes *= VOTE_WEIGHT / np.maximum(row_sums(votes), np.float32(1e-30))
        prior = floored_log(start.at(voted.classes), VOTE_FLOOR)
        chances = voted.with_logits(votes + SPARSE_START_WEIGHT * prior, problem)
    return chances.walked(graph, lazy_walk, SPARSE_LAST_STEPS)
