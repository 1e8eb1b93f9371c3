"""Tables whose cells are texts, paths, categories and dates, and not yet features."""

from collections.abc import Collection, Hashable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from os.path import isfile
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from ...features.tables.kinds import are_paths
from ..input_file import InputFile
from ..names import locate
from ..output import unescape
from ..tables.table import TYPED, Table


def titles(table: Table, columns: Iterable[int]) -> list[str]:
    """A name for each of these columns, which no other column has."""
    names = [name or str(k + 1) for k, name in enumerate(table.names)]
    repeated = pd.Index(names).duplicated()
    return [names[k] + f" ({k + 1})" * bool(repeated[k]) for k in columns]


def kept_columns(
    table: Table, keep: Collection[str] | None, besides: Collection[int | None]
) -> list[int]:
    """Names may be joined by commas. None at all stand for every column that has plain cells."""
    if keep is None:
        return []
    if not keep:
        named = (k for k in range(table.width) if table.names[k] and table.is_plain(k))
        return [k for k in named if k not in besides]
    names = [own for one in keep for own in ([one] if locate(table.names, one) else one.split(","))]
    places = list(dict.fromkeys(table.find(name, "keep_columns") for name in names))
    table.require(places)
    return places


def as_typed(table: Table, cells: pd.DataFrame, columns: list[int]) -> pd.DataFrame:
    """These columns of text by their names."""
    frame = pd.DataFrame({k: _unescaped(table, cells[k]) for k in columns}, cells.index)
    return frame.set_axis(titles(table, columns), axis=1).reset_index(drop=True)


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
        """``as_texts`` are needed as they were typed, and may include some of the ``columns``."""
        table.require(columns, lists=True)
        self._table, self._columns = table, columns
        plain = [k for k in columns if k not in table.lists]
        self.numeric = [k for k in plain if table.is_numeric(k)]
        self._texts = {k for k in as_texts if k is not None} | set(plain).difference(self.numeric)
        looks = (k for k in plain if k in self._texts and _are_paths(table.sample(k)))
        self._bases = {k: self._base(k) for k in {*paths, *looks} if k is not None}
        self.has_paths = bool(self._bases)

    def pieces(self, keep_blank: bool = False) -> Iterator[pd.DataFrame]:
        numbers = [k for k in self.numeric if k not in self._texts]
        return self._table.pieces(self._texts, numbers, keep_blank)

    def whole(self, keep_blank: bool = False) -> pd.DataFrame:
        if not (pieces := list(filter(len, self.pieces(keep_blank)))):
            source = self._table.source
            problem = "it has a header but no rows. If that row is data, pass "
            raise source.error(problem, source.option("header", False), ".")
        return pd.concat(pieces)

    def frame(self, cells: pd.DataFrame, *, find_files: bool = True) -> pd.DataFrame:
        """From a piece to the columns by their names. A cell of lists holds an array."""
        table = self._table
        frame = cells[[k for k in self._columns if k not in table.lists]]
        for k in self._texts.intersection(frame.columns):
            column = _unescaped(table, cells[k])
            if k in self._bases and find_files:
                column = _within(self._bases[k], column)
            frame = frame.copy(deep=False)
            frame[k] = column.astype("category") if k in table.categorical else column
        for k in table.lists.intersection(self._columns):
            rows: Any = (
                table.vectors(k, cells.index) if table.holds_vectors(k) else [{}] * len(cells)
            )
            frame = frame.copy(deep=False)
            frame[k] = pd.Series(np.fromiter(rows, object, len(cells)), cells.index)
        frame = frame[self._columns].set_axis(titles(table, self._columns), axis=1)
        return frame.reset_index(drop=True)

    def _base(self, column: int) -> Path:
        """Paths start from the table's folder, unless more are found from the current one."""
        some = [cell.replace("\\", "/") for cell in self._table.sample(column) if cell]
        bases = self._table.source.path.parent, Path()
        return max(bases, key=lambda base: sum(isfile(base / cell) for cell in some))


def _are_paths(cells: list[str]) -> bool:
    return are_paths(pa.array(list(filter(None, cells)), pa.large_string()))


def _within(base: Path, paths: pd.Series) -> pd.Series:
    return paths.map(lambda path: path and str(base / path.replace("\\", "/")))


def _unescaped(table: Table, cells: pd.Series) -> pd.Series:
    """Without the apostrophes that we put before formulas."""
    is_escaped = table.source.kind not in TYPED and cells.str.startswith("'").any()
    return cells.map(unescape) if is_escaped else cells
