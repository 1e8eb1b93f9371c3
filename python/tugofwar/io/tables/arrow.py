"""A table with typed columns, as pyarrow reads it from Parquet or JSON Lines."""

from collections.abc import Collection, Iterator
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from ..._base.arguments import Flags, Floats
from ..._base.messages import Argument
from ..cells import as_text
from ..input_file import InputFile
from .reader import HEAD, Reader


class ArrowReader(Reader):
    def __init__(
        self, source: InputFile, table: pa.Table, index: Collection[int] = (), first: int = 1
    ) -> None:
        """``first`` is the number of its first row in the file."""
        super().__init__(source)
        self._first = first
        self.names, self.index = [name.strip() for name in table.column_names], list(index)
        self._columns = [_unwrapped(column) for column in table.columns]
        self.lists = {k for k, c in enumerate(self._columns) if pa.types.is_nested(c.type)}
        # A table may be very wide, and only its leading columns can be an index.
        samples = [self._text(k, HEAD if k < 16 else 1) for k in range(len(self._columns))]
        self.head = [
            [cells[row] for cells in samples if row < len(cells)]
            for row in range(min(HEAD, table.num_rows))
        ]

    def _text(self, k: int, n_rows: int | None = None) -> Any:
        column = self._columns[k][:n_rows]
        kind = column.type
        if k in self.lists:
            column = pc.if_else(column.is_valid(), "[...]", "")
        elif not (pa.types.is_integer(kind) or kind in (pa.string(), pa.large_string())):
            values = column.to_pylist()
            column = pa.array(map(_as_text, values), pa.large_string(), size=len(values))
        text = column.cast(pa.large_string()).fill_null("")
        return text.to_pandas() if n_rows is None else text.to_pylist()

    def pieces(
        self, skip_first: bool, texts: Collection[int], numbers: Collection[int]
    ) -> Iterator[pd.DataFrame]:
        columns, texts, numbers = {}, set(texts), set(numbers)
        with self.source.parsing("a table of plain values"):
            for k, column in enumerate(self._columns):
                if k in numbers and _is_number(column.type):
                    columns[k] = column.to_numpy()
                elif k in texts or k in numbers:
                    columns[k] = self._text(k)
                else:
                    columns[k] = np.where(column.is_valid(), np.float32(1), np.float32("nan"))
        frame = pd.DataFrame(columns, copy=False)
        yield frame.set_axis(frame.index + self._first)

    def spelled_out(self, piece: pd.DataFrame) -> Flags:
        return np.ones(len(piece), bool)

    def last_row(self, piece: pd.DataFrame, filled: Flags) -> int:
        return piece.index[-1]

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


def _as_text(value: Any) -> str:
    return value.decode(errors="backslashreplace") if isinstance(value, bytes) else as_text(value)


def _is_number(kind: pa.DataType) -> bool:
    return pa.types.is_integer(kind) or pa.types.is_floating(kind) or pa.types.is_boolean(kind)


def _is_list(kind: pa.DataType) -> bool:
    types = pa.types
    return types.is_list(kind) or types.is_large_list(kind) or types.is_fixed_size_list(kind)


def _unwrapped(column: pa.ChunkedArray) -> pa.ChunkedArray:
    """The values of categories, and the lists that hold a tensor."""
    kind = column.type
    if pa.types.is_dictionary(kind):
        return column.cast(kind.value_type)
    if isinstance(kind, pa.BaseExtensionType) and pa.types.is_nested(kind.storage_type):
        return pa.chunked_array([chunk.storage for chunk in column.chunks], kind.storage_type)
    return column
