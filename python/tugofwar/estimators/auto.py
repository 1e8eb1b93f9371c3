"""The default classifier."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self, cast

import numpy as np
import pandas as pd
from scipy.special import expit

from .._base import arguments
from .._base.arguments import Floats, Integers
from .._base.docstrings import documented, documented_like
from .._base.messages import warn
from ..graph.build.domain import Domain
from ..graph.convert.matrices import Matrix
from ..inference.calibration import Calibrator, LeadCalibrator
from ..inference.explanation import influence
from ..inference.induction import Induction
from ..inference.learners import Blend, Combined, Learner
from ..inference.outcome import Outcome
from ..inference.outlook import accuracy_range
from ..inference.validation import CrossValidation
from ..methods.problem import BLANK, Problem
from .graph_classifier import GraphClassifier
from .inputs import Inputs
from .labels import PerRow
from .saved import Classes


@documented
@dataclass(kw_only=True, eq=False, repr=False)
class AutoClassifier(GraphClassifier):
    """Combines the graph with models of the features, each weighted by how well it does.

    It estimates the sizes of the classes unless ``class_prior`` gives them, and corrects for uneven
    label counts by itself. It warns if hidden labels show its result to be near chance.

    Parameters
    ----------
    method : {"combined", "blend"}
        "blend" looks at the graph alone: it averages Poisson and PWLL learning, unless hidden
        labels show another of the graph methods to be better.

    Attributes
    ----------
    evidence_ : dict of str to float
        Each source's share of the decision, the largest first.
    class_shares_ : ndarray of shape (c,)
        The estimated share of each class among the rows.
    expected_accuracy_ : tuple of float
        The low end, the estimate and the high end of the accuracy on the unlabelled rows.
    novelty_ : ndarray of shape (n,)
        How likely each row is to belong to none of the labelled classes.
    method_ : str
        What it relied on.
    reason_ : str
        Why.
    validation_ : CrossValidation or None
        How it did on hidden labels, or None if none could be hidden.

    References
    ----------
    [Calder and Drenska], surveys the graph methods.

    Examples
    --------
    >>> from tugofwar import Graph
    >>> path = Graph.from_edges([0, 1, 2], [1, 2, 3])
    >>> model = AutoClassifier().fit(path, [3, -1, -1, 7])
    >>> model.transduction_.tolist(), model.class_shares_.round(2).tolist()
    ([3, 3, 7, 7], [0.5, 0.5])
    """

    method: str = "combined"

    @property
    def _uses_node_features(self) -> bool:
        return self.method != "blend"

    def __setstate__(self, state: dict[str, Any]) -> None:
        super().__setstate__(state)
        if "method" not in state and "_calibrator" in vars(self):  # fitted in format 1
            self.method = "blend"
            self._learner: Learner = Blend(cast(LeadCalibrator, self._calibrator))

    @documented_like(GraphClassifier.fit)
    def fit(self, X: Matrix, y: PerRow, *, graph: Matrix = None) -> Self:
        """Labels every row.

        Parameters
        ----------
        graph : graph, square matrix or None
            Links between the rows of ``X``, which meet them by id if both have ids. ``X`` may then
            hold categories, names and gaps. A PyTorch Geometric or AnnData object brings its own.

        Returns
        -------
        self

        Examples
        --------
        >>> from tugofwar import Graph
        >>> links = Graph.from_edges([0, 1, 2, 6, 7], [1, 2, 3, 7, 8], ids=range(10))
        >>> X = [[0], [1], [2], [1], [0], [9], [8], [9], [7], [8]]
        >>> AutoClassifier().fit(X, {0: "low", 8: "high"}, graph=links).transduction_[4:6].tolist()
        ['low', 'high']
        """
        arguments.choice("method", self.method, ["combined", "blend"])
        if graph is not None and self.method == "blend":
            raise ValueError(
                "graph= adds links to a table of features, for method='combined'. To use links "
                "alone, pass them as X."
            )
        self._fit(self._data(X, y, graph), y)
        if isinstance(self._learner, Combined) and (finding := self._learner.near_chance):
            warn(finding)
        return self

    def _solve(self, problem: Problem, data: Inputs) -> tuple[Outcome, Calibrator]:
        earlier = getattr(self, "_learner", None) if self.warm_start else None
        if self.method == "blend":
            self._learner = Blend.fit(problem, earlier)
        else:
            self._learner = Combined.fit(problem, data.node_features, earlier)
        return self._learner.outcome(self.balance), self._learner.calibrator

    def _outcome_of(self, problem: Problem) -> Outcome:
        return self._learner.relabel(problem, self.balance)

    def _start(self, domain: Domain) -> Floats | None:
        return self.scores_[domain.distinct.firsts] if self.method == "blend" else None

    def _keep_tables(self, outcome: Outcome) -> None:
        """With many classes they are large, so they wait until they are asked for."""
        self._outcome = outcome
        for name in "scores_", "label_distributions_", "_node_values":
            self.__dict__.pop(name, None)

    @cached_property
    def scores_(self) -> Floats:
        """The chance of each class by the sources' weighted scores, or the blend's votes."""
        self._fitted()
        return self._distinct.expand(self._outcome.values, np.nan)

    @cached_property
    def label_distributions_(self) -> Floats:
        """The scores as rows that sum to 1."""
        self._fitted()
        return self._row_distributions(self._outcome)

    @property
    def _node_distributions(self) -> Any:
        return self._outcome.distributions if "_outcome" in vars(self) else self._node_values

    @property
    def _induction(self) -> Induction:
        learner = self._learner
        extension = learner.extension(self._outcome) if isinstance(learner, Combined) else None
        return Induction(self._domain.space, self._reachable, self._node_distributions, extension)

    def _saved_classes(self) -> Classes:
        learner = self._learner
        return self._judging(learner.views.words, learner.novelty.of_new_rows())

    @property
    def _fitted_learner(self) -> Learner:
        self._fitted()
        return self._learner

    @property
    def method_(self) -> str:
        """What the labels rest on, in a few words."""
        return self._fitted_learner.title

    @property
    def reason_(self) -> str:
        """Why, in a sentence."""
        return self._fitted_learner.reason

    @property
    def validation_(self) -> CrossValidation | None:
        """These labels also helped to weigh the sources. ``cross_validate`` has no such bias."""
        nodes, codes = self._fitted().held_out
        return self._summarize(nodes, codes) if nodes.size else None

    @property
    def evidence_(self) -> dict[str, float]:
        """Each source's share of all that was said between a row's two best classes."""
        return dict(sorted(self._fitted_learner.parts.items(), key=lambda part: -part[1]))

    @property
    def class_shares_(self) -> Floats:
        """The mean of the rows' chances, in the order of ``classes_``, or else ``class_prior``."""
        if (given := self._fitted().problem.shares) is not None:
            return given.copy()
        nodes = self._distinct.nodes
        totals = (np.bincount(nodes[nodes >= 0]) * self._reachable) @ self._node_distributions
        return totals / totals.sum()

    @property
    def expected_accuracy_(self) -> tuple[float, float, float]:
        """The range is meant to hold nine times in ten. A row left blank counts as wrong."""
        return self._accuracy_range(self.confidence_[self._labels.codes == BLANK])

    def _accuracy_range(self, confidence: Floats) -> tuple[float, float, float]:
        calibrator = self._fitted()
        return accuracy_range(confidence, calibrator.uncertainty(confidence), calibrator.caution)

    @property
    def novelty_(self) -> Floats:
        """From 0 for a row like the labelled ones to 1 for a stranger. A given label has 0."""
        chances = self._distinct.expand(expit(self._fitted_learner.novelty_odds), 1.0)
        return np.where(self._labels.codes == BLANK, chances, 0.0)

    @documented
    def explain(self, row: int, n: int = 5) -> pd.DataFrame:
        """The labelled rows that weigh most for and against a row's label.

        A labelled row weighs by how near it is in the view of each source, and by that source's
        share in ``evidence_``. That ranks the labels, but does not say what removing one would do.

        Parameters
        ----------
        row : int
            The row's position.
        n : int
            How many to give on each side, at most.

        Returns
        -------
        DataFrame
            Their positions in ``row``, with ``id``, ``label`` and ``weight``, the largest weight
            first. It is negative for rows of another class. A row without a label has none.

        Examples
        --------
        >>> from tugofwar import Graph
        >>> path = Graph.from_edges(["a", "b", "c"], ["b", "c", "d"])
        >>> why = AutoClassifier().fit(path, {"a": "red", "d": "blue"}).explain(1)
        >>> why.id.tolist(), (why.weight > 0).tolist()
        (['a', 'd'], [True, False])
        """
        learner, n_rows = self._fitted_learner, self._codes.size
        if arguments.count("row", row, least=0) >= n_rows:
            raise arguments.refusal("row", row, f"a position below {n_rows}")
        problem, node, code = (
            learner.calibrator.problem,
            self._distinct.nodes[row],
            self._codes[row],
        )
        weights = np.zeros(problem.nodes.size)
        if node >= 0 and code != BLANK:
            weights = influence(learner.views, problem, learner.parts, node)
            weights *= np.where(problem.codes == code, 1, -1)
        order, n = np.argsort(-weights, kind="stable"), arguments.count("n", n)
        places = np.r_[order[weights[order] > 0][:n], order[weights[order] < 0][-n:]]
        rows, ids = self._labeled_rows(problem)[places], self._domain.ids
        columns = {"row": rows, "id": rows if ids is None else ids[rows]}
        return pd.DataFrame(
            columns | {"label": self.transduction_[rows], "weight": weights[places]}
        )

    def _labeled_rows(self, problem: Problem) -> Integers:
        """For each labelled node, its first row that was given the node's class."""
        codes, given = problem.given, self._labels.codes
        rows = np.flatnonzero((given != BLANK) & (given == self._distinct.expand(codes, BLANK)))
        return rows[np.unique(self._distinct.nodes[rows], return_index=True)[1]]
