"""Raw data as a frame, and its cells as text."""

import os
import unicodedata
from collections.abc import Hashable, Sequence
from typing import Any

import numpy as np
import pandas as pd
import scipy.sparse as sp

from .._base.extras import is_instance

# What spreadsheets, R, databases, Python and public data sets write for a gap, in lower case.
GAPS = ["", "na", "n/a", "nan", "<na>", "nat", "none", "null", "\\n", ".", "?", "-", "#n/a"]


def as_table(X: Any) -> pd.DataFrame | pd.Series:
    """A flat list gives a Series."""
    if isinstance(X, str | bytes | os.PathLike):
        raise ValueError(
            "X is one text or path, but must have one for each row. Put it in a list, or for a "
            "folder give a list of its files."
        )
    X = X.collect() if is_instance(X, "polars", "LazyFrame") else X
    X = X.to_pandas() if hasattr(X, "to_pandas") else X
    if sp.issparse(X) or getattr(X, "ndim", 1) > 2:
        raise ValueError(
            "X is a sparse matrix or an array of images, which needs no Encoder. Fit on it as it "
            "is, or for images see tugofwar.embeddings.pretrained."
        )
    if not isinstance(X, pd.DataFrame | pd.Series):
        rows = X if isinstance(X, np.ndarray | dict) else list(X)
        nested = list, tuple, dict, np.ndarray
        flat = not isinstance(rows, dict) and not any(isinstance(own, nested) for own in rows[:1])
        X = (pd.Series(rows, dtype=object) if flat else pd.DataFrame(rows)).infer_objects()
    if not len(X):
        raise ValueError("X has no rows. Give at least one.")
    return X.reset_index(drop=True)


def select(frame: Any, names: Sequence[Hashable]) -> Any:
    """Those columns, each of which the frame must have once."""
    own = pd.Index(frame.columns)
    if missing := [name for name in names if name not in own]:
        raise ValueError(
            f"X lacks the columns {missing[:8]}, and has {own[:12].tolist()}. Add or rename them."
        )
    if twice := [name for name in own[own.duplicated()] if name in names]:
        raise ValueError(f"X has two columns named {twice[0]!r}. Rename or drop one.")
    return frame[list(names)]


def _as_text(value: Any) -> str:
    if isinstance(value, float) and value.is_integer() and abs(value) < 2**53:
        return str(int(value))
    # A lone surrogate, as a cut emoji leaves in JSON, would stop the tokenizer.
    data = value if isinstance(value, bytes) else str(value).encode(errors="replace")
    return unicodedata.normalize("NFKC", data.decode(errors="replace")).strip()


def texts(column: pd.Series) -> pd.Series:
    """As in a CSV file, and in one Unicode form: 7.0 is 7, and a missing value is empty."""
    cells = column.astype(object)
    return cells.where(cells.notna(), "").map(_as_text).astype(object)


def filled(column: pd.Series) -> pd.Series:
    """The texts of the cells that are no gaps."""
    cells = texts(column)
    return cells[~cells.str.lower().isin(GAPS)]


def joined(frame: pd.DataFrame, columns: Sequence[Hashable]) -> list[str]:
    """One text for each row, with a line for each of its cells that is not empty."""
    cells = zip(*(texts(frame[name]) for name in columns), strict=True)
    return ["\n".join(filter(None, row)).replace("\r\n", "\n") for row in cells]
