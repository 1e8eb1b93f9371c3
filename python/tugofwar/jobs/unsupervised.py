"""The jobs that need no classes: more rows like some, and clusters."""

import time
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from .._base.arguments import Integers
from .._base.atomic import permissions_of
from .._base.messages import Argument, Message
from ..estimators import saved
from ..estimators.clusterer import Clusterer
from ..estimators.ranker import Ranker
from ..io import output
from ..io.names import some
from ..io.targets import check_targets
from .data import Data, counted_already, load
from .models import graph_options
from .settings import LabelJob, no_effect


@dataclass(frozen=True)
class JobResult:
    table: pd.DataFrame
    notes: tuple[str, ...]  # what was assumed about the files
    seconds: float


def rank(job: LabelJob, like: list[str], positive: str | None) -> JobResult:
    """The positives are the rows with those ids, and those labelled with that class."""
    if not (like or job.labels.labels or job.data.columns.label_column):
        ways = Message(Argument("like"), ", ", Argument("label_column"), " or ", Argument("labels"))
        raise ValueError(Message("say which rows to find more of, with ", ways, "."))
    began, data = time.perf_counter(), _loaded(job)
    rows = _positives(data, job, like, positive)
    model = _fitted(Ranker(**graph_options(job)), data, job, rows)
    status = np.where(model.reachable_, "predicted", "unreachable")
    status[rows] = "given"
    scores = pd.Series(model.transduction_)
    places = scores[status == "predicted"].rank(method="first", ascending=False)
    texts = places.astype(int).astype(str).reindex(scores.index, fill_value="")
    return _written({"score": scores.round(4), "rank": texts, "status": status}, data, job, began)


def cluster(job: LabelJob, n_clusters: int) -> JobResult:
    began, data = time.perf_counter(), _loaded(job)
    model = _fitted(Clusterer(**graph_options(job)), data, job, n_clusters)
    numbers = np.where(model.reachable_, model.transduction_.astype(str), "")
    status = np.where(model.reachable_, "predicted", "unreachable")
    return _written({"cluster": numbers, "status": status}, data, job, began)


def _loaded(job: LabelJob) -> Data:
    outputs = job.outputs
    targets = [(outputs.output, output.TABLES), (outputs.save_model, ())]
    check_targets(targets, [*job.data.paths, *job.labels.labels])
    data = load(job.data, job.labels, outputs.keep_columns)
    output.check_rows(outputs.output, len(data.ids))
    if outputs.save_model and data.table is None:
        raise no_effect("save_model", "on links alone, which say nothing of new rows")
    return data


def _positives(data: Data, job: LabelJob, like: list[str], positive: str | None) -> Integers:
    rows = data.ids.texts.get_indexer(like)
    if (rows < 0).any():
        raise ValueError(
            f"the data has no id {like[int(np.argmin(rows))]!r}. Its ids are like "
            f"{data.ids.texts[:3].tolist()}."
        )
    given = data.labels(job.labels, job.data.keep_spellings)
    classes = sorted(set(given))
    if positive not in classes and (positive is not None or len(classes) > 1):
        found = f"the labels are {some(classes) or 'all empty'}. Name the one to find more of with "
        raise ValueError(Message(found, Argument("positive"), "."))
    rows = np.r_[rows, given.index if positive is None else given.index[given == positive]]
    if not rows.size:
        raise ValueError("no row has a label. Label the rows to find more of.")
    return rows.astype(np.intp)


def _fitted(model: Any, data: Data, job: LabelJob, wanted: object) -> Any:
    with counted_already(inputs := data.inputs(job.data, job.run)):
        model.fit(inputs, wanted)
    if job.outputs.save_model:
        saved.save(
            data.stored(model),
            job.outputs.save_model,
            permissions_of(data.sources(job.data, job.labels)),
        )
    return model


def _written(columns: dict[str, Any], data: Data, job: LabelJob, began: float) -> JobResult:
    table = output.beside(pd.DataFrame({"id": data.ids.texts} | columns), data.kept)
    if job.outputs.output:
        output.write_table(
            table, job.outputs.output, permissions_of(data.sources(job.data, job.labels))
        )
    return JobResult(table, tuple(data.notes), time.perf_counter() - began)
