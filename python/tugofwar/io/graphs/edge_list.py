"""Edge lists: tables with the two ends of an edge in each row."""

import ast
import re

import numpy as np
import pandas as pd
import scipy.sparse as sp

from ..._base.arguments import Flags, Floats, Integers
from ..._base.messages import Argument, Message
from ...features.cells import GAP_WORDS
from ...features.tables.ids import FEW_ROWS
from ..ids import NodeIds, as_integers, respellings, respellings_note
from ..input_file import InputFile
from ..names import (
    IDS,
    NEO4J,
    SOURCES,
    SPREADSHEET_ERROR,
    TARGETS,
    bare_name,
    counts_columns,
    is_number,
    kind_of_node,
    words,
)
from ..options import Context, EdgeOptions
from ..tables.formats import NOT_DELIMITED, open_table, refuse_other_formats
from ..tables.headers import counting_header, find_header_of_ids
from ..tables.records import MARKED
from ..tables.table import HEAD, FrameReader, Table, numbers_in
from ..tables.text import MAX_LINE
from .ends import WHICH_ENDS, are_two_kinds, find_ends, find_weights
from .network import WEIGHT_CURE, Network, from_edges, from_matrix, number_ends

HEADER_WORDS = [IDS | SOURCES | {"u"}, IDS | TARGETS | {"v"}]  # of the first two columns
# A judgement of which numbers are times: years, dates such as 20200131, and the seconds since 1970
# from about 1990 to 2065, also as milli-, micro- or nanoseconds.
TIMES = [(1900, 2100), (19000101, 21001231), *((6e8 * 1000**k, 3e9 * 1000**k) for k in range(4))]
CERTAIN_GAPS = ("<NA>", "NaN", "NULL", "\\N")  # as pandas and databases write a missing value
ENDS_IN_DICT = re.compile(r"([ \t,;|])\{(?:'.*)?\}\s*$")

Numbered = tuple[tuple[Integers, Integers], NodeIds]  # the places of both ends, and the ids


def read_edge_list(source: InputFile, options: EdgeOptions, context: Context) -> Network:
    table, cells = _rows(source, options, context)
    if not (options.source_column or options.target_column):
        if network := _as_matrix(table, cells, options):
            return network
        if not table.has_header:
            _refuse_other_layouts(table, cells)
    if not table.has_header and cells.shape[1] > 1:
        _refuse_header_of_numbers(table, cells)
    ends = find_ends(table, cells, options)
    weight = find_weights(table, cells, ends, options)
    table.require([*ends, weight])
    if (is_short := (cells[ends[0]] == "") | (cells[ends[1]] == "")).any():
        problem = "an edge needs two ids, and this has fewer. Mend or drop it."
        raise source.error(problem, row=is_short.idxmax())
    if cells.shape[1] > 2:
        weights = "no weights" if weight is None else f"the weights from {table.title(weight)}"
        source.note(f"took the ends from {' and '.join(map(table.title, ends))}, and {weights}")
    values = np.ones(len(cells)) if weight is None else _weights(table, cells[weight], options)
    if options.bipartite:
        places, ids = _two_kinds(table, cells[list(ends)], context)
    else:
        places, ids = _one_kind(table, cells[list(ends)], context, options.bipartite is False)
    return from_edges(source, places, values, ids, options, cells.index, _one_way(table, cells))


def _one_way(table: Table, cells: pd.DataFrame) -> Flags | None:
    """Gephi says in a column called Type whether each edge is directed."""
    for k in (k for k in cells if bare_name(table.names[k]) == "type"):
        if (types := cells[k].str.lower()).isin(["directed", "undirected", "mutual"]).all():
            return (types == "directed").to_numpy(bool)
    return None


