"""The cells of a column as text, and the words that people write for a gap (a missing value)."""

import json
import unicodedata
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from .._base.arguments import Flags

# These words often stand for a gap, but each is also somebody's category: NA is North America,
# and "none" is an answer. Among numbers they are gaps, and among words they are themselves.
POSSIBLE_GAPS = frozenset(
    {"na", "none", "nil", "unknown", "unk", "missing", "undefined", "unassigned", "-", "--", "."}
)
# What spreadsheets, R, databases, Python and annotators write for a gap, in lower case.
GAP_WORDS = POSSIBLE_GAPS | {
    *("", "?", "??", "???", "n/a", "n.a.", "nan", "nat", "<na>", "null", "\\n", "–", "—"),
    *("#n/a", "#ref!", "#value!", "#div/0!", "#name?", "#num!", "#null!", "#spill!"),
    *("tbd", "todo", "unlabeled", "unlabelled", "not labeled", "not labelled"),
}
SAMPLE_ROWS = 1000  # A judgement: so many cells are enough to tell what a column holds.


def as_text(value: Any) -> str:
    """A typed cell as it was most likely entered: 7.0 is 7, and a missing value is empty.

    This is the one rule for ids, labels and categories, in every format. Lists become JSON.
    """
    if isinstance(value, str):
        return value.strip()
    if isinstance(value, bytes):
        return value.decode(errors="backslashreplace").strip()
    if isinstance(value, list | tuple | np.ndarray):
        return json.dumps([as_text(item) for item in value], ensure_ascii=False)
    if isinstance(value, dict):
        return json.dumps(value, ensure_ascii=False, default=str)
    if value is None or value is pd.NA or value is pd.NaT:
        return ""
    if isinstance(value, float | np.floating):
        if np.isnan(value):
            return ""
        if value.is_integer() and abs(float(value)) < 2**53:
            return str(int(value))
    return str(value).strip()


def normalized(text: str) -> str:
    """In one Unicode form, and without the lone surrogates that a cut emoji leaves in JSON."""
    if text.isascii():
        return text
    return unicodedata.normalize("NFKC", text.encode(errors="replace").decode()).strip()


def cell_texts(column: pd.Series) -> pa.Array:
    """``as_text`` and ``normalized`` for a whole column."""
    if isinstance(column.dtype, pd.StringDtype) and column.dtype.storage != "python":
        cells = pa.array(column, pa.large_string())
        cells = cells.combine_chunks() if isinstance(cells, pa.ChunkedArray) else cells
        if pc.all(pc.string_is_ascii(cells)).as_py():
            return pc.utf8_trim_whitespace(cells).fill_null("")
    return pa.array([normalized(as_text(cell)) for cell in column.tolist()], pa.large_string())


def are_gaps(cells: pa.Array) -> Flags:
    return flags(pc.is_in(pc.utf8_lower(cells), pa.array(sorted(GAP_WORDS), cells.type)))


def filled_cells(column: pd.Series) -> pa.Array:
    """The texts of the cells that are not gaps."""
    cells = cell_texts(column)
    return cells.filter(~are_gaps(cells))


def matches(cells: pa.Array, pattern: str) -> Flags:
    """Which cells hold the pattern, in the syntax of RE2."""
    return flags(pc.match_substring_regex(cells, pattern))


def flags(booleans: pa.Array) -> Flags:
    return booleans.fill_null(False).to_numpy(zero_copy_only=False, writable=True)


def spread_sample(cells: pa.Array, size: int = SAMPLE_ROWS) -> pa.Array:
    """About ``size`` cells from all over the column, which may be sorted."""
    return cells.take(np.arange(0, len(cells), 1 + len(cells) // size))
