"""One view of a table, whatever the format of its file."""

from collections.abc import Collection, Iterable, Iterator
from itertools import takewhile

import pandas as pd

from ..._base.arguments import Floats
from ..._base.messages import Argument
from ..formats import require_table
from ..input_file import InputFile
from ..names import NAMELESS, find_column, is_index, listing
from .excel import ExcelReader
from .jsonl import read_jsonl, stream_jsonl
from .parquet import read_parquet, stream_parquet
from .reader import Reader
from .text import TextReader

TYPED = (".xlsx", ".parquet", ".jsonl", ".ndjson")  # the formats that are not delimited text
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
    require_table(source)
    return Table(TextReader(source, names, prose))


def stream_tables(
    source: InputFile, wanted: Iterable[str | None], prose: Collection[str]
) -> Iterator["Table"]:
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
        self.source, self._reader, self.head = reader.source, reader, reader.head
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
                    f"{self.title(column)} holds lists or records, but a row has one id and one "
                    "label. Choose another column, or see ",
                    Argument("id_column"),
                    " and ",
                    Argument("label_column"),
                    ".",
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
        used, held = sorted({*texts, *numbers}), None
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
            if keep_blank and (held is not None or not kept.all()):
                spelled, end = self._reader.spelled_out(piece), self._reader.last_row(piece, kept)
                rows = pd.concat([held, piece.loc[kept | spelled, used]])
                held = rows[rows.index > end] if (rows.index > end).any() else None
                yield rows[rows.index <= end]
            else:
                yield piece[used] if kept.all() else piece.loc[kept, used]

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
