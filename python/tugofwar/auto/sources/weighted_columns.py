"""Logistic regression in a metric that is learned from the labels.

Each column counts by how much it helped the greedy trees. So a column of noise hardly counts, and
yet the border between classes may run at a slant, which trees cannot draw from a few labels.
"""

import numpy as np

from ..._base.arguments import Singles
from ..views import Views
from .logistic import Logistic
from .source import Context
from .trees import GREEDY_TREES, trust_in_columns


class WeightedColumns(Logistic):
    name = "weighted columns"

    def table(self, views: Views) -> Singles | None:
        return views.columns

    def scales(self, context: Context) -> Singles:
        gains = context.once(GREEDY_TREES.grow).gains
        return np.sqrt(gains / (gains.sum() or 1.0)).astype(np.float32)

    def weight_factor(self, views: Views) -> float:
        return trust_in_columns(views)


WEIGHTED_COLUMNS = WeightedColumns()
