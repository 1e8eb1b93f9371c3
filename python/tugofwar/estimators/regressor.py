"""What regressors share, and regression by the game-theoretic p-Laplacian."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from sklearn.base import RegressorMixin
from sklearn.metrics import r2_score

from .._base.arguments import Floats
from .._base.docstrings import documented
from ..graph.convert.matrices import Matrix
from ..solvers import MAX_ITER, TOL, solve
from . import copies
from .graph_estimator import GraphEstimator
from .labels import PerRow, read_numbers, read_weights


@dataclass(kw_only=True, eq=False, repr=False)
class Regressor(RegressorMixin, GraphEstimator):
    @documented
    def score(self, X: Matrix, y: PerRow, sample_weight: PerRow | None = None) -> float:
        """R² on the rows of ``y`` that are not blank.

        Parameters
        ----------
        X : table or graph
            Rows to predict, or the graph that was fitted.
        y : array-like of shape (n,), Series or mapping
            Their true values, or blanks.
        sample_weight : array-like of shape (n,), Series, mapping or None
            The weight of each row.

        Returns
        -------
        float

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


@documented
@dataclass(kw_only=True, eq=False, repr=False)
class PLaplaceRegressor(Regressor):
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

    @documented
    def fit(self, X: Matrix, y: PerRow) -> Self:
        """Gives a value to every row.

        Parameters
        ----------
        X : table or graph
            A row of features for each item: an array, frame, tensor, sparse matrix or column of
            vectors. Or a node for each: a Graph, or a networkx, igraph, PyTorch Geometric or
            AnnData object. Or a square matrix, if ``kernel`` or ``metric`` is "precomputed".
        y : array-like of shape (n,), Series or mapping
            A number for some rows. None, NaN, ``pandas.NA`` and "" are blanks; -1 is a number.
            A mapping, or a Series with an index of its own, goes by id and may leave rows out.

        Returns
        -------
        self

        Examples
        --------
        >>> model = PLaplaceRegressor(n_neighbors=1).fit([[0], [1], [8], [9]], [2, None, None, 5])
        >>> model.transduction_.round(3).tolist()
        [2.0, 2.0, 5.0, 5.0]
        """
        data = self._data(X, y)
        values = read_numbers(y, data.n_rows, data.ids)
        domain, given = self._domain_of(data), ~np.isnan(values)
        solution = solve(
            domain.graph,
            *copies.node_values(values, domain.distinct, data.ids),
            p=self.p,
            weighted=self.weighted,
            tol=self.tol,
            max_iter=self.max_iter,
            start=self._node_values if self._is_warm(domain) else None,
            n_jobs=self.n_jobs,
            progress=self.progress,
        )

        def for_rows(found: Floats) -> Floats:
            return np.where(given, values, domain.distinct.expand(found, np.nan))

        self._keep_domain(domain, data, solution.reachable, given)
        self._node_values = solution.values
        self.transduction_ = for_rows(solution.values)
        self.lower_, self.upper_ = for_rows(solution.lower), for_rows(solution.upper)
        self.status_ = np.select([given, ~self.reachable_], ["given", "unreachable"], "predicted")
        self.error_bound_ = float(solution.error_bound)
        self.converged_, self.n_iter_ = solution.converged, max(solution.iterations, 1)
        return self

    @documented
    def predict(self, X: Matrix) -> Floats:
        """The weighted mean over each new point's nearest fitted rows; NaN if none is reachable.

        Parameters
        ----------
        X : table
            New rows, with the fitted columns. With "precomputed", a column for each fitted row.

        Returns
        -------
        ndarray of shape (len(X),)

        Examples
        --------
        >>> model = PLaplaceRegressor(n_neighbors=1).fit([[0], [1], [8], [9]], [2, None, None, 5])
        >>> model.predict([[2], [7]]).round(3).tolist()
        [2.0, 5.0]
        """
        mean, known = self._interpolate(X)
        return np.where(known, mean, np.nan)
