"""The shares of the labels close by, by PageRank. This finds classes made of many clusters."""

import numpy as np
import scipy.sparse as sp
from numpy.typing import NDArray

from ..._base.arguments import Floats, Integers, Singles
from ..._base.series import chebyshev
from ...graph.coarse import LARGE
from ...methods.arrays import floored_log, row_sums
from ...methods.problem import Problem
from ..views import Views
from .source import Context, Solves, Source, at
from .sparse_chances import KEPT, SparseChances

VOTE_FLOOR = 0.02  # added to a share before its logarithm is taken
PAGERANK = chebyshev(lambda x: 0.1 / (1 - 0.9 * x), 40, 1e-3)  # a walk of ten steps on average
EXPLAINING_PAGERANK = chebyshev(lambda x: 0.05 / (1 - 0.95 * x), 80, 1e-5)
SPARSE_DAMPING, SPARSE_STEPS = 0.98, 16  # of the PageRank for shortlists
FADING = 0.03  # the shares fade to zero where the ranks fall below this share of their mean
LEAST_DEGREE = 0.05  # of the mean degree, so that a nearly isolated label is no huge source


class NearbyLabels(Source):
    name = "nearby labels"
    gives_log_odds = walks_the_graph = True

    def applies(self, views: Views) -> bool:
        return True

    def score(self, context: Context, rows: Integers | None) -> Singles:
        return at(context.once(log_shares), rows)

    def tells_class_sizes(self, views: Views) -> bool:
        return views.kind == "links"

    def nearness(self, views: Views, problem: Problem, node: int) -> Floats:
        source = np.zeros((views.graph.n_nodes, 1))
        source[node] = 1.0
        ranks = np.maximum(views.graph.diffuse(source, EXPLAINING_PAGERANK)[problem.nodes, 0], 0.0)
        if views.graph.n_nodes >= LARGE and ranks.any():
            return ranks  # the search below would take longer than all the rest
        # Labels beyond the reach of any likely walk still count, by their distance in steps.
        steps = sp.csgraph.shortest_path(views.graph.matrix, "D", unweighted=True, indices=node)
        return ranks + 1e-9 / (1 + steps[problem.nodes])

    def shortlist_weight(self, views: Views) -> float:
        return 0.2 if views.compact is None else 0.1

    def score_shortlists(self, context: Context, classes: NDArray[np.int32]) -> Singles:
        return floored_log(context.once(sparse_shares).at(classes), VOTE_FLOOR)


NEARBY_LABELS = NearbyLabels()


def log_shares(context: Context) -> Singles:
    ranks, graph = context.solve_by_class(pagerank), context.problem.graph
    totals = row_sums(ranks)
    fading = np.float32(FADING * (graph.sizes @ totals[:, 0]) / graph.n_rows)
    return floored_log(ranks / (totals + fading), VOTE_FLOOR)


def pagerank(problem: Problem, solves: Solves) -> Singles:
    """How much of each class's labels a short walk from each node meets."""
    sources = np.zeros((problem.graph.n_nodes, problem.n_classes), np.float32)
    sources[problem.nodes, problem.codes] = _strengths(problem)
    ranks = problem.graph.diffuse(sources, PAGERANK)
    return np.maximum(ranks, 0, out=ranks)


def sparse_shares(context: Context) -> SparseChances:
    """The shares for shortlists. Beyond the reach of the walks, the nearest label has all."""
    problem, graph = context.problem, context.problem.graph
    shape = graph.n_nodes, KEPT
    start = SparseChances(np.zeros(shape, np.uint32), np.zeros(shape, np.float32))
    start.classes[problem.nodes, 0] = problem.codes
    start.values[problem.nodes, 0] = _strengths(problem)
    classes, ranks = start.walked(graph, (1 - SPARSE_DAMPING, 0, SPARSE_DAMPING), SPARSE_STEPS)
    context.solves.iterations = SPARSE_STEPS
    if (far := np.flatnonzero(problem.reachable & (ranks[:, 0] == 0))).size:
        *_, nearest = sp.csgraph.dijkstra(
            graph.matrix,
            indices=problem.nodes,
            return_predecessors=True,
            unweighted=True,
            min_only=True,
        )
        classes[far, 0], ranks[far, 0] = start.classes[nearest[far], 0], 1e-20
    return SparseChances(classes, ranks / np.maximum(row_sums(ranks), np.float32(1e-30)))


def _strengths(problem: Problem) -> Floats:
    """Of the labels as sources of PageRank, such that each class has the same in all."""
    graph = problem.graph
    relative = graph.degrees[problem.nodes] / (graph.degrees.sum() / graph.n_rows or 1.0)
    return 1 / problem.label_counts[problem.codes] / np.maximum(relative, LEAST_DEGREE)
