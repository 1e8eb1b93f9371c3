"""The rows that a saved model is to predict, a batch at a time. Columns go by their names."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import pandas as pd

from ..._base.messages import Argument
from ..ids import row_numbers
from ..input_file import InputFile
from ..names import locate
from ..options import Columns, Context, RawOptions
from ..tables.table import Table, stream_tables
from .arrays import ARRAYS, read_array
from .points import from_index
from .raw import ColumnReader, as_typed, titles
from .roles import Roles, assign, named

BATCH = 2**13  # rows


@dataclass(frozen=True)
class Needs:
    """What a model reads. With no ``columns`` it takes all that a table has, in their order."""

    columns: list[str] | None
    texts: tuple[str, ...] = ()  # those that must stay as they were typed: prose and categories
    prose: tuple[str, ...] = ()
    image: str | None = None
    id_column: str | None = None  # which held the ids when it was fitted


class Batch(NamedTuple):
    ids: pd.Index
    rows: Any  # a frame with the needed columns, or an array
    kept: pd.DataFrame | None = None


def batches(
    source: InputFile, needs: Needs, columns: Columns, keep: tuple[str, ...] | None
) -> Iterator[Batch]:
    count = 0
    for batch in (
        _array(source, needs) if source.kind in ARRAYS else _table(source, needs, columns, keep)
    ):
        for start in range(0, len(batch.ids), BATCH):
            some = slice(start, start + BATCH)
            yield Batch(*(None if own is None else own[some] for own in batch))
        count += len(batch.ids)
    if not count:
        raise source.error("it holds no rows. Check that it is the right file.")


def _array(source: InputFile, needs: Needs) -> Iterator[Batch]:
    if needs.texts:
        raise source.error(f"it is an array, but the model reads the columns {needs.columns}.")
    array = read_array(source)
    for start in range(0, array.shape[0], BATCH):
        rows = array[start : start + BATCH]
        yield Batch(row_numbers(rows.shape[0], start), rows)


def _table(
    source: InputFile, needs: Needs, columns: Columns, keep: tuple[str, ...] | None
) -> Iterator[Batch]:
    prose = [name for name in (*needs.prose, needs.image) if name is not None]
    context, count = Context(raw=RawOptions(keep=keep)), 0
    wanted = [*named(columns, context), *(needs.columns or [])[:20]]
    for table in stream_tables(source, wanted, prose):
        if table.headed is None and any(
            own and locate(table.head[0], own) for own in wanted if not (own or "").isdecimal()
        ):
            table.settle(True)
        roles = _roles(table, needs, columns, context)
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


def _roles(table: Table, needs: Needs, columns: Columns, context: Context) -> Roles:
    known = needs.id_column
    roles = assign(table, columns, replace(context, id_columns={known} if known else set()))
    if roles.id is not None:
        return roles
    # Only the first rows are known yet, so they decide whether an index holds the ids.
    index = pd.DataFrame({k: table.sample(k) for k in roles.index if k not in table.lists})
    return replace(roles, id=from_index(table, index)) if index.shape[1] else roles


def _find(table: Table, names: list[str]) -> list[int]:
    own = titles(table, range(table.width))
    exact = {name: k for k, name in enumerate(own)}
    places = [[exact[name]] if name in exact else locate(own, name) for name in names]
    if missing := [name for name, found in zip(names, places, strict=True) if len(found) != 1]:
        raise table.source.error(
            f"it lacks the columns {missing[:12]}, which the model reads, and has {table.listing}. "
            "Rename them, or see ",
            Argument("text_column"),
            ", ",
            Argument("image_column"),
            " and ",
            table.source.option("separator"),
            ".",
        )
    return [found[0] for found in places]
