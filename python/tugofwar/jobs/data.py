"""From a job's files to ids, features or a graph, and the given labels."""

from contextlib import AbstractContextManager
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from .._base.arguments import Integers
from .._base.messages import Argument, Message, silenced
from ..features.tables.leaks import Targets
from ..graph import Graph
from ..graph import ids as naming
from ..graph.build.copies import EmptyWarning
from ..graph.convert.containers import Contents, graph_for_rows
from ..io import folders
from ..io.graphs.nodes import NodesFile
from ..io.graphs.reader import has_attributes, holds_graph, read_network
from ..io.ids import NodeIds
from ..io.input_file import InputFile
from ..io.labels.classes import gather
from ..io.labels.content import Content
from ..io.labels.labels_file import GivenLabels, LabelsFile
from ..io.names import locate
from ..io.options import Columns, Context, Format, RawOptions
from ..io.output import answers_table
from ..io.rows import h5ad
from ..io.rows.arrays import ARRAYS
from ..io.rows.h5ad import AnnotatedRows
from ..io.rows.points import read_points
from ..io.rows.raw import RawTable
from ..io.rows.roles import columns_meant_here
from ..storage import graphs as storage
from ..tasks.data import Inputs
from ..tasks.new_rows.predictor import Intake, Predictor
from ..tasks.result import Result
from ..tasks.targets.guesses import RawGuesses
from ..tasks.targets.hints import Names, read_names
from .encoding import encoded, raw_options, resources
from .hints import checked, guesses_in, without_aside
from .settings import DataSettings, LabelSettings, MethodSettings, RunSettings, no_effect


@dataclass
class Data:
    """``ids`` name the rows of ``table`` and the nodes of ``graph``, in their order."""

    ids: NodeIds
    table: Any = None  # a RawTable or an array, which ``inputs`` makes features of
    graph: Graph | None = None
    given: list[GivenLabels] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)  # what was assumed about the files
    content: Content | None = None  # what a labels file may repeat
    kept: pd.DataFrame | None = None  # the columns to copy to the output
    aside: list[str] = field(default_factory=list)  # those of them that hold guesses
    names: dict[str, str] | None = None  # of the classes, with their descriptions
    guesses: RawGuesses | None = None
    id_column: str | None = None
    is_headed: bool = True

    def labels(
        self,
        settings: LabelSettings,
        keep_spellings: bool,
        method: MethodSettings | None = None,
        n_rows: int | None = None,
    ) -> pd.Series:
        """The given ones, by position. ``n_rows`` counts all rows, where ``ids`` are only some."""
        return gather(
            self.given,
            self.ids,
            self.content,
            n_rows=n_rows or len(self.ids),
            numeric=bool(method and method.regress),
            mark=method.multi_label if method else None,
            blank=settings.blank,
            skip_unknown=settings.skip_unknown,
            keep_spellings=keep_spellings,
            overrule=settings.overrule,
        )

    def inputs(
        self,
        settings: DataSettings,
        run: RunSettings,
        with_table: bool = True,
        targets: Targets = (),
    ) -> Inputs:
        """The slow step, which waits until the labels are known to be sound."""
        ids = self.ids.texts.to_numpy(object)  # so that messages call the rows by them
        table = self.table if with_table or self.graph is None else None
        inputs = encoded(Contents(table, self.graph, ids), settings, run, self.notes, targets)
        if self.table is not None and inputs.features is None:
            why = "it has no other column to use" if with_table else "this method uses links alone"
            self.notes.append(f"the table of nodes gave only ids and labels, as {why}")
        return inputs

    def class_names(self, inputs: Inputs, run: RunSettings) -> Names | None:
        return read_names(self.names, inputs.recipe, resources(run))

    def sources(self, settings: DataSettings, labels: LabelSettings) -> list[Path]:
        """Every file that is read. What is written must have no readers that these lack."""
        raw = self.table if isinstance(self.table, RawTable) else None
        images = raw.frame[raw.image].dropna() if raw and raw.image else ()
        return [*settings.paths, *labels.labels, *map(Path, filter(None, images))]

    def suggestions(self, rows: Integers, ids_are_rows: bool = False) -> pd.DataFrame:
        """A table for a person to fill in, which can be checked against the data afterwards."""
        frames = [] if self.kept is None else [self.kept.iloc[rows].reset_index(drop=True)]
        if self.content is not None:
            frames.insert(
                0, self.content.beside_answers(rows, ids_are_rows or self.ids.are_row_numbers)
            )
        shown = pd.concat(frames, axis=1) if frames else None
        shown = None if shown is None else shown.loc[:, ~shown.columns.duplicated()]
        return answers_table(self.ids.texts[rows], "", shown)

    def predictor(self, result: Result) -> Predictor:
        """The model to save, with what it should know of the file's columns."""
        if result.data.recipe is None:
            raise no_effect("save_model", "on links alone, which say nothing of new rows")
        intake = Intake(result.data.recipe, None, self.id_column, self.goes_by_place)
        return Predictor(intake, result.induction, result.calibrated_output())

    @property
    def goes_by_place(self) -> bool:
        """Whether new rows should meet the columns by their order, as the file has no header."""
        return not self.is_headed and not (self.table.texts or self.table.image)

    def save_graph(self, graph: Graph, path: Path, permissions: int) -> None:
        ids = naming.pack(self.ids.texts.tolist())
        storage.save(graph._core, ids, graph._arcs, path, permissions)


