"""Makes a graph of the edges that a file lists, as ids or as a matrix."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd
import scipy.sparse as sp

from ... import _core
from ..._base.arguments import Flags, Floats, Integers
from ..._base.messages import Argument, Message
from ..._base.runtime import Runtime
from ...graph import Graph, arcs
from ..ids import NodeIds
from ..input_file import InputFile, listed, see
from ..labels.labels_file import GivenLabels
from ..options import Columns, EdgeOptions

WEIGHT_CURE = Message("Mend it, or use ", listed("or", "weight_column", "unweighted"))
REPEAT_NOTES = {
    "max": "keeping the largest weight",
    "sum": "adding up",
    "mean": "taking the mean weight",
}


@dataclass
class Network:
    graph: Graph
    ids: NodeIds
    given: GivenLabels | None = None
    used: Columns = field(default_factory=Columns)  # the user's names that mean this file's columns


def refuse_options(source: InputFile, options: EdgeOptions, *names: str) -> None:
    for name in names:
        if getattr(options, name):
            problem = f" has no effect on a {source.kind} file. Leave it out."
            raise source.error(Argument(name), problem)


def refuse_direction(source: InputFile, options: EdgeOptions) -> None:
    """For a file that says that its links have no direction, and so keeps no order of the ends."""
    if options.directed:
        problem = " has no effect, as the file says that its links have no direction. "
        raise source.error(Argument("directed"), problem, "Leave it out, or give an edge list.")


def note_direction(source: InputFile) -> None:
    source.note("kept the direction of the links", see(Argument("directed", False)))


def from_edges(
    source: InputFile,
    ends: tuple[Any, Any],
    values: Any,
    ids: NodeIds,
    options: EdgeOptions,
    lines: Any = None,
    one_way: Flags | None = None,
) -> Network:
    """``ends`` are places among ``ids``, and ``lines`` the edges' rows in the file.

    ``one_way`` marks the edges that the file declares as directed.
    """
    (rows, columns), values = ends, np.array(values, np.float64)
    source.limit(rows=len(ids), edges=len(values))
    if (bad := ~(np.isfinite(values) & (values >= 0))).any():
        edge = bad.argmax()
        raise source.error(
            f"the edge from {ids.texts[rows[edge]]!r} to {ids.texts[columns[edge]]!r} weighs "
            f"{values[edge]}, but weights must be finite and positive. Drop the edge, or pass ",
            Argument("unweighted"),
            row=None if lines is None else lines[edge],
        )
    directions = _arcs(source, (rows, columns), values, len(ids), options.directed, one_way)
    loops = rows == columns
    n_loops, n_zeros = np.count_nonzero(loops), np.count_nonzero((values == 0) & ~loops)
    n_listed, rule = len(values) - n_loops - n_zeros, options.repeats or "max"
    if rule != "max":
        rows, columns, values = _add_repeats(rows, columns, values, len(ids), mean=rule == "mean")
    rows, columns = rows.astype(np.uint32), columns.astype(np.uint32)
    core = _core.Graph.from_entries(len(ids), rows, columns, values, "max", Runtime().quiet())
    if (n_merged := n_listed - core.n_edges) > 0:
        merged = f"merged {n_merged:,} rows that join a pair again, "
        source.note(merged, REPEAT_NOTES[rule], see("repeats"))
    for count, kind in (n_loops, "from a node to itself"), (n_zeros, "of weight 0"):
        if count:
            source.note(f"left out {count:,} edges {kind}")
    return Network(Graph._wrap(core, None, directions), ids)


def _arcs(
    source: InputFile,
    ends: tuple[Any, Any],
    values: Floats,
    n: int,
    directed: bool | None,
    one_way: Flags | None,
) -> arcs.Arcs | None:
    """Among directed links, one without a direction goes both ways."""
    sources, targets = ends
    if directed is False or one_way is None or not one_way.any():
        return arcs.from_ends(sources, targets, values, n) if directed else None
    note_direction(source)
    both = ~one_way
    tails, heads = np.r_[sources, targets[both]], np.r_[targets, sources[both]]
    return arcs.from_ends(tails, heads, np.r_[values, values[both]], n)


def from_matrix(
    source: InputFile, matrix: sp.coo_array, rows: pd.Index, columns: pd.Index, options: EdgeOptions
) -> Network:
    """``rows`` and ``columns`` are the ids along the matrix's two sides."""
    if matrix.dtype.kind not in "biuf" or not (options.bipartite or len(rows) == len(columns)):
        raise source.error(
            f"it holds {matrix.shape} of {matrix.dtype}, but a graph's matrix is square and real. "
            "Save a list of edges as CSV. If rows and columns are two kinds of node, pass ",
            Argument("bipartite"),
        )
    values = matrix.data != 0 if options.unweighted else matrix.data
    if not options.bipartite:
        return from_edges(source, (matrix.row, matrix.col), values, NodeIds(rows), options)
    ids = NodeIds(("row:" + rows).append("column:" + columns), ("row", "column"))
    return from_edges(source, (matrix.row, matrix.col + len(rows)), values, ids, options)


def _add_repeats(
    rows: Any, columns: Any, values: Floats, n: int, mean: bool
) -> tuple[Integers, Integers, Floats]:
    low, high = np.minimum(rows, columns).astype(np.int64), np.maximum(rows, columns)
    codes, pairs = pd.factorize(low * n + high)
    totals = np.bincount(codes, values).astype(np.float64)
    return pairs // n, pairs % n, totals / np.bincount(codes) if mean else totals


def number_ends(ends: pd.Series) -> tuple[Integers, pd.Index]:
    """The position of each end among the sorted ids, in which 2 comes before 10."""
    # An int64 holds 18 digits. With no leading zeros, no two ids are the same number.
    if ends.str.fullmatch(r"0|[1-9][0-9]{0,17}").all():
        codes, numbers = pd.factorize(ends.astype("int64[pyarrow]").to_numpy(np.int64), sort=True)
        return codes, pd.Index(pd.array(numbers, "int64[pyarrow]").astype(str), dtype=str)
    codes, ids = pd.factorize(ends, sort=True)
    if ids.str.fullmatch(r"-?[0-9]{1,18}").all():
        order = np.argsort(ids.astype(np.int64), kind="stable")
        return np.argsort(order)[codes], ids[order]
    return codes, ids
