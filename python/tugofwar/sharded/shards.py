"""The Parquet files of a folder."""

import hashlib
import os
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet

from ..io.folders import parquet_files
from ..io.input_file import InputFile
from ..io.tables.parquet import KIND, stream_arrow

ENDS = 2**16  # bytes at each end of a file, which stand for all of it


@dataclass(frozen=True)
class Shard:
    path: Path  # absolute, since a worker has another working folder
    name: str  # within its folder
    number: int
    first: int  # the position of its first row among all
    n_rows: int
    mark: str  # changes with its contents

    @property
    def source(self) -> InputFile:
        source = InputFile(self.path)
        if _mark(self.path) != self.mark:
            raise source.error(
                "it has changed during the run, or on a worker is another file. Keep the shards "
                "as they are, on a file system that every worker has."
            )
        return source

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
            n_rows, schema = file.metadata.num_rows, file.schema_arrow
        if not n_rows:
            continue
        usual = _agreed(source, {own.name: _kind(own.type) for own in schema}, usual, shards)
        name, place = path.relative_to(folder).as_posix(), Path(os.path.abspath(path))
        shards.append(Shard(place, name, len(shards), first, n_rows, _mark(path)))
        first += n_rows
    if not shards:
        raise ValueError(f"{folder}: its Parquet files hold no rows. Check the path.")
    return shards


def _natural(name: str) -> list[tuple[int, str]]:
    return [(int(own) if own.isdecimal() else -1, own) for own in re.split(r"(\d+)", name)]


def _kind(kind: pa.DataType) -> str | None:
    """Without what a writer varies from shard to shard. None is a column with nothing in it."""
    if pa.types.is_dictionary(kind):
        return _kind(kind.value_type)
    if pa.types.is_integer(kind) or pa.types.is_floating(kind):
        return "numbers"
    if hasattr(kind, "value_type"):
        return f"lists of {_kind(kind.value_type)}"
    return None if pa.types.is_null(kind) else str(kind).removeprefix("large_")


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
