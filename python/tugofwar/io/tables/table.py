"""One view of a table, whatever the format of its file."""

import re
from collections.abc import Collection, Generator, Iterable, Iterator
from itertools import takewhile

import numpy as np
import pandas as pd

from ..._base.arguments import Flags, Floats
from ...features.cells import as_text
from ..input_file import InputFile
from ..names import NAMELESS, find_column, is_index, listing
from .excel import ExcelReader
from .exports import bookkeeping_columns
from .formats import require_table
from .jsonl import read_json, read_jsonl, stream_jsonl
from .margins import FENCE, PROBED, is_row_of_units, without_last_rows
from .parquet import read_parquet, stream_parquet
from .reader import Reader
from .text import TextReader

TYPED = (
    ".xlsx",
    ".parquet",
    ".jsonl",
    ".ndjson",
    ".json",
)  # the formats that are not delimited text
# Lines of numbers without a leading zero, and lines whose points may all group thousands.
PLAIN_NUMBERS = re.compile(r"(?:-?(?!0\d)(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?\n)++")
THOUSANDS = re.compile(r"(?:-?(?:\d{1,3}|[1-9]\d{0,2}\.\d{3})\n)++")
SAVED_INDEX = ("Unnamed: 0", "__index_level_")


def open_table(
    source: InputFile, wanted: Iterable[str | None] = (), prose: Collection[str] = ()
) -> "Table":
    """``wanted`` are columns that the user named. A row with such a name is the header.

    ``prose`` are those of them whose cells may hold any mark.
    """
    names = [name for name in wanted if name and not name.isdecimal()]
    match source.kind:
        case ".xlsx":
            return Table(ExcelReader(source, names))
        case ".parquet":
            return Table(read_parquet(source))
        case ".jsonl" | ".ndjson":
            return Table(read_jsonl(source))
        case ".json":
            return Table(read_json(source))
    require_table(source)
    return Table(TextReader(source, names, prose))


def stream_tables(
    source: InputFile, wanted: Iterable[str | None], prose: Collection[str]
) -> Generator["Table", None, None]:
    """The file in parts of bounded size. Text is one table, which yields such pieces itself."""
    match source.kind:
        case ".parquet":
            yield from map(Table, stream_parquet(source))
        case ".jsonl" | ".ndjson":
            yield from map(Table, stream_jsonl(source))
        case _:
            yield open_table(source, wanted, prose)


