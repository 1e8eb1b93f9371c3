"""Checks a labels file against the data, and finds its rows, by the content that it repeats.

Row numbers are poor ids: delete one row, and every later answer belongs to another. So each file
that we write for answers repeats its rows' content. Numbers that are too many to repeat, such as
an embedding, are hashed into one column of checks.
"""

import re
from collections import defaultdict
from collections.abc import Callable, Hashable
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd
import scipy.sparse as sp

from ..._base.arguments import Floats, Integers
from ..._base.messages import Argument
from ...features.cells import GAP_WORDS, as_text, normalized
from ...features.tables.conventions import ColumnError, Conventions
from ...features.tables.numerals import read_numbers
from ...features.tables.vectors import holds_vectors
from ...graph.convert import matrices
from ..input_file import QUOTED_TEXT, InputFile
from ..names import locate
from ..output import CONTROL, XLSX_CHARACTERS, unescape

CHECK = "row_check"  # the name of the column of checks
TOOL_FIELDS = ("text", "data", "image")  # labelling tools call the content so, whatever its name
# Label Studio puts an uploaded file in a folder of its own, and a random word before its name.
UPLOAD = re.compile(r"^/data/(upload/\d+/([0-9a-f]{8}-)?|local-files/\?d=)")
# These numbers are judgements.
MAX_SHOWN = 60  # the columns that a person can read. Of a wider table, no numbers are shown.
BLOCK = 2**20  # the numbers to hash at a time
RTOL, ATOL = 1e-6, 1e-9  # how far a spreadsheet may round a number when it saves a file
PROSE_LENGTH = 12  # a column with so many characters a cell says enough to tell what a row is
MATCHING_SHARE = 0.5  # a column repeats one of the data's if so many of its cells occur there


@dataclass(frozen=True)
class Content:
    frame: pd.DataFrame  # columns by their names, with a row for each row of the data
    shown: list[Hashable]  # those that a person reads to label a row
    checks: Callable[[Integers], list[str]] | None = None  # hashes what is not shown of some rows

    @classmethod
    def of_array(cls, array: Any) -> Self:
        no_columns = pd.DataFrame(index=range(array.shape[0]))
        return cls(no_columns, [], lambda rows: row_checks(array[rows]))

    @classmethod
    def of_table(
        cls, features: pd.DataFrame, numeric: list[Any], others: pd.DataFrame | None = None
    ) -> Self:
        """``numeric`` names the features that are numbers, and ``others`` are no features."""
        objects = [name for name, dtype in features.dtypes.items() if dtype == np.dtype(object)]
        lists = [name for name in objects if holds_vectors(features[name])]
        hashed = [*(numeric if features.shape[1] > MAX_SHOWN else []), *lists]
        shown = list(features.columns.difference(hashed, sort=False))[:MAX_SHOWN]

        def checks(rows: Integers) -> list[str]:
            block = features[hashed].iloc[rows].copy()
            for name in block.select_dtypes(exclude="number").columns.difference(lists):
                block[name] = pd.to_numeric(block[name], errors="coerce")
            return row_checks(matrices.features(block))

        whole = pd.concat([features.drop(columns=lists), others], axis=1)
        return cls(whole, shown, checks if hashed else None)

    def beside_answers(self, rows: Integers, with_checks: bool) -> pd.DataFrame:
        """The columns that a file for answers has after its ids and labels."""
        table = self.frame[self.shown].iloc[rows].astype(object).map(as_text).reset_index(drop=True)
        return table.assign(**{CHECK: self.checks(rows)}) if self.checks and with_checks else table


