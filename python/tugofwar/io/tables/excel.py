"""Tables in .xlsx workbooks.

This calls openpyxl directly. pandas and calamine do not give a cell's number format, which makes 7
the id 007, and they read a formula that was never worked out as an empty cell.
"""

import re
import warnings
import zipfile
from collections.abc import Collection, Iterator
from contextlib import closing, contextmanager
from itertools import islice
from typing import Any

import pandas as pd

from ...features.cells import as_text
from ..input_file import InputFile
from .headers import count_titles, note_titles
from .table import HEAD, FrameReader

MAX_CELLS = 2 * 10**7  # in a sheet, with the empty ones: a judgement, which docs/files.md publishes
FORMULA = re.compile(rb"<(?:\w+:)?f[ >/]")  # the element of a formula in a sheet's XML

Blanks = dict[tuple[int, int], Any]  # by row and column, the values of cells that are empty or 0


def read_excel(source: InputFile, names: Collection[str]) -> FrameReader:
    with source.parsing("an .xlsx workbook"), warnings.catch_warnings():
        warnings.filterwarnings("ignore", module="openpyxl")  # about styles and extensions
        source.members()  # checks the unpacked size
        with _sheets(source, data_only=True) as sheets:
            name = _choose_sheet(source, sheets)
            rows, blanks = _rows(source, sheets[name])
        formulas = _unstored_formulas(source, name, blanks) if blanks else []
    cells = pd.DataFrame(list(rows.values()), list(rows), dtype=str).fillna("")
    if source.format.skip_rows is None and (
        n_titles := count_titles(cells.iloc[:HEAD].to_numpy().tolist(), names)
    ):
        note_titles(source, cells.index[n_titles - 1])
        cells = cells.iloc[n_titles:]
    reader = FrameReader(source, cells)
    for cell in reversed(formulas):  # so that each column is left with its first
        if cell.row >= next(iter(cells.index), 0):
            reader.faults[cell.column - 1] = source.error(
                f"cell {cell.coordinate} holds a formula with no stored value. Open the workbook "
                "in a spreadsheet and save it again, or write the value itself."
            )
    return reader


@contextmanager
def _sheets(source: InputFile, data_only: bool) -> Iterator[dict[str, Any]]:
    import openpyxl  # slow to import

    # Given only a path, openpyxl leaves a damaged file open.
    with (
        source.path.open("rb") as file,
        closing(openpyxl.load_workbook(file, read_only=True, data_only=data_only)) as book,
    ):
        for sheet in book.worksheets:
            sheet.reset_dimensions()  # which a file may state wrongly
        yield {sheet.title: sheet for sheet in book.worksheets}


def _choose_sheet(source: InputFile, sheets: dict[str, Any]) -> str:
    chosen = source.format.sheet
    filled = [name for name, sheet in sheets.items() if any(map(any, sheet.values))]
    if chosen not in sheets and (chosen or len(filled) > 1):
        raise source.error(f"its sheets are {filled}. Name one with ", source.option("sheet"))
    if not (chosen or filled):
        raise source.holds_no("rows")
    return chosen or filled[0]


def _rows(source: InputFile, sheet: Any) -> tuple[dict[int, list[str]], Blanks]:
    """The rows that are not empty, by number, and the cells that may be unstored formulas."""
    rows, blanks, width = {}, {}, 1
    skipped = source.format.skip_rows or 0
    for number, cells in enumerate(islice(sheet.iter_rows(), skipped, None), skipped + 1):
        if any(row := [_as_shown(cell) for cell in cells]):
            rows[number], width = row, max(width, len(row))
        if number * width > MAX_CELLS:
            raise source.error(f"the sheet spans over {MAX_CELLS:,} cells. Save it as CSV.")
        for column, text in enumerate(row):
            # A formula whose stored value is "" has the type of text, and not "n" for a number.
            if text in ("", "0") and cells[column].data_type == "n":
                blanks[number, column] = cells[column].value
    return rows, blanks


def _as_shown(cell: Any) -> str:
    """An id such as 007 is often the number 7 with the format 000."""
    text = as_text(cell.value)
    is_padded = text.isdigit() and re.fullmatch("0+", cell.number_format or "")
    return text.zfill(len(cell.number_format)) if is_padded else text


def _unstored_formulas(source: InputFile, name: str, blanks: Blanks) -> list[Any]:
    """openpyxl gives either values or formulas, so this reads the sheet again if it may help."""
    with zipfile.ZipFile(source.path) as archive:
        parts = [part for part in archive.namelist() if part.endswith(".xml")]
        if not any(FORMULA.search(archive.read(part)) for part in parts if "sheets/" in part):
            return []
        # XlsxWriter stores 0 for every formula, and asks for them all to be worked out.
        books = (archive.read(part) for part in parts if part.endswith("workbook.xml"))
        are_stale = any(b'fullCalcOnLoad="1"' in book for book in books)
    if not (places := {place for place, value in blanks.items() if value is None or are_stale}):
        return []
    with _sheets(source, data_only=False) as sheets:
        formulas = (
            cell for row in sheets[name].iter_rows() for cell in row if cell.data_type == "f"
        )
        return [cell for cell in formulas if (cell.row, cell.column - 1) in places]
