"""One view of a table, whatever the format of its file, and what a format's reader gives it."""

import re
from abc import ABC, abstractmethod
from collections.abc import Collection, Iterable, Iterator
from itertools import takewhile

import numpy as np
import pandas as pd

from ..._base.arguments import Flags, Floats
from ..._base.messages import Argument, Message
from ...features.cells import as_text
from ...features.tables.conventions import ColumnError, Conventions
from ...features.tables.numerals import read_numbers
from ..input_file import QUOTED_CELL, FileError, InputFile, listed, see
from ..names import NAMELESS, is_index, is_number, listing, locate
from .exports import bookkeeping_columns
from .margins import LEADING_COLUMNS, is_row_of_units, without_last_rows

HEAD = 200  # the rows by which a table is judged: a judgement, which docs/files.md publishes
FENCE = r"(```|~~~)\w*"  # opens or closes a block of code in Markdown
# Lines of numbers without a leading zero, and lines whose points may all group thousands.
PLAIN_NUMBERS = re.compile(r"(?:-?(?!0\d)(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?\n)++")
THOUSANDS = re.compile(r"(?:-?(?:\d{1,3}|[1-9]\d{0,2}\.\d{3})\n)++")
# What pandas and pyarrow call an index that was saved and read back. It may be in any column.
SAVED_INDEX = ("Unnamed: 0", "__index_level_")


class Reader(ABC):
    """Reads one format. Columns are known by their places, from 0."""

    is_typed = False  # whether the format gives each column a type

    def __init__(self, source: InputFile) -> None:
        self.source = source
        self.head: list[list[str]] = []  # the first rows, below any titles and below ``names``
        self.names: list[str] | None = None  # if the format leaves no doubt of the header
        self.starts_with_mark = False  # whether the first row starts like a comment
        self.index: list[int] = []  # the columns that the format marks as the names of the rows
        self.numeric: set[int] = set()  # those that it marks as numbers
        self.categorical: set[int] = set()  # those that it marks as categories
        self.lists: set[int] = set()  # those whose cells are lists or records
        self.vector_columns: set[int] = set()  # those of the ``lists`` that hold numbers
        self.answers: list[int] = []  # in a labelling tool's export, the columns of its labels
        self.faults: dict[int, FileError] = {}  # the error to raise if a column is used

    @abstractmethod
    def pieces(
        self, skip_first: bool, texts: Collection[int], numbers: Collection[int]
    ) -> Iterator[pd.DataFrame]:
        """All rows, indexed by their numbers in the file, with NaN for a blank cell.

        The columns in ``texts`` come as text, and those in ``numbers`` as text or numbers. Of
        other columns, only the blanks matter.
        """

    def take_first_row_as_data(self) -> None:  # noqa: B027
        """Lets the reader warn of a first row that would be unremarkable as a header."""

    def vectors(self, column: int, rows: pd.Index) -> Floats:
        """The numbers in one of the ``vector_columns``, with a row for each of ``rows``."""
        raise KeyError(column)

    def are_written(self, piece: pd.DataFrame) -> Flags:
        """Which rows of the latest piece are written cell by cell, like ",,", even if blank."""
        return np.full(len(piece), self.is_typed)


class FrameReader(Reader):
    """For a format that is read whole, into cells of text."""

    def __init__(self, source: InputFile, cells: pd.DataFrame) -> None:
        super().__init__(source)
        self._cells, self.head = cells, cells.iloc[:HEAD].to_numpy().tolist()

    def pieces(
        self, skip_first: bool, texts: Collection[int], numbers: Collection[int]
    ) -> Iterator[pd.DataFrame]:
        yield self._cells.iloc[int(skip_first) :].copy()


