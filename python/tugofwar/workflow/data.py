"""From a job's files to ids, features or a graph, and the given labels."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import scipy.sparse as sp

from .._base.arguments import Integers
from .._base.messages import Argument, Message
from ..encoders.pictures import printable
from ..estimators.graph_estimator import GraphEstimator
from ..estimators.intake import Intake
from ..estimators.node_features import ColumnsWarning
from ..estimators.saved import Stored
from ..estimators.slips import SpellingWarning
from ..graph import Graph
from ..graph import ids as naming
from ..graph.attributes import Attributes, clean
from ..graph.containers import Contents
from ..graph.empty import EmptyWarning
from ..graph.matrices import Features, Matrix
from ..graph.scales import ScaleWarning
from ..io import folders
from ..io.arrays import ARRAYS
from ..io.cells import as_text
from ..io.classes import gather
from ..io.features import read_features
from ..io.ids import NodeIds
from ..io.input_file import InputFile
from ..io.labels import Given, LabelsFile
from ..io.names import locate
from ..io.networks import has_attributes, holds_graph, read_network
from ..io.node_table import NodeTable
from ..io.nodes import NodesFile
from ..io.options import Columns, Context, Format, RawOptions
from ..io.raw import RawTable
from .encoding import encode, raw_options
from .scales import scaled
from .settings import DataSettings, LabelSettings, RunSettings, no_effect


@dataclass
class Data:
    """``ids`` name the rows of ``features`` and the nodes of ``graph``, in their order."""

    ids: NodeIds
    features: Features | None = None
    graph: Graph | None = None
    node_table: NodeTable | None = None
    given: list[Given] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)  # what was assumed about the files
    raw: RawTable | None = None  # which ``encode`` makes features of
    kept: pd.DataFrame | None = None  # the columns to copy to the output
    intake: Intake = field(default_factory=lambda: Intake(0))  # what the files add to a model's

    def labels(self, settings: LabelSettings, *, numeric: bool, keep_spellings: bool) -> pd.Series:
        """The given ones, by position."""
        return gather(
            self.given,
            self.ids,
            numeric=numeric,
            blank=settings.blank,
            skip_unknown=settings.skip_unknown,
            keep_spellings=keep_spellings,
            overrule=settings.overrule,
        )

    def encode(self, settings: DataSettings, run: RunSettings) -> None:
        """The slow step, which waits until the labels are known to be sound."""
        if self.raw is None:
            return
        features, recipe = encode(self.raw, settings.encoding, run, self.notes)
        self.features, self.intake = features, replace(self.intake, recipe=recipe)
        if self.graph is not None and isinstance(features, np.ndarray):
            # Beside links, a node without features is an average one, and no outlier.
            empty = np.logical_not(features.any(axis=1))
            features[empty] = features[~empty].mean(axis=0) if not empty.all() else 0.0

    def shown(self, rows: Integers) -> pd.DataFrame | None:
        """What a person needs of these rows to label them."""
        frames = [] if self.kept is None else [self.kept.iloc[rows]]
        if self.raw is not None and (recipe := self.intake.recipe) is not None:
            frames.insert(0, self.raw.frame.iloc[rows][recipe.columns].map(as_text).map(printable))
        if not frames:
            return None
        both = pd.concat(frames, axis=1)
        return both.loc[:, ~both.columns.duplicated()]

    def contents(self, with_node_features: bool) -> Contents:
        """For an estimator, whose messages then call the rows by their ids."""
        features = self.features
        if self.node_table and not with_node_features:
            features = None
            self.node_table.source.note("gave only ids and labels, as this method uses links alone")
        elif self.node_table and self.raw is None:
            features = _node_features(self.node_table)
        return Contents(features, self.graph, self.ids.texts.to_numpy(object))

    def stored(self, model: GraphEstimator) -> Stored:
        """The model with the way from a file's columns to its features."""
        stored, own = model._stored(self.intake.recipe), self.intake
        columns = own.columns or stored.intake.columns
        intake = replace(
            stored.intake, columns=columns, scaling=own.scaling, id_column=own.id_column
        )
        return replace(stored, intake=intake)

    def save_graph(self, graph: Graph, path: Path) -> None:
        Graph._wrap(graph._core, naming.pack(self.ids.texts.tolist())).save(path)


