"""Finds the separator of a text table, and tells its comments from its rows, by its first lines.

The sniffers of DuckDB, CleverCSV and Python's csv module each take the wrong separator for some of
the files in tests/io, such as those with runs of spaces, or with commas in their numbers or names.
"""

import re
from collections.abc import Collection, Mapping, Sequence
from statistics import mode

from ..names import COLUMN_WORDS, SPREADSHEET_ERROR, holds_name, is_number, locate, words
from .headers import MAX_TITLES, has_spaced_marks, is_clear_header
from .records import CLEARLY_MARKED, MARKED, QUOTED, SPACES, Record

# In order of preference. Semicolons go before commas, as such files often have decimal commas.
SEPARATORS = ("\t", ";", ",", "|", SPACES)
PUNCTUATION = (";", ",", "|")
NAMED_SEPARATORS = {".csv": ",", ".tsv": "\t"}
MAX_WIDTHS = 3  # a judgement: rows with more different numbers of words are sentences
REGULAR_SHARE = 0.6  # a judgement: a true separator gives more of the rows than this one width
TYPED_ROWS = 20  # a judgement of how many rows show whether a column holds numbers
AFTER_QUOTED_CELL = re.compile(QUOTED + r"(?: *([\t;,|])|( ))")

Splits = Mapping[str, Sequence[Record]]  # the same lines, as each separator splits them


