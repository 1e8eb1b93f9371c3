"""Reads ``y``, ``sample_weight`` and ``class_prior``: which rows are labelled, and with what."""

import numbers
from collections.abc import Hashable, Mapping
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from ..._base import arguments
from ..._base.arguments import Flags, Floats, Integers
from ..._base.extras import is_instance
from ..._base.messages import Argument, Message, warn
from ...features.tables.numbers import are_placeholders, real_range
from ...graph.convert.matrices import Features, plain
from ...graph.ids import Ids, locate
from ...methods.problem import BLANK

# An entry for each row in order, or a mapping or pandas Series that goes by id.
PerRow: TypeAlias = ArrayLike | Mapping[Any, Any]


@dataclass(frozen=True)
class Hints:
    """The classes' prototypes and the rows' guesses, for the classes of some ``Labels``."""

    prototypes: Features | None  # a row for each class that is named
    is_named: Flags
    guesses: Integers | None  # with a row for each row and a column for each guesser, or BLANK
    confidence: Floats | None  # of each guess, or NaN
    columns: list[str]  # the guesses' names, by which new rows may have them too
    confidence_columns: list[str]

    @property
    def say_anything(self) -> bool:
        return self.prototypes is not None or self.guesses is not None


@dataclass(frozen=True)
class Labels:
    classes: NDArray[Any]
    codes: Integers  # the place of each row's class in `classes`, or BLANK
    unlabeled: Hashable
    hints: Hints | None = None  # With these, a class may have no label.

    def decode(self, codes: Integers) -> NDArray[Any]:
        """Classes for codes. BLANK becomes ``unlabeled`` among numbers, and otherwise None."""
        labels, blank = self.classes[codes], codes == BLANK
        if labels.dtype.kind in "US":
            labels = labels.astype(object)
        if not blank.any():
            return labels
        filler: Any = self.unlabeled
        if labels.dtype.kind not in "iuf" or not isinstance(filler, int | float | np.number):
            return np.where(blank, np.array(None), labels.astype(object))
        wide = np.result_type(labels, np.min_scalar_type(filler))
        labels = labels.astype(object if labels.dtype == np.uint64 else wide)
        labels[blank] = filler
        return labels

    def accuracy(
        self, predicted: NDArray[Any], y: object, weights: PerRow | None, ids: Ids | None
    ) -> float:
        """On the rows of ``y`` that are not blank."""
        truth = read_classes(y, len(predicted), self.unlabeled, ids)
        if (truth.classes.dtype.kind in "US") != (self.classes.dtype.kind in "US"):
            raise ValueError(
                f"y holds classes like {truth.classes.item(0)!r}, but the fitted ones are like "
                f"{self.classes.item(0)!r}. Convert them to one type."
            )
        known = truth.codes != BLANK
        right = predicted[known] == truth.decode(truth.codes[known])
        return float(np.average(right, weights=read_weights(weights, known, ids)))


def _column(name: str, values: Any, n: int, ids: Ids | None) -> tuple[NDArray[Any], Integers]:
    """The entries, and each row's place among them. A row that they leave out has -1."""
    if values is None:
        raise ValueError("this estimator requires y to be passed, but the target y is None.")
    places, values = locate(name, values, ids, n), plain(values)
    if isinstance(values, Mapping):
        cells = (plain(cell) for cell in values.values())
        scalars = (cell.item() if getattr(cell, "shape", None) == () else cell for cell in cells)
        values = np.fromiter(scalars, dtype=object)
    elif isinstance(values, np.ma.MaskedArray):
        values = values.tolist()
    elif is_instance(values, "polars", "Series"):  # NumPy would make floats of integers with gaps
        values = values.to_list()
    elif is_instance(values, "polars", "DataFrame"):
        values = values.rows()
    # Left to itself NumPy would turn the blanks in a list of texts into texts.
    typed = isinstance(getattr(values, "dtype", None), np.dtype)
    array = np.asarray(values, dtype=None if typed else object)
    if array.ndim == 0:
        raise ValueError(
            f"{name} is a {type(values).__name__}, but must have an entry for each row, or map "
            "ids to entries."
        )
    if array.ndim > 1:
        from sklearn.utils import column_or_1d  # slow to import

        array = column_or_1d(array, warn=True)
    if places is None and len(array) != n:
        raise ValueError(
            f"{name} has {len(array)} entries for {n} rows. Give one for each row, with None where "
            "there is no label, or a dict from ids or positions to entries."
        )
    return array, np.arange(n) if places is None else places