class Table:
    """Columns are known by their places. Until ``set_header``, a possible header is a row."""

    def __init__(self, reader: Reader) -> None:
        self.source, self.reader, self.lists = reader.source, reader, reader.lists
        self.head = [row for row in reader.head if not (row and re.fullmatch(FENCE, row[0]))]
        if not (first := reader.names or next(iter(self.head), None)):
            raise self.source.holds_no("rows")
        self.width = len(first)
        self.source.limit(columns=self.width)
        self.names = [str(k + 1) for k in range(self.width)]
        self.has_header: bool | None = None
        self.index: list[int] = []  # the columns that hold a writer's names for the rows
        self._skips_margins, self._n_unit_rows = False, 0
        if reader.names or self.source.format.header is not None:
            self.set_header(bool(reader.names or self.source.format.header))

    def set_header(self, has_header: bool) -> None:
        self.has_header = has_header
        if not has_header:
            self.reader.take_first_row_as_data()
            return
        names = self.reader.names or self.head.pop(0)
        self.names = ["" if NAMELESS.fullmatch(name) else name for name in names]
        filled = (k for k, name in enumerate(self.names) if name or any(self.sample(k)))
        leading = takewhile(lambda k: is_index(names[k], self.sample(k)), filled)
        saved = [k for k, name in enumerate(names) if name.startswith(SAVED_INDEX)]
        self.index = list(dict.fromkeys([*self.reader.index, *leading, *saved]))

    def skip_margins(self) -> None:
        """From now on, units below the header and totals or remarks at the end are passed over."""
        self._skips_margins = not self.reader.is_typed
        while self._skips_margins and self.has_header and is_row_of_units(self.head):
            units = ", ".join(self.head.pop(0)[:6])  # a few are enough to recognise the row
            self._n_unit_rows += 1
            self.source.note(f"skipped the row below the header ({units}), as units")

    @property
    def bookkeeping(self) -> list[int]:
        """The columns that a labelling tool has added to its export."""
        added = bookkeeping_columns(self.names)
        return [k for k, name in enumerate(self.names) if name in added]

    def is_numeric(self, column: int) -> bool:
        """Whether its cells lose nothing by being read as numbers, to judge by the first rows."""
        if self.reader.is_typed:
            return column in self.reader.numeric
        cells = "\n".join(filter(None, self.sample(column))) + "\n"
        return (
            self.source.format.decimal != ","
            and PLAIN_NUMBERS.fullmatch(cells) is not None
            and ("." not in cells or THOUSANDS.fullmatch(cells) is None)
        )

    def holds_vectors(self, column: int) -> bool:
        return column in self.reader.vector_columns

    def is_plain(self, column: int) -> bool:
        """Whether each cell is one value that can be read."""
        return column not in self.lists and column not in self.reader.faults

    def sample(self, column: int) -> list[str]:
        return [row[column] for row in self.head if column < len(row)]

    def title(self, column: int) -> str:
        """The column as messages call it."""
        name = self.names[column]
        return f"column {name!r}" if name and self.has_header else f"column {name or column + 1}"

    def unique_names(self, columns: Iterable[int]) -> list[str]:
        """A name for each of these columns, which no other column has."""
        names = [name or str(k + 1) for k, name in enumerate(self.names)]
        is_repeat = pd.Index(names).duplicated()
        return [f"{names[k]} ({k + 1})" if is_repeat[k] else names[k] for k in columns]

    @property
    def listing(self) -> str:
        return listing(self.names)

    def find(self, name: str, argument: str) -> int:
        """The column that an argument means by its name, or by its number from 1."""
        if len(places := locate(self.names, name)) > 1:
            raise self.source.error(f"{len(places)} columns are called {name!r}. Rename them.")
        if places:
            return places[0]
        if re.fullmatch("[0-9]{1,9}", name) and 1 <= int(name) <= self.width:
            return int(name) - 1
        problem = f" is {name!r}, but the columns are {self.listing}. If those are wrong, see "
        options = self.source.options("separator", "skip_rows", "header")
        raise self.source.error(Argument(argument), problem, options)

    def require(self, columns: Iterable[int | None], lists: bool = False) -> None:
        """Refuses a column whose cells cannot be used. With ``lists``, they may be lists."""
        for column in columns:
            if column in self.reader.faults:
                raise self.reader.faults[column]
            if column in self.lists and not lists:
                raise self.source.error(
                    f"{self.title(column)} holds lists of numbers or records, where a plain value "
                    "is needed. Choose another column."
                )

    def cells(self) -> pd.DataFrame:
        """The whole table as text, without the columns that have neither a name nor a cell."""
        columns = range(self.width)
        frame = pd.concat([*self.pieces(columns, ())] or [pd.DataFrame(columns=columns, dtype=str)])
        is_named = [self.has_header and name for name in self.names]
        kept = [k for k in columns if is_named[k] or any(self.sample(k)) or (frame[k] != "").any()]
        if not self.has_header:  # users count the columns that they see, and not the empty ones
            numbers = {k: str(number) for number, k in enumerate(kept, 1)}
            self.names = [numbers.get(k, "") for k in columns]
        return frame[kept]

    def pieces(
        self, texts: Collection[int], numbers: Collection[int], keep_blank: bool = False
    ) -> Iterator[pd.DataFrame]:
        """Those columns of the rows that are not empty. Text is stripped, and "" if blank.

        ``keep_blank`` keeps a row of blank cells, where the file writes them out. Spreadsheets
        leave such rows at the end of a text file, and there they still do not count.
        """
        used = sorted({*texts, *numbers})
        if not self._skips_margins:
            return self._filled_rows(texts, numbers, used, keep_blank)
        with_leading = sorted({*used, *range(min(self.width, LEADING_COLUMNS))})
        pieces = self._filled_rows(texts, numbers, with_leading, keep_blank)
        return (piece[used] for piece in without_last_rows(pieces, self.head, self.source))

    def _filled_rows(
        self, texts: Collection[int], numbers: Collection[int], used: list[int], keep_blank: bool
    ) -> Iterator[pd.DataFrame]:
        trailing, n_unit_rows = None, self._n_unit_rows  # trailing blank rows wait for a filled one
        skip_first = bool(self.has_header and not self.reader.names)
        for piece in self.reader.pieces(skip_first, texts, numbers):
            if len(piece):
                self.source.limit(rows=piece.index[-1], cells=piece.index[-1] * self.width)
            is_filled = self._strip(piece, used)
            if (has_surplus := is_filled[:, self.width :].any(axis=1)).any():
                raise too_many_cells(self.source, piece.index[has_surplus.argmax()])
            is_kept, is_skipped = is_filled.any(axis=1), self._fences_and_headers(piece, is_filled)
            is_skipped[np.flatnonzero(is_kept)[:n_unit_rows]], n_unit_rows = True, 0
            is_kept &= ~is_skipped
            if keep_blank and (trailing is not None or not is_kept.all()):
                is_written = self.reader.are_written(piece) & ~is_skipped
                rows = pd.concat([trailing, piece.loc[is_kept | is_written, used]])
                end = max(piece.index[is_kept | self.reader.is_typed], default=0)
                trailing = rows[rows.index > end] if (rows.index > end).any() else None
                yield rows[rows.index <= end]
            else:
                yield piece[used] if is_kept.all() else piece.loc[is_kept, used]

    def _strip(self, piece: pd.DataFrame, used: list[int]) -> Flags:
        """Strips the text of the used and the surplus columns, and says which cells are filled."""
        is_filled, types = piece.notna(), piece.dtypes.to_dict()
        for k in [*used, *range(self.width, piece.shape[1])]:
            if types[k].kind not in "biuf" and (k < self.width or is_filled[k].any()):
                piece[k] = piece[k].fillna("").astype(str).str.strip()
                is_filled[k] = piece[k] != ""
        return is_filled.to_numpy(dtype=bool)

    def _fences_and_headers(self, piece: pd.DataFrame, is_filled: Flags) -> Flags:
        """Which rows are a Markdown fence, or the header again where two files were joined."""
        is_skipped = np.zeros(len(piece), bool)
        if piece[0].dtype.kind in "biuf" or self.reader.is_typed:
            return is_skipped
        first = piece[0].astype(str)
        alone = np.flatnonzero(is_filled[:, 0] & ~is_filled[:, 1:].any(axis=1))
        is_skipped[alone] = first.iloc[alone].str.fullmatch(FENCE).to_numpy(bool)
        if self._skips_margins and self.has_header and self.width > 1 and self.names[0]:
            for row in np.flatnonzero(first == self.names[0]):
                is_skipped[row] = [*map(as_text, piece.iloc[row, : self.width])] == self.names
        if is_skipped.any():
            row = piece.index[is_skipped.argmax()]
            self.source.note(f"skipped row {row}, as a Markdown fence or the header again")
        return is_skipped


