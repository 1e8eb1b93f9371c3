"""Encodes files or data in memory, builds the graph, and writes a new session's file."""

import io
import json
import os
from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass, field, fields, is_dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from .._base.atomic import permissions_of
from ..features.cells import as_text
from ..features.frames import as_table, is_frame, select
from ..features.images.pictures import Pictures
from ..features.part import EncodingReport, Resources
from ..features.recipe import Recipe
from ..features.request import Request
from ..features.tables.conventions import Conventions
from ..features.tables.vectors import Vectors
from ..features.texts.sentences import Sentences
from ..features.texts.words import Words
from ..graph.convert.containers import unpack
from ..graph.convert.matrices import features
from ..graph.ids import Index, pack
from ..io.labels.content import Content
from ..io.options import Format
from ..jobs.data import counted_already, load
from ..jobs.methods import graph_options
from ..jobs.settings import DataSettings, LabelJob, LabelSettings, RunSettings
from ..methods.problem import BLANK
from ..storage.sessions import SESSION, SessionData, SessionFile, Step, new_key
from ..tasks.data import GraphOptions, Inputs, encode
from ..tasks.new_rows.predictor import Intake
from ..tasks.targets.as_classes import of_given
from ..tasks.targets.guesses import RawGuesses, read_guesses
from ..tasks.targets.hints import read_names
from ..tasks.targets.labels import read_classes
from ..tasks.targets.slips import check_classes
from .hints import to_store
from .history import as_label
from .source_files import SourceFiles

INTEGER = r"0|-?[1-9][0-9]{0,17}"  # It is written back with the same digits, and fits in 64 bits.
# These options take lists.
REPEATABLE: tuple[str, ...] = ("ignore", "encoder", "text_column", "blank", "labels")
REPEATABLE += ("guess_column", "guess_confidence_column")


@dataclass(frozen=True)
class MemoryColumns:
    """What ``Session.create`` was told of the columns of a frame."""

    id_column: Hashable | None
    label_column: Hashable | None
    ignore: Sequence[Hashable]
    kinds: Mapping[Hashable, str] | None
    keep_spellings: bool
    guess_columns: Sequence[Hashable]
    confidence_columns: Sequence[Hashable]


@dataclass
class Draft:
    """All that a new session's file will hold."""

    data: SessionData
    fields: pd.DataFrame  # what a person reads of each row
    images: list[str]  # the file of each row, if the data has images
    labels: dict[int, Any]  # by row
    checks: list[str]  # a checksum of each row, if the fields do not show all that it holds
    inputs: list[Path] = field(default_factory=list)
    origin: dict[str, Any] | None = None  # how the files were read
    notes: list[str] = field(default_factory=list)
    label_files: tuple[Path, ...] = ()

    def write(self, path: str | os.PathLike[str]) -> SessionFile:
        ids, sources = self.data.ids, SourceFiles.of(Path(path), self.inputs, self.images)
        answers = [(row, as_label(label, ids.item(row))) for row, label in self.labels.items()]
        parts = {
            "material": SESSION.dumps(self.data),
            "fields": _as_parquet(self.fields),
            "sources": json.dumps(vars(sources)).encode(),
        }
        parts |= {"checks": SESSION.dumps(np.array(self.checks, "S"))} if self.checks else {}
        steps = [Step(new_key(), "import", answers)] * bool(answers)
        permissions = permissions_of([*self.inputs, *self.label_files, *self.images])
        return SessionFile.create(path, parts, {"origin": self.origin}, steps, permissions)


def _build(inputs: Inputs, options: GraphOptions, id_column: str | None = None) -> SessionData:
    ids = np.arange(inputs.n_rows) if inputs.ids is None else inputs.ids
    if ids.dtype == object:  # Dates and other objects cannot be stored, so they become their text.
        ids = pack(name if _is_plain(name) else str(name) for name in ids)
    Index(ids).check_distinct()
    with counted_already(inputs):
        data = options.build(inputs)
    given, weights = data.node_features, data.domain.graph.to_scipy()
    features = None if given is None else (given.table, given.has_content)
    # Links alone have no recipe, so an empty one stands in.
    intake = Intake(inputs.recipe or Recipe([Vectors([], 0)], [1.0], {}, []), None, id_column)
    space, arcs = data.feature_space, data.domain.graph._arcs
    return SessionData(ids, weights, data.distinct, space, features, intake, data.seed, arcs)


def _is_plain(value: Any) -> bool:
    if isinstance(value, tuple):
        return all(map(_is_plain, value))
    return value is None or isinstance(value, str | int | float)


