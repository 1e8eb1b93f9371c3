"""Sparse matrices that multiply tensors."""

import warnings
from collections.abc import Sequence
from functools import cache, partial

import numpy as np
import scipy.sparse as sp
import torch
from torch import Tensor

from .. import _core
from .._base.runtime import Runtime

WIDE = (
    10  # From so many columns on, the core is faster than torch. See docs/reference/benchmarks.md.
)


def csr_tensor(matrix: sp.csr_array, device: torch.device) -> Tensor:
    parts = matrix.indptr, matrix.indices, matrix.data.astype(np.float32)
    offsets, columns, values = (torch.tensor(part, device=device) for part in parts)
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Sparse CSR tensor support is in beta")
        return torch.sparse_csr_tensor(
            offsets, columns, values, matrix.shape, check_invariants=False
        )


class TorchMatrix:
    def __init__(self, matrix: sp.csr_array, device: torch.device) -> None:
        self._matrix = csr_tensor(matrix, device)

    def apply(self, table: Tensor, series: Sequence[float] | None = None) -> Tensor:
        """The product with the matrix, or with a Chebyshev series of it."""
        if series is None:
            return self._matrix @ table
        last, before = series[-1] * table, torch.zeros_like(table)
        for k in reversed(range(len(series) - 1)):
            before.sub_(table, alpha=series[k])
            last, before = torch.addmm(before, self._matrix, last, beta=-1, alpha=1 + (k > 0)), last
        return last


class CoreMatrix:
    """The same products in the core."""

    def __init__(self, matrix: sp.csr_array, runtime: Runtime) -> None:
        structure = matrix.indptr.astype(np.uintp), matrix.indices.astype(np.uint32)
        self._matrix = _core.Sparse(*structure, matrix.data.astype(np.float32), matrix.shape[1])
        self._runner = runtime.quiet()

    def apply(self, table: Tensor, series: Sequence[float] | None = None) -> Tensor:
        return torch.from_numpy(
            self._matrix.apply(series, table.contiguous().numpy(), self._runner)
        )


class CpuMatrix:
    """Multiplies in the core or in torch, whichever is faster for the table's width."""

    def __init__(self, matrix: sp.csr_array, runtime: Runtime) -> None:
        self._core = cache(partial(CoreMatrix, matrix, runtime))
        self._torch = cache(partial(TorchMatrix, matrix, torch.device("cpu")))

    def apply(self, table: Tensor, series: Sequence[float] | None = None) -> Tensor:
        return (self._core() if table.shape[1] >= WIDE else self._torch()).apply(table, series)


def on_device(
    matrix: sp.csr_array, device: torch.device, runtime: Runtime
) -> CpuMatrix | TorchMatrix:
    return CpuMatrix(matrix, runtime) if device.type == "cpu" else TorchMatrix(matrix, device)
