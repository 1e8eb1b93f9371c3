"""Arrays from NumPy and SciPy, in .npy and .npz files."""

from typing import Any

import numpy as np
import scipy.sparse as sp

from ...graph.convert.matrices import Features
from ..input_file import InputFile

ARRAYS = (".npy", ".npz")


def read_array(source: InputFile) -> Features:
    """The array as a matrix, with one row for each entry of its first axis."""
    array: Any
    if source.kind == ".npy":
        with source.parsing("an array of numbers from numpy.save"):
            # Mapping reads nothing yet, and fails if the file is shorter than its header claims.
            array = np.lib.format.open_memmap(source.path, mode="r")
    else:
        with source.parsing("an array from numpy.savez or scipy.sparse.save_npz"):
            array = _read_archive(source)
    if isinstance(array, sp.csr_array):
        return array
    if array.ndim == 0 or array.size == 0 or array.dtype.kind not in "biuf":
        raise source.error(
            f"it holds {array.shape} of {array.dtype}, but must hold rows of numbers."
        )
    source.limit(rows=len(array), cells=array.size)
    return np.asarray(array).reshape(len(array), -1)


def _read_archive(source: InputFile) -> Features:
    names = [name.removesuffix(".npy") for name in source.members()]
    with source.path.open("rb") as file:
        if "format" in names:
            matrix: Any = sp.load_npz(file)
            source.limit(rows=matrix.shape[0])
            if matrix.format in ("csr", "csc", "bsr"):
                matrix.check_format()  # scipy's kernels trust the indices
            if matrix.ndim != 2:
                raise ValueError(f"its shape is {matrix.shape}")
            return sp.csr_array(matrix)
        if len(names) != 1:
            raise source.error(
                f"it holds the arrays {names}. Save the one that you mean alone, with numpy.save."
            )
        with np.load(file, allow_pickle=False) as arrays:
            return np.asarray(arrays[names[0]])
