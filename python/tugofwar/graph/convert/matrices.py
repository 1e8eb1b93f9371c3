"""Users' matrices in the forms that the core reads. The originals are never changed."""

from typing import Any, TypeAlias, cast

import numpy as np
import scipy.sparse as sp
from numpy.typing import NDArray

from ... import _core
from ..._base import arguments
from ..._base.arguments import Floats
from ..._base.extras import is_instance

# Anything that NumPy can make an array of, a DataFrame, or a scipy sparse matrix or array.
Matrix: TypeAlias = Any
Features: TypeAlias = NDArray[Any] | sp.csr_array

# A judgement. Sparse search needs memory for each column, so a wider table drops its unused ones.
MAX_SPARSE_WIDTH = 2**14
FLOAT32_INTEGERS = 2**24  # float32 holds every integer up to this one exactly.


def plain(value: Any) -> Any:
    """Converts a tensor to NumPy or SciPy, and leaves anything else as it is."""
    if not is_instance(value, "torch", "Tensor"):
        # JAX and TensorFlow have narrow floats that NumPy does not count as numbers.
        kind = str(getattr(getattr(value, "dtype", None), "name", ""))
        narrow = kind.startswith(("bfloat", "float8"))
        return np.asarray(value).astype(np.float32) if narrow else value
    value = value.detach().cpu()
    value = value.dequantize() if value.is_quantized else value
    if value.is_floating_point() and value.element_size() < 4:
        value = value.float()
    if "sparse" not in str(value.layout) or value.dense_dim():
        return value.to_dense().numpy(force=True)
    entries = value.to_sparse_coo().coalesce()
    return sp.coo_array((entries.values().numpy(), tuple(entries.indices().numpy())), value.shape)


def tabular(X: Matrix) -> Matrix:
    """Turns tensors and columns of vectors into matrices. Other tables stay as they are."""
    X = plain(X.collect() if is_instance(X, "polars", "LazyFrame") else X)
    if is_instance(X, "pyarrow", "Table", "RecordBatch", "Array", "ChunkedArray"):
        X = X.to_pandas()
    if is_instance(X, "pandas", "DataFrame"):
        nested = any(_holds_vectors(X.iloc[:1, k]) for k, t in enumerate(X.dtypes) if t.kind == "O")
        columns = [column for _, column in X.items()] if nested else []
    elif is_instance(X, "polars", "DataFrame"):
        columns = X.get_columns() if any(kind.is_nested() for kind in X.dtypes) else []
    elif isinstance(X, list | tuple):
        return _stacked(X) if X and (is_instance(X[0], "torch", "Tensor") and X[0].ndim) else X
    else:
        columns = [X] if not sp.issparse(X) and len(getattr(X, "shape", ())) == 1 else []
    others = [column for column in columns if not _holds_vectors(column)]
    # A frame that has words beside its vectors stays a frame, to be encoded column by column.
    if len(others) == len(columns) or any(np.asarray(c).dtype.kind not in "biuf" for c in others):
        return X
    parts = [_stacked(c) if _holds_vectors(c) else arguments.reals("X", c) for c in columns]
    return parts[0] if len(parts) == 1 else np.column_stack(parts)


def _holds_vectors(column: Any) -> bool:
    return is_list(next((cell for cell in column if cell is not None), None))


def is_list(cell: object) -> bool:
    return hasattr(cell, "__len__") and not isinstance(cell, str | bytes | dict)


def _stacked(column: Any) -> NDArray[Any]:
    cells = column.to_numpy() if hasattr(column, "to_numpy") else column
    if getattr(cells, "ndim", 1) == 2:
        return cells
    rows = [cell if isinstance(cell, np.ndarray) else np.asarray(plain(cell)) for cell in cells]
    for place, row in enumerate(rows):
        if row.ndim != 1 or row.shape != rows[0].shape:
            content = f"shape {row.shape}" if row.ndim else "no vector"
            raise ValueError(
                f"row {place} of X has {content}, but each row must hold a flat vector of the same "
                "length. Mend or drop it."
            )
    return arguments.reals("X", np.array(rows))


def check_finite(table: Features, first: int = 0) -> None:
    """Refuses NaN and infinity. The error numbers the rows from ``first``."""
    if isinstance(table, sp.csr_array):
        bad = np.searchsorted(table.indptr, np.flatnonzero(~np.isfinite(table.data)), "right") - 1
    else:
        bad = np.flatnonzero(~np.isfinite(table).all(axis=1))
    if bad.size:
        raise ValueError(
            f"row {first + bad[0]} of the features holds NaN or infinity. Fill in the value, or "
            "drop the row."
        )


