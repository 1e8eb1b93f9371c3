"""Runs the sources with other labels than the given ones, to see how far they can be trusted."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from .._base.arguments import Floats, Integers
from ..graph.coarse import CoarseGraph, coarsened
from ..methods.arrays import ranks_within_class
from ..methods.problem import Problem
from ..validation.folds import HeldOut, hold_out
from .scores import SourceScores
from .scoring import Scorer
from .sources.gaussians import GAUSSIANS
from .sources.graph_vote import GRAPH_VOTE
from .views import Views

FEW_LABELS = 3  # per class. With fewer, hiding some says too little, so stability is measured.
USUAL_FOLDS, MAX_FOLDS = 4, 5
# From so many rows times classes, a refit keeps the last checks until the labels have grown by
# this factor.
SLOW, GROWTH = 2**17, 1.1


@dataclass(frozen=True)
class Checks:
    problem: Problem  # that they were run on
    voted_sizes: Floats | None  # of the classes, unless their shares were given
    held_out: HeldOut[SourceScores]
    stability: Floats | None  # see ``Checker.stability``
    sizing_skill: float  # see ``Scorer.sizing_skill``

    def still_valid_for(self, problem: Problem) -> bool:
        """Whether a refit may keep them: the problem is slow, and has only gained a few labels."""
        checked = self.problem
        return (
            problem.graph.n_nodes * problem.n_classes >= SLOW
            and problem.nodes.size <= GROWTH * checked.nodes.size
            and problem.n_classes == checked.n_classes
            and np.array_equal(problem.given[checked.nodes], checked.codes)
            and np.array_equal(np.asarray(problem.shares), np.asarray(checked.shares))
        )


class Checker:
    """A large graph of neighbours is coarsened for the checks, which makes them quick.

    A network is not, since merging linked nodes would hide the links between unlike ones.
    """

    def __init__(self, kind: type[Scorer], views: Views, problem: Problem) -> None:
        self._kind, self._views, self._problem = kind, views, problem

    def voted_sizes(self, scorer: Scorer) -> Floats:
        if self._coarse is not None:
            scorer = Scorer(self._coarse[1], _merged(self._problem, self._coarse[0]), None)
        return scorer.voted_sizes()

    def hold_out(self, shares: Floats, like: SourceScores, enough: float) -> HeldOut[SourceScores]:
        """The sources' scores for each label while it is hidden.

        A fold should hide equally many labels of each class. Otherwise a hidden label's class is
        always the one that is short of labels, and good sources look worse than guessing.
        """

        def score(rest: Problem, nodes: Integers) -> SourceScores:
            scorer = self._kind(self._views, rest, shares)
            if self._coarse is None:
                return scorer.score(nodes)
            graph, views = self._coarse
            walking = [source for source in scorer.sources if source.walks_the_graph]
            rough = Scorer(views, _merged(rest, graph), shares).score(graph.groups[nodes], walking)
            scores = scorer.score(
                nodes, [source for source in scorer.sources if source not in walking]
            )
            return replace(scores, tables=rough.tables | scores.tables)

        usual = self._usual_count
        n_folds = int(usual) if 2 <= int(usual) <= MAX_FOLDS else USUAL_FOLDS
        return hold_out(self._problem, n_folds, score, like.concatenate, enough)

    def stability(self, shares: Floats, scores: SourceScores) -> Floats | None:
        """How much of the labelling comes back from other labels, by the vote and the Gaussians.

        The other labels are drawn at random from the classes as they were just predicted. Classes
        that are real clusters come back, and those that were cut out by the luck of the labels do
        not. It is None where there are enough labels to hide some instead.
        """
        if self._usual_count >= FEW_LABELS:
            return None
        views, problem = self._views, self._problem.on(self._views.graph)
        runner = problem.graph.runner
        names = GRAPH_VOTE.name, (GAUSSIANS if GAUSSIANS.name in scores.tables else GRAPH_VOTE).name
        predicted = scores.best_classes(scores.tables[names[0]] + scores.tables[names[1]], runner)
        predicted[problem.nodes] = problem.codes
        if self._coarse is not None:
            graph, views = self._coarse
            problem, predicted = _merged(problem, graph), predicted[graph.members]
        random = np.random.default_rng(problem.seed)
        rows = np.flatnonzero(problem.reachable)
        results = []
        for _ in range(self._kind.n_redraws):
            order, ranks = ranks_within_class(random.permutation(rows), predicted)
            nodes = np.sort(order[ranks < problem.label_counts[predicted[order]]])
            redrawn = replace(problem.without(rows[:0]), nodes=nodes, codes=predicted[nodes])
            again = self._kind(views, redrawn, shares).score(rows, [GRAPH_VOTE, GAUSSIANS])
            same = [
                again.best_classes(again.tables[name], runner) == predicted[rows] for name in names
            ]
            results.append(np.average(same, axis=1, weights=problem.graph.sizes[rows]))
        return np.mean(results, axis=0)

    @property
    def _usual_count(self) -> float:
        return float(np.median(self._problem.label_counts))

    @cached_property
    def _coarse(self) -> tuple[CoarseGraph, Views] | None:
        suits = self._views.is_neighbor_graph and self._kind.can_coarsen
        graph = coarsened(self._views.graph, self._problem.nodes) if suits else None
        return None if graph is None else (graph, self._views.on(graph))


def _merged(problem: Problem, graph: CoarseGraph) -> Problem:
    return replace(problem.on(graph), nodes=graph.groups[problem.nodes])
