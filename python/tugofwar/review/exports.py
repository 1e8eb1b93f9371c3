"""The files that the page offers."""

import io
from pathlib import Path

import numpy as np
import pandas as pd

from ..io import output
from ..io.ids import NodeIds
from ..methods.problem import BLANK
from ..session.work import Work
from ..storage.models import MODEL

NAMES = ("table.csv", "table.xlsx", "table.parquet", "labels.csv", "model.tow")


def export(work: Work, name: str) -> bytes:
    if name not in NAMES:
        raise ValueError(f"there is no such export. There are {', '.join(NAMES)}.")
    if name == "model.tow":
        return MODEL.dumps(work.model())
    table = _labels(work) if name == "labels.csv" else _table(work)
    output.write_as([table], file := io.BytesIO(), Path(name))
    return file.getvalue()


def _labels(work: Work) -> pd.DataFrame:
    """The given ones alone, as ``--labels`` takes them. They need no fit."""
    answers = work.answers()
    rows = np.flatnonzero(answers.given != BLANK)
    labels = [answers.names[number] for number in answers.given[rows]]
    ids = pd.Index(_texts(work.ids.tolist()))
    # Row numbers alone would put the labels on other rows once the data has moved.
    content = work.content.beside_answers(rows, True) if NodeIds(ids).are_row_numbers else None
    return output.answers_table(ids[rows], _texts(labels), content)


def _table(work: Work) -> pd.DataFrame:
    table = work.table().round({"confidence": 3, "novelty": 3})
    table = table.assign(id=_texts(work.ids.tolist()), label=_texts(table.label.tolist()))
    return output.beside(table, work.fields.to_pandas() if work.fields.num_columns else None)


def _texts(values: list[object]) -> pd.Series:
    return pd.Series(["" if value is None else str(value) for value in values], dtype=str)
