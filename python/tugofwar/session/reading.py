"""Reads rows for a session, from files or from memory. Nothing is encoded here."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from ..features.frames import as_table, is_frame, select
from ..features.tables.conventions import Conventions
from ..graph import Graph
from ..graph.convert.containers import unpack
from ..graph.convert.matrices import features
from ..graph.ids import Ids, pack
from ..io.labels.content import Content
from ..io.rows.raw import RawTable
from ..io.tables.formats import NOT_DELIMITED
from ..jobs.data import Data, load
from ..jobs.settings import LabelJob, MethodSettings
from ..methods.problem import BLANK
from ..storage.sessions import Answer
from ..tasks.targets.guesses import RawGuesses, read_guesses
from ..tasks.targets.labels import read_classes
from ..tasks.targets.slips import check_classes, refuse_respellings
from .answers import as_answer, classes_in
from .matching import INTEGER


@dataclass(frozen=True)
class MemoryColumns:
    """The columns of a frame that are no features."""

    id_column: Hashable | None = None
    label_column: Hashable | None = None
    ignore: Sequence[Hashable] = ()
    guess_columns: Sequence[Hashable] = ()
    confidence_columns: Sequence[Hashable] = ()
    keep_spellings: bool = False


@dataclass
class RawRows:
    table: Any  # what the encoder takes, or None for links alone
    links: Graph | None
    ids: Ids  # They count the rows, if the data has none.
    id_column: str | None
    shown: pd.DataFrame  # what a person reads of each row
    content: Content | None  # It can hash the numbers that are too many to show.
    labels: dict[int, Answer]  # by row
    guesses: RawGuesses | None
    inputs: list[Path] = field(default_factory=list)  # the files and folders that were read
    label_files: tuple[Path, ...] = ()
    notes: list[str] = field(default_factory=list)  # what was assumed about them
    kinds: Mapping[Hashable, str] = field(default_factory=dict)  # as they were declared
    decimal: str | None = None  # the mark that was declared for the whole file

    @property
    def conventions(self) -> Conventions:
        return Conventions.of(self.kinds, self.decimal)

    @property
    def checks(self) -> list[str]:
        """A checksum of each row, if what is shown is not all that it holds."""
        content = self.content
        return content.checks(np.arange(self.ids.size)) if content and content.checks else []


def read_files(job: LabelJob, mark: str | None) -> tuple[RawRows, Data]:
    data = load(job.data, job.labels, shown=True)
    given = data.labels(job.labels, job.data.keep_spellings, MethodSettings(multi_label=mark))
    texts = data.ids.texts
    ids = texts.to_numpy(object)
    ids = ids.astype(np.int64) if texts.str.fullmatch(INTEGER).all() else ids
    labels = {row: as_answer(label, texts[row], mark) for row, label in given.items()}
    if mark and not job.data.keep_spellings:
        _refuse_respelt_tags(labels)
    table = data.table.frame if isinstance(data.table, RawTable) else data.table
    shown = pd.DataFrame() if data.kept is None else data.kept
    rows = RawRows(
        table, data.graph, ids, data.id_column, shown, data.content, labels, data.guesses
    )
    rows.inputs, rows.label_files, rows.notes = job.data.paths, job.labels.labels, data.notes
    if isinstance(raw := data.table, RawTable):
        rows.kinds, rows.decimal = raw.kinds, raw.source.format.decimal if raw.source else None
        if raw.source and raw.source.kind in NOT_DELIMITED:
            rows.shown = _with_fractions_of(raw.frame, shown)
    return rows, data


def _with_fractions_of(table: pd.DataFrame, shown: pd.DataFrame) -> pd.DataFrame:
    """A number that its file stores as one must not be read again, as text with a decimal mark."""
    shown, floats = shown.copy(deep=False), table.select_dtypes("floating")
    for name in floats.columns[(floats % 1 > 0).any()].intersection(shown.columns):
        shown[name] = floats[name].to_numpy()
    return shown


def as_pandas(data: Any) -> Any:
    is_other_frame = hasattr(data, "to_pandas") and hasattr(data, "columns")  # Polars or Arrow
    return data.to_pandas() if is_other_frame else data


def read_memory(
    data: Any,
    links: Any,
    columns: MemoryColumns,
    mark: str | None,
    directed: bool | None,
    n_jobs: int | None,
) -> RawRows:
    data, guesses = _split_off_guesses(as_pandas(data), columns)
    data, y = _split_off_labels(data, columns)
    table, graph, ids = contents = unpack(data, links, directed=directed, n_jobs=n_jobs)
    ids = np.arange(contents.n_rows) if ids is None else ids
    if ids.dtype == object:  # Dates and other objects cannot be stored, so they become their text.
        ids = pack(name if _is_plain(name) else str(name) for name in ids)
    labels = {} if y is None else _labels(y, ids, mark, columns.keep_spellings)
    id_column = getattr(getattr(data, "index", None), "name", None)
    id_column = None if id_column is None else str(id_column)
    return RawRows(table, graph, ids, id_column, *shown_of(table), labels, guesses)


def shown_of(table: Any) -> tuple[pd.DataFrame, Content | None]:
    if table is None:
        return pd.DataFrame(), None
    if not is_frame(table) and _holds_numbers(table):
        return pd.DataFrame(), Content.of_array(features(table))
    frame = as_table(table)
    frame = (
        frame.to_frame(0 if frame.name is None else frame.name)
        if isinstance(frame, pd.Series)
        else frame
    )
    content = Content.of_table(frame, list(frame.select_dtypes("number")))
    return frame[content.shown], content


def _holds_numbers(table: Any) -> bool:
    first = table if hasattr(table, "tocsr") else np.asarray(table[:1])
    return first.dtype.kind in "biuf" and (first is table or np.asarray(table).dtype.kind in "biuf")


def _labels(y: pd.Series, ids: Ids, mark: str | None, keep_spellings: bool) -> dict[int, Answer]:
    if mark:
        answers = (as_answer(cell, ids.item(row), mark) for row, cell in enumerate(y))
        labels: dict[int, Answer] = {k: one for k, one in enumerate(answers) if one is not None}
        if not keep_spellings:
            _refuse_respelt_tags(labels)
        return labels
    if not (y.notna() & ~y.isin(["", -1])).any():
        return {}
    read = read_classes(y.to_numpy(object), ids.size, -1)
    check_classes(read, keep_spellings, warn_too=False)
    rows = np.flatnonzero(read.codes != BLANK).tolist()
    return {row: as_answer(read.classes[read.codes[row]], ids.item(row), None) for row in rows}


def _refuse_respelt_tags(labels: dict[int, Answer]) -> None:
    refuse_respellings(sorted({str(tag) for one in labels.values() for tag in classes_in(one)}))


def _is_plain(value: Any) -> bool:
    if isinstance(value, tuple):
        return all(map(_is_plain, value))
    return value is None or isinstance(value, str | int | float)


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
