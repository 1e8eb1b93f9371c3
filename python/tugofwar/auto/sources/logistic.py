"""Logistic regression on the labelled rows, each class weighing the same.

scikit-learn's does the same job, but takes longer to start than this takes to finish.
"""

from typing import Any

import numpy as np
import scipy

from ..._base.arguments import Floats, Integers, Singles
from ...methods.arrays import balanced_weights, product, sample_of_labels, softmax
from ...methods.problem import Problem
from ..views import Views
from .source import Context, Source, at, nearness_in

VARIANCE = 20.0  # of a coefficient's prior, for points of mean squared length 1
STEPS = 25  # of L-BFGS
MAX_LABELS = 20_000
SAMPLE = 2048  # rows that show the classes' mean scores
CORRECTION = 0.6  # the share of the bias that is removed. The rest may be true class sizes.


class Logistic(Source):
    name = "logistic regression"

    def table(self, views: Views) -> Singles | None:
        return views.points

    def scales(self, context: Context) -> Singles | None:
        """Of the columns. One with a larger scale is penalised less."""
        return None

    def applies(self, views: Views) -> bool:
        return self.table(views) is not None

    def score(self, context: Context, rows: Integers | None) -> Singles:
        slopes, intercepts = context.once(self._fitted)
        table = at(self.table(context.views), rows)
        return product(table, slopes, context.problem.runtime) + intercepts

    def nearness(self, views: Views, problem: Problem, node: int) -> Floats:
        return nearness_in(self.table(views), problem, node)

    def _fitted(self, context: Context) -> tuple[Singles, Singles]:
        table = self.table(context.views)
        assert table is not None
        return _fit(table, context.problem, self.scales(context))


LOGISTIC = Logistic()


def _fit(points: Singles, problem: Problem, scales: Singles | None) -> tuple[Singles, Singles]:
    """The slopes and intercepts of the classes."""
    scales = np.ones(points.shape[1], np.float32) if scales is None else scales
    places = sample_of_labels(problem, MAX_LABELS)
    labeled, codes = points[problem.nodes[places]] * scales, problem.codes[places]
    weights, given = balanced_weights(codes).astype(np.float32), (np.arange(codes.size), codes)
    center = weights @ labeled / codes.size
    unit = np.sqrt(np.mean(np.sum((labeled - center) ** 2, axis=1))) + np.float32(1e-12)
    design = np.c_[(labeled - center) / unit, np.ones(codes.size, np.float32)]
    # The coefficients stay in the span of the labels, which may have far fewer dimensions.
    basis = np.linalg.qr(design.T)[0] if 1.5 * codes.size < design.shape[1] else None
    design = design if basis is None else design @ basis

    def loss(flat: Floats) -> tuple[float, Floats]:
        chances = softmax(design @ flat.reshape(-1, problem.n_classes).astype(np.float32))
        misfit = -float(weights @ np.log(chances[given] + 1e-30))
        chances[given] -= 1
        gradient = design.T @ (chances * weights[:, None])
        return misfit + float(flat @ flat) / (2 * VARIANCE), gradient.ravel() + flat / VARIANCE

    start = np.zeros(design.shape[1] * problem.n_classes)
    options: Any = {"maxiter": STEPS, "maxcor": 5}
    solution = scipy.optimize.minimize(loss, start, jac=True, method="L-BFGS-B", options=options).x
    coefficients = solution.reshape(-1, problem.n_classes).astype(np.float32)
    coefficients = coefficients if basis is None else basis @ coefficients
    slopes = coefficients[:-1] / unit
    intercepts = coefficients[-1] - center @ slopes
    slopes *= scales[:, None]
    levels = points[:: 1 + len(points) // SAMPLE].mean(axis=0) @ slopes + intercepts
    return slopes, intercepts - _bias(levels, np.bincount(codes, minlength=problem.n_classes))


def _bias(levels: Singles, counts: Integers) -> Singles:
    """The part of the classes' mean scores that follows their label counts.

    A class with few labels is fitted closely to them, and so scores low on all other rows.
    """
    logs = np.log(np.maximum(counts, 1), dtype=np.float32)
    logs -= logs.mean()
    return CORRECTION * logs * (logs @ levels) / (logs @ logs + 0.02 * logs.size)
