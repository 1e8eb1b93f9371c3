"""Picks rows: those of a list, and those that pass the filters for work in bulk."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from .._base.arguments import Flags, Integers, Singles
from ..features.cells import matches
from ..features.tables.conventions import ColumnError, Conventions
from ..features.tables.numerals import read_numbers
from ..methods.problem import BLANK
from ..session.answers import Answers, RowLabels, widened
from ..session.open_session import Guesses, OpenSession
from .refitter import Snapshot

MAX_SEARCH, MAX_CORNERS, MAX_CONDITIONS = 200, 500, 20  # Judgements: the limits of a request.
COMPARISONS = {"<": np.less, ">": np.greater, "<=": np.less_equal, ">=": np.greater_equal}


@dataclass(frozen=True)
class Filter:
    """The page sends these fields. Whatever is left out lets every row pass."""

    list: str = "all"
    number: int = BLANK  # of a class
    status: str = ""
    least: float = 0.0  # confidence
    most: float = 1.0
    text: str = ""
    conditions: Any = ()  # triples of a column, a relation and a value
    lasso: Any = ()  # the corners of a region of the map
    order: str = "random"


def visible(guesses: Guesses, answers: Answers) -> RowLabels:
    """Each row's class, with the latest answers, but for the guesses of rows drawn at random."""
    is_given = answers.given != BLANK
    numbers = np.where(is_given, answers.given, guesses.labels.numbers)
    numbers = np.where(guesses.is_drawn, answers.checked.given, numbers)
    if answers.tags is None or guesses.labels.tags is None:
        return RowLabels(numbers, None)
    guessed = widened(guesses.labels.tags, answers.tags.shape[1])
    return RowLabels(numbers, np.where(is_given[:, None], answers.tags, guessed))


def rows_of_list(name: str, snapshot: Snapshot, answers: Answers) -> Integers:
    """The list of a class is named by the class's number, and has the least sure rows first."""
    match name:
        case "all":
            return np.arange(answers.given.size)
        case "doubtful" | "disputed":
            return np.fromiter(getattr(snapshot, name), np.intp)
        case "novel" | "unfamiliar":
            return getattr(snapshot, name)
        case "added":
            return np.r_[snapshot.unfamiliar, np.setdiff1d(answers.added, snapshot.unfamiliar)]
        case "given":
            return np.flatnonzero(answers.given != BLANK)
        case "skipped":
            return np.flatnonzero(answers.skipped)
    if not name.isdecimal():
        raise ValueError(f"there is no list {name!r}.")
    if (guesses := snapshot.guesses) is None:
        return np.flatnonzero(answers.labels.have(int(name)))
    rows = np.flatnonzero(visible(guesses, answers).have(int(name)))
    return rows[np.argsort(guesses.confidence[rows], kind="stable")]


