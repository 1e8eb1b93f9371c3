"""One way to write numbers and dates, so that rows from several files can be compared and joined.

A session's fields have a decimal point, and the year first, however their files were written.
"""

from collections.abc import Hashable, Mapping
from contextlib import suppress

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from .._base.arguments import Floats
from ..features.cells import filled_cells
from ..features.recipe import Recipe
from ..features.tables.conventions import (
    DAY_FIRST,
    DECIMAL_KINDS,
    MONTH_FIRST,
    ColumnError,
    Conventions,
)
from ..features.tables.dates import Dates, read_dates
from ..features.tables.numbers import Numbers
from ..features.tables.numerals import Notation, may_group_thousands, read_numbers
from ..features.tables.vectors import Vectors

DAY = 86_400  # seconds
OPEN_KINDS = dict.fromkeys(DECIMAL_KINDS, "numbers") | {DAY_FIRST: "dates", MONTH_FIRST: "dates"}
RESPELT_KINDS = OPEN_KINDS | dict.fromkeys(DECIMAL_KINDS, "decimal-point")


def respelt(frame: pd.DataFrame, recipe: Recipe, conventions: Conventions) -> pd.DataFrame:
    frame, written = frame.copy(deep=False), frame
    for part in recipe.parts:
        for name in part.columns:
            if name not in frame or frame[name].dtype.kind != "O":
                continue
            with suppress(ColumnError):  # The encoder reports it, if it reads these rows.
                if isinstance(part, Dates):
                    frame[name] = _year_first(frame[name], part, conventions)
                elif isinstance(part, Numbers):
                    frame[name] = _with_point(written, name, part.notation, conventions)
                elif isinstance(part, Vectors) and len(part.columns) == part.width:
                    frame[name] = _with_point(written, name, part.notations.get(name), conventions)
    return frame


def migrated(fields: pa.Table, recipe: Recipe) -> pa.Table:
    """Sessions of formats 1 and 2 hold their fields as the file had them."""
    ordered = [part.column for part in recipe.parts if isinstance(part, Dates) and part.order]
    numbers = _present(fields, recipe.columns_of(Numbers, Vectors))
    names = _present(fields, ordered) | {
        k: v for k, v in numbers.items() if _has_mark(fields[k], ",")
    }
    frame = respelt(_frame(fields, names), recipe, Conventions())
    for text, name in names.items():
        cells = pa.array(frame[name], pa.large_string())
        fields = fields.set_column(fields.column_names.index(text), text, cells)
    return fields


def values_in(fields: pa.Table, recipe: Recipe) -> dict[str, Floats]:
    """Each column of numbers or dates as numbers, with NaN where a cell is neither."""
    names = _present(fields, recipe.columns_of(Numbers, Vectors, Dates))
    frame, dates, values = _frame(fields, names), recipe.columns_of(Dates), {}
    for text, name in names.items():
        with suppress(ColumnError):
            if name in dates:
                values[text] = read_dates(name, frame[name], Conventions()).days
            else:
                values[text] = read_numbers(frame, name, Conventions(decimal=".")).values
    return values


def marks_by_size(frame: pd.DataFrame, fields: pa.Table, recipe: Recipe) -> dict[Hashable, str]:
    """The kind of each column whose marked cells are all like 7.125, which may also mean 7125.

    It is the reading that is nearer in size to the numbers in the session's ``fields``.
    """
    kinds = {}
    for text, name in _present(fields, recipe.columns_of(Numbers, Vectors)).items():
        if name not in frame or frame[name].dtype.kind != "O":
            continue
        cells = filled_cells(frame[name])
        used = [mark for mark in ".," if _has_mark(cells, mark)]
        if len(used) != 1 or not may_group_thousands(cells, used[0]):
            continue
        own = _size(values_in(fields.select([text]), recipe).get(text, np.empty(0)))
        gaps = {
            kind: abs(_size(read_numbers(frame, name, Conventions(decimal=mark)).values) - own)
            for kind, mark in DECIMAL_KINDS.items()
        }
        if len(set(gaps.values())) == 2 and np.isfinite(own):
            kinds[name] = min(gaps, key=gaps.__getitem__)
    return kinds


def _size(values: Floats) -> float:
    """The mean logarithm of the numbers that are not 0, or NaN."""
    sizes = np.abs(values[np.abs(values) > 0])
    return float(np.log(sizes).mean()) if sizes.size else np.nan


def kinds_of_later_files(kinds: Mapping[Hashable, str]) -> dict[Hashable, str]:
    """A decimal mark or an order of dates was declared for one file, and the next may differ."""
    return {name: OPEN_KINDS.get(kind, kind) for name, kind in kinds.items()}


def kinds_of_fields(kinds: Mapping[Hashable, str]) -> dict[Hashable, str]:
    """What the kinds that were declared for a file mean for the session's copy of it."""
    return {name: RESPELT_KINDS.get(kind, kind) for name, kind in kinds.items()}


def _year_first(cells: pd.Series, part: Dates, conventions: Conventions) -> pd.Series:
    days, _, order = read_dates(part.column, cells, conventions, part.order)
    if order is None:
        return cells
    times = pd.to_datetime(pd.Series(np.round(days * DAY), cells.index), unit="s")
    return times.astype(str).where(~np.isnan(days), cells)


def _with_point(
    frame: pd.DataFrame, name: Hashable, fitted: Notation | None, conventions: Conventions
) -> pd.Series:
    values, _, notation = read_numbers(frame, name, conventions, fitted)
    cells = frame[name].astype(str)
    if notation.decimal == ",":
        cells = cells.str.replace(".", "").str.replace(",", ".")
    else:
        cells = cells.str.replace(",", "")  # They group thousands.
    return cells.where(~np.isnan(values), frame[name])


def _present(fields: pa.Table, names: list[Hashable]) -> dict[str, Hashable]:
    return {str(name): name for name in names if str(name) in fields.column_names}


def _frame(fields: pa.Table, names: dict[str, Hashable]) -> pd.DataFrame:
    return fields.select(list(names)).to_pandas().rename(columns=names)


def _has_mark(cells: pa.Array | pa.ChunkedArray, mark: str) -> bool:
    return bool(pc.any(pc.match_substring(cells, mark)).as_py())
