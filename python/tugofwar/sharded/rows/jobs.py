"""``label`` and ``predict`` on a folder of rows."""

import gc
import hashlib
import os
import shutil
import time
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa
import pyarrow.parquet

from ..._base.arguments import Integers
from ..._base.atomic import replacing
from ..._base.messages import Argument, Message, warn
from ...features.tables.conventions import ORDERS_AND_MARKS
from ...features.tables.vectors import share_a_scale
from ...io import output
from ...io.labels.labels_file import Given
from ...io.options import Columns, Format, RawOptions
from ...io.targets import check_targets
from ...jobs.encoding import raw_options
from ...jobs.label import LabelResult, label, suggestions_path
from ...jobs.methods import choose_task
from ...jobs.predict import Prediction
from ...jobs.settings import LabelJob, PredictJob, no_effect
from ..folder import Folder, content_digests, described, digest, output_folder, take_over
from ..labels import WantedLabels
from ..pools import Pool, pool_at
from ..result import ShardsResult, Tally
from ..shards import Shard, list_shards
from . import budget, sample
from .layout import Layout
from .repeats import refuse_repeated_ids
from .stream import Streamer, loaded, with_positions

MODEL, FITTED, SAMPLE = "_model.tow", "_fitted.parquet", "_sample.parquet"
MAX_WARNINGS = 10


def label_rows(job: LabelJob, scheduler: str | None, memory: int | None) -> ShardsResult:
    began, outputs, notes = time.perf_counter(), job.outputs, list[str]()
    assert job.data.points is not None
    for name in (name for name in ("plot", "save_graph") if getattr(outputs, name)):
        raise no_effect(name, "on shards")
    if job.data.encoding.image_column:
        raise no_effect("image_column", "on shards")
    if not (job.labels.labels or job.data.columns.label_column):
        raise ValueError(
            Message(
                "say where the labels are, with ",
                Argument("label_column"),
                " or ",
                Argument("labels"),
                ".",
            )
        )
    choose_task(job)  # refuses options that do not go together
    check_targets(
        [(outputs.save_model, ()), (outputs.suggest_file, output.TABLES)], job.labels.labels
    )
    shards, wanted, memory = (
        list_shards(job.data.points),
        WantedLabels(job, notes),
        memory or budget.DEFAULT,
    )
    names = (
        {own.id_name for own in wanted.files},
        {name for own in wanted.files for name in own.columns},
    )
    layout = Layout.of(shards[0], job.data.columns, raw_options(job.data.encoding, None), *names)
    with (
        output_folder(outputs.output, job.data.points, shards, job.labels.labels) as folder,
        pool_at(scheduler, [shards[0].path, folder.lease], job.run.progress) as pool,
    ):
        refuse_repeated_ids(pool, shards, layout, folder)
        ids, given = _given(
            pool, shards, layout, wanted, budget.capacity(job, memory, layout, shards[0], 1), job
        )
        marks = digest(f"{name} {own}" for name, own in zip(ids, given, strict=True))
        shown = {"abstain": outputs.abstain, "keep_columns": outputs.keep_columns}
        run = described(
            shards, job.data, job.method, labels=marks, seed=job.run.seed, memory=memory, **shown
        )
        is_resumed, fit = folder.has_record(run, digests := content_digests(pool, shards)), None
        take_over(folder)
        if not is_resumed:
            n_classes = 1 if job.method.regress else given.nunique()
            size = budget.capacity(job, memory, layout, shards[0], n_classes)
            if given.size > size / 2 and size < sum(own.n_rows for own in shards):
                raise budget.too_little(None, f"a sample with {given.size:,} labelled rows")
            rows = sample.choose(
                pool, shards, _sketcher(job, layout, shards[0], folder), given, size, job.run.seed
            )
            fit = _fit(pool, shards, layout, rows, job, folder)
            folder.write_record(run, digests)
        elif outputs.suggest:
            warn(
                Message(
                    Argument("suggest"), " is passed over, as the fit was made in an earlier run."
                )
            )
        if outputs.save_model:
            with (
                (folder.path / MODEL).open("rb") as model,
                replacing(outputs.save_model, folder.permissions, is_table=False) as file,
            ):
                shutil.copyfileobj(model, file)
        streamed = PredictJob(
            model=folder.path / MODEL,
            rows=Path(),
            columns=Columns(layout.id_column),
            run=job.run,
            allow_drift=True,  # the model was fitted on a sample of these very rows
            format=Format(decimal=job.data.format.decimal),
            kinds=tuple(own for own in job.data.encoding.kinds if own[1] in ORDERS_AND_MARKS),
            abstain=outputs.abstain,
            keep_columns=_kept(job, layout, shards[0]),
        )
        n_kept, tally = _stream(pool, shards, Streamer(streamed, folder, folder.path / FITTED))
    return ShardsResult(len(shards), n_kept, tally, (), time.perf_counter() - began, fit)


