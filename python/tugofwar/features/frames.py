"""Raw data in any container, as a pandas frame."""

import os
from collections.abc import Hashable, Sequence
from typing import Any

import numpy as np
import pandas as pd
import scipy.sparse as sp

from .._base.extras import is_instance


def as_table(X: Any) -> pd.DataFrame | pd.Series:
    """A frame with the default index, or a Series if ``X`` is a flat list."""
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
        flat = not isinstance(rows, dict) and not any(isinstance(row, nested) for row in rows[:1])
        X = (pd.Series(rows, dtype=object) if flat else pd.DataFrame(rows)).infer_objects()
    if not len(X):
        raise ValueError("X has no rows. Give at least one.")
    return X.reset_index(drop=True)


def select(frame: Any, names: Sequence[Hashable]) -> Any:
    """The named columns, each of which the frame must have exactly once."""
    columns = pd.Index(frame.columns)
    if missing := [name for name in names if name not in columns]:
        present = columns[:12].tolist()
        raise ValueError(
            f"X lacks the columns {missing[:8]}, and has {present}. Add or rename them."
        )
    if twice := [name for name in columns[columns.duplicated()] if name in names]:
        raise ValueError(f"X has two columns named {twice[0]!r}. Rename or drop one.")
    return frame[list(names)]


def is_frame(X: Any) -> bool:
    """Whether it has named columns, as the tables of pandas, polars and Arrow do."""
    libraries = ("polars", "DataFrame", "LazyFrame"), ("pyarrow", "Table", "RecordBatch")
    return isinstance(X, pd.DataFrame) or any(is_instance(X, *classes) for classes in libraries)
