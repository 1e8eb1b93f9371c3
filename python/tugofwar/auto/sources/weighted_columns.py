"""Logistic regression in a metric that is learned from the labels.

Each column counts by how much it helped the greedy trees. So a column of noise hardly counts, and
yet the border between classes may run at a slant, which trees cannot draw from a few labels.
"""

import numpy as np

from ..._base.arguments import Floats, Integers, Singles
from ...methods.arrays import product
from ...methods.problem import Problem
from ..views import Views
from .logistic import fit_logistic
from .source import Context, Source, at, nearness_in
from .trees import GREEDY_TREES, trust_in_columns


class WeightedColumns(Source):
    name = "weighted columns"

    def applies(self, views: Views) -> bool:
        return views.columns is not None

    def score(self, context: Context, rows: Integers | None) -> Singles:
        slopes, intercepts = context.once(_fitted)
        return (
            product(at(context.views.columns, rows), slopes, context.problem.runtime) + intercepts
        )

    def weight_factor(self, views: Views) -> float:
        return trust_in_columns(views)

    def nearness(self, views: Views, problem: Problem, node: int) -> Floats:
        return nearness_in(views.columns, problem, node)


WEIGHTED_COLUMNS = WeightedColumns()


def _fitted(context: Context) -> tuple[Singles, Singles]:
    assert context.views.columns is not None
    gains = context.once(GREEDY_TREES.grow).gains
    scales = np.sqrt(gains / (gains.sum() or 1.0)).astype(np.float32)
    return fit_logistic(context.views.columns, context.problem, scales)
