"""Gives a session's rows other features, and a new graph. Their labels and history stay."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from .._base.arguments import Integers
from .._base.messages import warn
from ..features.frames import is_frame
from ..features.images.pictures import Pictures
from ..features.part import Resources
from ..features.request import TABLE, Request, scaling_for
from ..features.texts.sentences import Sentences
from ..features.texts.words import Words
from ..jobs.settings import no_effect
from ..storage.session_data import SessionHints, whole_parts
from ..storage.sessions import Step, new_key
from ..tasks.data import GraphOptions
from ..tasks.targets.hints import read_names
from . import matching
from .adding import keep_private
from .creating import Encoded, content_parts, encode_rows, row_images
from .fields import as_fields
from .incoming import brings_ids
from .notation import kinds_of_fields, values_in
from .open_session import TYPICAL, OpenSession
from .options import as_stored, is_file
from .reading import RawRows
from .rereading import read_again
from .source_files import SourceFiles

COLUMNS = ("text_column", "image_column", "ignore", "kinds")
OPTIONS = (*COLUMNS, "encoder", "prefix", "standardize", "n_neighbors", "metric")


def read_for_reencoding(session: OpenSession, data: Any, options: dict[str, Any]) -> RawRows:
    """The data is read with the columns that ``options`` name, and not with the session's."""
    if not is_file(data, None):
        reading = {k: v for k, v in options.items() if k not in OPTIONS or k == "ignore"}
        return replace(read_again(session, data, None, reading), kinds=options.get("kinds") or {})
    named = {name: options.get(name) or () for name in ("text_column", "kinds")}
    reading = {k: v for k, v in options.items() if k not in ("n_neighbors", "metric")}
    unset = {"image_column": None, "encoder": None}
    return read_again(session, data, None, unset | reading | named)


def reencode(
    session: OpenSession,
    rows: RawRows | None,
    options: dict[str, Any],
    annotator: str,
    resources: Resources,
) -> None:
    """``rows`` is the data, read again. Without it, the session's own copy is encoded."""
    old, given, path = session.data, as_stored(options), session.file.path
    for name in ("n_neighbors", "metric") if old.space is None else ():
        if name in given:
            raise no_effect(name, "on a graph that is given")
    settings = _current_settings(session, has_new_data := rows is not None)
    if "encoder" in given:
        settings.pop("prefix", None)
    settings |= given
    # A column that is ignored in given data is dropped for good, and stays in the setting "ignore".
    # One that is ignored in the session's own copy is still shown, and is listed as "not_encoded".
    not_encoded, edited = [] if has_new_data else settings.pop("ignore"), np.empty(0, np.intp)
    if rows is None:
        rows = _own_rows(session, user_named_columns=bool(given.keys() & {*COLUMNS, "encoder"}))
        rows.table = _without(rows.table, not_encoded, must_exist="ignore" in given)
        rows.kinds = kinds_of_fields(dict(settings.get("kinds", ())))
    else:
        rows, edited = _in_order(session, rows)
    data, lists = _encoded(session, rows, settings, resources)

    recipe = data.intake.recipe
    sources = SourceFiles.of(path, rows.inputs, row_images(rows, recipe))
    if sources.images and session.sources.images:
        changed = np.flatnonzero(np.not_equal(sources.digests(), session.sources.digests()))
        edited = np.union1d(edited, changed)
    sources = replace(session.sources, images=[]).followed_by(
        sources, [*range(len(sources.images))], path
    )
    if not has_new_data:
        kept = {k: v for k, v in session.sources.marks.items() if k in session.sources.inputs}
        sources = replace(session.sources, images=sources.images, marks=sources.marks | kept)
    # Embeddings give a person nothing to read, so the session's fields stay beside them.
    fields = as_fields(rows.shown, recipe, rows.conventions) if rows.shown.size else session.fields
    parts = whole_parts(data, lists) | {"sources": sources.dumps(), "map": None, TYPICAL: None}
    parts |= content_parts(fields, rows.checks if has_new_data else session.checks)
    stored = session.origin.get("settings", {})
    stored = {k: v for k, v in stored.items() if k not in OPTIONS or k == "ignore"}
    origin = session.origin | {"settings": stored | settings, "not_encoded": not_encoded}
    edit = Step(new_key(), "edit", [(row, None) for row in edited.tolist()], annotator=annotator)
    steps = [edit] * bool(edited.size) + [Step(new_key(), "encode", [], annotator=annotator)]
    keep_private(session, rows)
    if not session.file.revise(session.revision, steps, {"origin": origin}, parts):
        raise OSError(f"another process changed the rows of {session.file.name}. Try again.")
    if edited.size:
        warn(
            f"the data changed the content of {edited.size:,} of the rows, such as the one with "
            f"the id {session.ids.item(edited[0])!r}. Their labels stay. The history lists them as "
            "edits."
        )


def _encoded(
    session: OpenSession, rows: RawRows, settings: dict[str, Any], resources: Resources
) -> Encoded:
    old, answers = session.data, session.answers().taught
    labeled = np.flatnonzero(answers.given >= 0)
    labels = dict(zip(labeled.tolist(), answers.labels.named(labeled, answers.names), strict=True))
    request = Request.of(*map(settings.get, ("encoder", "text_column", "image_column", "prefix")))
    if not request.table:
        request = replace(request, scaling=scaling_for(settings.get("standardize")))
    rule = {name: settings[name] for name in ("n_neighbors", "metric") if name in settings}
    options = GraphOptions(**rule, seed=old.seed, runtime=resources.runtime)
    rows = replace(rows, links=None if old.space else old.domain.graph, labels=labels)
    data, lists = encode_rows(rows, request, resources, options)
    recipe = data.intake.recipe
    hints = _hints(session, recipe if data.features is not None else None, resources)
    return Encoded(replace(data, intake=replace(old.intake, recipe=recipe), hints=hints), lists)


