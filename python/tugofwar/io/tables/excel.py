"""Tables in .xlsx workbooks."""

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
from .dialect import count_titles
from .reader import HEAD, Reader

MAX_CELLS = 2 * 10**7  # of a worksheet, empty ones between others included
FORMULA = re.compile(rb"<(?:\w+:)?f[ >/]")


class ExcelReader(Reader):
    def __init__(self, source: InputFile, wanted: Collection[str]) -> None:
        super().__init__(source)
        with source.parsing("an .xlsx workbook"), warnings.catch_warnings():
            warnings.filterwarnings("ignore", module="openpyxl")  # of styles and extensions
            source.members()
            with self._sheets(data_only=True) as sheets:
                name = self._choose(sheets)
                rows, doubtful = self._rows(sheets[name]) if name else ({}, {})
            formulas = self._unstored_formulas(name, doubtful) if name and doubtful else []
        titles = 0
        if source.format.skip_rows is None:
            titles = count_titles(list(islice(rows.values(), HEAD)), None, wanted)
        if titles:
            self.note_titles(list(rows)[titles - 1])
        self._cells = dict(islice(rows.items(), titles, None))
        self.head = list(islice(self._cells.values(), HEAD))
        for row, column, place in reversed(formulas):
            if row >= next(iter(self._cells), 0):
                self.faults[column] = source.error(
                    f"cell {place} holds a formula with no stored value. Open the workbook in a "
                    "spreadsheet and save it again, or write the value itself."
                )

    @contextmanager
    def _sheets(self, data_only: bool) -> Iterator[dict[str, Any]]:
        import openpyxl  # slow to import

        # Given only a path, openpyxl leaves a damaged file open.
        with (
            self.source.path.open("rb") as file,
            closing(openpyxl.load_workbook(file, read_only=True, data_only=data_only)) as book,
        ):
            for sheet in book.worksheets:
                sheet.reset_dimensions()  # which a file may state wrongly
            yield {sheet.title: sheet for sheet in book.worksheets}

    def _choose(self, sheets: dict[str, Any]) -> str | None:
        source, asked = self.source, self.source.format.sheet
        used = [name for name, sheet in sheets.items() if any(map(any, sheet.values))]
        if asked not in sheets and (asked or len(used) > 1):
            raise source.error(
                f"its sheets are {used}. Name one with ", source.option("sheet"), "."
            )
        return asked or next(iter(used), None)

    def _rows(self, sheet: Any) -> tuple[dict[int, list[str]], dict[tuple[int, int], Any]]:
        """The rows that are not empty, and the cells that may be formulas never worked out."""
        rows, doubtful, width = {}, {}, 0
        for number, cells in enumerate(sheet.iter_rows(), 1):
            self._limit(number * max(width, 1))
            if number <= (self.source.format.skip_rows or 0):
                continue
            if any(row := [_shown(cell) for cell in cells]):
                rows[number], width = row, max(width, len(row))
            for column, text in enumerate(row):
                # A formula that gave "" has the type of text.
                if text in ("", "0") and cells[column].data_type == "n":
                    doubtful[number, column] = cells[column].value
        self._limit(len(rows) * width)
        return {number: row + [""] * (width - len(row)) for number, row in rows.items()}, doubtful

    def _limit(self, cells: int) -> None:
        if cells > MAX_CELLS:
            raise self.source.error(f"the sheet spans over {MAX_CELLS:,} cells. Save it as CSV.")

    def _unstored_formulas(
        self, name: str, doubtful: dict[tuple[int, int], Any]
    ) -> list[tuple[int, int, str]]:
        """The row, the column and the address of each."""
        with zipfile.ZipFile(self.source.path) as archive:
            parts = [part for part in archive.namelist() if part.endswith(".xml")]
            if not any(FORMULA.search(archive.read(part)) for part in parts if "sheets/" in part):
                return []
            # XlsxWriter stores 0 for every formula, and asks for them all to be worked out.
            books = (archive.read(part) for part in parts if part.endswith("workbook.xml"))
            stale = any(b'fullCalcOnLoad="1"' in book for book in books)
        places = {place for place, value in doubtful.items() if value is None or stale}
        if not places:
            return []
        with self._sheets(data_only=False) as sheets:
            return [
                (number, column, cell.coordinate)
                for number, cells in enumerate(sheets[name].iter_rows(), 1)
                for column, cell in enumerate(cells)
                if cell.data_type == "f" and (number, column) in places
            ]

    def pieces(
        self, skip_first: bool, texts: Collection[int], numbers: Collection[int]
    ) -> Iterator[pd.DataFrame]:
        frame = pd.DataFrame(list(self._cells.values()), list(self._cells), dtype=str)
        yield frame.iloc[int(skip_first) :].copy()


def _shown(cell: Any) -> str:
    """An id such as 007 is often the number 7 with the format 000."""
    text = as_text(cell.value)
    padded = text.isdigit() and re.fullmatch("0+", cell.number_format or "")
    return text.zfill(len(cell.number_format)) if padded else text
