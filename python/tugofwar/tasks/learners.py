"""The learners that give a class to every node: one method, the blend, or the default."""

from abc import ABC, abstractmethod
from collections.abc import Hashable
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any, Protocol

import numpy as np
import scipy.sparse as sp
from scipy.special import expit

from .._base import arguments
from .._base.arguments import Floats, Integers
from .._base.messages import Argument, Message
from ..auto.blend import FOLD_TOL, Blend, Judge
from ..auto.confidence import AutoConfidence
from ..auto.fit import AutoFit, fit_auto, influence
from ..auto.novelty import Novelty
from ..auto.sources.graph_vote import GRAPH_VOTE
from ..auto.sources.kernel_ridge import RIDGE
from ..auto.views import Views, class_largeness
from ..graph.convert.matrices import fingerprint
from ..methods import registry
from ..methods.decision import Decision, decide
from ..methods.linear import MAX_STEPS
from ..methods.problem import Method, Problem
from ..solvers import TOL
from ..validation.confidence import Confidence, MarginConfidence
from .data import GraphData
from .new_rows.induction import Extension, LogChanceModel, WeightedTrees
from .suggestions import ExcludedNodes, suggest

# For each kind of data: what the default rests on, and what to try if it is near chance.
DESCRIPTIONS = {
    "features": ("the graph and the features", "other features or another encoder, on one scale"),
    "links": ("the links", "other links, or add features of the nodes"),
    "joined": ("the links and the features", "other features or links"),
    "apart": ("the features and the links, which do not join like rows", "other features or links"),
}


class NodeFit(ABC):
    """A learner's result on the nodes of the graph."""

    problem: Problem
    decision: Decision
    confidence: Confidence
    max_iter = MAX_STEPS  # for the warning that a solve has not converged

    @abstractmethod
    def relabel(self, problem: Problem) -> Decision:
        """For the fitted problem with some labels hidden."""

    def coarse_labels(self, problem: Problem, nodes: Integers) -> Integers | None:
        """About what ``relabel`` gives these nodes, if a coarse graph tells that much sooner."""
        return None

    def warm_start(self) -> Floats | None:
        """Scores from which a refit with the same graph and classes can start."""
        return self.decision.make_scores()

    def suggest(self, n: int, excluded: ExcludedNodes | None = None) -> Integers:
        assert isinstance(self.confidence, MarginConfidence)
        problem, chances = self.problem, self.confidence.chances
        best = chances.argmax(axis=1)
        return suggest(
            problem, problem.graph, lambda nodes: chances[nodes, best[nodes]], best, n, excluded
        )

    def extension(self) -> Extension | None:
        """The models of the features, for new rows."""
        return None


class Learner(Protocol):
    def __call__(self, problem: Problem, data: GraphData, earlier: NodeFit | None) -> NodeFit:
        """``earlier`` is a fit on the same graph, of which parts may be reused."""


def learner_named(name: str, balance: bool = False, **options: Any) -> Learner:
    """``name`` is one that the command line knows, and ``options`` are the method's."""
    arguments.choice("method", name, [*registry.AUTOMATIC, *registry.METHODS])
    defaults = {} if name in registry.AUTOMATIC else registry.defaults(name)
    if unused := [option for option in options if option not in defaults]:
        raise ValueError(Message(Argument(unused[0]), f" has no effect on {name}. Leave it out."))
    if name in registry.AUTOMATIC:
        return DefaultLearner(balance) if name == "auto" else partial(BlendFit, balance=balance)
    max_iter = (defaults | options).get("max_iter", MAX_STEPS)
    method = partial(registry.find(name), **options)
    rough = partial(method, tol=FOLD_TOL) if name == "p-laplace" else None
    return MethodLearner(method, balance, max_iter, rough)


@dataclass(frozen=True)
class MethodLearner:
    method: Method
    balance: bool
    max_iter: int
    rough: Method | None = None  # the same with a loose tolerance, if it suits a coarse graph

    def __call__(self, problem: Problem, data: GraphData, earlier: NodeFit | None) -> NodeFit:
        return MethodFit(problem, self)


class MethodFit(NodeFit):
    """One method gives the labels, and the blend judges them.

    So a method is unsure where it departs from the best one at hand, even if its scores are not.
    """

    def __init__(self, problem: Problem, learner: MethodLearner) -> None:
        self.problem, self._learner, self.max_iter = problem, learner, learner.max_iter
        self.decision, self._judge = self.relabel(problem), Judge(problem)
        self.confidence = self._judge.confidence()

    def relabel(self, problem: Problem) -> Decision:
        return decide(problem, self._learner.method(problem), self._learner.balance)

    def coarse_labels(self, problem: Problem, nodes: Integers) -> Integers | None:
        if (method := self._learner.rough) is None or (coarse := self._judge.coarse) is None:
            return None
        merged = self._judge.on_coarse_graph(problem)
        return decide(merged, method(merged), self._learner.balance).codes[coarse.groups[nodes]]


class ExplainedFit(NodeFit):
    """A fit that chose among several ways, and can say what it relied on."""

    views: Views
    views_key: Hashable = None  # see ``views_for``
    evidence: dict[str, float]  # each source's share of the decision, by its name
    title: str  # what the labels rest on, in a few words
    reason: str
    near_chance: str | None = None  # what to say, if hidden labels did no better than guessing

    @property
    @abstractmethod
    def novelty(self) -> Novelty: ...

    @abstractmethod
    def influence(self, node: int) -> Floats:
        """How much each label bears on a node."""

    @property
    def examples(self) -> Problem:
        """Labelled nodes that show each class, for the models of new rows."""
        return self.problem

    @cached_property
    def novelty_log_odds(self) -> Floats:
        return self.novelty.log_odds(np.arange(self.problem.graph.n_nodes))


