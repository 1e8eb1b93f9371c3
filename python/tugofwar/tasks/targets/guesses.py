"""Reads guesses: labels from a language model, a rule or an older model, which may be wrong."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from ..._base import arguments
from ..._base.arguments import Floats, Integers
from ..._base.messages import warn
from ...graph.convert.matrices import plain
from ...graph.ids import Ids, locate
from ...methods.arrays import class_counts
from ...methods.problem import BLANK
from .labels import as_class
from .slips import ENOUGH, find_classes, is_sure_gap, loose

MAX_LISTED = 8  # A judgement: the values that a warning lists.
MAX_COLUMNS = 200  # A judgement: more columns are probably scores, or a table on its side.


@dataclass(frozen=True)
class RawGuesses:
    """Guesses as the user wrote them. The arrays have a column for each guesser."""

    values: list[str | int]  # the distinct guesses
    codes: Integers  # places in ``values``, or BLANK
    confidence: Floats  # NaN where there is none
    columns: list[str]  # their names, if they have any
    confidence_columns: list[str]

    @property
    def counts(self) -> Integers:
        """Of each of the ``values``."""
        return class_counts(self.codes, len(self.values))

    def as_classes(self) -> list[str | int]:
        """The values in their commonest spellings, for data with neither labels nor names."""
        classes: dict[str, str | int] = {}
        for place in np.argsort(-self.counts, kind="stable"):
            if not is_sure_gap(value := self.values[place]):
                classes.setdefault(loose(str(value)), value)
        if len(classes) < 2 or (len(self.codes) >= ENOUGH and len(classes) > len(self.codes) / 2):
            counts = f"{len(classes):,} distinct values for {len(self.codes):,} rows"
            raise ValueError(
                f"the guesses have {counts}, so they cannot be the classes. Check their column, "
                "or name the classes, or give labels."
            )
        return list(classes.values())

    def places_among(self, classes: Sequence[Any]) -> Integers:
        """Of each value's class, or BLANK."""
        return np.array(find_classes(map(str, self.values), list(map(str, classes))), np.intp)

    def coded(self, places: Integers) -> Integers:
        return np.append(places, BLANK)[self.codes]

    def warn_of_strays(self, places: Integers) -> None:
        """Counts and names the values that are no class."""
        if not (strays := self._strays(places)):
            return
        listed = [f"{str(value)[:40]!r} ({count:,})" for value, count in strays.items()]
        more = f", and {len(strays) - MAX_LISTED:,} more" * (len(strays) > MAX_LISTED)
        warn(
            f"{sum(strays.values()):,} of {self.counts.sum():,} guesses are no class, and count as "
            f"blank: {', '.join(listed[:MAX_LISTED])}{more}. To make one a class, name it or give "
            "it a label in the fit."
        )

    def _strays(self, places: Integers) -> dict[str | int, int]:
        """The values that are no class, with their counts, the commonest first."""
        counts = self.counts
        order = (k for k in np.argsort(-counts, kind="stable") if places[k] == BLANK)
        return {self.values[k]: int(counts[k]) for k in order if not is_sure_gap(self.values[k])}


def read_guesses(
    guesses: Any, confidence: Any, n_rows: int, ids: Ids | None = None, unlabeled: Hashable = None
) -> RawGuesses | None:
    if guesses is None:
        if confidence is not None:
            raise ValueError("guess_confidence has no effect without guesses. Leave it out.")
        return None
    table, columns = _table("guesses", guesses, n_rows, ids)
    try:
        codes, distinct = pd.factorize(table.ravel())
    except TypeError:
        raise ValueError("guesses holds lists or records. Give one class in each cell.") from None
    found, firsts = np.unique(codes, return_index=True)
    try:
        values = list(map(as_class, distinct, (firsts[found >= 0] // table.shape[1]).tolist()))
    except ValueError as error:
        raise ValueError(f"in guesses, {error} Scores go in guess_confidence.") from None
    is_kept = np.array([value is not None and value != unlabeled for value in values], bool)
    codes = np.append(np.where(is_kept, np.cumsum(is_kept) - 1, BLANK), BLANK)[codes]
    scores, score_columns = np.full(table.shape, np.nan), list[str]()
    if confidence is not None:
        cells, score_columns = _table("guess_confidence", confidence, n_rows, ids)
        if cells.shape != table.shape:
            raise ValueError(
                f"guess_confidence has {cells.shape[1]} columns, and guesses {table.shape[1]}. "
                "Give one for each, with NaN where there is no confidence."
            )
        scores = arguments.floats("guess_confidence", np.where(pd.isna(cells), np.nan, cells))
    kept = [value for value, is_one in zip(values, is_kept, strict=True) if is_one]
    return RawGuesses(kept, codes.reshape(table.shape), scores, columns, score_columns)  # type: ignore[arg-type]


def _table(name: str, values: Any, n_rows: int, ids: Ids | None) -> tuple[Any, list[str]]:
    """Objects, with a row for each row in their order. Also the columns' names, if all have one."""
    places = locate(name, values, ids, n_rows)
    names = list(values.columns) if hasattr(values, "columns") else [getattr(values, "name", None)]
    table = np.asarray(
        list(values.values()) if isinstance(values, Mapping) else plain(values), object
    )
    table = table[:, None] if table.ndim == 1 else table
    if (
        table.ndim != 2
        or not 0 < table.shape[1] <= MAX_COLUMNS
        or (places is None and len(table) != n_rows)
    ):
        raise ValueError(
            f"{name} has the shape {table.shape}, but must have a row for each of the {n_rows:,} "
            f"rows, and a column for each of up to {MAX_COLUMNS} guessers."
        )
    if places is not None:
        table = np.r_[table, np.full((1, table.shape[1]), None)][places]
    return table, list(map(str, names)) if all(isinstance(one, str) for one in names) else []
