"""From files, or from data in memory, to a new session's file."""

import io
import json
import os
from collections.abc import Hashable
from contextlib import nullcontext
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from ...encoders import frames
from ...encoders.encoder import Encoder
from ...encoders.pictures import Pictures
from ...encoders.recipe import Recipe
from ...encoders.sentences import Sentences
from ...encoders.words import Words
from ...estimators.graph_builder import GraphBuilder
from ...estimators.intake import Intake
from ...estimators.labels import read_classes
from ...graph.attributes import clean
from ...graph.containers import Contents, unpack
from ...io.cells import as_text
from ...io.classes import warn_of_fractions
from ...io.roles import MAX_SHOWN
from ...methods.problem import BLANK
from ..data import checked_already, load
from ..models import graph_options
from ..settings import DataSettings, LabelJob
from .history import as_label
from .material import FORMAT, Material
from .project import Project, Step, new_key
from .sources import Sources

WHOLE = r"0|-?[1-9][0-9]{0,17}"


@dataclass
class Draft:
    material: Material
    fields: pd.DataFrame  # what a person reads of each row
    images: list[str]
    labels: dict[int, Any]  # by row
    inputs: list[Path] = field(default_factory=list)
    origin: dict[str, Any] | None = None  # how the files were read
    notes: list[str] = field(default_factory=list)

    def write(self, path: str | os.PathLike[str]) -> Project:
        ids, sources = self.material.ids, Sources.of(Path(path), self.inputs, self.images)
        answers = [(row, as_label(label, ids.item(row))) for row, label in self.labels.items()]
        parts = {
            "material": FORMAT.dumps(self.material),
            "fields": _as_parquet(self.fields),
            "sources": json.dumps(vars(sources)).encode(),
        }
        steps = [Step(new_key(), "import", answers)] * bool(answers)
        return Project.create(path, parts, {"origin": self.origin}, steps)


def from_files(job: LabelJob) -> Draft:
    data = load(job.data, job.labels, shown=True)
    given = data.labels(job.labels, numeric=False, keep_spellings=job.data.keep_spellings)
    if len(given):
        warn_of_fractions(given)
    data.encode(job.data, job.run)
    texts, raw = data.ids.texts, data.raw
    ids = texts.to_numpy(object)
    ids = ids.astype(np.int64) if texts.str.fullmatch(WHOLE).all() else ids
    contents = data.contents(with_node_features=True)._replace(ids=ids)
    with checked_already(job.data.keep_spellings, raw is not None):
        material = Material.of(contents, data.intake, GraphBuilder(**graph_options(job)))
    fields = _texts_first(pd.DataFrame() if data.kept is None else data.kept, data.intake.recipe)
    images = raw.frame[raw.image].tolist() if raw and raw.image else []
    origin = {
        "settings": described(job.data) | {"seed": job.run.seed},
        "ids": {"sides": data.ids.sides, "are_paths": data.ids.are_paths},
    }
    return Draft(material, fields, images, given.to_dict(), job.data.paths, origin, data.notes)


def described(settings: DataSettings) -> dict[str, Any]:
    """Those that were given, but for the paths, by the names of their arguments."""
    flat: dict[str, Any] = {}
    for name, value in asdict(settings).items():
        prefix = name.removesuffix("format") if name.endswith("format") else ""
        own = value if isinstance(value, dict) else {name: value}
        # In a format, False is an answer.
        unset = (None,) if name.endswith("format") else (None, False, ())
        flat |= {prefix + key: entry for key, entry in own.items() if entry not in unset}
    return json.loads(json.dumps({k: v for k, v in flat.items() if not isinstance(v, Path)}))


def from_memory(
    data: Any,
    links: Any,
    encoder: Encoder,
    builder: GraphBuilder,
    id_column: Hashable | None,
    label_column: Hashable | None,
) -> Draft:
    data, y = _without_roles(data.to_pandas() if _is_frame(data) else data, id_column, label_column)
    contents, intake = unpack(data, links, n_jobs=builder.n_jobs), Intake(0)
    table, images = contents.features, []
    fields = table if isinstance(table, pd.DataFrame) else pd.DataFrame()
    named = encoder.encoder, encoder.text_column, encoder.image_column
    if any(own is not None for own in named) or _is_raw(contents):
        contents = contents._replace(features=encoder.fit_transform(table))
        intake = Intake(0, recipe=(recipe := encoder._fitted_recipe))
        fields = _texts_first(fields if len(fields.columns) else recipe.frame(table), recipe)
        for name in recipe.columns_of(Pictures):
            images = ["" if pd.isna(path) else str(path) for path in fields[name]]
        fields = fields.iloc[:, :MAX_SHOWN]
    elif fields.shape[1] > MAX_SHOWN:
        fields = fields.select_dtypes(exclude="number").iloc[:, :MAX_SHOWN]
    labels = {}
    if y is not None and (y.notna() & ~y.isin(["", -1])).any():
        read = read_classes(y.to_numpy(object), contents.n_rows, -1)
        labels = {int(k): read.classes[read.codes[k]] for k in np.flatnonzero(read.codes != BLANK)}
    with checked_already(is_encoded=True) if intake.recipe else nullcontext():
        return Draft(Material.of(contents, intake, builder), fields, images, labels)


def _is_frame(data: Any) -> bool:
    return hasattr(data, "to_pandas") and hasattr(data, "columns")


def _without_roles(
    data: Any, id_column: Hashable | None, label_column: Hashable | None
) -> tuple[Any, pd.Series | None]:
    """With its ids in the index, and the labels apart."""
    if not (names := [name for name in (id_column, label_column) if name is not None]):
        return data, None
    if not isinstance(data, pd.DataFrame):
        raise ValueError("id_column and label_column need a frame or a file. Leave them out.")
    frames.select(data, names)
    data = data if id_column is None else data.set_index(id_column)
    return (
        (data, None)
        if label_column is None
        else (data.drop(columns=label_column), data[label_column])
    )


def _is_raw(contents: Contents) -> bool:
    """Beside links, the estimator itself takes a table's categories and gaps."""
    table = contents.features
    if isinstance(table, pd.DataFrame):
        return contents.links is None and clean(table) is None
    first = None if table is None or not hasattr(table, "__iter__") else next(iter(table), None)
    return isinstance(first, str | os.PathLike) or (first is None and isinstance(table, list))


def _texts_first(fields: pd.DataFrame, recipe: Recipe | None) -> pd.DataFrame:
    texts = recipe.columns_of(Sentences, Words) if recipe else []
    return fields.iloc[:, np.argsort([name not in texts for name in fields], kind="stable")]


def _as_parquet(fields: pd.DataFrame) -> bytes:
    import pyarrow.parquet  # slow to import

    def cell(value: Any) -> str:
        return "" if value is pd.NA else as_text(value).encode(errors="replace").decode()

    columns = [pyarrow.array(list(map(cell, own)), "large_string") for _, own in fields.items()]
    names = ["" if name == 0 and len(columns) == 1 else cell(name) for name in fields]
    pyarrow.parquet.write_table(pyarrow.table(columns, names), file := io.BytesIO())
    return file.getvalue()
