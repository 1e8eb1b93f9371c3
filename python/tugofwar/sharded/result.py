"""What a job on shards says of itself."""

from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path

import pandas as pd
import pyarrow.parquet

from ..io.input_file import InputFile
from ..io.tables.parquet import KIND
from ..jobs.label import LabelResult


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
        # With several labels a row, it is no chance that the whole row is right.
        if "confidence" in table and not table.columns.str.startswith("chance_").any():
            self.confidence += float(table.confidence[table.status != "given"].sum())

    def __add__(self, other: "Tally") -> "Tally":
        return Tally(self.statuses + other.statuses, self.confidence + other.confidence)


@dataclass(frozen=True)
class Proof:
    n_edges: int
    n_parts: int
    n_boundary: int  # nodes with a neighbour in another part
    rounds: int
    exchanged: int  # bytes, to and from the workers
    seconds: float  # of the rounds in this run
    error_bound: float
    n_certified: int | None  # None for quantities


@dataclass(frozen=True)
class ShardsResult:
    n_shards: int
    n_kept: int  # files that an earlier run had finished
    tally: Tally
    notes: tuple[str, ...]  # what was assumed about the files
    seconds: float
    fit: LabelResult | None = None  # on the sample, if it was made in this run
    proof: Proof | None = None