def counted_already(inputs: Inputs) -> AbstractContextManager[None]:
    """Silences the warning of empty rows, where the summary has counted them as empty texts."""
    return silenced(*[EmptyWarning] * bool(inputs.recipe and not inputs.recipe.vectors))


def load(
    settings: DataSettings,
    labels: LabelSettings,
    keep: tuple[str, ...] | None = None,
    *,
    shown: bool = False,
) -> Data:
    """``keep`` names the columns to copy to the output. ``shown`` keeps those for a person."""
    hints = checked(settings.hints)
    data = _load(
        settings,
        labels,
        replace(raw_options(settings.encoding, keep), shown=shown, aside=hints.columns),
    )
    if len(names := dict(hints.classes)) < len(hints.classes):
        raise ValueError(
            f"the classes are {[name for name, _ in hints.classes][:12]}. Name each once."
        )
    data.names = names or None
    if not hints.guess_column:
        return data
    if not data.aside or data.kept is None or settings.points is None:
        raise no_effect("guess_column", "without a table of named columns")
    columns = data.aside[: len(hints.guess_column)], data.aside[len(hints.guess_column) :]
    data.guesses = guesses_in(data.kept, *columns, InputFile(settings.points, settings.format))
    data.kept = without_aside(data.kept, data.aside, None if shown else keep)
    return data


def _load(settings: DataSettings, labels: LabelSettings, raw: RawOptions) -> Data:
    notes: list[str] = []
    folder = settings.points and settings.points.is_dir()
    if settings.standardize is not None and (raw.named or settings.encoding.encoder or folder):
        raise no_effect(
            "standardize" if settings.standardize else "no_standardize",
            "where an encoder makes the features",
        )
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
        raise ValueError(
            Message(
                "give a file of points, or a graph with ",
                Argument("edges"),
                ". Name the file before the flags.",
            )
        )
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
    if table and table.kind == h5ad.SUFFIX:
        _refuse_columns(settings, replace(raw, keep=None))
        data, used = _load_annotated(table, edges, settings, context)
    elif edges:
        data, used = _load_graph(edges, table, settings, context)
    else:
        data, used = _load_points(main, settings, context)
    for file in files:
        taken = _taken(file, settings.columns, used, context)
        data.given.append(file.given(data.ids, taken, has_columns, data.content))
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
    data.table = RawTable(paths.reset_index(drop=True).to_frame(), image=folders.COLUMN)
    data.content = Content(folders.shown(paths), [folders.COLUMN])
    data.kept = None if context.raw.keep is None else folders.shown(paths)
    for file in files:
        taken = _taken(file, settings.columns, Columns(), context)
        data.given.append(file.given(data.ids, taken, False, data.content))
    return data


