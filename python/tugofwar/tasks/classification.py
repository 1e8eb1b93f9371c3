"""One class a row: from the rows' labels to the nodes, through a learner, and back to the rows."""

from dataclasses import replace
from functools import cached_property

import numpy as np
import pandas as pd
from scipy.special import expit

from .._base import arguments
from .._base.arguments import Floats, Integers
from .._base.messages import warn, warn_unconverged
from ..graph.convert.matrices import normalize
from ..methods.arrays import evenly
from ..methods.decision import Decision
from ..methods.problem import BLANK, Problem
from ..validation.accuracy import CrossValidation
from ..validation.calibration import NewRowCalibrator
from ..validation.folds import hold_out
from ..validation.label_errors import chance_wrong
from .data import GraphData
from .explanations import label_weights, strongest
from .hinted import HintedDefaultFit
from .learners import DefaultLearner, ExplainedFit, Learner, NodeFit
from .new_rows.induction import Induction
from .new_rows.novelty import NewRowNovelty
from .new_rows.outputs import Classes, Columns
from .result import Result
from .targets import copies
from .targets.labels import Labels

DOUBT = 0.3  # a given label is doubtful if the others put its chance below this share of a guess
# The confidence of new rows is calibrated on a sample of unlabelled rows. With too few of those,
# the labelled rows count too.
CALIBRATION_SAMPLE, ENOUGH_UNLABELED = 4096, 30


def classify(
    data: GraphData,
    labels: Labels,
    learner: Learner,
    shares: Floats | None = None,
    slack: float = 0.0,
    earlier: Result | None = None,
) -> "Classification":
    """``shares`` are the class sizes, if known. An ``earlier`` result may give a warm start."""
    graph, last, start = data.prepared_graph(), None, None
    if isinstance(earlier, Classification) and earlier.data.domain.graph is data.domain.graph:
        last = earlier.fit
        graph = last.problem.graph if last.problem.graph.n_jobs == graph.n_jobs else graph
        start = last.warm_start() if np.array_equal(earlier.classes, labels.classes) else None
    nodes, codes = copies.node_classes(labels, data.distinct, data.domain.ids)
    problem = Problem(
        *(graph, nodes, codes, labels.classes.size, data.runtime),
        space=data.feature_space,
        shares=shares,
        slack=slack,
        seed=data.seed,
        start=start,
    )
    if labels.hints is not None:
        assert isinstance(learner, DefaultLearner)
        hinted = HintedDefaultFit(problem, data, last, labels.hints, learner.balance)
        return HintedClassification(data, labels, hinted)
    fit = learner(problem, data, last)
    _warn_if_unconverged(fit.decision, fit)
    kind = ExplainedClassification if isinstance(fit, ExplainedFit) else Classification
    return kind(data, labels, fit)


def _warn_if_unconverged(decision: Decision, fit: NodeFit) -> None:
    if not decision.converged:
        warn_unconverged(decision.error_bound, decision.iterations, fit.max_iter)