def _rows(source: InputFile, options: EdgeOptions, context: Context) -> tuple[Table, pd.DataFrame]:
    names = [options.source_column, options.target_column, options.weight_column]
    table = _open_with_dicts(source) or open_table(source, names)
    cells = table.cells()
    if table.has_header is None:
        first = cells.iloc[0].tolist()
        if all(usual.intersection(map(bare_name, first)) for usual in (SOURCES, TARGETS)):
            names += first  # the row names both ends, so it is the header
        # The header of an adjacency matrix holds ids too: those of the first column.
        is_matrix = cells.shape[1] == len(cells) > 3 and first[1:] == list(cells.iloc[1:, 0])
        holds_id = _are_nodes(first[:2], cells.iloc[1:], context) and not is_matrix
        cells = find_header_of_ids(table, cells, names, holds_id, HEADER_WORDS)
    elif source.format.header and _names_nodes(table, cells, context):
        source.warn(
            f"its first row ({', '.join(table.names[:2])}) is taken as a header, but holds the ids "
            "of nodes. Check ",
            source.on_or_off("header"),
        )
    if len(cells) == 0:
        raise source.holds_no("edges")
    return table, cells


def _open_with_dicts(source: InputFile) -> Table | None:
    """Reads lines such as ``1 2 {'weight': 2}``, if that is what the file holds.

    networkx writes them by default, but its reader cuts ids at # and fails on NumPy's numbers.
    """
    if source.kind in NOT_DELIMITED:
        return None
    refuse_other_formats(source)
    with source.parsing("a text table"), source.open_text() as file:
        top = iter(lambda: file.readline(MAX_LINE), "")
        first = next((line for line in top if line.strip() and not re.match(MARKED, line)), "")
        if not (ending := ENDS_IN_DICT.search(first)):
            return None
        lines = pd.Series(source.read_text().split("\n"), dtype=str).str.strip()
    lines.index += 1
    mark = re.escape(ending[1])
    node = rf"\([^()]*\)|[^{mark}]+"  # the nodes of a grid are tuples
    parts = lines.str.extract(rf"^({node}){mark}({node}){mark}(\{{.*\}})$")
    if (is_bad := parts[2].isna() & (lines != "") & ~lines.str.match(MARKED)).any():
        raise source.error(
            "it is not two ids and a dict. If the ids hold spaces, write the list with "
            "delimiter='\\t', or save the graph as GraphML.",
            row=is_bad.idxmax(),
        )
    parts = parts[parts[2].notna()]
    codes, dicts = pd.factorize(parts.pop(2))
    with source.parsing("an edge list from networkx"):
        attributes = pd.DataFrame([_parse_dict(text) for text in dicts], dtype=str)
    attributes = attributes.fillna({"weight": "1"}).fillna("")  # networkx's default weight is 1
    cells = np.column_stack([parts, attributes.to_numpy()[codes]])
    reader = FrameReader(source, pd.DataFrame(cells, parts.index, dtype=str))
    reader.names = ["source", "target", *attributes]
    return Table(reader)


def _parse_dict(text: str) -> dict[str, str]:
    """Its keys and values as text. The dict is only parsed, never run."""

    def as_text(value: ast.expr) -> str:
        match value:
            case ast.Constant(constant):
                return "" if constant is None else str(constant)
            case ast.Call(ast.Attribute(ast.Name("np")), [inner]):  # as in np.float64(0.5)
                return as_text(inner)
        return ast.unparse(value)

    if not isinstance(tree := ast.parse(text, mode="eval").body, ast.Dict):
        raise ValueError(f"{text} is no dict")
    return {as_text(k): as_text(v) for k, v in zip(tree.keys, tree.values, strict=True) if k}


def _names_nodes(table: Table, cells: pd.DataFrame, context: Context) -> bool:
    """Whether the header holds ids. pandas' names 0 and 1, and a count of the edges, are none."""
    usual = table.names[:2] == ["0", "1"] or table.names[-1] == str(len(cells))
    return not usual and _are_nodes(table.names[:2], cells, context)


