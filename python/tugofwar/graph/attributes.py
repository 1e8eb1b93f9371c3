"""Makes features of a table of nodes, which may hold names, categories and gaps."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd
import scipy.sparse as sp

from .._base.arguments import Flags
from .._base.extras import is_instance
from .matrices import Features, Matrix, check_finite, features

MAX_CATEGORIES, ROWS_PER_CATEGORY = 100, 4
SHOWN = 6  # column names in a message


@dataclass(frozen=True)
class Attributes:
    """A gap in a column of numbers gets the column's mean, and a category gets a column."""

    means: pd.Series
    units: pd.Series
    categories: dict[Any, pd.Index]
    filled: list[Any]
    left_out: list[Any]

    @classmethod
    def fit(cls, table: Matrix) -> Self:
        frame = _frame(table)
        numbers = _numbers(frame.select_dtypes(["number", "bool"], exclude="timedelta"))
        numbers = numbers.loc[:, numbers.max() > numbers.min()]
        limit = min(MAX_CATEGORIES, len(frame) // ROWS_PER_CATEGORY)
        others = frame.select_dtypes(exclude=["number", "bool", "datetime", "datetimetz"])
        seen = {name: pd.Index(_texts(others[name]).dropna().unique()) for name in others}
        categories = {name: own for name, own in seen.items() if 2 <= own.size <= limit}
        # Beside categories a number needs a unit, unless it is one of many, as in an embedding.
        units = numbers.std() if categories and numbers.shape[1] < 32 else numbers.std() * 0 + 1
        left_out = [name for name in frame if name not in numbers and name not in categories]
        filled = numbers.columns[numbers.isna().any()].tolist()
        return cls(numbers.mean(), units, categories, filled, left_out)

    @property
    def used(self) -> list[Any]:
        return [*self.means.index, *self.categories]

    @property
    def width(self) -> int:
        return self.means.size + sum(known.size for known in self.categories.values())

    def transform(self, table: Matrix) -> Features:
        frame = _frame(table)
        if missing := [name for name in self.used if name not in frame]:
            raise ValueError(f"X lacks the fitted columns {_some(missing)}. Add them.")
        parts = [(_numbers(frame[self.means.index]).fillna(self.means) / self.units).to_numpy()]
        for name, known in self.categories.items():
            parts.append(known.get_indexer(_texts(frame[name]))[:, None] == np.arange(known.size))
        return np.hstack(parts, dtype=np.float64)

    def known(self, table: Matrix) -> Flags:
        """Which rows have anything in a used column."""
        cells = _frame(table)[self.used]
        return (cells.notna() & (cells != "")).any(axis=1).to_numpy()

    def describe(self) -> str:
        """Which columns are used, and how."""
        kinds = {
            "as numbers": self.means.index.tolist(),
            "as categories": list(self.categories),
            "gaps filled with the mean": self.filled,
            "left out, as names, dates or constants": self.left_out,
        }
        return "; ".join(f"{kind}: {_some(names)}" for kind, names in kinds.items() if names)


def clean(table: Matrix) -> Features | None:
    """The table, if it holds finite numbers alone. A sparse one must."""
    if sp.issparse(table):
        check_finite(found := features(table))
        return found
    if np.asarray(table[:1] if hasattr(table, "shape") else table).dtype.kind not in "biuf":
        frame = _frame(table)
        if frame.select_dtypes(["number", "bool"], exclude="timedelta").shape != frame.shape:
            return None
        table = frame.to_numpy(np.float64, na_value=np.nan)
    values = np.asarray(table)
    return features(values) if values.size and np.isfinite(values).all() else None


def _frame(table: Matrix) -> pd.DataFrame:
    if is_instance(table, "polars", "DataFrame"):
        table = table.to_pandas()
    frame = pd.DataFrame(table.toarray() if hasattr(table, "toarray") else table).infer_objects()
    if frame.columns.has_duplicates:
        twice = frame.columns[frame.columns.duplicated()][0]
        raise ValueError(f"X has two columns named {twice!r}. Rename or drop one.")
    return frame


def _numbers(frame: pd.DataFrame) -> pd.DataFrame:
    values = frame.to_numpy(np.float64, na_value=np.nan)
    return pd.DataFrame(np.where(np.isfinite(values), values, np.nan), columns=frame.columns)


def _texts(column: pd.Series) -> pd.Series:
    return column.astype(str).where(column.notna() & (column.astype(str) != ""))


def _some(names: list[Any]) -> str:
    more = f" and {len(names) - SHOWN} more" * (len(names) > SHOWN)
    return ", ".join(map(repr, names[:SHOWN])) + more
