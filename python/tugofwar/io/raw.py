"""Tables whose cells are texts, paths, categories and dates, and not yet features."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass
from os.path import isfile
from pathlib import Path

import pandas as pd

from .cells import NUMBER, Numbers
from .input_file import InputFile
from .names import locate
from .output import unescape
from .tables.table import TYPED, Table

SPACES = "[ \u00a0\u202f'’]"  # between thousands
SPACED = rf"-?[1-9]\d{{0,2}}({SPACES}\d{{3}})+([.,]\d+)?"
MOSTLY = 0.5  # the share of a column's filled cells from which its numbers are read as such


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
    """These columns by their names, without the apostrophes that we put before formulas."""
    frame = cells[columns]
    if table.source.kind not in TYPED:
        frame = frame.apply(lambda own: own.map(unescape) if own.str.startswith("'").any() else own)
    return frame.set_axis(titles(table, columns), axis=1)


@dataclass(frozen=True)
class RawTable:
    """Columns by their names, with a row for each row of the data."""

    frame: pd.DataFrame
    texts: tuple[str, ...] = ()
    image: str | None = None


class RawCells:
    """Makes paths of a column of images, and reads numbers with the file's decimal mark."""

    def __init__(self, source: InputFile) -> None:
        self._source, self._numbers = source, Numbers(source, "Mend it.")
        self._base: Path | None = None

    def with_numbers(self, cells: pd.Series, surely: bool = False) -> pd.Series:
        """Numbers with a point alone need nothing, as the encoder reads them itself."""
        if (spaced := cells.str.fullmatch(SPACED)).any():
            cells = cells.mask(spaced, cells.str.replace(SPACES, "", regex=True))
        numeric = cells.str.fullmatch(NUMBER.pattern)
        unusual = self._source.format.decimal or cells[numeric].str.contains("[,−]").any()
        if not unusual or not (surely or numeric.sum() >= MOSTLY * (cells != "").sum()):
            return cells
        # Dates and versions, such as 1.2.2020, are no numbers under either mark.
        numeric &= ~cells.str.fullmatch(r"\d+\.(\d{1,2}\.\d+|\d+\.\d{1,2})(\.\d+)*")
        values = self._numbers.read(cells[numeric].to_frame(), [str(cells.name)])[:, 0]
        return cells.astype(object).mask(numeric, pd.Series(values, cells.index[numeric]))

    def paths(self, cells: pd.Series) -> pd.Series:
        """They start from the table's folder, unless more are found from the current one."""
        cells = cells.str.replace("\\", "/")
        if self._base is None:
            some = cells[cells != ""].iloc[:100].tolist()
            bases = self._source.path.parent, Path()
            self._base = max(bases, key=lambda base: sum(isfile(base / own) for own in some))
        return cells.map(lambda cell: cell and str((self._base or Path()) / cell))
