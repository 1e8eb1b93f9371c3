"""A line that starts with # or % is a comment, unless it has the shape of the table's rows."""

import re
from collections.abc import Collection, Sequence
from statistics import mode

from ..names import COLUMN_WORDS, locate, names_columns, words
from .cells import SPREADSHEET_ERROR, is_number
from .dialect import is_prose
from .records import MARKED, PLAINLY_MARKED, SPACES, Record


def is_marked(record: Record) -> bool:
    return re.match(MARKED, record.text) is not None


def surely_rows(records: Sequence[Record]) -> list[Record]:
    """Those with no mark. If there are hardly any, a mark that starts a word is part of an id."""
    if len(rows := [record for record in records if not is_marked(record)]) > 1:
        return rows
    return [record for record in records if not re.match(PLAINLY_MARKED, record.text)]


class Shape:
    def __init__(self, rows: Sequence[Record], separator: str) -> None:
        self._body, self._separator = rows[len(rows) > 1 :], separator
        self._width = mode([len(row.cells) for row in reversed(rows)] or [0])
        # Between spaces an empty last cell leaves no trace, so the header may be wider.
        self._widths = {self._width, *(len(row.cells) for row in rows[:1])}
        self.marked_rows: list[str] = []  # the first cells of the lines that were taken as data

    def _holds_numbers(self, k: int) -> bool:
        cells = [row.cells[k] for row in self._body[:20] if k < len(row.cells) and row.cells[k]]
        return bool(cells) and all(map(is_number, cells))

    def _is_prose(self, text: str) -> bool:
        return self._separator in ",;" and is_prose(text, self._body, self._separator)

    def fits(self, cells: list[str], text: str) -> bool:
        rest = cells[0].lstrip("#%")
        plainly = bool(cells[0]) and rest[:1] in ("", " ")
        if (plainly or is_number(rest)) and self._holds_numbers(0):
            return False
        if not plainly and self._separator != SPACES:
            return len(cells) == self._width or (len(cells) > 1 and not self._is_prose(text))
        if len(cells) not in self._widths or (plainly and self._separator == SPACES):
            return False
        if plainly and (not any(cells[1:]) or self._is_prose(text)):
            return False
        numeric = (cell for k, cell in enumerate(cells) if cell and self._holds_numbers(k))
        return all(map(is_number, numeric))

    def is_comment(self, cells: list[str], text: str) -> bool:
        if not self.fits(cells, text):
            return True
        if cells[0] and not re.fullmatch(SPREADSHEET_ERROR, cells[0]):
            self.marked_rows.append(cells[0])
        return False

    def first_rows(
        self, above: Sequence[Record], rows: Sequence[Record], wanted: Collection[str], headed: bool
    ) -> list[Record]:
        """Those of the marked lines above the table that are its header or its first rows."""
        if rows and names_columns(rows[0].cells, [row.cells for row in rows[1:]], wanted):
            return []
        kept: list[Record] = []
        for record in reversed(above):
            if headed and (header := self._as_header(record, wanted)):
                kept.insert(0, header)
            elif len(record.cells) == self._width and self.fits(record.cells, record.text):
                kept.insert(0, record)
            else:
                break
            if names_columns(kept[0].cells, [row.cells for row in [*kept[1:], *rows]], wanted):
                break
        return kept

    def _as_header(self, record: Record, wanted: Collection[str]) -> Record | None:
        cells = record.cells
        if self._separator == SPACES and not cells[0].strip("#%"):
            cells = cells[1:]
        if len(cells) != self._width:
            return None
        if any(locate(cells, name) for name in wanted):
            return record._replace(cells=cells)
        if any(is_number(cell.lstrip("#% ")) for cell in cells) and "id" not in cells:
            return None
        if self._separator == SPACES or self._is_prose(record.text):
            named = all(words(cell) & COLUMN_WORDS for cell in cells)
            return record._replace(cells=cells) if named else None
        return record if all(cells) and len(cells) > 1 else None
