"""The chance that each node has each class, for a learner that scores every class."""

from collections.abc import Callable
from functools import cached_property
from typing import NamedTuple, Protocol, Self

import numpy as np
from scipy.special import softmax

from .._base.arguments import Floats, Integers
from ..methods.problem import Problem
from .accuracy import UnseenShare, accuracy_range
from .calibration import MarginCalibrator
from .folds import HeldOut

# The prior of the line from a margin to the log odds of being right: its intercept and slope, and
# their spreads. They were fitted on digits, Fashion-MNIST, CiteSeer and email-Eu-core.
PRIOR_LINE, PRIOR_SPREAD = np.array([-0.6, 1.3]), np.array([0.8, 0.5])
FEW_LABELS = 5  # per class. Below that, the same margin is right less often.
SUPPORT_FLOOR = 0.01  # added to a probability before its logarithm is taken


class Confidence(Protocol):
    """What a fit knows of how often it is right. It hides labels on first use."""

    def chance_of(self, nodes: Integers, codes: Integers) -> Floats:
        """That each node has its class. Given labels are believed, and unreachable nodes have 0."""

    @property
    def agreement(self) -> Floats:
        """The chance of each given label while it was hidden, and NaN for the other nodes."""

    @property
    def hidden_predictions(self) -> tuple[Integers, Integers]:
        """The nodes of the hidden labels, and the classes that were predicted for them."""

    @property
    def hidden_chances(self) -> tuple[Integers, Floats]:
        """Those nodes, and the rough chance of each class while they were hidden."""

    def accuracy_range(self, confidence: Floats) -> tuple[float, float, float]:
        """The low end, the estimate and the high end for rows with these confidences."""


class Prediction(NamedTuple):
    """For some rows: a method's class, and its support for each class as rough log odds."""

    codes: Integers
    support: Floats

    @classmethod
    def of_probabilities(cls, codes: Integers, probabilities: Floats) -> Self:
        return cls(codes, np.log(probabilities + SUPPORT_FLOOR))

    @classmethod
    def concatenate(cls, parts: list[Self], n_classes: int) -> Self:
        empty = np.empty(0, np.intp), np.empty((0, n_classes))
        return cls(*map(np.concatenate, zip(empty, *parts, strict=True)))

    @property
    def rival_support(self) -> Floats:
        rivals = self.support.copy()
        rivals[np.arange(len(rivals)), self.codes] = -np.inf
        return rivals

    @property
    def margins(self) -> Floats:
        """By how much each row's class leads the runner-up."""
        best = self.support[np.arange(self.codes.size), self.codes]
        return best - self.rival_support.max(axis=1, initial=-1e9)


def margin_calibrator(hidden: Prediction, codes: Integers, n_labels: int) -> MarginCalibrator:
    """From what was predicted for hidden labels of the classes ``codes``. There may be none."""
    n_classes = hidden.support.shape[1]
    prior = PRIOR_LINE - [max(0.0, n_classes / n_labels - 1 / FEW_LABELS), 0.0]
    right = hidden.codes == codes
    return MarginCalibrator(right, hidden.margins, np.ones(right.size), prior, PRIOR_SPREAD)


class MarginConfidence:
    """A ``Confidence`` from a method's margins. The two functions are called on first use."""

    def __init__(
        self,
        problem: Problem,
        predict_all: Callable[[], Prediction],
        hold_out: Callable[[], HeldOut[Prediction]],
    ) -> None:
        self._problem, self._predict_all, self._hold_out = problem, predict_all, hold_out

    @cached_property
    def chances(self) -> Floats:
        """With a row for each node and a column for each class."""
        problem, chances = self._problem, self._calibrated(self._predict_all())
        chances[problem.nodes] = problem.indicators
        chances[~problem.reachable] = 0.0
        return chances

    def chance_of(self, nodes: Integers, codes: Integers) -> Floats:
        return self.chances[nodes, codes]

    @cached_property
    def agreement(self) -> Floats:
        hidden, agreement = self._held_out, np.full(self._problem.graph.n_nodes, np.nan)
        chances = self._calibrated(hidden.answers)
        agreement[hidden.nodes] = chances[np.arange(hidden.nodes.size), hidden.codes]
        return agreement

    @property
    def hidden_predictions(self) -> tuple[Integers, Integers]:
        return self._held_out.nodes, self._held_out.answers.codes

    @property
    def hidden_chances(self) -> tuple[Integers, Floats]:
        return self._held_out.nodes, self._calibrated(self._held_out.answers)

    def accuracy_range(self, confidence: Floats) -> tuple[float, float, float]:
        return accuracy_range(confidence, self._calibrator.uncertainty(confidence), UnseenShare())

    @cached_property
    def _held_out(self) -> HeldOut[Prediction]:
        return self._hold_out()

    @cached_property
    def _calibrator(self) -> MarginCalibrator:
        hidden = self._held_out
        return margin_calibrator(hidden.answers, hidden.codes, self._problem.nodes.size)

    def _calibrated(self, prediction: Prediction) -> Floats:
        """The predicted class gets its calibrated chance, and its rivals share the rest."""
        right = self._calibrator.chance_right(prediction.margins, self._problem.n_classes)
        if self._problem.n_classes == 1:
            return right[:, None]
        chances = softmax(prediction.rival_support, axis=1) * (1 - right[:, None])
        chances[np.arange(right.size), prediction.codes] = right
        return chances
