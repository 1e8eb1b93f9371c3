"""The estimators for quantities."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from sklearn.base import RegressorMixin
from sklearn.metrics import r2_score

from .._base.arguments import Floats, Integers
from .._base.docstrings import documented, documented_like, public
from ..features.tables.leaks import Targets
from ..graph.convert.matrices import Matrix
from ..graph.ids import Ids
from ..solvers import MAX_ITER, TOL
from ..tasks.data import GraphData
from ..tasks.regression import Interpolation, Regression
from ..tasks.result import Result
from ..tasks.targets.as_classes import of_quantities
from ..tasks.targets.labels import PerRow, read_numbers, read_weights
from ..validation.accuracy import RegressionValidation
from .auto import AutoClassifier
from .classifier import Classifier, GraphClassifier
from .graph_estimator import GraphEstimator


@public
@documented
@dataclass(kw_only=True, eq=False, repr=False)
class PLaplaceRegressor(RegressorMixin, GraphEstimator):
    """Fills in the blanks of a numeric column, with a proven error bound.

    Parameters
    ----------
    p : float
        From 2, which is Laplace learning, to infinity. A larger p suits fewer values.
    weighted : bool
        Whether the maximum and the minimum take the weights into account, as in :func:`solve`.
    tol : float
        The error to prove, as in :func:`solve`.
    max_iter : int
        The most iterations. If ``tol`` is not reached by then, the fit warns.

    Attributes
    ----------
    transduction_ : ndarray of shape (n,)
        A value for every row, and NaN where it is unreachable.
    lower_ : ndarray of shape (n,)
        Proven lower bounds on the exact solution.
    upper_ : ndarray of shape (n,)
        Proven upper bounds.
    status_ : ndarray of str, shape (n,)
        "given", "predicted" or "unreachable".

    References
    ----------
    [Calder and Drenska].

    Examples
    --------
    >>> from tugofwar import Graph
    >>> path = Graph.from_edges([0, 1], [1, 2])
    >>> PLaplaceRegressor().fit(path, [0.5, None, 2.5]).transduction_.round(3).tolist()
    [0.5, 1.5, 2.5]
    """

    p: float = 3.0
    weighted: bool = False
    tol: float = TOL
    max_iter: int = MAX_ITER

    @documented_like(GraphClassifier.fit)
    def fit(self, X: Matrix, y: PerRow) -> Self:
        """Gives a value to every row.

        Parameters
        ----------
        y : array-like of shape (n,), Series or mapping
            A number for some rows. None, NaN, ``pandas.NA`` and "" are blanks; -1 is a number.
            A mapping, or a Series with an index of its own, goes by id and may leave rows out.

        Examples
        --------
        >>> model = PLaplaceRegressor(n_neighbors=1).fit([[0], [1], [8], [9]], [2, None, None, 5])
        >>> model.transduction_.round(3).tolist()
        [2.0, 2.0, 5.0, 5.0]
        """
        inputs = self._inputs(X, y, uses_node_features=False)
        result = self._fit_task(inputs, read_numbers(y, inputs.n_rows, inputs.ids))
        return self._keep(result, lower_=result.lower, upper_=result.upper)

    def _as_classes(self, y: Any, n_rows: int, ids: Ids | None) -> Targets:
        return of_quantities(read_numbers(y, n_rows, ids))

    def _run(self, data: GraphData, targets: Floats, earlier: Result | None) -> Interpolation:
        return Interpolation(
            data,
            targets,
            earlier,
            p=self.p,
            weighted=self.weighted,
            tol=self.tol,
            max_iter=self.max_iter,
        )

    @documented_like(GraphClassifier.score)
    def score(self, X: Matrix, y: PerRow, sample_weight: PerRow | None = None) -> float:
        """R² on the rows of ``y`` that are not blank.

        Examples
        --------
        >>> model = PLaplaceRegressor(n_neighbors=1).fit([[0], [1], [8], [9]], [2, None, None, 5])
        >>> round(model.score([[2], [7]], [2.0, 5.0]), 3)
        1.0
        """
        predicted, ids = self._predictions(X)
        truth = read_numbers(y, len(predicted), ids)
        known = ~np.isnan(truth)
        if (bad := np.flatnonzero(known & np.isnan(predicted))).size:
            row = bad[0]
            raise ValueError(
                f"row {row} is unreachable and has no prediction. Leave it blank in y."
            )
        weights = read_weights(sample_weight, known, ids)
        return float(r2_score(truth[known], predicted[known], sample_weight=weights))


@public
@documented
@dataclass(kw_only=True, eq=False, repr=False)
class AutoRegressor(RegressorMixin, GraphEstimator):
    """Fills in the blanks of a numeric column, from the graph and the features together.

    It averages Gaussian processes, from a linear fit to a smooth function on the graph, each
    weighted by how well it explains the given values. On a table, forests are mixed in as far as
    they predict hidden values better.

    Attributes
    ----------
    transduction_ : ndarray of shape (n,)
        A value for every row, and NaN where it is unreachable. Given values are never changed.
    interval_ : ndarray of shape (n, 2)
        The low and the high end of a range that holds the true value nine times in ten, if the
        given rows are like the others. It is infinite until two given values differ.
    status_ : ndarray of str, shape (n,)
        "given", "predicted" or "unreachable".

    References
    ----------
    Rasmussen and Williams, "Gaussian Processes for Machine Learning".

    Examples
    --------
    >>> y = {row: 2.0 * row for row in (0, 3, 5, 6, 9)}
    >>> AutoRegressor().fit([[row] for row in range(10)], y).transduction_[7:].round().tolist()
    [14.0, 16.0, 18.0]
    """

    @documented_like(AutoClassifier.fit)
    def fit(self, X: Matrix, y: PerRow, *, graph: Matrix = None) -> Self:
        """Gives a value and an interval to every row.

        Parameters
        ----------
        y : array-like of shape (n,), Series or mapping
            A number for some rows, as in :meth:`PLaplaceRegressor.fit`.

        Examples
        --------
        >>> model = AutoRegressor().fit([[0], [1], [8], [9]], [2, None, None, 5])
        >>> model.status_.tolist()
        ['given', 'predicted', 'predicted', 'given']
        """
        inputs = self._inputs(X, y, graph)
        result = self._fit_task(inputs, read_numbers(y, inputs.n_rows, inputs.ids))
        return self._keep(result, interval_=result.intervals)

    def _run(self, data: GraphData, targets: Floats, earlier: Result | None) -> Regression:
        return Regression(data, targets)

    _as_classes = PLaplaceRegressor._as_classes
    score = PLaplaceRegressor.score

    @documented_like(Classifier.suggest)
    def suggest(self, n: int = 10) -> Integers:
        """The rows whose values would lessen the uncertainty of all others most.

        First comes one row of each unreachable part, the largest first.

        Examples
        --------
        >>> AutoRegressor().fit([[0], [1], [8]], [2, 3, None]).suggest().tolist()
        [2]
        """
        return self._result.suggest(n)

    @documented_like(Classifier.cross_validate)
    def cross_validate(self, n_folds: int = 5) -> RegressionValidation:
        """Hides each fold of the given values in turn, and predicts it on the whole graph.

        Returns
        -------
        RegressionValidation
            The ``r2`` and the ``rmse``, the hidden ``rows`` and the values ``predicted`` for them.

        Examples
        --------
        >>> model = AutoRegressor().fit([[row] for row in range(20)], range(20))
        >>> model.cross_validate().r2 > 0.99
        True
        """
        return self._result.cross_validate(n_folds)
