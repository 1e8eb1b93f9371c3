"""Feature tables."""

from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd

from .._base.arguments import Floats
from .._base.messages import Argument, Message
from ..graph.matrices import Features
from .arrays import ARRAYS, read_array
from .cells import FEW_ROWS, Numbers, counts_rows
from .ids import require_distinct, row_numbers
from .input_file import InputFile
from .labels import Given
from .names import some, words
from .options import Columns, Context, RawOptions
from .raw import RawCells, RawTable, as_typed, titles
from .roles import Roles, open_points
from .tables.table import Table

CURE = Message(
    "Every feature must be a number: mend the cell, or if the column is no feature, name it with ",
    Argument("ignore"),
    ", ",
    Argument("id_column"),
    " or ",
    Argument("label_column"),
    ". For texts pass ",
    Argument("text_column"),
    ", for paths of images ",
    Argument("image_column"),
    ", and for categories, dates and gaps ",
    Argument("encoder", "table"),
    ".",
)


@dataclass
class FeatureTable:
    features: Features | RawTable
    ids: pd.Index
    names: list[str] | None = None  # of the features
    given: Given | None = None
    used: Columns = field(default_factory=Columns)  # the names that were given and are this file's
    kept: pd.DataFrame | None = None  # the columns to copy to the output
    id_name: str | None = None  # of the column that held the ids
    headed: bool = False


def read_features(
    source: InputFile, columns: Columns, context: Context | None = None
) -> FeatureTable:
    context = context or Context()
    if source.kind not in ARRAYS:
        return _read_table(*open_points(source, columns, context), context.raw)
    if columns.ignore:
        raise source.error("an array has no named columns. Leave out ", Argument("ignore"), ".")
    features = read_array(source)
    source.note(f"the ids are the rows, from 0 to {features.shape[0] - 1}")
    return FeatureTable(features, row_numbers(features.shape[0]))


def read_rows(
    table: Table, texts: list[int], features: list[int], keep_blank: bool = False
) -> tuple[pd.DataFrame, Floats]:
    """Some columns as text, and others as numbers, but for those of lists."""
    table.require(features, lists=True)
    plain = [k for k in features if k not in table.lists]
    numbers, names = Numbers(table.source, CURE), titles(table, plain)
    cells, blocks = [], []
    for piece in table.pieces(texts, plain, keep_blank):
        cells.append(piece[texts])
        blocks.append(numbers.read(piece[plain], names) if plain else np.empty((len(piece), 0)))
    if not any(map(len, cells)):
        raise table.source.error(
            "it has a header but no rows. If that row is data, pass ",
            table.source.option("header", False),
            ".",
        )
    return pd.concat(cells), np.concatenate(blocks)


def with_vectors(
    table: Table, columns: list[int], numbers: Floats, rows: pd.Index
) -> tuple[Floats, list[str]]:
    """The plain ``numbers`` with the columns of lists in their places, and a name for each."""
    if not table.lists.intersection(columns):
        return numbers, titles(table, columns)
    single = iter(numbers.T)
    blocks = [
        table.vectors(k, rows) if k in table.lists else next(single)[:, None] for k in columns
    ]
    names = [name for name, own in zip(titles(table, columns), blocks, strict=True) for _ in own.T]
    return np.hstack(blocks) if len(blocks) > 1 else blocks[0], names


def raw_columns(table: Table, roles: Roles, options: RawOptions) -> list[int]:
    """Those to encode. The summary names the others."""
    fields = [k for k in roles.features if options.others and table.is_plain(k)]
    if rest := [table.title(k) for k in roles.features if k not in fields]:
        cure = Message(" (see ", Argument("encoder", "table"), ")")
        table.source.note(
            f"left out {some(rest)}", ", as no plain values" if options.others else cure
        )
    return [*roles.named, *fields]