def _are_nodes(names: list[str], cells: pd.DataFrame, context: Context) -> bool:
    ends = [name for name in names if name]
    return any(name in context.ids for name in ends) or any(
        (cells[k] == name).any() for k in cells.columns[:2] for name in ends
    )


def _as_matrix(table: Table, cells: pd.DataFrame, options: EdgeOptions) -> Network | None:
    """An adjacency matrix is read if its rows and columns have ids, and refused if not."""
    source, n = table.source, len(cells)
    if cells.shape[1] == n + 1 and table.index == [cells.columns[-1]]:  # as in Parquet
        cells = cells[[*table.index, *cells.columns[:-1]]]
    names = [table.names[k] for k in cells]
    if table.has_header and cells.shape[1] == n + 1 > 2 and names[1:] == list(cells.iloc[:, 0]):
        table.require(cells)
        columns = cells.iloc[:, 1:].replace("", "0").items()
        weights = np.transpose(
            [numbers_in(source, c, table.names[k], "Mend it.") for k, c in columns]
        )
        if (ids := pd.Index(names[1:], dtype=str)).is_unique:
            source.note("took the table as an adjacency matrix")
            return from_matrix(source, sp.coo_array(weights), ids, ids, options)
    block = cells.iloc[:, -n:].to_numpy() if 0 <= cells.shape[1] - n <= 1 and n > 2 else None
    if block is not None and all(map(is_number, block[0])):
        no_loops = all(not cell.strip("0.e+") for cell in block.diagonal())
        symmetric = (block == block.T).all()
        # Three edges with weights make a square too, so a table that small must show both signs.
        if (no_loops or symmetric) if n > 3 else (no_loops and symmetric):
            raise source.error(
                "it looks like an adjacency matrix. Save it as .npy or .mtx, or with the same ids "
                "along the top and down the side. If it is a list of edges, which columns hold "
                "the ends? ",
                WHICH_ENDS,
            )
    return None


def _refuse_other_layouts(table: Table, cells: pd.DataFrame) -> None:
    """Catches adjacency lists and printed tuples, which would parse as edges."""
    sample = cells.iloc[:HEAD]
    is_ragged = (sample != "").sum(axis=1).nunique() > 2
    ids, further = (set(part.ravel()) - {""} for part in np.hsplit(sample.to_numpy(), [2]))
    if is_ragged and sample.iloc[:, 0].is_unique and ids & further:
        raise table.source.error(
            "it looks like an adjacency list, with a node and its neighbours in each row. Save it "
            "with one edge a row."
        )
    if sample.iloc[:, 0].str.fullmatch(r"[(\[][^)\]]*").all():
        raise table.source.error(
            f"its rows look like printed tuples, so {sample.iat[0, 0]!r} would be an id. Save it "
            "as CSV, without the brackets."
        )


def _refuse_header_of_numbers(table: Table, cells: pd.DataFrame) -> None:
    """A first row of numbers may be pandas' names 0 and 1, or count the nodes and the edges."""
    source, first, n_edges = table.source, cells.iloc[0].tolist(), len(cells) - 1
    counts_edges = first[1:] == [str(n_edges)] and first[0].isdecimal()
    is_open = n_edges >= FEW_ROWS and source.format.header is None
    if not (is_open and (counts_edges or counts_columns(first))):
        return
    ids = pd.Index(pd.concat([cells.iloc[1:, 0], cells.iloc[1:, 1]]).unique())
    if counts_columns(first):
        if not any(map(is_number, ids[:HEAD])):
            raise counting_header(source)
        # Many a true list starts with the edge from 0 to 1, but then it goes on in order.
        sources = pd.to_numeric(cells.iloc[:HEAD, 0], errors="coerce")
        if source.kind in (".csv", ".xlsx") and not sources.is_monotonic_increasing:
            raise counting_header(source, ", but may be an edge")
    elif first[0] == str(len(ids)) or (len(ids) < float(first[0]) and first[1] not in ids):
        raise source.error(
            f"({', '.join(first)}) may be an edge, or the numbers of nodes and edges. ",
            Message("To skip it, pass ", source.option("header", True)),
            Message(", and to read it ", source.option("header", False)),
            row=cells.index[0],
        )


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
            Argument("weight_column", table.names[column]),
        )
    return values


