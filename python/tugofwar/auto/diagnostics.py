"""Numbers that describe a problem without testing a label, and the priors that are tuned on them.

The starting weights of the sources and the prior confidence are linear in these numbers, with
the slopes in ``priors.json``.
"""

import json
from importlib.resources import files
from typing import Any, NamedTuple

import numpy as np

from .. import _core
from .._base.arguments import Floats, Integers
from ..graph.prepared import PreparedGraph
from ..methods.arrays import evenly
from ..methods.problem import Problem
from .scores import SourceScores
from .sources.gaussians import GAUSSIANS
from .sources.graph_vote import GRAPH_VOTE
from .sources.link_patterns import LINK_PATTERNS
from .sources.logistic import LOGISTIC
from .sources.nearby_labels import NEARBY_LABELS
from .views import Views, class_largeness

PRIORS: dict[str, Any] = json.loads((files(__package__) / "priors.json").read_bytes())
CITATIONS_LIKENESS = 0.3  # the correlation between the words of papers that cite each other
HUGE_CLASS = 1000, 5000  # the rows of a class, over which ``class_hugeness`` rises
CLEAN_CUTS = -1.0, -0.4  # the ``vote_cut`` over which ``clean_cut`` falls: about 1% to 4% of edges
CENTRAL = 0.15  # the share of the nodes from which nearly all suggestions come
SAMPLE = 2**14  # nodes that show what a labelling cuts, and which are central
RIVALS = LOGISTIC, LINK_PATTERNS, GAUSSIANS, NEARBY_LABELS  # the first that applies meets the vote


class Diagnostics(NamedTuple):
    """Each is scaled to a range of about 1. ``priors.json`` names those that it uses."""

    constant: float
    is_table: float  # which has columns for trees
    has_categories: float  # or wild scales
    is_network: float
    is_joined: float  # see ``Kind``
    is_apart: float
    likeness: float  # of the features of linked rows
    degree_spread: float  # where degrees differ widely, roles are more likely to matter
    labels_per_class: float
    scarcity: float  # 1 at one label a class, and soon near 0
    n_classes: float
    class_largeness: float
    class_hugeness: float  # where a class has thousands of rows, short walks reach little of it
    vote_cut: float  # where the vote's labelling cuts many edges, classes are not clusters
    network_cut: float  # the same, but 0 unless the graph is a network
    clean_cut: float  # near 1 if that labelling cuts next to no edge, and no category explains it
    gaussian_cut: float  # where the Gaussians cut far more, classes are clusters but not round
    rival_agreement: float  # of the vote with a source that works in another way
    vote_stability: float  # see ``Checker.stability``; 0 where it was not measured
    gaussian_stability: float
    reliance_on_counts: float  # of the estimated class shares
    suggested_share: float  # of the labels, as far as they look chosen by ``suggest``

    @property
    def representativeness(self) -> float:
        """What a hidden label counts for. Suggested ones are far apart, and so unusually hard."""
        return max(1 - self.suggested_share, 0.5) ** 2

    def total(self, slopes: dict[str, float]) -> float:
        return sum(slope * getattr(self, name) for name, slope in slopes.items())


def diagnose(
    views: Views,
    problem: Problem,
    scores: SourceScores,
    stability: Floats | None,
    reliance_on_counts: float,
) -> Diagnostics:
    def classes_by(name: str) -> Integers:
        return scores.best_classes(scores.tables[name], views.graph.runner)

    def above_chance(share: Any) -> Any:
        """From -1 for agreement by chance to 1 for full agreement."""
        chance = 1 / problem.n_classes
        return 2 * (share - chance) / (1.001 - chance) - 1

    voted = classes_by(GRAPH_VOTE.name)
    vote_cut = gaussian_cut = _cut(views.graph, voted)
    if GAUSSIANS.name in scores.tables:
        gaussian_cut = _cut(views.graph, classes_by(GAUSSIANS.name))
    rival = classes_by(next(source.name for source in RIVALS if source.name in scores.tables))
    vote_stability, gaussian_stability = (
        (0.0, 0.0) if stability is None else above_chance(stability)
    )
    # The label of a node that has neither a link nor features tells nothing of the other nodes.
    is_telling = (views.graph.degrees[problem.nodes] > 0) | (views.points is not None)
    per_class = max(is_telling.sum() / problem.n_classes, 1)
    rows_a_class = views.graph.n_nodes / problem.n_classes
    has_categories = views.kind == "features" and views.is_unusual
    log_cut = np.log(np.clip(vote_cut, 0.01, 1) / 0.1) / 2
    return Diagnostics(
        constant=1.0,
        is_table=float(views.scaler is not None),
        has_categories=float(has_categories),
        is_network=float(not views.is_neighbor_graph),
        is_joined=float(views.kind == "joined"),
        is_apart=float(views.kind == "apart"),
        likeness=np.clip(views.likeness / CITATIONS_LIKENESS, 0, 1),
        class_hugeness=float(np.interp(np.log(rows_a_class), np.log(HUGE_CLASS), [0, 1])),
        clean_cut=float(np.interp(log_cut, CLEAN_CUTS, [1, 0])) * (not has_categories),
        degree_spread=views.degree_spread,
        scarcity=1 / per_class,
        network_cut=0.0 if views.is_neighbor_graph else log_cut,
        labels_per_class=np.log(min(per_class, 50)) / 3,
        vote_cut=log_cut,
        gaussian_cut=np.clip(np.log(gaussian_cut / vote_cut), 0, 1.5) - 0.5,
        n_classes=np.log(np.clip(problem.n_classes, 2, 50) / 6) / 2,
        rival_agreement=above_chance(np.mean((rival == voted)[problem.reachable])),
        vote_stability=vote_stability,
        gaussian_stability=gaussian_stability,
        reliance_on_counts=reliance_on_counts,
        class_largeness=class_largeness(views.graph.n_nodes, problem.n_classes) - 0.5,
        suggested_share=_suggested_share(views.centrality, problem.nodes),
    )


def _suggested_share(centrality: Floats, nodes: Integers) -> float:
    """The share of the labels that are central, beyond what chance would give."""
    threshold = np.quantile(centrality[evenly(centrality.size, SAMPLE)], 1 - CENTRAL) + 1e-6
    luck = 1.5 * np.sqrt(CENTRAL * (1 - CENTRAL) / nodes.size)
    return float(max(np.mean(centrality[nodes] > threshold) - CENTRAL - luck, 0.0) / (1 - CENTRAL))


def _cut(graph: PreparedGraph, codes: Integers) -> float:
    """The chance that one step of a walk changes the class, over that for unrelated nodes."""
    changes = _core.cut(graph.original._core, codes.astype(np.uint32), SAMPLE, graph.runner)
    shares = np.bincount(codes) / codes.size
    return float((changes + 0.005) / (1.005 - shares @ shares))