def _entry(y: object, place: int) -> str:
    return f"y[{list(y)[place]!r}]" if isinstance(y, Mapping) else f"y[{place}]"


def _is_blank(value: object) -> bool:
    if value is None or value is pd.NA:
        return True
    return bool(value != value or value in ("", b""))


def _distinct(y: object, column: NDArray[Any]) -> tuple[list[Any], Integers]:
    """The distinct values, with None for every blank, and which of them each row holds."""
    if column.dtype.kind in "biufUS":
        values, inverse = np.unique(column, return_inverse=True)
        return [None if _is_blank(value) else value for value in values.tolist()], inverse
    # Most rows hold None, and are passed over quickly.
    filled = [(row, value) for row, value in enumerate(column.tolist()) if value is not None]
    seen: dict[Hashable, int] = {None: 0} if len(filled) < column.size else {}
    places = np.zeros(column.size, np.intp)
    for row, value in filled:
        if not isinstance(value, Hashable):
            raise ValueError(f"{_entry(y, row)} is {value!r}, but a row can hold only one label.")
        places[row] = seen.setdefault(None if _is_blank(value) else value, len(seen))
    return [v.item() if isinstance(v, np.generic) else v for v in seen], places


def _check_unambiguous(values: list[Any], dtype: np.dtype[Any], unlabeled: Hashable) -> None:
    cure = "Mark blanks with None, or pass unlabeled=None if it is a class."
    if unlabeled not in (None, "nan") and "nan" in values:
        raise ValueError(f"y holds the text 'nan', which may be a blank turned into text. {cure}")
    if unlabeled != -1:
        return
    if texts := {"-1", "-1.0"}.intersection(values):
        raise ValueError(
            f"y holds the text {min(texts)!r}, which may be a blank turned into text. {cure}"
        )
    if -1 in values and None in values:
        raise ValueError(
            "y holds -1 beside another kind of blank, so -1 may be a class. "
            "Use one kind of blank, or pass unlabeled=None if it is a class."
        )
    if dtype.kind == "u" and (wrapped := np.iinfo(dtype).max) in values:
        raise ValueError(f"y holds {wrapped}, which is what -1 turns into as {dtype}. {cure}")


def read_classes(
    y: object, n: int, unlabeled: Hashable, ids: Ids | None = None, *, may_be_empty: bool = False
) -> Labels:
    column, places = _column("y", y, n, ids)
    values, inverse = _distinct(y, column)
    if _is_blank(unlabeled):
        unlabeled = unlabeled if isinstance(unlabeled, float) else None
    _check_unambiguous(values, column.dtype, None if _is_blank(unlabeled) else unlabeled)
    names = [value for value in values if value is not None and value != unlabeled]
    if not (names or may_be_empty):
        raise ValueError("y has no label at all: every row is blank. Label at least one row.")
    for name in names:
        if not (isinstance(name, str | bytes | int) or (isinstance(name, float) and name % 1 == 0)):
            entry = _entry(y, int(np.argmax(inverse == values.index(name))))
            raise ValueError(
                f"Unknown label type: {entry} is {name!r}, but classes must be integers or text. "
                "For continuous values use AutoRegressor."
            )
    try:
        names.sort()
    except TypeError:
        raise ValueError(
            "y mixes numbers and text. Convert the classes to one type, and if one of them marks "
            "blanks, pass it as unlabeled."
        ) from None
    code = {name: place for place, name in enumerate(names)}
    classes = np.array(names, dtype=column.dtype if column.dtype.kind in "biuf" else None)
    codes = np.array([code.get(value, BLANK) for value in values], dtype=np.intp)
    return Labels(classes, np.append(codes[inverse], BLANK)[places], unlabeled)


