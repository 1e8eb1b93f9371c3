"""What each source weighs: a prior from signs that need no labels, updated by hidden labels."""

from functools import partial
from typing import Any

import numpy as np
from scipy.optimize import minimize
from scipy.special import softmax

from .. import _core
from .._base.arguments import Floats, Integers, Singles
from ..graph.prepared import PreparedGraph
from ..methods.sources.likeness import largeness
from ..methods.sources.opinions import AROUND, GAUSSIANS, GRAPH, LOGISTIC, NEARBY, PATTERNS, SIZES
from ..methods.sources.tables import evenly
from .evidence import Evidence
from .priors import PRIORS

# The prior spread of a weight: so much of all the weights, and so much of its own.
COMMON_SPREAD, OWN_SPREAD = 0.1, 0.3
SLIP = 0.02  # added to a hidden label's chance, so that a wrong label cannot sway the weights
CENTRAL = 0.15  # the share of the nodes from which nearly all suggestions come
CHOSEN = -1  # the place among the signs of the share of labels that look suggested
KEPT = 15  # so many hidden labels can cut a weight to a quarter, and more can cut it further
HEDGE = 0.45  # the share of the Gaussians' weight that is moved, with many labels
TINY = 100  # nodes
# Short walks reach little of a class of so many rows, which the signs were not fitted on. There up
# to this share of the weight of the nearby labels goes to the graph.
HUGE, FAR_SHARE = (1000, 5000), 0.6
MAX_HIDDEN = 2**21  # hidden labels times classes
SAMPLE = 2**14  # nodes that show what a labelling cuts, and which are central
# The signs were fitted without shortlists, which have fixed weights: without features, and with.
LISTED = (
    {GRAPH: 1.0, NEARBY: 0.2, SIZES: 0.5},
    {GRAPH: 0.5, GAUSSIANS: 0.5, NEARBY: 0.1, SIZES: 0.5},
)
RIVALS = LOGISTIC, PATTERNS, GAUSSIANS, NEARBY  # the first of these is compared with the graph


def signs(evidence: Evidence) -> Floats:
    """What the prior weights depend on, each scaled to a range of about 1.

    Where the graph's own labelling cuts many edges, classes are not its clusters. Where the
    Gaussians cut far more than it does, classes are clusters but not round.
    """
    views, problem, found = evidence.views, evidence.problem, evidence.opinions
    best, steadiness = partial(found.picks, runner=views.graph.runner), evidence.trial.steadiness
    picks = best(GRAPH)
    own, reached = _cut(views.graph, picks), problem.reachable
    other = _cut(views.graph, best(GAUSSIANS)) if GAUSSIANS in found.scores else own
    rival = best(next(name for name in RIVALS if name in found.scores))
    chance = 1 / problem.n_classes

    def above_chance(share: Any) -> Any:
        return 2 * (share - chance) / (1.001 - chance) - 1

    return np.array(
        [
            1.0,
            np.log(np.clip(problem.labels_per_class, 1, 50)) / 3,
            np.log(np.clip(own, 0.01, 1) / 0.1) / 2,
            np.clip(np.log(other / own), 0, 1.5) - 0.5,
            np.log(np.clip(problem.n_classes, 2, 50) / 6) / 2,
            above_chance(np.mean((rival == picks)[reached])),
            views.unusual,
            steadiness is not None,
            *(np.zeros(2) if steadiness is None else above_chance(steadiness)),
            evidence.counted,
            largeness(views.graph.n_nodes, problem.n_classes) - 0.5,
            _chosen(views.centrality, problem.nodes),
        ]
    )


def _chosen(centrality: Floats, nodes: Integers) -> float:
    """The share of the labels that are central beyond what chance would give."""
    central = (
        centrality[nodes]
        > np.quantile(centrality[evenly(centrality.size, SAMPLE)], 1 - CENTRAL) + 1e-6
    )
    luck = 1.5 * np.sqrt(CENTRAL * (1 - CENTRAL) / nodes.size)
    return float(max(central.mean() - CENTRAL - luck, 0.0) / (1 - CENTRAL))


