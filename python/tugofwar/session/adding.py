"""Adds rows to a session, all or nothing. Rows keep their positions, and so their labels."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from .._base import arguments
from .._base.arguments import Integers
from .._base.atomic import permissions_of
from .._base.messages import Argument, Message, warn
from ..features.part import Resources
from ..graph.ids import Ids, pack
from ..storage.sessions import Answer, Parts, Step, new_key
from .creating import content_parts
from .extending import data_parts
from .importing import new_labels
from .incoming import DECISIONS, Incoming, decided, match
from .open_session import OpenSession
from .reading import RawRows
from .rereading import conformed


class Added(NamedTuple):
    ids: Ids  # of the new rows
    n_present: int
    n_replaced: int
    n_labels: int


def add(
    session: OpenSession,
    rows: RawRows,
    annotator: str,
    resources: Resources,
    edited: str | Mapping[Any, str] | None,
    keep_spellings: bool,
    overrule: bool = False,
) -> Added:
    for decision in edited.values() if isinstance(edited, Mapping) else [edited]:
        arguments.choice("edited", decision, [*DECISIONS, None])
    if rows.links is not None and session.data.space is not None:
        raise ValueError("this session links its rows by their features. Add rows without links.")
    while True:  # It starts again if another process has changed the rows meanwhile.
        session = session.current()
        incoming, n = Incoming.of(conformed(rows, session), session), session.ids.size
        matches = match(session, incoming, resources)
        decisions = decided(session, incoming, matches, edited)
        new = np.flatnonzero(matches.rows < 0)
        replaced = np.array([k for k, choice in decisions.items() if choice != "keep"], np.intp)
        places = np.where(matches.rows < 0, n + np.cumsum(matches.rows < 0) - 1, matches.rows)

        # A label beside a content that the session does not take is for that content.
        labels = [
            (int(places[k]), one) for k, one in rows.labels.items() if decisions.get(k) != "keep"
        ]
        cleared = [int(places[k]) for k, choice in decisions.items() if choice == "relabel"]
        labels = new_labels(session, labels, keep_spellings, overrule, cleared)
        blanks: list[tuple[int, Answer]] = [(row, None) for row in cleared]
        changes = {"add": places[new], "edit": places[replaced]}
        steps = [
            Step(new_key(), k, [(row, None) for row in v.tolist()]) for k, v in changes.items()
        ]
        steps += [Step(new_key(), "import", blanks), Step(new_key(), "import", labels)]
        steps = [step._replace(annotator=annotator) for step in steps if step.answers]

        taken = np.r_[replaced, new]
        order = np.r_[np.arange(n), n + new]  # among the old rows and then the incoming ones
        order[matches.rows[replaced]] = n + replaced
        parts = _content_parts(session, incoming, order)
        if taken.size or rows.links is not None:
            ids = _joined(session.ids, matches.ids[new])
            parts |= data_parts(session, incoming.rows, ids, order, places, resources)
        origin = session.origin | {"has_real_ids": session.has_real_ids}
        keep_private(session, rows)
        if session.file.revise(session.revision, steps, {"origin": origin}, parts):
            _warn_of_other_columns(session, incoming)
            return Added(matches.ids[new], places.size - new.size, replaced.size, len(labels))


def keep_private(session: OpenSession, rows: RawRows) -> None:
    """Whoever cannot read the new files must not read them in the session."""
    path = session.file.path
    mode = path.stat().st_mode & 0o777
    if (narrower := mode & (0o700 | permissions_of([*rows.inputs, *rows.label_files]))) != mode:
        path.chmod(narrower)


def _joined(old: Ids, new: Ids) -> Ids:
    return np.r_[old, new] if old.dtype == new.dtype else pack([*old.tolist(), *new.tolist()])


def _content_parts(session: OpenSession, incoming: Incoming, order: Integers) -> Parts:
    fields, new, n_new = session.fields, incoming.fields, incoming.rows.ids.size
    if fields.num_columns:
        blank = pa.array([""] * n_new, pa.large_string())
        columns = [new[k] if k in new.column_names else blank for k in fields.column_names]
        fields = pa.concat_tables([fields, pa.table(columns, schema=fields.schema)]).take(order)
    checks = session.checks
    if checks.size:
        checks = np.r_[checks, np.array(incoming.checks or [""] * n_new, "S")][order]
    sources = incoming.sources
    if session.sources.images and not sources.images:
        sources = replace(sources, images=[""] * n_new)
    sources = session.sources.followed_by(sources, order.tolist(), session.file.path)
    return content_parts(fields, checks) | {"sources": sources.dumps()}


def _warn_of_other_columns(session: OpenSession, incoming: Incoming) -> None:
    own = session.fields.column_names
    if own and (others := [name for name in incoming.fields.column_names if name not in own]):
        problem = f"the columns {others[:12]} were left out, as the session does not have them. "
        cure = Message(
            "If one holds labels, add the rows again with ", Argument("label_column"), "."
        )
        warn(Message(problem, cure))
