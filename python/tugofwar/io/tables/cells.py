"""Numbers in text cells."""

import re
from collections.abc import Sequence

import numpy as np
import pandas as pd

from ..._base.arguments import Floats
from ..._base.messages import Message
from ...features.cells import as_text
from ...features.tables.conventions import ColumnError, Conventions
from ...features.tables.numerals import read_numbers
from ..input_file import InputFile

NUMBER = re.compile(r"[-+−]?(\d[\d.,]*|[.,]\d+)([eE][-+]?\d+)?")
DECIMAL = r"-?([0-9]+\.?[0-9]*|\.[0-9]+)(e[-+]?[0-9]+)?"
SPREADSHEET_ERROR = r"#(N/A|REF!|VALUE!|DIV/0!|NAME\?|NUM!|NULL!|SPILL!)"


def is_number(cell: str) -> bool:
    return NUMBER.fullmatch(cell) is not None


def counts_rows(cells: Sequence[str]) -> bool:
    """Whether they are 0, 1, 2... or 1, 2, 3..."""
    return any(all(cell == str(k) for k, cell in enumerate(cells, first)) for first in (0, 1))


def counts_columns(cells: Sequence[str]) -> bool:
    """Whether they are 0, 1, 2..., as pandas calls columns that have no names."""
    return len(cells) > 1 and all(cell == str(k) for k, cell in enumerate(cells))


def numbers_in(source: InputFile, cells: pd.Series, name: str, cure: str) -> Floats:
    """A column of weights or quantities, whose index holds row numbers. A gap is an error."""
    frame, conventions = cells.to_frame(name), Conventions(decimal=source.format.decimal)
    try:
        values = read_numbers(frame, name, conventions).values
    except ColumnError as error:
        # A kind can be declared only for the data's own columns.
        problem = str(error).partition(" Pass ")[0].removesuffix(" Or:")
        marks = Message(source.option("decimal", ","), " or ", source.option("decimal", "."))
        raise source.error(problem, " The decimal mark is set by ", marks, ".") from None
    if (is_bad := np.isnan(values)).any():
        cell = as_text(cells.iloc[is_bad.argmax()])
        found = f"holds {cell[:40]!r}, which is not a finite number" if cell else "is empty"
        hint = Message(" as it stands (see ", source.option("decimal"), ")")
        raise source.error(
            Message(f"column {name!r} {found}", hint if is_number(cell) else "", ". ", cure),
            row=cells.index[is_bad.argmax()],
        )
    return values
