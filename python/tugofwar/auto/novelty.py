"""How likely each row is to belong to none of the labelled classes.

A row is strange if walks from it seldom meet a label, and if it and its surroundings are far from
every class's mean but near the other such rows. The labels, each judged while it is hidden, show
how strange the rows of known classes are. Every data set has strange rows, so a row is novel only
where the strange ones are more numerous than the known classes can account for.
"""

import numpy as np
import scipy.sparse as sp
from scipy.special import ndtr, ndtri, stdtr

from .._base.arguments import Flags, Floats, Integers, Singles
from .._base.runtime import Runtime, serial_blas
from .._base.series import chebyshev
from ..graph.coarse import coarsened
from ..graph.convert.matrices import normalize
from ..methods.arrays import BLOCK, evenly
from ..methods.problem import Problem
from ..validation.folds import fold_numbers
from .sources.nearby_labels import LEAST_DEGREE
from .views import MANY_AXES, Views

# Walks of a hundred steps on average. The peak at a label sets the error of the series, and on a
# coarse graph that peak is far lower.
PAGERANK, COARSE_PAGERANK = (
    chebyshev(lambda x: 0.01 / (1 - 0.99 * x), 120, error) for error in (1e-5, 1e-3)
)
LEAST_RANK = 0.01  # of the mean PageRank, below which all ranks are equally low
FOLDS = 7
SAMPLE = 4096  # rows that show how strange all rows are

# The rest were set by hand, on tables, images and texts in which one class had no label.
# What the log PageRank and the lead of the strangest rows' mean weigh, against one standard
# deviation of the distance to the classes.
RANK_WEIGHT, LEAD_WEIGHT = 2.0, 2.0
UNLIKE_LINKS = 0.3  # the share of the PageRank's weight that is left where links join unlike rows
STEPS, OWN_SHARE = 3.0, 0.2  # of the walk over a row's surroundings, and what the row itself counts
STRANGEST, ROUNDS = 0.08, 2  # the share of rows whose mean stands for a new class, found so often
LEAST_SPREAD = 0.01  # of the strangeness, so that the error of the walks' series counts for nothing
PRIOR_LABELS = 10  # what the middle and the spread of the unlabelled rows are worth
# The strangeness of known classes follows Student's t with so many degrees of freedom. That is
# worth so many hidden labels, and its variance is doubled if there are only so few labels.
TAIL_DEGREES, TAIL_LABELS, FEW_LABELS = 4, 20, 6
BANDWIDTH = 0.4  # in standard deviations, by which the rows and the hidden labels are blurred
FINENESS = 32  # steps in a bandwidth, to which they are rounded first
LEVELS = np.arange(1.5, 7.05, 0.1)  # in standard deviations, at which the odds may be even
# Beyond that level new classes must outnumber the known ones by this share of the rows, and by a
# share that would have drawn so many labels. A smaller group may well have been missed by chance.
LEAST_SHARE, MISSED_LABELS = 0.02, 0.5
LONE_LEVEL = 8.0  # in standard deviations, at which the odds are even for a row of no such group
TYPICAL_ODDS = -6.0  # the log odds that a typical row of a known class is novel


class Novelty:
    """The log odds of a new class are a line in a row's strangeness."""

    def __init__(self, views: Views, problem: Problem) -> None:
        folds = fold_numbers(problem.codes, FOLDS, problem.seed)
        spare, sample = np.flatnonzero(folds >= 0), evenly(problem.graph.n_nodes, SAMPLE)
        folds = folds[spare]
        is_shown = np.ones((problem.nodes.size, FOLDS + 1), bool)  # The last fold hides no label.
        is_shown[spare, folds] = False
        as_group, alone = _strangeness(views, problem, is_shown, sample)
        of_rows, of_labels = _standardized(as_group, problem.nodes[spare], folds, sample)
        level = _even_odds(of_rows[sample], of_labels[evenly(spare.size, SAMPLE)], len(is_shown))
        if level is None:  # With no group to find, a row's surroundings would only hide it.
            of_rows, level = (
                _standardized(alone, problem.nodes[spare], folds, sample)[0],
                LONE_LEVEL,
            )
        odds = TYPICAL_ODDS * (1 - of_rows / level)
        self._odds = np.where(problem.reachable, odds, np.maximum(odds, 0.0))

    def log_odds(self, nodes: Integers) -> Floats:
        """Nodes that no label reaches get at least even odds."""
        return self._odds[nodes]


def _standardized(
    table: Singles, hidden: Integers, folds: Integers, sample: Integers
) -> tuple[Floats, Floats]:
    """The strangeness of all nodes and of the ``hidden`` ones, in the spread of the known classes.

    The fewer labels can be hidden, the more the ``sample`` of all rows stands in for them.
    """
    of_rows, of_labels = table[:, -1].astype(np.float64), table[hidden, folds].astype(np.float64)
    middle, variance = np.median(of_rows[sample]), _deviation(of_rows[sample]) ** 2
    if of_labels.size:
        trust = of_labels.size / (of_labels.size + PRIOR_LABELS)
        middle += trust * (np.median(of_labels) - middle)
        variance += trust * (of_labels.var() - variance)
    spread = np.sqrt(variance + LEAST_SPREAD**2)
    return (of_rows - middle) / spread, (of_labels - middle) / spread


