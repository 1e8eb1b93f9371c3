"""``label`` on a folder of rows: find the labels, fit on a sample, and predict the other rows."""

import gc
import shutil
import time
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet

from ..._base.arguments import Integers
from ..._base.atomic import replacing
from ..._base.messages import Argument, Message, warn
from ...features.tables.conventions import ORDERS_AND_MARKS
from ...io.labels.labels_file import GivenLabels
from ...io.options import Columns, Format
from ...io.output import TABLES, write_table
from ...io.tables.arrow import arrow_texts
from ...io.targets import check_targets
from ...jobs.encoding import raw_options
from ...jobs.hints import checked
from ...jobs.label import LabelResult, label, suggestions_path
from ...jobs.methods import choose_task
from ...jobs.settings import LabelJob, PredictJob, no_effect
from ..inputs import N_EXAMPLE_IDS, LabelFiles, Shard, list_shards
from ..output import Folder, ShardsResult, digest, output_folder, run_record
from ..pools import Pool, pool_at
from . import sample
from .columns import RowColumns
from .predict import POSITION, predict_shards
from .repeats import refuse_repeated_ids

MODEL, FITTED, SAMPLE = "_model.tow", "_fitted.parquet", "_sample.parquet"
GROUP_ROWS = 2048  # A judgement: the sample's file is written and read in groups of this size.


def label_rows(job: LabelJob, scheduler: str | None, memory: int | None) -> ShardsResult:
    began, outputs, memory = time.perf_counter(), job.outputs, memory or sample.DEFAULT_MEMORY
    assert job.data.points is not None
    _check(job)
    shards, files = list_shards(job.data.points), LabelFiles(job, [])
    id_names = {file.id_name for file in files.files}
    elsewhere = {name for file in files.files for name in file.columns}
    hints = checked(job.data.hints)
    raw = replace(raw_options(job.data.encoding, None), aside=hints.columns)
    columns = RowColumns.of(shards[0], job.data.columns, raw, id_names, elsewhere)
    capacity = partial(sample.capacity, job, memory, columns, shards[0])
    with (
        output_folder(outputs.output, job.data.points, shards, job.labels.labels) as folder,
        pool_at(scheduler, [shards[0].path, folder.lease], job.run.progress) as pool,
    ):
        refuse_repeated_ids(pool, shards, columns, folder)
        ids, given = _find_labels(pool, shards, columns, files, capacity(1), job)
        labels = digest(f"{name} {value}" for name, value in zip(ids, given, strict=True))
        others = {"labels": labels, "seed": job.run.seed, "memory": memory}
        others |= {"abstain": outputs.abstain, "keep_columns": outputs.keep_columns}
        others |= {"classes": hints.classes} if hints.classes else {}
        record, fit = run_record(pool, shards, job.data, job.method, **others), None
        if not folder.take_over(record, shards):
            size = capacity(
                1 if job.method.regress else max(given.nunique(), len(hints.classes), 1)
            )
            rows = sample.choose(pool, shards, columns, folder, job, given, size)
            fit = _fit(pool, shards, columns, rows, job, folder)
            folder.write_record(record)
        elif outputs.suggest:
            reason = " is passed over, as the fit was made in an earlier run."
            warn(Message(Argument("suggest"), reason))
        if outputs.save_model:
            copy = replacing(outputs.save_model, folder.permissions, is_table=False)
            with (folder.path / MODEL).open("rb") as model, copy as file:
                shutil.copyfileobj(model, file)
        prediction = PredictJob(
            model=folder.path / MODEL,
            rows=Path(),
            columns=Columns(columns.id_column),
            run=job.run,
            allow_drift=True,  # The model was fitted on a sample of these very rows.
            format=Format(decimal=job.data.format.decimal),
            kinds=tuple(pair for pair in job.data.encoding.kinds if pair[1] in ORDERS_AND_MARKS),
            abstain=outputs.abstain,
            keep_columns=_kept_columns(job, columns, shards[0]),
        )
        n_resumed, tally = predict_shards(pool, shards, prediction, folder, folder.path / FITTED)
    return ShardsResult(
        len(shards),
        n_resumed,
        tally,
        (),
        time.perf_counter() - began,
        fit,
        had_labels=not given.empty,
    )