class Classification(Result):
    """The estimators document most of these attributes, under the same names."""

    codes: Integers
    output: Classes

    def __init__(self, data: GraphData, labels: Labels, fit: NodeFit) -> None:
        decision, expand = fit.decision, data.distinct.expand
        super().__init__(data, fit.problem.reachable, labels.codes != BLANK, decision.tied)
        self.targets = self.labels = labels
        self.fit, self.classes = fit, labels.classes
        self.codes = np.where(self.is_given, labels.codes, expand(decision.codes, BLANK))
        self.answers = labels.decode(self.codes)
        self.certified = expand(decision.certified, False) | self.is_given
        self.output = Classes(replace(labels, codes=np.empty(0, np.intp), hints=None))
        self.error_bound, self.converged = decision.error_bound, decision.converged
        self.iterations = max(decision.iterations, 1)

    def columns(self) -> Columns:
        return {"label": np.where(self.reachable, self.answers, ""), "confidence": self.confidence}

    @property
    def scores(self) -> Floats:
        return self.data.distinct.expand(self.fit.decision.make_scores(), np.nan)

    @property
    def distributions(self) -> Floats:
        decision, distinct, even = self.fit.decision, self.data.distinct, 1 / self.classes.size
        table = decision.distributions
        if not isinstance(table, np.ndarray):
            table = table.toarray()
            table[decision.codes == BLANK] = even
        table, codes = distinct.expand(table, even), distinct.expand(decision.codes, BLANK)
        # A row keeps its given label even if it is empty, or its copies outvote it.
        overruled = np.flatnonzero(self.is_given & (codes != self.labels.codes))
        table[overruled] = self.labels.codes[overruled, None] == np.arange(self.classes.size)
        return table

    @cached_property
    def confidence(self) -> Floats:
        distinct = self.data.distinct
        chances = self.fit.confidence.chance_of(distinct.nodes, self.codes)
        confidence = np.where(distinct.nodes < 0, 0.0, chances)
        if not distinct.is_identity:
            confidence *= copies.share_of_agreeing_copies(self.labels, distinct, self.codes)
        return np.where(self.is_given, 1.0, confidence)

    @cached_property
    def agreement(self) -> Floats:
        expand = self.data.distinct.expand
        chances = expand(self.fit.confidence.agreement, np.nan)
        # A label that its copies outvote has at most the chance that theirs leaves.
        prevails = self.labels.codes == expand(self.fit.problem.given, BLANK)
        return np.where(self.is_given, np.where(prevails, chances, 1 - chances), np.nan)

    @property
    def doubtful(self) -> Integers:
        """The rows whose given labels the others speak against, the worst first."""
        rows = np.flatnonzero(self.agreement < DOUBT / self.classes.size)
        return rows[np.argsort(self.agreement[rows], kind="stable")]

    def doubts(self) -> pd.DataFrame:
        """A label that could not be hidden gets the chance of any label, and keeps its class."""
        nodes, chances = self.fit.confidence.hidden_chances
        rows, places = np.flatnonzero(self.is_given), np.full(self.reached_nodes.size, -1)
        places[nodes] = np.arange(nodes.size)
        places, codes = self.data.distinct.expand(places, -1)[rows], self.labels.codes[rows]
        is_hidden, likelier = places >= 0, codes.copy()
        by_others, usual = chance_wrong(chances := chances[places[is_hidden]], codes[is_hidden])
        wrong = np.full(rows.size, usual)
        wrong[is_hidden], likelier[is_hidden] = by_others, chances.argmax(axis=1)
        ids = rows if self.data.domain.ids is None else self.data.domain.ids[rows]
        columns = {"row": rows, "id": ids, "label": self.answers[rows], "chance_wrong": wrong}
        return pd.DataFrame(columns | {"likelier_label": self.labels.decode(likelier)})

    @property
    def novelty(self) -> Floats:
        """NaN, where the learner cannot tell."""
        return np.full(self.codes.size, np.nan)

    def suggest(self, n: int) -> Integers:
        return self.data.distinct.firsts[self.fit.suggest(arguments.count("n", n, least=0))]

    def cross_validate(self, n_folds: int, *, may_coarsen: bool = False) -> CrossValidation:
        def predict(rest: Problem, nodes: Integers) -> Integers:
            if may_coarsen and (codes := self.fit.coarse_labels(rest, nodes)) is not None:
                return codes
            _warn_if_unconverged(decision := self.fit.relabel(rest), self.fit)
            return decision.codes[nodes]

        count = arguments.count("n_folds", n_folds, least=2)
        hidden = hold_out(
            self.fit.problem, count, predict, lambda folds: np.r_[np.empty(0, np.intp), *folds]
        )
        if not hidden.nodes.size:
            raise ValueError(
                "no label can be hidden. Label two connected rows of a class, or more."
            )
        return self._summarize(hidden.nodes, hidden.answers)

    def _summarize(self, nodes: Integers, codes: Integers) -> CrossValidation:
        """From the classes predicted for hidden nodes. Copies of a row are hidden together."""
        predicted = np.full(self.reached_nodes.size, BLANK)
        predicted[nodes] = codes
        predicted = self.data.distinct.expand(predicted, BLANK)
        rows = np.flatnonzero((predicted != BLANK) & self.is_given)
        accuracy = float(np.mean(predicted[rows] == self.labels.codes[rows]))
        return CrossValidation(accuracy, rows, self.labels.decode(predicted[rows]))

    def _make_induction(self) -> Induction:
        values = self.fit.decision.distributions
        return Induction(self.data.domain.space, self.reached_nodes, values, self.fit.extension())

    def calibrated_output(self) -> Classes:
        return replace(self.output, calibrator=self._new_row_calibrator(words=None))

    def _new_row_calibrator(self, words: object) -> NewRowCalibrator:
        """Fitted rows are predicted as if they were new, and the fit says how likely that is right.

        ``words`` are the nodes' weighted counts, if the features are a bag of words.
        """
        problem, induction = self.fit.problem, self.induction
        tops, right = np.empty(0), np.empty(0)
        if (nodes := np.flatnonzero(problem.reachable & problem.free)).size:
            nodes = nodes[evenly(nodes.size, CALIBRATION_SAMPLE)]
            chances = induction.as_if_new(nodes, problem.graph, words, problem.runtime.silent)
            tops = chances.max(axis=1)
            right = self.fit.confidence.chance_of(nodes, chances.argmax(axis=1))
        places = np.flatnonzero(problem.graph.degrees[problem.nodes])
        if nodes.size < ENOUGH_UNLABELED and places.size:
            places = places[evenly(places.size, CALIBRATION_SAMPLE)]
            votes = induction.mean(normalize(problem.graph.matrix[problem.nodes[places]], "l1"))
            agrees = votes.argmax(axis=1) == problem.codes[places]
            # Laplace's rule of succession, since a few labels that agree prove little.
            tops = np.r_[tops, votes.max(axis=1)]
            right = np.r_[right, (agrees * places.size + 1) / (places.size + 2)]
        return NewRowCalibrator.fit(tops, right, problem.n_classes)


