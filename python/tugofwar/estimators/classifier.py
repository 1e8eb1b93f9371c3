"""What every classifier offers after a fit, and the fit of those that solve on a graph."""

from abc import abstractmethod
from collections.abc import Hashable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import pandas as pd
import scipy.sparse as sp
from sklearn.base import ClassifierMixin

from .._base.arguments import Floats, Integers
from .._base.docstrings import documented, documented_like
from ..features.tables.leaks import Targets
from ..graph.convert.matrices import Matrix
from ..graph.ids import Ids
from ..tasks.classification import Classification, classify
from ..tasks.data import GraphData, Inputs
from ..tasks.learners import Learner
from ..tasks.new_rows.outputs import Output
from ..tasks.result import Result
from ..tasks.targets.labels import Labels, PerRow, Prior, read_classes, read_prior
from ..tasks.targets.slips import read_checked_classes
from ..validation.accuracy import CrossValidation
from .base import Estimator
from .graph_estimator import GraphEstimator


@dataclass(kw_only=True, eq=False, repr=False)
class Classifier(ClassifierMixin, Estimator):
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

    @cached_property
    def label_distributions_(self) -> Floats:
        """The scores as rows that sum to 1."""
        return self._result.distributions

    @cached_property
    def confidence_(self) -> Floats:
        """The estimated chance that each row's label is right: 1 if given, 0 if unreachable.

        It is worked out on first use, by hiding labels in turn.
        """
        return self._result.confidence.copy()

    @cached_property
    def agreement_(self) -> Floats:
        """For each given label, its chance as judged by the others. Low ones deserve a look.

        It is NaN for unlabelled rows, and for labels that cannot be hidden.
        """
        return self._result.agreement.copy()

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
        return self._result.suggest(n)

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
        return self._result.cross_validate(n_folds)

    @documented
    def doubts(self) -> pd.DataFrame:
        """The given labels, each with the chance that it is wrong, the most doubtful first.

        Each label is hidden in turn. The chance allows for how good the model is, and for how many
        of the labels seem to be wrong.

        Returns
        -------
        DataFrame
            The ``row``'s position, its ``id`` and ``label``, ``chance_wrong``, and in
            ``likelier_label`` the class that the other labels favour, which may be the same.

        Examples
        --------
        >>> import tugofwar as tow
        >>> y = ["a"] * 20 + ["b"] * 20
        >>> y[5] = "b"
        >>> model = tow.AutoClassifier().fit([[k + 50 * (k >= 20)] for k in range(40)], y)
        >>> model.doubts()[["row", "likelier_label"]].to_numpy()[0].tolist()
        [5, 'a']
        """
        return self._result.doubts().sort_values(
            "chance_wrong", ascending=False, kind="stable", ignore_index=True
        )

    def _results_to_pickle(self) -> list[str]:
        # With many classes the fit has only shortlists, and the full table would be huge.
        return [] if sp.issparse(self._result.induction.values) else ["label_distributions_"]


@dataclass(kw_only=True, eq=False, repr=False)
class GraphClassifier(Classifier, GraphEstimator):
    """The base of the classifiers that solve an equation on a graph.

    Parameters
    ----------
    class_prior : array-like, mapping, "uniform" or None
        The share or count of each class, in the order of ``classes_`` or by name. The labels then
        meet those sizes with the largest total score.
    balance : bool
        Whether to correct for uneven label counts, by giving each class's scores the same mean
        and variance.

    Attributes
    ----------
    scores_ : ndarray of shape (n, c)
        The method's solution, before any prior or balancing.
    certified_ : ndarray of bool, shape (n,)
        Whether the solver's error is proven too small to change each label.
    """

    class_prior: Prior = None
    balance: bool = False

    @abstractmethod
    def _learner(self) -> Learner: ...

    @documented
    def fit(self, X: Matrix, y: PerRow) -> Self:
        """Labels every row.

        Parameters
        ----------
        X : table or graph
            A row of features for each item: an array, frame, tensor, sparse matrix or column of
            vectors. Or a node for each: a Graph, or a networkx, igraph, PyTorch Geometric or
            AnnData object. Or a square matrix, if ``kernel`` or ``metric`` is "precomputed".
        y : array-like of shape (n,), Series or mapping
            A class for some rows, and a blank for the others. A mapping, or a Series with an
            index of its own, goes by id and may leave rows out.

        Returns
        -------
        self

        Examples
        --------
        >>> import tugofwar as tow
        >>> model = tow.AutoClassifier(n_neighbors=1).fit([[0], [1], [8], [9]], [3, -1, -1, 7])
        >>> model.transduction_.tolist()
        [3, 3, 7, 7]
        """
        inputs = self._inputs(X, y, uses_node_features=False)
        labels = read_checked_classes(
            y, inputs.n_rows, inputs.ids, self.unlabeled, self.keep_spellings
        )
        return self._fit_labels(inputs, labels)

    def _as_classes(self, y: Any, n_rows: int, ids: Ids | None) -> Targets:
        return [read_classes(y, n_rows, self.unlabeled, ids, may_be_empty=True).codes]

    def _fit_labels(self, inputs: Inputs, labels: Labels) -> Self:
        read_prior(self.class_prior, labels.classes)  # to refuse a wrong one before the slow part
        result = self._fit_task(inputs, labels, labels.codes)
        return self._keep(result, classes_=result.classes, certified_=result.certified)

    def _run(self, data: GraphData, targets: Labels, earlier: Result | None) -> Classification:
        shares = read_prior(self.class_prior, targets.classes)
        return classify(
            data, targets, self._learner(), shares, getattr(self, "slack", 0.0), earlier
        )

    @cached_property
    def scores_(self) -> Floats:
        """The method's solution, with a column for each class."""
        return self._result.scores

    def _results_to_pickle(self) -> list[str]:
        tables = super()._results_to_pickle()
        return tables and [*tables, "scores_"]

    def _saved_output(self) -> Output:
        return self._result.calibrated_output()

    @documented_like(GraphEstimator.predict)
    def predict_proba(self, X: Matrix) -> Floats:
        """The weighted mean of ``label_distributions_`` over the nearest fitted rows.

        Returns
        -------
        ndarray of shape (len(X), c)

        Examples
        --------
        >>> import tugofwar as tow
        >>> model = tow.LaplaceClassifier(n_neighbors=1).fit([[0], [1], [8], [9]], [3, -1, -1, 7])
        >>> model.predict_proba([[2]]).tolist()
        [[1.0, 0.0]]
        """
        values, known = self._induce(X)
        return self._fit.output.probabilities(values, known)

    @documented
    def score(self, X: Matrix, y: PerRow, sample_weight: PerRow | None = None) -> float:
        """The accuracy on the rows of ``y`` that are not blank. An abstention counts as wrong.

        Parameters
        ----------
        X : table or graph
            Rows to predict, or the graph that was fitted.
        y : array-like of shape (n,), Series or mapping
            Their true labels, or blanks.
        sample_weight : array-like of shape (n,), Series, mapping or None
            The weight of each row.

        Returns
        -------
        float

        Examples
        --------
        >>> import tugofwar as tow
        >>> model = tow.AutoClassifier(n_neighbors=1).fit([[0], [1], [8], [9]], [3, -1, -1, 7])
        >>> model.score([[2], [7]], [3, 3])
        0.5
        """
        predicted, ids = self._predictions(X)
        return self._fit.targets.accuracy(predicted, y, sample_weight, ids)