def _check(job: LabelJob) -> None:
    """Refuses what it can before the shards are read. The fit on the sample checks the rest."""
    outputs = job.outputs
    unusable = {"plot": outputs.plot, "save_graph": outputs.save_graph, "doubts": outputs.doubts}
    for name, value in (unusable | {"image_column": job.data.encoding.image_column}).items():
        if value:
            raise no_effect(name, "on shards")
    if not (job.labels.labels or job.data.columns.label_column or job.data.hints.given):
        either = Message(Argument("label_column"), " or ", Argument("labels"))
        raise ValueError(Message("say where the labels are, with ", either, "."))
    choose_task(job)  # This refuses options that do not go together.
    check_targets([(outputs.save_model, ()), (outputs.suggest_file, TABLES)], job.labels.labels)


def _find_labels(
    pool: Pool,
    shards: list[Shard],
    columns: RowColumns,
    files: LabelFiles,
    most: int,
    job: LabelJob,
) -> tuple[pd.Index, pd.Series]:
    """The ids of the labelled rows, and their labels by position. There may be ``most`` of them."""
    find = partial(_candidates, columns, files.ids, list(job.labels.blank), most)
    if len(rows := pd.concat(pool.map("Finding the labels", find, shards))) > most:
        raise sample.too_little_memory(f"a sample with over {most:,} labelled rows")
    ids, cells = pd.Index(rows.id, dtype=str), rows.set_axis(rows.index + 1)
    source = replace(shards[0].source)
    source.path = job.data.points or source.path  # Messages count the rows of the whole folder.
    in_data = [GivenLabels(source, cells.id, cells.label)] if columns.label else []
    given = files.match(ids, in_data, columns.used, sum(shard.n_rows for shard in shards))
    return ids[given.index], given.set_axis(rows.index[given.index])


def _candidates(
    columns: RowColumns, label_ids: pa.Array, blank: list[str], most: int, shard: Shard
) -> pd.DataFrame:
    """The shard's rows that have a label, or an id that a labels file may mean, by position."""
    pieces, blanks = [], pa.array(["", "[]", *blank], pa.large_string())
    for first, table in shard.tables([k for k in (columns.id, columns.label) if k is not None]):
        ids, positions = columns.ids(table, first), first + np.arange(len(table))
        labels = arrow_texts(table[columns.label] if columns.label else pa.nulls(len(table)))
        is_labelled = np.asarray(pc.is_in(ids, label_ids)) | ~np.asarray(pc.is_in(labels, blanks))
        rows = np.flatnonzero(is_labelled | (positions < N_EXAMPLE_IDS))
        cells = {"id": ids.take(rows).to_pylist(), "label": labels.take(rows).to_pylist()}
        pieces.append(pd.DataFrame(cells, positions[rows], dtype=str))
        if (most := most - rows.size) < 0:
            break
    return pd.concat(pieces)


def _kept_columns(job: LabelJob, columns: RowColumns, shard: Shard) -> tuple[str, ...] | None:
    """Spells out a request for all columns, so that the sample and the shards keep the same."""
    if job.outputs.keep_columns != ():
        return job.outputs.keep_columns
    flat = (f.name for f in next(shard.tables())[1].schema if not pa.types.is_nested(f.type))
    return tuple(k for k in flat if k not in (columns.id, columns.label, *columns.unused)) or None


def _fit(
    pool: Pool,
    shards: list[Shard],
    columns: RowColumns,
    rows: Integers,
    job: LabelJob,
    folder: Folder,
) -> LabelResult:
    """Writes the sample as one file for the usual job, so that all its rules and checks apply."""
    table, path = sample.read(pool, shards, columns, rows), folder.path / SAMPLE
    beside = replace(job.outputs, output=folder.path.with_name(f"{folder.path.name}.csv"))
    outputs = replace(job.outputs, output=None, suggest_file=suggestions_path(beside))
    kept = _kept_columns(job, columns, shards[0])
    outputs = replace(outputs, save_model=folder.path / MODEL, keep_columns=kept)
    try:
        path.touch(0o666 & folder.permissions)  # The job's outputs take their permissions from it.
        pyarrow.parquet.write_table(table, path, row_group_size=GROUP_ROWS, use_dictionary=False)
        del table
        _release_memory()
        job = replace(job, data=replace(job.data, points=path), outputs=outputs)
        result = label(job, ids_are_rows=columns.id is None)
    finally:
        path.unlink(missing_ok=True)
    assert isinstance(result, LabelResult)
    write_table(result.table.assign(**{POSITION: rows}), folder.path / FITTED, folder.permissions)
    result = replace(result, result=None, table=pd.DataFrame())
    _release_memory()
    return result


def _release_memory() -> None:
    gc.collect()
    pa.default_memory_pool().release_unused()
