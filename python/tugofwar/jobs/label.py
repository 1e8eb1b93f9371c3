"""The labelling job: read, fit, write, and say how it went."""

import time
from dataclasses import dataclass
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import numpy as np
import pandas as pd

from .._base.atomic import permissions_of, replacing
from .._base.extras import requires_extra
from .._base.messages import Argument, Message
from ..features.tables.leaks import Targets
from ..io import output
from ..io.labels.classes import split
from ..io.output import TABLES, write_table
from ..io.targets import check_targets, unused_beside
from ..storage import models
from ..tasks.classification import Classification
from ..tasks.data import Inputs
from ..tasks.result import Result
from ..tasks.suggestions import typical_rows
from ..tasks.targets import as_classes
from ..tasks.targets.slips import blank_or_class, dominant_class
from .data import Data, counted_already, load
from .methods import choose_task, graph_options, method_name
from .results import Summary, results_table, summarize
from .settings import LabelJob, OutputSettings, no_effect
from .tables import abstaining, with_doubts

PICTURES = (".png", ".pdf", ".svg", ".jpg")


@dataclass(frozen=True)
class LabelResult:
    table: pd.DataFrame  # id, label, confidence and status, a row for each node
    result: Result | None  # a job on shards lets go of it, to free its memory
    summary: Summary
    notes: tuple[str, ...]  # what was assumed about the files
    suggestions: Path | None  # the file of the rows to label next
    seconds: float


@dataclass(frozen=True)
class StartResult:
    n_rows: int
    n_suggested: int
    notes: tuple[str, ...]  # what was assumed about the files
    suggestions: Path


def label(job: LabelJob, ids_are_rows: bool = False) -> LabelResult | StartResult:
    """With no label at all, it only suggests the first rows to label.

    ``ids_are_rows`` says that the data's ids are the rows' places in a larger table.
    """
    began, outputs = time.perf_counter(), job.outputs
    suggestions = suggestions_path(outputs)
    _check(job, suggestions)
    task = choose_task(job)
    data = load(job.data, job.labels, outputs.keep_columns)
    ids, uses_features = data.ids.texts, data.graph is None or method_name(job.method) == "auto"
    output.check_rows(outputs.output, len(ids))
    if outputs.save_model and not (data.table is not None and uses_features):
        raise no_effect("save_model", "on links alone, which say nothing of new rows")
    given = data.labels(job.labels, job.data.keep_spellings, job.method)
    if given.empty and suggestions and not job.data.hints.given:
        return _start(job, data, suggestions)
    y = _targets(job, data, given)
    inputs = data.inputs(job.data, job.run, uses_features, _as_classes(job, given, y))
    names = data.class_names(inputs, job.run)
    if given.empty and suggestions and not data.guesses and names and names.prototypes is None:
        return _start(job, data, suggestions)
    with counted_already(inputs):
        result: Any = task(inputs, y, (names, data.guesses))
    result.warn()
    # What can still fail does so before the first file is written.
    predictor = data.predictor(result) if outputs.save_model else None
    table = results_table(result, ids)
    if outputs.abstain is not None:
        table = abstaining(table, result.novelty, outputs.abstain)
    if outputs.doubts:
        table = with_doubts(table, result.doubts())
    table = output.beside(table, data.kept)
    permissions = permissions_of(data.sources(job.data, job.labels))
    if outputs.output:
        output.write_table(table, outputs.output, permissions)
    summary = summarize(job.method, result, table, given)
    if outputs.save_graph:
        data.save_graph(result.data.domain.row_graph, outputs.save_graph, permissions)
    if suggestions and (rows := result.suggest(outputs.suggest)).size:
        check_targets([(suggestions, output.TABLES)], [])  # it may have been filled in meanwhile
        output.write_table(data.suggestions(rows, ids_are_rows), suggestions, permissions)
    elif suggestions:
        data.notes.append(
            "no row is left to suggest, as each has a label or is a copy of one that has"
        )
        suggestions = None
    if predictor and outputs.save_model:
        models.save(predictor, outputs.save_model, permissions)
    if outputs.plot:
        _plot(result, inputs, outputs.plot, permissions)
    seconds = time.perf_counter() - began
    return LabelResult(table, result, summary, tuple(data.notes), suggestions, seconds)


