"""A table with typed columns, as pyarrow reads it from Parquet or JSON Lines."""

import json
from collections.abc import Collection, Iterator
from contextlib import suppress
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from ..._base.arguments import Flags, Floats
from ..._base.messages import Argument
from ...features.cells import as_text
from ..input_file import InputFile
from .exports import ANSWERS, flatten_export, is_nested_export
from .reader import HEAD, Reader


class ArrowReader(Reader):
    def __init__(
        self, source: InputFile, table: pa.Table, index: Collection[int] = (), first: int = 1
    ) -> None:
        """``first`` is the number of its first row in the file."""
        super().__init__(source)
        self._first = first
        if is_nested_export(table.column_names):
            table, index = flatten_export(source, table.to_pylist()), ()
        self.answers = json.loads((table.schema.metadata or {}).get(ANSWERS, b"[]"))
        self.categorical = {k for k, c in enumerate(table.schema) if pa.types.is_dictionary(c.type)}
        self.names, self.index = [name.strip() for name in table.column_names], list(index)
        self._columns = [_unwrapped(column) for column in table.columns]
        self.lists = {k for k, c in enumerate(self._columns) if _is_nested(c.type)}
        # A table may be very wide, and only its leading columns can be an index.
        samples = [self._head(k, HEAD if k < 16 else 1) for k in range(len(self._columns))]
        self.head = [
            [cells[row] for cells in samples if row < len(cells)]
            for row in range(min(HEAD, table.num_rows))
        ]

    def _head(self, k: int, n_rows: int) -> list[str]:
        column = self._columns[k][:n_rows]
        texts = (
            pc.if_else(column.is_valid(), "[...]", "") if k in self.lists else arrow_texts(column)
        )
        return texts.to_pylist()

    def is_numeric(self, column: int) -> bool:
        kind = self._columns[column].type
        return column not in self.categorical and (_is_number(kind) or pa.types.is_duration(kind))

    def pieces(
        self, skip_first: bool, texts: Collection[int], numbers: Collection[int]
    ) -> Iterator[pd.DataFrame]:
        columns, texts, numbers = {}, set(texts), set(numbers)
        with self.source.parsing("a table of plain values"):
            for k, column in enumerate(self._columns):
                if k in numbers and _is_number(column.type):
                    columns[k] = column.to_numpy()
                elif k in numbers and pa.types.is_duration(column.type):
                    columns[k] = column.to_pandas().dt.total_seconds().to_numpy()
                elif k in texts or k in numbers:
                    columns[k] = arrow_texts(column).to_pandas()
                else:
                    columns[k] = np.where(column.is_valid(), np.float32(1), np.float32("nan"))
        frame = pd.DataFrame(columns, copy=False)
        yield frame.set_axis(frame.index + self._first)

    def spelled_out(self, piece: pd.DataFrame) -> Flags:
        return np.ones(len(piece), bool)

    def last_row(self, piece: pd.DataFrame, filled: Flags) -> int:
        return piece.index[-1]

    def holds_vectors(self, column: int) -> bool:
        kind = self._columns[column].type
        while _is_list(kind):
            kind = getattr(kind.value_type, "storage_type", kind.value_type)
        return column in self.lists and _is_number(kind)

    def vectors(self, column: int, rows: pd.Index) -> Floats:
        """Lists of lists, as images are stored, are flattened."""
        cells = self._columns[column]
        cells = cells if len(rows) == len(cells) else cells.take(rows.to_numpy() - self._first)
        problem = None
        while problem is None and _is_list(cells.type):
            lengths = pc.list_value_length(cells).fill_null(-1).to_numpy()
            if (odd := (lengths != lengths[:1]) | (lengths <= 0)).any():
                problem = "is empty, or differs in length from the others", odd
            cells = _unwrapped(pc.list_flatten(cells))
        if problem is None and not _is_number(cells.type):
            problem = "is no list of numbers", np.ones(len(rows), bool)
        if problem is None:
            values = cells.to_numpy()
            values = values.astype(np.result_type(values, np.float32), copy=False)
            if not (odd := ~np.isfinite(values)).any():
                return values.reshape(len(rows), -1)
            problem = "holds a gap, or a number that is not finite", odd
        text, odd = problem
        raise self.source.error(
            f"the cell in column {(self.names or [])[column]!r} {text}. Mend it, or if the column "
            "is no feature, name it with ",
            Argument("ignore"),
            ".",
            row=rows[odd.argmax() * len(rows) // len(odd)],
        )


def arrow_texts(column: Any) -> pa.Array:
    """``as_text`` for an Arrow column of any type. Files and shards spell their ids by this."""
    column = _unwrapped(
        column if isinstance(column, pa.ChunkedArray) else pa.chunked_array([column])
    )
    if pa.types.is_integer(column.type) or _is_text(column.type):
        return pc.utf8_trim_whitespace(
            column.cast(pa.large_string()).fill_null("")
        ).combine_chunks()
    if pa.types.is_floating(column.type):
        with suppress(pa.ArrowInvalid):  # unless all are whole, as ids beside a gap are
            numbers = pa.array(column.to_numpy().astype(np.float64), from_pandas=True)
            if (pc.max(pc.abs(numbers)).as_py() or 0) < 2**53:
                return arrow_texts(numbers.cast(pa.int64()))
    values = column.to_pylist()
    return pa.array(map(as_text, values), pa.large_string(), size=len(values))


def _is_text(kind: pa.DataType) -> bool:
    return kind in (pa.string(), pa.large_string())


def _is_nested(kind: pa.DataType) -> bool:
    """Lists of words, such as tags or labels, count as text."""
    holds_words = _is_list(kind) and (_is_text(kind.value_type) or kind.value_type == pa.null())
    return pa.types.is_nested(kind) and not holds_words


def _is_number(kind: pa.DataType) -> bool:
    return pa.types.is_integer(kind) or pa.types.is_floating(kind) or pa.types.is_boolean(kind)


def _is_list(kind: pa.DataType) -> bool:
    types = pa.types
    return types.is_list(kind) or types.is_large_list(kind) or types.is_fixed_size_list(kind)


def _unwrapped(column: pa.ChunkedArray) -> pa.ChunkedArray:
    """The values of categories, and the lists that hold a tensor."""
    kind = column.type
    if pa.types.is_dictionary(kind):
        return _unwrapped(column.cast(kind.value_type))
    if pa.types.is_string_view(kind):
        return column.cast(pa.large_string())
    if isinstance(kind, pa.BaseExtensionType) and pa.types.is_nested(kind.storage_type):
        return pa.chunked_array([chunk.storage for chunk in column.chunks], kind.storage_type)
    return column