@contextmanager
def checked_already(keep_spellings: bool = False, is_encoded: bool = False) -> Iterator[None]:
    """Silences what an estimator says of the data, where it was said as the files were read."""
    with warnings.catch_warnings():
        own = [SpellingWarning] * keep_spellings + [EmptyWarning] * is_encoded
        for kind in [ScaleWarning, ColumnsWarning, *own]:
            warnings.simplefilter("ignore", kind)
        yield


def _node_features(nodes: NodeTable) -> Matrix:
    if not (table := nodes.features()).shape[1]:
        nodes.source.note("gave only ids and labels, as it has no other column to use")
        return None
    if nodes.table is None and clean(table) is not None:
        nodes.source.note(f"took its {table.shape[1]:,} columns as features")
    else:
        nodes.source.note(f"its columns {Attributes.fit(table).describe()}")
    return table


def load(
    settings: DataSettings,
    labels: LabelSettings,
    keep: tuple[str, ...] | None = None,
    *,
    shown: bool = False,
) -> Data:
    """``keep`` names the columns to copy to the output. ``shown`` keeps those for a person."""
    notes: list[str] = []
    raw = replace(raw_options(settings.encoding, keep), shown=shown)
    folder = settings.points and settings.points.is_dir()
    if settings.standardize and (raw.is_raw or folder):
        raise no_effect("standardize", "where an encoder makes the features")
    table, edges = (None, None) if folder else _inputs(settings, notes)
    files = labels_files(settings, labels, notes)
    context = Context(
        set[str]().union(*(file.ids for file in files if edges)),
        {file.id_name for file in files},
        {name for file in files for name in file.columns},
        settings.keep_spellings,
        raw,
    )
    if settings.points and folder:
        return _load_folder(settings.points, files, settings, context, notes)
    main = table or edges
    if main is None:
        raise ValueError(Message("give a file of points, or a graph with ", Argument("edges"), "."))
    # Arrays and edge lists have no such columns, so there the names can only mean a labels file's.
    has_columns = main.kind not in ARRAYS if table else has_attributes(main)
    if not (has_columns or files) and replace(settings.columns, ignore=()) != Columns():
        raise main.error(
            "it has no named columns of ids or labels. Give the labels with ",
            Argument("labels"),
            ".",
        )
    if table is None or table.kind in ARRAYS:
        _refuse_columns(settings, raw)
    if settings.encoding.encoder and not raw.is_raw:
        raise no_effect(
            "encoder", "without ", Argument("text_column"), " or ", Argument("image_column")
        )
    if edges:
        data, used = _load_graph(edges, table, settings, context)
    else:
        data, used = _load_points(main, settings, context)
    for file in files:
        taken = _taken(file, settings.columns, used, context)
        data.given.append(file.given(data.ids, taken, has_columns))
    data.notes = notes
    return data


def labels_files(
    settings: DataSettings, labels: LabelSettings, notes: list[str]
) -> list[LabelsFile]:
    sources = (InputFile(path, labels.format, "labels_", notes) for path in labels.labels)
    return [LabelsFile(source, settings.columns) for source in sources]


def _refuse_columns(settings: DataSettings, raw: RawOptions) -> None:
    given = [name for name, value in asdict(settings.encoding).items() if value]
    for name in given + ["keep_columns"] * (raw.keep is not None):
        raise no_effect(name, "without a table of named columns")


