"""The files that the page offers for download."""

import io
from pathlib import Path

import numpy as np
import pandas as pd

from ..io import output
from ..io.ids import NodeIds
from ..methods.problem import BLANK
from ..session.open_session import OpenSession
from ..storage import audits
from ..storage.models import MODEL

TABLES = ("table.csv", "table.xlsx", "table.parquet", "labels.csv")
NAMES = (*TABLES, "model.tow", "report.html", "audit.json")


def export(session: OpenSession, name: str) -> bytes:
    if name not in NAMES:
        raise ValueError(f"there is no such export. There are {', '.join(NAMES)}.")
    if name == "model.tow":
        return MODEL.dumps(session.model())
    if name == "report.html":
        return session.audit().report().encode()
    if name == "audit.json":
        return audits.dumps(session.audit()._record)
    table = _labels(session) if name == "labels.csv" else _table(session)
    output.write_as([table], file := io.BytesIO(), Path(name))
    return file.getvalue()


def _labels(session: OpenSession) -> pd.DataFrame:
    """Only the given labels, in a table that ``--labels`` takes."""
    answers = session.answers()
    rows = np.flatnonzero(answers.given != BLANK)
    labels = [answers.names[number] for number in answers.given[rows]]
    ids = pd.Index(_texts(session.ids.tolist()))
    # If the ids are row numbers, each row's content goes along, to find it in reordered data.
    content = session.content.beside_answers(rows, True) if NodeIds(ids).are_row_numbers else None
    return output.answers_table(ids[rows], _texts(labels), content)


def _table(session: OpenSession) -> pd.DataFrame:
    table = session.table().round({"confidence": 3, "novelty": 3})
    table = table.assign(id=_texts(session.ids.tolist()), label=_texts(table.label.tolist()))
    return output.beside(table, session.fields.to_pandas() if session.fields.num_columns else None)


def _texts(values: list[object]) -> pd.Series:
    return pd.Series(["" if value is None else str(value) for value in values], dtype=str)