def raw_table(table: Table, roles: Roles, cells: pd.DataFrame, columns: list[int]) -> RawTable:
    frame, reader, names = (
        as_typed(table, cells, columns),
        RawCells(table.source),
        titles(table, range(table.width)),
    )
    for k in set(columns).difference(roles.texts):
        frame[names[k]] = (reader.paths if k == roles.image else reader.with_numbers)(
            frame[names[k]]
        )
    image = None if roles.image is None else names[roles.image]
    return RawTable(frame.reset_index(drop=True), tuple(names[k] for k in roles.texts), image)


def _read_table(table: Table, roles: Roles, options: RawOptions) -> FeatureTable:
    source = table.source
    if not (roles.features or roles.named):
        raise source.error(
            f"no column is left for features, of {table.listing}. See ",
            source.option("separator"),
            ".",
        )
    candidates = [k for k in roles.index if k not in table.lists] if roles.id is None else []
    raw = raw_columns(table, roles, options) if options.is_raw else []
    texts = [k for k in {roles.id, roles.label, *candidates, *raw, *roles.kept} if k is not None]
    numeric, unnamed = [] if options.is_raw else roles.features, roles.id is None and not candidates
    cells, numbers = read_rows(table, texts, numeric, keep_blank=bool(roles.named) and unnamed)
    if roles.id is None:
        roles = replace(roles, id=from_index(table, cells[candidates]))
    for k in roles.index:
        if k != roles.id:
            source.note(f"left out {table.title(k)}")
    ids = pd.Series(row_numbers(len(cells)), cells.index) if roles.id is None else cells[roles.id]
    if roles.id is not None:
        require_distinct(source, ids)
    given = None if roles.label is None else Given(source, ids, cells[roles.label])
    kept = as_typed(table, cells, roles.kept).reset_index(drop=True)
    rest = given, roles.used, kept, None if roles.id is None else table.names[roles.id]
    if options.is_raw:
        return FeatureTable(raw_table(table, roles, cells, raw), pd.Index(ids), None, *rest)
    features, names = with_vectors(table, numeric, numbers, cells.index)
    _warn_of_extras(source, features, names, cells.index[-1])
    return FeatureTable(features, pd.Index(ids), names, *rest, bool(table.headed))


def from_index(table: Table, index: pd.DataFrame) -> int | None:
    """The first column of the index that names each row. A bare count of the rows goes last."""
    for k in sorted(index, key=lambda k: not table.names[k] and counts_rows(table.sample(k))):
        if (cells := index[k]).is_unique and (cells != "").all():
            table.source.note(f"took the ids from {table.title(k)}")
            return k
    if len(index.columns):
        table.source.warn(
            f"{table.title(index.columns[0])} is an index, but does not name each row once, so the "
            "ids are the rows from 0. To use another column, pass ",
            Argument("id_column"),
            ".",
        )
    table.source.note(f"the ids are the rows, from 0 to {len(index) - 1}")
    return None


def _could_be_ids(column: Floats) -> bool:
    some = column[:1000]
    return some.size >= 2 * FEW_ROWS and not np.any(some % 1) and pd.Index(column).is_unique


def _warn_of_extras(source: InputFile, features: Floats, names: list[str], last_row: int) -> None:
    """A column of ids and a row of totals are numbers too, but they are not data."""
    if len(features) < FEW_ROWS:
        return
    counting = np.flatnonzero(np.all(np.diff(features[:FEW_ROWS], axis=0) == 1, axis=0))
    suspects = {
        k: "is named like an id" for k, name in enumerate(names[:FEW_ROWS]) if "id" in words(name)
    } | {k: "counts the rows" for k in counting if np.all(np.diff(features[:, k]) == 1)}
    if _could_be_ids(features[:, 0]):
        suspects.setdefault(0, "has another whole number in each row, as ids do")
    for k, reason in suspects.items():
        source.warn(
            f"column {names[k]!r} {reason}, and is used as a feature. If it is none, name it with ",
            Argument("id_column"),
            " or ",
            Argument("ignore"),
            ".",
        )
    last = features[-1]
    with np.errstate(over="ignore"):
        if last.any() and np.allclose(features[:-1].sum(axis=0), last, rtol=1e-3, atol=0):
            source.warn(
                "it is the sum of the rows above, and is used as a point. If it is a total, "
                "delete it.",
                row=last_row,
            )
