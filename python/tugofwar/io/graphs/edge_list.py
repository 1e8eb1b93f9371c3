"""Edge lists: tables with the two ends of an edge in each row."""

import numpy as np
import pandas as pd
import scipy.sparse as sp

from ..._base.arguments import Floats, Integers
from ..._base.messages import Argument, Message
from ...features.cells import GAP_WORDS
from .. import ids as spellings
from ..ids import NodeIds
from ..input_file import InputFile
from ..names import IDS, NEO4J, SOURCES, TARGETS, kind_of_node, meaning, words
from ..options import Context, EdgeOptions
from ..tables.cells import SPREADSHEET_ERROR, is_number, numbers_in
from ..tables.edge_dicts import edge_dicts
from ..tables.formats import require_table
from ..tables.headers import either_way, settle_ids
from ..tables.table import TYPED, Table, open_table
from .ends import WHICH_ENDS, are_two_kinds, find_ends, find_weights
from .lookalikes import check_first_row, check_layout
from .matrices import from_matrix
from .network import WEIGHT_CURE, Network, join, number

VOCABULARY = [IDS | SOURCES | {"u"}, IDS | TARGETS | {"v"}]
# Years, dates such as 20200131, and seconds since 1970 from about 1990 on, in any unit.
TIMES = [(1900, 2100), (19000101, 21001231), *((6e8 * 1000**k, 3e9 * 1000**k) for k in range(4))]


def read_edge_list(source: InputFile, options: EdgeOptions, context: Context) -> Network:
    table, cells = _rows(source, options, context)
    if not (options.source_column or options.target_column):
        if network := _as_matrix(table, cells, options):
            return network
        if not table.headed:
            check_layout(table, cells)
    if not table.headed and cells.shape[1] > 1:
        check_first_row(table, cells)
    ends = find_ends(table, cells, options)
    weight = find_weights(table, cells, ends, options)
    table.require(k for k in (*ends, weight) if k is not None)
    if (short := (cells[ends[0]] == "") | (cells[ends[1]] == "")).any():
        raise source.error(
            "an edge needs two ids, and this has fewer. Mend or drop it.", row=short.idxmax()
        )
    if cells.shape[1] > 2:
        weights = "no weights" if weight is None else f"the weights from {table.title(weight)}"
        source.note(f"took the ends from {' and '.join(map(table.title, ends))}, and {weights}")
    values = np.ones(len(cells)) if weight is None else _weights(table, cells[weight], options)
    if options.bipartite:
        places, ids = _two_kinds(table, cells[list(ends)], context)
    else:
        places, ids = _one_kind(table, cells[list(ends)], context, options.bipartite is False)
    return join(source, places, values, ids, options, cells.index)


def _rows(source: InputFile, options: EdgeOptions, context: Context) -> tuple[Table, pd.DataFrame]:
    wanted = [options.source_column, options.target_column, options.weight_column]
    dicts = None
    if source.kind not in TYPED:
        require_table(source)
        dicts = edge_dicts(source)
    table = Table(dicts) if dicts else open_table(source, wanted)
    cells = table.cells()
    if table.headed is None:
        first = cells.iloc[0].tolist()
        if all(own.intersection(map(meaning, first)) for own in (SOURCES, TARGETS)):
            wanted += first  # it names both ends, in whatever place
        is_data = _are_nodes(first[:2], cells.iloc[1:], context)
        cells = settle_ids(table, cells, wanted, is_data and not _is_matrix(cells), VOCABULARY)
    elif source.format.header and _names_nodes(table, cells, context):
        source.warn(
            f"its first row ({', '.join(table.names[:2])}) is taken as a header, but holds the ids "
            "of nodes. Check ",
            either_way(table),
        )
    if len(cells) == 0:
        raise source.error("it holds no edges. Check that it is the right file.")
    return table, cells


def _names_nodes(table: Table, cells: pd.DataFrame, context: Context) -> bool:
    """pandas' 0, 1 and a line of counts are headers, although they hold ids."""
    usual = table.names[:2] == ["0", "1"] or table.names[-1] == str(len(cells))
    return not usual and _are_nodes(table.names[:2], cells, context)


def _are_nodes(names: list[str], cells: pd.DataFrame, context: Context) -> bool:
    ends = [name for name in names if name]
    return any(name in context.ids for name in ends) or any(
        (cells[k] == name).any() for k in cells.columns[:2] for name in ends
    )


def _is_matrix(cells: pd.DataFrame) -> bool:
    """Whether the first row lists the ids that are in the first column."""
    size = len(cells)
    return cells.shape[1] == size > 3 and list(cells.iloc[0, 1:]) == list(cells.iloc[1:, 0])


