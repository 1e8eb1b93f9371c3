"""The chance that each row has each class, calibrated on hidden labels."""

from abc import ABC, abstractmethod
from functools import cached_property
from typing import NamedTuple, Protocol

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit, logit, softmax

from .._base.arguments import Flags, Floats, Integers
from .._base.runtime import serial_blas
from ..methods.problem import Method, Problem, Scores
from .decision import best_allowed
from .leads import SPREAD, prior_line, support_of
from .suggestion import suggest
from .validation import HeldOut, Prediction, hold_out

MISMATCH = 0.15  # in log odds, between hidden labels and other rows, however many there are


class Predictor(Protocol):
    """Predicts every row of a problem, and its given labels as if they were hidden."""

    problem: Problem

    @property
    def held_out(self) -> HeldOut: ...

    def predict(self) -> Prediction: ...


class ProbabilityPredictor:
    """The predictor of a method whose scores are probabilities."""

    def __init__(self, problem: Problem, method: Method, scores: Scores) -> None:
        self.problem, self.method, self.scores = problem, method, scores

    @cached_property
    def held_out(self) -> HeldOut:
        def predict(rest: Problem, rows: Integers) -> list[Prediction]:
            return [_from_probabilities(rest, self.method(rest), rows)]

        return hold_out(self.problem, 5, 1, predict)[0]

    def predict(self) -> Prediction:
        return _from_probabilities(self.problem, self.scores, slice(None))


def _from_probabilities(problem: Problem, scores: Scores, rows: Integers | slice) -> Prediction:
    return Prediction(best_allowed(problem, scores, rows), support_of(scores.values[rows]))


class Outcomes(NamedTuple):
    """For each hidden label: whether it was predicted rightly, its lead, and what it counts for."""

    right: Flags
    leads: Floats
    worth: Floats


class Calibrator(ABC):
    """Fits the line from leads to log odds. Each attribute is worked out on first use."""

    problem: Problem

    @abstractmethod
    def chance_of(self, nodes: Integers, codes: Integers) -> Floats:
        """That each node has its class. Given labels are believed, and unreachable nodes have 0."""

    @property
    @abstractmethod
    def agreement(self) -> Floats:
        """The chance of each given label while it was hidden, and NaN for the other rows."""

    @property
    @abstractmethod
    def held_out(self) -> tuple[Integers, Integers]:
        """The nodes of the hidden labels, and the classes that they got."""

    @abstractmethod
    def suggestions(self, n: int) -> Integers: ...

    @abstractmethod
    def _outcomes(self) -> Outcomes: ...

    @abstractmethod
    def _prior(self) -> tuple[Floats, Floats]:
        """The mean and spread of the line."""

    def uncertainty(self, confidence: Floats) -> float:
        """The standard error of the log odds of rows with these confidences, which they share."""
        design, worth = self._trials()
        odds = design @ self._line
        precision = (design.T * (worth * expit(odds) * expit(-odds))) @ design
        precision += np.diag(self._prior()[1] ** -2.0)
        leads = (logit(np.clip(confidence, 1e-3, 1 - 1e-3)) - self._line[0]) / self._line[1]
        typical = np.array([1.0, np.average(leads, weights=confidence * (1 - confidence) + 1e-9)])
        return float(np.sqrt(typical @ np.linalg.solve(precision, typical) + MISMATCH**2))

    @property
    def caution(self) -> float:
        """How far the log odds are held below the best guess."""
        return 0.0

    def _trials(self) -> tuple[Floats, Floats]:
        """For each hidden label: 1 and its lead, both negated if it was wrong; and its worth."""
        right, leads, worth = self._outcomes()
        return np.where(right, 1.0, -1.0)[:, None] * np.c_[np.ones(leads.size), leads], worth

    @cached_property
    @serial_blas()
    def _line(self) -> Floats:
        (design, worth), (prior, spread) = self._trials(), self._prior()

        def loss(line: Floats) -> tuple[float, Floats]:
            odds, gaps = design @ line, (line - prior) / spread
            gradient = gaps / spread - (worth * expit(-odds)) @ design
            return float(worth @ np.logaddexp(0, -odds) + gaps @ gaps / 2), gradient

        return minimize(loss, prior, jac=True, bounds=[(None, None), (0.1, None)]).x

    def _right(self, leads: Floats) -> Floats:
        """The chance that predictions with these leads are right."""
        if self.problem.n_classes == 1:
            # With no other class to compare, the labels say nothing for or against this one.
            return np.full(leads.size, 0.5)
        return np.maximum(expit(self._line[0] + self._line[1] * leads), 1 / self.problem.n_classes)


class LeadCalibrator(Calibrator):
    """For a predictor's support of every class."""

    def __init__(self, predictor: Predictor) -> None:
        self.predictor, self.problem = predictor, predictor.problem

    @cached_property
    def chances(self) -> Floats:
        problem = self.problem
        chances = self._chances(self.predictor.predict())
        chances[problem.nodes] = problem.indicators
        chances[~problem.reachable] = 0.0
        return chances

    def chance_of(self, nodes: Integers, codes: Integers) -> Floats:
        return self.chances[nodes, codes]

    @cached_property
    def agreement(self) -> Floats:
        problem, (places, prediction) = self.problem, self.predictor.held_out
        agreement = np.full(problem.graph.n_nodes, np.nan)
        given = np.arange(places.size), problem.codes[places]
        agreement[problem.nodes[places]] = self._chances(prediction)[given]
        return agreement

    @property
    def held_out(self) -> tuple[Integers, Integers]:
        places, prediction = self.predictor.held_out
        return self.problem.nodes[places], prediction.codes

    def suggestions(self, n: int) -> Integers:
        def sureness(nodes: Integers) -> Floats:
            return self.chances[nodes].max(axis=1)

        return suggest(self.problem, self.problem.graph, sureness, self.chances.argmax(axis=1), n)

    def _prior(self) -> tuple[Floats, Floats]:
        return prior_line(self.problem.n_classes, self.problem.nodes.size), SPREAD

    def _outcomes(self) -> Outcomes:
        places, prediction = self.predictor.held_out
        right = prediction.codes == self.problem.codes[places]
        return Outcomes(right, _leads(prediction), np.ones(right.size))

    def _chances(self, found: Prediction) -> Floats:
        right = self._right(_leads(found))
        if self.problem.n_classes == 1:
            return right[:, None]
        chances = softmax(_rival_support(found), axis=1) * (1 - right[:, None])
        chances[np.arange(right.size), found.codes] = right
        return chances


def _rival_support(found: Prediction) -> Floats:
    rivals = found.support.copy()
    rivals[np.arange(len(rivals)), found.codes] = -np.inf
    return rivals


def _leads(found: Prediction) -> Floats:
    own = found.support[np.arange(found.codes.size), found.codes]
    return own - _rival_support(found).max(axis=1, initial=-1e9)
