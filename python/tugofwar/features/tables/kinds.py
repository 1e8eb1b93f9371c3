"""What a column of a table holds, judged by its name and all of its cells."""

from collections.abc import Hashable

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from ..._base.messages import Message
from ..cells import cell_texts, filled_cells, matches, spread_sample
from ..images.files import SUFFIXES
from ..part import Part
from . import ids
from .categories import Categories
from .conventions import DAY_FIRST, DECIMAL_KINDS, MONTH_FIRST, ColumnError, Conventions, declare
from .dates import Dates, look_like_dates, read_dates
from .keywords import Keywords
from .numbers import Numbers
from .numerals import is_known_unit, look_like_numbers, read_numbers, written_units

# What a column holds that is not encoded as one of the table's own.
TEXT, PATHS = "free text", "paths of images"
IDS, NAMES, CONSTANT, RECORDS = "ids", "ids or names", "empty or constant", "records"

MOSTLY = 0.9  # the share of the filled cells that must be numbers, or dates
FEW_VALUES = 12  # up to so many values, a mix of numbers and words is a list of options
PROSE_WORDS, PROSE_SIGNS = 5, 8  # on average, in scripts with spaces and without
COMPACT_DATE = r"^(19|20)\d\d(0[1-9]|1[0-2])(0[1-9]|[12]\d|3[01])$"


def judge(frame: pd.DataFrame, name: Hashable, conventions: Conventions) -> Part | str:
    """The fitted encoder of the column, or what the column holds if it gets none."""
    column = frame[name]
    if (kind := conventions.kinds.get(name)) is not None:
        return _as_declared(frame, name, kind, conventions)
    if column.dtype.kind == "M":
        return _dates(frame, name, conventions)
    if column.dtype.kind in "biufm":
        return _numbers(frame, name, conventions)
    if column.dtype == object and any(isinstance(cell, dict) for cell in column.iloc[:1000]):
        return RECORDS
    if not len(cells := filled_cells(column)):
        return _words(frame, name, cells)
    sample = spread_sample(cells)
    if are_paths(sample):
        return PATHS
    is_categorical = isinstance(column.dtype, pd.CategoricalDtype)
    if look_like_dates(sample).mean() >= MOSTLY:
        dates = read_dates(name, column, conventions)
        if len(dates.strays) <= (1 - MOSTLY) * len(cells):
            return _dates(frame, name, conventions)
    elif _are_numbers(sample) and not (is_categorical and matches(sample, r"^\d+$").all()):
        return _numbers(frame, name, conventions, matches(sample, r"^0\d+$").mean())
    return _words(frame, name, cells)


def are_paths(cells: pa.Array) -> bool:
    ends = [cell.lower().endswith(SUFFIXES) for cell in cells.to_pylist()]
    return bool(ends) and bool(np.mean(ends) >= 0.5)


def _as_declared(
    frame: pd.DataFrame, name: Hashable, kind: str, conventions: Conventions
) -> Part | str:
    if kind == "categories":
        return Categories.fit(name, frame[name])
    if kind in ("numbers", *DECIMAL_KINDS):
        numerals = read_numbers(frame, name, conventions)
        values, strays = numerals.values, numerals.strays
    elif kind in ("dates", DAY_FIRST, MONTH_FIRST):
        values, strays, _ = dates = read_dates(name, frame[name], conventions)
    else:
        return TEXT if kind == "text" else IDS
    if np.count_nonzero(~np.isnan(values)) <= len(strays):
        found = f"holds {strays[0].as_py()[:40]!r} and the like" if len(strays) else "is empty"
        raise ColumnError(f"column {name!r} is declared as {kind}, but {found}. Check its kind.")
    return Dates.fit(name, dates) if kind.startswith("dates") else Numbers.fit(name, numerals)


