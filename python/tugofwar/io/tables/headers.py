"""What lies above the data of a table: its titles, and a header that names its columns."""

import re
from collections.abc import Collection, Iterable, Sequence
from itertools import chain
from statistics import mode

import pandas as pd

from ...features.cells import GAP_WORDS
from ..input_file import QUOTED_CELL, FileError, InputFile, see
from ..names import (
    COLUMN_WORDS,
    IDS,
    MAX_LISTED,
    NAMELESS,
    SPREADSHEET_ERROR,
    bare_name,
    counts_columns,
    counts_rows,
    holds_name,
    is_number,
    words,
)
from .records import QUOTED, Record
from .table import HEAD, Table

MAX_TITLES = 20  # a judgement of how many rows may stand above a header
TITLE_SHARE = 1 / 3  # a judgement: a title fills at most this share of a row's cells
WIDTH_SAMPLE = 50  # a judgement of how many rows show which widths a ragged table has
# The words in the names that R, polars and Spark make up for columns, such as V1 and column_0.
MADE_UP_WORDS = {"v", "x", "c", "col", "column", "var"}

Rows = Sequence[Sequence[str]]


def _is_above_numbers(cell: str, below: Iterable[str]) -> bool:
    filled = [other for other in below if other]
    return bool(filled) and not is_number(cell) and all(map(is_number, filled))


def _is_word(cell: str) -> bool:
    return not is_number(cell) and cell.casefold() not in GAP_WORDS


def is_clear_header(rows: Rows, names: Collection[str]) -> bool:
    """Whether the first row has a name that the user gave, a word above numbers or a usual name."""
    first = rows[0] if rows else []
    for k, cell in enumerate(first):
        below = [row[k] for row in rows[1:] if k < len(row)]
        is_usual = bare_name(cell) in COLUMN_WORDS and not any(map(is_number, first))
        if _is_word(cell) and cell not in below and (is_usual or _is_above_numbers(cell, below)):
            return True
    return holds_name(first, names)


def has_spaced_marks(record: Record, body: Sequence[Record], marks: str = ",;") -> bool:
    """Whether a line has a space after one of the marks, as in a sentence and unlike the rows."""
    unquoted = re.sub(QUOTED, "", record.text)
    return any(f"{m} " in unquoted and not all(f"{m} " in row.text for row in body) for m in marks)


def count_titles(rows: Rows, names: Collection[str], is_spaced: bool = False) -> int:
    """How many of the first rows, none of them empty, do not have the shape of the table."""
    for place, row in enumerate(rows[: min(MAX_TITLES, len(rows) - 1)]):
        filled, below = [cell for cell in row if cell], rows[place + 1 :]
        if all(map(is_number, filled)):
            return place
        width = mode(len(other) for other in reversed(below))
        if len(filled) > 1 and abs(len(row) - width) == 1 and _belongs(row, below, names):
            return place
        # Spaces cut a title into any number of cells. Other separators leave it short.
        is_misfit = (
            len(row) not in map(len, below[-WIDTH_SAMPLE:]) if is_spaced else len(row) < width
        )
        fullest = max(sum(map(bool, other)) for other in below)
        is_sparse = len(filled) < fullest and len(filled) <= max(1, fullest * TITLE_SHARE)
        # The header of a nameless index and one column is sparse too, but is no title.
        if not (is_misfit or (is_sparse and (row[0] or fullest > 2))):
            return place
    return max(0, min(MAX_TITLES, len(rows) - 1))


def _belongs(row: Sequence[str], below: Rows, names: Collection[str]) -> bool:
    """Whether a row with one cell too many or too few is the header, or an edge, all the same."""
    if is_clear_header(below, names):
        return False
    if all(len(other) == len(row) + 1 and not other[-1] for other in below):
        return True  # the rows below merely end in a separator
    ids = {cell for other in below for cell in other[:2] if not is_number(cell)}
    return holds_name(row, names) or not ids.isdisjoint([row[0], row[-1]])


def note_titles(source: InputFile, last_row: int) -> None:
    source.note(f"skipped a title, down to row {last_row}", see(source.option("skip_rows")))


def is_short_header(records: Sequence[Record], names: Collection[str]) -> bool:
    """Whether the first record names all columns but a first one of row names, as R writes it."""
    if len(records) < 2 or records[1].first_line != records[0].last_line + 1:
        return False
    header, *rows = (record.cells for record in records)
    row_names = [row[0] for row in rows]
    is_short = all(header) and mode(map(len, rows)) == len(header) + 1
    if not is_short or len(set(row_names)) < len(row_names):
        return False
    is_quoted = all(record.text.startswith('"') for record in records)  # as R does by default
    if not any(row[-1] for row in rows):  # the rows may merely end in a separator
        return is_quoted and counts_rows(row_names)
    if holds_name(header, names):
        return not holds_name(rows[0], names)
    if is_clear_header(rows, names) and not (is_quoted and is_number(row_names[0])):
        return False
    if is_quoted or (len(header) > 2 and counts_columns(header)):
        return True
    # If its cells come up again, it is an edge that lacks its weight, unless it heads a matrix.
    if header[: len(rows)] != row_names and set(header).intersection(chain(*rows)):
        return False
    is_title = len(header) == 1 or has_spaced_marks(records[0], records[1:])
    return not (is_title or any(map(is_number, header)))


