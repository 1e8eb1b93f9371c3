"""What the reader of each format of table provides."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Iterator

import numpy as np
import pandas as pd

from ..._base.arguments import Flags, Floats
from ..input_file import FileError, InputFile

HEAD = 200  # rows by which to judge a table


class Reader(ABC):
    def __init__(self, source: InputFile) -> None:
        self.source = source
        self.head: list[list[str]] = []  # the first rows, below any titles and below ``names``
        self.names: list[str] | None = None  # if the format leaves no doubt of the header
        self.commented = False  # whether the header, or the first row, starts with a comment mark
        self.index: list[int] = []  # the columns that the format marks as the names of the rows
        self.lists: set[int] = set()  # the columns whose cells are lists or records
        self.categorical: set[int] = set()  # the columns that the format marks as categories
        self.answers: list[str] = []  # in a labelling tool's export, the columns of its labels
        self.faults: dict[int, FileError] = {}  # to raise if that column is used

    @abstractmethod
    def pieces(
        self, skip_first: bool, texts: Collection[int], numbers: Collection[int]
    ) -> Iterator[pd.DataFrame]:
        """The rows by their numbers and the columns by their places, with NaN for a blank.

        ``texts`` come as text, and ``numbers`` as text or numbers. Of other columns, only the
        blanks matter.
        """

    def is_numeric(self, column: int) -> bool | None:
        """Whether the format types the column as numbers, or None if it has no types."""
        return None

    def holds_vectors(self, column: int) -> bool:
        return False

    def vectors(self, column: int, rows: pd.Index) -> Floats:
        """The numbers in one of ``lists``, with a row for each of ``rows``."""
        raise KeyError(column)

    def spelled_out(self, piece: pd.DataFrame) -> Flags:
        """Which rows of the latest piece were written cell by cell, and are no mere empty lines."""
        return np.zeros(len(piece), bool)

    def last_row(self, piece: pd.DataFrame, filled: Flags) -> int:
        """The last one of the piece that surely belongs to the table, or 0."""
        return max(piece.index[filled], default=0)

    def note_titles(self, last_row: int) -> None:
        cure = self.source.option("skip_rows")
        self.source.note(f"skipped a title, down to row {last_row} (see ", cure, ")")
