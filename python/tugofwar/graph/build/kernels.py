"""Kernels, which turn the lengths of edges into weights."""

from collections.abc import Callable
from typing import TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from ..._base import arguments
from ..._base.arguments import Floats

Kernel: TypeAlias = str | Callable[[Floats], ArrayLike]
DECAY = (
    4  # The Gaussian kernel is exp(-DECAY r² / ε²), as docs/reference/stored-formats.md defines it.
)
MAX_RATIO = 13.0  # exp(-DECAY * 13²) is still a normal float64, so an outlier keeps its edges.


def check(kernel: Kernel, *others: str) -> None:
    if not callable(kernel):
        arguments.choice("kernel", kernel, ["gaussian", "symgaussian", "uniform", *others])


def radii(distances: Floats) -> Floats:
    """The distance to the furthest neighbour in each list."""
    return distances.max(axis=1, where=np.isfinite(distances), initial=0.0)


def weigh(kernel: Kernel, distances: Floats, scales: Floats | float) -> Floats:
    """The weights of a flat list of edges, each with its length and its length scale."""
    ratios = np.divide(distances, scales, out=np.zeros_like(distances), where=distances > 0)
    if kernel == "uniform":
        return np.ones_like(ratios)
    if not callable(kernel):
        np.square(np.minimum(ratios, MAX_RATIO, out=ratios), out=ratios)
        return np.exp(np.multiply(ratios, -DECAY, out=ratios), out=ratios)
    weights = arguments.floats("the kernel's result", kernel(ratios))
    if weights.shape != ratios.shape:
        raise ValueError(
            f"kernel returned shape {weights.shape} for {ratios.size} distances. "
            "It must map an array to an array of the same shape."
        )
    if (bad := np.flatnonzero(~(np.isfinite(weights) & (weights >= 0)))).size:
        raise ValueError(
            f"kernel({ratios[bad[0]]}) is {weights[bad[0]]}, but weights must be finite "
            "and not negative."
        )
    return weights
