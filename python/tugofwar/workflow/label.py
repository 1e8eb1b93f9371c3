"""The labelling job: read, fit, write, and say how it went."""

import time
from dataclasses import dataclass, replace
from itertools import count
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from .._base.atomic import replacing
from .._base.extras import needing
from .._base.messages import Argument, Message
from ..estimators import saved
from ..io import output
from ..io.classes import split, warn_of_fractions
from .data import Data, checked_already, load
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


def label(job: LabelJob) -> LabelResult | StartResult:
    """With no label at all, it only suggests the first rows to label."""
    began, outputs, regress = time.perf_counter(), job.outputs, job.method.regress
    suggestions = suggestions_path(outputs)
    _check(job, suggestions)
    model = estimator(job)

    data = load(job.data, job.labels, outputs.keep_columns)
    ids, uses_features = data.ids.texts, data.graph is None or method_name(job.method) == "auto"
    output.check_rows(outputs.output, len(ids))
    if outputs.save_model and data.graph and not (data.node_table and uses_features):
        raise no_effect("save_model", "on links alone, which say nothing of new rows")
    given = data.labels(job.labels, numeric=regress, keep_spellings=job.data.keep_spellings)
    if given.empty and suggestions:
        return start(job, data, suggestions)
    if given.empty:
        raise data.given[0].source.error(
            "it holds no label. Fill in at least one for each class, or see ",
            Argument("suggest"),
            ".",
        )
    y = _targets(job, data, given)
    if uses_features:
        data.encode(job.data, job.run)
    contents = data.contents(with_node_features=uses_features)
    with checked_already(job.data.keep_spellings, data.raw is not None):
        model.fit(contents, y)
    if job.method.multi_label:
        model._reading = replace(model._reading, separator=job.method.multi_label)

    table = results(model, ids, job.method)
    if outputs.abstain is not None:
        novelty = getattr(model, "novelty_", np.full(len(table), np.nan))
        table = abstaining(table, novelty, outputs.abstain)
    table = output.beside(table, data.kept)
    if outputs.output:
        output.write_table(table, outputs.output)
    summary = summarize(job.method, model, table, given)
    if outputs.save_graph:
        data.save_graph(model.graph_, outputs.save_graph)
    if suggestions:
        rows = model.suggest(outputs.suggest)
        output.write_suggestions(ids[rows], data.shown(rows), suggestions)
    if outputs.save_model:
        saved.save(data.stored(model), outputs.save_model)
    if outputs.plot:
        _plot(model, data, outputs.plot)
    seconds = time.perf_counter() - began
    return LabelResult(table, model, summary, tuple(data.notes), suggestions, seconds)


def _targets(job: LabelJob, data: Data, given: pd.Series) -> Any:
    if mark := job.method.multi_label:
        table = split(given, mark, job.data.keep_spellings, data.notes)
        return table.reindex(pd.RangeIndex(len(data.ids))).set_axis(data.ids.texts.rename("id"))
    if not job.method.regress:
        warn_of_fractions(given)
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
    output.check_targets(targets, [*job.data.paths, *job.labels.labels])
    if not (job.labels.labels or job.data.columns.label_column or outputs.suggest):
        either = Message(Argument("label_column"), " or ", Argument("labels"))
        first = Message(
            " If there are none yet, ", Argument("suggest", 20), " finds rows to label."
        )
        raise ValueError(Message("say where the labels are, with ", either, ".", first))
    kind = "multi_label" if job.method.multi_label else "regress" * job.method.regress
    suggests = kind == "regress" and job.method.method == "auto"
    if kind and (outputs.plot or outputs.abstain is not None or (outputs.suggest and not suggests)):
        three = Message(Argument("abstain"), ", ", Argument("suggest"), " and ", Argument("plot"))
        cure = Message(" For quantities, ", Argument("method", "auto"), " can suggest rows.")
        problem = Message(three, " need classes, so they do not go with ", Argument(kind), ".")
        raise ValueError(Message(problem, cure if kind == "regress" and not suggests else ""))
    if outputs.plot:
        with needing("plot"):
            import matplotlib  # noqa: F401


def _plot(model: Any, data: Data, path: Path) -> None:
    from matplotlib.figure import Figure

    from .. import plots

    flat = isinstance(data.features, np.ndarray) and data.features.shape[1] == 2
    figure = Figure(figsize=(8, 6), layout="constrained")
    plots.label_map(model, data.features if flat else None, ax=figure.subplots())
    with replacing(path) as file:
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
