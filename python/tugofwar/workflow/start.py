"""The labelling job before there is a label: which rows to label first."""

from dataclasses import dataclass
from pathlib import Path

from ..estimators.representatives import Representatives
from ..io.output import write_suggestions
from .data import Data, checked_already
from .models import graph_options
from .settings import LabelJob, no_effect


@dataclass(frozen=True)
class StartResult:
    n_rows: int
    n_suggested: int
    notes: tuple[str, ...]  # what was assumed about the files
    suggestions: Path


def start(job: LabelJob, data: Data, suggestions: Path) -> StartResult:
    outputs, chooser = job.outputs, Representatives(**graph_options(job))
    for name in "plot", "abstain", "save_model":
        if getattr(outputs, name) is not None:
            raise no_effect(name, "before there are labels")
    data.encode(job.data, job.run)
    contents = data.contents(with_node_features=True)
    with checked_already(job.data.keep_spellings, data.raw is not None):
        rows = chooser.choose(contents, outputs.suggest or 0)
    write_suggestions(data.ids.texts[rows], data.shown(rows), suggestions)
    if outputs.save_graph:
        data.save_graph(chooser.graph_, outputs.save_graph)
    return StartResult(len(data.ids), rows.size, tuple(data.notes), suggestions)
