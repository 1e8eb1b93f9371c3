"""Gives a session's rows other features, and a new graph. Their labels and history stay."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from .._base.arguments import Integers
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
from .creating import content_parts, encode_rows, row_images
from .fields import as_fields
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
        return read_again(
            session, data, None, {k: v for k, v in options.items() if k not in OPTIONS}
        )
    named = {name: options.get(name) or () for name in ("text_column", "kinds")}
    reading = {k: v for k, v in options.items() if k not in ("ignore", "n_neighbors", "metric")}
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
    old, given = session.data, as_stored(options)
    for name in ("n_neighbors", "metric") if old.space is None else ():
        if name in given:
            raise no_effect(name, "on a graph that is given")
    settings = _current_settings(session, has_new_data=rows is not None)
    if "encoder" in given:
        settings.pop("prefix", None)
    settings |= given
    has_new_data, rows = rows is not None, _in_order(session, rows) if rows else _own_rows(session)
    links = None if old.space else old.domain.graph
    answers = session.answers().taught
    labeled = np.flatnonzero(answers.given >= 0)
    labels = dict(zip(labeled.tolist(), answers.labels.named(labeled, answers.names), strict=True))
    table = _without(rows.table, settings.get("ignore", []), must_exist="ignore" in given)

    request = Request.of(*map(settings.get, ("encoder", "text_column", "image_column", "prefix")))
    if not request.table:
        request = replace(request, scaling=scaling_for(settings.get("standardize")))
    rule = {name: settings[name] for name in ("n_neighbors", "metric") if name in settings}
    graph_options = GraphOptions(**rule, seed=old.seed, runtime=resources.runtime)
    kinds = dict(settings.get("kinds", ()))
    to_encode = replace(rows, table=table, links=links, labels=labels)
    data, lists = encode_rows(to_encode, request, kinds, resources, graph_options)
    recipe = data.intake.recipe
    hints = _hints(session, recipe if data.features is not None else None, resources)
    data = replace(data, intake=replace(old.intake, recipe=recipe), hints=hints)

    path = session.file.path
    sources = SourceFiles.of(path, rows.inputs, row_images(rows, recipe))
    sources = replace(session.sources, images=[]).followed_by(
        sources, [*range(len(sources.images))], path
    )
    if not has_new_data:
        kept = {k: v for k, v in session.sources.marks.items() if k in session.sources.inputs}
        sources = replace(session.sources, images=sources.images, marks=sources.marks | kept)
    checks = rows.checks if has_new_data else session.checks
    parts = whole_parts(data, lists) | content_parts(as_fields(rows.shown, recipe), checks)
    parts |= {"sources": sources.dumps(), "map": None, TYPICAL: None}
    # The columns that were ignored at first are no part of the session. These are only not encoded.
    stored = {
        k: v
        for k, v in session.origin.get("settings", {}).items()
        if k not in OPTIONS or k == "ignore"
    }
    origin = {"settings": stored | {k: v for k, v in settings.items() if k != "ignore"}}
    origin["not_encoded"] = settings.get("ignore", [])
    keep_private(session, rows)
    step = Step(new_key(), "encode", [], annotator=annotator)
    if not session.file.revise(
        session.revision, [step], {"origin": session.origin | origin}, parts
    ):
        raise OSError(f"another process changed the rows of {session.file.name}. Try again.")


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


def _own_rows(session: OpenSession) -> RawRows:
    recipe, sources = session.data.intake.recipe, session.sources
    shown = session.fields.to_pandas().rename(columns={"": 0} | {str(k): k for k in recipe.inputs})
    table = shown.reindex(range(session.ids.size))
    for name in recipe.columns_of(Pictures):
        table[name] = [path and sources.locate(path, session.file.path) for path in sources.images]
    if not table.shape[1] or not set(recipe.columns) <= set(table):
        raise ValueError(
            "the session keeps only the features of these rows, and not their columns. Give the "
            "data again, with every row of the session."
        )
    return RawRows(table, None, session.ids, None, shown, None, {}, None)


def _in_order(session: OpenSession, rows: RawRows) -> RawRows:
    """The session's rows among these: by id, by the columns that both have, or else by position."""
    n, has_ids = session.ids.size, rows.id_column or not matching.counts_rows(rows.ids)
    fields = session.fields, as_fields(rows.shown, session.data.intake.recipe)
    old, new = (
        matching.Side(ids, {name: own[name] for name in own.column_names})
        for ids, own in zip((session.ids, rows.ids), fields, strict=True)
    )
    found: Integers
    if has_ids and session.has_real_ids:
        found = matching.by_ids(old, new).rows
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
    return replace(rows, table=table, ids=session.ids, shown=shown, content=content)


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