def _load_folder(
    folder: Path,
    files: list[LabelsFile],
    settings: DataSettings,
    context: Context,
    notes: list[str],
) -> Data:
    unused = {"edges": settings.edges, "ignore": settings.columns.ignore} | asdict(settings.format)
    unused |= asdict(replace(settings.encoding, encoder=())) | asdict(settings.edge_options)
    for name in (name for name, value in unused.items() if value):
        raise no_effect(name, "on a folder of images")
    if not files and settings.columns != Columns():
        cure = Message("Give the labels with ", Argument("labels"), ".")
        raise ValueError(Message(f"{folder}: a folder has no columns of ids or labels. ", cure))
    paths = folders.list_images(folder, notes)
    data = Data(NodeIds(paths.index, are_paths=True), notes=notes)
    data.raw = RawTable(paths.reset_index(drop=True).to_frame(), image=folders.COLUMN)
    data.kept = None if context.raw.keep is None else folders.shown(paths)
    for file in files:
        taken = _taken(file, settings.columns, Columns(), context)
        data.given.append(file.given(data.ids, taken, data_has_columns=False))
    return data


def _inputs(settings: DataSettings, notes: list[str]) -> tuple[InputFile | None, InputFile | None]:
    """The table and the graph. With both, each has arguments of its own for its format."""
    both = settings.points and settings.edges

    def opened(path: Path | None, own: Format, prefix: str) -> InputFile | None:
        chosen = {name: value for name, value in asdict(own).items() if value is not None}
        if chosen and not both:
            reason = "without both a node table and ", Argument("edges")
            raise no_effect(prefix + next(iter(chosen)), *reason)
        layout = replace(settings.format, **chosen)
        return InputFile(path, layout, prefix if both else "", notes) if path else None

    table = opened(settings.points, settings.nodes_format, "nodes_")
    edges = opened(settings.edges, settings.edges_format, "edges_")
    return (None, table) if table and not edges and holds_graph(table) else (table, edges)


def _taken(file: LabelsFile, columns: Columns, used: Columns, context: Context) -> Columns:
    """The names that this labels file need not have, since the data or another such file does."""

    def elsewhere(name: str | None) -> str | None:
        found = name and locate(list(context.columns), name) and not locate(file.columns, name)
        return name if found else None

    return Columns(
        used.id_column or elsewhere(columns.id_column),
        used.label_column or elsewhere(columns.label_column),
    )


def _load_points(
    source: InputFile, settings: DataSettings, context: Context
) -> tuple[Data, Columns]:
    for name, value in asdict(settings.edge_options).items():
        if value:
            raise no_effect(name, "without a graph")
    points = read_features(source, settings.columns, context)
    data = Data(NodeIds(points.ids), given=[points.given] if points.given else [], kept=points.kept)
    scaling = None
    if isinstance(points.features, RawTable):
        data.raw = points.features
    else:
        data.features, scaling = scaled(points.features, points.names, source, settings.standardize)
    columns: Any = list(dict.fromkeys(points.names or [])) if points.headed else None
    data.intake = Intake(0, columns, scaling=scaling, id_column=points.id_name)
    return data, points.used


def _load_graph(
    edges: InputFile, table: InputFile | None, settings: DataSettings, context: Context
) -> tuple[Data, Columns]:
    for name in "n_neighbors", "metric", "standardize":
        if getattr(settings, name):
            raise no_effect(name, "on a graph that is given")
    if settings.columns.ignore and (table is None or table.kind in ARRAYS):
        raise no_effect("ignore", "without a table of named columns")
    if table is None:
        network = read_network(edges, settings.columns, settings.edge_options, context)
        given = [network.given] if network.given else []
        return Data(network.ids, graph=network.graph, given=given), network.used
    nodes = NodesFile(table, settings.columns, context)
    context = replace(context, ids=nodes.ids | context.ids)
    network = read_network(edges, Columns(), settings.edge_options, context)
    ids, node_table, labels = nodes.join(network.ids)
    graph = _with_nodes(network.graph, len(ids))
    data = Data(ids, None, graph, node_table, [labels] if labels else [])
    data.raw, data.kept = nodes.raw(node_table, context.raw)
    data.intake = Intake(0, id_column=nodes.id_name or None)
    return data, nodes.used


def _with_nodes(graph: Graph, n: int) -> Graph:
    """With further nodes that have no edge."""
    if n == graph.n_nodes:
        return graph
    weights = graph.to_scipy()
    offsets = np.pad(weights.indptr, (0, n - graph.n_nodes), "edge")
    return Graph(sp.csr_array((weights.data, weights.indices, offsets), shape=(n, n)))