def canonical(name: str, matrix: Matrix) -> sp.csr_array:
    """A ``float64`` CSR matrix with sorted indices, in which repeated entries are summed."""
    if matrix.dtype.kind == "c":
        raise ValueError(f"{name} is complex, but must hold real numbers.")
    if isinstance(matrix, np.ndarray):
        return sp.csr_array(arguments.floats(name, matrix))
    rows = sp.csr_array(matrix if matrix.dtype == np.float64 else matrix.copy().astype(np.float64))
    if not rows.has_canonical_format:
        rows = rows.copy()
        rows.sum_duplicates()
    return rows


def compressed(matrix: sp.csr_array) -> tuple[NDArray[np.uintp], NDArray[np.uint32], Floats]:
    return (
        matrix.indptr.astype(np.uintp),
        matrix.indices.astype(np.uint32),
        np.require(matrix.data, np.float64, ["C", "A"]),
    )


def features(X: Matrix) -> Features:
    """Checks a table of points, and returns it sparse or in the narrowest lossless floats."""
    X = tabular(X)
    table: Any = X if sp.issparse(X) else arguments.reals("X", X)
    if table.ndim != 2 or 0 in table.shape:
        raise ValueError(
            f"X has shape {table.shape}, but must be a table with one row for each point and at "
            "least one column. Use X.reshape(len(X), -1)."
        )
    if sp.issparse(table):
        return canonical("X", table)
    if table.dtype.kind == "f":
        narrow = table.itemsize <= 4
    else:
        low, high = int(table.min()), int(table.max())
        narrow = max(-low, high) <= FLOAT32_INTEGERS
    return np.require(table, np.float32 if narrow else np.float64, ["C", "A"])


def for_search(*tables: Features) -> list[Any]:
    """Tables of one width as the core takes them: all sparse if the first is, or else dense."""
    if not isinstance(tables[0], sp.csr_array):
        return [as_dense(table) for table in tables]
    sparse = [canonical("X", table) for table in tables]
    if (width := tables[0].shape[1]) <= MAX_SPARSE_WIDTH:
        return [(*compressed(table), width) for table in sparse]
    used = np.unique(np.concatenate([[0], *(table.indices for table in sparse)]))
    return [
        (offsets, np.searchsorted(used, table.indices).astype(np.uint32), values, used.size)
        for table in sparse
        for offsets, _, values in [compressed(table)]
    ]


def as_dense(table: Any) -> Any:
    return table if isinstance(table, np.ndarray) else table.toarray()


def sample_rows(table: Any, cells: int, min_rows: int) -> Any:
    """Evenly spaced rows: about ``cells`` numbers, or about ``min_rows`` rows if that is more."""
    return table[:: 1 + min(table.size // cells, len(table) // min_rows)]


def entry_position(table: Features, place: int) -> tuple[int, int]:
    """The row and column of a stored value, from its place in the flat list of them."""
    if isinstance(table, sp.csr_array):
        return int(np.searchsorted(table.indptr, place, "right")) - 1, int(table.indices[place])
    return divmod(place, table.shape[1])


def fingerprint(table: Features, runner: _core.Runner) -> int:
    """A number that changes with the table's contents."""
    parts = [table] if isinstance(table, np.ndarray) else [table.data, table.indices, table.indptr]
    flat = (np.ascontiguousarray(part).reshape(-1).view(np.uint8) for part in parts)
    return hash(
        (*table.shape, table.dtype.num, *(_core.fingerprint(data, runner) for data in flat))
    )


def stacked(tables: list[Features]) -> Features:
    """One below the other. The result is sparse if the first one is, and dense otherwise."""
    if isinstance(tables[0], sp.csr_array):
        return sp.vstack([sp.csr_array(table) for table in tables], format="csr")
    return np.concatenate([as_dense(table) for table in tables])


def normalize(table: Any, norm: str = "l2") -> Any:
    """A copy in which each row has a norm of 1. ``norm`` is "l1" or "l2". Rows of zeros stay.

    scikit-learn has this too, but importing it takes longer than a small job. The two round alike,
    so a text that a saved model was fitted on still gets exactly its stored features.
    """
    dtype: Any = table.dtype if table.dtype in (np.float32, np.float64) else np.dtype(np.float64)
    if sp.issparse(table):
        unit = sp.csr_array(cast(Any, table)).astype(dtype)  # a copy
        counts, sizes = np.diff(unit.indptr), np.abs(unit.data)
        rows = np.repeat(np.arange(counts.size), counts)
        sums = np.bincount(rows, sizes if norm == "l1" else sizes**2, counts.size)
        lengths = sums if norm == "l1" else np.sqrt(sums)
        unit.data /= np.where(lengths > 0, lengths, 1.0)[rows]
        return unit
    table = np.asarray(table, dtype)
    lengths = (
        np.abs(table).sum(axis=1) if norm == "l1" else np.sqrt(np.einsum("ij,ij->i", table, table))
    )
    # A row that is zero but for rounding has no direction.
    return table / np.where(lengths < 10 * np.finfo(dtype).eps, 1, lengths)[:, None]
