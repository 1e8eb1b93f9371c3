"""Reads more data for a session that exists, in the way in which its first rows were read."""

from collections.abc import Hashable
from dataclasses import fields, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from ..features.frames import as_table, is_frame, select
from ..features.request import several
from ..features.tables.conventions import DECIMAL_KINDS
from ..features.tables.numbers import Numbers
from ..features.tables.vectors import Vectors
from ..graph.convert.containers import unpack
from ..graph.convert.matrices import as_dense, features
from ..io.graphs.reader import holds_graph
from ..io.input_file import InputFile
from ..io.names import holds_name, locate
from ..io.options import EdgeOptions, Format
from ..io.rows import h5ad
from ..io.rows.arrays import ARRAYS
from ..io.tables.formats import stream_tables
from ..jobs.settings import LabelSettings, RunSettings
from .notation import kinds_of_later_files, marks_by_size
from .open_session import OpenSession
from .options import REPEATABLE, is_file, job_of
from .reading import MemoryColumns, RawRows, as_pandas, read_files, read_memory, shown_of

# The stored options that name columns which later data may lack.
OPTIONAL = ("id_column", "label_column", "ignore", "guess_column", "guess_confidence_column")
ENCODING = ("text_column", "image_column", "encoder", "kinds")
FORMATS = {side + one.name for one in fields(Format) for side in ("", "nodes_", "edges_")}
EDGES = {one.name for one in fields(EdgeOptions)}


def read_again(
    session: OpenSession,
    data: Any,
    graph: Any,
    options: dict[str, Any],
    labels: LabelSettings | None = None,
) -> RawRows:
    """``options`` go before the stored ones. ``labels`` come from the command line."""
    stored = session.origin.get("settings", {}) | {"id_column": session.id_column}
    stored = {name: value for name, value in stored.items() if value is not None}
    stored.pop("decimal", None)
    stored["kinds"] = kinds_of_later_files(dict(stored.get("kinds", ())))
    if not is_file(data, graph):
        return _from_memory(session, data, graph, stored, options)
    run = RunSettings(n_jobs=session.runtime.n_jobs)
    paths = job_of(data, graph, run, dict(options)).data
    carried = {"keep_spellings": stored.get("keep_spellings")}
    carried |= {name: stored[name] for name in stored.keys() & EDGES if session.data.space is None}
    # Next week's file may be of another kind, and then what was said of the first does not hold.
    suffixes = {path.suffix for path in session.sources.all_inputs(session.file.path)[:2]}
    if {path.suffix for path in paths.paths} <= suffixes:
        carried |= {name: stored[name] for name in stored.keys() & FORMATS}
    given_format = job_of(data, graph, run, carried | options).data
    if paths.points and not paths.points.is_dir():
        layout = {k: v for k, v in vars(given_format.nodes_format).items() if v is not None}
        carried |= _columns_in(
            paths.points, replace(given_format.format, **layout), stored, session
        )
    if options.get("kinds"):
        options = options | {"kinds": (carried.get("kinds") or {}) | dict(options["kinds"])}
    job = job_of(data, graph, run, carried | options)
    labels = labels or job.labels
    labels = replace(labels, blank=labels.blank or tuple(session.origin.get("blank", ())))
    return read_files(replace(job, labels=labels), session.mark)[0]


def _columns_in(
    path: Path, layout: Format, stored: dict[str, Any], session: OpenSession
) -> dict[str, Any]:
    """The stored options that speak of columns, as far as this file has those."""
    source, recipe = InputFile(path, layout), session.data.intake.recipe
    if source.kind in ARRAYS or holds_graph(source):
        return {}
    if source.kind == h5ad.SUFFIX:
        return _present(
            stored, h5ad.AnnotatedRows.read(source).names, ("id_column", "label_column")
        )
    prose = [str(name) for name in stored.get("text_column", ())]
    known = [*prose, *map(str, recipe.columns[:20]), *map(str, several(stored.get("id_column")))]
    table = next(stream_tables(source, known, prose))
    if table.has_header is None and holds_name(table.head[0], known):
        table.set_header(True)
    names = table.unique_names(range(table.width))
    # Categories that happen to look like numbers in this file must stay as they were typed.
    words = set(recipe.columns).difference(recipe.columns_of(Numbers, Vectors))
    kinds = {str(name): "text" for name in words} | dict(stored.get("kinds", ()))
    options = {name: stored[name] for name in ENCODING if name in stored}
    options["kinds"] = {name: kind for name, kind in kinds.items() if locate(names, str(name))}
    return options | _present(stored, names, OPTIONAL)


