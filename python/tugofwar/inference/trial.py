"""What the sources say about each label while it is hidden, and about labels drawn anew."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from .._base.arguments import Floats, Integers
from ..graph.coarse import CoarseGraph, coarsened
from ..methods.problem import Problem
from ..methods.sources.choice import has_shortlists, panel_for
from ..methods.sources.opinions import GAUSSIANS, GRAPH, SIZES, Opinions, by_size
from ..methods.sources.panel import Panel
from ..methods.sources.views import Views
from .validation import folds

FEW, REDRAWS = 3, 3  # below FEW labels a class, hiding some says too little
ENOUGH = 1000  # hidden labels, after which shortlists need no further fold
# From so many rows times classes, a refit keeps the last trial until the labels have grown so much.
SLOW, GROWTH = 2**17, 1.1


@dataclass(frozen=True)
class Trial:
    problem: Problem  # that it was run on
    nodes: Integers  # the hidden labels
    codes: Integers
    opinions: Opinions  # on those
    steadiness: Floats | None  # see Examiner.steadiness
    every_fold: bool

    @classmethod
    def run(cls, examiner: "Examiner", shares: Floats, found: Opinions) -> Self:
        """``found`` is what the sources say with all the labels."""
        problem = examiner.problem
        none = Opinions(
            {name: scores[:0] for name, scores in found.scores.items()},
            None if found.classes is None else found.classes[:0],
        )
        enough = ENOUGH if has_shortlists(problem) else problem.nodes.size
        places, opinions, every_fold = examiner.hide(shares, none, enough)
        few = np.median(np.bincount(problem.codes)) < FEW
        hidden = problem.nodes[places], problem.codes[places], opinions
        steadiness = examiner.steadiness(shares, found) if few else None
        return cls(problem, *hidden, steadiness, every_fold)

    def serves(self, problem: Problem) -> bool:
        """Whether a refit may keep it: the problem is slow, and has only gained a few labels."""
        own, slow = self.problem, problem.graph.n_nodes * problem.n_classes >= SLOW
        return (
            slow
            and problem.nodes.size <= GROWTH * own.nodes.size
            and problem.n_classes == own.n_classes
            and np.array_equal(problem.given[own.nodes], own.codes)
            and np.array_equal(np.asarray(problem.shares), np.asarray(own.shares))
        )

    def completed(self, views: Views, problem: Problem, shares: Floats) -> "Trial":
        """With every label of ``problem`` hidden in turn."""
        if self.every_fold and self.problem.nodes.size == problem.nodes.size:
            return self
        places, opinions, _ = Examiner(views, problem).hide(
            shares, self.opinions, problem.nodes.size
        )
        hidden = problem.nodes[places], problem.codes[places], opinions
        return Trial(problem, *hidden, self.steadiness, True)

    def columns(self) -> Integers:
        """Where each hidden label's own class is among its scores, or -1."""
        if self.opinions.classes is None:
            return self.codes
        own = self.opinions.classes == self.codes[:, None]
        return np.where(own.any(axis=1), own.argmax(axis=1), -1)


class Examiner:
    """Asks the sources with other labels. A large graph of neighbours is coarsened for that.

    A network is not: merging linked nodes would hide links between unlike ones.
    """

    def __init__(self, views: Views, problem: Problem) -> None:
        self.views, self.problem = views, problem

    @cached_property
    def coarse(self) -> tuple[CoarseGraph, Views] | None:
        views, suits = self.views, self.views.is_nearest and not has_shortlists(self.problem)
        graph = coarsened(views.graph, self.problem.nodes) if suits else None
        return None if graph is None else (graph, views.on(graph))

    @property
    def coarse_panel(self) -> Panel | None:
        """With all the labels."""
        return self.coarse and Panel(self.coarse[1], self._merged(self.problem, self.coarse[0]))

    def hide(self, shares: Floats, like: Opinions, enough: int) -> tuple[Integers, Opinions, bool]:
        """The places of the hidden labels, the opinions on them, and whether every fold ran."""
        problem, found, every_fold = self.problem, [], True
        places: list[Integers] = []
        for hidden, rest in folds(problem, _fold_count(problem)):
            if not (every_fold := sum(own.size for own in places) < enough):
                break
            places.append(hidden)
            found.append(self._ask(rest, shares, problem.nodes[hidden]))
        if not found:
            return problem.nodes[:0], like, True
        scores = {
            name: np.vstack([np.broadcast_to(own.scores[name], own.shape) for own in found])
            for name in like.scores
        }
        lists = [own.classes for own in found if own.classes is not None]
        opinions = Opinions(scores, np.vstack(lists) if lists else None)
        return np.concatenate(places), opinions, every_fold

    def _ask(self, rest: Problem, shares: Floats, rows: Integers) -> Opinions:
        if self.coarse is None:
            return panel_for(self.views, rest, self.problem).ask(shares, rows)
        graph, views = self.coarse
        panel, groups = Panel(views, self._merged(rest, graph)), graph.groups[rows]
        found = panel.clustered(shares, groups).scores | panel.spread(groups)
        found |= Panel(self.views, rest.on(self.views.graph)).compared(rows)
        return Opinions(found | {SIZES: by_size(shares)[None]})

    def _merged(self, problem: Problem, graph: CoarseGraph) -> Problem:
        return replace(problem.on(graph), nodes=graph.groups[problem.nodes])

    def steadiness(self, shares: Floats, found: Opinions) -> Floats:
        """How much of the vote's labelling, and of the Gaussians', comes back from other labels.

        Those are drawn at random from the classes as they were just predicted. Classes that are
        real clusters come back, and those that were cut out by the luck of the labels do not.
        """
        views, problem = self.views, self.problem.on(self.views.graph)
        runner = problem.graph.runner
        both = found.scores[GRAPH] + found.scores.get(GAUSSIANS, found.scores[GRAPH])
        predicted = found._replace(scores={GRAPH: both}).picks(GRAPH, runner)
        predicted[problem.nodes] = problem.codes
        if self.coarse is not None:
            graph, views = self.coarse
            problem, predicted = self._merged(problem, graph), predicted[graph.members]
        random, kept = np.random.default_rng(problem.seed), []
        rows, counts = np.flatnonzero(problem.reachable), np.bincount(problem.codes)
        # With many classes one draw averages over enough of them.
        for _ in range(REDRAWS if found.classes is None else 1):
            order = random.permutation(rows)
            order = order[np.argsort(predicted[order], kind="stable")]
            turns = np.arange(order.size) - np.searchsorted(predicted[order], predicted[order])
            nodes = np.sort(order[turns < counts[predicted[order]]])
            other = replace(problem.without(rows[:0]), nodes=nodes, codes=predicted[nodes])
            again = panel_for(views, other, self.problem).clustered(shares, rows)
            same = [again.picks(name, runner) == predicted[rows] for name in (GRAPH, GAUSSIANS)]
            kept.append(np.average(same, axis=1, weights=problem.graph.sizes[rows]))
        return np.mean(kept, axis=0)


def _fold_count(problem: Problem) -> int:
    """A fold should hide as many labels of each class.

    Otherwise a hidden label's class is always the one that is short of labels, and sources that
    are good look worse than guessing.
    """
    usual = int(np.median(np.bincount(problem.codes)))
    return usual if 2 <= usual <= 5 else 4
