"""A quantity for every row: by a Gaussian process with trees, or by the proven p-Laplacian."""

from functools import cached_property
from typing import Any

import numpy as np

from .._base import arguments
from .._base.arguments import Flags, Floats, Integers
from .._base.runtime import serial_blas
from ..auto.reach import bridged
from ..auto.views import Views
from ..methods.problem import Problem
from ..solvers import solve
from ..validation.accuracy import RegressionValidation
from ..validation.folds import value_folds
from .data import GraphData
from .forests import tree_table, with_trees
from .gaussian_process.covariance import Covariance
from .gaussian_process.field import Field
from .gaussian_process.kernels import node_kernels
from .new_rows.induction import Induction, QuantityExtension, add_terms
from .new_rows.outputs import Columns, Intervals, Quantities
from .new_rows.trees import TreeInduction, Trees
from .result import Result
from .suggestions import unreachable_hubs
from .targets import copies

USUAL_CLASSES = 10  # for which the graph is prepared, where there are none


class Interpolation(Result):
    """Solves the p-Laplace equation with the given values. ``options`` are those of ``solve``."""

    output = Quantities()
    _node_values: Floats

    def __init__(
        self, data: GraphData, values: Floats, earlier: Result | None = None, **options: Any
    ) -> None:
        is_given, graph, runtime = ~np.isnan(values), data.domain.graph, data.runtime
        if isinstance(earlier, Interpolation) and earlier.data.domain.graph is graph:
            options["start"] = earlier._node_values
        nodes, given = copies.node_values(values, data.distinct, data.domain.ids)
        solution = solve(
            graph, nodes, given, **options, n_jobs=runtime.n_jobs, progress=runtime.progress
        )
        super().__init__(data, solution.reachable, is_given)
        self.targets, self._node_values = values, solution.values
        self.answers, self.lower, self.upper = (
            np.where(is_given, values, data.distinct.expand(by_node, np.nan))
            for by_node in (solution.values, solution.lower, solution.upper)
        )
        self.error_bound, self.converged = float(solution.error_bound), solution.converged
        self.iterations = max(solution.iterations, 1)

    def columns(self) -> Columns:
        return {"label": self.answers}

    def _make_induction(self) -> Induction:
        return Induction(
            self.data.domain.space, self.reached_nodes, np.nan_to_num(self._node_values)
        )


class FieldResult(Result):
    """A Gaussian process and trees on some columns, which quantities and several labels share."""

    def __init__(
        self,
        data: GraphData,
        table: Floats,
        center: float = 0.0,
        unit: float = 1.0,
        earlier: "FieldResult | None" = None,
    ) -> None:
        """``table`` has a row for each row. The field is fitted in ``unit``, from ``center``.

        ``earlier`` is a result on the same data, whose views and kernels are kept.
        """
        self.data = data
        self._views: Views = earlier._views if earlier else data.views(USUAL_CLASSES)
        self._nodes, given = copies.node_columns(table, data.distinct, data.domain.ids)
        self._given = (given - center) / unit
        with serial_blas():
            self._kernels: Any = (
                earlier._kernels if earlier else node_kernels(self._views, data.seed)
            )
        super().__init__(data, self._reached_from(self._nodes), ~np.isnan(table.sum(axis=1)))
        self._field, self._trees = self._fitted_to(np.arange(self._nodes.size))

    def _reached_from(self, nodes: Integers) -> Flags:
        """A function of the features has a value anywhere."""
        views = self._views
        if views.kind == "features":
            return np.ones(views.graph.n_nodes, bool)
        return bridged(
            views, Problem(views.graph, nodes, 0 * nodes, 1, self.data.runtime)
        ).reachable

    def _fitted_to(self, places: Integers) -> tuple[Field, Trees]:
        graph, data = self._views.links or self._views.graph, self.data
        nodes, given = self._nodes[places], self._given[places]
        field = Field.fit(graph, self._kernels, nodes, given, data.seed, data.runtime)
        if (table := tree_table(data)) is None:
            return field, Trees([], [], [])
        return with_trees(field, table, nodes, given, data.seed, data.runtime)

    def _by_row(self, values: Floats) -> Floats:
        return self.data.distinct.expand(
            np.where(self.reached_nodes[:, None], values, np.nan), np.nan
        )

    @serial_blas()
    def _continued(self, values: Floats, smooth: Floats) -> Induction:
        """``smooth`` holds the values as the model has them, where the given ones may be noisy."""
        points, terms, extension = self._views.points, self._field.direct, None
        if self._trees.forests and (table := tree_table(self.data)) is not None:
            direct = self._trees(table, values.shape, self.data.runtime)
            values, smooth = values - direct, smooth - direct
        if points is not None:
            rest = smooth - add_terms(np.zeros(smooth.shape), terms, points, self.data.runtime)
            extension = QuantityExtension.of(self._views, None, terms, rest)
        induction = Induction(self.data.domain.space, self.reached_nodes, values, extension)
        return TreeInduction.of(induction, self._trees) if self._trees.forests else induction


