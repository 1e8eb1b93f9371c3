"""The output folder of a run: claiming it, resuming in it, and counting the results in it.

The names of all files but the results start with an underscore, so Parquet readers skip them.
"""

import hashlib
import json
import os
import uuid
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow.parquet

from .._base.atomic import permissions_of
from .._base.messages import Argument, Message
from ..io.input_file import InputFile
from ..io.output import TABLES
from ..io.tables.parquet import KIND
from ..jobs.label import LabelResult
from ..storage import runs
from ..storage.checkpoints import Proof
from .inputs import Shard
from .pools import Pool

FINISHED = "_SUCCESS"  # Hadoop and Spark mark a finished folder with this name.
LEASE = "_running-"
CURE = "Name another output folder, or delete this one."


def digest(texts: Iterable[str]) -> str:
    return hashlib.sha256(json.dumps(list(texts)).encode()).hexdigest()


def run_record(pool: Pool, shards: list[Shard], *settings: Any, **others: Any) -> runs.RunRecord:
    marks = digest(f"{shard.name} {shard.mark}" for shard in shards)
    digests = zip(shards, pool.map("Checking the shards", Shard.digest, shards), strict=True)
    by_name = {shard.name: content for shard, content in digests}
    return runs.RunRecord(runs.flat_settings(*settings, **others) | {"shards": marks}, by_name)


@dataclass(frozen=True)
class Folder:
    path: Path  # absolute
    lease: Path  # a file that is removed when this run ends, or when another takes over
    permissions: int  # the widest that a file in it may have

    def part(self, number: int) -> Path:
        return self.path / f"part-{number:06}.parquet"

    def check_lease(self) -> None:
        """Dask cannot interrupt a task, so a long one calls this to learn that it should stop."""
        if not self.lease.exists():
            raise OSError(f"the run in {self.path} was stopped, or another has taken its place.")

    def take_over(self, record: runs.RunRecord, shards: list[Shard]) -> bool:
        """Returns whether the same run began here before, and refuses the output of any other.

        It stops the tasks that a killed run left behind, and removes their half-written files.
        """
        if is_resumed := (self.path / runs.NAME).exists():
            self._check_same(record, shards)
        elif others := sorted(self.path.glob("[!._]*")):
            raise ValueError(f"{self.path} already holds {others[0].name}. {CURE}")
        for path in [*self.path.glob(f"{LEASE}*"), *self.path.glob(f".{'[0-9a-f]' * 32}.tmp")]:
            if path != self.lease:
                path.unlink(missing_ok=True)
        return is_resumed

    def _check_same(self, record: runs.RunRecord, shards: list[Shard]) -> None:
        stored = runs.read(self.path / runs.NAME, {s.name: s.path for s in shards}, record, CURE)
        for name in stored.settings | record.settings:
            if stored.settings.get(name) != record.settings.get(name):
                is_input = name in ("labels", "shards")
                other = f"other {name}" if is_input else Message("another ", Argument(name))
                raise ValueError(Message(f"{self.path} holds the output for ", other, f". {CURE}"))
        for name, content in record.digests.items():
            if stored.digests.get(name) != content:
                raise ValueError(f"{name} has changed since {self.path} was begun. {CURE}")

    def write_record(self, record: runs.RunRecord) -> None:
        runs.write(self.path / runs.NAME, record, self.permissions)

    def finish(self) -> None:
        (self.path / FINISHED).touch(0o666 & self.permissions)


@contextmanager
def output_folder(
    path: Path | None, inputs: Path, shards: list[Shard], other_inputs: Iterable[Path]
) -> Iterator[Folder]:
    """Makes the folder and holds its lease. A new folder that stays empty is removed again."""
    if path is None or path.suffix.lower() in set(TABLES) - {".parquet"} or path.is_file():
        cure = Message("Name it with ", Argument("output"), ".")
        raise ValueError(Message("shards give a folder of Parquet files. ", cure))
    if path.resolve().is_relative_to(inputs.resolve()):
        raise ValueError(f"cannot write {path} within the shards. Choose another place.")
    if not path.resolve().parent.is_dir():
        raise ValueError(f"cannot write {path}: there is no folder {path.resolve().parent}.")
    is_new, path = not path.exists(), Path(os.path.abspath(path))
    permissions = permissions_of([inputs, *(shard.path for shard in shards), *other_inputs])
    path.mkdir(permissions, exist_ok=True)
    folder = Folder(path, path / f"{LEASE}{uuid.uuid4().hex}", permissions)
    folder.lease.touch()
    try:
        yield folder
    finally:
        folder.lease.unlink(missing_ok=True)
        if is_new:
            with suppress(OSError):
                path.rmdir()


@dataclass
class Tally:
    statuses: Counter[str] = field(default_factory=Counter)
    confidence: float = 0.0  # summed over the rows that were not given

    @classmethod
    def of_file(cls, path: Path) -> "Tally":
        tally = cls()
        with InputFile(path).parsing(KIND), pyarrow.parquet.ParquetFile(path) as file:
            for batch in file.iter_batches():
                tally.count(batch.to_pandas())
        return tally

    def count(self, table: pd.DataFrame) -> None:
        self.statuses.update(table.status.value_counts().to_dict())
        # With several labels a row, the confidence is not the chance that the whole row is right.
        if "confidence" in table and not table.columns.str.startswith("chance_").any():
            self.confidence += float(table.confidence[table.status != "given"].sum())

    def __add__(self, other: "Tally") -> "Tally":
        return Tally(self.statuses + other.statuses, self.confidence + other.confidence)


@dataclass(frozen=True)
class ShardsResult:
    n_shards: int
    n_resumed: int  # the output files that an earlier run had finished
    tally: Tally
    notes: tuple[str, ...]  # what was assumed about the files
    seconds: float
    fit: LabelResult | None = None  # on the sample of rows, unless an earlier run made it
    proof: Proof | None = None  # for a graph in parts
    had_labels: bool = True