class Table:
    """Columns go by their places. Until ``settle``, a possible header counts as a row."""

    def __init__(self, reader: Reader) -> None:
        self.source, self._reader = reader.source, reader
        self.head = [row for row in reader.head if not (row and re.fullmatch(FENCE, row[0]))]
        self.categorical, self._n_units, self._has_margins = reader.categorical, 0, False
        self.commented, self.lists = reader.commented, reader.lists
        if not (first := reader.names or next(iter(self.head), None)):
            raise self.source.error("it holds no rows. Check that it is the right file.")
        self.width = len(first)
        self.source.limit(columns=self.width)
        self.names = [str(k + 1) for k in range(self.width)]
        self.headed: bool | None = None
        self.index: list[int] = []  # the columns that hold a writer's names for the rows
        self._skip_first = False
        if reader.names:
            self._name(reader.names)
        elif self.source.format.header is not None:
            self.settle(self.source.format.header)

    def settle(self, headed: bool) -> None:
        """Says whether the first row names the columns."""
        self.headed = headed
        if headed:
            self._skip_first, (first, *self.head) = True, self.head
            self._name(first)

    def _name(self, names: list[str]) -> None:
        self.headed = True
        self.names = ["" if NAMELESS.fullmatch(name) else name for name in names]
        filled = (k for k, name in enumerate(self.names) if name or any(self.sample(k)))
        leading = takewhile(lambda k: is_index(names[k], self.sample(k)), filled)
        # A saved index is called so once it is read back, and it may then have moved.
        moved = [k for k, name in enumerate(names) if name.startswith(SAVED_INDEX)]
        self.index = list(dict.fromkeys([*self._reader.index, *leading, *moved]))

    def skip_margins(self) -> None:
        """From now on a row of units, totals and remarks at the end are passed over."""
        if self._has_margins or self._reader.is_numeric(0) is not None:
            return
        self._has_margins = True
        while self.headed and self.head and is_row_of_units(self.head[0], self.head[1:]):
            units, *self.head = self.head
            self._n_units += 1
            self.source.note(f"skipped the row below the header ({', '.join(units[:6])}), as units")

    @property
    def bookkeeping(self) -> list[int]:
        """The columns that a labelling tool has added to its export."""
        names = bookkeeping_columns(self.names)
        return [k for k, name in enumerate(self.names) if name in names]

    @property
    def answers(self) -> list[int]:
        """The columns of labels, if a labelling tool's format says which they are."""
        return [k for k, name in enumerate(self.names) if name in self._reader.answers]

    def is_numeric(self, column: int) -> bool:
        """Whether its cells lose nothing by being read as numbers, to judge by the first rows."""
        if (is_typed := self._reader.is_numeric(column)) is not None:
            return is_typed
        cells = "\n".join(filter(None, self.sample(column))) + "\n"
        return (
            self.source.format.decimal != ","
            and PLAIN_NUMBERS.fullmatch(cells) is not None
            and ("." not in cells or THOUSANDS.fullmatch(cells) is None)
        )

    def holds_vectors(self, column: int) -> bool:
        return self._reader.holds_vectors(column)

    def sample(self, column: int) -> list[str]:
        return [row[column] for row in self.head if column < len(row)]

    def title(self, column: int) -> str:
        """The column as messages call it."""
        name = self.names[column]
        return f"column {name!r}" if name and self.headed else f"column {name or column + 1}"

    @property
    def listing(self) -> str:
        return listing(self.names)

    def find(self, name: str, argument: str) -> int:
        return find_column(self.source, self.names, name, argument)

    def is_plain(self, column: int) -> bool:
        """Whether each cell is one value that can be read."""
        return column not in self.lists and column not in self._reader.faults

    def require(self, columns: Iterable[int], lists: bool = False) -> None:
        """Refuses a column whose cells cannot be used."""
        for column in columns:
            if column in self._reader.faults:
                raise self._reader.faults[column]
            if column in self.lists and not lists:
                raise self.source.error(
                    f"{self.title(column)} holds lists of numbers or records, where a plain value "
                    "is needed. Choose another column."
                )

    def vectors(self, column: int, rows: pd.Index) -> Floats:
        return self._reader.vectors(column, rows)

    def pieces(
        self, texts: Collection[int], numbers: Collection[int], keep_blank: bool = False
    ) -> Iterator[pd.DataFrame]:
        """Those columns of the rows that are not empty. Text is stripped, and "" if blank.

        ``keep_blank`` keeps a row of blank cells, where the file spells them out. Spreadsheets
        leave such rows at the end of a text file, and there they still do not count.
        """
        used = sorted({*texts, *numbers})
        if not self._has_margins:
            return self._filled_rows(texts, numbers, used, keep_blank)
        probed = sorted({*used, *range(min(self.width, PROBED))})
        pieces = self._filled_rows(texts, numbers, probed, keep_blank)
        return (piece[used] for piece in without_last_rows(pieces, self.head, self.source))

    def _filled_rows(
        self, texts: Collection[int], numbers: Collection[int], used: list[int], keep_blank: bool
    ) -> Iterator[pd.DataFrame]:
        held, n_units = None, self._n_units
        for piece in self._reader.pieces(self._skip_first, texts, numbers):
            if len(piece):
                self.source.limit(rows=piece.index[-1], cells=piece.index[-1] * self.width)
            filled, kinds = piece.notna(), piece.dtypes.to_dict()
            for key in [*used, *range(self.width, piece.shape[1])]:
                if kinds[key].kind not in "biuf" and (key < self.width or filled[key].any()):
                    piece[key] = piece[key].fillna("").astype(str).str.strip()
                    filled[key] = piece[key] != ""
            flags = filled.to_numpy(dtype=bool)
            if (surplus := flags[:, self.width :].any(axis=1)).any():
                raise self.source.too_long(piece.index[surplus.argmax()])
            kept = flags.any(axis=1)
            is_extra = self._fences_and_headers(piece, flags)
            is_extra[np.flatnonzero(kept)[:n_units]], n_units = True, 0
            kept &= ~is_extra
            if keep_blank and (held is not None or not kept.all()):
                spelled, end = self._reader.spelled_out(piece), self._reader.last_row(piece, kept)
                rows = pd.concat([held, piece.loc[kept | (spelled & ~is_extra), used]])
                held = rows[rows.index > end] if (rows.index > end).any() else None
                yield rows[rows.index <= end]
            else:
                yield piece[used] if kept.all() else piece.loc[kept, used]

    def _fences_and_headers(self, piece: pd.DataFrame, is_filled: Flags) -> Flags:
        """The marks around a block of Markdown, and the headers of files that were joined."""
        found = np.zeros(len(piece), bool)
        if piece[0].dtype.kind in "biuf" or self._reader.is_numeric(0) is not None:
            return found
        first = piece[0].astype(str)
        alone = np.flatnonzero(is_filled[:, 0] & ~is_filled[:, 1:].any(axis=1))
        found[alone] = first.iloc[alone].str.fullmatch(FENCE).to_numpy(bool)
        if self._has_margins and self.headed and self.width > 1:
            for row in np.flatnonzero(first == self.names[0] if self.names[0] else []):
                found[row] = [*map(as_text, piece.iloc[row, : self.width])] == self.names
        if found.any():
            kind = "a Markdown fence or the header again"
            self.source.note(f"skipped row {piece.index[found.argmax()]}, as {kind}")
        return found

    def cells(self) -> pd.DataFrame:
        """The whole table as text, without the columns that have neither a name nor a cell."""
        every = range(self.width)
        frame = pd.concat([*self.pieces(every, ())] or [pd.DataFrame(columns=every, dtype=str)])
        kept = [
            k
            for k in every
            if (self.headed and self.names[k]) or any(self.sample(k)) or (frame[k] != "").any()
        ]
        if not self.headed:  # numbered as they are seen, without a margin
            seen = {k: str(place) for place, k in enumerate(kept, 1)}
            self.names = [seen.get(k, "") for k in every]
        return frame[kept]
