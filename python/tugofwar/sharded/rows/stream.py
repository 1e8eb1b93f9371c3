"""One shard through a saved model, into its file of the output."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from ..._base.messages import collected_warnings
from ..._base.runtime import Runtime
from ...io.ids import row_numbers
from ...io.output import write_tables
from ...jobs.predict import Prediction
from ...jobs.settings import PredictJob
from ...storage import models
from ...tasks.new_rows.predictor import Predictor
from ..folder import Folder
from ..result import Tally
from ..shards import Shard

POSITION = "__position__"  # the column by which the sample's results find their rows


class Streamed(NamedTuple):
    tally: Tally
    warnings: list[Any]


@lru_cache(maxsize=1)
def loaded(path: Path, lease: Path) -> Predictor:
    """Once for each run and process, as it builds an index on first use."""
    return models.load(path, Runtime())


@dataclass(frozen=True)
class Streamer:
    job: PredictJob  # but for the rows
    folder: Folder
    fitted: Path | None  # the results of the rows that were fitted, which they keep

    def __call__(self, shard: Shard) -> Streamed:
        tally = Tally()

        def counted() -> Iterator[pd.DataFrame]:
            for table in self._tables(shard):
                self.folder.check_wanted()
                tally.count(table)
                yield table.astype(
                    {name: "string" for name, kind in table.dtypes.items() if kind.kind != "f"}
                )

        with collected_warnings() as messages:
            write_tables(counted(), self.folder.part(shard.number), self.folder.permissions)
        return Streamed(tally, messages)

    def _tables(self, shard: Shard) -> Iterator[pd.DataFrame]:
        known, first = pd.DataFrame(index=pd.Index([], dtype=int)), shard.first
        if self.fitted is not None:
            own = [(POSITION, ">=", first), (POSITION, "<", first + shard.n_rows)]
            known = pd.read_parquet(self.fitted, filters=own).set_index(POSITION)
        if len(known) == shard.n_rows:
            yield known
            return
        model = loaded(self.job.model, self.folder.lease)
        for table in Prediction(
            replace(self.job, rows=shard.path, rows_suffix=".parquet"), model
        ).tables():
            table.index = pd.RangeIndex(first, first + len(table))
            if self.job.columns.id_column is None:
                table["id"] = row_numbers(len(table), first)
            if (
                rows := known.index[(first <= known.index) & (known.index < first + len(table))]
            ).size:
                kept = table.drop(rows)
                table = pd.concat([known.loc[rows], *[kept] * bool(len(kept))]).sort_index()[
                    list(table)
                ]
            first += len(table)
            yield table


def with_positions(table: pd.DataFrame, positions: Any) -> pd.DataFrame:
    return table.assign(**{POSITION: np.asarray(positions)})