class Regression(FieldResult):
    output: Intervals

    def __init__(self, data: GraphData, values: Floats, writes_intervals: bool = True) -> None:
        low, high = np.nanmin(values) / 2, np.nanmax(values) / 2  # halves cannot overflow
        self.targets = values
        self.output = Intervals(float(low + high), float(high - low) or 1.0, writes_intervals)
        super().__init__(data, values[:, None], self.output.center, self.output.unit)
        errors = (self._given - self._field.hidden)[:, 0]
        self._smooth = np.c_[
            self._field.values, self._covariance.half_widths(self._nodes, errors, data.runtime)
        ]
        self._exact = self._smooth.copy()
        self._exact[self._nodes, 0] = self._given[:, 0]
        by_row = self._by_row(self._exact)
        middle, half = self.output.decode(by_row, self.reachable), self.output.unit * by_row[:, 1]
        self.answers = np.where(self.is_given, values, middle)
        self.intervals = np.where(
            self.is_given[:, None], values[:, None], np.c_[middle - half, middle + half]
        )

    @cached_property
    def _covariance(self) -> Covariance:
        return Covariance(self._kernels, self._field)

    def columns(self) -> Columns:
        return self.output.columns(self.answers, *self.intervals.T)

    def _make_induction(self) -> Induction:
        return self._continued(self._exact, self._smooth)

    def suggest(self, n: int) -> Integers:
        graph, n = self._views.graph, arguments.count("n", n, least=0)
        first = unreachable_hubs(graph.component, ~self.reached_nodes, graph.degrees)[:n]
        free = np.setdiff1d(np.flatnonzero(self.reached_nodes), self._nodes)
        others = self._covariance.suggestions(self._nodes, free, n - first.size, self.data.seed)
        return self.data.distinct.firsts[np.r_[first, others]]

    def cross_validate(self, n_folds: int) -> RegressionValidation:
        nodes, predicted = self._nodes, np.full(self._field.values.shape, np.nan)
        count = arguments.count("n_folds", n_folds, least=2)
        for places, rest in value_folds(nodes.size, count, self.data.seed):
            hidden = nodes[places][self._reached_from(nodes[rest])[nodes[places]]]
            predicted[hidden] = self._fitted_to(rest)[0].values[hidden]
        if np.isnan(predicted).all():
            raise ValueError("no value can be hidden. Give values for two connected rows, or more.")
        return self._summarize(predicted)

    def leave_one_out(self) -> RegressionValidation:
        """This costs nothing, since the fit has worked it out already."""
        predicted = np.full(self._field.values.shape, np.nan)
        predicted[self._nodes] = self._field.hidden
        return self._summarize(predicted)

    def _summarize(self, by_node: Floats) -> RegressionValidation:
        predicted = self.output.decode(self.data.distinct.expand(by_node, np.nan), self.is_given)
        rows = np.flatnonzero(~np.isnan(predicted))
        unit = float(np.nanmax(np.abs(self.targets))) or 1.0  # so that squares stay in range
        pair = self.targets[rows] / unit, predicted[rows] / unit
        error = unit * float(np.sqrt(np.mean(np.subtract(*pair) ** 2)))
        from sklearn.metrics import r2_score  # slow to import

        r2 = float(r2_score(*pair)) if rows.size > 1 else np.nan
        return RegressionValidation(r2, error, rows, predicted[rows])
