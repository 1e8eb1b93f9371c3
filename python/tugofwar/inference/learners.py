"""The two learners behind ``AutoClassifier``, with all that it reports of them."""

from collections.abc import Hashable
from functools import cached_property
from typing import Self, TypeAlias, cast

import numpy as np

from .._base.arguments import Flags, Floats
from .._base.runtime import serial_blas
from ..graph.convert.matrices import fingerprint
from ..methods.problem import Problem
from ..methods.sources import views as viewing
from ..methods.sources.likeness import largeness
from ..methods.sources.opinions import GRAPH
from ..methods.sources.views import Described, Views
from ..solvers import TOL
from .calibration import LeadCalibrator
from .confidence import Confidence
from .ensemble import Ensemble
from .extension import Extension
from .novelty import Novelty
from .outcome import Decided, Judged, Outcome
from .outlook import is_near_chance
from .reach import bridged
from .selection import Selection

TITLES = {
    "features": "the graph and the features",
    "links": "the links",
    "joined": "the links and the features",
    "apart": "the features and the links, which do not join like rows",
}
ADVICE = {
    "features": "try other features or another encoder, on one scale",
    "links": "try other links, or add features of the nodes",
    "joined": "try other features or links",
    "apart": "try other features or links",
}


class Combined:
    def __init__(self, ensemble: Ensemble, origin: Hashable) -> None:
        """``origin`` tells whether other views of the same graph would be the same."""
        self.ensemble, self.calibrator, self.origin = ensemble, Confidence(ensemble), origin
        self.views, self.parts = ensemble.views, ensemble.parts
        self._extension: Extension | None = None

    @classmethod
    @serial_blas()
    def fit(cls, problem: Problem, table: Described | None, earlier: "Learner | None") -> Self:
        """``table`` holds features of a given graph's nodes."""
        graph, space, seed = problem.graph, problem.space, problem.seed
        features = table and (fingerprint(table.table, graph.runner), table.known.tobytes())
        size = largeness(graph.n_nodes, problem.n_classes)
        origin, reusable = (graph, seed, space is None, features or size), None
        if isinstance(earlier, Combined) and earlier.origin == origin:
            views, reusable = earlier.views, earlier.ensemble.reusable
        else:
            views = viewing.of_data(graph, space, table, problem.n_classes, seed, problem.runtime)
        return cls(Ensemble(views, bridged(views, problem), reusable), origin)

    def outcome(self, balance: bool) -> Outcome:
        problem = self.ensemble.problem
        if balance or problem.shares is not None:
            return Decided(problem, self.ensemble.scores(), balance)
        return Judged(self.ensemble)

    @serial_blas()
    def relabel(self, problem: Problem, balance: bool) -> Outcome:
        return Combined(Ensemble(self.views, problem), self.origin).outcome(balance)

    def extension(self, outcome: Outcome) -> Extension | None:
        """For the fit's own outcome, made on first use. None if there are no features."""
        if self._extension is None and self.views.points is not None:
            self._extension = Extension.fit(self.ensemble, outcome.distributions)
        return self._extension

    @property
    def novelty(self) -> Novelty:
        return self.calibrator.novelty

    @cached_property
    def novelty_odds(self) -> Floats:
        return self.novelty.odds(self.ensemble.verdict.nodes)

    @property
    def title(self) -> str:
        return f"{TITLES[self.views.kind]}, led by {max(self.parts, key=self.parts.__getitem__)}"

    @property
    def reason(self) -> str:
        if not (right := self._right).size:
            return "weighted by the data's own signs, as too few classes have a label to spare"
        return f"weighted by validation, with {right.sum()} of {right.size} hidden labels right"

    @property
    def _right(self) -> Flags:
        return self.ensemble.hidden.codes == self.ensemble.trial.codes

    @property
    def near_chance(self) -> str | None:
        """What to say, if hidden labels were predicted no better than by guessing."""
        own, right = self.ensemble, self._right
        if not is_near_chance(own.trial.codes, right, own.problem.n_classes):
            return None
        return (
            f"the result is near chance: {right.sum()} of {right.size} hidden labels were "
            "predicted rightly, and guessing could do as well. Check that the labels belong "
            f"to these rows, label more rows, or {ADVICE[self.views.kind]}."
        )


class Blend:
    """The best of some graph methods. It has one source, and no model of the features."""

    def __init__(self, calibrator: LeadCalibrator) -> None:
        self.calibrator, self.selection = calibrator, cast(Selection, calibrator.predictor)
        self.views = Views("links", calibrator.problem.graph)
        self.parts = {GRAPH: 1.0}

    @classmethod
    def fit(cls, problem: Problem, earlier: "Learner | None") -> Self:
        start = (
            earlier.selection if isinstance(earlier, Blend) and problem.start is not None else None
        )
        return cls(LeadCalibrator(Selection(problem, TOL, start)))

    def outcome(self, balance: bool) -> Outcome:
        return Decided(self.selection.problem, self.selection.scores, balance)

    def relabel(self, problem: Problem, balance: bool) -> Outcome:
        return Decided(problem, Selection(problem, TOL).scores, balance)

    @cached_property
    def novelty(self) -> Novelty:
        return Novelty(self.views, self.calibrator.problem)

    @cached_property
    def novelty_odds(self) -> Floats:
        return self.novelty.odds(np.arange(self.calibrator.problem.graph.n_nodes))

    @property
    def title(self) -> str:
        return self.selection.winner.candidate.title

    @property
    def reason(self) -> str:
        return self.selection.winner.reason


Learner: TypeAlias = Combined | Blend
