"""Finds a table among the first lines of a file: its separator, and the titles above it."""

import re
from collections.abc import Collection, Mapping, Sequence
from statistics import mode

from ..names import locate, names_columns
from .cells import counts_columns, counts_rows, is_number
from .records import QUOTED, SPACES, Record

SEPARATORS = ("\t", ";", ",", "|", SPACES)
PUNCTUATION = (";", ",", "|")
MAX_TITLES = 20
FIRST_QUOTED = re.compile(QUOTED + r"(?: *([\t;,|])|( ))")

Rows = Sequence[Sequence[str]]


def find_separator(tables: Mapping[str, Sequence[Record]]) -> str:
    """The first that cuts most rows into equally many cells. ``tables`` has each one's records."""
    bodies = {mark: rows[min(MAX_TITLES, len(rows) // 3) :] for mark, rows in tables.items()}
    # After a quoted first cell there is no doubt.
    quoted = (FIRST_QUOTED.match(record.text) for record in bodies[SPACES])
    after = {found and (found[2] or found[3]) for found in quoted}
    if len(after) == 1 and (only := after.pop()):
        return only
    shares = {}
    for mark, body in bodies.items():
        rows = [record.cells for record in body]
        widths = [len(row) for row in rows if len(row) > 1]
        # A tab at the end of each line separates nothing.
        if mark == "\t" and rows and not any(any(row[1:]) for row in rows) and "," in body[0].text:
            continue
        if len(widths) > len(rows) / 2 or any(sum(map(bool, row)) > 1 for row in rows):
            shares[mark] = widths.count(mode(widths)) / len(rows)
    # Commas may be decimal marks.
    if shares.get(SPACES) == 1 and all(
        is_number(cell) and cell[-1] != "," != cell[0]
        for record in bodies[SPACES]
        for cell in record.cells
    ):
        return "\t" if shares.get("\t", 0) > 0.5 else SPACES
    regular = [mark for mark, share in shares.items() if share > 0.6]
    if regular and regular[0] in PUNCTUATION:
        rivals = (mark for mark in regular[1:] if mark in PUNCTUATION)
        return next((m for m in rivals if _fits_better(tables, m, regular[0])), regular[0])
    return next(iter(regular or shares), ",")


def header_place(rows: Sequence[Record], names: Collection[str]) -> int | None:
    """The first of the top rows that has all these names."""
    places = (
        k for k, row in enumerate(rows[:MAX_TITLES]) if all(locate(row.cells, own) for own in names)
    )
    return next(places, None) if names else None


def header_separator(tables: Mapping[str, Sequence[Record]], names: Collection[str]) -> str | None:
    """Below a header with these names is prose, whose marks say nothing of the separator."""
    places = {mark: header_place(rows, names) for mark, rows in tables.items()}
    widths = {mark: len(tables[mark][k].cells) for mark, k in places.items() if k is not None}
    if not widths:
        return None
    marks = [mark for mark, width in widths.items() if width > 1]
    # Spaces cut a lone name of two words, which the other marks leave whole.
    return marks[0] if marks and (marks != [SPACES] or len(widths) == 1) else ","


def _fits_better(tables: Mapping[str, Sequence[Record]], rival: str, usual: str) -> bool:
    """For a mark that is in the text of every row, the header and the numbers tell."""
    holding = [cell for record in tables[usual] for cell in record.cells if rival in cell]
    if all(is_number(cell) or cell.count(rival) == cell.count(rival + " ") for cell in holding):
        return False  # it is a decimal mark, or part of prose

    def fit(mark: str) -> tuple[int, int]:
        rows = [record.cells for record in tables[mark]]
        widths = [len(row) for row in rows if len(row) > 1]
        in_numbers = sum(len(cell) for row in rows for cell in row if is_number(cell))
        return widths.count(mode(widths)), in_numbers

    return fit(rival) > fit(usual)


def is_prose(text: str, body: Sequence[Record], marks: str = ",;") -> bool:
    """Whether a line has a space after one of the marks, where the table's rows have none."""
    bare = re.sub(QUOTED, "", text)
    return any(f"{m} " in bare and not all(f"{m} " in row.text for row in body) for m in marks)


def is_short_header(record: Record, body: Sequence[Record], wanted: Collection[str]) -> bool:
    """Whether it names all columns but the first, which holds row names, as R writes a table."""
    rows = [other.cells for other in body]
    if not rows or body[0].first != record.last + 1 or not all(record.cells):
        return False
    firsts = [row[0] for row in rows]
    if mode(map(len, rows)) != len(record.cells) + 1 or len(set(firsts)) < len(firsts):
        return False
    quoted = all(other.text.startswith('"') for other in [record, *body])
    if not any(row[-1] for row in rows):  # the rows may merely end in a separator
        return quoted and counts_rows(firsts)
    if any(locate(record.cells, name) for name in wanted):
        return not any(locate(rows[0], name) for name in wanted)
    if names_columns(rows[0], rows[1:], wanted) and not (quoted and is_number(firsts[0])):
        return False
    if len(record.cells) > 2 and counts_columns(record.cells):
        return True
    # A first edge that lacks its weight has ids that come up again. So has a matrix's header.
    cells = {cell for row in rows for cell in row}
    if not quoted and record.cells[: len(firsts)] != firsts and cells.intersection(record.cells):
        return False
    return quoted or not (
        len(record.cells) == 1 or is_prose(record.text, body) or any(map(is_number, record.cells))
    )


def count_titles(rows: Rows, separator: str | None, wanted: Collection[str]) -> int:
    """How many of the first rows, none of them empty, do not have the shape of the table."""
    for place, row in enumerate(rows[: min(MAX_TITLES, len(rows) - 1)]):
        filled, later = [cell for cell in row if cell], rows[place + 1 :]
        if all(map(is_number, filled)):
            return place
        usual = mode(len(other) for other in reversed(later))
        if len(filled) > 1 and abs(len(row) - usual) == 1 and _belongs(row, later, wanted):
            return place
        fullest = max(sum(map(bool, other)) for other in later)
        sparse = len(filled) < fullest and len(filled) <= max(1, fullest // 3)
        misfit = len(row) < usual if separator != SPACES else len(row) not in map(len, later[-50:])
        # The header of a table with a nameless index and one column is sparse too.
        if not (misfit or (sparse and (row[0] or fullest > 2))):
            return place
    return max(0, min(MAX_TITLES, len(rows) - 1))


def _belongs(row: Sequence[str], later: Rows, wanted: Collection[str]) -> bool:
    """Whether a row of another length is the header or an edge all the same."""
    if names_columns(later[0], later[1:], wanted):
        return False
    if all(len(other) == len(row) + 1 and not other[-1] for other in later):
        return True
    ids = {cell for other in later for cell in other[:2] if not is_number(cell)}
    return any(locate(row, name) for name in wanted) or not ids.isdisjoint([row[0], row[-1]])
