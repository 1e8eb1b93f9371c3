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
from .exports import ANSWERS, exporting_tool, table_of_records
from .margins import LEADING_COLUMNS
from .table import HEAD, Reader

EXACT_INTEGERS = 2**53  # a double holds every integer below this exactly


class ArrowReader(Reader):
    is_typed = True

    def __init__(
        self, source: InputFile, table: pa.Table, index: Collection[int] = (), first_row: int = 1
    ) -> None:
        super().__init__(source)
        source.limit(rows=table.num_rows)
        if exporting_tool(table.column_names):
            table, index = table_of_records(source, table.to_pylist()), ()
        self.names, self.index = [name.strip() for name in table.column_names], list(index)
        answers = json.loads((table.schema.metadata or {}).get(ANSWERS, b"[]"))
        self.answers = [k for k, name in enumerate(self.names) if name in answers]
        self._columns, self._first_row = [_unwrapped(column) for column in table.columns], first_row
        for k, (field, column) in enumerate(zip(table.schema, self._columns, strict=True)):
            if pa.types.is_dictionary(field.type):
                self.categorical.add(k)
            elif _is_number(column.type) or pa.types.is_duration(column.type):
                self.numeric.add(k)
            if _is_nested(column.type):
                self.lists.add(k)
        self.vector_columns = {k for k in self.lists if _holds_numbers(self._columns[k].type)}
        # A table may be very wide, and only its leading columns can be an index.
        samples = [
            self._head(k, HEAD if k < LEADING_COLUMNS else 1) for k in range(len(self.names))
        ]
        self.head = [
            [cells[row] for cells in samples if row < len(cells)]
            for row in range(min(HEAD, table.num_rows))
        ]

    def _head(self, k: int, n_rows: int) -> list[str]:
        column = self._columns[k][:n_rows]
        if k in self.lists:
            return pc.if_else(column.is_valid(), "[...]", "").to_pylist()
        return arrow_texts(column).to_pylist()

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
        yield frame.set_axis(frame.index + self._first_row)

    def vectors(self, column: int, rows: pd.Index) -> Floats:
        """Lists of lists, as images are stored, are flattened."""

        def refuse(is_bad: Flags, problem: str) -> None:
            if is_bad.any():  # it has equally many entries for each row
                place = f"the cell in column {(self.names or [])[column]!r} "
                cure = ". Mend it, or if the column is no feature, name it with "
                row = rows[is_bad.argmax() * len(rows) // len(is_bad)]
                raise self.source.error(place, problem, cure, Argument("ignore"), row=row)

        cells = self._columns[column]
        cells = cells if len(rows) == len(cells) else cells.take(rows.to_numpy() - self._first_row)
        while _is_list(cells.type):
            lengths = pc.list_value_length(cells).fill_null(-1).to_numpy()
            is_uneven = (lengths != lengths[:1]) | (lengths <= 0)
            refuse(is_uneven, "is empty, or differs in length from the others")
            cells = _unwrapped(pc.list_flatten(cells))
        values = cells.to_numpy()
        values = values.astype(np.result_type(values, np.float32), copy=False)
        refuse(~np.isfinite(values), "holds a gap, or a number that is not finite")
        return values.reshape(len(rows), -1)


def arrow_texts(column: Any) -> pa.Array:
    """``as_text`` for an Arrow column of any type. Files and shards spell their ids by this."""
    is_chunked = isinstance(column, pa.ChunkedArray)
    column = _unwrapped(column if is_chunked else pa.chunked_array([column]))
    if pa.types.is_integer(column.type) or _is_text(column.type):
        texts = column.cast(pa.large_string()).fill_null("")
        return pc.utf8_trim_whitespace(texts).combine_chunks()
    if pa.types.is_floating(column.type):
        # pandas stores integer ids as floats if one is missing. The cast fails on true fractions.
        with suppress(pa.ArrowInvalid):
            numbers = pa.array(column.to_numpy().astype(np.float64), from_pandas=True)
            if (pc.max(pc.abs(numbers)).as_py() or 0) < EXACT_INTEGERS:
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


def _holds_numbers(kind: pa.DataType) -> bool:
    while _is_list(kind):
        kind = getattr(kind.value_type, "storage_type", kind.value_type)
    return _is_number(kind)


def _is_list(kind: pa.DataType) -> bool:
    types = pa.types
    return types.is_list(kind) or types.is_large_list(kind) or types.is_fixed_size_list(kind)


def _unwrapped(column: pa.ChunkedArray) -> pa.ChunkedArray:
    """The column in a plain type: categories become their values, and tensors become lists."""
    kind = column.type
    if pa.types.is_dictionary(kind):
        return _unwrapped(column.cast(kind.value_type))
    if pa.types.is_string_view(kind):
        return column.cast(pa.large_string())
    if isinstance(kind, pa.BaseExtensionType) and pa.types.is_nested(kind.storage_type):
        return pa.chunked_array([chunk.storage for chunk in column.chunks], kind.storage_type)
    return column
