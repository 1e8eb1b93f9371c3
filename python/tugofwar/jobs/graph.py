"""The job that builds a graph once and saves it, with its ids."""

from dataclasses import dataclass
from pathlib import Path

from .._base.atomic import permissions_of
from ..estimators.graph_builder import GraphBuilder
from ..estimators.inputs import Inputs
from ..graph import Graph
from ..io.targets import check_targets
from .data import counted_already, load
from .models import graph_options
from .settings import DataSettings, LabelJob, LabelSettings, RunSettings


@dataclass(frozen=True)
class GraphResult:
    graph: Graph
    n_components: int
    notes: tuple[str, ...]  # what was assumed about the files


def save_graph(settings: DataSettings, path: Path, run: RunSettings) -> GraphResult:
    check_targets([(path, (".npz",))], settings.paths)
    data = load(settings, LabelSettings())
    graph = data.graph or _from_points(data.inputs(settings, run), settings, run)
    data.save_graph(graph, path, permissions_of(data.sources(settings, LabelSettings())))
    n_components = int(graph.components(n_jobs=run.n_jobs).max(initial=-1)) + 1
    return GraphResult(graph, n_components, tuple(data.notes))


def _from_points(inputs: Inputs, settings: DataSettings, run: RunSettings) -> Graph:
    """The graph that an estimator would build, and keep as ``graph_``."""
    with counted_already(inputs):
        builder = GraphBuilder(**graph_options(LabelJob(data=settings, run=run)))
        return builder._domain_of(inputs).row_graph
