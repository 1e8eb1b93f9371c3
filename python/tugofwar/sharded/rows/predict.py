"""Sends each shard through a saved model: ``predict`` on a folder, and the end of ``label``."""

import hashlib
import os
import time
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path

import pandas as pd

from ..._base.messages import Message, collected_warnings, warn
from ..._base.runtime import Runtime
from ...io.ids import row_numbers
from ...io.options import RawOptions
from ...io.output import write_tables
from ...jobs.predict import Prediction
from ...jobs.settings import PredictJob
from ...storage import models
from ...tasks.new_rows.predictor import Predictor
from ..inputs import Shard, list_shards
from ..output import Folder, ShardsResult, Tally, output_folder, run_record
from ..pools import Pool, pool_at
from .columns import RowColumns

POSITION = "__position__"  # The column of the sample's results with each row's place among all.
MAX_WARNINGS = 10  # A judgement, since thousands of shards may each give the same warning.


def predict_rows(job: PredictJob, scheduler: str | None) -> ShardsResult:
    began, shards = time.perf_counter(), list_shards(job.rows)
    predictor = Prediction(replace(job, output=None)).model
    fitted_id, had_labels = predictor.intake.id_column, predictor.output.had_labels
    del predictor  # Each worker loads its own.
    columns = RowColumns.of(shards[0], job.columns, RawOptions(), filter(None, [fitted_id]))
    with (model := Path(os.path.abspath(job.model))).open("rb") as file:
        model_digest = hashlib.file_digest(file, "sha256").hexdigest()
    with (
        output_folder(job.output, job.rows, shards, [job.model]) as folder,
        pool_at(scheduler, [shards[0].path, folder.lease, model], job.run.progress) as pool,
    ):
        settings = {k: getattr(job, k) for k in ("abstain", "keep_columns", "image_column")}
        settings |= {"text_column": job.text_column or None, "kinds": job.kinds or None}
        settings |= {"decimal": job.format.decimal} if job.format.decimal else {}
        record = run_record(pool, shards, job.columns, model=model_digest, **settings)
        if not folder.take_over(record, shards):
            folder.write_record(record)
        names = replace(job.columns, id_column=columns.id_column)
        job = replace(job, model=model, output=None, columns=names)
        n_resumed, tally = predict_shards(pool, shards, job, folder, None)
    return ShardsResult(
        len(shards), n_resumed, tally, (), time.perf_counter() - began, had_labels=had_labels
    )


def predict_shards(
    pool: Pool, shards: list[Shard], job: PredictJob, folder: Folder, fitted: Path | None
) -> tuple[int, Tally]:
    """Writes the missing output files. Returns how many were there, and the tally of them all."""
    done = [path for shard in shards if (path := folder.part(shard.number)).exists()]
    waiting = [shard for shard in shards if not folder.part(shard.number).exists()]
    predictor = _ShardPredictor(replace(job, run=replace(job.run, progress=False)), folder, fitted)
    try:
        outcomes = pool.map("Labelling the shards", predictor, waiting)
    finally:
        pool.everywhere(_forget_model)
    messages = [message for _, warnings in outcomes for message in warnings]
    for message in messages[:MAX_WARNINGS]:
        warn(message)
    if len(messages) > MAX_WARNINGS:
        warn(f"the shards gave {len(messages) - MAX_WARNINGS:,} more such warnings.")
    tallies = [*pool.map("Counting", Tally.of_file, done), *(tally for tally, _ in outcomes)]
    folder.finish()
    return len(done), sum(tallies, Tally())


@lru_cache(maxsize=1)
def _model(path: Path, lease: Path) -> Predictor:
    """Each process loads the model once in a run, since it builds a search index on first use."""
    return models.load(path, Runtime())


def _forget_model() -> None:
    _model.cache_clear()


@dataclass(frozen=True)
class _ShardPredictor:
    job: PredictJob  # Each shard in turn takes the place of its rows.
    folder: Folder
    fitted: Path | None  # the results of the sample, whose rows keep those and are not predicted

    def __call__(self, shard: Shard) -> tuple[Tally, list[Message]]:
        """Writes the shard's output file, and returns its tally and its warnings."""
        tally = Tally()

        def counted() -> Iterator[pd.DataFrame]:
            for table in self._tables(shard):
                self.folder.check_lease()
                tally.count(table)
                # All output files must have one schema, whatever types this batch happens to have.
                texts = [name for name, dtype in table.dtypes.items() if dtype.kind != "f"]
                yield table.astype(dict.fromkeys(texts, "string"))

        with collected_warnings() as messages:
            write_tables(counted(), self.folder.part(shard.number), self.folder.permissions)
        return tally, [Message(f"{shard.name}: ", message) for message in messages]

    def _tables(self, shard: Shard) -> Iterator[pd.DataFrame]:
        known, first = pd.DataFrame(index=pd.Index([], dtype=int)), shard.first
        if self.fitted is not None:
            in_shard = [(POSITION, ">=", first), (POSITION, "<", first + shard.n_rows)]
            known = pd.read_parquet(self.fitted, filters=in_shard).set_index(POSITION)
        if len(known) == shard.n_rows:
            yield known
            return
        job = replace(self.job, rows=shard.path, rows_suffix=".parquet")
        for table in Prediction(job, _model(job.model, self.folder.lease)).tables():
            table.index = pd.RangeIndex(first, end := first + len(table))
            if job.columns.id_column is None:
                table["id"] = row_numbers(len(table), first)
            if (rows := known.index[(first <= known.index) & (known.index < end)]).size:
                pieces = [piece for piece in (known.loc[rows], table.drop(rows)) if len(piece)]
                table = pd.concat(pieces).sort_index()[list(table)]
            first = end
            yield table
