"""Files of points: an array, or a table with its ids, its labels and the columns to encode."""

from collections.abc import Hashable
from dataclasses import dataclass, field, replace
from typing import Any

import pandas as pd

from ..._base.messages import Argument, Message
from ..ids import require_distinct, row_numbers
from ..input_file import InputFile, see
from ..labels.content import Content
from ..labels.labels_file import GivenLabels
from ..names import counts_rows, locate, some
from ..options import Columns, Context, RawOptions
from ..tables.table import Table
from .arrays import ARRAYS, read_array
from .raw import ColumnReader, RawTable, as_typed
from .roles import Roles, open_points


@dataclass
class Points:
    table: Any  # a RawTable, or an array
    ids: pd.Index
    content: Content
    given: GivenLabels | None = None
    used: Columns = field(default_factory=Columns)  # the user's names that mean this file's columns
    kept: pd.DataFrame | None = None  # the columns to copy to the output
    id_name: str | None = None  # of the column that held the ids
    headed: bool = False
    aside: list[str] = field(default_factory=list)  # as in ``Roles``


def read_points(source: InputFile, columns: Columns, context: Context) -> Points:
    if source.kind not in ARRAYS:
        return _read_table(*open_points(source, columns, context), context)
    if columns.ignore:
        raise source.error("an array has no named columns. Leave out ", Argument("ignore"))
    array = read_array(source)
    source.note(f"the ids are the rows, from 0 to {array.shape[0] - 1}")
    return Points(array, row_numbers(array.shape[0]), Content.of_array(array))


def feature_columns(table: Table, roles: Roles, options: RawOptions) -> list[int]:
    """The columns to encode. The summary names the others."""
    declared = [table.find(name, "kinds") for name in options.kinds]
    fields = [k for k in roles.features if options.others or k in declared]
    if rest := [table.title(k) for k in roles.features if k not in fields]:
        table.source.note(f"left out {some(rest)}", see(Argument("encoder", "table")))
    return [*roles.named, *fields]


def raw_table(table: Table, roles: Roles, options: RawOptions, frame: pd.DataFrame) -> RawTable:
    names = table.unique_names(range(table.width))
    kinds: dict[Hashable, str] = {
        names[table.find(name, "kinds")]: kind for name, kind in options.kinds.items()
    }
    for name in kinds.keys() - set(frame):
        problem = f" names the column {name!r}, which holds ids or labels, or is ignored."
        raise table.source.error(Argument("kinds"), problem, " Leave it out.")
    image = None if roles.image is None else names[roles.image]
    return RawTable(frame, tuple(names[k] for k in roles.texts), image, kinds, table.source)


def _read_table(table: Table, roles: Roles, context: Context) -> Points:
    source, options = table.source, context.raw
    if not (roles.features or roles.named):
        problem = f"no column is left for features, of {table.listing}. See "
        raise source.error(problem, source.option("separator"))
    candidates = [k for k in roles.index if k not in table.lists] if roles.id is None else []
    columns = feature_columns(table, roles, options)
    # A labels file may repeat any column, even one that is no feature.
    others = set(range(table.width)).difference([*columns, roles.id, roles.label, *roles.index])
    repeated = [
        k for k in filter(table.is_plain, sorted(others)) if _is_in_labels_file(table, k, context)
    ]
    declared = [*roles.named, *(table.find(name, "kinds") for name in options.kinds)]
    texts = [roles.id, roles.label, *candidates, *declared, *roles.kept, *repeated]
    reader = ColumnReader(table, columns, texts, [roles.image])
    cells = reader.whole(keep_blank=roles.id is None and not candidates and bool(roles.named))
    if roles.id is None:
        roles = replace(roles, id=ids_in_index(table, cells[candidates], bool(context.columns)))
    for k in roles.index:
        if k != roles.id:
            source.note(f"left out {table.title(k)}")
    ids = pd.Series(row_numbers(len(cells)), cells.index) if roles.id is None else cells[roles.id]
    if roles.id is not None:
        require_distinct(source, ids)
    frame = reader.frame(cells)
    # A kept column was read as text. If its file stores numbers, 7.125 must not be taken for 7125.
    kept = set(roles.kept).intersection(reader.numeric) if table.reader.is_typed else set()
    for name in table.unique_names(sorted(kept.difference(declared))):
        if frame[name].str.contains(".", regex=False).any():
            frame[name] = frame[name].replace("", "nan").astype(float)
    as_written = reader.frame(cells, find_files=False) if reader.folders else frame
    numeric = table.unique_names(reader.numeric)
    return Points(
        raw_table(table, roles, options, frame),
        pd.Index(ids),
        Content.of_table(as_written, numeric, as_typed(table, cells, repeated)),
        None if roles.label is None else GivenLabels(source, ids, cells[roles.label]),
        roles.used,
        as_typed(table, cells, roles.kept),
        None if roles.id is None else table.names[roles.id],
        bool(table.has_header),
        roles.aside,
    )


def _is_in_labels_file(table: Table, column: int, context: Context) -> bool:
    name = table.names[column]
    is_there = any(locate([*context.columns], prefix + name) for prefix in ("", "input_"))
    return bool(table.has_header and name and is_there)


def ids_in_index(table: Table, index: pd.DataFrame, has_labels_files: bool = False) -> int | None:
    """The first column of the index that names each row. A bare count of the rows goes last."""
    for k in sorted(index, key=lambda k: not table.names[k] and counts_rows(table.sample(k))):
        if (cells := index[k]).is_unique and (cells != "").all():
            table.source.note(f"took the ids from {table.title(k)}")
            return k
    if len(index.columns):
        name = table.names[index.columns[0]] or str(index.columns[0] + 1)
        problem = Message(
            f"{table.title(index.columns[0])} is an index, but does not name each row once. Name "
            "another column of ids with ",
            Message(Argument("id_column"), ", or number the rows from 0 with "),
            Argument("ignore", name),
        )
        if has_labels_files:  # their ids could mean the index or the row numbers
            raise table.source.error(problem)
        table.source.warn(problem)
    table.source.note(f"the ids are the rows, from 0 to {len(index) - 1}")
    return None
