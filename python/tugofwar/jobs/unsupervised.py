"""The jobs that need no classes: more rows like some, clusters, and a graph to save."""

import time
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from .._base.arguments import Integers
from .._base.atomic import permissions_of
from .._base.messages import Argument, Message
from ..features.tables.leaks import Targets
from ..graph import Graph
from ..io import output
from ..io.names import some
from ..io.targets import check_targets
from ..storage import models
from ..tasks.clustering import Clustering, check_n_clusters
from ..tasks.data import GraphData
from ..tasks.ranking import Ranking
from ..tasks.result import Result
from ..tasks.targets.as_classes import of_given
from .data import Data, counted_already, load
from .methods import graph_options
from .results import results_table
from .settings import DataSettings, LabelJob, LabelSettings, RunSettings, no_effect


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
    given = data.labels(job.labels, job.data.keep_spellings)
    rows = _positives(data, given, like, positive)
    graph_data = _graph_data(data, job, of_given(given, len(data.ids)))
    return _written(Ranking(graph_data, rows), data, job, began)


def cluster(job: LabelJob, n_clusters: int) -> JobResult:
    began, data = time.perf_counter(), _loaded(job)
    n = check_n_clusters(n_clusters, len(data.ids))
    return _written(Clustering(_graph_data(data, job), n), data, job, began)


def _loaded(job: LabelJob) -> Data:
    outputs = job.outputs
    targets = [(outputs.output, output.TABLES), (outputs.save_model, ())]
    check_targets(targets, [*job.data.paths, *job.labels.labels])
    data = load(job.data, job.labels, outputs.keep_columns)
    output.check_rows(outputs.output, len(data.ids))
    if outputs.save_model and data.table is None:
        raise no_effect("save_model", "on links alone, which say nothing of new rows")
    return data


def _positives(data: Data, given: pd.Series, like: list[str], positive: str | None) -> Integers:
    rows = data.ids.texts.get_indexer(like)
    if (rows < 0).any():
        raise ValueError(
            f"the data has no id {like[int(np.argmin(rows))]!r}. Its ids are like "
            f"{data.ids.texts[:3].tolist()}."
        )
    classes = sorted(set(given))
    if positive not in classes and (positive is not None or len(classes) > 1):
        problem = (
            f"the labels are {some(classes) or 'all empty'}. Name the one to find more of with "
        )
        raise ValueError(Message(problem, Argument("positive"), "."))
    rows = np.r_[rows, given.index if positive is None else given.index[given == positive]]
    if not rows.size:
        raise ValueError("no row has a label. Label the rows to find more of.")
    return rows.astype(np.intp)


def _graph_data(data: Data, job: LabelJob, targets: Targets = ()) -> GraphData:
    options = graph_options(job)
    with counted_already(inputs := data.inputs(job.data, job.run, targets=targets)):
        return options.build(inputs)


def _written(result: Result, data: Data, job: LabelJob, began: float) -> JobResult:
    result.warn()
    permissions = permissions_of(data.sources(job.data, job.labels))
    table = output.beside(results_table(result, data.ids.texts), data.kept)
    if job.outputs.save_model:
        models.save(data.predictor(result), job.outputs.save_model, permissions)
    if job.outputs.output:
        output.write_table(table, job.outputs.output, permissions)
    return JobResult(table, tuple(data.notes), time.perf_counter() - began)


@dataclass(frozen=True)
class GraphResult:
    graph: Graph
    n_components: int
    notes: tuple[str, ...]  # what was assumed about the files


def save_graph(settings: DataSettings, path: Path, run: RunSettings) -> GraphResult:
    check_targets([(path, (".npz",))], settings.paths)
    data = load(settings, LabelSettings())
    graph = data.graph or _graph_data(data, LabelJob(data=settings, run=run)).domain.row_graph
    data.save_graph(graph, path, permissions_of(data.sources(settings, LabelSettings())))
    n_components = int(graph.components(n_jobs=run.n_jobs).max(initial=-1)) + 1
    return GraphResult(graph, n_components, tuple(data.notes))