def _one_kind(table: Table, ends: pd.DataFrame, context: Context, is_declared: bool) -> Numbered:
    """``is_declared`` says that the user has ruled out two kinds of node."""
    codes, ids = _number(table.source, pd.concat([ends[k] for k in ends]), context)
    sources, targets = codes[: len(ends)], codes[len(ends) :]
    names = [table.names[k] for k in ends]
    if table.has_header and not is_declared and are_two_kinds(*names):
        shared = ids[np.intersect1d(pd.unique(sources), pd.unique(targets))]
        if len(shared) and (is_number(shared[0]) or all(map(NEO4J.fullmatch, names))):
            raise table.source.error(
                f"{names[0]!r} and {names[1]!r} share {len(shared):,} ids, such as {shared[0]!r}. ",
                Message("If they are two kinds of node, pass ", Argument("bipartite", True)),
                Message(", and if they are one, ", Argument("bipartite", False)),
            )
    return (sources, targets), NodeIds(ids)


def _two_kinds(table: Table, ends: pd.DataFrame, context: Context) -> Numbered:
    sides = tuple(kind_of_node(table.names[k]) for k in ends)
    if not (table.has_header and all(map(words, sides))) or sides[0] == sides[1]:
        sides = ("source", "target")
    (sources, left), (targets, right) = (_number(table.source, ends[k], context) for k in ends)
    table.source.note(f"the ids are like {sides[0]}:{left[0]} and {sides[1]}:{right[0]}")
    texts = (f"{sides[0]}:" + left).append(f"{sides[1]}:" + right)
    return (sources, targets + len(left)), NodeIds(texts, sides)


def _number(source: InputFile, ends: pd.Series, context: Context) -> tuple[Integers, pd.Index]:
    """``number_ends``, after which the spellings of one id, such as 2 and 2.0, are merged."""
    codes, ids = number_ends(ends)
    if context.keep_spellings or not len(texts := ids[~ids.str.isdecimal()]):
        return codes, ids
    _check_gaps(source, ends, texts, len(ids))
    keys = as_integers(ids)
    if texts.str.contains(r"[^\x00-\x7f]").any():  # macOS takes accents apart
        keys = keys.str.normalize("NFC")
    if keys is not ids and (merged := respellings(ids, keys)):
        source.note(respellings_note(merged, "node"))
        places, ids = number_ends(pd.Series([merged.get(name, name) for name in ids], dtype=str))
        codes = places[codes]
    return codes, ids


def _check_gaps(source: InputFile, ends: pd.Series, texts: pd.Index, n_ids: int) -> None:
    """As an id, a word for a missing value would join all the rows that have it."""
    errors = texts[texts.str.fullmatch(SPREADSHEET_ERROR)]
    gaps = texts[texts.str.lower().isin(GAP_WORDS)].difference(errors)
    if not (len(errors) or len(gaps)) or len(errors) + len(gaps) == n_ids:
        return
    among_numbers = len(errors) + len(gaps) == len(texts)
    name = [*errors, *gaps][0]
    row = (ends == name).idxmax()
    if among_numbers and len(errors):
        raise source.error(f"{name!r} is no id, but a spreadsheet's error. Mend it.", row=row)
    if among_numbers or len(errors) or name in CERTAIN_GAPS:
        raise source.error(
            f"{name!r} would be a node that joins all rows with a missing id. Drop those rows, or ",
            Message("if it is a node, pass ", Argument("keep_spellings")),
            row=row,
        )
    if name == "NA":  # which is also Namibia
        source.warn(f"{name!r} is taken as a node. If it means none, drop those rows.", row=row)