def find_separator(splits: Splits, suffix: str) -> str:
    """Spaces give way to the separator that the file's suffix names, if they only split phrases."""
    separator = _most_regular(splits)
    if separator != SPACES or suffix not in NAMED_SEPARATORS:
        return separator
    named = NAMED_SEPARATORS[suffix]
    if any(len(row.cells) > 1 or AFTER_QUOTED_CELL.match(row.text) for row in splits[named]):
        return SPACES
    # A column of phrases has a header of one word, or rows of many lengths. It has no numbers
    # in a fixed place, to judge by the lower half, which is free of titles.
    rows = [record.cells for record in splits[SPACES]]
    columns = zip(*rows[len(rows) // 2 :], strict=False)
    has_numbers = any(all(map(is_number, cells)) for cells in columns)
    are_phrases = len(rows[0]) == 1 or len(set(map(len, rows))) > MAX_WIDTHS
    return named if are_phrases and not has_numbers else SPACES


def _most_regular(splits: Splits) -> str:
    """The first separator that cuts most rows into equally many cells."""
    # The top rows are left out, since they may be titles.
    bodies = {mark: rows[min(MAX_TITLES, len(rows) // 3) :] for mark, rows in splits.items()}
    # If every row starts with a quoted cell, whatever follows that cell is the separator.
    matches = (AFTER_QUOTED_CELL.match(record.text) for record in bodies[SPACES])
    followers = {match and (match[2] or match[3]) for match in matches}
    if len(followers) == 1 and (follower := followers.pop()):
        return follower
    shares = {mark: share for mark, body in bodies.items() if (share := _regularity(mark, body))}
    # Where spaces leave nothing but numbers, any commas in them are decimal marks.
    cells = (cell for record in bodies[SPACES] for cell in record.cells)
    if shares.get(SPACES) == 1 and all(is_number(c) and c == c.strip(",") for c in cells):
        return "\t" if shares.get("\t", 0) > 0.5 else SPACES
    regular = [mark for mark, share in shares.items() if share > REGULAR_SHARE]
    if regular and regular[0] in PUNCTUATION:
        rivals = (mark for mark in regular[1:] if mark in PUNCTUATION)
        return next((m for m in rivals if _fits_better(splits, m, regular[0])), regular[0])
    return next(iter(regular or shares), ",")


def _regularity(separator: str, body: Sequence[Record]) -> float:
    """The share of the rows that have the commonest width, or 0 if the mark separates nothing."""
    rows = [record.cells for record in body]
    only_ends_lines = rows and not any(any(row[1:]) for row in rows)
    if separator == "\t" and only_ends_lines and "," in body[0].text:
        return 0
    widths = [len(row) for row in rows if len(row) > 1]
    separates = len(widths) > len(rows) / 2 or any(sum(map(bool, row)) > 1 for row in rows)
    return widths.count(mode(widths)) / len(rows) if separates else 0


def _fits_better(splits: Splits, rival: str, preferred: str) -> bool:
    """Of two marks in every row, the better one also fits the header, or isolates more numbers."""
    holding = [cell for record in splits[preferred] for cell in record.cells if rival in cell]
    if all(is_number(cell) or cell.count(rival) == cell.count(rival + " ") for cell in holding):
        return False  # the rival is a decimal mark, or punctuation in a sentence

    def fit(separator: str) -> tuple[int, int]:
        rows = [record.cells for record in splits[separator]]
        widths = [len(row) for row in rows if len(row) > 1]
        n_digits = sum(len(cell) for row in rows for cell in row if is_number(cell))
        return widths.count(mode(widths)), n_digits

    return fit(rival) > fit(preferred)


def header_place(rows: Sequence[Record], names: Collection[str]) -> int | None:
    """The first of the top rows that has all these names."""
    top = enumerate(rows[:MAX_TITLES] if names else ())
    return next((k for k, row in top if all(locate(row.cells, name) for name in names)), None)


def header_separator(splits: Splits, text_columns: Collection[str]) -> str | None:
    """The separator by the header alone, since the punctuation of texts would mislead."""
    places = {mark: header_place(rows, text_columns) for mark, rows in splits.items()}
    widths = {mark: len(splits[mark][k].cells) for mark, k in places.items() if k is not None}
    if not widths:
        return None
    marks = [mark for mark, width in widths.items() if width > 1]
    # If only spaces split a header that other marks find too, it is one name of several words.
    return marks[0] if marks and (marks != [SPACES] or len(widths) == 1) else ","


def is_marked(record: Record) -> bool:
    return re.match(MARKED, record.text) is not None


def certain_rows(records: Sequence[Record]) -> list[Record]:
    """The records that are no comments. If nearly all have a mark, it is part of their ids."""
    if len(rows := [record for record in records if not is_marked(record)]) > 1:
        return rows
    return [record for record in records if not re.match(CLEARLY_MARKED, record.text)]


class RowShape:
    """A line that starts with # or % is a comment, unless it has the shape of the table's rows."""

    def __init__(self, rows: Sequence[Record], separator: str) -> None:
        self._body, self._separator = rows[1:] or rows, separator
        self._width = mode([len(row.cells) for row in reversed(rows)] or [0])
        # Between spaces an empty last cell leaves no trace, so the header may be wider.
        self._widths = {self._width, *(len(row.cells) for row in rows[:1])}
        self.marked_cells: list[str] = []  # the first cell of each marked line that counted as data

    def _holds_numbers(self, k: int) -> bool:
        cells = [cell for row in self._body[:TYPED_ROWS] for cell in row.cells[k : k + 1] if cell]
        return bool(cells) and all(map(is_number, cells))

    def _is_sentence(self, record: Record) -> bool:
        return self._separator in ",;" and has_spaced_marks(record, self._body, self._separator)

    def fits(self, record: Record) -> bool:
        cells, unmarked = record.cells, record.cells[0].lstrip("#%")
        is_clear = bool(cells[0]) and unmarked[:1] in ("", " ")  # as in "# note", unlike "#tag"
        if (is_clear or is_number(unmarked)) and self._holds_numbers(0):
            return False
        if not is_clear and self._separator != SPACES:
            return len(cells) == self._width or (len(cells) > 1 and not self._is_sentence(record))
        if len(cells) not in self._widths or (is_clear and self._separator == SPACES):
            return False
        if is_clear and (not any(cells[1:]) or self._is_sentence(record)):
            return False
        return all(is_number(c) for k, c in enumerate(cells) if c and self._holds_numbers(k))

    def is_comment(self, record: Record) -> bool:
        if not self.fits(record):
            return True
        if record.cells[0] and not re.fullmatch(SPREADSHEET_ERROR, record.cells[0]):
            self.marked_cells.append(record.cells[0])
        return False

    def leading_rows(
        self, marked: list[Record], rows: list[Record], names: Collection[str], may_head: bool
    ) -> list[Record]:
        """Those of the marked lines above the rows that are the table's header or first rows."""
        leading: list[Record] = []
        for record in reversed(marked):
            if is_clear_header([row.cells for row in leading + rows], names):
                break
            if may_head and (header := self._as_header(record, names)):
                leading.insert(0, header)
            elif len(record.cells) == self._width and self.fits(record):
                leading.insert(0, record)
            else:
                break
        return leading

    def _as_header(self, record: Record, names: Collection[str]) -> Record | None:
        if self._separator == SPACES and not record.cells[0].strip("#%"):
            record = record._replace(cells=record.cells[1:])
        if len(cells := record.cells) != self._width:
            return None
        if holds_name(cells, names):
            return record
        if any(is_number(cell.lstrip("#% ")) for cell in cells) and "id" not in cells:
            return None
        # A sentence may have the table's width by chance, so each word must be a usual name.
        if self._separator == SPACES or self._is_sentence(record):
            return record if all(words(cell) & COLUMN_WORDS for cell in cells) else None
        return record if all(cells) and len(cells) > 1 else None
