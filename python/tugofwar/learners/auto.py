"""The classifier that chooses for itself."""

from dataclasses import dataclass

from sklearn.utils.validation import check_is_fitted

from ..solvers import TOL
from .choice import Choice
from .classifier import GraphClassifier
from .problem import Problem, Scores
from .validation import CrossValidation, summarize


@dataclass(kw_only=True, eq=False, repr=False)
class AutoClassifier(GraphClassifier):
    """Combines Poisson and PWLL learning, unless validation shows another method to be better.

    It corrects for uneven label counts by itself, and makes use of ``class_prior`` if there is
    one. ``method_`` says what it chose, and ``reason_`` why.

    >>> from tugofwar import Graph
    >>> path = Graph.from_edges([0, 1, 2], [1, 2, 3])
    >>> model = AutoClassifier().fit(path, [3, -1, -1, 7])
    >>> model.transduction_.tolist(), model.method_
    ([3, 3, 7, 7], 'Poisson and PWLL learning, balanced, averaged and sharpened')
    """

    def _scores(self, problem: Problem) -> Scores:
        return Choice(problem, TOL).scores

    def _solve(self, problem: Problem) -> tuple[Scores, Choice]:
        choice = Choice(problem, TOL, None if problem.start is None else self._belief.choice)
        return choice.scores, choice

    @property
    def method_(self) -> str:
        check_is_fitted(self)
        return self._belief.choice.trial.method

    @property
    def reason_(self) -> str:
        check_is_fitted(self)
        return self._belief.choice.trial.reason

    @property
    def validation_(self) -> CrossValidation | None:
        """How the chosen method did on hidden labels, or None if none could be hidden.

        If a rival won, it was chosen on these very labels. ``cross_validate`` has no such bias.
        """
        check_is_fitted(self)
        trial = self._belief.choice.trial
        rows = self._belief.problem.nodes[trial.places]
        return summarize(self._labels, rows, trial.opinion.codes) if rows.size else None