def from_files(job: LabelJob) -> Draft:
    data = load(job.data, job.labels, shown=True)
    given = data.labels(job.labels, job.data.keep_spellings)
    texts = data.ids.texts
    inputs = data.inputs(job.data, job.run, targets=of_given(given, len(texts)))
    ids = texts.to_numpy(object)
    ids = ids.astype(np.int64) if texts.str.fullmatch(INTEGER).all() else ids
    encoded = _build(inputs._replace(ids=ids), graph_options(job), data.id_column)
    encoded = replace(encoded, intake=replace(encoded.intake, by_place=data.goes_by_place))
    hints = to_store(data.class_names(inputs, job.run), data.guesses, given.tolist())
    encoded = replace(encoded, hints=hints)
    recipe = encoded.intake.recipe
    fields = _texts_first(pd.DataFrame() if data.kept is None else data.kept, recipe)
    images = _image_paths(data.table.frame, recipe) if recipe.columns_of(Pictures) else []
    origin = {
        "settings": stored_settings(job.data) | {"seed": job.run.seed},
        "ids": {"sides": data.ids.sides, "are_paths": data.ids.are_paths},
    }
    # Only rows that go by their numbers need checksums, to be recognised in a labels file.
    content = data.content if data.ids.are_row_numbers else None
    draft = Draft(encoded, fields, images, given.to_dict(), _all_checks(content))
    draft.inputs, draft.label_files = job.data.paths, job.labels.labels
    draft.origin, draft.notes = origin, data.notes
    return draft


def _image_paths(frame: pd.DataFrame, recipe: Recipe) -> list[str]:
    columns = recipe.columns_of(Pictures)
    return ["" if pd.isna(path) else str(path) for path in frame[columns[0]]] if columns else []


def _all_checks(content: Content | None) -> list[str]:
    return content.checks(np.arange(len(content.frame))) if content and content.checks else []


def stored_settings(settings: DataSettings) -> dict[str, Any]:
    """The settings that were given, apart from paths, by their arguments' names and as JSON."""
    flat: dict[str, Any] = {}
    for name, value in asdict(settings).items():
        prefix = name.removesuffix("format") if name.endswith("format") else ""
        entries = value if isinstance(value, dict) else {name: value}
        # Most settings are off by default, but header=False and the like are a choice.
        for key, entry in entries.items():
            is_choice = name.endswith("format") or key in ("standardize", "directed")
            if entry not in ((None,) if is_choice else (None, False, ())):
                flat[prefix + key] = entry
    return json.loads(json.dumps({k: v for k, v in flat.items() if not isinstance(v, Path)}))


def from_memory(
    data: Any,
    links: Any,
    request: Request,
    resources: Resources,
    options: GraphOptions,
    columns: MemoryColumns,
    directed: bool | None,
    classes: Any,
) -> Draft:
    is_other_frame = hasattr(data, "to_pandas") and hasattr(data, "columns")  # Polars or Arrow
    data, guesses = _split_off_guesses(data.to_pandas() if is_other_frame else data, columns)
    data, y = _split_off_labels(data, columns)
    contents = unpack(data, links, directed=directed, n_jobs=options.runtime.n_jobs)
    labels, targets = {}, []
    if y is not None and (y.notna() & ~y.isin(["", -1])).any():
        read = read_classes(y.to_numpy(object), contents.n_rows, -1)
        check_classes(read, columns.keep_spellings, warn_too=False)
        targets = [read.codes]
        labels = {int(k): read.classes[read.codes[k]] for k in np.flatnonzero(read.codes != BLANK)}
    if contents.links is not None and not (request.named or request.model):
        request = replace(request, table=True)
    findings = EncodingReport(conventions=Conventions.of(columns.kinds))
    inputs = encode(contents, request, resources, findings, targets)
    findings.warn()
    hints = to_store(read_names(classes, inputs.recipe, resources), guesses, [*labels.values()])
    encoded = replace(_build(inputs, options), hints=hints)
    recipe, table = encoded.intake.recipe, contents.features
    is_readable = is_frame(table) or recipe.columns_of(Sentences, Words, Pictures)
    if inputs.features is not None and not is_readable:
        checks = _all_checks(Content.of_array(features(table)))
        return Draft(encoded, pd.DataFrame(), [], labels, checks)
    if table is None or not (is_frame(table) or inputs.recipe):
        return Draft(encoded, pd.DataFrame(), [], labels, [])
    fields = _texts_first(as_table(table) if is_frame(table) else recipe.frame(table), recipe)
    images = _image_paths(fields, recipe)
    content = Content.of_table(fields, list(fields.select_dtypes("number")))
    return Draft(encoded, fields[content.shown], images, labels, _all_checks(content))


