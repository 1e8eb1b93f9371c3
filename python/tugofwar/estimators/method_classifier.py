"""The classifiers that run one method."""

from abc import abstractmethod
from dataclasses import dataclass

from .._base.arguments import Floats
from ..graph.build.domain import Domain
from ..inference.calibration import Calibrator, LeadCalibrator
from ..inference.outcome import Decided, Outcome
from ..inference.selection import FOLD_TOL, Selection
from ..methods.problem import Problem, Scores
from .graph_classifier import GraphClassifier
from .inputs import Inputs


@dataclass(kw_only=True, eq=False, repr=False)
class MethodClassifier(GraphClassifier):
    """The base of the classifiers whose method scores every class."""

    @abstractmethod
    def _scores(self, problem: Problem) -> Scores: ...

    def _solve(self, problem: Problem, data: Inputs) -> tuple[Outcome, Calibrator]:
        """The best method at hand judges the confidence.

        So a learner is unsure where it departs from that method, even if its own scores are not.
        """
        return self._outcome_of(problem), LeadCalibrator(Selection(problem, FOLD_TOL))

    def _outcome_of(self, problem: Problem) -> Outcome:
        return Decided(problem, self._scores(problem), self.balance)

    def _start(self, domain: Domain) -> Floats | None:
        return self.scores_[domain.distinct.firsts]

    def _keep_tables(self, outcome: Outcome) -> None:
        self.scores_: Floats = self._distinct.expand(outcome.values, float("nan"))
        self.label_distributions_ = self._row_distributions(outcome)
        self._node_values = outcome.distributions