def _inputs(settings: DataSettings, notes: list[str]) -> tuple[InputFile | None, InputFile | None]:
    """The table and the graph. With both, each has arguments of its own for its format."""
    both = settings.points and settings.edges

    def opened(path: Path | None, layout: Format, prefix: str) -> InputFile | None:
        chosen = {name: value for name, value in asdict(layout).items() if value is not None}
        if chosen and not both:
            reason = "without both a node table and ", Argument("edges")
            raise no_effect(prefix + next(iter(chosen)), *reason)
        merged = replace(settings.format, **chosen)
        return InputFile(path, merged, prefix if both else "", notes) if path else None

    table = opened(settings.points, settings.nodes_format, "nodes_")
    edges = opened(settings.edges, settings.edges_format, "edges_")
    return (None, table) if table and not edges and holds_graph(table) else (table, edges)


def _taken(file: LabelsFile, columns: Columns, used: Columns, context: Context) -> Columns:
    """The names that this labels file need not have, since the data or another such file does."""

    def elsewhere(name: str | None) -> str | None:
        is_elsewhere = (
            name and locate(list(context.columns), name) and not locate(file.columns, name)
        )
        return name if is_elsewhere else None

    return Columns(
        used.id_column or elsewhere(columns.id_column),
        used.label_column or elsewhere(columns.label_column),
    )


def _refuse_edge_options(settings: DataSettings) -> None:
    for name, value in asdict(settings.edge_options).items():
        if value:
            raise no_effect(name, "without a graph")


def _load_annotated(
    source: InputFile, edges: InputFile | None, settings: DataSettings, context: Context
) -> tuple[Data, Columns]:
    """As with an AnnData in Python, the file's own graph of neighbours counts as given links."""
    if settings.columns.ignore:
        raise no_effect("ignore", "on an AnnData file, whose features are all of X")
    rows = AnnotatedRows.read(source)
    used = columns_meant_here(rows.names, settings.columns, context)
    ids = rows.ids(used.id_column)
    data = Data(NodeIds(pd.Index(ids)), rows.features, id_column=used.id_column)
    if edges:
        context = replace(context, ids={*ids, *context.ids})
        network = read_network(edges, Columns(), settings.edge_options, context)
        links = network.graph._named(network.ids.texts.to_numpy(object))
        data.graph = graph_for_rows(links, ids.to_numpy(object), len(ids))
    else:
        _refuse_edge_options(settings)
        asks_for_graph = rows.features is not None and (settings.n_neighbors or settings.metric)
        if rows.links is not None and not asks_for_graph:
            data.graph = rows.links
            source.note("took the links from obsp['connectivities']")
    for name in ("n_neighbors", "metric") if data.graph else ():
        if getattr(settings, name):
            raise no_effect(name, "on a graph that is given")
    if used.label_column is not None:
        data.given = [GivenLabels(source, ids, rows.column(used.label_column, "label_column"))]
    keep = () if context.raw.shown else context.raw.keep
    if context.raw.aside and keep != ():
        keep = (*(keep or ()), *context.raw.aside)
    data.kept, data.aside = rows.kept(keep, used.id_column, used.label_column), [*context.raw.aside]
    data.content = None if rows.features is None else Content.of_array(rows.features)
    return data, used


def _load_points(
    source: InputFile, settings: DataSettings, context: Context
) -> tuple[Data, Columns]:
    _refuse_edge_options(settings)
    points = read_points(source, settings.columns, context)
    data = Data(NodeIds(points.ids), points.table, given=[points.given] if points.given else [])
    data.content, data.kept, data.id_column = points.content, points.kept, points.id_name
    data.aside = points.aside
    data.is_headed = points.headed or source.kind in ARRAYS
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
    ids, labels = nodes.join(network.ids)
    data = Data(ids, graph=_with_nodes(network.graph, len(ids)), given=[labels] if labels else [])
    data.table, data.kept, data.content = nodes.features()
    data.id_column, data.aside = nodes.id_name or None, nodes.aside
    return data, nodes.used


def _with_nodes(graph: Graph, n: int) -> Graph:
    """With further nodes that have no edge."""
    return graph if n == graph.n_nodes else graph._moved(np.arange(graph.n_nodes), n)
