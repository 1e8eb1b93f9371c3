"""The novelty of new rows as models of format 1 hold it. They keep giving the same answers."""

from dataclasses import dataclass

import numpy as np
from scipy.special import expit

from ..._base.arguments import Floats, Singles
from ..._base.runtime import Runtime, serial_numpy_blas
from ...methods.arrays import BLOCK
from .induction import Induced

SHIFT = 2.5  # The format takes a new class's gaps to be larger by so many standard deviations.


@dataclass(frozen=True)
class Nearness:
    """A weighted sum of minus the least distance to a class's mean, and the largest cosine."""

    means: Singles
    weights: Floats

    @serial_numpy_blas()
    def of(self, points: Singles, runtime: Runtime) -> Floats:
        squares = np.vecdot(self.means, self.means)[:, None]

        def best(rows: slice) -> Floats:
            products, lengths = self.means @ points[rows].T, np.vecdot(points[rows], points[rows])
            gaps = np.sqrt(np.maximum((squares - 2 * products).min(axis=0) + lengths, 0))
            cosines = (products / np.sqrt(squares + 1e-24)).max(axis=0) / np.sqrt(lengths + 1e-24)
            return np.c_[-gaps, cosines] @ self.weights

        return runtime.by_blocks(best, len(points), 1 + BLOCK // max(self.means.shape))


@dataclass(frozen=True)
class ReleasedNovelty:
    odds: Floats  # of the fitted nodes, less the part of ``nearness``
    nearness: Nearness | None
    gap: tuple[float, float] | None = None  # the middle and spread of the fitted rows' gaps

    def __call__(self, rows: Induced, runtime: Runtime) -> Floats:
        odds = rows.neighbors @ self.odds
        if self.nearness is not None and rows.points is not None:
            odds += self.nearness.of(rows.points, runtime)
        if self.gap is not None and rows.gaps is not None:
            excess = (rows.gaps - self.gap[0]) / self.gap[1]
            odds += np.maximum(SHIFT * excess - SHIFT**2 / 2, 0.0)
        return np.where(rows.known, expit(odds), 1.0)