def row_checks(numbers: Any) -> list[str]:
    """A hash of each row in single precision, the same for dense and sparse storage.

    Files that users have filled in hold these, so the function must never change. The letter in
    front keeps a spreadsheet from taking one for a number.
    """
    n_rows, width = numbers.shape
    # The finaliser of SplitMix64 gives each column an odd factor that looks random.
    factors = np.arange(1, width + 1, dtype=np.uint64) * np.uint64(0x9E3779B97F4A7C15)
    for shift, multiplier in (30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB):
        factors = (factors ^ factors >> np.uint64(shift)) * np.uint64(multiplier)
    factors = (factors ^ factors >> np.uint64(31)) | np.uint64(1)

    def bits(values: Any) -> Any:
        with np.errstate(over="ignore"):  # adding 0 turns -0 into 0, and all gaps are made alike
            singles = np.where(np.isnan(values), np.nan, values).astype(np.float32) + np.float32(0)
        return singles.view(np.uint32).astype(np.uint64)

    if isinstance(numbers, sp.csr_array):
        running = np.r_[np.uint64(0), np.cumsum(bits(numbers.data) * factors[numbers.indices])]
        sums = np.diff(running[numbers.indptr])
    else:
        blocks = np.array_split(numbers, 1 + n_rows * width // BLOCK)
        sums = np.concatenate([bits(block) @ factors for block in blocks])
    return [f"r{value >> 16:012x}" for value in sums.tolist()]


class Pair(NamedTuple):
    """A column of the labels file, and the name of the data's column that it repeats."""

    cells: pd.Series
    column: Hashable


def same_name(name: str, content: Content) -> Hashable | None:
    """The data's column that goes by this name in a labels file."""
    if name == CHECK and content.checks is not None:
        return CHECK
    names = [str(column) for column in content.frame]
    places = name and (locate(names, name) or locate(names, name.removeprefix("input_")))
    return content.frame.columns[places[0]] if places else None


def match_rows(
    source: InputFile,
    repeated: pd.DataFrame,
    places: Integers,
    content: Content,
    *,
    may_move: bool,
    skip_unknown: bool,
) -> Integers | None:
    """The data's row for each row of ``repeated``, or None if it repeats nothing of the data.

    ``places`` are the rows that the ids name, or -1. They stand if the content agrees. If not,
    the content decides where the ids are only row numbers (``may_move``), and else it is an error.
    A row that the data lacks gets -1 with ``skip_unknown``.
    """
    if not len(repeated) or not (pairs := _pairs(repeated, content, by_value=may_move)):
        return None
    known = np.flatnonzero(places >= 0)
    if known.size == places.size or not may_move:  # most often the rows that the ids name agree
        codes = [
            _codes(p.cells.iloc[known], _column(content, p.column, places[known])) for p in pairs
        ]
        if all(np.array_equal(*both) for both in codes):
            return places
    all_rows = np.arange(len(content.frame))
    codes = [_codes(pair.cells, _column(content, pair.column, all_rows)) for pair in pairs]
    # A spreadsheet rewrites dates, and a column may share its name by chance. Others then decide.
    if usable := [k for k, both in enumerate(codes) if np.mean(both[0] >= 0) >= MATCHING_SHARE]:
        pairs, codes = [pairs[k] for k in usable], [codes[k] for k in usable]
    file_codes, data_codes = (np.column_stack(side) for side in zip(*codes, strict=True))
    agrees = (places >= 0) & np.all(file_codes == data_codes[places], axis=1)
    if not may_move and (is_wrong := (places >= 0) & ~agrees).any():
        row = int(is_wrong.argmax())
        cells, column = pairs[int(np.argmax(file_codes[row] != data_codes[places[row]]))]
        in_data = as_text(_column(content, column, places[[row]]).iloc[0])
        raise source.error(
            f"its {cells.name!r} is {cells.iloc[row][:QUOTED_TEXT]!r}, but the data has "
            f"{in_data[:QUOTED_TEXT]!r} under that id. Check that both files have the same ids. If "
            "the data was corrected since, delete that column here. If the ids are a labelling "
            "tool's own, delete those.",
            row=repeated.index[row],
        )
    if not may_move or agrees.all():
        return places
    places = _find_moved(
        source, pairs, file_codes, data_codes, np.where(agrees, places, -1), content
    )
    if (is_lost := places < 0).any() and not skip_unknown:
        row = int(is_lost.argmax())
        cells = pairs[int(np.argmin(file_codes[row] >= 0))].cells
        raise source.error(
            f"no row of the data has all of this row's content (among it {cells.name} "
            f"{cells.iloc[row][:QUOTED_TEXT]!r}), so it was changed or deleted. Mend it, or pass ",
            Argument("skip_unknown"),
            " to leave such labels out.",
            row=repeated.index[row],
        )
    source.note(f"found {np.sum(~agrees & ~is_lost):,} rows by their content, and not by their ids")
    return places


def _find_moved(
    source: InputFile,
    pairs: list[Pair],
    file_codes: Integers,
    data_codes: Integers,
    places: Integers,
    content: Content,
) -> Integers:
    """Fills in the ``places`` that are -1. Of rows with the same content, each is taken once."""
    groups = np.unique(np.r_[file_codes, data_codes], axis=0, return_inverse=True)[1].ravel()
    file_groups, data_groups = np.split(groups, [len(file_codes)])
    members = defaultdict(list)
    for row in np.flatnonzero(np.isin(data_groups, file_groups)).tolist():
        members[data_groups[row]].append(row)
    # Whoever labelled a text, or saw all that we show, would have said the same of its copies.
    columns = {pair.column for pair in pairs}
    has_prose = any(pair.cells.str.len().mean() >= PROSE_LENGTH for pair in pairs)
    has_all = CHECK in columns or (content.checks is None and columns >= {*content.shown})
    taken = set(places.tolist())
    for row, group in enumerate(file_groups):
        if len(copies := members[group]) > 1 and not (has_prose or has_all):
            raise source.error(
                f"the rows of the data have moved, and its columns {sorted(map(str, columns))} do "
                "not tell which one this is. Use the data that was labelled, or give both files "
                "ids.",
                row=pairs[0].cells.index[row],
            )
        if places[row] < 0 and copies:
            places[row] = next((copy for copy in copies if copy not in taken), copies[0])
            taken.add(places[row])
    return places


def _pairs(repeated: pd.DataFrame, content: Content, by_value: bool) -> list[Pair]:
    """Pairs the columns by name. A tool's field, or with ``by_value`` any text, goes by content."""
    partners = {name: same_name(name, content) for name in repeated}
    pairs = [
        Pair(repeated[name], column) for name, column in partners.items() if column is not None
    ]
    unpaired = [column for column in content.shown if column not in partners.values()]
    for name in [name for name, column in partners.items() if column is None]:
        cells = repeated[name]
        if name not in TOOL_FIELDS and not (by_value and cells.str.len().mean() >= PROSE_LENGTH):
            continue
        for column in unpaired:
            texts = content.frame[column]
            if texts.dtype.kind == "O" and np.mean(_codes(cells, texts)[0] >= 0) >= MATCHING_SHARE:
                pairs.append(Pair(cells, column))
                break
    return pairs


def _column(content: Content, name: Hashable, rows: Integers) -> pd.Series:
    if name == CHECK and content.checks is not None:
        return pd.Series(content.checks(rows), dtype=str)
    return content.frame[name].iloc[rows]


def _codes(file_cells: pd.Series, data_cells: pd.Series) -> tuple[Integers, Integers]:
    """Numbers both columns by the data's distinct cells. A cell that the data lacks gets -1."""
    file_keys: list[Any] = [_key(cell) for cell in file_cells.tolist()]
    data_keys: list[Any] = [_key(cell) for cell in data_cells.tolist()]
    if file_cells.str.match(UPLOAD.pattern).any():
        file_keys = [UPLOAD.sub("", key).rpartition("/")[2] for key in file_keys]
        data_keys = [key.rpartition("/")[2] for key in data_keys]
    # Numbers are compared by value, so 1.50 is 1.5 and 007 is 7. Fractions may have been rounded.
    file_numbers, data_numbers = _numbers(file_cells), _numbers(data_cells)
    if (values := np.unique(data_numbers[~np.isnan(data_numbers)])).size:
        above = np.searchsorted(values, file_numbers).clip(max=values.size - 1)
        higher, lower = values[above], values[(above - 1).clip(min=0)]
        nearest = np.where(higher - file_numbers <= file_numbers - lower, higher, lower)
        is_rounded = (nearest % 1 != 0) & np.isclose(file_numbers, nearest, RTOL, ATOL)
        is_number = is_rounded | (file_numbers == nearest)
        file_keys = np.where(is_number, nearest, np.array(file_keys, object)).tolist()
        data_keys = np.where(
            np.isnan(data_numbers), np.array(data_keys, object), data_numbers
        ).tolist()
    numbering: dict[Hashable, int] = {}
    data_codes = np.array([numbering.setdefault(key, len(numbering)) for key in data_keys], np.intp)
    return np.array([numbering.get(key, -1) for key in file_keys], np.intp), data_codes


def _key(cell: object) -> str:
    """What is left of a text after a trip through a spreadsheet or a labelling tool."""
    text = CONTROL.sub(" ", normalized(unescape(as_text(cell))[: XLSX_CHARACTERS - 1]))
    text = " ".join(text.replace("\\", "/").split()).casefold()
    return "" if text in GAP_WORDS else text


def _numbers(column: pd.Series) -> Floats:
    for decimal in None, ",":
        with suppress(ColumnError):
            return read_numbers(column.to_frame(0), 0, Conventions(decimal=decimal)).values
    return np.full(len(column), np.nan)
