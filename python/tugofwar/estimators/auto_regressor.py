"""The default for quantities."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from sklearn.metrics import r2_score
from sklearn.utils.validation import check_is_fitted

from .._base import arguments
from .._base.arguments import Floats, Integers
from .._base.docstrings import documented, documented_like
from ..graph.convert.matrices import Matrix
from ..inference.quantities import Prior, half_widths, suggestions
from ..inference.suggestion import unreachable_hubs
from ..inference.validation import RegressionValidation
from .auto import AutoClassifier
from .field_estimator import FieldEstimator
from .labels import PerRow, read_numbers
from .readings import Intervals
from .regressor import PLaplaceRegressor, Regressor


@documented
@dataclass(kw_only=True, eq=False, repr=False)
class AutoRegressor(Regressor, FieldEstimator):
    """Fills in the blanks of a numeric column, from the graph and the features together.

    It averages Gaussian processes, from a linear fit to a smooth function on the graph, each
    weighted by how well it explains the given values.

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

    def fit(self, X: Matrix, y: PerRow, *, graph: Matrix = None) -> Self:
        """Gives a value and an interval to every row.

        Parameters
        ----------
        X : table or graph
            Anything that :meth:`AutoClassifier.fit` takes.
        y : array-like of shape (n,), Series or mapping
            A number for some rows, as in :meth:`PLaplaceRegressor.fit`.
        graph : graph, square matrix or None, default=None
            Links between the rows of ``X``.

        Returns
        -------
        self

        Examples
        --------
        >>> model = AutoRegressor().fit([[0], [1], [8], [9]], [2, None, None, 5])
        >>> model.status_.tolist()
        ['given', 'predicted', 'predicted', 'given']
        """
        data = self._data(X, y, graph)
        values = read_numbers(y, data.n_rows, data.ids)
        low, high = np.nanmin(values) / 2, np.nanmax(values) / 2  # halves cannot overflow
        reading = Intervals(float(low + high), float(high - low) or 1.0)
        field = self._fit_field(data, values[:, None], reading.center, reading.unit)
        _, alike, nodes, given = self._setting
        halves = half_widths(
            Prior(alike, field), nodes, (given - field.hidden)[:, 0], self._runtime
        )
        smooth = np.c_[field.values, halves]
        exact = smooth.copy()
        exact[nodes, 0] = given[:, 0]
        found = reading.columns(self._for_rows(exact), self.reachable_)
        self._values, is_given = values, ~np.isnan(values)
        self.transduction_ = np.where(is_given, values, found["label"])
        ends = np.c_[found["low"], found["high"]]
        self.interval_: Floats = np.where(is_given[:, None], values[:, None], ends)
        self._keep_result(self._carrying(exact, smooth), reading)
        return self

    @documented_like(PLaplaceRegressor.predict)
    def predict(self, X: Matrix) -> Floats:
        """A function of each new row's features, plus what the graph says of its nearest rows.

        Returns
        -------
        ndarray of shape (len(X),)

        Examples
        --------
        >>> model = AutoRegressor().fit([[row] for row in range(9)], range(0, 18, 2))
        >>> model.predict([[2.5]]).round().tolist()
        [5.0]
        """
        return super().predict(X)

    @documented_like(AutoClassifier.suggest)
    def suggest(self, n: int = 10) -> Integers:
        """The rows whose values would lessen the uncertainty of all others most.

        First comes one row of each unreachable part, the largest first.

        Returns
        -------
        ndarray of int
            Their positions, the best first.

        Examples
        --------
        >>> AutoRegressor().fit([[0], [1], [8]], [2, 3, None]).suggest().tolist()
        [2]
        """
        check_is_fitted(self)
        (views, alike, nodes, _), n = self._setting, arguments.count("n", n, least=0)
        first = unreachable_hubs(views.graph.component, ~self._reachable, views.graph.degrees)[:n]
        free = np.setdiff1d(np.flatnonzero(self._reachable), nodes)
        others = suggestions(Prior(alike, self._field), nodes, free, n - first.size, self._seed)
        return self._domain.distinct.firsts[np.r_[first, others]]

    @documented_like(AutoClassifier.cross_validate)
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
        check_is_fitted(self)
        return self._validated(self._held_out(n_folds))

    def _validated(self, hidden: Floats) -> RegressionValidation:
        found = self._reading.decode(hidden, ~np.isnan(self._values))
        rows = np.flatnonzero(~np.isnan(found))
        unit = float(np.nanmax(np.abs(self._values))) or 1.0  # so that squares stay in range
        pair = self._values[rows] / unit, found[rows] / unit
        error = unit * float(np.sqrt(np.mean(np.subtract(*pair) ** 2)))
        return RegressionValidation(
            float(r2_score(*pair)) if rows.size > 1 else np.nan, error, rows, found[rows]
        )