def _split_off_guesses(data: Any, columns: MemoryColumns) -> tuple[Any, RawGuesses | None]:
    names, scored = list(columns.guess_columns), list(columns.confidence_columns)
    if not (names or scored):
        return data, None
    if not isinstance(data, pd.DataFrame) or len(scored) > len(names):
        raise ValueError(
            "guess_column needs a frame or a file, and each guess_confidence_column a guess_column."
        )
    cells, scores = select(data, names).to_numpy(object), np.full((len(data), len(names)), None)
    scores[:, : len(scored)] = select(data, scored).to_numpy(object)
    raw = read_guesses(cells, scores, len(data), unlabeled=-1)
    raw = raw and replace(raw, columns=[*map(str, names)], confidence_columns=[*map(str, scored)])
    return data.drop(columns=[*names, *scored]), raw


def _split_off_labels(data: Any, columns: MemoryColumns) -> tuple[Any, pd.Series | None]:
    """The frame with its ids as the index and without the ignored columns, and its labels."""
    id_column, label_column = columns.id_column, columns.label_column
    if not (names := [n for n in (id_column, label_column, *columns.ignore) if n is not None]):
        return data, None
    if not isinstance(data, pd.DataFrame):
        raise ValueError(
            "id_column, label_column and ignore need a frame or a file. Leave them out."
        )
    select(data, names)  # This refuses a name that is no column.
    data = data.drop(columns=list(columns.ignore))
    data = data if id_column is None else data.set_index(id_column)
    if label_column is None:
        return data, None
    return data.drop(columns=label_column), data[label_column]


def _texts_first(fields: pd.DataFrame, recipe: Recipe) -> pd.DataFrame:
    texts = recipe.columns_of(Sentences, Words)
    return fields.iloc[:, np.argsort([name not in texts for name in fields], kind="stable")]


def _as_parquet(fields: pd.DataFrame) -> bytes:
    """Stores every cell as text. The single column of a plain list of texts gets no name."""
    import pyarrow.parquet  # It is slow to import.

    def cell(value: Any) -> str:
        return "" if value is pd.NA else as_text(value).encode(errors="replace").decode()

    columns = [pyarrow.array(list(map(cell, cells)), "large_string") for _, cells in fields.items()]
    names = ["" if name == 0 and len(columns) == 1 else cell(name) for name in fields]
    pyarrow.parquet.write_table(pyarrow.table(columns, names), file := io.BytesIO())
    return file.getvalue()


def _as_pairs(classes: Any) -> tuple[tuple[str, str], ...]:
    """A file's labels are text, so its classes are too."""
    is_list = isinstance(classes, Iterable) and not isinstance(classes, str | Mapping)
    described = dict.fromkeys(classes) if is_list else classes
    if not (
        isinstance(described, Mapping)
        and all(isinstance(k, str | None) for k in described.values())
    ):
        raise ValueError("classes must list names, or for a file map each to a description.")
    return tuple((str(name), text or "") for name, text in described.items())


def job_of(data: Any, graph: Any, run: RunSettings, options: dict[str, Any]) -> LabelJob:
    """From the keyword arguments of ``Session.create`` to the settings of a job on files."""
    if not all(part is None or isinstance(part, str | os.PathLike) for part in (data, graph)):
        raise ValueError("give data and graph both as files, or both as objects in memory.")
    options = {name: value for name, value in options.items() if value is not None}
    for name in options.keys() & REPEATABLE:
        values = options[name] if isinstance(options[name], list | tuple) else [options[name]]
        options[name] = tuple(map(Path if name == "labels" else str, values))
    if "classes" in options:
        options["classes"] = _as_pairs(options["classes"])
    if "classes_file" in options:
        options["classes_file"] = Path(options["classes_file"])
    if "kinds" in options:
        options["kinds"] = tuple((str(name), kind) for name, kind in dict(options["kinds"]).items())

    def take(kind: Any, prefix: str = "", **values: Any) -> Any:
        """Builds a dataclass of settings, and those within it, and uses up their options."""
        for entry in (entry for entry in fields(kind) if entry.name not in values):
            if is_dataclass(entry.type):  # The options of nodes_format are nodes_header and so on.
                inner = entry.name.removesuffix("format") if entry.type is Format else ""
                values[entry.name] = take(entry.type, inner)
            elif prefix + entry.name in options:
                values[entry.name] = options.pop(prefix + entry.name)
        return kind(**values)

    settings = take(DataSettings, points=data and Path(data), edges=graph and Path(graph))
    labels = take(LabelSettings, format=take(Format, "labels_"))
    if options:
        raise TypeError(f"Session.create has no option {next(iter(options))!r}.")
    return LabelJob(data=settings, labels=labels, run=run)
