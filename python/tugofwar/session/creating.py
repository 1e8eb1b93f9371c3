"""Encodes a new session's rows, builds their graph, and writes its file."""

import os
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from .._base.atomic import permissions_of
from ..features.frames import is_frame
from ..features.part import EncodingReport, Resources
from ..features.recipe import Recipe
from ..features.request import Request
from ..features.tables.leaks import Targets
from ..features.tables.vectors import Vectors
from ..graph.build import precomputed
from ..graph.build.domain import domain_of_features
from ..graph.convert.containers import Contents
from ..graph.ids import Index
from ..graph.search.neighbors import NeighborLists
from ..jobs.data import counted_already
from ..jobs.methods import graph_options
from ..jobs.settings import LabelJob, no_effect
from ..storage.session_data import SESSION, SessionData, SessionHints, whole_parts
from ..storage.sessions import Answer, Parts, SessionFile, Step, new_key
from ..tasks.data import GraphOptions, Inputs, encode
from ..tasks.new_rows.predictor import Intake
from ..tasks.targets.as_classes import of_given
from ..tasks.targets.hints import Names, read_names
from .answers import classes_in
from .fields import as_fields, image_paths, to_parquet
from .hints import to_store
from .options import stored_settings
from .reading import RawRows, read_files
from .source_files import SourceFiles


class Encoded(NamedTuple):
    data: SessionData
    lists: NeighborLists | None  # from which an add extends a graph that was built here


@dataclass
class Draft:
    """All that a new session's file will hold."""

    rows: RawRows
    encoded: Encoded
    origin: dict[str, Any]  # how the rows were read and encoded
    mark: str | None

    def write(self, path: str | os.PathLike[str], annotator: str) -> SessionFile:
        rows, recipe = self.rows, self.encoded.data.intake.recipe
        images = row_images(rows, recipe)
        sources = SourceFiles.of(Path(path), rows.inputs, images)
        parts = whole_parts(*self.encoded) | {"sources": sources.dumps()}
        parts |= content_parts(as_fields(rows.shown, recipe, rows.conventions), rows.checks)
        steps = [Step(new_key(), "import", [*rows.labels.items()], annotator=annotator)]
        permissions = permissions_of([*rows.inputs, *rows.label_files, *images])
        notes = {"origin": self.origin | {"id_column": rows.id_column}, "mark": self.mark}
        return SessionFile.create(path, parts, notes, steps * bool(rows.labels), permissions)


def row_images(rows: RawRows, recipe: Recipe) -> list[str]:
    return image_paths(rows.table if is_frame(rows.table) else rows.shown, recipe)


def content_parts(fields: Any, checks: Any) -> Parts:
    stored = SESSION.dumps(np.array(checks, "S")) if len(checks) else None
    return {"fields": to_parquet(fields), "checks": stored}


def with_graph(inputs: Inputs, options: GraphOptions) -> Encoded:
    assert inputs.ids is not None
    Index(inputs.ids).check_distinct()
    if inputs.links is None:
        precomputed.warn_if_weights(inputs.features)
        space = options.feature_space(inputs.features)
        with counted_already(inputs):
            domain, lists = domain_of_features(space, None, None, options.runtime, options.device)
    else:
        domain, lists = options.build(inputs).domain, None
    given = inputs.node_features
    # Links alone have no recipe, so an empty one stands in.
    intake = Intake(inputs.recipe or Recipe([Vectors([], 0)], [1.0], {}, []))
    data = SessionData(
        *(inputs.ids, domain.graph.to_scipy(), domain.distinct),
        space=None if lists is None else domain.space,  # type: ignore[arg-type]
        node_features=None if given is None else (given.table, given.has_content),
        intake=intake,
        seed=options.seed,
        arcs=domain.graph._arcs,
    )
    return Encoded(data, lists)


def as_targets(labels: Mapping[int, Answer], n_rows: int) -> Targets:
    """The labels, so that a column that gives them away is left out."""
    return of_given(pd.Series(labels, dtype=object).map(str), n_rows) if labels else []


def from_files(job: LabelJob, mark: str | None) -> Draft:
    rows, data = read_files(job, mark)
    inputs = data.inputs(job.data, job.run, targets=as_targets(rows.labels, rows.ids.size))
    encoded, lists = with_graph(inputs._replace(ids=rows.ids), graph_options(job))
    intake = replace(encoded.intake, id_column=data.id_column, by_place=data.goes_by_place)
    hints = _hints(data.class_names(inputs, job.run), rows, mark)
    origin = {
        "settings": stored_settings(job.data) | {"seed": job.run.seed},
        "ids": {"sides": data.ids.sides, "are_paths": data.ids.are_paths},
        "blank": job.labels.blank,
        "descriptions": data.names,
    }
    return Draft(rows, Encoded(replace(encoded, intake=intake, hints=hints), lists), origin, mark)


def encode_rows(
    rows: RawRows,
    request: Request,
    resources: Resources,
    options: GraphOptions,
) -> Encoded:
    if rows.links is not None and not (request.named or request.model):
        request = replace(request, table=True)
    findings = EncodingReport(conventions=rows.conventions)
    contents, targets = (
        Contents(rows.table, rows.links, rows.ids),
        as_targets(rows.labels, rows.ids.size),
    )
    inputs = encode(contents, request, resources, findings, targets)
    findings.warn()
    return with_graph(inputs, options)


def from_memory(
    rows: RawRows,
    encoded: Encoded,
    classes: Any,
    settings: dict[str, Any],
    mark: str | None,
    resources: Resources,
) -> Draft:
    data, lists = encoded
    recipe = None if data.features is None else data.intake.recipe
    hints = _hints(read_names(classes, recipe, resources), rows, mark)
    described = classes.items() if isinstance(classes, Mapping) else ()
    descriptions = {str(name): text for name, text in described if isinstance(text, str)}
    origin = {"settings": settings, "descriptions": descriptions}
    return Draft(rows, Encoded(replace(data, hints=hints), lists), origin, mark)


def _hints(names: Names | None, rows: RawRows, mark: str | None) -> SessionHints:
    if mark is None:
        return to_store(names, rows.guesses, [*rows.labels.values()])
    if rows.guesses:
        raise no_effect("guess_column", "where a row may have several labels")
    given = [tag for answer in rows.labels.values() for tag in classes_in(answer)]
    return to_store(names and replace(names, prototypes=None), None, [*given])