def too_many_cells(source: InputFile, row: int) -> FileError:
    problem = "it has more cells than the first row. "
    cure = "Put quotes around cells that hold the separator, or see "
    return source.error(problem, cure, source.options("separator", "skip_rows"), row=row)


def numbers_in(source: InputFile, cells: pd.Series, name: str, cure: str) -> Floats:
    """Reads a column of weights or quantities, whose index holds row numbers. Gaps are errors."""
    frame, conventions = cells.to_frame(name), Conventions(decimal=source.format.decimal)
    try:
        values = read_numbers(frame, name, conventions).values
    except ColumnError as error:
        # The error's advice is to declare the column's kind, which only features can have.
        problem = str(error).partition(" Pass ")[0].removesuffix(" Or:")
        marks = listed("or", source.option("decimal", ","), source.option("decimal", "."))
        raise source.error(problem, " The decimal mark is set by ", marks) from None
    if (is_gap := np.isnan(values)).any():
        cell, row = as_text(cells.iloc[is_gap.argmax()]), cells.index[is_gap.argmax()]
        problem = (
            f"holds {cell[:QUOTED_CELL]!r}, which is not a finite number" if cell else "is empty"
        )
        hint = Message(" as it stands", see(source.option("decimal"))) if is_number(cell) else ""
        raise source.error(f"column {name!r} {problem}", hint, ". ", cure, row=row)
    return values