def _even_odds(of_rows: Floats, of_labels: Floats, n_labels: int) -> float | None:
    """The level beyond which rows of new classes outnumber the others by most, if by enough."""

    def n_beyond(values: Floats) -> Floats:
        # Rounding them far below the blur changes next to nothing, and leaves few distinct ones.
        steps, counts = np.unique(np.round(values * (FINENESS / BANDWIDTH)), return_counts=True)
        return counts @ ndtr(steps[:, None] / FINENESS - LEVELS / BANDWIDTH)

    tail = stdtr(TAIL_DEGREES, -LEVELS / np.sqrt(1 + FEW_LABELS / n_labels))
    known = (TAIL_LABELS * tail + n_beyond(of_labels)) / (TAIL_LABELS + of_labels.size)
    new = n_beyond(of_rows) / of_rows.size - known
    best = np.argmax(new - known)
    is_clear = new[best] - known[best] > max(LEAST_SHARE, MISSED_LABELS / n_labels)
    return float(LEVELS[best]) if is_clear else None


def _deviation(values: Floats | Singles) -> float:
    """The standard deviation, judged from the middle half of the values unless those are equal."""
    usual = np.median(np.abs(values - np.median(values))) / ndtri(0.75)
    return float(usual + 0.01 * values.std() + 1e-9)


@serial_blas()
def _strangeness(
    views: Views, problem: Problem, is_shown: Flags, sample: Integers
) -> tuple[Singles, Singles]:
    """Of each node as one of a group, and by itself, with a column for each fold."""
    is_apart, runtime = views.kind == "apart", problem.runtime
    table = (
        -RANK_WEIGHT * (UNLIKE_LINKS if is_apart else 1.0) * _log_ranks(views, problem, is_shown)
    )
    if (points := views.points if views.smoothed is None else views.smoothed) is None:
        return table, table

    def with_surroundings(values: Singles) -> Singles:
        if not is_apart:
            values = OWN_SHARE * values + (1 - OWN_SHARE) * views.graph.heat(values, STEPS)
        return values / _deviation(values[sample, -1])

    to_classes = _remoteness(points, _class_means(views, problem, points, is_shown), runtime)
    alone = table + to_classes / _deviation(to_classes[sample, -1])
    table += with_surroundings(to_classes)
    # Each fold finds its own strangest rows, so that a hidden label can be among them.
    whole = table
    for _ in range(ROUNDS):
        are_strangest = whole[sample] >= np.quantile(whole[sample], 1 - STRANGEST, axis=0)
        means = normalize(are_strangest.T.astype(np.float32), "l1") @ points[sample]
        leads = to_classes - _remoteness(points, means[:, None], runtime)
        whole = table + LEAD_WEIGHT * with_surroundings(leads)
    return whole, alone


def _log_ranks(views: Views, problem: Problem, is_shown: Flags) -> Singles:
    """The log PageRank at each node, from the labels that each fold shows."""
    graph, nodes = views.graph, problem.nodes
    relative = np.maximum(graph.degrees[nodes] / (graph.degrees.mean() or 1.0), LEAST_DEGREE)
    strengths = is_shown / relative[:, None]
    strengths *= graph.n_nodes / strengths.sum(axis=0)
    groups, series = np.arange(graph.n_nodes), PAGERANK
    # These walks are long, so they lose little on a coarse graph that has room for the labels.
    coarse = graph.derived(coarsened) if views.is_neighbor_graph else None
    if coarse is not None and coarse.has_room_for(nodes.size):
        groups, series = coarse.groups, COARSE_PAGERANK
        shares = graph.degrees[nodes] / np.maximum(coarse.degrees[groups[nodes]], 1e-300)
        graph, strengths = coarse, strengths * shares[:, None]
    sources = np.zeros((graph.n_nodes, FOLDS + 1), np.float32)
    np.add.at(sources, groups[nodes], strengths)
    return np.log(np.maximum(graph.diffuse(sources, series), 0) + LEAST_RANK)[groups]


def _class_means(views: Views, problem: Problem, points: Singles, is_shown: Flags) -> Singles:
    """By fold and class. A label's neighbours count as much as it does, which steadies a mean."""
    nodes, codes = problem.nodes, problem.codes
    labeled = points[nodes]
    if views.kind == "features" and nodes.size <= SAMPLE:
        neighbors = normalize(problem.graph.matrix[nodes], "l1").astype(np.float32)
        labeled = (labeled + neighbors @ points) / 2
    members = (sp.csr_array((1.0 * shown, (codes, np.arange(codes.size)))) for shown in is_shown.T)
    return np.array([normalize(fold, "l1") @ labeled for fold in members], np.float32)


def _remoteness(points: Singles, means: Singles, runtime: Runtime) -> Singles:
    """From each point to its nearest mean, in each fold. ``means`` go by fold and class.

    It is the distance, or with many axes minus the cosine. The last fold alone says which mean is
    the nearest, so that many classes cost little.
    """
    by_angle = points.shape[1] >= MANY_AXES
    if by_angle:
        means = means / (np.linalg.norm(means, axis=2, keepdims=True) + np.float32(1e-12))
    squares = np.vecdot(means, means)

    def block(rows: slice) -> Singles:
        if means.shape[1] == 1:
            products = points[rows] @ means[:, 0].T
            nearest = np.zeros(len(products), np.intp)
        else:
            nearest = (squares[-1] - 2 * (points[rows] @ means[-1].T)).argmin(axis=1)
            products = np.empty((nearest.size, len(means)), np.float32)
            for code in np.flatnonzero(np.bincount(nearest)):
                products[nearest == code] = points[rows][nearest == code] @ means[:, code].T
        lengths = np.vecdot(points[rows], points[rows])[:, None]
        if by_angle:
            return -products / np.sqrt(lengths + np.float32(1e-24))
        return np.sqrt(np.maximum(lengths - 2 * products + squares[:, nearest].T, 0))

    return runtime.by_blocks(block, len(points), 1 + 4 * BLOCK // max(means.shape))
