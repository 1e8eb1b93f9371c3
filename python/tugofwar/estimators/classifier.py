"""What every classifier offers after a fit, whichever method gave the labels."""

from abc import ABC, abstractmethod
from collections.abc import Hashable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.base import ClassifierMixin
from sklearn.utils.validation import check_is_fitted

from .._base import arguments
from .._base.arguments import Floats, Integers
from .._base.docstrings import documented
from ..graph.build.copies import DistinctRows
from ..inference.calibration import Calibrator
from ..inference.decision import Decision
from ..inference.outcome import Outcome
from ..inference.validation import CrossValidation, folds
from ..methods.problem import BLANK, Problem
from . import copies
from .base import Estimator
from .labels import Labels

STATUSES = np.array(["given", "unreachable", "tied", "predicted"])


@dataclass(kw_only=True, eq=False, repr=False)
class Classifier(ClassifierMixin, Estimator, ABC):
    """The base of all classifiers.

    Parameters
    ----------
    unlabeled : hashable
        The value in ``y`` that means no label, beside None, NaN and "". None makes -1 a class.
    keep_spellings : bool
        Whether to take every class as it is spelt. Otherwise classes that look like slips are
        refused: "High" beside "high", "a;b" beside "a", or a word for a gap such as "?".

    Attributes
    ----------
    classes_ : ndarray of shape (c,)
        The classes, sorted.
    transduction_ : ndarray of shape (n,)
        A label for every row. Given labels are never changed.
    status_ : ndarray of str, shape (n,)
        "given", "predicted", "tied" or "unreachable".
    label_distributions_ : ndarray of shape (n, c)
        The scores as rows that sum to 1.
    confidence_ : ndarray of shape (n,)
        The estimated chance that each label is right, calibrated on hidden labels.
    agreement_ : ndarray of shape (n,)
        Each given label's chance as judged by the others, and NaN for the other rows.
    """

    unlabeled: Hashable = -1
    keep_spellings: bool = False

    @abstractmethod
    def _relabel(self, problem: Problem) -> Integers:
        """The class of every node, for the fitted problem with some labels hidden."""

    def _keep_labels(
        self,
        labels: Labels,
        distinct: DistinctRows,
        decision: Decision | Outcome,
        calibrator: Calibrator,
    ) -> None:
        """``labels`` are those of the rows. The decision and the calibrator speak of the nodes."""
        given, codes = labels.codes != BLANK, distinct.expand(decision.codes, BLANK)
        self._labels, self._distinct, self._calibrator = labels, distinct, calibrator
        self._codes = np.where(given, labels.codes, codes)
        self.classes_: NDArray[Any] = labels.classes
        self.transduction_ = labels.decode(self._codes)
        cases = [given, codes == BLANK, distinct.expand(decision.tied, False)]
        self.status_ = STATUSES[np.select(cases, [0, 1, 2], 3)]

    def _row_distributions(self, decision: Decision | Outcome) -> Floats:
        labels, table, even = self._labels, decision.distributions, 1 / self.classes_.size
        if not isinstance(table, np.ndarray):
            table = table.toarray()
            table[decision.codes == BLANK] = even
        table, codes = (
            self._distinct.expand(*own) for own in [(table, even), (decision.codes, BLANK)]
        )
        # A row keeps its given label even if it is empty, or its copies outvote it.
        overruled = np.flatnonzero((labels.codes != BLANK) & (codes != labels.codes))
        table[overruled] = labels.codes[overruled, None] == np.arange(labels.classes.size)
        return table

    def _fitted(self) -> Calibrator:
        check_is_fitted(self)
        if not hasattr(self, "_calibrator"):
            raise AttributeError("this model was pickled without its features. Fit it again.")
        return self._calibrator

    @property
    def confidence_(self) -> Floats:
        """The estimated chance that each row's label is right: 1 if given, 0 if unreachable.

        It is worked out on first use, by hiding labels in turn.
        """
        calibrator, nodes = self._fitted(), self._distinct.nodes
        confidence = np.where(nodes < 0, 0.0, calibrator.chance_of(nodes, self._codes))
        if not self._distinct.is_identity:
            confidence *= copies.support(self._labels, self._distinct, self._codes)
        return np.where(self._labels.codes == BLANK, confidence, 1.0)

    @property
    def agreement_(self) -> Floats:
        """For each given label, its chance as judged by the others. Low ones deserve a look.

        It is NaN for unlabelled rows, and for labels that cannot be hidden.
        """
        calibrator, given = self._fitted(), self._labels.codes
        codes = calibrator.problem.given
        chances = self._distinct.expand(calibrator.agreement, np.nan)
        # A label that its copies outvote has at most the chance that theirs leaves.
        chances = np.where(given == self._distinct.expand(codes, BLANK), chances, 1 - chances)
        return np.where(given == BLANK, np.nan, chances)

    @documented
    def suggest(self, n: int = 10) -> Integers:
        """The unlabelled rows that are most worth labelling next.

        First comes one row of each unreachable part, the largest first. The rest are typical rows
        of regions that are unsure and far from any label, and from each other.

        Parameters
        ----------
        n : int
            How many rows to give.

        Returns
        -------
        ndarray of int
            Their positions, the best first.

        Examples
        --------
        >>> import tugofwar as tow
        >>> path = tow.Graph.from_edges([0, 1], [1, 2])
        >>> tow.AutoClassifier().fit(path, ["a", None, "b"]).suggest(1).tolist()
        [1]
        """
        nodes = self._fitted().suggestions(arguments.count("n", n, least=0))
        return self._distinct.firsts[nodes]

    @documented
    def cross_validate(self, n_folds: int = 5) -> CrossValidation:
        """Hides each fold of the given labels in turn, and predicts it on the whole graph.

        Parameters
        ----------
        n_folds : int
            The number of folds, at least 2.

        Returns
        -------
        CrossValidation
            The ``accuracy``, the hidden ``rows`` and the labels ``predicted`` for them.

        Examples
        --------
        >>> import tugofwar as tow
        >>> pairs = tow.Graph.from_edges([0, 2], [1, 3])
        >>> tow.AutoClassifier().fit(pairs, ["a", "a", "b", "b"]).cross_validate(2).accuracy
        1.0
        """
        problem, nodes, codes = self._fitted().problem, [], []
        for hidden, rest in folds(problem, arguments.count("n_folds", n_folds, least=2)):
            nodes.append(problem.nodes[hidden])
            codes.append(self._relabel(rest)[nodes[-1]])
        if not sum(map(len, nodes)):
            raise ValueError(
                "no label can be hidden. Label two connected rows of a class, or more."
            )
        return self._summarize(np.concatenate(nodes), np.concatenate(codes))

    def _summarize(self, nodes: Integers, codes: Integers) -> CrossValidation:
        """From the classes predicted for hidden nodes. Copies of a row are hidden together."""
        predicted, given = np.full(self._distinct.firsts.size, BLANK), self._labels.codes
        predicted[nodes] = codes
        predicted = self._distinct.expand(predicted, BLANK)
        rows = np.flatnonzero((predicted != BLANK) & (given != BLANK))
        accuracy = float(np.mean(predicted[rows] == given[rows]))
        return CrossValidation(accuracy, rows, self._labels.decode(predicted[rows]))
