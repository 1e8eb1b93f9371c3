"""Tables in Parquet files, with the index that pandas keeps in their metadata."""

from collections.abc import Generator, Iterator

import numpy as np
import pyarrow as pa

from ..input_file import InputFile
from .arrow import ArrowReader

KIND = "a Parquet file"
STREAMED, STREAMED_BYTES = 2**13, 2**23  # in a part, at most


def read_parquet(source: InputFile) -> ArrowReader:
    import pyarrow.parquet  # slow to import

    with source.parsing(KIND), pyarrow.parquet.ParquetFile(source.path) as file:
        about = file.metadata
        source.limit(rows=about.num_rows, cells=about.num_rows * about.num_columns)
        # The metadata of a column is left alone: pyarrow aborts the process if that is damaged.
        groups = (about.row_group(group) for group in range(about.num_row_groups))
        source.limit_bytes(sum(group.total_byte_size for group in groups))
        table = file.read()
        table.validate(full=True)
        if table.num_columns and table.num_rows != about.num_rows:
            raise ValueError(f"it claims {about.num_rows:,} rows, and has {table.num_rows:,}")
        return ArrowReader(source, *_with_index(table, 0, len(table)))


def stream_parquet(source: InputFile) -> Generator[ArrowReader, None, None]:
    for start, table, index in stream_arrow(source):
        with source.parsing(KIND):
            reader = ArrowReader(source, table, index, first=start + 1)
        yield reader


def stream_arrow(
    source: InputFile, names: list[str] | None = None
) -> Iterator[tuple[int, pa.Table, list[int]]]:
    """Each part with the number of rows before it, and the columns of its index."""
    import pyarrow.parquet

    options = {"pre_buffer": False, "buffer_size": 2**20}  # or it reads whole groups of rows
    with source.parsing(KIND), pyarrow.parquet.ParquetFile(source.path, **options) as file:
        start, about, schema = 0, file.metadata, file.schema_arrow
        size = sum(about.row_group(own).total_byte_size for own in range(about.num_row_groups))
        rows = min(STREAMED, 2**23 // (len(file.schema) or 1))
        columns = None
        if names is None:
            rows = min(rows, max(STREAMED_BYTES * about.num_rows // max(size, 1), 64))
        else:
            columns = [own for own in schema.names if own.strip() in names] or schema.names[:1]
        for batch in file.iter_batches(max(rows, 1), columns=columns, use_threads=False):
            table = pa.Table.from_batches([batch]).replace_schema_metadata(schema.metadata)
            table.validate(full=True)
            table, index = _with_index(table, start, about.num_rows)
            yield start, table.rename_columns([own.strip() for own in table.column_names]), index
            start += len(table)
        if start != about.num_rows:
            raise ValueError(f"it claims {about.num_rows:,} rows, and has {start:,}")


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
