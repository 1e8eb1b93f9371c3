"""Rows that come to a session: which of them it has already, and which were edited."""

from collections.abc import Mapping
from dataclasses import dataclass
from itertools import takewhile
from typing import Any

import numpy as np
import pyarrow as pa

from .._base.messages import Argument, Message
from ..features.images.pictures import Pictures
from ..features.part import Resources
from ..graph.ids import Ids
from ..io.labels.content import row_checks
from . import matching
from .creating import row_images
from .extending import by_row, encode_some
from .fields import as_fields
from .matching import Matches, Side
from .notation import values_in
from .open_session import OpenSession
from .reading import RawRows
from .source_files import SourceFiles

DECISIONS = ("keep", "replace", "relabel")  # on an edited row


# The names under which a row's image and its hidden numbers are compared, and shown.
IMAGE, NUMBERS = "(the image)", "(the numbers)"
MAX_LISTED, QUOTED = 10, 60  # Judgements: the edits that an error shows, and characters of each.


@dataclass
class Incoming:
    """Rows that were read, with their content in the form in which the session stores its own."""

    rows: RawRows
    fields: pa.Table
    checks: list[str]
    sources: SourceFiles

    @classmethod
    def of(cls, rows: RawRows, session: OpenSession) -> "Incoming":
        recipe = session.data.intake.recipe
        images = row_images(rows, recipe) if rows.table is not None else []
        sources = SourceFiles.of(session.file.path, rows.inputs, images)
        return cls(rows, as_fields(rows.shown, recipe, rows.conventions), rows.checks, sources)


def match(session: OpenSession, incoming: Incoming, resources: Resources) -> Matches:
    old, new = _sides(session, incoming, resources)
    has_ids = brings_ids(incoming.rows, session)
    if session.data.space is None:
        if not has_ids and incoming.rows.links is None and new.ids.size < old.ids.size:
            raise ValueError(
                "a network's new rows need ids. Give them an index, or a column of ids."
            )
        return _without_blank_rows(matching.by_ids(old, new), incoming.rows, session)
    if has_ids and session.has_real_ids:
        return matching.by_ids(old, new)
    if session.has_real_ids and (session.id_column or old.ids.dtype == object):
        where = f"the column {session.id_column!r}" if session.id_column else "their index"
        raise ValueError(
            f"the session's rows have ids like {old.ids[:3].tolist()}, and the new rows have none. "
            f"Give them ids in {where}."
        )
    # Numbers such as those of a frame's later slice are ids, unless the content says otherwise.
    may_be_ids = has_ids and len(set(new.ids.tolist())) == new.ids.size
    by_content = matching.by_content(old, new)
    if may_be_ids and not (by_ids := matching.by_ids(old, new)).is_edited.any():
        return by_ids if np.array_equal(by_ids.rows < 0, by_content.rows < 0) else by_content
    return by_content


def brings_ids(rows: RawRows, session: OpenSession) -> bool:
    """Whether the rows have ids of their own.

    A frame's unnamed integer index does not count if the session's ids are a column or texts.
    """
    has_names = bool(session.id_column) or isinstance(session.ids[0], str)
    is_numbered = rows.links is None and rows.ids.dtype == np.int64 and has_names
    return bool(rows.id_column) or not (is_numbered or matching.are_row_numbers(rows.ids))


def _sides(session: OpenSession, incoming: Incoming, resources: Resources) -> tuple[Side, Side]:
    # An image counts by its bytes, since its folder may have moved.
    images = (recipe := session.data.intake.recipe).columns_of(Pictures)
    paths = {*map(str, images), ""} if images else set()

    def side(ids: Ids, fields: pa.Table, checks: Any, sources: SourceFiles) -> Side:
        columns = {name: fields[name] for name in fields.column_names if name not in paths}
        for name, texts in (IMAGE, sources.digests()), (NUMBERS, checks):
            columns |= {name: pa.array(texts).cast(pa.large_string())} if len(texts) else {}
        return Side(ids, columns, values_in(fields, recipe))

    old_checks, new_checks = session.checks, incoming.checks
    if not (old_checks.size or session.fields.num_columns or session.data.space is None):
        # An early session may hold nothing but features to know its rows by.
        old_checks = np.array(row_checks(by_row(session.data)))
        everyone = np.arange(incoming.rows.ids.size)
        new_checks = row_checks(encode_some(session, incoming.rows, everyone, resources))
    old = side(session.ids, session.fields, old_checks, session.sources)
    return old, side(incoming.rows.ids, incoming.fields, new_checks, incoming.sources)


def _without_blank_rows(matches: Matches, rows: RawRows, session: OpenSession) -> Matches:
    """An old node that the new links only mention has not been edited."""
    if rows.table is None or not matches.is_edited.any():
        return matches
    has_content = session.data.intake.recipe.has_content(rows.table)
    return matches._replace(differs={k: v & has_content for k, v in matches.differs.items()})


def decided(
    session: OpenSession,
    incoming: Incoming,
    matches: Matches,
    edited: str | Mapping[Any, str] | None,
) -> dict[int, str]:
    """The decision on each incoming row that was edited. Those that have none are shown."""
    places = np.flatnonzero(matches.is_edited).tolist()
    by_id = {str(k): choice for k, choice in edited.items()} if isinstance(edited, Mapping) else {}
    usual = edited if isinstance(edited, str) else None
    decisions = {k: by_id.get(str(matches.ids.item(k)), usual) for k in places}
    if not (open_places := [k for k, choice in decisions.items() if choice is None]):
        return {k: choice for k, choice in decisions.items() if choice}
    answers, lines = session.answers(), []
    for place in open_places[:MAX_LISTED]:
        row, name = (
            int(matches.rows[place]),
            next(k for k, v in matches.differs.items() if v[place]),
        )
        change = f"{name} has changed"
        if name not in (IMAGE, NUMBERS):
            old, new = session.fields[name][row].as_py(), incoming.fields[name][place].as_py()
            n_same = sum(1 for _ in takewhile(bool, map(str.__eq__, old, new)))
            start = max(n_same - QUOTED // 2, 0)
            old, new = ("…" * (start > 0) + text[start : start + QUOTED] for text in (old, new))
            change = f"{name or 'the text'} was {old!r}, and is now {new!r}"
        label = answers.labels.named(np.array([row]), answers.names)[0]
        labelled = "" if label is None else f", labelled {label!r}"
        lines.append(f"\n  id {session.ids.item(row)!r}{labelled}: {change}")
    more = f"\n  and {len(open_places) - MAX_LISTED:,} more" * (len(open_places) > MAX_LISTED)
    raise ValueError(
        Message(
            f"nothing was added, as the data has edits to {len(open_places):,} of the session's "
            f"rows:{''.join(lines)}{more}\nDecide with ",
            Message(Argument("edited", "keep"), " to leave them as they are in the session, "),
            Message(
                Argument("edited", "replace"), " to take the new content and keep the labels, or "
            ),
            Message(Argument("edited", "relabel"), " to take it and label those rows again."),
        )
    )