class Selector:
    def __init__(self, session: OpenSession) -> None:
        self._session, self._numbers = session, dict[str, Any]()

    def search(self, text: str, rows: Integers) -> Integers:
        """Those of the rows that have each word of the text in their id or a field, in any case."""
        if len(text) > MAX_SEARCH:
            raise ValueError(f"a search may have {MAX_SEARCH} characters at most.")
        for word in text.split():
            hits = [
                _contain(column, word, rows)
                for column in (self._ids, *self._session.fields.columns)
            ]
            rows = rows[np.logical_or.reduce(hits)]
        return rows

    def select(self, wanted: Filter, snapshot: Snapshot, answers: Answers) -> Integers:
        """A row that was drawn at random is left out, as a filter would give its guess away."""
        guesses = snapshot.guesses or self._session.guesses(answers, None)
        labels, is_given = visible(guesses, answers), answers.given != BLANK
        confidence = np.where(is_given, 1.0, guesses.confidence)
        passes = (wanted.least <= confidence) & (confidence <= wanted.most) & ~guesses.is_drawn
        passes &= _have_status(wanted.status, answers, labels)
        passes &= wanted.number == BLANK or labels.have(wanted.number)
        rows = rows_of_list(wanted.list, snapshot, answers)
        rows = rows[passes[rows]]
        if len(wanted.lasso) > MAX_CORNERS or len(wanted.conditions) > MAX_CONDITIONS:
            raise ValueError("the lasso has too many corners, or there are too many conditions.")
        if wanted.lasso and snapshot.map_points is not None:
            rows = rows[inside(snapshot.map_points[rows], np.array(wanted.lasso, float))]
        for column, relation, value in wanted.conditions:
            rows = rows[self._meet(column, relation, value, rows)]
        rows = self.search(wanted.text, rows)
        if wanted.order == "random":
            return np.random.default_rng().permutation(rows)
        return rows[np.argsort(confidence[rows], kind="stable")]

    def _meet(self, column: str, relation: str, value: str, rows: Integers) -> Flags:
        if column not in (fields := self._session.fields).column_names:
            raise ValueError(f"there is no column {column!r}.")
        cells = fields[column]
        if relation == "contains":
            return _contain(cells, value, rows)
        cells, value = cells.take(rows), value.strip()
        numbers, number = self._as_numbers(column), _number(value)
        if relation in ("=", "!="):
            is_equal = pc.equal(pc.utf8_lower(cells), value.lower()).to_numpy()
            is_equal = is_equal | (numbers is not None and numbers[rows] == number)
            return is_equal == (relation == "=")
        if relation not in COMPARISONS:
            raise ValueError(f"there is no relation {relation!r}.")
        if numbers is not None and not np.isnan(number):
            return COMPARISONS[relation](numbers[rows], number)
        # Dates that start with the year are in the order of their texts.
        is_date = matches(cells.combine_chunks(), r"^\d{4}-\d\d")
        if not (is_date.any() or not rows.size) or not value[:4].isdecimal():
            raise ValueError(
                f"{relation} compares numbers, or dates like 2026-01-31. Use = or contains."
            )
        heads = pc.utf8_slice_codeunits(cells, 0, len(value)).to_numpy()
        return is_date & COMPARISONS[relation](heads, value).astype(bool)

    def _as_numbers(self, column: str) -> Any:
        """None if the column holds no numbers. They are read as the encoder reads them."""
        if column not in self._numbers:
            frame = self._session.fields.select([column]).to_pandas()
            try:
                numbers = read_numbers(frame, column, Conventions()).values
            except ColumnError:
                numbers = np.full(1, np.nan)
            self._numbers[column] = None if np.isnan(numbers).all() else numbers
        return self._numbers[column]

    @cached_property
    def _ids(self) -> Any:
        if (ids := self._session.ids).dtype != object:
            return pa.array(ids).cast("large_string")
        return pa.array(
            [str(name).encode(errors="replace") for name in ids.tolist()], "large_string"
        )


def _contain(cells: Any, word: str, rows: Integers) -> Flags:
    return np.asarray(pc.match_substring(cells.take(rows), word, ignore_case=True))


def _number(text: str) -> float:
    try:
        return float(text)
    except ValueError:
        return np.nan


def _have_status(status: str, answers: Answers, labels: RowLabels) -> Flags | bool:
    is_given = answers.given != BLANK
    match status:
        case "":
            return True
        case "predicted":
            return ~is_given & (labels.numbers != BLANK)
        case "unreachable":
            return labels.numbers == BLANK
        case "given":
            return is_given
        case "bulk":
            return answers.in_bulk
        case "skipped":
            return answers.skipped
    raise ValueError(f"there is no status {status!r}.")


def inside(points: Singles, corners: Any) -> Flags:
    """A point is inside if a ray from it to the right crosses an odd number of edges."""
    order = np.argsort(points[:, 1])
    (x, y), is_inside = points[order].T, np.zeros(len(points), bool)
    for (x0, y0), (x1, y1) in zip(corners, np.roll(corners, -1, axis=0), strict=True):
        band = slice(*np.searchsorted(y, sorted([y0, y1])))  # the points at the edge's heights
        is_inside[band] ^= x[band] < x0 + (y[band] - y0) * (x1 - x0) / (y1 - y0 or 1.0)
    return is_inside[np.argsort(order)]
