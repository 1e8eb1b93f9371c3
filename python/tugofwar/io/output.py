"""Writes tables of results, in a form that a spreadsheet neither runs nor changes."""

import csv
import json
import re
from collections.abc import Iterable
from itertools import chain
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
import pandas as pd

from .._base.atomic import replacing
from ..features.images.pictures import printable
from .input_file import QUOTED_ERROR
from .names import bare_name

TABLES = (".csv", ".tsv", ".txt", ".xlsx", ".parquet")
XLSX_ROWS, XLSX_CHARACTERS = 2**20 - 1, 2**15 - 1  # Excel's limits, less a row for the header
RESULT_COLUMNS = ("id", "label", "confidence", "status", "novelty")
CONTROL = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f]")  # the characters that XML 1.0 forbids
# A spreadsheet runs such a cell as a formula, unless it is a plain number or starts with '.
FORMULA = re.compile(r"(?![-+]?\d*\.?\d+([eE][-+]?\d+)?$)'*[=+\-@\t\r]")
RISKY_START = r"['=+\-@\t\r]"  # Only a cell that starts with one of these can match FORMULA.
# Excel reads _x0041_ as the letter A, unless it is split between two runs of text.
BEFORE_CODE = re.compile(r"(?<=_)(?=x[0-9A-Fa-f]{4}_)")


def escape(cell: str) -> str:
    return f"'{cell}" if FORMULA.match(cell) and cell not in ("+", "-") else cell


def unescape(cell: str) -> str:
    return cell[1:] if cell.startswith("'") and FORMULA.match(cell[1:]) else cell


def check_rows(path: Path | None, rows: int) -> None:
    if path is not None and path.suffix.lower() == ".xlsx" and rows > XLSX_ROWS:
        raise ValueError(f"{rows:,} rows do not fit in {path}. Write .csv or .parquet.")


def beside(table: pd.DataFrame, kept: pd.DataFrame | None) -> pd.DataFrame:
    """Adds columns of the input. A name that could be taken for a result's gets a prefix."""
    if kept is None or not kept.shape[1]:
        return table
    names = list(kept.columns)
    for place, name in enumerate(names):
        while (
            bare_name(name) in RESULT_COLUMNS
            or name in table
            or (name != names[place] and name in names)
        ):
            name = f"input_{name}"
        names[place] = name
    return pd.concat([table, kept.set_axis(names, axis=1).set_axis(table.index)], axis=1)


def write_table(table: pd.DataFrame, path: Path, permissions: int) -> None:
    write_tables([table], path, permissions)


def write_tables(tables: Iterable[pd.DataFrame], path: Path, permissions: int) -> None:
    """Writes the tables one below the other, in the format that the name says."""
    with replacing(path, permissions) as file:
        write_as(tables, file, path)


def write_as(tables: Iterable[pd.DataFrame], file: BinaryIO, path: Path) -> None:
    """Writes to an open file, in the format that its later name ``path`` says."""
    match path.suffix.lower():
        case ".parquet":
            _write_parquet(tables, file)
        case ".jsonl":
            for table in tables:
                _write_jsonl(table, file)
        case ".xlsx":
            _write_xlsx(tables, file, path)
        case suffix:
            write_text(tables, file, "\t" if suffix == ".tsv" else ",")


def answers_table(ids: pd.Index, labels: Any, content: pd.DataFrame | None) -> pd.DataFrame:
    """``content`` is only there to be read and compared, so it is made to fit a cell of .xlsx."""
    if content is not None:
        content = content.map(lambda cell: CONTROL.sub(" ", printable(cell))[:XLSX_CHARACTERS])
    return beside(pd.DataFrame({"id": ids, "label": labels}), content)


def _text_columns(table: pd.DataFrame) -> list[str]:
    return [name for name, kind in table.dtypes.items() if kind.kind != "f"]


def write_text(tables: Iterable[pd.DataFrame], file: BinaryIO, separator: str) -> None:
    for place, table in enumerate(tables):
        safe = table.copy()
        # Before Python 3.13, a lone carriage return gets no quotes of its own accord.
        returns = False
        for name in _text_columns(table):
            # One search through all of a column's cells shows that most columns need no care.
            joined = "\0" + "\0".join(table[name].tolist())
            returns |= "\r" in joined
            if re.search(f"\0{RISKY_START}", joined):
                risky = table[name].str.match(RISKY_START)
                safe.loc[risky, name] = table[name][risky].map(escape)
        quoting = csv.QUOTE_NONNUMERIC if returns else csv.QUOTE_MINIMAL
        header = False if place else list(map(escape, table.columns))
        safe.to_csv(
            file, sep=separator, index=False, header=header, lineterminator="\n", quoting=quoting
        )


def _write_parquet(tables: Iterable[pd.DataFrame], file: BinaryIO) -> None:
    import pyarrow.parquet  # slow to import

    parts = (pyarrow.Table.from_pandas(table, preserve_index=False) for table in tables)
    with pyarrow.parquet.ParquetWriter(file, (first := next(parts)).schema) as writer:
        for part in chain([first], parts):
            writer.write_table(part)


def _write_xlsx(tables: Iterable[pd.DataFrame], file: BinaryIO, path: Path) -> None:
    import openpyxl  # slow to import
    from openpyxl.cell.rich_text import CellRichText

    checked, n_rows = [], 0
    for table in tables:
        check_rows(path, n_rows := n_rows + len(table))
        for cells in [table.columns, *(table[name] for name in _text_columns(table))]:
            for cell in cells[cells.str.contains(CONTROL.pattern)]:
                problem = "holds a control character, which .xlsx cannot. Write .csv."
                raise ValueError(f"{cell[:QUOTED_ERROR]!r} {problem}")
            if cells.str.len().max() > XLSX_CHARACTERS:
                raise ValueError(
                    f"a cell of .xlsx holds {XLSX_CHARACTERS:,} characters. Write .csv."
                )
        checked.append(table)
    sheet = (book := openpyxl.Workbook(write_only=True)).create_sheet("labels")

    def as_cell(value: Any) -> Any:
        if not isinstance(value, str):
            return None if pd.isna(value) else value
        runs = BEFORE_CODE.split(value)
        text = openpyxl.cell.WriteOnlyCell(sheet, CellRichText(runs) if runs[1:] else value or None)
        text.data_type, text.number_format = "s", "@"  # so that later entries stay text too
        return text

    for row in chain([checked[0].columns], *(table.itertuples(index=False) for table in checked)):
        sheet.append([as_cell(value) for value in row])
    book.save(file)


def _write_jsonl(table: pd.DataFrame, file: BinaryIO) -> None:
    """pandas' own writer rounds small numbers. JSON has no infinity, so that becomes a gap."""
    table = table.apply(
        lambda cells: cells.where(np.isfinite(cells)) if cells.dtype.kind == "f" else cells
    )
    for record in table.astype(object).where(table.notna(), None).to_dict("records"):
        file.write(json.dumps(record, ensure_ascii=False, default=str).encode() + b"\n")
