"""The fit of every graph classifier: read, build the graph, score, decide."""

from abc import abstractmethod
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from .._base import arguments
from .._base.arguments import Floats, Integers
from .._base.docstrings import documented, documented_like
from .._base.messages import warn_unconverged
from ..graph.build.domain import Domain
from ..graph.build.space import FeatureSpace
from ..graph.convert.matrices import Matrix
from ..graph.prepared import PreparedGraph
from ..inference.calibration import Calibrator
from ..inference.novelty import Strangeness
from ..inference.outcome import Outcome
from ..inference.sureness import Sureness
from ..methods.linear import MAX_STEPS
from ..methods.problem import BLANK, Problem
from . import copies
from .classifier import Classifier
from .graph_estimator import GraphEstimator
from .inputs import Inputs
from .labels import Labels, PerRow, read_classes
from .priors import Prior, read_prior
from .saved import Classes
from .slips import check_classes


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
    def _solve(self, problem: Problem, data: Inputs) -> tuple[Outcome, Calibrator]:
        """The outcome, and what judges its confidence."""

    @abstractmethod
    def _outcome_of(self, problem: Problem) -> Outcome:
        """For the fitted problem with some labels hidden."""

    @abstractmethod
    def _start(self, domain: Domain) -> Floats | None:
        """The last fit's scores for the nodes, if they help on the same graph and classes."""

    @abstractmethod
    def _keep_tables(self, outcome: Outcome) -> None:
        """Provides ``scores_``, ``label_distributions_`` and what ``predict`` averages."""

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
        return self._fit(self._data(X, y), y)

    def _fit(self, data: Inputs, y: PerRow) -> Self:
        labels = read_classes(y, data.n_rows, self.unlabeled, data.ids)
        check_classes(labels, self.keep_spellings)
        return self._fit_labels(data, labels)

    def _fit_labels(self, data: Inputs, labels: Labels) -> Self:
        shares = read_prior(self.class_prior, labels.classes)
        domain = self._domain_of(data, labels.codes)
        nodes, codes = copies.node_classes(labels, domain.distinct, data.ids)
        warm = self._is_warm(domain) and np.array_equal(self.classes_, labels.classes)
        problem = Problem(
            self._prepared(domain),
            nodes,
            codes,
            labels.classes.size,
            self._runtime,
            space=domain.space if isinstance(domain.space, FeatureSpace) else None,
            shares=shares,
            slack=getattr(self, "slack", 0.0),
            seed=arguments.seed("random_state", self.random_state),
            start=self._start(domain) if warm else None,
        )
        outcome, calibrator = self._solve(problem, data)
        given = labels.codes != BLANK
        self._check(outcome)
        self._keep_domain(domain, data, calibrator.problem.reachable, given)
        self._keep_labels(labels, domain.distinct, outcome, calibrator)
        self._keep_tables(outcome)
        self.certified_ = domain.distinct.expand(outcome.certified, False) | given
        self.error_bound_, self.converged_ = outcome.error_bound, outcome.converged
        self.n_iter_ = max(outcome.iterations, 1)
        return self

    def _prepared(self, domain: Domain) -> PreparedGraph:
        if self._is_warm(domain) and (last := self._calibrator.problem.graph).n_jobs == self.n_jobs:
            return last
        return PreparedGraph(domain.graph, self.n_jobs)

    @property
    def _iteration_limit(self) -> int:
        return getattr(self, "max_iter", MAX_STEPS)

    def _check(self, outcome: Outcome) -> None:
        if not outcome.converged:
            warn_unconverged(outcome.error_bound, outcome.iterations, self._iteration_limit)

    def _relabel(self, problem: Problem) -> Integers:
        self._check(outcome := self._outcome_of(problem))
        return outcome.codes

    def _saved_classes(self) -> Classes:
        return self._judging(None, None)

    def _judging(self, words: Any, strangeness: Strangeness | None) -> Classes:
        labels = replace(self._labels, codes=np.empty(0, np.intp))
        return Classes(labels, Sureness.fit(self._fitted(), self._induction, words), strangeness)

    @documented
    def predict_proba(self, X: Matrix) -> Floats:
        """The weighted mean of ``label_distributions_`` over the nearest fitted rows.

        ``AutoClassifier`` also applies its models of the features to the new rows.

        Parameters
        ----------
        X : table
            New rows, with the fitted columns. With "precomputed", a column for each fitted row.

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
        mean, known = self._interpolate(X)
        return np.where(known[:, None], mean, 1 / self.classes_.size)

    @documented_like(predict_proba)
    def predict(self, X: Matrix) -> NDArray[Any]:
        """The class of each new row, or a blank if all its neighbours are unreachable.

        Returns
        -------
        ndarray of shape (len(X),)

        Examples
        --------
        >>> import tugofwar as tow
        >>> model = tow.AutoClassifier(n_neighbors=1).fit([[0], [1], [8], [9]], [3, -1, -1, 7])
        >>> model.predict([[2], [7]]).tolist()
        [3, 7]
        """
        mean, known = self._interpolate(X)
        return self._labels.decode(np.where(known, mean.argmax(axis=1), BLANK))

    @documented
    def score(self, X: Matrix, y: PerRow, sample_weight: PerRow | None = None) -> float:
        """The accuracy on the rows of ``y`` that are not blank. An abstention counts as wrong.

        Parameters
        ----------
        X : table or graph
            Rows to predict, or the graph that was fitted.
        y : array-like of shape (n,), Series or mapping
            Their true classes, or blanks.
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
        return self._labels.accuracy(predicted, y, sample_weight, ids)