def _present(stored: dict[str, Any], names: list[str], options: tuple[str, ...]) -> dict[str, Any]:
    present: dict[str, Any] = {}
    for option in filter(stored.__contains__, options):
        if option in REPEATABLE:
            # On the command line one entry may list several columns.
            entries = [str(entry) for entry in stored[option]]
            parts = [one for k in entries for one in ([k] if locate(names, k) else k.split(","))]
            present[option] = [name for name in parts if locate(names, name)]
        elif locate(names, str(stored[option])):
            present[option] = str(stored[option])
    return present


def _from_memory(
    session: OpenSession, data: Any, graph: Any, stored: dict[str, Any], options: dict[str, Any]
) -> RawRows:
    if unknown := options.keys() - {
        "id_column",
        "label_column",
        "keep_spellings",
        "ignore",
        "kinds",
    }:
        raise TypeError(f"there is no option {min(unknown)!r} for data in memory.")
    data, graph = (graph, None) if data is None else (as_pandas(data), graph)
    names: dict[str, Hashable] = {}
    if isinstance(data, pd.DataFrame):
        names = {str(name): name for name in data}
    present = _present(stored, list(names), OPTIONAL)
    if options.get("ignore") is not None:
        present["ignore"] = list(map(str, select(data, list(several(options["ignore"])))))

    def own(option: str) -> Any:
        found = [
            list(names.values())[locate(list(names), k)[0]]
            for k in np.ravel(present.get(option, []))
        ]
        return found if option in REPEATABLE else options.get(option, next(iter(found), None))

    keep_spellings = options.get("keep_spellings", stored.get("keep_spellings", False))
    columns = replace(MemoryColumns(*map(own, OPTIONAL)), keep_spellings=keep_spellings)
    if graph is not None and isinstance(data, pd.DataFrame):
        data = _with_linked_rows(data, columns.id_column, graph)
        columns = replace(columns, id_column=None)
    directed, n_jobs = session.data.arcs is not None or None, session.runtime.n_jobs
    has_links = graph is not None or not isinstance(data, pd.DataFrame | np.ndarray | list)
    rows = read_memory(data, graph, columns, session.mark, directed if has_links else None, n_jobs)
    return replace(rows, kinds=stored["kinds"] | dict(options.get("kinds", ())))


def _with_linked_rows(frame: pd.DataFrame, id_column: Hashable | None, graph: Any) -> pd.DataFrame:
    """New links may lead to old nodes, which the frame need not repeat. Those get blank rows."""
    frame = frame if id_column is None else frame.set_index(id_column)
    if (ids := unpack(graph).ids) is None:
        return frame
    others = pd.Index(ids, name=frame.index.name).difference(frame.index, sort=False)
    return frame.reindex(frame.index.append(others))


def conformed(rows: RawRows, session: OpenSession) -> RawRows:
    """With the table in the form that the session's first rows had: an array, or those columns."""
    recipe, table = session.data.intake.recipe, rows.table
    if table is None or session.data.features is None:
        return rows
    if not recipe.columns:
        table = features(table)
        if table.shape[1] != recipe.width:
            raise ValueError(
                f"the new rows have {table.shape[1]:,} columns, and the session's have "
                f"{recipe.width:,}. Give rows with the same columns."
            )
        return replace(rows, table=table, content=shown_of(table)[1])
    is_unnamed = not is_frame(table) or not set(map(str, recipe.columns)) & set(
        map(str, as_table(table))
    )
    frame = as_table(as_dense(table) if hasattr(table, "tocsr") else table)
    if is_unnamed or isinstance(frame, pd.Series):
        is_whole = frame.ndim == 2 and frame.shape[1] == len(recipe.inputs)
        frame = (
            frame.set_axis(recipe.inputs, axis=1)
            if is_whole and not rows.inputs
            else recipe.frame(frame)
        )
        shown, content = shown_of(frame)
        return replace(rows, table=frame, shown=shown, content=content)
    frame = frame.rename(columns={str(name): name for name in recipe.inputs})
    recipe.frame(frame)  # This refuses a table that lacks a column.
    in_order = frame[[name for name in recipe.inputs if name in frame]]
    return _with_marks(replace(rows, table=frame, content=shown_of(in_order)[1]), session)


def _with_marks(rows: RawRows, session: OpenSession) -> RawRows:
    """Settles the decimal marks that neither the cells nor the user have."""
    if rows.decimal:
        return rows
    marks = marks_by_size(rows.shown, session.fields, session.data.intake.recipe)
    marks = {
        name: kind for name, kind in marks.items() if rows.kinds.get(name) not in DECIMAL_KINDS
    }
    table = rows.table.copy(deep=False)
    for name in marks:  # The reader may have taken these cells for plain numbers already.
        table[name] = rows.shown[name].to_numpy()
    return replace(rows, table=table, kinds={**rows.kinds, **marks})
