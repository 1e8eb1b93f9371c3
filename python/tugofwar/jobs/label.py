"""The labelling job: read, fit, write, and say how it went."""

import time
from dataclasses import dataclass, replace
from itertools import count
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from .._base.atomic import permissions_of, replacing
from .._base.extras import needing
from .._base.messages import Argument, Message
from ..estimators import saved
from ..estimators.inputs import Inputs
from ..estimators.slips import blank_or_class, dominant_class
from ..io import output
from ..io.labels.classes import split
from ..io.targets import check_targets
from .data import Data, counted_already, load
from .models import estimator, method_name
from .settings import LabelJob, OutputSettings, no_effect
from .start import StartResult, start
from .summary import Summary, summarize
from .tables import abstaining, results

PICTURES = (".png", ".pdf", ".svg", ".jpg")


@dataclass(frozen=True)
class LabelResult:
    table: pd.DataFrame  # id, label, confidence and status, a row for each node
    model: Any  # the fitted estimator
    summary: Summary
    notes: tuple[str, ...]  # what was assumed about the files
    suggestions: Path | None  # the file of the rows to label next
    seconds: float


def label(job: LabelJob, ids_are_rows: bool = False) -> LabelResult | StartResult:
    """With no label at all, it only suggests the first rows to label.

    ``ids_are_rows`` says that the data's ids are the rows' places in a larger table.
    """
    began, outputs = time.perf_counter(), job.outputs
    suggestions = suggestions_path(outputs)
    _check(job, suggestions)
    model = estimator(job)
    data = load(job.data, job.labels, outputs.keep_columns)
    ids, uses_features = data.ids.texts, data.graph is None or method_name(job.method) == "auto"
    output.check_rows(outputs.output, len(ids))
    if outputs.save_model and not (data.table is not None and uses_features):
        raise no_effect("save_model", "on links alone, which say nothing of new rows")
    given = data.labels(job.labels, job.data.keep_spellings, job.method)
    if given.empty and suggestions:
        return start(job, data, suggestions)
    y = _targets(job, data, given)
    inputs = data.inputs(job.data, job.run, uses_features)
    with counted_already(inputs):
        model.fit(inputs, y)
    if job.method.multi_label:
        model._reading = replace(model._reading, separator=job.method.multi_label)
    if job.method.regress and method_name(job.method) == "auto":
        model._reading = replace(model._reading, are_written=job.method.method == "auto")
    # What can still fail does so before the first file is written.
    stored = data.stored(model) if outputs.save_model else None
    table = results(model, ids, job.method)
    if outputs.abstain is not None:
        novelty = getattr(model, "novelty_", np.full(len(table), np.nan))
        table = abstaining(table, novelty, outputs.abstain)
    table = output.beside(table, data.kept)
    permissions = permissions_of(data.sources(job.data, job.labels))
    if outputs.output:
        output.write_table(table, outputs.output, permissions)
    summary = summarize(job.method, model, table, given)
    if outputs.save_graph:
        data.save_graph(model.graph_, outputs.save_graph, permissions)
    if suggestions and (rows := model.suggest(outputs.suggest)).size:
        check_targets([(suggestions, output.TABLES)], [])  # it may have been filled in meanwhile
        output.write_table(data.suggestions(rows, ids_are_rows), suggestions, permissions)
    elif suggestions:
        data.notes.append(
            "no row is left to suggest, as each has a label or is a copy of one that has"
        )
        suggestions = None
    if stored and outputs.save_model:
        saved.save(stored, outputs.save_model, permissions)
    if outputs.plot:
        _plot(model, inputs, outputs.plot, permissions)
    seconds = time.perf_counter() - began
    return LabelResult(table, model, summary, tuple(data.notes), suggestions, seconds)


def _targets(job: LabelJob, data: Data, given: pd.Series) -> Any:
    if given.empty:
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
    y[given.index] = given.to_numpy()
    return y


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
    check_targets(targets, [*job.data.paths, *job.labels.labels])
    if not (job.labels.labels or job.data.columns.label_column or outputs.suggest):
        either = Message(Argument("label_column"), " or ", Argument("labels"))
        first = Message(
            " If there are none yet, ", Argument("suggest", 20), " finds rows to label."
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
        with needing("plot"):
            import matplotlib  # noqa: F401


def _plot(model: Any, data: Inputs, path: Path, permissions: int) -> None:
    from matplotlib.figure import Figure

    from .. import plots

    flat = isinstance(data.features, np.ndarray) and data.features.shape[1] == 2
    figure = Figure(figsize=(8, 6), layout="constrained")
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
    base = outputs.output or Path("labels.csv")
    suffix = ".xlsx" if base.suffix == ".xlsx" else ".csv"
    names = (f"{base.stem}.suggest{f'-{n}' * (n > 1)}{suffix}" for n in count(1))
    return next(path for name in names if not (path := base.with_name(name)).exists())
