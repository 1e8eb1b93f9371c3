"""Functions of a matrix as short polynomials."""

from collections.abc import Callable
from functools import lru_cache
from typing import Any

import numpy as np
from numpy.polynomial.chebyshev import chebinterpolate

from .arguments import Floats


def chebyshev(function: Callable[[Any], Any], degree: int, error: float) -> Floats:
    """The shortest series on [-1, 1] that is within ``error`` times the function's size."""
    series = chebinterpolate(function, degree)
    tails = np.cumsum(np.abs(series[::-1]))[::-1]
    return series[: np.count_nonzero(tails > error * tails[0])]


@lru_cache(maxsize=64)
def heat(time: float, error: float) -> Floats:
    """The mean at the end of a walk that takes ``time`` steps on average. Do not change it."""
    return chebyshev(lambda x: np.exp(time * (x - 1)), 16 + int(6 * np.sqrt(time)), error)
