"""What a run reads: the Parquet files of a folder, and the labels for their rows."""

import hashlib
import os
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet

from ..io.folders import parquet_files
from ..io.ids import NodeIds, as_integers
from ..io.input_file import InputFile
from ..io.labels.labels_file import GivenLabels
from ..io.options import Columns
from ..io.output import unescape
from ..io.tables.parquet import KIND, stream_arrow
from ..jobs.data import Data, labels_files
from ..jobs.settings import LabelJob
from ..storage.runs import END_BYTES

DIGEST_LENGTH = 24  # The hexadecimal digits of a shard's digests in the record of a run.
N_EXAMPLE_IDS = 3  # The error for an unknown id shows this many of the data's ids.
# Judgements: wider files are not searched for empty columns, and the rows to look at in one go.
MAX_COLUMNS, PEEK_ROWS = 200, 1024

Schema = dict[str, str | None]  # The kind of each column, or None if it holds nothing.


@dataclass(frozen=True)
class Shard:
    path: Path  # absolute, since a worker has another working folder
    name: str  # within its folder
    number: int
    first: int  # the position of its first row among all
    n_rows: int
    mark: str  # a quick digest of the file's two ends, which is the same on every machine
    modified: int  # its time in nanoseconds, which also shows an edit in the middle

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
        with self.source.path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()[:DIGEST_LENGTH]

    def tables(self, names: list[str] | None = None) -> Iterator[tuple[int, pa.Table]]:
        """Batches of rows, each with the position of its first. A stored index may come too."""
        for start, table, _ in stream_arrow(self.source, names):
            yield self.first + start, table


def list_shards(folder: Path) -> list[Shard]:
    """The files that have rows, in the natural order of their names, so that s9 precedes s10."""
    shards, first, schema = list[Shard](), 0, Schema()
    for path in sorted(parquet_files(folder), key=_natural_order):
        source = InputFile(path)
        with source.parsing(KIND), pyarrow.parquet.ParquetFile(path) as file:
            if not (n_rows := file.metadata.num_rows):
                continue
            kinds = {field.name: _kind(field.type) for field in file.schema_arrow}
            # pandas writes a column of nothing but gaps as floats, whatever it holds elsewhere.
            for name in [name for name, kind in kinds.items() if kind == "numbers"]:
                kinds[name] = None if _is_empty(file, name) else "numbers"
        schema = _merge_schemas(source, kinds, schema, shards[0].name) if shards else kinds
        name, place = path.relative_to(folder).as_posix(), Path(os.path.abspath(path))
        modified = path.stat().st_mtime_ns
        shards.append(Shard(place, name, len(shards), first, n_rows, _mark(path), modified))
        first += n_rows
    if not shards:
        raise ValueError(f"{folder}: its Parquet files hold no rows. Check the path.")
    return shards


def _is_empty(file: Any, name: str) -> bool:
    """Whether a column of floats has only gaps. Its first rows nearly always tell."""
    is_float = pa.types.is_floating(file.schema_arrow.field(name).type)
    if not is_float or len(file.schema) > MAX_COLUMNS:
        return False
    batches = file.iter_batches(PEEK_ROWS, columns=[name])
    return all(pc.all(batch[name].is_null(nan_is_null=True)).as_py() for batch in batches)


def _natural_order(path: Path) -> list[tuple[int, str]]:
    return [(int(s) if s.isdecimal() else -1, s) for s in re.split(r"(\d+)", path.as_posix())]


def _kind(kind: pa.DataType) -> str | None:
    """The type without the details that a writer may vary from shard to shard, such as units."""
    if pa.types.is_dictionary(kind):
        return _kind(kind.value_type)
    if pa.types.is_integer(kind) or pa.types.is_floating(kind):
        return "numbers"
    if pa.types.is_timestamp(kind) or pa.types.is_duration(kind) or pa.types.is_decimal(kind):
        return str(kind).partition("[")[0].partition("(")[0]
    if hasattr(kind, "value_type"):
        return f"lists of {_kind(kind.value_type)}"
    name = str(kind).removeprefix("large_").removesuffix("_view")
    return None if pa.types.is_null(kind) else name


def _merge_schemas(source: InputFile, new: Schema, usual: Schema, first_name: str) -> Schema:
    """Refuses a shard unlike the earlier ones, and learns the kinds of columns empty so far."""
    cure = f"unlike {first_name}. Give every shard the same columns, or move it away."
    if new.keys() != usual.keys():
        lacks, has = sorted(usual.keys() - new.keys()), sorted(new.keys() - usual.keys())
        difference = f"lacks the columns {lacks[:8]}" if lacks else f"has the columns {has[:8]}"
        raise source.error(f"it has another schema: it {difference}, {cure}")
    for name, kind in new.items():
        if None not in (kind, usual[name]) and kind != usual[name]:
            raise source.error(f"it has another schema: {name!r} holds {kind}, {cure}")
    return {name: kind or new[name] for name, kind in usual.items()}


def _mark(path: Path) -> str:
    """Parquet's footer has each column's size, minimum and maximum, so most edits change it."""
    with path.open("rb") as file:
        head, size = file.read(END_BYTES), file.seek(0, os.SEEK_END)
        file.seek(max(size - END_BYTES, 0))
        return hashlib.sha256(head + file.read() + str(size).encode()).hexdigest()[:DIGEST_LENGTH]


class LabelFiles:
    """Matches labels files to shards, where no process has all the ids.

    The workers pick out the rows whose ids are among ``ids``. The rules for one file then apply.
    """

    def __init__(self, job: LabelJob, notes: list[str]) -> None:
        self._job, self.files = job, labels_files(job.data, job.labels, notes)
        cells = pd.Index(sorted(set().union(*(file.cells for file in self.files))), dtype=str)
        numbers = as_integers(cells)  # The data may spell the id 7 as 7.0.
        spellings = {*cells, *map(unescape, cells), *numbers, *(numbers + ".0")}
        self.ids: Any = pa.array(sorted(spellings), pa.large_string())

    def match(
        self, picked: pd.Index, in_data: list[GivenLabels], used: Columns, n_rows: int
    ) -> pd.Series:
        """The labels by their rising places in ``picked``. ``used`` names the data's columns."""
        ids, job = NodeIds(picked, are_some=True), self._job
        from_files = [file.given(ids, used, data_has_columns=True) for file in self.files]
        data = Data(ids, given=[*in_data, *from_files])
        given = data.labels(job.labels, job.data.keep_spellings, job.method, n_rows)
        if given.empty and not job.data.hints.given:
            raise ValueError("no row has a label. Fill in at least one for each class.")
        return given.set_axis(given.index.astype(np.intp)).sort_index()