def counting_header(source: InputFile, doubt: str = "") -> FileError:
    problem = f"its first row counts from 0, as pandas' headers do{doubt}. Pass "
    return source.error(problem, source.on_or_off("header"))


def find_header_of_features(table: Table, names: Iterable[str | None]) -> None:
    """Decides whether a table of features, whose rows hold numbers, starts with a header."""
    if table.has_header is not None:
        return
    first = table.head[0]
    has_header = (
        holds_name(first, names)
        or not any(map(is_number, first))
        or any(cell and NAMELESS.fullmatch(cell) for cell in first)
        or _heads_row_names(first, table.sample(0)[1:])
        or any(
            _is_above_numbers(cell, table.sample(k)[1:])
            and (_is_word(cell) or (k == 0 and not re.fullmatch(SPREADSHEET_ERROR, cell)))
            for k, cell in enumerate(first)
        )
    )
    if not has_header and counts_columns(first):
        raise counting_header(table.source)
    table.set_header(has_header)
    table.source.note(f"took the first row as {'a header' if has_header else 'data'}")


def _heads_row_names(first: Sequence[str], below: Sequence[str]) -> bool:
    """Whether the first cell heads the names of the rows, where the other names are numbers."""
    corner = first[0]
    if is_number(corner) or corner in below or not all(below):
        return False
    return not corner or bare_name(corner) in IDS or (len(first) > 3 and counts_columns(first[1:]))


def find_header_of_ids(
    table: Table,
    cells: pd.DataFrame,
    names: Iterable[str | None],
    holds_id: bool,
    vocabulary: Sequence[set[str]],
) -> pd.DataFrame:
    """Decides the same for edges or labels, which may be all words. Gives the rows of data.

    ``holds_id`` says that the first row holds an id that is known from elsewhere. ``vocabulary``
    has the words that could head each of the first two columns.
    """
    first = cells.iloc[0].tolist()
    has_header = holds_name(first, names) or _heads_ids(table, cells, holds_id, vocabulary)
    table.set_header(has_header)
    shown = ", ".join(cell[:QUOTED_CELL] for cell in first[:MAX_LISTED])
    table.source.note(f"took the first row ({shown}) as {'a header' if has_header else 'data'}")
    return cells.iloc[1:] if has_header else cells


def _heads_ids(
    table: Table, cells: pd.DataFrame, holds_id: bool, vocabulary: Sequence[set[str]]
) -> bool:
    first = cells.iloc[0].tolist()
    columns = [column.tolist() for _, column in cells.iloc[1:HEAD].items()]
    with_below = list(zip(first, columns, strict=True))
    with_words = list(zip(first, vocabulary, strict=False))
    # A node may be called source or id, but then the node beside it will hardly have such a name.
    if NAMELESS.fullmatch(first[0]) or (
        len(set(first[:2])) == 2 and all(bare_name(cell) in usual for cell, usual in with_words)
    ):
        return True
    if not any(map(is_number, first)) and any(
        bare_name(cell) in COLUMN_WORDS and _is_above_numbers(cell, below)
        for cell, below in with_below
    ):
        return True
    if holds_id or is_number(first[0]) or not columns[0]:
        return False
    # A word above numbers, or a name without digits above names with them.
    differs = any(
        (_is_word(cell) and _is_above_numbers(cell, below))
        or (any(below) and not _has_digit(cell) and all(map(_has_digit, filter(None, below))))
        for cell, below in with_below
    )
    # An id such as user1 has a header's word in it too, but then so have the ids below it.
    has_usual_word = any(
        (words(cell) & usual or (words(cell) & MADE_UP_WORDS and re.fullmatch(r"\w+[012]", cell)))
        and not any(words(other) == words(cell) for below in columns[:2] for other in below)
        for cell, usual in with_words
    )
    if differs or has_usual_word or table.reader.starts_with_mark:
        return True
    if all(map(_has_digit, first[:2])):
        return False
    raise table.source.error(
        f"({', '.join(cell[:QUOTED_CELL] for cell in first)}) may be a header, or data with an id "
        "that occurs nowhere else. Say which: ",
        table.source.on_or_off("header"),
        row=cells.index[0],
    )


def _has_digit(cell: str) -> bool:
    return re.search(r"\d", cell) is not None
