"""Graphs as matrices: MatrixMarket, NumPy's and SciPy's arrays, and our own saved graphs."""

import io
from typing import Any

import pandas as pd
import scipy.io
import scipy.sparse as sp

from ..._base.messages import Argument
from ...graph import Graph
from ..ids import NodeIds, row_numbers
from ..input_file import InputFile
from ..options import EdgeOptions
from ..rows.arrays import read_array
from .network import Network, join, refuse_options

COLUMNS = ("source_column", "target_column", "weight_column")


def read_saved(source: InputFile, options: EdgeOptions) -> Network:
    refuse_options(source, options, *COLUMNS, "repeats", "bipartite")
    graph = Graph.load(source.path)
    if not (ids := pd.Index([str(name) for name in graph.ids.tolist()], dtype=str)).is_unique:
        raise source.error(f"two ids read as {ids[ids.duplicated()][0]!r}. Rename one.")
    return Network(Graph(graph.to_scipy() > 0) if options.unweighted else graph, NodeIds(ids))


def read_matrix(source: InputFile, options: EdgeOptions) -> Network:
    refuse_options(source, options, *COLUMNS)
    if source.kind == ".mtx":
        matrix, first = _read_matrix_market(source, bool(options.bipartite)), 1
    else:
        array = read_array(source)
        matrix, first = sp.coo_array(array if sp.issparse(array) else array.astype(float)), 0
    source.note(f"the ids run from {first} to {max(matrix.shape) - 1 + first}")
    rows, columns = (row_numbers(n, first) for n in matrix.shape)
    return from_matrix(source, matrix, rows, columns, options)


def from_matrix(
    source: InputFile, matrix: sp.coo_array, rows: pd.Index, columns: pd.Index, options: EdgeOptions
) -> Network:
    """``rows`` and ``columns`` hold their ids."""
    if matrix.dtype.kind not in "biuf" or not (options.bipartite or len(rows) == len(columns)):
        raise source.error(
            f"it holds {matrix.shape} of {matrix.dtype}, but a graph's matrix is square and real. "
            "Save a list of edges as CSV. If rows and columns are two kinds of node, pass ",
            Argument("bipartite"),
            ".",
        )
    values = matrix.data != 0 if options.unweighted else matrix.data
    if not options.bipartite:
        return join(source, (matrix.row, matrix.col), values, NodeIds(rows), options)
    ids = NodeIds(("row:" + rows).append("column:" + columns), ("row", "column"))
    return join(source, (matrix.row, matrix.col + len(rows)), values, ids, options)


def _read_matrix_market(source: InputFile, bipartite: bool) -> sp.coo_array:
    with source.parsing("a MatrixMarket file"):
        # scipy reads past the end of a last line that has no newline, and past a zero byte.
        if b"\0" in (content := source.read_bytes() + b"\n"):
            raise ValueError("it holds a zero byte")
        rows, columns, entries, layout, _, symmetry = scipy.io.mminfo(io.BytesIO(content))
        source.limit(rows=max(rows, columns), edges=entries)
        if entries > len(content) * (1 if layout == "coordinate" else 2):
            raise source.error(
                f"its header claims {entries:,} entries, more than it can hold. Get it again."
            )
        # It also divides by the rows, and mirrors a matrix without a look at its shape.
        if min(rows, columns) <= 0 or (symmetry != "general" and rows != columns):
            raise ValueError(f"it claims to be {symmetry}, and {rows} by {columns}")
        matrix: Any = sp.coo_array(scipy.io.mmread(io.BytesIO(content), spmatrix=False))
    # The file lists one triangle, and the mirror images are no repeats.
    return sp.tril(matrix, format="coo") if symmetry == "symmetric" and not bipartite else matrix
