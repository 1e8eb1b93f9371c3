"""The job that builds a graph once and saves it, with its ids."""

from dataclasses import dataclass
from pathlib import Path

from .._base.runtime import Runtime
from ..graph import Graph
from ..graph.builders import knn_graph
from ..graph.distinct import distinct_rows
from ..graph.matrices import Matrix, features
from ..io.output import check_targets
from .data import load
from .settings import DataSettings, LabelSettings, RunSettings


@dataclass(frozen=True)
class GraphResult:
    graph: Graph
    n_components: int
    notes: tuple[str, ...]  # what was assumed about the files


def save_graph(settings: DataSettings, path: Path, run: RunSettings) -> GraphResult:
    check_targets([(path, (".npz",))], settings.paths)
    data = load(settings, LabelSettings())
    if data.graph is None:
        data.encode(settings, run)
    graph = data.graph or _from_points(data.features, settings, run)
    data.save_graph(graph, path)
    n_components = int(graph.components(n_jobs=run.n_jobs).max(initial=-1)) + 1
    return GraphResult(graph, n_components, tuple(data.notes))


def _from_points(points: Matrix, settings: DataSettings, run: RunSettings) -> Graph:
    """The graph that an estimator would build, and keep as ``graph_``."""
    table, k, metric = features(points), settings.n_neighbors or 10, settings.metric or "euclidean"
    distinct = distinct_rows(table, k, metric, Runtime(run.n_jobs, run.progress))
    graph = knn_graph(
        distinct.select(table),
        k,
        metric=metric,
        seed=run.seed,
        n_jobs=run.n_jobs,
        progress=run.progress,
    )
    return distinct.expand_graph(graph)
