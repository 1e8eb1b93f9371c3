"""Kernel ridge regression on the labelled rows, which finds classes that cut across clusters.

It is a source for each of three tables: a row's own features, those smoothed over its links, and
those of its neighbours.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import scipy
import scipy.sparse as sp

from ..._base.arguments import Floats, Integers, Singles
from ..._base.runtime import Runtime
from ...methods.arrays import BLOCK, balanced_weights, distances, sample_of_labels
from ...methods.problem import Problem
from ..views import Kind, Views
from .source import Context, Source, at, nearness_in

PENALTY = 0.05
# A label of a rare class has a larger weight. Its target grows by this power of the weight, and
# the rest of the weight eases its penalty.
LIFT = 0.25
MAX_LABELS = 2000  # the solve takes their cube
WIDTH_SAMPLE = 64  # rows, whose median distance is the kernel's width
TINY = 100  # nodes


def trust_in_unlike_links(views: Views) -> float:
    """The ``weight_factor`` of sources that pay off where links join unlike nodes.

    The sign of that is a labelling that cuts many edges, but in a tiny graph every labelling does.
    """
    return min(views.graph.n_nodes / TINY, 1.0) ** 2


@dataclass(frozen=True)
class RidgeSource(Source):
    name: str
    table: Callable[[Views], Any]
    smooths_for: tuple[Kind, ...]  # where half of a row's score is the mean of its neighbours'
    tells_sizes_for: tuple[Kind, ...]
    factor: Callable[[Views], float] = lambda views: 1.0

    def applies(self, views: Views) -> bool:
        return self.table(views) is not None

    def score(self, context: Context, rows: Integers | None) -> Singles:
        table = self.table(context.views)
        graph = context.views.graph
        runtime = context.problem.runtime
        model = KernelRidge.fit(table, context.problem)
        if context.views.kind not in self.smooths_for:
            return model.scores(at(table, rows), runtime)
        if rows is None:
            return graph.diffuse(model.scores(table, runtime), np.array([0.5, 0.5]))
        # Only these rows and their neighbours are scored.
        steps = sp.diags_array(1 / np.maximum(graph.degrees[rows], 1e-300)) @ graph.matrix[rows]
        needed, places = np.unique(np.r_[rows, steps.indices], return_inverse=True)
        scores, shape = model.scores(table[needed], runtime), (rows.size, needed.size)
        steps = sp.csr_array((steps.data, places[rows.size :], steps.indptr), shape)
        return ((scores[places[: rows.size]] + steps @ scores) / 2).astype(np.float32)

    def weight_factor(self, views: Views) -> float:
        return self.factor(views)

    def tells_class_sizes(self, views: Views) -> bool:
        return views.kind in self.tells_sizes_for

    def nearness(self, views: Views, problem: Problem, node: int) -> Floats:
        return nearness_in(self.table(views), problem, node)


RIDGE = RidgeSource("kernel ridge", lambda views: views.table, ("features",), ("features", "apart"))
SMOOTHED_RIDGE = RidgeSource(
    "smoothed features", lambda views: views.smoothed, ("joined",), ("joined",)
)
AROUND_RIDGE = RidgeSource(
    "neighbours' features",
    lambda views: views.neighbor_means,
    (),
    ("apart",),
    trust_in_unlike_links,
)


def dual_weights(gram: Any, codes: Integers, n_classes: int, penalty: float) -> Singles:
    """Ridge regression onto the indicators of the classes, which favours none for its many labels.

    Each column of targets sums to 0. Otherwise a row far from all labels would get the class that
    has the most, and in many dimensions every row is far.
    """
    weights = balanced_weights(codes)
    sizes, indicators = weights**LIFT, codes[:, None] == np.arange(n_classes)
    targets = sizes[:, None] * (indicators - sizes @ indicators / sizes.sum())
    system: Floats = gram + np.diag(penalty * sizes / weights)
    return scipy.linalg.lu_solve(scipy.linalg.lu_factor(system), targets).astype(np.float32)


@dataclass(frozen=True)
class KernelRidge:
    """The kernel is exp(-distance / width), where the width is a typical distance."""

    anchors: Any  # the labelled rows
    width: float
    weights: Singles

    @classmethod
    def fit(cls, table: Any, problem: Problem) -> Self:
        places = sample_of_labels(problem, MAX_LABELS)
        anchors, sample = table[problem.nodes[places]], table[:: 1 + table.shape[0] // WIDTH_SAMPLE]
        between = distances(sample, sample)
        width = float(np.median(between[between > 0])) if between.any() else 1.0
        gram = np.exp(distances(anchors, anchors) / -width)
        np.fill_diagonal(gram, 1.0)
        codes = problem.codes[places]
        return cls(anchors, width, dual_weights(gram, codes, problem.n_classes, PENALTY))

    def kernel(self, rows: Any) -> Singles:
        values = distances(rows, self.anchors)
        values *= -1 / self.width
        return np.exp(values, out=values)

    def scores(self, table: Any, runtime: Runtime) -> Singles:
        def block(rows: slice) -> Singles:
            return self.kernel(table[rows]) @ self.weights

        return runtime.by_blocks(block, table.shape[0], 1 + BLOCK // max(len(self.weights), 256))
