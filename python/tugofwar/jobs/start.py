"""The labelling job before there is a label: which rows to label first."""

from dataclasses import dataclass
from pathlib import Path

from .._base.atomic import permissions_of
from ..estimators.representatives import Representatives
from ..io.output import TABLES, write_table
from ..io.targets import check_targets
from .data import Data, counted_already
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
    with counted_already(inputs := data.inputs(job.data, job.run)):
        rows = chooser.choose(inputs, outputs.suggest or 0)
    permissions = permissions_of(data.sources(job.data, job.labels))
    check_targets([(suggestions, TABLES)], [])  # it may have been filled in meanwhile
    write_table(data.suggestions(rows), suggestions, permissions)
    if outputs.save_graph:
        data.save_graph(chooser.graph_, outputs.save_graph, permissions)
    return StartResult(len(data.ids), rows.size, tuple(data.notes), suggestions)
