"""Finds the rows of the data that a labels file means, by the content that it repeats."""

import re
from collections import defaultdict
from collections.abc import Hashable
from contextlib import suppress
from typing import NamedTuple

import numpy as np
import pandas as pd

from ..._base.arguments import Floats, Integers
from ..._base.messages import Argument
from ...features.cells import GAP_WORDS, as_text, normalized
from ...features.tables.conventions import ColumnError, Conventions
from ...features.tables.numerals import read_numbers
from ..input_file import InputFile
from ..names import locate
from ..output import CONTROL, XLSX_CHARACTERS, unescape
from .content import CHECK, Content

ROUNDING = 1e-6  # spreadsheets save fewer digits than they were given
PROSE = 12  # characters on average, from which a column says enough to tell what a row is
# Label Studio puts an uploaded file in a folder of its own, and a random word before its name.
UPLOAD = re.compile(r"^/data/(upload/\d+/([0-9a-f]{8}-)?|local-files/\?d=)")


class Pair(NamedTuple):
    """A column of the labels file, and the column of the data that it repeats."""

    theirs: pd.Series
    ours: Hashable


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
    if known.size == places.size or not may_move:
        codes = [
            _codes(theirs.iloc[known], _column(content, ours, places[known]))
            for theirs, ours in pairs
        ]
        if all(np.array_equal(*both) for both in codes):
            return places
    every = np.arange(len(content.frame))
    codes = [_codes(theirs, _column(content, ours, every)) for theirs, ours in pairs]
    # A spreadsheet rewrites dates, and a column may share its name by chance. Others then decide.
    if usable := [k for k, (theirs, _) in enumerate(codes) if np.mean(theirs >= 0) >= 0.5]:
        pairs, codes = [pairs[k] for k in usable], [codes[k] for k in usable]
    theirs, ours = (np.column_stack(side) for side in zip(*codes, strict=True))
    agrees = (places >= 0) & np.all(theirs == ours[places], axis=1)
    if not may_move and (is_wrong := (places >= 0) & ~agrees).any():
        row = int(is_wrong.argmax())
        pair = pairs[int(np.argmax(theirs[row] != ours[places[row]]))]
        found = as_text(_column(content, pair.ours, places[[row]]).iloc[0])
        raise source.error(
            f"its {pair.theirs.name!r} is {pair.theirs.iloc[row][:60]!r}, but the data has "
            f"{found[:60]!r} under that id. Check that both files have the same ids. If the data "
            "was corrected since, delete that column here.",
            row=repeated.index[row],
        )
    if not may_move or agrees.all():
        return places
    found_rows = _moved(source, pairs, theirs, ours, np.where(agrees, places, -1), content)
    if (is_lost := found_rows < 0).any() and not skip_unknown:
        row = int(is_lost.argmax())
        pair = pairs[int(np.argmin(theirs[row] >= 0))]
        raise source.error(
            f"no row of the data has this row's content ({pair.theirs.name} "
            f"{pair.theirs.iloc[row][:60]!r}), so it was changed or deleted. Mend it, or pass ",
            Argument("skip_unknown"),
            " to leave such labels out.",
            row=repeated.index[row],
        )
    source.note(f"found {np.sum(~agrees & ~is_lost):,} rows by their content, and not by their ids")
    return found_rows


def _moved(
    source: InputFile,
    pairs: list[Pair],
    theirs: Integers,
    ours: Integers,
    agreed: Integers,
    content: Content,
) -> Integers:
    """Each row's place by its codes. Of several rows with the same content, each is taken once."""
    groups = np.unique(np.r_[theirs, ours], axis=0, return_inverse=True)[1].ravel()
    wanted, groups = groups[: len(theirs)], groups[len(theirs) :]
    members = defaultdict(list)
    for row in np.flatnonzero(np.isin(groups, wanted)).tolist():
        members[groups[row]].append(row)
    # Whoever labelled a text, or saw all that we show, would have said the same of its copies.
    columns = {pair.ours for pair in pairs}
    has_prose = any(pair.theirs.str.len().mean() >= PROSE for pair in pairs)
    is_whole = (
        has_prose or CHECK in columns or (content.checks is None and columns >= {*content.shown})
    )
    places, taken = agreed.copy(), set(agreed.tolist())
    for row, group in enumerate(wanted):
        if len(rows := members[group]) > 1 and not is_whole:
            raise source.error(
                f"the rows of the data have moved, and its columns {sorted(map(str, columns))} do "
                "not tell which one this is. Use the data that was labelled, or give both files "
                "ids.",
                row=pairs[0].theirs.index[row],
            )
        if places[row] < 0 and rows:
            places[row] = next((own for own in rows if own not in taken), rows[0])
            taken.add(places[row])
    return places


def _pairs(repeated: pd.DataFrame, content: Content, by_value: bool) -> list[Pair]:
    names = {name: same_name(name, content) for name in repeated}
    pairs = [Pair(repeated[name], ours) for name, ours in names.items() if ours is not None]
    # Labelling tools call the text "text" or "image", whatever the data calls it.
    for name in [name for name, ours in names.items() if ours is None and by_value]:
        cells = repeated[name]
        if cells.str.len().mean() < PROSE and name not in ("text", "data", "image"):
            continue
        for ours in [own for own in content.shown if own not in names.values()]:
            column = content.frame[ours]
            if column.dtype.kind == "O" and np.mean(_codes(cells, column)[0] >= 0) >= 0.5:
                pairs.append(Pair(cells, ours))
                break
    return pairs


def _column(content: Content, name: Hashable, rows: Integers) -> pd.Series:
    if name == CHECK and content.checks is not None:
        return pd.Series(content.checks(rows), dtype=str)
    return content.frame[name].iloc[rows]


def _codes(theirs: pd.Series, ours: pd.Series) -> tuple[Integers, Integers]:
    """Numbers both columns by our distinct cells. A cell of theirs that we lack gets -1."""
    their_keys, our_keys = (
        np.array([_key(cell) for cell in side.tolist()], object) for side in (theirs, ours)
    )
    if theirs.str.match(UPLOAD.pattern).any():
        their_keys = np.array(
            [UPLOAD.sub("", key).rpartition("/")[2] for key in their_keys], object
        )
        our_keys = np.array([key.rpartition("/")[2] for key in our_keys], object)
    their_numbers, our_numbers = _numbers(theirs), _numbers(ours)
    if (values := np.unique(our_numbers[~np.isnan(our_numbers)])).size:
        above = np.searchsorted(values, their_numbers).clip(max=values.size - 1)
        higher, lower = values[above], values[(above - 1).clip(min=0)]
        nearest = np.where(higher - their_numbers <= their_numbers - lower, higher, lower)
        is_rounded = (nearest % 1 != 0) & np.isclose(
            their_numbers, nearest, rtol=ROUNDING, atol=1e-9
        )
        # Only what looks the same as text or as a number is the same: 1.50 is 1.5, and 007 is 7.
        is_number = is_rounded | (their_numbers == nearest)
        their_keys[is_number] = nearest[is_number]
        our_keys[~np.isnan(our_numbers)] = our_numbers[~np.isnan(our_numbers)]
    numbering: dict[Hashable, int] = {}
    our_codes = np.array([numbering.setdefault(key, len(numbering)) for key in our_keys], np.intp)
    return np.array([numbering.get(key, -1) for key in their_keys], np.intp), our_codes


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