def _are_numbers(sample: pa.Array) -> bool:
    if not (is_number := look_like_numbers(sample)).any():
        return False
    numbers, words = pc.unique(sample.filter(is_number)), pc.unique(sample.filter(~is_number))
    units = written_units(numbers)
    if len(numbers) + len(words) <= FEW_VALUES:
        # Options such as "2, 4, 5more" or "<=50K, >50K" are categories.
        is_uniform = len(units) <= 1 and not matches(numbers, "^[<>]").any()
        return is_uniform and bool(is_number.mean() >= MOSTLY or len(numbers) > 3 * len(words))
    if len(units) > 4 and max(units.values()) < len(numbers) / 2:  # seats such as 12A and 14C
        return False
    # A few words, such as "pending", may stand for a gap in many rows.
    return bool(is_number.mean() >= MOSTLY or (len(words) <= 5 and len(numbers) >= FEW_VALUES))


def _numbers(
    frame: pd.DataFrame, name: Hashable, conventions: Conventions, padded_share: float = 0.0
) -> Part | str:
    numerals = read_numbers(frame, name, conventions)
    known = numerals.values[~np.isnan(numerals.values)]
    if not known.size or (known.size == len(frame) and known.min() == known.max()):
        return CONSTANT
    # The columns of an array have no names to tell by, and whoever made it left the ids out.
    if isinstance(name, str) and not (np.any(known % 1) or is_known_unit(numerals.notation.unit)):
        could_be_dates = known.min() > 19e6 and known.max() < 21e6 and not ids.is_named_id(name)
        if could_be_dates and matches(filled_cells(frame[name]), COMPACT_DATE).all():
            return _dates(frame, name, conventions)
        if ids.are_numeric_ids(name, known):
            return IDS
        if ids.are_codes(name, known, padded_share):
            return Categories.fit(name, frame[name])
    return Numbers.fit(name, numerals)


def _dates(frame: pd.DataFrame, name: Hashable, conventions: Conventions) -> Dates | str:
    dates = read_dates(name, frame[name], conventions)
    known = dates.days[~np.isnan(dates.days)]
    is_constant = not known.size or (known.size == len(frame) and known.min() == known.max())
    return CONSTANT if is_constant else Dates.fit(name, dates)


def _words(frame: pd.DataFrame, name: Hashable, cells: pa.Array) -> Part | str:
    if len(pc.unique(cell_texts(frame[name]))) == 1:
        return CONSTANT
    if not len(cells):
        return Categories.fit(name, frame[name])
    counted = pc.value_counts(cells)
    distinct, counts = spread_sample(counted.field("values")), counted.field("counts").to_numpy()
    words, signs = (
        pc.mean(pc.count_substring_regex(distinct, pattern)).as_py()
        for pattern in (r"\S+", "[\u0e00-\u0e7f\u3040-\u9fff]")
    )
    is_list = matches(distinct, r"^\[.*\]$").all()
    is_prose = not is_list and (words >= PROSE_WORDS or signs >= PROSE_SIGNS)
    if is_prose and counts.size > min(len(cells) / 2, 3 * ids.FEW_ROWS):
        return TEXT
    if ids.is_named_id(name) and ids.hardly_repeat(counts):
        return IDS
    mostly_repeat = np.sum(counts == 1) < len(cells) / 2
    if len(cells) < ids.FEW_ROWS or (mostly_repeat and not is_list):
        return Categories.fit(name, frame[name])
    if ids.name_people(name, distinct):
        return NAMES
    # Measures in a notation that we cannot read must not pass for names.
    if (
        measures := matches(distinct, r"(^|[^\w.])\d+[.,]\d+($|[^\w.])|^\d+[-/]\d+[-/]\d\d\b")
    ).mean() > 0.5:
        example = distinct[measures.argmax()].as_py()[:40]
        problem = (
            f"column {name!r} has cells such as {example!r}, which cannot be read as numbers or "
            "dates. Write them plainly. Or: "
        )
        raise ColumnError(Message(problem, declare(name, "text", "categories", "ids")))
    if keywords := Keywords.fit(name, cells):
        return keywords
    return NAMES if ids.hardly_repeat(counts) else Categories.fit(name, frame[name])
