"""Tables that parse as edge lists and are something else, in whole or in their first row."""

import pandas as pd

from ...features.tables.ids import FEW_ROWS
from ..tables.cells import counts_columns, is_number
from ..tables.headers import either_way
from ..tables.reader import HEAD
from ..tables.table import Table


def check_layout(table: Table, cells: pd.DataFrame) -> None:
    """For a table with no header, whose ends the user has not named."""
    sample = cells.iloc[:HEAD]
    if (sample != "").sum(axis=1).nunique() > 2 and _lists_neighbors(sample):
        raise table.source.error(
            "it looks like an adjacency list, with a node and its neighbours in each row. Save it "
            "with one edge a row."
        )
    if sample.iloc[:, 0].str.fullmatch(r"[(\[][^)\]]*").all():
        raise table.source.error(
            f"its rows look like printed tuples, so {sample.iat[0, 0]!r} would be an id. Save it "
            "as CSV, without the brackets."
        )


def _lists_neighbors(sample: pd.DataFrame) -> bool:
    ids = set(sample.iloc[:, :2].to_numpy().ravel()) - {""}
    return sample.iloc[:, 0].is_unique and not ids.isdisjoint(sample.iloc[:, 2:].to_numpy().ravel())


def check_first_row(table: Table, cells: pd.DataFrame) -> None:
    """For a first row that was taken as an edge, since it holds numbers."""
    source, first, n_edges = table.source, cells.iloc[0].tolist(), len(cells) - 1
    if n_edges < FEW_ROWS or source.format.header is not None:
        return
    if not (counts_columns(first) or (first[1:] == [str(n_edges)] and first[0].isdecimal())):
        return
    ids = pd.Index(pd.concat([cells.iloc[1:, 0], cells.iloc[1:, 1]]).unique())
    if counts_columns(first):
        # Many a true list starts with the edge from 0 to 1, but then it goes on in order.
        sources = pd.to_numeric(cells.iloc[:HEAD, 0], errors="coerce")
        problem = "its first row counts from 0, as pandas' headers do"
        if not any(map(is_number, ids[:HEAD])):
            raise source.error(f"{problem}. Pass ", either_way(table))
        if source.kind in (".csv", ".xlsx") and not sources.is_monotonic_increasing:
            raise source.error(f"{problem}, but may be an edge. Pass ", either_way(table))
    elif first[0] == str(len(ids)) or (len(ids) < float(first[0]) and first[1] not in ids):
        raise source.error(
            f"({', '.join(first)}) may be an edge, or the numbers of nodes and edges. To skip it, "
            "pass ",
            source.option("header", True),
            ", and to read it ",
            source.option("header", False),
            ".",
            row=cells.index[0],
        )
