"""The default with hints: its fit on the classes that have labels, weighed against the hints."""

from dataclasses import replace

import numpy as np

from .._base.arguments import Floats, Integers
from ..auto.hints.confidence import HintedConfidence
from ..auto.hints.fit import GUESS_CONFIDENCE, GUESSES, LABELS, HintedFit, NodeHints, fit_hinted
from ..auto.hints.guesses import Guesses
from ..auto.novelty import Novelty
from ..auto.scores import RESOLUTION
from ..auto.sources.class_sizes import CLASS_SIZES
from ..methods.decision import Decision, decide
from ..methods.problem import Problem, Scores
from ..validation.accuracy import is_near_chance
from .data import GraphData
from .learners import DefaultLearner, ExplainedFit, NodeFit, views_for
from .new_rows.guesses import NewRowGuesses
from .new_rows.induction import Extension, LogChanceModel
from .suggestions import ExcludedNodes, suggest
from .targets.labels import Hints

DISPUTED_APPEAL = 3.0  # A judgement: so many times more does a label gain where sources disagree.


class HintedDefaultFit(ExplainedFit):
    confidence: HintedConfidence
    hinted: HintedFit

    def __init__(
        self,
        problem: Problem,
        data: GraphData,
        earlier: NodeFit | None,
        hints: Hints,
        balance: bool,
    ) -> None:
        self._data, self._hints, self._balance = data, hints, balance
        last = earlier if isinstance(earlier, HintedDefaultFit) else None
        classes, codes = np.unique(problem.codes, return_inverse=True)
        self._base = None
        if classes.size > 1:
            labeled = replace(problem, codes=codes, n_classes=classes.size, shares=None)
            self._base = DefaultLearner(False)(labeled, data, (last and last._base) or earlier)
            self.views, self.views_key = self._base.views, self._base.views_key
        else:
            self.views, self.views_key = views_for(problem, data, earlier)
        named = None
        if last and last.views is self.views and _have_same_names(last._hints, hints):
            named = last.hinted.named
        self.guesses = None
        if hints.guesses is not None and hints.confidence is not None:
            self.guesses = Guesses(hints.guesses, hints.confidence)
        by_node = NodeHints(hints.prototypes, hints.is_named, self.guesses, data.distinct)
        base = self._base.auto if self._base else None
        self.hinted = fit_hinted(self.views, problem, by_node, base, named)
        self.problem, self.combined = self.hinted.problem, self.hinted.combined
        self.confidence = HintedConfidence(self.hinted, self.views, base)
        self.decision = self._decide()
        self._describe()

    def _decide(self) -> Decision:
        chances = self.combined.chances()
        chances[~self.problem.reachable] = np.nan
        solves = self._base.decision if self._base else None
        outcome = (solves.converged, solves.iterations) if solves else (True, 1)
        return decide(
            self.problem, Scores(chances, RESOLUTION, *outcome, are_shares=True), self._balance
        )

    def _describe(self) -> None:
        """The labels' share of the decision is divided among the sources of their own fit."""
        self.evidence = dict(self.hinted.evidence)
        share = self.evidence.pop(LABELS, 0.0)
        for name, part in self._base.evidence.items() if self._base else ():
            self.evidence[name] = self.evidence.get(name, 0.0) + share * part
        bases = ["the labels"] * bool(self.problem.nodes.size)
        bases += ["the class names"] * bool(self.hinted.named)
        bases += ["the guesses"] * bool(self.guesses)
        leader = max(self.evidence.keys() - {CLASS_SIZES.name}, key=self.evidence.__getitem__)
        self.title = " and ".join(bases) + f", led by {leader}" * (len(bases) > 1)
        right = self.confidence.hidden_right
        count = f"{right.sum()} of {right.size} hidden labels"
        self.reason = f"weighted by validation, with {count} right"
        if not right.size:
            self.reason = "taken on trust, as there is no label to check them by"
        if is_near_chance(self.problem.codes, right, self.problem.n_classes):
            self.near_chance = (
                f"the result is near chance: {count} were predicted rightly, and guessing could do "
                "as well. Check that the labels belong to these rows, or label more rows."
            )

    def relabel(self, problem: Problem) -> Decision:
        return HintedDefaultFit(problem, self._data, self, self._hints, self._balance).decision

    def warm_start(self) -> None:
        """The fit on the labels keeps its solves by itself."""

    def influence(self, node: int) -> Floats:
        return self._base.influence(node) if self._base else np.zeros(self.problem.nodes.size)

    def suggest(self, n: int, excluded: ExcludedNodes | None = None) -> Integers:
        codes, appeal = self.combined.codes, np.where(self.hinted.is_disputed, DISPUTED_APPEAL, 1.0)

        def chance_right(nodes: Integers) -> Floats:
            return self.confidence.chance_of(nodes, codes[nodes])

        return suggest(self.problem, self.views.graph, chance_right, codes, n, excluded, appeal)

    @property
    def novelty(self) -> Novelty:
        return self.confidence.novelty

    @property
    def examples(self) -> Problem:
        return self.confidence.examples

    def extension(self) -> Extension | None:
        if self.views.points is None:
            return None
        chances, base = self.decision.distributions, self._base
        if base and base.problem.n_classes == self.problem.n_classes:
            split = base.log_chance_model(self.problem, chances, self.hinted.weights[LABELS])
        else:
            split = LogChanceModel.fit(self.views, self.examples, 0.0, chances)
        return Extension.of(self.views, split)

    def for_new_rows(self) -> NewRowGuesses | None:
        if (tables := (fit := self.hinted).guess_tables) is None:
            return None
        names = self._hints.columns, self._hints.confidence_columns
        weights = [fit.weights[GUESSES], fit.weights.get(GUESS_CONFIDENCE, 0.0)]
        return NewRowGuesses(*names, tables, weights, fit.data_share, fit.shares)


def _have_same_names(one: Hints, other: Hints) -> bool:
    return np.array_equal(one.is_named, other.is_named) and np.array_equal(
        np.asarray(one.prototypes), np.asarray(other.prototypes)
    )
