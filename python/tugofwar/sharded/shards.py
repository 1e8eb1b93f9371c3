"""The Parquet files of a folder."""

import hashlib
import os
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet

from ..io.folders import parquet_files
from ..io.input_file import InputFile
from ..io.tables.parquet import KIND, stream_arrow

ENDS = 2**16  # bytes at each end of a file, which hold the statistics of its columns
WIDE = 200  # columns, from which none is looked at for being empty


@dataclass(frozen=True)
class Shard:
    path: Path  # absolute, since a worker has another working folder
    name: str  # within its folder
    number: int
    first: int  # the position of its first row among all
    n_rows: int
    mark: str  # a digest of its ends, which is quick to check and the same on every machine
    modified: int  # in nanoseconds. An edit in the middle of the file changes only this.

    @property
    def source(self) -> InputFile:
        source = InputFile(self.path, suffix=".parquet")
        if (_mark(self.path), self.path.stat().st_mtime_ns) != (self.mark, self.modified):
            raise source.error(
                "it has changed during the run, or on a worker is another file. Keep the shards "
                "as they are, on a file system that every worker has."
            )
        return source

    def digest(self) -> str:
        """Of all its bytes."""
        with self.source.path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()[:24]

    def tables(self, names: list[str] | None = None) -> Iterator[tuple[int, pa.Table]]:
        """A few rows at a time, each after the position of the first. An index may come too."""
        for start, table, _ in stream_arrow(self.source, names):
            yield self.first + start, table


def list_shards(folder: Path) -> list[Shard]:
    """Those that have rows, with the numbers in their names in rising order."""
    shards, first, usual = list[Shard](), 0, None
    for path in sorted(parquet_files(folder), key=lambda own: _natural(own.as_posix())):
        source = InputFile(path)
        with source.parsing(KIND), pyarrow.parquet.ParquetFile(path) as file:
            n_rows, kinds = (
                file.metadata.num_rows,
                {f.name: _kind(f.type) for f in file.schema_arrow},
            )
            # pandas writes a column of nothing but gaps as floats, whatever it holds elsewhere.
            for name in [name for name, kind in kinds.items() if kind == "numbers" and n_rows]:
                kinds[name] = None if _is_empty(file, name) else "numbers"
        if not n_rows:
            continue
        usual = _agreed(source, kinds, usual, shards)
        name, place = path.relative_to(folder).as_posix(), Path(os.path.abspath(path))
        shards.append(
            Shard(place, name, len(shards), first, n_rows, _mark(path), path.stat().st_mtime_ns)
        )
        first += n_rows
    if not shards:
        raise ValueError(f"{folder}: its Parquet files hold no rows. Check the path.")
    return shards


def _is_empty(file: Any, name: str) -> bool:
    """Whether a column of floats has only gaps. Its first rows nearly always tell."""
    if not pa.types.is_floating(file.schema_arrow.field(name).type) or len(file.schema) > WIDE:
        return False
    batches = file.iter_batches(1024, columns=[name])
    return all(pc.all(batch[name].is_null(nan_is_null=True)).as_py() for batch in batches)


def _natural(name: str) -> list[tuple[int, str]]:
    return [(int(own) if own.isdecimal() else -1, own) for own in re.split(r"(\d+)", name)]


def _kind(kind: pa.DataType) -> str | None:
    """Without what a writer varies from shard to shard. None is a column with nothing in it."""
    if pa.types.is_dictionary(kind):
        return _kind(kind.value_type)
    if pa.types.is_integer(kind) or pa.types.is_floating(kind):
        return "numbers"
    if pa.types.is_timestamp(kind) or pa.types.is_duration(kind) or pa.types.is_decimal(kind):
        return str(kind).partition("[")[0].partition("(")[0]  # in any unit or precision
    if hasattr(kind, "value_type"):
        return f"lists of {_kind(kind.value_type)}"
    return (
        None if pa.types.is_null(kind) else str(kind).removeprefix("large_").removesuffix("_view")
    )


def _agreed(
    source: InputFile,
    own: dict[str, str | None],
    usual: dict[str, str | None] | None,
    earlier: list[Shard],
) -> dict[str, str | None]:
    if usual is None:
        return own
    cure = f"unlike {earlier[0].name}. Give every shard the same columns, or move it away."
    if own.keys() != usual.keys():
        lacks, has = sorted(usual.keys() - own.keys()), sorted(own.keys() - usual.keys())
        difference = f"lacks the columns {lacks[:8]}" if lacks else f"has the columns {has[:8]}"
        raise source.error(f"it has another schema: it {difference}, {cure}")
    for name, kind in own.items():
        if None not in (kind, usual[name]) and kind != usual[name]:
            raise source.error(f"it has another schema: {name!r} holds {kind}, {cure}")
    return {name: kind or own[name] for name, kind in usual.items()}


def _mark(path: Path) -> str:
    """The end holds each column's size, least and most. Reading all would take a pass."""
    with path.open("rb") as file:
        head, size = file.read(ENDS), file.seek(0, os.SEEK_END)
        file.seek(max(size - ENDS, 0))
        return hashlib.sha256(head + file.read() + str(size).encode()).hexdigest()[:24]
