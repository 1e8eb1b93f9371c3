"""Whether the first row of a table names its columns."""

import re
from collections.abc import Collection, Iterable, Sequence

import pandas as pd

from ..._base.messages import Message
from ...features.cells import GAP_WORDS
from ..names import COLUMN_WORDS, IDS, NAMELESS, locate, meaning, words
from .cells import SPREADSHEET_ERROR, counts_columns, is_number
from .reader import HEAD
from .table import Table

# The words in the names that R, polars and Spark make up for columns, such as V1 and column_0.
MADE_UP = {"v", "x", "c", "col", "column", "var"}


def either_way(table: Table) -> Message:
    source = table.source
    return Message(source.option("header", True), " or ", source.option("header", False), ".")


def _holds(first: Sequence[str], wanted: Iterable[str | None]) -> bool:
    return any(name and not name.isdecimal() and locate(first, name) for name in wanted)


def _above_numbers(cell: str, below: Iterable[str]) -> bool:
    filled = [other for other in below if other]
    return bool(filled) and not is_number(cell) and all(map(is_number, filled))


def _names_index(first: Sequence[str], below: Sequence[str]) -> bool:
    """Whether the first cell heads the names of the rows, and the other cells are numbers."""
    corner = first[0]
    if is_number(corner) or corner in below or not all(below):
        return False
    return not corner or meaning(corner) in IDS or (len(first) > 3 and counts_columns(first[1:]))


def settle_points(table: Table, wanted: Iterable[str | None]) -> None:
    """For a table of features, whose rows hold numbers."""
    if table.headed is not None:
        return
    first = table.head[0]
    headed = (
        _holds(first, wanted)
        or not any(map(is_number, first))
        or any(cell and NAMELESS.fullmatch(cell) for cell in first)
        or _names_index(first, table.sample(0)[1:])
        or any(
            _above_numbers(cell, table.sample(k)[1:])
            and (k == 0 or (cell and cell.casefold() not in GAP_WORDS))
            and not re.fullmatch(SPREADSHEET_ERROR, cell)
            for k, cell in enumerate(first)
        )
    )
    if not headed and counts_columns(first):
        raise table.source.error(
            "its first row counts from 0, as pandas' headers do. Pass ", either_way(table)
        )
    table.settle(headed)
    table.source.note(f"took the first row as {'a header' if headed else 'data'}")


def settle_ids(
    table: Table,
    cells: pd.DataFrame,
    wanted: Iterable[str | None],
    is_data: bool,
    vocabulary: Sequence[Collection[str]],
) -> pd.DataFrame:
    """For edges and labels, whose rows may be all words. Returns ``cells`` without any header.

    ``is_data`` says that the first row holds an id that is known from elsewhere. ``vocabulary``
    has the words that could head each of the first two columns.
    """
    if table.headed is not None:
        return cells
    first = cells.iloc[0].tolist()
    headed = _holds(first, wanted) or _is_header(table, cells, is_data, vocabulary)
    table.settle(headed)
    shown = ", ".join(cell[:40] for cell in first[:12])
    table.source.note(f"took the first row ({shown}) as {'a header' if headed else 'data'}")
    return cells.iloc[1:] if headed else cells


def _is_header(
    table: Table, cells: pd.DataFrame, is_data: bool, vocabulary: Sequence[Collection[str]]
) -> bool:
    first = cells.iloc[0].tolist()
    columns = [column.tolist() for _, column in cells.iloc[1:HEAD].items()]
    # A node may be called source or id, but then its whole row is hardly made of such names.
    if NAMELESS.fullmatch(first[0]) or (
        len(set(first[:2])) == 2
        and all(meaning(cell) in known for cell, known in zip(first, vocabulary, strict=False))
    ):
        return True
    if any(
        meaning(cell) in COLUMN_WORDS and _above_numbers(cell, column)
        for cell, column in zip(first, columns, strict=True)
    ) and not any(map(is_number, first)):
        return True
    if is_data or is_number(first[0]) or not columns[0]:
        return False
    # A word above numbers, or a name without digits above names with them.
    differs = any(
        (cell and cell.casefold() not in GAP_WORDS and _above_numbers(cell, column))
        or (any(column) and not _has_digit(cell) and all(map(_has_digit, filter(None, column))))
        for cell, column in zip(first, columns, strict=True)
    )
    # Ids such as user1 are made of header words too, but then so are the rest.
    named = any(
        (words(cell) & set(known) or (words(cell) & MADE_UP and re.fullmatch(r"\w+?_?[012]", cell)))
        and not any(words(other) == words(cell) for own in columns[:2] for other in own)
        for cell, known in zip(first, vocabulary, strict=False)
    )
    if differs or named or table.commented:
        return True
    if all(map(_has_digit, first[:2])):
        return False
    raise table.source.error(
        f"({', '.join(cell[:40] for cell in first)}) may be a header, or data with an id that "
        "occurs nowhere else. Say which: ",
        either_way(table),
        row=cells.index[0],
    )


def _has_digit(cell: str) -> bool:
    return re.search(r"\d", cell) is not None
