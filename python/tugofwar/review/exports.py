"""The files that the page offers for download."""

import io
from pathlib import Path

import numpy as np
import pandas as pd

from ..io import output
from ..io.ids import NodeIds
from ..methods.problem import BLANK
from ..session.annotators import history_table
from ..session.exporting import as_texts, labeled_rows, with_content
from ..session.open_session import OpenSession
from ..storage import audits
from ..storage.models import MODEL

TABLES: tuple[str, ...] = ("table.csv", "table.xlsx", "table.parquet", "labels.csv", "history.csv")
TABLES += ("rows.csv", "rows.parquet", "rows.jsonl")
NAMES = (*TABLES, "model.tow", "report.html", "audit.json")


def export(session: OpenSession, name: str, min_confidence: float) -> bytes:
    if name not in NAMES:
        raise ValueError(f"there is no such export. There are {', '.join(NAMES)}.")
    if name == "model.tow":
        return MODEL.dumps(session.model())
    if name == "report.html":
        return session.audit().report().encode()
    if name == "audit.json":
        return audits.dumps(session.audit()._record)
    if name.startswith("rows"):
        table = labeled_rows(session, Path(name).suffix, min_confidence)
    elif name.startswith("table"):
        table = with_content(session, session.table(), ".csv")  # All three hold text.
    else:
        table = _labels(session) if name == "labels.csv" else _history(session)
    output.write_as([table], file := io.BytesIO(), Path(name))
    return file.getvalue()


def _labels(session: OpenSession) -> pd.DataFrame:
    """Only the given labels, in a table that ``--labels`` takes."""
    answers = session.answers()
    rows = np.flatnonzero(answers.given != BLANK)
    labels = as_texts(answers.labels.named(rows, answers.names), session.mark)
    ids = pd.Index(as_texts(session.ids.tolist()))
    # If the ids are row numbers, each row's content goes along, to find it in reordered data.
    content = session.content.beside_answers(rows, True) if NodeIds(ids).are_row_numbers else None
    return output.answers_table(ids[rows], labels, content)


def _history(session: OpenSession) -> pd.DataFrame:
    table = history_table(session.steps(), session.ids)
    texts = {name: as_texts(table[name].tolist()) for name in ("annotator", "action", "id")}
    labels = [
        session.mark.join(map(str, k)) if session.mark and isinstance(k, list) else k
        for k in table.label
    ]
    times = table.time.dt.strftime("%Y-%m-%dT%H:%M:%SZ").fillna("").astype(str)
    return table.assign(**texts, time=times, label=as_texts(labels))
