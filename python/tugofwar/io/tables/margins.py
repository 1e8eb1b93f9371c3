"""Rows of a table that are no data: units below the header, and totals or remarks at the end."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress

import numpy as np
import pandas as pd
import pyarrow as pa

from ...features.cells import GAP_WORDS, as_text
from ...features.tables.conventions import ColumnError, Conventions
from ...features.tables.ids import FEW_ROWS
from ...features.tables.numerals import FAMILIES, look_like_numbers, read_numbers
from ..input_file import InputFile

# These numbers are judgements.
LEADING_COLUMNS = 16  # a wide table's rows are judged by only so many cells
NUMERIC_SHARE = 0.8  # the share of its filled cells that are numbers, in a column of numbers
MIN_ROWS_BELOW_UNITS = 3
RECENT_ROWS = 20  # the rows just above a last row, with which it is compared
ROUNDING_OF_TOTALS = 1e-3
SPACED_SHARE = 0.1  # if more of a column's cells hold a space, a sentence there is no remark
UNITS = {unit.lower() for family in FAMILIES[1:] for unit in family}
UNITS |= {"usd", "eur", "gbp", "count", "unit", "yr", "pct", "percent", "float", "int", "number"}
TOTALS_WORD = re.compile(
    r"(?i)((grand |sub)?totals?( result)?|sums?|average|avg|mean|median"
    r"|gesamt\w*|summe|mittelwert|somme|totaal|totale|合計|合计|总计|итого):?"
)


def _are_numbers(cells: Sequence[str]) -> list[bool]:
    return look_like_numbers(pa.array(cells, pa.large_string())).tolist()


def _numeric_columns(rows: Sequence[Sequence[str]]) -> list[int]:
    """Those of the leading columns whose cells in these rows are mostly numbers."""
    columns = [
        [row[k] for row in rows if k < len(row) and row[k].lower() not in GAP_WORDS]
        for k in range(min(max(map(len, rows), default=0), LEADING_COLUMNS))
    ]
    shares = [np.mean(_are_numbers(cells)) if cells else 0 for cells in columns]
    return [k for k, share in enumerate(shares) if share >= NUMERIC_SHARE]


def is_row_of_units(rows: Sequence[Sequence[str]]) -> bool:
    """Whether the first row has units, types or a ruled line where the others have numbers."""
    if len(rows) <= MIN_ROWS_BELOW_UNITS:
        return False
    row, *below = rows
    if "-" in row and set(row) <= {"-", ""}:  # the units of columns that have none
        return True
    above_numbers = [row[k] for k in _numeric_columns(below) if k < len(row)]
    words = [cell for cell in above_numbers if cell.lower() not in GAP_WORDS]
    if not words or any(_are_numbers(above_numbers)):
        return False
    # A row of data would have a category that comes again, or an id with digits (but m2 is a unit).
    for k, cell in enumerate(row[:LEADING_COLUMNS]):
        comes_again = any(other[k : k + 1] == [cell] for other in below)
        if cell.lower() not in GAP_WORDS and (comes_again or re.search(r"\d\d|^\d|[01]$", cell)):
            return False
    return len(words) > 1 or _is_unit(words[0])


def _is_unit(cell: str) -> bool:
    return cell.lower().removesuffix("s") in UNITS or re.search(r"[^\w\s]", cell) is not None


def without_last_rows(
    pieces: Iterator[pd.DataFrame], head: Sequence[Sequence[str]], source: InputFile
) -> Iterator[pd.DataFrame]:
    """The pieces, less any totals and remarks at the end of the last one."""
    numeric, n_rows = _numeric_columns(head), 0
    sums, conventions = np.zeros(len(numeric)), Conventions(decimal=source.format.decimal)

    def numbers(piece: pd.DataFrame) -> np.ndarray:
        table = np.full((len(piece), len(numeric)), np.nan)
        for place, column in enumerate(numeric):
            with suppress(ColumnError):  # the encoder names such a column, if it is used
                table[:, place] = read_numbers(piece, column, conventions).values
        return table

    # Each piece waits for the next. A short one joins it, so that the end is never cut in two.
    last: pd.DataFrame | None = None
    for piece in filter(len, pieces):
        if last is not None and len(piece) <= FEW_ROWS:
            piece = pd.concat([last, piece])
        elif last is not None:
            with np.errstate(all="ignore"):
                sums, n_rows = sums + np.nansum(numbers(last), axis=0), n_rows + len(last)
            yield last
        last = piece
    if last is None:
        return
    table, end = numbers(last), len(last)
    while end > max(len(last) - FEW_ROWS, 2):
        with np.errstate(all="ignore"):
            above = sums + np.nansum(table[: end - 1], axis=0)
        recent = (
            last.loc[:, : LEADING_COLUMNS - 1].iloc[max(end - RECENT_ROWS, 0) : end].map(as_text)
        )
        *before, row = recent.to_numpy().tolist()
        earlier = [*head[: n_rows + end - 1], *before]
        if not (kind := _kind_of_row(row, earlier, table[end - 1], above, n_rows + end - 1)):
            break
        source.note(f"skipped row {last.index[end - 1]}, as {kind}")
        end -= 1
    yield last.iloc[:end]


def _kind_of_row(
    row: list[str], earlier: list[Sequence[str]], values: np.ndarray, sums: np.ndarray, n_above: int
) -> str | None:
    """What a last row is, or None if it is data. ``sums`` are those of the ``values`` above it."""
    if not (filled := [k for k, cell in enumerate(row) if cell]):
        return None
    first, is_number = filled[0], ~np.isnan(values)
    column = [other[first] for other in earlier if first < len(other)]
    is_new = row[first] not in column
    is_sum = is_number & (sums != 0) & np.isclose(values, sums, rtol=ROUNDING_OF_TOTALS, atol=0)
    has_prose = sum(" " in cell for cell in column) > len(column) * SPACED_SHARE
    # A word such as "Total" is enough, since rows may have been deleted after they were summed.
    if is_new and TOTALS_WORD.fullmatch(row[first]) and is_number.any():
        return "totals"
    if n_above >= FEW_ROWS and is_sum.any() and is_sum.sum() == is_number.sum():
        return "totals" if is_sum.sum() > 1 or len(filled) == 1 else None
    is_sentence = is_new and " " in row[first] and not has_prose and not is_number.any()
    return "a remark" if filled == [0] and len(row) > 2 and is_sentence else None
