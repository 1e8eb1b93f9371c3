"""The rows that a saved model is to predict, a batch at a time. Columns go by their names."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import pandas as pd

from ..ids import row_numbers
from ..input_file import InputFile, listed
from ..names import MAX_LISTED, holds_name, locate
from ..options import Columns, Context, RawOptions
from ..tables.formats import stream_tables
from ..tables.table import Table
from . import h5ad
from .arrays import ARRAYS, read_array
from .points import ids_in_index
from .raw import ColumnReader, as_typed
from .roles import Roles, assign, given_names

BATCH = 2**13  # a judgement of how many rows to predict at a time
HEADER_NAMES = (
    20  # a judgement: so many of the names that a model knows are enough to find a header
)


@dataclass(frozen=True)
class ModelColumns:
    """What a model reads. With no ``columns`` it takes all that a table has, in their order."""

    columns: list[str] | None
    texts: tuple[str, ...] = ()  # the columns that must stay as they were typed, such as categories
    prose: tuple[str, ...] = ()  # those of them that hold free text
    image: str | None = None
    id_column: str | None = None  # the column that held the ids when the model was fitted
    optional: tuple[str, ...] = ()  # columns that join the kept ones, if the file has them


class Batch(NamedTuple):
    ids: pd.Index
    rows: Any  # a frame with the needed columns, or an array
    kept: pd.DataFrame | None = None


def batches(
    source: InputFile, needs: ModelColumns, columns: Columns, keep: tuple[str, ...] | None
) -> Iterator[Batch]:
    if source.kind in ARRAYS:
        pieces = _array(source, needs)
    elif source.kind == h5ad.SUFFIX:
        pieces = _annotated(source, needs, columns, keep)
    else:
        pieces = _table(source, needs, columns, keep)
    is_empty = True
    for ids, rows, kept in pieces:
        for start in range(0, len(ids), BATCH):
            part, is_empty = slice(start, start + BATCH), False
            yield Batch(ids[part], rows[part], None if kept is None else kept[part])
    if is_empty:
        raise source.holds_no("rows")


def _array(source: InputFile, needs: ModelColumns) -> Iterator[Batch]:
    if needs.texts:
        raise source.error(f"it is an array, but the model reads the columns {needs.columns}.")
    array = read_array(source)
    for start in range(0, array.shape[0], BATCH):
        rows = array[start : start + BATCH]
        yield Batch(row_numbers(rows.shape[0], start), rows)


def _annotated(
    source: InputFile, needs: ModelColumns, columns: Columns, keep: tuple[str, ...] | None
) -> Iterator[Batch]:
    if needs.texts:
        raise source.error(f"its X is an array, but the model reads the columns {needs.columns}.")
    if (rows := h5ad.AnnotatedRows.read(source)).features is None:
        raise source.holds_no("rows in X")
    id_column = columns.id_column or (needs.id_column if needs.id_column in rows.names else None)
    if keep != () and (aside := [name for name in needs.optional if name in rows.names]):
        keep = (*(keep or ()), *aside)
    yield Batch(pd.Index(rows.ids(id_column)), rows.features, rows.kept(keep, id_column))


def _table(
    source: InputFile, needs: ModelColumns, columns: Columns, keep: tuple[str, ...] | None
) -> Iterator[Batch]:
    prose = [name for name in (*needs.prose, needs.image) if name is not None]
    context, count = Context(raw=RawOptions(keep=keep)), 0
    names = [*given_names(columns, context), *(needs.columns or [])[:HEADER_NAMES]]
    for table in stream_tables(source, names, prose):
        if table.has_header is None and holds_name(table.head[0], names):
            table.set_header(True)
        aside = tuple(name for name in needs.optional if locate(table.names, name))
        roles = _roles(table, needs, columns, Context(raw=RawOptions(keep=keep, aside=aside)))
        # Later parts of the file have the ids where the first had them, and need no notes.
        if roles.id is not None and table.names[roles.id]:
            columns = replace(columns, id_column=table.names[roles.id])
        places = roles.features if needs.columns is None else _find(table, needs.columns)
        by_name = dict(zip(needs.columns or [], places, strict=False))
        texts = [roles.id, *roles.kept, *(by_name[name] for name in needs.texts)]
        reader = ColumnReader(table, places, texts, [by_name.get(needs.image or "")])
        for cells in filter(len, reader.pieces(keep_blank=bool(prose) and roles.id is None)):
            rows = reader.frame(cells)
            ids = row_numbers(len(cells), count) if roles.id is None else pd.Index(cells[roles.id])
            yield Batch(ids, rows, as_typed(table, cells, roles.kept))
            count += len(cells)


def _roles(table: Table, needs: ModelColumns, columns: Columns, context: Context) -> Roles:
    id_columns = {needs.id_column} if needs.id_column else set()
    roles = assign(table, columns, replace(context, id_columns=id_columns))
    if roles.id is not None:
        return roles
    # Only the first rows are known yet, so they decide whether an index holds the ids.
    index = pd.DataFrame({k: table.sample(k) for k in roles.index if k not in table.lists})
    return replace(roles, id=ids_in_index(table, index)) if index.shape[1] else roles


def _find(table: Table, names: list[str]) -> list[int]:
    present = table.unique_names(range(table.width))
    exact = {name: k for k, name in enumerate(present)}
    matches = {name: [exact[name]] if name in exact else locate(present, name) for name in names}
    if missing := [name for name, places in matches.items() if len(places) != 1]:
        unused = [name for k, name in enumerate(present) if [k] not in matches.values()]
        raise table.source.error(
            f"it lacks the columns {missing[:MAX_LISTED]}, which the model reads, and has "
            f"{unused[:MAX_LISTED]} beside those that it reads. Rename them, or see ",
            listed("and", "text_column", "image_column", table.source.option("separator")),
        )
    return [matches[name][0] for name in names]