def predict_rows(job: PredictJob, scheduler: str | None) -> ShardsResult:
    began, shards = time.perf_counter(), list_shards(job.rows)
    fitted_id = Prediction(replace(job, output=None)).model.intake.id_column
    layout = Layout.of(shards[0], job.columns, RawOptions(), filter(None, [fitted_id]))
    with job.model.open("rb") as file:
        run = described(
            shards,
            job.columns,
            model=hashlib.file_digest(file, "sha256").hexdigest(),
            abstain=job.abstain,
            keep_columns=job.keep_columns,
            text_column=job.text_column or None,
            image_column=job.image_column,
            kinds=job.kinds or None,
        )
    model = Path(os.path.abspath(job.model))
    with (
        output_folder(job.output, job.rows, shards, [job.model]) as folder,
        pool_at(scheduler, [shards[0].path, folder.lease, model], job.run.progress) as pool,
    ):
        if not folder.has_record(run, digests := content_digests(pool, shards)):
            folder.write_record(run, digests)
        take_over(folder)
        own = replace(
            job, model=model, output=None, columns=replace(job.columns, id_column=layout.id_column)
        )
        n_kept, tally = _stream(pool, shards, Streamer(own, folder, None))
    return ShardsResult(len(shards), n_kept, tally, (), time.perf_counter() - began)


def _given(
    pool: Pool, shards: list[Shard], layout: Layout, wanted: WantedLabels, most: int, job: LabelJob
) -> tuple[pd.Index, pd.Series]:
    """The labelled rows' ids, and their labels by position."""
    find = partial(sample.find_labelled, layout, wanted.ids, list(job.labels.blank), most)
    if len(found := pd.concat(pool.map("Finding the labels", find, shards))) > most:
        raise budget.too_little(None, f"a sample with over {most:,} labelled rows")
    ids, cells = pd.Index(found.id, dtype=str), found.set_axis(found.index + 1)
    source = replace(shards[0].source)
    source.path = job.data.points or source.path  # a message then counts the rows of all shards
    given = wanted.given(
        ids,
        [Given(source, cells.id, cells.label)] * bool(layout.label),
        layout.used,
        sum(own.n_rows for own in shards),
    ).sort_index()
    return ids[given.index], given.set_axis(found.index[given.index])


def _sketcher(job: LabelJob, layout: Layout, shard: Shard, folder: Folder) -> sample.Sketcher:
    rows, units = next(layout.features(shard))[1], None
    width = None if isinstance(rows, pd.DataFrame) else rows.shape[1]
    if job.data.standardize or width is None or not share_a_scale(rows):
        units = sample.sketched(rows).std(axis=0)
        units[units.size - sample.HASHED * (width is None) :] = (
            0  # the words of a row have length 1 already
        )
        units[units == 0] = 1
    return sample.Sketcher(layout, folder, width, units, job.data.metric == "cosine")


def _kept(job: LabelJob, layout: Layout, shard: Shard) -> tuple[str, ...] | None:
    """By their names, so that the sample and the shards agree on what all of them are."""
    if job.outputs.keep_columns != ():
        return job.outputs.keep_columns
    others = {layout.id, layout.label, *layout.unused}
    fields = next(shard.tables())[1].schema
    return (
        tuple(
            own.name
            for own in fields
            if own.name not in others and not pa.types.is_nested(own.type)
        )
        or None
    )


def _fit(
    pool: Pool, shards: list[Shard], layout: Layout, rows: Integers, job: LabelJob, folder: Folder
) -> LabelResult:
    """The sample goes through the usual job as a file, and so meets all its rules and checks."""
    tables = pool.map(
        "Reading the sample",
        partial(sample.read_rows, layout, rows),
        sample.holding(rows, shards),
    )
    table, path = sample.joined(tables), folder.path / SAMPLE
    options: dict[str, Any] = {
        "output": None,
        "save_model": folder.path / MODEL,
        "keep_columns": _kept(job, layout, shards[0]),
    }
    beside = replace(job.outputs, output=folder.path.with_name(f"{folder.path.name}.csv"))
    outputs = replace(job.outputs, suggest_file=suggestions_path(beside), **options)
    try:
        path.touch(0o666 & folder.permissions)  # what is made from it gets no wider ones
        pyarrow.parquet.write_table(table, path, row_group_size=2048, use_dictionary=False)
        del tables, table
        _release()
        result = label(
            replace(job, data=replace(job.data, points=path), outputs=outputs),
            ids_are_rows=layout.id is None,
        )
    finally:
        path.unlink(missing_ok=True)
    assert isinstance(result, LabelResult)
    output.write_table(with_positions(result.table, rows), folder.path / FITTED, folder.permissions)
    result = replace(result, result=None, table=pd.DataFrame())
    _release()
    return result


def _release() -> None:
    gc.collect()
    pa.default_memory_pool().release_unused()


def _stream(pool: Pool, shards: list[Shard], streamer: Streamer) -> tuple[int, Tally]:
    folder = streamer.folder
    done = [path for own in shards if (path := folder.part(own.number)).exists()]
    waiting = [own for own in shards if not folder.part(own.number).exists()]
    streamer = replace(
        streamer, job=replace(streamer.job, run=replace(streamer.job.run, progress=False))
    )
    try:
        found = pool.map("Labelling the shards", streamer, waiting)
    finally:
        pool.everywhere(_forget_model)
    said = [
        (shard, text) for shard, own in zip(waiting, found, strict=True) for text in own.warnings
    ]
    for shard, text in said[:MAX_WARNINGS]:
        warn(Message(f"{shard.name}: ", text))
    if len(said) > MAX_WARNINGS:
        warn(f"the shards gave {len(said) - MAX_WARNINGS:,} more such warnings.")
    tallies = [*pool.map("Counting", Tally.of_file, done), *(own.tally for own in found)]
    folder.finish()
    return len(done), sum(tallies, Tally())


def _forget_model() -> None:
    loaded.cache_clear()
