"""Decides what a column holds, from its name and its cells, and fits a part for it."""

from collections.abc import Hashable

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from ..._base.arguments import Floats
from ..._base.messages import Message
from ..cells import SAMPLE_ROWS, cell_texts, filled_cells, matches, spread_sample
from ..images.files import SUFFIXES
from ..part import Part
from . import ids
from .categories import Categories
from .conventions import DAY_FIRST, DECIMAL_KINDS, MONTH_FIRST, ColumnError, Conventions, declare
from .dates import Dates, look_like_dates, read_dates
from .keywords import Keywords
from .numbers import Numbers
from .numerals import is_known_unit, look_like_numbers, read_numbers, written_units

# What a column holds if it gets no part here. Users see these texts.
TEXT, PATHS = "free text", "paths of images"
IDS, NAMES, CONSTANT, RECORDS = "ids", "ids or names", "empty or constant", "records"

# These are judgements.
MOSTLY = 0.9  # This share of the filled cells must be numbers, or dates.
FEW_VALUES = 12  # With up to so many values, a mix of numbers and words is a list of options.
MAX_UNITS, MAX_GAP_WORDS = 4, 5  # A column of numbers may have so many units, and words for a gap.
# Prose has so many words on average, or so many characters of a script without spaces.
PROSE_WORDS, PROSE_CHARACTERS = 5, 8
# A cell that contains a decimal number or a date.
MEASUREMENT = r"(^|[^\w.])\d+[.,]\d+($|[^\w.])|^\d+[-/]\d+[-/]\d\d\b"
COMPACT_DATE = r"^(19|20)\d\d(0[1-9]|1[0-2])(0[1-9]|[12]\d|3[01])$"


def fit_column(frame: pd.DataFrame, name: Hashable, conventions: Conventions) -> Part | str:
    """The column's fitted part, or else a text that says what the column holds."""
    column = frame[name]
    if (kind := conventions.kinds.get(name)) is not None:
        return _as_declared(frame, name, kind, conventions)
    if column.dtype.kind == "M":
        return _fit_dates(frame, name, conventions)
    if column.dtype.kind in "biufm":
        return _fit_numbers(frame, name, conventions)
    if column.dtype == object and any(isinstance(cell, dict) for cell in column.iloc[:SAMPLE_ROWS]):
        return RECORDS
    if not len(cells := filled_cells(column)):
        return _fit_words(frame, name, cells)
    sample = spread_sample(cells)
    if are_paths(sample):
        return PATHS
    is_categorical = isinstance(column.dtype, pd.CategoricalDtype)
    if look_like_dates(sample).mean() >= MOSTLY:
        dates = read_dates(name, column, conventions)
        if len(dates.invalid) <= (1 - MOSTLY) * len(cells):
            return _fit_dates(frame, name, conventions)
    elif _are_numbers(sample) and not (is_categorical and matches(sample, r"^\d+$").all()):
        return _fit_numbers(frame, name, conventions, matches(sample, r"^0\d+$").mean())
    return _fit_words(frame, name, cells)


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
        values, invalid = numerals.values, numerals.invalid
    elif kind in ("dates", DAY_FIRST, MONTH_FIRST):
        values, invalid, _ = dates = read_dates(name, frame[name], conventions)
    else:
        return TEXT if kind == "text" else IDS
    if np.count_nonzero(~np.isnan(values)) <= len(invalid):
        content = f"holds {invalid[0].as_py()[:40]!r} and the like" if len(invalid) else "is empty"
        raise ColumnError(f"column {name!r} is declared as {kind}, but {content}. Check its kind.")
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
    if len(units) > MAX_UNITS and max(units.values()) < len(numbers) / 2:  # seats, such as 12A
        return False
    # A few words, such as "pending", may stand for a gap in many rows.
    are_gap_words = len(words) <= MAX_GAP_WORDS and len(numbers) >= FEW_VALUES
    return bool(is_number.mean() >= MOSTLY or are_gap_words)


def _fit_numbers(
    frame: pd.DataFrame, name: Hashable, conventions: Conventions, padded_share: float = 0.0
) -> Part | str:
    numerals = read_numbers(frame, name, conventions)
    if _is_constant(numerals.values):
        return CONSTANT
    known = numerals.values[~np.isnan(numerals.values)]
    # Only a column with a name can hold ids or codes. We assume that an array holds quantities.
    if isinstance(name, str) and not (
        np.any(known != np.floor(known)) or is_known_unit(numerals.notation.unit)
    ):
        could_be_dates = known.min() > 19e6 and known.max() < 21e6 and not ids.is_named_id(name)
        if could_be_dates and matches(filled_cells(frame[name]), COMPACT_DATE).all():
            return _fit_dates(frame, name, conventions)
        if ids.are_numeric_ids(name, known):
            return IDS
        if ids.are_codes(name, known, padded_share):
            return Categories.fit(name, frame[name])
    return Numbers.fit(name, numerals)


def _fit_dates(frame: pd.DataFrame, name: Hashable, conventions: Conventions) -> Dates | str:
    dates = read_dates(name, frame[name], conventions)
    return CONSTANT if _is_constant(dates.days) else Dates.fit(name, dates)


def _is_constant(values: Floats) -> bool:
    """One value beside gaps is not constant, since the gaps tell rows apart."""
    return bool(np.isnan(values).all() or values.min() == values.max())


def _fit_words(frame: pd.DataFrame, name: Hashable, cells: pa.Array) -> Part | str:
    if len(pc.unique(cell_texts(frame[name]))) == 1:
        return CONSTANT
    if not len(cells):
        return Categories.fit(name, frame[name])
    counted = pc.value_counts(cells)
    distinct, counts = spread_sample(counted.field("values")), counted.field("counts").to_numpy()
    words, characters = (
        pc.mean(pc.count_substring_regex(distinct, pattern)).as_py()
        for pattern in (r"\S+", "[\u0e00-\u0e7f\u3040-\u9fff]")
    )
    is_list = matches(distinct, r"^\[.*\]$").all()
    is_prose = not is_list and (words >= PROSE_WORDS or characters >= PROSE_CHARACTERS)
    if is_prose and counts.size > min(len(cells) / 2, 3 * ids.FEW_ROWS):
        return TEXT
    if ids.is_named_id(name) and ids.hardly_repeat(counts):
        return IDS
    mostly_repeat = np.sum(counts == 1) < len(cells) / 2
    if len(cells) < ids.FEW_ROWS or (mostly_repeat and not is_list):
        return Categories.fit(name, frame[name])
    if ids.name_people(name, distinct):
        return NAMES
    # Measurements in a notation that we cannot read must not pass for names.
    if (measures := matches(distinct, MEASUREMENT)).mean() > 0.5:
        example = distinct[measures.argmax()].as_py()[:40]
        problem = (
            f"column {name!r} has cells such as {example!r}, which cannot be read as numbers or "
            "dates. Write them plainly. Or: "
        )
        raise ColumnError(Message(problem, declare(name, "text", "categories", "ids")))
    if keywords := Keywords.fit(name, cells):
        return keywords
    return NAMES if ids.hardly_repeat(counts) else Categories.fit(name, frame[name])
