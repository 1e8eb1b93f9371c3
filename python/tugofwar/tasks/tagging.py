"""Several labels a row, which are called tags here. Each is a yes, a no, or unknown."""

from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
import scipy.sparse as sp
from numpy.typing import NDArray
from scipy.special import expit

from .._base.arguments import Floats, Integers
from .._base.messages import warn
from ..auto.novelty import Novelty
from ..auto.reach import bridged
from ..graph.convert.matrices import plain
from ..graph.ids import Ids, locate, pack
from ..methods.problem import Problem
from ..validation.calibration import TagCalibrator, thresholds
from .data import GraphData
from .new_rows.induction import Induction
from .new_rows.outputs import Columns, Tags
from .regression import FieldResult
from .suggestions import ExcludedNodes, suggest

FORM = "a row for each row and a column for each label, with 1, 0, or NaN for unknown"


class Tagging(FieldResult):
    """Each tag is regressed on the rows where it is known, and calibrated on hidden answers."""

    output: Tags

    def __init__(
        self,
        data: GraphData,
        tags: tuple[NDArray[Any], Floats],
        separator: str = ";",
        earlier: FieldResult | None = None,
    ) -> None:
        """``tags`` is what ``read_tags`` gives."""
        self.targets = classes, given = tags
        super().__init__(data, given, earlier=earlier)
        by_node, nodes = self._given, self._nodes
        calibrator = TagCalibrator.fit(by_node, self._field.hidden)
        chances = calibrator(self._field.values)
        limits = thresholds(chances[self.reached_nodes])
        # A tag that was never seen is given to no row, and one that was never denied to all.
        limits[np.nanmax(by_node, axis=0) == 0], limits[np.nanmin(by_node, axis=0) == 1] = 1.0, 0.0
        # Copies of a row share its answers.
        chances[nodes] = np.where(np.isnan(by_node), chances[nodes], by_node)
        self.output = Tags(classes, calibrator, limits, separator)
        self.chances = np.where(np.isnan(given), self._by_row(chances), given)
        answers = np.where(np.isnan(self.chances), np.nan, self.chances >= limits)
        self.answers = np.where(np.isnan(given), answers, given)
        self.confidence = np.nan_to_num(np.where(self.answers == 1, self.chances, 1 - self.chances))

    def columns(self) -> Columns:
        return self.output.columns(self.answers, self.chances)

    @cached_property
    def problem(self) -> Problem:
        """The labelled nodes, each with its likeliest tag as its class."""
        codes = np.unique(np.nan_to_num(self._given).argmax(axis=1), return_inverse=True)[1]
        problem = Problem(self._views.graph, self._nodes, codes, codes.max() + 1, self.data.runtime)
        return bridged(self._views, replace(problem, seed=self.data.seed))

    @cached_property
    def novelty(self) -> Floats:
        """For each row, the chance that it is unlike all the labelled ones."""
        log_odds = Novelty(self._views, self.problem).log_odds(np.arange(self.reached_nodes.size))
        return np.where(self.is_given, 0.0, self.data.distinct.expand(expit(log_odds), 1.0))

    @property
    def hidden_chances(self) -> Floats:
        """For each labelled row, the chances of the tags while its own were hidden, or else NaN."""
        chances = np.full(self._field.values.shape, np.nan)
        chances[self._nodes] = self.output.chances(self._field.hidden)
        return self.data.distinct.expand(chances, np.nan)

    def suggest(self, n: int, excluded: ExcludedNodes | None = None) -> Integers:
        """Nodes, chosen as for classes. A node is as sure as its least sure answer."""
        problem, sureness = self.problem, self.confidence.min(axis=1)[self.data.distinct.firsts]
        no_class = np.zeros(sureness.size, np.intp)
        return suggest(problem, problem.graph, sureness.__getitem__, no_class, n, excluded)

    def _make_induction(self) -> Induction:
        return self._continued(self._field.values, self._field.values)


def read_tags(Y: Any, n: int, ids: Ids | None) -> tuple[NDArray[Any], Floats]:
    """The labels, and a table of 1, 0 and NaN."""
    if Y is None:
        raise ValueError("this estimator requires y to be passed, but the target y is None.")
    if sp.issparse(Y):
        raise ValueError(f"Y is sparse, so its zeros may be unknowns. Give a table with {FORM}.")
    places, names = locate("Y", Y, ids, n), getattr(Y, "columns", None)
    table = list(Y.values()) if isinstance(Y, dict) else plain(Y)
    table = table.tolist() if isinstance(table, np.ma.MaskedArray) else table
    cells = np.asarray(table, None if isinstance(table, np.ndarray) else object)
    if cells.ndim != 2 or not cells.shape[1] or (places is None and len(cells) != n):
        raise ValueError(f"Y has shape {cells.shape} for {n} rows, but must have {FORM}.")
    classes = np.arange(cells.shape[1]) if names is None else pack(names)
    cells = np.where(pd.isna(cells), np.nan, cells) if cells.dtype == object else cells
    if (bad := np.argwhere(~((cells == 0) | (cells == 1) | pd.isna(cells)))).size:
        row, column = bad[0]
        raise ValueError(
            f"Y holds {cells.item(row, column)!r} in row {row}, column {classes.item(column)!r}, "
            "but may hold only 1 for yes, 0 for no, and NaN for unknown."
        )
    given = cells.astype(np.float64)
    if (empty := np.flatnonzero(np.isnan(given).all(axis=0))).size:
        raise ValueError(
            f"the label {classes.item(empty[0])!r} is unknown on every row. Give a 1 and a 0 for "
            "it, or leave its column out."
        )
    given = given if places is None else np.r_[given, np.nan * given[:1]][places]
    _warn_of_one_sided(classes, given)
    return classes, given


def _warn_of_one_sided(classes: NDArray[Any], given: Floats) -> None:
    cases = [
        (
            np.nanmax(given, axis=0) == 0,
            "never a 1, so no row gets them. Label a row that has each.",
        ),
        (
            np.nanmin(given, axis=0) == 1,
            "never a 0, so every row gets them. An unknown is not a no: label a row that lacks "
            "each, "
            "or find more like these with rank.",
        ),
    ]
    for columns, text in cases:
        if columns.any():
            more = f" and {columns.sum() - 5} more" * int(columns.sum() > 5)
            warn(f"the labels {classes[columns][:5].tolist()}{more} have {text}")
