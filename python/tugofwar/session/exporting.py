"""A session's labelled rows with their content, for the next tool."""

from contextlib import suppress
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from .._base import arguments
from .._base.atomic import permissions_of
from ..features.tables.numbers import Numbers
from ..features.tables.vectors import Vectors
from ..io import output
from ..io.targets import check_targets
from .open_session import OpenSession

SUFFIXES = (*output.TABLES, ".jsonl")
TYPED = (".parquet", ".jsonl")  # These keep numbers as numbers, and several labels as a list.
DIGITS = 3  # of a chance


def export(session: OpenSession, path: Path, min_confidence: float) -> int:
    """Returns the number of rows."""
    inputs = session.sources.all_inputs(session.file.path)
    check_targets([(path, SUFFIXES)], [session.file.path, *inputs])
    table = labeled_rows(session, path.suffix, min_confidence)
    output.write_table(table, path, permissions_of([session.file.path]))
    return len(table)


def labeled_rows(session: OpenSession, suffix: str, min_confidence: float) -> pd.DataFrame:
    if not 0 <= arguments.number("min_confidence", min_confidence) <= 1:
        raise arguments.refusal("min_confidence", min_confidence, "from 0 to 1")
    table = session.table()
    is_kept = (table.status != "unreachable") & (table.confidence >= min_confidence)
    if min_confidence == 1:  # A guess is never certain, whatever its confidence is rounded to.
        is_kept = table.status == "given"
    return with_content(session, table, suffix)[is_kept].reset_index(drop=True)


def with_content(session: OpenSession, table: pd.DataFrame, suffix: str) -> pd.DataFrame:
    """The session's table and its fields, in the types that a file of that kind can hold."""
    is_typed, fields = suffix.lower() in TYPED, session.fields
    table = table.round({name: DIGITS for name in table.columns[2:] if name != "status"})
    ids, labels = session.ids.tolist(), table.label.tolist()
    if not (is_typed and session.ids.dtype != object):
        table["id"] = as_texts(ids)
    table["label"] = _typed_labels(labels) if is_typed else as_texts(labels, session.mark)
    if not fields.num_columns:
        return table
    numeric = session.data.intake.recipe.columns_of(Numbers, Vectors) if is_typed else []
    content = fields.to_pandas()
    for name in set(map(str, numeric)).intersection(content):
        content[name] = _as_numbers(fields[name])
    return output.beside(table, content.rename(columns={"": "text"}))


def as_texts(values: list[Any], mark: str | None = None) -> pd.Series:
    """With a ``mark``, each value lists labels. The mark alone says that none applies."""

    def text(value: Any) -> str:
        if mark and value is not None:
            return mark.join(map(str, value)) or mark
        return "" if value is None else str(value)

    return pd.Series(list(map(text, values)), dtype=str)


def _typed_labels(labels: list[Any]) -> pd.Series:
    """Classes are integers only if all of them are."""
    kinds = {
        type(one) for label in labels for one in (label if isinstance(label, list) else [label])
    }

    def typed(label: Any) -> Any:
        if isinstance(label, list):
            return list(map(typed, label))
        return label if label is None or len(kinds - {type(None)}) == 1 else str(label)

    return pd.Series(list(map(typed, labels)), dtype=object)


def _as_numbers(cells: Any) -> Any:
    """A column that holds anything but plain numbers and gaps stays as it was written."""
    filled = pc.if_else(pc.equal(cells, ""), None, cells)
    for kind, dtype in (pa.int64(), "Int64"), (pa.float64(), "float64"):
        with suppress(pa.ArrowInvalid):
            return pd.array(filled.cast(kind).to_pylist(), dtype)
    return cells.to_pandas()
