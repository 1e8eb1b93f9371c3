"""Tables whose cells are texts, paths, categories and dates, and not yet features."""

from collections.abc import Collection, Hashable, Iterator, Mapping
from dataclasses import dataclass, field
from os.path import isfile
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from ...features.tables.kinds import are_paths
from ..input_file import InputFile
from ..output import unescape
from ..tables.formats import NOT_DELIMITED
from ..tables.table import Table


def unescaped(source: InputFile, cells: pd.Series) -> pd.Series:
    """Removes the apostrophes that our text files have before what looks like a formula."""
    is_escaped = source.kind not in NOT_DELIMITED and cells.str.startswith("'").any()
    return cells.map(unescape) if is_escaped else cells


def as_typed(table: Table, cells: pd.DataFrame, columns: list[int]) -> pd.DataFrame:
    """These columns by their names, with their text as it was typed."""
    frame = pd.DataFrame({k: unescaped(table.source, cells[k]) for k in columns}, cells.index)
    return frame.set_axis(table.unique_names(columns), axis=1).reset_index(drop=True)


@dataclass(frozen=True)
class RawTable:
    """Columns by their names, with a row for each row of the data."""

    frame: pd.DataFrame
    texts: tuple[str, ...] = ()
    image: str | None = None
    kinds: Mapping[Hashable, str] = field(default_factory=dict)
    source: InputFile | None = None


class ColumnReader:
    """Reads the columns that become features, each in the type that loses nothing."""

    def __init__(
        self,
        table: Table,
        columns: list[int],
        as_texts: Collection[int | None],
        paths: Collection[int | None] = (),
    ) -> None:
        """``as_texts`` are read as they were typed, and ``paths`` are known to name files."""
        table.require(columns, lists=True)
        self._table, self._columns = table, columns
        plain = [k for k in columns if k not in table.lists]
        self.numeric = [k for k in plain if table.is_numeric(k)]
        self._texts = {k for k in as_texts if k is not None} | set(plain).difference(self.numeric)
        likely_paths = (k for k in plain if k in self._texts and _are_paths(table.sample(k)))
        self.folders = {k: self._folder(k) for k in {*paths, *likely_paths} if k is not None}

    def pieces(self, keep_blank: bool = False) -> Iterator[pd.DataFrame]:
        numbers = [k for k in self.numeric if k not in self._texts]
        return self._table.pieces(self._texts, numbers, keep_blank)

    def whole(self, keep_blank: bool = False) -> pd.DataFrame:
        if not (pieces := list(filter(len, self.pieces(keep_blank)))):
            source = self._table.source
            problem = "it has a header but no rows. If that row is data, pass "
            raise source.error(problem, source.option("header", False))
        return pd.concat(pieces)

    def frame(self, cells: pd.DataFrame, *, find_files: bool = True) -> pd.DataFrame:
        """The columns of a piece by their names. In a column of vectors, each cell is an array."""
        table = self._table
        frame = cells[[k for k in self._columns if k not in table.lists]].copy(deep=False)
        for k in self._texts.intersection(frame.columns):
            column = unescaped(table.source, cells[k])
            if k in self.folders and find_files:
                column = _within(self.folders[k], column)
            frame[k] = column.astype("category") if k in table.reader.categorical else column
        for k in table.lists.intersection(self._columns):
            rows: Any = [{}] * len(cells)  # the encoder leaves records out, whatever they hold
            if table.holds_vectors(k):
                rows = table.reader.vectors(k, cells.index)
            frame[k] = pd.Series(np.fromiter(rows, object, len(cells)), cells.index)
        frame = frame[self._columns].set_axis(table.unique_names(self._columns), axis=1)
        return frame.reset_index(drop=True)

    def _folder(self, column: int) -> Path:
        """Paths start from the table's folder, unless more are found from the current one."""
        paths = [cell.replace("\\", "/") for cell in self._table.sample(column) if cell]
        folders = self._table.source.path.parent, Path()
        return max(folders, key=lambda folder: sum(isfile(folder / path) for path in paths))


def _are_paths(cells: list[str]) -> bool:
    return are_paths(pa.array(list(filter(None, cells)), pa.large_string()))


def _within(folder: Path, paths: pd.Series) -> pd.Series:
    return paths.map(lambda path: path and str(folder / path.replace("\\", "/")))
