"""How much each labelled row bears on one row's class."""

import numpy as np
from scipy.sparse.csgraph import shortest_path

from .._base.arguments import Floats
from .._base.series import chebyshev
from ..graph.coarse import LARGE
from ..methods.problem import Problem
from ..methods.sources import opinions as sources
from ..methods.sources.ridge import distances
from ..methods.sources.tables import balancing
from ..methods.sources.views import Views

PAGERANK = chebyshev(lambda x: 0.05 / (1 - 0.95 * x), 80, 1e-5)
SHARPNESS = 2.0  # a label that is one standard deviation nearer counts e to this power more


def influence(views: Views, problem: Problem, parts: dict[str, float], node: int) -> Floats:
    """A weight for each label, summing to 1 or to 0 if none bears on the node.

    Each source hands its part in the decision to the labels that are near in its own view.
    """
    tables = {
        sources.RIDGE: views.table,
        sources.LOGISTIC: views.points,
        sources.GAUSSIANS: views.compact,
        sources.SMOOTHED: views.smoothed,
        sources.AROUND: views.around,
    }
    walked = parts.get(sources.GRAPH, 0.0) + parts.get(sources.NEARBY, 0.0)
    found = [(walked, _by_walks(views, problem, node))]
    if part := parts.get(sources.PATTERNS):
        shared = views.patterns.of(problem.nodes) @ views.patterns.of(np.array([node])).T
        found.append((part, shared.toarray().ravel()))
    for name in [name for name in tables if name in parts]:
        gaps = distances(tables[name][[node]], tables[name][problem.nodes])[0]
        nearness = np.exp(SHARPNESS * (gaps.min() - gaps) / (gaps.std() + 1e-12))
        found.append((parts[name], nearness.astype(np.float64)))
    balance = balancing(problem.codes)
    return _shares(sum(part * _shares(own * balance) for part, own in found) + 0 * balance)


def _by_walks(views: Views, problem: Problem, node: int) -> Floats:
    source = np.zeros((views.graph.n_nodes, 1))
    source[node] = 1.0
    ranks = np.maximum(views.graph.diffuse(source, PAGERANK)[problem.nodes, 0], 0.0)
    if views.graph.n_nodes >= LARGE and ranks.any():
        return ranks  # the search below would take longer than all the rest
    # Labels beyond the reach of any likely walk still count, by their distance in steps.
    steps = shortest_path(views.graph.matrix, "D", unweighted=True, indices=node)[problem.nodes]
    return ranks + 1e-9 / (1 + steps)


def _shares(weights: Floats) -> Floats:
    return weights / (weights.sum() or 1.0)