class BlendFit(ExplainedFit):
    def __init__(
        self, problem: Problem, data: GraphData, earlier: NodeFit | None, balance: bool
    ) -> None:
        is_warm = isinstance(earlier, BlendFit) and problem.start is not None
        self._blend: Blend = Blend(problem, TOL, earlier._blend if is_warm else None)  # type: ignore[union-attr]
        self.problem, self._balance = self._blend.problem, balance
        self.decision = decide(self.problem, self._blend.scores, balance)
        self.confidence = self._blend.confidence()
        self.views, self.evidence = Views("links", problem.graph), {GRAPH_VOTE.name: 1.0}
        self.title, self.reason = self._blend.winner.candidate.title, self._blend.winner.reason

    def relabel(self, problem: Problem) -> Decision:
        return decide(problem, Blend(problem, TOL).scores, self._balance)

    def influence(self, node: int) -> Floats:
        return influence(self.views, self.problem, {GRAPH_VOTE: 1.0}, node)

    @cached_property
    def novelty(self) -> Novelty:
        return Novelty(self.views, self.problem)


class DefaultFit(ExplainedFit):
    confidence: AutoConfidence

    def __init__(
        self, views: Views, problem: Problem, balance: bool = False, earlier: AutoFit | None = None
    ) -> None:
        self.views, self.auto = views, fit_auto(views, problem, earlier)
        self.problem, self._balance = self.auto.problem, balance
        self.decision, self.confidence = self.auto.decide(balance), AutoConfidence(self.auto)
        self.combined, self.evidence = self.auto.combined, self.auto.evidence
        self._describe()

    def _describe(self) -> None:
        basis, advice = DESCRIPTIONS[self.views.kind]
        self.title = f"{basis}, led by {max(self.evidence, key=self.evidence.__getitem__)}"
        right = self.confidence.hidden_right
        count = f"{right.sum()} of {right.size} hidden labels"
        self.reason = f"weighted by validation, with {count} right"
        if not right.size:
            self.reason = (
                "weighted by the data's own signs, as too few classes have a label to spare"
            )
        if self.auto.is_near_chance():
            self.near_chance = (
                f"the result is near chance: {count} were predicted rightly, and guessing could do "
                "as well. Check that the labels belong to these rows, label more rows, or try "
                f"{advice}."
            )

    def relabel(self, problem: Problem) -> Decision:
        return fit_auto(self.views, problem).decide(self._balance)

    def influence(self, node: int) -> Floats:
        shares = {source: self.evidence[source.name] for source in self.auto.sources}
        return influence(self.views, self.problem, shares, node)

    def warm_start(self) -> None:
        """It keeps its solves by itself."""

    def suggest(self, n: int, excluded: ExcludedNodes | None = None) -> Integers:
        """A row that may be of no known class is in doubt, however sure it is among those."""
        codes = self.auto.combined.codes

        def chance_right(nodes: Integers) -> Floats:
            return self.confidence.chance_of(nodes, codes[nodes]) * expit(
                -self.novelty.log_odds(nodes)
            )

        return suggest(self.problem, self.views.graph, chance_right, codes, n, excluded)

    def extension(self) -> Extension | None:
        """A split needs the chance of every class, which shortlists do not give."""
        if self.views.points is None or sp.issparse(chances := self.decision.distributions):
            return Extension.of(self.views, None)
        return Extension.of(self.views, self.log_chance_model(self.problem, chances))

    def log_chance_model(
        self, problem: Problem, chances: Floats, weight: float = 1.0
    ) -> LogChanceModel:
        """For ``chances`` in which this fit's scores have that ``weight``."""
        auto, trees = self.auto, None
        if self.views.scaler is not None:
            weights = [weight * auto.raw_weight(source) for source in auto.tree_models]
            trees = WeightedTrees(self.views.scaler, list(auto.tree_models.values()), weights)
        return LogChanceModel.fit(
            self.views, problem, weight * auto.raw_weight(RIDGE), chances, trees
        )

    @property
    def novelty(self) -> Novelty:
        return self.confidence.novelty


@dataclass(frozen=True)
class DefaultLearner:
    balance: bool

    def __call__(self, problem: Problem, data: GraphData, earlier: NodeFit | None) -> DefaultFit:
        views, key = views_for(problem, data, earlier)
        start = earlier.auto if isinstance(earlier, DefaultFit) and earlier.views is views else None
        fit = DefaultFit(views, problem, self.balance, start)
        fit.views_key = key
        return fit


def views_for(problem: Problem, data: GraphData, earlier: NodeFit | None) -> tuple[Views, Hashable]:
    """A refit keeps the views, unless the key of all that they depend on has changed."""
    detail: Hashable = class_largeness(problem.graph.n_nodes, problem.n_classes)
    if (features := data.node_features) is not None:
        detail = fingerprint(features.table, problem.graph.runner), features.has_content.tobytes()
    key = problem.graph, problem.seed, problem.space is None, detail
    if isinstance(earlier, ExplainedFit) and earlier.views_key == key:
        return earlier.views, key
    return data.views(problem.n_classes, problem.graph), key