def _cut(graph: PreparedGraph, codes: Integers) -> float:
    """The chance that one step of a walk changes the class, over that for unrelated nodes."""
    changes = _core.cut(graph.original._core, codes.astype(np.uint32), SAMPLE, graph.runner)
    shares = np.bincount(codes) / codes.size
    return float((changes + 0.005) / (1.005 - shares @ shares))


def prior_weights(kind: str, names: list[str], signs: Floats) -> Floats:
    """The signs set each source's part, and how sure the whole is."""
    parts = softmax(np.array([PRIORS["parts"][kind][name] for name in names]) @ signs)
    return parts * np.exp(PRIORS["total"][kind] @ signs)


def first_weights(evidence: Evidence, signs: Floats) -> Floats:
    """In a tiny graph any labelling cuts many edges, so that is no sign of unlike neighbours."""
    views = evidence.views
    if evidence.opinions.classes is not None:
        listed = LISTED[GAUSSIANS in evidence.names]
        return np.array([listed[name] for name in evidence.names])
    fading = min(views.graph.n_nodes / TINY, 1.0) ** 2
    scales = [fading if name in (PATTERNS, AROUND) else 1.0 for name in evidence.names]
    weights = prior_weights(views.kind, evidence.names, signs) * scales
    if views.is_nearest:
        size = np.log(views.graph.n_nodes / evidence.problem.n_classes)
        nearby, graph = map(evidence.names.index, (NEARBY, GRAPH))
        moved = weights[nearby] * np.interp(size, np.log(HUGE), [0, FAR_SHARE])
        weights[[nearby, graph]] += -moved, moved
    return weights


def importance(codes: Integers, shares: Floats) -> Floats:
    """Weights under which hidden labels stand for all rows. They sum to the labels' worth."""
    if not codes.size:
        return np.empty(0)
    weights = shares[codes] / np.bincount(codes)[codes]
    return weights * (weights.sum() / (weights @ weights))


def updated_weights(
    prior: Floats, hidden: Singles, codes: Integers, columns: Integers, shares: Floats
) -> Floats:
    """The most probable weights, none of them negative, given the hidden labels' ``codes``.

    ``columns`` says where those are among the scores, or has -1 for one that is on no shortlist.
    The last source is the class sizes. A few unlucky labels must not leave them to decide alone.
    """
    if not (rows := np.flatnonzero(columns >= 0)[:: 1 + hidden[0].size // MAX_HIDDEN]).size:
        return prior
    scores, codes = hidden[:, rows].astype(np.float64), codes[rows]
    worth, given = importance(codes, shares), (np.arange(rows.size), columns[rows])
    spread = COMMON_SPREAD * prior[:-1].sum() + OWN_SPREAD * prior

    def loss(weights: Floats) -> tuple[float, Floats]:
        chances = softmax(np.tensordot(weights, scores, 1), axis=1)
        right, gaps = chances[given], (weights - prior) / spread
        chances[given] -= 1
        chances *= (worth * right / (right + SLIP))[:, None]
        gradient = np.tensordot(scores, chances, 2) + gaps / spread
        return gaps @ gaps / 2 - worth @ np.log(right + SLIP), gradient

    least = prior * KEPT / (KEPT + codes.size) / 2
    return minimize(loss, prior, jac=True, bounds=[(own, None) for own in least]).x


def hedged(weights: Floats, kind: str, names: list[str], per_class: float) -> Floats:
    """Moves some of the Gaussians' weight to logistic regression, whose scores are half as large.

    Hidden labels can seldom tell the two apart. On average they do alike, but where classes are
    not round the Gaussians fall well behind, and more labels do not help them.
    """
    if kind != "features" or LOGISTIC not in names:
        return weights
    moved = HEDGE * per_class / (per_class + 10) * weights[names.index(GAUSSIANS)]
    return weights + moved * np.array([{GAUSSIANS: -1, LOGISTIC: 2}.get(own, 0) for own in names])
