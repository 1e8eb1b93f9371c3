"""Graphs in files. Every id comes out as text."""

from collections.abc import Callable

from ...storage.graphs import MARK
from ..input_file import InputFile
from ..options import Columns, Context, EdgeOptions
from ..rows.arrays import ARRAYS
from .attributed import Attributed, from_attributes
from .edge_list import read_edge_list
from .gexf import read_gexf
from .gml import read_gml
from .graphml import read_graphml
from .matrices import read_matrix, read_saved
from .network import Network
from .pajek import is_pajek, read_pajek
from .sif import read_sif

# The formats whose nodes have attributes, which stand for columns.
ATTRIBUTED: dict[str, Callable[[InputFile], Attributed]] = {
    ".gml": read_gml,
    ".graphml": read_graphml,
    ".gexf": read_gexf,
    ".net": read_pajek,
    ".pajek": read_pajek,
}


def has_attributes(source: InputFile) -> bool:
    return is_pajek(source) if source.kind == ".net" else source.kind in ATTRIBUTED


def holds_graph(source: InputFile) -> bool:
    """Whether the format alone says so."""
    if source.kind != ".npz":
        return source.kind in (".mtx", ".sif") or has_attributes(source)
    with source.parsing("a .npz archive"):
        return f"{MARK}.npy" in source.members()


def read_network(
    source: InputFile, columns: Columns, options: EdgeOptions, context: Context
) -> Network:
    if has_attributes(source):
        return from_attributes(source, ATTRIBUTED[source.kind](source), columns, options, context)
    if source.kind == ".sif":
        return read_sif(source, options)
    if source.kind == ".npz" and holds_graph(source):
        return read_saved(source, options)
    if source.kind in (".mtx", *ARRAYS):
        return read_matrix(source, options)
    return read_edge_list(source, options, context)