def _as_matrix(table: Table, cells: pd.DataFrame, options: EdgeOptions) -> Network | None:
    """An adjacency matrix is read if its rows and columns have ids, and refused if not."""
    source, n = table.source, len(cells)
    if cells.shape[1] == n + 1 and table.index == [cells.columns[-1]]:  # as in Parquet
        cells = cells[[*table.index, *cells.columns[:-1]]]
    names = [table.names[k] for k in cells]
    if table.headed and cells.shape[1] == n + 1 > 2 and names[1:] == list(cells.iloc[:, 0]):
        table.require(cells)
        columns = zip(cells.iloc[:, 1:].replace("", "0").items(), names[1:], strict=True)
        weights = np.transpose(
            [numbers_in(source, own, name, "Mend it.") for (_, own), name in columns]
        )
        if (ids := pd.Index(names[1:], dtype=str)).is_unique:
            source.note("took the table as an adjacency matrix")
            return from_matrix(source, sp.coo_array(weights), ids, ids, options)
    block = cells.iloc[:, -n:].to_numpy() if 0 <= cells.shape[1] - n <= 1 and n > 2 else None
    if block is not None and all(map(is_number, block[0])):
        no_loops = all(not cell.strip("0.e+") for cell in block.diagonal())
        symmetric = (block == block.T).all()
        if (no_loops or symmetric) if n > 3 else (no_loops and symmetric):
            raise source.error(
                "it looks like an adjacency matrix. Save it as .npy or .mtx, or with the same ids "
                "along the top and down the side. If it is a list of edges, which columns hold "
                "the ends? ",
                WHICH_ENDS,
            )
    return None


def _weights(table: Table, cells: pd.Series, options: EdgeOptions) -> Floats:
    column = cells.name
    values = numbers_in(table.source, cells, table.names[column], WEIGHT_CURE)
    low, high = values.min(), values.max()
    if options.weight_column is None and any(a <= low and high <= b for a, b in TIMES):
        raise table.source.error(
            f"{table.title(column)} would be the weights, but looks like a time, such as "
            f"{cells.iloc[0]}. If it is one, pass ",
            Message(Argument("unweighted"), ", with ", Argument("repeats", "sum")),
            " to count the rows of each pair. If not, pass ",
            Message(Argument("weight_column", table.names[column]), "."),
        )
    return values


Numbered = tuple[tuple[Integers, Integers], NodeIds]


def _one_kind(table: Table, ends: pd.DataFrame, context: Context, is_declared: bool) -> Numbered:
    codes, ids = _number(table.source, pd.concat([ends[k] for k in ends]), context)
    sources, targets = codes[: len(ends)], codes[len(ends) :]
    names = [table.names[k] for k in ends]
    if table.headed and not is_declared and are_two_kinds(*names):
        shared = ids[np.intersect1d(pd.unique(sources), pd.unique(targets))]
        if len(shared) and (is_number(shared[0]) or all(map(NEO4J.fullmatch, names))):
            raise table.source.error(
                f"{names[0]!r} and {names[1]!r} share {len(shared):,} ids, such as {shared[0]!r}. ",
                Message("If they are two kinds of node, pass ", Argument("bipartite", True)),
                Message(", and if they are one, ", Argument("bipartite", False), "."),
            )
    return (sources, targets), NodeIds(ids)


def _two_kinds(table: Table, ends: pd.DataFrame, context: Context) -> Numbered:
    sides = tuple(kind_of_node(table.names[k]) for k in ends)
    if not (table.headed and all(map(words, sides))) or sides[0] == sides[1]:
        sides = ("source", "target")
    (sources, left), (targets, right) = (_number(table.source, ends[k], context) for k in ends)
    table.source.note(f"the ids are like {sides[0]}:{left[0]} and {sides[1]}:{right[0]}")
    texts = (f"{sides[0]}:" + left).append(f"{sides[1]}:" + right)
    return (sources, targets + len(left)), NodeIds(texts, sides)


def _number(source: InputFile, ends: pd.Series, context: Context) -> tuple[Integers, pd.Index]:
    codes, ids = number(ends)
    if not len(texts := ids[~ids.str.isdecimal()]):
        return codes, ids
    if context.keep_spellings:
        return codes, ids
    _check_gaps(source, ends, texts, len(ids))
    keys = spellings.as_integers(ids)
    if texts.str.contains(r"[^\x00-\x7f]").any():  # macOS takes accents apart
        keys = keys.str.normalize("NFC")
    if keys is not ids and (merged := spellings.twins(ids, keys)):
        source.note(spellings.describe(merged, "node"))
        places, ids = number(pd.Series([merged.get(name, name) for name in ids], dtype=str))
        codes = places[codes]
    return codes, ids


def _check_gaps(source: InputFile, ends: pd.Series, texts: pd.Index, n_ids: int) -> None:
    """A mark for a missing value would join everything that has one."""
    errors = texts[texts.str.fullmatch(SPREADSHEET_ERROR)]
    gaps = texts[texts.str.lower().isin(GAP_WORDS)].difference(errors)
    if not (len(errors) or len(gaps)) or len(errors) + len(gaps) == n_ids:
        return
    among_numbers = len(errors) + len(gaps) == len(texts)
    name = [*errors, *gaps][0]
    row = (ends == name).idxmax()
    if among_numbers and len(errors):
        raise source.error(f"{name!r} is no id, but a spreadsheet's error. Mend it.", row=row)
    if among_numbers or len(errors) or name in ("<NA>", "NaN", "NULL", "\\N"):
        raise source.error(
            f"{name!r} would be a node that joins all rows with a missing id. Drop those rows, or ",
            Message("if it is a node, pass ", Argument("keep_spellings"), "."),
            row=row,
        )
    if name == "NA":  # which is also Namibia
        source.warn(f"{name!r} is taken as a node. If it means none, drop those rows.", row=row)