def _targets(job: LabelJob, data: Data, given: pd.Series) -> Any:
    if given.empty and not job.data.hints.given:
        raise data.given[0].source.error(
            "it holds no label. Fill in at least one for each class, or see ",
            Argument("suggest"),
            ".",
        )
    if mark := job.method.multi_label:
        table = split(given, mark, job.data.keep_spellings, data.notes)
        return table.reindex(pd.RangeIndex(len(data.ids))).set_axis(data.ids.texts.rename("id"))
    # A run that would predict nothing and save nothing is hardly what was meant.
    if not (job.method.regress or job.data.keep_spellings or job.outputs.save_model):
        for name in dominant_class(counts := given.value_counts().to_dict(), len(data.ids)):
            raise blank_or_class(name, counts[name], len(data.ids))
    y = np.full(len(data.ids), None)
    y[given.index.to_numpy(np.intp)] = given.to_numpy()
    return y


def _as_classes(job: LabelJob, given: pd.Series, y: Any) -> Targets:
    if job.method.multi_label:
        return as_classes.of_tags(y.to_numpy(float, na_value=np.nan))
    if job.method.regress:
        return as_classes.of_quantities(y.astype(float))
    return as_classes.of_given(given, len(y))


def _check(job: LabelJob, suggestions: Path | None) -> None:
    """Refuses what it can before any work is done."""
    outputs = job.outputs
    targets = [
        (outputs.output, output.TABLES),
        (suggestions, output.TABLES),
        (outputs.plot, PICTURES),
        (outputs.save_graph, (".npz",)),
        (outputs.save_model, ()),
    ]
    check_targets(
        targets, [*job.data.paths, *job.labels.labels, *filter(None, [job.data.hints.classes_file])]
    )
    has_labels = job.labels.labels or job.data.columns.label_column
    if outputs.doubts and not has_labels:
        raise no_effect("doubts", "without given labels")
    if not (has_labels or job.data.hints.given or outputs.suggest):
        either = Message(Argument("label_column"), " or ", Argument("labels"))
        start = Message("start from ", Argument("classes"), " or ", Argument("guess_column"))
        first = Message(
            " If there are none yet, ",
            start,
            ", or let ",
            Argument("suggest", 20),
            " find rows to label.",
        )
        raise ValueError(Message("say where the labels are, with ", either, ".", first))
    kind = "multi_label" if job.method.multi_label else "regress" * job.method.regress
    suggests = kind == "regress" and method_name(job.method) == "auto"
    if kind and (outputs.plot or outputs.abstain is not None or (outputs.suggest and not suggests)):
        three = Message(Argument("abstain"), ", ", Argument("suggest"), " and ", Argument("plot"))
        cure = Message(" For quantities, ", Argument("method", "auto"), " can suggest rows.")
        problem = Message(three, " need classes, so they do not go with ", Argument(kind), ".")
        raise ValueError(Message(problem, cure if kind == "regress" and not suggests else ""))
    if outputs.plot:
        with requires_extra("plot"):
            import matplotlib  # noqa: F401


def _plot(result: Classification, data: Inputs, path: Path, permissions: int) -> None:
    from matplotlib.figure import Figure

    from .. import plots

    flat = isinstance(data.features, np.ndarray) and data.features.shape[1] == 2
    figure = Figure(figsize=(8, 6), layout="constrained")
    model = SimpleNamespace(
        transduction_=result.answers,
        status_=result.status,
        classes_=result.classes,
        confidence_=result.confidence,
        reachable_=result.reachable,
        graph_=result.data.domain.row_graph,
    )
    plots.label_map(model, data.features if flat else None, ax=figure.subplots())
    with replacing(path, permissions) as file:
        figure.savefig(file, format=path.suffix[1:].lower(), dpi=130)


def suggestions_path(outputs: OutputSettings) -> Path | None:
    """By default a new file, since an earlier one may have been filled in."""
    if not outputs.suggest:
        if outputs.suggest_file:
            raise ValueError(Message(Argument("suggest_file"), " needs ", Argument("suggest"), "."))
        return None
    if outputs.suggest_file:
        return outputs.suggest_file
    return unused_beside(outputs.output or Path("labels.csv"), "suggest")


def _start(job: LabelJob, data: Data, suggestions: Path) -> StartResult:
    """The job before there is a label: which rows to label first."""
    outputs = job.outputs
    for name in "plot", "abstain", "save_model":
        if getattr(outputs, name) is not None:
            raise no_effect(name, "before there are labels")
    with counted_already(inputs := data.inputs(job.data, job.run)):
        graph_data = graph_options(job).build(inputs)
    rows = typical_rows(graph_data, outputs.suggest or 0)
    permissions = permissions_of(data.sources(job.data, job.labels))
    check_targets([(suggestions, TABLES)], [])  # it may have been filled in meanwhile
    write_table(data.suggestions(rows), suggestions, permissions)
    if outputs.save_graph:
        data.save_graph(graph_data.domain.row_graph, outputs.save_graph, permissions)
    return StartResult(len(data.ids), rows.size, tuple(data.notes), suggestions)
