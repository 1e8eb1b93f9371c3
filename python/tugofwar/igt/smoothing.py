"""The normalised adjacency matrix, and the low-pass operator ``A_J`` that is made from it."""

from typing import Any

import numpy as np
import scipy.sparse as sp
from numpy.polynomial.chebyshev import chebmul

from .._base import arguments
from .._base.arguments import Floats
from .._base.series import chebyshev
from ..graph import Graph

OPERATORS = ("normalized", "lazy", "pagerank")
# Judgements. The limits keep a series short, and PageRank's is cut at this degree and error.
MAX_SCALE, MAX_DAMPING = 1000, 0.999
PAGERANK_DEGREE, PAGERANK_ERROR = 400, 1e-6


def normalized_adjacency(graph: Graph) -> sp.csr_array:
    """``D^(-1/2) (A + I) D^(-1/2)``, whose spectrum lies in (-1, 1]."""
    matrix = sp.csr_array(graph.to_scipy() + sp.eye_array(graph.n_nodes, format="csr"))
    matrix.data /= matrix.data.max()
    scales = matrix.sum(axis=1) ** -0.5
    matrix.data *= np.repeat(scales, np.diff(matrix.indptr))
    matrix.data *= scales[matrix.indices]
    return matrix


def low_pass(operator: str, scale: int, damping: float) -> Floats:
    """``A_J`` as a Chebyshev series of the normalised adjacency."""
    arguments.choice("operator", operator, OPERATORS)
    if arguments.count("scale", scale, least=0) > MAX_SCALE:
        raise ValueError(f"scale is {scale}, but must be at most {MAX_SCALE}.")
    if not 0 <= arguments.number("damping", damping) <= MAX_DAMPING:
        raise ValueError(f"damping is {damping}, but must be from 0 to {MAX_DAMPING}.")
    if operator == "pagerank":
        return chebyshev(
            lambda x: (1 - damping) / (1 - damping * x), PAGERANK_DEGREE, PAGERANK_ERROR
        )
    series: Any = np.ones(1)
    for _ in range(scale):
        series = chebmul(series, [0.5, 0.5] if operator == "lazy" else [0.0, 1.0])
    # At large scales the highest terms are far below the rounding of float32.
    return series[: np.count_nonzero(np.cumsum(series[::-1]) > 1e-9)]
