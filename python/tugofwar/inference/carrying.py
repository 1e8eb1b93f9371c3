"""Carries any values of the nodes over to new rows."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import scipy.sparse as sp

from .._base.arguments import Flags, Floats, Singles
from .._base.runtime import Runtime, serial_blas
from ..graph.build.domain import Space
from ..methods.regression.kernels import Term
from ..methods.sources.views import Views
from .extension import Extension
from .induction import Induction


@dataclass(frozen=True)
class Continuation(Extension):
    """A function of a new row's own features, plus the mean of the rest over its neighbours."""

    terms: list[Term]
    rest: Floats  # with a column for each of the terms' own, and maybe more

    @serial_blas()
    def chances(
        self,
        points: Singles,
        words: sp.csr_array | None,
        neighbors: sp.csr_array,
        means: Floats,
        runtime: Runtime,
    ) -> Floats:
        values = _added(neighbors @ self.rest, self.terms, points, runtime)
        return np.where(self.are_copies(points, neighbors)[:, None], means, values)


def carried(views: Views, space: Space | None, usable: Flags, values: Any) -> Induction:
    """A new row gets the mean of its neighbours. Beside links, those are found by the features."""
    if space is not None or views.axes is None or views.points is None:
        return Induction(space, usable, values)
    return Induction(space, usable, values, Extension(views.axes, True, views.points, None))


@serial_blas()
def continued(
    plain: Induction, views: Views, smooth: Floats, terms: list[Term], runtime: Runtime
) -> Induction:
    """``smooth`` holds the values as the model has them, where the given ones may be noisy."""
    if views.axes is None or views.points is None:
        return plain
    rest = smooth - _added(np.zeros(smooth.shape), terms, views.points, runtime)
    extension = Continuation(views.axes, views.kind != "features", views.points, None, terms, rest)
    return Induction(plain.space, plain.usable, plain.values, extension)


def _added(values: Floats, terms: list[Term], points: Singles, runtime: Runtime) -> Floats:
    for term in terms:
        values[:, : term.weights.shape[1]] += term(points, runtime)
    return values
