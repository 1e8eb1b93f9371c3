"""Chebyshev series, through which a function of a graph's matrix costs only a few products."""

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
    """The series of the heat kernel ``exp(time (x - 1))``. It is cached, so do not modify it."""
    degree = 16 + int(6 * np.sqrt(time))  # Ample, as term k is about exp(-k² / (2 time)).
    return chebyshev(lambda x: np.exp(time * (x - 1)), degree, error)
