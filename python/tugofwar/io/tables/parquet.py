"""Tables in Parquet files, with the index that pandas keeps in their metadata."""

from collections.abc import Generator, Iterator
from typing import Any

import numpy as np
import pyarrow as pa

from ..input_file import InputFile
from .arrow import ArrowReader

KIND = "a Parquet file"
# The most rows, bytes and cells in one part of a stream, and the fewest rows. All are judgements.
STREAMED, STREAMED_BYTES, STREAMED_CELLS, MIN_STREAMED = 2**13, 2**23, 2**23, 64
BUFFER_BYTES = 2**20  # a judgement. With no buffer, pyarrow reads whole groups of rows.


def read_parquet(source: InputFile) -> ArrowReader:
    import pyarrow.parquet  # slow to import

    with source.parsing(KIND), pyarrow.parquet.ParquetFile(source.path) as file:
        n_rows = file.metadata.num_rows
        source.limit(rows=n_rows, cells=n_rows * file.metadata.num_columns)
        source.limit_bytes(_unpacked_size(file.metadata))
        table = file.read()
        table.validate(full=True)
        if table.num_columns and table.num_rows != n_rows:
            raise ValueError(f"it claims {n_rows:,} rows, and has {table.num_rows:,}")
        return ArrowReader(source, *_with_index(table, 0, len(table)))


def stream_parquet(source: InputFile) -> Generator[ArrowReader, None, None]:
    for start, table, index in stream_arrow(source):
        with source.parsing(KIND):
            reader = ArrowReader(source, table, index, first_row=start + 1)
        yield reader


def stream_arrow(
    source: InputFile, names: list[str] | None = None
) -> Iterator[tuple[int, pa.Table, list[int]]]:
    """Each part, after the number of rows before it, and with the columns of its index."""
    import pyarrow.parquet

    options = {"pre_buffer": False, "buffer_size": BUFFER_BYTES}
    with source.parsing(KIND), pyarrow.parquet.ParquetFile(source.path, **options) as file:
        start, n_rows, schema = 0, file.metadata.num_rows, file.schema_arrow
        part_rows, columns = min(STREAMED, STREAMED_CELLS // (len(file.schema) or 1)), None
        if names is None:
            fitting_rows = STREAMED_BYTES * n_rows // max(_unpacked_size(file.metadata), 1)
            part_rows = min(part_rows, max(fitting_rows, MIN_STREAMED))
        else:
            columns = [name for name in schema.names if name.strip() in names] or schema.names[:1]
        for batch in file.iter_batches(max(part_rows, 1), columns=columns, use_threads=False):
            table = pa.Table.from_batches([batch]).replace_schema_metadata(schema.metadata)
            table.validate(full=True)
            table, index = _with_index(table, start, n_rows)
            yield start, table.rename_columns([name.strip() for name in table.column_names]), index
            start += len(table)
        if start != n_rows:
            raise ValueError(f"it claims {n_rows:,} rows, and has {start:,}")


def _unpacked_size(metadata: Any) -> int:
    # The metadata of single columns is left alone: pyarrow aborts the process if that is damaged.
    return sum(metadata.row_group(k).total_byte_size for k in range(metadata.num_row_groups))


def _with_index(table: pa.Table, start: int, total: int) -> tuple[pa.Table, list[int]]:
    """pandas stores an index as columns, or only its ends and step if it is a range.

    The table holds the rows from ``start`` on, of a ``total``.
    """
    index = []
    for level in (table.schema.pandas_metadata or {}).get("index_columns", []):
        if isinstance(level, str):
            index += table.schema.get_all_field_indices(level)
            continue
        name, rows = level["name"], range(level["start"], level["stop"], level["step"])
        # A library that filters the rows, or copies the index, may leave the metadata as it was.
        stale = len(rows) != total or name in table.column_names
        if not stale and (name is not None or rows != range(total)):
            rows = rows[start : start + len(table)]
            index.append(table.num_columns)
            values = pa.array(np.arange(rows.start, rows.stop, rows.step))
            table = table.append_column("" if name is None else str(name), values)
    return table, index