class ExplainedClassification(Classification):
    """The result of the default or the blend."""

    fit: ExplainedFit

    def warn(self) -> None:
        super().warn()
        if self.fit.near_chance:
            warn(self.fit.near_chance)

    @property
    def validation(self) -> CrossValidation | None:
        nodes, codes = self.fit.confidence.hidden_predictions
        return self._summarize(nodes, codes) if nodes.size else None

    @property
    def evidence(self) -> dict[str, float]:
        return dict(sorted(self.fit.evidence.items(), key=lambda pair: -pair[1]))

    @property
    def class_shares(self) -> Floats:
        if (given := self.fit.problem.shares) is not None:
            return given.copy()
        nodes = self.data.distinct.nodes
        totals = (
            np.bincount(nodes[nodes >= 0]) * self.reached_nodes
        ) @ self.fit.decision.distributions
        return totals / totals.sum()

    @property
    def expected_accuracy(self) -> tuple[float, float, float]:
        return self.fit.confidence.accuracy_range(self.confidence[~self.is_given])

    @cached_property
    def novelty(self) -> Floats:
        chances = self.data.distinct.expand(expit(self.fit.novelty_log_odds), 1.0)
        return np.where(self.is_given, 0.0, chances)

    def explain(self, row: int, n: int) -> pd.DataFrame:
        if arguments.count("row", row, least=0) >= self.codes.size:
            raise arguments.refusal("row", row, f"a position below {self.codes.size}")
        problem, node, code = self.fit.problem, self.data.distinct.nodes[row], self.codes[row]
        weights = np.zeros(problem.nodes.size)
        if node >= 0 and code != BLANK:
            weights = label_weights(self.fit.influence(node), problem.codes == code)
        places = strongest(weights, arguments.count("n", n))
        rows, ids = self._labeled_rows()[places], self.data.domain.ids
        columns = {"row": rows, "id": rows if ids is None else ids[rows]}
        return pd.DataFrame(columns | {"label": self.answers[rows], "weight": weights[places]})

    def _labeled_rows(self) -> Integers:
        """For each labelled node, its first row that was given the node's class."""
        distinct = self.data.distinct
        prevails = self.labels.codes == distinct.expand(self.fit.problem.given, BLANK)
        rows = np.flatnonzero(self.is_given & prevails)
        return rows[np.unique(distinct.nodes[rows], return_index=True)[1]]

    def calibrated_output(self) -> Classes:
        fit = self.fit
        novelty = NewRowNovelty.of(fit.novelty, fit.views, fit.examples)
        calibrator = self._new_row_calibrator(fit.views.words)
        return replace(self.output, calibrator=calibrator, novelty=novelty)


class HintedClassification(ExplainedClassification):
    """The result of the default with names or guesses."""

    fit: HintedDefaultFit

    def __init__(self, data: GraphData, labels: Labels, fit: HintedDefaultFit) -> None:
        super().__init__(data, labels, fit)
        self.output = replace(
            self.output, guesses=fit.for_new_rows(), had_labels=bool(self.is_given.any())
        )

    def calibrated_output(self) -> Classes:
        output, fit, problem = super().calibrated_output(), self.fit, self.fit.problem
        nodes = np.flatnonzero(problem.reachable & problem.free)
        if output.guesses is None or fit.guesses is None or not nodes.size:
            return output
        nodes = nodes[evenly(nodes.size, CALIBRATION_SAMPLE)]
        by_data = self.induction.as_if_new(
            nodes, problem.graph, fit.views.words, problem.runtime.silent
        )
        chances = output.guesses.chances(by_data, fit.guesses.of(self.data.distinct.firsts[nodes]))
        right = fit.confidence.chance_of(nodes, chances.argmax(axis=1))
        calibrator = NewRowCalibrator.fit(chances.max(axis=1), right, problem.n_classes)
        return replace(output, guesses=replace(output.guesses, calibrator=calibrator))
