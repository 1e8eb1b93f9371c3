"""What a column of a table holds, judged by its name and its cells."""

import re
from collections.abc import Hashable

import numpy as np
import pandas as pd

from .._base.arguments import Floats
from .categories import Categories
from .dates import Dates, likeliest_form, parse_dates
from .frames import filled
from .image_files import SUFFIXES
from .numbers import Numbers, parse_numbers
from .part import Part

# Why a column is no part of a table's features.
TEXT, PATHS = "free text", "paths of images"
IDS, NAMES, CONSTANT, NESTED = "ids", "ids or names", "empty or constant", "lists or records"

MOSTLY = 0.9  # the share of the filled cells that must be numbers, or dates
FEW_ROWS = 10  # fewer may count, or all differ, by chance
PROSE_WORDS, PROSE_SIGNS = 5, 8  # on average, in scripts with spaces and without
ID_NAME = re.compile(r"(?i:(^|[\W_])(id|uuid|guid|key))$|[a-z]I[Dd]$|^(?i:id[\W_])|^Unnamed: \d+$")
CODE = r"0\d+"  # such as a postcode, which is no quantity
SAMPLE = 1000


def judge(name: Hashable, column: pd.Series) -> Part | str:
    """The fitted part, or why there is none."""
    if ID_NAME.search(str(name)):
        return IDS
    if column.dtype.kind in "biufm":
        return _numbers(name, parse_numbers(column)[0])
    if any(isinstance(cell, list | tuple | dict | np.ndarray) for cell in column.iloc[:SAMPLE]):
        return NESTED
    if not len(cells := filled(column)):
        return CONSTANT
    if isinstance(column.dtype, pd.CategoricalDtype) and cells.nunique() > 1:
        return Categories.fit(name, column)
    if are_paths(cells):
        return PATHS
    some = cells.iloc[:: 1 + len(cells) // SAMPLE]
    if len(parse_numbers(some)[1]) <= (1 - MOSTLY) * len(some):
        if not some.str.fullmatch(CODE).any():
            return _numbers(name, parse_numbers(column)[0])
    elif some.str.contains(r"\d").mean() >= MOSTLY:
        form = likeliest_form(name, cells)
        days, strays = parse_dates(column, form)
        if len(strays) <= (1 - MOSTLY) * len(cells):
            return Dates.fit(name, days, form) if np.nanmax(days) > np.nanmin(days) else CONSTANT
    return _words(name, column, cells)


def are_paths(cells: pd.Series) -> bool:
    return bool(len(cells)) and cells.str.lower().str.endswith(SUFFIXES).mean() >= 0.5


def _numbers(name: Hashable, values: Floats) -> Numbers | str:
    known = values[~np.isnan(values)]
    if not known.size or (known.size == values.size and known.min() == known.max()):
        return CONSTANT
    if values.size >= FEW_ROWS and known.size == values.size and not np.any(known % 1):
        # Ids count the rows, in any order and with some missing, or else they are long.
        distinct, span = np.unique(known).size == known.size, known.max() - known.min()
        dense = span < (2 * known.size if known.size >= 10 * FEW_ROWS else known.size)
        if distinct and (dense or (known.min() >= 10**5 and _are_of_one_length(known))):
            return IDS
    return Numbers.fit(name, values)


def _are_of_one_length(numbers: Floats) -> bool:
    """And spread evenly, as ids drawn at random are and measures are not."""
    ranks = np.linspace(numbers.min(), numbers.max(), numbers.size)
    even = np.abs(np.sort(numbers) - ranks).max() < 1.5 * np.ptp(numbers) / np.sqrt(numbers.size)
    return bool(even and numbers.size >= 5 * FEW_ROWS and numbers.max() < 10 * numbers.min())


def _words(name: Hashable, column: pd.Series, cells: pd.Series) -> Categories | str:
    distinct = cells.drop_duplicates()
    if len(distinct) == 1 and len(cells) == len(column):
        return CONSTANT
    some = distinct.iloc[:SAMPLE]
    words, signs = some.str.count(r"\S+"), some.str.count("[\u0e00-\u0e7f\u3040-\u9fff]")
    prose = words.mean() >= PROSE_WORDS or signs.mean() >= PROSE_SIGNS
    if len(distinct) > len(cells) / 2 and (prose or len(cells) >= FEW_ROWS):
        return TEXT if prose else NAMES
    return TEXT if prose and len(distinct) > 3 * FEW_ROWS else Categories.fit(name, column)
