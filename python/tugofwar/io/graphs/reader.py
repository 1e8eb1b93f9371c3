"""Picks the reader for a graph's file, and reads the formats that have no named columns.

Those are matrices, our own saved graphs and Cytoscape's SIF. Every id comes out as text.
"""

import io
from typing import Any

import numpy as np
import pandas as pd
import scipy
import scipy.sparse as sp

from ...graph import Graph
from ...storage.graphs import MARK
from ..ids import NodeIds, row_numbers
from ..input_file import InputFile
from ..options import Columns, Context, EdgeOptions
from ..rows.arrays import ARRAYS, read_array
from .attributed import READERS, from_attributes, is_pajek
from .edge_list import read_edge_list
from .network import (
    Network,
    from_edges,
    from_matrix,
    note_direction,
    number_ends,
    refuse_direction,
    refuse_options,
)

COLUMN_OPTIONS = ("source_column", "target_column", "weight_column")


def has_attributes(source: InputFile) -> bool:
    return is_pajek(source) if source.kind == ".net" else source.kind in READERS


def holds_graph(source: InputFile) -> bool:
    """Whether the format alone says that the file is a graph, and no table of points."""
    if source.kind != ".npz":
        return source.kind in (".mtx", ".sif") or has_attributes(source)
    with source.parsing("a .npz archive"):
        return f"{MARK}.npy" in source.members()


def read_network(
    source: InputFile, columns: Columns, options: EdgeOptions, context: Context
) -> Network:
    if has_attributes(source):
        return from_attributes(source, READERS[source.kind](source), columns, options, context)
    if source.kind not in (".sif", ".mtx", *ARRAYS):
        return read_edge_list(source, options, context)
    refuse_options(source, options, *COLUMN_OPTIONS)
    if source.kind == ".sif":
        return _read_sif(source, options)
    if source.kind == ".npz" and holds_graph(source):
        return _read_saved(source, options)
    if source.kind == ".mtx":
        matrix, first_id = _read_matrix_market(source, options), 1
    else:
        array = read_array(source)
        matrix, first_id = sp.coo_array(array if sp.issparse(array) else array.astype(float)), 0
    source.note(f"the ids run from {first_id} to {max(matrix.shape) - 1 + first_id}")
    row_ids, column_ids = (row_numbers(n, first_id) for n in matrix.shape)
    return from_matrix(source, matrix, row_ids, column_ids, options)


def _read_saved(source: InputFile, options: EdgeOptions) -> Network:
    refuse_options(source, options, "repeats", "bipartite")
    graph = Graph.load(source.path)
    if not (ids := pd.Index([str(name) for name in graph.ids.tolist()], dtype=str)).is_unique:
        raise source.error(f"two ids read as {ids[ids.duplicated()][0]!r}. Rename one.")
    if not graph.directed:
        refuse_direction(source, options)
    elif options.directed is False:
        graph = graph._undirected()
    else:
        note_direction(source)
    if options.unweighted:
        graph = Graph._wrap(Graph(graph.to_scipy() > 0)._core, None, graph._arcs)
    return Network(graph, NodeIds(ids))


def _read_matrix_market(source: InputFile, options: EdgeOptions) -> sp.coo_array:
    with source.parsing("a MatrixMarket file"):
        # scipy reads past the end of a last line that has no newline, and past a zero byte.
        if b"\0" in (content := source.read_bytes() + b"\n"):
            raise ValueError("it holds a zero byte")
        rows, columns, entries, layout, _, symmetry = scipy.io.mminfo(io.BytesIO(content))
        source.limit(rows=max(rows, columns), edges=entries)
        # An entry takes a byte at least, but a symmetric array lists only half of its entries.
        if entries > len(content) * (1 if layout == "coordinate" else 2):
            raise source.error(
                f"its header claims {entries:,} entries, more than it can hold. Get it again."
            )
        # scipy divides by the number of rows, and mirrors a matrix without checking its shape.
        if min(rows, columns) <= 0 or (symmetry != "general" and rows != columns):
            raise ValueError(f"it claims to be {symmetry}, and {rows} by {columns}")
        matrix: Any = sp.coo_array(scipy.io.mmread(io.BytesIO(content), spmatrix=False))
    if symmetry != "symmetric" or options.bipartite:
        return matrix
    refuse_direction(source, options)
    # The file lists one triangle, and the mirror images are no repeats.
    return sp.tril(matrix, format="coo")


def _read_sif(source: InputFile, options: EdgeOptions) -> Network:
    """A line holds a node, a kind of interaction and the node's partners, or a node alone."""
    refuse_options(source, options, "bipartite")
    with source.parsing("a SIF file"):
        text = source.read_text()
    if "\0" in text:  # no parser would object, and it would end up in the ids
        raise source.not_text()
    separator = "\t" if "\t" in text else " "  # the format's rule, which lets names hold spaces
    names, edges = list[str](), list[tuple[int, int]]()
    for number, line in enumerate(text.split("\n"), 1):
        if len(cells := [*filter(None, map(str.strip, line.split(separator)))]) == 2:
            raise source.error(
                "a line holds a node, an interaction and other nodes, or one node, but this holds "
                "two names. Mend it, or if it is a plain edge list, rename the file to .txt.",
                row=number,
            )
        edges += [(len(names), len(names) + k) for k in range(1, len(cells) - 1)]
        names += cells[:1] + cells[2:]
    if not names:
        raise source.holds_no("nodes")
    codes, ids = number_ends(pd.Series(names, dtype=str))
    sources, targets = codes[np.array(edges, np.intp).reshape(-1, 2).T]
    return from_edges(source, (sources, targets), np.ones(len(edges)), NodeIds(ids), options)