def read_numbers(y: object, n: int, ids: Ids | None = None) -> Floats:
    """The values to regress, with NaN for blanks."""
    column, places = _column("y", y, n, ids)
    if column.dtype.kind not in "biuf":
        items = [np.nan if _is_blank(value) else value for value in column.tolist()]
        for row, value in enumerate(items):
            if not isinstance(value, numbers.Real):
                raise ValueError(
                    f"{_entry(y, row)} is {value!r}, but must be a number or blank. "
                    "For classes use AutoClassifier."
                )
        column = np.array(items)
    values = column.astype(np.float64)
    if (bad := np.flatnonzero(np.isinf(values))).size:
        infinite = bad[0]
        raise ValueError(f"{_entry(y, infinite)} is {values[infinite]}. Use NaN for a blank.")
    if (is_gap := (values < 0) & are_placeholders(values, *real_range(values))).any():
        warn(
            f"{is_gap.sum():,} given values are {values[is_gap][0]:g}, which is taken for a blank."
        )
        values[is_gap] = np.nan
    if np.isnan(values).all():
        raise ValueError("y has no label at all: every row is blank. Give at least one value.")
    return np.append(values, np.nan)[places]


def read_weights(weights: PerRow | None, scored: Flags, ids: Ids | None) -> Floats | None:
    """The weights of the ``scored`` rows."""
    if weights is None:
        return None
    column, places = _column("sample_weight", weights, scored.size, ids)
    values = np.append(arguments.floats("sample_weight", column), np.nan)[places]
    if (bad := np.flatnonzero(scored & ~np.isfinite(values))).size:
        row = int(bad[0]) if ids is None else ids.item(bad[0])
        raise ValueError(
            f"sample_weight has no finite weight for row {row!r}. Give one, or leave that row "
            "blank in y."
        )
    return values[scored]


Prior: TypeAlias = ArrayLike | Mapping[Hashable, float] | str | None


def read_prior(prior: Any, classes: NDArray[Any]) -> Floats | None:
    """The share of each class."""
    if prior is None:
        return None
    names = classes.tolist()
    if isinstance(prior, str):
        arguments.choice("class_prior", prior, ["uniform"])
        prior = np.ones(len(names))
    elif hasattr(prior, "keys"):  # a mapping, or a pandas Series such as value_counts()
        if set(prior.keys()) != set(names):
            raise ValueError(
                Message(
                    Argument("class_prior"),
                    f" names the classes {list(prior.keys())}, but there are labels for {names}. "
                    "Give a size for each of those, and label a row of each class.",
                )
            )
        sizes = dict(prior.items())
        prior = [sizes[name] for name in names]
    shares = arguments.floats("class_prior", prior)
    if shares.shape != (len(names),) or not np.all(np.isfinite(shares) & (shares > 0)):
        raise ValueError(
            Message(
                Argument("class_prior"),
                f" is {shares.tolist()}, but must hold a positive share or count for each of the "
                f"classes {names}, in that order.",
            )
        )
    return shares / shares.sum()


def as_class(value: Any, row: object) -> str | int | None:
    """One label as plain text or an integer, or None for a blank. An error names the ``row``."""
    value = value.item() if getattr(value, "shape", None) == () else value
    if isinstance(value, str):
        return value if value.strip() else None
    if pd.api.types.is_scalar(value) and pd.isna(value):
        return None
    if isinstance(value, int | float) and abs(value) < 2**63 and value % 1 == 0:
        return value if isinstance(value, bool) else int(value)
    raise ValueError(
        f"the label of {row!r} is {value!r}, but a class must be text or an integer. Give one "
        "such class, or None for no label."
    )