def _current_settings(session: OpenSession, has_new_data: bool) -> dict[str, Any]:
    """How the rows are encoded now. New data may have other columns, and keeps only the graph's."""
    data, settings = session.data, dict[str, Any]()
    if data.space is not None:
        settings = {"n_neighbors": data.space.index.k, "metric": data.space.metric}
    if has_new_data:
        return settings
    stored, recipe = session.origin.get("settings", {}), data.intake.recipe
    settings |= {name: stored[name] for name in OPTIONS if name in stored}
    settings["ignore"] = session.origin.get("not_encoded", [])
    for name in recipe.columns_of(Pictures) if len(recipe.columns) == 1 else ():
        settings["image_column"] = name  # A folder's one column was never named.
    if not session.origin:  # An early session from memory has only its recipe to tell.
        named = recipe.columns_of(Sentences, Words, Pictures)
        models = ["tfidf"] * bool(recipe.columns_of(Words))
        settings["encoder"] = models + [TABLE] * (0 < len(named) < len(recipe.columns))
        settings["text_column"] = recipe.columns_of(Sentences, Words)
    return settings


def _own_rows(session: OpenSession, user_named_columns: bool) -> RawRows:
    recipe, sources = session.data.intake.recipe, session.sources
    shown = session.fields.to_pandas().rename(columns={"": 0} | {str(k): k for k in recipe.inputs})
    table = shown.reindex(range(session.ids.size))
    for name in recipe.columns_of(Pictures):
        table[name] = [path and sources.locate(path, session.file.path) for path in sources.images]
    has_encoded_columns = bool(recipe.columns) and set(recipe.columns) <= set(table)
    if not table.shape[1] or not (
        has_encoded_columns or (user_named_columns and not recipe.columns)
    ):
        raise ValueError(
            "the session keeps only the features of these rows, and not their columns. Give the "
            "data again, with every row of the session."
        )
    return RawRows(table, None, session.ids, None, shown, None, {}, None)


def _in_order(session: OpenSession, rows: RawRows) -> tuple[RawRows, Integers]:
    """The session's rows among these, and those of them whose content differs here.

    They are found by id, by the columns that both sides have, or else by position.
    """
    n, recipe, edited = session.ids.size, session.data.intake.recipe, np.empty(0, np.intp)
    fields = session.fields, as_fields(rows.shown, recipe, rows.conventions)
    old, new = (
        matching.Side(ids, {name: own[name] for name in own.column_names}, values_in(own, recipe))
        for ids, own in zip((session.ids, rows.ids), fields, strict=True)
    )
    found: Integers
    if brings_ids(rows, session) and session.has_real_ids:
        for name in recipe.columns_of(Pictures):  # Their folder may have moved.
            old.columns.pop(str(name), None)
        found = (matches := matching.by_ids(old, new)).rows
        edited = np.sort(found[matches.is_edited])
    elif old.columns.keys() & new.columns.keys():
        found = matching.by_content(old, new).rows
    elif rows.ids.size == n:
        found = np.arange(n)
    else:
        raise ValueError(
            f"the data has {rows.ids.size:,} rows and no ids, and the session has {n:,}. Give a "
            "row for each, in the order of the session's table."
        )
    places = np.full(n, -1)
    places[found[found >= 0]] = np.flatnonzero(found >= 0)
    if (missing := np.flatnonzero(places < 0)).size:
        raise ValueError(
            f"the data lacks {missing.size:,} of the session's rows, such as the one with the id "
            f"{session.ids.item(missing[0])!r}. Give every row, as it was when it was added."
        )
    table = rows.table.iloc[places] if is_frame(rows.table) else _rows_of(rows.table, places)
    shown = rows.shown.iloc[places] if rows.shown.shape[1] else rows.shown
    content = rows.content
    if content and (checks := content.checks):
        content = replace(content, checks=lambda some: checks(places[some]))
    return replace(rows, table=table, ids=session.ids, shown=shown, content=content), edited


def _rows_of(table: Any, places: Integers) -> Any:
    if table is None:
        raise ValueError("the data holds only links. Give a table with a row for each node.")
    return (
        [table[place] for place in places.tolist()]
        if isinstance(table, list | tuple)
        else table[places]
    )


def _without(table: Any, names: list[Any], must_exist: bool) -> Any:
    present = [name for name in names if name in getattr(table, "columns", ())]
    if must_exist and len(present) < len(names):
        columns = list(getattr(table, "columns", ()))
        raise ValueError(f"ignore names {names}, but the columns are {columns[:12]}.")
    return table.drop(columns=present) if isinstance(table, pd.DataFrame) else table


def _hints(session: OpenSession, recipe: Any, resources: Resources) -> SessionHints:
    """The classes' names and descriptions are encoded anew too."""
    hints = session.data.hints
    if hints.names is None or hints.names.prototypes is None:
        return hints
    texts = session.origin.get("descriptions") or dict(
        session.origin.get("settings", {}).get("classes", ())
    )
    described = {name: texts.get(str(name)) or None for name in hints.names.classes}
    return replace(hints, names=read_names(described, recipe, resources))
