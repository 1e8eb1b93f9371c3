"""The fit that quantities and several labels share."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from .._base import arguments
from .._base.arguments import Flags, Floats, Integers
from .._base.runtime import serial_blas
from ..inference.carrying import carried, continued
from ..inference.induction import Induction
from ..inference.reach import bridged
from ..methods.problem import Problem
from ..methods.regression.field import Field
from ..methods.regression.kernels import Likeness, likenesses
from ..methods.sources.views import Views
from . import copies
from .combining import CombiningEstimator
from .inputs import Inputs


class Setting(NamedTuple):
    views: Views
    alike: list[Likeness]
    nodes: Integers
    given: Floats  # for those nodes, with NaN where unknown


@dataclass(kw_only=True, eq=False, repr=False)
class FieldEstimator(CombiningEstimator):
    """The base of the estimators that regress one or more columns."""

    def _fit_field(
        self, data: Inputs, given: Floats, center: float = 0.0, unit: float = 1.0
    ) -> Field:
        """``given`` has a row for each row. The field is in ``unit``, from ``center``."""
        domain, views = self._view(data)
        nodes, values = copies.node_columns(given, domain.distinct, data.ids)
        with serial_blas():
            self._setting = Setting(
                views, likenesses(views, self._seed), nodes, (values - center) / unit
            )
        is_given = ~np.isnan(given.sum(axis=1))
        self._keep_domain(domain, data, self._reached(nodes), is_given)
        self.status_ = np.select(
            [is_given, ~self.reachable_], ["given", "unreachable"], "predicted"
        )
        self._field = self._solved(np.arange(nodes.size))
        return self._field

    def _reached(self, nodes: Integers) -> Flags:
        """A function of the features has a value anywhere."""
        views = self._setting.views
        if views.kind == "features":
            return np.ones(views.graph.n_nodes, bool)
        return bridged(views, Problem(views.graph, nodes, 0 * nodes, 1, self._runtime)).reachable

    def _solved(self, places: Integers) -> Field:
        views, alike, nodes, given = self._setting
        graph = views.links or views.graph
        return Field.fit(graph, alike, nodes[places], given[places], self._seed, self._runtime)

    def _for_rows(self, values: Floats) -> Floats:
        reached = np.where(self._reachable[:, None], values, np.nan)
        return self._domain.distinct.expand(reached, np.nan)

    def _carrying(self, values: Floats, smooth: Floats) -> Induction:
        views = self._setting.views
        plain = carried(views, self._domain.space, self._reachable, values)
        return continued(plain, views, smooth, self._field.direct, self._runtime)

    def _left_out(self) -> Floats:
        """As ``_held_out`` with one node in each fold, which the fit has worked out already."""
        found = np.full(self._field.values.shape, np.nan)
        found[self._setting.nodes] = self._field.hidden
        return self._domain.distinct.expand(found, np.nan)

    def _held_out(self, n_folds: int) -> Floats:
        """For each row whose node has a label, the values of a fit without that node's fold."""
        nodes, count = self._setting.nodes, arguments.count("n_folds", n_folds, least=2)
        order = np.random.default_rng(self._seed).permutation(nodes.size)
        found = np.full(self._field.values.shape, np.nan)
        for fold in range(min(count, nodes.size) if nodes.size > 1 else 0):
            hidden, rest = nodes[order[fold::count]], np.delete(order, np.s_[fold::count])
            hidden = hidden[self._reached(nodes[rest])[hidden]]
            found[hidden] = self._solved(rest).values[hidden]
        if np.isnan(found).all():
            raise ValueError("no value can be hidden. Give values for two connected rows, or more.")
        return self._domain.distinct.expand(found, np.nan)
